import pickle

import networkx as nx
import numpy as np
import pytest
import torch
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from torch import nn

import gnn
import wl
from tests.gnn.training.samples import OWN_MODEL, QUICK, SCHEDULE, labelled, noisy_graphs

GRAPHS = noisy_graphs()
OWN = SCHEDULE | {"folds": 3, "repeats": 1}
SHAPES = [make(n) for make in (nx.cycle_graph, nx.star_graph) for n in range(4, 10)]
BRIEF = {"epochs": 2, "steps_per_epoch": 15, "hidden": 8, "rounds": 1, "engine": "torch"}


@pytest.fixture(scope="module")
def predictor():
    return gnn.cross_validate(GRAPHS, **QUICK).results[0].predictor


def test_probabilities_are_the_mean_over_the_folds_networks(predictor):
    columns = [predictor.encoding.vocabulary.index(repr(name)) for name in GRAPHS.node_vocabulary]
    x = torch.eye(2)[np.array(columns)[GRAPHS.node_labels]]
    inputs = (x, torch.tensor(GRAPHS.edge_index), torch.tensor(GRAPHS.node_graph))
    by_fold = [network(*inputs).softmax(dim=1).detach() for network in predictor.networks()]
    np.testing.assert_allclose(predictor.probabilities(GRAPHS), np.mean(by_fold, 0), atol=1e-5)


def test_a_graph_gets_the_same_answer_alone_and_in_company(predictor):
    alone = np.concatenate([predictor.probabilities(graph) for graph in GRAPHS[:4]])
    np.testing.assert_allclose(alone, predictor.probabilities(GRAPHS)[:4], atol=1e-5)
    assert predictor.predict([]).shape == (0,)


@pytest.mark.parametrize("model", ["gin-0", "wl-kernel"])
@pytest.mark.parametrize("features", ["label", "degree"])
def test_labels_and_degrees_first_met_at_prediction_get_a_note(model, features, caplog):
    result = gnn.cross_validate(GRAPHS, model, features=features, **QUICK | {"epochs": 1})[model]
    strange = [labelled(nx.star_graph(40), ["Xe"] * 41), nx.empty_graph(0)]
    assert result.predictor.probabilities(strange, node_attr="label").sum() == pytest.approx(2)
    assert caplog.text.count("not met in training") == 1


@pytest.mark.parametrize("values", [(1, -1), (0, 2), ("ring", "étoile"), (True, False)])
def test_predictions_come_back_in_the_original_values(values, tmp_path):
    targets = [values[0]] * 6 + [values[1]] * 6
    gnn.cross_validate(SHAPES, targets=targets, folds=2, repeats=1, out=tmp_path, **BRIEF)
    predicted = gnn.load_predictor(tmp_path).predict(SHAPES).tolist()
    assert list(map(repr, predicted)) == list(map(repr, targets))


def test_the_classifier_follows_scikit_learns_conventions():
    classifier, targets = gnn.GraphClassifier(**BRIEF), np.repeat(["ring", "star"], 6)
    with pytest.raises(NotFittedError):
        classifier.predict(SHAPES)
    assert cross_val_score(classifier, SHAPES, targets, cv=2, error_score="raise").min() == 1
    search = GridSearchCV(classifier, {"model": ["gcn", "gin-0"]}, cv=2, error_score="raise")
    fitted = search.fit(wl.as_graphs(SHAPES), targets).best_estimator_
    assert fitted.classes_.tolist() == ["ring", "star"]
    assert not hasattr(clone(fitted), "classes_")
    copied = pickle.loads(pickle.dumps(fitted))
    assert (copied.predict_proba(SHAPES) == fitted.predict_proba(SHAPES)).all()


def test_a_users_file_trains_per_node_and_predicts_after_a_move(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(OWN_MODEL)
    monkeypatch.chdir(tmp_path)
    options = OWN | {"out": "run", "engine": "auto"}
    result = gnn.cross_validate(GRAPHS, "mine.py:Net", **options)["mine.py:Net"]
    assert (result.engine, result.train_bound, len(result.grid)) == ("per-node", None, 1)
    expected = result.predictor.probabilities(GRAPHS)
    assert (gnn.load_predictor("run", "mine.py:Net").probabilities(GRAPHS) == expected).all()

    monkeypatch.chdir(tmp_path / "run")
    moved = (tmp_path / "mine.py").rename(tmp_path / "moved.py")
    assert (gnn.load_predictor(".", factory=f"{moved}:Net").probabilities(GRAPHS) == expected).all()
    moved.write_text(OWN_MODEL.replace("6", "7"))
    with pytest.raises(wl.InputError, match="weights do not fit"):
        gnn.load_predictor(".", factory=f"{moved}:Net").predict(GRAPHS)


def test_an_edited_file_is_another_run(tmp_path):
    file = tmp_path / "mine.py"
    file.write_text(OWN_MODEL)
    gnn.cross_validate(GRAPHS, f"{file}:Net", out=tmp_path / "run", **OWN)
    file.write_text(OWN_MODEL.replace("0.2", "0.3"))
    with pytest.raises(wl.InputError, match="source_checksum"):
        gnn.cross_validate(GRAPHS, f"{file}:Net", out=tmp_path / "run", **OWN)


class PerNode(nn.Module):
    def __init__(self, linear):
        super().__init__()
        self.linear = linear

    def forward(self, x, edge_index):
        return self.linear(x)


def test_a_module_that_a_factory_hands_out_again_keeps_its_weights():
    module = PerNode(nn.Linear(2, 3))
    before = module.linear.weight.clone()
    result = gnn.cross_validate(GRAPHS, lambda _: module, **OWN).results[0]
    assert torch.equal(module.linear.weight, before) and module.training
    assert not torch.equal(result.predictor.networks()[0].body.module.linear.weight, before)


@pytest.mark.parametrize(
    "make", [lambda: nn.LazyLinear(3), nn.Identity, lambda: nn.Linear(2, 3).double()]
)
def test_lazy_weightless_and_float64_modules_train(make):
    result = gnn.cross_validate(GRAPHS, lambda _: PerNode(make()), **OWN).results[0]
    assert np.isfinite(result.predictor.probabilities(GRAPHS)).all()


def test_a_fault_in_a_users_backward_pass_is_named():
    layers = nn.Sequential(nn.Linear(2, 3), nn.Sigmoid(), nn.ReLU(inplace=True))
    with pytest.raises(wl.InputError, match=r"the model raised RuntimeError: .*inplace"):
        gnn.cross_validate(GRAPHS, lambda _: PerNode(layers), **OWN)
