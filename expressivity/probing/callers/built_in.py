"""Our own networks, as models that give other rows than their scores for whole graphs."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from gnn.data.batch import GraphBatch
from gnn.models.heads import StateReader
from gnn.models.network import GraphNetwork


class Reading(nn.Module):
    """Gives what `read` takes from a network on a batch."""

    def __init__(self, network: nn.Module, read: Callable[[Any, GraphBatch], Any]) -> None:
        super().__init__()
        self.network, self.read = network, read

    def forward(
        self,
        x: Tensor,
        edge_index: Tensor,
        batch: Tensor,
        num_graphs: int,
        edge_attr: Tensor | None = None,
    ) -> Any:
        return self.read(self.network, GraphBatch(x, edge_index, batch, num_graphs, edge_attr))


def with_node_rows(module: nn.Module) -> nn.Module:
    """Of our own networks, the last layer's states, or the scores of one trained on nodes."""
    if isinstance(module, GraphNetwork):
        return Reading(module, lambda network, batch: network.node_states(**vars(batch))[-1])
    if isinstance(module, StateReader):
        return Reading(module, lambda network, batch: network(batch, torch.arange(len(batch.x))))
    return module
