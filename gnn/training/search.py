"""What a protocol chooses among for one model, and the tasks that score and fit a choice."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from gnn.data.splits import Split
from gnn.learners.learner import Grid, Learner, Task
from gnn.learners.settings import KernelSettings, Schedule, grid_axes
from gnn.learners.workspace import Workspace
from gnn.training.folders.folder import model_folder
from gnn.training.folders.manifest import StoredRun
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

    def scoring_tasks(self, fold: int, split: Split) -> list[Task]:
        """Their `scored` curves, end to end, hold the score of each candidate."""
        parts = {"search": self.grid}
        if self.learner.iterative:
            parts = {f"setting-{place}": (point,) for place, point in enumerate(self.grid)}
        return [
            Task(f"{self.folder}/{name}-fold-{fold}", self.learner, part, split, fold)
            for name, part in parts.items()
        ]

    def choice(self, candidate: int) -> Choice:
        if not self.learner.iterative:
            return Choice(self.grid[candidate], None)
        point, epoch = divmod(candidate, self.grid[0].epochs)
        return Choice(self.grid[point], epoch + 1)

    def final_task(self, choice: Choice, fold: int, split: Split, repeat: int) -> Task:
        point: Any = choice.settings
        point = replace(point, epochs=choice.epoch) if choice.epoch else point
        name = f"{self.folder}/final-{repeat}-fold-{fold}"
        return Task(name, self.learner, (point,), split, fold, repeat)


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
        name = learner.model if isinstance(learner.model, str) else learner.model.name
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
