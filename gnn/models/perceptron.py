"""The learned map inside a layer, for rows that may each stand for many nodes."""

import torch
from torch import Tensor, nn


class BatchNorm(nn.BatchNorm1d):
    """Batch normalisation in which row i counts `counts[i]` times.

    Where torch refuses a batch of one node, this normalises it and keeps the running statistics.
    """

    running_mean: Tensor
    running_var: Tensor
    num_batches_tracked: Tensor
    momentum: float

    def forward(self, input: Tensor, counts: Tensor | None = None) -> Tensor:
        if not self.training or (counts is None and len(input) > 1):
            return super().forward(input)
        counts = input.new_ones(len(input)) if counts is None else counts
        nodes = counts.sum()
        shares = counts / nodes
        mean = shares @ input
        centred = input - mean
        variance = shares @ centred.square()
        if nodes > 1:
            with torch.no_grad():
                self.running_mean.lerp_(mean, self.momentum)
                self.running_var.lerp_(variance * nodes / (nodes - 1), self.momentum)
                self.num_batches_tracked += 1
        return centred * (variance + self.eps).rsqrt() * self.weight + self.bias


class Perceptron(nn.Sequential):
    """`depth` stages of Linear, BatchNorm and ReLU."""

    def __init__(self, in_features: int, hidden: int, depth: int, normalised: bool = True) -> None:
        super().__init__()
        for stage in range(depth):
            self.append(nn.Linear(hidden if stage else in_features, hidden))
            if normalised:
                self.append(BatchNorm(hidden))
            self.append(nn.ReLU())

    def forward(self, input: Tensor, counts: Tensor | None = None) -> Tensor:
        for part in self:
            input = part(input, counts) if isinstance(part, BatchNorm) else part(input)
        return input
