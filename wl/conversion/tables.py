"""From DataFrames and molecules. The table reader is loaded only for a DataFrame."""

from typing import Any

from wl import chemistry
from wl.errors import InputError
from wl.formats.options import DataFrame, Options
from wl.graphs import Graphs, altered


def from_molecules(items: list[Any], node_attr: str | None, edge_attr: str | None) -> Graphs:
    try:
        return chemistry.of_molecules(items, None, no_bonds=False)
    except InputError as error:
        raise InputError(f"{error}; wl.read loads files and names") from None


def from_frame(frames: list[DataFrame], node_attr: str | None, edge_attr: str | None) -> Graphs:
    from wl.formats import cells, edge_tables, molecules

    file = cells.as_file(frames[0], Options(node_attr=node_attr, edge_attr=edge_attr))
    if molecules.recognises(file):
        return molecules.read_table(file)
    return altered(edge_tables.read(file), use_edge_labels=edge_attr is not None)


def is_matrix_frame(frame: DataFrame) -> bool:
    """A square of numbers, with no headings such as `source` and `target`. Doubt is a refusal."""
    from wl.formats.edge_columns import named_ends

    if frame.shape[0] != frame.shape[1] or named_ends(columns := [*map(str, frame.columns)]):
        return False
    if (entries := frame.to_numpy()).dtype.kind not in "biuf":
        return False
    counted = [*map(str, range(len(columns)))]
    rows = [*map(str, getattr(frame, "index", counted))]
    is_plain = not entries.diagonal().any() or ((entries == 0) | (entries == 1)).all()
    if rows != columns and not (counted in (rows, columns) and {*rows} != {*columns} and is_plain):
        raise InputError(
            "the DataFrame's rows and columns are not named alike; for a matrix put them in one "
            "order or give frame.to_numpy(), and for edges call two columns source and target"
        )
    return True
