"""The stable names. The reference shows them, and a test holds their docstrings to its form."""

import functools
import importlib
import inspect
from collections.abc import Iterator
from types import ModuleType
from typing import Any

PACKAGES = ("wl", "gnn", "expressivity")


def exports(module: ModuleType) -> dict[str, Any]:
    return {name: getattr(module, name) for name in module.__all__}


def modules() -> Iterator[ModuleType]:
    """Each package, followed by the modules that it exports."""
    for package in map(importlib.import_module, PACKAGES):
        yield package
        yield from filter(inspect.ismodule, exports(package).values())
    yield importlib.import_module("expressivity.auditing")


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
