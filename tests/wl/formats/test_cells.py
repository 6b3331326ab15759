"""Workbooks, Parquet files, DataFrames and molecules in memory give what a CSV gives."""

import io
import re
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
from wl.formats.links import read_links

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
        (MOLECULES.iloc[[3, 0, 2]], {"target": "logS"}),  # Parquet stores this index as a column
        (EDGES.iloc[[2, 0, 1]], {}),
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


def test_cells_merged_down_a_column_fill_it(tmp_path):
    EDGES.set_index(["graph", "from"]).to_excel(path := tmp_path / "a.xlsx")
    assert openpyxl.load_workbook(path).active.merged_cells
    assert content(wl.read(path))[:-1] == content(wl.read(EDGES))[:-1]
    book = openpyxl.Workbook()
    for row in [["smiles", "class"], ["C", "gas"], ["N"], ["O"], ["CCO", "liquid"]]:
        book.active.append(row)
    book.active.merge_cells("B2:B3")
    book.save(path)
    assert wl.read(path).targets.tolist() == ["gas", "gas", None, "liquid"]


@pytest.mark.parametrize(
    ("cell", "flag", "targets"),
    [
        ("><f>1+1</f><v/>", "1", None),
        ('><f t="shared" si="0"/>', "0", None),
        ("><f>1+1</f><v>0</v>", "1", None),
        ("><f>1-1</f><v>0</v>", "0", [1, 0]),
        ("><f>1/2</f><v>0.5</v>", "1", [1, 0.5]),
        (' t="str"><f>""</f><v></v>', "0", [1, None]),
    ],
)
def test_a_formula_needs_its_saved_value(tmp_path, book, cell, flag, targets):
    book["data"]["C6"] = "=1+1"
    book.save(buffer := io.BytesIO())
    with zipfile.ZipFile(buffer) as archive:
        members = {
            name: re.sub('(?<=<c r="C6").*?(?=</c>)', cell, archive.read(name).decode()).replace(
                'fullCalcOnLoad="1"', f'fullCalcOnLoad="{flag}"'
            )
            for name in archive.namelist()
        }
    path = put(tmp_path, "a.xlsx", zipped(members))
    if targets is None:
        assert "a.xlsx: the formula in C6 has no saved value" in refusal(path)
    else:
        assert wl.read(path).targets.tolist() == targets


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
    with zipfile.ZipFile(path := put(tmp_path, "swollen.xlsx", with_rows("")), "a") as archive:
        archive.writestr("xl/padding.xml", " ")
        archive.getinfo("xl/padding.xml").file_size = 2**30  # within the default limit
    assert "over a hundred times its size" in refusal(path)
    far = with_rows("".join(f'<row r="{r}"><c r="XFD{r}"/></row>' for r in range(9, 999)))
    assert "far outside the table" in refusal(put(tmp_path, "far.xlsx", far))


def test_lists_in_a_parquet_file_are_left_out_with_a_note(tmp_path, caplog):
    columns = {"smiles": [b"CC"], "bits": [[0, 1]], "y": [True]}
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
        pd.DataFrame({"smiles": smiles}).set_index("smiles", drop=False),
    ):
        assert wl.graph_hashes(given) == expected
    assert wl.compare("smiles:CC", "C=C").distinguished
    with pytest.raises(wl.InputError, match="item 1: 'C1CC' is not a SMILES"):
        wl.as_graphs(["C", "C1CC"])


def test_numpys_numbers_in_a_column_of_objects():
    frame = pd.DataFrame({"smiles": ["C", "N"], "y": pd.Series([np.float64(0.5), 2], dtype=object)})
    assert wl.read(frame, target="y").targets.tolist() == [0.5, 2]


def test_a_frame_of_links_is_a_table_like_any_other():
    frame = pd.DataFrame({"to": [(0, 1)], "from": [(1, 0)], "note": ["x"], "class": [True]})
    ends, is_link = read_links(frame, wl.as_graphs(nx.grid_2d_graph(2, 2)))
    assert (ends.tolist(), is_link.tolist()) == ([[2, 1]], [True])


def test_a_frame_is_edges_or_a_matrix_and_never_a_guess():
    graph = nx.star_graph(3)
    for frame in (nx.to_pandas_adjacency(graph), nx.to_pandas_edgelist(graph)):
        assert wl.graph_hash(frame) == wl.graph_hash(graph)
    assert wl.as_graphs(EDGES, edge_attr="weight").use_edge_labels
    with pytest.raises(wl.InputError, match="no columns source and target"):
        wl.as_graphs(pd.DataFrame({"a": [1, 2], "b": [2, 3], "c": [3, 4]}))
    with pytest.raises(wl.InputError, match="the DataFrame, row 1: column 'to' is empty"):
        wl.as_graphs(pd.DataFrame({"from": [1, 2, 3], "to": [2, None, 1]}))


def test_a_square_frame_whose_rows_and_columns_may_be_different_nodes():
    matrix = nx.to_pandas_adjacency(nx.path_graph("abc"))
    assert wl.graph_hash(matrix.reset_index(drop=True)) == wl.graph_hash(matrix)
    for frame in (
        matrix[[*"bac"]],
        matrix.reset_index(drop=True).set_axis([1, 0, 2], axis=1),
        pd.crosstab(np.array([*"abc"]), np.array([*"bcd"])),
        pd.DataFrame({"u": [1, 2, 3], "v": [2, 3, 1], "weight": [1, 1, 1]}),
    ):
        with pytest.raises(wl.InputError, match="not named alike"):
            wl.as_graphs(frame)


def test_text_is_read_without_the_other_formats_libraries(tmp_path):
    script = (
        "import sys, wl; wl.read(sys.argv[1]); "
        "sys.exit(len({'openpyxl', 'pyarrow', 'pandas', 'rdkit'} & set(sys.modules)))"
    )
    command = [sys.executable, "-c", script, stored(EDGES, tmp_path, "csv")]
    subprocess.run(command, check=True, timeout=300)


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
