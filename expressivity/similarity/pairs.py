"""Searches of a matrix of distances, a few rows at a time so that they need little memory."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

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

    def nearest_mean(self, rows: Ints, columns: Ints, values: Reals) -> Reals:
        """[rows, K]: the mean of `values` [columns, K] over all that are equally nearest."""
        means = []
        for _, strip in self.strips(rows, columns):
            is_nearest = strip <= strip.min(axis=1, keepdims=True) * (1 + 1e-12)
            means.append(is_nearest @ values / is_nearest.sum(axis=1, keepdims=True))
        return np.concatenate(means)

    def steepest(
        self, rows: Ints, columns: Ints, differences: Callable[[Ints], Reals], count: int
    ) -> tuple[list[Pair], int]:
        """The pairs with the most difference for their distance, and how many differ at 0.

        `differences(some rows)` is [those rows, columns].
        """
        pairs, tied = [], 0
        for part, strip in self.strips(rows, columns):
            apart = differences(part) * (part[:, None] < columns if self.is_within else 1.0)
            tied += int(np.count_nonzero(apart[strip == 0]))
            slopes = np.divide(apart, strip, out=np.zeros_like(strip), where=strip > 0).ravel()
            best = np.argpartition(-slopes, min(count, len(slopes)) - 1)[:count]
            for i, j in zip(*np.unravel_index(best[slopes[best] > 0], strip.shape), strict=True):
                graphs = int(part[i]), int(columns[j])
                pairs.append(Pair(graphs, float(strip[i, j]), float(apart[i, j])))
        pairs.sort(key=lambda pair: (pair.distance / pair.difference, pair.graphs))
        return pairs[:count], tied
