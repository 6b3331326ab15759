"""The arrays of a collection, and what can be read off them. `Graphs` is this, checked."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from wl.arrays import MOST_NODES, objects, offsets, runs
from wl.errors import InputError

Columns = Mapping[str, NDArray[Any]]  # by heading; a file's cells are text, and "" if empty

GRAPH_FIELDS = ("targets", "graph_columns")
NODE_FIELDS = ("node_labels", "node_attributes", "node_names", "node_columns")
ARC_FIELDS = ("edge_labels", "edge_attributes")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class GraphArrays:
    """G graphs with N nodes and M arcs in all. `Graphs` says what each field means."""

    node_offsets: NDArray[np.int64]  # [G + 1]
    indptr: NDArray[np.int64]  # [N + 1]
    indices: NDArray[np.int32]  # [M]
    directed: bool = False
    node_labels: NDArray[np.int32] | None = None  # [N]
    node_vocabulary: tuple[Hashable, ...] = ()
    edge_labels: NDArray[np.int32] | None = None  # [M]
    edge_vocabulary: tuple[Hashable, ...] = ()
    use_edge_labels: bool = False
    node_attributes: NDArray[np.float64] | None = None  # [N, d]
    edge_attributes: NDArray[np.float64] | None = None  # [M, d]
    node_attribute_names: tuple[str, ...] = ()  # [d]
    edge_attribute_names: tuple[str, ...] = ()
    node_names: NDArray[np.object_] | None = None  # [N]
    targets: NDArray[Any] | None = None  # [G] as given, or [G, T]; NaN or None where missing
    target_names: tuple[str, ...] = ()
    graph_columns: Columns = field(default_factory=dict)  # each [G]
    node_columns: Columns = field(default_factory=dict)  # each [N]
    source_table: tuple[tuple[str, ...], ...] = ()
    name: str = ""
    unread: tuple[str, ...] = ()
    read_with: Mapping[str, Any] = field(default_factory=dict)
    drawn_from: tuple[int, int] | None = None

    def __len__(self) -> int:
        return len(self.node_offsets) - 1

    def __iter__(self) -> Iterator[Self]:
        return (self._span(graph, graph + 1) for graph in range(len(self)))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[np.object_]:
        # Without this NumPy would descend for ever, as one graph is again a collection.
        return objects(self)  # type: ignore[arg-type]

    def __getitem__(self, key: Any) -> Self:
        if isinstance(key, tuple) and len(key) == 2 and key[1] is Ellipsis:
            key = key[0]  # scikit-learn's way to select rows
        if isinstance(key, int | np.integer):
            if not -len(self) <= key < len(self):
                raise IndexError(f"there is no graph {key} among {len(self)}")
            graph = int(key) % len(self)
            return self._span(graph, graph + 1)
        if isinstance(key, slice) and key.step in (None, 1):
            start, stop, _ = key.indices(len(self))
            return self._span(start, max(start, stop))
        chosen = np.arange(len(self))[key]
        if chosen.ndim > 1:
            raise IndexError(f"an index into graphs has one dimension, not {chosen.ndim}")
        return self._selection(chosen.reshape(-1))

    def _span(self, start: int, stop: int) -> Self:
        first, end = self.node_offsets[start], self.node_offsets[stop]
        arcs = slice(self.indptr[first], self.indptr[end])
        return altered(
            self,
            node_offsets=self.node_offsets[start : stop + 1] - first,
            indptr=self.indptr[first : end + 1] - arcs.start,
            indices=self.indices[arcs] - np.int32(first),
            **self._annotations_at(slice(start, stop), slice(first, end), arcs),
        )

    def _selection(self, chosen: NDArray[np.int64]) -> Self:
        first, end = self.node_offsets[chosen], self.node_offsets[chosen + 1]
        node_offsets = offsets(end - first)
        if node_offsets[-1] > MOST_NODES:
            raise InputError(f"the selection has more than the {MOST_NODES:,} nodes that fit")
        arc_counts = self.indptr[end] - self.indptr[first]
        nodes, arcs = runs(first, end - first), runs(self.indptr[first], arc_counts)
        shifts = (node_offsets[:-1] - first).astype(np.int32)
        return altered(
            self,
            node_offsets=node_offsets,
            indptr=offsets(self.indptr[nodes + 1] - self.indptr[nodes]),
            indices=self.indices[arcs] + np.repeat(shifts, arc_counts),
            **self._annotations_at(chosen, nodes, arcs),
        )

    def _annotations_at(self, graphs: Any, nodes: Any, arcs: Any) -> dict[str, Any]:
        return {"drawn_from": self.drawn_from or (len(self), self.num_nodes)} | {
            name: _at(values, rows)
            for group, rows in ((GRAPH_FIELDS, graphs), (NODE_FIELDS, nodes), (ARC_FIELDS, arcs))
            for name in group
            if (values := getattr(self, name)) is not None
        }

    @property
    def shape(self) -> tuple[int]:
        """The number of graphs as a tuple, so that scikit-learn can split the collection."""
        return (len(self),)

    @property
    def num_nodes(self) -> int:
        """The number of nodes in all the graphs together."""
        return len(self.indptr) - 1

    @property
    def num_edges(self) -> int:
        """The number of edges in all. An undirected edge counts once, and so does a self-loop."""
        if self.directed:
            return len(self.indices)
        heads = np.repeat(np.arange(self.num_nodes, dtype=np.int32), self.degrees)
        return int(np.count_nonzero(self.indices <= heads))

    @property
    def sizes(self) -> NDArray[np.int64]:
        """The number of nodes in each graph."""
        return np.diff(self.node_offsets)

    @property
    def degrees(self) -> NDArray[np.int64]:
        """The number of arcs into each node."""
        return np.diff(self.indptr)

    @property
    def has_target(self) -> NDArray[np.bool_]:
        """For each graph, False if its one target is missing. A row of several may have gaps."""
        if self.targets is None or self.targets.ndim > 1:
            return np.full(len(self), self.targets is not None)
        return np.array([y is not None and y == y for y in self.targets.tolist()], bool)

    @property
    def edge_labels_are_attributes(self) -> bool:
        """Whether the labels only stand for the rows of `edge_attributes`, as PyG's do unasked."""
        return not self.read_with.get("edge_attr") and _are_rows(self, "edge")

    @property
    def left_out(self) -> tuple[str, ...]:
        """What the graphs' source carries, and refinement does not see."""
        unused = list(self.unread)
        if len(self.edge_vocabulary) > 1 and not self.use_edge_labels:
            unused.append("edge labels")
        for part in ("node", "edge"):
            if getattr(self, f"{part}_attributes") is not None and not _are_rows(self, part):
                unused.append(f"{part} attributes")
        return tuple(dict.fromkeys(unused))

    @property
    def node_graph(self) -> NDArray[np.int64]:
        """For each node, the graph that it is in (PyG's `batch`)."""
        return np.repeat(np.arange(len(self)), self.sizes)

    @property
    def edge_index(self) -> NDArray[np.int64]:
        """The arcs as two rows, of sources and of destinations, sorted by destination."""
        return np.stack([self.indices, np.repeat(np.arange(self.num_nodes), self.degrees)])


_Arrays = TypeVar("_Arrays", bound=GraphArrays)


def _are_rows(graphs: GraphArrays, part: str) -> bool:
    """Whether each label of a node, or of an edge, is its row of attributes."""
    ids, rows = getattr(graphs, f"{part}_labels"), getattr(graphs, f"{part}_attributes")
    if ids is None or rows is None:
        return False
    labels, (used, first) = getattr(graphs, f"{part}_vocabulary"), np.unique(ids, return_index=True)
    return follow_labels(rows, ids) and all(
        labels[i] in (tuple(row), *row[: len(row) == 1])
        for i, row in zip(used, map(np.ndarray.tolist, rows[first]), strict=True)
    )


def follow_labels(rows: NDArray[Any], ids: NDArray[np.int32] | None) -> bool:
    """Whether equal labels have equal rows, so that the rows add nothing. No labels are alike."""
    ids = np.zeros(len(rows), np.int32) if ids is None else ids
    _, first, inverse = np.unique(ids, return_index=True, return_inverse=True)
    return np.array_equal(rows, rows[first[inverse]])


def _at(values: Any, rows: Any) -> Any:
    if isinstance(values, dict):
        return {heading: column[rows] for heading, column in values.items()}
    return values[rows]


def stored(graphs: _Arrays, values: dict[str, Any]) -> _Arrays:
    """Put `values` in the fields of `graphs`, which no one else holds yet."""
    for name, value in values.items():
        vars(graphs)[name] = _frozen(value)
    return graphs


def _frozen(value: Any) -> Any:
    if isinstance(value, dict):
        return {heading: _frozen(column) for heading, column in value.items()}
    if isinstance(value, np.ndarray):
        value = np.ascontiguousarray(value)  # one memory layout, so one compiled signature
        value.flags.writeable = False
    return value


def altered(graphs: _Arrays, **changes: Any) -> _Arrays:
    """`dataclasses.replace` for arrays that our own code made valid: no copy, no check."""
    result = object.__new__(type(graphs))
    vars(result).update(vars(graphs))
    return stored(result, changes)


def names_of(graphs: GraphArrays) -> NDArray[np.object_]:
    """[N]: the nodes' names, or else their numbers within their graphs."""
    if graphs.node_names is not None:
        return graphs.node_names
    first = np.repeat(graphs.node_offsets[:-1], graphs.sizes)
    return (np.arange(graphs.num_nodes) - first).astype(object)
