"""The forward pass. Layer k reads depth k of the batch and writes depth k + 1."""

from gnn.engines.compiled.activation import (
    activate,
    add_moments,
    use_batch_moments,
    use_bias_alone,
    use_running_moments,
)
from gnn.engines.compiled.lanes import step_kernel
from gnn.engines.compiled.products import TILE_ROWS, clear, gather, gather_max, multiply
from gnn.engines.compiled.records import Design, Parameters, Rows, Work

# Rows go through consecutive kernels a block at a time, so that they stay in the first-level cache.
BLOCK = 10 * TILE_ROWS


@step_kernel
def forward(
    design: Design, model: Parameters, rows: Rows, graphs: int, training: bool, work: Work
) -> None:
    """Fill `work.scores` for the first `graphs` places, all but the heads' biases."""
    pointers = rows.pool_pointers[0, : graphs + 1]
    gather(pointers, rows.pool_rows[0], rows.pool_weights[0], model.input_head, work.scores[0])
    for k in range(len(model.weights)):
        for stage in range(model.weights.shape[1]):
            _stage(design, model, rows, k, stage, training, work)
        activate(work.z[k, -1, : rows.used[k + 1]], work.norm[k, -1], work.states)
        pointers, pooled = rows.pool_pointers[k + 1, : graphs + 1], work.pooled[k, :graphs]
        gather(pointers, rows.pool_rows[k + 1], rows.pool_weights[k + 1], work.states, pooled)
        multiply(pooled, model.heads[k], work.scores[k + 1], False)


@step_kernel
def _stage(
    design: Design, model: Parameters, rows: Rows, k: int, stage: int, training: bool, work: Work
) -> None:
    """One linear map, with the aggregation if it is the layer's first, and its statistics.

    A sum or mean commutes with the map, so the map goes first, on the fewer rows.
    """
    weights, norm, used = model.weights[k, stage], work.norm[k, stage], rows.used[k + 1]
    sources, takes_max = rows.arc_rows[k + 1], design.takes_max and k > 0
    messages = work.messages[k if design.takes_max or design.learns_eps else 0]
    if k == 0:
        messages = model.input_weights
    elif stage == 0 and not takes_max:
        multiply(work.states[: rows.used[k]], weights, messages, False)
    clear(norm)
    nodes = 0.0
    for start in range(0, used, BLOCK):
        stop = min(start + BLOCK, used)
        z, pointers = work.z[k, stage, start:stop], rows.arc_pointers[k + 1, start : stop + 1]
        if stage:
            hidden = work.block[: stop - start]
            activate(work.z[k, stage - 1, start:stop], work.norm[k, stage - 1], hidden)
            multiply(hidden, weights, z, False)
        elif takes_max:
            largest = messages[start:stop]
            gather_max(pointers, sources, work.states, largest, work.winners[k, start:stop])
            multiply(largest, weights, z, False)
        else:
            gather(pointers, sources, rows.arc_weights[k + 1], messages, z)
        if training and design.normalised:
            nodes = add_moments(z, rows.counts[k + 1, start:stop], nodes, norm)
    learned, running = model.learned[k, stage], work.running[k, stage]
    if not design.normalised:
        use_bias_alone(learned, norm)
    elif training:
        use_batch_moments(learned, running, nodes, design.norm_eps, design.norm_momentum, norm)
    else:
        use_running_moments(learned, running, design.norm_eps, norm)
