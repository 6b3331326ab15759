import pickle

import networkx as nx
import numpy as np
import pytest
from sklearn.model_selection import train_test_split

import wl
from tests.wl.formats.samples import content, edges, node_labels

VALID = {"node_offsets": [0, 2, 3], "indptr": [0, 1, 2, 2], "indices": [1, 0]}


def labelled(*labels):
    graph = nx.path_graph(len(labels))
    nx.set_node_attributes(graph, dict(enumerate(labels)), "label")
    return wl.as_graphs(graph, node_attr="label")


@pytest.fixture
def graphs():
    parts = [labelled(*"ab"), labelled(), labelled(*"cab"), labelled("z")]
    return wl.Graphs.concatenate(parts).with_targets([10, 11, 12, 13])


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"node_offsets": []}, "node_offsets must run from 0 to 3"),
        ({"node_offsets": [1, 3]}, "node_offsets must run"),
        ({"node_offsets": [0, 4, 3]}, "never fall"),
        ({"indptr": []}, "indptr must run"),
        ({"indptr": [0, 1, 2, 3]}, "indptr must run from 0 to 2"),
        ({"indices": [2, 0]}, "graph 0 has an arc from a node outside it"),
        ({"indices": [-1, 0]}, "indices must lie between"),
        ({"indices": [2**32 + 1, 0]}, "indices must lie between"),
        ({"indices": [1.5, 0]}, "vector of integers"),
        ({"indices": None}, "vector of integers"),
        ({"indices": [1, 1]}, "directed=True"),
        ({"edge_labels": [0, 1], "edge_vocabulary": "ab"}, "with one label"),
        ({"node_labels": [0, 0], "node_vocabulary": "a"}, "expected (3,)"),
        ({"node_labels": [0, 0, 1], "node_vocabulary": "a"}, "graph 1 has the node label id 1"),
        ({"node_labels": [0, 0, 1], "node_vocabulary": (1, 1.0)}, "the same label twice"),
        ({"node_vocabulary": None}, "must be a sequence"),
        ({"node_attributes": [1, 2, 3]}, "expected (3, d)"),
        ({"node_attributes": [["a"]] * 3}, "not an array of numbers"),
        ({"targets": [1]}, "expected (2,)"),
        ({"use_edge_labels": True}, "no edge labels"),
    ],
)
def test_invalid_arrays_are_refused(changes, expected):
    with pytest.raises(wl.InputError) as caught:
        wl.Graphs(**VALID | changes)
    assert expected in str(caught.value)


@pytest.mark.parametrize(
    "arguments", [([2], [0], [2]), ([2], [0, 1], [1]), ([-1], [], []), ([2**30] * 2, [], [])]
)
def test_invalid_arcs_are_refused(arguments):
    with pytest.raises(wl.InputError):
        wl.Graphs.from_arcs(*arguments, directed=True)


def test_the_callers_arrays_are_neither_shared_nor_frozen():
    indices = np.array([1, 0], np.int32)
    graphs = wl.Graphs(**VALID | {"indices": indices})
    indices[0] = 99
    assert graphs.indices.tolist() == [1, 0]
    with pytest.raises(ValueError, match="read-only"):
        graphs.indices[0] = 99


def test_pickles_are_read_only_and_checked(graphs):
    copy = pickle.loads(pickle.dumps(graphs))
    assert content(copy) == content(graphs)
    assert not any(v.flags.writeable for v in vars(copy).values() if isinstance(v, np.ndarray))
    damaged = pickle.dumps(graphs).replace(graphs.indices.tobytes(), (graphs.indices + 9).tobytes())
    with pytest.raises(wl.InputError):
        pickle.loads(damaged)


@pytest.mark.parametrize(
    "key",
    [
        2,
        -1,
        np.int32(1),
        slice(1, 3),
        slice(3, 1),
        slice(None, None, -2),
        [2, 0, 2],
        [],
        [True, False] * 2,
    ],
)
def test_indexing_is_that_of_an_array(graphs, key):
    positions = np.atleast_1d(np.arange(4)[key])
    for chosen in (graphs[key], graphs[key, ...]):
        assert edges(chosen) == [edges(graphs)[i] for i in positions]
        assert node_labels(chosen) == [x for i in positions for x in ["ab", "", "cab", "z"][i]]
        assert chosen.targets.tolist() == (positions + 10).tolist()
        assert chosen.node_vocabulary == tuple("abcz")
        assert wl.Graphs(**vars(chosen)).drawn_from == (4, 6)


@pytest.mark.parametrize("key", [4, -5, [4], [[0]], "a"])
def test_a_bad_index_is_an_index_error(graphs, key):
    with pytest.raises(IndexError):
        graphs[key]


def test_scikit_learn_and_numpy_can_split_a_collection(graphs):
    train, test = train_test_split(graphs, test_size=1, shuffle=False)
    assert (train.shape, test.targets.tolist()) == ((3,), [13])
    assert content(wl.as_graphs(np.asarray(graphs))) == content(graphs)


def test_joining_merges_equal_labels_only():
    joined = wl.Graphs.concatenate([labelled(1, "1"), labelled(1.0, (1,))])
    assert joined.node_labels.tolist() == [0, 1, 0, 2]


def test_joining_does_not_turn_numbers_into_words():
    parts = [labelled(0).with_targets([1]), labelled(0).with_targets(["1"])]
    assert wl.Graphs.concatenate(parts).targets.tolist() == [1, "1"]


def test_unlabelled_graphs_join_only_those_whose_labels_are_all_alike():
    bare = wl.as_graphs(nx.path_graph(2))
    assert node_labels(wl.Graphs.concatenate([bare, labelled("a")])) == ["a"] * 3
    with pytest.raises(wl.InputError, match="graph 1 has no node labels"):
        wl.Graphs.concatenate([labelled(*"ab"), bare])


def test_labels_can_be_replaced_or_dropped(graphs):
    assert node_labels(graphs.with_node_labels(graphs.degrees, range(3))) == [1, 1, 1, 2, 1, 0]
    assert graphs.with_node_labels(None, ()).node_labels is None
    with pytest.raises(wl.InputError):
        graphs.with_node_labels(graphs.degrees, range(2))


def test_repr(graphs):
    assert repr(graphs) == "<Graphs: 4 graphs, 6 nodes, 3 edges, 4 node labels, targets>"


def test_columns_and_several_targets_stay_with_their_graphs():
    graphs = wl.Graphs(
        **VALID,
        targets=np.array([[1, np.nan], [3, 4]]),
        target_names=["p", "q"],
        graph_columns={"id": ["first", "second"]},
        node_columns={"split": ["a", "b", "c"]},
    )
    for swapped in (graphs[[1, 0]], wl.Graphs.concatenate([graphs[1], graphs[:1]])):
        swapped = pickle.loads(pickle.dumps(swapped))
        assert swapped.graph_columns["id"].tolist() == ["second", "first"]
        assert swapped.node_columns["split"].tolist() == ["c", "a", "b"]
        assert swapped.target_names == ("p", "q")
        np.testing.assert_array_equal(swapped.targets, [[3, 4], [1, np.nan]])
    assert not wl.Graphs.concatenate([graphs, wl.Graphs(**VALID)]).graph_columns
    assert graphs.with_targets([0, 1]).target_names == ()
    with pytest.raises(wl.InputError, match=r"column 'id' has shape \(1,\)"):
        wl.Graphs(**VALID, graph_columns={"id": ["first"]})
