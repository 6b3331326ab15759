"""What the networks above 1-WL share: a row for each ordered pair of nodes of a graph."""

from functools import cached_property
from typing import NamedTuple

import torch
from torch import Tensor, nn

from gnn.aggregators import Aggregator, Sum
from gnn.models.network import GraphNetwork
from gnn.models.wiring import Rows
from wl.errors import InputError

# A layer holds a few arrays of this many rows, and training keeps them all for the gradient.
MAX_PAIRS = 4_000_000
MAX_MESSAGES = 8_000_000


class Messages(NamedTuple):
    """Rows of pairs: one of each for every arc, and every node of the arc's graph."""

    source: Tensor
    destination: Tensor
    arc: Tensor  # the pair that the arc joins

    def summed(self, sent: Tensor, like: Tensor) -> Tensor:
        """[P, C]: each pair's sum of `sent`, which has a row for each message."""
        return torch.zeros_like(like).index_add(0, self.destination, sent)


class Pairs:
    """The P ordered pairs of nodes within graphs, as rows. Graphs of one size lie together."""

    def __init__(self, rows: Rows, edge_features: int) -> None:
        batch = rows.memberships[0].row_and_graph[1]
        # As in the other models, no rounds means no sight of the edges.
        self.edge_index = rows.wirings[0].edge_index if rows.wirings else batch.new_empty(2, 0)
        sizes = torch.bincount(batch, minlength=rows.num_graphs)
        if (count := int(sizes.square().sum())) > MAX_PAIRS:
            raise InputError(
                f"this model keeps a state for each pair of nodes, and this batch has {count:,} "
                f"pairs; the limit is {MAX_PAIRS:,}. Use smaller graphs or a smaller batch"
            )
        by_graph = batch.argsort(stable=True)
        nodes = by_graph[sizes[batch[by_graph]].argsort(stable=True)]
        distinct, graphs = sizes[sizes > 0].unique(return_counts=True)
        self.blocks = list(zip(graphs.tolist(), distinct.tolist(), strict=True))

        self._row_start, self._column = torch.empty_like(batch), torch.empty_like(batch)
        self._size = sizes[batch]
        lengths = self._size[nodes]
        self._row_start[nodes] = lengths.cumsum(0) - lengths
        places = torch.arange(len(batch), device=batch.device)
        self._column[by_graph] = places - (sizes.cumsum(0) - sizes)[batch[by_graph]]

        self.first = nodes.repeat_interleave(lengths)
        columns = torch.arange(count, device=batch.device) - self._row_start[self.first]
        self.second = nodes[(places - self._column[nodes]).repeat_interleave(lengths) + columns]
        self.graph = batch[self.first]
        self.diagonal = self._row_start + self._column
        # [P, edge_features]: the summed features of the arcs from u to v.
        self.labels = rows.x.new_zeros(count, edge_features)
        if edge_features and rows.wirings and (edge_attr := rows.wirings[0].edge_attr) is not None:
            self.labels = self.labels.index_add(0, self.row(*self.edge_index), edge_attr)

    def row(self, u: Tensor, v: Tensor) -> Tensor:
        return self._row_start[u] + self._column[v]

    def heard(self, messages: Messages, states: Tensor, gate: nn.Linear | None) -> Tensor:
        """[P, C]: each pair's sum of the states of its sources."""
        sent = states.index_select(0, messages.source)
        if gate is not None:
            sent = sent * (1 + gate(self.labels.index_select(0, messages.arc)))
        return messages.summed(sent, states)

    @cached_property
    def arcs(self) -> Tensor:
        """[P]: how many arcs lead from u to v."""
        return torch.bincount(self.row(*self.edge_index), minlength=len(self.first))

    @cached_property
    def within_rows(self) -> Messages:
        """From (u, w) to (u, v), for each arc from w to v."""
        w, v, u = self._arcs_by_nodes
        return Messages(self.row(u, w), self.row(u, v), self.row(w, v))

    @cached_property
    def within_columns(self) -> Messages:
        """From (w, v) to (u, v), for each arc from w to u."""
        w, u, v = self._arcs_by_nodes
        return Messages(self.row(w, v), self.row(u, v), self.row(u, w))

    @cached_property
    def _arcs_by_nodes(self) -> tuple[Tensor, Tensor, Tensor]:
        """Each arc's source and destination, with each node of its graph."""
        copies = self._size[self.edge_index[0]]
        if (count := int(copies.sum())) > MAX_MESSAGES:
            raise InputError(
                f"this model sends a message along each arc for each node, and this batch has "
                f"{count:,}; the limit is {MAX_MESSAGES:,}. Use smaller graphs or a smaller batch"
            )
        source, destination = self.edge_index.repeat_interleave(copies, dim=1)
        firsts = (copies.cumsum(0) - copies).repeat_interleave(copies)
        columns = torch.arange(count, device=copies.device) - firsts
        return source, destination, self.second[self._row_start[source] + columns]


def edge_gate(edge_features: int, width: int) -> nn.Linear | None:
    """What weights a message of `width` columns by its arc's features, if arcs have any."""
    return nn.Linear(edge_features, width, bias=False) if edge_features else None


def pooled_by(pool: Aggregator, rows: Tensor, group: Tensor, groups: int) -> Tensor:
    """[groups, C]: `rows` pooled by their `group`."""
    membership = torch.stack([torch.arange(len(group), device=group.device), group])
    pooled: Tensor = pool(rows, membership, rows.new_empty(groups, 0))
    return pooled


class PairNetwork(GraphNetwork):
    """A graph classifier with a state for each pair of nodes, and layers that take `Pairs`.

    A pair starts from both nodes' features, the number and features of the arcs between them, and
    whether they are one node. Each layer is pooled on and off the diagonal. A node u's state is the
    sum over v of (u, v).
    """

    _POOLED_PARTS = 2

    def _input_width(self) -> int:
        return 2 * self.in_features + 2 + self.edge_features

    def _states(self, batch: Rows) -> list[Tensor]:
        pairs, states = self._pair_states(batch)
        return [batch.x, *(self._of_nodes(rows, pairs) for rows in states[1:])]

    def _of_nodes(self, rows: Tensor, pairs: Pairs) -> Tensor:
        return pooled_by(Sum(), rows, pairs.first, len(pairs.diagonal))

    def _pooled(self, batch: Rows) -> list[Tensor]:
        pairs, states = self._pair_states(batch)
        group, graphs = 2 * pairs.graph + (pairs.first != pairs.second), batch.num_graphs
        return [
            pooled_by(self.pool, rows, group, 2 * graphs).reshape(graphs, 2 * rows.shape[1])
            for rows in states
        ]

    def _pair_states(self, batch: Rows) -> tuple[Pairs, list[Tensor]]:
        pairs, x = Pairs(batch, self.edge_features), batch.x
        structure = torch.stack([pairs.arcs, pairs.first == pairs.second], dim=1).to(x.dtype)
        states = [torch.cat([x[pairs.first], x[pairs.second], structure, pairs.labels], dim=1)]
        for layer in self.layers:
            states.append(layer(states[-1], pairs))
        return pairs, states
