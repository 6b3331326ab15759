"""Users' models that would otherwise give a wrong result without a word."""

import random

import networkx as nx
import numpy as np
import pytest
import torch
from torch_geometric.data import Data
from torch_geometric.nn import GCNConv, GraphConv
from torch_geometric.transforms import VirtualNode

import gnn
import wl
from tests.gnn.training.samples import OWN_MODEL, QUICK, noisy_graphs

BRIEF = {"epochs": 1, "steps_per_epoch": 1, "folds": 2, "repeats": 1}


def test_a_layer_that_caches_its_edges_is_refused():
    with pytest.raises(wl.InputError, match="cached=True"):
        gnn.cross_validate(noisy_graphs(), lambda width: GCNConv(width, 4, cached=True), **BRIEF)


def test_a_redefined_factory_does_not_get_the_old_results(tmp_path):
    def factory(width):
        return GraphConv(width, 4)

    first = gnn.cross_validate(noisy_graphs(), factory, out=tmp_path, **BRIEF)
    again = gnn.cross_validate(noisy_graphs(), factory, out=tmp_path, **BRIEF)
    assert again.as_dict() == first.as_dict()

    def factory(width):
        return GraphConv(width, 4, aggr="mean")

    with pytest.raises(wl.InputError, match="checksum"):
        gnn.cross_validate(noisy_graphs(), factory, out=tmp_path, **BRIEF)


def test_the_seed_reaches_numpys_and_pythons_generators():
    class Noisy(torch.nn.Linear):
        def forward(self, x, edge_index):
            return super().forward(x + np.random.rand() + random.random())  # noqa: NPY002

    def losses():
        report = gnn.cross_validate(noisy_graphs(), lambda width: Noisy(width, 4), **BRIEF)
        return report.best.curves.loss.tolist()

    assert losses() == losses()


def test_a_model_that_prints_leaves_the_json_whole(cli, tmp_path):
    (tmp_path / "loud.py").write_text(OWN_MODEL.replace("return self", "return print(1) or self"))
    options = [
        "--epochs=1",
        "--steps-per-epoch=1",
        "--protocol=whole-set",
        "--out",
        tmp_path / "run",
    ]
    model = ["--model", f"{tmp_path / 'loud.py'}:Net"]
    trained = cli("train", "HUBS", *model, *options, "--json")
    assert len(trained.json["results"]) == 1
    assert (
        len(cli("predict", tmp_path / "run", "HUBS", *model, "--json").json["predictions"]) == 200
    )


def test_trained_networks_take_the_one_hot_rows_that_they_were_given():
    edge_index = torch.tensor([[0, 1], [1, 0]])
    data = [Data(torch.eye(4)[[0, 1 + 2 * (i % 2)]], edge_index) for i in range(12)]
    with torch.no_grad():  # training turns gradients on for itself
        options = QUICK | {"targets": [0, 1] * 6, "protocol": "paper"}
        predictor = gnn.cross_validate(data, **options)["gin-0"].predictor
        direct = [network(data[0].x, edge_index).softmax(1) for network in predictor.networks()]
    assert predictor.probabilities(data[:1]) == pytest.approx(sum(direct).numpy() / 3, abs=1e-6)


TRANSFORM = """
import torch


def triangles(data):
    adjacency = torch.zeros(data.num_nodes, data.num_nodes)
    adjacency[tuple(data.edge_index)] = 1
    data.x = torch.cat([data.x, adjacency.matrix_power(3).diag()[:, None]], dim=1)
    return data
"""


def cycles_and_triangles():
    """Within each size, 1-WL ties the two classes."""
    split = [nx.disjoint_union_all([nx.cycle_graph(3)] * k) for k in (2, 3, 4)]
    graphs = [each for many in split for each in (many, nx.cycle_graph(len(many)))]
    return wl.as_graphs(graphs * 2).with_targets([0, 1] * 6)


@pytest.mark.parametrize("model", ["gin-0", lambda width: GraphConv(width, 4)])
def test_a_transform_is_part_of_the_model_in_training_and_prediction(model, tmp_path):
    (tmp_path / "steps.py").write_text(TRANSFORM)
    graphs, transform = cycles_and_triangles(), f"{tmp_path / 'steps.py'}:triangles"
    options = {"epochs": 6, "steps_per_epoch": 5, "folds": 2, "repeats": 1, "out": tmp_path / "run"}
    (result,) = gnn.cross_validate(graphs, model, transform=transform, **options).results
    assert result.mean == 1
    factory = model if callable(model) else None
    predictor = gnn.load_predictor(tmp_path / "run", factory=factory, transform=transform)
    assert list(predictor.predict(graphs)) == [0, 1] * 6

    (tmp_path / "steps.py").write_text(TRANSFORM.replace("power(3)", "power(4)"))
    with pytest.raises(wl.InputError, match="checksum"):
        gnn.cross_validate(graphs, model, transform=transform, **options)


def test_on_nodes_a_layer_may_cache_its_edges_and_a_virtual_node_gets_no_score():
    graph = nx.karate_club_graph()
    clubs = [club for _, club in graph.nodes(data="club")]

    def scores(cached):
        (result,) = gnn.cross_validate(
            graph,
            lambda width: GCNConv(width, 4, cached=cached),
            node_target=clubs,
            transform=VirtualNode(),
            epochs=3,
            folds=2,
            repeats=1,
        ).results
        return np.vstack([result.predictor.probabilities(x) for x in (graph, nx.path_graph(5))])

    assert scores(True).shape == (34 + 5, 2)
    assert scores(True) == pytest.approx(scores(False))


def test_a_built_in_model_scores_nodes_behind_a_transform(tmp_path):
    (tmp_path / "steps.py").write_text(TRANSFORM)
    graph = nx.disjoint_union_all(map(nx.cycle_graph, (3, 3, 6)))
    options = {"node_target": [0] * 6 + [1] * 6, "epochs": 30, "folds": 2, "repeats": 1}
    report = gnn.cross_validate(graph, transform=f"{tmp_path / 'steps.py'}:triangles", **options)
    assert report.results[0].mean == 1
