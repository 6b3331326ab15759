import networkx as nx
import pytest
import torch
from torch import nn

import gnn
import wl
from expressivity import score_suite
from expressivity.auditing.examples import GINWithTriangles

BREC_PAIRS = {
    "4-vertex-condition": 20,
    "basic": 60,
    "cfi": 100,
    "distance-regular": 20,
    "extension": 100,
    "regular": 50,
    "strongly-regular": 50,
}
HEXAGON, TRIANGLES = wl.catalogue.PAIRS["c6-triangles"].graphs
ROOK, SHRIKHANDE = wl.catalogue.PAIRS["rook-shrikhande"].graphs
# One pair each for 1-WL, 2-FWL and 3-FWL to be the first to split.
LADDER = [HEXAGON, nx.path_graph(6), HEXAGON, TRIANGLES, ROOK, SHRIKHANDE]


def write(path, graphs):
    path.write_bytes(b"".join(nx.to_graph6_bytes(graph, header=False) for graph in graphs))
    return path


def test_brec_by_category(data_dir):
    score = score_suite("BREC", test="2-fwl", data_dir=data_dir)
    assert (score.pairs, score.distinguished) == (400, 270)
    assert {part.name: part.pairs for part in score.parts} == BREC_PAIRS
    assert {part.name: part.distinguished for part in score.parts if part.distinguished} == {
        "basic": 60,
        "regular": 50,
        "extension": 100,
        "cfi": 60,
    }


@pytest.mark.parametrize(
    ("test", "split"),
    [
        ("spd-wl", [16, 14, 41, 12]),
        ("subgraph-wl", [60, 50, 100, 41]),
        ("local-2-wl", [60, 50, 100, 57]),
        ("local-2-fwl", [60, 50, 100, 57]),
    ],
)
def test_brec_between_1_wl_and_2_fwl(data_dir, test, split):
    score = score_suite("BREC", test=test, data_dir=data_dir)
    assert {part.name: part.distinguished for part in score.parts if part.distinguished} == dict(
        zip(("basic", "regular", "extension", "cfi"), split, strict=True)
    )


def test_the_pairs_of_brec_that_need_all_of_2_fwl(data_dir):
    graphs, first = wl.read(data_dir / "pairs/brec/cfi.g6"), 260  # its place in the published list
    local, full = (wl.classes(graphs, test).reshape(-1, 2) for test in ("local-2-fwl", "2-fwl"))
    gained = (local[:, 0] == local[:, 1]) & (full[:, 0] != full[:, 1])
    assert (first + gained.nonzero()[0]).tolist() == [276, 288, 316]


def test_triangle_counts_split_a_pair_that_subgraph_wl_ties():
    pair = wl.catalogue.PAIRS["bridged-triangles"].graphs
    assert score_suite(pair, test="subgraph-wl").distinguished == 0
    assert score_suite(pair, model=GINWithTriangles).distinguished == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "part"),
    [
        ("spd-gnn", "extension"),
        ("subgraph-gnn", "regular"),
        ("local-2-gnn", "basic"),
        ("local-2-fgnn", "basic"),
    ],
)
def test_a_network_splits_the_pairs_that_its_test_does_and_no_others(data_dir, model, part):
    graphs = wl.read(data_dir / f"pairs/brec/{part}.g6")
    classes = wl.classes(graphs, gnn.MODELS[model].rule)
    is_split = (classes[::2] != classes[1::2]).repeat(2)
    for side in set(is_split):
        score = score_suite(graphs[(is_split == side).nonzero()[0]], model=model, rounds=6)
        assert score.distinguished == side * score.pairs


@pytest.mark.parametrize(
    ("suite", "pairs", "by_1_wl", "by_2_fwl"),
    [
        ("brec/basic", 60, 0, 60),
        ("EXP", 600, 0, 600),
        ("csl", 45, 0, 45),
        ("graph8c", 61_788_286, 61_788_286 - 312, 61_788_286),
        ("strongly-regular", 1 + 105 + 45 + 820, 0, 0),
        ("sr25", 105, 0, 0),
    ],
)
def test_named_suites(data_dir, cli, suite, pairs, by_1_wl, by_2_fwl):
    for test, expected in (("1-wl", by_1_wl), ("2-fwl", by_2_fwl)):
        result = cli("suite", suite, "--test", test, "--data-dir", data_dir, "--json").json
        assert (result["pairs"], result["distinguished"]) == (pairs, expected)


@pytest.mark.parametrize(
    ("path", "pairs"),
    [
        ("brec", 400),
        ("brec/strongly-regular.g6", 50),
        ("strongly-regular", 971),
        ("strongly-regular/sr261034.g6", 45),
    ],
)
def test_a_path_is_paired_as_its_name_would_be(data_dir, path, pairs):
    score = score_suite(data_dir / "pairs" / path, test="1-wl")
    assert (score.pairs, score.distinguished) == (pairs, 0)


def test_3_fwl_splits_the_strongly_regular_families(data_dir):
    score = score_suite("strongly-regular", test="3-fwl", data_dir=data_dir)
    assert score.distinguished == score.pairs == 971


@pytest.mark.parametrize(
    ("test", "ties"), [("1-wl", ((2, 3), (4, 5))), ("3-wl", ((4, 5),)), ("3-fwl", ())]
)
def test_the_tied_pairs_are_named(test, ties):
    (part,) = score_suite(LADDER, test=test).parts
    assert (part.pairs, part.distinguished, part.first_ties) == (3, 3 - len(ties), ties)


def test_a_folder_is_paired_within_each_file(tmp_path, cli):
    write(tmp_path / "[red].g6", LADDER)
    write(tmp_path / "b.g6", LADDER[:2])
    (tmp_path / "README.txt").write_text("Two files of pairs.")
    result = cli("suite", tmp_path, "--test", "1-wl", "--all-pairs", "--json").json
    assert (result["pairs"], result["distinguished"]) == (15 + 1, 15 - 3 - 1 + 1)
    table = cli("suite", tmp_path, "--test", "1-wl").out
    assert "2 of 4 pairs" in table
    assert "[red]" in table


@pytest.mark.parametrize(
    ("graphs", "arguments", "message"),
    [
        (2, [], "give a test"),
        (2, ["--test", "1-wl", "--model", "gcn"], "not both"),
        (2, ["--test", "max-merged"], "needs a number of rounds"),
        (3, ["--test", "1-wl"], "--all-pairs"),
        (1, ["--test", "1-wl", "--all-pairs"], "needs two graphs"),
        (2, ["--model", "gcn", "--readout", "max"], "a model has its own"),
        (2, ["--model", "gcn", "--draws", 0], "1 or more"),
        (2, ["--model", "gcn", "--rounds", -1], "rounds"),
        (2, ["--model", "lstm"], "not invariant"),
    ],
)
def test_bad_usage_gets_one_line(tmp_path, cli, graphs, arguments, message):
    outcome = cli("suite", write(tmp_path / "a.g6", LADDER[:graphs]), *arguments)
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err


def test_an_empty_folder_is_refused(tmp_path):
    with pytest.raises(wl.InputError, match="no graph files"):
        score_suite(tmp_path, test="1-wl")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("suite", "model"),
    [("BREC", "gin-eps"), ("BREC", "attention"), ("EXP", "mean-mlp"), ("EXP", "graphsage")],
)
def test_rounding_earns_a_message_passing_model_nothing(data_dir, suite, model):
    assert score_suite(suite, model=model, draws=2, data_dir=data_dir).distinguished == 0


@pytest.mark.parametrize(("model", "distinguished"), [("max-mlp", 0), ("ppgn", 2)])
def test_a_model_scores_what_its_rule_does(model, distinguished):
    assert score_suite(LADDER, model=model).distinguished == distinguished


@pytest.mark.parametrize("rounds", [1, 4])
def test_gin_matches_1_wl_on_all_pairs_of_labelled_graphs(rounds):
    options = {"rounds": rounds, "all_pairs": True, "node_attr": "label"}
    graphs = wl.families.all_graphs(3, labels=4) + wl.families.all_graphs(6)
    by_model = score_suite(graphs, model="gin-eps", **options)
    assert by_model == score_suite(graphs, test="1-wl", **options)


class CountsTriangles(nn.Module):
    def __init__(self, in_features):
        super().__init__()
        self.linear = nn.Linear(in_features + 1, 4)

    def forward(self, x, edge_index):
        adjacency = x.new_zeros(len(x), len(x)).index_put(tuple(edge_index), x.new_ones(()))
        triangles = (adjacency @ adjacency * adjacency).sum(1, keepdim=True)
        return self.linear(torch.cat([x, triangles], dim=1)).tanh()


@pytest.mark.parametrize("given_weights", [False, True])
def test_a_users_module_is_scored_and_left_alone(given_weights):
    module = CountsTriangles(1)
    weights, state = module.linear.weight.clone(), torch.get_rng_state()
    (part,) = score_suite(LADDER, model=module, given_weights=given_weights).parts
    assert part.first_ties == ((0, 1), (4, 5))
    assert torch.equal(module.linear.weight, weights)
    assert torch.equal(torch.get_rng_state(), state)


def test_a_module_with_too_few_inputs_is_refused():
    graphs = wl.families.all_graphs(1, labels=2)
    with pytest.raises(wl.InputError, match="2 node labels"):
        score_suite(graphs, model=gnn.build("gcn", 1, 2), node_attr="label")
