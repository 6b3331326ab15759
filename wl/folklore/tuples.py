"""Colourings of k-tuples: round 0, and the step from one round to the next."""

import itertools
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from wl import arrays
from wl.folklore import kernels
from wl.folklore.kernels import Ints, Words
from wl.graphs import Graphs

# Tests shrink this, to force collisions.
HASH_MASK = np.uint64(2**64 - 1)

_CELL_MULTIPLIER = np.uint64(0xA0761D6478BD642F)


@dataclass(frozen=True)
class Cells:
    """Every graph as a sparse square matrix of integers, which a renumbering of nodes permutes.

    Cell (v, v) is odd and stands for v's label and loops. Cell (u, v) is even and stands for the
    multiset of arcs from u to v; it is 0 where there are none.
    """

    graphs: Graphs
    of_nodes: Ints  # [N]
    of_arcs: Ints  # [M]

    @classmethod
    def of(cls, graphs: Graphs) -> "Cells":
        sources, destinations = graphs.edge_index
        bundles = _arc_bundles(graphs)
        kinds = np.zeros(graphs.num_nodes, np.int64)
        kinds[sources[sources == destinations]] = bundles[sources == destinations]
        if graphs.node_labels is not None:
            kinds += (bundles.max(initial=0) + 1) * graphs.node_labels.astype(np.int64)
        return cls(graphs, 2 * np.unique(kinds, return_inverse=True)[1] + 1, 2 * bundles)

    def dense(self, members: Ints) -> tuple[Ints, Words]:
        """The sizes of the graphs `members`, and their matrices flattened and laid end to end."""
        graphs = self.graphs
        first = graphs.node_offsets[members]
        sizes = graphs.node_offsets[members + 1] - first
        nodes = arrays.runs(first, sizes)
        first, width = np.repeat(first, sizes), np.repeat(sizes, sizes)
        rows = np.cumsum(width) - width - first
        degrees = graphs.indptr[nodes + 1] - graphs.indptr[nodes]
        arcs = arrays.runs(graphs.indptr[nodes], degrees)
        cells = np.zeros(width.sum(), np.uint64)
        cells[np.repeat(rows, degrees) + graphs.indices[arcs]] = self.of_arcs[arcs]
        cells[rows + nodes] = self.of_nodes[nodes]
        return sizes, cells


def _arc_bundles(graphs: Graphs) -> Ints:
    """[M]: for each arc, a positive id of the multiset of labels on the arcs parallel to it."""
    sources, destinations = graphs.edge_index
    _, ends, counts = np.unique(
        destinations * graphs.num_nodes + sources, return_inverse=True, return_counts=True
    )
    if graphs.edge_labels is None or not graphs.use_edge_labels:
        return counts[ends]
    labels = graphs.edge_labels[np.lexsort((graphs.edge_labels, ends))]
    starts = np.cumsum(counts) - counts
    bundles: Ints = labels[starts].astype(np.int64) + 1
    ids: dict[bytes, int] = {}
    unused = int(labels.max(initial=0)) + 2
    for pair in np.flatnonzero(counts > 1):
        multiset = labels[starts[pair] : starts[pair] + counts[pair]].tobytes()
        bundles[pair] = ids.setdefault(multiset, unused + len(ids))
    return bundles[ends]


def digests(cells: Cells, members: Ints, k: int, rounds: int | None, *, counted: bool) -> Words:
    """A hash of each member's colours, with or without their counts. Tied graphs get one hash."""
    sizes, dense = cells.dense(members)
    hashes = np.zeros((sizes**k).sum(), np.uint64)
    for i, j in itertools.product(range(k), repeat=2):
        kernels.append_cell(hashes, _CELL_MULTIPLIER, dense, sizes, k, i, j)
    # Colours only split, so there are never more rounds than tuples.
    limit = len(hashes) if rounds is None else min(rounds, len(hashes))
    return kernels.digests(hashes, sizes, k, limit, counted, HASH_MASK)


@dataclass(frozen=True)
class TupleColouring:
    """One round's colours of all k-tuples of some graphs, as dense ids shared between them."""

    k: int
    round: int
    sizes: Ints  # [G]
    colors: Words  # [T], each graph's tuples in row-major order
    count: int

    @classmethod
    def initial(cls, cells: Cells, members: Ints, k: int) -> "TupleColouring":
        """Round 0: tuples are alike when they span the same labelled subgraph, in order."""
        sizes, dense = cells.dense(members)
        base = dense.max(initial=0) + np.uint64(1)
        colors, count = np.zeros((sizes**k).sum(), np.uint64), 0
        for i, j in itertools.product(range(k), repeat=2):
            kernels.append_cell(colors, base, dense, sizes, k, i, j)
            count = kernels.number_distinct(colors, colors)
        return cls(k, 0, sizes, colors, count)

    @property
    def offsets(self) -> Ints:
        """[G + 1]: where each graph's tuples start."""
        return arrays.offsets(self.sizes**self.k)

    @property
    def node_colors(self) -> Ints:
        """[N]: the colour of each tuple (v, ..., v)."""
        width = np.repeat(self.sizes, self.sizes)
        diagonal_step = sum(width**power for power in range(self.k))
        nodes = arrays.runs(np.zeros_like(self.sizes), self.sizes)
        tuples = np.repeat(self.offsets[:-1], self.sizes) + nodes * diagonal_step
        return self.colors[tuples].astype(np.int64)

    def advance(self, *, verify: bool = True) -> "TupleColouring":
        """The next round. Unverified, its splits are all true, but a collision may hide others."""
        ids = kernels.hashed_round(self.colors, self.sizes, self.k, HASH_MASK)
        count = kernels.number_distinct(ids, ids)
        following = replace(self, round=self.round + 1, colors=ids, count=count)
        return self.verified(following) if verify else following

    def verified(self, following: "TupleColouring") -> "TupleColouring":
        """Split the classes of `following` wherever members' signatures in this round differ."""
        ids = following.colors.copy()
        graph_of = np.repeat(np.arange(len(self.sizes), dtype=np.int32), self.sizes**self.k)
        colors = self.colors.astype(np.uint32)
        count = kernels.split_collisions(
            colors, ids, following.count, self.sizes, self.offsets, graph_of, self.k
        )
        return replace(following, colors=ids, count=count)

    def graph_classes(self, readout: str = "sum") -> NDArray[np.int64]:
        """[G]: equal where graphs have the same histogram, distribution or set of colours."""
        ids: dict[bytes, int] = {}
        classes = np.empty(len(self.sizes), np.int64)
        for graph, (start, stop) in enumerate(itertools.pairwise(self.offsets)):
            present, counts = np.unique(self.colors[start:stop], return_counts=True)
            if readout == "mean":
                counts //= np.gcd.reduce(counts)
            key = present.tobytes() + (b"" if readout == "max" else counts.tobytes())
            classes[graph] = ids.setdefault(key, len(ids))
        return classes
