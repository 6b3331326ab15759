"""What cross-validation reports."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gnn.data.splits import PARTS
from gnn.learners.settings import KernelSettings, Schedule
from gnn.training.prediction import Predictor
from gnn.training.protocols import Protocol
from gnn.training.search import Choice
from gnn.training.significance import Difference
from wl.display import html_table


@dataclass(frozen=True, eq=False)
class Tested:
    """What one trained model said of the examples on which it was scored."""

    slot: int  # its fold, or without folds its seed
    examples: NDArray[np.int64]
    estimates: NDArray[np.float64]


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
    """One row of the table. Accuracy and ROC-AUC are fractions."""

    model: str
    metric: str
    mean: float  # folds count by their size, except in the authors' procedure
    std: float  # weighted alike, with no correction for the sample
    folds: tuple[float, ...]  # the score of each fold; without folds, of each seed
    validation: float | None  # under a fixed split, the mean score of the kept epochs
    # Under `held-out` each fold chooses for itself; these are the median and the commonest.
    epoch: int | None
    settings: Schedule | KernelSettings
    choices: tuple[Choice, ...] = field(repr=False)  # one a fold
    grid: tuple[Schedule, ...] | tuple[KernelSettings, ...] = field(repr=False)
    seed: int
    train_score: float  # of the models that predict, in evaluation mode, averaged
    train_bound: float | None  # the best that the model's test allows there, if it has one
    engine: str
    core_seconds: float
    capped_fits: int  # fits in the kernel's search that libsvm's iteration cap stopped
    curves: Curves | None = field(repr=False)  # None for the kernel
    predictor: Predictor = field(repr=False)
    tested: tuple[Tested, ...] = field(repr=False)

    def as_dict(self) -> dict[str, Any]:
        """The settings and figures, ready for JSON."""
        bulky = ("grid", "curves", "predictor", "tested")
        plain = {name: value for name, value in vars(self).items() if name not in bulky}
        return plain | {
            "folds": list(self.folds),
            "settings": asdict(self.settings),
            "choices": [asdict(choice) for choice in self.choices],
            "grid_size": len(self.grid),
        }

    def _repr_html_(self) -> str:
        return html_table(self.model, *table([self]))


def best_of(results: Sequence[ModelResult]) -> ModelResult:
    return results[results[0].predictor.objective.best(np.array([x.mean for x in results]))]


def table(results: Sequence[ModelResult]) -> tuple[list[str], list[list[object]]]:
    """The columns and rows that show results of one metric."""
    rows = [_cells(result) for result in results]
    return list(rows[0]), [list(row.values()) for row in rows]


def _cells(result: ModelResult) -> dict[str, object]:
    objective = result.predictor.objective
    shown, unit = objective.shown, "" if objective.is_error else " %"
    score = shown(result.mean) + (f" ± {shown(result.std)}" if len(result.folds) > 1 else "")
    scores = {f"{objective.heading}{unit}": score}
    if result.validation is not None:
        scores = {f"test {objective.heading}{unit}": score}
        scores[f"validation{unit}"] = shown(result.validation)
    return {
        "model": result.model,
        **scores,
        "epoch": result.epoch or "-",
        f"training{unit}": shown(result.train_score),
        "floor" if objective.is_error else "ceiling %": shown(result.train_bound),
        "engine": result.engine,
    }


@dataclass(frozen=True, eq=False, kw_only=True)
class CrossValidation:
    """A result for each model, all on the same folds. `report["gin-0"]` is that model's."""

    data: str
    run: str  # a checksum of the data and settings, which each file of a run folder carries
    procedure: Protocol = field(repr=False)
    group: str
    features: str
    seed: int
    classes: tuple[Any, ...]
    # The fold that scores each example. Under a split, 0 trains, 1 validates and 2 tests; else -1.
    assignment: NDArray[np.int64] = field(repr=False)
    test_copies: int | None  # the test graphs that have a copy in their model's training set
    results: tuple[ModelResult, ...]
    differences: dict[str, Difference] = field(repr=False)  # each other model less the `best`
    test_predictions: list[tuple[str, NDArray[Any]]] = field(repr=False)  # headings and cells

    def __getitem__(self, model: str) -> ModelResult:
        return {result.model: result for result in self.results}[model]

    @property
    def protocol(self) -> str:
        return self.procedure.name

    @property
    def target_names(self) -> tuple[str, ...]:
        return self.results[0].predictor.target_names

    @property
    def best(self) -> ModelResult:
        return best_of(self.results)

    def remarks(self) -> list[str]:
        """What a reader must know of the scores."""
        score = self.best.predictor.objective.heading
        found = [f"Protocol {self.protocol}: {self.procedure.remark.format(score=score)}."]
        if self.group != "none" and not (self.group == "duplicates" and self.test_copies):
            alike = {"duplicates": "Copies of a graph", "given": "The graphs of a group"}
            found += [f"{alike.get(self.group, f'Graphs of one {self.group}')} share a fold."]
        if self.test_copies:
            tested = self.part_sizes().get("test", len(self.assignment))
            found += [
                f"{self.test_copies:,} of the {tested:,} test graphs have a copy in training, "
                f"so the {score} is not that on new graphs."
            ]
        return found

    def difference_table(self) -> tuple[str, list[str], list[list[object]]]:
        """A caption, columns and rows that show the `differences`."""
        objective = self.best.predictor.objective

        def shown(value: float) -> str:
            return "+" * (value >= 0) + objective.shown(value)

        over = "folds" if self.procedure.folded else "seeds"
        over += " and the test examples" * bool(self.best.tested)
        method = f"a t-test over the {over}"
        if len(self.results) > 2:
            method += f", corrected for {len(self.results)} models"
        rows: list[list[object]] = [
            [model, shown(gap.mean), f"{shown(gap.low)} to {shown(gap.high)}", f"{gap.p:.2g}"]
            for model, gap in self.differences.items()
        ]
        caption = f"Against the best, {self.best.model}, by {method}"
        return caption, ["model", "difference", "95% interval", "p"], rows

    def part_sizes(self) -> dict[str, int]:
        """Of a fixed split; empty without one."""
        parts = PARTS if "split" in self.procedure.options else ()
        return {name: int(np.sum(self.assignment == part)) for part, name in enumerate(parts)}

    def as_dict(self) -> dict[str, Any]:
        gaps = {model: asdict(gap) for model, gap in self.differences.items()}
        sizes = np.bincount(self.assignment[self.assignment >= 0])
        return {
            "data": self.data,
            "run": self.run,
            f"{self.results[0].predictor.unit}s": len(self.assignment),
            **({"split": self.part_sizes()} if self.part_sizes() else {}),
            **({"fold_sizes": sizes.tolist()} if self.procedure.folded else {}),
            "target_names": list(self.target_names),
            "classes": list(self.classes),
            "protocol": self.protocol,
            "group": self.group,
            "test_copies": self.test_copies,
            "features": self.features,
            "seed": self.seed,
            "best": self.best.model,
            "results": [
                each.as_dict() | {"difference": gaps.get(each.model)} for each in self.results
            ],
        }

    def _repr_html_(self) -> str:
        targets = "".join(f", target {name}" for name in self.target_names[:3])
        caption = f"{self.data or 'The data'}: {self.features} features{targets}. "
        caption += " ".join(self.remarks())
        against_best = html_table(*self.difference_table()) if self.differences else ""
        return html_table(caption, *table(self.results)) + against_best
