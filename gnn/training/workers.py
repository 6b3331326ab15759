"""Where tasks run: in this process, in a pool of local ones, or on a cluster.

A task trains in stretches of a few seconds, each from the record that the last one left. Workers
keep no state that matters and write no file. So a checkpoint, a lost worker and a cluster without a
shared disk are all one case: hand the record to whichever worker is free.
"""

from typing import Protocol

import joblib

from gnn.engines.choice import usable_device
from gnn.learners.learner import Task
from gnn.learners.record import Record
from gnn.learners.settings import whole_number
from gnn.learners.workspace import Workspace
from gnn.training.pool import Pool
from gnn.training.worker_process import call_with_workspace
from wl.errors import InputError


class Workers(Protocol):
    def has_room(self) -> bool: ...

    def start(self, task: Task, record: Record | None, seconds: float) -> None: ...

    def collect(self) -> tuple[Task, Record]:
        """Wait for one of the started stretches."""

    def close(self) -> None:
        """Abandon whatever still runs."""


class ThisProcess:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._done: list[tuple[Task, Record]] = []

    def has_room(self) -> bool:
        return not self._done

    def start(self, task: Task, record: Record | None, seconds: float) -> None:
        self._done.append((task, task.run(self._workspace, record, seconds)))

    def collect(self) -> tuple[Task, Record]:
        return self._done.pop()

    def close(self) -> None:
        pass


class ProcessPool(Pool[Task, Record]):
    def start(self, task: Task, record: Record | None, seconds: float) -> None:
        self.submit(task, call_with_workspace, task.run, record, seconds)


def workers_for(workspace: Workspace, jobs: int, scheduler: str | None, tasks: int) -> Workers:
    jobs = joblib.cpu_count() if jobs == -1 else whole_number("jobs", jobs, 1, 1024)
    if scheduler is None:
        usable_device(workspace.device)
        processes = min(jobs, tasks)
        return ThisProcess(workspace) if processes == 1 else ProcessPool(processes, workspace)
    if jobs > 1:
        raise InputError("give either jobs or a scheduler; a cluster has its own workers")
    try:
        from gnn.training.cluster import Cluster
    except ModuleNotFoundError as error:
        raise InputError("a scheduler needs Dask: pip install 'dask[distributed]'") from error
    return Cluster(workspace, scheduler)
