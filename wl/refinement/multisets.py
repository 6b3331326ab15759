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

Ids = NDArray[np.int32]
Offsets = NDArray[np.int64]

# The bits of the hash that are used. With fewer, collisions rise and the results stay the same.
HASH_MASK = np.uint64(2**64 - 1)


def group(indptr: Offsets, items: Ids, own: Ids, num_items: int, pooling: str) -> tuple[Ids, int]:
    """An id for each row, in order of first appearance, and the number of ids."""
    tally = np.zeros(num_items, np.int32)
    if pooling != "sum":
        indptr, items = reduce_rows(indptr, items, pooling == "max", tally)
    return group_rows(indptr, items, own, tally, HASH_MASK)


@kernel
def gather(values: Ids, indices: Ids) -> Ids:
    """`values[indices]`, without numpy's 64-bit copy of the indices."""
    gathered = np.empty(len(indices), np.int32)
    for i in range(len(indices)):
        gathered[i] = values[uint32(indices[i])]
    return gathered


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
    x = (x + uint64(1)) * uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> uint64(32))) * uint64(0xD6E8FEB86659FD93)
    return x ^ (x >> uint64(32))


@kernel
def _hash_rows(indptr: Offsets, items: Ids, own: Ids) -> NDArray[np.uint64]:
    """[R]: a sum over each row, so that the order of its items does not matter."""
    hashes = np.empty(len(own), np.uint64)
    for row in range(len(own)):
        total = _mix(~uint64(own[row]) << uint64(1))
        for i in range(uint64(indptr[row]), uint64(indptr[row + 1])):
            total += _mix(uint64(items[i]))
        hashes[row] = total
    return hashes


@kernel
def group_rows(
    indptr: Offsets, items: Ids, own: Ids, tally: Ids, hash_mask: np.uint64
) -> tuple[Ids, int]:
    """Give equal rows one id. The hash finds a candidate, and counting its items decides."""
    hashes = _hash_rows(indptr, items, own)
    slots = 2
    while slots < 2 * len(own):
        slots *= 2
    last_slot = uint64(slots - 1)
    table = np.empty(slots, np.int32)  # the first row of each group
    for i in range(slots):
        table[i] = -1
    ids = np.empty(len(own), np.int32)
    count = 0
    for row in range(len(own)):
        hashed = hashes[row] & hash_mask
        slot = hashed & last_slot
        start, length = uint64(indptr[row]), uint64(indptr[row + 1] - indptr[row])
        while table[slot] >= 0:
            other = uint32(table[slot])
            if (
                hashes[other] & hash_mask == hashed
                and own[other] == own[row]
                and indptr[other + 1] - indptr[other] == length
            ):
                other_start = uint64(indptr[other])
                for i in range(length):
                    tally[uint32(items[start + i])] += 1
                    tally[uint32(items[other_start + i])] -= 1
                surplus = 0
                for i in range(length):
                    surplus |= tally[uint32(items[start + i])]
                if surplus == 0:
                    ids[row] = ids[other]
                    break
                for i in range(length):
                    tally[uint32(items[start + i])] = tally[uint32(items[other_start + i])] = 0
            slot = (slot + uint64(1)) & last_slot
        else:
            table[slot] = row
            ids[row] = count
            count += 1
    return ids, count
