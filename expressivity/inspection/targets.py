"""Each column of targets, and the best that can be done on it when tied examples get one answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gnn.objectives.classes import most_correct
from gnn.objectives.floors import error_floors

Groups = NDArray[np.int64]  # a number for each example, equal where they are tied


@dataclass(frozen=True, kw_only=True)
class Best:
    """The best that can be done on one target.

    Attributes:
        correct: For classes, the most examples that can be right.
        rmse, mae: For a continuous target, the least errors.
    """

    correct: int | None = None
    rmse: float | None = None
    mae: float | None = None


def reaches(own: Best, other: Best) -> bool:
    errors = (own.rmse, other.rmse), (own.mae, other.mae)
    return (own.correct or 0) >= (other.correct or 0) and all(
        (ours or 0) <= (theirs or 0) * (1 + 1e-12)  # one sum, taken in another order
        for ours, theirs in errors
    )


class TargetColumn:
    """`values` has an entry for each example, which counts only where it is `known`."""

    def __init__(
        self, name: str, values: NDArray[Any], known: NDArray[np.bool_], is_continuous: bool
    ) -> None:
        self.name, self.values, self.known, self.is_continuous = name, values, known, is_continuous
        self.classes: list[Any] = []
        self.codes: NDArray[Any] = np.zeros(len(values), np.float64 if is_continuous else np.int64)
        if is_continuous:
            self.codes[known] = values[known]
        else:
            classes, self.codes[known] = np.unique(values[known], return_inverse=True)
            self.classes = classes.tolist()

    def best(self, groups: Groups) -> Best:
        if not self.is_continuous:
            return Best(correct=most_correct(groups[self.known], self.codes[self.known]))
        rmse, mae = error_floors(groups[self.known], self.codes[self.known])
        return Best(rmse=rmse, mae=mae)

    def cost(self, members: NDArray[np.int64], parts: Groups | None = None) -> float:
        """Of tying these examples, or each of their `parts`: wrong answers, or squared error."""
        codes, together = self.codes[members], np.zeros(len(members), np.int64)
        together = together if parts is None else np.unique(parts, return_inverse=True)[1]
        if self.is_continuous:
            return len(members) * error_floors(together, codes)[0] ** 2
        return len(members) - most_correct(together, codes)

    def in_conflict(self, groups: Groups) -> NDArray[np.bool_]:
        """Whether each example is tied with one that has another value."""
        is_mixed = np.zeros(len(groups), bool)
        is_mixed[self.known] = in_mixed_group(groups[self.known], self.codes[self.known])
        return is_mixed


def columns_of(
    values: NDArray[Any], names: Sequence[str], is_continuous: bool
) -> list[TargetColumn]:
    """Of a vector with no gaps, or of a matrix with NaN for them."""
    if values.ndim == 1:
        known = np.ones(len(values), bool)
        return [TargetColumn(names[0] if names else "", values, known, is_continuous)]
    names = names or [f"target {column}" for column in range(values.shape[1])]
    return [
        TargetColumn(name, column, ~np.isnan(column), is_continuous)
        for name, column in zip(names, values.T, strict=True)
    ]


def in_mixed_group(groups: Groups, values: NDArray[Any]) -> NDArray[np.bool_]:
    _, first, groups = np.unique(groups, return_index=True, return_inverse=True)
    return np.isin(groups, groups[values != values[first][groups]])


def members_of(groups: Groups, chosen: NDArray[np.bool_]) -> list[NDArray[np.int64]]:
    """The positions of the `chosen` examples, group by group."""
    members = np.flatnonzero(chosen)
    members = members[np.argsort(groups[members], kind="stable")]
    return np.split(members, np.flatnonzero(np.diff(groups[members])) + 1) if len(members) else []


def joined(first: Groups, second: NDArray[np.integer]) -> Groups:
    """Ties what both do."""
    return np.unique(first * (int(second.max()) + 1) + second, return_inverse=True)[1]
