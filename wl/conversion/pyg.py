"""From PyG. Its objects are read by their attributes, so reading does not need it."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wl.arrays import is_symmetric, objects, offsets, owner
from wl.conversion.matrices import as_numpy
from wl.errors import InputError, note
from wl.graphs import Graphs
from wl.graphs.record import follow_labels
from wl.graphs.validation import owned
from wl.labels import encode_rows

_BESIDE_LABELS = {"node": ("z", "pos", "node_type"), "edge": ("edge_weight", "edge_type")}


def from_pyg(
    items: list[Any], node_attr: str | None, edge_attr: str | None, count_edges: bool = True
) -> Graphs:
    """Each item is a `Data` or a `Batch`. The result is undirected if every arc has its reverse."""
    arcs = [_edge_index(item) for item in items]
    sizes = [_sizes(item, own) for item, own in zip(items, arcs, strict=True)]
    node_counts, arc_counts = [sum(own) for own in sizes], [own.shape[1] for own in arcs]
    all_sizes = [size for own in sizes for size in own]
    node_offsets = offsets(all_sizes)
    shifts = np.repeat(offsets(node_counts)[:-1], arc_counts)
    sources, destinations = np.concatenate(arcs, axis=1) + shifts

    def describe_node(node: int) -> str:
        graph = owner(node_offsets, node)
        return f"node {node - node_offsets[graph]} of graph {graph}"

    def describe_arc(arc: int) -> str:
        return f"an edge into {describe_node(destinations[arc])}"

    x = _usual_rows(items, "x", node_counts, node_attr in (None, "x"))
    edge_rows = _usual_rows(items, "edge_attr", arc_counts, edge_attr == "edge_attr")
    extras: dict[str, Any] = {"directed": not is_symmetric(sources, destinations)}
    if (rows := x if node_attr is None else _rows(items, node_attr, node_counts)) is not None:
        extras["node_labels"], extras["node_vocabulary"] = encode_rows(rows, describe_node)
    rows = edge_rows if edge_attr is None else _rows(items, edge_attr, arc_counts)
    if rows is not None:
        try:
            ids, vocabulary = encode_rows(rows, describe_arc)
        except InputError as error:
            if edge_attr is not None:
                raise
            note(f"{error}, so edge_attr is left out")
        else:
            is_one_way = extras["directed"] or not is_symmetric(sources, destinations, ids)
            if count_edges or is_one_way == extras["directed"]:
                extras |= {"edge_labels": ids, "edge_vocabulary": vocabulary}
                extras |= {"use_edge_labels": count_edges, "directed": is_one_way}
    is_lost = "edge_labels" not in extras and len(sources) and _has(items, "edge_attr")
    extras["unread"] = ["edge_attr"] * bool(is_lost) + [
        name
        for part, counts in (("node", node_counts), ("edge", arc_counts))
        for name in _BESIDE_LABELS[part]
        if _adds_to(extras.get(f"{part}_labels"), items, name, counts)
    ]
    with suppress(InputError):  # a ragged `y` is no target
        extras["targets"] = _targets(items, [len(own) for own in sizes])
    return Graphs.from_arcs(
        all_sizes,
        sources,
        destinations,
        node_attributes=_if_numeric(x),
        edge_attributes=_if_numeric(edge_rows),
        node_names=_names(items, sum(node_counts)),
        **extras,
    )


def _adds_to(labels: NDArray[np.int32] | None, items: list[Any], name: str, counts: Any) -> bool:
    """Whether the items have an attribute that tells apart what their labels do not."""
    try:
        return _has(items, name) and not follow_labels(_rows(items, name, counts), labels)
    except InputError:
        return True


def _has(items: list[Any], attribute: str) -> bool:
    return any(getattr(item, attribute, None) is not None for item in items)


def _edge_index(item: Any) -> NDArray[np.int64]:
    if item.edge_index is None:
        if _has([item], "adj_t"):
            return _entries(item.adj_t)[::-1]
        if _has([item], "adj") and _has([item], "mask"):
            raise InputError("this PyG data is padded; pass it as it was before ToDense")
        return _entries(item.adj) if _has([item], "adj") else np.empty((2, 0), np.int64)
    arcs = as_numpy(item.edge_index)
    if arcs.size and (arcs.ndim != 2 or len(arcs) != 2 or arcs.dtype.kind not in "iu"):
        raise InputError(
            f"edge_index must be integers of shape (2, arcs), not {arcs.dtype} of {arcs.shape}"
        )
    return arcs.astype(np.int64).reshape(2, arcs.size // 2)


def _entries(matrix: Any) -> NDArray[np.int64]:
    """[2, M]: rows and columns, in the order that `ToSparseTensor` gives `edge_attr` too."""
    if hasattr(matrix, "to_torch_sparse_coo_tensor"):  # of the package torch_sparse
        matrix = matrix.to_torch_sparse_coo_tensor()
    entries = as_numpy(matrix.to_sparse_coo().coalesce().indices())
    if len(entries) != 2:
        raise InputError(f"a PyG matrix has two dimensions, not the shape {tuple(matrix.shape)}")
    return entries


def _values(item: Any, attribute: str) -> Any:
    """A `Batch` joins tensors, but keeps lists and NumPy arrays graph by graph."""
    values: Any = getattr(item, attribute, None)
    is_parted = isinstance(values, list) and len(values) == getattr(item, "num_graphs", None)
    if is_parted and all(isinstance(own, list | tuple | np.ndarray) for own in values):
        return [entry for own in values for entry in own]
    return values


def _sizes(item: Any, arcs: NDArray[np.int64]) -> list[int]:
    """The node count of each graph in the item."""
    if (ptr := getattr(item, "ptr", None)) is not None:
        sizes = np.diff(as_numpy(ptr)).tolist()
    elif (batch := getattr(item, "batch", None)) is not None:
        batch = as_numpy(batch)
        if (np.diff(batch, prepend=0) < 0).any():
            raise InputError("the batch vector must be sorted, and count from 0")
        sizes = np.bincount(batch).tolist()
    elif (nodes := getattr(item, "num_nodes", None)) is not None:
        sizes = [int(nodes)]
    elif (x := getattr(item, "x", None)) is not None:
        sizes = [len(x)]
    else:
        sizes = [int(arcs.max(initial=-1)) + 1]
    if arcs.size and not 0 <= arcs.min() <= arcs.max() < sum(sizes):
        stray = arcs.min() if arcs.min() < 0 else arcs.max()
        raise InputError(f"edge_index names node {stray}, but there are {sum(sizes)} nodes")
    return list(sizes)


def _usual_rows(
    items: list[Any], attribute: str, counts: Sequence[int], is_label: bool
) -> NDArray[Any] | None:
    """`x` or `edge_attr`, if present. A faulty one stops the conversion only if it is the label."""
    try:
        return _rows(items, attribute, counts) if _has(items, attribute) and any(counts) else None
    except InputError as error:
        if is_label:
            raise
        note(f"{error}, so {attribute} is left out")
        return None


def _rows(items: list[Any], attribute: str, counts: Sequence[int]) -> NDArray[Any]:
    """[sum(counts), d]: the attribute of all items."""
    pieces = []
    for position, (item, count) in enumerate(zip(items, counts, strict=True)):
        if count == 0:
            continue
        if (values := _values(item, attribute)) is None:
            raise InputError(f"PyG object {position} has no attribute {attribute!r}")
        rows = as_numpy(values)
        if rows.shape[:1] != (count,):
            raise InputError(
                f"{attribute} of PyG object {position} has shape {rows.shape}, not {count} rows"
            )
        pieces.append(rows.reshape(count, math.prod(rows.shape[1:])))
    if len(widths := {piece.shape[1] for piece in pieces}) > 1:
        raise InputError(f"{attribute} has different widths in different graphs: {sorted(widths)}")
    return np.concatenate(pieces) if pieces else np.empty((0, 1))


def _if_numeric(rows: NDArray[Any] | None) -> NDArray[Any] | None:
    return rows if rows is not None and rows.dtype.kind in "biuf" else None


def _names(items: list[Any], nodes: int) -> NDArray[np.object_] | None:
    given = [_values(item, "node_names") for item in items]
    names = [name for own in given if own is not None for name in own]
    return objects(names) if names and len(names) == nodes else None


def _targets(items: list[Any], graph_counts: list[int]) -> NDArray[Any] | None:
    """`y`, where it has one row for each graph and not one for each node."""
    targets: list[Any] = []
    for item, count in zip(items, graph_counts, strict=True):
        if (y := getattr(item, "y", None)) is None or len(y := np.atleast_1d(as_numpy(y))) != count:
            return None
        targets += [
            row[0] if len(row) == 1 else tuple(row) for row in y.reshape(count, -1).tolist()
        ]
    return owned("targets", targets)  # type: ignore[no-any-return]
