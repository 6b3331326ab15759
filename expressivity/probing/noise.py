"""The noise floor, and which vectors lie clearly further apart than it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from expressivity.probing.examples import Examples, Ints
from wl.errors import InputError

SPLIT_MARGIN = 1e4  # a split is further apart than this many noise floors
TIE_MARGIN = 1e2  # a clear tie is no further apart than this many
EPSILON = float(np.finfo(np.float64).eps)
# With noise above this share of the outputs' size, everything would look tied.
_USABLE_NOISE = 1e-7


class MeasurementError(InputError):
    """The outputs are not finite, or move too much under reordering to be compared."""


@dataclass(frozen=True, eq=False)
class Measurement:
    """One row for each example, under one set of weights."""

    vectors: NDArray[np.float64]  # [R, D]
    changes: NDArray[np.float64]  # [R]: the most that reordering moved an entry of the row

    @cached_property
    def size(self) -> float:
        return float(np.abs(self.vectors).max(initial=0))

    @cached_property
    def noise(self) -> float:
        """The noise floor: the largest change, and never less than one rounding error."""
        return max(float(self.changes.max(initial=0)), EPSILON * self.size)

    @property
    def invariant(self) -> bool:
        """Whether reordering changed no more than rounding can. Comparing rows requires it."""
        return self.noise <= _USABLE_NOISE * self.size

    def gaps(self, first: ArrayLike, second: ArrayLike) -> NDArray[np.float64]:
        """The largest difference in any entry, between rows `first` and rows `second`."""
        difference = self.vectors[np.asarray(first)] - self.vectors[np.asarray(second)]
        return np.asarray(np.abs(difference).max(axis=-1, initial=0))

    def splits(self, first: ArrayLike, second: ArrayLike) -> NDArray[np.bool_]:
        """Whether rows `first` and rows `second` are shown to differ."""
        return self.gaps(first, second) > self._threshold()

    def classes(self) -> NDArray[np.int64]:
        """[R]: dense class ids. Any two rows in different classes are a split."""
        return parted(self.vectors, self._threshold())

    def _threshold(self) -> float:
        if not self.invariant:
            raise MeasurementError(
                "the model is not invariant: reordering nodes, edges or graphs moved outputs of "
                f"size {self.size:.2g} by {self.noise:.2g}"
            )
        return SPLIT_MARGIN * self.noise


def parted(vectors: NDArray[np.float64], threshold: float) -> NDArray[np.int64]:
    """[R]: dense class ids. Rows of two classes differ by more than `threshold` in some entry."""
    classes = np.zeros(len(vectors), dtype=np.int64)
    leaders = classes
    for column in vectors.T:
        if not (np.abs(column - column[leaders]) > threshold / 2).any():
            continue
        order = np.lexsort([column, classes])
        cuts = (np.diff(classes[order]) > 0) | (np.diff(column[order]) > threshold)
        starts = np.concatenate([[True], cuts])
        classes = np.empty_like(classes)
        classes[order] = np.cumsum(starts) - 1
        leaders = order[starts][classes]
    return classes


def measure(
    rows: Callable[[Examples], NDArray[np.float64]],
    examples: Examples,
    shuffles: int = 2,
    seed: Sequence[int] = (0,),
    shuffled: Callable[[Examples, np.random.Generator], tuple[Examples, Ints]] = Examples.shuffled,
) -> Measurement:
    """Take the `rows` of the examples, and of so many `shuffled` copies of them."""
    vectors = _finite(rows(examples))
    changes = np.zeros(len(vectors))
    for number in range(shuffles):
        if (key := (shuffled, *seed, number)) not in examples.memo:
            examples.memo[key] = shuffled(examples, np.random.default_rng([*seed, number]))
        copy, places = examples.memo[key]
        difference = _finite(rows(copy))[places] - vectors
        changes = np.maximum(changes, np.abs(difference).max(axis=1, initial=0))
    return Measurement(vectors, changes)


def _finite(vectors: NDArray[np.float64]) -> NDArray[np.float64]:
    if not np.isfinite(vectors).all():
        raise MeasurementError("the model returned NaN or infinity")
    return vectors


def common_refinement(first: ArrayLike, second: ArrayLike) -> NDArray[np.int64]:
    """The classes of rows that are together in both partitions: a split by either one stands.

    >>> common_refinement([0, 0, 1, 1], [0, 1, 1, 1]).tolist()
    [0, 1, 2, 2]
    """
    major, minor = np.asarray(first, dtype=np.int64), np.asarray(second, dtype=np.int64)
    return np.unique(major * (minor.max(initial=0) + 1) + minor, return_inverse=True)[1]


def has_company(classes: Ints) -> NDArray[np.bool_]:
    """[R]: whether each row shares its class with another."""
    return np.bincount(classes)[classes] > 1
