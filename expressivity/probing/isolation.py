"""Work on a model without touching the user's copy of it, or their random state."""

import random
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from contextvars import ContextVar
from typing import Any
from unittest import mock

import numpy as np
import torch
from torch.backends import mha

_USERS_DTYPE: ContextVar[torch.dtype] = ContextVar("the default dtype outside `isolated`")


def users_dtype() -> torch.dtype:
    return _USERS_DTYPE.get(torch.get_default_dtype())


@contextmanager
def default_dtype(dtype: torch.dtype) -> Iterator[None]:
    before = torch.get_default_dtype()
    torch.set_default_dtype(dtype)
    try:
        yield
    finally:
        torch.set_default_dtype(before)


def uncompiled() -> AbstractContextManager[Any]:
    """A compiled module runs as the plain one. Where there is none, this imports no compiler."""
    is_loaded = "torch._dynamo" in sys.modules
    return torch.compiler.set_stance("force_eager") if is_loaded else nullcontext()


@contextmanager
def fresh_python_random() -> Iterator[None]:
    """PyG's Sequential names its generated `forward` by `random` when built or copied.

    A stream that is seeded, or rewound afterwards, would give two models one `forward`.
    """
    state = random.getstate()
    try:
        random.seed()
        yield
    finally:
        random.setstate(state)


@contextmanager
def random_state_kept() -> Iterator[None]:
    """Put the generators of Python, NumPy and torch's CPU back afterwards."""
    states = random.getstate(), np.random.get_state(), torch.get_rng_state()  # noqa: NPY002
    try:
        yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])  # noqa: NPY002
        torch.set_rng_state(states[2])


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """The same, and seed them meanwhile."""
    with random_state_kept():
        random.seed(int(seed))
        np.random.seed(seed % 2**32)  # noqa: NPY002
        torch.default_generator.manual_seed(seed % 2**63)
        yield


@contextmanager
def _gpu_generators_kept() -> Iterator[None]:
    """A factory may call `torch.manual_seed`, which seeds every GPU, even one not yet in use."""
    in_use = range(torch.cuda.device_count() if torch.cuda.is_initialized() else 0)
    with ExitStack() as stack:
        stack.enter_context(torch.random.fork_rng(devices=in_use))
        for backend in (torch.cuda, torch.mps, torch.xpu):
            for name in {"manual_seed", "manual_seed_all"} & vars(backend).keys():
                stack.enter_context(mock.patch.object(backend, name, lambda seed: None))
        yield


@contextmanager
def isolated(seed: int) -> Iterator[None]:
    """Seed torch and NumPy and make float64 the default; put all global state back afterwards."""
    with ExitStack() as stack:
        stack.callback(_USERS_DTYPE.reset, _USERS_DTYPE.set(users_dtype()))
        for kept in (seeded(seed), _gpu_generators_kept(), fresh_python_random()):
            stack.enter_context(kept)
        stack.enter_context(default_dtype(torch.float64))
        stack.enter_context(torch.inference_mode(False))
        # The fast path takes an attention bias for a mask, so it is not what was trained.
        stack.callback(mha.set_fastpath_enabled, mha.get_fastpath_enabled())
        mha.set_fastpath_enabled(False)
        yield
