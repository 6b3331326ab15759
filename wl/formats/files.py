"""Files, gzipped files and members of zips, read in place and within the limits."""

import codecs
import gzip
import io
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from typing import IO

import numpy as np

from wl.archives import USUAL_METHODS, check_directory
from wl.errors import InputError
from wl.formats.options import Limits, Options, PathLike

_CHUNK = 1 << 24
_PIECE = 1 << 17  # small enough to stay in cache
_QUICKLY_PARSED = 1 << 18
_DEFLATE_RATIO = 1032  # the most that one deflated byte can expand to
_FOLDER_DEPTH = 3  # as far down as ROOT/NAME/raw/NAME_A.txt

Row = tuple[int, Sequence[str]]  # its number in messages, and its cells


@dataclass(frozen=True)
class File:
    """Something that can be read. `where` names it in messages."""

    path: PurePosixPath  # within its folder or zip
    where: str
    options: Options
    stream: Callable[[], AbstractContextManager[IO[bytes]]]
    stated_size: int  # 0 for a pipe
    beside: Sequence["File"] = ()  # the rest of its folder, if the folder is what was asked for
    rows: Sequence[Row] | None = None  # of a table that is not text, once `cells` has read them

    def among(self, files: list["File"]) -> "File":
        return replace(self, beside=[f for f in files if f.path.parent == self.path.parent])

    def neighbours(self) -> Sequence["File"]:
        """The files of its folder, however it was found."""
        return self.beside or folder_files(Path(self.where).parent, self.options, depth=1)

    @property
    def name(self) -> str:
        """The file's name without `.gz`."""
        return self.path.stem if self.path.suffix.lower() == ".gz" else self.path.name

    @property
    def stem(self) -> str:
        return PurePosixPath(self.name).stem

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    @property
    def size(self) -> int:
        """In bytes; 0 for a pipe or a gzipped file, which do not say."""
        self.options.limits.check("bytes", self.stated_size, self.where)
        return self.stated_size if self.name == self.path.name else 0

    def pieces(self) -> Iterator[bytes]:
        """The bytes as they are stored, without holding them all."""
        with blaming(self.where), self.stream() as stream:
            yield from iter(partial(stream.read, _PIECE), b"")

    def screen(self, kind: str, mark: bytes = b"", unless: bytes = b"", spare: int = 0) -> None:
        """Refuse too many nodes or edges as they stream by. What this misses, the parsers count.

        Each of `kind` has a `mark`, as may whatever has `unless`; or else each has a line.
        """
        limits, total = self.options.limits, -spare
        if self.size <= max(getattr(limits, kind) * len(mark or b"1\n"), _QUICKLY_PARSED):
            return
        for piece in self.pieces():
            total += piece.count(mark) if mark else _filled_lines(piece)
            if unless:
                total -= piece.count(unless) + 1  # the cut may split one, or part it from its mark
            limits.check(kind, total, f"{self.where}, so far")

    def binary(self) -> bytes:
        if not self.size:
            return self._drained
        with blaming(self.where), self.stream() as stream:
            return stream.read(self.size + 1)

    @cached_property
    def _drained(self) -> bytes:
        """Kept, as a pipe can be read only once."""
        buffer, limits = io.BytesIO(), self.options.limits
        for piece in self.pieces():
            limits.check("bytes", buffer.tell() + buffer.write(piece), self.where)
        if self.name == self.path.name:
            return buffer.getvalue()
        with blaming(self.where):
            return _gunzip(buffer.getvalue(), limits, self.where)

    def opening(self) -> str:
        """The start of the text, for telling formats apart. Damage is left for the reader."""
        start = next(self.pieces(), b"") if self.size else self._drained[:_PIECE]
        return start.decode(self.options.encoding or "utf-8", "replace").removeprefix("\ufeff")

    def text(self) -> str:
        encoding, where = self.options.encoding or "utf-8", self.where
        try:
            if "\0" not in (text := self.binary().decode(encoding)):
                return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                where += f", line {len(error.object[: error.start + 1].splitlines())}"
        raise InputError(
            f"{where}: this is not {encoding} text; save it as UTF-8, "
            "or name its encoding (--encoding cp1252, --encoding utf-16)"
        )

    def utf8(self) -> bytes:
        """`text` as bytes, for the compiled parsers. Its lines too end in a line feed."""
        if self.options.encoding is None:
            data = self.binary().removeprefix(codecs.BOM_UTF8)
            if data.isascii() and b"\0" not in data and b"\r" not in data:
                return data
        return self.text().encode(errors="replace")


@contextmanager
def blaming(where: str, verdict: str = "cannot be read") -> Iterator[None]:
    """Name the file in any error. Libraries raise nearly every built-in one on damaged input."""
    try:
        yield
    except MemoryError:
        raise
    except InputError as error:
        raise InputError(f"{where}: " * (where not in str(error)) + str(error)) from None
    except Exception as error:
        cause = getattr(error, "strerror", None) or " ".join(str(error).split())
        cause += " is missing" * isinstance(error, KeyError)
        raise InputError(f"{where} {verdict}: {cause or 'it is cut short'}") from None


def _filled_lines(piece: bytes) -> int:
    text = np.frombuffer(piece, np.uint8)
    is_break = (text[1:] == ord("\n")) | (text[1:] == ord("\r"))
    return int(np.count_nonzero(is_break & (text[:-1] > ord(" "))))


def _gunzip(packed: bytes, limits: Limits, where: str) -> bytes:
    """Measures first without keeping anything: gzip states only its last part's size, mod 4 GiB."""
    raw, total, stated = io.BytesIO(packed), 0, int.from_bytes(packed[-4:], "little")
    with gzip.open(raw) as stream:
        while len(packed) * _DEFLATE_RATIO > limits.bytes and (chunk := stream.read(_CHUNK)):
            total += len(chunk)
            limits.check("bytes", total, where)
            if total >= 4 * _CHUNK:  # enough for the rate so far to spare us the rest
                estimate = max(total * len(packed) // raw.tell(), stated)
                limits.check("bytes", estimate, f"{where}, unpacked by estimate")
        stream.seek(0)
        return stream.read()


def single_file(path: PathLike, options: Options, within: Path | None = None) -> File:
    path = Path(path)
    with blaming(str(path)):
        size = path.stat().st_size if path.is_file() else 0
    relative = PurePosixPath(path.relative_to(within or path.parent).as_posix())
    return File(relative, str(path), options, lambda: path.open("rb"), size)


def _is_clutter(part: str) -> bool:
    return part.startswith((".", "~$")) or part == "__MACOSX"


def folder_files(folder: Path, options: Options, depth: int = _FOLDER_DEPTH) -> list[File]:
    found, level = [], [folder]
    with blaming(str(folder)):
        for _ in range(depth):
            entries = [e for parent in level for e in parent.iterdir() if not _is_clutter(e.name)]
            found += [single_file(e, options, folder) for e in sorted(entries) if e.is_file()]
            level = [entry for entry in entries if entry.is_dir()]
    return found


def zip_files(path: Path, options: Options) -> list[File]:
    with blaming(str(path)), zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        unpacked = sum(member.file_size for member in members)
        options.limits.check("bytes", unpacked, f"{path}, unpacked")
        check_directory(archive)
    found = []
    for member in members:
        inner = PurePosixPath(member.filename.replace("\\", "/").removeprefix("./"))
        if inner.name and not member.is_dir() and not any(map(_is_clutter, inner.parts)):
            stream = partial(_open_member, path, member)
            found.append(File(inner, f"{path}/{inner}", options, stream, member.file_size))
    return sorted(found, key=lambda file: file.path)


@contextmanager
def _open_member(path: Path, member: zipfile.ZipInfo) -> Iterator[IO[bytes]]:
    if member.compress_type not in USUAL_METHODS:
        raise InputError(f"{path} is not packed by the usual method, deflate; unpack it first")
    with zipfile.ZipFile(path) as archive, archive.open(member) as stream:
        yield stream
