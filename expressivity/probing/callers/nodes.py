"""Our own networks, as models that give a row for each node."""

import torch
from torch import Tensor, nn

from gnn.data.batch import GraphBatch
from gnn.models.heads import StateReader
from gnn.models.network import GraphNetwork


class NodeRows(nn.Module):
    """A built-in network's states in its last layer, or the scores of one trained on nodes."""

    def __init__(self, network: GraphNetwork | StateReader) -> None:
        super().__init__()
        self.network = network

    def forward(
        self,
        x: Tensor,
        edge_index: Tensor,
        batch: Tensor,
        num_graphs: int,
        edge_attr: Tensor | None = None,
    ) -> Tensor:
        graphs = GraphBatch(x, edge_index, batch, num_graphs, edge_attr)
        if isinstance(self.network, GraphNetwork):
            return self.network.node_states(**vars(graphs))[-1]
        scores: Tensor = self.network(graphs, torch.arange(len(x)))
        return scores


def without_node_rows(module: nn.Module) -> nn.Module:
    """What `with_node_rows` was given."""
    return module.network if isinstance(module, NodeRows) else module


def with_node_rows(module: nn.Module) -> nn.Module:
    """The module itself, unless it is one of our own."""
    return NodeRows(module) if isinstance(module, GraphNetwork | StateReader) else module
