"""BatchNorm's statistics for evaluation, measured on the weights as they are."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm

from gnn.models.perceptron import BatchNorm

# A variance up to this share of 1 + mean² is rounding. Dividing by its root, layer after layer,
# would turn rounding into the answer, so such a column is stored with a variance of 1.
CONSTANT = 1e-10


def batch_norms(module: nn.Module) -> dict[str, Any]:
    """By name, the layers that use a batch's statistics in training, so not frozen ones."""
    parts = module.train().named_modules()
    return {name: part for name, part in parts if isinstance(part, _BatchNorm) and part.training}


def add_statistics(norm: Any, dtype: torch.dtype) -> None:
    """Without any, a layer with `track_running_stats=False` would use those of the file."""
    if norm.running_mean is None:
        norm.running_mean = torch.zeros(norm.num_features, dtype=dtype)
        norm.running_var = torch.ones(norm.num_features, dtype=dtype)


@contextmanager
def measuring(module: nn.Module) -> Iterator[None]:
    """In evaluation mode, each BatchNorm first stores the statistics of its input.

    So a layer is measured behind the earlier ones as they will predict, and without dropout. One
    that is called several times ends with the mean over its calls.
    """
    calls: dict[Any, list[Tensor]] = {}

    def measure(norm: Any, given: tuple[Tensor, ...], named: dict[str, Tensor]) -> None:
        if (inputs := [*given, *named.values()])[0].numel():
            calls.setdefault(norm, []).append(_moments(*inputs[: 1 + isinstance(norm, BatchNorm)]))
            _store(norm, calls[norm][-1])

    with ExitStack() as stack:
        for norm in batch_norms(module).values():
            stack.enter_context(norm.register_forward_pre_hook(measure, with_kwargs=True))
        module.eval()
        yield
    for norm, moments in calls.items():
        _store(norm, torch.stack(moments).mean(dim=0))


def _moments(values: Tensor, counts: Tensor | None = None) -> Tensor:
    """[2, C]: the mean and variance of `values` [R, C, ...], whose rows count `counts` times."""
    rows = values.movedim(1, -1).flatten(0, -2)
    counts = rows.new_ones(len(rows)) if counts is None else counts
    shares = counts / counts.sum()
    mean = rows[0] + shares @ (rows - rows[0])  # exact where the rows are equal
    return torch.stack([mean, shares @ (rows - mean).square()])


def _store(norm: Any, moments: Tensor) -> None:
    mean, variance = moments
    norm.running_mean.copy_(mean)
    norm.running_var.copy_(variance.where(variance > CONSTANT * (1 + mean.square()), 1))
