"""A network on pairs of nodes, after Maron et al., "Provably Powerful Graph Networks" (2019)."""

import torch
from torch import Tensor, nn

from gnn.models.pairs import PairNetwork, Pairs
from gnn.models.perceptron import Perceptron


class FolkloreNetwork(PairNetwork):
    """A node's state is that of the pair (v, v), which hears from the whole graph."""

    def _of_nodes(self, rows: Tensor, pairs: Pairs) -> Tensor:
        return rows[pairs.diagonal]


class FolkloreLayer(nn.Module):
    """h_uv <- MLP([h_uv, sum over w of f(h_uw) g(h_wv)]): one round of `2-fwl`."""

    def __init__(self, in_features: int, hidden: int, edge_features: int) -> None:
        """The arcs' features need no weights here: they are in the states of their pairs."""
        super().__init__()
        self.left = Perceptron(in_features, hidden, 1)
        self.right = Perceptron(in_features, hidden, 1)
        self.update = Perceptron(in_features + hidden, hidden, 1)

    def forward(self, states: Tensor, pairs: Pairs) -> Tensor:
        walks = _product(self.left(states), self.right(states), pairs)
        result: Tensor = self.update(torch.cat([states, walks], dim=1))
        return result


def _product(left: Tensor, right: Tensor, pairs: Pairs) -> Tensor:
    """[P, C]: for each channel and pair (u, v), the sum over w of left[u, w] right[w, v]."""
    if not pairs.blocks:
        return left
    rows = [graphs * size**2 for graphs, size in pairs.blocks]
    products = [
        torch.einsum(
            "guwc,gwvc->guvc",
            a.reshape(graphs, size, size, -1),
            b.reshape(graphs, size, size, -1),
        ).flatten(0, 2)
        for (graphs, size), a, b in zip(
            pairs.blocks, left.split(rows), right.split(rows), strict=True
        )
    ]
    return torch.cat(products)
