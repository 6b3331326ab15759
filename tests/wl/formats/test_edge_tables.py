import networkx as nx
import numpy as np
import pytest

import wl
from gnn.data.scaffolds import without_gaps
from tests.wl.formats.samples import edges, node_labels, put, refusal, zipped

PATH = [[("a", "b"), ("b", "c")]]


@pytest.fixture
def read(tmp_path):
    return lambda text, **options: wl.read(put(tmp_path, "list.csv", text), **options)


@pytest.mark.parametrize(
    "text",
    [
        "a b\nb c",
        "a,b\nb,c\n",
        "a;b\nb;c\n",
        "a\tb\nb\tc\n",
        "a|b\nb|c\n",
        "  a \t b\nb c  \n",
        "a\t\tb\nb\tc\n",
        " a , b \n b , c\n",
        '"a","b"\n"b", "c" \n',
        "source,target\na,b\nb,c\n",
        "Target;Source\nb;a\nc;b\n",
        "From Node,To Node\na,b\nb,c\n",
        ",source,target\n0,a,b\n1,b,c\n",
        ",,\n,source,target,\n,a,b,\n,,,\n,b,c,\n",
        "sep=;\nsource;target\na;b\nb;c\n",
        "sep=:\r\na:b\r\nb:c\r\n",
        "Roads, old and new\nsource target\na b\nb c\n",
        "Our roads,\n\nsource,target\na,b\nb,c\n",
        'source,target,remark\na,b,"two\n\n# lines"\nb,c\n',
        "# Nodes: 3, Edges: 2\n% more\na b # first\n# gap\nb c\n",
        "a,b # first, really\nb,c\n",
        'a,b # the "first"\nb,c\n',
        "a b 0.5\nb c 2\n",
        "a;b;0,5\nb;c;2\n",
        "a b 1 1700000000\nb c 1 1700000001\n",
        "person,friend,since\na,b,2001\nb,c,2002\n",
        "a b {}\nb c {'weight': 2, 'colour': 'dark red'}\n",
        "a b\nb a\nb c\na b\n",
        "from,to,source\na,b,wiki\nb,c,wiki\n",
        "src,dst,target\na,b,1\nb,c,1\n",
        "node1,node2,target\na,b,1\nb,c,1\n",
        "source_name,target_name,source,target\nA,B,a,b\nB,C,b,c\n",
        "kind,from,target\nx,a,b\nx,b,c\n",
        "a b {'source': 'x', 'target': 'y'}\nb c {'source': 'x', 'target': 'y'}\n",
        "a b {'source': 'x'}\nb c {}\n",
        "a b {'weight': np.float64(0.5), 'new': np.True_}\nb c {'weight': np.int64(2)}\n",
        ",0,1\n0,a,b\n1,b,c\n",
        '"","V1","V2"\n"1","a","b"\n"2","b","c"\n',
        "#,source,target\n1,a,b\n2,b,c\n",
        "a - b\nb - c\n",
        "a -> b 1\nb -> c 2\n",
    ],
)
def test_one_graph_in_many_forms(read, text):
    assert edges(read(text)) == PATH


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("a#1 b\na#2 b\n", ["a#1", "b", "a#2"]),
        ("New York,Boston\n", ["New York", "Boston"]),
        ("New York\tSão Paulo\nLos Angeles\tNew York\n", ["New York", "São Paulo", "Los Angeles"]),
        ('"New York" Boston\n', ["New York", "Boston"]),
        ('"Smith, J.",Lee; K\nLee; K,Roe\nRoe,Poe\n', ["Smith, J.", "Lee; K", "Roe", "Poe"]),
        ("NA,007\n7,nan\n1.0,1\n", ["NA", "007", "7", "nan", "1.0", "1"]),
        ("=1+1,<b>\n$x^$,[red]\n", ["=1+1", "<b>", "$x^$", "[red]"]),
        ('a,"b # c"\n', ["a", "b # c"]),
        ("Flat #A,b\nb,c\n", ["Flat #A", "b", "c"]),
        ('"#1",Flat #2\n', ["#1", "Flat #2"]),
    ],
)
def test_names_stay_as_typed(read, text, names):
    assert read(text).node_names.tolist() == names


def test_labels_that_clash_hide_nothing_else_that_is_left_out(read):
    graphs = read("source,target,label,kind\na,b,x,p\nb,a,y,q\n")
    assert graphs.left_out == ("edge attributes", "edge labels")


def test_columns_with_gaps_are_kept_except_for_early_runs(read):
    graphs = read("source,target,km,toll\na,b,1,\nb,c,2,5\n")
    assert graphs.edge_attribute_names == ("km", "toll")
    early = without_gaps(graphs)
    assert early.edge_attribute_names == ("km",)
    assert early.edge_attributes.tolist() == [[1], [1], [2], [2]]
    assert without_gaps(read("source,target,toll\na,b,\nb,c,5\n")).edge_attributes is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("New York Boston\n", "line 1: expected two nodes"),
        ("a b\n\nNew York Boston\nc d\n", "line 3: expected 2 fields"),
        ("New York,Boston\nNew York Boston\n", "line 2: expected 2 fields"),
        ("a b\nc d\ne, f\n", "line 3: commas or semicolons are mixed with spaces"),
        ("a b\nc\n", "line 2: expected 2 fields"),
        ("a,b\nc,\n", "line 2: expected 2 fields"),
        ("1 2 3\n2 4\n3 4\n", "line 1: expected 2 fields"),
        ("0,1,0\n1,0,1\n0,1,0\n", "line 1: this looks like a matrix"),
        ("paper,cites\n1,2\n2,3\n", "line 1: 'paper,cites' could be a header or an edge"),
        ("source target\nsource a\na target\n", "line 1: 'source target' could be a header or"),
        ("a,b\nsource,target\nb,c\n", "line 2: 'source,target' could be a header or an edge"),
        ("source,target\na,b\nsource,target\n", "line 3: the header is repeated"),
        ("source,target\na,b,c\n", "line 2: the line has more fields than the header's 2"),
        ('a,b\n"c,d\ne,f\n', "line 2: a quote is out of place"),
        ('a,b\n"c,d\ne",f\n', "line 2: column '1' spans lines"),
        ("a b 1,5\nb c 2,5\n", "give --delimiter"),
        ("source,target,source\na,b,c\n", "two columns called 'source'"),
        ("source,target,from,to\na,b,2001,2002\n", "or from 'from' to 'to'; rename"),
        ("id,source,other,weight\n1,a,b,2\n", "call them source and target"),
        ("0,1\na,b\nb,c\n", "line 1: '0,1' could be a header or an edge"),
        (",2,1\n1,3,1\n2,4,1\n", "line 1: expected 3 fields"),
        ("(0, 1)\n(1, 2)\n", "line 1: brackets span the columns"),
        ("[(0, 1), (1, 2)]\n", "line 1: brackets span the columns"),
        ("1 <- 2\n", "line 1: write every edge as"),
        ("1 -> 2\n2 -- 3\n", "line 2: write every edge as"),
        (",0,1,2\n0,0,1,0\n1,1,0,1\n2,0,1,0\n", "have the same names"),
        ("label,a,b\na,0,1\nb,1,0\n", "have the same names"),
        ("graph,a,b\na,0,1\nb,1,0\n", "have the same names"),
        ("node;a;b\na;0;1\nb;1;0\n", "have the same names"),
        ("protein,partner,source\na,b,wiki\n", "--header"),
        ("person,friend\nAnn,Bo\n", "line 1: 'person,friend' could be a header or an edge"),
        ("3 2\n0 1\n1 2\n", "line 1: '3 2' could be a header or an edge"),
        ("id,age,height\nann,31,170\nbob,45,182\n", "--header"),
        ("graph,target,weight\ng,a,1\ng,b,2\n", "call them source and target"),
        ("graph,source,weight\ng,a,1\ng,b,2\n", "call them source and target"),
        ("graph,to,kind\ng,a,x\ng,b,y\n", "call them source and target"),
        ("graph,Source,dist\ng,a,2.5\ng,b,3\n", "call them source and target"),
        ("id,u,v,weight\n1,a,b,1\n2,b,c,2\n", "call them source and target"),
        ("Person (a),gene-2\nA,B\nB,C\n", "could be a header or an edge"),
        ("source,target\n", "lists no edges"),
        ("# nothing\n", "lists no edges"),
        ("a,b\nb,c,1\nc,d\n", "line 2: expected 2 fields, not 'b,c,1'; --no-header allows gaps"),
        ("source,target\n#tea,#milk\nsugar,#tea\n", "line 2 could be a comment or an edge"),
        ("source,target\n#tea,milk\nsugar,#jam\n", "line 2 could be a comment or an edge"),
        ("#tea #milk\nsugar salt\n", "line 1 could be a comment or an edge"),
        ("a,%b\n%b,c\n", "line 2 could be a comment or an edge"),
        ("a,b\nSão Paulo,b\n".encode("cp1252"), "line 2: this is not utf-8 text"),
        ("a,b\n".encode("utf-16-le"), "this is not utf-8 text"),
    ],
)
def test_doubt_is_a_message_not_a_guess(tmp_path, text, expected):
    assert expected in refusal(put(tmp_path, "list.csv", text))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# Directed graph\n0\t1\n", "calls itself directed"),
        ("1,3\n#1,2\n", "line 2: skipped as a comment"),
        ("a,b\n#tag,b\n", "line 2: skipped as a comment"),
        ("a,b\n#🔥,b\n", "line 2: skipped as a comment"),
        ("a,b\n%,b\n", "line 2: skipped as a comment"),
        ("1 -> 2\n", "has arrows, but is read as undirected"),
        ("0 1 2 3\n1 2 3 0\n", "transpose an edge_index"),
        ("1,2\n2.0,3\n", "'2' and '2.0' look alike"),
        ("a b\nb a\n", "both directions (1)"),
        ("source,target,mol\na,b,m1\n", "columns are unused (mol)"),
        ("source;target;w\na;b;12,5\nb;c;1.600\n", "line 3: '1.600' is not a plain number"),
        ("source,target,w\na,b,1\nb,c,big\n", "line 3: 'big' is not a plain number"),
    ],
)
def test_a_reading_that_may_surprise_gets_a_note(read, caplog, text, expected):
    read(text)
    assert expected in caplog.text


LOOKALIKES = {
    "a matrix": [
        "a,b,c\n0,1,0\n1,0,1\n0,1,0\n",
        "a;b;c\n0;2,5;0\n1;0;7\n3;4;0\n",
        "a b c\n1 2 0\n2 1 3\n0 3 1\n",
        "0 2 3\n2 0 1\n3 1 0\n",
        "0,1,2\n0,1,0\n1,0,1\n0,1,0\n",
        "e1,e2,e3\n1,0,0\n1,1,0\n0,1,1\n0,0,1\n",
        "0 1 2 3 4\n1 2 3 4 0\n",
        ",".join(f"n{i}" for i in range(250))
        + "\n"
        + ("0," * 249 + "2\n") * 249
        + "0," * 249
        + "0",
    ],
    "an incidence table": [
        "person,e1,e2\nann,1,0\nbob,1,1\ncid,0,1\n",
        "id,e1,e2\n7,1,0\n8,1,1\n9,0,1\n",
        "person,e1,e2\nann,3,0\nbob,2,5\ncid,0,4\n",
        "person,e1,e2\nann,TRUE,FALSE\nbob,TRUE,TRUE\n",
        "ann 1 0\nbob 1 1\n",
        "Label,e1,e2\nann,1,0\nbob,1,1\n",
    ],
    "a neighbour list": [
        "1: 2 3\n2: 1 3\n3: 1 2\n",
        "1: 2, 3\n2: 1\n3: 1\n",
        "a : b c\nb : a c\nc : a b\n",
        "1:2,3\n2:1,3\n3:1,2\n",
        "a -> b,c\nb -> a,c\nc -> a,b\n",
        "1\t2 3\n2\t1 3\n3\t1 2\n",
        'a,"b, c"\nb,a\nc,a\n',
        "node,left,right\n1,2,3\n2,1,3\n3,1,2\n",
        "".join(f"{node} {(node - 1) % 300} {(node + 1) % 300}\n" for node in range(300)),
    ],
}


@pytest.mark.parametrize(
    ("kind", "text"),
    [(kind, text) for kind, texts in LOOKALIKES.items() for text in texts],
    ids=lambda value: value[:25],
)
def test_a_table_of_another_kind_is_refused(tmp_path, kind, text):
    assert "--header or --no-header" in refusal(put(tmp_path, "list.csv", text))


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("u,v,weight\n0,1,1\n2,1,1\n", 2),
        ("graph,u,v\nm1,0,1\nm2,0,1\n", 2),
        ("user,item,rating\nann,tea,5\nbob,jam,3\n", 2),
        ("1 0 1\n2 0 1\n3 0 1\n", 3),
        ("0 1 0\n1 2 1\n2 0 1\n3 0 0\n", 4),
        ("GO:1,GO:2\nGO:2,GO:3\n", 2),
        ("New York,Boston\nBoston,Los Angeles\n", 2),
        ("New,New York\nYork,New\nYork,Rome\n", 3),
        ('source,target\n"#tea",#milk\n# a,b\nsugar,#tea\n', 2),
        ("source,target,colour\na,b,#ff0000\n#b,c,red\n", 1),
        ("a b {'weight': nan}\nb c {'when': datetime.date(2020, 1, 1)}\n", 2),
        ('source,target,label\na,b,"two\nlines"\n', 1),
    ],
)
def test_edge_lists_near_those_are_still_read(read, text, count):
    assert read(text).num_edges == count


def test_a_lookalike_is_read_on_request(read):
    assert edges(read("user:1,7\nuser:2,7\n", header=False)) == [[("7", "user:1"), ("7", "user:2")]]
    assert read("a,b,1\nb,c,\n", header=False).num_edges == 2


def test_labels_that_look_like_names_get_a_note_and_can_be_left_out(read, tmp_path, caplog):
    table = put(tmp_path, "gephi.csv", "Id,Label\n0,Ann\n1,Bo\n2,Cy\n")
    assert node_labels(read("0,1\n", node_table=table)) == ["Ann", "Bo", "Cy"]
    assert "look like names, and make all nodes differ; --no-node-labels" in caplog.text
    caplog.clear()
    assert read("0,1\n", node_table=table, node_labels=False).node_labels is None
    table = put(tmp_path, "gephi.csv", "Id,Label\n0,Ann\n1,\n")
    assert read("0,1\n", node_table=table, node_labels=False).num_nodes == 2
    assert not caplog.text


def test_options_settle_doubts(read):
    assert edges(read("paper,cites\n1,2\n", header=True)) == [[("1", "2")]]
    assert edges(read("source,sink\na,b\n", header=True)) == [[("a", "b")]]
    assert edges(read("protein,partner,source\na,b,wiki\n", header=True)) == [[("a", "b")]]
    assert edges(read("2 -> 1\n", directed=True)) == [[("2", "1")]]
    assert read("source,target\n1,2\n", header=False).num_edges == 2
    assert edges(read("(0,0) (0,1)\n", delimiter="space")) == [[("(0,0)", "(0,1)")]]
    assert read("São,b\n".encode("utf-16"), encoding="utf-16").node_names[0] == "São"
    assert edges(read("b a\nb c\n", directed=True)) == [[("b", "a"), ("b", "c")]]
    assert read("a b\nb a\na a\n", multigraph=True).degrees.tolist() == [3, 2]


def test_a_weighted_triangle_is_not_taken_for_a_matrix(read):
    assert read("0 1 2\n1 2 5\n2 0 5\n").num_edges == 3


def test_weights_are_attributes_and_labels_on_request(read):
    assert read("a;b;0,5\n").edge_attributes.tolist() == [[0.5], [0.5]]
    assert not read("a b 1\nb c 2\n").use_edge_labels
    assert read("a b 1\nb c 2\nc d 1.0\n", edge_attr="weight").edge_vocabulary == (1, 2)
    assert read("a b x\nb c y\n", edge_attr="3").edge_vocabulary == ("x", "y")
    with pytest.raises(wl.InputError, match="no column 'bond'; its columns are source, target"):
        read("source,target\na,b\n", edge_attr="bond")


def test_what_networkx_writes(tmp_path):
    graph = nx.les_miserables_graph()
    nx.write_edgelist(graph, tmp_path / "a.edgelist")
    (found,) = wl.read(tmp_path / "a.edgelist", edge_attr="weight").to_networkx()
    assert found.number_of_edges() == graph.number_of_edges()
    assert all(found[u][v]["label"] == weight for u, v, weight in graph.edges(data="weight"))


TABLES = {
    "edges.csv": "graph,source,target\nm2,a,b\nm1,a,b\nm1,c,b\n",
    "nodes.csv": "graph,node,label,mass\nm1,c,C,12\nm2,a,007,14\nm1,b,O,16\nm3,z,7,1\n"
    "m1,a,C,12.5\nm2,b,C,12\n",
    "targets.csv": "graph;class\nm1;toxic\nm3;NA\nm2;safe\n",
}


@pytest.mark.parametrize("form", ["folder", "zip", "options"])
def test_a_collection(tmp_path, form, caplog):
    edge_file, node_file, target_file = (put(tmp_path / "set", *item) for item in TABLES.items())
    if form == "options":
        graphs = wl.read(edge_file, node_table=node_file, target_table=target_file)
    else:
        graphs = wl.read(put(tmp_path, "set.zip", zipped(TABLES)) if form == "zip" else tmp_path)
    assert edges(graphs) == [PATH[0], [], [("a", "b")]]
    assert graphs.targets.tolist() == ["toxic", "NA", "safe"]
    assert "'NA' is read as a class" in caplog.text
    assert graphs.graph_columns["id"].tolist() == ["m1", "m3", "m2"]
    assert graphs.node_names.tolist() == ["c", "b", "a", "z", "a", "b"]
    assert node_labels(graphs) == ["C", "O", "C", 7, "007", "C"]
    assert graphs.node_attributes[:, 0].tolist() == [12, 16, 12.5, 1, 14, 12]


@pytest.mark.parametrize(
    ("first_line", "options"),
    [
        ("Graph ID,source,target\n", {}),
        ("graph,u,v\n", {}),
        ("# graph source target\n", {}),
        ("mol,source,target\n", {"graph_column": "mol"}),
        ("", {"graph_column": "1"}),
    ],
)
def test_a_graph_column_parts_the_graphs(read, first_line, options):
    graphs = read(first_line + "2,a,b\n1,a,b\n2,b,c\n", **options)
    assert edges(graphs) == [PATH[0], [("a", "b")]]


def test_a_node_table_gives_one_graph_its_isolated_nodes(read, tmp_path):
    table = put(tmp_path, "people.csv", "id,team\na,x\nb,y\nalone,x\n")
    graphs = read("a,b\n", node_table=table, node_attr="team")
    assert (graphs.degrees.tolist(), node_labels(graphs)) == ([1, 1, 0], ["x", "y", "x"])


@pytest.mark.parametrize("text", ["node\nNew York\nBoston\n", "Id,Label\nNew York,\nBoston,\n"])
def test_a_node_table_of_names_alone(read, tmp_path, text):
    graphs = read("Boston,Boston\n", node_table=put(tmp_path, "cities.csv", text))
    assert (graphs.node_names.tolist(), graphs.node_labels) == (["New York", "Boston"], None)


def test_tables_that_go_unread_get_a_note(tmp_path, caplog):
    edge_file, node_file, _ = (put(tmp_path, *item) for item in TABLES.items())
    wl.read(tmp_path)
    assert "not read" not in caplog.text
    wl.read(edge_file, node_table=node_file)
    assert "are not read (targets.csv)" in caplog.text
    put(tmp_path, "classes.csv", TABLES["targets.csv"])
    wl.read(tmp_path)
    assert "are not read (classes.csv)" in caplog.text


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("edges.csv", "graph,source,target\nm1,a,z\n", "edges.csv, line 2: the node 'z' is not in"),
        ("edges.csv", "source,target\na,b\n", "needs a graph column"),
        (
            "nodes.csv",
            "graph,node\nm1,a\nm1,a\n",
            "nodes.csv, line 3: the node 'a' is listed twice",
        ),
        ("nodes.csv", "graph,node,label\nm1,a,C\nm1,b,\n", "line 3: column 'label' is empty"),
        ("nodes.csv", "m1,a\n", "nodes.csv needs a header"),
        ("targets.csv", "graph,y\nm1,0\nm2,1\n", "targets.csv has no row for the graph 'm3'"),
        ("targets.csv", 'graph,y\nm1,0.5\nm2,"1,300.5"\nm3,1\n', "'1,300.5' is not a number"),
        ("targets.csv", "graph,y\nm1,900\nm2,1 300\nm3,1\n", "'1 300' is not a number"),
        ("targets.csv", "graph,y\nm1,0.5\nm2,about 2\nm3,1\n", "'about 2' is not a number"),
        ("targets.csv", "graph,y\nm1,0\nm1,1\n", "line 3: the graph 'm1' is listed twice"),
        (
            "targets.csv",
            "graph,y\nm1,0\nm2,#DIV/0!\nm3,1\n",
            "line 3, column 'y': '#DIV/0!' is not",
        ),
    ],
)
def test_tables_that_disagree(tmp_path, name, text, expected):
    for item in (TABLES | {name: text}).items():
        put(tmp_path, *item)
    assert expected in refusal(tmp_path)


def test_graphs_remember_their_headings_and_how_they_were_read(tmp_path):
    for item in TABLES.items():
        put(tmp_path, *item)
    graphs = wl.read(tmp_path, directed=True, encoding="cp1252")
    for each in (graphs, graphs[[2, 0]], wl.Graphs.concatenate(graphs), wl.Graphs(**vars(graphs))):
        assert each.read_with == {"directed": True}
        assert (each.node_attribute_names, each.edge_attribute_names) == (("mass",), ())


@pytest.mark.parametrize("gap", ["", "NA", "-"])
def test_a_blank_weight_is_one_missing_cell(read, gap):
    graphs = read(f"source,target,weight\na,b,{gap}\nb,c,2\n", directed=True)
    np.testing.assert_array_equal(graphs.edge_attributes, [[np.nan], [2]])
    assert graphs.edge_attribute_names == ("weight",)


@pytest.mark.parametrize(
    ("table", "targets"),
    [
        ("graph,class\ng,1\nh,\ni,0\n", [1, None, 0]),
        ("graph,class\ng,a\nh,\ni,b\n", ["a", None, "b"]),
        ("graph,stage\ng,1\nh,2a\ni,007\n", ["1", "2a", "007"]),
        ("graph,split,y\ng,train,1\nh,test,2\ni,test,0\n", [1, 2, 0]),
        ("graph,target,pIC50\ng,EGFR,1.5\nh,HER2,2\ni,EGFR,0\n", None),
    ],
)
def test_a_target_table_keeps_its_gaps_and_is_not_guessed_at(read, tmp_path, table, targets):
    edge_table = "graph,source,target\ng,a,b\nh,a,b\ni,a,b\n"
    graphs = read(edge_table, target_table=put(tmp_path, "y.csv", table))
    assert (len(graphs), targets and graphs.targets.tolist()) == (3, targets)
    assert (graphs.targets is None) == (targets is None)
