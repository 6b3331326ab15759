"""What a run's models were trained on, so that unfamiliar input can be told from the rest."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gnn.learners.workspace import Workspace
from wl.arrays import is_symmetric
from wl.errors import InputError, note
from wl.features import Encoding
from wl.inputs import EncodedGraphs, Inputs, Ints

Mask = NDArray[np.bool_]

# Where more of the training nodes than this have a colour of their own, new colours are no sign.
_MOST_RARE = 0.25


@dataclass(frozen=True, eq=False)
class Seen:
    """A run of version 1 or 2 has none of this, and counts its whole vocabulary as seen."""

    node_columns: Mask | None = None  # the one-hot columns that a training example had
    edge_columns: Mask | None = None
    colours: NDArray[np.uint64] | None = None  # hashes of the labels' round-1 colours
    directed: Mask | None = None  # one value

    @classmethod
    def of(cls, workspace: Workspace, training: Ints) -> "Seen":
        graphs, encoded = workspace.graphs, workspace.encoded
        nodes = np.isin(graphs.node_graph, training) | (workspace.examples.unit != "graph")
        colours = None
        if workspace.encoding.kind == "label":
            colours, counts = np.unique(_colours(encoded)[nodes], return_counts=True)
            colours = colours if np.sum(counts == 1) <= _MOST_RARE * counts.sum() else None
        return cls(
            _columns(encoded.nodes, nodes),
            _columns(encoded.arcs, nodes[graphs.indices]),
            colours,
            np.array(graphs.directed),
        )

    def unseen_nodes(self, encoded: EncodedGraphs, encoding: Encoding) -> Mask:
        """[N]: whether a node, or an arc into it, has a label or degree that training never saw."""
        graphs = encoded.graphs
        unseen = _unseen(encoded.nodes, self.node_columns, encoding)
        if encoding.kind == "degree":
            unseen |= ~np.isin(graphs.degrees, np.array(encoding.vocabulary, np.int64))
        if encoded.arcs and encoding.edges:
            arcs = _unseen(encoded.arcs, self.edge_columns, encoding.edges)
            unseen[graphs.edge_index[1, arcs]] = True
        return unseen

    def check(self, encoded: EncodedGraphs) -> None:
        """Refuse one-way arcs if training had none, and warn of labels that mean something else."""
        graphs = encoded.graphs
        if self.directed is not None and graphs.directed and not self.directed:
            sources, destinations = graphs.edge_index
            if not is_symmetric(sources, destinations, None):
                raise InputError("the run was trained on undirected graphs, and these are directed")
        if self.colours is not None and graphs.num_nodes:
            new = np.mean(~np.isin(_colours(encoded), self.colours))
            if new > 0.5:
                note(
                    f"{new:.0%} of the nodes have a round-1 colour (a label with its neighbours' "
                    "labels) never seen in training; either the labels are coded differently, or "
                    "these graphs are unlike the run's"
                )


def _columns(inputs: Inputs | None, rows: Mask) -> Mask | None:
    if inputs is None or inputs.real:
        return None
    codes = np.unique(inputs.codes[rows])
    if inputs.table is None:
        return np.isin(np.arange(inputs.width), codes)
    return np.asarray(inputs.table[codes].any(axis=0))


def _unseen(inputs: Inputs, seen: Mask | None, encoding: Encoding) -> Mask:
    if inputs.real:
        return np.zeros(len(inputs.codes), bool)
    known = _summed(inputs, np.ones(inputs.width, np.int64) if seen is None else seen.astype(int))
    return np.asarray(known < (encoding.fields or 1))


def _summed(inputs: Inputs, by_column: NDArray[Any]) -> NDArray[Any]:
    """For each row, the sum of `by_column` over the columns that are 1."""
    by_code = by_column if inputs.table is None else inputs.table @ by_column
    return np.asarray(np.pad(by_code, (0, 1))[inputs.codes])  # the code -1 has no column


def _colours(encoded: EncodedGraphs) -> NDArray[np.uint64]:
    keys = _mixed(np.arange(encoded.in_features, dtype=np.uint64))
    own = _mixed(_summed(encoded.nodes, keys))
    sources, destinations = encoded.graphs.edge_index
    colours = _mixed(own)
    np.add.at(colours, destinations, own[sources])
    return colours


def _mixed(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Stored runs hold these hashes, so the arithmetic is fixed."""
    spread = (values + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    return np.asarray((spread ^ (spread >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9))
