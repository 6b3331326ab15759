"""One source of dropout for every engine, so that they can be compared step by step."""

import numpy as np
from numpy.typing import NDArray

from gnn.models import GraphNetwork


def dropout_factors(
    model: GraphNetwork, batches: NDArray[np.int64], seed: int
) -> NDArray[np.float64]:
    """[steps, rounds + 1, graphs, classes]: 0 for a dropped score, 1 / (1 - p) for a kept one."""
    steps, graphs = batches.shape
    shape = (steps, model.rounds + 1, graphs, model.num_classes)
    kept = np.random.default_rng(seed).random(shape) >= model.dropout
    return kept.astype(np.float64) / (1 - model.dropout)
