"""A support vector machine on any kernel, as a learner. One task searches its whole grid."""

import itertools
import time
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from gnn.learners import machines
from gnn.learners.learner import Grid, Learner, Task
from gnn.learners.record import Arrays, Record
from gnn.learners.workspace import Workspace
from gnn.objectives.objective import Reals
from wl.errors import InputError
from wl.graphs import Graphs
from wl.inputs import Ints

MAX_EXAMPLES = 20_000  # a Gram matrix of that many takes 3.2 GB


@dataclass(frozen=True)
class Kernel:
    block: Callable[[Ints, Ints], Reals]  # its values between two lists of examples
    ties: Callable[[], Ints] | None = None  # equal where examples have the same features
    stored: Arrays = field(default_factory=dict)  # what predicting needs, beside the planes


class SupportVectorLearner(Learner):
    """Its settings have a `C`, and its grid lists those of one kernel together, by rising C."""

    iterative = False

    @abstractmethod
    def kernel(self, point: Any, grid: Grid, workspace: Workspace) -> Kernel: ...

    def check(self, grid: Grid, workspace: Workspace) -> None:
        if (count := len(workspace.codes)) > MAX_EXAMPLES:
            unit = workspace.examples.unit
            raise InputError(f"{self.model} takes at most {MAX_EXAMPLES:,} {unit}s, not {count:,}")

    def advance(
        self, task: Task, workspace: Workspace, record: Record | None, deadline: float
    ) -> Record:
        objective, codes, training = workspace.objective, workspace.codes, task.split.training
        parts = {"scored": task.split.scored}
        if task.repeat:
            parts |= {"training": training}
            parts |= {} if task.split.test is None else {"test": task.split.test}
        done = record.done if record else 0
        curves = {
            name: record.curves[name].copy() if record else np.full(len(task.grid), np.nan)
            for name in (*parts, "capped")
        }
        weights: Arrays = {}
        for shared, points in itertools.groupby(task.grid[done:], lambda p: replace(p, C=0.0)):
            kernel = self.kernel(shared, task.grid, workspace)
            blocks = {
                name: kernel.block(rows, training)
                for name, rows in (parts | {"training": training}).items()
            }
            fitted = None
            for point in points:
                if not (fitted and fitted.slack):
                    fitted = machines.fit(blocks["training"], codes[training], objective, point.C)
                for name, rows in parts.items():
                    curves[name][done] = objective.score(fitted.scores(blocks[name]), codes[rows])
                curves["capped"][done] = fitted.capped
                if task.repeat:
                    weights = fitted.planes | kernel.stored
                    weights["coefficients"] = _spread(weights["coefficients"], training, workspace)
                done += 1
            if time.monotonic() >= deadline:
                break
        ties = kernel.ties() if task.repeat and kernel.ties else None
        return Record(
            done=done,
            total=len(task.grid),
            engine="libsvm",
            ceiling=None if ties is None else workspace.bound(ties, training),
            curves=curves,
            weights=weights,
        )

    def remembered(self, workspace: Workspace) -> Graphs:
        return workspace.encoded.labelled(edges=False)


def _spread(coefficients: Reals, training: Ints, workspace: Workspace) -> Reals:
    """With a column for every graph or node of the run."""
    positions = workspace.examples.positions
    spread = np.zeros((len(coefficients), workspace.units))
    spread[:, training if positions is None else positions[training]] = coefficients
    return spread
