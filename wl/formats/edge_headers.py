"""Which line of an edge list is its header, if any, and so what its columns mean."""

import ast
import re

import numpy as np

from wl.errors import note
from wl.formats.columns import (
    GRAPH_HEADINGS,
    TITLE_ROWS,
    Column,
    Columns,
    below_header,
    heading_key,
    is_numeric,
)
from wl.formats.edge_ends import names_both_ends
from wl.formats.lookalikes import refuse_lookalikes, without_connectors
from wl.formats.options import Options
from wl.formats.tables import SPACE, Table

_MOST_UNNAMED = 4  # two ends, a weight and a time
_SAY_WHICH = "say which with --header or --no-header"
_NUMPY_SCALAR = re.compile(r"(?<=[ \[(])np\.(?:\w+\(([^()]*)\)|(True|False)_)")


def edge_columns(table: Table, options: Options) -> Columns:
    """The columns under their headings; without a header these are 1, 2, weight, 4."""
    refuse_lookalikes(table)
    table = without_connectors(table, options.directed)
    if options.header is not False:
        if (row := _recognised_header(table, options)) is not None:
            return below_header(table, row)
        if options.header or _has_row_numbers(table) or _first_row_is_header(table, options):
            return below_header(table, 0)
    _require_equal_widths(table)
    if headings := _commented_header(table):
        return Columns.under(headings, table)
    return _unnamed(table, options)


def _recognised_header(table: Table, options: Options) -> int | None:
    top = range(min(len(table), TITLE_ROWS))
    row = next((row for row in top if names_both_ends(table.row(row))), None)
    if row is None:
        return None
    if options.header is None:
        body = table.cells[row + 1 :]
        body = body[(body != table.cells[row]).any(axis=1)]
        recurs = table.widths[row] == 2 and np.isin(table.cells[row, :2], body[:, :2]).any()
        is_title = np.count_nonzero(table.cells[:row], axis=1) != np.count_nonzero(table.cells[row])
        if recurs or not is_title.all():
            table.refuse(row, f"{_shown(table, row)} could be a header or an edge; {_SAY_WHICH}")
    if row:
        note(f"{table.at(row)}: this is the header, and the lines above it are skipped")
    return row


def _has_row_numbers(table: Table) -> bool:
    """pandas and R number the rows in a first column that has no heading."""
    corner, *headings = table.row(0)
    if corner or len(headings) < 2:
        return False
    numbers = [table.words[cell] for cell in table.cells[1:, 0].tolist()]
    are_names = not any(map(is_numeric, headings)) or _count_up(headings, 0)
    return are_names and (_count_up(numbers, 0) or _count_up(numbers, 1))


def _count_up(words: list[str], start: int) -> bool:
    return all(word == str(number) for number, word in enumerate(words, start))


def _first_row_is_header(table: Table, options: Options) -> bool:
    """Judge a first row that does not use the usual words for the two ends."""
    first, rest = table.row(0), Columns.under(["?"] * table.cells.shape[1], table.from_row(1)).left
    if len(table) == 1 or table.widths[0] < 2:
        return False
    if any(map(is_numeric, first[:2])):
        below = (word for column in rest[:2] for word in column.distinct()[0])
        if _count_up(first, 0) and not any(map(is_numeric, below)):  # pandas' default headings
            table.refuse(0, f"{_shown(table, 0)} could be a header or an edge; {_SAY_WHICH}")
        return False
    if np.isin(table.cells[0, :2], table.cells[1:, :2]).any():
        return False
    chosen = [heading_key(name) for name in (options.graph_column, options.edge_attr) if name]
    known = {*GRAPH_HEADINGS, "weight", "label", *chosen}
    if len(first) > 2 and any(heading_key(w) in known and not is_numeric(w) for w in first):
        return True
    heads_numbers = [
        bool(word) and not is_numeric(word) and all(map(is_numeric, column.distinct()[0]))
        for word, column in zip(first, rest, strict=True)
    ]
    if any(heads_numbers[2:]):
        return True
    if any(heads_numbers):
        table.refuse(0, f"{_shown(table, 0)} could be a header or an edge; {_SAY_WHICH}")
    if not any(map(is_numeric, first[2:])):
        note(f"{table.at(0)}: {_shown(table, 0)} is read as an edge, not a header (--header)")
    return False


def _commented_header(table: Table) -> list[str] | None:
    """SNAP and `numpy.savetxt` put the header in the last comment above the edges."""
    above = [text for line, text in table.comments if line < table.lines[0]]
    headings = re.split(r"[\s,;]+", above[-1].lstrip("#% \t")) if above else []
    return headings if len(headings) == table.cells.shape[1] and names_both_ends(headings) else None


def _require_equal_widths(table: Table) -> None:
    usual = max(2, int(np.bincount(table.widths).argmax()))
    if (odd := table.widths != usual).any():
        row = int(odd.argmax())
        table.refuse(
            row,
            f"expected {usual} fields parted by {_delimiter_name(table)}, "
            f"but {_shown(table, row)} has {table.widths[row]}",
        )


def _unnamed(table: Table, options: Options) -> Columns:
    width = table.cells.shape[1]
    headings = [str(position + 1) for position in range(width)]
    columns = Columns.under(headings, table)
    if options.graph_column is not None or width == 2:
        if options.header is None and width == 2:
            _note_counts_line(table)
        return columns
    if width == 3 and columns.left[2].word(0).startswith("{"):
        return Columns(table, [*columns.left[:2], *_dictionary_columns(columns.left[2])])
    if options.header is None and options.edge_attr != "3":
        _require_edges_and_numbers(columns)
    headings[2] = "3" if options.edge_attr == "3" else "weight"
    return Columns.under(headings, table)


def _require_edges_and_numbers(columns: Columns) -> None:
    table, width = columns.table, len(columns.left)
    for column in columns.left[2:]:
        words, ids = column.distinct()
        if stray := [i for i, word in enumerate(words) if word and not is_numeric(word)]:
            row = int(np.isin(ids, stray).argmax())
            table.refuse(
                row,
                f"expected two nodes and at most some numbers, not {_shown(table, row)}; quote "
                f"names that hold {_delimiter_name(table)}, or add a header such as "
                "source,target,label (--header says that the first line is one)",
            )
    is_matrix = len(table) == width and {"0", "1", "0.0", "1.0", ""}.issuperset(table.words)
    if is_matrix or width > _MOST_UNNAMED:
        table.refuse(
            0,
            f"{width} columns look like a matrix, not an edge on each line; "
            "if the first two are nodes, say so with --no-header",
        )
    if len(table) == 2 and all(word and is_numeric(word) for word in table.row(0) + table.row(1)):
        note(f"{table.where}: each line is read as an edge; transpose an edge_index to save it")


def _note_counts_line(table: Table) -> None:
    nodes, edges = table.row(0)
    if edges == str(len(table) - 1) and nodes == str(len(np.unique(table.cells[1:]))):
        note(f"{table.at(0)}: read as an edge; if it counts the nodes and edges, give --header")


def _dictionary_columns(column: Column) -> list[Column]:
    """`networkx.write_edgelist` ends each line with a dictionary of attributes."""
    words, ids = column.distinct()
    dictionaries = []
    for index, word in enumerate(words):
        try:
            dictionaries.append(dict(ast.literal_eval(_NUMPY_SCALAR.sub(r"\1\2", word))))
        except (ValueError, SyntaxError, TypeError, RecursionError):
            cause = f"{word!r:.60} is not a plain dictionary; write the edges with data=False"
            column.table.refuse((ids == index).argmax(), cause)
    keys = dict.fromkeys(key for dictionary in dictionaries for key in dictionary)
    return [
        Column(str(key), column.table, ids, [str(own.get(key, "")) for own in dictionaries])
        for key in keys
    ]


def _shown(table: Table, row: int) -> str:
    return f"{table.delimiter.join(table.row(row)).rstrip(table.delimiter)!r:.60}"


def _delimiter_name(table: Table) -> str:
    names = {SPACE: "spaces", "\t": "tabs", ",": "commas", ";": "semicolons"}
    return names.get(table.delimiter, repr(table.delimiter))
