import numpy as np
import openpyxl
import pandas as pd
import pytest

import wl
from wl.formats import as_csv, require_table_suffix, write_table

COLUMNS = [
    ("=class", ["@SUM(1)", "=1+1", "#N/A"]),
    ("y", np.array([-25000000.125, 1.25e-12, np.nan])),
    ("as read", ["-1.5", "", "2"]),
    ("code", ["007", "1E5", "8"]),
    ("long", [2**70, 1, None]),
]


@pytest.mark.parametrize("suffix", [".csv", ".TSV", ".csv.gz"])
def test_text_files_hold_no_formula_and_every_digit(tmp_path, suffix):
    write_table(path := tmp_path / f"a{suffix}", COLUMNS)
    found = pd.read_csv(path, sep="\t" if suffix == ".TSV" else ",", dtype=str, na_filter=False)
    assert found.to_dict("list") == {
        "'=class": ["'@SUM(1)", "'=1+1", "#N/A"],
        "y": ["-25000000.125", "1.25e-12", ""],
        "as read": ["-1.5", "", "2"],
        "code": ["007", "1E5", "8"],
        "long": [str(2**70), "1", ""],
    }
    assert as_csv([("a", ["-2+3", "-", "-1,5"])]) == 'a\n\'-2+3\n-\n"-1,5"\n'


TYPED = [
    ("@SUM(1)", -25000000.125, -1.5, "007", str(2**70)),
    ("=1+1", 1.25e-12, None, "1E5", "1"),
    ("#N/A", None, 2, "8", None),
]


def test_a_workbook_keeps_text_and_numbers_apart(tmp_path):
    write_table(tmp_path / "a.xlsx", COLUMNS)
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx").active
    assert list(sheet.values) == [tuple(heading for heading, _ in COLUMNS), *TYPED]
    assert {cell.data_type for cell in sheet["A"]} == {"s"}


def test_parquet_keeps_text_and_numbers_apart(tmp_path):
    write_table(tmp_path / "a.parquet", [*COLUMNS, ("y", [True, False, None])])
    found = pd.read_parquet(tmp_path / "a.parquet").astype(object)
    assert list(found) == ["=class", "y", "as read", "code", "long", "y_"]
    assert [tuple(row[:5]) for row in found.where(found.notna(), None).values] == TYPED


@pytest.mark.parametrize("name", ["lib.sdf", "manifest.json", "a.xlsx.gz", "bare"])
def test_any_other_suffix_is_refused(tmp_path, name):
    for attempt in (require_table_suffix, lambda path: write_table(path, COLUMNS)):
        with pytest.raises(wl.InputError, match=r"ends in one of \.csv"):
            attempt(tmp_path / name)
    assert not list(tmp_path.iterdir())
