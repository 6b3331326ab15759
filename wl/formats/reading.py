"""From a path or a name to the reader for it."""

import dataclasses
import functools
import os
import re
from pathlib import Path

from wl import datasets
from wl.conversion import as_graphs
from wl.datasets.sources import paper_name
from wl.errors import InputError, note, require_choice
from wl.formats import adjacency, graph6, tu
from wl.formats.files import File, folder_files, single_file, zip_files
from wl.formats.options import DEFAULT_LIMITS, Limits, Options
from wl.graphs import Graphs, altered
from wl.suffixes import FORMAT_OF_SUFFIX, FORMATS

PathLike = str | os.PathLike[str]

_NOT_GRAPHS = re.compile(r"readme|licen[cs]e|fold_idx|(train|test|val)_idx", re.IGNORECASE)
_COUNT_ALONE = re.compile(rb"[\s,;]*[0-9]+[ \t,;]*([\r\n]|\Z)")
_GRAPH6_ALONE = re.compile(rb"\s*+(>>|(:?[?-~]++[ \t]*+([\r\n]\s*+|\Z))++\Z)")
_EXPORT_INSTEAD = {
    **dict.fromkeys((".xlsx", ".xls", ".ods", ".numbers"), "CSV"),
    **dict.fromkeys((".gexf", ".gephi", ".net", ".dot", ".gv"), "GraphML"),
}
_TABLE_OPTIONS = ("header", "delimiter", "graph_column", "node_table", "target_table")


def read(
    source: PathLike,
    *,
    format: str | None = None,
    node_attr: str | None = None,
    edge_attr: str | None = None,
    data_dir: PathLike | None = None,
    directed: bool = False,
    multigraph: bool = False,
    header: bool | None = None,
    delimiter: str | None = None,
    encoding: str | None = None,
    graph_column: str | None = None,
    node_table: PathLike | None = None,
    target_table: PathLike | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> Graphs:
    r"""Read a file, a folder, a zip, or a data set by name (see `wl.datasets.locate`).

    `format` is one of `wl.formats.FORMATS`; by default the suffix and the content decide.
    `node_attr` and `edge_attr` name the attributes or columns that serve as labels. Edge labels
    count only if `edge_attr` is given; where the format has no names for them, any value will do.

    Edge lists, TU files and adjacency text give simple undirected graphs, unless `directed` keeps
    direction or `multigraph` keeps repeated edges. Text is UTF-8 unless `encoding` names another.

    For an edge list, `header` says whether the first line names the columns, and `delimiter` what
    parts them (" " for any white space). A `graph_column` makes it a collection. A `node_table`
    adds isolated nodes, labels and attributes, and a `target_table` a target for each graph.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = Path(folder, "roads.csv")
    ...     _ = path.write_text("source,target\nNew York,Boston\n")
    ...     read(path).node_names.tolist()
    ['New York', 'Boston']
    """
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"expected a path or a name, not {type(source).__name__}; "
            "wl.as_graphs converts graphs in memory"
        )
    if format is not None:
        require_choice("format", format, FORMATS)
    options = Options(
        node_attr=node_attr,
        edge_attr=edge_attr,
        directed=directed,
        multigraph=multigraph,
        header=header,
        delimiter=delimiter,
        encoding=encoding,
        graph_column=graph_column,
        node_table=None if node_table is None else Path(node_table),
        target_table=None if target_table is None else Path(target_table),
        limits=limits,
    )
    path = datasets.locate(source, data_dir)
    try:
        graphs = _read_path(path, format, options)
    except MemoryError:
        raise InputError(f"{path} is within the limits but does not fit in memory") from None
    if not len(graphs):
        raise InputError(f"{path} holds no graphs")
    if node_attr is not None and graphs.node_labels is None and graphs.num_nodes:
        raise InputError(f"the node label {node_attr!r} was asked for, but {path} has no labels")
    name = graphs.name or path.stem
    return as_graphs(altered(graphs, name=paper_name(name) or name), edge_attr=edge_attr)


def _read_path(path: Path, format: str | None, options: Options) -> Graphs:
    if path.is_dir():
        return _read_among(folder_files(path, options), path, format)
    if path.suffix.lower() == ".zip":
        return _read_among(zip_files(path, options), path, format)
    file = single_file(path, options)
    if file.name.lower().endswith(tu.ARCS) and format in (None, "tu"):
        beside = folder_files(path.parent, options, depth=1)
        if format or _tu_sets([file], beside):
            return _read_tu(file, beside)
    return _read_file(file, format, [])


def _tu_sets(files: list[File], beside: list[File]) -> list[File]:
    """The arc files that have a graph indicator."""
    present = {(file.path.parent, file.name.lower()) for file in beside}
    return [
        file
        for file in files
        if (name := file.name.lower()).endswith(tu.ARCS)
        and (file.path.parent, f"{name.removesuffix(tu.ARCS)}_graph_indicator.txt") in present
    ]


def _read_among(files: list[File], container: Path, format: str | None) -> Graphs:
    """Find the one data set in a folder or a zip."""
    if format in (None, "tu"):
        arc_files = [file for file in files if file.name.lower().endswith(tu.ARCS)]
        # PyG keeps a second copy, without isomorphic graphs, in raw_cleaned/.
        arc_files = [f for f in arc_files if "raw_cleaned" not in f.path.parts] or arc_files
        if arc_files or format:
            return _read_tu(_only(arc_files, container, "TU sets (NAME_A.txt)"), files)
        if stray := [file for file in files if file.name.lower().endswith("_graph_indicator.txt")]:
            raise InputError(f"{stray[0].where} has no NAME_A.txt beside it")
    candidates = [
        file
        for file in files
        if (format or file.suffix in FORMAT_OF_SUFFIX) and not _NOT_GRAPHS.search(str(file.path))
    ]
    if tables := [file for file in candidates if file.stem.lower() == "edges"]:
        table = _only(tables, container, "edge tables")
        beside = [file for file in candidates if file.path.parent == table.path.parent]
        return altered(_read_file(table, format, beside), name="")
    kinds = {FORMAT_OF_SUFFIX.get(file.suffix) for file in candidates}
    if len(candidates) > 1 and kinds <= {"graph6", "sparse6", "npy"}:
        return _read_all(candidates, container, format)
    return _read_file(_only(candidates, container, "graph files"), format, [])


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
        parts.append(part := _read_file(file, format, []))
        nodes, arcs = nodes + part.num_nodes, arcs + len(part.indices)
        file.options.limits.check("nodes", nodes, str(container))
        file.options.limits.check("edges", arcs // 2, str(container))
    return Graphs.concatenate(parts)


def _read_tu(arc_file: File, beside: list[File]) -> Graphs:
    _check_options_apply(arc_file, "tu")
    return tu.parse(arc_file, beside, arc_file.options)


def _read_file(file: File, format: str | None, beside: list[File]) -> Graphs:
    format = format or FORMAT_OF_SUFFIX.get(file.suffix)
    if format is None and (other := _EXPORT_INSTEAD.get(file.suffix)):
        raise InputError(f"{file.where}: {file.suffix} files are not read; export it as {other}")
    if format is None:
        raise InputError(
            f"{file.where}: the suffix does not tell the format; "
            f"give --format, one of {', '.join(FORMATS)}"
        )
    if format == "tu":
        raise InputError(f"{file.where}: a TU set is a folder, a zip, or its NAME_A.txt")
    if format == "text":
        file = dataclasses.replace(file, load=functools.cache(file.load))
        format = _format_of_text(file.utf8())
    _check_options_apply(file, format)
    return altered(_parse(file, format, beside), name=file.stem)


def _format_of_text(data: bytes) -> str:
    """No edge has a single field, so the three formats that share `.txt` do not overlap."""
    if _COUNT_ALONE.match(data):
        return "adjacency"
    return "graph6" if _GRAPH6_ALONE.match(data) else "edgelist"


def _check_options_apply(file: File, format: str) -> None:
    """An option that would be ignored is a misunderstanding, so say so."""
    options = file.options
    if format != "edgelist":
        for option in _TABLE_OPTIONS:
            if getattr(options, option) is not None:
                flag = option.replace("_", "-")
                note(f"{file.where}: --{flag} is for edge lists, and this is read as {format}")
    if format in ("tu", "adjacency") and options.node_attr not in (None, "label"):
        note(
            f"{file.where}: this format has one node label, which stands for {options.node_attr!r}"
        )
    if format not in ("tu", "adjacency", "edgelist") and (options.directed or options.multigraph):
        note(f"{file.where}: {format} settles direction and repeated edges itself")


def _parse(file: File, format: str, beside: list[File]) -> Graphs:
    if format == "adjacency":
        return adjacency.parse(file.utf8(), file.where, file.options)
    if format in ("graph6", "sparse6"):
        return graph6.decode(file.utf8(), where=file.where, limits=file.options.limits)
    if format == "edgelist":
        from wl.formats import edge_tables

        return edge_tables.parse(file, beside)
    from wl.formats import interchange  # networkx is slow to import

    return interchange.READERS[format](file)
