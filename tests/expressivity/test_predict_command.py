import csv
import io

import numpy as np
import pytest

import gnn
import wl

CHAINS = ["C" * n + end for n in range(1, 7) for end in ("", "O", "N")]
NEW = ';Smiles;note\nfirst;CCO;"a;b"\nbroken;C1CC;x\n\nnone;;y\nlast;CCCCCCC;\n'


def trained(cli, folder, *options):
    rows = [
        f"{s},{len(s) + 0.5},{int('O' in s)},{'' if 'O' in s else int('N' in s)}" for s in CHAINS
    ]
    (folder / "known.csv").write_text("\n".join(["smiles,size,alcohol,amine", *rows]))
    (folder / "new.csv").write_text(NEW)
    quick = ["--protocol", "whole-set", "--model", "wl-kernel", "--rounds", 1]
    outcome = cli("train", folder / "known.csv", "--out", folder / "run", *quick, *options)
    assert outcome.status == 0, outcome.err
    return ["predict", folder / "run", folder / "new.csv"]


def test_every_row_of_the_input_comes_back_beside_its_prediction(cli, tmp_path):
    command = trained(cli, tmp_path, "--target", "size", "--atom-features", "elements")
    printed = cli(*command).out
    header, *rows = csv.reader(io.StringIO(printed))
    assert header == ["", "Smiles", "note", "predicted size", "spread", "unseen"]
    assert [row[:3] for row in rows] == [
        ["first", "CCO", "a;b"],
        ["broken", "C1CC", "x"],
        ["none", "", "y"],
        ["last", "CCCCCCC", ""],
    ]
    parsed = wl.read(tmp_path / "new.csv", target=[], atom_features="elements")
    first, last = gnn.load_predictor(tmp_path / "run").predict(parsed)
    expected = [pytest.approx(first), None, None, pytest.approx(last)]
    assert first < last and [float(row[3]) if row[3] else None for row in rows] == expected
    result = cli(*command, "--json", "--out", tmp_path / "out.csv").json
    assert (result["predictions"], result["input"]["Smiles"][1]) == (expected, "C1CC")
    assert (tmp_path / "out.csv").read_text() == printed
    (tmp_path / "new.csv").write_text("name,drug\nethanol,CCO\n")
    assert "name it with --smiles-column" in cli(*command).err


def test_binary_targets_get_probabilities_and_gaps_skip_no_row(cli, tmp_path):
    command = trained(cli, tmp_path, "--target", "alcohol", "--target", "amine")
    rows = list(csv.DictReader(io.StringIO(cli(*command).out)))
    expected = gnn.load_predictor(tmp_path / "run").probabilities(wl.read(tmp_path / "new.csv"))
    assert [row["predicted alcohol"] in ("0", "1") for row in rows] == [True, False, False, True]
    found = [[float(row[f"P({name} = 1)"]) for name in ("alcohol", "amine")] for row in rows[::3]]
    assert expected == pytest.approx(np.array(found)) and found[0][0] > found[1][0]
    again = cli(*command[:2], tmp_path / "known.csv", "--json").json
    assert len(again["predictions"]) == len(CHAINS) and None not in again["predictions"]


def test_a_node_run_predicts_each_node_by_name(cli, tmp_path):
    (data := tmp_path / "data").mkdir()
    (data / "edges.csv").write_text("source,target\na,b\nc,d\ne,f\n")
    nodes = ["a,,5", "b,,5", "c,0,1", "d,0,1", "e,1,5", "f,1,5"]
    (data / "nodes.csv").write_text("\n".join(["node,role,size", *nodes]))
    options = ["--node-target", "role", "--protocol", "whole-set", "--epochs", 30]
    assert cli("train", data, *options, "--out", tmp_path / "run").status == 0
    assert cli("predict", tmp_path / "run", data, "--out", tmp_path / "out.csv").status == 0
    with (tmp_path / "out.csv").open() as file:
        predicted = {row["node"]: row["predicted role"] for row in csv.DictReader(file)}
    assert predicted == dict(zip("abcdef", "110011", strict=True))
