import threading
from concurrent.futures import CancelledError, ThreadPoolExecutor
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wl
from tests.wl.plain_higher_order import ARITY, numbered, plain_classes, plain_rounds
from wl import EXACT_TESTS, compiling
from wl.exact_tests import weakest
from wl.higher_order import local, progress, sorting
from wl.higher_order import rounds as tuples
from wl.higher_order.cells import Cells

READOUTS = ("sum", "mean", "max")
UP_TO_2_FWL = ["1-wl", "spd-wl", "subgraph-wl", "local-2-wl", "local-2-fwl", "2-fwl"]


@st.composite
def collections(draw, max_nodes):
    """Labelled multigraphs with loops, some directed, with reordered copies to make ties."""
    kind = draw(st.sampled_from([nx.MultiGraph, nx.MultiDiGraph]))
    labels = st.integers(0, draw(st.integers(0, 1)))
    graphs = []
    for size in draw(st.lists(st.integers(0, max_nodes), min_size=1, max_size=3)):
        nodes = [(node, {"label": draw(labels)}) for node in range(size)]
        ends = st.integers(0, max(size - 1, 0))
        edges = draw(st.lists(st.tuples(ends, ends, labels), max_size=2 * size))
        for order in (nodes, draw(st.permutations(nodes))):
            graph = kind()
            graph.add_nodes_from(order)
            graph.add_edges_from((u, v, {"label": label}) for u, v, label in edges)
            graphs.append(graph)
    return draw(st.permutations(graphs))


def test_every_test_above_1_wl_has_an_oracle():
    assert {name: test.arity for name, test in EXACT_TESTS.items() if not test.rule} == ARITY


@pytest.mark.parametrize("test", ARITY)
@given(data=st.data())
def test_agrees_with_the_definition_whatever_the_hash(test, data):
    graphs = data.draw(collections(4 if test == "3-fwl" else 7))
    rounds = data.draw(st.sampled_from([None, 0, 1, 2]))
    readout = data.draw(st.sampled_from(READOUTS))
    history = plain_rounds(graphs, test)[: None if rounds is None else rounds + 1]
    expected = [plain_classes(graphs, test, colors, readout) for colors in history]
    packed = wl.as_graphs(graphs, node_attr="label", edge_attr="label")
    for mask in (2**64 - 1, 1, 0):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(tuples, "HASH_MASK", np.uint64(mask))
            ours = EXACT_TESTS[test].colourings(packed, rounds)
            assert [numbered(each.colors.tolist()) for each in ours] == [
                [color for own in colors for color in own.values()] for colors in history
            ]
            assert wl.classes(packed, test, rounds, readout).tolist() == expected[-1]
            assert wl.compare(packed[0], packed[1], test, rounds, readout).round == next(
                (round_ for round_, each in enumerate(expected) if each[0] != each[1]), None
            )


@pytest.mark.parametrize("test", UP_TO_2_FWL[1:5])
@pytest.mark.parametrize("name", ["decalin", "k33-prism", "bridged-triangles"])
def test_agrees_with_the_definition_on_pairs_that_1_wl_ties(test, name):
    graphs = [nx.MultiGraph(graph) for graph in wl.catalogue.PAIRS[name].graphs]
    for graph in graphs:
        nx.set_node_attributes(graph, 0, "label")
        nx.set_edge_attributes(graph, 0, "label")
    for rounds, colors in enumerate(plain_rounds(graphs, test)):
        for readout in READOUTS:
            expected = plain_classes(graphs, test, colors, readout)
            assert wl.classes(graphs, test, rounds, readout).tolist() == expected


@pytest.mark.parametrize("batch", [1, 100, 2**20])
def test_hard_pairs_survive_a_constant_hash_in_pieces_of_any_size(monkeypatch, batch):
    monkeypatch.setattr(tuples, "HASH_MASK", np.uint64(0))
    monkeypatch.setattr(tuples, "_HASHED_AT_ONCE", 1000 * batch)
    monkeypatch.setattr(tuples, "_COMPARED_AT_ONCE", 1000 * batch)
    monkeypatch.setattr(sorting, "_BATCH_TUPLES", batch)
    names = ("k33-prism", "rook-shrikhande", "decalin", "k33-prism")
    graphs = wl.as_graphs([graph for name in names for graph in wl.catalogue.PAIRS[name].graphs])
    assert wl.classes(graphs, "spd-wl").tolist() == [0, 0, 1, 1, 2, 3, 0, 0]
    for test in UP_TO_2_FWL[2:]:
        assert wl.classes(graphs, test).tolist() == [0, 1, 2, 2, 3, 4, 0, 1]
    assert wl.classes(graphs, "3-fwl").tolist() == [0, 1, 2, 3, 4, 5, 0, 1]


@pytest.mark.parametrize("test", ARITY)
def test_the_work_on_one_graph_is_cut_into_parts_that_change_no_hash(monkeypatch, test):
    cells, reports = Cells.of(wl.as_graphs(nx.gnp_random_graph(11, 0.3, seed=0))), []
    monkeypatch.setattr(progress.Progress, "report", lambda _, doing: reports.append(doing))

    def digest():
        batch = tuples.Batch(EXACT_TESTS[test]._method, cells, np.arange(1), progress.Progress(""))
        return batch.digests(1, "sum"), batch.signatures.entries[0]

    whole, entries = digest()
    monkeypatch.setattr(tuples, "_HASHED_AT_ONCE", entries // 2)
    monkeypatch.setattr(local, "_SEARCHED_AT_ONCE", 1)
    assert digest()[0] == whole
    assert reports == ["round 1"] * (1 + 3)


@pytest.mark.parametrize(
    ("nodes", "counted"), [(5, [3, 12, 15, 15, 15, 15]), (6, [6, 30, 51, 55, 56, 56])]
)
def test_how_many_furer_pairs_over_connected_patterns_each_test_splits(nodes, counted):
    patterns = filter(nx.is_connected, wl.families.all_graphs(nodes))
    graphs = wl.as_graphs([graph for base in patterns for graph in wl.families.cfi_pair(base)])
    classes = (wl.classes(graphs, test) for test in UP_TO_2_FWL)
    assert [np.count_nonzero(each[::2] != each[1::2]) for each in classes] == counted


def test_classes_of_csl_and_tied_pairs_of_small_graphs():
    csl = wl.families.csl_graphs()
    assert [wl.classes(csl, test).max() + 1 for test in UP_TO_2_FWL] == [1, 9, 10, 10, 10, 10]
    for nodes, tied in ((6, [4, 2, 0, 0, 0, 0]), (7, [22, 14, 0, 0, 0, 0])):
        graphs = wl.as_graphs(wl.families.all_graphs(nodes))
        sizes = (np.bincount(wl.classes(graphs, test)) for test in UP_TO_2_FWL)
        assert [(each * (each - 1) // 2).sum() for each in sizes] == tied


def test_the_weakest_of_some_tests_need_not_be_one():
    assert weakest(UP_TO_2_FWL[1:]) == ["spd-wl", "subgraph-wl"]


@pytest.mark.parametrize("test", ARITY)
def test_a_long_refinement_says_how_far_it_is(monkeypatch, caplog, test):
    monkeypatch.setattr(progress, "FIRST_NOTE", 0)
    monkeypatch.setattr(progress, "LATER_NOTES", 0)
    wl.classes([nx.cycle_graph(5)] * 2, test)
    assert f"{test} is at graph 1 of 2, round 1" in caplog.text
    assert "possible tie 1 of 1, round" in caplog.text
    assert "with 0% of it checked" in caplog.text


def test_compiling_does_not_make_a_refinement_look_long(monkeypatch, caplog):
    clock = [0.0]
    monkeypatch.setattr(compiling, "time", SimpleNamespace(monotonic=lambda: clock[0]))
    monkeypatch.setattr(compiling, "_watcher", watcher := compiling._Watcher())
    running = progress.Progress("spd-wl")
    watcher.on_start(compilation := SimpleNamespace(data={"dispatcher": local._hash}))
    clock[0] += 60
    watcher.on_end(compilation)
    running.report("round 1")
    clock[0] += 60
    running.report("round 2")
    assert "round 1" not in caplog.text and "spd-wl is at round 2" in caplog.text


def test_an_abandoned_thread_stops_refining():
    abandoned = threading.Event()
    abandoned.set()
    with ThreadPoolExecutor(1, initializer=progress.stop_when, initargs=(abandoned,)) as pool:
        refining = pool.submit(wl.classes, [nx.cycle_graph(5)] * 2, "2-fwl")
        assert isinstance(refining.exception(), CancelledError)


@pytest.mark.parametrize("k", [2, 3])
def test_node_colours_are_the_diagonal(k):
    graphs = wl.as_graphs([nx.path_graph(3), nx.Graph(), nx.star_graph(2), nx.path_graph(2)])
    *_, last = EXACT_TESTS[f"{k}-fwl"].colourings(graphs)
    assert numbered(last.node_colors) == [0, 1, 0, 1, 0, 0, 2, 2]


def test_distances_double_each_round():
    pair = nx.cycle_graph(66), nx.disjoint_union(*[nx.cycle_graph(33)] * 2)
    assert wl.compare(*pair, "2-fwl").round == 5  # 2^5 is the first reach past distance 16
    assert wl.classes(pair, "2-fwl", rounds=4).tolist() == [0, 0]


def test_edge_labels_count_only_on_request():
    single, double = (nx.Graph([(0, 1, {"bond": bond})]) for bond in (1, 2))
    assert wl.classes([single, double], "2-fwl").tolist() == [0, 0]
    assert wl.classes([single, double], "2-fwl", 0, edge_attr="bond").tolist() == [0, 1]


def test_no_graphs_have_no_classes():
    assert wl.classes(wl.as_graphs([nx.path_graph(2)])[:0], "3-fwl").tolist() == []


@pytest.mark.parametrize("function", ["classes", "colourings"])
@pytest.mark.parametrize(
    ("test", "message"),
    [
        *((test, r"at most 2,048 nodes.* 3\.2 GB") for test in UP_TO_2_FWL[2:]),
        ("spd-wl", "at most 4,096 nodes"),
        ("3-fwl", r"at most 256 .* 16,000\.0 GB"),
    ],
)
def test_a_large_graph_is_refused_with_the_limit_and_the_memory(function, test, message):
    graphs = wl.as_graphs([nx.empty_graph(5000), nx.empty_graph(1)])
    assert not EXACT_TESTS[test].fits(graphs)
    with pytest.raises(wl.InputError, match=message):
        getattr(EXACT_TESTS[test], function)(graphs)
