"""`inspect` on continuous and several targets, on molecules and nodes, and above 1-WL."""

import itertools
import statistics
from collections import defaultdict

import networkx as nx
import numpy as np
import pytest

import expressivity
import wl
from expressivity import plot
from tests.expressivity.test_inspection import HEXAGON, K3, P3, TRIANGLES, best_guesses

ABOVE = [name for name, test in wl.EXACT_TESTS.items() if "1-wl" in test.refines]
slow = pytest.mark.slow


def plain_floors(groups, values):
    tied = defaultdict(list)
    for group, value in zip(groups, values, strict=True):
        tied[group].append(value)
    squares = [(v - statistics.fmean(own)) ** 2 for own in tied.values() for v in own]
    distances = [abs(v - statistics.median(own)) for own in tied.values() for v in own]
    return statistics.fmean(squares) ** 0.5, statistics.fmean(distances)


def at(bounds, rounds, target=None):
    (found,) = (
        each
        for each in bounds
        if (each.test, each.readout, each.rounds) == ("1-wl", "sum", rounds)
        and target in (None, each.target)
    )
    return found


def test_every_floor_is_that_of_the_graphs_with_a_value():
    graphs = wl.as_graphs(wl.families.all_graphs(4, labels=2) * 2, node_attr="label")
    random = np.random.default_rng(0)
    targets = random.normal(size=(len(graphs), 2))
    targets[random.random(targets.shape) < 0.3] = np.nan
    floors = expressivity.inspect(graphs, targets=targets, rounds=2).floors
    assert len({(f.test, f.rounds, f.readout, f.target) for f in floors}) == 6 * 3 * 3 * 2
    for floor in floors:
        values = targets[:, int(floor.target[-1])]
        known = ~np.isnan(values)
        groups = wl.classes(graphs[known], floor.test, floor.rounds, floor.readout)
        assert (floor.rmse, floor.mae) == pytest.approx(plain_floors(groups, values[known]))
        assert floor.graph_classes == len(set(groups))


def test_equal_values_have_a_floor_of_exactly_zero():
    report = expressivity.inspect([K3] * 3 + [P3], targets=[0.1, 0.1, 0.1, 0.7])
    assert (report.targets[0].stable.rmse, report.conflicts) == (0, ())


def test_whole_numbers_are_amounts_on_request():
    report = expressivity.inspect([K3, K3, P3, P3], targets=[1, 5, 2, 2], metric="rmse")
    assert (report.ceilings, at(report.floors, 4).rmse) == ((), pytest.approx(2**0.5))


# Molecules, atoms and bonds; then classes and bound for `elements` at 4 rounds and at 1, without
# bonds, and for `ogb`. They are from a refinement with plain dictionaries.
MOLECULE_SETS = {
    "ESOL": [(1128, 14991, 15428), (1115, 0.0228), (957, 0.1375), (1004, 0.1613), (1117, 0.0228)],
    "FreeSolv": [(642, 5600, 5385), (639, 0.0143), (556, 0.2914), (564, 0.3218), (642, 0)],
    "BBBP": [(2039, 49068, 52921), (1949, 2025), (1931, 2025), (1898, 2022), (1975, 2029)],
    "Tox21": [(6767, 121151, 125443), (6587, 6764), (6189, 6750), (6174, 6753), (6767, 6767)],
    "HIV": [(41120, 1048955, 1129451), (41095, 41119)],
}


@pytest.mark.parametrize(
    "name",
    ["ESOL", "FreeSolv", *(pytest.param(name, marks=slow) for name in ("BBBP", "Tox21", "HIV"))],
)
def test_the_named_sets_of_molecules(data_dir, name):
    sizes, *expected = MOLECULE_SETS[name]
    elements = {"atom_features": "elements"}
    settings = [(elements, [4, 1]), (elements | {"no_bonds": True}, [4]), ({}, [4])]
    found = []
    for options, depths in settings[:1] if name == "HIV" else settings:
        target = "SR-p53" if name == "Tox21" else None
        report = expressivity.inspect(wl.read(name, data_dir=data_dir, target=target, **options))
        assert (report.name, report.graphs, report.nodes, report.edges) == (name, *sizes)
        for depth in depths:
            bound = at(report.floors + report.ceilings, depth)
            figure = round(bound.rmse, 4) if report.floors else bound.correct
            found.append((bound.graph_classes, figure))
        if name == "ESOL" and options is elements:
            assert round(at(report.floors, 4).mae, 4) == 0.0015
    assert found[: len(expected)] == expected


TABLE = """\
name,smiles,logS,toxic,bitter
unreadable,C1CC,0,0,0
ethanol,CCO,1.0,0,
alcohol,OCC,1.5,1,1
L-alanine,C[C@H](N)C(=O)O,0.0,0,1
D-alanine,C[C@@H](N)C(=O)O,4.0,0,0
$decalin$,C1CCC2CCCCC2C1,-5.0,,0
bicyclopentyl,C1CCC(C1)C1CCCC1,-3.0,1,0
"""


@pytest.fixture
def table(tmp_path):
    (tmp_path / "table.csv").write_text(TABLE)
    return tmp_path / "table.csv"


def test_conflicts_among_molecules_are_told_apart_and_found_in_the_file(table):
    report = expressivity.inspect(wl.read(table, target="logS", atom_features="elements"))
    assert [(c.relation, c.kind, c.rows, c.lines, c.cost) for c in report.costliest()] == [
        ("stereoisomers", "duplicates", (3, 4), (5, 6), pytest.approx(8)),
        ("different structures", "non-isomorphic", (5, 6), (7, 8), pytest.approx(2)),
        ("duplicates", "duplicates", (1, 2), (3, 4), pytest.approx(0.125)),
    ]
    assert report.conflicts[0].ids == ("ethanol", "alcohol")
    assert report.targets[0].any_model.rmse == pytest.approx((8.125 / 6) ** 0.5)
    labels = [ax.get_xlabel() for ax in plot.conflicts(report).axes if ax.images]
    assert labels[2:4] == ["$decalin$ (row 5, line 7)", "bicyclopentyl (row 6, line 8)"]


def test_the_command_lists_and_draws_the_conflicts(table, cli):
    options = ["inspect", table, "--target", "logS", "--atom-features", "elements"]
    words = cli(*options, "--plot", table.with_suffix(".png")).out
    assert "79.0% of the floor's squared error; these features make them one graph" in words
    assert "4.0  C[C@@H](N)C(=O)O  D-alanine (row 4, line 6)" in words
    assert f"gets below RMSE {(10.125 / 6) ** 0.5:.4f}" in words
    assert table.with_suffix(".png").read_bytes().startswith(b"\x89PNG")
    floors = cli(*options, "--json").json["floors"]
    assert {"test", "rounds", "readout", "rmse", "mae"} <= floors[0].keys()


def test_each_of_several_binary_targets_has_its_ceiling(table, cli):
    options = ["inspect", table, "--target", "toxic", "--target", "bitter"]
    result = cli(*options, "--atom-features", "elements", "--json").json
    assert [(t["name"], t["examples"], t["stable"]["correct"]) for t in result["targets"]] == [
        ("toxic", 5, 4),
        ("bitter", 5, 4),
    ]
    assert [(c["target"], c["rows"]) for c in result["conflicts"]] == [
        ("toxic", [1, 2]),
        ("bitter", [3, 4]),
    ]
    assert result["answer"].endswith("make the molecules of each conflict one graph.")
    assert "toxic: 1 must be wrong" in cli(*options).out


def test_the_nodes_of_cora(data_dir, cli):
    cora = wl.read(data_dir / "nodes/cora.zip", set_aside=["topic", "split"])
    assert (cora.num_nodes, cora.num_edges, cora.node_attributes.shape[1]) == (2708, 5278, 1433)
    assert np.unique(cora.node_columns["split"], return_counts=True)[1].tolist() == [
        *(1068, 1000, 140, 500)
    ]
    report = expressivity.inspect(cora, node_target="topic", features="constant")
    assert [report.colors[depth] for depth in (0, 1, 2, 4)] == [1, 37, 1589, 2363]
    assert [at(report.ceilings, d).correct for d in (0, 1, 2, 4)] == [818, 851, 2069, 2606]
    assert expressivity.inspect(cora, node_target="topic").targets[0].stable.correct == 2708


def test_a_numeric_node_target_is_no_feature_and_may_have_gaps(tmp_path, cli):
    (tmp_path / "edges.csv").write_text("source,target\na,b\nb,c\nc,d\n")
    (tmp_path / "nodes.csv").write_text("node,height\na,0.5\nb,\nc,7\nd,3.5\n")
    result = cli("inspect", tmp_path, "--node-target", "height", "--json").json
    assert (result["features"], result["targets"][0]["examples"]) == ("degree", 3)
    assert {floor["readout"] for floor in result["floors"]} == {"sum"}
    assert result["targets"][0]["stable"]["rmse"] == pytest.approx(1.5**0.5)
    assert "no node column 'width'" in cli("inspect", tmp_path, "--node-target", "width").err
    assert "no node column 'y'" in cli("inspect", "g6:EhEG", "--node-target", "y").err


def test_each_level_is_the_ceiling_of_that_test_on_all_the_graphs():
    pairs = [wl.catalogue.PAIRS[name].graphs for name in ("c6-triangles", "rook-shrikhande")]
    graphs = wl.as_graphs([*itertools.chain(*pairs), *wl.families.all_graphs(6), HEXAGON])
    targets = [0, 1, 0, 1, *np.random.default_rng(0).integers(0, 4, len(graphs) - 4).tolist()]
    report = expressivity.inspect(graphs, targets=targets)
    assert [level.test for level in report.hierarchy] == ["1-wl", *ABOVE]
    for level in report.hierarchy:
        assert level.correct == best_guesses(wl.classes(graphs, level.test), targets)
    assert report.weakest_tests == ("3-fwl",)
    assert len({level.correct for level in report.hierarchy}) >= 3


def test_a_test_that_was_not_run_is_not_said_to_fail():
    report = expressivity.inspect([HEXAGON, TRIANGLES], targets=[0, 1], time_limit=0)
    assert [level.complete for level in report.hierarchy] == [True] + [False] * len(ABOVE)
    assert "may do better" in report.answer and "would not help" not in report.answer
    cycles = [nx.cycle_graph(600), nx.disjoint_union(nx.cycle_graph(300), nx.cycle_graph(300))]
    report = expressivity.inspect(cycles, targets=[0, 1])
    assert [level.test for level in report.hierarchy if not level.complete] == ["subgraph-wl"]
    assert report.weakest_tests == ("spd-wl",)


@pytest.mark.slow
def test_more_power_does_not_help_on_imdb_and_solves_exp(data_dir):
    report = expressivity.inspect(wl.read("IMDB-BINARY", data_dir=data_dir), rounds=0)
    assert {level.correct for level in report.hierarchy} == {886}
    assert report.weakest_tests == ("1-wl",) and "duplicates" in report.answer
    report = expressivity.inspect(wl.read("EXP", data_dir=data_dir), rounds=0)
    assert [level.correct for level in report.hierarchy] == [600] + [1200] * len(ABOVE)
    assert "spd-wl and subgraph-wl" in report.answer


def test_hubs_is_what_train_uses(cli):
    result = cli("inspect", "hubs", "--json").json
    assert (result["graphs"], result["features"]) == (200, "constant")
    assert {each["correct"] for each in result["ceilings"] if each["test"] == "mean"} == {100}
