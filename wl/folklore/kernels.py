"""The compiled steps of folklore WL.

The k-tuples of a graph of n nodes are numbered in row-major order, and a batch lays its graphs'
tuples end to end. A *line* is the n tuples that differ in one position only. A tuple's signature
is the multiset, over nodes w, of the w-th colours on the k lines through it. Pairs are handled as
the triples (0, v, x), with one of their two lines read twice.
"""

import numpy as np
from numpy.typing import NDArray

from wl.compiling import kernel

Ints = NDArray[np.int64]
Words = NDArray[np.uint64]
HalfWords = NDArray[np.uint32]

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_ODD = np.uint64(0xD6E8FEB86659FD93)
_HALF = np.uint64(32)


@kernel
def scramble(word: np.uint64) -> np.uint64:
    """A bijection in which every output bit depends on every input bit."""
    word = (word + _GOLDEN) * _ODD
    word = (word ^ (word >> _HALF)) * _ODD
    return word ^ (word >> _HALF)


@kernel
def number_distinct(keys: Words, ids: Words) -> int:
    """Number the distinct `keys` by first appearance into `ids`, which may be `keys` itself."""
    distinct = np.empty(len(keys), np.uint64)
    bits, count, done = 6, 0, 0
    # The table starts small and grows, so that few colours on many tuples stay in cache.
    while done < len(keys):
        bits += 2
        table = np.zeros(1 << bits, np.int32)
        shift, last = np.uint64(64 - bits), (1 << bits) - 1
        for known in range(count):
            slot = np.int64((distinct[known] * _GOLDEN) >> shift)
            while table[slot]:
                slot = (slot + 1) & last
            table[slot] = known + 1
        while done < len(keys) and 2 * count < last:
            key = keys[done]
            slot = np.int64((key * _GOLDEN) >> shift)
            while table[slot] and distinct[table[slot] - 1] != key:
                slot = (slot + 1) & last
            if table[slot] == 0:
                distinct[count] = key
                count += 1
                table[slot] = count
            ids[done] = table[slot] - 1
            done += 1
    return count


@kernel
def append_cell(
    codes: Words, base: np.uint64, cells: Words, sizes: Ints, k: int, i: int, j: int
) -> None:
    """codes[t] = codes[t] * base + cells[t_i, t_j]; `cells` holds each graph's n x n matrix."""
    at, corner = 0, 0
    nodes = np.zeros(3, np.int64)
    for n in sizes:
        for u in range(n if k == 3 else 1):
            nodes[0] = u
            for v in range(n):
                nodes[1] = v
                for x in range(n):
                    nodes[2] = x
                    cell = cells[corner + nodes[3 - k + i] * n + nodes[3 - k + j]]
                    codes[at] = codes[at] * base + cell
                    at += 1
        corner += n * n


@kernel
def _lay_out_lines(values: HalfWords, n: int, k: int, axis: int, lines: HalfWords) -> None:
    """Copy one graph's `values` so that each line along `axis` of (u, v, x) is contiguous."""
    stride = 1 if axis == 2 else n if axis == 1 or k == 2 else n * n
    for block in range(0, len(values), stride * n):
        for line in range(stride):
            for w in range(n):
                lines[block + line * n + w] = values[block + w * stride + line]


@kernel
def _line_starts(u: int, v: int, x: int, n: int, k: int) -> tuple[int, int, int]:
    return ((v if k == 3 else u) * n + x) * n, (u * n + x) * n, (u * n + v) * n


@kernel
def _signature_sums(colors: Words, n: int, k: int) -> HalfWords:
    """[n^k]: hash each signature of one graph as a sum of products of random odd weights."""
    sums = np.empty(len(colors), np.uint32)
    lines = np.empty((3, len(colors)), np.uint32)
    for axis in range(3):
        salt = scramble(np.uint64(axis))
        for t in range(len(colors)):
            sums[t] = scramble(colors[t] + salt) | np.uint64(1)
        _lay_out_lines(sums, n, k, axis, lines[axis])
    first, second, third = lines[0], lines[1], lines[2]
    # A few values of v at a time, so that their lines stay in cache while u runs.
    for few in range(0, n, 4):
        for u in range(n if k == 3 else 1):
            for v in range(few, min(few + 4, n)):
                for x in range(n):
                    a, b, c = _line_starts(u, v, x, n, k)
                    total = np.uint32(0)
                    for w in range(n):
                        product = first[np.uint64(a + w)] * second[np.uint64(b + w)]
                        total = np.uint32(total + product * third[np.uint64(c + w)])
                    sums[c + x] = total
    return sums


@kernel
def hashed_round(colors: Words, sizes: Ints, k: int, mask: np.uint64) -> Words:
    """[T]: each tuple's colour in the high half, and the hash of its signature in the low half."""
    keys = np.empty(len(colors), np.uint64)
    start = 0
    for n in sizes:
        if n > 0:
            sums = _signature_sums(colors[start : start + n**k], n, k)
            for t in range(len(sums)):
                keys[start + t] = (colors[start + t] << _HALF) | (sums[t] & mask)
            start += len(sums)
    return keys


@kernel
def digests(
    hashes: Words, sizes: Ints, k: int, rounds: int, counted: bool, mask: np.uint64
) -> Words:
    """[G]: refine each graph alone on `hashes`, and hash its histogram or its set of colours."""
    result = np.zeros(len(sizes), np.uint64)
    start = 0
    for graph, n in enumerate(sizes):
        colors = hashes[start : start + n**k]
        start += len(colors)
        ids = np.empty(len(colors), np.uint64)
        count, before = number_distinct(colors, ids), 0
        for _ in range(rounds):
            if count == before:
                break
            sums = _signature_sums(colors, n, k)
            for t in range(len(colors)):
                colors[t] = scramble(colors[t]) + (sums[t] & mask)
            count, before = number_distinct(colors, ids), count
        seen = 0
        for t in range(len(colors)):
            is_new = ids[t] == np.uint64(seen)
            seen += is_new
            if counted or is_new:
                result[graph] += scramble(colors[t]) & mask
    return result


@kernel
def _tuples_by_class(ids: Words, count: int) -> tuple[NDArray[np.int32], Ints]:
    """A counting sort: the tuples in order of class [T], and where each class starts."""
    starts = np.zeros(count + 2, np.int64)
    for color in ids:
        starts[np.int64(color) + 2] += 1
    for at in range(count):
        starts[at + 2] += starts[at + 1]
    members = np.empty(len(ids), np.int32)
    for t in range(len(ids)):
        cursor = np.int64(ids[t]) + 1
        members[starts[cursor]] = t
        starts[cursor] += 1
    return members, starts


@kernel
def _read_signature(
    lines: HalfWords,
    t: int,
    sizes: Ints,
    offsets: Ints,
    graph_of: NDArray[np.int32],
    k: int,
    out: Words,
) -> int:
    """Write tuple t's n entries into `out` [3, n]: two words of colours, and a hash of them."""
    n, start = sizes[graph_of[t]], offsets[graph_of[t]]
    row, x = divmod(t - start, n)
    a, b, c = _line_starts(row // n, row % n, x, n, k)
    first, second, third = lines[0, start + a :], lines[1, start + b :], lines[2, start + c :]
    for w in range(n):
        out[0, w] = (np.uint64(first[w]) << _HALF) | np.uint64(second[w])
        out[1, w] = third[w]
        out[2, w] = (out[0, w] * _ODD + out[1, w]) * _GOLDEN
    return int(n)


@kernel
def _tally(entries: Words, n: int, table: Words, shift: np.uint64, slots: Words) -> int:
    """Count `entries` into `table` [slots, 4]: two words, the count, and a running count.

    Returns how many are distinct; `slots` receives their places.
    """
    distinct, last = 0, np.uint64(len(table) - 1)
    for w in range(n):
        slot = entries[2, w] >> shift
        while table[slot, 2] and (
            table[slot, 0] != entries[0, w] or table[slot, 1] != entries[1, w]
        ):
            slot = (slot + np.uint64(1)) & last
        if table[slot, 2] == 0:
            table[slot, 0], table[slot, 1] = entries[0, w], entries[1, w]
            slots[distinct] = slot
            distinct += 1
        table[slot, 2] += np.uint64(1)
    return distinct


@kernel
def _matches(entries: Words, n: int, table: Words, shift: np.uint64, slots: Words) -> bool:
    """Whether `entries` is the multiset that `_tally` counted into `slots`."""
    last = np.uint64(len(table) - 1)
    for slot in slots:
        table[slot, 3] = 0
    for w in range(n):
        slot = entries[2, w] >> shift
        while (table[slot, 0] ^ entries[0, w]) | (table[slot, 1] ^ entries[1, w]):
            if table[slot, 2] == 0:
                return False
            slot = (slot + np.uint64(1)) & last
        if table[slot, 2] == 0:
            return False
        table[slot, 3] += np.uint64(1)
    agreeing = 0
    for slot in slots:
        agreeing += table[slot, 2] == table[slot, 3]
    return agreeing == len(slots)


@kernel
def split_collisions(
    colors: HalfWords,
    ids: Words,
    count: int,
    sizes: Ints,
    offsets: Ints,
    graph_of: NDArray[np.int32],
    k: int,
) -> int:
    """Split the classes `ids` until each has one signature in `colors`; return their count."""
    lines = np.empty((3, len(colors)), np.uint32)
    widest, bits = 1, 4
    for graph, n in enumerate(sizes):
        widest = max(widest, n)
        for axis in range(3 if n else 0):
            start, stop = offsets[graph], offsets[graph + 1]
            _lay_out_lines(colors[start:stop], n, k, axis, lines[axis][start:stop])
    while 1 << bits < 16 * widest:
        bits += 1
    table, shift = np.zeros((1 << bits, 4), np.uint64), np.uint64(64 - bits)
    entries, slots = np.empty((3, widest), np.uint64), np.empty(widest, np.uint64)
    members, starts = _tuples_by_class(ids, count)
    for color in range(count):
        start, stop = starts[color], starts[color + 1]
        while stop - start > 1:
            n = _read_signature(lines, members[start], sizes, offsets, graph_of, k, entries)
            used = slots[: _tally(entries, n, table, shift, slots)]
            # Members unlike the first gather at the front, as a new class to be checked in turn.
            kept = start
            for t in members[start + 1 : stop]:
                n = _read_signature(lines, t, sizes, offsets, graph_of, k, entries)
                if not _matches(entries, n, table, shift, used):
                    ids[t] = count
                    members[kept] = t
                    kept += 1
            count += kept > start
            stop = kept
            for slot in used:
                table[slot, 2] = 0
    return count
