"""A damaged file gives valid graphs or our own error. Set NUMBA_BOUNDSCHECK=1 to check indices."""

import gzip
import io
import os
import random

import networkx as nx
import numpy as np
import pytest
from rdkit import Chem

import wl
from tests.wl.formats.samples import (
    ADJACENCY,
    DIMACS,
    GEXF,
    KONECT,
    MATRIX_MARKET,
    PAJEK,
    TU,
    put,
    zipped,
)
from wl.formats.table_writing import _WRITERS

CASES = int(os.environ.get("EXPRESSIVITY_FUZZ_CASES", "150"))
PIECES = [
    *(bytes([byte]) for byte in b"\n\r\t ,;:#\"'-~?{}<[.e019\0\xff\x1c"),
    *b"2147483647 -2147483648 99999999999999999999999 1e999 nan ~~ source graph label".split(),
    *("\u2028".encode(), "\ufeff".encode(), "é".encode(), b"9" * 5000, b"\n\n", b",,"),
]


def _npy():
    np.save(buffer := io.BytesIO(), np.array([b"A_", b"Bw"]))
    return buffer.getvalue()


TU_FILES = {f"T_{part}.txt": text for part, text in TU.items()}
SEEDS = {
    "adjacency": {"a.txt": ADJACENCY},
    "attributes": {"a.txt": "1\n2 a\nx 1 1 0.5\ny 1 0 1e3\n"},
    "graph6": {"a.g6": b"A_\n>>graph6<<DQc\n:Fa@x^\n~??D?{\n:~?@?_G\n"},
    "tu": TU_FILES,
    "extras": TU_FILES
    | {"T_extras.json": '{"version": 1, "graphs": 3, "edge_labels": [0, "a", [1]]}'},
    "edges": {"a.txt": "# from to\na b 1\nb c 2.5 # note\n"},
    "dictionaries": {"a.edgelist": "0 1 {'label': 1}\n1 2 {'label': [2]}\n"},
    "tables": {
        "edges.csv": 'graph,source,target,label\n1,a,"b c",x\n2,a,a,y\n',
        "nodes.csv": "graph;node;label;x\n1;a;C;1,5\n1;b c;O;2\n2;a;C;3\n",
        "targets.csv": "graph\ty\n1\t0\n2\t1\n",
    },
    "graphml": {"a.graphml": "\n".join(nx.generate_graphml(nx.Graph([(0, 1, {"label": 1})])))},
    "gml": {"a.gml": "\n".join(nx.generate_gml(nx.path_graph(2)))},
    "json": {"a.json": '{"nodes": [{"id": 1}, {"id": 2}], "links": [{"source": 1, "target": 2}]}'},
    "gexf": {"a.gexf": GEXF},
    "pajek": {"a.net": PAJEK},
    "mtx": {"a.mtx": MATRIX_MARKET},
    "dimacs": {"a.col": DIMACS},
    "konect": {"out.a": KONECT},
    "smiles": {"a.csv": 'Assay\nid;smiles;y\n"a; b";C[C@H](N)O;1,5\nc;[2H]/C=C/C |^1:2|;\n'},
    "bare smiles": {"a.txt": "CCO\nc1ccccc1\n"},
    "smi": {"a.smi": "# list\nCCO |^1:2| ethoxy\nF/C=C\\F\tb\n"},
    "sdf": {"a.sdf": f"{Chem.MolToMolBlock(Chem.MolFromSmiles('C[C@H](N)O'))}> <y>\n1\n\n$$$$\n"},
    "xlsx": {"a.xlsx": _WRITERS[".xlsx"]([("smiles", ["CCO", "C"]), ("y", [1.5, None])])},
    "parquet": {"a.parquet": _WRITERS[".parquet"]([("source", [1, 2]), ("target", ["a", "b"])])},
    "npy": {"a.npy": _npy()},
    "gzip": {"a.g6.gz": gzip.compress(b"A_\nBw\n", mtime=0)},
    "zip": {"a.zip": zipped(TU_FILES)},
}
OPTIONS = {
    "directed": True,
    "multigraph": True,
    "edge_attr": "label",
    "node_attr": "label",
    "header": True,
    "delimiter": "space",
    "graph_column": "1",
    "smiles_column": "2",
    "target": "y",
}


def damaged(data, rng):
    for _ in range(rng.randint(1, 3)):
        start = rng.randint(0, len(data))
        end = start + rng.choice([0, 0, 1, 1, 1, 2, 8, len(data)])
        copied = data[rng.randint(0, len(data)) :][: rng.randint(1, 12)]
        data = (
            data[:start]
            + rng.choice([b"", copied, rng.randbytes(1), *rng.sample(PIECES, 3)])
            + data[end:]
        )
    return data


@pytest.mark.parametrize("kind", SEEDS)
def test_damage_gives_valid_graphs_or_an_input_error(tmp_path, kind):
    rng, refused = random.Random(kind), 0
    originals = [put(tmp_path, *item) for item in SEEDS[kind].items()]
    assert len(wl.read(tmp_path if kind != "zip" else originals[0]))
    for _ in range(CASES):
        path = rng.choice(originals)
        original = path.read_bytes()
        put(tmp_path, path.name, damaged(original, rng))
        options = {key: value for key, value in OPTIONS.items() if rng.random() < 0.1}
        try:
            graphs = wl.read(
                path if kind == "zip" else tmp_path, limits=wl.Limits(nodes=10**5), **options
            )
        except wl.InputError:
            refused += 1
        else:
            wl.Graphs(**vars(graphs))  # the readers skip the constructor's checks
        put(tmp_path, path.name, original)
    assert refused
