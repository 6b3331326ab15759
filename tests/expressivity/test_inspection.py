import itertools
from collections import Counter, defaultdict

import networkx as nx
import numpy as np
import pytest

import expressivity
import wl
from expressivity.inspection import ceiling
from tests.gnn.training.samples import assign_folds

K3, P3 = nx.complete_graph(3), nx.path_graph(3)
HEXAGON, TRIANGLES = wl.catalogue.PAIRS["c6-triangles"].graphs

# Graphs, nodes, colours in rounds 0 to 4, graph classes and ceiling in round 4.
PAPER_SETS = {
    "MUTAG": (188, 3371, (7, 33, 174, 572, 1197), 175, 188),
    "PTC": (344, 8792, (19, 160, 1038, 2624, 4000), 337, 342),
    "NCI1": (4110, 122747, (37, 292, 4058, 22948, 44508), 4039, 4103),
    "PROTEINS": (1113, 43471, (3, 297, 20962, 35676, 37940), 1069, 1110),
    "IMDB-BINARY": (1000, 19773, (65, 2931, 3595, 3595, 3595), 537, 886),
    "IMDB-MULTI": (1500, 19502, (59, 1869, 2111, 2111, 2111), 387, 949),
    "COLLAB": (5000, 372474, (367, 152413, 159274, 159312, 159313), 4080, 4921),
    "REDDIT-BINARY": (2000, 859254, (1, 566, 71893, 244529, 317728), 1998, 2000),
    "REDDIT-MULTI-5K": (4999, 2542071, (1, 734, 188485, 798817, 1084485), 4999, 4999),
}
OTHER_CEILINGS = {
    "MUTAG": {("1-wl", 0, "sum"): 175, ("1-wl", 1, "sum"): 180, ("1-wl", 2, "sum"): 187},
    "REDDIT-BINARY": {("mean-merged", 4, "mean"): 1000, ("mean", 4, "mean"): 1013},
}
OTHER_FACTS = {"COLLAB": {"self_loops": 2837}, "NCI1": {"isolated_nodes": 428}}


def by_setting(report):
    return {(each.test, each.rounds, each.readout): each.correct for each in report.ceilings}


def best_guesses(groups, targets):
    votes = defaultdict(Counter)
    for group, target in zip(groups, targets, strict=True):
        votes[group][target] += 1
    return sum(max(counter.values()) for counter in votes.values())


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.slow] * (name in ("COLLAB", "REDDIT-MULTI-5K")))
        for name in PAPER_SETS
    ],
)
def test_the_papers_sets(data_dir, name):
    report = expressivity.inspect(wl.read(name, data_dir=data_dir))
    ceilings = by_setting(report)
    assert PAPER_SETS[name] == (
        report.graphs,
        report.nodes,
        report.colors,
        report.graph_classes[4],
        ceilings["1-wl", 4, "sum"],
    )
    assert OTHER_CEILINGS.get(name, {}).items() <= ceilings.items()
    assert OTHER_FACTS.get(name, {}).items() <= vars(report).items()
    lost = sum(len(c.graphs) - max(Counter(c.targets).values()) for c in report.conflicts)
    assert lost == report.graphs - report.targets[0].stable.correct
    assert all(conflict.kind != "undecided" for conflict in report.conflicts)


@pytest.fixture(scope="module")
def small_set():
    graphs = wl.families.all_graphs(4, labels=2) + wl.families.all_graphs(6)
    graphs += graphs[::3]
    targets = np.random.default_rng(0).choice(["a", "b", "c"], len(graphs))
    return wl.as_graphs(graphs, node_attr="label").with_targets(targets)


def test_every_ceiling_is_the_best_guess_for_each_tied_group(small_set):
    ceilings = by_setting(expressivity.inspect(small_set, rounds=2))
    settings = list(itertools.product(wl.refinement.RULES, range(3), wl.refinement.READOUTS))
    assert set(ceilings) == set(settings)
    for test, rounds, readout in settings:
        groups = wl.classes(small_set, test, rounds, readout)
        assert ceilings[test, rounds, readout] == best_guesses(groups, small_set.targets)


def test_the_ceiling_of_a_subset_is_that_of_those_graphs_alone(small_set):
    refinement = wl.refine(small_set, 3, "mean-merged")
    mask = np.arange(len(small_set)) % 4 > 0
    alone = small_set[mask]
    expected = best_guesses(wl.classes(alone, "mean-merged", 2, "max"), alone.targets)
    assert ceiling(refinement, 2, "max", subset=mask) == expected
    assert ceiling(refinement, 2, "max", subset=np.flatnonzero(mask)) == expected
    assert ceiling(refinement, subset=[]) == ceiling(refinement, subset=mask & False) == 0
    with pytest.raises(wl.InputError, match="subset"):
        ceiling(refinement, subset=[len(small_set)])


def test_twins_are_counted_on_the_training_folds(small_set):
    folds, tied = assign_folds(small_set.targets, 4, seed=7), wl.classes(small_set)
    expected = [sum(t in tied[folds != fold] for t in tied[folds == fold]) for fold in range(4)]
    assert list(expressivity.inspect(small_set, folds=4, seed=7).twins) == expected
    assert 0 < sum(expected) < len(small_set)


def test_conflicts_are_named_and_sorted_by_kind(caplog):
    turned = nx.Graph([(0, 2), (2, 4), (4, 1), (1, 3), (3, 5), (5, 0)])
    graphs = [K3, K3, P3, HEXAGON, TRIANGLES, nx.convert_node_labels_to_integers(turned), P3]
    report = expressivity.inspect(graphs, targets=list("abaabba"))
    assert [(c.graphs, c.targets, c.copy_of, c.kind) for c in report.conflicts] == [
        ((0, 1), ("a", "b"), (0, 0), "duplicates"),
        ((3, 4, 5), ("a", "b", "b"), (3, 4, 3), "non-isomorphic"),
    ]
    assert (report.targets[0].stable.correct, report.targets[0].constant.correct, report.twins) == (
        5,
        4,
        None,
    )
    assert "twins across folds are skipped" in caplog.text


def test_a_search_that_runs_out_of_time_decides_nothing():
    report = expressivity.inspect([HEXAGON, TRIANGLES], targets=[0, 1], time_limit=0)
    assert report.conflicts[0].kind == "undecided"


def test_the_text_counts_no_single_graph_or_class():
    assert "more graphs" not in str(expressivity.inspect(K3))
    assert "all are tied at any depth" in str(expressivity.inspect([K3, K3]))


def test_useful_depth_can_lie_past_the_table_and_before_the_stable_round():
    graphs = [nx.path_graph(9), nx.disjoint_union(nx.path_graph(6), K3), nx.path_graph(21)]
    report = expressivity.inspect(graphs, targets=[0, 1, 0], features="constant", rounds=2)
    # The middle of P21 looks like a node of the triangle until it sees the ends' degrees.
    assert (report.useful_depth, report.stable_round) == (4, 11)
    assert (by_setting(report)["1-wl", 2, "sum"], report.targets[0].stable.correct) == (2, 3)


def test_edge_labels_raise_the_ceiling_only_on_request():
    graphs = [nx.Graph([(0, 1, {"bond": bond})]) for bond in (1, 2)]
    assert expressivity.inspect(graphs, targets=[0, 1]).targets[0].stable.correct == 1
    assert (
        expressivity.inspect(graphs, targets=[0, 1], edge_attr="bond").targets[0].stable.correct
        == 2
    )


def test_directed_graphs_are_seen_as_networks_see_them():
    fork, apart = nx.DiGraph([(0, 1), (0, 2)]), nx.DiGraph([(0, 1), (3, 2)])
    fork.add_node(3)
    report = expressivity.inspect([fork, apart], targets=[0, 1], features="constant")
    assert (report.targets[0].stable.correct, report.edges, report.isolated_nodes) == (1, 4, 1)


@pytest.mark.parametrize(("targets", "reason"), [(None, "no classes"), ([1, 1], "one class")])
def test_what_needs_classes_is_skipped_with_a_note(caplog, targets, reason):
    report = expressivity.inspect([K3, P3], targets=targets)
    assert (report.edges, report.colors[0], report.ceilings, report.targets) == (5, 2, (), ())
    assert reason in caplog.text


def test_the_command_in_json_and_in_words(data_dir, cli):
    result = cli("inspect", data_dir / "tu/MUTAG.zip", "--json").json
    assert (result["graphs"], result["nodes"], result["edges"]) == (188, 3371, 3721)
    wanted = {"test": "1-wl", "rounds": 1, "readout": "sum", "correct": 180}
    assert any(wanted.items() <= row.items() for row in result["ceilings"])
    words = cli("inspect", "IMDB-BINARY", "--data-dir", data_dir, "--rounds", 9).out
    assert "886 of 1,000 (88.6%)" in words
    assert "44 true duplicates" in words


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["g6:?"], "no nodes"),
        (["g6:EhEG", "--features", "degre"], "did you mean 'degree'"),
        (["g6:EhEG", "--features", "label"], "have none"),
        (["g6:EhEG", "--rounds", 10**9], "from 0 to 64"),
        (["g6:EhEG", "--folds", 1], "folds"),
        (["g6:EhEG", "--time-limit", "nan"], "time limit"),
    ],
)
def test_bad_usage_gets_one_line(cli, arguments, message):
    outcome = cli("inspect", *arguments)
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err
