"""The folklore Weisfeiler-Leman tests, which colour pairs (`2-fwl`) or triples (`3-fwl`) of nodes.

A tuple's next colour is decided by its own and by the multiset, over nodes w, of the k colours
that result from putting w in each position (Cai, Fürer and Immerman, 1992). Hashes propose the
classes; whatever is reported as tied has had its signatures compared.
"""

from collections import deque
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from wl.errors import InputError
from wl.folklore.kernels import Ints
from wl.folklore.tuples import Cells, TupleColouring, digests
from wl.graphs import Graphs

__all__ = [
    "FOLKLORE_TESTS",
    "MAX_NODES",
    "TupleColouring",
    "fits",
    "folklore_classes",
    "folklore_rounds",
    "require_fit",
]

FOLKLORE_TESTS = {"2-fwl": 2, "3-wl": 2, "3-fwl": 3}
MAX_NODES = {2: 2048, 3: 256}

_BYTES_PER_TUPLE = 64
_BATCH_TUPLES = 2**20


def fits(graphs: Graphs, k: int) -> bool:
    """Whether every graph is small enough for `k`-FWL."""
    return bool(graphs.sizes.max(initial=0) <= MAX_NODES[k])


def require_fit(graphs: Graphs, k: int) -> None:
    """Refuse graphs that are too large for `k`-FWL, before anything is allocated."""
    if not fits(graphs, k):
        nodes = int(graphs.sizes.max())
        raise InputError(
            f"{k}-fwl takes graphs of at most {MAX_NODES[k]:,} nodes; comparing two of {nodes:,} "
            f"would need about {2 * _BYTES_PER_TUPLE * nodes**k / 1e9:,.1f} GB of memory"
        )


def folklore_rounds(graphs: Graphs, k: int, rounds: int | None = None) -> Iterator[TupleColouring]:
    """The exact colourings from round 0 on, until `rounds` or until nothing more splits.

    >>> import networkx as nx, wl
    >>> [each.count for each in folklore_rounds(wl.as_graphs(nx.cycle_graph(6)), 2)]
    [3, 4]
    """
    require_fit(graphs, k)
    return _exact_rounds(
        TupleColouring.initial(Cells.of(graphs), np.arange(len(graphs)), k), rounds
    )


def _exact_rounds(colouring: TupleColouring, rounds: int | None) -> Iterator[TupleColouring]:
    yield colouring
    while colouring.round != rounds:
        following = colouring.advance()
        if following.count == colouring.count:
            return
        colouring = following
        yield colouring


def _stable(colouring: TupleColouring) -> TupleColouring:
    """The exact stable colouring, with only the last round verified.

    Hashed rounds never split too much, so a colouring that is truly stable is the exact one.
    """
    while True:
        following = colouring.advance(verify=False)
        if following.count == colouring.count:
            following = colouring.verified(following)
            if following.count == colouring.count:
                return colouring
        colouring = following


def folklore_classes(
    graphs: Graphs, k: int, rounds: int | None = None, readout: str = "sum"
) -> Ints:
    """One integer a graph, numbered by first appearance, equal exactly where `k`-FWL ties.

    Memory depends on the largest graph, not on how many there are.

    >>> import wl
    >>> folklore_classes(wl.as_graphs(wl.families.csl_graphs()[:3] * 2), 2).tolist()
    [0, 1, 2, 0, 1, 2]
    """
    require_fit(graphs, k)
    cells, sizes = Cells.of(graphs), graphs.sizes
    # From round 1 on a colour tells its graph's size, so equal distributions have equal counts.
    counted = readout == "sum" or (readout == "mean" and rounds != 0)
    leaders = np.zeros(len(graphs), np.int64)
    undecided = np.arange(len(graphs))
    # What 2-FWL splits, 3-FWL splits as early, at n times the cost.
    for order in range(2, k + 1):
        hashes = [
            digests(cells, batch, order, rounds, counted=counted)
            for batch in _batches(undecided, sizes[undecided] ** order)
        ]
        leaders[undecided] = _first_alike(undecided, np.concatenate(hashes).view(np.int64))
        undecided = np.flatnonzero(np.bincount(leaders)[leaders] > 1)
    while len(undecided := undecided[leaders[undecided] != undecided]):
        confirmed = [
            _ties_with_leaders(cells, batch, leaders[batch], k, rounds, readout)
            for batch in _batches(undecided, sizes[undecided] ** k)
        ]
        undecided = undecided[~np.concatenate(confirmed)]
        leaders[undecided] = _first_alike(undecided, leaders[undecided])
    return np.unique(leaders, return_inverse=True)[1]


def _batches(members: Ints, tuples: Ints) -> list[Ints]:
    """Runs of `members` of about a batch's worth of tuples; a large graph stands alone."""
    batch_at_end = np.cumsum(tuples) // _BATCH_TUPLES
    starts_batch = (np.diff(batch_at_end) > 0) | (tuples[:-1] >= _BATCH_TUPLES)
    return np.split(members, np.flatnonzero(starts_batch) + 1)


def _first_alike(members: Ints, keys: Ints) -> Ints:
    _, first, group = np.unique(keys, return_index=True, return_inverse=True)
    return members[first[group]]


def _ties_with_leaders(
    cells: Cells, members: Ints, leaders: Ints, k: int, rounds: int | None, readout: str
) -> NDArray[np.bool_]:
    together, places = np.unique(np.stack([members, leaders]), return_inverse=True)
    start = TupleColouring.initial(cells, together, k)
    last = _stable(start) if rounds is None else deque(_exact_rounds(start, rounds), maxlen=1)[0]
    own, leading = last.graph_classes(readout)[places]
    return np.asarray(own == leading)
