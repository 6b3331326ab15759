"""The data of a run, and what a worker derives from it once for all its tasks."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from torch import nn

from gnn.engines import Engine
from gnn.learners.examples import Examples
from gnn.models.heads import Body
from gnn.objectives.objective import Codes, Objective, Reals
from wl.features import Encoding
from wl.graphs import Graphs
from wl.inputs import EncodedGraphs, Ints

Derived = TypeVar("Derived")

VALIDATION_LOSS = "validation loss"  # a curve that the authors' procedure does without


@dataclass(eq=False)
class Workspace:
    graphs: Graphs
    encoding: Encoding
    examples: Examples
    objective: Objective
    codes: Codes = field(default_factory=lambda: np.empty(0))  # prediction has no targets
    seed: int = 0
    engine: str = "auto"
    device: str = "cpu"
    running_statistics: bool = False  # whether BatchNorm keeps the paper's moving averages
    early_format: bool = False  # the run's folder is of version 1 or 2, whose networks differed
    _latest: tuple[Hashable, Any] | None = field(default=None, init=False)

    def __getstate__(self) -> dict[str, Any]:
        """What was derived stays behind; each worker derives its own."""
        return vars(replace(self))

    @cached_property
    def encoded(self) -> EncodedGraphs:
        """One object for the whole run, since the engines key their tables on it."""
        return self.encoding.encode(self.graphs)

    @property
    def units(self) -> int:
        """How many graphs or nodes there are, with a target or without."""
        return len(self.graphs) if self.examples.unit == "graph" else self.graphs.num_nodes

    def derived(self, key: Hashable, derive: Callable[[], Derived]) -> Derived:
        """Only the latest is kept: tasks come model by model, and Gram matrices are large."""
        if self._latest is None or self._latest[0] != key:
            self._latest = None
            self._latest = key, derive()
        value: Derived = self._latest[1]
        return value

    def sample(self) -> "Workspace":
        """The largest graph alone, on which a model can be tried quickly."""
        return replace(self, graphs=self.graphs[int(self.graphs.sizes.argmax())])

    def with_head(self, body: Body) -> nn.Module:
        return self.examples.network(body, self.encoded, self.objective.outputs)

    def make_engine(self, network: nn.Module, kind: str) -> Engine:
        return self.examples.engine(network, self.encoded, kind, self.device, self.objective)

    def best(self, scores: Reals) -> int:
        """The place of the first best. Early runs compared 12 decimals, whatever the unit."""
        return self.objective.best(scores.round(12) if self.early_format else scores)

    def best_candidate(self, curves: Mapping[str, Reals]) -> int:
        """The place of the best score on validation; among equals, that with the least loss there.

        A small validation set is often all right after one epoch, long before training is done.
        """
        scored = curves["scored"][~np.isnan(curves["scored"])]
        first = self.best(scored)
        if VALIDATION_LOSS not in curves:
            return first
        equals = np.flatnonzero(scored == scored[first])
        return int(equals[curves[VALIDATION_LOSS][equals].argmin()])

    def bound(self, ties: Ints, examples: Ints) -> float:
        """The best score on `examples` when those with one number in `ties` look alike."""
        return self.objective.bound(ties[examples], self.codes[examples])
