"""Text in columns, as spreadsheets, scripts and people write it."""

import csv
import io
import itertools
import re
from array import array
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from wl.errors import InputError, note
from wl.formats.files import File
from wl.formats.screening import screen_rows

SPACE = " "  # as a delimiter, any run of white space
_NAMED_DELIMITERS = {"tab": "\t", "\\t": "\t", "space": SPACE}
_SAMPLE_LINES = 200
_QUOTED = re.compile(r'"[^"]*"')
_DECLARED_DELIMITER = re.compile(r'"?sep=(.)"?', re.IGNORECASE)  # Excel's first line
_DICTIONARY = re.compile(r"[\s,;](\{(?:['\"][^{]*)?\})$")  # what networkx writes after an edge
_DECIMAL_COMMA = re.compile(r"[^\s,]+\s+[^\s,]+\s+-?[0-9]+,[0-9]+")
_TRAILING_COMMENT = re.compile(r"(?<=[^\s,;])(?: +#(?![0-9])|\t+# ).*")


@dataclass(frozen=True)
class Table:
    """R rows of W cells. A cell is an index into `words`, whose first entry is the empty one."""

    where: str
    delimiter: str
    words: list[str]
    cells: NDArray[np.int32]  # [R, W], short rows padded with empty cells
    widths: NDArray[np.int32]  # [R], before padding
    lines: NDArray[np.int64]  # [R]
    comments: list[tuple[int, str]]  # whole-line comments and their line numbers

    def __len__(self) -> int:
        return len(self.cells)

    def row(self, row: int) -> list[str]:
        return [self.words[cell] for cell in self.cells[row].tolist()]

    def from_row(self, row: int) -> "Table":
        return replace(
            self, cells=self.cells[row:], widths=self.widths[row:], lines=self.lines[row:]
        )

    def at(self, row: int) -> str:
        return f"{self.where}, line {self.lines[row]}"

    def refuse(self, row: Any, cause: str) -> NoReturn:
        raise InputError(f"{self.at(int(row))}: {cause}")


def read_table(file: File, delimiter: str | None, limit: str) -> Table:
    """Split a file into cells. `limit` names the limit that bounds its rows."""
    # The allowance is for a header and comments; the rows are counted exactly later.
    screen_rows(file, limit, allowance=_SAMPLE_LINES)
    data = file.utf8()
    if (line_count := data.count(b"\n")) > getattr(file.options.limits, limit) + _SAMPLE_LINES:
        file.options.limits.check(limit, line_count, file.where)
    lines = _Lines(data)
    sample = list(itertools.islice(lines, _SAMPLE_LINES))
    is_guess = delimiter is None
    if delimiter is None:
        delimiter = lines.declared or _guess_delimiter(sample, file.where)
    delimiter = _NAMED_DELIMITERS.get(delimiter, delimiter)
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise InputError(f"a delimiter is one character, `tab` or `space`, not {delimiter!r}")
    has_dictionaries = any(_DICTIONARY.search(line) for line in sample[:2])
    lines = _Lines(data)
    id_of: dict[str, int] = defaultdict(itertools.count(1).__next__, {"": 0})
    flat, widths, numbers = array("i"), array("i"), array("q")
    try:
        for fields in _split(lines, delimiter, has_dictionaries, file.where):
            flat.extend(map(id_of.__getitem__, fields))
            widths.append(len(fields))
            numbers.append(lines.number)
    except csv.Error as error:
        cause = f"a quote is out of place ({error})"
        raise InputError(f"{file.where}, line {lines.number}: {cause}") from None
    stripped: dict[str, int] = defaultdict(itertools.count().__next__)
    cell_of = np.array([stripped[word.strip()] for word in id_of], np.int32)
    table = Table(
        where=file.where,
        delimiter=delimiter,
        words=list(stripped),
        cells=cell_of[np.asarray(flat)],
        widths=np.asarray(widths),
        lines=np.asarray(numbers),
        comments=lines.comments,
    )
    table = _as_grid(table)
    if delimiter == SPACE and is_guess:
        _refuse_other_delimiters(table)
    return table


class _Lines:
    """The lines that are neither blank nor comments, and where the last one was."""

    def __init__(self, data: bytes) -> None:
        self._numbered = enumerate(io.TextIOWrapper(io.BytesIO(data), encoding="utf-8"), 1)
        self.comments: list[tuple[int, str]] = []
        self.declared: str | None = None
        self.number = 0

    def __iter__(self) -> Iterator[str]:
        for number, line in self._numbered:
            self.number, text = number, line.strip()
            if not text:
                continue
            if text[0] in "#%":
                self.comments.append((self.number, text))
            elif self.number == 1 and (declaration := _DECLARED_DELIMITER.fullmatch(line[:-1])):
                self.declared = declaration[1]
            else:
                yield line.rstrip(" \n")

    def continuation(self) -> Iterator[str]:
        """The lines that follow, as they are, for a quoted cell that runs on."""
        for _, line in self._numbered:
            yield line.rstrip(" \n") + "\n"


def _guess_delimiter(sample: list[str], where: str) -> str:
    """The mark that splits the most lines, if that is half of them; else white space."""
    bare = [_DICTIONARY.sub("", _QUOTED.sub("x", line)) for line in sample]
    bare = [_TRAILING_COMMENT.sub("", line) for line in bare if line.strip(",;\t ")]

    def splits(mark: str) -> int:
        return sum(mark in line.strip() for line in bare)

    mark = max("\t;,|", key=splits)
    if not bare or 2 * splits(mark) < len(bare):
        return SPACE
    if mark == "," and all(_DECIMAL_COMMA.fullmatch(line) for line in bare if "," in line):
        raise InputError(f"{where}: spaces or commas could part the columns; give --delimiter")
    # Typed by hand, tabs and spaces are mixed and repeated, but every line has as many words.
    if mark == "\t" and len({len(line.split()) for line in bare}) == 1:
        return SPACE if len({line.strip().count("\t") for line in bare}) > 1 else mark
    return mark


def _split(
    lines: _Lines, delimiter: str, has_dictionaries: bool, where: str
) -> Iterator[list[str]]:
    trimmed: list[int] = []
    for line in lines:
        tail: list[str] = []
        if has_dictionaries and (dictionary := _DICTIONARY.search(line)):
            line, tail = line[: dictionary.start()], [dictionary[1]]
        if "#" in line and (start := _comment_start(line, delimiter)):
            line = line[:start]
            trimmed.append(lines.number)
        if '"' in line:
            yield _split_quoted(line, lines, delimiter) + tail
        else:
            yield (line.split() if delimiter == SPACE else line.split(delimiter)) + tail
    if trimmed and delimiter != SPACE:
        note(f"{where}, line {trimmed[0]}: ' #' starts a comment; quote a name that holds it")


def _comment_start(line: str, delimiter: str) -> int | None:
    """A comment begins outside quotes, and after two fields at least."""
    masked = _QUOTED.sub(lambda quoted: "x" * len(quoted[0]), line)
    if comment := _TRAILING_COMMENT.search(masked):
        before = masked[: comment.start()]
        if '"' not in before and len(before.split(None if delimiter == SPACE else delimiter)) > 1:
            return comment.start()
    return None


def _split_quoted(line: str, lines: _Lines, delimiter: str) -> list[str]:
    if delimiter == SPACE:
        line = SPACE.join(line.strip().split("\t"))
    text = itertools.chain([line + "\n"], lines.continuation())
    return next(csv.reader(text, delimiter=delimiter, skipinitialspace=True, strict=True))


def _refuse_other_delimiters(table: Table) -> None:
    """`a, b` among lines parted by spaces would give a node called `a,`."""
    marked = [cell for cell, word in enumerate(table.words) if word.endswith((",", ";"))]
    is_full = table.widths == table.widths[-1:]  # a title is prose, and may have its commas
    if marked and (rows := np.isin(table.cells, marked).any(axis=1) & is_full).any():
        table.refuse(rows.argmax(), "commas or semicolons are mixed with spaces; give --delimiter")


def _as_grid(table: Table) -> Table:
    """From cells in a flat vector to a grid, less the rows and columns that are wholly empty."""
    width = int(table.widths.max(initial=0))
    if width * len(table.widths) > 8 * len(table.cells) + 10**6:
        table.refuse(table.widths.argmax(), f"the line has {width:,} fields, unlike the others")
    is_given = np.arange(width) < table.widths[:, None]
    grid = np.zeros(is_given.shape, np.int32)
    grid[is_given] = table.cells
    rows, columns = grid.any(axis=1), grid.any(axis=0)
    if columns.any() and not grid[:, 0].any():
        note(f"{table.where}: the first column is empty, and is skipped")
    return replace(
        table,
        cells=grid[rows][:, columns],
        widths=is_given[rows][:, columns].sum(axis=1, dtype=np.int32),
        lines=table.lines[rows],
    )
