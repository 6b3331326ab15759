"""Refuse a large file with too many nodes or edges as it streams by, before it is loaded.

The counts go by how the formats are usually written. What they miss, the parsers count exactly.
"""

from collections.abc import Callable

import numpy as np

from wl.formats.files import File

_QUICKLY_PARSED = 1 << 18  # bytes
_SPACE, _LINE_FEED, _RETURN = b" \n\r"


def screen_rows(file: File, kind: str, allowance: int = 0) -> None:
    """For a file with one of `kind` on each line that is not blank, but for an `allowance`."""
    _screen(file, kind, _rows, len(b"1\n"), allowance)


def screen_marks(file: File, kind: str, mark: bytes, unless: bytes | None = None) -> None:
    """For a file where each of `kind` has a `mark`. So may whatever has `unless`."""

    def count(piece: bytes) -> int:
        return piece.count(mark) - (piece.count(unless) if unless else 0)

    _screen(file, kind, count, len(mark), allowance=0)


def _screen(
    file: File, kind: str, count: Callable[[bytes], int], least_bytes: int, allowance: int
) -> None:
    limits = file.options.limits
    if file.size <= max(getattr(limits, kind) * least_bytes, _QUICKLY_PARSED):
        return
    total = -allowance
    for piece in file.pieces():
        total += count(piece) - 1  # the cut may have split an `unless`, or parted it from its mark
        limits.check(kind, total, f"{file.where}, so far")


def _rows(piece: bytes) -> int:
    text = np.frombuffer(piece, np.uint8)
    is_break = (text[1:] == _LINE_FEED) | (text[1:] == _RETURN)
    return int(np.count_nonzero(is_break & (text[:-1] > _SPACE)))
