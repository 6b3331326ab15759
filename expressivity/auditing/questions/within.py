"""What the questions on nodes and on links share: both examples of a pair lie in one graph."""

import itertools
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any, Self

import networkx as nx
import numpy as np

from expressivity.auditing.depth import Depth, late_rounds
from expressivity.auditing.questions import graph_advice
from expressivity.auditing.questions.directed import for_directions
from expressivity.auditing.questions.graphs import GraphQuestion, heard, readings
from expressivity.auditing.questions.question import Question, kept
from expressivity.auditing.reporting.records import Behaviour, Findings
from expressivity.probing.examples import Examples, Ints
from expressivity.probing.noise import common_refinement
from gnn.data.alphabet import Alphabet
from gnn.models.calling import GraphOutput
from wl.arrays import offsets
from wl.graphs import altered
from wl.links import LINK_TESTS, pair_keys
from wl.refinement import RULES, refine

_TINY_NODES = 5


@dataclass(frozen=True)
class Within(Question):
    """A question about the nodes or links in the probes of a question about `whole` graphs."""

    whole: GraphQuestion = field(default_factory=GraphQuestion)

    pairs = "same-graph pair"

    @abstractmethod
    def within(self, graphs: Examples) -> Examples:
        """The examples to try in some of `whole`'s graphs."""

    @abstractmethod
    def larger(self, graphs: Examples, more: Examples, depth: int) -> Examples:
        """The probes that are not small, given all of `whole`'s and the `more` than small ones."""

    @property
    def directed(self) -> bool:
        return self.whole.directed

    @property
    def ordered(self) -> bool:
        """Whether a link from u to v is another than that from v to u."""
        return self.directed

    def fitted(self, alphabet: Alphabet) -> Self:
        whole = self.whole.fitted(alphabet)
        return replace(self, whole=whole, labels=whole.labels, edge_labels=whole.edge_labels)

    def called_by(self, caller: GraphOutput) -> Self:
        return replace(self, whole=self.whole.called_by(caller))

    # The exact tests.

    def classes(self, examples: Examples, rounds: int | None = None) -> Ints:
        return self._by_ends(refine(examples.graphs, rounds).colors(), examples)

    def _by_ends(self, colours: Any, examples: Examples) -> Ints:
        keys = pair_keys(colours[ends_of(examples)], ordered=self.ordered)
        return np.unique(keys, return_inverse=True)[1]

    def rules(
        self, sources: Sequence[Examples], rounds: int
    ) -> Iterator[tuple[Behaviour, list[Ints]]]:
        for arcs, rule in itertools.product(self.whole.hearings, RULES):
            every, last = [], []
            for examples in sources:
                refinement = heard(examples.graphs, arcs, rounds, rule)
                by_round = [refinement.colors(k).astype(np.int64) for k in range(rounds + 1)]
                every.append(self._by_ends(reduce(common_refinement, by_round), examples))
                last.append(self._by_ends(by_round[-1], examples))
            name = next(iter(self.levels)) if rule == "1-wl" else rule
            yield from readings(Behaviour(name, rounds, "", None, arcs=arcs), every, last)

    # The probes.

    def comparable(self, examples: Examples) -> Ints:
        return examples.owners

    def on(self, graphs: Examples) -> Examples:
        return self.within(self.whole.on(graphs))

    @kept
    def background(self) -> Examples:
        return self.within(self.whole.background())

    def blank(self, examples: Examples) -> Examples:
        return self.whole.blank(examples)

    @kept
    def small(self) -> Examples:
        return self.within(self.whole.small())

    def calibration(self, *, hard: bool = False) -> Examples:
        return self.within(self.whole.calibration(hard=hard))

    @kept
    def probes(self, depth: int, seed: int) -> Examples:
        graphs, small = self.whole.probes(depth, seed), {*self.whole.small().graph_keys}
        more = graphs[np.array([key not in small for key in graphs.graph_keys])]
        return self.small() + self.larger(graphs, more, depth)

    def late_pairs(self, depth: int) -> list[Examples]:
        return [
            self.late_pair(k, labels) for k in late_rounds(depth) for labels in {1, self.labels}
        ]

    def exhausted(self) -> str:
        return self.whole.exhausted()

    def steps(self, graph: nx.Graph) -> Iterator[nx.Graph]:
        return self.whole.steps(graph)

    def bites(self, graph: nx.Graph) -> Iterator[nx.Graph]:
        return self.whole.bites(graph)

    def legend(self) -> Iterator[str]:
        return self.whole.legend()

    def advice(self, report: Findings, depth: Depth) -> Iterator[str]:
        """For the encoder's blind spots. Nothing, if they do not explain the missed pair."""
        if (missed := report.missed) is None:
            return
        assert missed.round is not None
        bound, pair = report.behaviour, missed.examples
        if missed.round > depth.hops:
            yield graph_advice.for_depth(missed.round, depth.hops)
        elif self.directed and (directions := [*for_directions(report)]):
            yield from directions
        elif bound and (weak := [*graph_advice.for_a_rule(bound.test)]):
            yield from weak
        elif like := self._rule_that_ties(pair, depth.hops):
            yield " ".join([*graph_advice.for_a_rule(like), graph_advice.ALSO_TIES.format(like)])
        elif not self.classes(Examples(altered(pair.graphs, use_edge_labels=False), pair.at)).any():
            yield "Let the edge labels through: these two differ in nothing else."

    def _rule_that_ties(self, pair: Examples, rounds: int) -> str | None:
        """A weaker rule fails on the very smallest graphs; on larger ones its tie is by chance."""
        for rule in ("sum-merged", "mean", "mean-merged") if pair.sizes[0] <= _TINY_NODES else ():
            if not self._by_ends(refine(pair.graphs, rounds, rule).colors(), pair).any():
                return rule
        return None


def ends_of(examples: Examples) -> Ints:
    """[R, 2]. A node is both ends of itself."""
    assert examples.at is not None
    return examples.at[:, [0, -1]]


def one_of_each_orbit(examples: Examples) -> Examples:
    """Of those that still look alike in their graph once they are marked, the first."""
    if not len(examples):
        return examples
    graphs, ends = examples.graphs, ends_of(examples)
    keys = pair_keys(refine(graphs).colors()[ends], ordered=graphs.directed)
    groups = common_refinement(np.unique(keys, return_inverse=True)[1], examples.owners)
    orbits = LINK_TESTS["marked"].split(graphs, ends, groups)
    return examples[np.unique(orbits, return_index=True)[1]]


def united(examples: Examples) -> Examples:
    """The same examples, with their graphs joined into one, two at a time."""
    sizes = examples.graphs.sizes.reshape(-1, 2).sum(axis=1)
    return Examples(altered(examples.graphs, node_offsets=offsets(sizes)), examples.at)


def tied_twos(graphs: Examples) -> Examples:
    """Graphs that 1-WL ties, two by two."""
    classes = refine(graphs.graphs).classes()
    order = np.argsort(classes, kind="stable")
    firsts = np.flatnonzero(np.diff(classes[order]) == 0)
    return graphs[order[np.stack([firsts, firsts + 1], axis=1).ravel()]]
