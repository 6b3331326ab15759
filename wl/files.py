"""The one way that the project writes a file: whole, or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from wl.errors import InputError

# Only a killed process leaves something of this name behind.
_UNFINISHED = ".partial-"
_KEPT_BY_RUNS = (".json", ".npz", ".csv")


class WriteError(InputError, OSError):
    """A file could not be written. The message names it, and the system's error is the cause."""


def write_file(path: str | os.PathLike[str], content: bytes | str) -> None:
    """Write bytes, or text as UTF-8. If that fails, what was at `path` is still there."""
    with whole_file(path) as draft:
        draft.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)


@contextmanager
def whole_file(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a path of the same suffix to write to. It replaces `path` if the block ends well.

    A link is followed, and a replaced file keeps its permissions.
    """
    path = Path(path)
    with _naming(path):
        if path.exists() and not path.is_file():  # a device or a pipe, such as /dev/stdout
            yield path
            return
        target = Path(os.path.realpath(path))
        with _draft(target.parent, path.suffix) as draft:
            yield draft
            _publish({draft: target})


@contextmanager
def whole_files(folder: Path) -> Iterator[Path]:
    """Yield a scratch folder, whose files move into `folder` once all are written."""
    with _naming(folder):
        (scratch := folder / f"{_UNFINISHED}{secrets.token_hex(8)}").mkdir(parents=True)
        try:
            yield scratch
            _publish({draft: folder / draft.name for draft in scratch.iterdir()})
        finally:
            shutil.rmtree(scratch)


@contextmanager
def _draft(folder: Path, suffix: str = "") -> Iterator[Path]:
    """Not through `tempfile`: on Windows its files stay private, and a denied folder hangs it."""
    (draft := folder / f"{_UNFINISHED}{secrets.token_hex(8)}{suffix}").touch(exist_ok=False)
    try:
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def require_writable(path: Path, inputs: Iterable[str | os.PathLike[str] | None] = ()) -> None:
    """Refuse, before the work starts, a file that could not or must not be written after it.

    Args:
        path: The file to write. It may not be one of a run folder's own.
        inputs: The files that the work reads. `path` may not be one of them, under any name.
    """
    with _naming(path):
        target = Path(os.path.realpath(path))
        if path.is_file():
            if any(each and Path(each).is_file() and path.samefile(each) for each in inputs):
                raise InputError(f"{path} is an input, and is not written over; give another name")
            if target.suffix in _KEPT_BY_RUNS and any(map(_is_run, target.parents[:3])):
                raise InputError(f"{path} is in a run's folder, and is not written over")
        if path.is_file() or path.is_dir():
            path.open("ab").close()
        if path.is_file() or not path.exists():
            with _draft(target.parent):
                pass


def _is_run(folder: Path) -> bool:
    return (path := folder / "manifest.json").is_file() and b'"seal"' in path.read_bytes()


def _publish(targets: dict[Path, Path]) -> None:
    for draft, target in targets.items():
        with draft.open("ab") as file:
            os.fsync(file.fileno())  # a network drive may report a full disk only now
        if target.exists():
            target.open("ab").close()  # a read-only file stays
            shutil.copymode(target, draft)
    for draft, target in targets.items():
        draft.replace(target)


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except WriteError:
        raise
    except OSError as error:
        raise WriteError(f"cannot write {path}: {error.strerror or error}") from error
