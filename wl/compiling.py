"""The one way that the project compiles a loop."""

import gc
import multiprocessing
import time
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

from wl.errors import note

Function = TypeVar("Function", bound=Callable[..., Any])

_SECONDS_BETWEEN_NOTES = 2


class Library(JITCodeLibrary):  # type: ignore[misc]
    """Leaves the wrapper that Python calls unoptimised, or it would get a copy of the loop."""

    def add_ir_module(self, module: Any) -> None:
        for function in module.functions:
            if function.name.startswith("_ZN7cpython"):
                function.attributes.add("noinline")
                function.attributes.add("optnone")
        super().add_ir_module(module)


class Pipeline(Compiler):  # type: ignore[misc]
    library = Library

    def compile_extra(self, function: Any) -> Any:
        self.state.library = self.library(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


def compiler(**options: Any) -> Callable[[Function], Function]:
    """A decorator that compiles on first call, releases the GIL and caches on disk."""
    options = {"nogil": True, "no_cfunc_wrapper": True, "pipeline_class": Pipeline} | options

    def decorate(function: Function) -> Function:
        try:
            compiled = numba.njit(cache=True, **options)(function)
        except RuntimeError:  # no folder is writable, so each process compiles for itself
            compiled = numba.njit(**options)(function)
        return cast(Function, compiled)

    return decorate


def kernel(function: Function) -> Function:
    """Compile `function` with the default options. It takes arrays and numbers only."""
    return compiler()(function)


class _Watcher(event.Listener):  # type: ignore[misc]
    """Says that our loops are being compiled, and then every few seconds how far that is."""

    due: float | None = None
    depth, collecting = 0, False
    started = spent = 0.0  # when the latest compilation began, and the seconds that all took

    def on_start(self, compilation: Any) -> None:
        module = compilation.data["dispatcher"].py_func.__module__ or ""
        if self.depth or module.partition(".")[0] in ("wl", "gnn", "expressivity"):
            if not self.depth:
                self.say("compiling the fast loops; later runs load them from a cache", once=True)
                # Searching the compiler's many objects for garbage would take a tenth of the time.
                self.collecting = gc.isenabled()
                gc.disable()
                self.started = time.monotonic()
            self.depth += 1

    def on_end(self, compilation: Any) -> None:
        if self.depth == 1:
            self.spent += time.monotonic() - self.started
            if self.collecting:
                gc.enable()
        self.depth = max(self.depth - 1, 0)

    def say(self, message: str, once: bool = False) -> None:
        if self.due is None or (not once and time.monotonic() >= self.due):
            self.due = time.monotonic() + _SECONDS_BETWEEN_NOTES
            if multiprocessing.parent_process() is None:
                note(message)


_watcher = _Watcher()
event.register("numba:compile", _watcher)
report_progress = _watcher.say


def working_time() -> float:
    """A clock in seconds that leaves out compiling, which is no sign that the work is long."""
    return time.monotonic() - _watcher.spent
