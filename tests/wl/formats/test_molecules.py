import gzip
import itertools
import re
import sys

import numpy as np
import pytest
from rdkit import Chem

import gnn
import wl
from gnn.data.scaffolds import as_in_early_runs
from tests.wl.formats.samples import content
from wl import chemistry

TABLE = """\
Compound ID,SMILES,logS,set
ethanol,CCO ,1.1,train
broken,C1CC,0.5,train
"benzene, pure",c1ccccc1,-1.64,test
nothing,,mol/l,test
unmeasured,CC#N,,valid
#7,CC(=O)[O-],1.25,valid
"""


@pytest.fixture
def read(tmp_path):
    def read(text, name="molecules.csv", **options):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return wl.read(tmp_path / name, **options)

    return read


def column(graphs, heading):
    return graphs.graph_columns[heading].tolist()


def test_rows_that_are_skipped_shift_nothing(read, caplog):
    graphs = read(TABLE, target="logS")
    assert graphs.has_target.tolist() == [True, True, False, True]
    graphs = graphs.without_missing_targets()
    assert (graphs.sizes.tolist(), graphs.targets.tolist()) == ([3, 6, 4], [1.1, -1.64, 1.25])
    assert (column(graphs, "row"), column(graphs, "line")) == ([0, 2, 5], [2, 4, 7])
    assert column(graphs, "id") == ["ethanol", "benzene, pure", "#7"]
    assert column(graphs[::-1], "set") == ["valid", "test", "train"]
    assert "skipped 2 rows with no molecule that RDKit accepts (lines 3, 5)" in caplog.text
    assert "skipped 1 of 4: no target" in caplog.text
    assert graphs.source_table[0] == ("Compound ID", "SMILES", "logS", "set")
    assert graphs.source_table[2] == ("broken", "C1CC", "0.5", "train")


def test_labels_of_atoms_and_bonds(read):
    acetate = read(TABLE, target="logS")[3]
    sp2, sp3 = int(Chem.HybridizationType.SP2), int(Chem.HybridizationType.SP3)
    assert [acetate.node_vocabulary[label] for label in acetate.node_labels] == [
        (6, 0, 4, 0, 3, 0, sp3, 0, 0),
        (6, 0, 3, 0, 0, 0, sp2, 0, 0),
        (8, 0, 1, 0, 0, 0, sp2, 0, 0),
        (8, 0, 1, -1, 0, 0, sp2, 0, 0),
    ]
    bonds = dict(zip(map(tuple, acetate.edge_index.T.tolist()), acetate.edge_labels, strict=True))
    assert [acetate.edge_vocabulary[bonds[arc]] for arc in [(0, 1), (2, 1), (1, 3)]] == [
        (1, 0, 0),
        (2, 0, 1),
        (1, 0, 1),
    ]
    plain = read(TABLE, atom_features="elements", no_bonds=True)
    assert (plain.node_vocabulary, plain.edge_labels) == ((6, 7, 8), None)
    assert acetate.use_edge_labels


def rdkits_labels(smiles):
    if (molecule := Chem.MolFromSmiles(smiles)) is None or not molecule.GetNumAtoms():
        return None
    atoms = [
        (
            *(a.GetAtomicNum(), a.GetChiralTag(), a.GetTotalDegree(), a.GetFormalCharge()),
            *(a.GetTotalNumHs(), a.GetNumRadicalElectrons(), a.GetHybridization()),
            *(a.GetIsAromatic(), a.IsInRing()),
        )
        for a in molecule.GetAtoms()
    ]
    return atoms, {
        ends: (b.GetBondType(), b.GetStereo(), b.GetIsConjugated())
        for b in molecule.GetBonds()
        for ends in itertools.permutations([b.GetBeginAtomIdx(), b.GetEndAtomIdx()])
    }


def labels(graph):
    bonds = zip(graph.edge_index.T.tolist(), graph.edge_labels, strict=True)
    atoms = [graph.node_vocabulary[label] for label in graph.node_labels]
    return atoms, {tuple(ends): graph.edge_vocabulary[label] for ends, label in bonds}


def test_a_smiles_without_stereo_marks_is_read_as_rdkit_reads_it(read):
    marked = r"[H]OC [2H]OC [#1]OC [H+].[Cl-] [Hg](C)C C[C@H](N)O C[C@H](C)O C/C=C\C F/C=C/F "
    plain = "CC=CC CN(=O)=O C1=CC=CC=C1 c1cccc1 [CH2]C N->[Pt] CN(C)(C)[Fe] C(C)(C)(C)(C)C *C"
    smiles = (marked + plain).split()
    graphs = read("\n".join(["smiles", *smiles]))
    found = dict(zip(column(graphs, "smiles"), map(labels, graphs), strict=True))
    kept = [each for each in smiles if not re.search(r"[@/]|2H", each)]
    assert [found.get(each) for each in kept] == list(map(rdkits_labels, kept))
    assert 14 < len(found) < len(smiles)
    early = dict(zip(found, map(labels, as_in_early_runs(graphs)), strict=True))
    assert [early.get(each) for each in smiles] == list(map(rdkits_labels, smiles))


def test_hydrogens_on_a_double_bond_in_a_ring_keep_its_geometry():
    trans, cis = "C1CCC/C=C/CC1", r"C1CCC/C=C\CC1"
    spellings = [trans, "[H]/C1=C(/[H])CCCCCC1", Chem.AddHs(Chem.MolFromSmiles(trans))]
    assert set(wl.graph_hashes(spellings)) == {wl.graph_hash(trans)} != {wl.graph_hash(cis)}
    assert chemistry.relation(spellings[:2]) == "duplicates"
    assert chemistry.relation([spellings[1], cis]) == "stereoisomers"


SEMICOLONS = TABLE.replace(",", ";").replace("; ", ", ").replace(".", ",")


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + TABLE.replace("\n", "\r\n").encode(),
        SEMICOLONS,
        f"sep=;\n{SEMICOLONS}",
        TABLE.replace(",", "\t").replace("\t ", ", "),
        "Solubility, as of May,,\n,,,\n" + TABLE.replace("\n", ",,\n") + ",,,,,\n",
        TABLE.replace("\n", "\n\n").replace(",,valid", ",#N/A,valid"),
        TABLE.replace("SMILES", "canonical_smiles").replace("-1.64", "\N{MINUS SIGN}1.64E0"),
    ],
)
def test_a_table_as_spreadsheets_save_it(read, saved):
    clean, graphs = read(TABLE, target="logS"), read(saved, target="logS")
    assert repr(content(graphs)) == repr(content(clean))  # NaN is unequal to itself
    assert [column(graphs, name) for name in ("row", "id")] == [
        column(clean, name) for name in ("row", "id")
    ]


def test_several_targets_keep_their_gaps(read):
    graphs = read("smiles,a,b\nC,1,\nN,NA,TRUE\nO,,\n", target=["b", "a"])
    assert graphs.target_names == ("b", "a")
    np.testing.assert_array_equal(graphs.targets, [[np.nan, 1], [1, np.nan], [np.nan, np.nan]])


@pytest.mark.parametrize(
    ("table", "options", "names"),
    [
        ("name,smiles,logP\na,C,1.5\n", {}, ("logP",)),
        ("smiles,mass,y\nC,16,1\n", {}, ()),
        ("id,smiles,target,pIC50\na,C,EGFR,1.5\nb,N,HER2,2\n", {}, ()),
        ("smiles,Expt,logS\nC,1,1.5\n", {}, ()),
        ("iupac,smiles,expt,calc\nmethane,C,2,2.4\n", {}, ("expt",)),
        (",smiles,set,logS\n0,C,train,1.5\n1,N,train,2\n", {}, ("logS",)),
        ("smiles,mass,logP\nC,16,1\n", {}, ()),
        ("smiles,fold,logP\nC,1,1\n", {"set_aside": ["fold"]}, ("logP",)),
        ("smiles,y\nC,1\n", {"target": []}, ()),
        ("smiles,code\nC,1\nN,A7\n", {}, ()),
        ("smiles,effect\nC,none\nN,toxic\nO,none\n", {}, ("effect",)),
        ("id,smiles,name\n1,C,methane\n2,O,water\n", {}, ()),
        ("smiles,note\nC,gas\nN,gas\nO,\nS,\nP,\n", {}, ()),
        ("mol,CID,Class,pIC50\nCC,BACE_1,1,9.1\n", {}, ()),
        ("index,smiles\n0,C\n1,N\n", {}, ()),
        ("No.,smiles,logS\n1,C,2\n2,N,3\n", {}, ("logS",)),
        ("smiles,index\nC,1.33\nN,1.5\n", {}, ("index",)),
        ("smiles,class_id,mass\nC,1,16\nN,0,17\nO,0,18\nF,1,20\n", {}, ()),
        ("smiles,id,logS\nC,a,1\nC,a,2\nN,b,3\nN,b,4\n", {}, ("logS",)),
        ("source,smiles,target\nChEMBL,CC,2.5\n", {}, ("target",)),
    ],
)
def test_the_target_when_none_is_named(read, table, options, names):
    assert read(table, **options).target_names == names


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ("smiles,y\nC,1\nN,>10\n", {"target": "y"}, "line 3, column 'y': '>10' is not a number"),
        ('smiles,y\nC,"1,250"\n', {"target": "y"}, "'1,250' is ambiguous"),
        ("smiles;y\nC;1,5\nN;1.250\n", {"target": "y"}, "'1,5' is ambiguous"),
        ("smiles,y\nC,gas\nN,#REF!\n", {"target": "y"}, "line 3, column 'y': #REF! is no class"),
        ("smiles,y\nC,1e999\n", {"target": "y"}, "'1e999' is not a number"),
        ("smiles,y\nC,1\n", {"target": "z"}, "no column 'z'; its columns are smiles, y"),
        ("smiles,y,z\nC,1,\n", {"target": ["y", "z"]}, "'z' has no values"),
        ("smiles,y,z\nC,1,a\n", {"target": ["y", "z"]}, "must all be numbers"),
        ("smiles,y\nC,1\n", {"smiles_column": "structure"}, "'structure'"),
        ("smiles,SMILES\nC,C\n", {"smiles_column": "smiles"}, "two columns"),
        ("smiles,y\nwater,1\n", {}, "line 2: no row holds a molecule"),
        pytest.param("smiles\n" + "C" * 20_001, {}, "past 20,000 characters", id="long"),
        ("smiles,y\n", {}, "no graphs"),
        ("smiles\nC\n", {"atom_features": "element"}, "did you mean 'elements'"),
        ("smiles\nCCC\nCCC\n", {"limits": wl.Limits(nodes=5)}, "past the limit of 5"),
    ],
)
def test_bad_tables_name_the_cause(read, table, options, message):
    with pytest.raises(wl.InputError, match=message):
        read(table, **options)


def test_a_column_that_is_set_aside_is_never_replaced_by_one_of_ours(read):
    table = "smiles,id,name,line\nC,p,methane,HeLa\nN,p,ammonia,HeLa\n"
    assert column(read(table, set_aside=["id"]), "id") == ["p", "p"]
    with pytest.raises(wl.InputError, match="'line' stands for a molecule's place"):
        read(table, set_aside=["line"])


def test_headings_that_differ_only_in_a_sign(read):
    assert read("smiles,ER+,ER-\nC,1,2\n", target="er-").targets.tolist() == [2]


def test_part_of_a_cell_is_never_taken_for_the_molecule(read):
    graphs = read("smiles,y\nCC O,1\nCC\N{EN DASH}O,2\nCCO,3\n")
    assert graphs.targets.tolist() == [3]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("CCO\nc1ccccc1\nC\n", {}),
        (",smiles\n0,CCO\n1,c1ccccc1\n2,C\n", {}),
        ("Drug\nCCO\nc1ccccc1\nC\n", {}),
        ("Canonical SMILES\nCCO |^1:2|\nc1ccccc1\nC\n", {}),
        ("smiles\nCCO |^1:2|\nc1ccccc1 |$a;;;;;$|\nC\n", {}),
        ("structure,y\nCCO,1\nc1ccccc1,2\nC,3\n", {}),
        ("CCO,1\nc1ccccc1,2\nC,3\n", {"smiles_column": "1"}),
        ("a CCO\nb c1ccccc1\nc C\n", {"smiles_column": "2"}),
        ("Y;Drug\n1;CCO\n2;c1ccccc1\n3;C\n", {"smiles_column": "2"}),
        ("Y;Drug\n1;CCO\n2;c1ccccc1\n3;C\n", {"smiles_column": "Drug"}),
    ],
)
def test_molecules_under_any_heading_or_none(read, text, options):
    assert read(text, **options).sizes.tolist() == [3, 6, 1]


@pytest.mark.parametrize(
    ("text", "option"),
    [
        ("CCO,1.5\nc1ccccc1,2\n", "--smiles-column 1"),
        ("CCO ethanol\nc1ccccc1 benzene\n", "--smiles-column 1"),
        ("Drug_ID,Drug,Y\na,CCO,1\nb,c1ccccc1,0\n", "--smiles-column Drug"),
        ("solute_smiles,solvent_smiles\nCCO,O\nCCN,CCO\n", "--smiles-column solute_smiles"),
    ],
)
def test_smiles_are_never_taken_for_nodes_unasked(read, text, option):
    with pytest.raises(wl.InputError, match=f"{option}, .*--format edgelist"):
        read(text)
    assert read(text, format="edgelist", header=False).node_labels is None


@pytest.mark.parametrize("text", ["C1,C2\nC2,N10\n", "C,O\nO,N\n", "son,cop\ncop,con\n"])
def test_nodes_with_names_a_little_like_smiles(read, text):
    assert read(text).sizes.tolist() == [3]


def test_a_list_keeps_the_extensions_of_its_smiles(read):
    smiles = ["CCO |^1:2|", "CO[Fe] |C:1.1|", "CCO"]
    listed = read("".join(f"{each}\tname {i}\n" for i, each in enumerate(smiles)), "a.smi")
    assert content(listed) == content(read("smiles\n" + "\n".join(smiles)))
    for mark in " ,":
        rows = "".join(f"{each}{mark}1\n" for each in smiles)
        assert column(read(rows, "a.txt", smiles_column="1"), "smiles") == smiles
    assert column(listed, "id") == ["name 0", "name 1", "name 2"]
    assert content(listed[0]) != content(listed[2])


def test_an_edge_list_may_mention_smiles(read):
    assert read("source,target\nsmiles,laughs\ngrins,smiles\n").sizes.tolist() == [3]
    graphs = read("smiles,source,target\nCCO,0,1\nCCO,1,2\nCN,0,1\n", graph_column="smiles")
    assert graphs.sizes.tolist() == [3, 2]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.smi", "# two of three\nCCO ethyl alcohol\nC1CC\tbroken\n\nC#N  prussic acid\n"),
        ("a.smi", "SMILES\tName\nCCO\tethyl alcohol\nC1CC\tbroken\nC#N\tprussic acid\n"),
        ("a.smi", "SMILES Name\nCCO ethyl alcohol\nC1CC broken\nC#N prussic acid\n"),
        ("a.smi.gz", gzip.compress(b"CCO ethyl alcohol\r\nC1CC broken\r\nC#N prussic acid")),
    ],
    # Not the bytes: gzip's hold the time, and parallel workers must collect the same names.
    ids=["comment", "tabs", "spaces", "gzip"],
)
def test_lists_of_smiles(read, name, text):
    graphs = read(text, name)
    assert (graphs.sizes.tolist(), column(graphs, "row")) == ([3, 2], [0, 2])
    assert column(graphs, "id") == ["ethyl alcohol", "prussic acid"]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_an_sd_file_with_a_damaged_record(read, caplog, newline):
    records = []
    for title, smiles, value in [("", "C[C@H](N)O", 1.5), ("b", "CC", 2), ("c", "c1ccccc1", 3)]:
        molecule = Chem.AddHs(Chem.MolFromSmiles(smiles))
        molecule.SetProp("_Name", title)
        records.append(f"{Chem.MolToMolBlock(molecule)}>  <pKa>  (1)\n{value}\n\n$$$$\n")
    records[1] = records[1].replace(" C ", " Qq")
    graphs = read("".join(records).replace("\n", newline), "a.sdf")
    assert column(graphs, "smiles") == [Chem.CanonSmiles("C[C@H](N)O"), "c1ccccc1"]
    assert (column(graphs, "row"), column(graphs, "id")) == ([0, 2], ["", "c"])
    assert graphs.targets.tolist() == [1.5, 3]
    assert f"(line {records[0].count(chr(10)) + 1})" in caplog.text


def test_compare_takes_smiles(cli):
    decalin, bicyclopentyl = "smiles:C1CCC2CCCCC2C1", "smiles:C1CCC(C1)C1CCCC1"
    assert not cli("compare", decalin, bicyclopentyl, "--json").json["distinguished"]
    assert cli("compare", decalin, bicyclopentyl, "--test", "2-fwl", "--json").json["distinguished"]
    pair = ["compare", "smiles:CC", "smiles:C=C", "--atom-features", "elements", "--json"]
    assert cli(*pair).json["distinguished"]
    assert not cli(*pair, "--no-bonds").json["distinguished"]
    outcome = cli("compare", "smiles:C1CC", "smiles:")
    assert (outcome.status, outcome.err.count("\n")) == (2, 1)
    assert "'C1CC' is not a SMILES" in outcome.err


def test_without_rdkit_the_error_says_how_to_install_it(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "rdkit.Chem", None)
    chemistry.rdkit.cache_clear()
    with pytest.raises(wl.InputError, match="molecules need RDKit: pip install rdkit"):
        read(TABLE)


def test_a_set_is_named_by_its_content(data_dir, read):
    assert read((data_dir / "molecules/SAMPL.csv").read_bytes(), "mine.csv").name == "FreeSolv"


@pytest.mark.parametrize(
    ("name", "sizes", "first", "total"),
    [
        ("ESOL", [902, 113, 113], [0, 1, 3, 4, 8], 36746),
        ("FreeSolv", [513, 64, 65], [3, 16, 22, 23, 32], 18932),
        pytest.param("BBBP", [1631, 204, 204], [5, 6, 7, 8, 13], 60956, marks=pytest.mark.slow),
    ],
)
def test_early_runs_keep_the_open_graph_benchmarks_split(data_dir, name, sizes, first, total):
    parts = gnn.scaffold_split(as_in_early_runs(wl.read(name, data_dir=data_dir)))
    assert ([len(part) for part in parts], parts[2][:5].tolist()) == (sizes, first)
    assert parts[2].sum() == total
    assert sorted(np.concatenate(parts)) == list(range(sum(sizes)))
    assert all((np.diff(part) > 0).all() for part in parts)


def test_only_molecules_have_scaffolds():
    with pytest.raises(wl.InputError, match="no SMILES"):
        gnn.scaffold_split(gnn.generated.hubs(10))


def test_columns_that_are_set_aside_are_no_features(tmp_path):
    tables = {
        "edges": "graph,source,target\ng,a,b\nh,c,d\n",
        "nodes": "graph,node,label,size\nh,c,1,5\ng,a,,6\ng,b,2,7\nh,d,2,8\n",
        "targets": "graph,p,q,fold\ng,0.5,,1\nh,1.5,3,2\n",
    }
    for name, text in tables.items():
        (tmp_path / f"{name}.csv").write_text(text)
    graphs = wl.read(tmp_path, set_aside=["label", "fold"], target=["p", "q"])
    assert graphs.node_columns["label"].tolist() == ["", "2", "1", "2"]
    assert (graphs.node_labels, graphs.node_attributes.ravel().tolist()) == (None, [6, 7, 5, 8])
    assert column(graphs, "fold") == ["1", "2"]
    np.testing.assert_array_equal(graphs.targets, [[0.5, np.nan], [1.5, 3]])
    assert wl.read(tmp_path, set_aside=["label"], target="q").targets.tolist() == [None, 3]
