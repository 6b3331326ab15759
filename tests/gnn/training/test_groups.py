"""Copies of an example, and other groups, stay on one side of every split."""

import itertools

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import gnn
import wl
from gnn.data.splits import Split, grouped_folds
from gnn.learners.loop import Loop
from gnn.objectives.binary import RocAuc
from gnn.objectives.folds import assign_folds, inner_split
from tests.gnn.training.samples import QUICK, SHORT, noisy_graphs
from wl.isomorphism import copy_classes

TREES = list(nx.nonisomorphic_trees(9))


def shuffled(graph, seed):
    order = np.random.default_rng(seed).permutation(len(graph))
    return nx.from_numpy_array(nx.to_numpy_array(graph)[np.ix_(order, order)])


def test_copies_are_the_isomorphic_graphs():
    regular = [nx.random_regular_graph(3, 8, seed=seed) for seed in range(14)]
    graphs = [shuffled(graph, seed) for seed, graph in enumerate(regular + TREES[:5] * 2)]
    found = copy_classes(wl.as_graphs(graphs), 60)
    assert len(set(found[:14])) > 2
    for a, b in itertools.combinations(range(len(graphs)), 2):
        assert (found[a] == found[b]) == nx.is_isomorphic(graphs[a], graphs[b])
    assert len(set(copy_classes(wl.as_graphs(regular), 0))) == 1


def test_repeated_rows_with_random_classes_score_chance():
    graphs = list(nx.nonisomorphic_trees(10))
    classes = np.random.default_rng(0).permutation(len(graphs)) % 2
    twice = graphs + [shuffled(graph, 1) for graph in graphs]
    options = {"targets": np.tile(classes, 2), "rounds": 3}
    assert gnn.cross_validate(twice, "wl-kernel", **options).best.mean < 0.62
    leaky = gnn.cross_validate(twice, "wl-kernel", group="none", **options)
    assert leaky.best.mean > 0.85
    assert leaky.test_copies == 2 * np.sum(np.not_equal(*leaky.assignment.reshape(2, -1)))


def test_copies_share_a_side_of_the_inner_split_too(monkeypatch):
    splits, run = [], Loop.run
    monkeypatch.setattr(
        Loop, "run", lambda self, *a: splits.append(self.task.split) or run(self, *a)
    )
    graphs = TREES + [shuffled(tree, 1) for tree in TREES]
    gnn.cross_validate(graphs, targets=np.arange(94) % 47 % 2, **QUICK)
    assert len(set(splits)) == 6
    for split in splits:
        assert len(split.scored) and not set(split.training % 47) & set(split.scored % 47)


def test_grouped_folds_are_stratified():
    classes, groups = np.repeat([0, 1], [160, 40]), np.arange(200) // 2
    folds = grouped_folds(classes, groups, 10, seed=0)
    assert (folds[::2] == folds[1::2]).all()
    assert set(np.bincount(folds[classes == 0])) == {16} and set(np.bincount(folds[160:])) == {4}


def test_folds_count_by_their_size_and_a_large_group_is_named(caplog):
    graphs = TREES[:12] + [nx.cycle_graph(5)] * 20
    report = gnn.cross_validate(graphs, "wl-kernel", targets=[0, 1] * 6 + [0] * 20, folds=3)
    assert "the group of graph 12 has 20 of the 32 graphs" in caplog.text
    rows = dict(report.test_predictions)
    assert report.best.mean == pytest.approx(np.mean(rows["class"] == rows["predicted class"]))
    assert report.best.mean != pytest.approx(np.mean(report.best.folds))


def test_few_groups_get_fewer_folds_or_a_refusal(caplog):
    report = gnn.cross_validate(TREES[:8] * 5, "wl-kernel", targets=[0, 1] * 20)
    assert len(report.best.folds) == 4 and "so there are 4 folds, not 10" in caplog.text
    with pytest.raises(wl.InputError, match=r"has 2 groups.*--group none"):
        gnn.cross_validate(TREES[:4] * 10, "wl-kernel", targets=[0, 1] * 20)


def test_the_papers_folds_are_plain():
    options = {"targets": [0, 1] * 20, "protocol": "paper", "rounds": 1}
    report = gnn.cross_validate(TREES[:4] * 10, "wl-kernel", **options)
    assert (report.group, len(report.best.folds), report.test_copies) == ("none", 10, 40)


def test_a_split_says_how_many_test_graphs_have_a_copy_in_training():
    graphs = [*TREES[:10], shuffled(TREES[0], 0), TREES[6]]
    split = ["train"] * 6 + ["valid"] * 2 + ["test"] * 4
    report = gnn.cross_validate(graphs, "wl-kernel", targets=[0, 1] * 6, split=split)
    assert "1 of the 4 test graphs have a copy in training" in report.remarks()[-1]


@pytest.mark.parametrize("group", ["scaffold", "series"])
def test_molecules_are_grouped_by_scaffold_or_by_a_column(group, cli, tmp_path):
    rings = [f"C1{'C' * size}1" for size in range(2, 8)]
    rows = [f"{'C' * n}{ring},{n}.5,s{i}" for n in range(3) for i, ring in enumerate(rings)]
    (tmp_path / "a.csv").write_text("\n".join(["smiles,y,series", *rows]))
    command = ["train", tmp_path / "a.csv", "--model=wl-kernel", "--target=y", "--json"]
    command += ["--out", tmp_path / "run"]
    assert cli(*command, "--group", group, "--folds=3").json["fold_sizes"] == [6, 6, 6]
    lines = (tmp_path / "run" / "test-predictions.csv").read_text().splitlines()[1:]
    fold_of = {int(line.split(",")[3]): line.split(",")[1] for line in lines}
    assert all(fold_of[row] == fold_of[row % 6] for row in range(18))
    assert cli(*command).json["group"] == group
    (tmp_path / "new.csv").write_text("smiles\nCC1CC1")
    assert cli("predict", tmp_path / "run", tmp_path / "new.csv").status == 0


def test_a_molecules_place_in_the_file_is_not_taken_for_a_column_of_that_name(tmp_path):
    rows = [f"{'C' * n},{n}.5,{'ab'[n % 2]}" for n in range(1, 13)]
    (tmp_path / "a.csv").write_text("\n".join(["smiles,y,line", *rows]))
    with pytest.raises(wl.InputError, match="another heading"):
        gnn.cross_validate(wl.read(tmp_path / "a.csv", target="y"), "wl-kernel", group="line")


def test_a_rare_class_still_gets_a_validation_set_that_has_it():
    targets = np.arange(60) % 10 == 0
    options = SHORT | {"metric": "roc-auc", "repeats": 1}
    assert len(gnn.cross_validate(noisy_graphs(60), targets=targets, **options).best.folds) == 6


@pytest.mark.parametrize("count", range(100, 110))
def test_a_rare_class_does_not_make_the_validation_set_large(count):
    objective, codes = RocAuc.fit(np.arange(count) < 2)
    everything = np.arange(count)
    split = inner_split(objective, codes, Split(everything, everything), everything, 0, 0)
    assert len(split.scored) <= 11 and codes[split.scored].sum() == 1


@pytest.mark.parametrize("seed", range(5))
def test_a_rare_class_inside_large_groups_can_be_validated_on(seed):
    everything = np.arange(100)
    objective, codes = RocAuc.fit(np.isin(everything, [3, 25]))
    groups = np.where(everything < 40, everything // 20, everything)
    split = inner_split(objective, codes, Split(everything, everything), groups, seed, 0)
    assert codes[split.scored].sum() == codes[split.training].sum() == 1
    assert len(split.scored) < 30


def test_folds_are_made_fewer_until_each_can_be_scored(caplog):
    objective, codes = RocAuc.fit(np.arange(200)[:, None] % [40, 50] == [0, 7])
    folds = assign_folds(objective, codes, None, 0)
    assert all(codes[folds == fold].any() for fold in range(folds.max() + 1))
    assert f"undefined in one of 10 folds, so there are {folds.max() + 1}" in caplog.text


def test_your_own_folds_are_not_said_to_keep_copies_together():
    options = {"targets": [0, 1] * 8, "folds": [0] * 8 + [1] * 8, "rounds": 1}
    _, copies = gnn.cross_validate(TREES[:8] * 2, "wl-kernel", **options).remarks()
    assert copies.startswith("16 of the 16 test graphs have a copy")
    with pytest.raises(wl.InputError, match="part a group"):
        gnn.cross_validate(TREES[:8] * 2, "wl-kernel", group=[*range(8)] * 2, **options)


def test_a_gap_in_a_pandas_column_is_an_empty_cell():
    options = {"targets": [0, 1] * 8, "rounds": 1}
    group = pd.Series(["a", "a"] + [None] * 14, dtype="string")
    report = gnn.cross_validate(TREES[:16], "wl-kernel", group=group, folds=4, **options)
    assert report.as_dict()["fold_sizes"] == [4] * 4
    split = pd.Series(np.repeat(["train", "valid", "test", None], 4), dtype="string")
    report = gnn.cross_validate(TREES[:16], "wl-kernel", split=split, **options)
    assert list(report.part_sizes().values()) == [4] * 3
