"""The checks can fail: each broken part is caught, with a small counterexample."""

import re
from fractions import Fraction
from functools import partial

import networkx as nx
import numpy as np
import pytest
import torch
from hypothesis import strategies as st

import gnn
import wl
from expressivity import constructions, strategies
from expressivity.claims.conditions import premise
from expressivity.claims.definition import for_all
from expressivity.claims.laboratory import Laboratory
from expressivity.claims.registry import CLAIMS
from expressivity.claims.reports import as_plain_data
from expressivity.claims.rules import is_real_tie
from expressivity.claims.running import run_check
from expressivity.constructions import Surd
from expressivity.strategies.graphs import relabelled
from gnn.aggregators import Max, Mean, Sum
from gnn.models.heads import PairScorer
from wl.distance import metric


class DropsTheCentre(Sum):
    def forward(self, x, edge_index, centres=None, multiplicity=None):
        return super().forward(x, edge_index[:, edge_index[0] != edge_index[1]], centres)


class LeaksTheNodeIndex(Sum):
    def reduce(self, messages, index, centres, times):
        leak = 1e-9 * torch.arange(len(centres))[:, None]
        return super().reduce(messages, index, centres, times) + leak


class LeaksTheDegree(Mean):
    def reduce(self, messages, index, centres, times):
        leak = 1e-7 * torch.bincount(index, minlength=len(centres))[:, None]
        return super().reduce(messages, index, centres, times) + leak


class CountsTriangles(Sum):
    def forward(self, x, edge_index, centres=None, multiplicity=None):
        adjacency = x.new_zeros(len(x), len(x)).index_put(tuple(edge_index), x.new_ones(()))
        walks = adjacency.matrix_power(3).diagonal()[:, None]
        return super().forward(x, edge_index, centres) + walks


class NanWithoutNeighbours(Mean):
    def reduce(self, messages, index, centres, times):
        degrees = torch.bincount(index, minlength=len(centres))[:, None]
        return Sum().reduce(messages, index, centres, times) / degrees


class AlwaysNan(Sum):
    def reduce(self, messages, index, centres, times):
        return super().reduce(messages, index, centres, times) * torch.nan


class HearsBothWays(Sum):
    def forward(self, x, edge_index, centres=None, multiplicity=None):
        return super().forward(x, edge_index, centres) + super().forward(x, edge_index.flip(0)) / 3


class FavoursTheFirstEnd(PairScorer):
    def forward(self, states, links, edge_index):
        return super().forward(states, links, edge_index) + states[links[:, 0]].sum(1, True)


class PutsTheLowerNumberFirst(FavoursTheFirstEnd):
    def forward(self, states, links, edge_index):
        return super().forward(states, links.sort().values, edge_index)


class ReadsTheEdge(PairScorer):
    def forward(self, states, links, edge_index):
        is_edge = (links[:, :, None] == edge_index).all(1).any(1, keepdim=True)
        return super().forward(states, links, edge_index) + is_edge


class TiesNothing:
    def classes(self, graphs, links, rounds):
        return np.arange(len(links))


class Ones(torch.nn.Module):
    def __init__(self, width):
        super().__init__()
        self.width = width

    def forward(self, states):
        return states.new_ones(len(states), self.width)


def lab_where(model, change):
    def build(name, *arguments, **options):
        network = gnn.build(name, *arguments, **options)
        if name == model:
            change(network)
        return network

    return Laboratory(build=build)


def lab_with(model, aggregator):
    def change(network):
        for layer in network.layers:
            layer.aggregator = aggregator()

    return lab_where(model, change)


def drop_eps(network):
    for layer in network.layers:
        layer.eps = None


def drop_walks(network):
    for layer in network.layers:
        layer.right = Ones(network.hidden)


def ignore_edge_labels(network):
    for layer in network.layers:
        layer.edges = Ones(network.hidden)


def max_readout(network):
    network.pool = Max()


def ignores_multiplicity(graphs, rounds=None, test="1-wl"):
    return wl.refine(graphs, rounds, "max" if test == "1-wl" else test)


def first_failure(claim_id, lab):
    results = (run_check(check, lab, examples=30) for check in CLAIMS[claim_id].checks)
    return next(result for result in results if not result.holds)


def passed_off(test, under):
    return Laboratory(tests={**wl.EXACT_TESTS, under: wl.EXACT_TESTS[test]})


BROKEN = {
    "a mean passed off as a sum": (lab_with("gin-eps", Mean), "theorem-3", "gin-eps ties", 6),
    "a dropped self term": (
        lab_with("gin-0", DropsTheCentre),
        "figure-2",
        "gin-0 (ties|splits)",
        5,
    ),
    "a dropped eps": (lab_where("gin-eps", drop_eps), "gin-0-gap", "gin-eps ties", 4),
    "a leak of the node index": (
        lab_with("gin-eps", LeaksTheNodeIndex),
        "lemma-2",
        "node order|splits",
        3,
    ),
    "a faint leak of the degree": (
        lab_with("mean-mlp", LeaksTheDegree),
        "unlabelled-collapse",
        "mean-mlp splits",
        3,
    ),
    "more than message passing": (lab_with("gin-0", CountsTriangles), "lemma-2", "gin-0 splits", 5),
    "a refinement that ignores multiplicity": (
        Laboratory(refine=ignores_multiplicity),
        "lemma-4",
        "is not 1-WL's",
        4,
    ),
    "the same, against the networks": (
        Laboratory(refine=ignores_multiplicity),
        "lemma-2",
        "splits node",
        4,
    ),
    "NaN everywhere": (lab_with("gin-0", AlwaysNan), "regular-graphs", "NaN", 6),
    "NaN at isolated nodes": (
        lab_with("attention", NanWithoutNeighbours),
        "unlabelled-collapse",
        "NaN",
        4,
    ),
    "a readout that loses counts": (lab_where("gin-eps", max_readout), "readout-kernel", "Gram", 5),
    "pairs that multiply no walks": (lab_where("ppgn", drop_walks), "ppgn", "ppgn ties", 8),
    "a test too weak for its network": (
        passed_off("1-wl", "subgraph-wl"),
        "subgraph-gnn",
        "subgraph-gnn splits",
        6,
    ),
    "a test too weak to count": (passed_off("spd-wl", "subgraph-wl"), "counting", "cycle-3", 6),
    "a test that is too strong": (passed_off("subgraph-wl", "spd-wl"), "hierarchy", "spd-wl", 16),
    "unread edge labels": (lab_where("gine", ignore_edge_labels), "edge-labels", "gine ties", 4),
    "a decoder that reads more than two rows": (
        Laboratory(decoder=partial(PairScorer, common_neighbours=True)),
        "link-decoders",
        "gin-eps splits the links",
        9,
    ),
    "a decoder that is not symmetric": (
        Laboratory(decoder=FavoursTheFirstEnd),
        "link-decoders",
        "gin-eps splits the links",
        9,
    ),
    "a decoder that reads the nodes' numbers": (
        Laboratory(decoder=PutsTheLowerNumberFirst),
        "link-decoders",
        "node order",
        9,
    ),
    "a decoder that sees the edge": (
        Laboratory(decoder=ReadsTheEdge),
        "link-decoders",
        "splits",
        9,
    ),
    "marks that name their nodes": (
        Laboratory(link_tests={**wl.LINK_TESTS, "marked": TiesNothing()}),
        "marking",
        "marked splits the links",
        9,
    ),
    "marks that are left out": (
        Laboratory(link_tests=dict.fromkeys(wl.LINK_TESTS, wl.LINK_TESTS["endpoints"])),
        "marking",
        "marked ties the links",
        9,
    ),
    "a layer that hears arcs out": (
        lab_with("gin-eps", HearsBothWays),
        "arcs-in",
        "gin-eps splits",
        3,
    ),
    "a refinement coarser than the distance": (
        Laboratory(refine=ignores_multiplicity),
        "distance-zero",
        "apart",
        8,
    ),
    "a layer past the distance": (lab_with("gin-0", CountsTriangles), "distance-bound", "past", 8),
    "an LSTM that ignores order": (lab_with("lstm", Sum), "lstm", "lstm ties", 3),
    "a max passed off as a mean": (
        Laboratory(aggregators={"sum": Sum, "mean": Max, "max": Max}),
        "figure-2",
        "mean ties",
        3,
    ),
}


@pytest.mark.parametrize("defect", BROKEN)
def test_a_broken_part_is_caught(defect):
    lab, claim_id, message, most_nodes = BROKEN[defect]
    result = first_failure(claim_id, lab)
    assert re.search(message, result.failure), result.failure
    case = result.counterexample
    parts = case if isinstance(case, tuple) else [case]
    assert max(map(len, parts)) <= most_nodes


@pytest.mark.parametrize(
    ("claim_id", "name", "broken"),
    [
        ("lemma-4", "natural_code", lambda multiset, bound: sum(multiset)),
        ("lemma-5", "sum_code", lambda x, bound: sum(Fraction(1, bound**z) for z in set(x))),
        ("corollary-6", "centred_code", partial(constructions.centred_code, eps=Surd(Fraction(0)))),
        ("lemma-7", "relu_sum", lambda x, w, bias=0: sum(max(w * z + 1, 0) for z in x)),
        ("corollary-8", "mean_code", constructions.sum_code),
        ("corollary-9", "max_code", lambda x: tuple(map(x.count, range(40)))),
    ],
)
def test_a_broken_construction_is_caught(claim_id, name, broken, monkeypatch):
    monkeypatch.setattr(constructions, name, broken)
    assert 0 < len(first_failure(claim_id, Laboratory()).counterexample) <= 2


def test_pascals_weights_in_the_wrong_order_are_caught(monkeypatch):
    pascal = metric.round_weights
    monkeypatch.setattr(metric, "round_weights", lambda *given: pascal(*given)[::-1])
    assert "past" in first_failure("distance-bound", Laboratory()).failure


def test_a_property_of_two_random_graphs_fails_for_want_of_cases():
    @for_all(st.tuples(*[strategies.labelled_graphs(max_nodes=3)] * 2), "vacuous")
    def check(lab, pair):
        premise(is_real_tie(lab, pair, "1-wl"))

    result = run_check(check, Laboratory(), examples=30)
    assert (result.holds, result.cases, result.counterexample) == (False, 0, None)


def test_one_case_many_times_counts_once():
    check = for_all(st.integers().map(lambda _: 0), "repetitive")(lambda lab, case: None)
    result = run_check(check, Laboratory(), examples=30)
    assert (result.holds, result.cases) == (False, 1)


def test_two_directions_of_one_graph_are_two_cases():
    def refuse_the_second(lab, graph):
        assert graph.has_edge(0, 1)

    arc = relabelled(nx.DiGraph([(0, 1)]), [0, 0])
    cases = [arc, arc.reverse()]
    result = run_check(for_all(cases, "directed")(refuse_the_second), Laboratory(), examples=30)
    assert as_plain_data(result.counterexample) == {"labels": [0, 0], "arcs": [[1, 0]]}


def test_a_witness_must_meet_its_premise():
    check = for_all([1, 0], "half true")(lambda lab, case: premise(case))
    assert run_check(check, Laboratory(), examples=30).failure.startswith("only 1 cases")
