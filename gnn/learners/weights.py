"""A network as the arrays that a run stores. It answers in standardised targets."""

from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gnn.engines.statistics import add_statistics, batch_norms
from gnn.learners.record import Arrays
from gnn.models import GraphNetwork
from gnn.objectives.objective import Reals

Scaling = tuple[Reals, Reals]  # the targets' means and deviations, in float64

SCALING = ("targets.mean", "targets.deviation")


def as_arrays(state: dict[str, Tensor]) -> Arrays:
    return {name: tensor.detach().cpu().numpy().copy() for name, tensor in state.items()}


def as_tensors(arrays: Arrays) -> dict[str, Tensor]:
    return {name: torch.tensor(array) for name, array in arrays.items() if name not in SCALING}


def load_weights(network: nn.Module, weights: Arrays) -> None:
    state = as_tensors(weights)
    for name, norm in batch_norms(network).items():
        if (mean := state.get(f"{name}.running_mean")) is not None:
            add_statistics(norm, mean.dtype)
    network.load_state_dict(state)


def scaling_of(weights: Arrays) -> Scaling | None:
    """Run folders of versions 1 and 2 have none: their heads answer in the targets' units."""
    return (weights[SCALING[0]], weights[SCALING[1]]) if SCALING[0] in weights else None


@torch.no_grad()
def answer_in_target_units(network: nn.Module, mean: Reals, deviation: Reals) -> None:
    """Through the linear heads where float32 can hold the answers, and otherwise in float64."""
    if not np.all((abs(mean) < 1e3 * deviation) & (abs(np.log10(deviation)) < 20)):
        network.register_forward_hook(partial(_rescaled, mean, deviation))
        return
    heads = list(network.heads) if isinstance(network, GraphNetwork) else [network.head]
    for place, head in enumerate(heads):
        assert isinstance(head, nn.Linear)
        head.weight.mul_(head.weight.new_tensor(deviation[:, None]))
        head.bias.mul_(head.bias.new_tensor(deviation))
        head.bias.add_(head.bias.new_tensor(mean * (place == 0)))


def _rescaled(mean: Reals, deviation: Reals, network: Any, given: Any, scores: Tensor) -> Tensor:
    scores = scores.double()
    return scores * scores.new_tensor(deviation) + scores.new_tensor(mean)
