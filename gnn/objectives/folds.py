"""Folds and validation sets that an objective can be trained and scored on."""

import numpy as np
from numpy.typing import ArrayLike

from gnn.data.splits import Split, grouped_folds, inner_splits, outer_splits, stratified_folds
from gnn.objectives.objective import Codes, Objective
from wl.errors import InputError, note
from wl.inputs import Ints

FOLDS = 10
_FEWEST_FOLDS = 3  # with two, a training fold may have no group to spare for validation


def assign_folds(
    objective: Objective,
    codes: Codes,
    folds: int | ArrayLike | None,
    seed: int,
    unit: str = "graph",
    groups: Ints | None = None,
) -> Ints:
    """The fold that scores each example: stratified, or the user's own renumbered from 0."""
    strata = objective.strata(codes)
    if folds is not None and not isinstance(folds, int | np.integer):
        if np.shape(folds) != strata.shape:
            raise InputError(
                f"folds must be a count, or a fold for each of the {len(strata)} {unit}s"
            )
        assignment = np.unique(np.asarray(folds), return_inverse=True)[1].astype(np.int64)
        for fold, split in enumerate(outer_splits(assignment)):
            require_trainable(objective, codes, split, f"fold {fold}")
        return assignment
    count, sizes = FOLDS if folds is None else int(folds), np.bincount(strata)
    if count < 2:
        raise InputError(f"cross-validation needs 2 folds or more, not {count}")
    if sizes.min() < (_FEWEST_FOLDS if folds is None else count):
        raise _too_few(objective, sizes, count, unit)
    groups = np.arange(len(strata)) if groups is None else groups
    most, largest = _affordable(objective, strata, groups, count, unit), np.bincount(groups).max()
    for count in range(most, min(most, _FEWEST_FOLDS) - 1, -1):
        if largest == 1:
            assignment = stratified_folds(strata, count, seed)
        else:
            assignment = grouped_folds(strata, groups, count, seed)
        if all(_can_score(objective, codes[assignment == fold]) for fold in range(count)):
            break
    else:
        raise InputError(
            f"too few {unit}s of each class lie apart for {objective.heading} to be defined in "
            f"each of {count} folds; give a split of your own"
        )
    if count < most:
        note(f"{objective.heading} is undefined in one of {most} folds, so there are {count}")
    if largest > max(1, len(strata) / count):
        first = np.argmax(groups == np.bincount(groups).argmax())
        note(
            f"the group of {unit} {first} has {largest:,} of the {len(strata):,} {unit}s, more "
            f"than one of {count} folds would; the folds are uneven, and count by their size"
        )
    return assignment


def _can_score(objective: Objective, codes: Codes) -> bool:
    return objective.score_or_none(np.zeros((len(codes), objective.outputs)), codes) is not None


def inner_split(
    objective: Objective, codes: Codes, outer: Split, groups: Ints, seed: int, fold: int
) -> Split:
    """The smallest validation set on which the metric is defined."""
    for split in inner_splits(outer, objective.strata(codes), groups, seed, fold):
        if _can_score(objective, codes[split.scored]):
            return split
    raise InputError(
        f"training fold {fold} has too few different examples to spare a validation set; "
        "use more folds or more data, or --group none if copies may lie on both sides"
    )


def require_trainable(objective: Objective, codes: Codes, split: Split, name: str) -> None:
    strata = objective.strata(codes)
    if len(np.unique(strata[split.training])) < min(2, strata.max() + 1):
        lack = "fewer than two classes" if strata.any() else "nothing"
        raise InputError(f"{name} leaves {lack} to train on")
    if len(unseen := np.setdiff1d(strata, strata[split.training])):
        note(
            f"{name} trains on no example of {len(unseen):,} of the {len(objective.classes):,} "
            "classes; if the targets are quantities, choose the metric rmse or mae"
        )


def _affordable(objective: Objective, strata: Ints, groups: Ints, folds: int, unit: str) -> int:
    """As many of `folds` as leave each one a group of every class."""
    by_class = np.bincount(np.unique(np.stack([strata, groups]), axis=1)[0])
    if (least := int(by_class.min())) >= folds:
        return folds
    whose = f"class {objective.classes[by_class.argmin()]!r}" if strata.any() else "the data"
    grouped = least < np.bincount(strata)[by_class.argmin()]
    lack = f"{whose} has {least} {'group' if grouped else unit}{'s' * (least > 1)}"
    lack += f" of {unit}s that share a fold" * bool(grouped)
    if least < _FEWEST_FOLDS:
        raise InputError(
            f"{lack}, too few to score a model on new ones; "
            "--group none lets copies lie in both training and test folds"
        )
    note(f"{lack}, so there are {least} folds, not {folds}")
    return least


def _too_few(objective: Objective, sizes: Ints, folds: int, unit: str) -> InputError:
    least = sizes.min()
    if len(sizes) == 1:
        return InputError(f"{least} {unit}s are too few for {folds} folds")
    advice = f"use {least} folds or fewer" if least >= _FEWEST_FOLDS else "drop or merge it"
    if len(sizes) > 2 and not isinstance(objective.classes[0], str):
        advice += ", or choose the metric rmse or mae if the targets are quantities"
    return InputError(
        f"class {objective.classes[sizes.argmin()]!r} has {least} of the {unit}s, "
        f"fewer than the {folds} folds; {advice}"
    )
