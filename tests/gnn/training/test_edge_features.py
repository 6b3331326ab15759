"""Graphs that differ only in their edges' features."""

import pytest
import torch
from torch_geometric.data import Data
from torch_geometric.nn import GINEConv

import gnn

ARCS = torch.tensor([[0, 1, 1, 2], [1, 0, 2, 1]])
DATA = [
    Data(torch.ones(3, 1), ARCS, torch.eye(2)[[0, 0, i % 2, i % 2]], y=torch.tensor([i % 2]))
    for i in range(8)
]
BRIEF = {
    "epochs": 3,
    "steps_per_epoch": 20,
    "folds": 2,
    "repeats": 1,
    "group": "none",
    "rounds": 1,
    "engine": "torch",
}


def own(in_features, edge_features):
    update = torch.nn.Sequential(torch.nn.Linear(in_features, 8), torch.nn.Tanh())
    return GINEConv(update, edge_dim=edge_features)


@pytest.mark.parametrize("edge_attr", [None, "edge_attr"])
def test_models_that_read_edges_get_them_and_the_others_are_named(edge_attr, tmp_path, caplog):
    models = ["gine", own, "gin-eps"]
    report = gnn.cross_validate(DATA, models, edge_attr=edge_attr, out=tmp_path, **BRIEF)
    assert [(each.mean, each.train_bound) for each in report.results] == [
        (1, 1),
        (1, None),
        (0.5, 0.5),
    ]
    assert "go unused by gin-eps;" in caplog.text
    predictor = gnn.load_predictor(tmp_path, "gine")
    assert predictor.predict(DATA, edge_attr=edge_attr).tolist() == [0, 1] * 4
