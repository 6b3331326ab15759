"""What an audit asks: the reference test, the probes, the tests above it and what to count."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from expressivity.auditing.depth import Depth, measure_depth
from expressivity.auditing.reporting.records import Behaviour, Findings
from expressivity.probing.domain import Domain
from expressivity.probing.examples import Examples, Ints
from expressivity.probing.subject import Subject

Family = Callable[[int], Examples]  # a pair for each size k


@dataclass(frozen=True)
class Question(Domain, ABC):
    """A `Domain`, and what a model on it is held against. List a new one in `registry.py`.

    One is equal to another with as many labels, so `functools.cache` can keep its probes.
    """

    reference: ClassVar[str] = "1-WL"  # as the report names it
    pairs: ClassVar[str] = "pair"  # one that `comparable` allows, in words
    # The reference and the tests above it, each after those that it refines, and with those.
    levels: ClassVar[Mapping[str, Sequence[str]]]
    patterns: ClassVar[Sequence[str]] = ()  # what `count` counts

    @classmethod
    def applies(cls, unit: str, directed: bool, example: Any) -> bool:
        """Whether this is the question for the user's options and data, if any."""
        return (unit, directed) == (cls.unit, cls.directed)

    @classmethod
    def of(cls, example: Any) -> Self:
        """The question, for data to which it `applies`."""
        return cls()

    # The exact tests.

    @abstractmethod
    def classes(self, examples: Examples, rounds: int | None = None) -> Ints:
        """[R]: dense ids of the reference's classes, after so many rounds or else once stable."""

    def level_classes(self, level: str, examples: Examples) -> Ints:
        """[R]: the same for one of the `levels`, once stable."""
        return self.classes(examples)

    def count(self, pattern: str, examples: Examples) -> Ints:
        """[R]: a whole number, 0 or more, that differs where the pattern's count does."""
        raise NotImplementedError

    def numbers(self, pattern: str, pair: Examples) -> tuple[float | None, float | None]:
        """The two counts to print. None is an infinite distance."""
        first, second = self.count(pattern, pair).tolist()
        return first, second

    def rules(
        self, sources: Sequence[Examples], rounds: int
    ) -> Iterator[tuple[Behaviour, list[Ints]]]:
        """The tests that a model within the reference may behave as, and their classes."""
        yield from ()

    def first_split(self, pair: Examples) -> int | None:
        """The first round in which the reference splits the pair."""
        if not np.ptp(self.classes(pair)):
            return None
        return next(k for k in range(pair.graphs.num_nodes + 1) if np.ptp(self.classes(pair, k)))

    # The probes.

    @abstractmethod
    def probes(self, depth: int, seed: int) -> Examples:
        """`small`, then larger ones: enough to tell a model of this depth from the reference."""

    def tied_probes(self, seed: int) -> Examples:
        """The probes that the stable reference ties with another."""
        probes = self.probes(0, seed)
        classes = self.classes(probes)
        return probes[np.bincount(classes)[classes] > 1]

    def hard_probes(self) -> Sequence[Examples]:
        """Groups that the tests above tie too, smallest first. Only a stronger model gets them."""
        return ()

    def large_families(self) -> Iterable[tuple[Family, int]]:
        """Pairs that differ in one place among many, each with the largest k to try."""
        return ()

    @abstractmethod
    def late_pair(self, round: int, labels: int) -> Examples:
        """Two examples with at most so many labels that the reference first splits in `round`."""

    def is_smallest(self, pair: Examples) -> bool:
        """Whether all that is smaller than the pair is in `small`, so that it need not shrink."""
        return False

    def rivals(self, missed: Examples) -> Examples | None:
        """More examples that may hold a smaller pair, but are too many to try without a reason."""
        return None

    @abstractmethod
    def exhausted(self) -> str:
        """What `small` holds all of, in words that follow "all"."""

    # The model.

    def require_fit(self, subject: Subject[Domain]) -> None:
        """Raise InputError if the model runs, but answers another question."""

    def depth(self, subject: Subject[Domain], *, higher_order: bool) -> Depth:
        """How many rounds the model can be held to."""
        return measure_depth(subject, self.late_pair, higher_order=higher_order)

    def advice(self, report: Findings, depth: Depth) -> Iterable[str]:
        """What to change in an invariant model."""
        return ()

    def legend(self) -> Iterator[str]:
        """What the labels stand for, if the model's input rows do not show it."""
        yield from ()

    def notes(self) -> Iterator[str]:
        """What a reader must know about the question itself."""
        yield from ()
