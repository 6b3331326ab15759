"""Small data and short schedules for the training tests."""

import networkx as nx
import numpy as np

import wl
from gnn.objectives.classes import Accuracy
from gnn.objectives.folds import assign_folds as objective_folds
from gnn.training.folders.manifest import StoredRun

SCHEDULE = {"epochs": 3, "steps_per_epoch": 2, "engine": "torch"}  # all that a user's model takes
SHORT = SCHEDULE | {"hidden": 4, "rounds": 2}
QUICK = SHORT | {"folds": 3, "repeats": 1}


def assign_folds(targets, folds=10, seed=0):
    objective, codes = Accuracy.fit(targets)
    return objective_folds(objective, codes, folds, seed)


def checkpoint(folder, task):
    return StoredRun.read(folder).folder.checkpoint(task)


def labelled(graph, labels):
    nx.set_node_attributes(graph, dict(zip(graph, labels, strict=True)), "label")
    return graph


def noisy_graphs(count=30, classes=2, seed=0, nodes=(4, 9)):
    """Labelled graphs whose class sets their density, with overlap between the classes."""
    random = np.random.default_rng(seed)
    targets = np.arange(count) % classes
    graphs = []
    for target in targets:
        size = int(random.integers(*nodes))
        graph = nx.gnp_random_graph(size, 0.25 + 0.2 * target, seed=int(random.integers(2**31)))
        graphs.append(labelled(graph, random.choice(["C", "N"], size).tolist()))
    return wl.as_graphs(graphs, node_attr="label").with_targets(targets)


def numbers(report):
    """All that two runs must share to count as the same, down to the last bit of each weight."""
    found = [report.assignment.tolist()]
    for result in report.results:
        found.append(result.as_dict() | {"core_seconds": None})
        if result.curves:
            found.append([curve.tobytes() for curve in vars(result.curves).values()])
        found += [
            {name: array.tobytes() for name, array in member.weights.items()}
            for member in result.predictor.members
        ]
    return found


OWN_MODEL = """
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, in_features):
        super().__init__()
        self.mlp = nn.Sequential(nn.Linear(in_features, 6), nn.ReLU(), nn.Dropout(0.2))

    def forward(self, x, edge_index):
        return self.mlp(x.index_add(0, edge_index[1], x[edge_index[0]]))
"""
