"""Models as researchers write them get a verdict with no wrapper."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import networkx as nx
import pytest
import torch
from torch_geometric.data import Batch, InMemoryDataset

import gnn
import wl
from expressivity import audit, testing
from expressivity.auditing.procedure import audit_verdict
from expressivity.suites import score_suite
from expressivity.suites.brec import score_brec
from tests.expressivity.auditing import pyg_zoo, zoo
from tests.expressivity.auditing.reading import cycles, is_pair, replayed, text
from wl import InputError

slow = partial(pytest.param, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("model", "verdict"),
    [(pyg_zoo.Gine, "matches"), slow(pyg_zoo.RGCN, "weaker")],
)
def test_a_model_that_needs_edge_features_is_held_against_edge_labels(model, verdict):
    report = audit_verdict(model)
    assert (report.verdict, report.rounds) == (verdict, 1)
    assert "1-WL with edge labels" in text(report) and report.coverage.edge_labels > 1


@pytest.mark.slow
def test_gps_with_random_walks_is_stronger_at_the_depth_of_its_local_layer():
    report = audit_verdict(pyg_zoo.GPS, transform=pyg_zoo.random_walks)
    assert (report.verdict, report.measured_depth) == ("stronger", 1)
    assert is_pair(report.beyond, cycles(6), cycles(3, 3))
    assert "The depth is that of the local layers" in text(report)
    gap, _ = replayed(report.beyond, transform=pyg_zoo.random_walks)
    assert gap == pytest.approx(report.beyond.gap)


@pytest.mark.slow
def test_a_virtual_node_adds_no_depth():
    report = audit_verdict(zoo.Sound, transform=pyg_zoo.virtual_node)
    assert (report.verdict, report.measured_depth) == ("matches", 2)
    assert "The depth is that of the local layers" in text(report)


@pytest.mark.slow
def test_laplacian_eigenvectors_are_named_as_the_cause():
    report = audit_verdict(zoo.Sound, transform=pyg_zoo.laplacian)
    assert report.verdict == "not-invariant"
    assert "signs" in report.advice[0] and "basis" in report.advice[0]
    assert "the transform rejects were skipped" in text(report)
    gap, _ = replayed(report.not_invariant, transform=pyg_zoo.laplacian)
    assert gap == pytest.approx(report.not_invariant.gap)


@pytest.mark.slow
def test_integer_columns_come_from_the_example():
    report = audit_verdict(pyg_zoo.Molecular, example=f"{pyg_zoo.__file__}:molecule")
    assert (report.verdict, report.coverage.edge_labels) == ("matches", 2)
    for part in ("`A` for [5, 0]; `B` for [7, 1]", "`=` for [3, 0]", "item 'out' was audited"):
        assert part in text(report)


@pytest.mark.slow
def test_a_dense_model_that_returns_a_tuple():
    report = audit(pyg_zoo.Dense)
    assert (report.verdict, report.rule, report.rounds) == ("matches", "1-wl", 2)


@pytest.mark.parametrize(
    ("model", "verdict"),
    [
        (zoo.CastsInput, "matches"),
        slow(zoo.CastsAndCastsBack, "matches"),
        slow(zoo.MakesFloat32, "matches"),
        (zoo.Float32Degrees, "weaker"),
    ],
)
def test_float32_inside_forward_runs_in_float64(model, verdict):
    report = audit_verdict(model)
    assert report.verdict == verdict and report.coverage.noise_floor < 1e-13
    assert "computed in float64" in text(report)


@pytest.mark.slow
def test_float32_outside_torch_is_not_said_to_be_float64():
    report = audit_verdict(zoo.SumsInNumpyFloat32)
    assert report.verdict == "matches" and report.coverage.noise_floor > 1e-9
    assert "keep that rounding" in text(report)


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (pyg_zoo.Molecular, {}, r"the smallest was given data.x float64 \[1, 3\].*--example"),
        (pyg_zoo.GPS, {}, r"no pe; give a transform \(--transform\)"),
        (pyg_zoo.NNConv, {"edge_features": 0}, "no edge features.*--edge-features"),
        (pyg_zoo.Gine, {"example": pyg_zoo.molecule()}, r"x int64 \[1, 2\].*--transform"),
        (zoo.Sound, {"transform": lambda data: 1 / 0}, "no probe could be transformed.*Zero"),
    ],
)
def test_a_model_that_cannot_be_called_is_told_which_option_would_help(model, options, message):
    with pytest.raises(InputError, match=message):
        audit(model, **options)


@pytest.mark.slow
def test_a_project_keeps_its_own_gnn_and_wl_and_so_do_we(tmp_path):
    (tmp_path / "wl.py").write_text("ROUNDS = 1\n")
    (tmp_path / "gnn.py").write_text(
        "import wl\nfrom tests.expressivity.auditing.zoo import Averages\n"
        "def make(width): return Averages(width, rounds=wl.ROUNDS)\n"
    )
    (tmp_path / "model.py").write_text("from gnn import make\n")
    command = [sys.executable, "-m", "expressivity", "audit", "model.py:make"]
    environment = os.environ | {"PYTHONPATH": str(Path(gnn.__file__).parents[1])}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert "behaves as `mean`, 1 round" in " ".join(done.stdout.split()), done.stderr


# Every way in calls a model alike.


def typed(graph, bond=1):
    nx.set_node_attributes(graph, {node: 6 + node % 2 for node in graph}, "atom")
    nx.set_edge_attributes(graph, bond, "bond")
    return graph


def typed_graphs():
    """Only the bonds tell the two classes apart."""
    graphs = [typed(nx.path_graph(size), bond) for size in (3, 4, 5, 6) for bond in (1, 4)]
    return wl.as_graphs(graphs, node_attr="atom", edge_attr="bond").with_targets([0, 1] * 4)


def test_embeddings_get_whole_numbers_in_audits_suites_and_training(tmp_path):
    model, graphs = zoo.NeedsEdgeTypes, typed_graphs()
    report = testing.assert_matches_wl(model, example=graphs)
    assert "`A` for 6; `B` for 7" in text(report)
    assert score_suite(graphs, model=model, example=graphs).distinguished == 4
    assert score_brec(graphs[:2], model, example=graphs, epochs=1).distinguished == 1
    options = {"epochs": 8, "steps_per_epoch": 8, "folds": 2, "out": tmp_path}
    assert gnn.cross_validate(graphs, model, **options).results[0].mean == 1
    assert list(gnn.load_predictor(tmp_path, factory=model).predict(graphs)) == [0, 1] * 4


def test_training_gives_the_columns_of_molecules_to_embeddings(tmp_path):
    (tmp_path / "set.csv").write_text("smiles,y\nCCO,0\nC=CCl,1\nCCN,0\nC=CO,1\n")
    graphs, seen = wl.read(tmp_path / "set.csv", target="y"), set()

    class Watched(pyg_zoo.Molecular):
        def forward(self, data):
            output = super().forward(data)
            seen.update(map(tuple, data.x.tolist()))
            return output

    gnn.cross_validate(graphs, Watched, epochs=1, steps_per_epoch=1, protocol="whole-set")
    assert len(seen) >= len(graphs.node_vocabulary)
    assert seen >= {(5, 0, 4, 5, 3, 0, 2, 0, 0), (7, 0, 2, 5, 1, 0, 2, 0, 0)}  # OGB's CH3 and OH


def with_triangles(data):
    adjacency = torch.zeros(data.num_nodes, data.num_nodes)
    adjacency[tuple(data.edge_index)] = 1
    data.x = torch.cat([data.x, adjacency.matrix_power(3).diag()[:, None]], dim=1)
    return data


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "protocol"),
    [(f"{zoo.__file__}:Sound", []), ("gin-0", ["--protocol", "brec", "--epochs", 1])],
)
def test_a_suite_counts_the_transform_as_part_of_the_model(cli, tmp_path, model, protocol):
    pair = tmp_path / "pair.g6"
    pair.write_bytes(
        b"".join(nx.to_graph6_bytes(x, header=False) for x in (cycles(6), cycles(3, 3)))
    )
    command = ["suite", pair, "--model", model, *protocol, "--json"]
    assert cli(*command).json["distinguished"] == 0
    assert cli(*command, "--transform", f"{__file__}:with_triangles").json["distinguished"] == 1


@pytest.mark.parametrize("protocol", [score_suite, partial(score_brec, epochs=1)])
def test_a_data_set_as_the_example_brings_its_transform(protocol):
    class Own(InMemoryDataset):
        def __init__(self):
            super().__init__(transform=with_triangles)
            data = pyg_zoo.molecule()
            data.x = data.x.float()
            self.data, self.slices = self.collate([data, data])

    pair = [cycles(6), cycles(3, 3)]
    assert protocol(pair, model=zoo.Sound, example=Own()).distinguished == 1
    untransformed = Batch.from_data_list([Own().get(0)])
    assert protocol(pair, model=zoo.Sound, example=untransformed).distinguished == 0
