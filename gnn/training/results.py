"""What cross-validation reports."""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gnn.training.prediction import Predictor
from gnn.training.settings import KernelSettings, Schedule
from wl.display import html_table, percent

COLUMNS = ("model", "accuracy %", "epoch", "training %", "ceiling %", "engine")


@dataclass(frozen=True)
class Choice:
    settings: Schedule | KernelSettings
    epoch: int | None  # counted from 1; the kernel has none


@dataclass(frozen=True, eq=False)
class Curves:
    """Each is [folds, epochs], at the chosen settings.

    Under `held-out` they come from the inner splits. Under `whole-set` there is one row, and
    `validation` equals `training`.
    """

    validation: NDArray[np.float64]
    training: NDArray[np.float64]  # NaN but at every tenth or 25th epoch, and the last
    loss: NDArray[np.float64]


@dataclass(frozen=True, eq=False, kw_only=True)
class ModelResult:
    """One row of the table. Accuracies are fractions."""

    model: str
    mean: float
    std: float  # over the folds, dividing by their number
    folds: tuple[float, ...]  # the accuracy of each
    # Under `held-out` each fold chooses for itself; these are the median and the commonest.
    epoch: int | None
    settings: Schedule | KernelSettings
    choices: tuple[Choice, ...] = field(repr=False)  # one a fold
    grid: tuple[Schedule, ...] | tuple[KernelSettings, ...] = field(repr=False)
    seed: int
    train_accuracy: float  # in evaluation mode after the last epoch, averaged over the folds
    train_ceiling: float | None  # what the model's rule allows there; None where it has no rule
    engine: str
    core_seconds: float
    capped_fits: int  # fits in the kernel's search that libsvm's iteration cap stopped
    curves: Curves | None = field(repr=False)  # None for the kernel
    predictor: Predictor = field(repr=False)

    def as_dict(self) -> dict[str, Any]:
        """The settings and figures, ready for JSON."""
        bulky = ("grid", "curves", "predictor")
        plain = {name: value for name, value in vars(self).items() if name not in bulky}
        return plain | {
            "folds": list(self.folds),
            "settings": asdict(self.settings),
            "choices": [asdict(choice) for choice in self.choices],
            "grid_size": len(self.grid),
        }

    def _repr_html_(self) -> str:
        return html_table(self.model, COLUMNS, [table_row(self)])


def table_row(result: ModelResult) -> list[object]:
    """What stands under `COLUMNS`."""
    spread = f" ± {percent(result.std)}" if len(result.folds) > 1 else ""
    return [
        result.model,
        percent(result.mean) + spread,
        result.epoch or "-",
        percent(result.train_accuracy),
        percent(result.train_ceiling),
        result.engine,
    ]


@dataclass(frozen=True, eq=False, kw_only=True)
class CrossValidation:
    """A result for each model, all on the same folds. `report["gin-0"]` is that model's."""

    data: str
    protocol: str
    features: str
    seed: int
    classes: tuple[Any, ...]
    assignment: NDArray[np.int64] = field(repr=False)  # [G]: the fold that scores each graph
    results: tuple[ModelResult, ...]

    def __getitem__(self, model: str) -> ModelResult:
        return {result.model: result for result in self.results}[model]

    def as_dict(self) -> dict[str, Any]:
        return {
            "data": self.data,
            "graphs": len(self.assignment),
            "classes": list(self.classes),
            "protocol": self.protocol,
            "features": self.features,
            "seed": self.seed,
            "results": [result.as_dict() for result in self.results],
        }

    def _repr_html_(self) -> str:
        caption = f"{self.data or 'The data'}: {self.protocol} protocol, {self.features} features"
        return html_table(caption, COLUMNS, map(table_row, self.results))
