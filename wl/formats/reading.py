"""From a path or a name to the reader for it."""

import os
import pkgutil
import re
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from wl import datasets
from wl.conversion import EdgeAttr, as_graphs
from wl.datasets.sources import paper_name
from wl.errors import InputError, note, require_choice
from wl.formats.cells import as_file, with_rows
from wl.formats.files import File, folder_files, zip_files
from wl.formats.options import DEFAULT_LIMITS, DataFrame, Limits, Options, PathLike, is_frame
from wl.formats.registry import FORMAT_OF_SUFFIX, FORMATS
from wl.formats.tu import ARCS
from wl.graphs import Graphs, altered

_NOT_GRAPHS = re.compile(r"readme|licen[cs]e|fold_idx|(train|test|val)_idx", re.IGNORECASE)
_KONECT = re.compile(r"^out\.", re.IGNORECASE)  # as its files are named


def read(
    source: PathLike | DataFrame,
    *,
    format: str | None = None,
    node_attr: str | None = None,
    edge_attr: EdgeAttr = None,
    data_dir: PathLike | None = None,
    directed: bool = False,
    multigraph: bool = False,
    header: bool | None = None,
    delimiter: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    graph_column: str | None = None,
    node_table: PathLike | DataFrame | None = None,
    target_table: PathLike | DataFrame | None = None,
    smiles_column: str | None = None,
    target: str | Sequence[str] | None = None,
    atom_features: str | None = None,
    no_bonds: bool = False,
    set_aside: Sequence[str] = (),
    node_labels: bool = True,
    limits: Limits = DEFAULT_LIMITS,
) -> Graphs:
    r"""Read graphs from a file, a folder, a zip, a DataFrame, or a data set by name.

    Args:
        source: A path, a DataFrame, or a name for `wl.datasets.locate`.
        format: One of `wl.formats.FORMATS`. By default the suffix and the content decide.
        node_attr, edge_attr: The attributes or columns that label nodes and edges.
            `edge_attr=False` leaves edge labels out.
        data_dir: The folder in which a name is looked for first.
        directed, multigraph: Keep the direction, and the repeats, of listed edges.
        header: Whether a table's first line names its columns, where that is unclear.
        delimiter: What parts a table's columns: one character, `tab` or `space`.
        encoding: That of the text, if it is not UTF-8.
        sheet: The sheet of a workbook.
        graph_column: The column that says which graph an edge is in.
        node_table, target_table: A row for each node, and for each graph, of an edge table.
        smiles_column: The heading of the molecules' column, or its position from 1.
        target: The column to predict, or several.
        atom_features: What labels an atom: `ogb` (nine properties, the default) or `elements`.
        no_bonds: Leave out the labels of bonds.
        set_aside: Columns, such as a split, to keep as text in `graph_columns` or `node_columns`.
        node_labels: False leaves out node labels that count by default.
        limits: The largest input to accept.

    Returns:
        The graphs, with their labels, attributes and targets.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = Path(folder, "roads.csv")
    ...     _ = path.write_text("source,target\nNew York,Boston\n")
    ...     read(path).node_names.tolist()
    ['New York', 'Boston']
    """
    keywords: dict[str, Any] = locals() | {"edge_attr": None if edge_attr is False else edge_attr}
    options = Options(**{field.name: keywords[field.name] for field in fields(Options)})
    if not isinstance(source, str | os.PathLike) and not is_frame(source):
        raise InputError(
            f"expected a path, a name or a DataFrame, not {type(source).__name__}; "
            "wl.as_graphs converts graphs in memory"
        )
    if format is not None:
        require_choice("format", format, FORMATS)
    path = Path("DataFrame") if is_frame(source) else datasets.locate(source, data_dir)
    try:
        if not is_frame(source) and (path.is_dir() or path.suffix.lower() == ".zip"):
            within = folder_files if path.is_dir() else zip_files
            graphs = _read_among(within(path, options), path, format)
        else:
            graphs = _read_file(as_file(source if is_frame(source) else path, options), format)
    except MemoryError:
        raise InputError(f"{path} is within the limits but does not fit in memory") from None
    if not len(graphs):
        raise InputError(f"{path} holds no graphs")
    if node_attr is not None and graphs.node_labels is None and graphs.num_nodes:
        raise InputError(f"the node label {node_attr!r} was asked for, but {path} has no labels")
    if not node_labels and graphs.node_labels is not None:
        graphs = altered(graphs.with_node_labels(None), unread=(*graphs.unread, "node labels"))
    name = graphs.name or path.stem
    graphs = altered(graphs, name=paper_name(name) or name, read_with=options.meaning)
    return as_graphs(graphs, edge_attr=edge_attr)


def _read_among(files: list[File], container: Path, format: str | None) -> Graphs:
    """Find the one data set in a folder or a zip."""
    readable = [f for f in files if format or f.suffix in FORMAT_OF_SUFFIX or _KONECT.match(f.name)]
    candidates = [file for file in readable if not _NOT_GRAPHS.search(str(file.path))]
    arc_files = [file for file in files if file.name.lower().endswith(ARCS)]
    if format == "tu" or (format is None and arc_files):
        # PyG keeps a second copy, without isomorphic graphs, in raw_cleaned/.
        arc_files = [f for f in arc_files if "raw_cleaned" not in f.path.parts] or arc_files
        return _read_file(_only(arc_files, container, "TU sets (NAME_A.txt)").among(files), "tu")
    if stray := [file for file in files if file.name.lower().endswith("_graph_indicator.txt")]:
        raise InputError(f"{stray[0].where} has no NAME_A.txt beside it")
    if tables := [file for file in candidates if file.stem.lower() == "edges"]:
        table = _only(tables, container, "edge tables").among(candidates)
        return altered(_read_file(table, format), name="")
    kinds = {FORMAT_OF_SUFFIX.get(file.suffix) for file in candidates}
    if len(candidates) > 1 and kinds <= {"graph6", "sparse6", "npy"}:
        return _read_all(candidates, container, format)
    return _read_file(_only(candidates, container, "graph files"), format)


def _only(files: list[File], container: Path, what: str) -> File:
    if not files:
        raise InputError(f"{container} holds no {what}")
    if len(files) > 1:
        listed = ", ".join(str(file.path) for file in files[:4]) + ", ..." * (len(files) > 4)
        raise InputError(f"{container} holds {len(files)} {what} ({listed}); give the path of one")
    return files[0]


def _read_all(files: list[File], container: Path, format: str | None) -> Graphs:
    parts, nodes, arcs = [], 0, 0
    for file in files:
        parts.append(part := _read_file(file, format))
        nodes, arcs = nodes + part.num_nodes, arcs + len(part.indices)
        file.options.limits.check("nodes", nodes, str(container))
        file.options.limits.check("edges", arcs // 2, str(container))
    return Graphs.concatenate(parts)


def _read_file(file: File, format: str | None) -> Graphs:
    file = with_rows(file)  # once, to recognise and to read
    format = format or _format_of(file)
    # An option that would be ignored is a misunderstanding, so say so.
    particular = {option for other in FORMATS.values() for option in other.options.split()}
    for option in sorted(particular - set(FORMATS[format].options.split())):
        given = getattr(file.options, option)
        if is_frame(given) or given not in (getattr(Options, option), ()):
            note(f"{file.where}: --{option.replace('_', '-')} does not apply to {format}")
    if format in ("tu", "adjacency") and (label := file.options.node_attr) not in (None, "label"):
        note(f"{file.where}: this format has one node label, which stands for {label!r}")
    graphs: Graphs = _call(FORMATS[format].reader, file)
    stem = _KONECT.sub("", file.name) if format == "konect" else file.name
    return altered(graphs, name=graphs.name or Path(stem).stem)


def _format_of(file: File) -> str:
    if FORMAT_OF_SUFFIX.get(file.suffix, "edgelist") == "edgelist":
        start = "\n".join(file.opening().lstrip().splitlines())
        for name, format in FORMATS.items():
            if format.header and re.match(format.header, start, re.IGNORECASE):
                return name
    for name, format in FORMATS.items():
        if file.suffix in format.suffixes.split() and (
            FORMAT_OF_SUFFIX[file.suffix] == name or _call(format.recogniser, file)
        ):
            return name
    raise InputError(
        f"{file.where}: the suffix is not that of a format that is read; export it as CSV or "
        f"GraphML, or give --format, one of {', '.join(FORMATS)}"
    )


def _call(function: str, file: File) -> Any:
    return pkgutil.resolve_name(f"wl.formats.{function}")(file)
