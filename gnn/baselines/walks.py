"""Anonymous walks: random walks with each node replaced by the place of its first visit."""

import functools
import math

import numpy as np
from numpy.typing import NDArray

from wl.arrays import offsets
from wl.compiling import kernel
from wl.errors import InputError
from wl.graphs import Graphs
from wl.inputs import Ints

MAX_STEPS = 8  # 4,140 anonymous walks; there are 21,147 of 9 steps
# By the paper's bound, so many put the 877 chances of 7 steps within 0.1 in sum, 95 times in 100.
SAMPLES = 2**17


@functools.cache
def anonymous_walks(steps: int) -> list[tuple[int, ...]]:
    """
    >>> anonymous_walks(2)
    [(0, 1, 0), (0, 1, 2)]
    """
    if not 1 <= steps <= MAX_STEPS:
        raise InputError(f"awl takes walks of 1 to {MAX_STEPS} steps (its rounds), not {steps}")
    shorter = anonymous_walks(steps - 1) if steps > 1 else [(0,)]
    return [(*walk, at) for walk in shorter for at in range(max(walk) + 2) if at != walk[-1]]


def distributions(graphs: Graphs, steps: int, samples: int = SAMPLES) -> NDArray[np.float64]:
    """[G, anonymous walks]: the chance of each, from a random node that has a neighbour.

    It is exact for a graph with at most `samples` walks, and otherwise from so many drawn at
    random. Loops are left out. A directed walk goes against the arcs, and is lost if it is stuck.

    >>> import networkx as nx, wl
    >>> distributions(wl.as_graphs([nx.star_graph(3)]), 2).round(3).tolist()
    [[0.5, 0.5]]
    """
    walks = anonymous_walks(steps)
    # Step i is at one of i + 1 places, so a walk's code is its number in the factorial base.
    columns = np.zeros(math.factorial(steps + 1), np.int64)
    columns[np.dot(walks, [math.factorial(i) for i in range(steps + 1)])] = range(len(walks))
    chances = np.zeros((len(graphs), len(walks)))
    for row, graph in zip(chances, graphs, strict=True):
        indptr, indices = _without_loops(graph)
        starts = np.flatnonzero(np.diff(indptr))
        # Each graph has the same random numbers, so that its row does not depend on the others.
        random, exact = np.random.default_rng(0), count_walks(graph, steps) <= samples
        _tally(indptr, indices, starts, steps, 0 if exact else samples, random, columns, row)
    return chances


def count_walks(graph: Graphs, steps: int) -> float:
    """The most walks of any one length up to `steps`."""
    indptr, indices = _without_loops(graph)
    owners = np.arange(graph.num_nodes).repeat(np.diff(indptr))
    counts, most = np.ones(graph.num_nodes), 0.0
    for _ in range(steps):
        counts = np.bincount(owners, counts[indices], graph.num_nodes).astype(np.float64)
        most = max(most, counts.sum())
    return most


def _without_loops(graph: Graphs) -> tuple[Ints, Ints]:
    sources, destinations = graph.edge_index
    kept = sources != destinations
    return offsets(np.bincount(destinations[kept], minlength=graph.num_nodes)), sources[kept]


@kernel
def _tally(
    indptr: Ints,
    indices: Ints,
    starts: Ints,
    steps: int,
    samples: int,
    random: np.random.Generator,
    columns: Ints,
    chances: NDArray[np.float64],
) -> None:
    """Add each walk's chance to `chances`: of every walk, depth first, if `samples` is 0."""
    nodes = np.zeros(steps + 1, np.int64)
    places, codes, tried = nodes.copy(), nodes.copy(), nodes.copy()
    distinct, base = nodes + 1, np.cumprod(np.arange(1, steps + 1))
    chance = np.full(steps + 1, 1 / max(samples or len(starts), 1))
    for walk in range(samples or len(starts)):
        nodes[0] = starts[int(random.random() * len(starts)) if samples else walk]
        tried[0] = at = 0
        while at >= 0:
            first, degree = indptr[nodes[at]], indptr[nodes[at] + 1] - indptr[nodes[at]]
            if at == steps:
                chances[columns[codes[at]]] += chance[at]
            if at == steps or tried[at] == degree:
                at = -1 if samples else at - 1
                continue
            node = indices[first + (int(random.random() * degree) if samples else tried[at])]
            tried[at] += 1
            place = distinct[at]
            for earlier in range(at):
                place = places[earlier] if nodes[earlier] == node else place
            at += 1
            nodes[at], places[at], tried[at] = node, place, 0
            distinct[at] = max(distinct[at - 1], place + 1)
            codes[at] = codes[at - 1] + place * base[at - 1]
            chance[at] = chance[at - 1] / (1 if samples else degree)
