"""The one container: a single graph or millions, as flat arrays."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import MISSING, dataclass, fields
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wl import validation
from wl.arrays import MOST_NODES, objects, offsets, runs
from wl.errors import InputError

if TYPE_CHECKING:
    import networkx as nx

NODE_FIELDS = ("node_labels", "node_attributes", "node_names")
ARC_FIELDS = ("edge_labels", "edge_attributes")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Graphs:
    """An immutable collection of G graphs with N nodes and M arcs in all.

    Nodes are numbered across the collection. Row v of the CSR arrays lists the *sources* of the
    arcs into v. An undirected edge is an arc each way, a self-loop is one arc, and parallel edges
    repeat. Labels are ids into a vocabulary of the values as the user gave them.

    `wl.read` and `wl.as_graphs` are the usual ways to get one. The constructor copies and checks
    what it is given. Indexing by a number, slice, mask or array gives another `Graphs`.

    >>> graphs = Graphs.from_arcs([2, 1], sources=[0, 1], destinations=[1, 0])
    >>> graphs
    <Graphs: 2 graphs, 3 nodes, 1 edge>
    >>> graphs[::-1].sizes
    array([1, 2])
    """

    node_offsets: NDArray[np.int64]  # [G + 1]
    indptr: NDArray[np.int64]  # [N + 1]
    indices: NDArray[np.int32]  # [M]
    directed: bool = False
    node_labels: NDArray[np.int32] | None = None  # [N]; None means all alike
    node_vocabulary: tuple[Hashable, ...] = ()
    edge_labels: NDArray[np.int32] | None = None  # [M]
    edge_vocabulary: tuple[Hashable, ...] = ()
    use_edge_labels: bool = False  # edge labels count only on request
    node_attributes: NDArray[np.float64] | None = None  # [N, d]
    edge_attributes: NDArray[np.float64] | None = None  # [M, d]
    node_names: NDArray[np.object_] | None = None  # [N]
    targets: NDArray[Any] | None = None  # [G], the original values
    name: str = ""

    def __post_init__(self) -> None:
        _store(self, {field: validation.owned(field, value) for field, value in vars(self).items()})
        validation.check_structure(self)
        validation.check_annotations(self)
        validation.check_symmetry(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        _store(self, _DEFAULTS | state)
        validation.check_structure(self)
        validation.check_annotations(self)

    @classmethod
    def from_arcs(
        cls, sizes: ArrayLike, sources: ArrayLike, destinations: ArrayLike, **extras: Any
    ) -> "Graphs":
        """Build from each graph's node count and every arc, in collection-wide node numbers."""
        node_offsets = offsets(validation.integers("sizes", sizes, np.int32))
        tails = validation.integers("sources", sources, np.int32)
        heads = validation.integers("destinations", destinations, np.int32)
        nodes = int(node_offsets[-1])
        if nodes > MOST_NODES:
            raise InputError(f"{nodes:,} nodes are more than the {MOST_NODES:,} that fit")
        if len(heads) and heads.max() >= nodes:
            raise InputError(f"an arc ends at node {heads.max()}, but there are {nodes} nodes")
        order = np.argsort(heads, kind="stable")
        per_arc = {"indices": tails} | {field: extras.pop(field, None) for field in ARC_FIELDS}
        for field, values in per_arc.items():
            if values is None:
                continue
            if len(values) != len(heads):
                name = "sources" if values is tails else field
                raise InputError(f"{name} has {len(values)} rows for {len(heads)} destinations")
            extras[field] = validation.owned(field, values)[order]
        indptr = offsets(np.bincount(heads, minlength=nodes))
        return cls(node_offsets=node_offsets, indptr=indptr, **extras)

    @staticmethod
    def concatenate(parts: Iterable["Graphs"]) -> "Graphs":
        """One collection of all the graphs in `parts`, with their vocabularies merged.

        It is directed if any part is. Attributes and targets are kept if every part has them.
        """
        from wl.joining import join

        return join(list(parts))

    def with_node_labels(
        self, ids: ArrayLike | None, vocabulary: Sequence[Hashable] = ()
    ) -> "Graphs":
        """The same graphs with node v labelled `vocabulary[ids[v]]`; None drops the labels."""
        return self._annotated(node_labels=ids, node_vocabulary=vocabulary)

    def with_targets(self, targets: ArrayLike | None) -> "Graphs":
        """The same graphs with one target each, such as a class; None drops the targets."""
        return self._annotated(targets=targets)

    def _annotated(self, **given: Any) -> "Graphs":
        graphs = altered(
            self, **{key: validation.owned(key, value) for key, value in given.items()}
        )
        validation.check_annotations(graphs)
        return graphs

    def to_networkx(self) -> list["nx.Graph"]:
        """One networkx graph each, under the nodes' own names.

        Nodes and edges have "label" and "attributes", and a graph has "target", where these exist.
        """
        from wl.conversion.networkx_graphs import to_networkx

        return to_networkx(self)

    def to_pyg(self) -> list[Any]:
        """One PyG `Data` each. Needs torch-geometric.

        `x` holds the node attributes, or else one-hot labels; `node_type` holds the label ids.
        `edge_attr` and `edge_type` do the same for arcs. Targets are `y` and names `node_names`.
        """
        from wl.conversion.pyg import to_pyg

        return to_pyg(self)

    def write_graph6(self, path: str | PathLike[str]) -> None:
        """Write a line for each graph, gzipped if `path` ends in `.gz`. Labels are left out."""
        from wl.formats.writing import write_graph6

        write_graph6(self, Path(path))

    def write_tu(self, folder: str | PathLike[str], *, name: str | None = None) -> None:
        """Write `NAME_A.txt` and the other TU files. `wl.read` gives back all but node names."""
        from wl.formats.writing import write_tu

        write_tu(self, Path(folder), name or self.name or "graphs")

    def __len__(self) -> int:
        return len(self.node_offsets) - 1

    def __iter__(self) -> Iterator["Graphs"]:
        return (self._span(graph, graph + 1) for graph in range(len(self)))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[np.object_]:
        # Without this NumPy would descend for ever, as one graph is again a collection.
        return objects(self)  # type: ignore[arg-type]

    def __getitem__(self, key: Any) -> "Graphs":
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

    def _span(self, start: int, stop: int) -> "Graphs":
        first, end = self.node_offsets[start], self.node_offsets[stop]
        arcs = slice(self.indptr[first], self.indptr[end])
        return altered(
            self,
            node_offsets=self.node_offsets[start : stop + 1] - first,
            indptr=self.indptr[first : end + 1] - arcs.start,
            indices=self.indices[arcs] - np.int32(first),
            **self._annotations_at(slice(start, stop), slice(first, end), arcs),
        )

    def _selection(self, chosen: NDArray[np.int64]) -> "Graphs":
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
        return {
            field: values[rows]
            for group, rows in ((("targets",), graphs), (NODE_FIELDS, nodes), (ARC_FIELDS, arcs))
            for field in group
            if (values := getattr(self, field)) is not None
        }

    def __repr__(self) -> str:
        counts = {
            "graph": len(self),
            "node": self.num_nodes,
            "directed edge" if self.directed else "edge": self.num_edges,
        }
        for kind, ids in (("node label", self.node_labels), ("edge label", self.edge_labels)):
            if ids is not None:
                counts[kind] = int(np.count_nonzero(np.bincount(ids)))
        if self.node_attributes is not None:
            counts["node attribute"] = self.node_attributes.shape[1]
        facts = [f"{count:,} {kind}{'s' * (count != 1)}" for kind, count in counts.items()]
        if self.targets is not None:
            facts.append("targets")
        return f"<{f'Graphs {self.name}'.rstrip()}: {', '.join(facts)}>"

    @property
    def shape(self) -> tuple[int]:
        """(G,), so that scikit-learn can split the collection."""
        return (len(self),)

    @property
    def num_nodes(self) -> int:
        return len(self.indptr) - 1

    @property
    def num_edges(self) -> int:
        """An undirected edge counts once, and so does a self-loop."""
        if self.directed:
            return len(self.indices)
        heads = np.repeat(np.arange(self.num_nodes, dtype=np.int32), self.degrees)
        return int(np.count_nonzero(self.indices <= heads))

    @property
    def sizes(self) -> NDArray[np.int64]:
        """[G]: the nodes in each graph."""
        return np.diff(self.node_offsets)

    @property
    def degrees(self) -> NDArray[np.int64]:
        """[N]: the arcs into each node."""
        return np.diff(self.indptr)

    @property
    def node_graph(self) -> NDArray[np.int64]:
        """[N]: the graph that each node is in (PyG's `batch`)."""
        return np.repeat(np.arange(len(self)), self.sizes)

    @property
    def edge_index(self) -> NDArray[np.int64]:
        """[2, M]: sources and destinations, sorted by destination."""
        return np.stack([self.indices, np.repeat(np.arange(self.num_nodes), self.degrees)])


_DEFAULTS = {field.name: field.default for field in fields(Graphs) if field.default is not MISSING}


def _store(graphs: Graphs, values: dict[str, Any]) -> None:
    for field, value in values.items():
        if isinstance(value, np.ndarray):
            value = np.ascontiguousarray(value)  # one memory layout, so one compiled signature
            value.flags.writeable = False
        vars(graphs)[field] = value


def trusted(**values: Any) -> Graphs:
    """A `Graphs` of arrays that our own code made valid, dtypes included: no copy, no check."""
    graphs = object.__new__(Graphs)
    vars(graphs).update(_DEFAULTS)
    _store(graphs, values)
    return graphs


def altered(graphs: Graphs, **changes: Any) -> Graphs:
    """`dataclasses.replace` on the terms of `trusted`."""
    result = object.__new__(Graphs)
    vars(result).update(vars(graphs))
    _store(result, changes)
    return result
