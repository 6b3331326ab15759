"""What training asks of a model, whatever its kind."""

import time
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from torch import nn

from gnn.data.splits import Split
from gnn.learners.isolation import isolated
from gnn.learners.record import Arrays, Record
from gnn.learners.settings import Axes
from gnn.learners.workspace import Workspace
from gnn.models.user_model import UserModel
from gnn.objectives.objective import Reals
from wl.errors import InputError
from wl.graphs import Graphs

Model = str | UserModel
Grid = tuple[Any, ...]  # of a learner's own `settings_type`


@dataclass(frozen=True, eq=False)
class Member:
    """One fitted model."""

    settings: Any
    weights: Arrays


@dataclass(frozen=True, eq=False)
class Task:
    """Fit a learner to one split, at each point of `grid`."""

    name: str  # unique in the run; the path of its file
    learner: "Learner"
    grid: Grid
    split: Split
    fold: int = 0
    repeat: int = 0  # 0 in a search; from 1 where settings that were chosen are fitted again

    def run(self, workspace: Workspace, record: Record | None, seconds: float) -> Record:
        """Go on from `record` for about so many seconds."""
        with isolated():
            began = time.process_time()
            advanced = self.learner.advance(self, workspace, record, time.monotonic() + seconds)
            earlier = record.seconds if record else 0.0
            return replace(advanced, seconds=earlier + time.process_time() - began)


@dataclass(frozen=True)
class Learner(ABC):
    model: Any  # a `Model`
    settings_type: type[Any]  # a frozen dataclass of plain values, which a run folder stores

    # Whether it trains for `epochs` from a random start, one grid point a task. If not, one task
    # scores the whole grid, and a second fits the point that was chosen.
    iterative: ClassVar[bool]

    @abstractmethod
    def grid(self, axes: Axes, workspace: Workspace) -> Grid: ...

    @abstractmethod
    def check(self, grid: Grid, workspace: Workspace) -> None:
        """What would fail in the first task fails now, before the other models' hours."""

    @abstractmethod
    def advance(
        self, task: Task, workspace: Workspace, record: Record | None, deadline: float
    ) -> Record:
        """Take one step at least, and more until finished or `time.monotonic()` is `deadline`."""

    @abstractmethod
    def estimates(
        self, members: Sequence[Member], remembered: Graphs | None, workspace: Workspace
    ) -> list[Reals]:
        """Each member's probabilities or values [examples, outputs] on the workspace's graphs."""

    def reads_edge_features(self, in_features: int) -> bool:
        return False

    def fingerprint(self, workspace: Workspace) -> Mapping[str, Any]:
        """What the numbers depend on, beside the settings and the data."""
        return {}

    def remembered(self, workspace: Workspace) -> Graphs | None:
        """The graphs of the run, if prediction compares new ones with them."""
        return None

    def restore(self, member: Member, workspace: Workspace) -> nn.Module:
        """The fitted model as a torch module, in evaluation mode."""
        raise InputError(f"{self.model} is not a network")
