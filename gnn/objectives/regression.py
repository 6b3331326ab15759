"""Continuous targets, one or several: squared error for RMSE, and absolute error for MAE."""

from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from gnn.objectives.columns import as_columns, mean_over_cells, mean_over_targets
from gnn.objectives.floors import error_floors
from gnn.objectives.objective import Codes, Objective, Reals
from wl.errors import InputError
from wl.inputs import Ints

if TYPE_CHECKING:
    from torch import Tensor


class Rmse(Objective):
    """With several targets, the mean of their errors, each in its own units."""

    metric, heading, loss_name, is_error = "rmse", "RMSE", "squared", True
    _POWER: ClassVar[int] = 2

    @classmethod
    def fit(cls, targets: NDArray[Any], unit: str = "graph") -> tuple[Self, Codes]:
        columns = as_columns(targets, unit)
        return cls(columns.shape[1]), columns

    def loss(self, scores: "Tensor", codes: "Tensor") -> "Tensor":
        return mean_over_cells(lambda got, due: (got - due).abs() ** self._POWER, scores, codes)

    def score(self, scores: Reals, codes: Codes) -> float:
        def error(got: Reals, due: Reals) -> float:
            return float(np.mean(np.abs(got - due) ** self._POWER) ** (1 / self._POWER))

        return mean_over_targets(error, scores, codes, "no target")

    def bound(self, groups: Ints, codes: Codes) -> float:
        def floor(tied: Ints, values: Reals) -> float:
            rmse, mae = error_floors(tied, values)
            return rmse if self._POWER == 2 else mae

        return mean_over_targets(floor, groups, codes, "no target")

    def scaling(self, codes: Codes) -> tuple[Reals, Reals]:
        if np.isnan(codes).all(axis=0).any():
            raise InputError("a target has no value among the training examples")
        deviation = np.nanstd(codes, axis=0)
        return np.nanmean(codes, axis=0), np.where(deviation > 0, deviation, 1.0)

    def estimates(self, scores: Reals) -> Reals:
        return scores

    def predictions(self, estimates: Reals) -> Reals:
        return estimates[:, 0] if self.outputs == 1 else estimates

    def probabilities(self, estimates: Reals) -> Reals:
        raise InputError("the model predicts numbers, which have no probabilities; use predict")


class Mae(Rmse):
    metric, heading, loss_name = "mae", "MAE", "absolute"
    _POWER = 1
