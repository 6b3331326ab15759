"""Searches of a matrix of distances, a few rows at a time so that they need little memory."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wl.inputs import Ints

Reals = NDArray[np.float64]

_ENTRIES_AT_ONCE = 2**20


@dataclass(frozen=True)
class Pair:
    """Two graphs, by their numbers from 0, and how much something differs between them."""

    graphs: tuple[int, int]
    distance: float
    difference: float

    @property
    def slope(self) -> float:
        return self.difference / self.distance


class Slopes(NamedTuple):
    steepest: list[Pair]  # the most difference for their distance
    flattest: list[Pair]  # the least; of those with none, the farthest apart
    only_differ: int  # pairs with a difference, at distance 0
    only_distant: int  # pairs with none, at more than 0


@dataclass(frozen=True, eq=False)
class Distances:
    matrix: Reals
    is_within: bool  # the rows and the columns are the same graphs

    def strips(self, rows: Ints, columns: Ints) -> Iterator[tuple[Ints, Reals]]:
        """Some of `rows` and their distances to `columns`, infinite from a graph to itself."""
        for part in np.array_split(rows, 1 + len(rows) * len(columns) // _ENTRIES_AT_ONCE):
            strip = self.matrix[np.ix_(part, columns)]
            if self.is_within:
                strip[part[:, None] == columns] = np.inf
            yield part, strip

    def least(self, rows: Ints, columns: Ints) -> Reals:
        """[rows]: the distance to the nearest other graph among `columns`."""
        return np.concatenate([strip.min(axis=1) for _, strip in self.strips(rows, columns)])

    def nearest(self, count: int) -> Ints:
        """[rows, at most count]: the nearest other graphs, the nearest first."""
        rows, columns = map(np.arange, self.matrix.shape)
        count = min(count, len(columns) - self.is_within)
        orders = (strip.argsort(kind="stable") for _, strip in self.strips(rows, columns))
        return np.concatenate([order[:, :count].copy() for order in orders])

    def nearest_mean(self, rows: Ints, columns: Ints, values: Reals, groups: Ints) -> Reals:
        """[rows, K]: the mean of `values` [columns, K] over the nearest outside the row's group.

        `groups` number the rows' graphs, then any others.
        """
        means, theirs = [], groups[-self.matrix.shape[1] :][columns]
        for part, strip in self.strips(rows, columns):
            strip[groups[part, None] == theirs] = np.inf
            is_nearest = strip <= strip.min(axis=1, keepdims=True) * (1 + 1e-12)
            means.append(is_nearest @ values / is_nearest.sum(axis=1, keepdims=True))
        return np.concatenate(means)

    def slopes(
        self, rows: Ints, columns: Ints, differences: Callable[[Ints], Reals], count: int
    ) -> Slopes:
        """Set a difference against the distance. `differences(some rows)` is [those, columns]."""
        steep: list[Pair] = []
        flat: list[Pair] = []
        only_differ = only_distant = 0
        for part, strip in self.strips(rows, columns):
            i, j = np.nonzero((part[:, None] < columns) | (not self.is_within))  # each pair once
            far, apart = strip[i, j], differences(part)[i, j]
            only_differ += int(np.count_nonzero(apart[far == 0]))
            only_distant += int(np.count_nonzero(far[apart == 0]))
            slopes = apart / np.where(far > 0, far, np.nan)  # NaN sorts last
            for found, keys in (steep, -slopes), (flat, np.where(slopes == 0, -far, slopes)):
                best = np.argpartition(keys, count)[:count] if count < len(keys) else range(len(i))
                found += (
                    Pair((int(part[i[k]]), int(columns[j[k]])), float(far[k]), float(apart[k]))
                    for k in best
                    if far[k] > 0
                )
        steep = sorted((x for x in steep if x.slope), key=lambda x: (-x.slope, x.graphs))
        flat.sort(key=lambda x: (x.slope, -x.distance, x.graphs))
        return Slopes(steep[:count], flat[:count], only_differ, only_distant)
