"""Families of graphs that are hard to tell apart, as networkx graphs on the nodes 0..n-1."""

import functools
import itertools
from collections.abc import Sequence

import networkx as nx
import numpy as np
from numpy.typing import NDArray

from wl.errors import InputError

__all__ = [
    "all_graphs",
    "cfi_pair",
    "circulant_skip_links",
    "csl_graphs",
    "double_cover_pair",
    "lift",
    "random_lift",
    "rooks_graph",
    "shrikhande_graph",
]

_CSL_NODES = 41
_CSL_SKIPS = (2, 3, 4, 5, 6, 9, 11, 12, 13, 16)
_ATLAS_NODES = 7
_MAX_LABELLINGS = 200_000
_MAX_CFI_EDGES = 1_000_000


def circulant_skip_links(nodes: int, skip: int) -> nx.Graph:
    """A cycle in which each node is also joined to the nodes `skip` steps away.

    Args:
        nodes: The length of the cycle.
        skip: From 2 to `nodes - 2`, and not half of `nodes`.

    Returns:
        A 4-regular graph.

    >>> {degree for _, degree in circulant_skip_links(11, 3).degree}
    {4}
    """
    if not 2 <= skip <= nodes - 2 or 2 * skip == nodes:
        raise InputError(
            f"skip {skip} gives no 4-regular graph on {nodes} nodes; "
            "it must lie between 2 and nodes - 2, and not be half of them"
        )
    return nx.circulant_graph(nodes, [1, skip])


def csl_graphs() -> list[nx.Graph]:
    """The ten graphs of the CSL benchmark: 41 nodes, 4-regular, no two isomorphic.

    >>> len(csl_graphs())
    10
    """
    return [circulant_skip_links(_CSL_NODES, skip) for skip in _CSL_SKIPS]


def rooks_graph(side: int = 4) -> nx.Graph:
    """The squares of a board, joined when they share a row or a column.

    Args:
        side: The number of rows, and of columns.

    Returns:
        A graph on `side * side` nodes, numbered row by row.

    >>> nx.is_strongly_regular(rooks_graph(4))
    True
    """
    if side < 1:
        raise InputError(f"a board needs a side of at least 1, not {side}")
    steps = [(step, 0) for step in range(1, side)] + [(0, step) for step in range(1, side)]
    return _torus_graph(side, steps)


def shrikhande_graph() -> nx.Graph:
    """The other strongly regular graph with the parameters of the 4x4 rook's graph.

    >>> nx.is_isomorphic(shrikhande_graph(), rooks_graph(4))
    False
    """
    return _torus_graph(4, [(0, 1), (1, 0), (1, 1)])


def _torus_graph(side: int, steps: Sequence[tuple[int, int]]) -> nx.Graph:
    graph = nx.empty_graph(side * side)
    graph.add_edges_from(
        (row * side + column, (row + down) % side * side + (column + right) % side)
        for row, column in itertools.product(range(side), repeat=2)
        for down, right in steps
    )
    return graph


def cfi_pair(base: nx.Graph) -> tuple[nx.Graph, nx.Graph]:
    """The plain and the twisted Cai-Fürer-Immerman graph over `base`. They are never isomorphic.

    A base node becomes one node for each even subset of its edges, and two of these are joined
    across a base edge when their subsets agree on it. In the twisted graph they must disagree on
    the first edge. Over a connected base, `k-fwl` ties the pair exactly when the base's treewidth
    exceeds k, and `1-wl` exactly when the base has a cycle.

    Args:
        base: A simple undirected graph with an edge.

    Returns:
        The plain graph and the twisted one.

    >>> plain, twisted = cfi_pair(nx.cycle_graph(3))
    >>> nx.number_connected_components(plain), nx.number_connected_components(twisted)
    (2, 1)
    """
    _require_simple(base)
    if base.number_of_edges() == 0:
        raise InputError("a CFI pair needs a base graph with an edge to twist")
    if sum(2 ** (base.degree[u] + base.degree[v]) for u, v in base.edges) // 8 > _MAX_CFI_EDGES:
        raise InputError(
            f"this CFI pair would have over {_MAX_CFI_EDGES:,} edges a graph; "
            "a base node of degree d becomes 2^(d-1) nodes"
        )
    return _cfi_graph(base, twisted=False), _cfi_graph(base, twisted=True)


def _cfi_graph(base: nx.Graph, *, twisted: bool) -> nx.Graph:
    numbers = itertools.count()
    gadgets = {
        node: {
            next(numbers): subset
            for size in range(0, len(base[node]) + 1, 2)
            for subset in itertools.combinations(base[node], size)
        }
        for node in base
    }
    graph = nx.empty_graph(next(numbers))
    for position, (u, v) in enumerate(base.edges):
        must_disagree = twisted and position == 0
        graph.add_edges_from(
            (a, b)
            for a, at_u in gadgets[u].items()
            for b, at_v in gadgets[v].items()
            if ((v in at_u) != (u in at_v)) == must_disagree
        )
    return graph


def lift(base: nx.Graph, permutations: Sequence[Sequence[int]]) -> nx.Graph:
    """Copies of `base`, rewired along each of `base.edges` by one permutation of the copies.

    Every node keeps the attributes and the unfolding trees of the base node beneath it, so 1-WL
    ties any two lifts with equally many copies.

    Args:
        base: A simple undirected graph with an edge.
        permutations: For each edge (u, v), the copy of v that each copy of u is joined to.

    Returns:
        A graph in which copy c of the i-th base node is `i * copies + c`.

    >>> nx.is_isomorphic(lift(nx.cycle_graph(3), [[0, 1], [0, 1], [1, 0]]), nx.cycle_graph(6))
    True
    """
    _require_simple(base)
    if base.number_of_edges() == 0 or len(permutations) != base.number_of_edges():
        raise InputError(
            "a lift needs a base with an edge, and one permutation for each edge; "
            f"got {len(permutations)} for {base.number_of_edges()} edges"
        )
    copies = range(len(permutations[0]))
    if any(sorted(permutation) != list(copies) for permutation in permutations):
        raise InputError(f"each permutation of a lift must reorder 0..{len(copies) - 1}")
    first = {node: position * len(copies) for position, node in enumerate(base)}
    graph = nx.Graph()
    graph.add_nodes_from(
        (first[node] + copy, data) for node, data in base.nodes.items() for copy in copies
    )
    graph.add_edges_from(
        (first[u] + copy, first[v] + int(permutation[copy]), data)
        for (u, v, data), permutation in zip(base.edges(data=True), permutations, strict=True)
        for copy in copies
    )
    return graph


def double_cover_pair(base: nx.Graph) -> tuple[nx.Graph, nx.Graph]:
    """Two graphs that 1-WL ties, each with two copies of every node of `base`.

    Args:
        base: A simple undirected graph with a cycle.

    Returns:
        Two separate copies of `base`; and the same with one edge of a cycle crossed between the
        copies, which is connected if `base` is.

    >>> [nx.girth(graph) for graph in double_cover_pair(nx.cycle_graph(4))]
    [4, 8]
    """
    _require_simple(base)
    bridges = set(map(frozenset, nx.bridges(base)))
    on_cycle = next((edge for edge in base.edges if frozenset(edge) not in bridges), None)
    if on_cycle is None:
        raise InputError("a double cover needs a base graph with a cycle")
    crossed = [(1, 0) if edge == on_cycle else (0, 1) for edge in base.edges]
    return lift(base, [(0, 1)] * len(crossed)), lift(base, crossed)


def random_lift(base: nx.Graph, degree: int, *, seed: int | None = None) -> nx.Graph:
    """A `lift` under uniformly random permutations.

    Args:
        base: A simple undirected graph with an edge.
        degree: The number of copies.
        seed: The same seed gives the same graph.

    Returns:
        A graph with `degree` times the nodes of `base`.

    >>> len(random_lift(nx.house_graph(), 3, seed=0))
    15
    """
    if degree < 1:
        raise InputError(f"a lift needs a degree of at least 1, not {degree}")
    generator = np.random.default_rng(seed)
    return lift(base, [generator.permutation(degree).tolist() for _ in base.edges])


def _require_simple(base: nx.Graph) -> None:
    if base.is_directed() or base.is_multigraph() or nx.number_of_selfloops(base):
        raise InputError("the base graph must be undirected, without loops or parallel edges")


def all_graphs(nodes: int, *, labels: int = 1) -> list[nx.Graph]:
    """One graph from each isomorphism class of a size.

    Args:
        nodes: The number of nodes, at most 7.
        labels: Each node has the attribute "label", one of 0..labels-1, which isomorphisms keep.

    Returns:
        The graphs, from the fewest edges to the most.

    >>> len(all_graphs(4)), len(all_graphs(4, labels=2))
    (11, 90)
    """
    if not 0 <= nodes <= _ATLAS_NODES:
        raise InputError(
            f"all_graphs covers 0 to {_ATLAS_NODES} nodes, not {nodes}; nauty-geng lists more"
        )
    shapes = [shape for shape in _atlas() if len(shape) == nodes]
    if labels < 1 or len(shapes) * labels**nodes > _MAX_LABELLINGS:
        raise InputError(
            f"all_graphs needs at least 1 label and at most {_MAX_LABELLINGS:,} labellings to "
            f"sort through; got {labels} labels on {len(shapes)} graphs of {nodes} nodes"
        )
    graphs = []
    for shape in shapes:
        for labelling in _distinct_labellings(shape, labels):
            graph = nx.Graph()
            graph.add_nodes_from((node, {"label": label}) for node, label in enumerate(labelling))
            graph.add_edges_from(shape.edges)
            graphs.append(graph)
    return graphs


@functools.cache
def _atlas() -> tuple[nx.Graph, ...]:
    return tuple(nx.graph_atlas_g())


def _distinct_labellings(shape: nx.Graph, labels: int) -> list[list[int]]:
    """The first labelling, in lexicographic order, of each orbit under the automorphisms."""
    nodes = len(shape)
    if labels == 1 or nodes == 0:
        return [[0] * nodes]
    labellings = np.array(list(itertools.product(range(labels), repeat=nodes)))
    place_values = labels ** np.arange(nodes)[::-1]
    ranks_of_images = labellings @ place_values[_automorphisms(shape)].T
    is_first = ranks_of_images.min(axis=1) == np.arange(len(labellings))
    return [labelling.tolist() for labelling in labellings[is_first]]


def _automorphisms(shape: nx.Graph) -> NDArray[np.int64]:
    adjacency = nx.to_numpy_array(shape, nodelist=range(len(shape)), dtype=bool)
    orders = np.array(list(itertools.permutations(range(len(shape)))))
    reordered = adjacency[orders[:, :, None], orders[:, None, :]]
    return np.compress((reordered == adjacency).all(axis=(1, 2)), orders, axis=0)
