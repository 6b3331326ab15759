"""Local worker processes, which end when their parent does."""

import multiprocessing
import pickle
import queue
import signal
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from multiprocessing import resource_tracker
from typing import Any, Generic, TypeVar

from joblib.externals import loky

from gnn.training.interrupts import interrupts_deferred
from gnn.training.worker_process import set_up
from wl.errors import InputError

Key = TypeVar("Key")
Result = TypeVar("Result")

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


class Pool(Generic[Key, Result]):
    """joblib's pool. Each process receives the `workspace` once, and starts with the first call."""

    def __init__(self, jobs: int, workspace: object = None) -> None:
        self._jobs = jobs
        self._running: dict[Future[Result], Key] = {}
        # Not `futures.wait`: Ctrl-C in there can leave a future locked, and the pool stuck.
        self._finished: queue.SimpleQueue[Future[Result]] = queue.SimpleQueue()
        self._lifeline = multiprocessing.Pipe(duplex=False)
        self._pool = loky.ProcessPoolExecutor(
            jobs,
            initializer=set_up,
            initargs=(pickle.dumps(workspace), self._lifeline[0]),
            env=dict.fromkeys(_THREAD_VARIABLES, "1"),
        )

    def has_room(self) -> bool:
        return len(self._running) < self._jobs

    def submit(self, key: Key, function: Callable[..., Result], *arguments: Any) -> None:
        with interrupts_deferred(), _interrupts_held():
            self._running[call := self._pool.submit(function, *arguments)] = key
            call.add_done_callback(self._finished.put)

    def collect(self) -> tuple[Key, Result]:
        """Wait for one of the calls."""
        future = self._finished.get()
        try:
            return self._running.pop(future), future.result()
        except loky.process_executor.TerminatedWorkerError as error:
            raise InputError(
                "a worker process was killed, perhaps for lack of memory; "
                "a run with a folder resumes where it stopped, and fewer jobs need less memory"
            ) from error

    def close(self) -> None:
        """Abandon whatever still runs."""
        # loky prints a traceback if it is stopped before it has taken a new call off its queue.
        deadline = time.monotonic() + 5
        while time.monotonic() < deadline and not all(
            call.running() or call.done() for call in self._running
        ):
            time.sleep(0.001)
        self._pool.shutdown(kill_workers=bool(self._running))
        for end in self._lifeline:
            end.close()


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """A process started in here never hears Ctrl-C, even while importing; its parent stops it."""
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # the pool starts this helper, and that lifts the mask
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
