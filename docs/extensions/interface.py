"""The stable names. The reference shows them, and a test holds their docstrings to its form."""

import dataclasses
import functools
import importlib
import inspect
from collections.abc import Iterator
from types import ModuleType
from typing import Any, get_args

PACKAGES = ("wl", "gnn", "expressivity")


def exports(module: ModuleType) -> dict[str, Any]:
    return {name: getattr(module, name) for name in module.__all__}


def modules() -> Iterator[ModuleType]:
    """Each package, followed by the modules that it exports."""
    for package in map(importlib.import_module, PACKAGES):
        yield package
        yield from filter(inspect.ismodule, exports(package).values())
    yield from map(importlib.import_module, ("expressivity.auditing", "expressivity.inspection"))


def is_ours(thing: object) -> bool:
    return (getattr(thing, "__module__", None) or "").partition(".")[0] in PACKAGES


def is_property(member: object) -> bool:
    return isinstance(member, property | functools.cached_property)


def members(kind: type) -> dict[str, Any]:
    """The public methods and properties of a class, except those that only a library defines."""
    ours = filter(is_ours, reversed(kind.__mro__))
    names = dict.fromkeys(name for base in ours for name in vars(base) if name[0] != "_")
    found = {name: getattr(kind, name, None) for name in names}
    return {
        name: member
        for name, member in found.items()
        if is_property(member) or (inspect.isroutine(member) and is_ours(member))
    }


def records(module: ModuleType) -> list[type]:
    """Our classes that its functions return, and those that the fields of such records hold."""
    things = exports(module).values()
    waiting = [inspect.signature(f).return_annotation for f in things if inspect.isroutine(f)]
    waiting += filter(inspect.isclass, things)
    found: list[type] = []
    for kind in waiting:  # which grows
        waiting += get_args(kind)
        if inspect.isclass(kind) and _is_for_users(kind) and kind not in found:
            found.append(kind)
            if dataclasses.is_dataclass(kind):
                waiting += [field.type for field in dataclasses.fields(kind) if field.repr]
    return found


def _is_for_users(kind: type) -> bool:
    """The parts of a report are. In `wl` and `gnn` a field may also hold internal machinery."""
    in_a_report = kind.__module__.startswith("expressivity.")
    return in_a_report or (is_ours(kind) and "Attributes:" in (kind.__doc__ or ""))
