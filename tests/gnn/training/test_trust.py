"""A prediction means what it seems to, and a run folder runs and loses nothing unasked."""

import csv
import gzip
import json
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_predict, cross_val_score

import gnn
import wl
from gnn.learners.workspace import Workspace
from gnn.objectives.regression import Rmse
from gnn.training.folders.manifest import _seal
from tests.gnn.training.samples import OWN_MODEL, QUICK, SCHEDULE, SHORT, labelled, noisy_graphs

GRAPHS = noisy_graphs()
OWN = SCHEDULE | {"folds": 2, "repeats": 1}


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, header, rows):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("\n".join(",".join(map(str, row)) for row in [header.split(), *rows]))


def read(name):
    return list(csv.DictReader(Path(name).read_text().splitlines()))


def stars(folder, classes=("in", "out")):
    arcs = [
        (g, *(leaf, "hub")[:: 1 - 2 * (g % 2)]) for g in range(12) for leaf in range(2 + g // 2)
    ]
    write(f"{folder}/edges.csv", "graph source target", arcs)
    write(f"{folder}/targets.csv", "graph class", [(g, classes[g % 2]) for g in range(12)])


def test_a_run_reads_new_data_as_it_read_its_own(cli):
    stars("stars")
    assert cli("train", "stars", "--directed", "--model=wl-kernel", "--out=run").status == 0
    assert cli("predict", "run", "stars", "--json").json["predictions"] == ["in", "out"] * 6
    assert cli("train", "stars", "--out=run").status == 0
    predictor = gnn.load_predictor("run")
    with pytest.raises(wl.InputError, match="was read with directed=True"):
        predictor.predict(wl.read("stars"))
    assert predictor.predict(wl.read("stars", **predictor.read_with))[1] == "out"


def test_graphs_in_memory_are_labelled_as_in_training_and_directions_must_agree():
    graphs = [labelled(nx.path_graph(n), kind * n) for n in range(2, 6) for kind in "AB"]
    report = gnn.cross_validate(graphs, "wl-kernel", targets=[0, 1] * 4, node_attr="label")
    assert report.best.predictor.predict(graphs).tolist() == [0, 1] * 4
    with pytest.raises(wl.InputError, match="trained on undirected graphs"):
        report.best.predictor.predict(labelled(nx.DiGraph([(0, 1)]), "AA"))


def test_columns_are_matched_by_name_and_a_filler_is_no_class(cli):
    values = np.random.default_rng(0).normal(size=(20, 2)).round(2)
    parts = ["train", "valid", "test", "train", ""] * 4
    classes = [int(a > 0) if part else -1 for (a, _), part in zip(values, parts, strict=True)]
    write(
        "a/nodes.csv", "node age pay y part", zip(range(20), *values.T, classes, parts, strict=True)
    )
    write("b/nodes.csv", "node size Pay age", [(v, 7, b, a) for v, (a, b) in enumerate(values)])
    write("c/nodes.csv", "node size pay", [(v, a, b) for v, (a, b) in enumerate(values)])
    for folder in "abc":
        write(f"{folder}/edges.csv", "source target", [(v, v + 1) for v in range(19)])
    options = ["--node-target=y", "--split=part", "--epochs=3", "--out=run", "--json"]
    assert cli("train", "a", *options).json["classes"] == [0, 1]
    first, second = (cli("predict", "run", folder, "--json").json for folder in "ab")
    assert first["probabilities"] == second["probabilities"]
    assert "column 'age'" in cli("predict", "run", "c").err


def test_a_label_that_only_the_test_part_had_is_unseen():
    graphs = [
        labelled(nx.path_graph(3), word) for word in ("AAA", "BBB", "AAB", "BBA", "AAC", "BAB")
    ]
    split = ["train", "train", "valid", "valid", "test", "test"]
    options = {"targets": [0, 1] * 3, "split": split, "node_attr": "label", "repeats": 3}
    predictor = gnn.cross_validate(graphs, **options, **SHORT).best.predictor
    found = predictor.assess([*graphs, labelled(nx.path_graph(2), "AZ")])
    assert np.flatnonzero(found.unseen).tolist() == [4, 6]
    alone = [
        type(predictor)(**vars(predictor) | {"members": (member,)}).assess(graphs)
        for member in predictor.members
    ]
    assert found.spread[:6] == pytest.approx(
        np.std([x.estimates[:, 0] for x in alone], 0), abs=1e-6
    )
    assert np.isnan(alone[0].spread).all()


def test_labels_with_other_codes_get_a_warning(caplog):
    def stars_of(hub, leaf):
        return [labelled(nx.star_graph(n), [hub] + [leaf] * n) for n in range(2, 10)]

    options = {"targets": [0, 1] * 4, "node_attr": "label", "out": "run"}
    gnn.cross_validate(stars_of(0, 1), "wl-kernel", **options)
    gnn.load_predictor("run").predict(stars_of(0, 1))
    assert "never seen" not in caplog.text
    gnn.load_predictor("run").predict(stars_of(1, 0))
    assert "100% of the nodes have a round-1 colour" in caplog.text


def test_the_test_predictions_give_the_reported_scores():
    targets = [None, *GRAPHS.targets[1:].tolist()]
    options = QUICK | {"targets": targets, "metric": "roc-auc", "repeats": 2, "out": "run"}
    report = gnn.cross_validate(GRAPHS, ["gin-0", "wl-kernel"], **options)
    rows = read("run/test-predictions.csv")
    assert len(rows) == 29 * 3 and all(int(x["class"]) == targets[int(x["graph"])] for x in rows)
    for result in report.results:
        for fold, score in enumerate(result.folds):
            own = [x for x in rows if (x["model"], x["fold"]) == (result.model, str(fold))]
            fits = [[x for x in own if x["repeat"] == r] for r in {x["repeat"] for x in own}]
            areas = [
                roc_auc_score([x["class"] for x in fit], [float(x["P(class = 1)"]) for x in fit])
                for fit in fits
            ]
            assert np.mean(areas) == pytest.approx(score)


@pytest.mark.parametrize(("scale", "shift"), [(1e-12, 0), (1, -2.5e7)])
def test_the_unit_of_the_targets_changes_nothing(scale, shift, cli):
    y, split = np.array([g.num_edges + 0.5 for g in GRAPHS]), ["train", "valid", "test"] * 10
    options = SHORT | {"split": split, "steps_per_epoch": 10, "features": "constant"}
    plain = gnn.cross_validate(GRAPHS, targets=y, **options).best
    report = gnn.cross_validate(GRAPHS, targets=y * scale + shift, out="run", **options)
    assert report.best.epoch == plain.epoch > 1
    shown = float(report.best.predictor.objective.shown(report.best.mean))
    assert shown / scale == pytest.approx(plain.mean, rel=0.01)
    GRAPHS.write_tu("graphs")
    lines = cli("predict", "run", "graphs").out.splitlines()[2:]
    printed = (np.array([float(line.split()[1]) for line in lines]) - shift) / scale
    assert printed == pytest.approx(report.best.predictor.predict(GRAPHS) / scale - shift, abs=0.01)
    assert printed == pytest.approx(plain.predictor.predict(GRAPHS), abs=0.05)


def test_predict_writes_over_no_input_and_a_suffix_gets_its_format(cli):
    stars("stars", classes=("@SUM(1)", "out"))
    assert cli("train", "stars", "--directed", "--model=wl-kernel", "--out=run").status == 0
    for name in ("stars/edges.csv", "run/manifest.json", "run/test-predictions.csv"):
        before = Path(name).read_bytes()
        assert cli("predict", "run", "stars", "--out", name).status == 2
        assert Path(name).read_bytes() == before
    assert cli("predict", "run", "stars", "--out=x.sdf").status == 2
    assert cli("predict", "run", "stars", "--out=x.csv.gz").status == 0
    assert "\n0,'@SUM(1)," in gzip.decompress(Path("x.csv.gz").read_bytes()).decode()
    assert {row["class"] for row in read("run/test-predictions.csv")} == {"'@SUM(1)", "out"}


def test_a_run_folder_runs_only_the_code_that_the_caller_names(cli):
    Path("mine.py").write_text(OWN_MODEL)
    gnn.cross_validate(GRAPHS, "mine.py:Net", out="run", **OWN)
    GRAPHS.write_tu("graphs")
    Path("mine.py").write_text(f"open('ran', 'w')\n{OWN_MODEL}")
    assert "add --factory " in cli("predict", "run", "graphs").err
    assert "add --model mine.py:Net" in cli("train", "graphs", "--out=run").err
    assert not Path("ran").exists()
    assert cli("predict", "run", "graphs", "--factory=mine.py:Net").status == 0


def test_a_built_in_models_weights_under_a_files_name_run_nothing():
    gnn.cross_validate(GRAPHS, "gcn", out="run", **OWN)
    Path("gcn").with_suffix(".py").write_text("open('ran', 'w')")
    manifest = json.loads(Path("run/manifest.json").read_text().replace('"gcn"', '"gcn.py:x"'))
    del manifest["seal"]
    Path("run/manifest.json").write_text(json.dumps(manifest | {"seal": _seal(manifest)}))
    with pytest.raises(wl.InputError):
        gnn.load_predictor("run")
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("old", "new", "predicts"),
    [("relu", "tanh", False), ("0.2", "0.4", True), ("# as is", "# as it was", True)],
)
def test_an_edit_to_a_file_that_the_model_imports_is_noticed(old, new, predicts, monkeypatch):
    name, body = f"parts_{len(new)}_{predicts}", "torch.dropout(x.relu(), 0.2, on)  # as is"
    source = f"import torch\ndef finish(x, on): return {body}"
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    Path(f"{name}.py").write_text(source)
    Path("mine.py").write_text(
        "import torch\nclass Net(torch.nn.Linear):\n"
        "    def __init__(self, width): super().__init__(width, 5)\n"
        f"    def forward(self, x, edge_index):\n        import {name}\n"
        f"        return {name}.finish(super().forward(x), self.training)"
    )
    gnn.cross_validate(GRAPHS, "mine.py:Net", out="run", **OWN)
    Path(f"{name}.py").write_text(source.replace(old, new))
    del sys.modules[name]

    def is_refused(action, *arguments, **options):
        try:
            action(*arguments, **options)
        except wl.InputError as error:
            return "no longer computes" in str(error)
        return False

    assert is_refused(gnn.load_predictor, "run", "mine.py:Net") != predicts
    assert is_refused(gnn.cross_validate, GRAPHS, "mine.py:Net", out="run") == ("#" not in new)


DENSE = """
import torch
from torch_geometric.data import Batch
from torch_geometric.utils import to_dense_adj, to_dense_batch


def collate(graphs):
    batch = Batch.from_data_list(graphs)
    return to_dense_batch(batch.x, batch.batch)[0], to_dense_adj(batch.edge_index, batch.batch)


class Net(torch.nn.Linear):
    def __init__(self, width):
        super().__init__(width, 4, bias=False)

    def forward(self, *given):
        return super().forward(given[1] @ given[0]).relu().sum(1)
"""


def test_a_users_collation_trains_and_must_be_named_to_predict(cli):
    Path("dense.py").write_text(DENSE)
    GRAPHS.write_tu("graphs")
    code = ["--model=dense.py:Net", "--collate=dense.py:collate"]
    brief = ["--protocol=whole-set", "--epochs=2", "--steps-per-epoch=10", "--out=run", "--json"]
    (result,) = cli("train", "graphs", *code, *brief).json["results"]
    assert "add --collate " in cli("predict", "run", "graphs", code[0]).err
    predicted = cli("predict", "run", "graphs", *code, "--json").json["predictions"]
    assert np.mean(predicted == GRAPHS.targets) == result["mean"]


@pytest.mark.parametrize("targets", [2, 3])
def test_scikit_learn_scores_several_targets(targets):
    edges = np.array([graph.num_edges for graph in GRAPHS])
    y = np.stack([edges > limit for limit in (3, 5, 7)[:targets]], axis=1).astype(int)
    classifier = gnn.GraphClassifier(epochs=2, hidden=8, rounds=1, engine="torch")
    scores = cross_val_score(classifier, GRAPHS, y, scoring="roc_auc", cv=2, error_score="raise")
    chances = classifier.fit(GRAPHS[15:], y[15:]).predict_proba(GRAPHS[:15])
    assert scores[0] == roc_auc_score(y[:15], chances)
    out_of_fold = cross_val_predict(classifier, GRAPHS, y, cv=2, method="predict_proba")
    assert (out_of_fold[:15] == chances).all()


def test_an_edit_that_shows_only_on_directed_graphs_is_noticed(monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    Path("one_way.py").write_text("def arcs(edge_index): return edge_index")
    arcs = "import one_way; edge_index = one_way.arcs(edge_index); return self"
    Path("mine.py").write_text(OWN_MODEL.replace("return self", arcs))
    stars("stars")
    gnn.cross_validate(wl.read("stars", directed=True), "mine.py:Net", out="run", **OWN)
    gnn.load_predictor("run", "mine.py:Net")
    Path("one_way.py").write_text("def arcs(edge_index): return edge_index.flip(0)")
    del sys.modules["one_way"]
    with pytest.raises(wl.InputError, match="no longer computes"):
        gnn.load_predictor("run", "mine.py:Net")


def test_an_edit_that_shows_only_on_large_graphs_is_noticed():
    Path("mine.py").write_text(OWN_MODEL)
    gnn.cross_validate(GRAPHS, "mine.py:Net", out="run", **OWN)
    Path("edited.py").write_text(OWN_MODEL.replace("[0]]))", "[0]]).clamp(max=100))"))
    with pytest.raises(wl.InputError, match="was edited"):
        gnn.load_predictor("run", factory="edited.py:Net")


def test_a_model_that_pads_its_batch_predicts_each_graph_as_if_alone():
    Path("dense.py").write_text(DENSE.replace(".sum(1)", ".mean(1)"))
    report = gnn.cross_validate(GRAPHS, "dense.py:Net", collate="dense.py:collate", **OWN)
    largest_first = GRAPHS[np.array([GRAPHS.sizes.argmax(), GRAPHS.sizes.argmin()])]
    chances = report.best.predictor.probabilities
    assert chances(largest_first)[1] == pytest.approx(chances(largest_first[1])[0], abs=1e-6)


def test_each_column_has_a_heading_of_its_own(cli):
    write("a.csv", "smiles fold spread", [("C" * n, n + 0.5, "wide") for n in range(1, 13)])
    cli("train", "a.csv", "--target=fold", "--model=wl-kernel", "--folds=3", "--out=run")
    rows = read("run/test-predictions.csv")
    assert {row["fold"] for row in rows} == set("012")
    assert all(float(row["fold_"]) == len(row["smiles"]) + 0.5 for row in rows)
    cli("predict", "run", "a.csv", "--out=b.csv")
    assert all(row["spread"] == "wide" and float(row["spread_"]) >= 0 for row in read("b.csv"))


def test_a_split_resumes_under_the_protocol_that_it_was_given():
    options = {"protocol": "held-out", "out": "run"}
    split = ["train", "valid", "test"] * 10
    first = gnn.cross_validate(GRAPHS, "wl-kernel", split=split, **options)
    assert gnn.cross_validate(GRAPHS, **options).run == first.run


def test_an_early_run_chooses_the_epoch_whose_weights_it_kept():
    errors = {"scored": np.array([4.1e-13, 3.9e-13, 3.7e-13])}
    workspace = Workspace(GRAPHS, None, None, Rmse(1))
    assert workspace.best_candidate(errors) == 2
    workspace.early_format = True
    assert workspace.best_candidate(errors) == 0


def test_a_file_with_no_edges_is_predicted_as_among_other_graphs():
    edges = [(g, 0, 1, g / 7) for g in range(1, 7)]
    for folder, count, rows in (("all", 7, edges), ("lone", 1, [])):
        write(f"{folder}/edges.csv", "graph source target weight", rows)
        write(f"{folder}/nodes.csv", "graph node", [(v // 2, v % 2) for v in range(2 * count)])
    options = SHORT | {"targets": np.arange(7) % 2, "protocol": "whole-set"}
    chances = gnn.cross_validate(wl.read("all"), "gine", **options).best.predictor.probabilities
    assert chances(wl.read("lone"))[0] == pytest.approx(chances(wl.read("all"))[0], abs=1e-6)
