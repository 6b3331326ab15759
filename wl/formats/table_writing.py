"""Columns as CSV, a workbook or a Parquet file. Text stays text, and numbers stay numbers."""

import csv
import gzip
import io
import math
import os
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from wl.errors import InputError
from wl.files import write_file

Columns = Sequence[tuple[str, Iterable[Any]]]  # headings and cells; None or NaN is an empty cell

_FORMULA = re.compile(r"(?![-+][0-9.,]*([eE][-+]?[0-9]+)?\Z)[-+=@\t\r]")
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+([eE][-+]?[0-9]{1,2})?|e-[0-9]{1,2})?")
_NOT_IN_XML = re.compile("[\0-\b\v\f\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_SHEET_ROWS, _SHEET_COLUMNS, _CELL_LENGTH = 2**20, 2**14, 2**15 - 1


def write_table(path: str | os.PathLike[str], columns: Columns) -> None:
    """Write a table, whole or not at all.

    Args:
        path: Its suffix picks the format: `.csv`, `.tsv`, either with `.gz`, `.xlsx` or `.parquet`.
        columns: A heading and the cells for each column. None or NaN is an empty cell.
    """
    write_file(path, _WRITERS[require_table_suffix(path)](columns))


def require_table_suffix(path: str | os.PathLike[str]) -> str:
    """The suffix of `path`, if `write_table` knows it. A device or a pipe takes CSV."""
    if suffix := next(filter(Path(path).name.lower().endswith, _WRITERS), None):
        return suffix
    if os.fspath(path) == "/dev/stdout" or Path(path).is_char_device() or Path(path).is_fifo():
        return ".csv"
    raise InputError(f"cannot write {path}: a table's name ends in one of {', '.join(_WRITERS)}")


def as_csv(columns: Columns, delimiter: str = ",") -> str:
    r"""The table as text. What a spreadsheet would run as a formula gets a leading apostrophe.

    >>> as_csv([("class", ["=1+1", None]), ("y", [-1.5, 2.5e-12])])
    "class,y\n'=1+1,-1.5\n,2.5e-12\n"
    """
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows(
        [f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row]
        for row in zip(*([heading, *_plain(cells)] for heading, cells in columns), strict=True)
    )
    return text.getvalue()


def distinct(columns: Iterable[tuple[str, Any]]) -> list[tuple[str, Any]]:
    """A heading that is taken gets an underscore, so that each column can be read by its name."""
    named: dict[str, Any] = {}
    for heading, cells in columns:
        while heading in named:
            heading += "_"
        named[heading] = cells
    return list(named.items())


def _plain(cells: Iterable[Any]) -> list[Any]:
    values = (cell.item() if hasattr(cell, "item") else cell for cell in cells)
    return [None if value != value else value for value in values]


def _typed(cells: Iterable[Any]) -> list[Any]:
    """Cells of one type. A column that was read as text is numbers again if all its cells are."""
    values = [None if value == "" else value for value in _plain(cells)]
    filled = [value for value in values if value is not None]
    kinds = set(map(type, filled))
    # A spreadsheet keeps 15 digits, so a longer id stays text.
    if kinds <= {bool} or kinds <= {float} or (kinds <= {int} and max(map(abs, filled)) < 1e15):
        return values
    kind: Callable[[Any], Any] = str
    if all(_NUMBER.fullmatch(str(value)) for value in filled):
        kind = int if all(str(value).lstrip("-").isdigit() for value in filled) else float
    return [None if value is None else kind(value) for value in values]


def _workbook(columns: Columns) -> bytes:
    import openpyxl
    from openpyxl.cell import WriteOnlyCell

    table = [[heading, *_typed(cells)] for heading, cells in columns]
    longest = max(len(cell) for cells in table for cell in cells if isinstance(cell, str))
    if len(table) > _SHEET_COLUMNS or len(table[0]) > _SHEET_ROWS or longest > _CELL_LENGTH:
        raise InputError("the table does not fit in a worksheet; write it as .csv or .parquet")
    sheet = (book := openpyxl.Workbook(write_only=True)).create_sheet()

    def cell_of(value: Any) -> Any:
        if not isinstance(value, str) and value not in (math.inf, -math.inf):
            return value
        cell = WriteOnlyCell(sheet, _NOT_IN_XML.sub("\ufffd", str(value)))
        cell.data_type = "s"  # or else `=1+1` is a formula, and `#N/A` an error
        return cell

    for row in zip(*table, strict=True):
        sheet.append(list(map(cell_of, row)))
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def _parquet(columns: Columns) -> bytes:
    import pyarrow.parquet

    named = {heading: _typed(cells) for heading, cells in distinct(columns)}
    pyarrow.parquet.write_table(pyarrow.table(named), buffer := io.BytesIO())
    return buffer.getvalue()


_WRITERS: dict[str, Callable[[Columns], str | bytes]] = {
    ".csv": as_csv,
    ".tsv": lambda columns: as_csv(columns, "\t"),
    ".csv.gz": lambda columns: gzip.compress(as_csv(columns).encode(errors="replace")),
    ".tsv.gz": lambda columns: gzip.compress(as_csv(columns, "\t").encode(errors="replace")),
    ".xlsx": _workbook,
    ".parquet": _parquet,
}
