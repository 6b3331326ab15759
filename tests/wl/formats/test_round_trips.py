import tempfile
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wl
from tests.wl.formats.samples import content, edges, put

LABELS = st.sampled_from(
    [
        st.integers(),
        st.tuples(st.integers(0, 2), st.integers(0, 2)),
        st.text(max_size=3) | st.floats(allow_nan=False) | st.tuples(st.integers(0, 2)),
    ]
)


@st.composite
def collections(draw):
    kind = draw(st.sampled_from([nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph]))
    labels, parts = draw(LABELS), []
    for size in draw(st.lists(st.integers(0, 4), min_size=1, max_size=3)):
        parts.append(graph := kind())
        graph.add_nodes_from((node, {"label": draw(labels)}) for node in range(size))
        node = st.integers(0, max(size - 1, 0))
        for u, v in draw(st.lists(st.tuples(node, node), max_size=2 * size)):
            graph.add_edge(u, v, label=draw(labels))
    attribute = st.sampled_from([None, "label"])
    graphs = wl.as_graphs(parts, node_attr=draw(attribute), edge_attr=draw(attribute))
    targets = draw(st.sampled_from([labels, st.floats(allow_nan=False)]))
    graphs = graphs.with_targets(draw(st.none() | st.tuples(*[targets] * len(parts))))
    if draw(st.booleans()):
        attributes = np.random.default_rng(0).normal(size=(graphs.num_nodes, 2))
        graphs = wl.Graphs(**vars(graphs) | {"node_attributes": attributes})
    return graphs


@given(collections())
def test_tu_write_then_read_is_the_identity(graphs):
    with tempfile.TemporaryDirectory() as folder:
        graphs.write_tu(folder)
        assert content(wl.read(folder)) == content(graphs)


@given(collections())
def test_networkx_and_back_is_the_identity(graphs):
    graphs = wl.Graphs(**vars(graphs) | {"targets": None, "node_attributes": None})
    node_attr = None if graphs.node_labels is None else "label"
    edge_attr = None if graphs.edge_labels is None else "label"
    back = wl.as_graphs(graphs.to_networkx(), node_attr=node_attr, edge_attr=edge_attr)
    assert content(back) == content(graphs)


@given(st.lists(st.tuples(st.integers(0, 70), st.integers(0, 999)), min_size=1, max_size=3))
def test_graph6_write_then_read_is_the_identity(recipes):
    graphs = wl.as_graphs([nx.gnp_random_graph(size, 0.2, seed) for size, seed in recipes])
    with tempfile.TemporaryDirectory() as folder:
        graphs.write_graph6(path := Path(folder, "a.g6.gz"))
        assert content(wl.read(path)) == content(graphs)


NAMES = st.text("ab0 ,;#%\"'|é{", min_size=1, max_size=4).filter(lambda name: name == name.strip())


@given(st.sets(st.tuples(NAMES, NAMES), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_any_quoted_names_are_read_as_written(arcs, delimiter):
    rows = [["source", "target"], *arcs]
    lines = [delimiter.join('"' + name.replace('"', '""') + '"' for name in row) for row in rows]
    with tempfile.TemporaryDirectory() as folder:
        path = put(Path(folder), "a.csv", "\r\n".join(lines))
        assert edges(wl.read(path, directed=True)) == [sorted(arcs)]


def test_a_real_set_is_written_as_plain_tu_files(data_dir, tmp_path):
    graphs = wl.read(data_dir / "tu" / "ENZYMES.zip")
    graphs.write_tu(tmp_path)
    assert {path.suffix for path in tmp_path.iterdir()} == {".txt"}
    assert content(wl.read(tmp_path)) == content(graphs)


def test_an_existing_set_is_not_overwritten(tmp_path):
    graphs = wl.as_graphs(nx.path_graph(2))
    graphs.write_tu(tmp_path, name="P")
    with pytest.raises(wl.InputError, match="exists"):
        graphs.write_tu(tmp_path, name="P")
    with pytest.raises(wl.InputError, match="name of a file"):
        graphs.write_tu(tmp_path, name="../P")
