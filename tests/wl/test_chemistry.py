"""One molecule is one graph. RDKit's random spellings and InChI are the oracles."""

import csv
import itertools
import re

import pytest
from rdkit import Chem

import gnn
import wl
from wl import chemistry


def digests(smiles):
    return wl.graph_hashes(chemistry.to_graphs(smiles, None, False), 8)


def scaffolds(smiles):
    return [chemistry.scaffold(chemistry.parsed(each)) for each in smiles]


def inchi(smiles):
    return Chem.MolToInchi(Chem.MolFromSmiles(re.sub(r":\d+", "", smiles)))


def respelt(smiles, seed):
    """In another order of atoms; for an odd seed, with atom maps and alternating bonds too."""
    molecule = Chem.MolFromSmiles(smiles)
    for atom in molecule.GetAtoms() if seed % 2 else ():
        atom.SetAtomMapNum(atom.GetIdx() + 1)
    return Chem.MolToRandomSmilesVect(molecule, 1, seed, kekuleSmiles=bool(seed % 2))[0]


def stereoisomers(smiles):
    pieces = re.split(r"(@|(?<==C)/)", smiles)
    choices = [{"@": ["@", "@@"], "/": "/\\"}.get(piece, [piece]) for piece in pieces]
    return list(map("".join, itertools.product(*choices)))


@pytest.mark.parametrize(
    ("smiles", "count"),
    [
        ("N[C@H](C)C(=O)O", 2),
        ("C/C=C/[C@H](O)C", 4),
        ("C/C=C/C=C/C", 3),
        ("C[C@H]1CC[C@H](C)CC1", 2),
        ("C1CC[C@H]2CCCC[C@H]2C1", 2),
        ("OC[C@H](O)[C@H](O)[C@H](O)CO", 4),
        ("O[C@H]1[C@H](O)[C@H](O)[C@H](O)[C@H](O)[C@H]1O", 9),
        ("C[S@](=O)c1ccccc1", 2),
        ("[H]/N=C(C)/C=C/C", 2),
        ("[2H][C@](C)(O)[H]", 2),
        ("C[C@H](C)O", 1),
    ],
)
def test_there_are_as_many_graphs_as_stereoisomers(smiles, count):
    spellings = stereoisomers(smiles)
    spellings += [respelt(each, seed) for each in spellings for seed in (1, 2, 4)]
    inchis = list(map(inchi, spellings))
    found = digests(spellings)
    assert len(set(found)) == len(set(inchis)) == len(set(zip(found, inchis, strict=True))) == count
    assert len(set(scaffolds(spellings))) == 1


@pytest.mark.parametrize(
    "same",
    [
        ["Oc1ccccc1", "[2H]c1c([2H])c([2H])c(O)c([2H])c1[2H]", "[3H]Oc1ccccc1", "[H]Oc1ccccc1"],
        ["CC(C)O", "C[C@H]([CH3:2])O"],
        ["N=C(N)N", "[H]/N=C(/N)N"],
        ["C[C@H](N)O |&1:1|", "C[C@@H](N)O |&1:1|", "O[C@@H](N)C |&1:1|"],
    ],
)
def test_spellings_of_one_graph(same):
    assert len(set(digests(same))) == 1


def test_the_chiral_column_holds_the_cip_descriptor():
    def tags(smiles):
        graph = chemistry.to_graphs([smiles], None, False)
        return max(atom[1] for atom in graph.node_vocabulary), graph.edge_vocabulary[-1][1]

    assert [tags("N[C@@H](C)C(=O)O")[0], tags("C[C@@H](N)C(=O)O")[0]] == [2, 1]  # L is S, D is R
    assert [tags(r"C/C=C\C")[1], tags("C/C=C/C")[1]] == [2, 3]


TABLES = ("BBBP", "SAMPL", "delaney-processed", "tox21")


@pytest.mark.parametrize(
    ("name", "step"),
    [("BBBP", 20), *(pytest.param(name, 1, marks=pytest.mark.slow) for name in TABLES)],
)
def test_real_tables_respelt(data_dir, name, step):
    def seen(spellings):
        return list(zip(digests(spellings), scaffolds(spellings), strict=True))

    with (data_dir / f"molecules/{name}.csv").open() as file:
        smiles = [row["smiles"].strip() for row in csv.DictReader(file)][::step]
    smiles = list(filter(Chem.MolFromSmiles, smiles))
    expected = dict(zip(smiles, seen(smiles), strict=True))
    for seed in (1, 2):
        pairs = [(each, respelt(each, seed)) for each in smiles]
        # RDKit's writer can turn a hexachlorocyclohexane into its mirror image.
        pairs = [pair for pair in pairs if "Cl" not in pair[0] or len(set(map(inchi, pair))) == 1]
        before, after = zip(*pairs, strict=True)
        assert len(before) >= len(smiles) - 4
        assert seen(after) == [expected[each] for each in before]


def test_maps_isotopes_and_stereo_marks_make_no_new_scaffold(tmp_path):
    rings = ["c1ccccc1", "C1CCCCC1", "c1ccncc1", "C1CCOC1", "C1CC1", "c1ccsc1", "C1CCC1"]
    plain = [f"{chain}{ring}" for ring in rings for chain in ("C", "OC", "N")] + ["CC1CCNC1"]
    marked = [respelt(each, 2 * seed + 1) for seed, each in enumerate(plain)]
    marked[-1], marked[0] = "C[C@H]1CCN([2H])C1", "C[13c]1ccccc1"
    splits = []
    for smiles in (plain, marked):
        (tmp_path / "a.csv").write_text("\n".join(["smiles", *smiles]))
        splits.append([part.tolist() for part in gnn.scaffold_split(wl.read(tmp_path / "a.csv"))])
    assert splits[0] == splits[1]
    assert all(splits[0])
