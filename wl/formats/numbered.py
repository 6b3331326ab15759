"""DIMACS and KONECT: a header says what kind of graph follows, and nodes count from 1."""

import re
from dataclasses import replace

import numpy as np

from wl.arrays import objects
from wl.errors import InputError, note
from wl.formats.assembly import Listing, assemble
from wl.formats.files import File
from wl.formats.numbers import Rows
from wl.graphs import Graphs
from wl.labels import encode_rows

_PROBLEM = re.compile(rb"(?m)^p +(edges?|col|tw|sp) +(\d{1,20}) +(\d{1,20})\b")
_KONECT = re.compile(rb"\s*%\s*(sym|asym|bip)\b(.*)\s*(?:%((?: *\b\d{1,20}){3})[ ,;]*\n)?")


def read_dimacs(file: File) -> Graphs:
    text = _plain_lines(file)
    if (problem := _PROBLEM.search(text)) is None:
        raise InputError(f"{file.where} has no line 'p edge NODES EDGES'")
    if re.search(rb"(?m)^n\b", text):
        note(f"{file.where}: the nodes' weights are unused")
    rows = Rows(re.sub(rb"(?m)^(?:[cnp].*|[ea]\b)", b"", text), file.where)
    return _graph(file, rows, problem[1] == b"sp", {"": int(problem[2])}, int(problem[3]))


def read_konect(file: File) -> Graphs:
    """In a bipartite network the two columns number different nodes, which are called L1 and R1."""
    text = _plain_lines(file)
    if (header := _KONECT.match(text)) is None or b"dynamic" in header[2]:
        raise InputError(f"{file.where} must begin '% sym', '% asym' or '% bip', and be static")
    rows = Rows(re.sub(rb"(?m)^[%#].*", b"", text), file.where)
    counts = [None] * 3 if header[3] is None else list(map(int, header[3].split()))
    sides = {"L": counts[1], "R": counts[2]} if header[1] == b"bip" else {"": counts[1]}
    has_counts = file.options.multigraph and header[2].split()[:1] == [b"positive"]
    return _graph(file, rows, header[1] == b"asym", sides, counts[0], has_counts)


def _plain_lines(file: File) -> bytes:
    return re.sub(rb"\n +", b"\n", file.utf8().replace(b"\t", b" ").lstrip(b" ")) + b"\n"


def _graph(
    file: File,
    rows: Rows,
    directed: bool,
    sides: dict[str, int | None],
    edges: int | None,
    has_counts: bool = False,
) -> Graphs:
    """`sides` has the prefix of each set of nodes, and its size if the file states one.

    With `has_counts`, a third column says how many parallel edges a line stands for.
    """
    options = replace(file.options, directed=directed or file.options.directed)
    options.limits.check("nodes", sum(filter(None, sides.values())), file.where)
    options.limits.check("edges", max(len(rows), edges or 0), file.where)
    width = max(2, *rows.widths[:1], 0)
    rows.require_width(width, f"{width} numbers for an edge")
    fields = np.arange(len(rows.values)).reshape(-1, width)
    times = rows.wholes(fields[:, 2]) if has_counts and width > 2 else np.ones(len(rows), int)
    if (times < 1).any():
        rows.refuse_field(fields[times.argmin(), 2], "{} is no number of edges")
    options.limits.check("edges", total := int(times.sum()), file.where)
    if edges is not None and edges not in (len(rows), total):
        cause = f"{file.where} announces {edges:,} edges, but lists {len(rows):,}"
        if edges != 2 * len(rows) and 2 * edges != len(rows):
            raise InputError(cause)
        note(f"{cause}, as files do that count or list each edge both ways")
    ends = np.empty((len(rows), 2), np.int32)
    names: list[str] = []
    for side, (prefix, size) in enumerate(sides.items()):
        columns = [side] if prefix else [0, 1]
        ids = rows.wholes(places := fields[:, columns].ravel())
        known = np.unique(ids) if size is None else np.arange(1, size + 1)
        if (stray := ~np.isin(ids, known)).any():
            rows.refuse_field(places[stray.argmax()], f"nodes run from 1 to {size}, not to {{}}")
        ends[:, columns] = len(names) + np.searchsorted(known, ids).reshape(-1, len(columns))
        names += [f"{prefix}{node}" for node in known.tolist()]
    options.limits.check("nodes", len(names), file.where)
    values = rows.reals(fields[:, 2 + has_counts :])
    if total > len(rows):
        ends, values = ends.repeat(times, axis=0), values.repeat(times, axis=0)
    listing = Listing(
        sizes=np.array([len(names)]),
        tails=ends[:, 0],
        heads=ends[:, 1],
        labels=encode_rows(values[:, 0], rows.at) if options.edge_attr and values.size else None,
        attributes=values if values.size else None,
        where=file.where,
        at=rows.at,
    )
    return assemble(listing, options, node_names=objects(names))
