"""What a model splits among some examples, and the smallest pairs where a test disagrees."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from expressivity.probing.domain import Domain
from expressivity.probing.examples import Examples
from expressivity.probing.examples import Ints as Classes
from expressivity.probing.noise import (
    SPLIT_MARGIN,
    TIE_MARGIN,
    Measurement,
    MeasurementError,
    common_refinement,
    has_company,
)
from expressivity.probing.subject import Subject
from expressivity.proving import Prover
from expressivity.search.invariance import observe
from expressivity.search.trials import trials
from wl.errors import InputError

# A tie must outlast this many draws that are standardised on the pair itself.
TIE_DRAWS = 48
FEW_DRAWS = 12  # for a tie that is proved, or decides no verdict
_DOUBT = 4  # times as many, where the prover finds that the two rows are different expressions
_CONFIRMING_SHUFFLES = 8
_MAX_UNDECIDED = 12
_FULL_DRAWS = 2
_MANY = 200  # examples


@dataclass(frozen=True)
class Finding:
    """A pair, and the draw under which its rows were furthest apart, in noise floors."""

    pair: Examples
    gap: float
    noise: float
    draws: int
    numbered_draw: int = 0  # one that reproduces it

    @property
    def cost(self) -> tuple[int, ...]:
        return self.pair.cost()


class Evidence:
    """The model's classes over `examples`. They only ever split, and every split was measured."""

    def __init__(self, subject: Subject[Domain], examples: Examples, draws: Sequence[int]) -> None:
        """Of the numbered `draws`, those that overflow or magnify rounding are dropped.

        After the first few, each looks only at the examples that are still tied with another.
        """
        self.subject, self.examples = subject, examples
        self.groups = subject.domain.comparable(examples)
        self.classes: Classes = np.zeros(len(examples), np.int64)
        self.measurements: dict[int, Measurement] = {}
        # Pairs whose gap stayed between a clear tie and a split. They are witnesses of nothing.
        self.undecided = 0
        self.dropped = 0  # examples that were left out after they were split from one other
        self._in_play = np.ones(len(examples), bool)
        self._unsplit: dict[tuple[int, int], Finding] = {}
        self._parts: dict[object, Examples] = {}
        self._seen: dict[int, NDArray[np.bool_]] = {}  # of the draws that left some out
        failures = []
        for number in draws:
            subject.draw_numbered(number)
            try:
                measured = self.measurements[number] = self._observed()
            except MeasurementError as failure:
                failures.append(failure)
            else:
                self.classes = common_refinement(self.classes, measured.classes())
        if not self.measurements:
            raise failures[-1]

    def _observed(self) -> Measurement:
        """Examples that were split already get the largest row, so the noise keeps its scale."""
        tied = has_company(self.classes)
        if len(self.measurements) < _FULL_DRAWS or len(tied) < _MANY or tied.mean() > 0.8:
            return observe(self.subject, self.examples)
        if (key := tied.tobytes()) not in self._parts:
            self._parts = {key: self.examples[tied] + self.subject.background}
        part = observe(self.subject, self._parts[key])
        largest = part.vectors[np.abs(part.vectors).max(axis=1).argmax()]
        vectors = np.tile(largest, (len(tied), 1))
        vectors[tied] = part.vectors[: tied.sum()]
        self._seen[self.subject.numbered_draw or 0] = tied
        return Measurement(vectors, np.full(len(tied), part.noise))

    def smallest_split(self, reference: Classes) -> Finding | None:
        """The smallest pair that `reference` ties and the model splits, measured a second time."""
        together = common_refinement(reference, self.groups)
        while pair := self._smallest(together=together, apart=self.classes):
            number = self._nearest_to_a_split(pair).numbered_draw
            self.subject.draw_numbered(number)
            with suppress(MeasurementError):
                trial = self.examples[list(pair)] + self.subject.background
                if (measured := observe(self.subject, trial, _CONFIRMING_SHUFFLES)).splits(0, 1):
                    return self._finding(pair, measured, len(self.measurements), number)
            self._set_aside(pair)
        return None

    def smallest_tie(self, reference: Classes, draws: int = TIE_DRAWS) -> Finding | None:
        """The smallest comparable pair that `reference` splits and every draw clearly ties."""
        while pair := self._smallest_unsplit(reference, self.groups, draws):
            finding = self._unsplit[pair]
            if finding.gap <= TIE_MARGIN * finding.noise:
                return finding
            self._set_aside(pair)
        return None

    def smallest_tie_so_far(self, reference: Classes) -> Finding | None:
        """The same, going by the draws that were made already."""
        together = common_refinement(self.classes, self.groups)
        if pair := self._smallest(together=together, apart=reference):
            finding = self._nearest_to_a_split(pair)
            if finding.gap <= TIE_MARGIN * finding.noise:
                return finding
        return None

    @property
    def full_measurements(self) -> list[Measurement]:
        """Those that left no example out."""
        return [each for number, each in self.measurements.items() if number not in self._seen]

    @property
    def complete(self) -> bool:
        """Whether every pair that was asked about was settled."""
        return not (self.undecided or self.dropped)

    def splits_all(self, reference: Classes) -> bool:
        """Whether the model was shown to split whatever `reference` splits, at any size."""
        any_size = np.zeros_like(self.classes)
        return self._smallest_unsplit(reference, any_size, TIE_DRAWS) is None and self.complete

    def _smallest_unsplit(
        self, reference: Classes, groups: Classes, draws: int
    ) -> tuple[int, int] | None:
        """Spend more draws on the smallest pair within a group, until one stays unsplit."""
        while pair := self._smallest(
            together=common_refinement(self.classes, groups), apart=reference
        ):
            finding = self._unsplit.get(pair) or self._try_to_split(pair, draws)
            if finding.gap <= SPLIT_MARGIN * finding.noise:
                self._unsplit[pair] = finding
                return pair
            parts = np.unique(np.stack([self.classes, reference]), axis=1)[0]
            self._split_further(np.bincount(parts)[self.classes] > 1)
            if self.classes[pair[0]] == self.classes[pair[1]]:  # lost in larger graphs' noise
                self._split_further(self.classes == self.classes[pair[0]])
            if self.classes[pair[0]] == self.classes[pair[1]]:
                self._in_play[pair[1]] = False
                self.dropped += int((self.classes == self.classes[pair[0]]).sum() > 2)
        return None

    def is_bounded_by(self, reference: Classes) -> bool:
        """Whether the model ties whatever `reference` ties."""
        return bool(common_refinement(reference, self.classes).max() == reference.max())

    def _finding(
        self, pair: tuple[int, int], measured: Measurement, draws: int, number: int = 0
    ) -> Finding:
        gap = float(measured.gaps(0, 1))
        return Finding(self.examples[list(pair)], gap, measured.noise, draws, number)

    def _nearest_to_a_split(self, pair: tuple[int, int]) -> Finding:
        """Among the numbered draws."""
        saw = (n for n in self.measurements if n not in self._seen or self._seen[n][[*pair]].all())
        number = max(saw, key=lambda n: _ratio(self.measurements[n], *pair))
        measured = self.measurements[number]
        finding = self._finding(pair, measured, len(self.measurements), number)
        return replace(finding, gap=float(measured.gaps(*pair)))

    def _try_to_split(self, pair: tuple[int, int], wanted: int) -> Finding:
        """Stops at the first draw that splits the pair, and leaves its weights in place."""
        tried, examples = [], self.examples[list(pair)]
        with suppress(MeasurementError):
            for measured in trials(self.subject, examples, range(_DOUBT * wanted), *pair):
                tried.append(measured)
                if measured.splits(0, 1) or self._is_enough(examples, len(tried), wanted):
                    break
        if not tried:
            return self._nearest_to_a_split(pair)
        draws = 1 if self.subject.given_weights else len(tried) + len(self.measurements)
        own = self._finding(pair, max(tried, key=lambda each: _ratio(each, 0, 1)), draws)
        before = replace(self._nearest_to_a_split(pair), draws=draws)
        return before if before.gap * own.noise > own.gap * before.noise else own

    def _is_enough(self, pair: Examples, draws: int, wanted: int) -> bool:
        """A proof saves draws, and a proof that fails for want of a reason calls for more."""
        if wanted <= FEW_DRAWS or draws < FEW_DRAWS:
            return draws >= wanted
        proof = Prover.of(self.subject).prove(pair)
        return proof.proved or (draws >= wanted and not proof.raises_doubt)

    def _split_further(self, among: NDArray[np.bool_]) -> None:
        """Apply the present weights to some whole classes."""
        chosen = np.flatnonzero(among)
        finer = np.zeros_like(self.classes)
        subject = self.subject
        # Weights that were standardised on one small pair may overflow on other graphs.
        with suppress(MeasurementError):
            measured = subject.measure(subject.background + self.examples[chosen])
            finer[chosen] = measured.classes()[-len(chosen) :]
        self.classes = common_refinement(self.classes, finer)

    def _set_aside(self, pair: tuple[int, int]) -> None:
        self._in_play[pair[1]] = False
        self.undecided += 1
        if self.undecided > _MAX_UNDECIDED:
            raise InputError(
                "the model's outputs for different graphs lie too near its rounding noise to be "
                "called equal or different; look for a saturated activation or a tiny scale factor"
            )

    def _smallest(self, *, together: Classes, apart: Classes) -> tuple[int, int] | None:
        return next(iter(smallest_pairs(self.examples, together, apart, self._in_play)), None)


def smallest_pairs(
    examples: Examples, together: Classes, apart: Classes, among: NDArray[np.bool_] | None = None
) -> list[tuple[int, int]]:
    """For each class of `together`, its smallest pair that is `apart`; the smallest first."""
    # That is its smallest example, and the smallest that is apart from that.
    order = np.lexsort([*examples.costs.T[::-1], together])
    order = order if among is None else order[among[order]]
    _, starts, group = np.unique(together[order], return_index=True, return_inverse=True)
    leaders = order[starts][group]
    differs = np.flatnonzero(apart[order] != apart[leaders])
    firsts = differs[np.unique(group[differs], return_index=True)[1]]
    pairs = zip(leaders[firsts].tolist(), order[firsts].tolist(), strict=True)
    return sorted(pairs, key=lambda pair: examples.cost(list(pair)))


def shrink(
    subject: Subject[Domain],
    found: Finding,
    search: Callable[[Examples], Finding | None],
    is_smallest: Callable[[Examples], bool],
) -> Finding:
    """Make a witness smaller for as long as it stays one. `search` gives the smallest among some.

    It is given all that one step makes of either graph, so that 2n runs of the model try n^2 pairs.
    """
    while not is_smallest(found.pair):
        graphs = found.pair.to_networkx()
        steps = [smaller for graph in graphs for smaller in subject.domain.steps(graph)]
        nearby = Examples.of([*graphs, *steps])
        smaller = None
        with suppress(MeasurementError):
            smaller = search(nearby.distinct() if nearby.at is None else nearby)
        if smaller is None or smaller.cost >= found.cost:
            break
        found = smaller
    return found


def _ratio(measured: Measurement, first: int, second: int) -> float:
    return float(measured.gaps(first, second)) / measured.noise if measured.noise else 0
