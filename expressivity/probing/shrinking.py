"""The ways to make a graph smaller. None removes the nodes that its examples are "at"."""

from collections.abc import Callable, Collection, Iterable, Iterator

import networkx as nx


def steps(graph: nx.Graph) -> Iterator[nx.Graph]:
    """Without a component, a node, an edge or a label, or with an edge contracted."""
    for component in nx.connected_components(graph.to_undirected(as_view=True)):
        yield from _without(graph, component)
    yield from _cuts(graph, 1)
    for u, v in graph.edges:
        if v not in _kept(graph):
            yield nx.contracted_nodes(graph, u, v, self_loops=False)
    for gone in sorted(set(_labels(graph).values()) - {0}):
        merged = graph.copy()
        lowered = {node: label - (label >= gone) for node, label in _labels(graph).items()}
        nx.set_node_attributes(merged, lowered, "label")
        yield merged


def bites(graph: nx.Graph, labels: int) -> Iterator[nx.Graph]:
    """Without ever shorter runs of its nodes, its edges or their labels."""
    # What depends on a graph's size alone shows best without edges.
    for first in range(min(labels, 2) if graph.number_of_edges() else 0):
        bare = nx.create_empty_copy(graph)
        nx.set_node_attributes(bare, {v: first * (not i) for i, v in enumerate(bare)}, "label")
        yield bare
    for power in reversed(range(max(len(graph), graph.number_of_edges()).bit_length())):
        yield from _cuts(graph, 2**power)


def minimise(
    graph: nx.Graph,
    holds: Callable[[nx.Graph], object],
    smaller: Callable[[nx.Graph], Iterable[nx.Graph]],
) -> nx.Graph:
    """Take the first `smaller` graph of which something `holds`, until there is none."""
    while (found := next(filter(holds, smaller(graph)), None)) is not None:
        graph = found
    return graph


def _labels(graph: nx.Graph) -> dict[int, int]:
    return dict(graph.nodes(data="label", default=0))


def _kept(graph: nx.Graph) -> set[int]:
    return {node for place in graph.graph.get("at", ()) for node in place}


def _without(graph: nx.Graph, nodes: Collection[int]) -> Iterator[nx.Graph]:
    if len(nodes) < len(graph) and _kept(graph).isdisjoint(nodes):
        rest = graph.copy()
        rest.remove_nodes_from(nodes)
        yield rest


def _cuts(graph: nx.Graph, bite: int) -> Iterator[nx.Graph]:
    nodes, edges = (
        [each[start : start + bite] for start in range(0, len(each), bite)]
        for each in (list(graph), list(graph.edges))
    )
    for run in nodes:
        yield from _without(graph, run)
    for run in edges:
        rest = graph.copy()
        rest.remove_edges_from(run)
        yield rest
    for runs, part in ((nodes, "nodes"), (edges, "edges")):
        for run in runs:
            if any(getattr(graph, part)[each].get("label") for each in run):
                plain = graph.copy()
                for each in run:
                    getattr(plain, part)[each]["label"] = 0
                yield plain
