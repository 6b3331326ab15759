"""A subgraph network with messages between the copies (Zhang et al., 2024)."""

import torch
from torch import Tensor, nn

from gnn.models.pairs import Pairs, edge_gate
from gnn.models.perceptron import Perceptron


class LocalLayer(nn.Module):
    """h_uv <- MLP([h_uv, sum of h_wv over N(u), sum of h_uw over N(v)]): a `local-2-wl` round."""

    def __init__(self, in_features: int, hidden: int, edge_features: int) -> None:
        super().__init__()
        self.update = Perceptron(3 * in_features, hidden, 2)
        self.gate = edge_gate(edge_features, in_features)

    def forward(self, states: Tensor, pairs: Pairs) -> Tensor:
        ways = pairs.within_columns, pairs.within_rows
        heard = [pairs.heard(messages, states, self.gate) for messages in ways]
        result: Tensor = self.update(torch.cat([states, *heard], dim=1))
        return result
