"""The options that a data set gets unless others are given. They follow the data, not its name."""

import math
from collections.abc import Mapping
from typing import Any

from gnn.generated import is_hubs
from wl.features import default_features, is_molecules
from wl.graphs import Graphs

_EGO_NETWORKS = {"features": "degree", "readout": "mean", "hidden": 64}
_THREADS = {"features": "constant", "readout": "mean", "hidden": 64}
# The paper's social sets, by their graphs and nodes. The other four take the general defaults.
_PAPER_SETS = {
    (1_000, 19_773): _EGO_NETWORKS,  # IMDB-BINARY
    (1_500, 19_502): _EGO_NETWORKS,  # IMDB-MULTI
    (5_000, 372_474): _EGO_NETWORKS,  # COLLAB
    (2_000, 859_254): _THREADS,  # REDDIT-BINARY
    (4_999, 2_542_071): _THREADS,  # REDDIT-MULTI-5K
}
_NODE_TOLERANCE = 1e-4  # some copies of a set lack its few isolated nodes
# Chosen on the validation parts of the scaffold splits of ESOL, FreeSolv and BBBP.
_MOLECULES = {
    "model": "gine",
    "features": "label",
    "hidden": 64,
    "readout": "mean",
    "dropout": 0.0,
    "epochs": 100,
    "learning_rate": 0.005,
}
ALL_NODES = 1_000_000  # as a batch size: an epoch is one step on all the training nodes
_NODES = {"rounds": 2, "epochs": 200, "steps_per_epoch": 1, "batch_size": ALL_NODES}


def defaults_for(graphs: Graphs, unit: str = "graph") -> Mapping[str, Any]:
    """Always `features`, and whichever of `model` and the settings differ from the general ones.

    >>> import gnn
    >>> defaults_for(gnn.generated.hubs(2))
    {'features': 'constant'}
    """
    if unit == "node":
        return {"features": default_features(graphs), **_NODES}
    if is_molecules(graphs):
        return {**_MOLECULES, "steps_per_epoch": max(50, len(graphs) // 40)}
    count, nodes = graphs.drawn_from or (len(graphs), graphs.num_nodes)
    for (its_count, its_nodes), defaults in _PAPER_SETS.items():
        if count == its_count and math.isclose(nodes, its_nodes, rel_tol=_NODE_TOLERANCE):
            return defaults
    return {"features": "constant" if is_hubs(graphs) else default_features(graphs)}
