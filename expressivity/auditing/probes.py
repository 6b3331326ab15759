"""The graphs that an audit tries."""

import functools
from collections import defaultdict
from collections.abc import Iterator

import networkx as nx
import numpy as np

from expressivity.auditing.listings import Listing, collect
from wl import families
from wl.catalogue import PAIRS
from wl.refinement import refine

# For each number of labels, the audit tries every graph of up to this many nodes.
EXHAUSTIVE_NODES = {1: 7, 2: 5, 3: 4}
MAX_LABELS = max(EXHAUSTIVE_NODES)
MAX_DEPTH = 16

_LIFT_BASES = 10
_NEAR_MISSES = 16
_CALIBRATION_SAMPLE = 64


@functools.cache
def small_graphs(labels: int) -> tuple[Listing, ...]:
    """Every small graph with at most `labels` labels, once, smallest first."""
    listings = [
        Listing.from_networkx(graph)
        for nodes in range(1, EXHAUSTIVE_NODES[1] + 1)
        for graph in families.all_graphs(nodes, labels=_exhaustive_labels(nodes, labels))
    ]
    return tuple(sorted(listings, key=lambda listing: listing.bulk))


def more_labelled_graphs(labels: int, max_nodes: int) -> list[Listing]:
    """Every labelled graph that has one node too many to be among the small graphs."""
    return [
        Listing.from_networkx(graph)
        for count in range(2, labels + 1)
        if (nodes := EXHAUSTIVE_NODES[count] + 1) <= max_nodes
        for graph in families.all_graphs(nodes, labels=count)
    ]


def _exhaustive_labels(nodes: int, labels: int) -> int:
    return max(count for count in range(1, labels + 1) if nodes <= EXHAUSTIVE_NODES[count])


def is_among_small_graphs(listing: Listing) -> bool:
    return len(listing.labels) <= EXHAUSTIVE_NODES[max(listing.labels) + 1]


def background(labels: int) -> list[Listing]:
    """A few varied graphs to go beside a pair, so that outputs and noise keep their true scale."""
    shapes = [nx.path_graph(2), nx.bull_graph(), nx.diamond_graph(), nx.star_graph(3)]
    return [
        Listing.from_networkx(shape)._replace(
            labels=tuple((node * (node + 1) // 2 + shift) % labels for node in shape)
        )
        for shift, shape in enumerate(shapes)
    ]


@functools.cache
def calibration(labels: int) -> tuple[Listing, ...]:
    """The graphs on which the numbered weight draws are standardised."""
    small = small_graphs(labels)
    sample = np.random.default_rng(0).choice(len(small), _CALIBRATION_SAMPLE, replace=False)
    return (*(small[index] for index in sample), *_catalogue(labels), *_hubs(labels)[-2:])


def first_sample(labels: int) -> list[Listing]:
    """Enough to show most faults at once, on a graph that is easy to read."""
    return [*(x for x in small_graphs(labels) if len(x.labels) <= 3), *calibration(labels)]


@functools.lru_cache(maxsize=8)
def all_probes(labels: int, depth: int, seed: int) -> tuple[Listing, ...]:
    """The small graphs, then named and generated larger ones. No two are isomorphic."""
    rng = np.random.default_rng(seed)
    rounds = range(2, min(depth + 1, MAX_DEPTH) + 1)
    larger = [
        *_catalogue(labels),
        *_regular_graphs(),
        *_hubs(labels),
        *_lifts(labels, rng),
        *_near_misses(labels, rng),
        *(listing for round in rounds for listing in late_pair(round, labels=1)),
        *(listing for round in rounds for listing in late_pair(round, labels)),
    ]
    return (*small_graphs(labels), *_distinct([x for x in larger if not is_among_small_graphs(x)]))


def tied_probes(labels: int, seed: int) -> list[Listing]:
    """The probes that stable 1-WL ties with another probe."""
    listings = all_probes(labels, 0, seed)
    classes = refine(collect(listings)).classes()
    return [listings[index] for index in np.flatnonzero(np.bincount(classes)[classes] > 1)]


def late_pair(round: int, labels: int) -> tuple[Listing, Listing]:
    """Two graphs that 1-WL first splits in `round`."""
    if labels == 1:
        # Only then does a node of the shortest path see both of its ends.
        first, second = (
            nx.disjoint_union(nx.path_graph(2 * round - step), nx.path_graph(2 * round + step))
            for step in (1, 0)
        )
        return Listing.from_networkx(first), Listing.from_networkx(second)
    # Only then does a node see both of two marks on a cycle, and only the nearer two.
    cycle = Listing.from_networkx(nx.cycle_graph(4 * round + 2))
    near, far = (
        cycle._replace(labels=tuple(int(node in (0, mark)) for node in range(4 * round + 2)))
        for mark in (2 * round, 2 * round + 1)
    )
    return near, far


def _catalogue(labels: int) -> list[Listing]:
    listings = []
    for pair in PAIRS.values():
        raw = [Listing.from_networkx(graph) for graph in pair.graphs]
        names = sorted({label for listing in raw for label in listing.labels})
        if len(names) <= labels:
            listings += [x._replace(labels=tuple(map(names.index, x.labels))) for x in raw]
    return listings


def _regular_graphs() -> list[Listing]:
    """Ties of 1-WL that only long cycles, distances or more than pairs of nodes can break."""
    cycles = [
        nx.disjoint_union_all(map(nx.cycle_graph, lengths))
        for lengths in ([8], [4, 4], [10], [5, 5], [12], [6, 6], [16], [8, 8])
    ]
    cubic = [nx.petersen_graph(), nx.circular_ladder_graph(5), nx.circulant_graph(10, [1, 5])]
    cfi = families.cfi_pair(nx.complete_graph(4))
    return [Listing.from_networkx(graph) for graph in (*cycles, *cubic, *cfi)]


def _hubs(labels: int) -> list[Listing]:
    """Two stars that share out their leaves: degrees that the small graphs never reach."""
    listings = []
    for first, second in ((6, 8), (7, 7), (9, 11), (10, 10)):
        stars = Listing.from_networkx(nx.disjoint_union(*map(nx.star_graph, (first, second))))
        leaves = tuple(int(node not in (0, first + 1)) for node in range(len(stars.labels)))
        listings += [stars, stars._replace(labels=leaves)] if labels > 1 else [stars]
    return listings


def _random_graph(nodes: int, edges: int, labels: int, rng: np.random.Generator) -> nx.Graph:
    graph = nx.gnm_random_graph(nodes, edges, seed=rng)
    nx.set_node_attributes(graph, {node: int(rng.integers(labels)) for node in graph}, "label")
    return graph


def _lifts(labels: int, rng: np.random.Generator) -> Iterator[Listing]:
    """Lifts of one base tie under 1-WL, and need not be regular."""
    for triangle in families.all_graphs(3, labels=labels):
        if triangle.number_of_edges() == 3:
            for last in ([0, 1], [1, 0]):
                yield Listing.from_networkx(families.lift(triangle, [[0, 1], [0, 1], last]))
    for _ in range(_LIFT_BASES):
        nodes = int(rng.integers(4, 7))
        base = _random_graph(nodes, nodes + int(rng.integers(2)), labels, rng)
        for _ in range(2):
            yield Listing.from_networkx(
                families.random_lift(base, 2, seed=int(rng.integers(2**32)))
            )


def _near_misses(labels: int, rng: np.random.Generator) -> Iterator[Listing]:
    """Pairs with the same degrees and labels, in which two edges have swapped ends."""
    for _ in range(_NEAR_MISSES):
        nodes = int(rng.integers(7, 12))
        graph = _random_graph(nodes, nodes + int(rng.integers(6)), min(labels, 2), rng)
        listing = Listing.from_networkx(graph)
        swaps = [
            (a, b, c, d)
            for a, b in listing.edges
            for c, d in listing.edges
            if len({a, b, c, d}) == 4 and not graph.has_edge(a, d) and not graph.has_edge(c, b)
        ]
        if swaps:
            a, b, c, d = swaps[rng.integers(len(swaps))]
            graph.remove_edges_from([(a, b), (c, d)])
            graph.add_edges_from([(a, d), (c, b)])
            yield from (listing, Listing.from_networkx(graph))


def _distinct(listings: list[Listing]) -> Iterator[Listing]:
    kept: defaultdict[int, list[nx.Graph]] = defaultdict(list)
    for listing, tied in zip(listings, refine(collect(listings)).classes(), strict=True):
        graph = listing.to_networkx()
        if not any(nx.vf2pp_is_isomorphic(graph, twin, "label") for twin in kept[tied]):
            kept[tied].append(graph)
            yield listing
