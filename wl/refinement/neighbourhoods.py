"""Whom each node hears from, with edge labels and directions folded into one number an arc."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wl.arrays import offsets
from wl.graphs import Graphs


@dataclass(frozen=True, eq=False)
class Neighbourhoods:
    """Node v hears from `sources[indptr[v]:indptr[v + 1]]`, along arcs of the given kinds."""

    indptr: NDArray[np.int64]  # [N + 1]
    sources: NDArray[np.int32]  # [M]
    kinds: NDArray[np.int32]  # [M], or empty where all arcs are alike

    def __post_init__(self) -> None:
        # numba compiles once for each mix of read-only and writable arrays, so fix the mix.
        self.sources.flags.writeable = False

    def reversed(self) -> "Neighbourhoods":
        """Who hears from each node."""
        nodes = len(self.indptr) - 1
        order = np.argsort(self.sources, kind="stable")
        listeners = np.repeat(np.arange(nodes, dtype=np.int32), np.diff(self.indptr))
        indptr = offsets(np.bincount(self.sources, minlength=nodes))
        kinds = self.kinds[order] if len(self.kinds) else self.kinds
        return Neighbourhoods(indptr, listeners[order], kinds)


def neighbourhoods(
    graphs: Graphs, *, merged: bool = False, incoming_only: bool = False
) -> Neighbourhoods:
    """What each node pools. Under a merged rule it hears itself too, once in each direction."""
    kinds = np.empty(0, np.int32)
    if graphs.use_edge_labels and graphs.edge_labels is not None:
        kinds = graphs.edge_labels + np.int32(1)  # 0 is the arc from a node to itself
    heard = Neighbourhoods(graphs.indptr.copy(), graphs.indices, kinds)
    if merged:
        indptr = np.arange(graphs.num_nodes + 1, dtype=np.int64)
        itself = Neighbourhoods(indptr, indptr[:-1].astype(np.int32), kinds[:0])
        heard = _joined(heard, itself, (kinds, 0) if len(kinds) else None)
    if graphs.directed and not incoming_only:
        outgoing = heard.reversed()
        by_direction = (2 * heard.kinds, 2 * outgoing.kinds + 1) if len(kinds) else (0, 1)
        heard = _joined(heard, outgoing, by_direction)
    return heard


_Values = NDArray[np.int32] | int


def _joined(
    first: Neighbourhoods, second: Neighbourhoods, kinds: tuple[_Values, _Values] | None
) -> Neighbourhoods:
    """Each node's row of `first` followed by its row of `second`, with new kinds for the two."""
    total = len(first.sources) + len(second.sources)
    in_second = np.zeros(total, np.bool_)
    shifts = np.repeat(first.indptr[1:], np.diff(second.indptr))
    in_second[shifts + np.arange(len(shifts))] = True

    def interleave(of_first: _Values, of_second: _Values) -> NDArray[np.int32]:
        values = np.empty(total, np.int32)
        values[~in_second] = of_first
        values[in_second] = of_second
        return values

    return Neighbourhoods(
        first.indptr + second.indptr,
        interleave(first.sources, second.sources),
        interleave(*kinds) if kinds else np.empty(0, np.int32),
    )
