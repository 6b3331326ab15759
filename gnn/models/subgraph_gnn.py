"""A node-marking subgraph network, with no messages between the copies."""

import torch
from torch import Tensor, nn

from gnn.aggregators import Aggregator
from gnn.models.network import GraphNetwork, LayerFactory
from gnn.models.pairs import Pairs, edge_gate, pooled_by
from gnn.models.perceptron import Perceptron
from gnn.models.wiring import Rows


class SubgraphLayer(nn.Module):
    """h_uv <- MLP([h_uv, sum of h_uw over N(v)]): a round of `subgraph-wl`."""

    def __init__(self, in_features: int, hidden: int, edge_features: int) -> None:
        super().__init__()
        self.update = Perceptron(2 * in_features, hidden, 2)
        # No BatchNorm: all copies may read alike, and then have no variance to divide by.
        self.of_copy = Perceptron(hidden, hidden, 1, normalised=False)
        self.gate = edge_gate(edge_features, in_features)

    def forward(self, states: Tensor, pairs: Pairs, pool: Aggregator) -> tuple[Tensor, Tensor]:
        """The pairs' states [P, hidden], and each copy's readout [N, hidden]."""
        heard = pairs.heard(pairs.within_rows, states, self.gate)
        states = self.update(torch.cat([states, heard], dim=1))
        return states, self.of_copy(pooled_by(pool, states, pairs.first, len(pairs.diagonal)))


class SubgraphNetwork(GraphNetwork):
    """Runs on a copy of the graph for each node u, with u marked. Its readout is u's state."""

    def _layer(self, factory: LayerFactory, number: int, width: int) -> nn.Module:
        return factory(width + (number == 0), self.hidden)

    def _states(self, batch: Rows) -> list[Tensor]:
        pairs, states = Pairs(batch, self.edge_features), [batch.x]
        marks = (pairs.first == pairs.second).to(batch.x.dtype)
        rows = torch.cat([batch.x[pairs.second], marks[:, None]], dim=1)
        for layer in self.layers:
            rows, copies = layer(rows, pairs, self.pool)
            states.append(copies)
        return states
