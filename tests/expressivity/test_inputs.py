import pytest

import wl
from expressivity.cli.inputs import Reader
from expressivity.inspection.bounds import ceiling
from tests.wl.formats.samples import ADJACENCY, edges, node_labels, put, tu_folder


def test_the_reading_options_reach_the_reader(cli, tmp_path):
    one, other = (
        put(tmp_path, "a.dat", "x:y\n1:2\n1:3\n"),
        put(tmp_path, "b.dat", "x:y\n2:1\n3:1\n"),
    )
    options = ["--format", "edgelist", "--delimiter", ":", "--header", "--json"]
    assert not cli("compare", one, other, *options).json["distinguished"]
    assert cli("compare", one, other, *options, "--directed").json["distinguished"]
    assert "--max-nodes" in cli("compare", one, other, *options, "--max-nodes", 2).err


@pytest.mark.parametrize(
    "source",
    [
        "g6:",
        "g6:A!",
        "g6:é",
        "edges:",
        "edges:0-",
        "edges:0=A-1",
        "edges:0=A,0=B",
        "edges:0-1:x,1-2",
        "edges:0>1",
        "g6:&AG",
        "absent.csv",
        "MUTAGG",
    ],
)
def test_bad_input_is_one_line_and_status_2(cli, source):
    outcome = cli("compare", source, "g6:A_")
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)


def test_refinement_says_what_it_leaves_unused(cli, tmp_path, caplog):
    assert cli("census", tu_folder(tmp_path), "--json").json["graphs"] == 3
    assert "edge labels that are unused" in caplog.text
    assert "attributes, which refinement leaves unused" in caplog.text


def test_datasets_lists_what_is_at_hand(cli, tmp_path):
    path = put(tmp_path, "PTC.txt", ADJACENCY)
    listed = cli("datasets", "--data-dir", tmp_path, "--json").json["datasets"]
    assert {entry["name"]: entry["path"] for entry in listed if entry["path"]} == {"PTC": str(path)}
    assert "ENZYMES" in cli("datasets", "--data-dir", tmp_path).out
    assert cli("datasets", "ptc", "--data-dir", tmp_path, "--json").json["located"]["ptc"] == str(
        path
    )


@pytest.mark.parametrize(
    ("typed", "options", "expected", "labels"),
    [
        ("0-1,1-2", {}, [("0", "1"), ("1", "2")], None),
        ("a-b-c-a, b-a, alone", {}, [("a", "b"), ("a", "c"), ("b", "c")], None),
        ("b-a,b-a", {"directed": True, "multigraph": True}, [("b", "a")] * 2, None),
        ("0=A-1=B,1-2,2=7,3=A", {}, [("0", "1"), ("1", "2")], ["A", "B", 7, "A"]),
    ],
)
def test_a_graph_typed_as_edges(typed, options, expected, labels):
    graphs = Reader(**options).load(f"edges:{typed}")
    assert edges(graphs) == [expected]
    assert (graphs.node_labels is None) if labels is None else node_labels(graphs) == labels
    assert ("alone" in graphs.node_names) == ("alone" in typed)


def test_typed_edge_labels_count(cli):
    assert cli("compare", "edges:0-1:1,1-2:2", "edges:0-1-2:1", "--json").json["distinguished"]
    assert cli("compare", "edges:0-1:1,1-2:2", "edges:a-b:2,b-c:1", "--json").json["isomorphic"]


def test_two_nodes_of_one_file(cli, tmp_path):
    path = put(tmp_path, "path.csv", "a,b\nb,c\n")
    assert cli("compare", path, "--nodes", "a", "b", "--json").json["distinguished"]
    assert cli("compare", path, "--nodes", "a", "c", "--json").json["isomorphic"]
    assert cli("compare", "edges:0-1-2", "--nodes", 0, 1, "--json").json["distinguished"]


def test_a_census_names_graphs_by_their_ids(cli, tmp_path):
    path = put(tmp_path, "set.csv", "graph,source,target\nm7,a,b\nloop,a,a\nm3,x,y\n")
    (group,) = cli("census", path, "--json").json["first_groups"]
    assert (group["ids"], group["members"]) == (["m7", "m3"], [0, 2])
    assert "  m7, m3\n" in cli("census", path).out


def test_the_answer_says_what_was_left_out(cli, tmp_path):
    folder = tu_folder(tmp_path, node_attributes=None)
    for command in ("census", "inspect"):
        assert "leaving out the edge labels" in cli(command, folder).out
        assert "eaving out" not in cli(command, folder, "--edge-attr", "label").out
    assert cli("inspect", folder, "--json").json["answer"].startswith("Leaving out the edge labels")
    pair = ["smiles:CC", "smiles:C=C", "--atom-features", "elements", "--no-bonds"]
    assert "isomorphic, leaving out the bond labels" in cli("compare", *pair).out
    weighted = [put(tmp_path, f"{weight}.csv", f"a,b,{weight}\n") for weight in (1, 2)]
    assert cli("compare", *weighted, "--json").json["left_out"] == ["edge attributes"]


def test_inspect_skips_graphs_without_a_target_and_keeps_the_others_places(cli, tmp_path):
    path = put(tmp_path, "a.csv", "smiles,y\nN,\nCCO,1\nC,0\nOCC,0\n")
    report = cli("inspect", path, "--json").json
    (conflict,) = report["conflicts"]
    assert (report["graphs"], conflict["graphs"], conflict["copy_of"]) == (3, [1, 3], [1, 1])
    assert ceiling(wl.refine(wl.read(path))) == 2


@pytest.mark.parametrize("command", ["compare", "census"])
def test_a_command_that_predicts_nothing_asks_for_no_target(cli, tmp_path, command, caplog):
    assert "--target" not in cli(command, "--help").out
    assert not cli(command, put(tmp_path, "a.csv", "smiles,p,q\nC,1,2\nN,3,4\n")).status
    assert "target" not in caplog.text


@pytest.mark.parametrize("command", ["compare", "inspect", "distance"])
@pytest.mark.parametrize("source", ["set", "set/edges.csv"])
def test_no_figure_is_written_over_an_input(cli, tmp_path, command, source):
    table = put(tmp_path, "set/edges.csv", text := "graph,source,target\ng,a,b\nh,a,b\n")
    (link := tmp_path / "figure.svg").symlink_to(table)
    outcome = cli(command, tmp_path / source, "--plot", link)
    assert (outcome.status, "is an input" in outcome.err, table.read_text()) == (2, True, text)
