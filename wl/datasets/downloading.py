"""Downloads. A file enters the cache only once it is whole and checked."""

import hashlib
import time
import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path

import requests
from rich.console import Console
from rich.progress import track

from wl.archives import check_directory
from wl.datasets.sources import Source
from wl.errors import InputError, note
from wl.files import whole_file
from wl.formats.options import DEFAULT_LIMITS

_PATIENCE_SECONDS = 20
_PIECE = 1 << 16
RETRY_PAUSES = (0.5, 2.0)  # seconds before the second and the third try


class _FetchError(Exception):
    """`status` is the server's answer, or None for a lost connection or a damaged file."""

    def __init__(self, cause: str, status: int | None = None) -> None:
        super().__init__(cause)
        self.status = status


def download(source: Source, cache: Path) -> Path:
    """The path of `source` in `cache`, fetched unless it is there."""
    target = cache / source.file_name
    if target.exists():
        return target
    note(f"downloading {source.name} from {source.url}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with whole_file(target) as draft:
            _fetch_patiently(source, draft)
    except (_FetchError, InputError, OSError) as error:
        if getattr(error, "status", None) == 404 and source.sha256 is None:
            raise InputError(
                f"there is no file or data set {source.name!r}: {source.url} was not found; "
                "`expressivity datasets` lists names"
            ) from None
        raise InputError(
            f"{source.name} is not at hand and could not be downloaded ({error}); "
            f"fetch {source.url} and put it in {target.parent} as {target.name}"
        ) from None
    return target


def _fetch_patiently(source: Source, path: Path) -> None:
    for pause in RETRY_PAUSES:
        try:
            return _fetch(source, path)
        except _FetchError as error:
            if error.status and error.status < 500 and error.status not in (408, 429):
                raise  # a busy server or a lost connection may pass, but a refusal will not
            note(f"{error}; trying again")
            time.sleep(pause)
    return _fetch(source, path)


def _fetch(source: Source, path: Path) -> None:
    try:
        with requests.get(source.url, stream=True, timeout=_PATIENCE_SECONDS) as response:
            if not response.ok:
                status = response.status_code
                raise _FetchError(f"the server answered {status}", status)
            _save(response, path)
    except requests.RequestException as error:
        raise _FetchError("the connection failed or broke off") from error
    if source.sha256 is None:
        _check_zip(path)
    elif hashlib.sha256(path.read_bytes()).hexdigest() != source.sha256:
        raise _FetchError("what came has the wrong checksum")


def _save(response: requests.Response, path: Path) -> None:
    stated, console = int(response.headers.get("Content-Length", 0)), Console(stderr=True)
    pieces: Iterable[bytes] = response.iter_content(_PIECE)
    if console.is_terminal:
        pieces = track(pieces, "", stated / _PIECE or None, console=console, transient=True)
    with path.open("wb") as file:
        for piece in pieces:
            DEFAULT_LIMITS.check("bytes", max(stated, file.tell() + len(piece)), response.url)
            file.write(piece)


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
        raise _FetchError("what came is not a whole zip file")
