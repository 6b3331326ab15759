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
    """One model's row of the table. Accuracy and ROC-AUC are fractions.

    Attributes:
        model, metric, seed, engine: What was trained, and how.
        folds: The score of each fold; without folds, of each seed.
        mean, std: Of those scores. Folds count by their size, except in the authors' procedure.
        validation: Under a fixed split, the mean score of the kept epochs there.
        grid, choices: The settings that were tried, and each fold's choice of them and of an epoch.
        settings, epoch: The commonest of the chosen settings, and the median epoch.
        train_score: The mean score of the models that predict, on their training examples.
        train_bound: The best score there that the model's test allows, if it has one.
        core_seconds: The processor time of all its tasks.
        capped_fits: The fits in a kernel's search that libsvm's limit on iterations stopped.
        curves: `validation`, `training` and `loss`, each [folds, epochs]. None for a kernel.
        predictor: The trained models, ready for new graphs.
        tested: What each trained model said of the examples on which it was scored.
    """

    model: str
    metric: str
    mean: float
    std: float
    folds: tuple[float, ...]
    validation: float | None
    epoch: int | None
    settings: Schedule | KernelSettings
    choices: tuple[Choice, ...] = field(repr=False)
    grid: tuple[Schedule, ...] | tuple[KernelSettings, ...] = field(repr=False)
    seed: int
    train_score: float
    train_bound: float | None
    engine: str
    core_seconds: float
    capped_fits: int
    curves: Curves | None = field(repr=False)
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
    """A result for each model, all on the same folds. `report["gin-0"]` is that model's.

    Attributes:
        data, run: The data's name, and a checksum of the data and the settings.
        procedure, group, features, seed: The protocol, as an object, and the run's options.
        classes: The classes, if the targets are classes.
        assignment: Each example's fold. In a split, 0 trains, 1 validates, 2 tests, -1 is left out.
        test_copies: How many test graphs have a copy in their model's training set.
        results: A `ModelResult` for each model.
        differences: Each other model's mean less that of the `best`, with an interval and `p`.
        test_predictions: The columns of `test-predictions.csv`, as headings and cells.
    """

    data: str
    run: str
    procedure: Protocol = field(repr=False)
    group: str
    features: str
    seed: int
    classes: tuple[Any, ...]
    assignment: NDArray[np.int64] = field(repr=False)
    test_copies: int | None
    results: tuple[ModelResult, ...]
    differences: dict[str, Difference] = field(repr=False)
    test_predictions: list[tuple[str, NDArray[Any]]] = field(repr=False)

    def __getitem__(self, model: str) -> ModelResult:
        return {result.model: result for result in self.results}[model]

    @property
    def protocol(self) -> str:
        """The name of the protocol."""
        return self.procedure.name

    @property
    def target_names(self) -> tuple[str, ...]:
        """The names of the predicted columns, if they have any."""
        return self.results[0].predictor.target_names

    @property
    def best(self) -> ModelResult:
        """The result with the best mean score."""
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
        """The number of examples in each part of a fixed split; empty without one."""
        parts = PARTS if "split" in self.procedure.options else ()
        return {name: int(np.sum(self.assignment == part)) for part, name in enumerate(parts)}

    def as_dict(self) -> dict[str, Any]:
        """What `train --json` prints."""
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
