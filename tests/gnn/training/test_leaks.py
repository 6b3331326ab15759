"""Training gives tied graphs one prediction, so no accuracy can pass its ceiling, leak or no leak.

The real check is that the trained network, run per node, gives tied graphs the same scores.
"""

import networkx as nx
import numpy as np
import pytest
import torch

import gnn
import wl
from gnn.aggregators import Sum
from gnn.data.batch import GraphBatch

BASES = [nx.house_graph(), nx.bull_graph(), nx.lollipop_graph(3, 2), nx.diamond_graph()]


def two_covers(base):
    """Two copies of `base`, and its bipartite double cover, which 1-WL ties with them."""
    return [wl.families.lift(base, [order] * base.number_of_edges()) for order in ([0, 1], [1, 0])]


GRAPHS = wl.as_graphs([graph for base in BASES for graph in two_covers(base)])
CLASSES = [0, 0, 1, 1, 0, 1, 0, 1]  # so the ceiling is 6 of 8


def largest_gap_between_tied_graphs(model, engine):
    """After training, as a share of the largest gap between any two graphs."""
    schedule = {"epochs": 2, "steps_per_epoch": 10, "hidden": 8, "rounds": 2, "engine": engine}
    report = gnn.cross_validate(
        GRAPHS, model, targets=CLASSES, features="degree", protocol="whole-set", **schedule
    )
    (result,) = report.results
    assert result.train_bound <= 0.75
    encoded = result.predictor.encoding.encode(GRAPHS)
    network = gnn.build(model, encoded.in_features, 2, hidden=8, rounds=2).double().eval()
    (member,) = result.predictor.members
    network.load_state_dict({name: torch.tensor(value) for name, value in member.weights.items()})
    scores = network(**vars(GraphBatch.of(encoded))).detach().numpy()
    return np.abs(scores[::2] - scores[1::2]).max() / np.ptp(scores, axis=0).max()


@pytest.mark.parametrize(
    ("model", "engine"),
    [
        *((model, "auto") for model, spec in gnn.MODELS.items() if spec.per_colour),
        ("gin-0", "per-node"),
    ],
)
def test_a_trained_network_gives_tied_graphs_the_same_scores(model, engine):
    assert largest_gap_between_tied_graphs(model, engine) < 1e-10


@pytest.mark.parametrize("engine", ["compiled", "per-node"])
def test_a_leaky_model_stays_under_its_ceiling_and_fails_this_check(engine, monkeypatch):
    honest = Sum.forward

    def counts_triangles_too(self, x, edge_index, centres=None, multiplicity=None):
        total = honest(self, x, edge_index, centres, multiplicity)
        if len(total) != len(x):  # the readout
            return total
        adjacency = x.new_zeros(len(x), len(x)).index_put(tuple(edge_index), x.new_ones(()))
        return total + 1e-3 * adjacency.matrix_power(3).diagonal()[:, None]

    monkeypatch.setattr(Sum, "forward", counts_triangles_too)
    assert largest_gap_between_tied_graphs("gin-0", engine) > 1e-6
