"""Single graphs, and renumbered copies of them."""

import itertools
from collections.abc import Iterable

import networkx as nx
from hypothesis import strategies as st

from expressivity.strategies.options import require_at_least
from wl.catalogue import PAIRS

GraphPair = tuple[nx.Graph, nx.Graph]


def labelled_graphs(
    *, min_nodes: int = 1, max_nodes: int = 8, labels: int = 3
) -> st.SearchStrategy[nx.Graph]:
    """Any simple graph, connected or not. `labels=1` gives unlabelled graphs.

    Args:
        min_nodes, max_nodes: The fewest and the most nodes.
        labels: How many different labels there may be.

    Returns:
        A strategy for graphs.

    >>> from hypothesis import find
    >>> find(labelled_graphs(), lambda graph: graph.number_of_edges() > 0).edges
    EdgeView([(0, 1)])
    """
    require_at_least(0, min_nodes=min_nodes)
    require_at_least(min_nodes, max_nodes=max_nodes)
    require_at_least(1, labels=labels)
    return _labelled_graphs(min_nodes, max_nodes, labels)


@st.composite
def _labelled_graphs(draw: st.DrawFn, min_nodes: int, max_nodes: int, labels: int) -> nx.Graph:
    graph = nx.Graph()
    spare = []
    for node in range(draw(st.integers(min_nodes, max_nodes))):
        graph.add_node(node, label=draw(st.integers(0, labels - 1)))
        if node:
            earlier = draw(st.lists(st.integers(0, node - 1), max_size=node))
            graph.add_edges_from((other, node) for other in earlier)
        if not draw(st.booleans()):
            spare.append(node)
    # A spare node goes with its last edge. That lets the shrinker delete any node, where
    # lowering the count deletes only the last.
    unused = [node for node in spare if not graph[node]]
    graph.remove_nodes_from(unused[: len(graph) - min_nodes])
    return numbered(graph)


def connected_graphs(
    *, min_nodes: int = 1, max_nodes: int = 6, labels: int = 1, min_cycles: int = 0
) -> st.SearchStrategy[nx.Graph]:
    """A connected graph: a tree with some more edges.

    Args:
        min_nodes, max_nodes: The fewest and the most nodes.
        labels: How many different labels there may be.
        min_cycles: The fewest independent cycles.

    Returns:
        A strategy for graphs.

    >>> from hypothesis import find
    >>> nx.is_isomorphic(find(connected_graphs(min_cycles=1), lambda _: True), nx.cycle_graph(3))
    True
    """
    require_at_least(1, min_nodes=min_nodes, labels=labels)
    require_at_least(0, min_cycles=min_cycles)
    fewest = next(n for n in itertools.count(min_nodes) if (n - 1) * (n - 2) >= 2 * min_cycles)
    require_at_least(fewest, max_nodes=max_nodes)
    return _connected_graphs(fewest, max_nodes, labels, min_cycles)


@st.composite
def _connected_graphs(
    draw: st.DrawFn, min_nodes: int, max_nodes: int, labels: int, min_cycles: int
) -> nx.Graph:
    graph = nx.Graph()
    for node in range(draw(st.integers(min_nodes, max_nodes))):
        graph.add_node(node, label=draw(st.integers(0, labels - 1)))
        if node:
            graph.add_edge(draw(st.integers(0, node - 1)), node)
    if absent := sorted(nx.non_edges(graph)):
        chords = st.lists(st.sampled_from(absent), min_size=min_cycles, unique=True)
        graph.add_edges_from(draw(chords))
    return graph


def isomorphic_copies(
    graphs: st.SearchStrategy[nx.Graph] | None = None,
) -> st.SearchStrategy[GraphPair]:
    """A graph, and a copy with its nodes renumbered.

    Args:
        graphs: A strategy for the first graph; by default `labelled_graphs()`.

    Returns:
        A strategy for pairs of graphs.

    >>> from hypothesis import find
    >>> graph, copy = find(isomorphic_copies(), lambda pair: pair[0].edges != pair[1].edges)
    >>> len(graph), nx.is_isomorphic(graph, copy)
    (3, True)
    """
    graphs = labelled_graphs() if graphs is None else graphs
    return graphs.flatmap(lambda graph: st.tuples(st.just(graph), shuffled(graph)))


def shuffled(graph: nx.Graph) -> st.SearchStrategy[nx.Graph]:
    return st.permutations(list(graph)).map(lambda order: numbered(graph, order))


def numbered(graph: nx.Graph, order: Iterable[object] | None = None) -> nx.Graph:
    """A copy whose nodes are 0..n-1 in the given order, with label 0 where there was none."""
    numbers = {node: number for number, node in enumerate(graph if order is None else order)}
    copy = type(graph)()
    copy.add_nodes_from((numbers[node], {"label": 0} | graph.nodes[node]) for node in numbers)
    copy.add_edges_from((numbers[u], numbers[v], data) for u, v, data in graph.edges(data=True))
    return copy


def relabelled(graph: nx.Graph, labels: Iterable[int]) -> nx.Graph:
    copy = numbered(graph)
    nx.set_node_attributes(copy, dict(enumerate(labels)), "label")
    return copy


def named_pair(name: str) -> GraphPair:
    """A pair of the catalogue, with its labels numbered in alphabetical order."""
    graphs = PAIRS[name].graphs
    labels = [[label for _, label in graph.nodes(data="label", default="")] for graph in graphs]
    alphabet = sorted({*labels[0], *labels[1]})
    first, second = map(relabelled, graphs, (map(alphabet.index, row) for row in labels))
    return first, second


def differ_in_shape(pair: GraphPair) -> bool:
    """Whether the graphs are not isomorphic, even with their labels ignored."""
    return not (nx.fast_could_be_isomorphic(*pair) and nx.vf2pp_is_isomorphic(*pair))
