"""Tasks on a Dask cluster. The data goes out, and records come back, by message."""

import uuid
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import Any

import distributed

from gnn.learners.learner import Task
from gnn.learners.record import Record
from gnn.learners.workspace import Workspace
from wl.errors import InputError, note

_LOSSES = (CancelledError, distributed.KilledWorker, distributed.comm.CommClosedError)


class _WorkspaceHolder(distributed.WorkerPlugin):  # type: ignore[misc]
    """Unlike scattered data, a plugin outlives any worker and reaches those that join later."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace


def _run_on_worker(holder: str, task: Task, record: Record | None, seconds: float) -> Record:
    return task.run(distributed.get_worker().plugins[holder].workspace, record, seconds)


class Cluster:
    def __init__(self, workspace: Workspace, address: str) -> None:
        self._address = address
        try:
            self._client = distributed.Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from error
        self._holder = f"expressivity-{uuid.uuid4().hex}"
        self._running: dict[Any, Task] = {}
        try:
            self._client.register_plugin(_WorkspaceHolder(workspace), name=self._holder)
        except Exception as error:
            self.close()
            raise InputError(
                f"the cluster at {address} could not load the run; its scheduler and workers "
                f"need this release of expressivity ({error})"
            ) from error
        if not self._client.nthreads():
            note(f"the scheduler at {address} has no workers yet; waiting for one")

    def has_room(self) -> bool:
        # A worker runs one stretch at a time, and its next one should be there already.
        with self._in_contact():
            return len(self._running) < 2 * max(1, len(self._client.nthreads()))

    def start(self, task: Task, record: Record | None, seconds: float) -> None:
        arguments = (self._holder, task, record, seconds)
        with self._in_contact():
            self._running[self._client.submit(_run_on_worker, *arguments, pure=False)] = task

    def collect(self) -> tuple[Task, Record]:
        with self._in_contact():
            future = distributed.wait(list(self._running), return_when="FIRST_COMPLETED").done.pop()
            return self._running.pop(future), future.result()

    @contextmanager
    def _in_contact(self) -> Iterator[None]:
        try:
            with self._client.as_current():
                yield
        except Exception as error:
            if self._client.status == "running" and not isinstance(error, _LOSSES):
                raise
            raise InputError(
                f"the cluster at {self._address} lost its scheduler, or too many workers; "
                "a run with a folder resumes where it stopped"
            ) from error

    def close(self) -> None:
        if self._client.status == "running":
            with suppress(OSError, ValueError):  # the scheduler is gone, or never held it
                self._client.unregister_worker_plugin(self._holder)
        self._client.close()
