"""The forward pass. Layer k reads depth k of the batch and writes depth k + 1."""

from gnn.engines.compiled.activation import (
    activate,
    add_moments,
    store_moments,
    use_batch_moments,
    use_bias_alone,
    use_running_moments,
)
from gnn.engines.compiled.kernels import step_kernel
from gnn.engines.compiled.lanes import Reals
from gnn.engines.compiled.products import TILE_ROWS, clear, gather, gather_max, multiply, send
from gnn.engines.compiled.records import Design, Parameters, Rows, Tables, Work

# Rows go through consecutive kernels a block at a time, so that they stay in the first-level cache.
BLOCK = 10 * TILE_ROWS


@step_kernel
def forward(
    design: Design,
    tables: Tables,
    model: Parameters,
    rows: Rows,
    graphs: int,
    training: bool,
    work: Work,
) -> None:
    """Fill `work.scores` for the first `graphs` places, all but the heads' biases."""
    last = model.weights.shape[1] - 1
    _map_inputs(rows, model.input_head, work.input_scores)
    _pool(rows, 0, graphs, work.input_scores, work.scores[0])
    for k in range(len(model.weights)):
        if design.sends_messages:
            _send_messages(tables, model, rows, k, work)
        for stage in range(last + 1):
            _stage(design, model, rows, k, stage, training, work)
        states = work.sent[k + 1] if design.sends_messages else work.states
        activate(work.z[k, last, : rows.used[k + 1]], work.norm[k, last], states)
        pooled = work.pooled[k, :graphs]
        _pool(rows, k + 1, graphs, states, pooled)
        multiply(pooled, model.heads[k], work.scores[k + 1], False)


@step_kernel
def _map_inputs(rows: Rows, weights: Reals, out: Reals) -> None:
    pointers = rows.arc_pointers[0, : rows.used[0] + 1]
    gather(pointers, rows.arc_rows[0], rows.arc_weights[0], weights, out)


@step_kernel
def _pool(rows: Rows, depth: int, graphs: int, states: Reals, out: Reals) -> None:
    pointers = rows.pool_pointers[depth, : graphs + 1]
    gather(pointers, rows.pool_rows[depth], rows.pool_weights[depth], states, out)


@step_kernel
def _send_messages(tables: Tables, model: Parameters, rows: Rows, k: int, work: Work) -> None:
    """Write each distinct message of layer k once, below the states in `work.sent[k]`."""
    states, used, weights = work.sent[k], rows.used[k], model.edge_weights[k]
    if k == 0:
        _map_inputs(rows, model.input_weights, states)
    gather(tables.label_pointers, tables.label_columns, tables.label_weights, weights, work.edges)
    messages = states[used : used + rows.sent[k + 1]]
    send(rows.senders[k + 1], rows.labels[k + 1], states, work.edges, messages)


@step_kernel
def maps_first(design: Design, k: int) -> bool:
    """A plain sum or mean commutes with the linear map, which then goes first, on fewer rows."""
    return not (design.sends_messages or (design.takes_max and k > 0))


@step_kernel
def _stage(
    design: Design, model: Parameters, rows: Rows, k: int, stage: int, training: bool, work: Work
) -> None:
    """One linear map, with the aggregation if it is the layer's first, and its statistics."""
    weights, norm, used = model.weights[k, stage], work.norm[k, stage], rows.used[k + 1]
    sources, times = rows.arc_rows[k + 1], rows.arc_weights[k + 1]
    middle, mapped = work.between[k * design.keeps_between], maps_first(design, k)
    if mapped and stage == 0:
        if k:
            multiply(work.states[: rows.used[k]], weights, middle, False)
        else:
            _map_inputs(rows, model.input_weights, middle)
    clear(norm)
    nodes = 0.0
    for start in range(0, used, BLOCK):
        stop = min(start + BLOCK, used)
        z, pointers = work.z[k, stage, start:stop], rows.arc_pointers[k + 1, start : stop + 1]
        if stage:
            hidden = work.block[: stop - start]
            activate(work.z[k, stage - 1, start:stop], work.norm[k, stage - 1], hidden)
            multiply(hidden, weights, z, False)
        elif mapped:
            gather(pointers, sources, times, middle, z)
        else:
            pooled = middle[start:stop]
            if design.takes_max:
                gather_max(pointers, sources, work.states, pooled, work.winners[k, start:stop])
            else:
                gather(pointers, sources, times, work.sent[k], pooled)
            multiply(pooled, weights, z, False)
        if design.normalised and (training or design.measures):
            nodes = add_moments(z, rows.counts[k + 1, start:stop], nodes, norm)
    learned, running = model.learned[k, stage], work.running[k, stage]
    if not design.normalised:
        use_bias_alone(learned, norm)
    elif training:
        use_batch_moments(learned, running, nodes, design.norm_eps, design.norm_momentum, norm)
    else:
        if design.measures:
            store_moments(learned, running, nodes, norm)
        use_running_moments(learned, running, design.norm_eps, norm)
