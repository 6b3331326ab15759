"""The one way that the project compiles a loop."""

import functools
import multiprocessing
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from wl.errors import note

Function = TypeVar("Function", bound=Callable[..., Any])


def compiler(**options: Any) -> Callable[[Function], Function]:
    """A decorator that compiles on first call, releases the GIL and caches on disk."""

    def decorate(function: Function) -> Function:
        try:
            compiled = numba.njit(cache=True, nogil=True, **options)(function)
        except RuntimeError:  # no folder is writable, so each process compiles for itself
            compiled = numba.njit(nogil=True, **options)(function)
        return cast(Function, compiled)

    return decorate


def kernel(function: Function) -> Function:
    """Compile `function` with the default options. It takes arrays and numbers only."""
    return compiler()(function)


@functools.cache
def _announce_once() -> None:
    if multiprocessing.parent_process() is None:
        note("compiling the fast loops; later runs load them from a cache")


class _CompileNotice(event.Listener):  # type: ignore[misc]
    def on_start(self, compilation: Any) -> None:
        module = compilation.data["dispatcher"].py_func.__module__ or ""
        if module.partition(".")[0] in ("wl", "gnn", "expressivity"):
            _announce_once()

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
