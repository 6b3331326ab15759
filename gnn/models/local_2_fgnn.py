"""A sparse folklore network (Zhang et al., 2024)."""

import torch
from torch import Tensor, nn

from gnn.models.pairs import Pairs
from gnn.models.perceptron import Perceptron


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
