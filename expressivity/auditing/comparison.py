"""An invariant model beside its question's reference, on all the probes."""

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce

import numpy as np
import torch

from expressivity.auditing import hierarchy
from expressivity.auditing.behaviour import identify_rule, identify_test
from expressivity.auditing.large import LargeProbes
from expressivity.auditing.questions.question import Question
from expressivity.auditing.reporting.records import Behaviour, Coverage
from expressivity.probing.checks.soundness import require_above_float32
from expressivity.probing.examples import Examples, Ints
from expressivity.probing.narrowing import surviving
from expressivity.probing.noise import SPLIT_MARGIN, common_refinement
from expressivity.probing.subject import Subject
from expressivity.proving import Prover
from expressivity.search.evidence import Evidence, Finding, shrink, smallest_pairs

_DRAWS = 4
_TIED_PAIR_DRAWS = 10
_MOST_PROOFS = 16
_MOST_COMPARED = 2000  # examples of one group, for the narrowest split


class Comparison:
    """Making one does the search. Unless `in_full`, it stops at what the verdict needs."""

    def __init__(self, subject: Subject[Question], rounds: int | None, *, in_full: bool) -> None:
        self.subject, self.question = subject, (question := subject.domain)
        self.tied = self._evidence(question.tied_probes(subject.seed), _TIED_PAIR_DRAWS)
        self.large = LargeProbes(subject)
        self.beyond = self._find_beyond()
        self.depth = question.depth(subject, higher_order=self.beyond is not None)
        self.rounds = self._rounds_to_hold() if rounds is None else rounds
        probes = question.probes(max(self.rounds, self.depth.hops), subject.seed)
        self.main = self._evidence(probes, _DRAWS)
        small_missed = self._find_missed()
        self.missed = small_missed or self.large.smallest_tie(self.rounds)
        self.capped = self.missed is not small_missed  # only a large pair was missed

        above = hierarchy.hard_evidence(subject) if self.beyond and in_full else []
        self.sources = [self.main, *above, *self.large.tried.values()]
        self.levels = hierarchy.levels(question, self.beyond, [self.tied, *above] * in_full)
        self.uncounted: dict[str, Finding | None] = {}
        if not self.beyond:
            self.uncounted = hierarchy.uncounted(question, [self.tied], draw_more=False)
        elif in_full:
            self.uncounted = hierarchy.uncounted(question, [self.main, *above], draw_more=True)
        self.behaviour = self._identify() if in_full else None

    @property
    def ties(self) -> Examples:
        """The pairs that the report would call tied, one after another."""
        found = filter(None, [self.missed, *self.uncounted.values()])
        pairs = {tuple(each.pair.keys): each.pair for each in found}
        return Examples.join([self.main.examples[:0], *pairs.values()])

    def _evidence(self, examples: Examples, draws: int) -> Evidence:
        subject, taken = self.subject, self.subject.admitted(examples)
        return Evidence(subject, taken if len(taken) else subject.background, subject.draws(draws))

    def _rounds_to_hold(self) -> int:
        """At least 1: a model that passes no messages is weaker, not a match at 0 rounds."""
        ours, hops = self.subject.built_in, self.depth.hops
        # Our own networks state their layers, one of which may carry a label over many hops.
        return max(hops if ours is None else min(hops, ours.rounds), 1)

    def _find_beyond(self) -> Finding | None:
        subject, classes = self.subject, self.question.classes
        if (found := self.tied.smallest_split(classes(self.tied.examples))) is None:
            return None

        def search(examples: Examples) -> Finding | None:
            nearby = Evidence(subject, subject.admitted(examples), [found.numbered_draw])
            return nearby.smallest_split(classes(nearby.examples))

        require_above_float32(subject, found.gap, found.noise)
        return replace(shrink(subject, found, search, self.question.is_smallest), draws=found.draws)

    def _find_missed(self) -> Finding | None:
        def search(examples: Examples) -> Finding | None:
            return self._tie(self._evidence(examples, 2), self.rounds)

        if (found := self._tie(self.main, self.rounds)) is None:
            return None
        found = shrink(self.subject, found, search, self.question.is_smallest)
        # More labels may make do with fewer nodes.
        rivals = self.question.rivals(found.pair)
        rival = None if rivals is None else search(rivals)
        found = rival if rival and rival.cost < found.cost else found
        if found.pair.at is not None and Prover.of(self.subject).prove(found.pair).raises_doubt:
            return next(filter(None, map(search, self._proved_ties())), found)
        return found

    def _proved_ties(self) -> Iterator[Examples]:
        """Missed pairs to show in place of a doubtful one.

        Three layers of GAT split the two ends of an edge, but under one draw in hundreds.
        """
        main, prover = self.main, Prover.of(self.subject)
        together = common_refinement(main.classes, main.groups)
        apart = self.question.classes(main.examples, self.rounds)
        for indices in smallest_pairs(main.examples, together, apart)[:_MOST_PROOFS]:
            if prover.prove(pair := main.examples[list(indices)]).proved:
                yield pair

    def _tie(self, evidence: Evidence, rounds: int) -> Finding | None:
        return evidence.smallest_tie(self.question.classes(evidence.examples, rounds))

    def _identify(self) -> Behaviour | None:
        if self.beyond:
            within = (name for name, found in self.levels.items() if not found)
            return identify_test(self.question, self.sources, within)
        return identify_rule(self.question, self.sources, self.depth.hops)

    def early(self) -> Finding | None:
        """Of a match: a pair that it splits in fewer rounds than the reference."""
        if self.missed or self.beyond or self.behaviour:
            return None
        return self.main.smallest_split(self.question.classes(self.main.examples, self.rounds))

    def rounds_passed(self) -> int | None:
        """The most rounds to which the model can be held and miss nothing."""
        if self.missed is None:
            return self.rounds
        failed = self.question.first_split(self.missed.pair) or 0
        for rounds in range(1, failed):
            if self._tie(self.main, rounds) or any(self.large.tied(rounds)):
                return rounds - 1 or None
        return max(failed - 1, 0) or None

    def coverage(self) -> Coverage:
        question, main, split_pairs, tied_pairs = self.question, self.main, 0, 0
        seen: set[bytes] = set()
        for each in (evidence.examples for evidence in self.sources):
            if len(new := each[np.array([key not in seen for key, _ in each.keys])]):
                seen.update(new.graph_keys)
                groups = question.comparable(new)
                within = common_refinement(groups, question.classes(new, self.rounds))
                split_pairs += _pairs_within(groups) - _pairs_within(within)
                tied_pairs += _pairs_within(common_refinement(groups, question.classes(new)))
        graphs = [evidence.examples.graphs for evidence in self.sources]
        margin, precisions = _narrowest_split(main)
        return Coverage(
            graphs=len(seen),
            labels=question.labels,
            edge_labels=question.edge_labels,
            exhausted=question.exhausted(),
            pairs=question.pairs,
            largest_size=max(int(each.sizes.max()) for each in graphs),
            largest_degree=max(int(each.degrees.max()) for each in graphs),
            rejected=len(self.subject.rejected),
            complete=all(evidence.complete for evidence in self.sources),
            split_pairs=split_pairs,
            tied_pairs=tied_pairs,
            draws=len(main.measurements),
            tied_pair_draws=len(self.tied.measurements),
            noise_floor=max(
                (x.noise / x.size for x in main.full_measurements if x.size), default=0
            ),
            margin=margin,
            precisions=precisions,
        )


def _pairs_within(classes: Ints) -> int:
    counts = np.bincount(classes)
    return int((counts * (counts - 1) // 2).sum())


def _narrowest_split(evidence: Evidence) -> tuple[float | None, tuple[str, ...]]:
    """In noise floors, under the draw that splits each pair most; and the types that keep it."""
    measurements = [each for each in evidence.full_measurements if each.noise]
    # One example stands for its class, as the others lie within the noise of it.
    classes = common_refinement(evidence.groups, evidence.classes)
    firsts = np.unique(classes, return_index=True)[1]
    margin, pair = np.inf, []
    for among in np.split(firsts, np.flatnonzero(np.diff(evidence.groups[firsts])) + 1):
        among = among[:_MOST_COMPARED]
        rows = (torch.tensor(each.vectors[among] / each.noise) for each in measurements)
        gaps = reduce(torch.maximum, (torch.pdist(each, np.inf) for each in rows))
        if len(gaps) and gaps.masked_fill_(gaps <= SPLIT_MARGIN, np.inf).min() < margin:
            margin, place = float(gaps.min()), int(gaps.argmin())
            pair = [among[each[place]] for each in np.triu_indices(len(among), 1)]
    if not pair:
        return None, ()
    widest = max(measurements, key=lambda each: float(each.gaps(*pair)) / each.noise)
    evidence.subject.draw_numbered(next(k for k, x in evidence.measurements.items() if x is widest))
    return margin, surviving(evidence.subject, evidence.examples[pair])
