"""Which undirected graphs a model tells apart, against 1-WL."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import Any, ClassVar

import numpy as np
from torch import nn

from expressivity.auditing.depth import Depth
from expressivity.auditing.questions import graph_advice, graph_probes, large_graphs
from expressivity.auditing.questions.question import Family, Question, converted
from expressivity.auditing.reporting.records import Behaviour, Findings
from expressivity.probing.callers.typed import refuse_a_typed_model
from expressivity.probing.examples import (
    Examples,
    Ints,
    Listed,
    arc_ids,
    from_arcs,
    from_lists,
    node_ids,
)
from gnn.models.calling import GraphOutput
from wl.exact_tests import EXACT_TESTS
from wl.graphs import Graphs
from wl.patterns import PATTERNS, count_subgraphs
from wl.refinement import READOUTS, RULES, Refinement, refine

# From 1-WL up to the tests on pairs of nodes.
_LEVELS = [
    name
    for name, test in EXACT_TESTS.items()
    if name == "1-wl" or ("1-wl" in test.refines and test.arity <= 2)
]


@dataclass(frozen=True)
class GraphQuestion(Question):
    """Its probes pass through `on`, so a question about their nodes or links can inherit them."""

    pairs = "equal-sized pair"
    levels = MappingProxyType(
        {name: [x for x in _LEVELS if x in EXACT_TESTS[name].refines] for name in _LEVELS}
    )
    patterns = tuple(PATTERNS)
    hearings: ClassVar[Sequence[str]] = ("both",)  # the values of `Behaviour.arcs` to try

    def network(self, module: nn.Module, transform: Any, collate: Any) -> GraphOutput:
        refuse_a_typed_model(module, transform, collate)
        return super().network(module, transform, collate)

    def classes(self, examples: Examples, rounds: int | None = None) -> Ints:
        return refine(examples.graphs, rounds).classes()

    def level_classes(self, level: str, examples: Examples) -> Ints:
        return EXACT_TESTS[level].classes(examples.graphs)

    def count(self, pattern: str, examples: Examples) -> Ints:
        return count_subgraphs(examples.graphs, pattern)

    def rules(
        self, sources: Sequence[Examples], rounds: int
    ) -> Iterator[tuple[Behaviour, list[Ints]]]:
        for arcs, rule in itertools.product(self.hearings, RULES):
            refinements = [heard(examples.graphs, arcs, rounds, rule) for examples in sources]
            for readout in READOUTS:
                every = [each.classes(readout=readout) for each in refinements]
                last = [each.classes(readout=readout, all_rounds=False) for each in refinements]
                yield from readings(Behaviour(rule, rounds, readout, None, arcs=arcs), every, last)

    def small(self) -> Examples:
        return self.on(graph_probes.small_graphs(self.labels, self.edge_labels))

    def calibration(self, *, hard: bool = False) -> Examples:
        if hard:
            return self.on(Examples.join(graph_probes.hard_pairs()[::6]))
        return self.on(graph_probes.calibration(self.labels, self.edge_labels))

    def probes(self, depth: int, seed: int) -> Examples:
        return self.on(graph_probes.all_probes(self.labels, self.edge_labels, depth, seed))

    def hard_probes(self) -> Sequence[Examples]:
        return [self.on(pair) for pair in graph_probes.hard_pairs()]

    def large_families(self) -> Iterable[tuple[Family, int]]:
        return converted(self.written, large_graphs.families(self.labels, self.edge_labels))

    def written(self, listed: Iterable[Listed]) -> Examples:
        """Graphs of this question's kind, from their labels and edges."""
        return self.on(Examples(from_lists(listed)))

    def late_pair(self, round: int, labels: int) -> Examples:
        return self.on(graph_probes.late_pair(round, labels))

    def is_smallest(self, pair: Examples) -> bool:
        return all(map(graph_probes.is_among_small_graphs, pair.graphs))

    def rivals(self, missed: Examples) -> Examples | None:
        found = graph_probes.more_labelled_graphs(self.labels, int(missed.sizes[0]))
        return self.on(found) if len(found) else None

    def exhausted(self) -> str:
        sizes = [
            f"{nodes} with {labels} labels" if labels > 1 else f"{nodes} nodes unlabelled"
            for labels, nodes in graph_probes.EXHAUSTIVE_NODES.items()
            if labels <= self.labels
        ]
        sizes += [
            f"{nodes} with {'2 labels and ' * (self.labels > 1)}{labels} edge labels"
            for labels, nodes in graph_probes.EDGE_LABELLED_NODES.items()
            if labels <= self.edge_labels
        ]
        return f"up to {', '.join(sizes)}"

    def advice(self, report: Findings, depth: Depth) -> Iterable[str]:
        return graph_advice.advise(report, depth.activations)


def readings(
    test: Behaviour, every: list[Ints], last: list[Ints]
) -> list[tuple[Behaviour, list[Ints]]]:
    """A test with its classes, when it reads every round and when it reads the last alone."""
    # The first refines the second, so with as many classes they are equal.
    if all(a.max() == b.max() for a, b in zip(every, last, strict=True)):
        return [(test, every)]
    return [(replace(test, all_rounds=True), every), (replace(test, all_rounds=False), last)]


def heard(graphs: Graphs, arcs: str, rounds: int | None = None, rule: str = "1-wl") -> Refinement:
    """Where a node hears its arcs `both` ways, only `in` or `out`, or with directions `ignored`."""
    if arcs in ("out", "ignored"):
        rows = np.vstack([graphs.edge_index, arc_ids(graphs)])
        rows = rows[[1, 0, 2]] if arcs == "out" else np.unique(np.c_[rows, rows[[1, 0, 2]]], axis=1)
        graphs = from_arcs(graphs.sizes, rows[:2], node_ids(graphs), rows[2], directed=True)
    return refine(graphs, rounds, rule, incoming_only=arcs != "both")
