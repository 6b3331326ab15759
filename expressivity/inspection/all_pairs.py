"""The `endpoints` classes of all pairs of nodes, in time and memory that follow the edges.

A class is two colours. Its pairs follow from how many nodes of each graph have those colours, so
only the classes that hold an edge are visited. Indices are cast to unsigned types, which spares
numba its test for negative ones.
"""

import itertools
from collections.abc import Iterator

import numpy as np
from numba import uint32, uint64

from expressivity.inspection.link_tallies import Ends, Tally
from wl.compiling import kernel
from wl.errors import InputError
from wl.graphs import Graphs
from wl.inputs import Ints
from wl.refinement.multisets import Ids

# The columns of `spans` [colours]. A colour's nodes are `nodes[start : start + size]`. The rows of
# `runs` from `start` on, `graphs` of them, each hold a graph and how many of its nodes those are.
# `tally` is scratch space, kept here so that it shares a cache line with the rest.
_START, _SIZE, _GRAPHS, _TALLY = range(4)
_MOST_LISTED = 200_000


class AllPairs:
    """Every two different nodes of one graph. Those that an edge joins are the positives."""

    def __init__(self, graphs: Graphs) -> None:
        self.graphs = graphs
        self.indptr, self.tails = _simple(graphs.indptr, graphs.indices)
        ways = 1 if graphs.directed else 2
        self.edges = len(self.tails) // ways
        self.others = int((graphs.sizes * (graphs.sizes - 1)).sum()) // ways - self.edges

    def listed(self) -> Ints:
        """[L, 2]: every one of them, for a model to be run on."""
        if (count := self.edges + self.others) > _MOST_LISTED:
            raise InputError(
                f"a model is run on at most {_MOST_LISTED:,} pairs of nodes, and there are "
                f"{count:,}; choose the pairs with --links"
            )
        each = zip(self.graphs.sizes, self.graphs.node_offsets, strict=False)
        ends = np.vstack([np.transpose(np.triu_indices(size, 1)) + first for size, first in each])
        return np.vstack([ends, ends[:, ::-1]]) if self.graphs.directed else ends

    def tally(self, colours: Ids) -> Tally:
        spans, nodes, runs = _by_colour(colours, self.graphs.node_offsets)
        if len(spans) == 1:
            classes, mixed = 1, np.array([[0], [0], [self.edges], [self.others]])
        else:
            classes, mixed = _edge_classes(
                self.indptr, self.tails, colours, spans, nodes, runs, self.graphs.directed
            )

        def members(which: int, positive: bool) -> Iterator[Ends]:
            heads, tails = (nodes[at : at + size] for at, size in spans[mixed[:2, which], :2])
            if len(tails) < len(heads) and not self.graphs.directed:
                heads, tails = tails, heads
            for head in map(int, heads):
                for tail in self._partners(head, tails, colours, positive):
                    if self.graphs.directed or (tail < head and colours[tail] != colours[head]):
                        yield tail, head
                    elif tail > head:
                        yield head, tail

        return Tally(self.edges, self.others, classes, mixed[2:].T, members)

    def _partners(self, head: int, tails: Ids, colours: Ids, adjacent: bool) -> Iterator[int]:
        """Those of `tails`, the nodes of one colour, that have an arc to `head`; or that could."""
        heard = self.tails[self.indptr[head] : self.indptr[head + 1]]
        heard = heard[colours[heard] == colours[tails[0]]].tolist()
        if adjacent:
            return iter(sorted(heard))
        graph = self.graphs.node_offsets.searchsorted(head, "right")
        bounds = self.graphs.node_offsets[graph - 1 : graph + 1].astype(np.int32)
        within = tails[slice(*tails.searchsorted(bounds))]
        return itertools.filterfalse({head, *heard}.__contains__, map(int, within))


@kernel
def _simple(indptr: Ints, indices: Ids) -> tuple[Ints, Ids]:
    """The rows without self-loops or repeated arcs."""
    kept_indptr, kept = np.zeros(len(indptr), np.int64), np.empty(len(indices), np.int32)
    last_head, count = np.full(len(indptr), -1, np.int32), 0
    for head in range(len(indptr) - 1):
        last_head[head] = head
        for arc in range(uint64(indptr[head]), uint64(indptr[head + 1])):
            kept[uint64(count)] = tail = indices[arc]
            count += last_head[uint32(tail)] != head
            last_head[uint32(tail)] = head
        kept_indptr[head + 1] = count
    return kept_indptr, kept[:count]


@kernel
def _by_colour(colours: Ids, node_offsets: Ints) -> tuple[Ids, Ids, Ids]:
    """`spans` [colours, 4], `nodes` [N] and `runs` [N, 2]."""
    spans = np.zeros((colours.max() + 1, 4), np.int32)
    for colour in colours:
        spans[uint32(colour), _SIZE] += 1
    start = 0
    for colour in range(len(spans)):
        spans[colour, _START] = start
        start += spans[colour, _SIZE]
        spans[colour, _SIZE] = 0
    nodes, runs = np.empty(len(colours), np.int32), np.empty((len(colours), 2), np.int32)
    for graph in range(len(node_offsets) - 1):
        for node in range(node_offsets[graph], node_offsets[graph + 1]):
            colour = uint32(colours[node])
            start, graphs = spans[colour, _START], spans[colour, _GRAPHS]
            if graphs == 0 or runs[uint32(start + graphs - 1), 0] != graph:
                runs[uint32(start + graphs), 0], runs[uint32(start + graphs), 1] = graph, 0
                spans[colour, _GRAPHS] = graphs = graphs + 1
            runs[uint32(start + graphs - 1), 1] += 1
            nodes[uint32(start + spans[colour, _SIZE])] = node
            spans[colour, _SIZE] += 1
    return spans, nodes, runs


@kernel
def _edge_classes(
    indptr: Ints,
    tails: Ids,
    colours: Ids,
    spans: Ids,
    nodes: Ids,
    runs: Ids,
    directed: bool,
) -> tuple[int, Ints]:
    """How many classes hold an edge, and a column for each that holds other pairs too.

    A column is the head's colour, the tail's colour, the edges and the other pairs. In late rounds
    most nodes have a colour to themselves. An undirected edge between two such nodes is a class by
    itself, and is not visited.
    """
    mixed = np.empty((4, len(tails)), np.int64)  # pages that are never written cost nothing
    classes = written = visited = 0
    met = np.empty(len(spans) + 1, np.int32)
    for a in range(len(spans)):
        start, size, found = spans[a, _START], spans[a, _SIZE], 0
        if size == 1 and not directed:
            continue
        for place in range(uint32(start), uint32(start + size)):
            head = uint32(nodes[place])
            for arc in range(uint64(indptr[head]), uint64(indptr[head + 1])):
                met[uint64(found)] = b = colours[uint32(tails[arc])]
                found += spans[uint32(b), _TALLY] == 0
                spans[uint32(b), _TALLY] += 1
        for place in range(found):
            b = uint32(met[place])
            edges, spans[b, _TALLY] = spans[b, _TALLY], 0
            # No branch here depends on b, since the processor could not predict it.
            is_seen_once = (not directed) & (spans[b, _SIZE] == 1)
            is_new = directed | is_seen_once | (b >= a)
            pairs = np.int64(size) * (spans[b, _SIZE] - (a == b))
            if spans[a, _GRAPHS] + spans[b, _GRAPHS] > 2 and is_new:
                pairs = _ordered_pairs(a, np.int64(b), spans, runs)
            twice = (a == b) & (not directed)
            mixed[0, written], mixed[1, written] = a, b
            mixed[2, written], mixed[3, written] = edges >> twice, (pairs - edges) >> twice
            written += is_new & (pairs > edges)
            classes += is_new
            visited += edges * (1 + is_seen_once)
    return classes + (len(tails) - visited) // 2, mixed[:, :written]


@kernel
def _ordered_pairs(a: int, b: np.int64, spans: Ids, runs: Ids) -> int:
    """Of two different nodes of one graph, with the colours a and b."""
    few, many = (a, b) if spans[a, _GRAPHS] <= spans[b, _GRAPHS] else (b, a)
    others = runs[spans[many, _START] : spans[many, _START] + spans[many, _GRAPHS]]
    total = 0
    for run in range(spans[few, _START], spans[few, _START] + spans[few, _GRAPHS]):
        place = np.searchsorted(others[:-1, 0], runs[run, 0])
        if others[place, 0] == runs[run, 0]:
            total += np.int64(runs[run, 1]) * (others[place, 1] - (a == b))
    return total
