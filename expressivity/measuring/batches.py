"""Graphs as float64 tensors, and the same graphs written down in another order."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from wl.errors import InputError
from wl.graphs import Graphs

# Some models build a dense matrix over all the nodes of a call.
NODES_PER_CALL = 512


@dataclass(frozen=True, eq=False)
class Batch:
    """What a model is called with."""

    x: Tensor  # [N, in_features], one-hot
    edge_index: Tensor  # [2, M]
    batch: Tensor  # [N]
    num_graphs: int

    @classmethod
    def of(
        cls, graphs: Graphs, in_features: int, start: int = 0, stop: int | None = None
    ) -> "Batch":
        """Graphs `start` to `stop`, with label id i in column i and arcs sorted by destination."""
        offsets = graphs.node_offsets[start : None if stop is None else stop + 1]
        first, last = offsets[0], offsets[-1]
        nodes = np.arange(last - first)
        labels = 0 * nodes if graphs.node_labels is None else graphs.node_labels[first:last]
        if labels.max(initial=0) >= in_features:
            raise InputError(
                f"the graphs have {labels.max() + 1} labels, the model {in_features} input features"
            )
        x = np.zeros((len(nodes), in_features))
        x[nodes, labels] = 1
        indptr = graphs.indptr[first : last + 1]
        sources = graphs.indices[indptr[0] : indptr[-1]] - first
        edge_index = np.stack([sources, np.repeat(nodes, np.diff(indptr))])
        batch = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
        return cls(
            torch.from_numpy(x),
            torch.from_numpy(edge_index),
            torch.from_numpy(batch),
            len(offsets) - 1,
        )

    def clone(self) -> "Batch":
        """A copy that a model may overwrite."""
        return Batch(self.x.clone(), self.edge_index.clone(), self.batch.clone(), self.num_graphs)


Forward = Callable[[Batch], Tensor]


def _batches(graphs: Graphs, in_features: int) -> Iterator[Batch]:
    # Equal shares, so that no call is left with a scrap such as one edgeless graph.
    calls = max(1, round(graphs.num_nodes / NODES_PER_CALL))
    shares = np.arange(calls) * graphs.num_nodes / calls
    starts = np.unique(np.searchsorted(graphs.node_offsets[:-1], shares))
    starts = starts[starts < len(graphs)]
    for start, stop in zip(starts, [*starts[1:], len(graphs)], strict=True):
        yield Batch.of(graphs, in_features, start, stop)


def evaluate(forward: Forward, graphs: Graphs, in_features: int) -> NDArray[np.float64]:
    """The rows that `forward` returns for all the graphs, a few hundred nodes at a time."""
    with torch.no_grad():
        parts = [
            forward(batch).double().numpy(force=True) for batch in _batches(graphs, in_features)
        ]
    if len({part.shape[1:] for part in parts}) > 1:
        raise InputError("the model returned the wrong shape: its width varies with the batch")
    return np.concatenate(parts)


def shuffled(
    graphs: Graphs, rng: np.random.Generator
) -> tuple[Graphs, NDArray[np.int64], NDArray[np.int64]]:
    """Reorder graphs, nodes and arcs. Also returns where each graph and each node went.

    Arcs stay sorted by destination, since some layers insist on it.
    """
    graph_order = rng.permutation(len(graphs))
    graph_places = np.argsort(graph_order)
    node_order = np.lexsort([rng.random(graphs.num_nodes), graph_places[graphs.node_graph]])
    node_places = np.argsort(node_order)
    sources, destinations = node_places[graphs.edge_index[:, rng.permutation(len(graphs.indices))]]
    copy = Graphs.from_arcs(
        graphs.sizes[graph_order],
        sources,
        destinations,
        directed=graphs.directed,
        node_labels=None if graphs.node_labels is None else graphs.node_labels[node_order],
        node_vocabulary=graphs.node_vocabulary,
    )
    return copy, graph_places, node_places
