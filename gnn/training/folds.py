"""Which graphs train and which are scored."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.model_selection import StratifiedKFold

from gnn.training.targets import number_classes
from wl.errors import InputError

_INNER_STRIDE = 10  # every tenth graph of a training fold validates


@dataclass(frozen=True, eq=False)
class Split:
    """The numbers of the graphs that train, and of those that are scored."""

    training: NDArray[np.int64]
    scored: NDArray[np.int64]


def assign_folds(targets: NDArray[Any] | None, folds: int = 10, seed: int = 0) -> NDArray[np.int64]:
    """[G]: the stratified fold in which each graph is scored.

    >>> np.bincount(assign_folds(np.array(["a", "b"] * 3), folds=3)).tolist()
    [2, 2, 2]
    """
    values, classes = number_classes(targets)
    if folds < 2:
        raise InputError(f"cross-validation needs 2 folds or more, not {folds}")
    sizes = np.bincount(classes)
    if sizes.min() < folds:
        advice = f"use {sizes.min()} folds or fewer" if sizes.min() > 1 else "drop or merge it"
        raise InputError(
            f"class {values.tolist()[sizes.argmin()]!r} has {sizes.min()} of the graphs, "
            f"fewer than the {folds} folds; {advice}"
        )
    assignment = np.empty(len(classes), dtype=np.int64)
    splitter = StratifiedKFold(folds, shuffle=True, random_state=seed)
    for fold, (_, scored) in enumerate(splitter.split(classes, classes)):
        assignment[scored] = fold
    return assignment


def checked_folds(given: ArrayLike, classes: NDArray[np.int64]) -> NDArray[np.int64]:
    """A user's own fold for each graph, renumbered from 0."""
    if np.shape(given) != classes.shape:
        raise InputError(f"folds must be a count, or a fold for each of the {len(classes)} graphs")
    assignment = np.unique(np.asarray(given), return_inverse=True)[1].astype(np.int64)
    for fold, split in enumerate(outer_splits(assignment)):
        if len(np.unique(classes[split.training])) < 2:
            raise InputError(f"fold {fold} leaves fewer than two classes to train on")
    return assignment


def outer_splits(assignment: NDArray[np.int64]) -> list[Split]:
    return [
        Split(np.flatnonzero(assignment != fold), np.flatnonzero(assignment == fold))
        for fold in range(assignment.max() + 1)
    ]


def inner_split(outer: Split, classes: NDArray[np.int64], seed: int, fold: int) -> Split:
    """A stratified tenth of the training fold to validate on. It reads no class outside it."""
    shuffled = np.random.default_rng([seed, fold]).permutation(outer.training)
    by_class = shuffled[np.argsort(classes[shuffled], kind="stable")]
    # The first graph of each class always trains.
    spare = by_class[1:][np.diff(classes[by_class]) == 0]
    if not len(spare):
        raise InputError("the held-out protocol needs two graphs of a class in each training fold")
    validation = np.sort(spare[::_INNER_STRIDE])
    return Split(np.setdiff1d(outer.training, validation), validation)
