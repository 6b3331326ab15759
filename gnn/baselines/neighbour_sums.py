"""Each node's sum over its neighbours, without a row for every arc. Dense graphs have many."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from wl.arrays import offsets
from wl.inputs import Ints

Bags = tuple[Tensor, Tensor]  # the rows to add, and where each sum's stretch of them starts


class NeighbourSums:
    """
    >>> sums = NeighbourSums(torch.tensor([[0, 1, 2], [2, 2, 0]]), 3)
    >>> sums(torch.tensor([[1.0], [2.0], [4.0]])).flatten().tolist()
    [4.0, 0.0, 3.0]
    """

    def __init__(self, edge_index: Tensor, nodes: int) -> None:
        sources, destinations = edge_index.cpu().numpy()
        self.along = _bags(sources, destinations, nodes, edge_index.device)
        self.against = _bags(destinations, sources, nodes, edge_index.device)

    def __call__(self, rows: Tensor) -> Tensor:
        sums: Tensor = _Summed.apply(rows, self.along, self.against)  # type: ignore[no-untyped-call]
        return sums


def _bags(members: Ints, owners: Ints, nodes: int, device: torch.device) -> Bags:
    # NumPy sorts narrow whole numbers in linear time.
    order = owners.astype(np.min_scalar_type(nodes)).argsort(kind="stable")
    starts = offsets(np.bincount(owners, minlength=nodes))[:-1]
    return torch.from_numpy(members[order]).to(device), torch.from_numpy(starts).to(device)


class _Summed(torch.autograd.Function):
    """The gradient is the same sum against the arcs. torch's own would sort them in each layer."""

    @staticmethod
    def forward(context: Any, rows: Tensor, along: Bags, against: Bags) -> Tensor:
        context.bags = against, along
        return nn.functional.embedding_bag(along[0], rows.detach(), along[1], mode="sum")

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        return _Summed.apply(gradients[0].contiguous(), *context.bags), None, None  # type: ignore[no-untyped-call]
