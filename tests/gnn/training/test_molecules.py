"""From a SMILES table to a trained model."""

import numpy as np
import pytest
import torch

import gnn
import wl
from wl.features import Encoding

BRIEF = ["--epochs=2", "--steps-per-epoch=5", "--hidden=8", "--rounds=2", "--json"]


def table(folder, name, *smiles):
    rows = "".join(f"{each},{len(each) / 3}\n" for each in smiles)
    (folder / name).write_text("smiles,y\n" + rows)
    return folder / name


def test_a_new_combination_of_known_atom_features_keeps_them_all(tmp_path, caplog):
    encoding = Encoding.fit(wl.read(table(tmp_path, "a.csv", "CC(C)C", "N")), "label")
    amine = encoding.encode(wl.read(table(tmp_path, "b.csv", "CN")))
    rows = amine.nodes.rows(np.arange(2))
    assert rows.sum(axis=1).tolist() == [9, 8]  # no atom had two hydrogens
    assert rows[1, encoding.vocabulary.index("0:7")]
    assert "on 1 of the nodes; their other features still count" in caplog.text


@pytest.mark.parametrize("model", ["gine", "wl-kernel"])
@pytest.mark.parametrize("atoms", ["ogb", "elements"])
def test_a_molecule_gets_one_prediction_in_any_table(model, atoms, tmp_path):
    smiles = ["CCO", "c1ccccc1", "CC=O", "CCN", "CCCl", "C#N"]
    known = wl.read(table(tmp_path, "a.csv", *smiles), atom_features=atoms)
    options = {"epochs": 1, "steps_per_epoch": 5, "folds": 2, "repeats": 1, "engine": "torch"}
    gnn.cross_validate(known, model, out=tmp_path / "run", **options)
    predictor = gnn.load_predictor(tmp_path / "run")
    others = wl.read(table(tmp_path, "b.csv", "[Na+].[Br-]", "CCCl", "CC=O"))
    expected = predictor.predict(known)[[4, 2]]
    np.testing.assert_allclose(predictor.predict(others)[1:], expected, rtol=1e-5)
    if atoms == "ogb":
        with pytest.raises(wl.InputError, match="the same --atom-features"):
            predictor.predict(wl.read(tmp_path / "b.csv", atom_features="elements"))


def test_the_command_trains_gine_on_the_scaffold_split(cli, data_dir, tmp_path):
    arguments = [data_dir / "molecules/SAMPL.csv", "--split=scaffold", "--repeats=2", *BRIEF]
    report = cli("train", *arguments, "--plot", tmp_path / "curves.png").json
    (result,) = report["results"]
    assert report["split"] == {"training": 513, "validation": 64, "test": 65}
    assert (result["model"], result["metric"], len(result["folds"])) == ("gine", "rmse", 2)
    assert (tmp_path / "curves.png").stat().st_size


def test_the_command_takes_a_split_from_a_column(cli, tmp_path):
    parts = ["Train", "train", "valid", "test"] * 3
    rows = "".join(f"{'C' * (size + 1)},{size / 3},{part}\n" for size, part in enumerate(parts))
    (tmp_path / "mine.csv").write_text("smiles,y,set\n" + rows)
    report = cli("train", tmp_path / "mine.csv", "--split=set", "--metric=mae", *BRIEF).json
    assert report["split"] == {"training": 6, "validation": 3, "test": 3}
    assert report["results"][0]["metric"] == "mae"


def test_the_command_trains_on_coras_own_split(cli, data_dir):
    arguments = ["--node-target=topic", "--split=split", "--model=gcn", "--epochs=10", "--json"]
    report = cli("train", data_dir / "nodes/cora.zip", *arguments).json
    assert report["split"] == {"training": 140, "validation": 500, "test": 1000}
    assert (report["nodes"], len(report["classes"])) == (2708, 7)
    assert report["results"][0]["mean"] > 0.5


def test_a_model_with_embeddings_gets_the_open_graph_benchmarks_indices(tmp_path):
    atoms, bonds = set(), set()

    class Embedding(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.rows = torch.nn.Embedding(119, 4)

        def forward(self, data):
            states, _ = self.rows(data.x).sum(1), self.rows(data.edge_attr)
            atoms.update(map(tuple, data.x.tolist()))
            bonds.update(map(tuple, data.edge_attr.tolist()))
            return states.new_zeros(data.num_graphs, 4).index_add(0, data.batch, states)

    molecules = wl.read(table(tmp_path, "a.csv", "CC(=O)[O-]", "c1ccccc1", "C/C=C/C", "[Na+]"))
    gnn.cross_validate(molecules, Embedding, protocol="whole-set", epochs=1, steps_per_epoch=1)
    oxide, aromatic_carbon = (7, 0, 1, 4, 0, 0, 1, 0, 0), (5, 0, 3, 5, 1, 0, 1, 1, 1)
    assert {oxide, aromatic_carbon, (10, 0, 0, 6, 0, 0, 5, 0, 0)} <= atoms
    assert {(0, 0, 0), (1, 0, 1), (3, 0, 1), (1, 2, 0)} <= bonds


def test_inspect_and_train_take_many_whole_numbers_as_amounts(cli, tmp_path):
    rows = "".join(f"{'C' * (1 + n // 2)},{10 * n}\n" for n in range(24))
    (tmp_path / "a.csv").write_text("smiles,melting point\n" + rows)
    (result,) = cli("train", tmp_path / "a.csv", "--protocol=whole-set", *BRIEF).json["results"]
    report = cli("inspect", tmp_path / "a.csv", "--json").json
    assert (result["metric"], report["ceilings"]) == ("rmse", [])
    assert report["targets"][0]["stable"]["rmse"] == pytest.approx(5)
