"""Which nodes of a graph a model tells apart, against their 1-WL colours."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

import numpy as np
from torch import Tensor, nn

from expressivity.auditing.depth import MAX_DEPTH, Depth
from expressivity.auditing.questions import large_graphs
from expressivity.auditing.questions.directed import DirectedQuestion
from expressivity.auditing.questions.graphs import GraphQuestion
from expressivity.auditing.questions.question import Family
from expressivity.auditing.questions.typed import TypedQuestion
from expressivity.auditing.questions.within import Within, one_of_each_orbit, tied_twos, united
from expressivity.auditing.reporting.records import Findings
from expressivity.probing.callers.nodes import with_node_rows
from expressivity.probing.domain import Domain
from expressivity.probing.examples import Examples, Ints, from_lists, node_ids
from expressivity.probing.noise import common_refinement
from expressivity.probing.schemas import Listed, digraphs
from expressivity.probing.subject import Subject
from gnn.data.batch import GraphBatch
from gnn.models.calling import CallError, GraphOutput
from wl.errors import InputError
from wl.exact_tests import EXACT_TESTS
from wl.links import without_edges


@dataclass(frozen=True)
class NodeQuestion(Within):
    unit = "node"
    pairs = "same-graph pair"
    levels = GraphQuestion.levels
    patterns = GraphQuestion.patterns

    def network(self, module: nn.Module, transform: Any, collate: Any) -> GraphOutput:
        return self.whole.network(with_node_rows(module), transform, collate)

    def rows(self, network: GraphOutput, batch: GraphBatch, at: Tensor | None) -> Tensor:
        try:
            return super().rows(network, batch, at)
        except InputError as error:
            if isinstance(error, CallError) or "one for each node" not in str(error):
                raise
            raise InputError(f"{error}. Is --unit node meant?") from None

    def level_classes(self, level: str, examples: Examples) -> Ints:
        classes = self.classes(examples)
        finer, is_tied = np.zeros_like(classes), np.bincount(classes)[classes] > 1
        if level != "1-wl" and is_tied.any():
            tied = examples[is_tied]
            (last,) = deque(EXACT_TESTS[level].colourings(tied.graphs), maxlen=1)
            finer[is_tied] = last.node_colors[tied.at].ravel()
        return common_refinement(classes, finer)

    def count(self, pattern: str, examples: Examples) -> Ints:
        """The copies through a node are those that are lost with it."""
        copies = examples.graphs[examples.owners]
        nodes = copies.node_offsets[:-1] + np.ravel(examples.places)
        arcs = copies.edge_index.T
        rest = without_edges(copies, arcs[np.isin(arcs, nodes).any(axis=1)])
        before = self.whole.count(pattern, Examples(examples.graphs))[examples.owners]
        return before - self.whole.count(pattern, Examples(rest))

    def within(self, graphs: Examples) -> Examples:
        return one_of_each_orbit(graphs.each_node())

    def larger(self, graphs: Examples, more: Examples, depth: int) -> Examples:
        rounds = range(2, min(depth + 1, MAX_DEPTH) + 1)
        late = [self.late_pair(round, labels) for round in rounds for labels in {1, self.labels}]
        return Examples.join([self.within(more), self.side_by_side(tied_twos(graphs)), *late])

    def side_by_side(self, twos: Examples) -> Examples:
        """Orbits are found in each half, since marking one node may not tell the halves apart."""
        return united(self.within(twos))

    def hard_probes(self) -> Sequence[Examples]:
        return [self.side_by_side(pair) for pair in self.whole.hard_probes()]

    def large_families(self) -> Iterable[tuple[Family, int]]:
        families = large_graphs.centres(self.labels, self.edge_labels)
        return [(partial(self._centres, family), largest) for family, largest in families]

    def _centres(self, family: Any, k: int) -> Examples:
        return self._first_nodes(family(k))

    def _first_nodes(self, listed: Sequence[Listed]) -> Examples:
        graphs = self.whole.on(Examples(from_lists(listed))).graphs
        return united(Examples(graphs, graphs.node_offsets[:-1, None]))

    def late_pair(self, round: int, labels: int) -> Examples:
        """The ends of two paths, which differ in their last node's label or else in length."""
        if labels == 1:
            words = [[0] * round, [0] * (round + 1)]
        else:
            words = [[0] * round + [last] for last in (0, 1)]
        return self._first_nodes([(word, large_graphs.path(len(word))) for word in words])

    def is_smallest(self, pair: Examples) -> bool:
        return self.whole.is_smallest(pair)

    def advice(self, report: Findings, depth: Depth) -> Iterator[str]:
        if (missed := report.missed) is None:
            return
        if found := [*super().advice(report, depth)]:
            yield from found
        elif missed.round == 0:
            yield (
                "Let a node's own features reach its row, through a weight matrix of their own or "
                "a skip connection: these two nodes have different labels."
            )
        else:
            yield (
                "Look for a step that merges what differs here: clipping, normalising, a layer "
                "that drops a node's own state, or layers with no nonlinearity between them."
            )

    def notes(self) -> Iterator[str]:
        yield from super().notes()
        yield from self.whole.notes()
        yield "A node's count of a pattern is that of the copies through it."


@dataclass(frozen=True)
class DirectedNodeQuestion(NodeQuestion):
    whole: GraphQuestion = field(default_factory=DirectedQuestion)

    directed = True
    patterns = DirectedQuestion.patterns


@dataclass(frozen=True)
class TypedNodeQuestion(DirectedNodeQuestion):
    """Only nodes of one type are compared, and only of the types that the model gives rows."""

    whole: TypedQuestion = field(kw_only=True)

    pairs = "same-type pair"
    patterns = TypedQuestion.patterns

    @classmethod
    def applies(cls, unit: str, directed: bool, example: Any) -> bool:
        return unit == cls.unit and TypedQuestion.applies("graph", directed, example)

    @classmethod
    def of(cls, example: Any) -> Self:
        whole = TypedQuestion.of(example)
        return cls(whole=replace(whole, answered=tuple(dict.fromkeys(whole.schema.types))))

    def called_by(self, caller: GraphOutput) -> Self:
        return replace(self, whole=self.whole.called_by(caller))

    def _types(self, examples: Examples) -> Ints:
        return np.array(self.whole.schema.types)[node_ids(examples.graphs)[examples.at]].ravel()

    def comparable(self, examples: Examples) -> Ints:
        return common_refinement(examples.owners, self._types(examples))

    def within(self, graphs: Examples) -> Examples:
        nodes = graphs.each_node()
        return one_of_each_orbit(nodes[np.isin(self._types(nodes), self.whole.answered)])

    def larger(self, graphs: Examples, more: Examples, depth: int) -> Examples:
        twos = tied_twos(graphs)
        is_answered = np.zeros(len(twos), bool)
        nodes = twos.each_node()
        is_answered[nodes.owners[np.isin(self._types(nodes), self.whole.answered)]] = True
        return self.within(more) + self.side_by_side(twos[is_answered])

    def large_families(self) -> Iterable[tuple[Family, int]]:
        relations = enumerate(self.whole.schema.relations)
        into = [number for number, relation in relations if relation.target in self.whole.answered]
        families = (stars for number in into[:4] for stars in self.whole.schema.stars(number))
        return [(partial(self._centres, family), 64) for family in families]

    def _first_nodes(self, listed: Sequence[Listed]) -> Examples:
        graphs = digraphs(listed).graphs
        return united(Examples(graphs, graphs.node_offsets[:-1, None]))

    def late_pair(self, round: int, labels: int) -> Examples:
        schema = self.whole.schema
        graphs = digraphs(schema.path(schema.walk(round), first, round) for first in (0, 1)).graphs
        return united(Examples(graphs, graphs.node_offsets[1:, None] - 1))

    def depth(self, subject: Subject[Domain], *, higher_order: bool) -> Depth:
        return self.whole.depth(subject, higher_order=higher_order)
