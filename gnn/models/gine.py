"""GIN with edge features, after Hu et al., "Strategies for Pre-training GNNs" (2020)."""

import torch
from torch import Tensor, nn

from gnn.aggregators import Sum
from gnn.models.network import GraphNetwork, LayerFactory
from gnn.models.perceptron import Perceptron
from gnn.models.wiring import Wiring


class GineLayer(nn.Module):
    """h_v <- MLP((1 + eps) h_v + sum over arcs u -> v of ReLU(h_u + W e_uv + b)).

    A layer that `embeds` first maps its input linearly to `hidden` columns. Without edge
    features, every e_uv is 1.
    """

    def __init__(self, in_features: int, hidden: int, edge_features: int, embeds: bool) -> None:
        super().__init__()
        self.embedding = nn.Linear(in_features, hidden, bias=False) if embeds else nn.Identity()
        self.edges = nn.Linear(max(edge_features, 1), hidden)
        self.reads_labels = edge_features > 0
        self.aggregator = Sum()
        self.mlp = Perceptron(hidden, hidden, 2)
        self.eps = nn.Parameter(torch.zeros(()))

    def forward(self, states: Tensor, wiring: Wiring) -> Tensor:
        states = self.embedding(states)
        own, (sources, destinations) = wiring.own_states(states), wiring.edge_index
        edges = self.edges(wiring.edge_attr if self.reads_labels else states.new_ones(1, 1))
        messages = (states.index_select(0, sources) + edges).relu()
        arcs = torch.stack([torch.arange(len(sources), device=sources.device), destinations])
        pooled = self.aggregator(messages, arcs, own, wiring.multiplicity)
        result: Tensor = self.mlp(pooled + (1 + self.eps) * own, wiring.counts)
        return result


class GineNetwork(GraphNetwork):
    """A graph classifier that is bounded by `1-wl` with edge labels."""

    def _layer(self, factory: LayerFactory, number: int, width: int) -> nn.Module:
        return factory(width, self.hidden, embeds=number == 0)
