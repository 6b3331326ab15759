"""Regression, several binary targets, and nodes as examples."""

import dataclasses
import itertools

import networkx as nx
import numpy as np
import pytest
import torch
from sklearn import metrics
from sklearn.model_selection import cross_val_score
from sklearn.svm import SVC, SVR

import gnn
import wl
from gnn.objectives.registry import OBJECTIVES, objective_for
from tests.gnn.training.samples import OWN_MODEL, SHORT, noisy_graphs, numbers
from tests.gnn.training.test_kernel import plain_gram

GRAPHS = noisy_graphs(60)
EDGES = np.array([graph.num_edges for graph in GRAPHS])
WORDS = np.array(["train"] * 30 + ["valid"] * 15 + ["test"] * 15)
TEST = WORDS == "test"
GAPS = np.where(np.arange(120).reshape(60, 2) % 7, 0, np.nan)
TARGETS = {
    "rmse": np.stack([1000.5 + 40 * EDGES, GRAPHS.sizes / 10], axis=1) + GAPS,
    "mae": 1000.5 + 40 * EDGES,
    "roc-auc": np.stack([EDGES > 4, GRAPHS.sizes % 2], axis=1) + GAPS,
}
PEERS = {
    "rmse": metrics.root_mean_squared_error,
    "mae": metrics.mean_absolute_error,
    "roc-auc": metrics.roc_auc_score,
}


def peer_score(metric, targets, predicted):
    columns = zip(*(each.reshape(len(each), -1).T for each in (targets, predicted)), strict=True)
    return np.mean([PEERS[metric](y[y == y], got[y == y]) for y, got in columns])


@pytest.mark.parametrize("metric", TARGETS)
def test_the_reported_score_is_that_of_the_stored_predictor(metric, tmp_path):
    (tmp_path / "mine.py").write_text(OWN_MODEL)
    models, targets = ["gine", "gcn", "wl-kernel", f"{tmp_path}/mine.py:Net"], TARGETS[metric]
    options = SHORT | {"targets": targets, "metric": metric, "split": WORDS}
    report = gnn.cross_validate(GRAPHS, models, out=tmp_path / "run", **options)
    for result in report.results:
        predictor = gnn.load_predictor(tmp_path / "run", result.model)
        predicted = (predictor.probabilities if metric == "roc-auc" else predictor.predict)(GRAPHS)
        assert (result.metric, predicted.shape) == (metric, targets.shape)
        expected = peer_score(metric, targets[TEST], predicted[TEST])
        assert result.mean == pytest.approx(expected, rel=1e-4)
    if metric == "rmse":  # whose scaling must survive a checkpoint
        again = gnn.cross_validate(GRAPHS, models, checkpoint_seconds=0, **options)
        assert numbers(again) == numbers(report)


def test_targets_are_standardised_on_the_training_part_alone():
    y = EDGES + 0.5

    def run(targets):
        return gnn.cross_validate(
            GRAPHS, targets=targets, metric="rmse", split=WORDS, **SHORT
        ).results[0]

    plain, rescaled = run(y), run(1024 * y + 2**20)
    assert rescaled.mean == pytest.approx(1024 * plain.mean, rel=1e-3)
    np.testing.assert_equal(run(np.where(WORDS == "train", y, 1e6)).curves.loss, plain.curves.loss)


@pytest.mark.parametrize("protocol", ["paper", "held-out"])
def test_the_lowest_error_is_chosen(protocol):
    options = SHORT | {"protocol": protocol, "targets": EDGES + 0.5, "epochs": 6, "folds": 2}
    result = gnn.cross_validate(GRAPHS, repeats=1, **options).results[0]
    curve = result.curves.validation.mean(axis=0) if protocol == "paper" else None
    chosen = result.curves.validation[0] if curve is None else curve
    assert result.choices[0].epoch == chosen.argmin() + 1 != chosen.argmax() + 1


@pytest.mark.parametrize(
    ("metric", "values", "expected"),
    [
        ("rmse", [0, 0, 3, 9], 1.5**0.5),
        ("mae", [0, 0, 3, 9], 0.75),
        ("roc-auc", [0, 0, 1, 1], 0.75),
    ],
)
def test_tied_graphs_set_the_bound(metric, values, expected):
    graphs = [nx.cycle_graph(3)] * 3 + [nx.path_graph(3)]
    options = SHORT | {"targets": values, "metric": metric, "protocol": "whole-set"}
    report = gnn.cross_validate(graphs, ["gin-0", "wl-kernel"], **options)
    assert [result.train_bound for result in report.results] == pytest.approx([expected] * 2)


def test_no_order_of_the_groups_passes_the_bound_on_roc_auc():
    random = np.random.default_rng(0)
    groups, positive = random.integers(4, size=40), random.integers(2, size=40)
    objective, codes = OBJECTIVES["roc-auc"].fit(positive)
    orders = map(np.array, itertools.permutations(range(4)))
    best = max(metrics.roc_auc_score(positive, order[groups]) for order in orders)
    assert objective.bound(groups, codes) == pytest.approx(best)


@pytest.mark.parametrize(
    ("metric", "loss"),
    [
        ("rmse", torch.nn.MSELoss),
        ("mae", torch.nn.L1Loss),
        ("roc-auc", torch.nn.BCEWithLogitsLoss),
    ],
)
def test_empty_cells_add_no_loss_and_no_gradient(metric, loss):
    codes = torch.tensor(TARGETS["roc-auc"])
    scores = torch.linspace(-2, 2, 120, dtype=torch.float64).reshape(60, 2).requires_grad_()
    ours, known = OBJECTIVES[metric](2).loss(scores, codes), ~codes.isnan()
    theirs = loss()(scores[known], codes[known])
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(*(torch.autograd.grad(each, scores) for each in (ours, theirs)))


@pytest.mark.parametrize("metric", ["rmse", "roc-auc"])
def test_the_kernel_predicts_as_libsvm_does(metric):
    y, training = (EDGES + 0.5 if metric == "rmse" else EDGES > 4), WORDS == "train"
    result = gnn.cross_validate(GRAPHS, "wl-kernel", targets=y, metric=metric, split=WORDS)
    result = result["wl-kernel"]
    gram = plain_gram(GRAPHS, result.settings.rounds)
    diagonal = gram.diagonal()
    scale = np.sqrt(np.outer(diagonal, diagonal)) if result.settings.normalize else diagonal.mean()
    kernel, options = (gram / scale)[:, training], {"kernel": "precomputed", "C": result.settings.C}
    if metric == "rmse":
        mean, deviation = y[training].mean(), y[training].std()
        machine = SVR(**options).fit(kernel[training], (y[training] - mean) / deviation)
        expected = machine.predict(kernel) * deviation + mean
        np.testing.assert_allclose(result.predictor.predict(GRAPHS), expected, atol=0.01)
    else:
        expected = SVC(**options).fit(kernel[training], y[training]).predict(kernel)
        assert result.predictor.predict(GRAPHS).tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"targets": ["a", "b"] * 30, "metric": "rmse"}, "targets that are numbers"),
        ({"targets": [0.5, np.inf] * 30}, "graph 1 has a target that is infinite"),
        ({"targets": [0, 1, 2] * 20, "metric": "roc-auc"}, "two values; these have 3"),
        ({"targets": np.arange(60)}, "metric rmse or mae"),
        ({"targets": np.full((60, 2), np.nan)}, "no value for any graph"),
        ({"targets": [0, 1] * 20 + [0] * 20, "metric": "roc-auc", "split": WORDS}, "undefined"),
        ({"metric": "r2"}, "unknown metric"),
        ({"node_target": [0, 1]}, "but the targets have shape"),
        ({"node_target": "topic"}, "no node column 'topic'"),
    ],
)
def test_unfit_targets_are_refused_before_anything_is_written(options, message, tmp_path):
    with pytest.raises(wl.InputError, match=message):
        gnn.cross_validate(GRAPHS, out=tmp_path / "run", **SHORT | options)
    assert not (tmp_path / "run").exists()


def test_whole_number_targets_of_molecules_get_their_fields_metric():
    assert objective_for(np.array([0, 1]), molecules=True)[0].metric == "roc-auc"
    assert objective_for(np.array([0, 1, 2]), molecules=True)[0].metric == "accuracy"
    assert objective_for(np.arange(90, 120), molecules=True)[0].metric == "rmse"


def test_the_regressor_follows_scikit_learns_conventions():
    regressor = gnn.GraphRegressor(epochs=6, hidden=8, rounds=1, engine="torch")
    assert cross_val_score(regressor, GRAPHS, EDGES, cv=2, error_score="raise").min() > 0.8


@pytest.mark.parametrize("split", [None, ["train", "valid", "test", ""] * 10])
def test_nodes_train_and_predict_as_graphs_do(split, tmp_path):
    (tmp_path / "mine.py").write_text(OWN_MODEL)
    comb = nx.corona_product(nx.cycle_graph(20), nx.empty_graph(1))
    roles = ["ring" if degree == 3 else "leaf" for _, degree in comb.degree]
    models = ["gin-0", "wl-kernel", f"{tmp_path}/mine.py:Net", "mean-mlp"]
    options = {"features": "constant", "epochs": 60, "learning_rate": 0.05}
    options |= {} if split else {"folds": 2, "repeats": 1}
    given = [None, *roles[1:20], None, *roles[21:]]
    report = gnn.cross_validate(
        comb, models, node_target=given, split=split, out=tmp_path / "run", **options
    )
    assert report.as_dict()["nodes"] == 38
    assert [result.mean for result in report.results[:3]] == [1, 1, 1]
    assert report["mean-mlp"].train_bound < 0.6
    for model in models[:2]:
        assert gnn.load_predictor(tmp_path / "run", model).predict(comb).tolist() == roles


@pytest.mark.parametrize("model", ["gin-0", "wl-kernel"])
def test_on_folds_of_nodes_a_test_fold_only_scores_the_models_that_predict(model):
    graph = nx.karate_club_graph()
    clubs = np.array([club == "Officer" for _, club in graph.nodes(data="club")])
    folds, known = np.arange(34) % 3, np.arange(34) % 7 > 0
    before, after = (
        gnn.cross_validate(
            graph, model, node_target=np.where(known, y, None), folds=folds, epochs=8, repeats=1
        )
        for y in (clubs, clubs ^ (folds == 0))
    )
    assert (before.protocol, before.best.choices[0]) == ("held-out", after.best.choices[0])
    np.testing.assert_equal(*(x.best.predictor.members[0].weights for x in (before, after)))
    predictor = before.best.predictor
    for fold, member in enumerate(predictor.members):
        right = dataclasses.replace(predictor, members=(member,)).predict(graph) == clubs
        assert before.best.folds[fold] == right[known & (folds == fold)].mean()
    rows = dict(before.test_predictions)
    assert sorted(rows["node"]) == np.flatnonzero(known).tolist()
    assert before.best.mean == pytest.approx(np.mean(rows["class"] == rows["predicted class"]))


def test_a_network_for_nodes_notices_other_edges_and_edited_features():
    ring = nx.cycle_graph(12)
    options = {"features": "constant", "epochs": 2, "protocol": "whole-set"}
    report = gnn.cross_validate(ring, "gin-0", node_target=[0, 1] * 6, **options)
    body = report["gin-0"].predictor.networks()[0].body
    fresh = gnn.build("gin-0", 1, 2, rounds=2).eval()
    fresh.load_state_dict(body.state_dict())
    x = torch.ones(4, 1)
    path, star = torch.tensor([[0, 1, 2], [1, 2, 3]]), torch.tensor([[1, 2, 3], [0, 0, 0]])
    for arcs, first in [(path, 1.0), (star, 1.0), (star, 5.0)]:
        if x[1, 0] != first:
            x[1, 0] = first
        assert torch.equal(body.node_states(x, arcs)[1], fresh.node_states(x, arcs)[1])
