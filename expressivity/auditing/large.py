"""Pairs that differ only at a high degree or among many nodes: a cap hides from small graphs.

A model that ties one of these pairs ties the larger ones too, so the largest is tried first and
bisection then finds the cap.
"""

import bisect
import functools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from expressivity.auditing.questions.question import Family, Question
from expressivity.probing.checks.costs import cost
from expressivity.probing.subject import Subject
from expressivity.search.evidence import TIE_DRAWS, Evidence, Finding
from expressivity.search.invariance import check_reversal
from wl.errors import InputError

_DRAWS = 2
_RUNGS = (4, 8, 16, 32, 64, 128)


@dataclass(eq=False)
class LargeProbes:
    """Making one checks the model's invariance on them."""

    subject: Subject[Question]
    tried: list[tuple[Family, int, Evidence]] = field(default_factory=list)
    skipped: list[tuple[int, str]] = field(default_factory=list)  # from how many nodes, and why

    def __post_init__(self) -> None:
        for family, largest in self.subject.domain.large_families():
            for k in reversed(self._affordable(family, largest)):
                try:
                    evidence = Evidence(self.subject, family(k), self.subject.draws(_DRAWS))
                    check_reversal(self.subject, evidence.examples)
                except InputError as error:
                    self.skipped.append((int(family(k).sizes[0]), str(error)))
                else:
                    self.tried.append((family, k, evidence))
                    break

    @property
    def evidence(self) -> Sequence[Evidence]:
        return [evidence for _, _, evidence in self.tried]

    def _affordable(self, family: Family, largest: int) -> list[int]:
        """Climb by doubling, and foresee each rung's cost from the two below it."""
        self.subject.draw_numbered(self.subject.usual)
        costs: dict[int, float] = {}
        for k in (rung for rung in _RUNGS if rung <= largest):
            one = family(k)[0]
            *_, before, last = math.inf, 0, *costs.values()
            try:
                if last * max(2, last / (before or math.inf)) > 1:
                    raise InputError("they would cost the model too much time or memory")
                costs[k] = cost(self.subject, one)
            except InputError as error:
                if costs or self.subject.takes(one).all():  # or else too small for it
                    self.skipped.append((int(one.sizes[0]), str(error)))
                    break
        return list(costs)

    def smallest_tie(self, rounds: int) -> Finding | None:
        ties = (self._first_tie(family, k, rounds) for family, k in self._tied(rounds))
        return min(filter(None, ties), key=lambda finding: finding.cost, default=None)

    def ties_any(self, rounds: int) -> bool:
        return any(self._tied(rounds))

    def _tied(self, rounds: int) -> Iterator[tuple[Family, int]]:
        return ((family, k) for family, k, evidence in self.tried if self._tie(evidence, rounds))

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
        whole = next(evidence for each, _, evidence in self.tried if each is family)
        return self._tie(whole, rounds)

    def _tie(self, evidence: Evidence, rounds: int, draws: int = TIE_DRAWS) -> Finding | None:
        reference = self.subject.domain.classes(evidence.examples, rounds)
        return evidence.smallest_tie(reference, draws)
