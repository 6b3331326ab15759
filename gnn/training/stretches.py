"""A task trains in stretches of a few seconds, each from the record that the last one left.

Workers keep no state that matters and write no file. So a checkpoint, a lost worker and a cluster
without a shared disk are all one case: hand the record to whichever worker is free.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import scipy.linalg  # noqa: F401  (threadpoolctl limits only the libraries already loaded)
import torch
from threadpoolctl import threadpool_limits

from gnn.learners.learner import Task
from gnn.learners.record import Record
from gnn.learners.seeding import seeded
from gnn.learners.workspace import Workspace

# torch's generator and the thread limits belong to the process, and a Dask worker has threads.
_one_at_a_time = threading.RLock()


@contextmanager
def one_thread() -> Iterator[None]:
    """Sums depend on the thread count, so every task has one thread whatever `jobs` is."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with threadpool_limits(1):
            yield
    finally:
        torch.set_num_threads(threads)


@contextmanager
def isolated() -> Iterator[None]:
    """One thread, a seed of its own and gradients on, whatever the caller has."""
    with _one_at_a_time, one_thread(), seeded(0), torch.enable_grad():
        yield


def run_stretch(workspace: Workspace, task: Task, record: Record | None, seconds: float) -> Record:
    with isolated():
        began = time.process_time()
        advanced = task.learner.advance(task, workspace, record, time.monotonic() + seconds)
        earlier = record.seconds if record else 0.0
        return replace(advanced, seconds=earlier + time.process_time() - began)
