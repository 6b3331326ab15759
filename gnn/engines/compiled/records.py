"""The arrays that the kernels work on.

K rounds, S stages a layer, F input features, L edge labels, B graphs a batch, and room for R rows
and E arcs. W and C are the hidden width and the outputs, padded with zeros to whole lanes.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gnn.engines.compiled.lanes import Indices, Reals


class Design(NamedTuple):
    takes_max: bool
    sends_messages: bool  # gine's: a ReLU of a state and an edge label
    learns_eps: bool
    keeps_between: bool  # for the backward pass; if not, the layers share `Work.between[0]`
    normalised: bool
    mean_readout: bool
    loss: int
    outputs: int
    norm_eps: float
    norm_momentum: float
    measures: bool = False  # an evaluation first stores each BatchNorm's statistics of the batch


class Parameters(NamedTuple):
    """Views of one buffer; the gradients have a second. A weight is stored as [in, out]."""

    flat: Reals  # [1, all]
    input_weights: Reals  # [F, W]: the first linear map; inputs are sparse
    input_head: Reals  # [F, C]
    edge_weights: Reals  # [K, edge features + 1, W], the bias last
    weights: Reals  # [K, S, W, W]; [0, 0] is used only after messages
    learned: Reals  # [K, S, 3, W]
    heads: Reals  # [K, W, C]
    head_biases: Reals  # [K + 1, C]
    eps: Reals  # [K]


class Tables(NamedTuple):
    """The data set. T numbers run through the input columns, then the colours of each round."""

    member_pointers: NDArray[np.int64]  # [K + 1, graphs + 1]
    member_colours: Indices
    member_counts: Reals
    sizes: NDArray[np.int64]  # [graphs]
    arc_pointers: NDArray[np.int64]  # [T + 1]; after round 0, the first arc is from the centre
    arc_colours: Indices
    arc_weights: Reals
    messages: Indices  # [M, 2]: a colour and an edge label; numbered from T on
    label_pointers: Indices  # [L + 1]: each edge label's sparse input vector
    label_columns: Indices
    label_weights: Reals


class Rows(NamedTuple):
    """A batch: the colours present at each depth 0..K, and the sparse matrices between them."""

    row_of: Indices  # [T + M]; ABSENT between batches
    used: NDArray[np.int64]  # [K + 1]
    colours: Indices  # [K + 1, R]
    counts: Reals  # [K + 1, R]
    shares: Reals  # [K + 1, R]
    pool_pointers: Indices  # [K + 1, B + 1]
    pool_rows: Indices  # [K + 1, R]
    pool_weights: Reals  # [K + 1, R]
    arc_pointers: Indices  # [K + 1, R + 1]
    arc_rows: Indices  # [K + 1, E]
    arc_weights: Reals  # [K + 1, E]
    sent: NDArray[np.int64]  # [K + 1]: the distinct messages that each depth hears
    messages: Indices  # [K + 1, E]
    senders: Indices  # [K + 1, E]
    labels: Indices  # [K + 1, E]


class Work(NamedTuple):
    """Only `z` is kept for the backward pass: recomputing a ReLU is cheaper than fetching it."""

    z: Reals  # [K, S, R, W]: each linear map's output
    norm: Reals  # [K, S, 7, W]
    running: Reals  # [K, S, 2, W]
    states: Reals  # [R + E, W]: the latest states, then their gradient and their messages'
    sent: Reals  # [K + 1, R + E, W]: where there are messages, each depth's states and those
    edges: Reals  # [L, W]: a layer's vector for each edge label, then its gradient
    between: Reals  # [K, R, W]: between the aggregation and the first linear map, in either order
    winners: Reals  # [K, R, W], under max
    pooled: Reals  # [K, B, W]
    pooled_gradient: Reals  # [B, W]
    input_scores: Reals  # [R, C], then their gradient
    scores: Reals  # [K + 1, B, C], then their gradient
    totals: Reals  # [B, C]
    block: Reals  # [BLOCK, W]
    transposed: Reals  # [max(W, C), W]
