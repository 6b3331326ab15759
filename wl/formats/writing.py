"""Writing graph6 and TU files."""

import gzip
import json
import tempfile
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wl.errors import InputError, note
from wl.formats import graph6
from wl.formats.tu import EXTRAS, EXTRAS_VERSION
from wl.graphs import Graphs
from wl.labels import Encoded, encode

_ROWS_AT_ONCE = 1 << 16


@contextmanager
def _staged(folder: Path) -> Iterator[Path]:
    """A scratch folder whose files move to `folder` once all are written."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as scratch:
        yield Path(scratch)
        for path in Path(scratch).iterdir():
            path.replace(folder / path.name)


def write_graph6(graphs: Graphs, path: Path) -> None:
    text = graph6.encode(graphs)
    if len(graphs.node_vocabulary) > 1 or len(graphs.edge_vocabulary) > 1:
        note("graph6 holds no labels, so they are left out; TU files keep them")
    with _staged(path.parent) as scratch:
        (scratch / path.name).write_bytes(gzip.compress(text) if path.suffix == ".gz" else text)


def write_tu(graphs: Graphs, folder: Path, name: str) -> None:
    if not name or name.startswith(".") or Path(name).name != name:
        raise InputError(f"{name!r} cannot begin the name of a file")
    # A part left over from another set would be read as belonging to this one.
    if taken := [path for path in folder.glob("*") if path.name.startswith(f"{name}_")]:
        raise InputError(f"{taken[0]} exists; write to another folder or under another name")
    parts, extras = _tu_parts(graphs)
    try:
        extras_text = json.dumps({"version": EXTRAS_VERSION} | extras)
    except TypeError as error:
        raise InputError(f"only numbers, strings and tuples can be written: {error}") from None
    with _staged(folder) as scratch:
        for part, rows in parts.items():
            _write_rows(scratch / f"{name}_{part}.txt", rows)
        if extras:
            (scratch / f"{name}_{EXTRAS}").write_text(extras_text, encoding="utf-8")


def _tu_parts(graphs: Graphs) -> tuple[dict[str, NDArray[Any]], dict[str, Any]]:
    """The rows of each file, and what the files cannot say."""
    arcs = graphs.edge_index
    parts: dict[str, NDArray[Any]] = {"A": arcs.T + 1, "graph_indicator": graphs.node_graph + 1}
    pairs = np.sort(arcs[0] << 32 | arcs[1])
    extras: dict[str, Any] = {
        "directed": graphs.directed,
        "multigraph": bool((pairs[1:] == pairs[:-1]).any()),
        "graphs": 0 if graphs.sizes.all() else len(graphs),
    }
    labels: dict[str, Encoded] = {}
    for kind in ("node", "edge"):
        if (ids := getattr(graphs, f"{kind}_labels")) is not None:
            labels[f"{kind}_labels"] = ids, getattr(graphs, f"{kind}_vocabulary")
        if (attributes := getattr(graphs, f"{kind}_attributes")) is not None and attributes.size:
            parts[f"{kind}_attributes"] = attributes
    if graphs.targets is not None and graphs.targets.dtype.kind == "f":
        parts["graph_attributes"] = graphs.targets
    elif graphs.targets is not None:
        labels["graph_labels"] = encode(graphs.targets.tolist(), "the target of graph {}".format)
    for part, (ids, vocabulary) in labels.items():
        if _are_whole_rows(vocabulary):
            parts[part] = np.array(vocabulary, np.int64)[ids]
        else:
            parts[part], extras[part] = ids, vocabulary
    return parts, {key: value for key, value in extras.items() if value}


def _are_whole_rows(vocabulary: Sequence[Hashable]) -> bool:
    """Whether the labels can stand in the file as they are: whole numbers, in equal rows."""
    rows = [
        label if isinstance(label, tuple) and len(label) > 1 else (label,) for label in vocabulary
    ]
    return len(set(map(len, rows))) <= 1 and all(
        type(value) is int and abs(value) < 2**63 for row in rows for value in row
    )


def _write_rows(path: Path, rows: NDArray[Any]) -> None:
    line = ", ".join(["%r"] * (rows.shape[1] if rows.ndim == 2 else 1)) + "\n"
    with path.open("w", encoding="ascii", newline="") as file:
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            block = rows[start : start + _ROWS_AT_ONCE]
            file.write(line * len(block) % tuple(block.ravel().tolist()))
