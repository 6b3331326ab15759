"""The manifest says what a run is, so that only the same run resumes in its folder."""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gnn.training.folders.folder import MANIFEST, RunFolder, holds_work, write_json
from wl.errors import InputError, note

FORMAT_VERSION = 3
_LIBRARIES = ("expressivity", "torch", "numpy", "numba", "scipy", "scikit-learn")
_BUILT_IN_GROUPS = ("duplicates", "scaffold", "none", "given")
_OPTIONS = ("metric", "seed", "group", "repeats", "engine", "device")
_OTHER_CODE = "your code was edited, or --transform or --collate is not named as it was"
_CAUSES = {
    "data_checksum": "the data has changed, or is read with other options",
    "source_checksum": _OTHER_CODE,
    "code_checksum": _OTHER_CODE,
}


def named_columns(options: Mapping[str, Any]) -> list[str]:
    """The columns that these options of `cross_validate` name, which are no features."""
    built_in = {"node_target": (), "split": ("scaffold",), "group": _BUILT_IN_GROUPS}
    return [options[x] for x, words in built_in.items() if options.get(x) not in (None, *words)]


def checksum(*arrays: NDArray[Any] | None) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        if array is not None:
            digest.update(repr(array.shape).encode())
            digest.update(np.ascontiguousarray(array, dtype=array.dtype.newbyteorder("<")).data)
    return digest.hexdigest()


def _seal(content: Mapping[str, Any]) -> str:
    """The manifest's own checksum: a changed digit would otherwise be valid JSON."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def run_id(run: Mapping[str, Any]) -> str:
    return _seal(json.loads(json.dumps(run)))[:16]


@dataclass(frozen=True)
class StoredRun:
    """A manifest, with the fields of the present version whichever wrote it."""

    folder: RunFolder
    run: dict[str, Any]  # all that the numbers depend on
    target_names: tuple[str, ...]
    read_with: dict[str, Any]
    columns: dict[str, str]  # the options that named a column, or the scaffold split
    libraries: dict[str, str]

    @classmethod
    def read(cls, path: Path) -> "StoredRun":
        content = _read_manifest(path)
        run, version = content["run"], content["format"]
        if version == 1:
            outputs = len(run["classes"])
            run |= {"metric": "accuracy", "unit": "graph", "repeats": None, "outputs": outputs}
        folder, targets = RunFolder(path, run_id(run), version), content.get("target_names", [])
        if version <= 2:
            run |= {"as_published": True, "group": "none"}
            columns = {"node_target": targets[0]} if targets and run["unit"] == "node" else {}
            content |= {"read_with": {}, "columns": columns}
        about = (content[name] for name in ("read_with", "columns", "libraries"))
        return cls(folder, run, tuple(targets), *about)

    @classmethod
    def begun_in(cls, path: str | os.PathLike[str] | None) -> "StoredRun | None":
        """A first attempt that trained nothing must not stand in the way of a corrected one."""
        begun = path is not None and Path(path, MANIFEST).is_file() and holds_work(Path(path))
        return cls.read(Path(path)) if path is not None and begun else None

    @property
    def is_early(self) -> bool:
        return self.folder.version <= 2

    @property
    def options(self) -> dict[str, Any]:
        """The keywords of `cross_validate` that it had, but for the protocol and the models'."""
        named = {x: self.read_with[x] for x in ("node_attr", "edge_attr") if x in self.read_with}
        folds = {"folds": self.run["folds"]} if self.run["folds"] > 1 else {}
        return {name: self.run[name] for name in _OPTIONS} | folds | self.columns | named

    def division(self, positions: NDArray[Any] | None, count: int) -> tuple[Any, Any]:
        """The fold and any group of each of `count` examples, unless their file does not fit."""
        with suppress(OSError, ValueError, LookupError, TypeError):
            content = json.loads((self.folder.path / "folds.json").read_bytes())
            folds, groups = np.array(content["fold_of_graph"]), content.get("group_of_graph")
            groups = None if groups is None else np.array(groups)
            is_sound = checksum(folds, positions, groups) == self.run["fold_checksum"]
            if is_sound and len(folds) == count:
                return folds, groups
        return None, None


def _read_manifest(folder: Path) -> dict[str, Any]:
    path = folder / MANIFEST
    if not path.is_file():
        raise InputError(f"{folder} is not a run folder: it has no {MANIFEST}")
    damaged = InputError(
        f"{path} is damaged; restore it, or copy in the one that the same command writes at its "
        "start in an empty folder"
    )
    try:
        content: dict[str, Any] = json.loads(path.read_bytes())
        newer = content["format"] > FORMAT_VERSION
    except (ValueError, KeyError, TypeError, RecursionError):
        raise damaged from None
    if newer:
        raise InputError(
            f"{path} has format {content['format']}, and this release reads up to "
            f"{FORMAT_VERSION}; upgrade expressivity"
        )
    if content.pop("seal", None) != _seal(content):
        raise damaged
    return content


def start_or_resume(folder: Path, run: Mapping[str, Any], about: Mapping[str, Any]) -> RunFolder:
    """Write the manifest of `run`, or check that the folder already holds that very run."""
    libraries = {name: metadata.version(name) for name in _LIBRARIES}
    # Even an idle manifest is read: it may be another program's file.
    stored = StoredRun.read(folder) if (folder / MANIFEST).exists() else None
    if stored is None or not holds_work(folder):
        content = {"format": FORMAT_VERSION, **about, "run": run, "libraries": libraries}
        write_json(folder / MANIFEST, content | {"seal": _seal(content)})
        return RunFolder(folder, run_id(run), FORMAT_VERSION)
    require_same_run(folder, stored.run, run)
    for name, there, here in _differences("libraries", stored.libraries, libraries):
        note(f"the run began with {name} {there} and resumes with {here}; rounding may differ")
    return stored.folder


def require_same_run(folder: Path, stored: Mapping[str, Any], run: Mapping[str, Any]) -> None:
    for name, there, here in _differences("run", stored, json.loads(json.dumps(run))):
        cause = _CAUSES.get(name, f"{_brief(there)} there, {_brief(here)} here")
        raise InputError(
            f"{folder} holds a run with other settings ({name}: {cause}); repeat its settings to "
            "resume it, or choose another folder"
        )


def _differences(name: str, there: Any, here: Any) -> Iterator[tuple[str, Any, Any]]:
    if isinstance(there, dict) and isinstance(here, dict):
        for key in here | there:
            yield from _differences(key, there.get(key), here.get(key))
    elif there != here:
        yield name, there, here


def _brief(value: Any) -> str:
    text = ",".join(map(str, value)) if isinstance(value, list) else str(value)
    return text if len(text) <= 40 else text[:37] + "..."
