"""Graphs with an input vector for each node, and perhaps for each arc."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wl.arrays import is_symmetric
from wl.errors import InputError
from wl.graphs import Graphs, altered

Ints = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Inputs:
    """R vectors of `width` numbers."""

    width: int
    # Reals [R, width] are the vectors. Whole numbers [R] are the column that is 1, or -1 for none.
    codes: NDArray[Any]
    # [D, width], rows of 0 and 1. With it, a code picks one of these rows instead.
    table: NDArray[np.bool_] | None = None

    @property
    def real(self) -> bool:
        return self.codes.dtype.kind == "f"

    def rows(self, which: Ints) -> NDArray[Any]:
        """[len(which), width]."""
        codes: NDArray[Any] = self.codes[which]
        if self.table is not None:
            return self._table_and_zeros.take(codes, axis=0)
        return codes if self.real else codes[:, None] == np.arange(self.width)

    @cached_property
    def _table_and_zeros(self) -> NDArray[np.bool_]:
        """The last row is for the code -1."""
        assert self.table is not None
        return np.pad(self.table, ((0, 1), (0, 0)))

    @cached_property
    def labels(self) -> tuple[NDArray[np.int32], tuple[Any, ...]]:
        """Ids that are equal exactly where the vectors are, and their vocabulary."""
        if self.table is not None:
            rows = self._table_and_zeros
            numbers, first = by_first_occurrence(rows)
            ones = tuple(tuple(np.flatnonzero(row).tolist()) for row in rows[first])
            return numbers.astype(np.int32)[self.codes], ones
        ids = by_first_occurrence(self.codes)[0] if self.real else self.codes + 1
        return ids.astype(np.int32), tuple(range(ids.max(initial=0) + 1))


@dataclass(frozen=True, eq=False)
class EncodedGraphs:
    """What a model is given. Engines keep what they derive from one while it lives."""

    graphs: Graphs
    nodes: Inputs
    arcs: Inputs | None = None

    @classmethod
    def one_hot(cls, graphs: Graphs, in_features: int, edge_features: int = 0) -> "EncodedGraphs":
        """With label id i in column i. Without `edge_features`, the arcs get no input."""
        nodes = _one_hot(graphs.node_labels, graphs.num_nodes, in_features, "")
        if not edge_features:
            return cls(graphs, nodes)
        arcs = _one_hot(graphs.edge_labels, len(graphs.indices), edge_features, "edge ")
        return cls(graphs, nodes, arcs)

    @property
    def in_features(self) -> int:
        return self.nodes.width

    @property
    def edge_features(self) -> int:
        return self.arcs.width if self.arcs else 0

    def labelled(self, edges: bool = True) -> Graphs:
        """The graphs, with equal labels exactly where the inputs are equal."""
        graphs = self.graphs.with_node_labels(*self.nodes.labels)
        if not (edges and self.arcs):
            return altered(graphs, use_edge_labels=False)
        ids, vocabulary = self.arcs.labels
        # The two arcs of an edge may carry different attributes, such as a direction in space.
        sources, destinations = graphs.edge_index
        directed = graphs.directed or not is_symmetric(sources, destinations, ids)
        return altered(
            graphs,
            edge_labels=ids,
            edge_vocabulary=vocabulary,
            use_edge_labels=True,
            directed=directed,
        )


def _one_hot(ids: NDArray[np.int32] | None, count: int, width: int, kind: str) -> Inputs:
    ids = np.zeros(count, np.int32) if ids is None else ids
    if (labels := ids.max(initial=0) + 1) > width:
        raise InputError(
            f"the graphs have {labels} {kind}labels, the model {width} {kind}input features"
        )
    return Inputs(width, ids)


def by_first_occurrence(values: NDArray[Any]) -> tuple[Ints, Ints]:
    """Ids for the rows of `values`, numbered as they first occur, and the first row with each."""
    axis = 0 if values.ndim > 1 else None
    _, first, ids = np.unique(values, axis=axis, return_index=True, return_inverse=True)
    return first.argsort().argsort()[ids.ravel()], np.sort(first)
