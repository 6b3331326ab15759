"""One class an example: cross-entropy, and accuracy."""

from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from gnn.objectives.objective import Codes, Objective, Reals
from wl.errors import InputError
from wl.inputs import Ints

if TYPE_CHECKING:
    from torch import Tensor


class Accuracy(Objective):
    metric = heading = "accuracy"
    loss_name = "cross-entropy"

    @classmethod
    def fit(cls, targets: NDArray[Any] | None, unit: str = "graph") -> tuple[Self, Codes]:
        values, codes = number_classes(targets, unit)
        return cls(len(values), tuple(values.tolist())), codes

    def loss(self, scores: "Tensor", codes: "Tensor") -> "Tensor":
        from torch.nn.functional import cross_entropy

        return cross_entropy(scores, codes)

    def score(self, scores: Reals, codes: Codes) -> float:
        return int(np.count_nonzero(scores.argmax(axis=1) == codes)) / len(codes)

    def bound(self, groups: Ints, codes: Codes) -> float:
        return most_correct(groups, codes) / len(codes)

    def estimates(self, scores: Reals) -> Reals:
        return np.asarray(softmax(scores, axis=1))

    def predictions(self, estimates: Reals) -> NDArray[Any]:
        return np.asarray(np.array(self.classes)[estimates.argmax(axis=1)])

    def spread(self, by_model: Reals) -> Reals:
        """Of the probability of the predicted class."""
        likeliest = by_model.mean(axis=0).argmax(axis=1)
        return np.asarray(by_model[:, np.arange(len(likeliest)), likeliest].std(axis=0))

    def strata(self, codes: Codes) -> Ints:
        return codes


def number_classes(targets: NDArray[Any] | None, unit: str = "graph") -> tuple[NDArray[Any], Ints]:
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
        if not isinstance(target, str | int | float | np.integer | np.bool_):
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


def most_correct(groups: Ints, classes: Ints) -> int:
    """The most graphs that can be right when each group gets one prediction.

    >>> most_correct(np.array([0, 0, 1]), np.array([0, 1, 0]))
    2
    """
    width = int(classes.max()) + 1
    pairs, counts = np.unique(groups.astype(np.int64) * width + classes, return_counts=True)
    best = np.zeros(groups.max() + 1, dtype=np.int64)
    np.maximum.at(best, pairs // width, counts)
    return int(best.sum())
