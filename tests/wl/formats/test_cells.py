"""Workbooks, Parquet files, DataFrames and molecules in memory give what a CSV gives."""

import io
import subprocess
import sys
import zipfile

import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from rdkit import Chem

import gnn
import wl
from tests.wl.formats.samples import content, put, refusal, zipped

MOLECULES = pd.DataFrame(
    {
        "ID": [7, 8, 9, 10],
        "SMILES": ["C[C@H](N)O", "C1CC", "c1ccccc1", "CCO "],
        "active": pd.array([1, 0, None, 0], "Int64"),
        "logS": [-1.5, 2.0, 1e-12, np.nan],
    }
)
EDGES = pd.DataFrame({"graph": [1, 1, 2], "from": [*"abc"], "to": [*"bca"], "weight": [1, 0.5, 2]})
DELTAS = {"use_dictionary": False, "column_encoding": {"smiles": "DELTA_BYTE_ARRAY"}}


def stored(frame, folder, suffix, name="a"):
    path = folder / f"{name}.{suffix}"
    getattr(frame, f"to_{suffix.replace('xlsx', 'excel')}")(path)
    return path


@pytest.mark.parametrize("form", ["xlsx", "parquet", "frame"])
@pytest.mark.parametrize(
    ("frame", "options"),
    [
        (MOLECULES, {"target": "active"}),
        (MOLECULES.set_index("SMILES"), {"target": ["active", "logS"]}),
        (MOLECULES.iloc[[3, 0]].astype({"SMILES": "category"}), {"target": "logS"}),
        (EDGES, {"edge_attr": "weight"}),
    ],
)
def test_the_same_as_from_csv(tmp_path, frame, options, form):
    clean = wl.read(stored(frame, tmp_path, "csv"), **options)
    found = wl.read(frame if form == "frame" else stored(frame, tmp_path, form), **options)
    assert content(found)[:-1] == content(clean)[:-1]
    assert repr(found.targets) == repr(clean.targets)
    assert found.graph_columns["id"].tolist() == clean.graph_columns["id"].tolist()


def test_a_collection_in_mixed_formats(tmp_path):
    stored(EDGES, tmp_path, "parquet", "edges")
    stored(targets := pd.DataFrame({"graph": [2, 1], "y": [0, 1]}), tmp_path, "xlsx", "targets")
    for graphs in (wl.read(tmp_path), wl.read(EDGES, target_table=targets)):
        assert (graphs.sizes.tolist(), graphs.targets.tolist()) == ([2, 3], [0, 1])


@pytest.fixture
def book():
    book = openpyxl.Workbook()
    sheet = book.create_sheet("data")
    for row in [["Solubility"], [], [None, "smiles", "y"], [None, "CCO", 1], [], [None, "C", ">5"]]:
        sheet.append(row)
    return book


def test_a_workbook_with_a_title_gaps_and_other_sheets(tmp_path, book):
    book.save(path := tmp_path / "a.xlsx")
    assert wl.read(path).graph_columns["line"].tolist() == [4, 6]
    assert "a.xlsx, row 6, column 'y': '>5' is not a number" in refusal(path, target="y")
    book.create_sheet("notes")["A1"] = "Measured in May"
    book.save(path)
    assert len(wl.read(path)) == 2
    book["notes"]["B2"] = "smiles"
    book.save(path)
    for options in ({}, {"sheet": "dta"}):
        assert "--sheet says which sheet to read, of data, notes" in refusal(path, **options)
    assert len(wl.read(path, sheet="data")) == 2


def parquet(columns, **options):
    pq.write_table(pa.table(columns), buffer := io.BytesIO(), compression="zstd", **options)
    return buffer.getvalue()


def test_small_files_that_unpack_past_the_limit(tmp_path, book):
    book.save(buffer := io.BytesIO())
    with zipfile.ZipFile(buffer) as archive:
        members = {name: archive.read(name).decode() for name in archive.namelist()}

    def with_rows(rows):
        name = "xl/worksheets/sheet2.xml"
        return zipped(
            members | {name: members[name].replace("</sheetData>", f"{rows}</sheetData>")}
        )

    long = pa.DictionaryArray.from_arrays(np.zeros(10**4, np.int8), ["C" * 10**6])
    files = {
        "blank.xlsx": with_rows(" " * 2 * 10**7),
        "runs.parquet": parquet({"smiles": pa.nulls(10**6, pa.int8())}),
        "deltas.parquet": parquet({"smiles": ["C" * 10**4] * 2000}, **DELTAS),
        "repeats.parquet": parquet({"smiles": long}),
    }
    for name, data in files.items():
        assert len(data) < 10**5
        assert "--max-bytes" in refusal(put(tmp_path, name, data), limits=wl.Limits(bytes=10**7))
    far = with_rows("".join(f'<row r="{r}"><c r="XFD{r}"/></row>' for r in range(9, 999)))
    assert "far outside the table" in refusal(put(tmp_path, "far.xlsx", far))


def test_lists_in_a_parquet_file_are_left_out_with_a_note(tmp_path, caplog):
    columns = {"smiles": ["CC"], "bits": [[0, 1]], "y": [True]}
    path = put(tmp_path, "a.parquet", parquet(columns, **DELTAS))
    assert wl.read(path).targets.tolist() == [1]
    assert "left out (bits)" in caplog.text


def test_molecules_in_memory():
    smiles = ["N[C@@H](C)C(=O)O", "c1ccccc1"]
    molecules = list(map(Chem.MolFromSmiles, smiles))
    expected = wl.graph_hashes(wl.read(pd.DataFrame({"smiles": smiles})))
    for given in (
        *(smiles, np.array(smiles), pd.Series(smiles), molecules, [molecules[0], smiles[1]]),
        *(map(Chem.AddHs, molecules), pd.DataFrame({"ROMol": molecules, "y": [1, 2]})),
    ):
        assert wl.graph_hashes(given) == expected
    assert wl.compare("smiles:CC", "C=C").distinguished
    with pytest.raises(wl.InputError, match="item 1: 'C1CC' is not a SMILES"):
        wl.as_graphs(["C", "C1CC"])


def test_a_frame_is_edges_or_a_matrix_and_never_a_guess():
    graph = nx.star_graph(3)
    for frame in (nx.to_pandas_adjacency(graph), nx.to_pandas_edgelist(graph)):
        assert wl.graph_hash(frame) == wl.graph_hash(graph)
    assert wl.as_graphs(EDGES, edge_attr="weight").use_edge_labels
    with pytest.raises(wl.InputError, match="no columns source and target"):
        wl.as_graphs(pd.DataFrame({"a": [1, 2], "b": [2, 3], "c": [3, 4]}))
    with pytest.raises(wl.InputError, match="the DataFrame, row 1: column 'to' is empty"):
        wl.as_graphs(pd.DataFrame({"from": [1, 2, 3], "to": [2, None, 1]}))


def test_text_is_read_without_the_other_formats_libraries(tmp_path):
    script = (
        "import sys, wl; wl.read(sys.argv[1]); "
        "sys.exit(len({'openpyxl', 'pyarrow', 'pandas', 'rdkit'} & set(sys.modules)))"
    )
    subprocess.run([sys.executable, "-c", script, stored(EDGES, tmp_path, "csv")], check=True)


def test_a_predictor_reads_a_frame_as_its_run_read_one():
    rows = [(g, *(("hub", leaf)[:: 1 - g % 2 * 2])) for g in range(8) for leaf in "abc"]
    stars = pd.DataFrame(rows, columns=["graph", "source", "target"])
    inward = pd.DataFrame({"graph": range(8), "y": [0, 1] * 4})
    graphs = wl.read(stars, target_table=inward, directed=True)
    report = gnn.cross_validate(graphs, "wl-kernel", rounds=1, folds=2, protocol="paper")
    assert report["wl-kernel"].predictor.predict(stars).tolist() == [0, 1] * 4


def test_every_spelling_gets_one_prediction_and_no_row_needs_a_target():
    smiles = [f"{'C' * n}[C@{at}H](N)O" for n in range(1, 5) for at in ("", "@")]
    table = pd.DataFrame({"smiles": smiles, "y": [0, 1] * 3 + [None] * 2})
    report = gnn.cross_validate(table, "wl-kernel", rounds=0, folds=3)
    respelt = [f"O[C@{at}H](N){'C' * n}" for n in range(1, 5) for at in ("@", "")]
    for given in (table, respelt):
        assert report["wl-kernel"].predictor.predict(given).tolist() == [0, 1] * 4
