"""A folder that holds one run. Each file appears whole or not at all, and says whose it is."""

import io
import json
import re
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import filelock
import numpy as np

from gnn.learners.record import Arrays, Record
from gnn.training.interrupts import interrupts_deferred
from wl.archives import check_directory
from wl.errors import InputError, note
from wl.files import WriteError, write_file

MANIFEST = "manifest.json"
START = "start.npz"  # how a user's model behaved before it was trained
_LOCK = ".lock"


@contextmanager
def locked(path: Path, manifest: str = MANIFEST) -> Iterator[None]:
    """Create the folder and be its only writer. The system frees the lock after a kill."""
    if path.is_file():
        raise InputError(f"{path} is a file; a run needs a folder")
    path.mkdir(parents=True, exist_ok=True)
    present = {entry.name for entry in path.iterdir()}
    if manifest not in present and any(not name.startswith(".") for name in present):
        raise InputError(f"{path} holds files but no {manifest}; choose an empty folder")
    lock = filelock.FileLock(path / _LOCK)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(f"another process is training in {path}") from None
    try:
        yield
    finally:
        lock.release()


@dataclass(frozen=True)
class RunFolder:
    path: Path
    run: str  # a checksum of all that the numbers depend on
    version: int

    def write_arrays(self, name: str, arrays: Arrays) -> None:
        """An .npz archive: it holds no pickles, and its checksums show damage."""
        buffer = io.BytesIO()
        contents: dict[str, Any] = arrays | {"owner": np.array([self.run, name])}
        with interrupts_deferred():  # or zipfile prints a traceback
            np.savez_compressed(buffer, **contents)
        _write(self.path / name, buffer.getvalue())

    def arrays(self, name: str) -> Arrays:
        data = (self.path / name).read_bytes()
        try:
            arrays = _unpacked(data)
        except Exception as error:  # zipfile, zlib and numpy each have errors of their own
            raise InputError(f"{self.path / name} is damaged") from error
        # Version 1 did not mark its files.
        run, written_as = arrays.get("owner", (self.run if self.version == 1 else "", name))
        if run != self.run:
            raise InputError(f"{self.path / name} belongs to another run")
        if written_as != name:
            raise InputError(f"{self.path / name} is a copy of {written_as}")
        return arrays

    def sound_arrays(self, name: str) -> Arrays | None:
        """None if the file has to be made. Training is deterministic, so damage costs only time."""
        try:
            return self.arrays(name)
        except FileNotFoundError:
            return None
        except InputError as error:
            note(f"{error}; making it again")
            return None

    def save(self, task: str, record: Record) -> None:
        self.write_arrays(f"{task}.npz", record.to_arrays())

    def checkpoint(self, task: str) -> Record | None:
        arrays = self.sound_arrays(f"{task}.npz")
        return None if arrays is None else Record.from_arrays(arrays)


def holds_work(path: Path, model: str = "[!.]*") -> bool:
    """Whether anything was trained, for any model or for the one with that folder."""
    return any(file.name != START for file in path.glob(f"{model}/*.npz"))


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    write_if_changed(path, (json.dumps(content, allow_nan=False, indent=1) + "\n").encode())


def write_if_changed(path: Path, data: bytes) -> None:
    if not path.is_file() or path.read_bytes() != data:
        _write(path, data)


def _write(path: Path, data: bytes) -> None:
    try:
        with suppress(OSError):  # the write then fails, and names the file
            path.parent.mkdir(exist_ok=True)
        write_file(path, data)
    except WriteError as error:
        raise WriteError(
            f"{error}. Finished work is kept; mend that and run again to resume"
        ) from error


def _unpacked(data: bytes) -> Arrays:
    with zipfile.ZipFile(io.BytesIO(data)) as zipped:
        check_directory(zipped)
        # numpy reads only as far as an array's header says, and so may never reach the checksum.
        if name := zipped.testzip():
            raise ValueError(f"{name} has the wrong checksum")
    with np.load(io.BytesIO(data), allow_pickle=False) as archive:
        arrays = dict(archive)
    if not isinstance(arrays.get("scalars"), np.ndarray):
        raise ValueError("the archive is incomplete")
    return arrays


def model_folder(position: int, name: str) -> str:
    """A safe name for the files of the run's model number `position`."""
    return f"{position}-{re.sub(r'[^A-Za-z0-9]+', '-', name)[-60:].strip('-')}"
