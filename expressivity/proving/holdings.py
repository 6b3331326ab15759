"""Every tensor and plain value that a model holds, by a path that its builds share."""

import itertools
from collections import deque
from collections.abc import Iterable, Iterator
from functools import partial
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from expressivity.probing.harness import Harness
from expressivity.probing.loading.copying import is_compiled
from expressivity.proving.rewriting import nested
from gnn.models.calling import GraphOutput

EMPTY = "an empty list or dict"
_PLAIN = (int, float, complex, str, bytes, type(None), np.ndarray, np.generic)
# Packages whose objects, other than modules, hold nothing of a model.
_LIBRARIES = {"torch", "torch_geometric", "gnn", "inspect", "logging", "builtins"}
_LIBRARIES |= {"concurrent", "multiprocessing", "queue", "threading"}


def holdings(network: Harness) -> dict[str, Any]:
    """Through attributes, containers, hooks and closures, the shortest path first.

    A function or a module stands there by its name, since training may put another in its place.
    """
    found: dict[str, Any] = {}
    for path, item in _walk(network):
        if isinstance(item, (Tensor, *_PLAIN)):
            found[path] = item
        elif isinstance(item, FunctionType | BuiltinFunctionType | MethodType | nn.Module):
            is_module = isinstance(item, nn.Module)
            found[path] = type(item).__name__ if is_module else getattr(item, "__name__", "")
        elif isinstance(item, list | dict | deque) and not item:
            found[path] = EMPTY
    return found


def functions_of(network: Harness) -> set[FunctionType]:
    """The user's own: their classes' methods, their hooks, and the helpers that these name."""
    held = [each for _, each in _walk(network)]
    methods = (
        each for _, each in _members(x for x in held if not isinstance(x, (Tensor, *_PLAIN)))
    )
    return set(_with_helpers([*methods, *held]))


def scripts_of(network: Harness) -> list[str]:
    """The TorchScript that it holds, as text."""
    kinds = torch.jit.ScriptFunction, torch.jit.ScriptModule
    scripts = (each for _, each in _walk(network) if isinstance(each, kinds))
    return [str(getattr(each, "inlined_graph", "")) for each in scripts]


def _walk(network: Harness) -> Iterator[tuple[str, Any]]:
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
        yield path, item
        if not isinstance(item, (Tensor, *_PLAIN)) and id(item) not in seen:
            seen.add(id(item))
            waiting += ((f"{path}.{name}".lstrip("."), each) for name, each in _parts(item))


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


def _is_library(kind: type | FunctionType) -> bool:
    return str(kind.__module__).partition(".")[0] in _LIBRARIES


def _members(objects: Iterable[Any]) -> Iterator[tuple[str, Any]]:
    """Of the user's classes."""
    kinds = dict.fromkeys(kind for each in objects for kind in type(each).__mro__)
    for kind in itertools.filterfalse(_is_library, kinds):
        yield from ((f"{kind.__name__}.{name}", value) for name, value in vars(kind).items())


def _beside(module: nn.Module) -> Iterator[tuple[str, Any]]:
    """The variables of the user's classes, and the global ones that their code names."""
    members = list(_members(module.modules()))
    for path, value in members:
        if not isinstance(value, FunctionType) and not ("._abc" in path or ".__" in path):
            yield path, value
    for function in _with_helpers([value for _, value in members]):
        yield from ((f"global {name}", value) for name, value in _globals(function))


def _globals(function: FunctionType) -> Iterator[tuple[str, Any]]:
    names = {name for code in nested(function.__code__) for name in code.co_names}
    return ((name, function.__globals__[name]) for name in sorted(names & {*function.__globals__}))


def _with_helpers(items: list[Any]) -> list[FunctionType]:
    """The user's functions among or within these, and those of their own files that they name."""
    found: dict[FunctionType, None] = {}
    waiting = deque(items)
    while waiting:
        item = waiting.popleft()
        if isinstance(item, property):
            waiting += item.fget, item.fset
        elif isinstance(item, staticmethod | classmethod | MethodType):
            waiting.append(item.__func__)
        elif isinstance(item, FunctionType) and hasattr(item, "__wrapped__"):
            waiting.append(item.__wrapped__)
        elif isinstance(item, FunctionType) and item not in found and not _is_library(item):
            found[item] = None
            named = (each for _, each in _globals(item) if isinstance(each, FunctionType))
            waiting += (each for each in named if each.__globals__ is item.__globals__)
    return list(found)
