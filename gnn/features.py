"""The input features of the nodes: one-hot labels or degrees, a constant, or attributes."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gnn.engines.protocol import EncodedGraphs
from wl.errors import InputError, note, require_choice
from wl.graphs import Graphs, altered
from wl.labels import canonical

FEATURES = ("label", "degree", "constant", "attributes")
_MOST_LABELS = 100_000


@dataclass(frozen=True)
class Encoding:
    """What each input column stands for. Fixed at training, and reused at prediction.

    >>> import networkx as nx, wl
    >>> path = wl.as_graphs(nx.Graph([(0, 2), (2, 1)]))
    >>> Encoding.fit(path, "degree").vocabulary
    ('1', '2')
    """

    kind: str
    vocabulary: tuple[str, ...]  # a readable name for each column
    label_keys: tuple[str, ...] = ()  # for labels: each column's canonical bytes, in hexadecimal

    @classmethod
    def fit(cls, graphs: Graphs, kind: str) -> "Encoding":
        require_choice("features", kind, FEATURES)
        if not graphs.num_nodes:
            raise InputError("the graphs have no nodes, so there is nothing to train on")
        if kind == "label":
            used = [graphs.node_vocabulary[label] for label in np.unique(_labels(graphs))]
            if len(used) > _MOST_LABELS:
                raise InputError(
                    f"{len(used):,} distinct node labels are too many for one-hot features (the "
                    f"limit is {_MOST_LABELS:,}); real values belong in attribute features"
                )
            # Sorted by content, so that the columns do not depend on the order of the file.
            ordered = _one_hot_rows(used) or sorted(used, key=canonical)
            names = {canonical(label).hex(): repr(label) for label in ordered}
            return cls(kind, tuple(names.values()), tuple(names))
        if kind == "degree":
            return cls(kind, tuple(map(str, np.unique(graphs.degrees))))
        if kind == "attributes":
            return cls(kind, tuple(map(str, range(_attributes(graphs).shape[1]))))
        return cls(kind, ("1",))

    def encode(self, graphs: Graphs) -> EncodedGraphs:
        """An unseen label becomes a row of zeros, and an unseen degree the nearest seen one."""
        width = len(self.vocabulary)
        graphs = altered(graphs, use_edge_labels=False)  # the networks do not read them
        if self.kind == "attributes":
            attributes = _attributes(graphs)
            if attributes.shape[1] != width:
                raise InputError(
                    f"the model takes {width} attributes a node; "
                    f"these graphs have {attributes.shape[1]}"
                )
            return EncodedGraphs(graphs, width, attributes=attributes)
        if self.kind == "label":
            columns = self._label_columns(graphs)
        elif self.kind == "degree":
            columns = self._degree_columns(graphs)
        else:
            columns = np.zeros(graphs.num_nodes, dtype=np.int32)
        return EncodedGraphs(graphs, width, columns=columns)

    def _label_columns(self, graphs: Graphs) -> NDArray[np.int32]:
        labels = _labels(graphs)
        known = {key: column for column, key in enumerate(self.label_keys)}
        by_label = [known.get(canonical(label).hex(), -1) for label in graphs.node_vocabulary]
        columns = np.array(by_label, dtype=np.int32)[labels]
        if len(unseen := labels[columns < 0]):
            note(
                f"labels not met in training, such as {graphs.node_vocabulary[unseen[0]]!r}, are "
                f"on {len(unseen):,} of the nodes; their features are all zero"
            )
        return columns

    def _degree_columns(self, graphs: Graphs) -> NDArray[np.int32]:
        known, degrees = np.array(self.vocabulary, dtype=np.int64), graphs.degrees
        columns = np.searchsorted((known[:-1] + known[1:]) / 2, degrees)
        if len(unseen := degrees[known[columns] != degrees]):
            note(
                f"degrees not met in training, such as {unseen[0]}, are on {len(unseen):,} of the "
                "nodes; each counts as the nearest degree that was met"
            )
        return columns.astype(np.int32)


def default_features(graphs: Graphs) -> str:
    """Labels where they tell nodes apart; failing that attributes; failing that degrees."""
    labels = 0 if graphs.node_labels is None else len(np.unique(graphs.node_labels))
    if graphs.node_attributes is None:
        return "label" if labels > 1 else "degree"
    # PyG data is labelled by its rows of `x`, which are nearly all distinct if they are real.
    return "label" if 1 < labels <= graphs.num_nodes / 2 else "attributes"


def labelled_by_features(encoded: EncodedGraphs) -> Graphs:
    """The graphs, with equal labels on exactly the nodes whose features are equal."""
    if encoded.columns is not None:
        labels: NDArray[np.integer] = encoded.columns + 1
    else:
        assert encoded.attributes is not None
        labels = np.unique(encoded.attributes, axis=0, return_inverse=True)[1].ravel()
    vocabulary = tuple(range(labels.max(initial=0) + 1))
    return encoded.graphs.with_node_labels(labels.astype(np.int32), vocabulary)


def _one_hot_rows(labels: list[Hashable]) -> list[Hashable]:
    """Every row, in order, if the labels are one-hot rows: the network then takes PyG's own `x`."""
    first = labels[0]
    width = len(first) if isinstance(first, tuple) and first.count(0) == len(first) - 1 else 0
    rows: list[Hashable] = list(map(tuple, np.eye(width, dtype=np.int8).tolist()))
    return rows if set(labels) <= set(rows) else []


def _labels(graphs: Graphs) -> NDArray[np.int32]:
    if graphs.node_labels is None:
        raise InputError(
            "label features need node labels, and these graphs have none; if an attribute holds "
            "them, name it with --node-attr (node_attr in Python)"
        )
    return graphs.node_labels


def _attributes(graphs: Graphs) -> NDArray[np.float64]:
    if graphs.node_attributes is None:
        raise InputError("attribute features need real-valued node attributes; there are none")
    usable = np.abs(graphs.node_attributes) <= np.finfo(np.float32).max
    if not usable.all():
        node = np.flatnonzero(~usable.all(axis=1))[0]
        raise InputError(
            f"graph {graphs.node_graph[node]} has a node attribute that is NaN, infinite "
            "or too large for float32"
        )
    return graphs.node_attributes
