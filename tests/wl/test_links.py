import itertools

import networkx as nx
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import wl
from tests.wl.plain_links import plain_link_classes
from tests.wl.plain_refinement import collections, numbered
from wl import links as link_tests
from wl.catalogue import PAIRS

LABELS = {"node_attr": "label", "edge_attr": "label"}
ROUNDS = st.sampled_from([None, 0, 1, 2])


@st.composite
def graphs_with_links(draw, most=10):
    graphs = draw(collections(max_size=2, max_nodes=6))
    every = [(i, *ends) for i, g in enumerate(graphs) for ends in itertools.permutations(g, 2)]
    assume(every)
    links = draw(st.lists(st.sampled_from(every), min_size=2, max_size=most))
    starts = np.cumsum([0, *map(len, graphs)])
    return graphs, links, np.array([(starts[i] + u, starts[i] + v) for i, u, v in links])


@pytest.mark.parametrize("test", wl.LINK_TESTS)
@given(graphs_with_links(), ROUNDS, st.booleans(), st.sampled_from([20, 100, 2**21]))
def test_classes_equal_the_plain_ones_in_batches_of_any_size(test, case, rounds, incoming, batch):
    graphs, links, rows = case
    incoming = incoming and test != "2-fwl"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(link_tests, "_BATCH", batch)
        found = wl.link_classes(graphs, rows, test, rounds, incoming_only=incoming, **LABELS)
    assert found.tolist() == plain_link_classes(graphs, links, test, rounds, False, incoming)


@pytest.mark.parametrize("test", ["marked", "2-fwl"])
@given(graphs_with_links(), ROUNDS, st.integers(1, 3))
def test_a_links_own_edge_can_be_taken_out(test, case, rounds, parts):
    graphs, links, rows = case
    groups = np.arange(len(rows)) % parts
    found = wl.LINK_TESTS[test].split(
        wl.as_graphs(graphs, **LABELS), rows, groups, rounds, hide=True
    )
    plain = plain_link_classes(graphs, links, test, rounds, hide=True)
    assert found.tolist() == numbered(zip(groups, plain, strict=True))


def summed_classes(nodes, test, edges_too):
    graphs = [graph for graph in nx.graph_atlas_g() if len(graph) == nodes]
    links = [
        (i, u, v)
        for i, graph in enumerate(graphs)
        for u, v in itertools.combinations(graph, 2)
        if edges_too or not graph.has_edge(u, v)
    ]
    classes = wl.link_classes(graphs, [(nodes * i + u, nodes * i + v) for i, u, v in links], test)
    return len({(i, tied) for (i, _, _), tied in zip(links, classes, strict=True)})


@pytest.mark.parametrize(
    ("test", "edges_too", "counts"),
    [
        ("endpoints", False, [14, 74, 566, 6_522]),
        ("marked", False, [14, 74, 572, 6_564]),
        ("endpoints", True, [25, 138, 1_064, 12_602]),
        ("marked", True, [28, 148, 1_144, 13_128]),
    ],
)
def test_classes_summed_over_all_small_graphs(test, edges_too, counts):
    assert [summed_classes(nodes, test, edges_too) for nodes in (4, 5, 6, 7)] == counts


def test_node_colours_summed_over_all_small_graphs():
    counts = dict.fromkeys((4, 5, 6, 7), 0)
    for nodes in counts:
        graphs = [graph for graph in nx.graph_atlas_g() if len(graph) == nodes]
        counts[nodes] = wl.refine(graphs).histograms().nnz
    assert list(counts.values()) == [20, 90, 544, 5_094]


def test_marked_is_not_below_2_fwl():
    shrikhande = nx.convert_node_labels_to_integers(PAIRS["rook-shrikhande"].graphs[1])
    links = list(nx.non_edges(shrikhande))
    counts = [wl.link_classes(shrikhande, links, test).max() + 1 for test in wl.LINK_TESTS]
    assert counts == [1, 2, 1]


@pytest.mark.parametrize(
    ("nodes", "counts"), [(2, [3, 3, 2]), (3, [16, 15, 4]), (4, [215, 184, 11])]
)
def test_classes_of_digraphs_heard_both_ways_inwards_and_undirected(nodes, counts):
    cells = ~np.eye(nodes, dtype=bool)
    matrices = np.zeros((2 ** cells.sum(), nodes, nodes), bool)
    matrices[:, cells] = list(itertools.product([0, 1], repeat=cells.sum()))

    def classes(adjacency, **options):
        graph, tails, heads = np.nonzero(adjacency)
        arcs = nodes * graph + tails, nodes * graph + heads
        graphs = wl.Graphs.from_arcs([nodes] * len(adjacency), *arcs, directed=True)
        return wl.classes(graphs, **options).max() + 1

    merged = matrices | matrices.transpose(0, 2, 1)
    assert [classes(matrices), classes(matrices, incoming_only=True), classes(merged)] == counts


@pytest.mark.parametrize(
    ("links", "options", "message"),
    [
        ([(0, 9)], {}, "no node at position 9"),
        ([(1, 1)], {}, "joins a node to itself"),
        ([(0, 4)], {}, "joins two graphs"),
        ([(0, 1, 2)], {}, "rows of two"),
        ([(0, 1), (2,)], {}, "ragged"),
        ([("a", "b")], {}, "rows of two"),
        ([(0, 1)], {"test": "mean"}, "link test"),
        ([(0, 1)], {"rounds": -1}, "rounds"),
        ([(0, 1)], {"test": "2-fwl", "incoming_only": True}, "both ways"),
    ],
)
def test_bad_links_and_options_are_refused(links, options, message):
    with pytest.raises(wl.InputError, match=message):
        wl.link_classes([nx.path_graph(3), nx.path_graph(3)], links, **options)


@pytest.mark.parametrize("test", wl.LINK_TESTS)
def test_no_links_have_no_classes(test):
    assert wl.link_classes(nx.path_graph(3), [], test).tolist() == []


@pytest.mark.parametrize("test", wl.LINK_TESTS)
@given(graphs_with_links(most=2), ROUNDS)
def test_compare_splits_two_links_in_the_first_round_that_the_plain_test_does(test, case, rounds):
    graphs, links, _ = case
    sides, ends = [graphs[link[0]] for link in links], tuple(link[1:] for link in links)
    result = wl.compare(*sides, test, rounds, links=ends, **LABELS)

    def splits(depth):
        return plain_link_classes(graphs, links, test, depth) == [0, 1]

    assert result.distinguished == splits(rounds)
    if result.distinguished:
        assert splits(result.round) and not (result.round and splits(result.round - 1))


def test_a_tie_of_links_goes_on_to_stronger_tests_and_to_symmetry():
    shrikhande = nx.convert_node_labels_to_integers(PAIRS["rook-shrikhande"].graphs[1])
    first, *others = nx.non_edges(shrikhande)
    results = [wl.compare(shrikhande, shrikhande, links=(first, other)) for other in others[:8]]
    found = {(each.isomorphic, each.weakest_tests) for each in results}
    assert found == {(True, ()), (False, ("marked",))}


def test_the_witnesses_of_two_links_are_the_ends_that_differ():
    result = wl.compare(nx.path_graph(5), nx.path_graph(5), links=((0, 2), (4, 0)))
    assert [witness.nodes for witness in result.witnesses] == [(2,), (4,)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"links": ((0, 1), (0, 7))}, "second graph has no node 7"),
        ({"links": ((0, 0), (0, 1))}, "first link joins a node to itself"),
        ({"links": (0, 1)}, "two nodes of each graph"),
        ({"links": ((0, 1), (0, 2)), "nodes": (0, 1)}, "by themselves"),
        ({"test": "marked"}, "needs two links"),
    ],
)
def test_compare_refuses_bad_links(options, message):
    with pytest.raises(wl.InputError, match=message):
        wl.compare(nx.path_graph(3), nx.path_graph(3), **options)
