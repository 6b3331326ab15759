"""Workbooks, Parquet files and DataFrames as rows of text, the same that a CSV of them holds."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import PurePosixPath
from typing import Any

from wl import chemistry
from wl.archives import USUAL_METHODS
from wl.errors import InputError, note
from wl.formats.files import File, Row, blaming, single_file
from wl.formats.options import DataFrame, Options, PathLike, is_frame

_SHEET_ROWS = 2**20
_USUAL_HEADING = re.compile(r"(?i)(\w+[ _])?smiles|source|from|node|graph")  # unlike a read-me
_FORMULA = rb'<c r="(\w+)"(?![^<>]*t="str")[^<>]*><f(?:[^<>]*/>|[^<>]*>[^<]*</f>)\s*+'
_MERGED_DOWN = re.compile(rb'mergeCell ref="([A-Z]+)(\d+):\1(\d+)"')


def with_rows(file: File) -> File:
    """The file with its `rows`, unless it is text."""
    if file.rows is not None or (read := _READERS.get(file.suffix)) is None:
        return file
    rows, size = [], 0
    with blaming(file.where, f"is not a valid {file.suffix} file"), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of styles and the like, which are not read
        for row in read(file):
            size += sum(map(len, row[1]))  # both formats store a repeated text once
            file.options.limits.check("bytes", size, f"{file.where}, unpacked")
            rows.append(row)
    return replace(file, rows=rows)


def as_file(source: PathLike | DataFrame, options: Options) -> File:
    """A file by its path, or a DataFrame as a file that is read already."""
    if not is_frame(source):
        return single_file(source, options)
    frame: DataFrame = source
    levels = getattr(getattr(frame, "index", None), "names", ())
    if named := [level for level in levels if level and level not in frame.columns]:
        frame = frame.reset_index(named)
    columns = (own for _, own in frame.items()) if hasattr(frame, "items") else frame
    rows = list(_headed(frame.columns, [list(map(_text, own.to_list())) for own in columns]))
    return File(PurePosixPath("DataFrame.csv"), "the DataFrame", options, io.BytesIO, 0, rows=rows)


def _headed(headings: Iterable[Any], columns: list[list[str]]) -> Iterator[Row]:
    """The rows count from 0, as pandas shows them."""
    return enumerate(chain([list(map(str, headings))], zip(*columns, strict=True)), -1)


def _text(value: Any) -> str:
    if isinstance(value, float):
        return "" if value != value else str(value).removesuffix(".0")
    if chemistry.is_molecule(value):
        return chemistry.canonical_smiles(value)
    if isinstance(value, bytes):  # as Impala and older Spark store text
        return value.decode(errors="backslashreplace")
    return "" if value is None or type(value).__name__ in ("NAType", "NaTType") else str(value)


def _workbook(file: File) -> Iterator[Row]:
    import openpyxl

    members = (archive := zipfile.ZipFile(data := io.BytesIO(file.binary()))).infolist()
    size = sum(member.file_size for member in members)
    file.options.limits.check("bytes", size, f"{file.where}, unpacked")
    if any(member.compress_type not in USUAL_METHODS for member in members):
        raise ValueError("it is not packed by the usual method")
    if size > max(2**28, 100 * len(data.getbuffer())):  # saved sheets shrink tenfold or so
        raise ValueError(f"it unpacks to {size:,} bytes, over a hundred times its size")
    book = openpyxl.load_workbook(data, read_only=True, data_only=True, keep_links=False)

    def rows(name: str) -> Iterator[Row]:
        book[name].reset_dimensions()  # some programs state them wrongly
        room = size + 2 * _SHEET_ROWS  # the gaps between cells are filled in, but take no bytes
        for number, row in enumerate(book[name].values, 1):
            if (room := room - len(row) - 1) < 0:
                raise InputError(f"row {number}: cells lie far outside the table; clear them")
            if row.count(None) < len(row):
                yield number, list(map(_text, row))

    names = [sheet.title for sheet in book.worksheets if sheet.sheet_state == "visible"]
    tops = {name: [c for _, cells in islice(rows(name), 10) for c in cells] for name in names}
    names = [name for name in names if tops[name]]
    headed = [name for name in names if any(map(_USUAL_HEADING.fullmatch, tops[name]))]
    if file.options.sheet in book.sheetnames:
        names = [file.options.sheet]
    elif file.options.sheet is not None or len(headed or names) > 1:
        raise InputError(f"--sheet says which sheet to read, of {', '.join(names):.200}")
    elif len(names) > 1:
        note(f"{file.where}: the sheet {headed[0]!r} is read; --sheet names another")
        names = headed
    for name in names:
        xml = archive.read(book[name]._worksheet_path)  # openpyxl streams only the values
        # A program that cannot calculate saves no value, or else 0 and this flag.
        flagged = b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
        if bare := re.search(_FORMULA + (b"(?!<v>(?!0<)[^<])" if flagged else b"(?!<v>[^<])"), xml):
            advice = "open the workbook in a spreadsheet program and save it"
            raise InputError(f"the formula in {bare[1].decode()} has no saved value; {advice}")
        yield from _unmerged(rows(name), xml)


def _unmerged(rows: Iterator[Row], xml: bytes) -> Iterator[Row]:
    """A cell that is merged down a column stands in each of its rows, unless it is a heading."""
    from openpyxl.utils import column_index_from_string

    last_rows = {
        (int(top), column_index_from_string(letters.decode()) - 1): int(last)
        for letters, top, last in _MERGED_DOWN.findall(xml)
    }
    spans: dict[int, tuple[int, str]] = {}
    for number, cells in ((number, list(cells)) for number, cells in rows):
        spans = {place: span for place, span in spans.items() if span[0] >= number}
        for place, word in enumerate(cells) if last_rows else ():
            if (number, place) in last_rows and not _USUAL_HEADING.fullmatch(word):
                spans[place] = last_rows[number, place], word
        for place, (_, word) in spans.items():
            cells += [""] * (place + 1 - len(cells))
            cells[place] = word
        yield number, cells


def _parquet(file: File) -> Iterator[Row]:
    import pyarrow
    from pyarrow.parquet import ParquetFile

    stated = ParquetFile(data := pyarrow.BufferReader(file.binary()))
    names = [own.name for own in stated.schema_arrow if not pyarrow.types.is_nested(own.type)]
    if nested := ", ".join(name for name in stated.schema_arrow.names if name not in names):
        note(f"{file.where}: columns of lists or records are left out ({nested:.200})")
    names = [name for name in names if not name.startswith("__index_level_")]  # pandas' own
    groups = map(stated.metadata.row_group, range(stated.num_row_groups))
    chunks = [group.column(i) for group in groups for i in range(group.num_columns)]
    chunks = [chunk for chunk in chunks if chunk.path_in_schema in names]
    # A run of equal values takes a few bytes there, and each of them about 64 here.
    size = sum(chunk.total_uncompressed_size + 64 * chunk.num_values for chunk in chunks)
    file.options.limits.check("bytes", size, where := f"{file.where}, unpacked")
    # Texts stay shared in a dictionary. Those stored as differences cannot, so they are measured.
    deltas = {c.path_in_schema for c in chunks if re.search("DELTA.*ARRAY", str(c.encodings))}
    for batch in stated.iter_batches(2**28 // size + 1, columns=[*deltas]) if deltas else ():
        file.options.limits.check("bytes", size := size + batch.nbytes, where)
    shared = [name for name in names if name not in deltas]
    table = ParquetFile(data, read_dictionary=shared).read(names, use_threads=False)

    def cells(chunk: Any) -> Iterable[str]:
        if not pyarrow.types.is_dictionary(chunk.type):
            return map(_text, chunk.to_pylist())
        words = dict(enumerate(cells(chunk.dictionary)))
        return (words.get(index, "") for index in chunk.indices.to_pylist())

    columns = [[cell for chunk in own.chunks for cell in cells(chunk)] for own in table.columns]
    return _headed(table.column_names, columns)


_READERS = {".xlsx": _workbook, ".parquet": _parquet}
