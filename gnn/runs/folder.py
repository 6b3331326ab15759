"""A folder that holds one run. Each file appears whole or not at all."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import filelock

from gnn.runs.record import Arrays, Record, pack, unpack
from wl.errors import InputError, note

MANIFEST = "manifest.json"
_LOCK = ".lock"
_UNFINISHED_WRITE = ".partial"


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Create the folder and be its only writer. The system frees the lock after a kill."""
        if self.path.is_file():
            raise InputError(f"{self.path} is a file; a run needs a folder")
        self.path.mkdir(parents=True, exist_ok=True)
        present = {entry.name for entry in self.path.iterdir()}
        if MANIFEST not in present and any(not name.startswith(".") for name in present):
            raise InputError(f"{self.path} holds files but no {MANIFEST}; choose an empty folder")
        lock = filelock.FileLock(self.path / _LOCK)
        try:
            lock.acquire(blocking=False)
        except filelock.Timeout:
            raise InputError(f"another process is training in {self.path}") from None
        try:
            yield
        finally:
            lock.release()

    def holds_work(self) -> bool:
        return any(self.path.glob("*/*.npz"))

    def write(self, name: str, data: bytes) -> None:
        target, partial = self.path / name, self.path / _UNFINISHED_WRITE
        try:
            target.parent.mkdir(exist_ok=True)
            with partial.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)
        except OSError as error:
            with suppress(OSError):
                partial.unlink()
            raise InputError(
                f"cannot write {target}: {error.strerror}. Finished work is kept; "
                "mend that and run again to resume"
            ) from error

    def write_json(self, name: str, content: Mapping[str, Any]) -> None:
        data = (json.dumps(content, allow_nan=False, indent=1) + "\n").encode()
        if not (self.path / name).is_file() or (self.path / name).read_bytes() != data:
            self.write(name, data)

    def arrays(self, name: str) -> Arrays:
        data = (self.path / name).read_bytes()
        try:
            return unpack(data)
        except Exception as error:  # zipfile, zlib and numpy each have errors of their own
            raise InputError(f"{self.path / name} is damaged") from error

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
        self.write(f"{task}.npz", pack(record.to_arrays()))

    def checkpoint(self, task: str) -> Record | None:
        arrays = self.sound_arrays(f"{task}.npz")
        return None if arrays is None else Record.from_arrays(arrays)


def model_folder(position: int, name: str) -> str:
    """A safe name for the files of the run's model number `position`."""
    return f"{position}-{re.sub(r'[^A-Za-z0-9]+', '-', name)[-60:].strip('-')}"
