"""The backward pass. `work.states` carries the gradient down, one depth at a time."""

from gnn.engines.compiled.activation import (
    activate,
    learned_backward,
    norm_backward,
    relu_backward,
)
from gnn.engines.compiled.forward import BLOCK
from gnn.engines.compiled.lanes import Reals, step_kernel
from gnn.engines.compiled.products import (
    clear,
    dot_with_first,
    multiply,
    scatter,
    scatter_max,
    transpose,
)
from gnn.engines.compiled.records import Design, Parameters, Rows, Work


@step_kernel
def backward(
    design: Design, model: Parameters, rows: Rows, graphs: int, work: Work, gradient: Parameters
) -> None:
    """Add to `gradient`, from that of the scores in `work.scores`."""
    clear(work.states[: rows.used[-1]])
    for k in range(len(model.weights) - 1, -1, -1):
        scores, pooled = work.scores[k + 1, :graphs], work.pooled_gradient
        multiply(work.pooled[k, :graphs].T, scores, gradient.heads[k], True)
        transpose(model.heads[k], work.transposed)
        multiply(scores, work.transposed, pooled, False)
        pointers = rows.pool_pointers[k + 1, : graphs + 1]
        scatter(pointers, rows.pool_rows[k + 1], rows.pool_weights[k + 1], pooled, work.states)
        _perceptron(
            design, model.weights[k], rows.shares[k + 1, : rows.used[k + 1]], k, work, gradient
        )
        if design.takes_max and k > 0:
            _maximum(model.weights[k, 0], rows, k, work, gradient.weights[k, 0])
        else:
            _weighted_sum(design, model, rows, k, work, gradient)
    pointers = rows.pool_pointers[0, : graphs + 1]
    scatter(pointers, rows.pool_rows[0], rows.pool_weights[0], work.scores[0], gradient.input_head)
    # The row for "no column" stands for a zero input, and must stay zero.
    clear(gradient.input_head[-1:])
    clear(gradient.input_weights[-1:])


@step_kernel
def _perceptron(
    design: Design, weights: Reals, shares: Reals, k: int, work: Work, gradient: Parameters
) -> None:
    """From the gradient of layer k's states to that of its first `z`."""
    used = len(shares)
    relu_backward(work.z[k, -1, :used], work.norm[k, -1], work.states, work.states)
    for stage in range(len(weights) - 1, -1, -1):
        learned_backward(work.norm[k, stage], design.normalised, gradient.learned[k, stage])
        if stage:
            transpose(weights[stage], work.transposed)
        for start in range(0, used, BLOCK):
            stop = min(start + BLOCK, used)
            flow, z = work.states[start:stop], work.z[k, stage, start:stop]
            if design.normalised:
                norm_backward(z, shares[start:stop], work.norm[k, stage], flow)
            if stage:
                z, norm = work.z[k, stage - 1, start:stop], work.norm[k, stage - 1]
                hidden = work.block[: stop - start]
                activate(z, norm, hidden)
                multiply(hidden.T, flow, gradient.weights[k, stage], True)
                multiply(flow, work.transposed, hidden, False)
                relu_backward(z, norm, hidden, flow)


@step_kernel
def _weighted_sum(
    design: Design, model: Parameters, rows: Rows, k: int, work: Work, gradient: Parameters
) -> None:
    """From the gradient of layer k's first `z` to that of the states before, for sum and mean."""
    pointers, sources = rows.arc_pointers[k + 1, : rows.used[k + 1] + 1], rows.arc_rows[k + 1]
    messages = work.messages[k if design.learns_eps else 0] if k else model.input_weights
    if design.learns_eps:
        by_column = work.block[:1]
        clear(by_column)
        dot_with_first(pointers, sources, work.states, messages, by_column)
        for c in range(by_column.shape[1]):
            gradient.eps[k] += by_column[0, c]
    if k == 0:
        scatter(pointers, sources, rows.arc_weights[1], work.states, gradient.input_weights)
        return
    clear(messages[: rows.used[k]])
    scatter(pointers, sources, rows.arc_weights[k + 1], work.states, messages)
    transpose(model.weights[k, 0], work.transposed)
    for start in range(0, rows.used[k], BLOCK):
        stop = min(start + BLOCK, rows.used[k])
        before, flow = work.block[: stop - start], messages[start:stop]
        activate(work.z[k - 1, -1, start:stop], work.norm[k - 1, -1], before)
        multiply(before.T, flow, gradient.weights[k, 0], True)
        multiply(flow, work.transposed, work.states[start:stop], False)


@step_kernel
def _maximum(weights: Reals, rows: Rows, k: int, work: Work, gradient: Reals) -> None:
    """As `_weighted_sum`, for max, which must come before the linear map."""
    used, largest = rows.used[k + 1], work.messages[k]
    transpose(weights, work.transposed)
    for start in range(0, used, BLOCK):
        stop = min(start + BLOCK, used)
        multiply(largest[start:stop].T, work.states[start:stop], gradient, True)
        multiply(work.states[start:stop], work.transposed, largest[start:stop], False)
    clear(work.states[: rows.used[k]])
    pointers = rows.arc_pointers[k + 1, : used + 1]
    scatter_max(pointers, rows.arc_rows[k + 1], work.winners[k], largest, work.states)
