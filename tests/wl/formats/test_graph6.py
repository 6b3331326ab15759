import gzip
import subprocess

import networkx as nx
import numpy as np
import pytest

import wl
from tests.wl.formats.samples import content, edges, put, refusal
from wl.formats import graph6
from wl.graphs.writing import graph6_text

GRAPHS = [nx.gnp_random_graph(n, 0.3, seed=n) for n in (0, 1, 2, 4, 7, 8, 16, 62, 63, 64, 130)]


def test_mixed_sizes_agree_with_networkx():
    text = b"".join(nx.to_graph6_bytes(graph, header=False) for graph in GRAPHS)
    assert content(graph6.decode(text)) == content(wl.as_graphs(GRAPHS))
    assert graph6_text(wl.as_graphs(GRAPHS)) == text


@pytest.mark.parametrize("name", ["a.g6", "a.s6", "A.G6.GZ"])
def test_headers_gzip_and_both_codes_in_one_file(tmp_path, name):
    text = b"".join(nx.to_sparse6_bytes(graph) + nx.to_graph6_bytes(graph) for graph in GRAPHS)
    path = put(tmp_path, name, gzip.compress(text) if name.endswith("GZ") else text)
    assert content(wl.read(path)) == content(wl.as_graphs([[graph, graph] for graph in GRAPHS]))


def test_sparse6_keeps_loops_and_parallel_edges():
    graph = nx.MultiGraph([(0, 1), (0, 1), (2, 2), (1, 2)])
    assert edges(graph6.decode(nx.to_sparse6_bytes(graph))) == [[(0, 1), (0, 1), (1, 2), (2, 2)]]


def test_sparse6_of_nauty_is_its_graph6(nauty):
    def decoded(flag):
        command = [nauty("geng"), "-q", flag, "8", "0:9"]
        return graph6.decode(subprocess.check_output(command, timeout=60))

    assert np.array_equal(decoded("-s").edge_index, decoded("-g").edge_index)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("A!", "a character is outside"),
        ("A_ A_", "a character is outside"),
        ("&AG", "this is digraph6"),
        ("DQ", "the line is cut short"),
        ("~?", "the line is cut short"),
        (":", "the line is cut short"),
        ("~~~~~~~~", "the line is cut short"),
        ("A__", "the line is too long"),
        ("A~", "the bits after"),
    ],
)
def test_faults_name_the_line(tmp_path, line, cause):
    assert f"a.g6, line 3: {cause}" in refusal(put(tmp_path, "a.g6", f"A_\n\n{line}\nA_\n"))


def test_lines_count_from_the_first_line_of_a_chunk():
    with pytest.raises(wl.InputError, match=r"^line 101:"):
        graph6.decode(b"A_\nA!\n", first_line=100)


@pytest.mark.parametrize(
    "graph", [nx.DiGraph([(0, 1)]), nx.Graph([(0, 0)]), nx.MultiGraph([(0, 1), (0, 1)])]
)
def test_what_graph6_cannot_hold_is_not_written(tmp_path, graph):
    with pytest.raises(wl.InputError, match="TU"):
        wl.as_graphs(graph).write_graph6(tmp_path / "a.g6")
    assert not list(tmp_path.iterdir())


def test_utf_16_in_a_stream_is_named():
    with pytest.raises(wl.InputError, match="--encoding utf-16"):
        graph6.decode("A_\n".encode("utf-16"))
