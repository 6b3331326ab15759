"""Edge lists: one graph, or a collection with a graph column and tables of nodes and targets."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import count, repeat
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wl.arrays import objects
from wl.errors import InputError, note
from wl.formats import tables
from wl.formats.assembly import Listing, assemble
from wl.formats.cells import as_file
from wl.formats.edge_columns import GRAPH_HEADINGS, named_ends, take_ends, with_headings
from wl.formats.files import File
from wl.formats.numbers import number_or_word
from wl.formats.options import PathLike
from wl.formats.tables import SPACE, TITLE_ROWS, Column, Table
from wl.formats.targets import are_classes_as_typed, only_target, target_fields
from wl.graphs import Graphs

_NODE_HEADINGS = ("node", "nodeid", "id", "vertex", "nodename", "name")
_NODE_TABLES = ("nodes", "vertices")
_TARGET_TABLES = ("targets", "graphs", "labels")
_SAYS_DIRECTED = re.compile(r"\b(directed|asym)\b", re.IGNORECASE)
_REMARK = re.compile(r"[#%][#%=*-]*\s")

_Numbering = defaultdict[Any, int]  # numbers its keys in the order in which they are first met


def read(file: File) -> Graphs:
    options = file.options
    edges = with_headings(tables.read_table(file, "edges"), options)
    options.limits.check("edges", len(edges), file.where)
    graph = _chosen(edges, options.graph_column, *GRAPH_HEADINGS)
    ends = np.stack([end.filled() for end in take_ends(edges)], axis=1)
    if edges.delimiter == SPACE and options.delimiter is None:  # `a, b` would give a node `a,`
        marked = (row for row, name in enumerate(ends[:, 0]) if name.endswith((",", ";")))
        if (row := next(marked, None)) is not None:
            edges.refuse(row, "commas or semicolons are mixed with spaces; give --delimiter")
    node_file = _companion(file, options.node_table, _NODE_TABLES)
    target_file = _companion(file, options.target_table, _TARGET_TABLES)
    _note_unread(file, node_file, target_file)

    graph_ids: _Numbering = defaultdict(count().__next__)
    nodes: _Numbering = defaultdict(count().__next__)  # by graph and name
    of_graphs = _targets(target_file, graph, graph_ids) if target_file else {}
    with_row = len(graph_ids)
    fields = _node_table(node_file, graph, nodes) if node_file else {}
    node_columns = fields.pop("node_columns", {})
    if options.target and not target_file:
        raise InputError(f"{file.where}: --target needs a target table or a column of SMILES")
    listed = len(nodes)
    keys = zip(graph.filled().repeat(2) if graph else repeat(""), ends.flat, strict=False)
    numbers = _number(nodes, keys).reshape(-1, 2)
    if node_file and len(nodes) > listed:
        row, end = np.argwhere(numbers == listed)[0]
        edges.refuse(row, f"the node {ends[row, end]!r} is not in the node table")
    if not nodes:
        raise InputError(f"{file.where} lists no edges")
    options.limits.check("nodes", len(nodes), file.where)
    graph_of = _number(graph_ids, (graph_id for graph_id, _ in nodes))
    if target_file and len(graph_ids) > with_row:
        stranger = list(graph_ids)[with_row]
        raise InputError(f"{target_file.where} has no row for the graph {stranger!r}")
    sizes = np.bincount(graph_of, minlength=len(graph_ids))
    if not sizes.all():
        empty = list(graph_ids)[sizes.argmin()]
        note(f"{file.where}: the graph {empty!r} has no edges or nodes, and is kept as empty")

    order = np.argsort(graph_of, kind="stable")
    tails, heads = np.argsort(order).astype(np.int32)[numbers].T
    fields["node_names"] = objects([name for _, name in nodes])
    fields |= {key: rows[order] for key, rows in fields.items() if not isinstance(rows, tuple)}
    fields["node_columns"] = {heading: words[order] for heading, words in node_columns.items()}
    label = _chosen(edges, options.edge_attr, "label", "edgelabel")
    # Labels that nobody asked for may have gaps, as in Gephi's exports.
    is_whole = label and all(word and "\n" not in word for word in set(label.words))
    labels = label.labels() if label and (options.edge_attr or is_whole) else None
    _note_doubts(edges, fields["node_names"], options.directed)
    attributes = _attributes(edges, "edge", fields)
    listing = Listing(
        sizes=sizes,
        tails=tails,
        heads=heads,
        labels=labels,
        attributes=attributes,
        where=file.where,
        at=edges.at,
    )
    if graph:
        of_graphs.setdefault("graph_columns", {}).setdefault("id", objects(graph_ids))
    return assemble(listing, options, **of_graphs, **fields)


def _chosen(table: Table, chosen: str | None, *usual: str) -> Column | None:
    """The column that the user named, or else one with a usual heading."""
    return table.take(*usual) if chosen is None else table.require(chosen)


def _number(numbering: _Numbering, keys: Iterable[Any]) -> NDArray[np.int64]:
    return np.fromiter(map(numbering.__getitem__, keys), np.int64)


def _number_once(numbering: _Numbering, keys: Iterable[Any], column: Column, what: str) -> None:
    numbers = _number(numbering, keys)
    if len(numbering) < len(numbers):
        row = (numbers != np.arange(len(numbers))).argmax()
        column.table.refuse(row, f"the {what} {column.words[row]!r} is listed twice")


def _companion(file: File, given: PathLike | None, stems: Collection[str]) -> File | None:
    if given is not None:
        return as_file(given, file.options)
    found = [other for other in file.beside if other.stem.lower() in stems]
    if len(found) > 1:
        raise InputError(f"{found[0].where} and {found[1].name} would both be read; remove one")
    return found[0] if found else None


def _note_unread(file: File, *companions: File | None) -> None:
    beside = file.beside
    if not beside and file.stem.lower() == "edges":  # given by its own path, not its folder's
        beside = [f for f in file.neighbours() if f.stem.lower() in _NODE_TABLES + _TARGET_TABLES]
    read = {Path(used.where).resolve() for used in (file, *companions) if used}
    if unread := ", ".join(f.name for f in beside if Path(f.where).resolve() not in read):
        advice = "--node-table and --target-table name them"
        note(f"{file.where}: tables beside it are not read ({unread:.200}); {advice}")


def _targets(file: File, graph: Column | None, graph_ids: _Numbering) -> dict[str, Any]:
    """The graphs' fields. Also numbers the graphs, in this table's order."""
    if graph is None:
        raise InputError(f"{file.where} needs a graph column in the edge table (--graph-column)")
    headings = (graph.heading, *GRAPH_HEADINGS, "id", "name")
    table = tables.read_headed(file, headings, "graphs")
    graph = table.require(*headings)
    _number_once(graph_ids, graph.filled(), graph, "graph")
    fields: dict[str, Any] = {"graph_columns": _set_aside(table, file)}
    if file.options.target is not None:
        return fields | target_fields(table, list(map(table.require, file.options.target)))
    columns = table.left if len(table.left) == 1 else only_target(table)
    if columns and are_classes_as_typed(columns[0]):
        classes, heading = columns[0].words.astype(str), columns[0].heading
        return fields | {"targets": classes, "target_names": (heading,)}
    return fields | target_fields(table, columns)


def _set_aside(table: Table, file: File) -> dict[str, NDArray[np.object_]]:
    return {name: column.words for name in file.options.set_aside if (column := table.take(name))}


def _node_table(file: File, graph: Column | None, nodes: _Numbering) -> dict[str, Any]:
    """The nodes' labels and attributes. Also numbers the nodes, in this table's order."""
    table = tables.read_headed(file, _NODE_HEADINGS, "nodes")
    graphs = table.require(graph.heading, *GRAPH_HEADINGS).filled() if graph else repeat("")
    node = table.require(*_NODE_HEADINGS)
    _number_once(nodes, zip(graphs, node.filled(), strict=False), node, "node")
    fields: dict[str, Any] = {"node_columns": _set_aside(table, file)}
    label = _chosen(table, file.options.node_attr, "label", "nodelabel")
    # Gephi exports the column even if no node has a label.
    if label and file.options.node_labels and (file.options.node_attr or any(label.words)):
        advice = "--no-node-labels leaves the labels out"
        fields["node_labels"], fields["node_vocabulary"] = label.labels(f"; {advice}")
        if not (file.options.node_attr or graph) and 1 < len(table) == len(set(label.words)):
            cause = "the labels look like names, and make all nodes differ"
            note(f"{file.where}: {cause}; {advice}")
    elif label and any(label.words):
        fields["unread"] = ("node labels",)
    attributes = _attributes(table, "node", fields)
    return fields if attributes is None else fields | {"node_attributes": attributes}


def _attributes(table: Table, part: str, fields: dict[str, Any]) -> NDArray[np.float64] | None:
    """[R, d]: all the columns of numbers that are left. Their headings go in `fields`."""
    reals = {column.heading: own for column in table.left if (own := column.reals()) is not None}
    if len({column.heading for column in table.left}) < len(table.left):
        raise InputError(f"{table.where} has two columns with one heading; rename one")
    if unused := [c.heading for c in table.left if c.heading not in reals and any(c.words)]:
        option = f"--{part}-attr" + " or --graph-column" * (part == "edge")
        note(f"{table.where}: columns are unused ({', '.join(unused):.200}); {option} names one")
        fields["unread"] = (*fields.get("unread", ()), f"{part} attributes")
    fields[f"{part}_attribute_names"] = tuple(reals)
    return np.stack(list(reals.values()), axis=1) if reals else None


def _note_doubts(edges: Table, names: Iterable[str], directed: bool) -> None:
    """Point at what was read as typed but may have been meant otherwise."""
    remarks = [text for _, text in edges.comments[:TITLE_ROWS]]
    remarks += [word for column in edges.left for word in column.words[:1]]
    if not directed and any(map(_SAYS_DIRECTED.search, remarks)):
        note(f"{edges.where} calls itself directed, but is read as undirected without --directed")
    skipped, tags = [], {name[0] for name in names} & set("#%")
    for line, text in edges.comments:
        fields = text.split(edges.delimiter.strip(SPACE) or None)
        is_row = len(fields) == edges.cells.shape[1] and not _REMARK.match(text)
        if is_row and not named_ends(fields):
            skipped.append(f"{edges.where}, line {line}")
            if any(name.startswith(text[0]) for name in (fields[1].strip(), *tags)):
                raise InputError(
                    f"{skipped[-1]} could be a comment or an edge, as names here start with "
                    f"{text[0]}; quote the name, or put a space after the {text[0]} of a comment"
                )
    if skipped:
        note(f"{skipped[0]}: skipped as a comment; quote a name that starts so")
    seen: dict[Any, str] = {}
    for name in dict.fromkeys(names):
        likeness = number_or_word(unicodedata.normalize("NFKC", name).casefold())
        if (twin := seen.setdefault(likeness, name)) != name:
            note(f"{edges.where}: {twin!r} and {name!r} look alike, but are two nodes")
            break
