import itertools
import random

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wl
from tests.wl.plain_refinement import (
    POOLINGS,
    TESTS,
    collections,
    label_options,
    labelled,
    labelled_path,
    per_graph,
    plain_classes,
    plain_colours,
    shuffled,
)
from wl.catalogue import PAIRS
from wl.isomorphism import are_isomorphic
from wl.refinement.rounds import label_colours
from wl.unfolding import Unfolder


def cycles(*lengths):
    return nx.disjoint_union_all(map(nx.cycle_graph, lengths))


def search(g, h, **options):
    pair = wl.as_graphs([g, h], **options)
    return are_isomorphic(pair, label_colours(pair), time_limit=120)


@pytest.mark.parametrize("test", TESTS)
@given(pair=collections(2, 2), options=label_options, readout=st.sampled_from(list(POOLINGS)))
def test_the_round_and_the_witness_are_the_plain_ones(test, pair, options, readout):
    history = plain_colours(pair, 16, test, **options)
    differing = (k for k in range(17) if plain_classes(pair, [history[k]], readout) == [0, 1])
    expected = next(differing, None)
    result = wl.compare(*pair, test, 16 if "merged" in test else None, readout, **options)
    assert (result.distinguished, result.round) == (expected is not None, expected)
    assert len(result.witnesses) == result.distinguished
    for witness in result.witnesses:
        colours = per_graph(pair, history[expected])
        assert colours[witness.graph][witness.nodes[0]] == witness.color
        assert witness.counts == tuple(own.count(witness.color) for own in colours)
        assert witness.counts[0] != witness.counts[1] or readout == "mean"


def test_a_mean_witness_differs_in_share_and_not_only_in_count():
    g, h = (labelled(nx.empty_graph(len(labels)), labels) for labels in ("abbc", "aabbbccc"))
    witness = wl.compare(g, h, readout="mean", node_attr="label").witnesses[0]
    assert (str(witness.tree), witness.counts) == ("b", (2, 3))


def test_a_very_late_difference_has_its_round_and_a_shortened_tree():
    other = nx.disjoint_union(nx.path_graph(2000), nx.cycle_graph(3))
    result = wl.compare(nx.path_graph(2003), other)
    assert result.round == 1001
    assert "(...)" in str(result.witnesses[0].tree)


@given(graphs=collections(), options=label_options, depth=st.integers(0, 2))
def test_trees_read_alike_exactly_where_colours_are_equal(graphs, options, depth):
    colours = plain_colours(graphs, depth, **options)[-1]
    incoming_only = options.pop("incoming_only")
    unfolder = Unfolder(wl.as_graphs(graphs, **options), incoming_only=incoming_only)
    texts = [str(unfolder.tree(node, depth)) for node in range(len(colours))]
    assert len(set(texts)) == len(set(colours)) == len(set(zip(texts, colours, strict=True)))


def test_a_tree_shows_directions_and_quotes_what_is_not_a_word():
    graph = labelled(nx.DiGraph([(0, 1), (0, 2), (3, 0)]), [1, "1", "1", "a\nb"])
    tree = Unfolder(wl.as_graphs(graph, node_attr="label")).tree(0, 2)
    assert str(tree) == r'1(2*->"1"(<-1), <-"a\nb"(->1))'
    assert list(tree.outline()) == ["1", '|- 2*->"1"', "|  `- <-1", r'`- <-"a\nb"', "   `- ->1"]


@pytest.mark.parametrize(
    ("name", "weakest"), [("figure-3a", "1-wl"), ("figure-3b", "mean"), ("figure-3c", "1-wl")]
)
def test_figure_3_compares_the_centres(name, weakest):
    pair = PAIRS[name]
    result = wl.compare(*pair.graphs, "max", 1, node_attr=pair.node_attr, nodes=pair.centres)
    assert (result.distinguished, result.isomorphic) == (False, False)
    assert (result.weakest_tests, result.follow_up.first_rounds) == ((weakest,), (1,))


@pytest.mark.parametrize(("test", "k"), [("2-fwl", 2), ("3-wl", 2), ("3-fwl", 3)])
def test_folklore_tests_split_nodes_that_1_wl_ties(test, k):
    graph = nx.relabel_nodes(cycles(3, 4), dict(enumerate("abcdefg")))
    assert not wl.compare(graph, graph, nodes=("a", "g")).distinguished
    assert wl.compare(graph, graph, test, nodes=("d", "g")).isomorphic
    result = wl.compare(graph, graph, test, nodes=("a", "g"))
    assert [witness.nodes for witness in result.witnesses] == [("a",) * k, ("g",) * k]


def test_a_folklore_witness_is_a_tuple_of_nodes():
    result = wl.compare(cycles(6), cycles(3, 3), "2-fwl")
    (witness,) = result.witnesses
    assert (result.round, witness.nodes, witness.counts) == (1, (0, 1), (12, 0))


@pytest.mark.parametrize(
    ("name", "test", "weakest"),
    [("gin-0-gap", "sum-merged", "max"), ("rook-shrikhande", "1-wl", "3-fwl")],
)
def test_a_tie_goes_on_to_the_weakest_test_that_splits(name, test, weakest):
    result = wl.compare(*PAIRS[name].graphs, test, 3, node_attr=PAIRS[name].node_attr)
    assert (result.distinguished, result.isomorphic) == (False, False)
    assert result.weakest_tests == (weakest,)


def test_no_time_settles_nothing():
    follow_up = wl.compare(cycles(6), cycles(3, 3), time_limit=0).follow_up
    assert (follow_up.isomorphic, follow_up.untried) == (None, ("2-fwl", "3-fwl"))


def test_a_test_that_already_tied_is_not_called_untried():
    follow_up = wl.compare(*PAIRS["rook-shrikhande"].graphs, "2-fwl", time_limit=0).follow_up
    assert follow_up.untried == ("3-fwl",)


def test_graphs_too_large_for_stronger_tests_still_get_an_answer():
    follow_up = wl.compare(cycles(700), cycles(350, 350), time_limit=15).follow_up
    assert (follow_up.isomorphic, follow_up.untried) == (False, ("2-fwl", "3-fwl"))


@given(graphs=collections(1, 1), options=label_options, random=st.randoms())
def test_a_shuffled_copy_is_isomorphic(graphs, options, random):
    result = wl.compare(graphs[0], shuffled(graphs[0], random), **options)
    assert (result.isomorphic, result.weakest_tests) == (True, ())


def test_isomorphism_agrees_with_networkx_on_regular_graphs():
    graphs = [nx.random_regular_graph(3, 8, seed) for seed in range(14)]
    answers = set()
    for g, h in itertools.combinations(graphs, 2):
        answers.add(answer := search(g, h))
        assert answer == nx.is_isomorphic(g, h)
    assert answers == {True, False}


def test_symmetry_does_not_make_the_search_exponential():
    mixed = cycles(*[3] * 10, 6)
    assert search(mixed, cycles(*[3] * 12)) is False
    assert search(mixed, shuffled(mixed, random.Random(0))) is True
    assert search(*wl.families.cfi_pair(nx.petersen_graph())) is False


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"h": [nx.path_graph(2)] * 3}, "the second holds 3"),
        ({"g": []}, "the first holds 0"),
        ({"nodes": (0, "x")}, "the second graph has no node 'x'"),
        ({"nodes": 0}, "one node of each graph"),
        ({"time_limit": float("nan")}, "0 seconds or more"),
        ({"test": "mean-merged"}, "needs a number of rounds"),
        ({"g": nx.path_graph(300), "test": "3-fwl"}, "at most 256 nodes"),
    ],
)
def test_bad_calls_name_their_cause(options, message):
    with pytest.raises(wl.InputError, match=message):
        wl.compare(**{"g": labelled_path(1, 2), "h": labelled_path(1, 2)} | options)


@pytest.mark.parametrize(
    ("name", "weakest"),
    [
        ("c6-triangles", ("spd-wl", "subgraph-wl")),
        ("k33-prism", ("subgraph-wl",)),
        ("bridged-triangles", ("spd-wl",)),
        ("three-sun", ("local-2-fwl",)),
        ("three-squares", ("2-fwl",)),
        ("rook-shrikhande", ("3-fwl",)),
    ],
)
def test_a_tie_names_every_weakest_test_that_breaks_it(name, weakest):
    assert wl.compare(*PAIRS[name].graphs).follow_up.weakest_tests == weakest


@pytest.mark.parametrize(("test", "size"), [("spd-wl", 1), ("subgraph-wl", 1), ("local-2-wl", 2)])
def test_a_witness_above_1_wl_is_what_the_readout_counts(test, size):
    (witness,) = wl.compare(cycles(6), cycles(3, 3), test).witnesses
    assert (len(witness.nodes), witness.counts[1], witness.tree) == (size, 0, None)
    rooted = wl.compare(cycles(6), cycles(3, 3), test, nodes=(0, 4))
    assert [each.counts for each in rooted.witnesses] == [(6, 0), (0, 6)]
