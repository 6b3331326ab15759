"""Exact grouping of multisets: the step behind every round and every readout.

Row r is the multiset `items[indptr[r]:indptr[r + 1]]` together with one number kept apart,
`own[r]`. `tally` is scratch space with a zero for every possible item, and is left as zeros.
Indices are cast to unsigned types, which spares numba its test for negative ones.
"""

import math

import numpy as np
from numba import uint32, uint64
from numpy.typing import NDArray

from wl.compiling import kernel
from wl.refinement.blocks import in_blocks

Ids = NDArray[np.int32]
Offsets = NDArray[np.int64]
Hashes = NDArray[np.uint32]

# The bits of the hash that are used. With fewer, collisions rise and the results stay the same.
HASH_MASK = np.uint64(2**32 - 1)


def group(indptr: Offsets, items: Ids, own: Ids, num_items: int, pooling: str) -> tuple[Ids, int]:
    """An id for each row, in order of first appearance, and the number of ids."""
    tally = np.zeros(num_items, np.int32)
    if pooling != "sum":
        indptr, items = reduce_rows(indptr, items, pooling == "max", tally)
    hashes = np.empty(len(own), np.uint32)
    in_blocks(
        lambda a, b: hash_rows(indptr[a : b + 1], items, own[a:b], HASH_MASK, hashes[a:b]),
        len(own),
        len(items),
    )
    return group_rows(indptr, items, own, hashes, tally)


def gather(values: Ids, indices: Ids) -> Ids:
    """`values[indices]`, without NumPy's 64-bit copy of the indices."""
    gathered = np.empty(len(indices), np.int32)
    in_blocks(lambda a, b: _gather(values, indices[a:b], gathered[a:b]), len(indices), len(indices))
    return gathered


@kernel
def _gather(values: Ids, indices: Ids, gathered: Ids) -> None:
    for i in range(len(indices)):
        gathered[i] = values[uint32(indices[i])]


@kernel
def renumber(values: Ids, bound: int) -> tuple[Ids, int]:
    """Ids in order of first appearance for values below `bound`, and the number of ids."""
    id_of = np.empty(bound, np.int32)
    for value in range(bound):
        id_of[value] = -1
    ids = np.empty(len(values), np.int32)
    count = 0
    for i in range(len(values)):
        if id_of[values[i]] < 0:
            id_of[values[i]] = count
            count += 1
        ids[i] = id_of[values[i]]
    return ids, count


@kernel
def reduce_rows(indptr: Offsets, items: Ids, to_set: bool, tally: Ids) -> tuple[Offsets, Ids]:
    """Each row as the smallest multiset with the same set, or with the same distribution."""
    new_indptr = np.empty(len(indptr), np.int64)
    new_items = np.empty(len(items), np.int32)
    new_indptr[0] = length = 0
    for row in range(len(indptr) - 1):
        start, stop = uint64(indptr[row]), uint64(indptr[row + 1])
        for i in range(start, stop):
            tally[uint32(items[i])] += 1
        divisor = 1 if to_set else 0
        for i in range(start, stop):
            if divisor == 1:
                break
            divisor = math.gcd(divisor, tally[uint32(items[i])])
        for i in range(start, stop):
            count = tally[uint32(items[i])]
            tally[uint32(items[i])] = 0
            for _ in range(min(count, 1) if to_set else count // divisor):
                new_items[length] = items[i]
                length += 1
        new_indptr[row + 1] = length
    return new_indptr, new_items[:length]


@kernel
def _mix(x: np.uint64) -> np.uint64:
    x = (x + uint64(0x9E3779B97F4A7C15)) * uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> uint64(29))) * uint64(0x94D049BB133111EB)
    return x ^ (x >> uint64(32))  # type: ignore[no-any-return]


@kernel
def hash_rows(indptr: Offsets, items: Ids, own: Ids, hash_mask: np.uint64, hashes: Hashes) -> None:
    """Fill `hashes` [R]. A sum ignores a row's order; running totals give it without a branch."""
    first = uint64(indptr[0])
    running = np.empty(indptr[-1] - indptr[0] + 1, np.uint32)
    running[0] = total = uint64(0)
    for i in range(uint64(len(running) - 1)):
        total += _mix(uint64(items[first + i]))
        running[i + uint64(1)] = total
    for row in range(len(own)):
        start, stop = uint64(indptr[row]) - first, uint64(indptr[row + 1]) - first
        row_sum = uint32(running[stop] - running[start])
        hashes[row] = _mix(uint64(own[row]) << uint64(32) | row_sum) & hash_mask


@kernel
def _outline(first: int, middle: int, last: int, length: np.uint64) -> tuple[int, int, int]:
    """The least, greatest and sum of one to three items, which determine them."""
    return min(first, middle, last), max(first, middle, last), first + middle * (length == 3) + last


@kernel
def _empty_table(rows: int) -> Ids:
    """A hash table of a power of two slots, which stays at most half full."""
    slots = 2
    while slots < 2 * rows:
        slots *= 2
    table = np.empty(slots, np.int32)
    for slot in range(slots):
        table[slot] = -1
    return table


@kernel
def group_rows(
    indptr: Offsets, items: Ids, own: Ids, hashes: Hashes, tally: Ids
) -> tuple[Ids, int]:
    """Give equal rows one id. The hash finds a candidate, and comparing the rows decides.

    The comparison stays in this loop: passing arrays to a helper would double the time.
    """
    table = _empty_table(len(own))  # holds the first row of each group
    ids = np.empty(len(own), np.int32)
    count, one, last_slot = 0, uint64(1), uint64(len(table) - 1)
    for row in range(len(own)):
        slot = hashes[row] & last_slot
        a, length = uint64(indptr[row]), uint64(indptr[row + 1] - indptr[row])
        while table[slot] >= 0:
            other = uint32(table[slot])
            slot = (slot + one) & last_slot
            if hashes[other] != hashes[row] or own[other] != own[row]:
                continue
            b = uint64(indptr[other])
            if uint64(indptr[other + 1]) - b != length:
                continue
            if one <= length <= uint64(3):  # most nodes of most graphs; no loop to mispredict
                middle, last = length >> one, length - one
                ours = _outline(items[a], items[a + middle], items[a + last], length)
                same = ours == _outline(items[b], items[b + middle], items[b + last], length)
            else:
                for i in range(length):
                    tally[uint32(items[a + i])] += 1
                    tally[uint32(items[b + i])] -= 1
                same = True
                for i in range(length):
                    same &= tally[uint32(items[a + i])] == 0
                for i in range(uint64(0) if same else length):
                    tally[uint32(items[a + i])] = tally[uint32(items[b + i])] = 0
            if same:
                ids[row] = ids[other]
                break
        else:
            table[slot], ids[row] = row, count
            count += 1
    return ids, count
