import dataclasses

import networkx as nx
import numpy as np
import pytest

import wl
from tests.gnn.training.samples import labelled
from wl.features import Encoding, default_features


def path(*labels):
    return wl.as_graphs(labelled(nx.path_graph(len(labels)), labels), node_attr="label")


def with_attributes(graphs, rows):
    return dataclasses.replace(graphs, node_attributes=np.array(rows, dtype=float))


def test_degrees_land_on_the_right_nodes():
    graph = nx.empty_graph(3)
    graph.add_edges_from([(0, 2), (1, 2)])
    graphs = wl.as_graphs(graph)
    encoding = Encoding.fit(graphs, "degree")
    columns = encoding.encode(graphs).nodes.codes
    assert [encoding.vocabulary[column] for column in columns] == ["1", "1", "2"]


def test_far_apart_labels_take_two_columns_and_a_second_file_reuses_them(caplog):
    encoding = Encoding.fit(path(1, 1000), "label")
    assert sorted(encoding.vocabulary) == ["1", "1000"]
    one, thousand = encoding.encode(path(1, 1000)).nodes.codes
    assert encoding.encode(path(1000, 1.0)).nodes.codes.tolist() == [thousand, one]
    assert not caplog.text
    assert encoding.encode(path(2, 3, "1")).nodes.rows(np.arange(3)).tolist() == [[0, 0]] * 3
    assert "not met in training, such as 2" in caplog.text


def test_columns_do_not_depend_on_the_order_of_first_appearance():
    assert Encoding.fit(path("b", 3, "a"), "label") == Encoding.fit(path("a", "b", 3), "label")


def test_an_unseen_degree_counts_as_the_nearest_and_a_tie_goes_down(caplog):
    encoding = Encoding.fit(wl.as_graphs(nx.star_graph(5)), "degree")
    stars = wl.as_graphs([nx.star_graph(leaves) for leaves in (0, 2, 3, 4, 90)])
    centres = encoding.encode(stars).nodes.codes[stars.node_offsets[:-1]]
    assert [encoding.vocabulary[column] for column in centres] == ["1", "1", "1", "5", "5"]
    assert "nearest degree" in caplog.text


def test_constant_features_ignore_the_labels():
    encoded = Encoding.fit(path("a", "b"), "constant").encode(path("c", "d"))
    assert encoded.nodes.rows(np.arange(2)).tolist() == [[1], [1]]


def test_the_default_is_labels_then_attributes_then_degrees():
    rows = [[0.1], [0.2], [0.3], [0.4]]
    assert default_features(path(*"abcd")) == "label"
    assert default_features(with_attributes(path(*"abab"), rows)) == "label"
    assert default_features(with_attributes(path(*"abcd"), rows)) == "attributes"
    assert default_features(with_attributes(path(*"aaaa"), rows)) == "attributes"
    assert default_features(path(*"aaaa")) == "degree"


@pytest.mark.parametrize(
    ("graphs", "kind", "message"),
    [
        (wl.as_graphs(nx.path_graph(2)), "label", "have none"),
        (path("a"), "attributes", "there are none"),
        (with_attributes(path("a", "b"), [[0], [1e300]]), "attributes", "graph 0 .* too large"),
        (path("a"), "degrees", "did you mean 'degree'"),
        (wl.as_graphs(nx.empty_graph(0)), "constant", "no nodes"),
    ],
)
def test_features_that_cannot_be_had_are_refused(graphs, kind, message):
    with pytest.raises(wl.InputError, match=message):
        Encoding.fit(graphs, kind)


def test_attributes_of_another_width_are_refused():
    encoding = Encoding.fit(with_attributes(path("a"), [[1, 2]]), "attributes")
    with pytest.raises(wl.InputError, match="2 attributes for each node; these graphs have 1"):
        encoding.encode(with_attributes(path("a"), [[1]]))
