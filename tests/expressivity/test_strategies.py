"""Each strategy keeps its promise, reaches more than its simplest case, and shrinks."""

from collections import Counter

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import wl
from expressivity import strategies
from expressivity.strategies.search import find_failure

PAIRS = {
    name: getattr(strategies, name)()
    for name in strategies.__all__
    if name.endswith(("pairs", "copies", "misses", "lifts")) and name != "multiset_pairs"
}


def labels(graph):
    return [label for _, label in graph.nodes(data="label")]


def first_round(pair):
    return wl.compare(*pair, node_attr="label").round


def smallest(cases, condition):
    def check(case):
        assert not condition(case)

    return find_failure(cases, check, examples=500, seed=0).case


def sample(cases, examples):
    drawn = []
    find_failure(cases, drawn.append, examples=examples, seed=0)
    return drawn


def size(graph):
    return len(graph), graph.number_of_edges()


@pytest.mark.parametrize("name", PAIRS)
def test_graphs_are_simple_numbered_labelled_and_varied(name):
    pairs = sample(PAIRS[name], 25)
    for graph in (graph for pair in pairs for graph in pair):
        assert list(graph) == list(range(len(graph)))
        assert set(labels(graph)) <= {0, 1, 2}
        assert nx.number_of_selfloops(graph) == 0
    assert len({tuple(tuple(graph.edges) for graph in pair) for pair in pairs}) >= 10


@given(strategies.multiset_pairs("same-proportions", max_size=7))
def test_same_proportions(pair):
    first, second = pair
    assert first != second and max(map(len, pair)) <= 7
    assert Counter(first * len(second)) == Counter(second * len(first))


@given(strategies.multiset_pairs("same-set", max_size=7))
def test_same_set(pair):
    assert pair[0] != pair[1] and set(pair[0]) == set(pair[1]) and max(map(len, pair)) <= 7


def test_same_proportions_reach_a_fractional_factor():
    pairs = strategies.multiset_pairs("same-proportions")
    pair = smallest(pairs, lambda pair: max(map(len, pair)) % min(map(len, pair)))
    assert sorted(pair) == [(0, 0), (0, 0, 0)]


@given(strategies.labelled_graphs(min_nodes=3, max_nodes=5, labels=2))
def test_labelled_graphs_keep_their_bounds(graph):
    assert 3 <= len(graph) <= 5 and set(labels(graph)) <= {0, 1}


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        (lambda graph: any(nx.triangles(graph).values()), (3, 3)),
        (lambda graph: max(degree for _, degree in graph.degree) >= 3, (4, 3)),
        (lambda graph: nx.number_of_isolates(graph) == 2, (2, 0)),
    ],
)
def test_labelled_graphs_shrink_to_the_cause(condition, expected):
    graph = smallest(strategies.labelled_graphs(), condition)
    assert size(graph) == expected and set(labels(graph)) == {0}


@given(strategies.connected_graphs(min_cycles=2))
def test_connected_graphs(graph):
    assert nx.is_connected(graph) and len(nx.cycle_basis(graph)) >= 2


@given(strategies.isomorphic_copies())
def test_isomorphic_copies(pair):
    assert nx.is_isomorphic(*pair, node_match=lambda u, v: u == v)


@given(strategies.regular_pairs(max_nodes=8))
def test_regular_pairs(pair):
    assert nx.is_regular(nx.disjoint_union(*pair)) and len(pair[0]) == len(pair[1])
    assert not nx.is_isomorphic(*pair)


@given(strategies.near_misses(edit="edge-swap"))
def test_an_edge_swap_moves_two_edges_and_keeps_degrees(pair):
    first, second = pair
    assert labels(first) == labels(second) and dict(first.degree) == dict(second.degree)
    assert nx.difference(first, second).number_of_edges() == 2


@pytest.mark.parametrize(("edit", "changes"), [("label", 1), ("label-swap", 2)])
@given(data=st.data())
def test_label_edits_keep_the_edges(edit, changes, data):
    first, second = data.draw(strategies.near_misses(edit=edit))
    assert first.edges == second.edges
    assert sum(x != y for x, y in zip(labels(first), labels(second), strict=True)) == changes
    assert (sorted(labels(first)) == sorted(labels(second))) == (edit == "label-swap")


@given(st.integers(2, 7), st.data())
def test_late_pairs_split_in_the_round_asked_for(late, data):
    pairs = strategies.late_pairs(min_round=late, max_round=late, labels=2)
    assert first_round(data.draw(pairs)) == late


@given(strategies.wl_equivalent_pairs(labels=2))
def test_wl_equivalent_pairs(pair):
    assert first_round(pair) is None
    assert not nx.is_regular(pair[0]) and not nx.is_isomorphic(*pair)


@given(strategies.lifts())
def test_a_lift_has_the_colours_of_its_base(pair):
    assert len(pair[1]) in (2 * len(pair[0]), 3 * len(pair[0]))
    assert not wl.compare(*pair, readout="mean").distinguished


@pytest.mark.parametrize(
    ("pairs", "tie", "split"),
    [
        (
            strategies.cfi_pairs(strategies.connected_graphs(max_nodes=4, min_cycles=1)),
            "1-wl",
            "3-fwl",
        ),
        (strategies.skip_link_pairs(max_nodes=19), "1-wl", "2-fwl"),
        (strategies.rook_shrikhande_pairs(), "2-fwl", "3-fwl"),
    ],
)
def test_families_need_a_stronger_test(pairs, tie, split):
    for pair in sample(pairs, 15):
        assert len(set(wl.classes(pair, test=tie))) == 1
        assert len(set(wl.classes(pair, test=split))) == 2


@pytest.mark.parametrize(
    ("pairs", "expected"),
    [(strategies.regular_pairs(), (6, 6)), (strategies.wl_equivalent_pairs(), (8, 8))],
)
def test_tied_pairs_shrink(pairs, expected):
    pair = smallest(pairs, lambda pair: nx.transitivity(pair[0]) != nx.transitivity(pair[1]))
    assert size(pair[0]) == size(pair[1]) == expected


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("multisets", {"min_size": 3, "max_size": 2}, "max_size"),
        ("multiset_pairs", {"relation": "same-sets"}, "same-set"),
        ("labelled_graphs", {"labels": 0}, "labels"),
        ("labelled_graphs", {"max_nodes": 2.5}, "max_nodes"),
        ("connected_graphs", {"max_nodes": 3, "min_cycles": 2}, "max_nodes .* at least 4"),
        ("regular_pairs", {"max_nodes": 5}, "at least 6"),
        ("near_misses", {"edit": "edge"}, "unknown edit"),
        ("late_pairs", {"min_round": 1}, "min_round"),
        ("lifts", {"max_degree": 1}, "max_degree"),
        ("wl_equivalent_pairs", {"max_base_nodes": 3}, "max_base_nodes"),
        ("skip_link_pairs", {"max_nodes": 10}, "at least 11"),
    ],
)
def test_bad_options_are_refused_at_once(name, options, cause):
    with pytest.raises(wl.InputError, match=cause):
        getattr(strategies, name)(**options)


def test_a_search_is_repeatable_and_returns_the_message():
    def check(number):
        assert number < 17, "too large"

    failure = find_failure(st.integers(0, 100), check, examples=100, seed=3)
    assert failure.case == 17 and "too large" in failure.message
    assert sample(strategies.multisets(), 20) == sample(strategies.multisets(), 20)


@pytest.mark.parametrize(
    ("test", "split_by"),
    [("sum-merged", "1-wl"), ("spd-wl", "subgraph-wl")],
)
@settings(max_examples=10)
@given(data=st.data())
def test_tied_pairs_are_tied_by_one_test_and_split_by_the_other(test, split_by, data):
    pair = data.draw(strategies.tied_pairs(test, split_by=split_by))
    assert not wl.compare(*pair, test, 100, node_attr="label").distinguished
    assert wl.compare(*pair, split_by, node_attr="label").distinguished


def test_tied_pairs_says_when_there_are_none():
    with pytest.raises(wl.InputError, match="that 2-fwl ties and 1-wl splits"):
        strategies.tied_pairs("2-fwl", split_by="1-wl")
