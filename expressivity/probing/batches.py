"""Examples as the tensors of a call."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from expressivity.probing.examples import Examples, Ints, as_lists, listed_arcs
from gnn.data.batch import GraphBatch
from wl.errors import InputError
from wl.graphs import Graphs
from wl.inputs import EncodedGraphs

NODES_PER_CALL = 768
_MOST_KEPT = 10**6  # input numbers, of examples whose calls are kept for the next draw

# Takes a batch, and [R, k]: the nodes of each example, or None for whole graphs. Gives [R, D].
Forward = Callable[[GraphBatch, Tensor | None], Tensor]
_Call = tuple[GraphBatch, Tensor | None, Ints]  # and which of the examples these are


def one_hot_batch(
    graphs: Graphs, in_features: int, edge_features: int = 0, *, sort_edges: bool = True
) -> GraphBatch:
    """All the graphs in float64, with label id i in column i.

    Arcs are sorted by destination, since some layers insist on it, or else stand as listed.
    """
    batch = GraphBatch.of(EncodedGraphs.one_hot(graphs, in_features, edge_features))
    if sort_edges:
        return batch
    arcs = torch.tensor(listed_arcs(list(map(as_lists, graphs)), graphs.directed)).contiguous()
    edge_attr = torch.eye(edge_features).double()[arcs[2]] if edge_features else None
    return replace(batch, edge_index=arcs[:2], edge_attr=edge_attr)


def at_of(examples: Examples) -> Tensor | None:
    return None if examples.at is None else torch.tensor(examples.at)


def _calls(examples: Examples, encoded: EncodedGraphs, nodes: int) -> Iterator[_Call]:
    graphs = examples.graphs
    # Equal shares, so that no call is left with a scrap such as one edgeless graph.
    calls = max(1, round(graphs.num_nodes / nodes))
    shares = np.arange(calls) * graphs.num_nodes / calls
    starts = np.unique(np.searchsorted(graphs.node_offsets[:-1], shares))
    order = np.argsort(examples.owners, kind="stable")
    owners = examples.owners[order]
    for start, stop in itertools.pairwise([*starts[starts < len(graphs)], len(graphs)]):
        if len(own := order[slice(*np.searchsorted(owners, [start, stop]))]):
            first = graphs.node_offsets[start]
            at = None if examples.at is None else torch.from_numpy(examples.at[own] - first)
            yield GraphBatch.of(encoded, np.arange(start, stop)), at, own


def evaluate(
    forward: Forward,
    examples: Examples,
    in_features: int,
    edge_features: int = 0,
    nodes_per_call: int = NODES_PER_CALL,
    encode: Callable[[Graphs, int, int], EncodedGraphs] = EncodedGraphs.one_hot,
) -> NDArray[np.float64]:
    """[R, D]: the rows that `forward` gives the examples, a few hundred nodes at a time."""
    key = "calls", in_features, edge_features, nodes_per_call, encode
    calls = examples.memo.get(key) or _calls(
        examples, encode(examples.graphs, in_features, edge_features), nodes_per_call
    )
    if examples.graphs.num_nodes * (in_features + edge_features) < _MOST_KEPT:
        calls = examples.memo[key] = list(calls)
    with torch.no_grad():
        parts = [
            (own, forward(batch.clone(), at if at is None else at.clone()).numpy(force=True))
            for batch, at, own in calls
        ]
    if len({rows.shape[1:] for _, rows in parts}) > 1:
        raise InputError("the model returned the wrong shape: its width varies with the batch")
    result = np.empty((len(examples), parts[0][1].shape[1]))
    for own, rows in parts:
        result[own] = rows
    return result
