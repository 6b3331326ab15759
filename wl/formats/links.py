"""A table of pairs of nodes, each of which is a link or is not."""

import os
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wl.errors import InputError, note
from wl.formats.cells import as_file
from wl.formats.edge_columns import GRAPH_HEADINGS
from wl.formats.files import File
from wl.formats.numbers import number_or_word
from wl.formats.options import Options, PathLike, is_frame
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
    given: Any = links
    is_headed = is_frame(given) and any(heading_key(str(own)) in _SOURCES for own in given.columns)
    if is_headed or isinstance(given, str | os.PathLike):
        given = as_file(given, Options())
    if isinstance(given, File):
        return _of_table(given, graphs)
    given = given.astype(object).to_numpy() if hasattr(given, "iloc") else given
    rows = given if isinstance(given, Iterable) else [given]
    rows = [row.tolist() if hasattr(row, "tolist") else row for row in rows]
    width = 3 + (len(graphs) > 1)
    if not all(isinstance(row, tuple | list) and len(row) == width for row in rows):
        raise InputError(f"links are rows of source, target, class{', graph' * (width == 4)}")
    return _located(rows, graphs, "links, row {}".format)


def _of_table(file: File, graphs: Graphs) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    table, is_several = read_headed(file, _SOURCES, "edges"), len(graphs) > 1
    columns = [table.require(*_SOURCES), table.require(*_TARGETS)]
    graph = table.require(*GRAPH_HEADINGS) if is_several else table.take(*GRAPH_HEADINGS)
    if graph and not is_several and len(named := {*graph.words}) > 1:
        raise InputError(f"{table.where} names {len(named):,} graphs, but the data has one")
    only = table.left[0] if len(table.left) == 1 else table.require("class", "label", "y")
    columns += [only, graph] if graph and is_several else [only]
    return _located(zip(*(each.filled() for each in columns), strict=True), graphs, table.at)


def _located(
    rows: Iterable[Sequence[Any]], graphs: Graphs, at: Callable[[int], str]
) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    ids = graphs.graph_columns.get("id", range(len(graphs)))
    graph_called = {str(name): graph for graph, name in enumerate(ids)}
    names = zip(graphs.node_graph.tolist(), names_of(graphs), strict=True)
    node_called = {name: place for place, name in enumerate(names)}
    # A table holds text, also where a node's name is a tuple.
    node_called = {(g, str(name)): at for (g, name), at in node_called.items()} | node_called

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
