import gzip
import io
import itertools
import subprocess
import sys
from collections import defaultdict

import networkx as nx
import numpy as np
import pytest

import expressivity
import wl
from expressivity.censuses import lines, screening, streaming

ALL_GRAPHS = {
    5: (34, 34, 0),
    6: (156, 152, 4),
    7: (1044, 1022, 22),
    8: (12346, 12095, 350),
    9: (274668, 271941, 3900),
}
HEXAGON, PATH, TRIANGLES = b"EhEG", b"EhCG", b"EwCW"


def counts(report):
    return report.graphs, report.classes, report.tied_pairs


@pytest.fixture
def geng(nauty):
    command = [nauty("geng"), "-q"]
    return lambda *arguments: subprocess.check_output([*command, *map(str, arguments)], timeout=600)


@pytest.fixture
def tiny_chunks(monkeypatch):
    monkeypatch.setattr(lines, "CHUNK_BYTES", 100)
    monkeypatch.setattr(streaming, "BATCH_BYTES", 100)


@pytest.mark.parametrize("nodes", ALL_GRAPHS)
def test_all_graphs_on_n_nodes(geng, nodes):
    assert counts(expressivity.census(io.BytesIO(geng(nodes)))) == ALL_GRAPHS[nodes]


@pytest.mark.slow
def test_tied_pairs_of_eight_nodes_above_1_wl(geng):
    text, tests = geng(8), ("spd-wl", "subgraph-wl", "local-2-wl", "local-2-fwl", "2-fwl")
    tied = [expressivity.census(io.BytesIO(text), test).tied_pairs for test in tests]
    assert tied == [202, 0, 0, 0, 0]


@pytest.mark.slow
def test_a_slice_of_ten_nodes_agrees_with_refining_it_whole(geng):
    text = geng(10, "15:16")
    streamed = expressivity.census(io.BytesIO(text))
    assert streamed.tied_pairs > 1000
    assert counts(streamed) == counts(expressivity.census(wl.formats.graph6.decode(text)))


@pytest.mark.parametrize(
    ("test", "rounds", "tied_pairs"),
    [
        *(("1-wl", r, n) for r, n in enumerate([293364, 3752, 478, 320, 312, 312], start=1)),
        ("1-wl", None, 312),
        ("spd-wl", None, 186),
        ("subgraph-wl", None, 0),
    ],
)
def test_graph8c(data_dir, test, rounds, tied_pairs):
    report = expressivity.census(data_dir / "pairs/graph8c.g6", test, rounds)
    assert (report.graphs, report.tied_pairs) == (11117, tied_pairs)


@pytest.fixture(scope="module")
def mixed():
    """Small graphs, their doubles, which mean and max readout tie with them, and repeats."""
    graphs = nx.graph_atlas_g()[:209]
    graphs += [nx.disjoint_union(graph, graph) for graph in graphs[:19]] + graphs[::7]
    graphs = [graphs[index] for index in np.random.default_rng(0).permutation(len(graphs))]
    return graphs, b"".join(nx.to_graph6_bytes(graph, header=False) for graph in graphs)


@pytest.mark.parametrize("mask", [2**64 - 1, 2**63], ids=["strong", "one-bit"])
@pytest.mark.parametrize("test", [*wl.refinement.RULES, "2-fwl"])
def test_streaming_is_exact_whatever_the_hash(monkeypatch, tiny_chunks, mixed, test, mask):
    monkeypatch.setattr(screening, "HASH_MASK", np.uint64(mask))
    graphs, text = mixed
    packed = wl.as_graphs(graphs)
    for rounds, readout in itertools.product([0, 1, 2, 6], wl.refinement.READOUTS):
        expected = defaultdict(list)
        for position, tied in enumerate(wl.classes(packed, test, rounds, readout)):
            expected[tied].append(position)
        tied_groups = [group for group in expected.values() if len(group) > 1]
        report = expressivity.census(io.BytesIO(text), test, rounds, readout, groups=1000)
        assert report.classes == len(expected)
        assert [(group.size, list(group.members)) for group in report.first_groups] == [
            (len(group), group[:10]) for group in tied_groups
        ]


@pytest.mark.parametrize(
    "text",
    [
        b"EhEG\nEhCG\nEwCW",
        b"\xef\xbb\xbfEhEG\r\n\r\n  EhCG \r\nEwCW\r\n\x1a",
        b">>graph6<<EhEG\nEhCG\n>>graph6<<EwCW\n",
        b">>graph6<<\nEhEG\rEhCG\rEwCW\r",
        b"EhEG" + b"\n" * 300 + b"EhCG\nEwCW\n",
    ],
)
def test_the_form_of_the_text_moves_no_graph(tiny_chunks, text):
    (group,) = expressivity.census(io.BytesIO(text)).first_groups
    assert (group.members, group.graph6) == ((0, 2), ("EhEG", "EwCW"))


def test_sparse6_and_large_graphs_are_streamed_too(tiny_chunks):
    cycles = [nx.cycle_graph(70), nx.disjoint_union(*[nx.cycle_graph(35)] * 2), nx.path_graph(70)]
    text = nx.to_sparse6_bytes(cycles[0]) + b"".join(map(nx.to_graph6_bytes, cycles[1:]))
    assert counts(expressivity.census(io.BytesIO(text))) == (3, 2, 1)


@pytest.mark.parametrize(("text", "expected"), [(b"", 0), (b"\n\n", 0), (b"?\n", 1)])
def test_no_graph_or_one(text, expected):
    report = expressivity.census(io.BytesIO(text))
    assert (*counts(report), report.largest_class) == (expected, expected, 0, expected)


def test_csl_is_generated_and_never_looked_for(monkeypatch, cli):
    monkeypatch.setattr(wl.datasets, "locate", None)
    assert expressivity.census("CSL").classes == 1
    assert cli("census", "CSL", "--test", "2-fwl", "--json").json["classes"] == 10


def test_labels_count_in_other_formats(data_dir, cli):
    outcome = cli("census", "MUTAG", "--data-dir", data_dir, "--rounds", 4, "--json")
    assert (outcome.json["graphs"], outcome.json["classes"]) == (188, 175)


@pytest.mark.parametrize("name", ["graphs.g6", "GRAPHS.G6.GZ", "graphs.txt"])
def test_the_command_reads_a_file(tmp_path, cli, name):
    text = b"\n".join([HEXAGON, PATH, TRIANGLES])
    (tmp_path / name).write_bytes(gzip.compress(text) if name.endswith("GZ") else text)
    result = cli("census", tmp_path / name, "--json").json
    assert (result["graphs"], result["classes"], result["tied_pairs"]) == (3, 2, 1)
    assert cli("census", tmp_path / name, "--test", "2-fwl", "--json").json["tied_pairs"] == 0


def test_the_command_reads_a_pipe_without_torch(geng):
    script = (
        "import sys; from expressivity.cli.app import main; "
        "sys.exit(main(['census', '-']) or 'torch' in sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", script], input=geng(6), timeout=600)
    assert b"156 152 4 4 2" in b" ".join(output.split())


def test_a_fault_names_its_line_and_stops_an_endless_stream(tiny_chunks):
    class Endless(io.RawIOBase):
        lines = itertools.chain([PATH] * 500, [b"A!"], itertools.repeat(PATH))

        def readable(self):
            return True

        def readinto(self, buffer):
            line = next(self.lines) + b"\n"
            buffer[: len(line)] = line
            return len(line)

    with pytest.raises(wl.InputError, match="line 501"):
        expressivity.census(io.BufferedReader(Endless()))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--test", "sum-merged"], "needs a number of rounds"),
        (["--test", "1wl"], "did you mean '1-wl'"),
        (["--rounds", -1], "0 or more"),
        (["--groups", -1], "0 or more"),
        (["--threads", 0], "at least 1"),
        (["--node-attr", "element"], "graph6, which has none"),
        (["--max-bytes", 10], "past the limit"),
        (["--max-nodes", 10], "past the limit"),
        (["--test", "3-fwl"], "at most 256 nodes"),
    ],
)
def test_bad_usage_gets_one_line(tmp_path, cli, arguments, message):
    (tmp_path / "a.g6").write_bytes(PATH + b"\n" + nx.to_graph6_bytes(nx.path_graph(300)))
    outcome = cli("census", tmp_path / "a.g6", *arguments)
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err


@pytest.mark.parametrize("damage", [lambda packed: packed[:-12], lambda packed: packed[3:]])
def test_a_damaged_gzip_file_is_named(tmp_path, damage):
    (tmp_path / "a.g6.gz").write_bytes(damage(gzip.compress((PATH + b"\n") * 50)))
    with pytest.raises(wl.InputError, match=r"a\.g6\.gz cannot be read"):
        expressivity.census(tmp_path / "a.g6.gz")
