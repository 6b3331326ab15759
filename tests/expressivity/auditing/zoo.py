"""Small models in plain torch, each named after its defect or its oddity."""

import random

import numpy as np
import torch
from torch import nn


def neighbour_sum(x, edge_index):
    return torch.zeros_like(x).index_add(0, edge_index[1], x[edge_index[0]])


def degrees(x, edge_index):
    return neighbour_sum(x.new_ones(len(x), 1), edge_index)


def pool(rows, batch, reduce="sum"):
    pooled = rows.new_zeros(int(batch.max()) + 1, rows.shape[1])
    return pooled.scatter_reduce(
        0, batch[:, None].expand_as(rows), rows, reduce, include_self=False
    )


class Sound(nn.Module):
    """Own state beside the neighbours' sum: as strong as 1-WL. Returns a row a node."""

    extra_inputs = 0

    def __init__(self, in_features, hidden=16, rounds=2):
        super().__init__()
        widths = [in_features + self.extra_inputs] + [hidden] * (rounds - 1)
        self.layers = nn.ModuleList(nn.Linear(2 * width, hidden) for width in widths)

    def aggregate(self, x, edge_index):
        return neighbour_sum(x, edge_index)

    def activate(self, x):
        return x.relu()

    def forward(self, x, edge_index):
        for layer in self.layers:
            x = self.activate(layer(torch.cat([x, self.aggregate(x, edge_index)], dim=1)))
        return x


# Sound, but unusual.


class Tanh(Sound):
    def activate(self, x):
        return x.tanh()


class GraphRows(Sound):
    reduce = "sum"

    def forward(self, x, edge_index, edge_weight=None, batch=None):
        return pool(super().forward(x, edge_index), batch, self.reduce)


class MeanReadout(GraphRows):
    reduce = "mean"


class OneScoreSqueezed(GraphRows):
    def forward(self, x, edge_index, batch):
        return super().forward(x, edge_index, batch=batch).sum(dim=1).squeeze()


class TakesData(Sound):
    def forward(self, data):
        return pool(super().forward(data.x, data.edge_index), data.batch)


class OneGraphAtATime(Sound):
    def forward(self, x, edge_index):
        return super().forward(x, edge_index).sum(dim=0)


class NoVisibleStates(nn.Module):
    def __init__(self, in_features):
        super().__init__()
        shapes = [(2 * in_features, 16), (32, 16)]
        self.weights = nn.ParameterList(torch.randn(shape) for shape in shapes)
        self.shifts = nn.ParameterList(torch.randn(16) for _ in shapes)

    def forward(self, x, edge_index, batch):
        for weight, shift in zip(self.weights, self.shifts, strict=True):
            x = (torch.cat([x, neighbour_sum(x, edge_index)], dim=1) @ weight + shift).tanh()
        return pool(x, batch)


class StartsAtZero(Sound):
    def __init__(self, in_features):
        super().__init__(in_features)
        for parameter in self.parameters():
            nn.init.zeros_(parameter)


class OverwritesInput(Sound):
    def forward(self, x, edge_index):
        states = super().forward(x.mul_(2), edge_index)
        edge_index.zero_()
        return states


class DiscardsLastLayer(Sound):
    def __init__(self, in_features):
        super().__init__(in_features)
        self.unused = Sound(16, rounds=1)

    def forward(self, x, edge_index):
        states = super().forward(x, edge_index)
        self.unused(states, edge_index)
        return states


class CentredPerGraph(Sound):
    """Every node hears from every other, yet no further round is gained."""

    def forward(self, x, edge_index, batch):
        states = super().forward(x, edge_index)
        return (states - pool(states, batch, "mean")[batch] / 2).tanh()


class VirtualNode(nn.Module):
    """Each ReLU takes a sum of two maps, and a graph's total dwarfs what its nodes differ by."""

    def __init__(self, in_features):
        super().__init__()
        widths = [in_features, 16, 16, 16]
        self.own = nn.ModuleList(nn.Linear(width, 16, bias=False) for width in widths)
        self.heard = nn.ModuleList(nn.Linear(width, 16) for width in widths)

    def forward(self, x, edge_index, batch):
        for own, heard in zip(self.own, self.heard, strict=True):
            x = (heard(neighbour_sum(x, edge_index)) + own(x)).relu()
            x = x + pool(x, batch)[batch]
        return x


class ReadsDegrees(Sound):
    extra_inputs = 1

    def forward(self, x, edge_index):
        return super().forward(torch.cat([x, degrees(x, edge_index).float()], dim=1), edge_index)


class AmplifiesRounding(Sound):
    """The root of a variance that should be zero turns an error of 1e-16 into one of 1e-8."""

    def aggregate(self, x, edge_index):
        total, count = neighbour_sum(x, edge_index), degrees(x, edge_index).clamp(min=1)
        variance = neighbour_sum(x * x, edge_index) / count - (total / count) ** 2
        return total + variance.relu().sqrt()


class TinyOutputs(Sound):
    def forward(self, x, edge_index):
        return super().forward(x, edge_index) * 1e-20


class RefusesUnsortedEdges(Sound):
    def forward(self, x, edge_index):
        assert (edge_index[1].diff() >= 0).all()
        return super().forward(x, edge_index)


# Weaker, or stronger, or both.


class Averages(Sound):
    def aggregate(self, x, edge_index):
        return neighbour_sum(x, edge_index) / degrees(x, edge_index).clamp(min=1)


class MaxReadout(GraphRows):
    reduce = "amax"


class LinearLastLayer(Sound):
    def forward(self, x, edge_index):
        *early, last = self.layers
        for layer in early:
            x = layer(torch.cat([x, neighbour_sum(x, edge_index)], dim=1)).relu()
        return last(torch.cat([x, neighbour_sum(x, edge_index)], dim=1))


class IgnoresEdges(Sound):
    def aggregate(self, x, edge_index):
        return x


class IgnoresLabels(Sound):
    def forward(self, x, edge_index):
        return super().forward(torch.ones_like(x), edge_index)


class CountsToSix(Sound):
    """Right on every small graph, since none has a degree above six."""

    def aggregate(self, x, edge_index):
        count = degrees(x, edge_index)
        return neighbour_sum(x, edge_index) * count.clamp(max=6) / count.clamp(min=1)


class CountsTriangles(Sound):
    extra_inputs = 1
    length = 3

    def forward(self, x, edge_index):
        adjacency = x.new_zeros(len(x), len(x)).index_put(tuple(edge_index), x.new_ones(()))
        walks = adjacency.to_sparse()
        for _ in range(self.length - 2):
            walks = adjacency.to_sparse() @ walks.to_dense()
        closed = (walks * adjacency).sum(dim=1, keepdim=True)
        return super().forward(torch.cat([x, closed], dim=1), edge_index)


class AveragesAndCountsTriangles(CountsTriangles, Averages):
    pass


class SeesLargeComponents(Sound):
    """Knows whether a node's component has nine nodes or more, which no small graph shows."""

    extra_inputs = 1

    def forward(self, x, edge_index):
        component = torch.arange(len(x))
        while True:
            lowest = component.scatter_reduce(0, edge_index[1], component[edge_index[0]], "amin")
            if torch.equal(lowest, component):
                break
            component = lowest[lowest]
        large = torch.bincount(component)[component] >= 9
        return super().forward(torch.cat([x, large[:, None]], dim=1), edge_index)


# Not invariant.


class LeaksNodeIndex(Sound):
    strength = 1

    def forward(self, x, edge_index, batch):
        position = torch.arange(len(x)) - torch.searchsorted(batch, batch)
        return super().forward(x + self.strength * position[:, None].to(x.dtype), edge_index)


class LeaksNodeIndexFaintly(LeaksNodeIndex):
    strength = 1e-9


class ReadsFirstNode(Sound):
    def forward(self, x, edge_index, batch):
        return super().forward(x, edge_index)[torch.searchsorted(batch, batch.unique())]


class KeepsLastNeighbour(Sound):
    def aggregate(self, x, edge_index):
        last = torch.full((len(x),), -1).scatter_reduce(
            0, edge_index[1], torch.arange(edge_index.shape[1]), "amax"
        )
        return torch.cat([x[edge_index[0]], x.new_zeros(1, x.shape[1])])[last]


class AssumesSortedEdges(Sound):
    def aggregate(self, x, edge_index):
        return neighbour_sum(x, torch.stack([edge_index[0], edge_index[1].sort().values]))


class NormalisesOverBatch(Sound):
    def activate(self, x):
        return (x - x.mean(dim=0)).relu()


class LeaksAtHubsOnly(Sound):
    def forward(self, x, edge_index, batch):
        position = torch.arange(len(x)) - torch.searchsorted(batch, batch)
        return super().forward(x + position[:, None] * (degrees(x, edge_index) > 8), edge_index)


# Cannot be judged.


class Raises(Sound):
    def forward(self, x, edge_index):
        raise RuntimeError("out of\nluck")


class DividesByDegree(Sound):
    def aggregate(self, x, edge_index):
        return neighbour_sum(x, edge_index) / degrees(x, edge_index)


class AlwaysInfinite(Sound):
    def forward(self, x, edge_index):
        return super().forward(x, edge_index) + torch.inf


class RowPerEdge(Sound):
    def forward(self, x, edge_index):
        return super().forward(x, edge_index)[edge_index[0]]


class PoolsWholeBatch(Sound):
    def forward(self, x, edge_index, batch):
        return super().forward(x, edge_index).sum(dim=0, keepdim=True)


class ColumnPerNode(Sound):
    def forward(self, x, edge_index):
        states = super().forward(x, edge_index)
        return states @ states.T


class ReturnsIndices(Sound):
    def forward(self, x, edge_index):
        return super().forward(x, edge_index).argmax(dim=1), edge_index


class NeedsPositions(Sound):
    def forward(self, x, edge_index, pos):
        return x


class IgnoresInput(Sound):
    def forward(self, x, edge_index):
        return self.layers[0].bias.expand(len(x), -1)


class AlwaysDropsOut(Sound):
    def activate(self, x):
        return nn.functional.dropout(x.relu(), 0.1)


class NumpyNoise(Sound):
    def activate(self, x):
        return x.relu() + 1e-7 * np.random.rand()  # noqa: NPY002


class PythonNoise(Sound):
    def activate(self, x):
        return x.relu() + random.random()


class RemembersFirstEdges(Sound):
    count = None

    def aggregate(self, x, edge_index):
        if self.count is None:
            self.count = degrees(x, edge_index)
        return neighbour_sum(x, edge_index) * self.count


class CountsCalls(Sound):
    calls = 0

    def activate(self, x):
        self.calls += 1
        return x.relu() + self.calls


class CastsInput(Sound):
    def forward(self, x, edge_index):
        return super().forward(x.float(), edge_index)


class CastsAndCastsBack(Sound):
    def activate(self, x):
        return x.float().relu().to(x.dtype)


class Float32Degrees(Sound):
    """A third in float32 is not quite a third, so this mean would seem to count."""

    def aggregate(self, x, edge_index):
        return neighbour_sum(x, edge_index) * degrees(x, edge_index).float().clamp(min=1) ** -1


class EndsInMaxOutsideAnyLayer(nn.Module):
    """A sum round, then a max round whose states no submodule ever returns."""

    def __init__(self, in_features):
        super().__init__()
        self.first = Sound(in_features, rounds=1)
        self.own, self.message = nn.Linear(16, 16), nn.Linear(16, 16)

    def forward(self, x, edge_index, batch):
        x = self.first(x, edge_index)
        index = edge_index[1][:, None].expand(-1, 16)
        heard = self.message(x)[edge_index[0]]
        largest = torch.zeros_like(x).scatter_reduce(0, index, heard, "amax", include_self=False)
        return pool((self.own(x) + largest).relu(), batch)


class LooksUpTheFirstColumn(Sound):
    def __init__(self, in_features):
        super().__init__(4)
        self.types = nn.Embedding(2, 4)

    def forward(self, x, edge_index):
        return super().forward(self.types(x[:, 0].long()), edge_index)


# Faults that only a pattern, a high degree, many nodes or an edge label shows.


def neighbour_sets(x, edge_index):
    around = [set() for _ in range(len(x))]
    for u, v in edge_index.T.tolist():
        around[u].add(v)
    return around


class CountsFiveCliques(Sound):
    extra_inputs = 1

    def forward(self, x, edge_index):
        around = neighbour_sets(x, edge_index)

        def cliques(common, more):
            return sum(cliques(common & around[v], more - 1) for v in common) if more else 1

        counts = x.new_tensor([[cliques(each, 4) / 24 if len(each) > 3 else 0] for each in around])
        return super().forward(torch.cat([x, counts], dim=1), edge_index)


class AddsEdgeFeatures(Sound):
    """Messages h_u + W e."""

    def __init__(self, in_features, edge_features=2):
        super().__init__(in_features, rounds=1)
        self.edges = nn.Linear(edge_features, in_features)

    def forward(self, x, edge_index, edge_attr=None):
        messages = x[edge_index[0]] + (0 if edge_attr is None else self.edges(edge_attr))
        heard = torch.zeros_like(x).index_add(0, edge_index[1], messages)
        return self.layers[0](torch.cat([x, heard], dim=1)).relu()


class HearsTenNeighbours(Sound):
    def aggregate(self, x, edge_index):
        edge_index = edge_index[:, edge_index[1].argsort(stable=True)]
        heads = edge_index[1].contiguous()
        place = torch.arange(len(heads)) - torch.searchsorted(heads, heads)
        return neighbour_sum(x, edge_index[:, place < 10])


class CountsToTwelve(Averages):
    def aggregate(self, x, edge_index):
        return super().aggregate(x, edge_index) * degrees(x, edge_index).clamp(max=12)


class PoolsEdges(Sound):
    def __init__(self, in_features):
        super().__init__(in_features, rounds=1)
        self.ends = nn.Linear(32, 16)

    def forward(self, x, edge_index, batch):
        states = super().forward(x, edge_index)
        edges = self.ends(torch.cat(tuple(states[edge_index]), dim=1)).relu()
        return (
            pool(states, batch).repeat(1, 2).index_add(0, batch[edge_index[0]], edges.repeat(1, 2))
        )


class TwoHopsALayer(nn.Module):
    """Each layer sums the neighbours, and apart from them the nodes at distance two."""

    def __init__(self, in_features):
        super().__init__()
        self.layers = nn.ModuleList(nn.Linear(3 * width, 16) for width in (in_features, 16))

    def forward(self, x, adj, mask):
        two = ((adj @ adj > 0) & (adj == 0) & ~torch.eye(adj.shape[1], dtype=bool)).to(x.dtype)
        for layer in self.layers:
            x = layer(torch.cat([x, adj @ x, two @ x], dim=-1)).relu()
        return x


class MarksEachNode(nn.Module):
    """A subgraph GNN: a copy of the graph for each node, in which that node is marked."""

    def __init__(self, in_features, hidden=8):
        super().__init__()
        self.inner, self.outer = Sound(in_features + 1, hidden, rounds=3), nn.Linear(hidden, hidden)

    def forward(self, x, edge_index, batch):
        sizes = torch.bincount(batch)[batch]
        copy = torch.arange(len(x)).repeat_interleave(sizes)
        shift = sizes.cumsum(0) - sizes - torch.searchsorted(batch, batch)  # a node's row in a copy
        node = torch.arange(len(copy)) - shift[copy]
        copies, arcs = (batch[:, None] == batch[edge_index[0]]).nonzero().T
        marked = torch.cat([x[node], (node == copy)[:, None]], dim=1)
        states = self.inner(marked, edge_index[:, arcs] + shift[copies])
        return self.outer(pool(states, copy)).relu()


class NeedsEdgeTypes(Sound):
    def __init__(self):
        super().__init__(4, rounds=1)
        self.atoms, self.bonds = nn.Embedding(9, 4), nn.Embedding(5, 4)

    def forward(self, x, edge_index, edge_attr):
        x = self.atoms(x)
        messages = (x[edge_index[0]] + self.bonds(edge_attr)).relu()
        heard = torch.zeros_like(x).index_add(0, edge_index[1], messages)
        return self.layers[0](torch.cat([x, heard], dim=1)).relu()


class KnowsDegreesUpTo(Sound):
    extra_inputs = 1

    def forward(self, x, edge_index):
        table = torch.arange(21.0)
        return super().forward(torch.cat([x, table[degrees(x, edge_index).long()]], 1), edge_index)


class MakesFloat32(Sound):
    def aggregate(self, x, edge_index):
        total = torch.FloatTensor(*x.shape)
        total.zero_()
        total.index_add_(0, edge_index[1], x[edge_index[0]].type(torch.FloatTensor))
        return total.to(torch.float32) + torch.zeros(1, dtype=torch.float)


class SumsInNumpyFloat32(Sound):
    def aggregate(self, x, edge_index):
        total = np.zeros(x.shape, np.float32)
        np.add.at(total, edge_index[1].numpy(), x[edge_index[0]].numpy(force=True))
        return torch.from_numpy(total)


class Chatty(Averages):
    def forward(self, x, edge_index):
        print("x has shape", x.shape)
        return super().forward(x, edge_index)
