"""The network round a layer of the atlas."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

HIDDEN = 16
LAYERS = 3
EDGE_LABELS = 2


def mlp(width: int, out: int = HIDDEN) -> nn.Module:
    return nn.Sequential(nn.Linear(width, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, out))


@dataclass(frozen=True)
class Convolution:
    """A factory. `make` takes the class that `kind` names in `torch_geometric.nn`, and a width."""

    kind: str
    make: Callable[[Any, int], nn.Module] = lambda kind, width: kind(width, HIDDEN)
    inputs: str = "x edge_index"  # what its `forward` is given, in order
    keeps_width: bool = False  # so a linear map goes before it

    def __call__(self, in_features: int) -> nn.Module:
        inputs = self.inputs.split()
        if "adj" in inputs:
            return _DenseStack(self, in_features)
        with_edges = {"edge_attr", "edge_type", "positive"} & set(inputs)
        return (_StackWithEdges if with_edges else _Stack)(self, in_features)

    def layer(self, width: int) -> nn.Module:
        import torch_geometric.nn as pyg

        return self.make(getattr(pyg, self.kind), width)


def aggregation(
    kind: str, make: Callable[[Any], nn.Module] = lambda kind: kind(), vectors: int = 1
) -> Convolution:
    """The aggregation, which returns this many `vectors`, as that of a node's neighbours."""
    return Convolution(kind, lambda kind, _: _Aggregating(make(kind), vectors), keeps_width=True)


class _Aggregating(nn.Module):
    def __init__(self, aggregate: nn.Module, vectors: int) -> None:
        super().__init__()
        self.aggregate = aggregate
        self.own, self.heard = nn.Linear(HIDDEN, HIDDEN), nn.Linear(vectors * HIDDEN, HIDDEN)

    def forward(self, x: Tensor, edge_index: Tensor) -> Tensor:
        # Several aggregations raise on an empty set or on unsorted edges, so they get neither.
        sources, destinations = edge_index[:, edge_index[1].argsort(stable=True)]
        hearers, sets = destinations.unique_consecutive(return_inverse=True)
        heard = x.new_zeros(len(x), self.heard.in_features)
        if len(hearers):
            heard[hearers] = self.aggregate(x[sources], sets, dim_size=len(hearers))
        out: Tensor = self.own(x) + self.heard(heard)
        return out


class _Layers(nn.Module):
    """Three layers of one kind, each followed by a ReLU."""

    def __init__(self, convolution: Convolution, in_features: int) -> None:
        super().__init__()
        self.inputs = convolution.inputs.split()
        self.maps, self.layers = nn.ModuleList(), nn.ModuleList()
        for width in [in_features] + [HIDDEN] * (LAYERS - 1):
            self.maps.append(nn.Linear(width, HIDDEN) if convolution.keeps_width else nn.Identity())
            self.layers.append(convolution.layer(HIDDEN if convolution.keeps_width else width))

    def states(self, x: Tensor, **graph: Tensor) -> Tensor:
        history: list[Tensor] = []
        for before, layer in zip(self.maps, self.layers, strict=True):
            history.append(before(x))
            offered = {**graph, "x": history[-1], "x_0": history[0]}
            if "history" in self.inputs:
                offered["history"] = torch.stack(history, dim=1)
            x = layer(*(offered.get(name) for name in self.inputs)).relu()
        return x


class _Stack(_Layers):
    def forward(self, x: Tensor, edge_index: Tensor, batch: Tensor) -> Tensor:
        return self.states(x, edge_index=edge_index, batch=batch)


class _StackWithEdges(_Layers):
    def forward(self, x: Tensor, edge_index: Tensor, edge_attr: Tensor) -> Tensor:
        types = edge_attr.argmax(dim=1)
        return self.states(
            x,
            edge_index=edge_index,
            edge_attr=edge_attr,
            edge_type=types,
            positive=edge_index[:, types == 0],
            negative=edge_index[:, types != 0],
            node_type=types.new_zeros(len(x)),
        )


class _DenseStack(_Layers):
    def forward(self, x: Tensor, adj: Tensor, mask: Tensor) -> Tensor:
        return self.states(x, adj=adj, mask=mask)
