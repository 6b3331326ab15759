import itertools

import networkx as nx
import pytest

import wl
from wl import families


def tied(graphs, test, **options):
    return not wl.classes(graphs, test, **options).any()


@pytest.mark.parametrize(
    ("labels", "counts"),
    [(1, [1, 1, 2, 4, 11, 34, 156, 1044]), (2, [1, 2, 6, 20, 90, 544]), (3, [1, 3, 12, 56])],
)
def test_all_graphs_has_the_known_counts(labels, counts):
    assert [len(families.all_graphs(n, labels=labels)) for n in range(len(counts))] == counts


def test_all_labelled_graphs_are_pairwise_different():
    same_label = nx.isomorphism.categorical_node_match("label", None)
    for g, h in itertools.combinations(families.all_graphs(4, labels=2), 2):
        assert not nx.is_isomorphic(g, h, node_match=same_label)


def test_changing_a_returned_graph_changes_no_later_one():
    families.all_graphs(2)[0].add_edge(0, 1)
    assert families.all_graphs(2)[0].number_of_edges() == 0


def test_csl_is_one_class_for_1_wl_and_ten_for_2_fwl():
    assert tied(families.csl_graphs(), "1-wl")
    assert wl.classes(families.csl_graphs(), "2-fwl").tolist() == list(range(10))


@pytest.mark.parametrize(
    ("base", "treewidth"),
    [
        (nx.path_graph(2), 1),
        (nx.star_graph(3), 1),
        (nx.cycle_graph(5), 2),
        (nx.grid_2d_graph(2, 3), 2),
        (nx.complete_graph(4), 3),
        (nx.complete_bipartite_graph(3, 3), 3),
        (nx.complete_graph(5), 4),
        (nx.disjoint_union(nx.cycle_graph(3), nx.empty_graph(1)), 2),
    ],
)
def test_a_cfi_pair_is_tied_below_the_treewidth_of_its_base(base, treewidth):
    pair = families.cfi_pair(base)
    assert [tied(pair, test) for test in ("1-wl", "2-fwl", "3-fwl")] == [
        treewidth > k for k in (1, 2, 3)
    ]


def test_the_cfi_pair_over_k4_is_rook_and_shrikhande():
    plain, twisted = families.cfi_pair(nx.complete_graph(4))
    assert nx.is_isomorphic(plain, families.rooks_graph())
    assert nx.is_isomorphic(twisted, families.shrikhande_graph())


@pytest.mark.parametrize("side", [1, 2, 3, 5])
def test_the_rooks_graph_is_a_product_of_cliques(side):
    clique = nx.complete_graph(side)
    assert nx.is_isomorphic(families.rooks_graph(side), nx.cartesian_product(clique, clique))


def test_a_lift_keeps_the_colours_of_its_base():
    base = nx.Graph([("a", "b"), ("b", "c"), ("c", "a"), ("c", "d")])
    nx.set_node_attributes(base, dict(zip("abcd", "xyxy", strict=True)), "label")
    nx.set_edge_attributes(base, {edge: i % 2 for i, edge in enumerate(base.edges)}, "bond")
    lifted = families.random_lift(base, 5, seed=1)
    graphs = wl.as_graphs([base, lifted], node_attr="label", edge_attr="bond")
    colors = wl.refine(graphs, rounds=4).colors(4)
    assert colors[4:].tolist() == colors[:4].repeat(5).tolist()
    assert nx.utils.graphs_equal(lifted, families.random_lift(base, 5, seed=1))
    assert not nx.utils.graphs_equal(lifted, families.random_lift(base, 5, seed=2))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: families.circulant_skip_links(10, 5), "no 4-regular graph"),
        (lambda: families.circulant_skip_links(10, 1), "no 4-regular graph"),
        (lambda: families.rooks_graph(0), "at least 1"),
        (lambda: families.cfi_pair(nx.empty_graph(3)), "an edge to twist"),
        (lambda: families.cfi_pair(nx.complete_graph(40)), "1,000,000 edges"),
        (lambda: families.cfi_pair(nx.DiGraph([(0, 1)])), "undirected"),
        (lambda: families.lift(nx.Graph([(0, 0)]), [[0]]), "without loops"),
        (lambda: families.lift(nx.path_graph(3), [[0, 1]]), "got 1 for 2 edges"),
        (lambda: families.lift(nx.path_graph(3), [[0, 1], [1, 1]]), "must reorder 0..1"),
        (lambda: families.random_lift(nx.path_graph(3), 0), "at least 1"),
        (lambda: families.all_graphs(8), "0 to 7 nodes"),
        (lambda: families.all_graphs(3, labels=0), "at least 1 label"),
        (lambda: families.all_graphs(7, labels=9), "200,000 labellings"),
    ],
)
def test_bad_calls_are_refused(call, message):
    with pytest.raises(wl.InputError, match=message):
        call()
