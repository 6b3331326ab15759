"""Models of nodes, links, and directed and heterogeneous graphs, written as PyG's users do."""

import torch
import torch_geometric.nn as pyg
from torch import nn
from torch_geometric.data import Data, HeteroData
from torch_geometric.transforms import ToUndirected
from torch_geometric.utils import k_hop_subgraph

WIDTH = 8


class Encoder(nn.Module):
    def __init__(self, width, layer=pyg.GraphConv):
        super().__init__()
        self.first, self.second = layer(width, WIDTH), layer(WIDTH, WIDTH)

    def forward(self, x, edge_index):
        return self.second(self.first(x, edge_index).tanh(), edge_index).tanh()


def sage(width):
    return Encoder(width, pyg.SAGEConv)


def gin_0(width):
    return Encoder(width, lambda a, b: pyg.GINConv(pyg.MLP([a, b, b], norm=None)))


def both_ways(width):
    return Encoder(width, lambda a, b: pyg.DirGNNConv(pyg.GraphConv(a, b)))


class Undirected(Encoder):
    def forward(self, x, edge_index):
        arcs = torch.cat([edge_index, edge_index.flip(0)], dim=1).unique(dim=1)
        return super().forward(x, arcs)


class Pooled(Encoder):
    def forward(self, data):
        return pyg.global_add_pool(super().forward(data.x, data.edge_index), data.batch)


class Relational(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.first = pyg.RGCNConv(width, WIDTH, 2, aggr="add")
        self.second = pyg.RGCNConv(WIDTH, WIDTH, 2, aggr="add")

    def forward(self, x, edge_index, edge_type):
        states = self.first(x, edge_index, edge_type).relu()
        return self.second(states, edge_index, edge_type).relu()


def relations():
    arcs = torch.tensor([[0, 1, 2], [1, 2, 0]])
    return Data(torch.eye(2)[[0, 0, 1]], arcs, edge_type=torch.tensor([0, 1, 1]))


def gae(width):
    return pyg.GAE(Encoder(width))


class Decoded(Encoder):
    def __init__(self, width, join="product"):
        super().__init__(width)
        self.join, self.score = join, pyg.MLP([-1, WIDTH, 1], norm=None)

    def forward(self, x, edge_index, edge_label_index):
        states = super().forward(x, edge_index)
        u, v = states[edge_label_index]
        parts = {"product": [u * v], "difference": [(u - v).abs()], "side by side": [u, v]}
        if self.join == "common":
            adjacency = x.new_zeros(len(x), len(x)).index_put(tuple(edge_index), x.new_ones(()))
            parts["common"] = [u * v, adjacency[edge_label_index].prod(dim=0) @ states]
        return self.score(torch.cat(parts[self.join], dim=1))[:, 0]


class Squeezed(Encoder):
    def forward(self, x, edge_index, edge_label_index):
        states = super().forward(x, edge_index)
        return states[edge_label_index].prod(dim=0).sum(dim=1).squeeze(), states


class MarkedNodes(Encoder):
    def __init__(self, width):
        super().__init__(width + 1)

    def forward(self, x, edge_index, edge_label_index):
        marks = x.new_zeros(len(x), 1).index_fill(0, edge_label_index.flatten(), 1)
        return super().forward(torch.cat([x, marks], dim=1), edge_index)


class MarkedFromZero(MarkedNodes):
    def __init__(self, width):
        super().__init__(width)
        self.score = nn.Linear(WIDTH, 1)
        nn.init.zeros_(self.score.weight)

    def forward(self, x, edge_index, edge_label_index):
        states = super().forward(x, edge_index, edge_label_index)
        return self.score(states[edge_label_index].prod(dim=0))


class OwnName(Squeezed):
    def forward(self, x, edge_index, pairs):
        return super().forward(x, edge_index, pairs)


class OnData(Encoder):
    def forward(self, data):
        return super().forward(data.x, data.edge_index)


class AllPairs(Encoder):
    def forward(self, x, edge_index):
        states = super().forward(x, edge_index)
        return states @ states.T


def enclosing_subgraph(data):
    nodes, arcs, ends, _ = k_hop_subgraph(
        data.edge_label_index[:, 0], 2, data.edge_index, True, data.num_nodes
    )
    return Data(data.x[nodes], arcs, z=torch.zeros_like(nodes).index_fill(0, ends, 1))


class Seal(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.marks, self.encoder = nn.Embedding(2, WIDTH), Encoder(width + WIDTH)

    def forward(self, data):
        states = self.encoder(torch.cat([data.x, self.marks(data.z)], dim=1), data.edge_index)
        return pyg.global_add_pool(states, data.batch)


def library(mirrored=True):
    data = HeteroData()
    data["author"].x, data["paper"].x = torch.eye(2), torch.eye(3)
    data["author", "writes", "paper"].edge_index = torch.tensor([[0, 0, 1], [0, 1, 2]])
    data["paper", "cites", "paper"].edge_index = torch.tensor([[0], [1]])
    return ToUndirected()(data) if mirrored else data


def typed(aggr="sum", mirrored=True):
    encoder = Encoder(-1, lambda _, out: pyg.SAGEConv((-1, -1), out, aggr=aggr))
    return pyg.to_hetero(encoder, library(mirrored).metadata())


class Papers(nn.Module):
    """It scores one type, and need not hear every relation both ways."""

    def __init__(self, mirrored=True):
        super().__init__()
        kinds = library(mirrored).edge_types
        self.layer = pyg.HeteroConv({kind: pyg.GraphConv((-1, -1), WIDTH) for kind in kinds})

    def forward(self, x_dict, edge_index_dict):
        return self.layer(x_dict, edge_index_dict)["paper"].tanh()


class PooledTypes(nn.Module):
    def __init__(self):
        super().__init__()
        self.encoder = typed()

    def forward(self, x_dict, edge_index_dict, batch_dict):
        states = self.encoder(x_dict, edge_index_dict)
        return torch.cat([pyg.global_add_pool(states[t], batch_dict[t]) for t in states], dim=1)


def to_predict(relation):
    """With links to score, as RandomLinkSplit leaves them."""
    data = library()
    data[relation].edge_label_index = torch.tensor([[1], [0]])
    return data


class Recommender(nn.Module):
    def __init__(self, aggr="sum"):
        super().__init__()
        self.encoder = typed(aggr)

    def forward(self, x_dict, edge_index_dict, edge_label_index):
        states, (authors, papers) = self.encoder(x_dict, edge_index_dict), edge_label_index
        return (states["author"][authors] * states["paper"][papers]).sum(dim=1)


class Citations(Recommender):
    def forward(self, data):
        states = self.encoder(data.x_dict, data.edge_index_dict)["paper"]
        return states[data["cites"].edge_label_index].prod(dim=0)


def with_edge_features():
    data = library()
    for store in data.edge_stores:
        store.edge_attr = torch.ones(store.num_edges, 2)
    return data


class TypedEdges(nn.Module):
    def __init__(self):
        super().__init__()
        layers = {
            x: pyg.GATConv((-1, -1), WIDTH, edge_dim=2, add_self_loops=False)
            for x in library().edge_types
        }
        self.layer = pyg.HeteroConv(layers)

    def forward(self, x_dict, edge_index_dict, edge_attr_dict):
        return self.layer(x_dict, edge_index_dict, edge_attr_dict)
