"""What an audit asks: the reference test, the probes, the tests above it and what to count."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import ClassVar, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from expressivity.auditing.depth import Depth, measure_depth
from expressivity.auditing.reporting.records import Behaviour, Findings
from expressivity.probing.domain import Domain
from expressivity.probing.examples import Examples, Ints
from expressivity.probing.noise import common_refinement, has_company
from expressivity.probing.subject import Subject

Family = Callable[[int], Examples]  # a pair for each size k
_Part = TypeVar("_Part")
_Method = TypeVar("_Method", bound=Callable[..., Examples])


def kept(method: _Method) -> _Method:
    """Remember a question's probes. It is equal to any other of its kind with as many labels."""
    return cast(_Method, lru_cache(maxsize=32)(method))


def converted(
    convert: Callable[[_Part], Examples], families: Iterable[tuple[Callable[[int], _Part], int]]
) -> Iterator[tuple[Family, int]]:
    """Large families, made from those of another kind."""

    def pair(family: Callable[[int], _Part], k: int) -> Examples:
        return convert(family(k))

    return ((partial(pair, family), largest) for family, largest in families)


@dataclass(frozen=True)
class Question(Domain, ABC):
    """A `Domain`, and what a model on it is held against. `opening.py` chooses among them."""

    reference: ClassVar[str] = "1-WL"  # as the report names it
    pairs: ClassVar[str] = "pair"  # one that `comparable` allows, in words
    # The reference and the tests above it, each after those that it refines, and with those.
    levels: ClassVar[Mapping[str, Sequence[str]]]

    @property
    def patterns(self) -> Sequence[str]:
        """What `count` counts."""
        return ()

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
        return probes[self.is_tied(probes)]

    def is_tied(self, examples: Examples) -> NDArray[np.bool_]:
        """[R]: whether the stable reference ties each with another that is `comparable`."""
        return has_company(common_refinement(self.classes(examples), self.comparable(examples)))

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
