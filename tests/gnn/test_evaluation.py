"""The network that is scored is the one that was trained, and the one that predicts."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
import torch
from torch import nn
from torch_geometric.nn import GraphConv, LayerNorm

import gnn
import wl
from gnn.data.batch import GraphBatch
from gnn.engines import make_engine
from gnn.learners.examples import WholeGraphs
from gnn.learners.registry import learner_for
from gnn.learners.settings import Settings
from gnn.learners.workspace import Workspace
from gnn.models.transforms import Collator
from gnn.objectives.classes import Accuracy
from tests.gnn.training.samples import noisy_graphs
from wl.features import Encoding
from wl.inputs import EncodedGraphs

FIT = {"protocol": "whole-set", "epochs": 2, "steps_per_epoch": 20}


def marked_cycles():
    """Only two kinds of node, so that many columns have almost no variance."""
    split = [nx.disjoint_union_all([nx.cycle_graph(3)] * k) for k in (2, 3, 4)]
    graphs = [each for many in split for each in (many, nx.cycle_graph(len(many)))]
    for graph in graphs:
        nx.set_node_attributes(graph, nx.triangles(graph), "triangles")
    return wl.as_graphs(graphs * 2, node_attr="triangles").with_targets([0, 1] * 6)


class Normalised(nn.Module):
    def __init__(self, width, norm=nn.BatchNorm1d):
        super().__init__()
        self.layers = nn.ModuleList(GraphConv(16 if k else width, 16) for k in range(6))
        self.norms = nn.ModuleList(norm(16) for _ in self.layers)

    def forward(self, x, edge_index):
        for layer, norm in zip(self.layers, self.norms, strict=True):
            x = norm(layer(x, edge_index)).relu()
        return x


@pytest.mark.parametrize(
    ("model", "engine", "seeds"),
    [
        ("gin-0", "compiled", 8),
        ("gin-0", "torch", 2),
        ("gin-0", "per-node", 2),
        (Normalised, "auto", 2),
    ],
)
def test_a_fit_on_two_kinds_of_node_holds_in_evaluation(model, engine, seeds):
    graphs = marked_cycles()
    for seed in range(seeds):
        fitted = gnn.GraphClassifier(model, epochs=1, engine=engine, random_state=seed).fit(graphs)
        assert fitted.result_.mean == fitted.score(graphs, graphs.targets) == 1


@pytest.mark.parametrize("engine", ["compiled", "torch", "per-node"])
def test_measured_statistics_give_the_scores_of_training_mode(engine):
    torch.manual_seed(0)
    model, encoded = gnn.build("gin-eps", 2, 2).double(), EncodedGraphs.one_hot(noisy_graphs(), 2)
    expected = model(**vars(GraphBatch.of(encoded))).detach().numpy()
    running = make_engine(model, encoded, engine)
    running.measure_statistics(np.arange(30))
    assert running.scores(np.arange(5)) == pytest.approx(expected[:5])


@pytest.mark.parametrize("engine", ["compiled", "per-node"])
def test_where_all_nodes_are_alike_rounding_is_not_amplified(engine):
    sizes = np.arange(3, 15)
    cycles = list(map(nx.cycle_graph, sizes))
    fitted = gnn.GraphRegressor("gin-0", epochs=3, engine=engine).fit(cycles, sizes * 1.5)
    errors = fitted.predict(cycles) - sizes * 1.5
    assert np.sqrt(np.mean(errors**2)) == pytest.approx(fitted.result_.mean, abs=1e-3)
    assert fitted.result_.mean < np.std(sizes * 1.5) / 2


@pytest.mark.parametrize(
    "model",
    [
        "gin-0",
        Normalised,
        lambda width: Normalised(width, lambda n: nn.BatchNorm1d(n, track_running_stats=False)),
        lambda width: Normalised(width, LayerNorm),  # over the whole batch, as it is called here
    ],
)
def test_a_graph_is_predicted_as_it_was_scored_whatever_comes_with_it(model):
    graphs = noisy_graphs(12)
    targets = np.arange(12) / 7
    (result,) = gnn.cross_validate(graphs, model, targets=targets, **FIT | {"epochs": 1}).results
    together = result.predictor.predict(graphs)
    assert np.sqrt(np.mean((together - targets) ** 2)) == pytest.approx(result.mean, abs=1e-4)
    assert result.predictor.predict(graphs[3:5]) == pytest.approx(together[3:5], abs=1e-4)


@pytest.mark.parametrize("model", ["gin-0", Normalised])
def test_a_node_is_predicted_alike_without_the_other_components(model):
    parts = [nx.star_graph(5), nx.path_graph(6), nx.complete_graph(4)]
    whole = nx.disjoint_union_all(parts)
    options = {"node_target": [v % 2 for v in whole], "protocol": "whole-set", "epochs": 5}
    predictor = gnn.cross_validate(whole, model, **options).results[0].predictor
    alone = np.vstack([predictor.probabilities(part) for part in parts])
    assert alone == pytest.approx(predictor.probabilities(whole), abs=1e-4)


def test_a_frozen_batch_norm_keeps_its_statistics():
    class Frozen(nn.BatchNorm1d):
        def train(self, mode=True):
            return super().train(False)

    report = gnn.cross_validate(noisy_graphs(12), lambda width: Normalised(width, Frozen), **FIT)
    (network,) = report.results[0].predictor.networks()
    assert all(not x.running_mean.any() for x in network.modules() if isinstance(x, Frozen))


@pytest.mark.parametrize(("factor", "offset"), [(1e-12, 0), (1e-60, 0), (0.3, -2.5e7)])
def test_predictions_do_not_depend_on_the_unit_of_the_targets(factor, offset):
    graphs, targets = noisy_graphs(12), np.sqrt(np.arange(12))
    plain, other = (
        gnn.cross_validate(graphs, "gin-0", targets=values, metric="rmse", **FIT).results[0]
        for values in (targets, targets * factor + offset)
    )
    expected = pytest.approx(plain.predictor.predict(graphs), abs=1e-4)
    assert (other.predictor.predict(graphs) - offset) / factor == expected
    (network,) = other.predictor.networks()
    batch = GraphBatch.of(other.predictor.encoding.encode(graphs), dtype=torch.float32)
    assert (network(**vars(batch)).detach().double().numpy().ravel() - offset) / factor == expected


def test_a_fit_on_the_cpu_seeds_no_gpu_and_leaves_the_generator(monkeypatch):
    seeded, before = [], torch.get_rng_state()
    for name in ("manual_seed", "manual_seed_all"):
        monkeypatch.setattr(torch.cuda, name, seeded.append)
    gnn.cross_validate(noisy_graphs(12), "gin-0", engine="torch", **FIT | {"steps_per_epoch": 1})
    assert not seeded
    assert torch.equal(torch.get_rng_state(), before)


class Elsewhere(torch.Tensor):
    """Stands in for a tensor on another device."""

    device = torch.device("meta")

    def cpu(self):
        return self.as_subclass(torch.Tensor)


def test_a_transform_runs_on_the_cpu_and_its_result_is_moved():
    def transform(data):
        assert data.x.device.type == "cpu"
        data.extra = torch.ones(data.num_nodes)
        return data

    batch = GraphBatch.of(EncodedGraphs.one_hot(noisy_graphs(3), 2))
    data = Collator(transform)(replace(batch, x=batch.x.as_subclass(Elsewhere)))
    assert {each.device.type for each in (data.x, data.edge_index, data.extra)} == {"meta"}


def test_in_an_early_run_folder_only_gine_reads_edge_labels():
    ring = nx.cycle_graph(4)
    nx.set_edge_attributes(ring, {edge: sum(edge) for edge in ring.edges}, "kind")
    graphs = wl.as_graphs([ring], edge_attr="kind")
    encoding = Encoding.fit(graphs, "constant", edges=True)
    for early, widths in ((True, [3, 0]), (False, [3, 3])):
        workspace = Workspace(graphs, encoding, WholeGraphs(), Accuracy(), early_format=early)
        networks = [learner_for(name).network(Settings(), workspace) for name in ("gine", "ppgn")]
        assert [network.edge_features for network in networks] == widths
