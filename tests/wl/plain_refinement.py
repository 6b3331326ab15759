"""Colour refinement with dictionaries over networkx graphs: the oracle for the engine."""

from collections import Counter
from fractions import Fraction

import networkx as nx
from hypothesis import strategies as st

POOLINGS = {
    "sum": lambda items: frozenset(Counter(items).items()),
    "mean": lambda items: frozenset(
        (item, Fraction(count, len(items))) for item, count in Counter(items).items()
    ),
    "max": frozenset,
}
TESTS = ("1-wl", "mean", "max", "sum-merged", "mean-merged", "max-merged")


def numbered(values):
    ids = {}
    return [ids.setdefault(value, len(ids)) for value in values]


def _heard(graph, node, merged, edge_attr, incoming_only):
    """(direction, edge label, neighbour) for all that `node` pools."""
    if not graph.is_directed():
        views = {"both": graph}
    elif incoming_only:
        views = {"in": graph.reverse(copy=False)}
    else:
        views = {"in": graph.reverse(copy=False), "out": graph}
    heard = [(direction, None, node) for direction in views] if merged else []
    for direction, view in views.items():
        for _, other, data in view.edges(node, data=True):
            heard.append((direction, data[edge_attr] if edge_attr else None, other))
    return heard


def plain_colours(graphs, rounds, test="1-wl", node_attr=None, edge_attr=None, incoming_only=False):
    """The colours of all nodes in rounds 0..`rounds`, numbered by first appearance."""
    merged = test.endswith("-merged")
    pool = POOLINGS[test.removesuffix("-merged").replace("1-wl", "sum")]
    nodes = [(i, node) for i, graph in enumerate(graphs) for node in graph]
    heard = {(i, v): _heard(graphs[i], v, merged, edge_attr, incoming_only) for i, v in nodes}
    history = [numbered(graphs[i].nodes[v][node_attr] if node_attr else 0 for i, v in nodes)]
    for _ in range(rounds):
        colour = dict(zip(nodes, history[-1], strict=True))
        history.append(
            numbered(
                (
                    None if merged else colour[i, v],
                    pool([(way, label, colour[i, u]) for way, label, u in heard[i, v]]),
                )
                for i, v in nodes
            )
        )
    return history


def per_graph(graphs, colours):
    remaining = iter(colours)
    return [[next(remaining) for _ in graph] for graph in graphs]


def plain_classes(graphs, history, readout="sum"):
    """Graphs are alike when their readouts agree in every round of `history`."""
    readouts = [map(POOLINGS[readout], per_graph(graphs, colours)) for colours in history]
    return numbered(zip(*readouts, strict=True))


def plain_gram(graphs, rounds, **options):
    """The subtree kernel between every two of the graphs."""
    features = [Counter() for _ in graphs]
    for depth, colours in enumerate(plain_colours(graphs, rounds, **options)):
        for counts, own in zip(features, per_graph(graphs, colours), strict=True):
            counts.update((depth, colour) for colour in own)
    return [
        [sum(count * other[key] for key, count in one.items()) for other in features]
        for one in features
    ]


@st.composite
def multigraphs(draw, directed, max_nodes=8):
    """Graphs with loops, parallel edges, and "label" on nodes and edges; often long and thin."""
    graph = nx.MultiDiGraph() if directed else nx.MultiGraph()
    size = draw(st.integers(0, max_nodes))
    labels = st.sampled_from(draw(st.sampled_from(["a", "aaaab", "abc"])))
    graph.add_nodes_from((node, {"label": draw(labels)}) for node in range(size))
    if draw(st.booleans()):
        nx.add_path(graph, range(size), label="a")
    if size:
        node = st.integers(0, size - 1)
        for u, v, label in draw(st.lists(st.tuples(node, node, labels), max_size=2 * size)):
            graph.add_edge(u, v, label=label)
    return graph


def collections(min_size=1, max_size=4, max_nodes=8):
    return st.booleans().flatmap(
        lambda directed: st.lists(
            multigraphs(directed, max_nodes), min_size=min_size, max_size=max_size
        )
    )


label_options = st.fixed_dictionaries(
    {
        "node_attr": st.sampled_from([None, "label"]),
        "edge_attr": st.sampled_from([None, "label"]),
        "incoming_only": st.booleans(),
    }
)


def shuffled(graph, random):
    """An isomorphic copy with its nodes and edges in another order."""
    copy = type(graph)()
    copy.add_nodes_from(random.sample(list(graph.nodes(data=True)), len(graph)))
    copy.add_edges_from(random.sample(list(graph.edges(data=True)), graph.number_of_edges()))
    return copy


def labelled(graph, labels):
    nx.set_node_attributes(graph, dict(zip(graph, labels, strict=True)), "label")
    return graph


def labelled_path(*labels, create_using=None):
    return labelled(nx.path_graph(len(labels), create_using), labels)
