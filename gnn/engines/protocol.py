"""What the training loop asks of an engine, and what it hands one."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

import numpy as np
from numpy.typing import NDArray

from wl.graphs import Graphs

if TYPE_CHECKING:
    from torch import Tensor


@dataclass(frozen=True, eq=False)
class EncodedGraphs:
    """Graphs with their input features. Engines keep what they derive from one while it lives."""

    graphs: Graphs
    in_features: int
    # [N]: the one-hot column of each node, or -1 for a row of zeros. None with `attributes`.
    columns: NDArray[np.int32] | None = None
    attributes: NDArray[np.float64] | None = None  # [N, in_features]

    def rows(self, nodes: NDArray[np.int64]) -> NDArray[np.generic]:
        """[len(nodes), in_features]: the input vectors of those nodes."""
        if self.columns is None:
            assert self.attributes is not None
            return self.attributes[nodes]
        one_hot: NDArray[np.bool_] = self.columns[nodes, None] == np.arange(self.in_features)
        return one_hot


class Engine(Protocol):
    """Trains one module in place with Adam, and evaluates it."""

    name: str  # "compiled", "per-colour" or "per-node"

    def train_epoch(
        self, batches: NDArray[np.int64], classes: NDArray[np.int64], rate: float, seed: int
    ) -> float:
        """Take a step for each row of graph numbers in `batches`; return the mean loss.

        `classes` has the same shape as `batches`. `seed` alone decides the dropout, so that a
        resumed run needs no random state.
        """

    def scores(self, graphs: NDArray[np.int64]) -> NDArray[np.float64]:
        """[len(graphs), classes]: the class scores in evaluation mode."""

    def optimiser_state(self) -> dict[str, "Tensor"]:
        """With the module's `state_dict`, all that a checkpoint needs."""

    def load_optimiser_state(self, state: dict[str, "Tensor"]) -> None: ...
