"""Class targets, and how many of them a limited observer can get right."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wl.errors import InputError


def number_classes(
    targets: NDArray[Any] | None, unit: str = "graph"
) -> tuple[NDArray[Any], NDArray[np.int64]]:
    """The distinct targets in order, and the position among them of each `unit`'s."""
    if targets is None:
        raise InputError("the data has no classes, so there is nothing to train on")
    if targets.ndim != 1:
        raise InputError(
            f"training needs one class a {unit}; the targets have shape {targets.shape}"
        )
    for place, target in enumerate(targets.tolist()):
        if target is None or target != target:
            raise InputError(f"{unit} {place} has no class: its target is {target}")
        if not isinstance(target, str | int | float):
            raise InputError(f"a class must be a number or a word; {unit} {place} has {target!r}")
        if isinstance(target, float) and not target.is_integer():
            raise InputError(
                f"the targets are continuous ({unit} {place} has {target}); training needs classes"
            )
    try:
        values, classes = np.unique(targets, return_inverse=True)
    except TypeError:
        raise InputError("the classes mix numbers and words; use one or the other") from None
    if len(values) < 2:
        found = f"only one class, {values.tolist()[0]!r}" if len(values) else f"no {unit}s"
        raise InputError(f"the data has {found}; training needs two classes or more")
    return values, classes.astype(np.int64)


def most_correct(groups: NDArray[np.int64], classes: NDArray[np.int64]) -> int:
    """The most graphs that can be right when each group gets one prediction.

    >>> most_correct(np.array([0, 0, 1]), np.array([0, 1, 0]))
    2
    """
    pairs, counts = np.unique(np.stack([groups, classes]), axis=1, return_counts=True)
    best = np.zeros(groups.max() + 1, dtype=np.int64)
    np.maximum.at(best, pairs[0], counts)
    return int(best.sum())
