"""A network in which each node hears every other, weighted by their distance."""

import itertools

import torch
from torch import Tensor, nn

from gnn.aggregators import Sum
from gnn.models.network import GraphNetwork
from gnn.models.pairs import Pairs, pooled_by
from gnn.models.perceptron import Perceptron
from gnn.models.wiring import Rows

# A table of distances would have a last row. These waves, which reach up to about pi radians a
# step and share no period, give every distance a code of its own.
_WAVES, _LOWEST_FREQUENCY = 16, 0.19


class DistanceLayer(nn.Module):
    """h_v <- MLP([h_v, sum over all u of g(distance) f(h_u)]): a round of `spd-wl`."""

    def __init__(self, in_features: int, hidden: int, edge_features: int) -> None:
        super().__init__()
        self.of_distance = nn.Linear(2 * _WAVES + 2 + edge_features, hidden)
        # No BatchNorm: unlabelled nodes all start alike, and have no variance to divide by.
        self.of_node = Perceptron(in_features, hidden, 1, normalised=False)
        self.update = Perceptron(in_features + hidden, hidden, 2)

    def forward(self, states: Tensor, pairs: Pairs, codes: Tensor) -> Tensor:
        sent = self.of_distance(codes) * self.of_node(states).index_select(0, pairs.first)
        heard = pooled_by(Sum(), sent, pairs.second, len(states))
        result: Tensor = self.update(torch.cat([states, heard], dim=1))
        return result


class DistanceNetwork(GraphNetwork):
    def _states(self, batch: Rows) -> list[Tensor]:
        pairs, states = Pairs(batch, self.edge_features), [batch.x]
        distances = _distances(pairs).to(batch.x.dtype)[:, None]
        angles = distances * _LOWEST_FREQUENCY * distances.new_tensor(range(1, _WAVES + 1))
        waves = torch.cat([angles.cos(), angles.sin()], dim=1) * (distances >= 0)
        codes = torch.cat([waves, distances < 0, pairs.arcs[:, None], pairs.labels], dim=1)
        for layer in self.layers:
            states.append(layer(states[-1], pairs, codes))
        return states


def _distances(pairs: Pairs) -> Tensor:
    """[P]: the fewest arcs, in either direction, from u to v; or -1 if there is no way."""
    distances = torch.where(pairs.first == pairs.second, 0, -1)
    tails, heads, _ = pairs.within_rows
    for distance in itertools.count():
        frontier = distances == distance
        if not frontier.any():
            break
        reached = torch.cat([heads[frontier[tails]], tails[frontier[heads]]])
        distances[reached[distances[reached] < 0]] = distance + 1
    return distances
