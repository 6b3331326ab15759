"""What every kind of target has to say about itself."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from wl.display import percent
from wl.errors import InputError
from wl.inputs import Ints

if TYPE_CHECKING:
    from torch import Tensor

Reals = NDArray[np.float64]
Codes = NDArray[Any]  # the encoded targets, a row for each example


@dataclass(frozen=True)
class Objective(ABC):
    """Encodes targets, and gives the loss, the metric and its bound."""

    metric: ClassVar[str]
    heading: ClassVar[str]  # the metric, as prose names it
    loss_name: ClassVar[str]  # by which the compiled engine knows the loss
    is_error: ClassVar[bool] = False  # if so, lower is better; if not, the metric is a fraction

    outputs: int = 2  # the scores that a model gives each example
    classes: tuple[Any, ...] = ()

    @classmethod
    @abstractmethod
    def fit(cls, targets: NDArray[Any], unit: str = "graph") -> tuple[Self, Codes]:
        """The objective for these targets, one for each `unit`, and their codes."""

    @abstractmethod
    def loss(self, scores: "Tensor", codes: "Tensor") -> "Tensor":
        """The mean over a batch."""

    @abstractmethod
    def score(self, scores: Reals, codes: Codes) -> float:
        """The metric, from a model's scores [examples, outputs]."""

    @abstractmethod
    def bound(self, groups: Ints, codes: Codes) -> float:
        """The best `score` when the examples of each group get the same scores."""

    @abstractmethod
    def estimates(self, scores: Reals) -> Reals:
        """Scores as probabilities or values, which can be averaged over models."""

    @abstractmethod
    def predictions(self, estimates: Reals) -> NDArray[Any]:
        """In the form of the targets."""

    def scaling(self, codes: Codes) -> tuple[Reals, Reals] | None:
        """The mean and deviation [outputs] by which training targets are standardised, if so."""
        return None

    def probabilities(self, estimates: Reals) -> Reals:
        return estimates

    def best(self, values: Reals) -> int:
        """The place of the first best of some values of the metric."""
        # Equal means must tie, whatever order their terms were added in.
        best = np.min(values) if self.is_error else np.max(values)
        return int(np.isclose(values, best, rtol=1e-12, atol=0).argmax())

    @classmethod
    def shown(cls, value: float | None) -> str:
        """A fraction in percent, or an error with three significant digits at least."""
        if value is None or not cls.is_error:
            return percent(value)
        return f"{value:.3f}" if 0.1 <= abs(value) < 1e6 else f"{value:.3g}"

    def score_or_none(self, scores: Reals, codes: Codes) -> float | None:
        """None where the metric is undefined, as ROC-AUC is on one class."""
        try:
            return self.score(scores, codes) if len(codes) else None
        except InputError:
            return None

    def spread(self, by_model: Reals) -> Reals:
        """The deviation among the models' estimates [models, rows, outputs], as `predictions`."""
        deviation: Reals = by_model.std(axis=0)
        return deviation[:, 0] if self.outputs == 1 else deviation

    def strata(self, codes: Codes) -> Ints:
        """What a split keeps in proportion: the position in `classes`, or 0 throughout."""
        return np.zeros(len(codes), dtype=np.int64)
