"""Pairs that differ only at a high degree or among many nodes: a cap hides from small graphs.

A model that ties one of these pairs ties the larger ones too, so the largest is tried first and
bisection then finds the cap.
"""

import bisect
import functools
import math
from collections.abc import Iterator

from expressivity.auditing.questions.question import Family, Question
from expressivity.probing.checks.costs import TOO_COSTLY, cost
from expressivity.probing.subject import Subject
from expressivity.search.evidence import TIE_DRAWS, Evidence, Finding
from expressivity.search.invariance import check_reversal
from wl.errors import InputError

_DRAWS = 2
_RUNGS = (4, 8, 16, 32, 64, 128)


class LargeProbes:
    """Making one checks the model's invariance on them."""

    def __init__(self, subject: Subject[Question]) -> None:
        self.subject = subject
        self.tried: dict[tuple[Family, int], Evidence] = {}  # each family at its largest size
        for family, largest in subject.domain.large_families():
            for k in reversed(self._affordable(family, largest)):
                try:
                    evidence = Evidence(subject, family(k), subject.draws(_DRAWS))
                    check_reversal(subject, evidence.examples)
                except InputError as error:
                    subject.skip(family(k), error)
                else:
                    self.tried[family, k] = evidence
                    break

    def _affordable(self, family: Family, largest: int) -> list[int]:
        """Climb by doubling, and foresee each rung's cost from the two below it."""
        self.subject.draw_numbered(self.subject.usual)
        costs: dict[int, float] = {}
        for k in (rung for rung in _RUNGS if rung <= largest):
            one = family(k)[0]
            *_, before, last = math.inf, 0, *costs.values()
            try:
                if last * max(2, last / (before or math.inf)) > 1:
                    raise InputError(TOO_COSTLY)
                costs[k] = cost(self.subject, one)
            except InputError as error:
                if costs or self.subject.takes(one).all():  # or else too small for it
                    self.subject.skip(one, error)
                    break
        return list(costs)

    def smallest_tie(self, rounds: int) -> Finding | None:
        ties = (self._first_tie(family, k, rounds) for family, k in self.tied(rounds))
        return min(filter(None, ties), key=lambda finding: finding.cost, default=None)

    def tied(self, rounds: int) -> Iterator[tuple[Family, int]]:
        return (each for each, evidence in self.tried.items() if self._tie(evidence, rounds))

    def _first_tie(self, family: Family, largest: int, rounds: int) -> Finding | None:
        @functools.cache
        def tie(k: int, draws: int) -> Finding | None:
            if len(pair := self.subject.admitted(family(k))) < 2:
                return None
            return self._tie(
                Evidence(self.subject, pair, self.subject.draws(_DRAWS)), rounds, draws
            )

        def first(start: int, draws: int) -> int:
            return bisect.bisect(range(largest), False, start, key=lambda k: bool(tie(k, draws)))

        # A few draws nearly always find the cap. If its tie does not last, search on with all.
        least = 0
        for draws in (_DRAWS, TIE_DRAWS):
            least = first(least + 1, draws)
            if least < largest and (found := tie(least, TIE_DRAWS)):
                return found
        return self._tie(self.tried[family, largest], rounds)

    def _tie(self, evidence: Evidence, rounds: int, draws: int = TIE_DRAWS) -> Finding | None:
        reference = self.subject.domain.classes(evidence.examples, rounds)
        return evidence.smallest_tie(reference, draws)
