"""M: the cheapest one-to-one matching of two multisets, once the smaller is padded with blanks.

The members of a multiset number the rows or the columns of a table of costs, where 0 is the blank.
"""

from typing import NamedTuple

import numpy as np
from numba import uint64
from scipy.sparse import csr_array

from wl.arrays import runs
from wl.distance.transport import Counts, Flag, Indices, Problem, Reals, bare_kernel, cheapest
from wl.inputs import Ints

_SMALL = 8  # up to this size, going through all subsets is faster than a search
_LANES = 64  # small matchings are solved so many at a time, in the processor's vector lanes


class Bags(NamedTuple):
    """Bag b holds `counts[i]` of `members[i]`, for i from `starts[b]` up to `starts[b + 1]`."""

    starts: Ints  # [B + 1]
    members: Indices
    counts: Counts
    sizes: Ints  # [B], with repeats
    listed: Indices  # [B, _SMALL]: a small bag's members one by one, then blanks

    @classmethod
    def of(cls, tally: csr_array) -> "Bags":
        """The rows of `tally`, after the empty bag of the blank. So all numbers go up by one."""
        starts, sizes = (np.r_[0, x].astype(np.int64) for x in (tally.indptr, tally.sum(axis=1)))
        members, counts = (tally.indices + 1).astype(np.uint32), tally.data.astype(np.int32)
        small = np.flatnonzero(sizes <= _SMALL)
        held = runs(starts[small], np.diff(starts)[small])
        listed = np.zeros((len(sizes), _SMALL), np.uint32)
        listed.flat[runs(_SMALL * small, sizes[small])] = np.repeat(members[held], counts[held])
        return cls(starts, members, counts, sizes, listed)


class _Lanes(NamedTuple):
    """The small matchings of one row that wait to be solved together."""

    waiting: Indices  # [size, lane]: their columns
    filled: Counts  # [size]
    cost: Reals  # [the column's member, the row's member, lane]
    best: Reals  # [subset of the row's members, lane]


def add_matchings(
    out: Reals, span: range, weight: float, table: Reals, rows: Bags, columns: Bags, stop: Flag
) -> None:
    """`out[a, b] += weight * M(rows[a], columns[b])` for each a in `span`.

    If `rows` are `columns`, only for b > a. It gives up once another thread sets `stop[0]`.
    """
    problem = Problem.with_room(1 + max(np.diff(side.starts).max() for side in (rows, columns)))
    lanes = _Lanes(
        np.empty((_SMALL + 1, _LANES), np.uint32),
        np.zeros(_SMALL + 1, np.int32),
        np.empty((_SMALL, _SMALL, _LANES)),
        np.zeros((2**_SMALL, _LANES)),
    )
    for a in span:
        first = a + 1 if rows is columns else 0
        _add_row(out[a], first, weight, table, rows, a, columns, problem, lanes, stop)


def add_matchings_uncompiled(
    out: Reals, span: range, weight: float, table: Reals, rows: Bags, columns: Bags, stop: Flag
) -> None:
    """The same by SciPy, for so few matchings that compiling would take far longer."""
    from scipy.optimize import linear_sum_assignment  # slow to import

    ours, theirs = (
        np.split(np.repeat(bags.members, bags.counts), bags.sizes.cumsum()[:-1])
        for bags in (rows, columns)
    )
    for a in span:
        for b in range(a + 1 if rows is columns else 0, out.shape[1]):
            i, j = np.zeros((2, max(len(ours[a]), len(theirs[b]))), np.int64)
            i[: len(ours[a])], j[: len(theirs[b])] = ours[a], theirs[b]
            costs = table[i[:, None], j]
            out[a, b] += weight * costs[linear_sum_assignment(costs)].sum()


@bare_kernel
def _add_row(
    out: Reals,
    first: int,
    weight: float,
    table: Reals,
    rows: Bags,
    a: int,
    columns: Bags,
    problem: Problem,
    lanes: _Lanes,
    stop: Flag,
) -> None:
    ours, theirs, filled = rows.listed[a], columns.listed, lanes.filled
    for b in range(uint64(first), uint64(len(out))):
        size = uint64(max(rows.sizes[a], columns.sizes[b]))
        if size <= _SMALL:
            lanes.waiting[size, uint64(filled[size])] = b
            filled[size] += 1
            if filled[size] == _LANES:
                _add_small(out, weight, table, ours, theirs, size, lanes)
        elif not stop[0]:
            # The search is shorter when the blanks are on the side of the sinks.
            if rows.sizes[a] >= columns.sizes[b]:
                n, m = _pose(problem, table, False, rows, uint64(a), columns, b)
            else:
                n, m = _pose(problem, table, True, columns, b, rows, uint64(a))
            out[b] += weight * cheapest(problem, n, m, stop)
    for size in range(uint64(_SMALL + 1)):
        if filled[size]:
            _add_small(out, weight, table, ours, theirs, size, lanes)


@bare_kernel
def _add_small(
    out: Reals,
    weight: float,
    table: Reals,
    ours: Indices,
    theirs: Indices,
    size: int,
    lanes: _Lanes,
) -> None:
    """A subset of k of our members is best matched to their first k by way of its own subsets."""
    waiting, count, best = lanes.waiting[size], uint64(lanes.filled[size]), lanes.best
    for i in range(size):
        line = table[ours[i]]
        for k in range(size):
            cost = lanes.cost[k, i]
            for lane in range(count):
                cost[lane] = line[theirs[waiting[lane], k]]
    for subset in range(1, 1 << size):
        last, least = -1, best[subset]
        for i in range(size):
            last += subset >> i & 1
        for lane in range(count):
            least[lane] = np.inf
        for i in range(size):
            if subset >> i & 1:
                rest, cost = best[subset - (1 << i)], lanes.cost[last, i]
                for lane in range(count):
                    least[lane] = min(least[lane], rest[lane] + cost[lane])
    for lane in range(count):
        out[waiting[lane]] += weight * best[(1 << size) - 1, lane]
    lanes.filled[size] = 0


@bare_kernel
def _pose(
    problem: Problem, table: Reals, turned: bool, larger: Bags, a: int, smaller: Bags, b: int
) -> tuple[int, int]:
    """Make the members of `larger[a]` the sources, and of `smaller[b]` the sinks; count both."""
    sources, sinks = problem.sources, problem.sinks
    n = _unpack(larger, a, sources, problem.supply)
    m = _unpack(smaller, b, sinks, problem.demand)
    sinks[m], problem.demand[m] = 0, larger.sizes[a] - smaller.sizes[b]
    m += uint64(problem.demand[m] > 0)
    for i in range(n):
        for j in range(m):
            row, column = (sinks[j], sources[i]) if turned else (sources[i], sinks[j])
            problem.cost[i * m + j] = table[row, column]
    return n, m


@bare_kernel
def _unpack(bags: Bags, bag: int, members: Indices, counts: Counts) -> int:
    start = uint64(bags.starts[bag])
    length: int = uint64(bags.starts[bag + uint64(1)]) - start
    for i in range(length):
        members[i], counts[i] = bags.members[start + i], bags.counts[start + i]
    return length
