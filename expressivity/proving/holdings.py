"""Every tensor and plain value that a model holds, by a path that its builds share."""

import itertools
from collections import deque
from collections.abc import Iterator
from functools import partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
from torch import Tensor, nn

from expressivity.probing.harness import Harness
from expressivity.probing.loading.copying import is_compiled
from gnn.models.calling import GraphOutput

_PLAIN = (int, float, complex, str, bytes, type(None), np.ndarray, np.generic)
# Packages whose objects, other than modules, hold nothing of a model.
_LIBRARIES = {"torch", "torch_geometric", "gnn", "inspect", "logging", "builtins"}
_LIBRARIES |= {"concurrent", "multiprocessing", "queue", "threading"}


def holdings(network: Harness) -> dict[str, Any]:
    """Through attributes, containers, hooks and closures, the shortest path first."""
    found: dict[str, Any] = {}
    waiting: deque[tuple[str, Any]] = deque([("", network.network.module)])
    # No proof reads a global tensor, so only the numbers that are kept there matter.
    waiting += (
        x for x in _beside(network.network.module) if not isinstance(x[1], Tensor | nn.Module)
    )
    seen: set[int] = set()
    while waiting:
        path, item = waiting.popleft()
        if "_torchdynamo" in path:  # the compiler's own marks
            continue
        if isinstance(item, (Tensor, *_PLAIN)):
            found[path] = item
        elif id(item) not in seen:
            seen.add(id(item))
            waiting += ((f"{path}.{name}".lstrip("."), each) for name, each in _parts(item))
    return found


def _parts(item: Any) -> Iterator[tuple[Any, Any]]:
    if isinstance(item, GraphOutput):  # ours, within a trained model
        yield "module", item.module
    elif isinstance(item, nn.Module):
        for name, each in vars(item).items():
            if name in ("_parameters", "_buffers", "_modules"):
                yield from each.items()
            elif name.endswith("hooks") and isinstance(each, dict):  # numbered anew in each build
                yield from ((f"{name}.{i}", hook) for i, hook in enumerate(each.values()))
            elif name != "training" and not name.endswith(("_with_kwargs", "_always_called")):
                yield name, each
    elif isinstance(item, dict):
        yield from item.items()
    elif isinstance(item, list | tuple | deque):
        yield from enumerate(item)
    elif isinstance(item, set | frozenset):
        yield "size", len(item)
    elif isinstance(item, itertools.count):
        yield "next", repr(item)
    elif isinstance(item, FunctionType) and is_compiled(item):
        yield "compiled", getattr(item, "__wrapped__", None)
    elif isinstance(item, FunctionType):
        for name, cell in zip(item.__code__.co_freevars, item.__closure__ or (), strict=True):
            if cell != type(cell)():
                yield name, cell.cell_contents
        yield from (("defaults", item.__defaults__), *vars(item).items())
    elif isinstance(item, MethodType):
        yield "self", item.__self__
    elif isinstance(item, partial):
        yield from (("func", item.func), ("args", item.args), ("keywords", item.keywords))
    elif not isinstance(item, type | ModuleType) and not _is_library(type(item)):
        slots = (name for kind in type(item).__mro__ for name in vars(kind).get("__slots__", ()))
        yield from ((name, getattr(item, name, None)) for name in slots)
        yield from getattr(item, "__dict__", {}).items()


def _is_library(kind: type) -> bool:
    return str(kind.__module__).partition(".")[0] in _LIBRARIES


def _beside(module: nn.Module) -> Iterator[tuple[str, Any]]:
    """The variables of the user's classes, and the global ones that their methods name."""

    def names(code: CodeType) -> set[str]:
        inner = (names(each) for each in code.co_consts if isinstance(each, CodeType))
        return set(code.co_names).union(*inner)

    kinds = dict.fromkeys(kind for each in module.modules() for kind in type(each).__mro__)
    for kind in itertools.filterfalse(_is_library, kinds):
        for name, value in vars(kind).items():
            if isinstance(value, FunctionType):
                for each in sorted(names(value.__code__) & value.__globals__.keys()):
                    yield f"global {each}", value.__globals__[each]
            elif not name.startswith("_abc") and not name.startswith("__"):
                yield f"{kind.__name__}.{name}", value
