import dataclasses
from collections import Counter, defaultdict

import networkx as nx
import numpy as np
import pytest
import torch

import gnn
import wl
from gnn.engines import make_engine
from gnn.engines.autograd import NodeEngine
from gnn.learners.record import Record
from gnn.learners.registry import LEARNERS
from gnn.learners.settings import Settings
from gnn.learners.workspace import Workspace
from gnn.objectives.classes import Accuracy
from gnn.training.protocols import Design, published
from gnn.training.search import Search
from tests.gnn.training.samples import QUICK, SHORT, checkpoint, noisy_graphs, numbers

GRAPHS = noisy_graphs()


def plain_predictions(predictor, network, graphs):
    """From the per-node path in float64, graph by graph, with no notion of ties."""
    engine = make_engine(network.double(), predictor.encoding.encode(graphs), "per-node")
    return engine.scores(np.arange(len(graphs))).argmax(axis=1)


def test_the_papers_rule_averages_the_curves_before_it_takes_the_peak():
    class GivenCurves:
        def finish(self, tasks):
            curves = np.array([[1.0, 0.0], [0.0, 1.0]])
            return [
                [Record(done=2, total=2, engine="", curves={"scored": row, "training": row})]
                for row in curves
            ]

    search = Search("gin-0", "", LEARNERS["gin-0"], (Settings(epochs=2),))
    workspace = Workspace(None, None, None, Accuracy())
    design = Design(workspace, np.array([0, 1]), True, "none", None, None, None)
    outcome = published("paper").run(search, design, GivenCurves())
    assert np.mean([fit.score for fit in outcome.fits]) == 0.5


def test_under_the_papers_protocol_the_networks_that_were_scored_predict():
    report = gnn.cross_validate(GRAPHS, "gin-eps", protocol="paper", **QUICK | {"epochs": 12})
    result = report["gin-eps"]
    assert result.folds != tuple(result.curves.validation[:, -1])
    training = []
    for fold, network in enumerate(result.predictor.networks()):
        right = plain_predictions(result.predictor, network, GRAPHS) == GRAPHS.targets
        assert result.folds[fold] == right[report.assignment == fold].mean()
        training.append(right[report.assignment != fold].mean())
    assert result.train_score == pytest.approx(np.mean(training))
    assert result.folds == tuple(result.curves.validation[:, result.epoch - 1])
    assert result.mean == pytest.approx(result.curves.validation.mean(axis=0).max())
    assert result.std == pytest.approx(np.std(result.folds))
    assert np.flatnonzero(~np.isnan(result.curves.training[0])).tolist() == [9, 11]


def test_batches_come_from_the_training_fold_and_the_rate_halves_every_50_epochs(monkeypatch):
    calls = []

    def watch(self, batches, classes, rate, seed):
        assert (classes == GRAPHS.targets[batches]).all()
        calls.append((batches, rate))
        return 1.0

    monkeypatch.setattr(NodeEngine, "train_epoch", watch)
    options = {"epochs": 101, "folds": 2, "rounds": 0, "batch_size": 4, "engine": "torch"}
    report = gnn.cross_validate(GRAPHS, protocol=published("paper"), **options)
    assert [rate for _, rate in calls] == ([0.01] * 50 + [0.005] * 50 + [0.0025]) * 2
    assert {batches.shape for batches, _ in calls} == {(50, 4)}
    drawn = np.unique([batches for batches, _ in calls[:101]])
    assert drawn.tolist() == np.flatnonzero(report.assignment != 0).tolist()


def test_a_grid_reports_the_best_of_its_points():
    rates, options = [1e-6, 0.05], QUICK | {"protocol": "paper"}
    alone = [gnn.cross_validate(GRAPHS, learning_rate=rate, **options).results[0] for rate in rates]
    searched = gnn.cross_validate(GRAPHS, learning_rate=rates, **options).results[0]
    best = max(alone, key=lambda result: round(result.mean, 9))
    assert (searched.settings, searched.folds) == (best.settings, best.folds)
    assert len(searched.grid) == 2


@pytest.mark.parametrize("model", ["gin-0", "wl-kernel"])
def test_held_out_choices_do_not_read_the_test_folds_targets(model):
    folds = np.arange(len(GRAPHS)) // 15
    flipped = np.where(folds == 0, 1 - GRAPHS.targets, GRAPHS.targets)
    options = QUICK | {"protocol": "held-out", "folds": folds, "learning_rate": [0.001, 0.05]}
    before, after = (
        gnn.cross_validate(GRAPHS, model, targets=targets, **options)[model]
        for targets in (GRAPHS.targets, flipped)
    )
    assert before.choices[0] == after.choices[0]
    np.testing.assert_equal(before.predictor.members[0].weights, after.predictor.members[0].weights)
    assert before.folds[0] == pytest.approx(1 - after.folds[0])


def test_held_out_scores_three_retrainings_of_each_folds_choice(tmp_path):
    report = gnn.cross_validate(GRAPHS, folds=2, out=tmp_path, **SHORT)
    result = report.results[0]
    networks = result.predictor.networks()
    assert len({network.heads[0].weight.sum().item() for network in networks}) == 6
    for fold, choice in enumerate(result.choices):
        curves = checkpoint(tmp_path, f"0-gin-0/setting-0-fold-{fold}").curves
        assert choice.epoch == np.lexsort((curves["validation loss"], -curves["scored"]))[0] + 1
        retrained = checkpoint(tmp_path, f"0-gin-0/final-1-fold-{fold}")
        assert retrained.done == choice.epoch
        right = [
            plain_predictions(result.predictor, network, GRAPHS) == GRAPHS.targets
            for network in networks[3 * fold : 3 * fold + 3]
        ]
        assert result.folds[fold] == pytest.approx(
            np.mean(right, 0)[report.assignment == fold].mean()
        )


def test_conflicting_twins_set_the_ceiling():
    graphs = [nx.complete_graph(3), nx.complete_graph(3), nx.path_graph(3)]
    options = SHORT | {"protocol": "whole-set", "targets": [0, 1, 0]}
    report = gnn.cross_validate(graphs, ["gin-0", "wl-kernel"], **options)
    assert [result.train_bound for result in report.results] == [2 / 3, 2 / 3]
    assert not np.isnan(report["gin-0"].curves.training).any()


@pytest.mark.parametrize(
    ("model", "readout"), [("gin-0", "sum"), ("max-mlp", "mean"), ("no-edges", "sum")]
)
def test_no_use_of_a_networks_graph_vectors_beats_its_ceiling(model, readout):
    graphs = noisy_graphs(60, nodes=(2, 5))
    options = SHORT | {"protocol": "whole-set", "readout": readout, "steps_per_epoch": 5}
    result = gnn.cross_validate(graphs, model, **options | {"hidden": 16})[model]
    encoded = result.predictor.encoding.encode(graphs)
    x = torch.tensor(encoded.nodes.rows(np.arange(graphs.num_nodes)), dtype=torch.float64)
    network = result.predictor.networks()[0].double()
    vectors = network.embed(x, torch.tensor(graphs.edge_index), torch.tensor(graphs.node_graph))
    classes_of_look_alikes = defaultdict(Counter)
    for vector, target in zip(vectors, graphs.targets, strict=True):
        first_alike = ((vectors - vector).abs().amax(dim=1) < 1e-9).nonzero()[0].item()
        classes_of_look_alikes[first_alike][target] += 1
    best = sum(max(counts.values()) for counts in classes_of_look_alikes.values())
    assert best / len(graphs) <= result.train_bound < 1


def test_rounding_cannot_break_a_tie(monkeypatch):
    def cheat(self, graphs):
        return 1e-9 * np.eye(2)[graphs % 2]

    monkeypatch.setattr(NodeEngine, "scores", cheat)
    twins = {"graphs": [nx.cycle_graph(4)] * 6, "targets": [0, 1] * 3, "protocol": "whole-set"}
    report = gnn.cross_validate(model=["gin-0", "lstm"], **twins, **SHORT)
    assert report["gin-0"].train_score == 0.5
    assert (report["lstm"].train_score, report["lstm"].train_bound) == (1.0, None)


def test_sum_learns_the_generated_set_and_mean_cannot():
    options = {"epochs": 4, "steps_per_epoch": 15, "folds": 2, "rounds": 2, "engine": "torch"}
    report = gnn.cross_validate(gnn.generated.hubs(40), ["gin-0", "mean-mlp"], repeats=1, **options)
    assert report["gin-0"].mean > 0.9
    assert report["mean-mlp"].mean == report["mean-mlp"].train_bound == 0.5


@pytest.mark.parametrize("engine", ["auto", "torch", "per-node"])
def test_batches_of_one_single_node_graph_and_empty_graphs_train(engine):
    graphs = [nx.empty_graph(1), nx.empty_graph(0)] * 2
    options = QUICK | {"folds": 2, "protocol": "paper", "batch_size": 1, "engine": engine}
    result = gnn.cross_validate(graphs, targets=[0, 1] * 2, **options).results[0]
    assert np.isfinite(result.curves.loss).all()


def test_attributes_alone_can_carry_the_class():
    graphs = wl.as_graphs([nx.path_graph(3)] * 20).with_targets([0, 1] * 10)
    values = np.random.default_rng(0).normal(graphs.targets.repeat(3) * 4 - 2, 0.1)
    graphs = dataclasses.replace(graphs, node_attributes=values[:, None])
    report = gnn.cross_validate(graphs, **QUICK | {"steps_per_epoch": 10, "folds": 2})
    assert (report.features, report.results[0].mean) == ("attributes", 1.0)


@pytest.mark.parametrize(
    ("name", "expected"),
    [("NCI1", ("label", "sum", 32)), ("IMDB-BINARY", ("degree", "mean", 64))],
)
def test_the_papers_defaults_follow_its_data_and_parts_of_it(name, expected, data_dir):
    graphs = wl.read(name, data_dir=data_dir / "paper")
    for renamed in ("COLLAB", "REDDIT-BINARY", ""):
        part = dataclasses.replace(graphs, name=renamed)[::50][1:]
        report = gnn.cross_validate(part, epochs=1, steps_per_epoch=1, protocol="whole-set")
        settings = report.results[0].settings
        assert (report.features, settings.readout, settings.hidden) == expected
        assert (settings.batch_size, settings.dropout, settings.rounds) == (32, 0.5, 4)


@pytest.mark.parametrize("name", ["COLLAB", "HUBS"])
def test_a_name_alone_brings_no_defaults(name):
    assert gnn.cross_validate(dataclasses.replace(GRAPHS, name=name), **QUICK).features == "label"


def test_the_seed_decides_the_run_and_the_callers_state_is_kept():
    torch.manual_seed(1)
    state, threads = torch.get_rng_state(), torch.get_num_threads()
    first = numbers(gnn.cross_validate(GRAPHS, **QUICK))
    assert torch.equal(torch.get_rng_state(), state) and torch.get_num_threads() == threads
    torch.manual_seed(2)
    assert numbers(gnn.cross_validate(GRAPHS, **QUICK)) == first
    assert numbers(gnn.cross_validate(GRAPHS, seed=1, **QUICK))[2] != first[2]


@pytest.mark.parametrize("protocol", ["paper", "held-out", "whole-set"])
def test_progress_rises_to_its_total(protocol):
    calls = []
    options = SHORT | {"protocol": protocol, "progress": lambda *at: calls.append(at)}
    options |= {} if protocol == "whole-set" else {"folds": 2}
    gnn.cross_validate(GRAPHS, ["gcn", "wl-kernel"], **options)
    done, totals = zip(*calls, strict=True)
    assert list(done) == sorted(done) and done[0] == 0 and set(totals) == {done[-1]}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "gin0"}, "did you mean 'gin-0'"),
        ({"model": []}, "empty"),
        ({"model": torch.nn.Linear(1, 1)}, "a name or a factory"),
        ({"protocol": "heldout"}, "did you mean 'held-out'"),
        ({"protocol": "whole-set", "folds": None, "hidden": [4, 8]}, "no validation graphs"),
        ({"protocol": "whole-set"}, "takes no --folds"),
        ({"model": torch.nn.Identity}, "--hidden, --rounds would have no effect on Identity"),
        ({"model": "dcnn", "readout": "max"}, "--readout would have no effect"),
        ({"group": "batch"}, "no column 'batch'"),
        ({"group": [0, 1]}, "a value for each of 30"),
        ({"epochs": 0}, "epochs must be"),
        ({"hidden": [4, 10**9]}, "hidden must be"),
        ({"hidden": []}, "empty list"),
        ({"hidden": range(1, 200), "batch_size": range(1, 200)}, "grid has 39,601 points"),
        ({"dropout": 1}, "dropout must be"),
        ({"learning_rate": float("nan")}, "learning rate must be"),
        ({"seed": -1}, "seed must be"),
        ({"folds": 1}, "2 folds or more"),
        ({"folds": [0, 1]}, "a fold for each of the 30 graphs"),
        ({"folds": [0, 1] * 15}, "fewer than two classes"),
        ({"targets": [0, 1]}, "targets"),
        ({"targets": [0, "a"] * 15}, "mix numbers and words"),
        ({"jobs": 0}, "jobs must be"),
        ({"jobs": 2, "scheduler": "unused"}, "either jobs or a scheduler"),
        ({"device": "abacus"}, "cannot use device"),
        ({"model": ["gin-0", "lstm"], "engine": "compiled"}, "compiled"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(options, message, tmp_path):
    with pytest.raises(wl.InputError, match=message):
        gnn.cross_validate(GRAPHS, out=tmp_path / "run", **QUICK | options)
    assert not (tmp_path / "run").exists()


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_a_run_on_a_gpu_resumes_and_predicts_on_a_cpu(tmp_path):
    options = {"epochs": 4, "steps_per_epoch": 15, "folds": 2, "checkpoint_seconds": 0}
    graphs = gnn.generated.hubs(40)
    gnn.cross_validate(graphs, device="cuda", out=tmp_path, **options)
    assert (gnn.load_predictor(tmp_path).predict(graphs) == graphs.targets).mean() > 0.9
