from unittest import mock

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wl
from tests.wl.plain_refinement import (
    TESTS,
    collections,
    label_options,
    labelled,
    multigraphs,
    numbered,
    per_graph,
    plain_classes,
    plain_colours,
)
from wl.refinement import READOUTS, RULES, blocks, multisets, rounds

APART = TESTS[:3]
hash_masks = st.sampled_from([2**32 - 1, 3, 0]).map(np.uint64)


def test_the_oracle_covers_every_rule():
    assert tuple(RULES) == TESTS


@pytest.mark.parametrize("test", TESTS)
@given(graphs=collections(), options=label_options, depth=st.integers(0, 5), mask=hash_masks)
def test_colours_and_classes_equal_the_plain_ones_however_weak_the_hash(
    test, graphs, options, depth, mask
):
    expected = plain_colours(graphs, depth, test, **options)
    with mock.patch.object(multisets, "HASH_MASK", mask):
        refinement = wl.refine(graphs, depth, test, **options)
        assert refinement.rounds == depth
        for k, colours in enumerate(expected):
            assert refinement.colors(k).tolist() == colours
            assert refinement.num_colors(k) == len(set(colours))
            for readout in READOUTS:
                so_far = refinement.classes(k, readout)
                assert so_far.tolist() == plain_classes(graphs, expected[: k + 1], readout)
                alone = refinement.classes(k, readout, all_rounds=False)
                assert alone.tolist() == plain_classes(graphs, [colours], readout)


@pytest.mark.parametrize("test", APART)
@given(
    graphs=collections(max_nodes=14),
    options=label_options,
    full_rounds=st.integers(0, 2),
    depth=st.none() | st.integers(0, 4),
    mask=hash_masks,
)
def test_late_rounds_keep_their_numbers(test, graphs, options, full_rounds, depth, mask):
    expected = plain_colours(graphs, 30, test, **options)
    with (
        mock.patch.object(multisets, "HASH_MASK", mask),
        mock.patch.object(rounds, "FULL_ROUNDS", full_rounds),
    ):
        refinement = wl.refine(graphs, depth, test, **options)
    assert refinement.rounds == (expected.index(expected[-1]) if depth is None else depth)
    assert refinement.stable or depth is not None
    for k in range(len(expected) if refinement.stable else depth + 1):
        assert refinement.colors(k).tolist() == expected[k]


@pytest.mark.parametrize("test", APART)
def test_a_long_marked_path_is_coloured_by_distance(test):
    graph = labelled(nx.path_graph(3000), ["end"] + ["inner"] * 2998 + ["end"])
    refinement = wl.refine(graph, test=test, node_attr="label")
    distances = np.minimum(np.arange(3000), np.arange(3000)[::-1])
    assert refinement.rounds == 1498
    for k in (0, 5, 13, 700, 1498, 5000):
        assert refinement.colors(k).tolist() == np.minimum(distances, k + 1).tolist()


@given(graph=multigraphs(directed=False), edge_attr=st.sampled_from([None, "label"]))
def test_arcs_both_ways_refine_like_edges(graph, edge_attr):
    for test in TESTS:
        one, other = (
            wl.refine(form, 3, test, node_attr="label", edge_attr=edge_attr).colors()
            for form in (graph, graph.to_directed())
        )
        assert one.tolist() == other.tolist(), test


@pytest.mark.parametrize("threads", [1, 3])
def test_blocks_and_threads_change_nothing(monkeypatch, threads):
    monkeypatch.setattr(blocks, "BLOCK_STEPS", 7)
    monkeypatch.setattr(blocks, "MAX_THREADS", threads)
    graphs = [nx.barabasi_albert_graph(200, 1, seed=0), nx.empty_graph(3), nx.star_graph(50)]
    assert wl.refine(graphs, 3).colors().tolist() == plain_colours(graphs, 3)[3]


@given(graphs=collections())
def test_histograms_count_the_colours(graphs):
    refinement = wl.refine(graphs, 2, node_attr="label")
    expected = [
        [own.count(colour) for colour in range(refinement.num_colors())]
        for own in per_graph(graphs, refinement.colors())
    ]
    assert refinement.histograms().toarray().tolist() == expected


@pytest.mark.filterwarnings("ignore:The hashes produced")
@pytest.mark.parametrize("depth", [2, 6])
def test_classes_equal_those_of_networkx_where_it_is_sound(depth):
    # Sound on simple undirected graphs with labels of one width, from two rounds on.
    atlas = nx.graph_atlas_g()
    graphs = [labelled(graph, "a" * len(graph)) for graph in atlas]
    graphs += [labelled(graph.copy(), "abaabab"[: len(graph)]) for graph in atlas[:300]]
    hashes = [
        nx.weisfeiler_lehman_graph_hash(graph, node_attr="label", iterations=depth)
        for graph in graphs
    ]
    assert wl.classes(graphs, rounds=depth, node_attr="label").tolist() == numbered(hashes)


def test_changing_returned_colours_changes_nothing_else():
    refinement = wl.refine(nx.path_graph(3), 1)
    refinement.colors(1)[:] = 7
    assert refinement.colors(1).tolist() == [0, 1, 0]


def test_a_huge_round_count_ends_at_stability():
    assert wl.refine(nx.path_graph(40), 10**30).num_colors() == 20
    assert wl.compare(nx.path_graph(40), nx.path_graph(40), rounds=10**30).round is None


def test_no_graphs_give_no_classes():
    assert wl.classes([]).tolist() == []


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda g: wl.refine(g, -1), "0 or more; got -1"),
        (lambda g: wl.refine(g, 1.5), "whole number"),
        (lambda g: wl.refine(g, True), "whole number"),
        (lambda g: wl.refine(g, test="2-fwl"), "unknown rule '2-fwl'"),
        (lambda g: wl.refine(g, test="sum-merged"), "needs a number of rounds"),
        (lambda g: wl.refine(g, 10**6, "max-merged"), "at most 1000 rounds"),
        (lambda g: wl.refine(g, 1).colors(2), "round 2 was not computed"),
        (lambda g: wl.refine(g).colors(-1), "0 or more"),
        (lambda g: wl.refine(g).classes(readout="min"), "unknown readout"),
        (lambda g: wl.classes(g, "1-WL"), "did you mean '1-wl'"),
        (lambda g: wl.classes(g, "2-fwl", -1), "0 or more"),
        (lambda g: wl.classes(g, "2-fwl", incoming_only=True), "incoming arcs"),
    ],
)
def test_bad_calls_name_their_cause(call, message):
    with pytest.raises(wl.InputError, match=message):
        call(nx.path_graph(9))
