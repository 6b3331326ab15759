"""Which nodes of a graph a model tells apart, against their 1-WL colours."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from torch import Tensor, nn

from expressivity.auditing.depth import Depth
from expressivity.auditing.questions import large_graphs
from expressivity.auditing.questions.graphs import GraphQuestion
from expressivity.auditing.questions.question import Family, converted
from expressivity.auditing.questions.within import Within, one_of_each_orbit, tied_twos, united
from expressivity.auditing.reporting.records import Findings
from expressivity.probing.callers.built_in import with_node_rows
from expressivity.probing.examples import Examples, Ints, Listed
from expressivity.probing.noise import common_refinement, has_company
from gnn.data.batch import GraphBatch
from gnn.models.calling import CallError, GraphOutput
from wl.errors import InputError
from wl.exact_tests import EXACT_TESTS
from wl.links import without_edges


@dataclass(frozen=True)
class NodeQuestion(Within):
    unit = "node"
    levels = GraphQuestion.levels

    @property
    def patterns(self) -> Sequence[str]:
        return self.whole.patterns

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
        finer, is_tied = np.zeros_like(classes), has_company(classes)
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
        twins = self.side_by_side(tied_twos(graphs))
        return Examples.join([self.within(more), twins, *self.late_pairs(depth)])

    def side_by_side(self, twos: Examples) -> Examples:
        """Orbits are found in each half, since marking one node may not tell the halves apart."""
        return united(self.within(twos))

    def hard_probes(self) -> Sequence[Examples]:
        return [self.side_by_side(pair) for pair in self.whole.hard_probes()]

    def large_families(self) -> Iterable[tuple[Family, int]]:
        return converted(self.first_nodes, large_graphs.centres(self.labels, self.edge_labels))

    def first_nodes(self, listed: Sequence[Listed]) -> Examples:
        graphs = self.whole.written(listed).graphs
        return united(Examples(graphs, graphs.node_offsets[:-1, None]))

    def late_pair(self, round: int, labels: int) -> Examples:
        """The ends of two paths, which differ in their last node's label or else in length."""
        if labels == 1:
            words = [[0] * round, [0] * (round + 1)]
        else:
            words = [[0] * round + [last] for last in (0, 1)]
        return self.first_nodes([*map(large_graphs.path, words)])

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
        yield from self.whole.notes()
        yield "A node's count of a pattern is that of the copies through it."
