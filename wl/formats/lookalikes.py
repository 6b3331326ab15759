"""Tables that split cleanly into columns, but are not two nodes on each line."""

import re
from dataclasses import replace

import numpy as np

from wl.errors import InputError, note
from wl.formats.columns import is_numeric
from wl.formats.tables import Table

_CONNECTOR = re.compile("[-=<>\u2013\u2014←→↔]+")


def refuse_lookalikes(table: Table) -> None:
    if table.comments and table.comments[0][1].startswith("%%MatrixMarket"):
        raise InputError(f"{table.where} is a Matrix Market file; load it with scipy.io.mmread")
    if not len(table):
        raise InputError(f"{table.where} lists no edges")
    if _is_bracketed(table.row(len(table) - 1)) and _is_bracketed(table.row(0)):
        table.refuse(0, "brackets span the columns; remove them, or give --delimiter")
    if _is_named_matrix(table):
        table.refuse(
            0,
            "the rows and columns have the same names, as in a matrix; list an edge on each "
            "line, or load it with networkx.from_pandas_adjacency",
        )


def _is_bracketed(fields: list[str]) -> bool:
    filled = list(filter(None, fields))
    first, last = filled[0], filled[-1]
    return (
        first.startswith(("(", "["))
        and last.endswith((")", "]"))
        and set(first).isdisjoint(")]")
        and set(last).isdisjoint("([")
    )


def _is_named_matrix(table: Table) -> bool:
    cells = table.cells
    if len(cells) < 3 or not np.array_equal(cells[0, 1:], cells[1:, 0]):
        return False
    corner, *names = table.row(0)
    entries = [table.words[cell] for cell in np.unique(cells[1:, 1:]).tolist() if cell]
    return all(map(is_numeric, entries)) and not (corner and any(map(is_numeric, names)))


def without_connectors(table: Table, directed: bool) -> Table:
    """`a - b` and `a -> b` are the edge `a b`."""
    if table.cells.shape[1] < 3 or not _CONNECTOR.fullmatch(mark := table.row(0)[1]):
        return table
    if (other := table.cells[:, 1] != table.cells[0, 1]).any():
        table.refuse(other.argmax(), f"expected {mark!r} between the nodes, as on the first line")
    if not set(mark).isdisjoint("<←↔"):
        table.refuse(0, f"{mark!r} is not understood; write each edge as 'a b' or 'a -> b'")
    if not directed and mark.endswith((">", "→")):
        note(f"{table.where} has arrows, but is read as undirected without --directed")
    return replace(table, cells=np.delete(table.cells, 1, axis=1), widths=table.widths - 1)
