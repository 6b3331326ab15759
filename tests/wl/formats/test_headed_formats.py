"""Matrix Market, DIMACS, KONECT, Pajek and GEXF, whose headers say what follows."""

import networkx as nx
import pytest
import scipy.io

import wl
from tests.wl.formats.samples import DIMACS, GEXF, KONECT, MATRIX_MARKET, PAJEK, edges, put, refusal

MARKET = "%%MatrixMarket matrix "


@pytest.mark.parametrize(
    ("name", "text"),
    [
        *(("a.mtx", MATRIX_MARKET), ("a.txt", MATRIX_MARKET), ("a.mtx", MATRIX_MARKET[1:])),
        *(("a.col", DIMACS), ("a.txt", DIMACS), ("a.graph", DIMACS)),
        *(("out.a", KONECT), ("a.edges", KONECT), ("a.tsv", KONECT)),
        *(("a.net", PAJEK), ("a.txt", PAJEK), ("a.gexf", GEXF)),
    ],
    ids=lambda value: value[:8],
)
def test_a_weighted_path_and_an_isolated_node(tmp_path, name, text):
    path = put(tmp_path, name, text)
    (graph,) = wl.read(path, edge_attr="weight").to_networkx()
    assert list(map(int, graph)) == [1, 2, 3, 4, 5]
    found = [(int(u), int(v), weight) for u, v, weight in graph.edges(data="label")]
    assert (type(graph), found) == (nx.Graph, [(1, 2, 7), (2, 3, 7), (3, 4, 8)])
    assert not wl.read(path).use_edge_labels


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
@pytest.mark.parametrize("suffix", ["net", "gexf", "mtx"])
def test_what_networkx_and_scipy_write(tmp_path, suffix, kind):
    graph = kind(nx.gnm_random_graph(12, 11, seed=0, directed=True))
    path = tmp_path / f"a.{suffix}"
    if suffix == "mtx":
        scipy.io.mmwrite(path, nx.to_scipy_sparse_array(graph))
    else:
        (nx.write_pajek if suffix == "net" else nx.write_gexf)(graph, path)
    (found,) = wl.read(path).to_networkx()
    assert nx.utils.graphs_equal(nx.convert_node_labels_to_integers(found), graph)


@pytest.mark.parametrize(
    ("name", "text", "nodes", "directed", "expected"),
    [
        ("out.a", "% bip unweighted\n1 1\n1 2\n2 2\n2 3\n", 5, False, "L1-R1 L1-R2 L2-R2 L2-R3"),
        ("a.txt", "%bip unweighted\n% 1 2 3\n1 1\n", 5, False, "L1-R1"),
        ("a.txt", "% bip unweighted, of people and clubs\n1 1\n", 2, False, "L1-R1"),
        ("a.txt", "% asym unweighted\n2 1\n2 3\n", 3, True, "2-1 2-3"),
        ("a.txt", "% sym unweighted\n0 70\n", 2, False, "0-70"),
        ("a.txt", "% symmetric, by hand\na b\n", 2, False, "a-b"),
        ("a.txt", "p q 1 2\n", 2, False, "p-q"),
        ("a.col", "p col 3 2\ne 1 2\ne 2 1\n", 3, False, "1-2"),
        ("a.col", "p edge 3 2\nn 1 5\ne 1 2\n", 3, False, "1-2"),
        ("a.col", "p edge 2 0\n", 2, False, ""),
        ("a.gr", "p sp 3 1\na 2 1 9\n", 3, True, "2-1"),
        ("a.gr", "p tw 3 1\n2 1\n", 3, False, "1-2"),
        ("a.net", "*Network n\n*vertices 4\n*Arcs\n*Edgeslist\n1 2 3\n", 4, False, "1-2 1-3"),
        ("a.net", "% c\n*Vertices 3 1\n*Arcslist\n3 1 2\n", 3, True, "3-1 3-2"),
        ("a.net", "*Vertices 2\n*Matrix\n0 0\n0.5 0\n", 2, True, "2-1"),
        ("a.net", '*Vertices 2\n2 "O\'Neil"\n1 "x"\n*Edges :1 "r"\n1 2\n', 2, False, "O'Neil-x"),
        ("a.mtx", MARKET + "coordinate pattern general\n3 3 1\n2 1\n", 3, True, "2-1"),
        ("a.mtx", MARKET + "array integer general\n2 2\n0\n1\n0\n0\n", 2, True, "2-1"),
    ],
)
def test_the_header_says_what_follows(tmp_path, name, text, nodes, directed, expected):
    graphs = wl.read(put(tmp_path, name, text))
    found = " ".join(f"{u}-{v}" for u, v in edges(graphs)[0])
    assert (graphs.num_nodes, graphs.directed, found) == (nodes, directed, expected)


def test_a_konect_folder(tmp_path):
    for name in ("out.path", "meta.path", "README.path", "ent.path.person.name"):
        put(tmp_path, name, KONECT)
    assert repr(wl.read(tmp_path)) == "<Graphs path: 1 graph, 5 nodes, 3 edges>"


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.col", "e 1 2\n", "no line 'p edge NODES EDGES'"),
        ("a.col", "p edge 2 1\ne 0 1\n", "line 2: nodes run from 1 to 2"),
        ("a.col", "p edge 4 3\ne 1 2\ne 2 3\n", "announces 3 edges, but lists 2"),
        ("a.col", "p edge 9000000000 0\n", "--max-nodes"),
        ("out.a", "% bip unweighted\n% 1 2 3\n3 1\n", "line 3: nodes run from 1 to 2"),
        ("out.a", "% asym dynamic\n1 2 -1 5\n", "be static"),
        ("a.net", "", "no line *Vertices"),
        ("a.net", "*Vertices 2\n*Edges\n1 3\n", "an edge names 3"),
        ("a.net", "*Vertices 2\n*Edges\n1 b\n", "line 3"),
        ("a.net", "*Vertices 2\n*Matrix\n0 1 1\n", "line 3"),
        ("a.net", "*Vertices 2\n*Matrix\n0 1\n", "has 1 rows for 2 vertices"),
        ("a.net", "*Vertices 2\n*Matrix\n0 1\n*Edges\n1 2\n", "line 4"),
        ("a.net", "*Vertices -3\n", "line 1"),
        ("a.mtx", MARKET + "coordinate real general\n3 3 1\n1 2.9 1\n", "line 3 is not plain"),
        ("a.mtx", MARKET + "coordinate pattern general\n3 3 1\n1 2.9\n", "line 3 is not plain"),
        ("a.mtx", MARKET + "coordinate integer general\n2 2 1\n1 2 0.5\n", "line 3 is not plain"),
        ("a.mtx", MARKET + "coordinate real general\n2 2 1\n1 2.0 5\n", "line 3 is not plain"),
        ("a.mtx", MARKET + "coordinate real general\n2 2 1\n1 2 1.2.3\n", "line 3 is not plain"),
        ("a.mtx", MARKET + "array integer general\n1 1\n5e-1\n", "line 3 is not plain"),
        ("a.net", "*Vertices 9000000000\n", "--max-nodes"),
        ("a.mtx", MARKET + "coordinate real general\n2 2 1\n1 2 0,5\n", "line 3 is not plain"),
        ("a.mtx", MARKET + "coordinate pattern general\n2 3 1\n1 2\n", "is square"),
        ("a.mtx", MARKET + "coordinate pattern general\n2 2 2\n1 2\n", "not valid Matrix"),
        ("a.mtx", MARKET + "coordinate pattern general\n9000000000 9000000000 0\n", "--max-nodes"),
    ],
)
def test_faults(tmp_path, name, text, expected):
    message = refusal(put(tmp_path, name, text))
    assert name in message
    assert expected in message


RELATIONS = '*Vertices 3\n*Edges :4 "likes"\n1 2\n*Edges\n5: 2 3 2\n'
GEPHI = (
    '<gexf><graph><nodes><node id="1"/><node id="2"/><node id="3"/></nodes><edges>'
    '<edge source="1" target="2" kind="x"/><edge source="2" target="3" kind="y" weight="2.0"/>'
    "</edges></graph></gexf>"
)


@pytest.mark.parametrize(
    ("name", "text", "attribute", "expected"),
    [
        ("a.gexf", GEPHI, "weight", [1, 2]),
        ("a.gexf", GEPHI, "kind", ["x", "y"]),
        ("a.net", RELATIONS, "weight", [1, 2]),
        ("a.net", RELATIONS, "relation", [4, 5]),
    ],
)
def test_omitted_weights_and_kinds_of_edges(tmp_path, name, text, attribute, expected):
    (graph,) = wl.read(put(tmp_path, name, text), edge_attr=attribute).to_networkx()
    assert [label for *_, label in graph.edges(data="label")] == expected


@pytest.mark.parametrize("counts", ["", "% 2 3 3\n", "% 4 3 3\n"])
def test_konects_multiplicities(tmp_path, counts):
    path = put(tmp_path, "out.a", f"% sym positive\n{counts}1 2 3\n2 3 1\n")
    assert wl.read(path, multigraph=True).degrees.tolist() == [3, 4, 1]
    assert wl.read(path).num_edges == 2
    assert "--max-edges" in refusal(path, multigraph=True, limits=wl.Limits(edges=3))


def test_a_pajek_edge_with_a_colour_and_no_weight(tmp_path):
    path = put(tmp_path, "a.net", "*Vertices 3\n*Edges\n1 2 c Red\n2 3 2 c Blue\n")
    assert wl.read(path, edge_attr="weight").edge_vocabulary == (1, 2)
