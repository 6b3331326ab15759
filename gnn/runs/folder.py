"""A folder that holds one run. Each file appears whole or not at all."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import filelock

from gnn.runs.record import Record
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
        present = {entry.name for entry in self.path.iterdir()} - {_LOCK, _UNFINISHED_WRITE}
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
        self.write(name, (json.dumps(content, allow_nan=False, indent=1) + "\n").encode())

    def save(self, task: str, record: Record) -> None:
        self.write(f"{task}.npz", record.to_bytes())

    def load(self, task: str) -> Record:
        path = self.path / f"{task}.npz"
        data = path.read_bytes()
        try:
            return Record.from_bytes(data)
        except Exception as error:  # zipfile, zlib and numpy each have errors of their own
            raise InputError(f"{path} is damaged") from error

    def checkpoint(self, task: str) -> Record | None:
        """Where to resume. Training is deterministic, so a damaged file is made again."""
        try:
            return self.load(task)
        except FileNotFoundError:
            return None
        except InputError as error:
            note(f"{error}; training that part again")
            return None
