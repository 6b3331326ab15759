import pytest

from tests.wl.formats.samples import ADJACENCY, put, tu_folder


def test_the_reading_options_reach_the_reader(cli, tmp_path):
    one, other = (
        put(tmp_path, "a.dat", "x:y\n1:2\n1:3\n"),
        put(tmp_path, "b.dat", "x:y\n2:1\n3:1\n"),
    )
    options = ["--format", "edgelist", "--delimiter", ":", "--header", "--json"]
    assert not cli("compare", one, other, *options).json["distinguished"]
    assert cli("compare", one, other, *options, "--directed").json["distinguished"]
    assert "--max-nodes" in cli("compare", one, other, *options, "--max-nodes", 2).err


@pytest.mark.parametrize("source", ["g6:", "g6:A!", "g6:é", "absent.csv", "MUTAGG"])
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
