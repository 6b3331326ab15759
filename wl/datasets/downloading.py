"""Downloads. A file enters the cache only once it is whole and checked."""

import tempfile
import zipfile
import zlib
from pathlib import Path

import pooch
from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn

from wl.archives import check_directory
from wl.datasets.sources import Source
from wl.errors import InputError, note
from wl.formats.options import DEFAULT_LIMITS

_PATIENCE_SECONDS = 20


class _Bar:
    """A rich progress bar with the interface that pooch expects of tqdm."""

    def __init__(self, progress: Progress, url: str) -> None:
        self._progress, self._task, self._url = progress, progress.add_task("", total=None), url
        self.total = self._done = 0

    def update(self, size: int) -> None:
        self._done += size
        DEFAULT_LIMITS.check("bytes", max(self._done, self.total), self._url)
        self._progress.update(self._task, completed=self._done, total=self.total or None)

    def reset(self) -> None:
        self._done = 0

    def close(self) -> None:
        self._progress.stop()


def download(source: Source, cache: Path) -> Path:
    """The path of `source` in `cache`, fetched unless it is there."""
    target = cache / source.file_name
    if target.exists():
        return target
    note(f"downloading {source.name} from {source.url}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=target.parent) as scratch:
            _fetch(source, Path(scratch, target.name)).replace(target)
    except (OSError, ValueError) as error:
        if _status(error) == 404 and source.sha256 is None:
            raise InputError(
                f"there is no file or data set {source.name!r}: {source.url} was not found; "
                "`expressivity datasets` lists names"
            ) from None
        raise InputError(
            f"{source.name} is not at hand and could not be downloaded ({_cause(error)}); "
            f"fetch {source.url} and put it in {target.parent} as {target.name}"
        ) from None
    return target


def _fetch(source: Source, path: Path) -> Path:
    console = Console(stderr=True)
    columns = BarColumn(), DownloadColumn(), TimeRemainingColumn()
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        fetch = pooch.HTTPDownloader(
            progressbar=_Bar(bar, source.url), chunk_size=1 << 16, timeout=_PATIENCE_SECONDS
        )
        fetch(source.url, str(path), None)
    if source.sha256 is None:
        _check_zip(path)
    elif pooch.file_hash(str(path)) != source.sha256:
        raise ValueError("what came has the wrong checksum")
    return path


def _check_zip(path: Path) -> None:
    """With no checksum known, the zip's own tell it from an error page or half a file."""
    try:
        with zipfile.ZipFile(path) as archive:
            check_directory(archive)
            unpacked = sum(member.file_size for member in archive.infolist())
            # One past the default limit is left for the reader, which knows the user's limit.
            is_whole = unpacked > DEFAULT_LIMITS.bytes or archive.testzip() is None
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        is_whole = False
    if not is_whole:
        raise ValueError("what came is not a whole zip file")


def _status(error: Exception) -> int | None:
    return getattr(getattr(error, "response", None), "status_code", None)


def _cause(error: Exception) -> str:
    if status := _status(error):
        return f"the server answered {status}"
    if hasattr(error, "request"):  # the messages of requests run to several lines
        return "the connection failed or broke off"
    return str(error)
