"""What a protocol chooses among for one model, and how its candidates are scored and fitted."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from gnn.data.splits import Split
from gnn.learners.learner import Grid, Learner, Task
from gnn.learners.record import Arrays, Record
from gnn.learners.settings import KernelSettings, Schedule, grid_axes
from gnn.learners.workspace import Workspace
from gnn.objectives.objective import Reals
from gnn.training.folders.folder import model_folder
from gnn.training.folders.manifest import StoredRun
from gnn.training.runner import ByFold, Runner
from wl.errors import InputError, note

_AXES = ("hidden", "rounds", "readout", "batch_size", "dropout", "learning_rate")
_SINGLE = ("epochs", "steps_per_epoch")


@dataclass(frozen=True)
class Choice:
    settings: Schedule | KernelSettings
    epoch: int | None  # counted from 1; the kernel has none


@dataclass(frozen=True)
class Search:
    """The candidates are the grid points, at each epoch if the learner has epochs."""

    name: str
    folder: str
    learner: Learner
    grid: Grid

    @property
    def tasks_per_fold(self) -> int:
        return len(self.grid) if self.learner.iterative else 1

    def score(self, splits: Sequence[Split], runner: Runner) -> tuple[ByFold, Reals]:
        """Each split's records, and the scores [splits, candidates]."""
        parts = {"search": self.grid}
        if self.learner.iterative:
            parts = {f"setting-{place}": (point,) for place, point in enumerate(self.grid)}
        tasks = [
            [self._task(name, part, split, fold) for name, part in parts.items()]
            for fold, split in enumerate(splits)
        ]
        records = runner.finish(tasks)
        return records, np.stack([end_to_end(fold)["scored"] for fold in records])

    def choice(self, candidate: int) -> Choice:
        if not self.learner.iterative:
            return Choice(self.grid[candidate], None)
        point, epoch = divmod(candidate, self.grid[0].epochs)
        return Choice(self.grid[point], epoch + 1)

    def refit(
        self, choices: list[Choice], splits: list[Split], repeats: Sequence[int], runner: Runner
    ) -> ByFold:
        """Train each split's choice afresh, up to its epoch."""
        tasks = []
        for fold, (choice, split) in enumerate(zip(choices, splits, strict=True)):
            point: Any = choice.settings
            grid = (replace(point, epochs=choice.epoch) if choice.epoch else point,)
            tasks.append([self._task(f"final-{n}", grid, split, fold, n) for n in repeats])
        return runner.finish(tasks)

    def chosen(
        self, choices: list[Choice], splits: list[Split], searched: ByFold, runner: Runner
    ) -> list[Record]:
        """Each split's model from the search. A kernel's search keeps none, so it fits again."""
        if self.learner.iterative:
            return self.records_at(choices, searched)
        return [fold[0] for fold in self.refit(choices, splits, [1], runner)]

    def records_at(self, choices: list[Choice], searched: ByFold) -> list[Record]:
        pairs = zip(choices, searched, strict=True)
        return [fold[self.grid.index(choice.settings)] for choice, fold in pairs]

    def _task(self, name: str, grid: Grid, split: Split, fold: int, repeat: int = 0) -> Task:
        return Task(f"{self.folder}/{name}-fold-{fold}", self.learner, grid, split, fold, repeat)


def end_to_end(records: Sequence[Record]) -> Arrays:
    """The curves of one split's tasks, with a place for each candidate."""
    return {name: np.concatenate([x.curves[name] for x in records]) for name in records[0].curves}


def plan_searches(
    learners: Sequence[Learner],
    given: Mapping[str, Any],
    stored: StoredRun | None,
    defaults: Mapping[str, Any],
    workspace: Workspace,
) -> list[Search]:
    """A setting is as `given`, or else as the `stored` run had it, or else its default."""
    options = {name: given.get(name) for name in _AXES}
    options |= {name: [given[name]] if name in given else None for name in _SINGLE}
    if workspace.objective.is_error:  # dropping a term of a sum only adds to its error
        defaults = {**defaults, "dropout": 0.0}
    searches: dict[str, Search] = {}
    for position, learner in enumerate(learners):
        name = str(learner.model)
        if name in searches:
            name = f"{name}-{position + 1}"
        had = stored.run["grids"].get(name, {}) if stored else {}
        # A baseline's steps follow its batch size, and are then no axis.
        own = {key: values for key, values in had.items() if key in _AXES or key in _SINGLE}
        own = {key: values for key, values in own.items() if key in _AXES or len(values) == 1}
        grid = learner.grid(grid_axes(options, own if had else defaults), workspace)
        learner.check(grid, workspace)
        searches[name] = Search(name, model_folder(position, name), learner, grid)
    return list(searches.values())


def refuse_unused(given: Mapping[str, Any], searches: Sequence[Search], unit: str) -> None:
    """A setting that no network of the run has would seem to have been tried."""
    used = {field.name for search in searches for field in fields(search.learner.settings_type)}
    used -= set() if unit == "graph" else {"readout"}
    unused = [name for name in (*_AXES, *_SINGLE) if name in given and name not in used]
    if unused:
        flags = ", ".join(f"--{name.replace('_', '-')}" for name in unused)
        models = ", ".join(search.name for search in searches) + " on nodes" * (unit == "node")
        if any(search.learner.iterative for search in searches):
            raise InputError(f"{flags} would have no effect on {models}; leave that out")
        note(f"{models} is no network, and has no {flags}")
