"""What the columns of an edge list mean, by the rules of docs/data.md. Doubt is a refusal."""

import ast
import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wl.arrays import objects
from wl.errors import InputError, note
from wl.formats.numbers import number_or_word
from wl.formats.options import Options
from wl.formats.tables import SAMPLE_ROWS, SPACE, TITLE_ROWS, Column, Table, heading_key

GRAPH_HEADINGS = ("graph", "graphid", "graphname", "graphindex", "graphidx", "gid")
_SOURCES = ("source", "src", "from", "node1", "id1", "vertex1", "nodea", "startid")
_TARGETS = ("target", "dst", "to", "node2", "id2", "vertex2", "nodeb", "endid")
_ENDINGS = ("name", "nodeid", "id", "node", "")  # as in `source_id`; of several, the last counts
_VALUES = ("weight", "label")
_EDGE_NUMBERS = ("id", "edge", "edgeid", "index", "no", "unnamed0")
_FRACTION = re.compile(r"-?[0-9]*[.,]0*[1-9][0-9]*")
_MOST_UNNAMED = 4  # two ends, a weight and a time
_SAY_WHICH = "could be a header or an edge; say which with --header or --no-header"
_CONNECTOR = re.compile("[-=<>\u2013\u2014←→↔]+")
# For a row's cells joined by tabs: `(1, 2)`, and `1: 2 3`.
_BRACKETED = re.compile(r"[(\[][^)\]\t]*\t(.*\t)?[^(\[\t]*[)\]]\t*")
_NEIGHBOURS = re.compile(r"[^:\t]+\t?(:|->)[^:]*")
_LIKE_HEADING = re.compile(r"[^\W\d][\w .()/-]+|[uvijxy]")
_BINARY = {"0", "1", "0.0", "1.0", "FALSE", "TRUE", "False", "True"}
_NUMPY_SCALAR = re.compile(r"(?<=[ \[(])np\.(?:\w+\(([^()]*)\)|(True|False)_)")


def with_headings(table: Table, options: Options) -> Table:
    """The edges under their headings; without a header these are 1, 2, weight, 4."""
    if not len(table):
        raise InputError(f"{table.where} lists no edges")
    table = _without_connectors(table, options.directed)
    top = table.cells[:TITLE_ROWS]
    named = next((row for row, words in enumerate(top) if named_ends(words)), None)
    if named is not None and options.header is not False:
        is_title = np.count_nonzero(top[:named], axis=1) != np.count_nonzero(top[named])
        body = table.below(named)
        recurs = len(body.left) == 2 and (body.cells == top[named, 0]).any()
        if options.header is None and (recurs or not is_title.all()):
            table.refuse(named, f"{table.shown(named)} {_SAY_WHICH}")
        return body
    first, rest = table.cells[0], table.cells[1:]
    is_square = len(first) > 2 and list(first[1:]) == list(rest[:, 0])
    if is_square and not first[0].isdigit() and _are_numbers(rest[:, 1:].flat):
        table.refuse(0, "a matrix whose rows and columns have the same names is no edge list")
    if all(_BRACKETED.fullmatch("\t".join(row)) for row in table.cells[[0, -1]]):
        table.refuse(0, "brackets span the columns; remove them, or give --delimiter")
    if _has_header(table, options) if options.header is None else options.header:
        return table.below(0)
    return _unnamed(table, options)


def take_ends(edges: Table) -> tuple[Column, Column]:
    """The columns whose headings make a pair such as `from` and `to`, or else the first two."""
    pairs = named_ends(edges.header)
    if len(pairs) > 1:
        ways = " or ".join(f"from {source!r} to {target!r}" for source, target in pairs[:2])
        raise InputError(f"{edges.where}: edges could run {ways}; rename the other columns")
    if pairs:
        return edges.require(pairs[0][0]), edges.require(pairs[0][1])
    one, other, third, *_ = [heading_key(column.heading) for column in edges.left] + [""] * 3
    # A target comes second and a source first. A weight, a label or an edge's number is neither.
    is_swapped = named_ends(["from", one]) or (third and named_ends([other, "to"]))
    is_numbered = one in _EDGE_NUMBERS and third not in ("", *_VALUES)
    are_amounts = {any(map(_FRACTION.fullmatch, own.words[:SAMPLE_ROWS])) for own in edges.left[:2]}
    is_value = {one, other} & {*_VALUES} or (len(are_amounts) > 1 and not one.isdigit())
    if len(edges.left) < 2 or is_swapped or is_numbered or is_value:
        raise InputError(f"{edges.where} needs two columns of nodes; call them source and target")
    first, second, *edges.left = edges.left
    if edges.left and not first.heading.isdigit():
        note(f"{edges.where}: edges run from {first.heading!r} to {second.heading!r}")
    return first, second


def named_ends(headings: Iterable[str]) -> list[tuple[str, str]]:
    """The usual pairs among the headings, or failing that, every source with every target."""
    keys = set(map(heading_key, headings))
    sources, targets = (
        {stem: stem + ending for stem in stems for ending in _ENDINGS if stem + ending in keys}
        for stems in (_SOURCES, (*_TARGETS, "dest", "destination"))
    )
    usual = [
        (s, t) for s, t in zip(_SOURCES, _TARGETS, strict=True) if s in sources and t in targets
    ]
    return [(sources[s], targets[t]) for s, t in usual or product(sources, targets)]


def _are_numbers(words: Iterable[str]) -> bool:
    return not any(isinstance(number_or_word(w.replace(",", ".")), str) for w in words if w)


def _without_connectors(table: Table, directed: bool) -> Table:
    """`a - b` and `a -> b` are the edge `a b`."""
    if table.cells.shape[1] < 3 or not _CONNECTOR.fullmatch(mark := table.cells[0, 1]):
        return table
    if (other := table.cells[:, 1] != mark).any() or set(mark) & set("<←↔"):
        table.refuse(other.argmax(), "write every edge as 'a b', 'a - b' or 'a -> b'")
    if not directed and mark.endswith((">", "→")):
        note(f"{table.where} has arrows, but is read as undirected without --directed")
    return replace(table, cells=np.delete(table.cells, 1, axis=1))


def _has_header(table: Table, options: Options) -> bool:
    """Judge a first row that does not use the usual words for the two ends, or ask."""
    first, rest = table.cells[0], table.cells[1:]
    keys = ["" if word.isdigit() else heading_key(word) for word in first]
    graphs = {*GRAPH_HEADINGS, heading_key(options.graph_column or "graph")}
    values = {*_VALUES, heading_key(options.edge_attr or "label")}
    if len(first) > 2 and (graphs & {*keys} or values & {*keys[2:]}):
        return True
    if table.is_headed:
        if len(first) > 2:
            raise InputError(f"{table.where} has no columns source and target, or smiles")
        return True
    if len(first) > 2 and not first[0] and all(map(str.isdigit, rest[:, 0])):
        return not _are_numbers(first[1:]) or first[1] == "0"  # the row numbers of pandas and R
    if options.graph_column is None and (kind := _other_kind(table.cells)):
        advice = "if the first two columns are nodes, say so with --header or --no-header"
        table.refuse(0, f"this looks like {kind}, not an edge on each line; {advice}")
    if not len(rest) or len(first) < 2:
        return False
    ends, nodes = list(first[:2]), set(rest[:, :2].flat)
    is_new = nodes.isdisjoint(ends) and not any(_are_numbers([end]) for end in ends)
    heads_numbers = [
        is_new and not _are_numbers(own[:1]) and any(own[1:]) and _are_numbers(own[1:])
        for own in table.cells.T
    ]
    if any(heads_numbers[2:]) and not any(heads_numbers[:2]):
        return True
    if (
        any(heads_numbers)
        or (is_new and "" not in nodes and all(map(_LIKE_HEADING.fullmatch, ends)))
        or (ends == ["0", "1"] and not any(map(str.isdigit, nodes)))  # pandas' default headings
        or list(first) == [str(len(nodes)), str(len(rest))]  # the numbers of nodes and edges
    ):
        table.refuse(0, f"{table.shown(0)} {_SAY_WHICH}")
    return False


def _other_kind(cells: NDArray[Any]) -> str | None:
    """Tables that split cleanly into columns, but do not have an edge on each line."""
    width, names = cells.shape[1], set(cells[:, 0])
    if width > 2 and len(cells) > 1:
        is_square = len(cells) == width and (is_zero := np.isin(cells, ("0", "0.0"))).any()
        is_square = is_square and (is_zero.diagonal().all() or (cells == cells.T).all())
        # Zeros and ones, perhaps beside a name for each row.
        has_names = len(names) == len(cells) and not _are_numbers(names)
        is_binary = _BINARY.issuperset(cells[1:, int(has_names) :].flat)
        if is_square or (is_binary and (has_names or len(cells) > 2)):
            return "a matrix"
    if width > _MOST_UNNAMED:
        return "a matrix"
    if all(_NEIGHBOURS.fullmatch("\t".join(row)) for row in cells):
        return "a neighbour list"
    if len(names) < len(cells):
        return None
    # A line for each node, with several others in a cell, or with all of them mutual.
    parts = [re.findall(r"[^\s,;\[\]']+", word) for word in set(cells[:, 1:2].flat) - names]
    others = {name: set(rest) - {""} for name, *rest in cells}
    arcs = [(name, other) for name in cells[1:, 0] for other in others[name]]  # below any header
    is_mutual = len(arcs) >= len(cells) and all(a in others.get(b, ()) for a, b in arcs)
    is_listed = is_mutual or any(len(words) > 1 and names.issuperset(words) for words in parts)
    return "a neighbour list" if is_listed else None


def _unnamed(table: Table, options: Options) -> Table:
    cells, width = table.cells, table.cells.shape[1]
    counts = np.count_nonzero(cells, axis=1)
    odd = counts != (usual := max(2, np.bincount(counts).argmax()))
    if odd.any() and (options.header is None or table.delimiter == SPACE):
        row, advice = odd.argmax(), "; --no-header allows gaps" * (table.delimiter != SPACE)
        table.refuse(row, f"expected {usual} fields, not {table.shown(row)}{advice}")
    # SNAP and `numpy.savetxt` put the header in the last comment above the edges.
    above = [text.lstrip("#% \t") for line, text in table.comments if line < table.lines[0]]
    if len(words := re.split(r"[\s,;]+", "".join(above[-1:]))) == width and named_ends(words):
        return table.under(words)
    headings = [str(position + 1) for position in range(width)]
    if width == 3 and cells[0, 2].startswith("{"):
        return _with_dictionaries(table.under(headings[:2]), options)
    if width > 2 and options.graph_column is None and options.edge_attr != "3":
        headings[2] = "weight"
        if options.header is None and not _are_numbers(set(cells[:, 2:].flat)):
            row = next(row for row, words in enumerate(cells) if not _are_numbers(words[2:]))
            table.refuse(
                row,
                f"expected two nodes and at most some numbers, not {table.shown(row)}; quote names "
                "that hold the delimiter, or give --header if the first line is one",
            )
        if len(cells) == 2 and _are_numbers(cells.flat):
            note(f"{table.where}: each line is read as an edge; transpose an edge_index to save it")
    return table.under(headings)


def _with_dictionaries(table: Table, options: Options) -> Table:
    """`networkx.write_edgelist` ends each line with a dictionary of attributes."""
    words, parsed = table.cells[:, 2], {}
    for word in dict.fromkeys(words):
        try:
            parsed[word] = dict(ast.literal_eval(_NUMPY_SCALAR.sub(r"\1\2", word)))
        except (ValueError, SyntaxError, TypeError, RecursionError):
            cause = f"{word!r:.60} is not a plain dictionary"
            if options.edge_attr is not None:
                table.refuse((words == word).argmax(), cause)
            note(f"{table.at((words == word).argmax())}: {cause}, so all attributes are left out")
            return table
    for key in dict.fromkeys(key for dictionary in parsed.values() for key in dictionary):
        cells = objects([str(parsed[word].get(key, "")) for word in words])
        table.left.append(Column(str(key), table, cells))
    return table
