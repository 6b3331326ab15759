"""What the training loop asks of an engine, and what it hands one."""

from typing import TYPE_CHECKING, Protocol

import numpy as np
from numpy.typing import NDArray

from gnn.objectives.objective import Codes

if TYPE_CHECKING:
    from torch import Tensor


class Engine(Protocol):
    """Trains one module in place with Adam, and evaluates it."""

    name: str  # "compiled", "per-colour" or "per-node"

    def train_epoch(
        self, batches: NDArray[np.int64], codes: Codes, rate: float, seed: int
    ) -> float:
        """Take a step for each row of graph numbers in `batches`; return the mean loss.

        `codes` are their encoded targets. `seed` alone decides the dropout, so that a resumed run
        needs no random state.
        """

    def scores(self, graphs: NDArray[np.int64]) -> NDArray[np.float64]:
        """[len(graphs), outputs]: the scores in evaluation mode."""

    def measure_statistics(self, graphs: NDArray[np.int64]) -> None:
        """Give each BatchNorm the statistics of these graphs, taken as one batch."""

    def optimiser_state(self) -> dict[str, "Tensor"]:
        """With the module's `state_dict`, all that a checkpoint needs."""

    def load_optimiser_state(self, state: dict[str, "Tensor"]) -> None: ...
