"""The tree mover's distance: beside its definition, known figures, and the laws of a metric."""

import _thread
import sys
import threading
import time

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from sklearn.model_selection import cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import wl
from expressivity.strategies.graphs import labelled_graphs, shuffled
from tests.wl.plain_distance import plain_distance
from wl.distance import metric, tiles
from wl.higher_order import progress

PASCAL = [1 / 3, 1, 3]


def random_graphs(kind, seed, vectors, edges=False, sizes=(0, 1, 4, 6, 11)):
    """With self-loops and, if `kind` keeps them, parallel edges. The largest has a hub."""
    random, graphs = np.random.default_rng(seed), []
    for size in sizes:
        graph = kind()
        graph.add_nodes_from((node, {"x": vectors(random)}) for node in range(size))
        ends = random.integers(max(size, 1), size=(3 * size // 2, 2)).tolist()
        for u, v in ends + [(0, v) for v in range(size) if size > 10]:
            graph.add_edge(u, v, **({"e": one_hot(random)} if edges else {}))
        graphs.append(graph)
    return graphs


def one_hot(random):
    return tuple(np.eye(3, dtype=int)[random.integers(3)].tolist())


def reals(random):
    return tuple(random.normal(size=2))


def few_reals(random):
    return tuple(random.integers(-1, 2, size=2) / 2)  # with ties, and the zero vector


def plain_matrix(rows, columns, *options):
    return [[plain_distance(a, b, *options) for b in columns] for a in rows]


@pytest.mark.parametrize("kind", [nx.Graph, nx.MultiDiGraph])
@pytest.mark.parametrize("edges", [False, True])
@pytest.mark.parametrize("vectors", [one_hot, reals, few_reals])
def test_it_equals_the_definition(kind, edges, vectors):
    graphs = random_graphs(kind, 0, vectors, edges)
    features = "label" if vectors is one_hot else "attributes"
    options = {"node_attr": "x", "edge_attr": "e" if edges else None}
    found = wl.distances(graphs, None, 2, [0.7, 2], features, **options)
    np.testing.assert_allclose(found, plain_matrix(graphs, graphs, [0.7, 2]), rtol=1e-12)


def test_arcs_in_can_count_alone():
    graphs = random_graphs(nx.DiGraph, 1, one_hot, edges=True, sizes=(3, 4, 6))
    found = wl.distances(graphs, node_attr="x", edge_attr="e", incoming_only=True)
    np.testing.assert_allclose(found, plain_matrix(graphs, graphs, PASCAL, True), rtol=1e-12)


def test_real_vectors_on_edges_count():
    random, graphs, converted = np.random.default_rng(2), [], []
    for graph in random_graphs(nx.DiGraph, 2, reals, sizes=(3, 4, 6)):
        nx.set_edge_attributes(graph, {edge: reals(random) for edge in graph.edges}, "e")
        sources, destinations, e = zip(*graph.edges(data="e"), strict=True)
        fields = {"node_attributes": [x for _, x in graph.nodes(data="x")], "edge_attributes": e}
        converted.append(
            wl.Graphs.from_arcs([len(graph)], sources, destinations, directed=True, **fields)
        )
        graphs.append(graph)
    np.testing.assert_allclose(wl.distances(converted), plain_matrix(graphs, graphs, PASCAL))


@pytest.mark.parametrize("values", [3, 10, 10**6])
def test_large_matchings_equal_scipys(values):
    random = np.random.default_rng(values)
    clouds = [random.integers(values, size=(size, 2)) * 1.0 for size in range(1, 70, 3)]
    nothing = np.empty(0, int)
    graphs = wl.Graphs.from_arcs(
        list(map(len, clouds)), nothing, nothing, node_attributes=np.concatenate(clouds)
    )
    found = wl.distances(graphs, rounds=0, features="attributes")
    for i, j in np.ndindex(found.shape):
        size = max(len(clouds[i]), len(clouds[j]))
        costs = cdist(*(np.pad(clouds[k], ((0, size - len(clouds[k])), (0, 0))) for k in (i, j)))
        assert found[i, j] == pytest.approx(costs[linear_sum_assignment(costs)].sum(), rel=1e-12)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"rounds": 0}, [12.899495, 4, 13.828427]),
        ({"rounds": 1}, [37.041631, 14, 47.485281]),
        ({}, [429.475180, 201.313708, 608.923882]),
        ({"weights": 1}, [257.308658, 126.242641, 365.325902]),
        ({"weights": 0.5}, [60.276912, 26.487437, 81.404699]),
    ],
)
def test_known_figures_of_mutag(data_dir, options, expected):
    matrix = wl.distances(wl.read(data_dir / "paper" / "MUTAG.txt"), **options)
    assert matrix[0, [1, 2, 187]] == pytest.approx(expected, abs=1e-6)


def test_a_known_figure_of_nci1(data_dir):
    graphs = wl.read(data_dir / "paper" / "NCI1.txt")
    assert wl.distances(graphs[0], graphs[1]).item() == pytest.approx(464.060967, abs=1e-6)


@pytest.mark.parametrize(("rounds", "expected"), [(0, [0, 1]), (1, [2, 3]), (3, [38, 27])])
def test_known_figures_of_unlabelled_graphs(rounds, expected):
    found = wl.distances(nx.path_graph(4), [nx.star_graph(3), nx.path_graph(3)], rounds)
    assert found.dtype == np.float64 and found[0] == pytest.approx(expected)


def pyg_pair(*x, **edges):
    import torch
    from torch_geometric.data import Data

    fields = {"x": [[value] for value in x], "edge_index": [[0, 1], [1, 0]], **edges}
    return Data(**{name: torch.tensor(value) for name, value in fields.items()})


@pytest.mark.parametrize("copies", [1, 5])
@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [((0.25, 0.25), (0.25, 0.5), 0.25), ((0.0, 6.0), (6.0, 8.0), 8), ((0, 6), (6, 8), 2**0.5)],
)
def test_pyg_floats_are_numbers_and_integers_labels_in_any_company(copies, first, second, expected):
    graphs = [pyg_pair(*first), pyg_pair(*second)] * copies
    assert wl.distances(graphs, rounds=0)[0, 1] == expected
    assert wl.TreeDistance(0).fit(graphs).transform(graphs[:1])[0, 1] == expected


def test_the_code_0_is_no_blank():
    assert wl.distances([pyg_pair(0, 0), pyg_pair(0, 0, 0)])[0, 1] == 1


@pytest.mark.parametrize("labels", [[0, 0, 0, 0, 1], [0, 1, 0, 2, 1]])
def test_labels_beside_attributes_count_in_any_company(labels):
    fields = {"node_labels": labels, "node_attributes": np.arange(5.0)[:, None]}
    graphs = wl.Graphs.from_arcs([2, 2, 1], [0, 1], [1, 0], node_vocabulary=(*"abc",), **fields)
    whole = wl.distances(graphs, features="label")
    assert wl.distances(graphs[:2])[0, 1] == wl.distances(graphs)[0, 1] == whole[0, 1]


@pytest.mark.parametrize("edges", [{}, {"edge_attr": [[0.5, 1], [0.5, 1]]}])
def test_numbers_on_edges_must_be_on_both_sides(edges):
    with pytest.raises(wl.InputError, match="same edge attributes"):
        wl.distances(pyg_pair(1, 1, edge_attr=[0.5, 0.5]), pyg_pair(1, 1, **edges))


def test_matching_without_the_compiler_equals_the_definition():
    graphs = random_graphs(nx.MultiDiGraph, 5, one_hot, edges=True)
    work = metric.tiling([wl.as_graphs(graphs, node_attr="x", edge_attr="e")], [0.7, 2], None)
    np.testing.assert_allclose(work.matrix(compiled=False), plain_matrix(graphs, graphs, [0.7, 2]))


def test_compiling_does_not_count_towards_the_time_left(monkeypatch):
    events = []
    monkeypatch.setattr(tiles, "add_matchings", lambda *_: events.append("matching"))
    monkeypatch.setattr(tiles, "Progress", lambda x: events.append("clock") or progress.Progress(x))
    wl.distances(nx.path_graph(2))
    assert events[:2] == ["matching", "clock"]


def test_each_column_of_an_atom_counts_apart():
    water, ammonia = (wl.as_graphs(smiles) for smiles in "ON")
    # The element, the degree and the hydrogens differ, each in two columns.
    assert wl.distances(water, ammonia).item() == pytest.approx(np.sqrt(6))


@given(st.lists(labelled_graphs(min_nodes=0, max_nodes=10), min_size=3, max_size=4), st.data())
def test_it_is_a_pseudometric(graphs, data):
    rounds = data.draw(st.integers(0, 4))
    weights = data.draw(st.lists(st.floats(0, 4), min_size=rounds, max_size=rounds))
    graphs.append(data.draw(shuffled(graphs[0])))
    # Between two collections nothing is mirrored, so symmetry has to be earned.
    d = wl.distances(graphs, graphs, rounds, weights, node_attr="label")
    assert (d >= 0).all() and not d.diagonal().any() and d[0, -1] == 0
    np.testing.assert_allclose(d, d.T, rtol=1e-12)
    assert (d[:, None, :] <= (d[:, :, None] + d[None]) * (1 + 1e-12)).all()


@pytest.mark.parametrize("threads", [1, 3])
def test_blocks_threads_and_company_change_nothing(monkeypatch, threads):
    graphs = random_graphs(nx.Graph, 3, one_hot, True, sizes=[4, 12, 0, 7, 9, 5, 8] * 2)
    graphs = wl.as_graphs(graphs + graphs[1:4], node_attr="x", edge_attr="e")
    whole = wl.distances(graphs)
    monkeypatch.setattr(tiles, "BLOCK_ITEMS", 60)
    monkeypatch.setattr(tiles, "_STEPS_A_TASK", 5000)
    monkeypatch.setattr(tiles.blocks, "MAX_THREADS", threads)
    tiled = wl.distances(graphs)
    assert (tiled == tiled.T).all()
    np.testing.assert_allclose(tiled, whole, rtol=1e-12)
    np.testing.assert_allclose(wl.distances(graphs[::-2], graphs[1:]), whole[::-2, 1:], rtol=1e-12)


def test_no_graphs_and_no_nodes():
    path = nx.path_graph(2)
    assert wl.distances([]).shape == (0, 0) and wl.distances([], path).shape == (0, 1)
    assert wl.distances([nx.Graph(), nx.Graph()]).tolist() == [[0, 0], [0, 0]]


def with_numbers(*rows):
    return wl.Graphs.from_arcs([2], [0, 1], [1, 0], node_attributes=rows)


@pytest.mark.parametrize(
    ("graphs", "options", "message"),
    [
        (nx.path_graph(2), {"weights": [1, 2]}, "one number, or 3"),
        (nx.path_graph(2), {"weights": "binomial"}, "'pascal' or numbers"),
        (nx.path_graph(2), {"weights": -1}, "0 or more"),
        (nx.path_graph(2), {"weights": np.nan}, "finite"),
        (nx.path_graph(2), {"rounds": None}, "needs a number of rounds"),
        (nx.path_graph(2), {"features": "attributes"}, "there are none"),
        (nx.complete_graph(9), {"rounds": 400}, "too large for float64"),
        (nx.star_graph(5001), {}, "degree 5,001"),
        (with_numbers([0], [1])[[0] * 16_000], {}, "past the limit of 250,000,000"),
        (with_numbers([0], [np.nan]), {}, "NaN"),
        (with_numbers([0], [1]), {"others": nx.path_graph(2)}, "same node attributes"),
        (with_numbers([0], [1]), {"others": with_numbers([0, 0], [1, 1])}, "same node attributes"),
    ],
)
def test_refusals(graphs, options, message):
    with pytest.raises(wl.InputError, match=message):
        wl.distances(graphs, **options)


def test_a_graph_with_too_many_trees_is_refused():
    numbers = np.arange(10_001.0)[:, None]
    graph = wl.Graphs.from_arcs([10_001], [0, 1], [1, 0], node_attributes=numbers)
    with pytest.raises(wl.InputError, match="10,001 distinct trees"):
        wl.distances(graph, nx.Graph())


def test_a_long_run_reports_and_stops_on_ctrl_c(monkeypatch, caplog):
    """It would take hours."""
    numbers = np.random.default_rng(0).normal(size=(1200, 2))
    graphs = wl.as_graphs([nx.complete_graph(600)] * 2)
    graphs = wl.graphs.altered(graphs, node_attributes=numbers)
    monkeypatch.setattr(progress, "FIRST_NOTE", 0)
    monkeypatch.setattr(progress, "LATER_NOTES", 0)
    threads = threading.active_count()

    def interrupt():
        while caplog.text.count("the distance matrix is at") < 3:
            time.sleep(0.01)
        _thread.interrupt_main()

    (watcher := threading.Thread(target=interrupt, daemon=True)).start()
    with pytest.raises(KeyboardInterrupt):
        wl.distances(graphs)
    watcher.join()
    assert threading.active_count() == threads


def test_ctrl_c_leaves_no_lock_held_that_a_worker_needs(monkeypatch):
    """The key is pressed just as the waiting thread has taken a lock or looked at a queue."""

    def press(frame, event, function):
        if event in ("c_return", "c_exception") and function.__name__ in ("acquire", "get"):
            raise KeyboardInterrupt

    def until_stopped(first, last):
        while not workers.stop[0]:
            time.sleep(0.01)

    monkeypatch.setattr(progress.Progress, "report", lambda *_: sys.setprofile(press))
    threads = threading.active_count()
    with pytest.raises(KeyboardInterrupt), tiles._Workers(1) as workers:
        workers.share(until_stopped, np.ones(1))
    assert threading.active_count() == threads


def test_the_transformer_in_a_pipeline():
    graphs = random_graphs(nx.Graph, 4, reals, sizes=[3, 4, 5, 6] * 3)
    classes, options = np.arange(12) % 2, {"features": "attributes", "node_attr": "x"}
    nearest = KNeighborsClassifier(1, metric="precomputed")
    pipeline = make_pipeline(wl.TreeDistance(2, **options), nearest)
    expected = cross_val_predict(nearest, wl.distances(graphs, rounds=2, **options), classes, cv=3)
    assert (cross_val_predict(pipeline, graphs, classes, cv=3) == expected).all()


def test_a_label_that_was_not_fitted_is_like_any_other():
    a, b = nx.Graph(), nx.Graph()
    a.add_node(0, label="a")
    b.add_node(0, label="b")
    assert wl.TreeDistance(node_attr="label").fit(a).transform(b).item() == np.sqrt(2)


def test_the_transformer_keeps_its_scale():
    with pytest.raises(wl.InputError, match="only the new graphs are directed"):
        wl.TreeDistance().fit(nx.path_graph(2)).transform(nx.path_graph(2, nx.DiGraph))
