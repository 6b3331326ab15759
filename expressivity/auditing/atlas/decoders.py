"""The usual ways to score a link, each on the same encoder, which matches 1-WL on nodes."""

from functools import partial

import torch
from torch import Tensor, nn

from expressivity.auditing.atlas.networks import HIDDEN, Convolution, mlp
from gnn.models.factories import Factory

_ENCODER = Convolution("GraphConv")
_JOINS = ("dot", "product", "sum", "difference", "concatenation", "common-neighbours")


class _Decoding(nn.Module):
    def __init__(self, join: str, in_features: int) -> None:
        super().__init__()
        self.join, self.encoder = join, _ENCODER(in_features)
        parts = 2 if join in ("concatenation", "common-neighbours") else 1
        self.score = nn.Identity() if join == "dot" else mlp(parts * HIDDEN, 1)

    def forward(
        self, x: Tensor, edge_index: Tensor, edge_label_index: Tensor, batch: Tensor
    ) -> Tensor:
        states = self.encoder(x, edge_index, batch)
        u, v = states[edge_label_index]
        match self.join:
            case "dot":
                parts = [(u * v).sum(dim=1, keepdim=True)]
            case "product":
                parts = [u * v]
            case "sum":
                parts = [u + v]
            case "difference":
                parts = [(u - v).abs()]
            case "concatenation":
                parts = [u, v]
            case _:
                adjacency = x.new_zeros(len(x), len(x)).index_put(tuple(edge_index), x.new_ones(()))
                first, second = adjacency[edge_label_index]
                parts = [u * v, (first * second) @ states]
        scores: Tensor = self.score(torch.cat(parts, dim=1))
        return scores


class _Marking(nn.Module):
    """The zero-one labelling trick: a graph for each link, with both ends marked, summed."""

    def __init__(self, in_features: int) -> None:
        super().__init__()
        self.encoder = _ENCODER(in_features + 1)

    def forward(
        self, x: Tensor, edge_index: Tensor, edge_label_index: Tensor, batch: Tensor
    ) -> Tensor:
        marks = x.new_zeros(len(x), 1).index_fill(0, edge_label_index.flatten(), 1)
        states = self.encoder(torch.cat([x, marks], dim=1), edge_index, batch)
        return x.new_zeros(int(batch.max()) + 1, HIDDEN).index_add(0, batch, states)


DECODERS: dict[str, Factory] = {f"link-{join}": partial(_Decoding, join) for join in _JOINS}
DECODERS["link-marking"] = partial(_Marking)  # nameless, so that a witness calls it `factory`
