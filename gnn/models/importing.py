"""Run a user's file among its neighbours, even if one of those has the name of our packages."""

import builtins
import functools
import hashlib
import importlib
import importlib.util
import sys
import sysconfig
from collections.abc import Mapping, Sequence
from importlib import machinery
from pathlib import Path
from types import ModuleType
from typing import Any

from wl.errors import InputError

_OURS = [Path(__file__).resolve().parents[2] / name for name in ("wl", "gnn", "expressivity")]


def import_module(name: str) -> ModuleType:
    """As from the working folder."""
    folder = Path.cwd().resolve()
    _make_importable(folder)
    is_theirs = name.partition(".")[0] in _namesakes(folder)
    return importlib.import_module(f"{_package_of(folder)}.{name}" if is_theirs else name)


def run_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise InputError(f"no such file: {path}")
    path = path.resolve()
    source = path.read_bytes()
    # Named by its content, so that an edited file is run again and an unchanged one is not.
    name = "user_model_" + hashlib.sha256(bytes(path) + source).hexdigest()[:16]
    if name not in sys.modules:
        _make_importable(path.parent)
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec is not None
        # PyG looks a layer's module up in sys.modules while the file is still running.
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        if _namesakes(path.parent):
            vars(module)["__builtins__"] = _builtins_in(path.parent)
        try:
            exec(compile(source, path, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def _make_importable(folder: Path) -> None:
    # Last, so that a user's file never hides an installed package; for good, since a factory
    # may import its neighbours only when called.
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    if _namesakes(folder):
        _package_of(folder)


def _namesakes(folder: Path) -> list[str]:
    """The user's modules in `folder` that are called as one of our packages is."""
    return [
        ours.name
        for ours in _OURS
        if (theirs := folder / ours.name) != ours
        and (theirs.with_suffix(".py").is_file() or any(theirs.glob("*.py")))
    ]


@functools.cache
def _package_of(folder: Path) -> str:
    """Make `folder` a package, and have its files loaded with `_builtins_in` it.

    `sys.modules` has room for one `gnn`, and it stays ours.
    """
    package = "user_project_" + hashlib.sha256(bytes(folder)).hexdigest()[:16]
    spec = machinery.ModuleSpec(package, None, is_package=True)
    spec.submodule_search_locations = [str(folder)]
    sys.modules[package] = importlib.util.module_from_spec(spec)
    installed = [*_OURS, Path(sysconfig.get_path("purelib")).resolve()]

    class Loader(machinery.SourceFileLoader):
        def exec_module(self, module: ModuleType) -> None:
            vars(module)["__builtins__"] = _builtins_in(folder)
            super().exec_module(module)

    def is_theirs(entry: str) -> bool:
        within = Path(entry).resolve().is_relative_to
        return Path(entry).is_dir() and within(folder) and not any(map(within, installed))

    def finder(entry: str) -> machinery.FileFinder:
        if not is_theirs(entry):
            raise ImportError(entry)
        extensions = (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES)
        return machinery.FileFinder(entry, extensions, (Loader, machinery.SOURCE_SUFFIXES))

    sys.path_hooks.insert(0, finder)
    for entry in list(filter(is_theirs, sys.path_importer_cache)):
        del sys.path_importer_cache[entry]
    return package


def _builtins_in(folder: Path) -> dict[str, Any]:
    """For the user's files alone, with an `import` that finds the namesakes."""
    package, namesakes = _package_of(folder), _namesakes(folder)

    def redirected(
        name: str,
        globals: Mapping[str, Any] | None = None,
        locals: Mapping[str, Any] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        top = name.partition(".")[0]
        if level or top not in namesakes:
            return __import__(name, globals, locals, fromlist or (), level)
        module = __import__(f"{package}.{name}", globals, locals, fromlist or ())
        return module if fromlist else sys.modules[f"{package}.{top}"]

    return vars(builtins) | {"__import__": redirected}
