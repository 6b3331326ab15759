import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wl
from tests.wl.plain_refinement import (
    collections,
    label_options,
    labelled_path,
    numbered,
    plain_classes,
    plain_colours,
    shuffled,
)

ARCS = nx.MultiDiGraph([(0, 1, {"w": 1}), (0, 1, {"w": 2.5}), (1, 1, {"w": "x"})])


# Users store digests. A change to one of these needs a new version, beside the old one.
@pytest.mark.parametrize(
    ("graph", "options", "digest"),
    [
        (nx.Graph(), {}, "wl1-00000000000000000000000000000000"),
        (nx.path_graph(4), {"rounds": 0}, "wl1-3d9fe3ce5bb2446c3f491c3c699404b8"),
        (nx.petersen_graph(), {}, "wl1-cdee89dcba78e64ccd8df9d054d68a20"),
        (
            labelled_path("\xe9", 1, (2, 0.5)),
            {"node_attr": "label"},
            "wl1-ebbe41470f44bed39310281140df19a3",
        ),
        (ARCS, {"edge_attr": "w", "rounds": 5}, "wl1-5b12b0c265a2acd44decf80bdf596ef5"),
        (ARCS, {"incoming_only": True}, "wl1-2ac0ab834def9e0833488820df7a35d9"),
    ],
)
def test_golden_digests(graph, options, digest):
    assert wl.graph_hash(graph, **options) == digest


@given(graphs=collections(), options=label_options, depth=st.integers(0, 4), random=st.randoms())
def test_digests_are_equal_where_the_plain_classes_are(graphs, options, depth, random):
    graphs = graphs + [shuffled(graph, random) for graph in graphs]
    digests = wl.graph_hashes(graphs, depth, **options)
    assert numbered(digests) == plain_classes(graphs, plain_colours(graphs, depth, **options))
    assert digests == [wl.graph_hash(graph, depth, **options) for graph in graphs]


def test_a_directed_neighbour_in_the_list_changes_no_digest():
    assert wl.graph_hashes([nx.path_graph(4), ARCS])[0] == wl.graph_hash(nx.path_graph(4))


def test_bad_calls_name_their_cause():
    with pytest.raises(wl.InputError, match="needs a number of rounds"):
        wl.graph_hash(nx.path_graph(2), rounds=None)
    with pytest.raises(wl.InputError, match="one graph, not 2"):
        wl.graph_hash([nx.path_graph(2)] * 2)


def test_a_digest_does_not_depend_on_the_other_graphs():
    carbon = wl.as_graphs(labelled_path("C", "C", "C"), node_attr="label")
    graphs = [carbon, wl.as_graphs(nx.path_graph(3)), nx.path_graph(3), ARCS, carbon]
    assert wl.graph_hashes(graphs) == [wl.graph_hash(graph) for graph in graphs]
