"""What the input columns stand for: one-hot labels or degrees, a constant, or attributes."""

from collections.abc import Hashable, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wl.errors import InputError, note, require_choice
from wl.graphs import Graphs
from wl.inputs import EncodedGraphs, Inputs
from wl.labels import canonical

FEATURES = ("label", "degree", "constant", "attributes")
_MOST_LABELS = 100_000


@dataclass(frozen=True)
class Encoding:
    """Fixed at training, and reused at prediction.

    >>> import networkx as nx, wl
    >>> path = wl.as_graphs(nx.Graph([(0, 2), (2, 1)]))
    >>> Encoding.fit(path, "degree").vocabulary
    ('1', '2')
    """

    kind: str
    vocabulary: tuple[str, ...]  # a readable name for each column
    label_keys: tuple[str, ...] = ()  # for labels: each column's canonical bytes, in hexadecimal
    edges: "Encoding | None" = None
    # Atoms and bonds: each of a label's first `fields` numbers is one-hot by itself, so that a
    # linear map adds up their embeddings, and a new combination still has a meaning.
    fields: int | None = None
    headings: tuple[str, ...] | None = None  # of attributes, by which new data's are matched

    @classmethod
    def fit(cls, graphs: Graphs, kind: str, edges: bool = False) -> "Encoding":
        """With `edges`, the arcs get their labels if those are in use, or else their attributes."""
        require_choice("features", kind, FEATURES)
        if not graphs.num_nodes:
            raise InputError("the graphs have no nodes, so there is nothing to train on")
        nodes = cls._fit(graphs, kind, "node")
        if not (edges and has_edge_features(graphs)):
            return nodes
        edge_kind = "label" if graphs.use_edge_labels else "attributes"
        edge_kind = "attributes" if graphs.edge_labels_are_attributes else edge_kind
        return replace(nodes, edges=cls._fit(graphs, edge_kind, "edge"))

    @classmethod
    def _fit(cls, graphs: Graphs, kind: str, part: str) -> "Encoding":
        if kind == "label":
            ids, vocabulary = _labels(graphs, part)
            used = [vocabulary[label] for label in np.unique(ids)]
            if is_molecules(graphs) and all(isinstance(label, int | tuple) for label in used):
                keys = tuple(sorted({key for label in used for key in _field_keys(label)}))
                return cls(kind, keys, fields=len(_field_keys(used[0])))
            if len(used) > _MOST_LABELS:
                raise InputError(
                    f"{len(used):,} distinct {part} labels are too many for one-hot features (the "
                    f"limit is {_MOST_LABELS:,}); real values belong in attribute features"
                )
            # Sorted by content, so that the columns do not depend on the order of the file.
            ordered = _one_hot_rows(used) or sorted(used, key=canonical)
            names = {canonical(label).hex(): repr(label) for label in ordered}
            return cls(kind, tuple(names.values()), tuple(names))
        if kind == "degree":
            return cls(kind, tuple(map(str, np.unique(graphs.degrees))))
        if kind == "attributes":
            numbers = tuple(map(str, range(_attributes(graphs, part).shape[1])))
            return cls(kind, numbers, headings=getattr(graphs, f"{part}_attribute_names") or None)
        return cls(kind, ("1",))

    @property
    def widths(self) -> tuple[int, int]:
        """The features of a node, and of an edge."""
        return len(self.vocabulary), len(self.edges.vocabulary) if self.edges else 0

    def as_dict(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if value is not None}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "Encoding":
        edges = cls.from_dict(stored["edges"]) if stored.get("edges") else None
        names, keys = tuple(stored["vocabulary"]), tuple(stored["label_keys"])
        headings = tuple(stored.get("headings") or ()) or None
        return cls(stored["kind"], names, keys, edges, stored.get("fields"), headings)

    def encode(self, graphs: Graphs) -> EncodedGraphs:
        """An unseen label becomes a row of zeros, and an unseen degree the nearest seen one."""
        arcs = self.edges._inputs(graphs, "edge") if self.edges else None
        return EncodedGraphs(graphs, self._inputs(graphs, "node"), arcs)

    def _inputs(self, graphs: Graphs, part: str) -> Inputs:
        width = len(self.vocabulary)
        if self.fields:
            return self._field_inputs(graphs, part)
        if self.kind == "label":
            return Inputs(width, self._label_columns(graphs, part))
        if self.kind == "degree":
            return Inputs(width, self._degree_columns(graphs))
        if self.kind == "constant":
            return Inputs(width, np.zeros(graphs.num_nodes, dtype=np.int32))
        if part == "edge" and not len(graphs.indices):
            return Inputs(width, np.empty((0, width)))
        attributes = _attributes(graphs, part, self.headings)
        if attributes.shape[1] != width:
            raise InputError(
                f"the model takes {width} attributes for each {part}; "
                f"these graphs have {attributes.shape[1]}"
            )
        return Inputs(width, attributes)

    def _label_columns(self, graphs: Graphs, part: str) -> NDArray[np.int32]:
        ids, vocabulary = _labels(graphs, part)
        known = {key: column for column, key in enumerate(self.label_keys)}
        by_label = [known.get(canonical(label).hex(), -1) for label in vocabulary]
        columns = np.array(by_label, dtype=np.int32)[ids]
        if len(unseen := ids[columns < 0]):
            note(
                f"labels not met in training, such as {vocabulary[unseen[0]]!r}, are on "
                f"{len(unseen):,} of the {_ROWS[part]}; their features are all zero"
            )
        return columns

    def _field_inputs(self, graphs: Graphs, part: str) -> Inputs:
        ids, vocabulary = _labels(graphs, part)
        column_of = {key: column for column, key in enumerate(self.vocabulary)}
        table = np.zeros((len(vocabulary), len(column_of)), bool)
        for row, label in zip(table, vocabulary, strict=True):
            keys = _field_keys(label)[: self.fields]
            if len(keys) != self.fields:
                raise InputError(
                    f"the model was trained on molecules whose {part} labels have {self.fields} "
                    f"parts, unlike {label!r:.40}; read them with the same --atom-features"
                )
            row[[column_of[key] for key in keys if key in column_of]] = True
        if unseen := np.count_nonzero((table.sum(axis=1) != self.fields)[ids]):
            note(
                f"values not met in training, such as a new element, are on {unseen:,} of the "
                f"{_ROWS[part]}; their other features still count"
            )
        return Inputs(len(column_of), ids, table)

    def _degree_columns(self, graphs: Graphs) -> NDArray[np.int32]:
        known, degrees = np.array(self.vocabulary, dtype=np.int64), graphs.degrees
        columns = np.searchsorted((known[:-1] + known[1:]) / 2, degrees)
        if len(unseen := degrees[known[columns] != degrees]):
            note(
                f"degrees not met in training, such as {unseen[0]}, are on {len(unseen):,} of the "
                "nodes; each counts as the nearest degree that was met"
            )
        return columns.astype(np.int32)


_ROWS = {"node": "nodes", "edge": "arcs"}


def is_molecules(graphs: Graphs) -> bool:
    return "smiles" in graphs.graph_columns


def _field_keys(label: Hashable) -> list[str]:
    values = label if isinstance(label, tuple) else (label,)
    return [f"{field}:{value}" for field, value in enumerate(values)]


def has_edge_features(graphs: Graphs) -> bool:
    return len(graphs.indices) > 0 and (
        graphs.use_edge_labels or graphs.edge_attributes is not None
    )


def default_features(graphs: Graphs) -> str:
    """Labels where they tell nodes apart; failing that attributes; failing that degrees."""
    labels = 0 if graphs.node_labels is None else len(np.unique(graphs.node_labels))
    if graphs.node_attributes is None:
        return "label" if labels > 1 else "degree"
    # PyG data is labelled by its rows of `x`, which are nearly all distinct if they are real.
    return "label" if 1 < labels <= graphs.num_nodes / 2 else "attributes"


def _one_hot_rows(labels: list[Hashable]) -> list[Hashable]:
    """Every row, in order, if the labels are one-hot rows: the network then takes PyG's own `x`."""
    first = labels[0]
    width = len(first) if isinstance(first, tuple) and first.count(0) == len(first) - 1 else 0
    rows: list[Hashable] = list(map(tuple, np.eye(width, dtype=np.int8).tolist()))
    return rows if set(labels) <= set(rows) else []


def _labels(graphs: Graphs, part: str) -> tuple[NDArray[np.int32], tuple[Hashable, ...]]:
    if part == "edge" and not len(graphs.indices):
        return graphs.indices, ()
    if (ids := getattr(graphs, f"{part}_labels")) is None:
        raise InputError(
            f"label features need {part} labels, and these graphs have none; if an attribute holds "
            f"them, name it with --{part}-attr ({part}_attr in Python)"
        )
    return ids, getattr(graphs, f"{part}_vocabulary")


def _attributes(
    graphs: Graphs, part: str, headings: tuple[str, ...] | None = None
) -> NDArray[np.float64]:
    attributes: NDArray[np.float64] | None = getattr(graphs, f"{part}_attributes")
    if attributes is None:
        raise InputError(f"attribute features need real-valued {part} attributes; there are none")
    if headings and (names := getattr(graphs, f"{part}_attribute_names")) and names != headings:
        column_of = {name.casefold(): at for at, name in enumerate(names)}
        columns = [
            names.index(name) if name in names else column_of.get(name.casefold(), -1)
            for name in headings
        ]
        if -1 in columns:
            raise InputError(
                f"the model reads the {part} column {headings[columns.index(-1)]!r}, which is not "
                f"among these graphs' columns of numbers ({', '.join(names):.200})"
            )
        attributes = attributes[:, columns]
    if len(unusable := np.argwhere(~(np.abs(attributes) <= np.finfo(np.float32).max))):
        (row, column), names = unusable[0], headings or getattr(graphs, f"{part}_attribute_names")
        raise InputError(
            f"graph {graphs.node_graph[row if part == 'node' else graphs.indices[row]]} has "
            f"{'a node' if part == 'node' else 'an edge'} attribute that is NaN, infinite or too "
            "large for float32"
            + (f"; fill the cell in {names[column]!r}, or remove that column" if names else "")
        )
    return attributes
