"""What the atlas holds. Options that are not named are PyG's defaults."""

from functools import partial
from typing import Any

import torch
from torch import nn

from expressivity.auditing.atlas.decoders import DECODERS
from expressivity.auditing.atlas.networks import (
    EDGE_LABELS,
    HIDDEN,
    LAYERS,
    Convolution,
    aggregation,
    mlp,
)
from expressivity.auditing.examples import GINWithTriangles
from gnn.baselines.registry import build_baseline
from gnn.models import build
from gnn.models.factories import Factory

_DEGREES = torch.tensor([1, 2, 4, 4, 2, 1])
_SCALERS = ["identity", "amplification", "attenuation"]
_EDGES = "x edge_index edge_attr"
_TYPES = "x edge_index edge_type"
_DENSE = "x adj mask"


def _with(**options: Any) -> Any:
    return lambda kind, width: kind(width, HIDDEN, **options)


def _four_heads(kind: Any, width: int) -> Any:
    return kind(width, HIDDEN // 4, heads=4)


def _same_width(kind: str, *arguments: Any, inputs: str = "x edge_index") -> Convolution:
    return Convolution(kind, lambda kind, _: kind(*arguments), inputs, keeps_width=True)


def _graph_conv(width: int) -> nn.Module:
    return Convolution("GraphConv").layer(width)


def _heat(kind: Any, width: int) -> Any:
    return kind(width, HIDDEN, 1, EDGE_LABELS, 4, EDGE_LABELS, 4)


_CONVOLUTIONS = {
    "gin-0": Convolution("GINConv", lambda kind, width: kind(mlp(width))),
    "gin-eps": Convolution("GINConv", lambda kind, width: kind(mlp(width), train_eps=True)),
    "gcn": Convolution("GCNConv"),
    "sage-mean": Convolution("SAGEConv"),
    "sage-max": Convolution("SAGEConv", _with(aggr="max")),
    "graph-conv": Convolution("GraphConv"),
    "gat": Convolution("GATConv", _four_heads),
    "gat-v2": Convolution("GATv2Conv", _four_heads),
    "transformer": Convolution("TransformerConv", _four_heads),
    "pna": Convolution(
        "PNAConv", _with(aggregators=["mean", "min", "max", "std"], scalers=_SCALERS, deg=_DEGREES)
    ),
    "cheb": Convolution("ChebConv", _with(K=2)),
    "sg": Convolution("SGConv", _with(K=2)),
    "tag": Convolution("TAGConv", _with(K=2)),
    "edge-conv": Convolution("EdgeConv", lambda kind, width: kind(mlp(2 * width))),
    "gated-graph": Convolution("GatedGraphConv", lambda kind, _: kind(HIDDEN, 1)),
    "res-gated": Convolution("ResGatedGraphConv"),
    "agnn": _same_width("AGNNConv"),
    "anti-symmetric": _same_width("AntiSymmetricConv", HIDDEN),
    "appnp": _same_width("APPNP", 2, 0.1),
    "arma": Convolution("ARMAConv"),
    "cluster-gcn": Convolution("ClusterGCNConv"),
    "dir-gnn": Convolution("DirGNNConv", lambda kind, width: kind(_graph_conv(width))),
    "dna": _same_width("DNAConv", HIDDEN, inputs="history edge_index"),
    "eg": Convolution("EGConv"),
    "fa": _same_width("FAConv", HIDDEN, inputs="x x_0 edge_index"),
    "feast": Convolution("FeaStConv", _with(heads=4)),
    "film": Convolution("FiLMConv"),
    "gcn2": _same_width("GCN2Conv", HIDDEN, 0.1, inputs="x x_0 edge_index"),
    "gen": Convolution("GENConv"),
    "general": Convolution("GeneralConv"),
    "gps": Convolution(
        "GPSConv", lambda kind, width: kind(width, _graph_conv(width)), "x edge_index batch", True
    ),
    "le": Convolution("LEConv"),
    "lg": _same_width("LGConv"),
    "mf": Convolution("MFConv"),
    "mix-hop": Convolution(
        "MixHopConv", lambda kind, width: kind(width, HIDDEN // 4, powers=[0, 1, 2, 3])
    ),
    "simple": _same_width("SimpleConv"),
    "ssg": Convolution("SSGConv", _with(alpha=0.1)),
    "super-gat": Convolution("SuperGATConv", _four_heads),
    "wl-continuous": _same_width("WLConvContinuous"),
    "cg": _same_width("CGConv", HIDDEN, EDGE_LABELS, inputs=_EDGES),
    "gine": Convolution(
        "GINEConv", lambda kind, width: kind(mlp(width), edge_dim=EDGE_LABELS), _EDGES
    ),
    "gmm": Convolution("GMMConv", _with(dim=EDGE_LABELS, kernel_size=2), _EDGES),
    "heat": Convolution("HEATConv", _heat, "x edge_index node_type edge_type edge_attr"),
    "nn": Convolution(
        "NNConv", lambda kind, width: kind(width, HIDDEN, mlp(EDGE_LABELS, width * HIDDEN)), _EDGES
    ),
    "pdn": Convolution("PDNConv", _with(edge_dim=EDGE_LABELS, hidden_channels=HIDDEN), _EDGES),
    "rgat": Convolution("RGATConv", _with(num_relations=EDGE_LABELS), _TYPES),
    "rgcn": Convolution("RGCNConv", _with(num_relations=EDGE_LABELS), _TYPES),
    "fast-rgcn": Convolution("FastRGCNConv", _with(num_relations=EDGE_LABELS), _TYPES),
    "signed": Convolution(
        "SignedConv",
        lambda kind, width: kind(width, HIDDEN // 2, first_aggr=True),
        "x positive negative",
    ),
    "dense-gat": Convolution("DenseGATConv", _four_heads, _DENSE),
    "dense-gcn": Convolution("DenseGCNConv", inputs=_DENSE),
    "dense-gin": Convolution("DenseGINConv", lambda kind, width: kind(mlp(width)), _DENSE),
    "dense-graph-conv": Convolution("DenseGraphConv", inputs=_DENSE),
    "dense-sage": Convolution("DenseSAGEConv", inputs=_DENSE),
}

_AGGREGATIONS = {
    "sum": aggregation("SumAggregation"),
    "mean": aggregation("MeanAggregation"),
    "max": aggregation("MaxAggregation"),
    "min": aggregation("MinAggregation"),
    "mul": aggregation("MulAggregation"),
    "var": aggregation("VarAggregation"),
    "std": aggregation("StdAggregation"),
    "softmax": aggregation("SoftmaxAggregation", lambda kind: kind(learn=True)),
    "power-mean": aggregation("PowerMeanAggregation", lambda kind: kind(learn=True)),
    "median": aggregation("MedianAggregation"),
    "quantile": aggregation("QuantileAggregation", lambda kind: kind(0.25)),
    "variance-preserving": aggregation("VariancePreservingAggregation"),
    "multi": aggregation("MultiAggregation", lambda kind: kind(["mean", "max", "std"]), 3),
    "degree-scaler": aggregation(
        "DegreeScalerAggregation", lambda kind: kind(["mean"], _SCALERS, _DEGREES), 3
    ),
    "attentional": aggregation("AttentionalAggregation", lambda kind: kind(mlp(HIDDEN, 1))),
    "deep-sets": aggregation("DeepSetsAggregation", lambda kind: kind(mlp(HIDDEN), mlp(HIDDEN))),
    "set2set": aggregation("Set2Set", lambda kind: kind(HIDDEN, 2), 2),
    "set-transformer": aggregation("SetTransformerAggregation", lambda kind: kind(HIDDEN)),
    "multiset-transformer": aggregation("GraphMultisetTransformer", lambda kind: kind(HIDDEN, 2)),
    "equilibrium": aggregation("EquilibriumAggregation", lambda kind: kind(HIDDEN, HIDDEN, [8])),
    "sort": aggregation("SortAggregation", lambda kind: kind(4), 4),
    "lstm": aggregation("LSTMAggregation", lambda kind: kind(HIDDEN, HIDDEN)),
    "gru": aggregation("GRUAggregation", lambda kind: kind(HIDDEN, HIDDEN)),
    "lcm": aggregation("LCMAggregation", lambda kind: kind(HIDDEN, HIDDEN)),
    "mlp": aggregation("MLPAggregation", lambda kind: kind(HIDDEN, HIDDEN, 4, num_layers=1)),
    "patch-transformer": aggregation(
        "PatchTransformerAggregation", lambda kind: kind(HIDDEN, HIDDEN, 2, HIDDEN)
    ),
}

ENTRIES: dict[str, Factory] = {
    **_CONVOLUTIONS,
    **{f"aggr-{name}": entry for name, entry in _AGGREGATIONS.items()},
    "gin-triangles": partial(GINWithTriangles, rounds=LAYERS),
    "ppgn": partial(build, "ppgn", num_classes=8, rounds=LAYERS),
    **{
        name: partial(build_baseline, name, outputs=8, rounds=LAYERS)
        for name in ("dcnn", "patchy-san", "dgcnn")
    },
    **DECODERS,
}

# The other convolutions of `torch_geometric.nn`, by the reason that they have no verdict.
LEFT_OUT = {
    "they take a heterogeneous graph, so audit them with an example of yours": (
        "HANConv",
        "HGTConv",
        "HeteroConv",
    ),
    "it takes a hypergraph": ("HypergraphConv",),
    "it takes the edges of a triangle mesh": ("MeshCNNConv",),
    "they take points and no edges": ("DynamicEdgeConv", "GravNetConv", "XConv"),
    "they need each node's position in space, which a graph does not give": (
        "PPFConv",
        "PointGNNConv",
        "PointNetConv",
        "PointTransformerConv",
    ),
    "they run only on a GPU, with a library of their own": (
        "CuGraphGATConv",
        "CuGraphRGCNConv",
        "CuGraphSAGEConv",
        "FusedGATConv",
    ),
    "they need a compiled extension that PyG does not install": ("PANConv", "SplineConv"),
    "it returns colour numbers, from a table that it keeps between calls": ("WLConv",),
}
