"""Sound models, however odd, get the right verdict and the smallest witness."""

import itertools
from functools import partial

import networkx as nx
import pytest
import torch

import gnn
import wl
from expressivity import audit
from expressivity.auditing.procedure import audit_verdict
from expressivity.auditing.questions import graph_probes as probes
from tests.expressivity.auditing import zoo
from tests.expressivity.auditing.reading import cycles, is_pair, labels
from tests.wl.plain_refinement import plain_classes, plain_colours

RULE_TABLE = {
    "gin-eps": "1-wl",
    "attention": "mean",
    "graphsage": "max",
    "gin-0": "sum-merged",
    "sum-1-layer": "sum-merged",
    "gcn": "mean-merged",
    "mean-mlp": "mean-merged",
    "mean-1-layer": "mean-merged",
    "max-mlp": "max-merged",
    "max-1-layer": "max-merged",
}


def size(first, second):
    used = {*labels(first), *labels(second)}
    return len(first), first.number_of_edges() + second.number_of_edges(), len(used)


def oracle(graphs, rounds, rule="1-wl"):
    return plain_classes(graphs, plain_colours(graphs, rounds, rule, node_attr="label"))


def missed_by(rule, graphs, rounds):
    strong = oracle(graphs, rounds)
    weak = oracle(graphs, rounds, rule)
    return [
        (graphs[i], graphs[j])
        for i, j in itertools.combinations(range(len(graphs)), 2)
        if weak[i] == weak[j] and strong[i] != strong[j]
    ]


@pytest.mark.parametrize("model", ["graphsage", "gin-0", "gcn"])
def test_a_weaker_model_is_named_and_its_witness_is_the_smallest(model):
    rule = RULE_TABLE[model]
    report = audit(model, rounds=2)
    assert (report.verdict, report.rule, report.beyond) == ("weaker", rule, None)
    assert missed_by(rule, list(report.missed.graphs), 2)
    everything = (wl.families.all_graphs(nodes, labels=3) for nodes in range(1, 5))
    smallest = next(pairs for graphs in everything if (pairs := missed_by(rule, graphs, 2)))
    assert size(*report.missed.graphs) == min(size(*pair) for pair in smallest)


@pytest.mark.slow
@pytest.mark.parametrize(("model", "seed"), [*zip(RULE_TABLE, itertools.cycle(range(3)))])
def test_every_built_in_model_is_named(model, seed):
    report, rule = audit(model, seed=seed), RULE_TABLE[model]
    verdict = "matches" if rule == "1-wl" else "weaker"
    assert (report.verdict, report.rule, report.rounds) == (verdict, rule, 4)


@pytest.mark.slow
@pytest.mark.parametrize(
    "model",
    [
        zoo.Tanh,
        zoo.OneScoreSqueezed,
        zoo.NoVisibleStates,
        zoo.StartsAtZero,
        zoo.OverwritesInput,
        zoo.DiscardsLastLayer,
        zoo.CentredPerGraph,
        zoo.AmplifiesRounding,
        zoo.TinyOutputs,
        zoo.RefusesUnsortedEdges,
        pytest.param(partial(zoo.Sound, hidden=2), id="two-units"),
        zoo.TakesData,
        zoo.OneGraphAtATime,
    ],
)
def test_an_unusual_model_that_is_as_strong_as_wl_matches(model):
    report = audit(model)
    assert (report.verdict, report.rule, report.rounds) == ("matches", "1-wl", 2)
    assert report.witnesses == ()
    assert report.coverage.margin > 1e4


def test_depth_is_measured():
    report = audit_verdict(partial(zoo.Sound, rounds=12))
    assert (report.verdict, report.measured_depth) == ("matches", 12)


@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in (1, 2))])
def test_relus_that_follow_a_sum_of_layers_do_not_fake_weakness(seed):
    report = audit_verdict(zoo.VirtualNode, seed=seed)
    assert (report.verdict, report.rounds) == ("matches", 4)


def test_splitting_a_pair_a_round_early_is_neither_missed_nor_beyond():
    report = audit(zoo.ReadsDegrees)
    assert (report.verdict, report.rounds, report.rule) == ("matches", 2, None)


def test_a_model_held_to_more_rounds_than_it_has_is_told_to_add_layers():
    report = audit_verdict(partial(zoo.Sound, rounds=1), rounds=2)
    assert (report.verdict, report.missed.round, report.measured_depth) == ("weaker", 2, 1)
    assert "Add layers" in report.advice[0]


def test_a_mean_readout_is_named_but_misses_no_pair_of_equal_size():
    report = audit(zoo.MeanReadout)
    assert (report.verdict, report.rule, report.behaviour.readout) == ("matches", "1-wl", "mean")
    assert "readout is a mean" in report.advice[0]


def test_a_max_readout_misses_how_often_a_label_occurs():
    report = audit(zoo.MaxReadout)
    assert (report.verdict, report.missed.round, report.behaviour.readout) == ("weaker", 0, "max")
    assert sorted(map(labels, report.missed.graphs)) == [[0, 0, 1], [0, 1, 1]]


@pytest.mark.slow
def test_reading_the_last_layer_alone_is_told_from_reading_all():
    class MaxMerged(zoo.Sound):
        def forward(self, x, edge_index):
            for layer in self.layers:
                index = edge_index[1][:, None].expand(-1, x.shape[1])
                x = layer(x.scatter_reduce(0, index, x[edge_index[0]], "amax").repeat(1, 2)).relu()
            return x

    behaviour = audit(partial(MaxMerged, rounds=1)).behaviour
    assert (behaviour.test, behaviour.all_rounds, behaviour.exact) == ("max-merged", False, True)
    assert audit("max-mlp", rounds=1).behaviour.all_rounds


def test_a_linear_last_layer_is_found_out():
    report = audit(zoo.LinearLastLayer)
    assert (report.verdict, report.missed.round, report.rule) == ("weaker", 2, None)
    assert "last layer is linear" in report.advice[0]


@pytest.mark.parametrize(
    ("model", "round", "advice"),
    [(zoo.IgnoresEdges, 1, "Use the edges"), (zoo.IgnoresLabels, 0, "own features")],
)
def test_a_model_that_ignores_half_its_input_does_not_match_at_depth_zero(model, round, advice):
    report = audit(model)
    assert (report.verdict, report.missed.round) == ("weaker", round)
    assert advice in report.advice[0] and "ignores the edges or" in report.notes[0]


@pytest.mark.slow
def test_a_fault_that_no_small_graph_shows_is_found_on_a_larger_one():
    report = audit_verdict(zoo.CountsToSix)
    assert report.verdict == "weaker"
    assert max(degree for graph in report.missed.graphs for _, degree in graph.degree) > 6


@pytest.mark.slow
def test_a_large_witness_is_shrunk():
    report = audit_verdict(zoo.SeesLargeComponents)
    assert report.verdict == "stronger"
    assert len(report.beyond.graphs[0]) == 9
    assert sorted(map(nx.is_connected, report.beyond.graphs)) == [False, True]
    assert oracle(list(report.beyond.graphs), 9) == [0, 0]


@pytest.mark.slow
def test_a_mean_with_triangle_counts_is_incomparable():
    report = audit_verdict(zoo.AveragesAndCountsTriangles)
    assert report.verdict == "incomparable"
    assert is_pair(report.missed, nx.star_graph(3), nx.Graph([(0, 1), (2, 3)]))
    assert is_pair(report.beyond, cycles(6), cycles(3, 3))


@pytest.mark.slow
@pytest.mark.parametrize("rounds", [1, 2])
def test_ppgn_is_stronger_at_its_measured_depth(rounds):
    report = audit(lambda width: gnn.build("ppgn", width, 8, rounds=rounds))
    assert (report.verdict, report.measured_depth) == ("stronger", rounds)
    if rounds >= 2:  # two rounds of 2-fwl split every hard probe that it ever splits
        assert (report.behaviour.test, report.behaviour.exact) == ("2-fwl", True)
    else:  # too shallow for the Fürer pairs, so a weaker test bounds it on the probes
        assert report.behaviour.test in {"subgraph-wl", "local-2-wl"}


@pytest.mark.slow
def test_the_depth_of_a_network_on_pairs_is_its_doublings():
    report = audit_verdict(lambda width: gnn.build("ppgn", width, 8, rounds=3))
    assert (report.verdict, report.measured_depth) == ("stronger", 3)


@pytest.mark.parametrize("count", [1, 2])
@pytest.mark.parametrize("round", [1, 2, 5])
def test_a_late_pair_first_differs_in_its_round(round, count):
    pair = probes.late_pair(round, count).to_networkx()
    assert oracle(pair, round - 1) == [0, 0]
    assert oracle(pair, round) == [0, 1]


def test_the_small_probes_are_all_the_small_graphs():
    assert len(probes.small_graphs(1)) == 1 + 2 + 4 + 11 + 34 + 156 + 1044
    assert len(probes.small_graphs(2)) == 2 + 6 + 20 + 90 + 544 + 156 + 1044


@pytest.mark.slow
def test_a_last_round_outside_any_layer_counts_for_the_depth():
    report = audit_verdict(zoo.EndsInMaxOutsideAnyLayer)
    assert (report.verdict, report.measured_depth) == ("weaker", 2)


def test_frozen_weights_and_embeddings_are_pointed_out():
    model = zoo.LooksUpTheFirstColumn(3)
    model.layers[0].requires_grad_(False)
    notes = " ".join(audit_verdict(model, in_features=3).notes)
    assert "2 frozen parameters" in notes
    assert "x.argmax(-1)" in notes


def test_a_diffusion_has_the_depth_of_its_reach():
    assert audit_verdict("dcnn", rounds=3).measured_depth == 3


def test_large_inputs_do_not_swamp_the_labels():
    class Swamped(zoo.Sound):
        extra_inputs = 1

        def forward(self, x, edge_index):
            large = 1e16 * (1 + zoo.degrees(x, edge_index))
            return super().forward(torch.cat([x, large], dim=1), edge_index)

    assert audit_verdict(partial(Swamped, rounds=1)).verdict == "matches"
