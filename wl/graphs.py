"""The one container: a single graph or millions, as flat arrays."""

from collections.abc import Hashable
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Graphs:
    """An immutable collection of G graphs with N nodes and M arcs in all.

    Nodes are numbered across the collection. Row v of the CSR arrays lists the *sources* of the
    arcs into v. An undirected edge is an arc each way, a self-loop is one arc, and parallel edges
    repeat. Labels are ids into a vocabulary of the values as the user gave them.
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
        for field in fields(self):
            value = getattr(self, field.name)
            if isinstance(value, np.ndarray):
                value.flags.writeable = False

    @classmethod
    def from_arcs(
        cls, sizes: ArrayLike, sources: ArrayLike, destinations: ArrayLike, **extras: Any
    ) -> "Graphs":
        """Build from each graph's node count and every arc, in collection-wide node numbers."""
        node_offsets = np.concatenate([[0], np.cumsum(sizes)]).astype(np.int64)
        heads = np.asarray(destinations, dtype=np.int64)
        order = np.argsort(heads, kind="stable")
        degrees = np.bincount(heads, minlength=node_offsets[-1])
        for per_arc in ("edge_labels", "edge_attributes"):
            if extras.get(per_arc) is not None:
                extras[per_arc] = extras[per_arc][order]
        return cls(
            node_offsets=node_offsets,
            indptr=np.concatenate([[0], np.cumsum(degrees)]).astype(np.int64),
            indices=np.asarray(sources, dtype=np.int32)[order],
            **extras,
        )

    def __len__(self) -> int:
        return len(self.node_offsets) - 1

    @property
    def num_nodes(self) -> int:
        return len(self.indptr) - 1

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
