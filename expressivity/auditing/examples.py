"""A model that passes 1-WL, to audit or to start from.

expressivity audit expressivity.auditing.examples:GINWithTriangles
"""

import torch
from torch import Tensor, nn

from gnn.models import build

__all__ = ["GINWithTriangles"]


class GINWithTriangles(nn.Module):
    """GIN with one more input feature: the number of triangles through each node.

    Message passing cannot count triangles, so this splits a hexagon from two triangles.

    Args:
        in_features, num_classes: The widths of the input and of the output.
        rounds: The number of layers.
    """

    def __init__(self, in_features: int, num_classes: int = 8, rounds: int = 3) -> None:
        super().__init__()
        self.gin = build("gin-eps", in_features + 1, num_classes, rounds=rounds)

    def forward(self, x: Tensor, edge_index: Tensor, batch: Tensor | None = None) -> Tensor:
        adjacency = torch.sparse_coo_tensor(
            edge_index, x.new_ones(edge_index.shape[1]), (len(x), len(x)), check_invariants=True
        )
        dense = adjacency.to_dense()
        triangles = ((adjacency @ dense) * dense).sum(dim=1, keepdim=True) / 2
        scores: Tensor = self.gin(torch.cat([x, triangles], dim=1), edge_index, batch)
        return scores
