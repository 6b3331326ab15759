"""What holds for every format: editors' forms, limits, and wrong paths and options."""

import gzip
import re
import subprocess
import sys
import zipfile

import pytest

import wl
from tests.wl.formats.samples import (
    ADJACENCY,
    DIMACS,
    GEXF,
    GRAPHML,
    KONECT,
    MATRIX_MARKET,
    PAJEK,
    TU,
    content,
    put,
    refusal,
    tu_folder,
    zipped,
)

SAMPLES = {
    "adjacency": {"a.txt": ADJACENCY},
    "graph6": {"a.g6": "A_\nBw\n:An\n"},
    "edges": {"a.edges": "0 1\n1 2\n2 0\n"},
    "table": {"a.csv": "source,target,weight\na,b,1\nb,c,2\nc,d,3\n"},
    "gml": {"a.gml": "graph [\n" + "".join(f"node [ id {i} ]\n" for i in range(3)) + "]\n"},
    "json": {"a.json": '{"nodes": [{"id": 1}, {"id": 2}, {"id": 3}],\n"links": []}\n'},
    "graphml": {"a.graphml": GRAPHML},
    "gexf": {"a.gexf": GEXF},
    "pajek": {"a.net": PAJEK},
    "mtx": {"a.mtx": MATRIX_MARKET},
    "dimacs": {"a.col": DIMACS},
    "konect": {"out.a": KONECT},
    "tu": {f"T_{part}.txt": text for part, text in TU.items()},
}
FORMS = {
    "byte-order mark": lambda name, text: (name, "\ufeff" + text),
    "CRLF": lambda name, text: (name, text.replace("\n", "\r\n")),
    "CR": lambda name, text: (name, text.replace("\n", "\r")),
    "blank lines": lambda name, text: (name, "\n" + text.replace("\n", "\n \n")),
    "trailing spaces": lambda name, text: (name, text.replace("\n", " \t \n")),
    "tabs": lambda name, text: (name, text.replace(" ", "\t")),
    "no final newline": lambda name, text: (name, text.rstrip()),
    "upper case": lambda name, text: (name.upper(), text),
    "gzip": lambda name, text: (name + ".gz", gzip.compress(text.encode())),
}


def folder_of(folder, files, form=lambda *item: item):
    for item in files.items():
        put(folder, *form(*item))
    return folder


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("sample", SAMPLES)
def test_editors_forms_give_the_clean_result(tmp_path, sample, form):
    clean = wl.read(folder_of(tmp_path / "clean", SAMPLES[sample]))
    saved = wl.read(folder_of(tmp_path / "saved", SAMPLES[sample], FORMS[form]))
    assert content(saved) == content(clean)


def test_numbers_as_spreadsheets_save_them(tmp_path):
    saved = tu_folder(
        tmp_path / "saved",
        A=re.sub(r"( ?\d)", r'"\1"', TU["A"]).replace(",", ";"),
        graph_indicator=TU["graph_indicator"].replace("\n", ".0,,\n"),
    )
    assert content(wl.read(saved)) == content(wl.read(tu_folder(tmp_path / "clean")))


@pytest.mark.parametrize("kind", ["nodes", "edges", "bytes"])
@pytest.mark.parametrize("sample", SAMPLES)
def test_limits_hold_and_can_be_raised(tmp_path, sample, kind):
    graphs = wl.read(folder_of(tmp_path, SAMPLES[sample]))
    if kind != "edges" or graphs.num_edges:
        assert f"--max-{kind}" in refusal(tmp_path, limits=wl.Limits(**{kind: 2}))
    assert content(wl.read(tmp_path, limits=wl.Limits(**{kind: 400}))) == content(graphs)


def test_a_zip_that_understates_its_size_is_not_believed(tmp_path):
    data = zipped({"a.g6": "A_\n" * 1000})
    lie = data.replace((3000).to_bytes(4, "little"), (3).to_bytes(4, "little"))
    assert "cannot be read" in refusal(put(tmp_path, "a.zip", lie))


CAPPED = """
import resource, sys, wl, wl.formats
wl.formats.graph6.decode(b":An"), wl.read(sys.argv[1])
in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (in_use + 2**27,) * 2)
for path in sys.argv[2:]:
    try:
        wl.read(path)
    except wl.InputError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap is set through /proc")
def test_input_past_the_default_limits_is_refused_under_a_memory_cap(tmp_path):
    claiming = zipped({"a.txt": "1 2\n" * 1000})
    claiming = claiming.replace((4000).to_bytes(4, "little"), (4 * 10**9).to_bytes(4, "little"))
    with (tmp_path / "hole.csv").open("wb") as file:
        file.truncate(2**31 + 1)
    paths = [
        put(tmp_path, "graphs.txt", "1000000000000\n"),
        put(tmp_path, "nodes.txt", "1\n1000000000000 0\n"),
        put(tmp_path, "nodes.s6", ":~~~~~~~~\n"),
        put(tmp_path, "parts.g6.gz", gzip.compress(b"?" * 2**24) * 1000),
        put(tmp_path, "claim.zip", claiming),
        tmp_path / "hole.csv",
        tu_folder(tmp_path / "tu", graph_indicator="2000000000\n"),
    ]
    command = [sys.executable, "-c", CAPPED, put(tmp_path, "fine.txt", ADJACENCY), *paths]
    messages = subprocess.check_output(command, text=True, timeout=300).splitlines()
    assert ["past the limit" in message for message in messages] == [True] * len(paths)


@pytest.mark.parametrize(
    ("name", "data", "options", "expected"),
    [
        ("a.dat", "a b", {}, "give --format"),
        ("a.xls", "", {}, "export it as CSV"),
        ("a.xlsx", "PK", {}, "a.xlsx is not a valid .xlsx file"),
        ("a.parquet", "PAR1", {}, "a.parquet is not a valid .parquet file"),
        ("a.dot", "graph {}", {}, "export it as CSV or GraphML"),
        ("a.g6", "A_\n&AG\n", {}, "line 2: this is digraph6"),
        ("a.d6", ">>digraph6<<&AG\n", {}, "line 1: this is digraph6"),
        ("a.txt", "&AG\n&AO\n", {}, "line 1: this is digraph6"),
        ("a.g6", "A_", {"format": "graph7"}, "did you mean 'graph6'"),
        ("a.g6", "A_", {"format": "tu"}, "a TU set is a folder"),
        ("a.g6", "", {}, "holds no graphs"),
        ("a.g6", "A_", {"node_attr": "atom"}, "has no labels"),
        ("a.g6", "A_", {"edge_attr": "bond"}, "has none"),
        ("a.g6", "A_", {"encoding": "utf-9"}, "unknown encoding"),
        ("a.csv", "a,b", {"delimiter": "::"}, "one character"),
        ("a.g6.gz", gzip.compress(b"A_\n" * 99)[:-9], {}, "a.g6.gz cannot be read"),
        ("a.zip", "<html>", {}, "a.zip cannot be read"),
        ("a.zip", zipped({"README.txt": "hi"}), {}, "holds no graph files"),
        ("a.zip", zipped({"a.csv": "a,b", "b.csv": "a,b"}), {}, "2 graph files (a.csv, b.csv)"),
        ("a.zip", zipped({"a.g6": "A_"}, zipfile.ZIP_BZIP2), {}, "unpack it first"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_wrong_files_and_options(tmp_path, name, data, options, expected):
    assert expected in refusal(put(tmp_path, name, data), **options)


def test_a_missing_file_is_not_taken_for_a_name(tmp_path):
    assert "there is no file" in refusal(tmp_path / "absent.csv")
    assert "as_graphs" in refusal([1, 2])
