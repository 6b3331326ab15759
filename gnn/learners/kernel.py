"""The baseline of Table 1: a support vector machine on the Weisfeiler-Lehman subtree kernel."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

import wl
from gnn.learners import machines
from gnn.learners.learner import Grid, Member
from gnn.learners.settings import Axes, KernelSettings
from gnn.learners.support_vectors import Kernel, SupportVectorLearner
from gnn.learners.workspace import Workspace
from gnn.objectives.objective import Reals
from wl.errors import InputError
from wl.graphs import Graphs
from wl.inputs import Ints
from wl.subtrees.gram import products

KERNEL = "wl-kernel"


class KernelLearner(SupportVectorLearner):
    def grid(self, axes: Axes, workspace: Workspace) -> Grid:
        """Rounds 1 to 6 unless given, both scalings, and C from 0.001 to 1000 by decades."""
        return tuple(
            KernelSettings(rounds=rounds, normalize=normalize, C=10.0**exponent)
            for rounds in sorted(axes.get("rounds", range(1, 7)))
            for normalize in (True, False)
            for exponent in range(-3, 4)
        )

    def check(self, grid: Grid, workspace: Workspace) -> None:
        if workspace.encoding.kind == "attributes":
            raise InputError(
                f"{KERNEL} counts discrete labels, so it cannot use attribute features"
            )
        super().check(grid, workspace)

    def kernel(self, point: KernelSettings, grid: Grid, workspace: Workspace) -> Kernel:
        grams = workspace.derived(KERNEL, lambda: _Grams(workspace))
        gram = grams.of(point.rounds, grid[-1].rounds)
        mean_diagonal = float(gram.diagonal().mean())
        return Kernel(
            partial(_block, gram, _norms(gram.diagonal(), point.normalize, mean_diagonal)),
            partial(grams.ties, point.rounds),
            {"mean_diagonal": np.array(mean_diagonal)},
        )

    def estimates(
        self, members: Sequence[Member], remembered: Graphs | None, workspace: Workspace
    ) -> list[Reals]:
        assert remembered is not None
        rounds = max(member.settings.rounds for member in members)
        both = Graphs.concatenate([remembered, self.remembered(workspace)])
        refinement = wl.refine(both, rounds)
        counts = [
            workspace.examples.histograms(refinement, depth).astype(np.float64)
            for depth in range(rounds + 1)
        ]
        by_member = []
        for member in members:
            settings, weights = member.settings, member.weights
            known = weights["coefficients"].shape[1]
            features = sparse.hstack(counts[: settings.rounds + 1], format="csr")
            diagonal = features.power(2).sum(axis=1)
            norm = _norms(diagonal, settings.normalize, float(weights["mean_diagonal"]))
            features = sparse.diags_array(1 / norm) @ features
            # The kernel is a dot product, so each machine is one plane in feature space.
            planes = features[:known].T @ weights["coefficients"].T
            decisions = features[known:] @ planes + weights["intercepts"]
            by_member.append(machines.estimates(decisions, weights, workspace.objective))
        return by_member


class _Grams:
    """The Gram matrix of rounds 0..h for each h, each from the one before."""

    def __init__(self, workspace: Workspace) -> None:
        self.examples, self.graphs = workspace.examples, workspace.encoded.labelled(edges=False)
        self._matrices: list[NDArray[Any]] = []
        self._deepest = -1

    def of(self, rounds: int, deepest: int) -> NDArray[Any]:
        if deepest > self._deepest:
            self._deepest, self._refinement = deepest, wl.refine(self.graphs, deepest)
        while len(self._matrices) <= rounds:
            counts = self.examples.histograms(self._refinement, len(self._matrices))
            gram = products(counts, counts)
            if self._matrices:
                gram += self._matrices[-1]
            # The entries are whole numbers, so a narrow type loses nothing.
            self._matrices.append(gram.astype(np.min_scalar_type(int(gram.diagonal().max()))))
        return self._matrices[rounds]

    def ties(self, rounds: int) -> Ints:
        """For each example, the first with the same features: at distance 0 under the kernel."""
        gram = self._matrices[rounds]
        diagonal = gram.diagonal()
        same = (gram == diagonal) & (diagonal[:, None] == diagonal)
        return np.asarray(same.argmax(axis=1))


def _norms(diagonal: NDArray[Any], normalize: bool, mean_diagonal: float) -> Reals:
    """What to divide each example's row and column of the kernel by."""
    squares = np.maximum(diagonal, 1) if normalize else np.full(len(diagonal), mean_diagonal)
    return np.sqrt(squares.astype(np.float64))


def _block(gram: NDArray[Any], norm: Reals, rows: Ints, columns: Ints) -> Reals:
    block: Reals = gram[rows].take(columns, axis=1) / norm[columns]
    block /= norm[rows, None]
    return block
