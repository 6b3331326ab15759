"""One training, validation and test split in place of folds."""

import numpy as np
import pytest

import gnn
import wl
from tests.gnn.training.samples import SHORT, noisy_graphs

GRAPHS = noisy_graphs(60)
WORDS = np.array(["train"] * 30 + ["valid"] * 14 + ["test"] * 14 + [""] * 2)
OPTIONS = SHORT | {"split": WORDS, "epochs": 8, "learning_rate": [0.01, 0.1]}


def test_each_seed_keeps_its_best_validation_epoch_and_test_scores_that():
    report = gnn.cross_validate(GRAPHS, repeats=3, **OPTIONS)
    result, predictor = report.results[0], report.results[0].predictor
    assert report.as_dict()["split"] == {"training": 30, "validation": 14, "test": 14}
    assert len(np.unique(result.curves.loss[:, 0])) == 3
    for choice, curve in zip(result.choices, result.curves.validation, strict=True):
        assert curve[choice.epoch - 1] == curve.max()
    assert min(choice.epoch for choice in result.choices) < 8
    right = np.array(
        [
            type(predictor)(**vars(predictor) | {"members": (member,)}).predict(GRAPHS)
            == GRAPHS.targets
            for member in predictor.members
        ]
    )
    assert result.folds == pytest.approx(right[:, WORDS == "test"].mean(axis=1))
    assert result.validation == pytest.approx(right[:, WORDS == "valid"].mean())
    assert result.train_score == pytest.approx(right[:, WORDS == "train"].mean())


@pytest.mark.parametrize("model", ["gin-0", "wl-kernel"])
def test_test_targets_change_nothing_but_the_test_score(model):
    flipped = np.where(WORDS == "test", 1 - GRAPHS.targets, GRAPHS.targets)
    before, after = (
        gnn.cross_validate(GRAPHS, model, targets=targets, **OPTIONS)[model]
        for targets in (GRAPHS.targets, flipped)
    )
    assert before.choices == after.choices
    np.testing.assert_equal(before.predictor.members[0].weights, after.predictor.members[0].weights)
    assert before.mean == pytest.approx(1 - after.mean)


def test_positions_give_the_same_run_as_words():
    positions = [np.flatnonzero(word == WORDS) for word in ("train", "valid", "test")]
    by_word, by_position = (
        gnn.cross_validate(GRAPHS, **SHORT, split=split) for split in (WORDS, positions)
    )
    assert by_word.run == by_position.run


@pytest.mark.parametrize(("protocol", "scores"), [("paper", 3), ("held-out", 3), ("whole-set", 2)])
def test_repeats_train_each_fold_from_several_seeds(protocol, scores):
    folds = None if protocol == "whole-set" else 3
    (result,) = gnn.cross_validate(
        GRAPHS, protocol=protocol, folds=folds, repeats=2, **SHORT
    ).results
    starts = {member.weights["heads.0.weight"].tobytes() for member in result.predictor.members}
    assert (len(result.folds), len(starts)) == (scores, 2 if protocol == "whole-set" else 6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"split": ["train", "test"] * 30}, "no validation graphs"),
        ({"split": ["train", "holdout"] * 30}, "graph 1 in 'holdout'"),
        ({"split": ["train"]}, "each of the 60 graphs"),
        ({"split": [[0, 1], [1], [2]]}, "graph 1 is in two parts"),
        ({"split": [[0, 1], [2], [60]]}, "does not select"),
        ({"split": [[0, 2], [1], [3]]}, "fewer than two classes"),
        ({"split": "fold"}, "no column 'fold'"),
        ({"split": WORDS, "protocol": "whole-set"}, "takes no --split"),
        ({"split": WORDS, "protocol": "paper"}, "takes no --split"),
        ({"split": WORDS, "folds": 5}, "--split takes no --folds"),
        ({"split": WORDS, "group": "none"}, "--split takes no --group"),
        ({"protocol": "split"}, "needs a split"),
        ({"repeats": 0}, "repeats must be"),
    ],
)
def test_bad_splits_are_refused(options, message):
    with pytest.raises(wl.InputError, match=message):
        gnn.cross_validate(GRAPHS, **SHORT | options)
