"""The paper's network: rounds of message passing, and a readout of every layer."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from gnn.aggregators import Aggregator, Max, Mean, Sum
from gnn.data.batch import GraphBatch
from gnn.models.wiring import Rows
from wl.errors import InputError

LayerFactory = Callable[..., nn.Module]  # (in_features, hidden)
POOLS: dict[str, type[Aggregator]] = {"sum": Sum, "mean": Mean, "max": Max}


class GraphNetwork(nn.Module):
    """A graph classifier; `gnn.build` makes one.

    Each layer's node states, the input's too, are pooled (Eq. 4.2) and mapped to class scores of
    their own. Dropout falls on those scores, which are then added.

    Args:
        name: The model's name in `gnn.MODELS`.
        layer: Makes one round's module from its input width and `hidden`.
        in_features, num_classes, hidden, rounds, readout, dropout, edge_features: As in `build`.
    """

    _POOLED_PARTS = 1

    def __init__(
        self,
        name: str,
        layer: LayerFactory,
        in_features: int,
        num_classes: int,
        *,
        hidden: int,
        rounds: int,
        readout: str,
        dropout: float,
        edge_features: int = 0,
    ) -> None:
        super().__init__()
        self.name, self.readout, self.dropout = name, readout, dropout
        self.in_features, self.num_classes = in_features, num_classes
        self.hidden, self.rounds, self.edge_features = hidden, rounds, edge_features
        widths = [self._input_width()] + [hidden] * rounds
        self.layers = nn.ModuleList(self._layer(layer, k, widths[k]) for k in range(rounds))
        self.pool = POOLS[readout]()
        self.heads = nn.ModuleList(
            nn.Linear(self._POOLED_PARTS * width, num_classes) for width in widths
        )

    def forward(
        self,
        x: Tensor,
        edge_index: Tensor,
        batch: Tensor | None = None,
        num_graphs: int | None = None,
        edge_attr: Tensor | None = None,
    ) -> Tensor:
        """Score a batch of graphs.

        Args:
            x: The nodes' features, [N, in_features].
            edge_index: The source and the destination of each arc, [2, E].
            batch: The graph of each node, [N]. Without it there is one graph.
            num_graphs: Needed only where the last graphs have no nodes.
            edge_attr: The arcs' features, [E, edge_features], if the model was built for them.

        Returns:
            The class scores, [G, num_classes].
        """
        scores = self._layer_scores(self._rows(x, edge_index, batch, num_graphs, edge_attr))
        return nn.functional.dropout(scores, self.dropout, self.training).sum(dim=0)

    def node_states(
        self,
        x: Tensor,
        edge_index: Tensor,
        batch: Tensor | None = None,
        num_graphs: int | None = None,
        edge_attr: Tensor | None = None,
    ) -> list[Tensor]:
        """Compute each node's state after each round.

        Args:
            x, edge_index, batch, num_graphs, edge_attr: As in `forward`.

        Returns:
            The input, then each layer's states, [N, hidden].
        """
        return self._states(self._rows(x, edge_index, batch, num_graphs, edge_attr))

    def embed(
        self,
        x: Tensor,
        edge_index: Tensor,
        batch: Tensor | None = None,
        num_graphs: int | None = None,
        edge_attr: Tensor | None = None,
    ) -> Tensor:
        """Compute the graph vectors of Eq. 4.2, from which the scores are read.

        Args:
            x, edge_index, batch, num_graphs, edge_attr: As in `forward`.

        Returns:
            Each layer's pooled states side by side, the input's first: a row for each graph.
        """
        pooled = self._pooled(self._rows(x, edge_index, batch, num_graphs, edge_attr))
        return torch.cat(pooled, dim=1)

    def _layer(self, factory: LayerFactory, number: int, width: int) -> nn.Module:
        return factory(width, self.hidden)

    def _input_width(self) -> int:
        return self.in_features

    def _rows(self, *tensors: Any) -> Rows:
        batch = GraphBatch.from_tensors(*tensors)
        if batch.x.shape[1:] != (self.in_features,):
            shape = list(batch.x.shape)
            raise InputError(f"x has shape {shape}; expected [nodes, {self.in_features}]")
        wanted = [batch.edge_index.shape[-1], self.edge_features]
        if self.edge_features and list(getattr(batch.edge_attr, "shape", ())) != wanted:
            raise InputError(f"{self.name} needs an edge_attr of shape {wanted}")
        return Rows.of_nodes(batch, self.rounds)

    def _states(self, batch: Rows) -> list[Tensor]:
        states = [batch.x]
        for layer, wiring in zip(self.layers, batch.wirings, strict=True):
            states.append(layer(states[-1], wiring))
        return states

    def _pooled(self, batch: Rows) -> list[Tensor]:
        graphs = batch.x.new_empty(batch.num_graphs, 0)
        return [
            self.pool(states, membership.row_and_graph, graphs, membership.counts)
            for states, membership in zip(self._states(batch), batch.memberships, strict=True)
        ]

    def _layer_scores(self, batch: Rows) -> Tensor:
        """[rounds + 1, G, classes], before dropout. The engines enter here."""
        pooled = self._pooled(batch)
        return torch.stack([head(rows) for head, rows in zip(self.heads, pooled, strict=True)])
