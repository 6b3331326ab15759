import itertools
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from scipy.stats import chisquare

import wl
from gnn.data.splits import inner_splits, outer_splits
from gnn.learners.minibatches import draw_epoch
from tests.gnn.training.samples import assign_folds

CLASSES = np.repeat([0, 1, 2], [100, 55, 12])


def test_folds_are_stratified_and_follow_the_seed():
    assignment = assign_folds(CLASSES, 10, seed=3)
    for value in range(3):
        assert np.ptp(np.bincount(assignment[value == CLASSES], minlength=10)) <= 1
    assert (assignment == assign_folds(CLASSES, 10, seed=3)).all()
    assert (assignment != assign_folds(CLASSES, 10, seed=4)).any()


def test_the_inner_split_is_a_stratified_tenth_of_the_training_fold():
    outer = outer_splits(assign_folds(CLASSES))[0]
    inner = next(inner_splits(outer, CLASSES, np.arange(len(CLASSES)), seed=0, fold=0))
    assert sorted([*inner.training, *inner.scored]) == outer.training.tolist()
    tenths = np.bincount(CLASSES[outer.training]) / 10
    assert np.abs(np.bincount(CLASSES[inner.scored]) - tenths).max() <= 1


@pytest.mark.parametrize(
    ("targets", "message"),
    [
        (None, "no classes"),
        (np.array([7] * 20), "only one class, 7"),
        (np.array(["a"] * 20 + ["rare"] * 3), "class 'rare' has 3 .* the 10 folds; use 3 folds"),
        (np.linspace(0, 1, 20), "continuous"),
        (np.array([0, 1, np.nan]), "graph 2 has no class"),
        (np.array([0, 1, None]), "graph 2 has no class"),
        (np.array([0, "a"], dtype=object), "mix numbers and words"),
        (np.zeros((20, 2)), "one class a graph"),
    ],
)
def test_targets_that_are_not_classes_name_the_cause(targets, message):
    with pytest.raises(wl.InputError, match=message):
        assign_folds(targets)


def test_the_splitter_does_not_import_torch():
    script = "import sys, gnn.objectives.registry; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], timeout=240).returncode == 0


def test_batches_are_independent_uniform_draws_without_replacement():
    pool = np.array([3, 5, 8, 13])
    batches, _ = draw_epoch(pool, 28_800, 2, [0])
    pairs = list(itertools.permutations(pool.tolist(), 2))
    successive = Counter(map(tuple, batches.reshape(-1, 4).tolist()))
    assert set(successive) == {first + second for first in pairs for second in pairs}
    assert chisquare(list(successive.values())).pvalue > 1e-6


def test_the_key_alone_decides_an_epoch():
    pool = np.arange(100)
    first, other, again = (draw_epoch(pool, 5, 8, key) for key in ([1, 2], [1, 3], [1, 2]))
    assert (first[0] == again[0]).all() and first[1] == again[1]
    assert (first[0] != other[0]).any() and first[1] != other[1]


def test_a_batch_larger_than_the_fold_is_the_whole_fold():
    batches, _ = draw_epoch(np.array([4, 2, 9]), 2, 32, [0])
    assert np.sort(batches).tolist() == [[2, 4, 9]] * 2
