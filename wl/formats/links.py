"""A table of pairs of nodes, each of which is a link or is not."""

import os
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wl.errors import InputError, note
from wl.formats.files import File, single_file
from wl.formats.numbers import number_or_word
from wl.formats.options import Options, PathLike
from wl.formats.tables import heading_key, read_headed
from wl.graphs import Graphs, names_of
from wl.links import pair_keys

LinksLike = PathLike | File | Iterable[Sequence[Any]]
_SOURCES, _TARGETS = ("source", "src", "from"), ("target", "dst", "to")
_CLASSES = {1: True, "true": True, "yes": True, 0: False, -1: False, "false": False, "no": False}


def read_links(links: LinksLike, graphs: Graphs) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """The pairs that a file or some rows name, as places in `graphs`.

    Args:
        links: A table with the columns `source`, `target`, a class and, for several graphs,
            `graph`; or rows of those, in that order. A class is 1 for a link and 0 for none.
        graphs: The graphs whose nodes it names.

    Returns:
        The ends' positions [L, 2], and whether each pair is a link.

    >>> import networkx as nx, wl
    >>> read_links([("a", "c", 1)], wl.as_graphs(nx.path_graph("abc")))
    (array([[0, 2]]), array([ True]))
    """
    width = 3 + (len(graphs) > 1)
    if isinstance(links, str | os.PathLike):
        links = single_file(links, Options())
    if isinstance(links, File):
        table = read_headed(links, _SOURCES, "edges")
        columns = [table.require(*_SOURCES), table.require(*_TARGETS)]
        graph = (
            table.require("graph", "graph id") if width == 4 else table.take("graph", "graph id")
        )
        if graph and width == 3 and len(named := {*graph.words}) > 1:
            raise InputError(f"{table.where} names {len(named):,} graphs, but the data has one")
        only = table.left[0] if len(table.left) == 1 else table.require("class", "label", "y")
        columns += [only, graph] if graph and width == 4 else [only]
        return _located(zip(*(each.filled() for each in columns), strict=True), graphs, table.at)
    rows = _in_order(links) if hasattr(links, "itertuples") else links
    rows = list(rows) if isinstance(rows, Iterable) else [rows]
    if any(np.ndim(row) == 0 or len(row) != width for row in map(_plain, rows)):
        raise InputError(f"links are rows of source, target, class{', graph' * (width == 4)}")
    return _located(map(_plain, rows), graphs, lambda row: f"links, row {row}")


def _in_order(frame: Any) -> Any:
    """A DataFrame's rows. Columns with the headings of a file are taken by those."""
    ranks = dict.fromkeys(_SOURCES, 0) | dict.fromkeys(_TARGETS, 1) | {"graph": 3, "graphid": 3}
    places = [ranks.get(heading_key(str(heading)), 2) for heading in frame.columns]
    if {0, 1} <= {*places}:
        frame = frame.iloc[:, np.argsort(places, kind="stable")]
    return frame.itertuples(index=False)


def _plain(row: Any) -> Any:
    """Arrays and tensors as Python's numbers. A node's name may be a tuple."""
    row = row.tolist() if hasattr(row, "tolist") else row
    return np.fromiter(row, object) if isinstance(row, tuple | list) else None


def _located(
    rows: Iterable[Sequence[Any]], graphs: Graphs, at: Callable[[int], str]
) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    ids = graphs.graph_columns.get("id", range(len(graphs)))
    graph_called = {str(name): graph for graph, name in enumerate(ids)}
    names = zip(graphs.node_graph.tolist(), names_of(graphs), strict=True)
    node_called = {name: place for place, name in enumerate(names)}

    def place(row: int, graph: int, name: Hashable) -> int:
        for spelling in (name, str(name), number_or_word(str(name))):
            if isinstance(spelling, Hashable) and (graph, spelling) in node_called:
                return node_called[graph, spelling]
        owner = f"graph {ids[graph]}" if len(graphs) > 1 else graphs.name or "the graph"
        raise InputError(f"{at(row)}: {owner} has no node {name!r:.60}")

    ends, classes = [], []
    for row, (source, target, kind, *graph) in enumerate(rows):
        if (own := graph_called.get(str(graph[0])) if graph else 0) is None:
            raise InputError(f"{at(row)}: there is no graph {graph[0]!r:.60}")
        ends.append((place(row, own, source), place(row, own, target)))
        if ends[-1][0] == ends[-1][1]:
            raise InputError(f"{at(row)}: a link joins two different nodes")
        if (value := number_or_word(str(kind).lower())) not in _CLASSES:
            raise InputError(f"{at(row)}: the class {kind!r:.60} is not 1 (a link) or 0 (none)")
        classes.append(_CLASSES[value])
    pairs, is_link = np.array(ends, np.int64).reshape(-1, 2), np.array(classes, bool)
    keys = pair_keys(pairs, ordered=graphs.directed)
    if len(both := np.flatnonzero(np.isin(keys, np.intersect1d(keys[is_link], keys[~is_link])))):
        order = "" if graphs.directed else ", in one order or the other"
        note(f"{at(int(both[0]))}: this pair is listed both as a link and as none{order}")
    return pairs, is_link
