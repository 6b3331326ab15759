"""The engine for nodes and links, whose every step sees the whole graph."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from gnn.data.batch import GraphBatch
from gnn.engines.autograd import NodeEngine
from gnn.objectives.objective import Codes, Objective, Reals
from wl.inputs import EncodedGraphs, Ints


class WholeGraphEngine(NodeEngine):
    """Calls `module(batch, nodes)`. `nodes_of` finds the nodes, at random only in training."""

    def __init__(
        self,
        module: nn.Module,
        encoded: EncodedGraphs,
        objective: Objective,
        device: torch.device,
        nodes_of: Callable[[Ints, np.random.Generator | None], Ints],
    ) -> None:
        super().__init__(module, encoded, objective, device)
        self.nodes_of = nodes_of
        self.everything = GraphBatch.of(encoded, None, self.dtype, device)

    def train_epoch(self, batches: Ints, codes: Codes, rate: float, seed: int) -> float:
        self.random = np.random.default_rng(seed)
        return super().train_epoch(batches, codes, rate, seed)

    @torch.no_grad()
    def scores(self, examples: Ints) -> Reals:
        self.module.eval()
        return self._scores(examples, None).cpu().double().numpy()

    def _scores(self, examples: Ints, kept: Tensor | None) -> Tensor:
        nodes = self.nodes_of(examples, self.random if self.module.training else None)
        scores: Tensor = self.module(self.everything, self._whole(nodes))
        return scores
