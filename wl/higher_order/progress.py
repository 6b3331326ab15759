"""Cut long work into pieces, between which it can be interrupted and can say how far it is."""

import threading
from collections.abc import Iterator
from concurrent.futures import CancelledError

import numpy as np

from wl.compiling import working_time
from wl.errors import note
from wl.higher_order.hashing import Ints

FIRST_NOTE, LATER_NOTES = 5.0, 10.0  # seconds

_this_thread = threading.local()


def stop_when(abandoned: threading.Event) -> None:
    """End this thread's refinements once `abandoned` is set. Ctrl-C reaches only the main one."""
    _this_thread.abandoned = abandoned


class Progress:
    """Of one refinement. It says nothing unless that takes long."""

    def __init__(self, test: str) -> None:
        self.test, self.graphs = test, ""
        self._due = working_time() + FIRST_NOTE

    def report(self, doing: str) -> None:
        if hasattr(_this_thread, "abandoned") and _this_thread.abandoned.is_set():
            raise CancelledError
        if working_time() >= self._due:
            note(f"{self.test} is at {self.graphs}{doing}")
            self._due = working_time() + LATER_NOTES

    def batches(self, members: Ints, costs: Ints, most: int, what: str) -> Iterator[Ints]:
        done = 0
        for batch in pieces(members, costs, most):
            self.graphs = f"{what} {done + 1:,} of {len(members):,}, "
            yield batch
            done += len(batch)


def pieces(members: Ints, costs: Ints, most: int) -> list[Ints]:
    """Runs of `members` that cost about `most` in all; one that costs more stands alone."""
    starts_piece = (np.diff(np.cumsum(costs) // most) > 0) | (costs[:-1] >= most)
    return np.split(members, np.flatnonzero(starts_piece) + 1)
