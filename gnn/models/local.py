"""The local networks of Zhang et al. (2024), in which a pair hears along the edges at its ends."""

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


class LocalFolkloreLayer(nn.Module):
    """h_uv <- MLP([h_uv, sums of f(h_uw) g(h_wv) over N(u) and N(v)]): a `local-2-fwl` round."""

    def __init__(self, in_features: int, hidden: int, edge_features: int) -> None:
        """The arcs' features need no weights here: they are in the states of their pairs."""
        super().__init__()
        self.left = Perceptron(in_features, hidden, 1)
        self.right = Perceptron(in_features, hidden, 1)
        self.update = Perceptron(in_features + 2 * hidden, hidden, 1)

    def forward(self, states: Tensor, pairs: Pairs) -> Tensor:
        f, g = self.left(states), self.right(states)
        by_u, by_v = pairs.within_columns, pairs.within_rows
        walks = (
            by_u.summed(f.index_select(0, by_u.arc) * g.index_select(0, by_u.source), f),
            by_v.summed(f.index_select(0, by_v.source) * g.index_select(0, by_v.arc), f),
        )
        result: Tensor = self.update(torch.cat([states, *walks], dim=1))
        return result
