"""What a protocol chooses among for one model, and the tasks that score and fit a choice."""

import re
from dataclasses import dataclass, replace

from gnn.training.folds import Split
from gnn.training.loop import NetworkTask
from gnn.training.networks import Model
from gnn.training.results import Choice
from gnn.training.settings import KernelSettings, Settings
from gnn.training.svm import KERNEL, KernelTask
from gnn.training.tasks import Task


@dataclass(frozen=True)
class NetworkSearch:
    """The candidates are each grid point at each epoch."""

    name: str
    position: int  # among the run's models
    model: Model
    grid: tuple[Settings, ...]
    retrainings = 3

    @property
    def tasks_per_fold(self) -> int:
        return len(self.grid)

    @property
    def _folder(self) -> str:
        return f"{self.position}-{re.sub(r'[^A-Za-z0-9]+', '-', self.name)[-60:].strip('-')}"

    def scoring_tasks(self, fold: int, split: Split) -> list[Task]:
        """Their `scored` curves, end to end, hold the accuracy of each candidate."""
        return [
            NetworkTask(f"{self._folder}/setting-{point}-fold-{fold}", self.model, at, split, fold)
            for point, at in enumerate(self.grid)
        ]

    def choice(self, candidate: int) -> Choice:
        point, epoch = divmod(candidate, self.grid[0].epochs)
        return Choice(self.grid[point], epoch + 1)

    def final_task(self, choice: Choice, fold: int, split: Split, repeat: int) -> Task:
        assert isinstance(choice.settings, Settings) and choice.epoch is not None
        name = f"{self._folder}/final-{repeat}-fold-{fold}"
        settings = replace(choice.settings, epochs=choice.epoch)
        return NetworkTask(name, self.model, settings, split, fold, repeat)


@dataclass(frozen=True)
class KernelSearch:
    """The candidates are the grid points."""

    position: int
    grid: tuple[KernelSettings, ...]
    name = KERNEL
    retrainings = 1  # nothing in it is random
    tasks_per_fold = 1

    def scoring_tasks(self, fold: int, split: Split) -> list[Task]:
        name = f"{self.position}-{KERNEL}/search-fold-{fold}"
        return [KernelTask(name, self.grid, split, self.grid[-1].rounds)]

    def choice(self, candidate: int) -> Choice:
        return Choice(self.grid[candidate], None)

    def final_task(self, choice: Choice, fold: int, split: Split, repeat: int) -> Task:
        assert isinstance(choice.settings, KernelSettings)
        name = f"{self.position}-{KERNEL}/final-{repeat}-fold-{fold}"
        return KernelTask(name, (choice.settings,), split, self.grid[-1].rounds, final=True)


Search = NetworkSearch | KernelSearch
