"""A data set that needs no download, which sum can learn and mean cannot."""

from wl.conversion import as_graphs
from wl.graphs import Graphs, altered

__all__ = ["HUBS", "hubs"]

HUBS = "HUBS"
_NODES, _EDGES = 24, 44


def hubs(per_class: int = 100, *, seed: int = 0) -> Graphs:
    """Graphs grown around hubs (Barabási-Albert) against rewired rings (Watts-Strogatz).

    All have 24 nodes, 44 edges, no labels and no isolated node. From a constant feature, mean and
    max give every node one state and so score exactly chance, while sum counts neighbours.

    Args:
        per_class: How many graphs of each kind to make.
        seed: Decides the graphs.

    Returns:
        The graphs, with the targets `hubs` and `ring`.

    >>> import wl
    >>> graphs = hubs(5)
    >>> [len(set(wl.classes(graphs, test=test, rounds=4))) for test in ("1-wl", "mean")]
    [10, 1]
    """
    import networkx as nx  # slow, and every training run asks `is_hubs`

    random = nx.utils.create_py_random_state(seed)
    grown = [nx.barabasi_albert_graph(_NODES, 2, seed=random) for _ in range(per_class)]
    rings = [nx.watts_strogatz_graph(_NODES, 4, 0.3, seed=random) for _ in range(per_class)]
    for ring in rings:
        # Four edges that share no node: the counts then match, and no node loses its last edge.
        ring.remove_edges_from(sorted(nx.maximal_matching(ring))[:4])
    graphs = as_graphs(grown + rings).with_targets(["hubs"] * per_class + ["ring"] * per_class)
    return altered(graphs, name=HUBS)


def is_hubs(graphs: Graphs) -> bool:
    shaped = (graphs.sizes == _NODES).all() and graphs.num_edges == _EDGES * len(graphs)
    return bool(graphs.name == HUBS and graphs.node_labels is None and shaped)
