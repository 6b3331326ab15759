"""The transportation problem, solved exactly by successive shortest paths.

Source i has `supply[i]` units and sink j wants `demand[j]`, equally many in all. Prices u and v
keep `cost[i, j] - u[i] - v[j]` at 0 wherever units flow, and at 0 or more elsewhere. So the flow is
always the cheapest of its size, and Dijkstra's search finds the cheapest way to add to it.

Indices are unsigned, which spares numba its test for negative ones.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import uint64
from numpy.typing import NDArray

from wl.compiling import compiler

Reals = NDArray[np.float64]
Counts = NDArray[np.int32]
Indices = NDArray[np.uint32]
Flag = NDArray[np.bool_]

# Without reference counts, passing an array costs nothing. Such a kernel cannot allocate.
bare_kernel = compiler(_nrt=False, fastmath={"nnan", "nsz"})


class Problem(NamedTuple):
    """Room for n sources and m sinks."""

    cost: Reals  # [n * m], source by source
    flow: Counts  # [m * n], sink by sink
    supply: Counts  # [n], still to be sent
    demand: Counts  # [m], still to be met
    u: Reals  # [n]
    v: Reals  # [m]
    reach: Reals  # [m]: the length of the shortest path found so far
    from_source: Indices  # [m]: the step before, on that path
    from_sink: Counts  # [n]: the same, or -1 if the source is not reached
    sources: Indices  # [n]: those reached
    sinks: Indices  # [m]: the open ones, then those whose path is final

    @classmethod
    def with_room(cls, most: int) -> "Problem":
        lines: list[Any] = [np.empty(most, kind) for kind in "iidddIiII"]
        return cls(np.empty(most * most), np.empty(most * most, np.int32), *lines)


@bare_kernel
def cheapest(problem: Problem, n: int, m: int, stop: Flag) -> float:
    """The least cost of meeting the demand. It gives up once another thread sets `stop[0]`."""
    _start_greedily(problem, n, m)
    for source in range(n):
        while problem.supply[source] > 0 and not stop[0]:
            _send(problem, n, source, _nearest_sink(problem, n, m, source))
    total = 0.0
    for j in range(m):
        for i in range(n):
            if problem.flow[j * n + i]:
                total += problem.flow[j * n + i] * problem.cost[i * m + j]
    return total


@bare_kernel
def _start_greedily(problem: Problem, n: int, m: int) -> None:
    """Price each sink and then each source at its least cost, and send what is then free."""
    cost, flow, supply, demand, u, v = problem[:6]
    for j in range(m):
        v[j] = np.inf
    for i in range(n):
        for j in range(m):
            v[j] = min(v[j], cost[i * m + j])
    for k in range(n * m):
        flow[k] = 0
    for i in range(n):
        least = np.inf
        for j in range(m):
            least = min(least, cost[i * m + j] - v[j])
        u[i] = least
        for j in range(m):
            if cost[i * m + j] - v[j] == least:
                flow[j * n + i] = amount = min(supply[i], demand[j])
                supply[i] -= amount
                demand[j] -= amount


@bare_kernel
def _nearest_sink(problem: Problem, n: int, m: int, source: int) -> int:
    """Find the shortest path to a sink with demand, and move the prices so that it is free."""
    cost, flow, _, demand, u, v, reach, from_source, from_sink, sources, sinks = problem
    for j in range(m):
        reach[j], sinks[j] = np.inf, j
    for i in range(n):
        from_sink[i] = -1
    from_sink[source], sources[0] = m, source
    scanned, reached, unsettled, length = uint64(0), uint64(1), m, 0.0
    while True:
        while scanned < reached:
            i = sources[scanned]
            scanned += uint64(1)
            u[i] -= length
            base = -u[i]
            for k in range(unsettled):
                j = sinks[k]
                through, old, step = base + cost[i * m + j] - v[j], reach[j], from_source[j]
                reach[j], from_source[j] = min(through, old), i if through < old else step
        length, nearest = np.inf, uint64(0)
        for k in range(unsettled):
            nearest = k if reach[sinks[k]] < length else nearest
            length = min(reach[sinks[k]], length)
        sink: int = sinks[nearest]
        if demand[sink] > 0:
            break
        unsettled -= uint64(1)
        sinks[nearest], sinks[unsettled] = sinks[unsettled], sink
        for i in range(n):  # whoever supplies this sink could send its units elsewhere
            if flow[sink * n + i] > 0 and from_sink[i] < 0:
                from_sink[i], sources[reached] = sink, i
                reached += uint64(1)
    for k in range(reached):
        u[sources[k]] += length
    for k in range(unsettled, m):
        v[sinks[k]] -= length - reach[sinks[k]]
    return sink


@bare_kernel
def _send(problem: Problem, n: int, source: int, sink: int) -> None:
    """Send as many units as fit along the path that `_nearest_sink` found."""
    flow, from_source, from_sink = problem.flow, problem.from_source, problem.from_sink
    amount = min(problem.supply[source], problem.demand[sink])
    i = from_source[sink]
    while i != source:
        j = uint64(from_sink[i])
        amount, i = min(amount, flow[j * n + i]), from_source[j]
    problem.supply[source] -= amount
    problem.demand[sink] -= amount
    i = from_source[sink]
    flow[sink * n + i] += amount
    while i != source:
        j = uint64(from_sink[i])
        flow[j * n + i] -= amount
        i = from_source[j]
        flow[j * n + i] += amount
