"""Late rounds, at a cost that follows what changed and not the size of the graphs.

When a class splits, one part keeps its id. Only nodes that hear from a node with a new id can
split next. A node gets a new id only when its class at least halves, so at most log N times.
Under `1-wl` the arcs from those nodes are all that a round reads, which makes O((N + M) log N)
in all. A set or a distribution cannot be had by subtraction, so `mean` and `max` read the
whole neighbourhood of each node reached.
"""

from dataclasses import dataclass

import numpy as np
from numba import int64
from numpy.typing import NDArray

from wl.compiling import kernel
from wl.refinement import multisets
from wl.refinement.multisets import Ids, Offsets, group_rows, hash_rows, reduce_rows, renumber
from wl.refinement.neighbourhoods import Neighbourhoods

_Arcs = tuple[Offsets, Ids, Ids]  # indptr, sources and kinds, as in Neighbourhoods

# The rows of a partition, [6, N]. A class is a run of MEMBERS, and POSITION inverts MEMBERS.
_COLOUR, _POSITION, _MEMBERS, _START, _SIZE, _PARENT = range(6)


@dataclass(frozen=True, eq=False)
class SplitHistory:
    """Any number of rounds in O(N) memory: the last colours, and where each split from."""

    colours: Ids  # [N]
    parents: Ids  # [C], numbered in order of birth
    counts: Ids  # the colours after each round that split something

    def colours_after(self, index: int) -> Ids:
        count = int(self.counts[index])
        return renumber(_ancestors(self.parents, count)[self.colours], count)[0]


def split_until_stable(
    colours: Ids, heard: Neighbourhoods, listeners: Neighbourhoods, pooling: str, max_rounds: int
) -> SplitHistory:
    """Refine `colours` for `max_rounds` rounds, or until one splits nothing."""
    sizes = np.bincount(colours)
    partition = np.zeros((6, len(colours)), np.int32)
    partition[_COLOUR] = colours
    partition[_MEMBERS] = np.argsort(colours)
    partition[_POSITION, partition[_MEMBERS]] = np.arange(len(colours))
    partition[_START, : len(sizes)] = np.cumsum(sizes) - sizes
    partition[_SIZE, : len(sizes)] = sizes
    counts = _split_rounds(
        partition,
        len(sizes),
        (heard.indptr, heard.sources, heard.kinds),
        (listeners.indptr, listeners.sources, listeners.kinds),
        pooling != "sum",
        pooling == "max",
        min(max_rounds, len(colours)),
        np.zeros(max(len(colours), len(heard.sources)), np.int32),
        multisets.HASH_MASK,
    )
    return SplitHistory(partition[_COLOUR].copy(), partition[_PARENT].copy(), counts.copy())


@kernel
def _ancestors(parents: Ids, count: int) -> Ids:
    """[C]: the colour that each colour was part of when there were `count` of them."""
    ancestors = np.empty(len(parents), np.int32)
    for colour in range(len(parents)):
        ancestors[colour] = colour if colour < count else ancestors[parents[colour]]
    return ancestors


@kernel
def _split_rounds(
    partition: NDArray[np.int32],
    count: int,
    heard: _Arcs,
    listeners: _Arcs,
    whole_rows: bool,
    to_set: bool,
    max_rounds: int,
    tally: Ids,
    hash_mask: np.uint64,
) -> Ids:
    """Refine `partition` in place, and return the number of colours after each round."""
    counts = np.empty(max_rounds, np.int32)
    reached = np.empty(partition.shape[1], np.int32)
    first_new = int64(0)  # a bare literal would compile `_members` twice
    for done in range(max_rounds):
        changed = _members(partition, first_new, count)
        nodes = _reach(changed, listeners, reached, tally)
        if whole_rows:
            indptr, sources, kinds = _all_arcs(nodes, heard, tally)
        else:
            indptr, sources, kinds = _arcs_from(changed, nodes, listeners, tally)
        items, own = _colours_of(partition, sources), _colours_of(partition, nodes)
        if len(kinds):
            items = _group(np.arange(len(items) + 1), items, kinds, tally, hash_mask)[0]
        if whole_rows:
            indptr, items = reduce_rows(indptr, items, to_set, tally)
        groups, num_groups = _group(indptr, items, own, tally, hash_mask)
        first_new, count = count, _split_groups(partition, count, nodes, groups, num_groups)
        if count == first_new:
            return counts[:done]
        counts[done] = count
    return counts


@kernel
def _group(
    indptr: Offsets, items: Ids, own: Ids, tally: Ids, hash_mask: np.uint64
) -> tuple[Ids, int]:
    hashes = np.empty(len(own), np.uint32)
    hash_rows(indptr, items, own, hash_mask, hashes)
    return group_rows(indptr, items, own, hashes, tally)


@kernel
def _colours_of(partition: NDArray[np.int32], nodes: Ids) -> Ids:
    colours = np.empty(len(nodes), np.int32)
    for i in range(len(nodes)):
        colours[i] = partition[_COLOUR, nodes[i]]
    return colours


@kernel
def _members(partition: NDArray[np.int32], first: int, stop: int) -> Ids:
    """The nodes of the colours from `first` up to `stop`."""
    total = 0
    for colour in range(first, stop):
        total += partition[_SIZE, colour]
    nodes = np.empty(total, np.int32)
    for colour in range(first, stop):
        for i in range(partition[_SIZE, colour]):
            total -= 1
            nodes[total] = partition[_MEMBERS, partition[_START, colour] + i]
    return nodes


@kernel
def _reach(changed: Ids, listeners: _Arcs, reached: Ids, hits: Ids) -> Ids:
    """The nodes that hear from `changed`; `hits` then holds along how many arcs."""
    indptr, targets, _ = listeners
    count = 0
    for node in changed:
        for arc in range(indptr[node], indptr[node + 1]):
            if hits[targets[arc]] == 0:
                reached[count] = targets[arc]
                count += 1
            hits[targets[arc]] += 1
    return reached[:count]


@kernel
def _arcs_from(changed: Ids, nodes: Ids, listeners: _Arcs, hits: Ids) -> _Arcs:
    """A row for each of `nodes`, with its arcs from `changed`. Clears `hits`."""
    indptr, targets, arc_kinds = listeners
    rows = np.empty(len(nodes) + 1, np.int64)
    rows[0] = 0
    for i in range(len(nodes)):
        rows[i + 1] = rows[i] + hits[nodes[i]]
        hits[nodes[i]] = rows[i]  # now the row's next free place
    sources = np.empty(rows[-1], np.int32)
    kinds = np.empty(rows[-1] if len(arc_kinds) else 0, np.int32)
    for node in changed:
        for arc in range(indptr[node], indptr[node + 1]):
            sources[hits[targets[arc]]] = node
            if len(kinds):
                kinds[hits[targets[arc]]] = arc_kinds[arc]
            hits[targets[arc]] += 1
    for node in nodes:
        hits[node] = 0
    return rows, sources, kinds


@kernel
def _all_arcs(nodes: Ids, heard: _Arcs, hits: Ids) -> _Arcs:
    """A row for each of `nodes`, with all its arcs. Clears `hits`."""
    indptr, arc_sources, arc_kinds = heard
    rows = np.empty(len(nodes) + 1, np.int64)
    rows[0] = 0
    for i in range(len(nodes)):
        rows[i + 1] = rows[i] + indptr[nodes[i] + 1] - indptr[nodes[i]]
        hits[nodes[i]] = 0
    sources = np.empty(rows[-1], np.int32)
    kinds = np.empty(rows[-1] if len(arc_kinds) else 0, np.int32)
    for i in range(len(nodes)):
        for j in range(rows[i + 1] - rows[i]):
            sources[rows[i] + j] = arc_sources[indptr[nodes[i]] + j]
            if len(kinds):
                kinds[rows[i] + j] = arc_kinds[indptr[nodes[i]] + j]
    return rows, sources, kinds


@kernel
def _split_groups(
    partition: NDArray[np.int32], count: int, nodes: Ids, groups: Ids, num_groups: int
) -> int:
    """Cut each group of `nodes` out of its class, and return the new number of colours."""
    first = np.empty(num_groups, np.int32)  # with `following`, a linked list for each group
    for group in range(num_groups):
        first[group] = -1
    following = np.empty(len(nodes), np.int32)
    for i in range(len(nodes)):
        following[i], first[groups[i]] = first[groups[i]], i
    for link in first:
        colour = partition[_COLOUR, nodes[link]]
        start = boundary = partition[_START, colour]
        stop = start + partition[_SIZE, colour]
        while link >= 0:  # swap the group to the front of its class
            node, displaced = nodes[link], partition[_MEMBERS, boundary]
            place = partition[_POSITION, node]
            partition[_MEMBERS, place], partition[_POSITION, displaced] = displaced, place
            partition[_MEMBERS, boundary], partition[_POSITION, node] = node, boundary
            boundary += 1
            link = following[link]
        if boundary == stop:
            continue
        partition[_START, colour], partition[_SIZE, colour] = start, boundary - start
        partition[_START, count], partition[_SIZE, count] = boundary, stop - boundary
        if boundary - start < stop - boundary:  # the larger side keeps the id
            for row in range(_START, _SIZE + 1):
                kept = partition[row, count]
                partition[row, count], partition[row, colour] = partition[row, colour], kept
        for i in range(partition[_SIZE, count]):
            partition[_COLOUR, partition[_MEMBERS, partition[_START, count] + i]] = count
        partition[_PARENT, count] = colour
        count += 1
    return count
