"""From a model's rows to the scores of graphs, nodes or links."""

from collections.abc import Callable
from typing import Self

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn

from gnn.data.batch import GraphBatch
from gnn.models.calling import GraphOutput, clear_caches, refuse_caches
from gnn.models.layers import MergedLayer
from gnn.models.network import GraphNetwork
from wl.errors import InputError
from wl.inputs import EncodedGraphs

Body = GraphNetwork | GraphOutput  # built in, or the user's


class HeadedNetwork(nn.Module):
    """The user's module, which gives a row a graph, and a linear map from there to the scores."""

    def __init__(self, body: GraphOutput, encoded: EncodedGraphs, outputs: int) -> None:
        super().__init__()
        refuse_caches(body)
        self.body = body
        dtype = next((weight.dtype for weight in body.parameters()), torch.float32)
        # One call shows the output's width, and gives lazy layers their weights.
        largest = encoded.graphs.sizes.argmax().repeat(2)
        with torch.no_grad():
            rows = body.cpu().eval()(GraphBatch.of(encoded, largest, dtype))
        self.head = nn.Linear(rows.shape[1], outputs, dtype=dtype)

    def forward(
        self,
        x: Tensor,
        edge_index: Tensor,
        batch: Tensor,
        num_graphs: int,
        edge_attr: Tensor | None = None,
    ) -> Tensor:
        rows = self.body(GraphBatch.from_tensors(x, edge_index, batch, num_graphs, edge_attr))
        if rows.shape[1] != self.head.in_features:
            raise InputError("the model's output width varies with the graphs")
        scores: Tensor = self.head(rows.to(self.head.weight.dtype))
        return scores


class _Once(nn.Module):
    """An aggregator with no weights, which keeps its answer for an input that has not changed.

    On wide features, such as words, the first layer's aggregation is most of a step.
    """

    def __init__(self, aggregator: nn.Module) -> None:
        super().__init__()
        self.aggregator = aggregator
        self._latest: tuple[Tensor, int, Tensor, Tensor] | None = None

    def forward(self, x: Tensor, edge_index: Tensor, *rest: Tensor | None) -> Tensor:
        if self._latest and not x.requires_grad:
            seen, edits, arcs, answer = self._latest
            if seen is x and edits == x._version and torch.equal(arcs, edge_index):
                return answer
        self._latest = x, x._version, edge_index, self.aggregator(x, edge_index, *rest)
        return self._latest[-1]


class StateReader(nn.Module):
    """A head over node states: those of every layer of a built-in model, or the user's rows."""

    # Run folders of versions 1 and 2 hold no usable statistics for a built-in model's BatchNorm.
    uses_graph_at_hand = False

    def __init__(
        self,
        body: Body,
        encoded: EncodedGraphs,
        make_head: Callable[[int], nn.Module],
        dtype: torch.dtype,
    ) -> None:
        super().__init__()
        self.body = body.cpu().to(dtype)
        if isinstance(body, GraphNetwork):
            width, self.dropout = body.in_features + body.rounds * body.hidden, body.dropout
            for layer in body.layers[:1]:
                if isinstance(layer, MergedLayer) and not list(layer.aggregator.parameters()):
                    layer.add_module("aggregator", _Once(layer.aggregator))
        else:
            with torch.no_grad():
                (rows,) = self.eval().states(GraphBatch.of(encoded, None, dtype))
            clear_caches(body)  # the graph that it is used on may be another, or on another device
            width, self.dropout = rows.shape[1], 0.0
        self.head = make_head(width).to(dtype)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        if self.uses_graph_at_hand:
            self.body.train()
        return self

    def states(self, batch: GraphBatch) -> list[Tensor]:
        if isinstance(self.body, GraphNetwork):
            return self.body.node_states(**vars(batch))
        return [self.body.node_rows(batch.clone()).to(batch.x.dtype)]

    def forward(self, batch: GraphBatch, nodes: Tensor) -> Tensor:
        """[examples, outputs], where `nodes` is [examples], or [examples, 2] for links."""
        if isinstance(self.head, PairScorer):
            states = torch.cat(self.states(batch), dim=1)
            states = nn.functional.dropout(states, self.dropout, self.training)
            return self.head.forward(states, nodes, batch.edge_index)
        # index_select, whose gradient is several times cheaper than that of states[nodes].
        chosen = [layer.index_select(0, nodes) for layer in self.states(batch)]
        rows = nn.functional.dropout(torch.cat(chosen, dim=1), self.dropout, self.training)
        scores: Tensor = self.head(rows)
        return scores


class PairScorer(nn.Module):
    """An MLP over the product and the distance of two states, so either end may come first.

    With `common_neighbours` it also gets the sum of their states, and how many they are.
    """

    def __init__(
        self, width: int, hidden: int, outputs: int, *, common_neighbours: bool = False
    ) -> None:
        super().__init__()
        self.common_neighbours = common_neighbours
        inputs = 3 * width + 1 if common_neighbours else 2 * width
        self.mlp = nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs))

    def forward(self, states: Tensor, links: Tensor, edge_index: Tensor) -> Tensor:
        """[P, outputs] for the `links` [P, 2], from all the nodes' `states` [N, width]."""
        first, second = (states.index_select(0, ends) for ends in links.T)
        parts = [first * second, (first - second).abs()]
        if self.common_neighbours:
            shared = shared_neighbours(links, edge_index, len(states)).nonzero()
            link, node = (torch.tensor(each, device=states.device).long() for each in shared)
            parts.append(torch.zeros_like(first).index_add(0, link, states.index_select(0, node)))
            parts.append(torch.bincount(link, minlength=len(links))[:, None].to(first))
        scores: Tensor = self.mlp(torch.cat(parts, dim=1))
        return scores


def shared_neighbours(links: Tensor, edge_index: Tensor, nodes: int) -> csr_array:
    """[P, N]: 1 where a node is next to both ends of a link. A self-loop makes no neighbour."""
    sources, destinations = edge_index[:, edge_index[0] != edge_index[1]].numpy(force=True)
    adjacency = csr_array((np.ones(len(sources)), (destinations, sources)), (nodes, nodes)).sign()
    ends, degrees = links.numpy(force=True), np.diff(adjacency.indptr)
    # From the end with fewer neighbours: a hub's row would be copied for each of its links.
    fewer, more = np.take_along_axis(ends, degrees[ends].argsort(axis=1), axis=1).T
    shared = adjacency[fewer]
    wanted = more.repeat(degrees[fewer]) * nodes + shared.indices
    shared.data *= np.isin(wanted, destinations * nodes + sources)
    shared.eliminate_zeros()
    return shared
