"""Which directed graphs a model tells apart, against 1-WL with arcs in and out heard apart."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from expressivity.auditing.depth import Depth, late_rounds
from expressivity.auditing.questions import graph_advice
from expressivity.auditing.questions.graphs import GraphQuestion, heard
from expressivity.auditing.reporting.records import Findings
from expressivity.probing.examples import Examples, Ints, Listed, as_lists, union
from expressivity.probing.schemas import Relation, Schema, digraphs, one_of_each
from wl.graphs import altered
from wl.patterns import count_directed_cycles

_LIFT_BASES = 24
_CALIBRATION_SAMPLE = 48
_BOTH_WAYS = (
    "wrap each layer in PyG's DirGNNConv, or give the reversed arcs a layer of their own (in a "
    "heterogeneous graph, reverse relations, as ToUndirected adds)."
)
_DIRECTIONS = {
    "in": f"Hear the arcs out of a node as well as those into it: {_BOTH_WAYS}",
    "out": f"Hear the arcs into a node as well as those out of it: {_BOTH_WAYS}",
    "ignored": f"Keep the directions of the arcs. Instead of making them undirected, {_BOTH_WAYS}",
}


@dataclass(frozen=True)
class DirectedQuestion(GraphQuestion):
    """Its probes are small digraphs, and the undirected probes with an arc each way."""

    directed = True
    hearings = ("both", *_DIRECTIONS)
    patterns = tuple(f"cycle-{nodes}" for nodes in range(2, 7))

    def count(self, pattern: str, examples: Examples) -> Ints:
        return count_directed_cycles(examples.graphs, int(pattern.removeprefix("cycle-")))

    def on(self, graphs: Examples) -> Examples:
        return Examples(altered(graphs.graphs, directed=True))

    def background(self) -> Examples:
        """Some edges keep only one of their two arcs."""
        listed = map(as_lists, super().background().graphs)
        return digraphs(
            (labels, [(u, v, kind) for u, v, kind in arcs if u < v or (u + v) % 2 == 0])
            for labels, arcs in listed
        )

    def small(self) -> Examples:
        return (_one_way(self.labels, self.edge_labels)[0] + super().small()).smallest_first()

    def calibration(self, *, hard: bool = False) -> Examples:
        usual = super().calibration(hard=hard)
        return usual if hard else usual[::2] + sample(_one_way(self.labels, self.edge_labels)[0])

    def probes(self, depth: int, seed: int) -> Examples:
        schema = _schema(self.labels, self.edge_labels)
        rings = (
            union(*(([0] * n, [(v, (v + 1) % n, 0) for v in range(n)]) for n in lengths))
            for lengths in ([5], [2, 3], [6], [3, 3], [8], [4, 4], [10], [5, 5], [12], [6, 6])
        )
        larger = one_of_each(digraphs([*rings, *generated(schema, depth, seed)]))
        one_way = _one_way(self.labels, self.edge_labels)[0]
        return Examples.join([one_way, super().probes(depth, seed), larger[larger.sizes > 4]])

    def is_smallest(self, pair: Examples) -> bool:
        return bool(pair.sizes.max() <= 2)

    def rivals(self, missed: Examples) -> Examples | None:
        return None

    def exhausted(self) -> str:
        sizes = _one_way(self.labels, self.edge_labels)[1]
        return f"digraphs up to {sizes}; with an arc each way, all {super().exhausted()}"

    def advice(self, report: Findings, depth: Depth) -> Iterable[str]:
        return [*for_directions(report)] or graph_advice.advise(report, depth.activations)

    def notes(self) -> Iterator[str]:
        yield (
            "Here 1-WL hears the arcs into a node and those out of it, and tells the two apart. "
            "The cycles that are counted follow the arcs; a 2-cycle is an arc and its reverse."
        )


def for_directions(report: Findings) -> Iterator[str]:
    """The advice for a model that misses a pair because of how it hears the arcs, if it does."""
    if (missed := report.missed) is None:
        return
    if (bound := report.behaviour) and bound.arcs in _DIRECTIONS:
        yield _DIRECTIONS[bound.arcs]
        yield from graph_advice.for_a_rule(bound.test)
    elif bound is None or bound.rounds is None:
        pair = missed.examples
        for arcs, advice in _DIRECTIONS.items():
            stable = heard(pair.graphs, arcs)
            rows = stable.classes() if pair.at is None else stable.colors()[pair.at]
            if np.array_equal(*rows):
                yield advice
                return


def sample(examples: Examples) -> Examples:
    """Some of them, always the same."""
    return examples[np.random.default_rng(0).permutation(len(examples))[:_CALIBRATION_SAMPLE]]


def generated(schema: Schema, depth: int, seed: int) -> Iterator[Listed]:
    """Double covers that 1-WL ties, and paths that it splits only in a late round."""
    rng = np.random.default_rng(seed)
    for _ in range(_LIFT_BASES):
        nodes = int(rng.integers(4, 7))
        base = schema.random_graph(nodes, nodes + int(rng.integers(3)), rng)
        yield from (union(base, base), schema.lift(base, rng), schema.lift(base, rng))
    for round in late_rounds(depth):
        yield from late_paths(schema, round)


def late_paths(schema: Schema, round: int) -> Sequence[Listed]:
    """Two graphs that 1-WL splits only once a node sees both ends of the shortest path."""
    walk, end = schema.walk(2 * round), 2 * round
    shares = ((0, end - 1), (1, end)), ((0, end), (1, end - 1))
    return [union(*(schema.path(walk, *part) for part in parts)) for parts in shares]


def _schema(labels: int, edge_labels: int) -> Schema:
    return Schema((0,) * labels, (Relation(0, 0),) * edge_labels)


@cache
def _one_way(labels: int, edge_labels: int) -> tuple[Examples, str]:
    """Every small digraph that is not an undirected graph, and in words how small."""
    parts, sizes = [], []
    for nodes, arcs in dict.fromkeys([(1, 1), (labels, 1), (min(labels, 2), edge_labels)]):
        graphs, most = _schema(nodes, arcs).all_graphs(tuple(range(nodes)))
        parts.append(graphs)
        kinds = [f"{nodes} labels"] * (nodes > 1) + [f"{arcs} edge labels"] * (arcs > 1)
        if arcs > 1 or nodes in (1, labels):
            sizes.append(f"{most} with {' and '.join(kinds)}" if kinds else f"{most} nodes")
    every = one_of_each(Examples.join(parts))
    listed = (set(as_lists(graph)[1]) for graph in every.graphs)
    is_one_way = [arcs != {(v, u, kind) for u, v, kind in arcs} for arcs in listed]
    return every[np.array(is_one_way)].smallest_first(), ", ".join(sizes)
