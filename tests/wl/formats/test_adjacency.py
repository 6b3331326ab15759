import pytest

import wl
from tests.wl.formats.samples import ADJACENCY, edges, node_labels, put, refusal, zipped


def test_labels_classes_and_isolated_nodes(tmp_path):
    graphs = wl.read(put(tmp_path, "imdbbinary.txt", ADJACENCY))
    assert edges(graphs) == [[(0, 1), (1, 2)], []]
    assert (node_labels(graphs), graphs.targets.tolist()) == ([1, 2, 1, 4], [0, 2])
    assert graphs.name == "IMDB-BINARY"


def test_attributes_loops_word_classes_and_an_empty_graph(tmp_path):
    graphs = wl.read(put(tmp_path, "a.txt", "2\n2 yes\n0 2 0 1 0.5 2\n0 1 0 -1e3 4\n0 no\n"))
    assert edges(graphs) == [[(0, 0), (0, 1)], []]
    assert graphs.degrees.tolist() == [2, 1]
    assert graphs.node_attributes.tolist() == [[0.5, 2], [-1000, 4]]
    assert graphs.targets.tolist() == ["yes", "no"]


def test_direction_runs_from_a_node_to_its_neighbours(tmp_path):
    path = put(tmp_path, "a.txt", "1\n2 0\n0 0\n0 1 0\n")
    assert edges(wl.read(path)) == [[(0, 1)]]
    assert edges(wl.read(path, directed=True)) == [[(1, 0)]]


def test_zipped_beside_fold_files(tmp_path):
    members = {"S/S.txt": ADJACENCY, "S/10fold_idx/test_idx-1.txt": "1\n", "S/README.txt": "hi"}
    assert wl.read(put(tmp_path, "S.zip", zipped(members))).sizes.tolist() == [3, 1]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1000000000000\n", "line 1: 1,000,000,000,000 graphs are past the limit"),
        ("1\n1000000000000 0\n", "line 2: 1,000,000,000,000 nodes are past the limit"),
        ("1\n40000000 0\n0 0\n", "line 2: the file ends before"),
        ("2\n1 0\n0 0\n", "line 4: the file ends after 1 of its 2 graphs"),
        ("1\n1 0\n0 0\n1 0\n0 0\n", "line 4: the file goes on"),
        ("1\n-1 0\n", "line 2: expected the number of nodes"),
        ("1\n1 0 0\n0 0\n", "line 2: expected `nodes class`"),
        ("1\n2 0\n0 1 1\n0 1 2\n", "line 4: the neighbour '2' is not among the nodes 0 to 1"),
        ("1\n2 0\n0 1 -1\n0 0\n", "line 3: the neighbour '-1'"),
        ("1\n2 0\n0 1 1\n0 2 0\n", "line 4: expected 2 neighbours"),
        ("1\n3 0\n0 1 1\n0 1 0 2\n0 1 1\n", "line 4: expected 1 neighbours"),
        ("1\n1 0\n0 -1\n", "line 3: expected -1 neighbours"),
        ("1\n1 0\n0\n", "line 3: expected `label degree"),
        ("1\n2 0\n0 1 b\n0 1 0\n", "line 3: expected a whole number, not 'b'"),
    ],
)
def test_faults_name_the_line(tmp_path, text, expected):
    assert f"bad.txt, {expected}" in refusal(put(tmp_path, "bad.txt", text))


def test_format_settles_what_a_txt_file_is(tmp_path):
    path = put(tmp_path, "a.txt", "0 1\n1 2\n")
    assert edges(wl.read(path)) == [[("0", "1"), ("1", "2")]]
    assert "--format edgelist" in refusal(path, format="adjacency")
    assert "line 1" in refusal(put(tmp_path, "b.txt", ADJACENCY), format="edgelist")
    assert wl.read(put(tmp_path, "c.txt", "A_\nBw\n")).sizes.tolist() == [2, 3]


@pytest.mark.parametrize(
    ("name", "graphs", "nodes", "loops", "isolated"),
    [
        ("MUTAG", 188, 3_371, 0, 0),
        ("NCI1", 4_110, 122_747, 0, 428),
        pytest.param("COLLAB", 5_000, 372_474, 2_837, 0, marks=pytest.mark.slow),
    ],
)
def test_published_sizes(data_dir, name, graphs, nodes, loops, isolated):
    found = wl.read(name, data_dir=data_dir)
    sources, destinations = found.edge_index
    assert (len(found), found.num_nodes) == (graphs, nodes)
    assert ((sources == destinations).sum(), (found.degrees == 0).sum()) == (loops, isolated)
