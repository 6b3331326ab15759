"""The loss, Adam, and the loop that strings the passes together."""

import math

import numpy as np
from numpy.typing import NDArray

from gnn.engines.compiled.assembly import assemble
from gnn.engines.compiled.backward import backward
from gnn.engines.compiled.forward import forward
from gnn.engines.compiled.lanes import (
    Reals,
    if_greater,
    lane_count,
    load,
    square_root,
    step_kernel,
    store,
)
from gnn.engines.compiled.products import clear
from gnn.engines.compiled.records import Design, Parameters, Rows, Tables, Work

# torch.optim.Adam's defaults.
_BETA_1, _BETA_2, _ADAM_EPS = 0.9, 0.999, 1e-8
# Smaller numbers become zero before they turn subnormal, which many processors handle slowly.
_NEGLIGIBLE = 1e-30


@step_kernel
def run_batches(
    design: Design,
    tables: Tables,
    model: Parameters,
    gradient: Parameters,
    moments: Reals,
    rows: Rows,
    work: Work,
    batches: NDArray[np.int64],
    classes: NDArray[np.int64],
    dropout: NDArray[np.float64],
    rate: float,
    steps_before: int,
) -> float:
    """Train on each row of `batches` [steps, B], and return the summed loss.

    With no `classes` it evaluates instead, and leaves the scores in `work.totals`. One entry point
    serves both, since each would take as long to compile.
    """
    training, graphs = len(classes) > 0, batches.shape[1]
    loss = 0.0
    for step in range(len(batches)):
        assemble(tables, batches[step], model.eps, design.mean_readout, rows)
        forward(design, model, rows, graphs, training, work)
        _add_scores(work.scores, model.head_biases, dropout[step], work.totals)
        if training:
            clear(gradient.flat)
            loss += _cross_entropy(work.totals, classes[step], design.classes)
            _spread_gradient(work.totals, dropout[step], work.scores, gradient.head_biases)
            backward(design, model, rows, graphs, work, gradient)
            adam(model.flat, gradient.flat, moments, rate, steps_before + step + 1)
    return loss


@step_kernel
def _add_scores(scores: Reals, biases: Reals, dropout: NDArray[np.float64], totals: Reals) -> None:
    """`totals` [B, C] becomes the sum over depths of what `dropout` [K + 1, B, classes] keeps."""
    depths, graphs, classes = dropout.shape
    for graph in range(graphs):
        for c in range(classes):
            total = 0.0
            for depth in range(depths):
                total += (scores[depth, graph, c] + biases[depth, c]) * dropout[depth, graph, c]
            totals[graph, c] = total


@step_kernel
def _cross_entropy(totals: Reals, wanted: NDArray[np.int64], classes: int) -> float:
    """Return the mean loss, and replace `totals` by its gradient."""
    loss = 0.0
    for graph in range(len(wanted)):
        largest, normaliser = -math.inf, 0.0
        for c in range(classes):
            largest = max(largest, np.float64(totals[graph, c]))
        for c in range(classes):
            normaliser += math.exp(totals[graph, c] - largest)
        loss += math.log(normaliser) + (largest - totals[graph, wanted[graph]])
        for c in range(classes):
            error = math.exp(totals[graph, c] - largest) / normaliser - (c == wanted[graph])
            totals[graph, c] = 0.0 if error * error < _NEGLIGIBLE else error / len(wanted)
    return loss / len(wanted)


@step_kernel
def _spread_gradient(
    totals: Reals, dropout: NDArray[np.float64], scores: Reals, bias_gradient: Reals
) -> None:
    """The gradient of `_add_scores`."""
    depths, graphs, classes = dropout.shape
    for depth in range(depths):
        for graph in range(graphs):
            for c in range(classes):
                scores[depth, graph, c] = totals[graph, c] * dropout[depth, graph, c]
                bias_gradient[depth, c] += scores[depth, graph, c]


@step_kernel
def adam(values: Reals, gradients: Reals, moments: Reals, rate: float, step: int) -> None:
    """Update `values` [1, P] and both `moments` [2, P]; `step` counts from 1."""
    size = rate / (1 - _BETA_1 ** float(step))
    correction = 1 / math.sqrt(1 - _BETA_2 ** float(step))
    for c in range(0, values.shape[1], lane_count(values)):
        gradient = load(gradients, 0, c)
        first = load(moments, 0, c) * _BETA_1 + gradient * (1 - _BETA_1)
        second = load(moments, 1, c) * _BETA_2 + gradient * gradient * (1 - _BETA_2)
        first = if_greater(first, _NEGLIGIBLE, first, if_greater(first, -_NEGLIGIBLE, 0, first))
        second = if_greater(_NEGLIGIBLE, second, 0, second)
        store(moments, 0, c, first)
        store(moments, 1, c, second)
        change = first * size / (square_root(second) * correction + _ADAM_EPS)
        store(values, 0, c, load(values, 0, c) - change)
