"""The audit as users meet it: their own modules, run folders, the command and the assertions."""

import copy
import random

import networkx as nx
import numpy as np
import pytest
import torch

import gnn
from expressivity import audit, testing
from expressivity.auditing.procedure import audit_verdict
from expressivity.probing.examples import Examples
from expressivity.probing.wording import describe
from tests.expressivity.auditing import zoo
from tests.expressivity.auditing.reading import replayed


def in_zoo(name):
    return f"{zoo.__file__}:{name}"


def test_the_users_module_and_random_state_are_left_as_they_were():
    def states():
        numbers = np.random.get_state()[1].tolist()  # noqa: NPY002
        return random.getstate(), numbers, torch.get_rng_state().tolist(), torch.get_default_dtype()

    module = gnn.build("gin-eps", 5, 2, rounds=1)
    weights, before = copy.deepcopy(module.state_dict()), states()
    assert audit(module).verdict == "matches"
    assert states() == before and module.training
    for name, value in module.state_dict().items():
        assert value.dtype == weights[name].dtype and torch.equal(value, weights[name])


def test_no_gpu_is_seeded_even_by_a_factory_that_seeds_torch(monkeypatch):
    def factory(width):
        torch.manual_seed(1)
        return zoo.ReadsFirstNode(width)

    seeds = []
    monkeypatch.setattr(torch.cuda, "manual_seed_all", seeds.append)
    audit_verdict(factory)
    assert seeds == []
    factory(3)
    assert seeds == [1]


def test_one_seed_gives_one_report_whose_code_measures_its_witness_again():
    report = audit(zoo.Averages, seed=4)
    assert report == audit(zoo.Averages, seed=4)
    assert replayed(report.missed)[0] < 1e-12


def test_the_assertion_of_invariance_passes_and_fails():
    testing.assert_permutation_invariant(zoo.Averages)
    with pytest.raises(AssertionError, match="star with"):
        testing.assert_permutation_invariant(zoo.LeaksAtHubsOnly)


def test_given_weights_are_judged_as_they_are():
    module = gnn.build("gin-eps", 3, 2, rounds=1)  # eps starts at 0
    report = audit_verdict(module, given_weights=True)
    assert (report.verdict, report.missed.draws) == ("weaker", 1)
    with torch.no_grad():
        scores = [
            module.double().eval()(
                torch.eye(3).double()[list(labels)],
                torch.tensor([*edges, *(edge[::-1] for edge in edges)]).long().reshape(-1, 2).T,
            )
            for labels, edges in map(dict.values, report.missed.to_dict()["graphs"])
        ]
    assert torch.allclose(*scores, rtol=0, atol=1e-12)


def test_a_module_with_one_input_feature_is_tried_on_unlabelled_graphs():
    report = audit_verdict(gnn.build("gin-0", 1, 2, rounds=2))
    assert (report.verdict, report.rounds, report.coverage.labels) == ("matches", 2, 1)
    assert "only unlabelled graphs" in report.notes[0]


@pytest.mark.slow
def test_a_run_folder_is_audited_with_its_weights(cli, tmp_path):
    graphs = [make(n) for make in (nx.cycle_graph, nx.star_graph) for n in range(4, 8)]
    options = {"folds": 2, "epochs": 1, "rounds": 1, "engine": "torch", "features": "degree"}
    gnn.cross_validate(graphs, ["gcn", "lstm"], targets=[0] * 4 + [1] * 4, out=tmp_path, **options)
    report = cli("audit", tmp_path, "--model", "gcn", "--fold", 1, "--json").json
    assert (report["verdict"], report["given_weights"]) == ("weaker", True)
    assert "trained='gcn', fold=1" in report["missed"]["code"]
    assert cli("audit", tmp_path, "--model", "lstm", "--expect", "not-invariant").status == 0
    assert "choose one of gcn, lstm" in cli("audit", tmp_path).err
    assert "folds 0 to 1" in cli("audit", tmp_path, "--model", "gcn", "--fold", 2).err


def test_json_has_the_fixed_keys_and_nothing_that_the_model_prints(cli):
    outcome = cli("audit", in_zoo("Chatty"), "--json", "--expect", "weaker")
    assert "x has shape" in outcome.err
    report = outcome.json
    assert (outcome.status, report["verdict"], report["beyond"]) == (0, "weaker", None)
    assert report["missed"]["graphs"] == [
        {"labels": [0, 0, 0], "edges": [[0, 1], [0, 2]]},
        {"labels": [0, 0, 0], "edges": [[0, 1], [0, 2], [1, 2]]},
    ]


def test_a_failed_expectation_prints_the_witness_and_exits_with_1(cli):
    outcome = cli("audit", "gin-0", "--rounds", 2, "--expect", "matches")
    assert outcome.status == 1 and "expected matches, got weaker" in outcome.err
    text = " ".join(outcome.out.split())
    for part in ("cycle A-A-B-B", "behaves as `sum-merged`, 2 rounds", "evidence", "learn GIN's"):
        assert part in text


@pytest.mark.parametrize(
    "arguments",
    [
        [in_zoo("Raises")],
        [in_zoo("Missing")],
        ["absent.py:f"],
        ["gin-0", "--expect", "match"],
        ["."],
    ],
)
def test_bad_input_is_one_line_and_status_2(cli, arguments):
    outcome = cli("audit", *arguments, "--json")
    assert (outcome.status, outcome.out, len(outcome.err.splitlines())) == (2, "", 1)


@pytest.mark.parametrize(
    ("graph", "words"),
    [
        (nx.empty_graph(2), "2 x node"),
        (nx.disjoint_union(nx.path_graph(2), nx.cycle_graph(5)), "cycle of 5 + edge"),
        (nx.complete_graph(4), "clique of 4"),
        (nx.star_graph(3), "star with 3 leaves"),
        (nx.balanced_tree(2, 2), "tree of 7 nodes and 6 edges"),
        (nx.petersen_graph(), "3-regular graph of 10 nodes and 15 edges"),
    ],
)
def test_a_graph_in_words(graph, words):
    assert describe(Examples.of([graph])) == words
