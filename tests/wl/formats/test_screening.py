"""Large files are refused for their counts before they are parsed, and never wrongly."""

import json

import pytest

import wl
from tests.wl.formats.samples import put, refusal, zipped

NODES = 3_000  # of a path
EDGES = [(node, node + 1) for node in range(1, NODES)]
IDS = range(1, NODES + 1)
FILES = {
    "tu": {
        "T_A.txt": "".join(f"{a}, {b}\r\n\r\n" for a, b in EDGES),
        "T_graph_indicator.txt": "    1\r\n \r\n" * NODES,
    },
    "table": {"a.csv": "source,target\n" + "".join(f"{a},{b}\n" for a, b in EDGES)},
    "graphml": {
        "a.graphml": '<graphml xmlns="http://graphml.graphdrawing.org/xmlns"><graph>'
        + "".join(f'<node id="{node}"/>' for node in IDS)
        + "".join(f'<edge source="{a}" target="{b}"/>' for a, b in EDGES)
        + "</graph></graphml>"
    },
    "gml": {
        "a.gml": "graph [\n"
        + "".join(f"node [ id {node} ]\n" for node in IDS)
        + "".join(f"edge [ source {a} target {b} ]\n" for a, b in EDGES)
        + "]"
    },
    "json": {
        "a.json": json.dumps(
            {
                "nodes": [{"id": node} for node in IDS],
                "edges": [{"id": a, "source": a, "target": b} for a, b in EDGES],
            }
        )
    },
}


@pytest.fixture(autouse=True)
def small_files_count_as_large(monkeypatch):
    monkeypatch.setattr("wl.formats.files._QUICKLY_PARSED", 2**14)
    monkeypatch.setattr("wl.formats.files._PIECE", 2**13)


def folder(path, files):
    for name, text in files.items():
        put(path, name, text)
    return path


def archive(path, files):
    return put(path, "all.zip", zipped(files))


@pytest.mark.parametrize("store", [folder, archive])
@pytest.mark.parametrize(
    ("format", "kind"),
    [(f, kind) for f in FILES for kind in ("nodes", "edges") if (f, kind) != ("table", "nodes")],
)
def test_the_refusal_comes_before_the_end_of_the_file(tmp_path, store, format, kind):
    files = {name: text.encode() + b"\xff" for name, text in FILES[format].items()}
    message = refusal(store(tmp_path, files), limits=wl.Limits(**{kind: 1000}))
    assert "so far" in message
    assert f"{kind} are past the limit of 1,000" in message


@pytest.mark.parametrize("format", FILES)
def test_a_file_exactly_at_the_limits_is_read(tmp_path, format):
    limits = wl.Limits(nodes=NODES, edges=len(EDGES))
    graphs = wl.read(folder(tmp_path, FILES[format]), limits=limits)
    assert (graphs.num_nodes, graphs.num_edges) == (NODES, len(EDGES))
