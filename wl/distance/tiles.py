"""Fill the matrix tile by tile, so that no table of distances between trees outgrows memory."""

import itertools
import queue
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from wl.distance.levels import Level, Packed, restricted
from wl.distance.matching import add_matchings, add_matchings_uncompiled
from wl.distance.transport import Reals
from wl.errors import InputError
from wl.higher_order.progress import Progress, pieces
from wl.inputs import Ints
from wl.refinement import blocks

BLOCK_ITEMS = 4096  # on one level, unless a single graph has more; a table then takes 128 MiB
MOST_TREES = 10_000
_STEPS_A_TASK = 10_000_000  # a few milliseconds


class _Block(NamedTuple):
    graphs: Ints  # a position in the collection for each item of the top level
    levels: list[Packed]


class Tiling:
    """The work of one matrix: between `rows` and `columns`, or among `rows` if that is None.

    Both give each graph's item in the top level.
    """

    def __init__(self, levels: list[Level], rows: Ints, columns: Ints | None) -> None:
        self._symmetric = columns is None
        self._items = rows, rows if columns is None else columns
        _require_finite(levels)
        ours = list(_blocks(levels, *np.unique(rows, return_index=True)))
        if columns is None:
            self._tiles = list(itertools.combinations_with_replacement(ours, 2))
        else:
            theirs = _blocks(levels, *np.unique(columns, return_index=True))
            self._tiles = list(itertools.product(ours, theirs))
        self.steps = sum(
            _steps(a, b).sum()
            for first, second in self._tiles
            for a, b in zip(first.levels, second.levels, strict=True)
        )

    def matrix(self, compiled: bool = True) -> Reals:
        add = add_matchings if compiled else add_matchings_uncompiled
        # A call with nothing to match compiles first, so that the time left is not judged by that.
        (bags,), nothing = self._tiles[0][0].levels[-1].bags, np.zeros((1, 1))
        add(nothing, range(1), 1.0, nothing, bags, bags, np.zeros(1, np.bool_))
        result = np.empty([len(side) for side in self._items])
        with _Workers(self.steps) as workers:
            for first, second in self._tiles:
                table = np.empty((0, 0))
                for a, b in zip(first.levels, second.levels, strict=True):
                    table = _next_table(table, a, b, add, workers)
                result[np.ix_(first.graphs, second.graphs)] = table[1:, 1:]
                if self._symmetric:
                    result[np.ix_(second.graphs, first.graphs)] = table[1:, 1:].T
        for lines, items in zip((result, result.T), self._items, strict=True):
            _, first_alike, inverse = np.unique(items, return_index=True, return_inverse=True)
            for graph in np.flatnonzero(first_alike[inverse] != np.arange(len(items))):
                lines[graph] = lines[first_alike[inverse[graph]]]
        return result


def _require_finite(levels: list[Level]) -> None:
    """The search would lose its way among infinite costs."""
    size = np.zeros(0)  # of each item, if all vectors had length 1
    for level in levels:
        size = 1 + level.weight * sum((bag @ size for bag in level.bags), np.zeros(len(level)))
        if size.max(initial=0) > 1e250:  # attributes fit float32, so they add less than 1e50
            raise InputError("the distances are too large for float64; lower the rounds or weights")


def _blocks(levels: list[Level], items: Ints, graphs: Ints) -> Iterator[_Block]:
    levels = restricted(levels, items)
    most = max(map(len, levels))
    if most > BLOCK_ITEMS and len(items) > 1:
        for half in np.array_split(np.arange(len(items)), 2):
            yield from _blocks(levels, half, graphs[half])
    elif most > MOST_TREES:
        raise InputError(
            f"graph {graphs[0]} has {most:,} distinct trees of one depth; the distance takes at "
            f"most {MOST_TREES:,} in a graph"
        )
    else:
        yield _Block(graphs, [Packed(level) for level in levels])


def _steps(a: Packed, b: Packed) -> Reals:
    """[items of a]: about how many steps each row of the table takes."""
    p, q = a.widths, b.widths
    if a is b:  # only the columns after the row
        steps: Reals = p * (p * (q.sum() - q.cumsum()) + (q @ q - (q * q).cumsum())) + len(q)
        return steps
    return p * (p * q.sum() + q @ q)  # type: ignore[no-any-return]


def _next_table(
    below: Reals, a: Packed, b: Packed, add: Callable[..., None], workers: "_Workers"
) -> Reals:
    """The distances between the items of `a` and of `b`, from those of the level below."""
    table = np.empty((len(a.kinds), len(b.kinds)))

    def fill(first: int, last: int) -> None:
        ours, start = slice(first, last), first if a is b else 0
        table[ours, start:] = a.own_distances(ours, b)[:, start:]
        for rows, columns in zip(a.bags, b.bags, strict=True):
            add(table, range(first, last), a.weight, below, rows, columns, workers.stop)
        if a is b:  # mirror these rows; below the diagonal they have no matchings yet
            table[ours, ours] = np.maximum(table[ours, ours], table[ours, ours].T)
            table[last:, ours] = table[ours, last:].T

    workers.share(fill, _steps(a, b))
    return table


class _Workers(ThreadPoolExecutor):
    """They do the work, so that the calling thread is free to report and to hear Ctrl-C."""

    def __init__(self, steps: float) -> None:
        super().__init__(blocks.MAX_THREADS)
        self.stop = np.zeros(1, np.bool_)
        self._progress, self._steps, self._done = Progress("the distance matrix"), steps, 0.0
        self._start = time.monotonic()

    def share(self, fill: Callable[[int, int], None], steps: Reals) -> None:
        """Call `fill(first, last)` on runs of the rows, which take so many `steps` each."""
        costs = steps.clip(max=_STEPS_A_TASK).astype(np.int64)
        runs = pieces(np.arange(len(steps)), costs, _STEPS_A_TASK)
        # Not `futures.wait`: Ctrl-C in there leaves the futures locked, and the workers stuck.
        finished: queue.SimpleQueue[float | Exception] = queue.SimpleQueue()

        def work(waiting: Iterator[Ints]) -> None:
            try:
                while not self.stop[0] and (rows := next(waiting, None)) is not None:
                    fill(int(rows[0]), int(rows[-1]) + 1)
                    finished.put(steps[rows].sum())
            except Exception as error:
                finished.put(error)

        waiting, left = iter(runs), len(runs)
        for _ in range(min(blocks.MAX_THREADS, left)):
            self.submit(work, waiting)
        while left:
            with suppress(queue.Empty):
                if isinstance(outcome := finished.get(timeout=0.5), Exception):
                    raise outcome
                self._done, left = self._done + outcome, left - 1
            self._progress.report(self._state())

    def _state(self) -> str:
        if (share := self._done / self._steps) < 1e-6:
            return "0%"
        seconds = (time.monotonic() - self._start) * (1 - share) / share
        left = f"{seconds:.0f} s" if seconds < 100 else f"{seconds / 60:,.0f} min"
        return f"{share:.0%}, with about {left} to go"

    def __exit__(self, *_: object) -> None:
        self.stop[0] = True
        self.shutdown()
