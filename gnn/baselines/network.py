"""What the baselines that are networks share: their schedule, and their learner."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from gnn.learners.learner import Grid
from gnn.learners.network import NetworkLearner
from gnn.learners.settings import Axes, Schedule, network_grid
from gnn.learners.workspace import Workspace
from gnn.models.prepared import PreparedNetwork
from wl.errors import InputError

_TRAINING_SHARE = 0.9  # under ten folds


@dataclass(frozen=True, kw_only=True)
class Passes(Schedule):
    """A constant rate. Unless told otherwise, an epoch draws as many graphs as a fold trains on."""

    halves: ClassVar[bool] = False
    epochs: int = 100


class Baseline(PreparedNetwork):
    """Its last step is the linear map `head`."""

    settings_type: ClassVar[type[Passes]]
    settings: Any

    def __init__(self, in_features: int, outputs: int, settings: Any) -> None:
        super().__init__()
        self.settings = settings

    @staticmethod
    def sized_for(workspace: Workspace) -> Mapping[str, Any]:
        """The settings that follow from the graphs, whose targets it must not read."""
        return {}


@dataclass(frozen=True)
class BaselineLearner(NetworkLearner):
    kind: type[Baseline]

    def grid(self, axes: Axes, workspace: Workspace) -> Grid:
        sized = self.kind.sized_for(workspace)
        grid = [replace(point, **sized) for point in network_grid(axes, self.settings_type)]
        if "steps_per_epoch" in axes:
            return tuple(grid)
        graphs = _TRAINING_SHARE * len(workspace.graphs)
        return tuple(replace(p, steps_per_epoch=max(1, int(graphs / p.batch_size))) for p in grid)

    def assemble(self, settings: Passes, workspace: Workspace) -> Baseline:
        return self.kind(workspace.encoded.in_features, workspace.objective.outputs, settings)

    def check(self, grid: Grid, workspace: Workspace) -> None:
        require_whole_graphs(self.model, workspace)
        super().check(grid, workspace)


def require_whole_graphs(model: str, workspace: Workspace) -> None:
    if (unit := workspace.examples.unit) != "graph":
        raise InputError(f"{model} scores whole graphs, not {unit}s")
