"""Small inputs that other implementations of refinement and its kernel get wrong."""

import networkx as nx
import numpy as np
import pytest

import wl
from tests.wl.plain_refinement import labelled_path


def first_round(g, h, **options):
    """The round in which `compare` splits the two, once `classes` and the digest agree with it."""
    found = wl.compare(g, h, **options).round
    for depth in range(6):
        split = found is not None and found <= depth
        assert wl.classes([g, h], rounds=depth, **options).tolist() == [0, int(split)]
        digests = {wl.graph_hash(graph, depth, **options) for graph in (g, h)}
        assert len(digests) == 1 + split
    return found


def with_edge_labels(*labels, kind=nx.MultiGraph):
    return kind([(0, 1, {"label": label}) for label in labels])


@pytest.mark.parametrize("kind", [int, str])
def test_labels_are_not_run_together(kind):
    g, h = labelled_path(kind(1), kind(111)), labelled_path(kind(11), kind(11))
    assert first_round(g, h, node_attr="label") == 0


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        (1, 1.0, None),
        (0.0, -0.0, None),
        (1, "1", 0),
        (-1, -2, 0),
        ("\N{GREEK SMALL LETTER ALPHA}", "a", 0),
        ((1, "x"), (1.0, "x"), None),
        ((1, 2), (2, 1), 0),
        ([1, 2], np.array([1, 2]), None),
        ([1, 2], [12], 0),
    ],
)
def test_labels_are_equal_when_python_says_so(one, other, expected):
    g, h = (labelled_path(label, "mixed", 2.5, (0,)) for label in (one, other))
    assert first_round(g, h, node_attr="label") == expected


@pytest.mark.parametrize(
    "call",
    [
        lambda graph: wl.refine(graph, node_attr="label"),
        lambda graph: wl.compare(graph, graph, node_attr="label"),
        lambda graph: wl.graph_hash(graph, node_attr="label"),
        lambda graph: wl.SubtreeKernel(node_attr="label").fit(graph),
    ],
)
@pytest.mark.parametrize("attributes", [{}, {"label": float("nan")}])
def test_a_missing_or_nan_label_names_its_node(call, attributes):
    graph = labelled_path("A", "B")
    graph.add_node("odd one", **attributes)
    with pytest.raises(wl.InputError, match="node 'odd one'"):
        call(graph)


@pytest.mark.parametrize("depth", [0, 1])
def test_few_rounds_still_count_the_nodes(depth):
    graphs = [nx.complete_graph(3), nx.path_graph(4), nx.complete_graph(1)]
    assert wl.classes(graphs, rounds=depth).tolist() == [0, 1, 2]
    assert len(set(wl.graph_hashes(graphs, depth))) == 3


def test_the_default_finds_a_late_difference():
    other = nx.disjoint_union(nx.path_graph(6), nx.cycle_graph(3))
    assert first_round(nx.path_graph(9), other) == 4
    assert wl.classes([nx.path_graph(9), other]).tolist() == [0, 1]


@pytest.mark.parametrize("edge_attr", [None, "label"])
@pytest.mark.parametrize("incoming_only", [False, True])
def test_direction_counts(edge_attr, incoming_only):
    g, h = (labelled_path(*labels, create_using=nx.DiGraph) for labels in ("AB", "BA"))
    for graph in (g, h):
        nx.set_edge_attributes(graph, "x", "label")
    options = {"edge_attr": edge_attr, "incoming_only": incoming_only}
    assert first_round(g, h, node_attr="label", **options) == 1


def test_incoming_arcs_alone_do_not_show_who_listens():
    one_speaker, two_speakers = nx.DiGraph([(0, 2), (0, 3)]), nx.DiGraph([(0, 2), (1, 3)])
    one_speaker.add_node(1)
    assert first_round(one_speaker, two_speakers) == 1
    assert first_round(one_speaker, two_speakers, incoming_only=True) is None


def test_a_doubled_edge_counts_twice():
    assert first_round(nx.MultiGraph([(0, 1), (0, 1)]), nx.path_graph(2)) == 1


def test_a_doubled_edge_index_counts_twice():
    import torch
    from torch_geometric.data import Data

    single = torch.tensor([[0, 1], [1, 0]])
    g, h = (Data(edge_index=arcs, num_nodes=2) for arcs in (single, single.repeat(1, 2)))
    assert first_round(g, h) == 1


def test_parallel_edges_are_a_multiset_of_labels():
    graph = with_edge_labels("a", "b")
    assert first_round(graph, with_edge_labels("b", "a"), edge_attr="label") is None
    assert first_round(graph, with_edge_labels("a", "a"), edge_attr="label") == 1
    assert first_round(graph, with_edge_labels("a", "a")) is None


def test_a_loop_makes_a_node_its_own_neighbour_once():
    assert first_round(nx.Graph([(0, 0), (1, 1)]), nx.path_graph(2)) is None


def test_empty_graphs_and_isolated_nodes_are_all_counted():
    with_isolated = nx.disjoint_union(nx.path_graph(2), nx.empty_graph(1))
    graphs = [nx.Graph(), nx.path_graph(2), with_isolated, nx.Graph(), nx.empty_graph(2)]
    assert wl.classes(graphs).tolist() == [0, 1, 2, 0, 3]
    assert wl.SubtreeKernel(1).fit_transform(graphs).diagonal().tolist() == [0, 8, 14, 0, 8]
    normalised = wl.SubtreeKernel(1, normalize=True).fit_transform(graphs)
    assert normalised.diagonal().tolist() == [0, 1, 1, 0, 1]
    assert first_round(nx.Graph(), nx.Graph()) is None
    assert first_round(nx.Graph(), nx.empty_graph(1)) == 0


@pytest.mark.parametrize(("normalize", "expected"), [(False, 1), (True, 0.25)])
def test_unseen_colours_count_in_the_norm(normalize, expected):
    kernel = wl.SubtreeKernel(1, normalize, node_attr="label").fit([labelled_path("A", "B")])
    assert kernel.transform([labelled_path("A", "Z")]).tolist() == [[expected]]


def test_a_path_with_itself_given_as_one_graph():
    graph = labelled_path("A", "B", "A")
    assert wl.SubtreeKernel(1).fit_transform(graph).tolist() == [[14]]
    assert wl.SubtreeKernel(1, node_attr="label").fit_transform(graph).tolist() == [[10]]
    assert wl.classes(graph).tolist() == [0]


def test_bond_orders_halve_the_kernel():
    graphs = [with_edge_labels(bond, kind=nx.Graph) for bond in (1, 2)]
    assert wl.SubtreeKernel(1, True, edge_attr="label").fit_transform(graphs)[0, 1] == 0.5
