from collections import Counter

import numpy as np
import pytest
from sklearn.svm import SVC

import gnn
import wl
from gnn.learners import machines
from tests.gnn.training.samples import noisy_graphs


def plain_gram(graphs, rounds):
    """Dot products of subtree counts, with each subtree written out as nested tuples."""
    histograms = []
    for graph in graphs.to_networkx():
        trees = dict(graph.nodes(data="label"))
        counts = Counter(trees.values())
        for _ in range(rounds):
            trees = {v: (trees[v], tuple(sorted(trees[u] for u in graph[v]))) for v in graph}
            counts.update(trees.values())
        histograms.append(counts)
    return np.array([[sum(a[key] * b[key] for key in a) for b in histograms] for a in histograms])


def plain_predictions(gram, known, targets, training, normalize, C):
    diagonal = gram.diagonal()
    kernel = gram / (
        np.sqrt(np.outer(diagonal, diagonal)) if normalize else diagonal[:known].mean()
    )
    machine = SVC(kernel="precomputed", C=C).fit(kernel[training][:, training], targets[training])
    return machine.predict(kernel[:, training])


def test_the_search_equals_one_plain_svm_for_each_setting_and_fold():
    graphs = noisy_graphs(45, classes=3)
    report = gnn.cross_validate(graphs, "wl-kernel", folds=3, protocol="paper")
    result = report["wl-kernel"]
    grams = {rounds: plain_gram(graphs, rounds) for rounds in range(1, 7)}

    def accuracy(point, fold):
        training = np.flatnonzero(report.assignment != fold)
        predicted = plain_predictions(
            grams[point.rounds], 45, graphs.targets, training, point.normalize, point.C
        )
        return (predicted == graphs.targets)[report.assignment == fold].mean()

    table = {point: [accuracy(point, fold) for fold in range(3)] for point in result.grid}
    best = max(table, key=lambda point: round(np.mean(table[point]), 9))
    assert len(table) == 84
    assert (result.settings, list(result.folds)) == (best, table[best])
    assert (result.epoch, result.capped_fits) == (None, 0)


@pytest.mark.parametrize(("classes", "protocol"), [(2, "paper"), (4, "held-out")])
def test_a_stored_kernel_predicts_as_libsvm_does(classes, protocol, tmp_path):
    known, new = noisy_graphs(48, classes), noisy_graphs(20, classes, seed=1)
    report = gnn.cross_validate(known, "wl-kernel", folds=3, protocol=protocol, out=tmp_path)
    votes = []
    for fold, choice in enumerate(report["wl-kernel"].choices):
        point, training = choice.settings, np.flatnonzero(report.assignment != fold)
        gram = plain_gram(wl.Graphs.concatenate([known, new]), point.rounds)
        votes.append(plain_predictions(gram, 48, known.targets, training, point.normalize, point.C))
    shares = np.eye(classes)[votes].mean(axis=0)[48:]
    np.testing.assert_allclose(gnn.load_predictor(tmp_path).probabilities(new), shares)


def test_fits_that_the_cap_stops_are_counted(monkeypatch):
    monkeypatch.setattr(machines, "MAX_ITERATIONS", 1)
    report = gnn.cross_validate(noisy_graphs(), "wl-kernel", folds=2, rounds=1)
    assert report["wl-kernel"].capped_fits == 2 * 14


def test_too_many_graphs_are_refused_before_the_matrix_is_made():
    graphs = wl.Graphs.from_arcs([1] * 20_002, [], [], targets=np.arange(20_002) % 2)
    with pytest.raises(wl.InputError, match="at most 20,000 graphs"):
        gnn.cross_validate(graphs, "wl-kernel", group="none")
