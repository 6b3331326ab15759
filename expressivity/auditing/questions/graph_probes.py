"""The graphs that an audit tries, given how many node labels and edge labels it has."""

import functools
import itertools
import math
from collections.abc import Iterable, Iterator

import networkx as nx
import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from expressivity.auditing.depth import late_rounds
from expressivity.probing.examples import Examples, Listed, arc_ids, from_lists, node_ids
from wl import families
from wl.catalogue import PAIRS
from wl.graphs import Graphs
from wl.isomorphism import copy_classes

# For each number of labels, the audit tries every graph of up to this many nodes.
EXHAUSTIVE_NODES = {1: 7, 2: 5, 3: 4}
# The same for each number of edge labels, with two node labels.
EDGE_LABELLED_NODES = {2: 4, 3: 3}

_PATTERN_NODES = 6
_FURER_NODES = 24
_EASY_NODES = 16  # the catalogue's larger pairs are only for models that pass 1-WL
_LIFT_BASES = 10
_NEAR_MISSES = 16
_CALIBRATION_SAMPLE = 64
# Two Cayley graphs of Z_2 x Z_8 with one spectrum, by their steps. All nodes of either are alike,
# so no walk tells them apart, yet they hold different numbers of 6-cycles and 7-cycles.
_COSPECTRAL = ((0, 1), (0, 2), (1, 1)), ((0, 1), (0, 4), (1, 0), (1, 1))


@functools.cache
def small_graphs(labels: int, edge_labels: int = 1) -> Examples:
    """Every small graph with at most so many labels, once, smallest first."""
    if edge_labels > 1:
        more = Examples(from_lists(_edge_labelled_graphs(min(labels, 2), edge_labels)))
        return (small_graphs(labels, 1) + more).smallest_first()
    return Examples.of(
        graph
        for nodes in range(1, EXHAUSTIVE_NODES[1] + 1)
        for graph in families.all_graphs(nodes, labels=_most(EXHAUSTIVE_NODES, nodes, labels))
    ).smallest_first()


def _most(limits: dict[int, int], nodes: int, labels: int) -> int:
    return max(count for count, limit in limits.items() if count <= labels and nodes <= limit)


def _edge_labelled_graphs(labels: int, edge_labels: int) -> Iterator[Listed]:
    """A graph is a number: a digit for each node, and for each two nodes, 0 if not joined."""
    for nodes in range(2, EDGE_LABELLED_NODES[2] + 1):
        base = _most(EDGE_LABELLED_NODES, nodes, edge_labels) + 1
        pairs = list(itertools.combinations(range(nodes), 2))
        digits = np.array(list(np.ndindex(*[labels] * nodes, *[base] * len(pairs))))
        images = [
            [*order, *(nodes + pairs.index(_ends(order[u], order[v])) for u, v in pairs)]
            for order in itertools.permutations(range(nodes))
        ]
        numbers = digits[:, images] @ base ** np.arange(digits.shape[1])[::-1]
        for row in digits[numbers.argmin(axis=1) == 0].tolist():
            edges = [(u, v, x - 1) for (u, v), x in zip(pairs, row[nodes:], strict=True) if x]
            if any(label for _, _, label in edges):
                yield row[:nodes], edges


def _ends(u: int, v: int) -> tuple[int, int]:
    return min(u, v), max(u, v)


@functools.cache
def more_labelled_graphs(labels: int, max_nodes: int) -> Examples:
    """Every labelled graph that has one node too many to be among the small graphs."""
    return Examples.of(
        graph
        for count in range(2, labels + 1)
        if (nodes := EXHAUSTIVE_NODES[count] + 1) <= max_nodes
        for graph in families.all_graphs(nodes, labels=count)
    )


def is_among_small_graphs(graph: Graphs) -> bool:
    labels, edge_labels = node_ids(graph).max() + 1, arc_ids(graph).max(initial=0) + 1
    if edge_labels > 1:
        return bool(labels <= 2 and graph.num_nodes <= EDGE_LABELLED_NODES[edge_labels])
    return graph.num_nodes <= EXHAUSTIVE_NODES[labels]


@functools.cache
def calibration(labels: int, edge_labels: int = 1) -> Examples:
    """The graphs on which the numbered weight draws are standardised."""
    small = small_graphs(labels, edge_labels)
    sample = np.random.default_rng(0).choice(len(small), _CALIBRATION_SAMPLE, replace=False)
    return small[sample] + Examples.of([*_catalogue(labels), *_hubs(labels)[-2:]])


@functools.lru_cache(maxsize=32)
def all_probes(labels: int, edge_labels: int, depth: int, seed: int) -> Examples:
    """The small graphs, then named and generated larger ones. No two are isomorphic."""
    late = [late_pair(round, count) for round in late_rounds(depth) for count in {1, labels}]
    larger = _larger(labels, edge_labels, seed)
    return Examples.join([small_graphs(labels, edge_labels), larger, *late])


@functools.lru_cache(maxsize=8)
def _larger(labels: int, edge_labels: int, seed: int) -> Examples:
    rng = np.random.default_rng(seed)
    named = Examples.of([*_catalogue(labels), *_regular_graphs(), *_hubs(labels)])
    drawn = [*_lifts(labels, edge_labels, rng), *_near_misses(labels, edge_labels, rng)]
    every = Examples.join([named, _covers(), Examples.of(drawn)])
    larger = every[~np.array(list(map(is_among_small_graphs, every.graphs)))]
    # Few graphs agree in 1-WL once their nodes know their component's size, so that saves searches.
    graphs = larger.graphs
    adjacency = csr_array(
        (np.ones(len(graphs.indices)), graphs.indices, graphs.indptr), (graphs.num_nodes,) * 2
    )
    component = connected_components(adjacency)[1]
    ids = np.bincount(component)[component] * labels + node_ids(graphs)
    return larger[
        np.unique(copy_classes(graphs.with_node_labels(ids, range(ids.max() + 1)), math.inf))
    ]


@functools.cache
def hard_pairs() -> tuple[Examples, ...]:
    """Pairs that the tests above 1-WL tie too, or that walks do; smallest first.

    Each such test splits the Fürer pair over a pattern only if it can count that pattern.
    """
    pairs: list[Iterable[nx.Graph]] = [
        families.cfi_pair(pattern)
        for pattern in _patterns()
        if min(degrees := [degree for _, degree in pattern.degree]) > 1
        and _PATTERN_NODES * 2 < sum(2 ** (degree - 1) for degree in degrees) <= _FURER_NODES
    ]
    named = (pair for pair in PAIRS.values() if not pair.node_attr)
    pairs += [pair.graphs for pair in named if len(pair.graphs[0]) >= _EASY_NODES]
    # With a node joined to all the others, the 4-cliques that 2-FWL misses become 5-cliques.
    strongly_regular = families.rooks_graph(), families.shrikhande_graph()
    pairs.append([nx.full_join(x, nx.empty_graph([-1])) for x in strongly_regular])
    pairs.append(map(_cayley_graph, _COSPECTRAL))
    distinct = {tuple(each.graph_keys): each for each in map(Examples.of, pairs)}
    return tuple(sorted(distinct.values(), key=lambda pair: pair.cost([0])))


def _cayley_graph(steps: Iterable[tuple[int, int]]) -> nx.Graph:
    return nx.Graph(
        ((a, b), ((a + x) % 2, (b + y) % 8)) for x, y in steps for a, b in np.ndindex(2, 8)
    )


@functools.cache
def _patterns() -> tuple[nx.Graph, ...]:
    """Every small connected graph with a cycle."""
    shapes = (x for nodes in range(3, _PATTERN_NODES + 1) for x in families.all_graphs(nodes))
    return tuple(x for x in shapes if x.number_of_edges() >= len(x) and nx.is_connected(x))


@functools.cache
def _covers() -> Examples:
    """For each pattern, two graphs that 1-WL ties and that hold different numbers of it."""
    pairs = map(families.double_cover_pair, _patterns())
    return Examples.of(graph for pair in pairs for graph in pair)


def late_pair(round: int, labels: int) -> Examples:
    """Two graphs that 1-WL first splits in `round`."""
    if labels == 1:
        # Only then does a node of the shortest path see both of its ends.
        return Examples.of(
            nx.disjoint_union(nx.path_graph(2 * round - step), nx.path_graph(2 * round + step))
            for step in (1, 0)
        )
    # Only then does a node see both of two marks on a cycle, and only the nearer two.
    cycle = nx.cycle_graph(4 * round + 2)
    return Examples.of(_marked(cycle, (0, mark)) for mark in (2 * round, 2 * round + 1))


def _marked(graph: nx.Graph, nodes: Iterable[int]) -> nx.Graph:
    graph = graph.copy()
    graph.add_nodes_from(nodes, label=1)
    return graph


def _catalogue(labels: int) -> Iterator[nx.Graph]:
    for pair in PAIRS.values():
        names = sorted({x for graph in pair.graphs for _, x in graph.nodes("label", default=0)})
        if len(names) <= labels and len(pair.graphs[0]) <= _EASY_NODES:
            for graph in map(nx.Graph, pair.graphs):
                ids = {node: names.index(x) for node, x in graph.nodes("label", default=0)}
                nx.set_node_attributes(graph, ids, "label")
                yield graph


def _regular_graphs() -> list[nx.Graph]:
    """Ties of 1-WL that only long cycles, distances or more than pairs of nodes can break."""
    cycles = [
        nx.disjoint_union_all(map(nx.cycle_graph, lengths))
        for lengths in ([8], [4, 4], [10], [5, 5], [12], [6, 6], [16], [8, 8])
    ]
    regular = [nx.petersen_graph(), nx.circular_ladder_graph(5), nx.circulant_graph(10, [1, 5])]
    regular += [nx.circulant_graph(10, [1, 2])]
    cfi = families.cfi_pair(nx.complete_graph(4))
    return [*cycles, *regular, *cfi]


def _hubs(labels: int) -> list[nx.Graph]:
    """Two stars that share out their leaves: degrees that the small graphs never reach."""
    graphs = []
    for first, second in ((6, 8), (7, 7), (9, 11), (10, 10)):
        stars = nx.disjoint_union(*map(nx.star_graph, (first, second)))
        graphs += [stars, _marked(stars, set(stars) - {0, first + 1})] if labels > 1 else [stars]
    return graphs


def _random_graph(
    nodes: int, edges: int, labels: int, edge_labels: int, rng: np.random.Generator
) -> nx.Graph:
    graph = nx.gnm_random_graph(nodes, edges, seed=rng)
    nx.set_node_attributes(graph, {node: int(rng.integers(labels)) for node in graph}, "label")
    if edge_labels > 1:
        kinds = {edge: int(rng.integers(edge_labels)) for edge in graph.edges}
        nx.set_edge_attributes(graph, kinds, "label")
    return graph


def _lifts(labels: int, edge_labels: int, rng: np.random.Generator) -> Iterator[nx.Graph]:
    """Lifts of one base tie under 1-WL, and need not be regular."""
    small = small_graphs(labels, edge_labels)
    for triangle in small[(small.costs[:, :2] == (3, 6)).all(axis=1)].to_networkx():
        yield from families.double_cover_pair(triangle)
    for _ in range(_LIFT_BASES):
        nodes = int(rng.integers(4, 7))
        base = _random_graph(nodes, nodes + int(rng.integers(2)), labels, edge_labels, rng)
        for _ in range(2):
            yield families.random_lift(base, 2, seed=int(rng.integers(2**32)))


def _near_misses(labels: int, edge_labels: int, rng: np.random.Generator) -> Iterator[nx.Graph]:
    """Pairs with the same degrees and labels, in which two edges have swapped ends."""
    for _ in range(_NEAR_MISSES):
        nodes = int(rng.integers(7, 12))
        edges = nodes + int(rng.integers(6))
        graph = _random_graph(nodes, edges, min(labels, 2), min(edge_labels, 2), rng)
        before, listed = graph.copy(), sorted(map(sorted, graph.edges))
        swaps = [
            (a, b, c, d)
            for a, b in listed
            for c, d in listed
            if len({a, b, c, d}) == 4 and not graph.has_edge(a, d) and not graph.has_edge(c, b)
        ]
        if swaps:
            a, b, c, d = swaps[rng.integers(len(swaps))]
            graph.add_edges_from([(a, d, graph.edges[a, b]), (c, b, graph.edges[c, d])])
            graph.remove_edges_from([(a, b), (c, d)])
            yield from (before, graph)
