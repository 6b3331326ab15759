"""BatchNorm and ReLU, forward and backward, on rows `z` [R, W] that stand for `counts` [R] nodes.

`z` leaves out the linear map's bias, which BatchNorm removes. A stage keeps its per-column numbers
in the rows of `learned` [3, W], `running` [2, W] and `norm` [7, W].
"""

from gnn.engines.compiled.kernels import step_kernel
from gnn.engines.compiled.lanes import (
    Reals,
    filled,
    if_greater,
    lane_count,
    load,
    square_root,
    store,
)
from gnn.engines.statistics import CONSTANT

BIAS, GAMMA, BETA = range(3)
RUNNING_MEAN, RUNNING_VARIANCE = range(2)
MEAN, SQUARES, INVERSE_STD, SCALE, SHIFT, GRADIENT_SUM, GRADIENT_MOMENT = range(7)
NORM_ROWS = 7


@step_kernel
def add_moments(z: Reals, counts: Reals, seen: float, norm: Reals) -> float:
    """Merge these rows into the mean and squared deviations of `seen` nodes; return the new count.

    Deviations are taken from the first row, then from these rows' own mean (Chan's update), so
    nothing cancels in float32 and equal rows have a variance of exactly zero.
    """
    nodes = 0.0
    for r in range(len(z)):
        nodes += counts[r]
    for c in range(0, z.shape[1], lane_count(z)):
        origin = load(z, 0, c)
        offset = squares = filled(z, 0)
        for r in range(len(z)):
            offset += (load(z, r, c) - origin) * counts[r]
        mean = origin + offset * (1 / nodes)
        for r in range(len(z)):
            deviation = load(z, r, c) - mean
            squares += deviation * counts[r] * deviation
        gap, share = mean - load(norm, MEAN, c), nodes / (seen + nodes)
        store(norm, MEAN, c, load(norm, MEAN, c) + gap * share)
        store(norm, SQUARES, c, load(norm, SQUARES, c) + squares + gap * gap * (seen * share))
    return seen + nodes


@step_kernel
def use_batch_moments(
    learned: Reals, running: Reals, nodes: float, eps: float, momentum: float, norm: Reals
) -> None:
    for c in range(0, norm.shape[1], lane_count(norm)):
        squares = load(norm, SQUARES, c)
        inverse_std = 1 / square_root(squares / max(nodes, 1.0) + eps)
        store(norm, INVERSE_STD, c, inverse_std)
        store(norm, SCALE, c, inverse_std * load(learned, GAMMA, c))
        store(norm, SHIFT, c, load(learned, BETA, c))
        if nodes > 1:
            mean, variance = load(running, RUNNING_MEAN, c), load(running, RUNNING_VARIANCE, c)
            mean += (load(norm, MEAN, c) + load(learned, BIAS, c) - mean) * momentum
            variance += (squares / (nodes - 1) - variance) * momentum
            store(running, RUNNING_MEAN, c, mean)
            store(running, RUNNING_VARIANCE, c, variance)


@step_kernel
def store_moments(learned: Reals, running: Reals, nodes: float, norm: Reals) -> None:
    """As `gnn.engines.statistics.measuring` does for a torch module."""
    for c in range(0, norm.shape[1], lane_count(norm)):
        mean = load(norm, MEAN, c) + load(learned, BIAS, c)
        variance, rounding = load(norm, SQUARES, c) / max(nodes, 1.0), (mean * mean + 1) * CONSTANT
        store(running, RUNNING_MEAN, c, mean)
        store(running, RUNNING_VARIANCE, c, if_greater(variance, rounding, variance, 1))


@step_kernel
def use_running_moments(learned: Reals, running: Reals, eps: float, norm: Reals) -> None:
    for c in range(0, norm.shape[1], lane_count(norm)):
        std = square_root(load(running, RUNNING_VARIANCE, c) + eps)
        store(norm, MEAN, c, load(running, RUNNING_MEAN, c) - load(learned, BIAS, c))
        store(norm, SCALE, c, load(learned, GAMMA, c) / std)
        store(norm, SHIFT, c, load(learned, BETA, c))


@step_kernel
def use_bias_alone(learned: Reals, norm: Reals) -> None:
    for c in range(0, norm.shape[1], lane_count(norm)):
        store(norm, SCALE, c, 1)
        store(norm, SHIFT, c, load(learned, BIAS, c))


@step_kernel
def activate(z: Reals, norm: Reals, out: Reals) -> None:
    for c in range(0, z.shape[1], lane_count(z)):
        mean, scale, shift = load(norm, MEAN, c), load(norm, SCALE, c), load(norm, SHIFT, c)
        for r in range(len(z)):
            y = (load(z, r, c) - mean) * scale + shift
            store(out, r, c, if_greater(0, y, 0, y))  # this way round, NaN stays NaN


@step_kernel
def relu_backward(z: Reals, norm: Reals, incoming: Reals, out: Reals) -> None:
    """Pass the gradient through the ReLU, and add to the two sums that BatchNorm's needs."""
    for c in range(0, z.shape[1], lane_count(z)):
        mean, scale, shift = load(norm, MEAN, c), load(norm, SCALE, c), load(norm, SHIFT, c)
        total = moment = filled(z, 0)
        for r in range(len(z)):
            centred = load(z, r, c) - mean
            gradient = if_greater(centred * scale + shift, 0, load(incoming, r, c), 0)
            store(out, r, c, gradient)
            total += gradient
            moment += gradient * centred
        store(norm, GRADIENT_SUM, c, load(norm, GRADIENT_SUM, c) + total)
        store(norm, GRADIENT_MOMENT, c, load(norm, GRADIENT_MOMENT, c) + moment)


@step_kernel
def norm_backward(z: Reals, shares: Reals, norm: Reals, gradient: Reals) -> None:
    """Pass `gradient` [R, W] through BatchNorm in place; `shares` [R] is counts / nodes.

    A row's gradient is the sum over its nodes, so only the batch-wide terms are weighted.
    """
    for c in range(0, z.shape[1], lane_count(z)):
        mean, scale, total = load(norm, MEAN, c), load(norm, SCALE, c), load(norm, GRADIENT_SUM, c)
        inverse_std = load(norm, INVERSE_STD, c)
        slope = load(norm, GRADIENT_MOMENT, c) * inverse_std * inverse_std
        for r in range(len(z)):
            common = ((load(z, r, c) - mean) * slope + total) * shares[r]
            store(gradient, r, c, (load(gradient, r, c) - common) * scale)


@step_kernel
def learned_backward(norm: Reals, normalised: bool, gradient: Reals) -> None:
    """Fill the `gradient` [3, W] of `learned`. A bias before BatchNorm has none."""
    for c in range(0, norm.shape[1], lane_count(norm)):
        store(gradient, BETA if normalised else BIAS, c, load(norm, GRADIENT_SUM, c))
        store(gradient, GAMMA, c, load(norm, GRADIENT_MOMENT, c) * load(norm, INVERSE_STD, c))
