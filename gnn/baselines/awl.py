"""Ivanov and Burnaev, "Anonymous Walk Embeddings" (2018), in its feature-based form.

A graph is the distribution of its anonymous walks of one length, whatever its labels. A support
vector machine reads it through the kernel exp(-|a - b|^2 / sigma).

Departures: Table 1 quotes the better of this form and a learned embedding of the walks, which is
not built. The grid is smaller than the authors', and has only this one of their three kernels.
"""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.metrics.pairwise import euclidean_distances

from gnn.baselines.network import require_whole_graphs
from gnn.baselines.walks import anonymous_walks, distributions
from gnn.learners import machines
from gnn.learners.learner import Grid, Member
from gnn.learners.settings import Axes
from gnn.learners.support_vectors import Kernel, SupportVectorLearner
from gnn.learners.workspace import Workspace
from gnn.objectives.objective import Reals
from wl.graphs import Graphs

AWL = "awl"


@dataclass(frozen=True, kw_only=True)
class WalkSettings:
    rounds: int  # the steps of a walk
    sigma: float
    C: float


class WalkLearner(SupportVectorLearner):
    def grid(self, axes: Axes, workspace: Workspace) -> Grid:
        return tuple(
            WalkSettings(rounds=steps, sigma=sigma, C=C)
            for steps in sorted(axes.get("rounds", (3, 5, 7)))
            for sigma in (0.0001, 0.001, 0.01, 0.1, 1.0)
            for C in (0.1, 1.0, 10.0)
        )

    def check(self, grid: Grid, workspace: Workspace) -> None:
        require_whole_graphs(self.model, workspace)
        super().check(grid, workspace)
        for point in grid:
            anonymous_walks(point.rounds)

    def kernel(self, point: WalkSettings, grid: Grid, workspace: Workspace) -> Kernel:
        distances = workspace.derived(AWL, lambda: _distances(workspace.graphs))(point.rounds)
        return Kernel(lambda rows, columns: np.exp(distances[rows][:, columns] / -point.sigma))

    def estimates(
        self, members: Sequence[Member], remembered: Graphs | None, workspace: Workspace
    ) -> list[Reals]:
        assert remembered is not None
        distances = _distances(workspace.graphs, remembered)
        by_member = []
        for member in members:
            settings, weights = member.settings, member.weights
            kernel = np.exp(distances(settings.rounds) / -settings.sigma)
            sums = kernel @ weights["coefficients"].T + weights["intercepts"]
            by_member.append(machines.estimates(sums, weights, workspace.objective))
        return by_member


def _distances(*collections: Graphs) -> Callable[[int], Reals]:
    """For a length of walk, the squared distances within one collection, or between two."""

    @functools.cache
    def at(steps: int) -> Reals:
        rows = (distributions(graphs, steps) for graphs in collections)
        return np.asarray(euclidean_distances(*rows, squared=True))

    return at
