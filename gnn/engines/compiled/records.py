"""The arrays that the kernels work on.

K rounds, S stages a layer, F input features, B graphs a batch, and room for R rows and E arcs.
W and C are the hidden width and the classes, padded with zeros to whole lanes.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gnn.engines.compiled.lanes import Indices, Reals


class Design(NamedTuple):
    takes_max: bool
    learns_eps: bool
    normalised: bool
    mean_readout: bool
    classes: int
    norm_eps: float
    norm_momentum: float


class Parameters(NamedTuple):
    """Views of one buffer; the gradients have a second. A weight is stored as [in, out]."""

    flat: Reals  # [1, all]
    # Inputs are one-hot, so a product with them is a look-up. Row F is for "no column".
    input_weights: Reals  # [F + 1, W]
    input_head: Reals  # [F + 1, C]
    weights: Reals  # [K, S, W, W]; [0, 0] is unused
    learned: Reals  # [K, S, 3, W]
    heads: Reals  # [K, W, C]
    head_biases: Reals  # [K + 1, C]
    eps: Reals  # [K]


class Tables(NamedTuple):
    """The data set. Its T colours are numbered through all rounds, the first F + 1 by column."""

    member_pointers: NDArray[np.int64]  # [K + 1, graphs + 1]
    member_colours: Indices
    member_counts: Reals
    sizes: NDArray[np.int64]  # [graphs]
    arc_pointers: NDArray[np.int64]  # [T + 1]; a colour's first arc is from its own centre
    arc_colours: Indices
    arc_weights: Reals


class Rows(NamedTuple):
    """A batch: the colours present at each depth 0..K, and the sparse matrices between them."""

    row_of: Indices  # [T]; ABSENT between batches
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


class Work(NamedTuple):
    """Only `z` is kept for the backward pass: recomputing a ReLU is cheaper than fetching it."""

    z: Reals  # [K, S, R, W]: each linear map's output
    norm: Reals  # [K, S, 7, W]
    running: Reals  # [K, S, 2, W]
    states: Reals  # [R, W]: the latest states, then their gradient
    messages: Reals  # [K, R, W]; the layers share [0] unless eps or max needs them later
    winners: Reals  # [K, R, W], under max
    pooled: Reals  # [K, B, W]
    pooled_gradient: Reals  # [B, W]
    scores: Reals  # [K + 1, B, C], then their gradient
    totals: Reals  # [B, C]
    block: Reals  # [BLOCK, W]
    transposed: Reals  # [max(W, C), W]
