"""The same numbers wherever a task runs: one thread, and one seed for the global generators."""

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import scipy.linalg  # noqa: F401  (threadpoolctl limits only the libraries already loaded)
import torch
from threadpoolctl import threadpool_limits

# torch's generator and the thread limits belong to the process, and a Dask worker has threads.
_one_at_a_time = threading.RLock()


def seed_generators(seed: int) -> None:
    """Those on the CPU, from any of which a user's model may draw."""
    torch.default_generator.manual_seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    random.seed(seed)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Afterwards the generators are as they were."""
    of_python, of_numpy = random.getstate(), np.random.get_state()  # noqa: NPY002
    try:
        with torch.random.fork_rng(devices=[]):
            seed_generators(seed)
            yield
    finally:
        random.setstate(of_python)
        np.random.set_state(of_numpy)  # noqa: NPY002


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
