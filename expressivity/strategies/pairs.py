"""Pairs of graphs that agree for longer than two random graphs do."""

import itertools

import networkx as nx
from hypothesis import strategies as st

from expressivity.strategies.graphs import GraphPair, differ_in_shape, labelled_graphs, numbered
from expressivity.strategies.options import require_at_least
from wl.errors import require_choice

_Swap = tuple[int, int, int, int]


def regular_pairs(*, max_nodes: int = 10) -> st.SearchStrategy[GraphPair]:
    """Two unlabelled regular graphs of one size and degree that are not isomorphic.

    They shrink towards the hexagon and two triangles.

    Args:
        max_nodes: The most nodes in each graph; at least 6.

    Returns:
        A strategy for pairs of graphs.

    >>> from hypothesis import find
    >>> [nx.girth(graph) for graph in find(regular_pairs(), lambda pair: True)]
    [6, 3]
    """
    require_at_least(6, max_nodes=max_nodes)
    # At any other degree there is at most one regular graph.
    shapes = [(n, d) for n in range(6, max_nodes + 1) for d in range(2, n - 2) if n * d % 2 == 0]
    return st.sampled_from(shapes).flatmap(lambda shape: _regular_pairs(*shape))


@st.composite
def _regular_pairs(draw: st.DrawFn, nodes: int, degree: int) -> GraphPair:
    steps = [*range(1, degree // 2 + 1), *[nodes // 2] * (degree % 2)]
    graph = numbered(nx.circulant_graph(nodes, steps))
    for _ in range(draw(st.integers(0, nodes))):
        graph = draw(_edge_swaps(graph))
    return graph, draw(_edge_swaps(graph).filter(lambda other: differ_in_shape((graph, other))))


def near_misses(
    graphs: st.SearchStrategy[nx.Graph] | None = None, *, edit: str = "any"
) -> st.SearchStrategy[GraphPair]:
    """A graph, and that graph after one small edit. The two may be isomorphic.

    Args:
        graphs: A strategy for the first graph; by default `labelled_graphs()`.
        edit: `edge-swap` turns a-b and c-d into a-c and b-d, which keeps every degree.
            `label-swap` exchanges two nodes' labels. `label` gives one node another of the graph's
            labels, or 0 or 1. `any` is any of the three.

    Returns:
        A strategy for pairs of graphs.

    >>> from hypothesis import find
    >>> graph, edited = find(near_misses(edit="edge-swap"), lambda pair: True)
    >>> dict(graph.degree) == dict(edited.degree), len(graph.edges - edited.edges)
    (True, 2)
    """
    edits = {"edge-swap": _edge_swaps, "label-swap": _label_swaps, "label": _label_changes}
    require_choice("edit", edit, ["any", *edits])
    chosen = list(edits.values()) if edit == "any" else [edits[edit]]
    if graphs is None:
        graphs = labelled_graphs(min_nodes=4 if edit == "edge-swap" else 1)

    @st.composite
    def pairs(draw: st.DrawFn) -> GraphPair:
        graph = numbered(draw(graphs))
        return graph, draw(st.one_of([make(graph) for make in chosen]))

    return pairs()


def _edge_swaps(graph: nx.Graph) -> st.SearchStrategy[nx.Graph]:
    def apply(swap: _Swap) -> nx.Graph:
        a, b, c, d = swap
        swapped = graph.copy()
        swapped.remove_edges_from([(a, b), (c, d)])
        swapped.add_edges_from([(a, c), (b, d)])
        return swapped

    swaps = [
        (a, b, c, d)
        for (a, b), edge in itertools.combinations(graph.edges, 2)
        for c, d in (edge, edge[::-1])
        if len({a, b, c, d}) == 4 and not graph.has_edge(a, c) and not graph.has_edge(b, d)
    ]
    return st.sampled_from(swaps).map(apply) if swaps else st.nothing()


def _label_swaps(graph: nx.Graph) -> st.SearchStrategy[nx.Graph]:
    nodes = itertools.combinations(graph.nodes(data="label"), 2)
    return _relabelled(graph, [{u: y, v: x} for (u, x), (v, y) in nodes if x != y])


def _label_changes(graph: nx.Graph) -> st.SearchStrategy[nx.Graph]:
    labels = dict(graph.nodes(data="label"))
    choices = dict.fromkeys([0, 1, *labels.values()])
    return _relabelled(graph, [{v: x} for v in graph for x in choices if x != labels[v]])


def _relabelled(graph: nx.Graph, changes: list[dict[int, int]]) -> st.SearchStrategy[nx.Graph]:
    def apply(change: dict[int, int]) -> nx.Graph:
        changed = graph.copy()
        nx.set_node_attributes(changed, change, "label")
        return changed

    return st.sampled_from(changes).map(apply) if changes else st.nothing()


def late_pairs(
    *, min_round: int = 3, max_round: int = 6, labels: int = 1
) -> st.SearchStrategy[GraphPair]:
    """Two graphs that 1-WL splits only after several rounds.

    Both are one small graph with a tail. In the second, part of the tail is cut out and closed
    into a ring, which shows once some node sees both ends of what is left.

    Args:
        min_round, max_round: The earliest and the latest round of the first split.
        labels: How many different labels there may be.

    Returns:
        A strategy for pairs of graphs.

    >>> import wl
    >>> from hypothesis import find
    >>> wl.compare(*find(late_pairs(min_round=4), lambda pair: True)).round
    4
    """
    require_at_least(2, min_round=min_round)
    require_at_least(min_round, max_round=max_round)
    bodies = labelled_graphs(min_nodes=0, max_nodes=4, labels=labels)
    # The ends of a tail of e edges show, by their degrees, in round ceil(e / 2) + 1.
    return _late_pairs(bodies, st.integers(2 * min_round - 3, 2 * max_round - 2))


@st.composite
def _late_pairs(
    draw: st.DrawFn, bodies: st.SearchStrategy[nx.Graph], tails: st.SearchStrategy[int]
) -> GraphPair:
    tail, ring = draw(tails), draw(st.integers(3, 5))
    whole = draw(bodies)
    anchor = len(whole)
    joints = [node for node in range(anchor) if draw(st.booleans())]
    # With one joint the anchor would have degree 2, and the tail would run on through it.
    if len(joints) > 1:
        whole.add_edges_from((node, anchor) for node in joints)
    cut = whole.copy()
    nodes = range(anchor, anchor + tail + 1 + ring)
    nx.add_path(whole, nodes)
    nx.add_path(cut, nodes[:-ring])
    nx.add_cycle(cut, nodes[-ring:])
    return numbered(whole), numbered(cut)
