"""`expressivity distance`, and the distance in `compare`, on data whose answers are known."""

import csv
import itertools

import networkx as nx
import numpy as np
import pytest
from scipy.stats import spearmanr

import gnn
import wl
from expressivity.similarity import pairs
from expressivity.similarity.report import survey
from gnn.data.batch import GraphBatch

# With elements alone and no rounds, two chains are as far apart as their lengths.
CHAINS = ["--rounds", 0, "--atom-features", "elements"]


def chains(path, lengths, targets, parts=None):
    rows = zip(lengths, targets, parts or itertools.repeat(""), strict=False)
    header = "id,smiles,y" + ",part" * bool(parts)
    lines = [f"c{n},{'C' * n},{y}" + f",{part}" * bool(parts) for n, y, part in rows]
    path.write_text("\n".join([header, *lines]))
    return path


@pytest.fixture
def table(tmp_path):
    return chains(tmp_path / "chains.csv", [1, 2, 5, 9], [0.5, 1.5, 7.5, 8.5])


def test_neighbours_cliffs_and_the_score(cli, table):
    report = cli("distance", table, *CHAINS, "--neighbours", 2, "--json").json
    nearest = [[(n["name"], n["distance"]) for n in row["nearest"]] for row in report["neighbours"]]
    assert nearest[0] == [("c2", 1), ("c5", 4)] and nearest[3] == [("c5", 4), ("c2", 7)]
    (target,) = report["targets"]
    assert target["cliffs"][0] == {"graphs": [1, 2], "distance": 3, "difference": 6}
    assert len(target["cliffs"]) == 6 and target["lipschitz"] == 2
    assert target["score"] == pytest.approx(np.sqrt((1 + 1 + 36 + 1) / 4))
    assert target["constant_score"] == pytest.approx(np.std([0.5, 1.5, 7.5, 8.5]))
    assert "Lipschitz constant of at least 2 in" in cli("distance", table, *CHAINS).out


def test_tied_graphs_with_different_targets_allow_no_constant(cli, tmp_path):
    table = chains(tmp_path / "t.csv", [2, 2, 4], [0.5, 1.5, 4.5])
    (target,) = cli("distance", table, *CHAINS, "--json").json["targets"]
    assert target["lipschitz"] is None and target["tied_pairs"] == 1
    # The copies get the target of the longest chain, which gets their mean.
    assert target["score"] == pytest.approx(np.sqrt((4**2 + 3**2 + 3.5**2) / 3))
    printed = cli("distance", table, *CHAINS).out
    assert "No finite Lipschitz" in printed and "at least 2 in" in printed and "c2 (1)" in printed


def test_copies_do_not_predict_each_other_but_other_tied_graphs_do():
    ring, triangles = nx.cycle_graph(6), nx.disjoint_union(*[nx.cycle_graph(3)] * 2)
    graphs = wl.as_graphs([ring, ring, triangles]).with_targets([0.5, 0.5, 2.5])
    assert survey([graphs]).targets[0].score == 2
    assert survey([graphs[:2]]).targets[0].score is None
    assert survey([graphs[:1], graphs[1:2]]).targets[0].score == 0


def test_names_differ_and_a_graph_without_a_target_is_measured(cli, tmp_path, caplog):
    (tmp_path / "t.csv").write_text("id,smiles,y\n,C,1\n0,CC,0\ngraph,CCC,\nd,CCCC,1\n")
    assert cli("distance", tmp_path / "t.csv", "--out", tmp_path / "d.csv").status == 0
    assert "in no cliff or score: 1 of 4" in caplog.text and "skipped" not in caplog.text
    assert (tmp_path / "d.csv").read_text().splitlines()[0] == "graph,0 (0),0 (1),graph (2),d"


def test_real_numbers_in_graphml(cli, tmp_path):
    files = [tmp_path / "a.graphml", tmp_path / "b.graphml"]
    for file, charge in zip(files, (0.25, 1.0), strict=True):
        nx.set_node_attributes(graph := nx.path_graph(2), charge, "charge")
        nx.write_graphml(graph, file)
    options = ["--features", "attributes", "--node-attr", "charge", "--rounds", 0, "--json"]
    assert cli("distance", *files, *options).json["neighbours"][0]["nearest"][0]["distance"] == 1.5
    assert "3 rounds is 0, leaving out the node attributes." in cli("compare", *files).out


def test_compare_compiles_no_matching_for_a_small_pair(cli, monkeypatch):
    monkeypatch.delattr("wl.distance.tiles.add_matchings")
    assert cli("compare", "g6:Ch", "g6:Cs", "--json").json["distance"] == pytest.approx(38)


def test_a_split_predicts_from_training_alone(cli, tmp_path):
    parts = ["train", "train", "test", "test"]
    table = chains(tmp_path / "t.csv", [1, 3, 8, 9], [0.5, 1.5, 4.5, 5.5], parts)
    options = [*CHAINS, "--split", "part", "--plot", tmp_path / "map.png"]
    report = cli("distance", table, *options, "--json").json
    assert report["split"]["test"] == {"graphs": 2, "tied": 0, "quartiles": [5.25, 5.5, 5.75, 6]}
    assert report["split"]["training"]["quartiles"][1] == 2
    assert report["targets"][0]["score"] == pytest.approx(np.sqrt((9 + 16) / 2))
    assert (tmp_path / "map.png").stat().st_size


def test_two_data_sets_and_the_matrix_as_a_file(cli, table, tmp_path):
    new = chains(tmp_path / "new.csv", [4, 10], [7.0, 8.25])
    outcome = cli("distance", new, table, *CHAINS, "--out", tmp_path / "d.csv", "--json")
    assert outcome.json["targets"][0]["score"] == pytest.approx(np.sqrt((0.25 + 0.0625) / 2))
    header, first, _ = csv.reader((tmp_path / "d.csv").read_text().splitlines())
    assert header == ["graph", "c1", "c2", "c5", "c9"] and first[:2] == ["c4", "3.0"]
    options = ["--out", tmp_path / "d.npy", "--plot", tmp_path / "map.svg"]
    assert cli("distance", "smiles:CCC", table, *CHAINS, *options).status == 0
    assert np.load(tmp_path / "d.npy").tolist() == [[2, 1, 2, 6]]


@pytest.mark.parametrize(
    ("targets", "score", "steepest"),
    [
        (["a", "a", "c", "b", "b"], [4 / 5], [1 / 3]),
        ([0.5, 1.5, np.nan, 2.5, 2.5], [np.sqrt(2 / 4)], [1]),
        (np.array([[0, 0], [0, np.nan], [0, 1], [1, 1], [1, np.nan]]), [1, 1 / 4], [1 / 4, 1 / 4]),
    ],
)
def test_classes_gaps_and_several_targets(monkeypatch, targets, score, steepest):
    monkeypatch.setattr(pairs, "_ENTRIES_AT_ONCE", 3)
    graphs = wl.as_graphs(map(nx.path_graph, [1, 2, 5, 9, 10])).with_targets(targets)
    found = survey([graphs], rounds=0).targets
    assert [target.score for target in found] == pytest.approx(score)
    assert [target.lipschitz for target in found] == pytest.approx(steepest)


def test_refusals(cli, table):
    before = table.read_text()
    for arguments, message in [
        ([table, "--out", table], "is an input"),
        ([table, "--out", table.with_suffix(".txt")], "a table's name"),
        ([table, "--weights", "1,2"], "one for each round"),
        ([table, table, "--split", "scaffold"], "either --split or OTHER"),
        ([table, "--split", "scaffold"], "two training graphs"),
        (["g6:Ch"], "at least two graphs"),
    ]:
        outcome = cli("distance", *arguments)
        assert outcome.status == 2 and message in outcome.err
    assert table.read_text() == before


def test_compare_gives_the_distance_where_that_is_quick(cli, tmp_path):
    assert cli("compare", "g6:Ch", "g6:Cs", "--json").json["distance"] == pytest.approx(38)
    assert "distance after 1 round is 2." in cli("compare", "g6:Ch", "g6:Cs", "--rounds", 1).out
    assert cli("compare", "decalin", "--json").json["distance"] == 0
    assert cli("compare", "g6:Ch", "--nodes", 0, 1, "--json").json["distance"] is None
    dense = wl.as_graphs([nx.gnp_random_graph(150, 0.5, seed) for seed in (0, 1)])
    dense.write_graph6(tmp_path / "dense.g6")
    assert cli("compare", tmp_path / "dense.g6", "--json").json["distance"] is None


MODELS = """
import torch
from torch_geometric.nn import global_add_pool


class Counts(torch.nn.Module):
    def __init__(self, after):
        super().__init__()
        self.after = after

    def forward(self, x, edge_index, batch):
        return self.after(global_add_pool(x, batch))


class Codes(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.table = torch.nn.Embedding.from_pretrained(torch.arange(10.0)[:, None])

    def forward(self, x, edge_index, batch):
        return global_add_pool(self.table(x), batch)


def capped_squares(in_features):
    print("building")
    return Counts(lambda counts: counts.clamp(max=5) ** 2)


def codes(in_features):
    return Codes()
"""


def test_a_model_squeezes_and_stretches(cli, table, tmp_path):
    """The chains of 1, 2, 5 and 9 atoms are embedded at 1, 4, 25 and 25."""
    (tmp_path / "models.py").write_text(MODELS)
    options = [*CHAINS, "--model", f"{tmp_path}/models.py:capped_squares"]
    model = cli("distance", table, *options, "--json").json["model"]
    assert model["squeezed"][0] == {"graphs": [2, 3], "distance": 4, "difference": 0}
    assert model["stretched"][0] == {"graphs": [1, 2], "distance": 3, "difference": 21}
    assert (model["tied_by_model"], model["split_by_model"]) == (1, 0)
    expected = spearmanr([1, 4, 8, 3, 7, 4], [3, 24, 24, 21, 21, 0]).statistic
    assert model["correlation"] == pytest.approx(expected)
    printed = cli("distance", table, *options, "--plot", tmp_path / "model.png").out
    assert "squeezes most" in printed and "building" not in printed


def test_a_model_with_an_embedding_table_gets_the_atoms_codes(cli, tmp_path):
    (tmp_path / "models.py").write_text(MODELS)
    options = [*CHAINS, "--model", f"{tmp_path}/models.py:codes", "--json"]
    model = cli("distance", "smiles:CC", "smiles:CO", *options).json["model"]
    assert model["stretched"][0]["difference"] == 2  # carbon is 6, and oxygen 8


def test_a_run_embeds_with_its_own_features_and_weights(cli, tmp_path):
    graphs = wl.as_graphs([make(n) for make in (nx.cycle_graph, nx.star_graph) for n in (4, 5, 6)])
    graphs.write_graph6(tmp_path / "graphs.g6")
    options = {"protocol": "whole-set", "epochs": 1, "steps_per_epoch": 2, "engine": "torch"}
    run = gnn.cross_validate(graphs, targets=list("ooo***"), out=tmp_path / "run", **options)
    predictor = run["gin-0"].predictor
    batch = GraphBatch.of(predictor.encoding.encode(graphs), np.arange(6))
    vectors = predictor.networks()[0].double().embed(**vars(batch)).detach()
    report = cli("distance", tmp_path / "graphs.g6", "--model", tmp_path / "run", "--json").json
    assert report["features"] == "degree" and len(report["model"]["stretched"]) == 10
    for pair in report["model"]["stretched"]:
        first, second = vectors[pair["graphs"]]
        assert pair["difference"] == pytest.approx((first - second).norm().item())


def test_a_model_above_1_wl_parts_graphs_at_distance_0(cli):
    pair = ["edges:0-1-2-3-4-5-0", "edges:0-1-2-0,3-4-5-3", "--json", "--model"]
    found = [cli("distance", *pair, name).json["model"] for name in ("gin-0", "spd-gnn")]
    assert [model["split_by_model"] for model in found] == [0, 1]
