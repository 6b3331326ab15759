"""Would more power than 1-WL help? Only graphs in a conflict can change a bound by being split."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from expressivity.inspection.conflicts import UNDECIDED
from expressivity.inspection.targets import Best, joined, reaches
from expressivity.inspection.task import Task
from wl.exact_tests import EXACT_TESTS, ExactTest, weakest
from wl.inputs import Ints

BASE = "1-wl"
# A test cannot be stopped at the deadline, so none starts on a graph whose round could take more.
_MOST_STEPS = 2**27


@dataclass(frozen=True, kw_only=True)
class Level(Best):
    """The best that a network bounded by `test` can do, at any depth.

    Attributes:
        test, target: What bounds the network, and what it predicts.
        correct, rmse, mae: The most graphs right, or the least errors.
        complete: If False, graphs were too large or time ran out, and the truth may be better.
    """

    test: str
    target: str
    complete: bool


def levels_of(task: Task, originals: Ints, time_limit: float) -> Iterator[Level]:
    """The levels of 1-WL and of every test above it, on a task whose examples are graphs."""
    deadline, graphs = time.monotonic() + time_limit, task.stable.graphs
    stand_ins = np.where(originals == UNDECIDED, task.owners, originals)
    found = {BASE: task.tied}
    for test in EXACT_TESTS.values():
        complete = True
        if BASE in test.refines:
            start = reduce(joined, (found[name] for name in found if name in test.refines))
            parts = np.zeros_like(start)
            for members in task.conflicting(start):
                distinct, copy = np.unique(stand_ins[members], return_inverse=True)
                if len(distinct) == 1:
                    continue
                if time.monotonic() < deadline and is_quick(test, graphs.sizes[distinct]).all():
                    parts[members] = test.classes(graphs[distinct])[copy]
                else:
                    complete = False
            found[test.name] = joined(start, parts)
        for column in task.columns if test.name in found else ():
            best = column.best(found[test.name])
            yield Level(**vars(best), test=test.name, target=column.name, complete=complete)


def is_quick(test: ExactTest, sizes: Ints) -> NDArray[np.bool_]:
    """For graphs of each size, whether `test` takes them and a round is short."""
    if test.max_nodes is None:
        return np.ones(len(sizes), bool)
    steps = sizes.astype(float) ** (test.arity + 1)
    return np.asarray((sizes <= test.max_nodes) & (steps <= _MOST_STEPS))


def weakest_at_the_top(levels: tuple[Level, ...]) -> tuple[str, ...]:
    """The weakest tests that do as well as any, on every target."""
    behind = {
        level.test
        for level in levels
        for other in levels
        if other.target == level.target and not reaches(level, other)
    }
    return tuple(weakest([*dict.fromkeys(each.test for each in levels if each.test not in behind)]))
