"""What must hold of a `Graphs`. Compiled loops index its arrays without checking again."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wl.arrays import MOST_NODES, is_symmetric, objects, owner
from wl.errors import InputError
from wl.graphs.record import GraphArrays
from wl.labels import plain


def integers(field: str, values: Any, dtype: type[np.signedinteger[Any]]) -> NDArray[Any]:
    """A copy of `values` as a vector of `dtype`, where that changes no value."""
    array = _array(field, values)
    if array.ndim != 1 or (array.size and array.dtype.kind not in "biu"):
        raise InputError(
            f"{field} must be a vector of integers, not {array.dtype} of shape {array.shape}"
        )
    if array.size and not 0 <= array.min() <= array.max() <= np.iinfo(dtype).max:
        raise InputError(f"{field} must lie between 0 and {np.iinfo(dtype).max}")
    return array.astype(dtype)


def _array(field: str, values: Any, dtype: type | None = None) -> NDArray[Any]:
    try:
        return np.asarray(values, dtype)
    except (ValueError, TypeError) as error:
        raise InputError(f"{field} is not an array of numbers: {error}") from None


def _vector(field: str, values: Any) -> NDArray[Any]:
    if hasattr(values, "__array__"):
        return np.array(np.asarray(values))
    if not hasattr(values, "__len__"):
        raise InputError(f"{field} must be a sequence, not {type(values).__name__}")
    kinds = set(map(type, values))
    is_uniform = len(kinds) == 1 or kinds == {int, float}
    return np.array(values) if is_uniform and np.isscalar(values[0]) else objects(values)


def owned(field: str, value: Any) -> Any:
    """A user's value for a field in its stored form, sharing no memory that they could change."""
    if field in ("node_offsets", "indptr"):
        return integers(field, value, np.int64)
    if field == "indices":
        return integers(field, value, np.int32)
    if field in ("directed", "use_edge_labels"):
        return bool(value)
    if field.endswith("columns"):
        return {str(heading): _vector(field, column) for heading, column in dict(value).items()}
    if field == "read_with":
        return dict(value)
    if field in ("unread", "target_names", "node_attribute_names", "edge_attribute_names"):
        return tuple(map(str, value))
    if field == "source_table":
        return tuple(map(tuple, value))
    if value is None and not field.endswith("vocabulary"):
        return None
    if field.endswith("labels"):
        return integers(field, value, np.int32)
    if field.endswith("vocabulary"):
        if not isinstance(value, Iterable):
            raise InputError(f"{field} must be a sequence, not {type(value).__name__}")
        vocabulary = tuple(map(plain, value))
        if len(set(vocabulary)) < len(vocabulary):
            raise InputError(f"{field} holds the same label twice")
        return vocabulary
    if field.endswith("attributes"):
        return _array(field, value, np.float64).copy()
    if field == "drawn_from":
        return tuple(map(int, value))
    if field == "node_names":
        return _vector(field, value).astype(object)
    return _targets(value) if field == "targets" else str(value)


def _targets(value: Any) -> NDArray[Any]:
    targets = _vector("targets", value)
    if targets.ndim != 2:
        return targets
    return targets[:, 0] if targets.shape[1] == 1 else _array("targets", targets, np.float64)


def check_structure(graphs: GraphArrays) -> None:
    """The offsets are in order, and every arc stays within one graph."""
    _check_offsets("indptr", graphs.indptr, len(graphs.indices))
    _check_offsets("node_offsets", graphs.node_offsets, graphs.num_nodes)
    if graphs.num_nodes > MOST_NODES:
        raise InputError(f"{graphs.num_nodes:,} nodes are more than the {MOST_NODES:,} that fit")
    arc_offsets = graphs.indptr[graphs.node_offsets]
    with_arcs = np.flatnonzero(np.diff(arc_offsets))
    lowest = np.minimum.reduceat(graphs.indices, arc_offsets[with_arcs])
    highest = np.maximum.reduceat(graphs.indices, arc_offsets[with_arcs])
    first, end = graphs.node_offsets[with_arcs], graphs.node_offsets[with_arcs + 1]
    if (strays := (lowest < first) | (highest >= end)).any():
        raise InputError(f"graph {with_arcs[strays.argmax()]} has an arc from a node outside it")


def _check_offsets(field: str, bounds: NDArray[np.int64], total: int) -> None:
    if not len(bounds) or bounds[0] != 0 or bounds[-1] != total or (bounds[1:] < bounds[:-1]).any():
        raise InputError(f"{field} must run from 0 to {total} and never fall")


def check_annotations(graphs: GraphArrays) -> None:
    """Labels, attributes, names and targets have the right shapes, and ids have their labels."""
    nodes, arcs = graphs.num_nodes, len(graphs.indices)
    for field, rows, dimensions in (
        ("node_labels", nodes, 1),
        ("node_names", nodes, 1),
        ("node_attributes", nodes, 2),
        ("edge_labels", arcs, 1),
        ("edge_attributes", arcs, 2),
        ("targets", len(graphs), 2 if getattr(graphs.targets, "ndim", 1) == 2 else 1),
    ):
        array = getattr(graphs, field)
        if array is not None and (array.ndim != dimensions or len(array) != rows):
            expected = f"({rows},)" if dimensions == 1 else f"({rows}, d)"
            raise InputError(f"{field} has shape {array.shape}; expected {expected}")
    for columns, rows in ((graphs.graph_columns, len(graphs)), (graphs.node_columns, nodes)):
        for heading, column in columns.items():
            if column.shape != (rows,):
                raise InputError(f"column {heading!r} has shape {column.shape}; expected ({rows},)")
    for kind, ids, vocabulary, bounds in (
        ("node", graphs.node_labels, graphs.node_vocabulary, graphs.node_offsets),
        ("edge", graphs.edge_labels, graphs.edge_vocabulary, graphs.indptr[graphs.node_offsets]),
    ):
        if ids is not None and (unknown := (ids < 0) | (ids >= len(vocabulary))).any():
            position = int(unknown.argmax())
            raise InputError(
                f"graph {owner(bounds, position)} has the {kind} label id {ids[position]}, "
                f"but {kind}_vocabulary holds {len(vocabulary)} labels"
            )
    if graphs.use_edge_labels and graphs.edge_labels is None:
        raise InputError("use_edge_labels is set, but there are no edge labels")


def check_symmetry(graphs: GraphArrays) -> None:
    sources, destinations = graphs.edge_index
    if not graphs.directed and not is_symmetric(sources, destinations, graphs.edge_labels):
        raise InputError(
            "an undirected graph needs each edge as an arc both ways, with one label; "
            "add the reverse arcs or pass directed=True"
        )
