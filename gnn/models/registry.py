"""The built-in models by name, each with the exact test that bounds it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from types import MappingProxyType

from gnn.aggregators import LSTM, Aggregator, Attention, Max, Mean, Sum
from gnn.models.gine import GineLayer, GineNetwork
from gnn.models.layers import ApartLayer, EdgelessLayer, MergedLayer, graphsage_layer
from gnn.models.local import LocalFolkloreLayer, LocalLayer
from gnn.models.network import POOLS, GraphNetwork, LayerFactory
from gnn.models.pairs import PairNetwork
from gnn.models.perceptron import Perceptron
from gnn.models.ppgn import FolkloreLayer, FolkloreNetwork
from gnn.models.spd_gnn import DistanceLayer, DistanceNetwork
from gnn.models.subgraph_gnn import SubgraphLayer, SubgraphNetwork
from wl.errors import InputError, require_choice


@dataclass(frozen=True)
class ModelSpec:
    """How to build a model, and what is known of it.

    `rule` names the exact test that bounds it, if one does. `per_colour` says that nodes of one
    colour under that test have one state, so that training needs only a row for each colour.
    With `edge_features` the model reads edge labels, and so does its test; its layer then takes
    their width under that name.
    """

    rule: str | None
    layer: LayerFactory
    reads_edges: bool = True
    network: type[GraphNetwork] = GraphNetwork
    per_colour: bool = False
    edge_features: bool = False


def _merged(
    aggregator: type[Aggregator], depth: int, *, normalised: bool = True, learn_eps: bool = False
) -> LayerFactory:
    return lambda width, hidden: MergedLayer(
        aggregator(), Perceptron(width, hidden, depth, normalised), learn_eps
    )


def _apart(aggregator: Callable[[int], Aggregator]) -> LayerFactory:
    return lambda width, hidden: ApartLayer(aggregator(width), Perceptron(2 * width, hidden, 2))


def _on_pairs(rule: str, layer: LayerFactory, network: type[GraphNetwork]) -> ModelSpec:
    return ModelSpec(rule, layer, network=network, edge_features=True)


MODELS: Mapping[str, ModelSpec] = MappingProxyType(
    {
        "gin-0": ModelSpec("sum-merged", _merged(Sum, 2), per_colour=True),
        "gin-eps": ModelSpec("1-wl", _merged(Sum, 2, learn_eps=True), per_colour=True),
        "sum-1-layer": ModelSpec("sum-merged", _merged(Sum, 1), per_colour=True),
        "mean-mlp": ModelSpec("mean-merged", _merged(Mean, 2), per_colour=True),
        "mean-1-layer": ModelSpec("mean-merged", _merged(Mean, 1), per_colour=True),
        "max-mlp": ModelSpec("max-merged", _merged(Max, 2), per_colour=True),
        "max-1-layer": ModelSpec("max-merged", _merged(Max, 1), per_colour=True),
        "gcn": ModelSpec("mean-merged", _merged(Mean, 1, normalised=False), per_colour=True),
        "graphsage": ModelSpec("max", graphsage_layer, per_colour=True),
        "attention": ModelSpec("mean", _apart(Attention), per_colour=True),
        "lstm": ModelSpec(None, _apart(LSTM)),
        "no-edges": ModelSpec(None, EdgelessLayer, reads_edges=False, per_colour=True),
        "gine": ModelSpec(
            "1-wl", GineLayer, network=GineNetwork, per_colour=True, edge_features=True
        ),
        "spd-gnn": _on_pairs("spd-wl", DistanceLayer, DistanceNetwork),
        "subgraph-gnn": _on_pairs("subgraph-wl", SubgraphLayer, SubgraphNetwork),
        "local-2-gnn": _on_pairs("local-2-wl", LocalLayer, PairNetwork),
        "local-2-fgnn": _on_pairs("local-2-fwl", LocalFolkloreLayer, PairNetwork),
        "ppgn": _on_pairs("2-fwl", FolkloreLayer, FolkloreNetwork),
    }
)


def build(
    name: str,
    in_features: int,
    num_classes: int,
    *,
    hidden: int = 32,
    rounds: int = 4,
    readout: str = "sum",
    dropout: float = 0.0,
    edge_features: int = 0,
) -> GraphNetwork:
    """Make a built-in network, with fresh weights.

    Args:
        name: One of `gnn.MODELS`.
        in_features, num_classes: The width of a node's features, and of a graph's scores.
        hidden: The width of a layer.
        rounds: The rounds of message passing. Four are the paper's five layers.
        readout: How nodes are pooled: `sum`, `mean` or `max`.
        dropout: The share of each layer's scores that training drops.
        edge_features: The width of `edge_attr`. A model that reads no edge labels ignores it.

    Returns:
        A plain torch module.

    >>> import torch
    >>> model = build("gin-eps", in_features=7, num_classes=2).eval()
    >>> model(torch.eye(7)[:3], torch.tensor([[0, 1], [1, 0]])).shape
    torch.Size([1, 2])
    """
    require_choice("model", name, MODELS)
    require_choice("readout", readout, POOLS)
    for option, value, least in (
        ("in_features", in_features, 1),
        ("num_classes", num_classes, 1),
        ("hidden", hidden, 1),
        ("rounds", rounds, 0),
        ("edge_features", edge_features, 0),
    ):
        if not isinstance(value, Integral) or value < least:
            raise InputError(f"{option} is {value!r}; expected a whole number from {least} up")
    if not 0 <= dropout < 1:
        raise InputError(f"dropout is {dropout}; expected at least 0 and below 1")
    spec = MODELS[name]
    return spec.network(
        name,
        partial(spec.layer, edge_features=edge_features) if spec.edge_features else spec.layer,
        in_features,
        num_classes,
        hidden=hidden,
        rounds=rounds,
        readout=readout,
        dropout=dropout,
        edge_features=edge_features if spec.edge_features else 0,
    )
