"""Which examples train and which are scored."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wl.errors import InputError
from wl.inputs import Ints

SCAFFOLD = "scaffold"  # any other name of a split is a column's
PARTS = ("training", "validation", "test")
GAPS = ("", "nan", "none", "<na>")  # how a missing value prints, in lower case
_WORDS = (GAPS, ("train", "training"), ("val", "valid", "validation", "dev"), ("test",))
_PART_OF_WORD = {word: part for part, words in enumerate(_WORDS, -1) for word in words}
_INNER_STRIDES = (10, 5, 2, 1)


@dataclass(frozen=True, eq=False)
class Split:
    """The numbers of the examples that train, and of those that are scored as training goes."""

    training: Ints
    scored: Ints
    test: Ints | None = None  # scored once, by the model that did best on `scored`

    @property
    def tested(self) -> Ints:
        return self.scored if self.test is None else self.test


def stratified_folds(strata: Ints, folds: int, seed: int) -> Ints:
    """The fold in which each example is scored.

    >>> np.bincount(stratified_folds(np.array([0, 1] * 3), folds=3, seed=0)).tolist()
    [2, 2, 2]
    """
    from sklearn.model_selection import StratifiedKFold  # a second to import

    assignment = np.empty(len(strata), dtype=np.int64)
    splitter = StratifiedKFold(folds, shuffle=True, random_state=seed)
    for fold, (_, scored) in enumerate(splitter.split(strata, strata)):
        assignment[scored] = fold
    return assignment


def grouped_folds(strata: Ints, groups: Ints, folds: int, seed: int) -> Ints:
    """As `stratified_folds`, with each group in one fold.

    From the largest down, a group goes to the fold that has least of its classes so far.

    >>> grouped_folds(np.array([0, 0, 0, 1, 1]), np.array([0, 0, 1, 2, 3]), 2, seed=0)[:3].tolist()
    [0, 0, 1]
    """
    numbers = np.unique(groups, return_inverse=True)[1]
    counts = np.zeros((numbers.max() + 1, strata.max() + 1), np.int64)
    np.add.at(counts, (numbers, strata), 1)
    shares, sizes = counts / np.maximum(counts.sum(axis=0), 1), counts.sum(axis=1)
    shuffled = np.random.default_rng(seed).permutation(len(counts))
    held, filled = np.zeros((folds, counts.shape[1]), np.int64), np.zeros(folds, np.int64)
    fold_of = np.empty(len(counts), np.int64)
    for group in shuffled[np.argsort(-sizes[shuffled], kind="stable")]:
        fold = fold_of[group] = np.lexsort((filled, held @ shares[group]))[0]
        held[fold] += counts[group]
        filled[fold] += sizes[group]
    return fold_of[numbers]


def outer_splits(assignment: Ints) -> list[Split]:
    return [
        Split(np.flatnonzero(assignment != fold), np.flatnonzero(assignment == fold))
        for fold in range(assignment.max() + 1)
    ]


def inner_splits(
    outer: Split, classes: Ints, groups: Ints, seed: int, fold: int
) -> Iterator[Split]:
    """Each stratified tenth of the training fold's groups to validate on, then larger parts.

    It reads no class outside the training fold.
    """
    shuffled = np.random.default_rng([seed, fold]).permutation(outer.training)
    # A group is represented by an example of its rarest class.
    by_rarity = np.argsort(np.bincount(classes[shuffled])[classes[shuffled]], kind="stable")
    firsts = np.unique(groups[shuffled[by_rarity]], return_index=True)[1]
    leaders = shuffled[np.sort(by_rarity[firsts])]
    sizes = np.bincount(groups[shuffled])[groups[leaders]]
    # A large group would be most of the validation set. The first of each class always trains.
    large = sizes > max(len(shuffled) / 20, np.median(sizes))
    order = np.lexsort((~large, classes[leaders]))
    later = order[1:][np.diff(classes[leaders[order]]) == 0]
    for spare, stride in product((later[~large[later]], later), _INNER_STRIDES):
        for start in range(min(stride, len(spare))):
            validates = np.isin(groups[outer.training], groups[leaders[spare[start::stride]]])
            yield Split(outer.training[~validates], outer.training[validates])


def fixed_split(parts: Ints) -> Split:
    return Split(*(np.flatnonzero(parts == part) for part in range(len(PARTS))))


def fixed_parts(given: Sequence[Any], count: int, unit: str) -> Ints:
    """For each of `count` graphs or nodes, its position in `PARTS`, or -1.

    `given` is a word for each `unit`, which may be empty, or the positions in each part.

    >>> fixed_parts(["Test", "train", "", "val"], 4, "graph").tolist()
    [2, 0, -1, 1]
    >>> fixed_parts([[1], [3], [0]], 4, "graph").tolist()
    [2, 0, -1, 1]
    """
    parts = np.full(count, -1, dtype=np.int64)
    if len(given) == len(PARTS) and all(np.ndim(chosen) == 1 for chosen in given):
        for part, chosen in enumerate(given):
            positions = selection(PARTS[part], chosen, count, unit)
            if len(twice := positions[parts[positions] >= 0]):
                raise InputError(f"{unit} {twice[0]} is in two parts of the split")
            parts[positions] = part
    elif len(given) == count:
        for example, word in enumerate(given):
            if (named := _PART_OF_WORD.get(str(word).strip().lower())) is None:
                raise InputError(
                    f"the split puts {unit} {example} in {word!r:.40}; expected train, valid, "
                    "test or an empty cell"
                )
            parts[example] = named
    else:
        raise InputError(
            f"a split is three lists of positions, or a word for each of the {count:,} {unit}s"
        )
    return parts


def selection(name: str, given: ArrayLike, count: int, unit: str) -> Ints:
    """The sorted positions that a list of positions, or a mask, selects."""
    try:
        return np.unique(np.arange(count)[np.asarray(given)] if np.size(given) else np.arange(0))
    except IndexError as error:
        raise InputError(f"{name} does not select from {count:,} {unit}s: {error}") from None


def held_out(strata: Ints, share: float, random: np.random.Generator) -> NDArray[np.bool_]:
    """A mask of about `share` of each stratum, which leaves at least one of each."""
    if not (isinstance(share, float | np.floating) and 0 < share < 1):
        raise InputError(f"the test share must lie between 0 and 1, not {share!r}")
    mask = np.zeros(len(strata), bool)
    for value in np.unique(strata):
        members = random.permutation(np.flatnonzero(strata == value))
        mask[members[: min(max(1, round(share * len(members))), len(members) - 1)]] = True
    return mask
