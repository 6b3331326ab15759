"""Results show themselves in Jupyter, and users' labels stay text there."""

from dataclasses import replace
from xml.etree import ElementTree

import networkx as nx

import expressivity
import gnn
import wl
from wl.display import html_table

HOSTILE = "<b>$x^$</b>&"


def shown(result):
    """The caption and the rows, after checking that no markup or formula got through."""
    html = result if isinstance(result, str) else result._repr_html_()
    root = ElementTree.fromstring(f"<all>{html}</all>")
    assert root.find(".//b") is None
    assert all(piece == "$" or "$" not in piece for piece in root.itertext())
    rows = [["".join(cell.itertext()) for cell in row] for row in root.iter("tr")]
    return "".join(root.find(".//strong").itertext()), rows


def test_a_table_escapes_everything_and_is_cut():
    caption, rows = shown(html_table(HOSTILE, [HOSTILE], [[HOSTILE]] * 100))
    assert caption == HOSTILE
    assert rows == [[HOSTILE]] * 61 + [["and 40 more"]]


def test_comparison_and_refinement():
    g, h = nx.path_graph(2), nx.path_graph(2)
    nx.set_node_attributes(g, HOSTILE, "label")
    nx.set_node_attributes(h, "a", "label")
    caption, rows = shown(wl.compare(g, h, node_attr="label"))
    assert caption == "1-wl splits A and B in round 0"
    assert rows[-1] == [f'nodes of colour 0, the tree "{HOSTILE}"', "2", "0"]
    assert shown(wl.refine(nx.path_graph(500)))[1][-1] == ["249", "250", "1"]


def test_inspection_census_suite_and_verification():
    graphs = [nx.complete_graph(3), nx.complete_graph(3), nx.path_graph(3)]
    report = expressivity.inspect(graphs, targets=[HOSTILE, "a", "a"], rounds=1)
    rows = shown(replace(report, name=HOSTILE))[1]
    assert ["classes", f"{HOSTILE!r} (1), 'a' (2)"] in rows
    assert ["1-wl", "sum", "66.6%", "66.6%"] in rows
    assert shown(expressivity.census(graphs))[1][1] == ["3", "2", "1", "1", "2"]
    assert (
        shown(expressivity.score_suite("CSL", test="1-wl"))[0] == "1-wl distinguishes 0 of 45 pairs"
    )
    assert shown(expressivity.verify(["lemma-7"], examples=3))[1][1][:2] == ["lemma-7", "holds"]


def test_training_results():
    report = gnn.cross_validate(gnn.generated.hubs(4), "wl-kernel", folds=2, rounds=1)
    caption, rows = shown(replace(report, data=HOSTILE))
    assert caption.startswith(HOSTILE)
    assert rows == shown(report["wl-kernel"])[1]
    assert rows[1][1].startswith(f"{100 * report['wl-kernel'].mean:.1f} ± ")
    ring = nx.cycle_graph(8)
    assert shown(gnn.classify_nodes(ring, [0, 1] * 4, epochs=1))[1][1][1:] == ["50.0"] * 3
    assert (
        shown(gnn.predict_links(ring, "no-edges", features="constant", epochs=0))[1][1][1]
        == "0.500"
    )


def test_an_audit_shows_its_witness():
    assert expressivity.audit("lstm")._repr_png_().startswith(b"\x89PNG")


def test_printing_a_result_gives_what_its_command_prints(cli, tmp_path):
    pair = tmp_path / "pair.g6"
    pair.write_bytes(b"Bw\nBg\n")
    assert f"{expressivity.inspect(wl.read(pair))}\n" == cli("inspect", pair).out
    assert f"{expressivity.census(pair)}\n" == cli("census", pair).out
    score = expressivity.score_suite(pair, test="max")
    assert f"{score}\n" == cli("suite", pair, "--test", "max").out
    score = expressivity.score_brec(pair, "gin-0", epochs=0)
    assert str(score).startswith("gin-0 distinguishes")
    brec = ["--model", "gin-0", "--protocol", "brec", "--epochs", 0]
    assert f"{score}\n" == cli("suite", pair, *brec).out
