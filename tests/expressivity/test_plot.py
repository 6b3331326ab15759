"""Figures say what was computed, keep labels as text, and leave matplotlib as it was."""

import io
import itertools
import re
import subprocess
import sys
from dataclasses import replace

import matplotlib
import networkx as nx
import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch
from PIL import Image
from scipy.spatial.distance import cdist, pdist

import expressivity
import gnn
import wl
from expressivity import plot
from expressivity.auditing.examples import GINWithTriangles
from expressivity.plot.canvas import Canvas
from expressivity.plot.drawing import Drawing
from expressivity.plot.labels import Look, edges_of, legend, readable
from expressivity.plot.layouts import detour, layout
from expressivity.plot.palette import class_colour
from expressivity.plot.stages import stages_of
from wl.catalogue import PAIRS

MATH = "$x^$"  # typesetting this raises
KINDS_OF_TEST = ["max-merged", "1-wl", "spd-wl", "subgraph-wl", "2-fwl", "3-fwl"]
ASPIRIN, PARACETAMOL = "CC(=O)Oc1ccccc1C(=O)O", "CC(=O)Nc1ccc(O)cc1"
P6_AND_C3 = nx.disjoint_union(nx.path_graph(6), nx.cycle_graph(3))


def words(ax):
    """The texts of a diagram, after checking that it renders and that none leaves the page."""
    figure = ax.figure
    figure.draw_without_rendering()
    for text in ax.texts:
        box = text.get_window_extent()
        assert figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max), text
    return [text.get_text() for text in ax.texts]


def labelled(graph, labels):
    nx.set_node_attributes(graph, dict(zip(graph, labels, strict=True)), "label")
    return graph


@pytest.fixture(scope="module")
def run():
    options = {"epochs": 3, "steps_per_epoch": 2, "rounds": 1, "hidden": 4, "engine": "per-node"}
    models = ["gin-0", "mean-mlp", "wl-kernel"]
    return gnn.cross_validate(gnn.generated.hubs(6), models, folds=3, **options)


@pytest.mark.parametrize("name", ["figure-3b", "gin-0-gap", "decalin", "three-sun"])
def test_catalogue_pairs_get_their_titles_and_verdicts(name):
    texts = words(plot.pair(name))
    assert f"{'G' if name == 'gin-0-gap' else 'A'}: {PAIRS[name].titles[0]}" in texts
    assert ("ties" in texts[0]) == ("1-wl" in PAIRS[name].tied_by)


def test_the_panels_end_at_the_marked_first_difference():
    texts = words(plot.pair(wl.compare(nx.path_graph(9), P6_AND_C3)))
    assert [text for text in texts if text.startswith("Round")] == [f"Round {r}" for r in range(5)]
    assert texts.count("equal histograms") == 4
    assert texts[texts.index("Round 4") + 1] == "first difference"


@pytest.mark.parametrize("readout", ["sum", "mean", "max"])
@pytest.mark.parametrize("test", wl.EXACT_TESTS)
def test_histograms_differ_in_the_round_that_compare_names(test, readout):
    shapes = [nx.empty_graph(0), nx.cycle_graph(3), nx.cycle_graph(6), nx.path_graph(9), P6_AND_C3]
    for g, h in itertools.combinations(shapes, 2):
        result = wl.compare(g, h, test, rounds=6, readout=readout)
        differing = [
            stage.round
            for stage in stages_of(result, 10)
            if not np.array_equal(*stage.seen_by(readout))
        ]
        assert differing == [result.round] * result.distinguished


@pytest.mark.parametrize("test", KINDS_OF_TEST)
def test_every_test_is_drawn_with_the_edge_labels_that_it_splits_by(test):
    rings = [nx.cycle_graph(4), nx.cycle_graph(4)]
    for ring, bonds in zip(rings, [(1, 1, 1, 1), (1, 1, 1, 2)], strict=True):
        nx.set_edge_attributes(
            ring, {e: (n, 0) for e, n in zip(ring.edges, bonds, strict=True)}, "bond"
        )
    texts = words(plot.pair(wl.compare(*rings, test, rounds=1, edge_attr="bond")))
    panels = sum(text.startswith("Round") for text in texts)
    assert texts[0].startswith(f"{test} splits") and "first difference" in texts
    assert (texts.count("1,0"), texts.count("2,0")) == (7 * panels, panels)


@pytest.mark.parametrize("test", KINDS_OF_TEST)
def test_a_gallery_has_the_colours_of_any_test(test):
    pair = PAIRS["c6-triangles"]
    borne = [
        text for text in words(plot.gallery(pair.graphs, test=test, rounds=3)) if text.isdigit()
    ]
    assert borne == ["0"] * 6 + ["0" if test in pair.tied_by else "1"] * 6


def test_large_graphs_get_histograms_and_a_note():
    late = nx.disjoint_union(nx.path_graph(297), nx.cycle_graph(3))
    texts = words(plot.pair(wl.compare(nx.path_graph(300), late)))
    assert texts.count("300 nodes, 299 edges:\ntoo large to draw") == 12
    assert "300" in texts
    assert "Rounds 3 to 146 are left out." in " ".join(texts)


@pytest.mark.parametrize(
    "graph",
    [
        nx.empty_graph(9),
        nx.star_graph(20),
        nx.complete_bipartite_graph(2, 9),
        nx.karate_club_graph(),
        nx.disjoint_union_all([nx.house_graph(), P6_AND_C3, nx.cycle_graph(9), nx.path_graph(30)]),
    ],
)
def test_nodes_and_components_stay_apart(graph):
    places = layout(wl.as_graphs(graph))
    assert pdist(places).min() > 1 - 1e-9
    parts = [places[sorted(nodes)] for nodes in nx.connected_components(graph)]
    for a, b in itertools.combinations(parts, 2):
        assert (a.max(axis=0) < b.min(axis=0)).any() or (b.max(axis=0) < a.min(axis=0)).any()


def test_a_catalogue_graph_is_recognised_however_it_is_numbered():
    prism = nx.Graph(list(nx.circular_ladder_graph(3).edges)[::-1])
    drawn = np.sort(pdist(layout(wl.as_graphs(prism))))
    familiar = np.sort(pdist(list(PAIRS["k33-prism"].layouts[1].values())))
    assert drawn == pytest.approx(familiar / familiar[0])


def test_a_rook_s_moves_lie_in_rows_and_columns_and_go_round_the_squares_between():
    places = layout(wl.as_graphs(graph := wl.families.rooks_graph()))
    for u, v in graph.edges:
        shorter, longer = sorted(np.abs(places[u] - places[v]))
        assert shorter == 0
        assert (detour(places, u, v, radius=0.25) != 0) == (longer > 1)


@pytest.mark.parametrize("base", [nx.diamond_graph(), nx.complete_graph(4), nx.bull_graph()])
def test_a_cfi_pair_is_drawn_alike_with_a_row_for_each_gadget(base):
    plain, twisted = (layout(wl.as_graphs(graph)) for graph in wl.families.cfi_pair(base))
    assert plain == pytest.approx(twisted)
    for gadget in np.split(plain, np.cumsum([2 ** (d - 1) for _, d in base.degree])[:-1]):
        assert np.linalg.matrix_rank(gadget - gadget[0], tol=1e-6) == min(len(gadget) - 1, 1)


@pytest.mark.parametrize(("labels", "names"), [("CC", "AB"), ("CA", "GH"), ("BH", "PQ")])
def test_no_graph_is_named_like_a_label(labels, names):
    graph = labelled(nx.path_graph(2), labels)
    texts = words(plot.pair(wl.compare(graph, graph, node_attr="label"), titles=["g", "h"]))
    assert f"ties {names[0]} and {names[1]}" in texts[0] and f"{names[1]}: h" in texts


def test_only_the_last_frame_gives_the_verdict():
    ax = Figure().subplots()
    frames = plot.animation("decalin", ax=ax)
    told = []
    for place in range(4):
        frames._func(place)
        told.append(any("ties" in text.get_text() for text in ax.texts))
    assert told == [False, False, False, True]
    frames._draw_was_started = True


def test_thirty_classes_have_thirty_colours_and_numbers():
    assert len({class_colour(number) for number in range(30)}) == 30
    assert set(map(str, range(30))) <= set(words(plot.gallery(nx.path_graph(59))))


def test_labels_stay_text_in_diagrams():
    graph = labelled(nx.MultiDiGraph([(MATH, 1), (MATH, 1), (1, MATH), (1, 1)]), [MATH, "<b>"])
    nx.set_edge_attributes(graph, MATH, "label")
    attrs = {"node_attr": "label", "edge_attr": "label"}
    result = wl.compare(graph, graph.reverse(), nodes=(MATH, MATH), **attrs)
    for ax in (
        plot.pair(result, titles=[MATH, "two\nlines"]),
        plot.unfolding(graph, MATH, **attrs),
        plot.gallery(graph, rounds=0, titles=[MATH], **attrs),
        plot.multiset([MATH, "<b>", "<b>"]),
    ):
        text = " ".join(words(ax))
        assert f'"{MATH}"' in text and '"<b>"' in text


def test_names_stay_text_in_charts(run):
    name = f"_{MATH}"
    renamed = replace(run, data=MATH, results=(replace(run.results[0], model=name),))
    figure = plot.curves(renamed)
    figure.draw_without_rendering()
    assert figure.legends[0].texts[0].get_text() == name
    figure = plot.ceilings(replace(expressivity.inspect(nx.path_graph(3)), name=MATH))
    figure.draw_without_rendering()
    assert figure.get_suptitle().startswith(f"{MATH} has no targets")


def test_an_unfolding_tree_has_a_node_for_each_walk():
    graph = labelled(nx.bull_graph(), "PQRST")
    texts = words(plot.unfolding(graph, 1, rounds=3, node_attr="label"))
    adjacency = nx.to_numpy_array(graph)
    walks = sum(np.linalg.matrix_power(adjacency, length) for length in range(4))[1]
    assert [texts.count(label) - 1 for label in "PQRST"] == walks.tolist()
    assert "cut at depth 1 of 3" in " ".join(
        words(plot.unfolding(nx.complete_graph(9), 0, rounds=3))
    )


def test_figures_2_and_3_are_the_paper_s():
    panels = "".join(text if len(text) == 1 else " " for text in words(plot.multiset("aaaabb")))
    assert panels.split() == ["aaaabb", "aaaabb", "aab>", "ab>"]
    verdicts = [text[0] for text in words(plot.aggregators()) if text in ("splits", "fails")]
    assert "".join(verdicts) == "sff" + "ssf" + "sff"


def test_the_grid_is_computed():
    pairs = ["figure-3b", "gin-0-gap", "decalin", "c6-triangles"]
    models = ["gin-0", "graphsage", GINWithTriangles]
    texts = words(plot.catalogue(pairs=pairs, tests=["max", "2-fwl"], models=models, rounds=2))
    cells = "".join(text if len(text) == 1 else " " for text in texts).split()
    assert cells == ["=1==", "1021", "✓===", "=✓==", "✓=✓"]


def test_ceilings_and_curves_draw_the_reports_numbers(run):
    report = expressivity.inspect(gnn.generated.hubs(6), features="constant", rounds=1, folds=2)
    by_rule = {line.get_label(): line.get_ydata() for line in plot.ceilings(report).axes[0].lines}
    assert (list(by_rule["1-wl"]), list(by_rule["mean"])) == ([0.5, 1], [0.5, 0.5])
    validation, training = plot.curves(run).axes
    assert validation.lines[0].get_ydata() == pytest.approx(run["gin-0"].curves.validation.mean(0))
    assert len(validation.collections) == 2
    assert {0.5, 1} == {line.get_ydata()[0] for line in training.lines if line.get_linewidth() > 2}


def test_a_given_place_is_used_and_nothing_global_changes(run):
    style = dict(matplotlib.rcParams)
    left, right = Figure().subfigures(1, 2)
    ax = left.subplots()
    assert plot.pair("decalin", ax=ax) is ax
    assert plot.curves(run, figure=right) is right
    left.figure.savefig(io.BytesIO(), format="svg")
    assert plot.multiset()._repr_png_().startswith(b"\x89PNG")
    assert dict(matplotlib.rcParams) == style


@pytest.mark.parametrize(
    "call",
    [
        lambda: plot.pair("decaline"),
        lambda: plot.pair(nx.path_graph(2)),
        lambda: plot.pair("decalin", titles="ab"),
        lambda: plot.unfolding(nx.path_graph(2)),
        lambda: plot.unfolding(nx.path_graph(2), 5),
        lambda: plot.gallery([]),
        lambda: plot.gallery([nx.path_graph(2)], titles=[]),
        lambda: plot.multiset([]),
        lambda: plot.catalogue(tests="1-wl"),
        lambda: plot.catalogue(tests=["1-WL"], models=[]),
    ],
)
def test_bad_calls_are_refused(call):
    with pytest.raises(wl.InputError):
        call()


@pytest.mark.parametrize(
    ("name", "start"), [("a.png", b"\x89PNG"), ("a.SVG", b"<?xml"), ("a.pdf", b"%PDF")]
)
def test_compare_writes_each_format_beside_its_json(cli, tmp_path, name, start):
    outcome = cli("compare", "gin-0-gap", "--json", "--plot", tmp_path / name)
    assert outcome.json["round"] == 1
    assert (tmp_path / name).read_bytes().startswith(start)


def test_a_gif_has_a_frame_a_round_and_like_a_page_needs_no_heavy_import(tmp_path):
    script = (
        "import sys; from expressivity.cli.app import main; "
        "failed = any(main(['compare', 'decalin', '--plot', file]) for file in sys.argv[1:]); "
        "sys.exit(failed or bool({'torch', 'anywidget', 'matplotlib.pyplot'} & set(sys.modules)))"
    )
    files = [tmp_path / "a.gif", tmp_path / "a.html"]
    run = subprocess.run([sys.executable, "-c", script, *files], capture_output=True, timeout=300)
    assert run.returncode == 0, run.stderr
    with Image.open(tmp_path / "a.gif") as image:
        assert image.n_frames == 4


@pytest.mark.parametrize("protocol", ["paper", "held-out", "whole-set"])
def test_train_draws_into_the_folder_that_it_makes(cli, tmp_path, protocol):
    quick = ["--epochs", 2, "--steps-per-epoch", 1, "--engine", "per-node"]
    quick += [] if protocol == "whole-set" else ["--folds", 2]
    places = ["--out", tmp_path / "run", "--plot", tmp_path / "run" / "curves.png"]
    assert cli("train", "HUBS", "--protocol", protocol, "--rounds", 1, *quick, *places).status == 0
    assert (tmp_path / "run" / "curves.png").stat().st_size


def test_inspect_and_audit_draw(cli, tmp_path):
    assert cli("inspect", "g6:Ch", "--plot", tmp_path / "i.svg").status == 0
    assert "has no targets" in (tmp_path / "i.svg").read_text(encoding="utf-8")
    assert cli("audit", "lstm", "--expect", "matches", "--plot", tmp_path / "a.svg").status == 1
    assert "lstm: not-invariant" in (tmp_path / "a.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("command", "name"),
    [
        *(("compare", name) for name in ("a.jpg", "a", "folder.png", "a" * 300 + ".png")),
        *((command, "missing/a.png") for command in ("compare", "audit", "inspect", "train")),
    ],
)
def test_a_bad_file_name_is_refused_before_the_input_is_looked_at(cli, tmp_path, command, name):
    (tmp_path / "folder.png").mkdir()
    outcome = cli(command, "g6:!", "--plot", tmp_path / name)
    assert (outcome.status, outcome.out) == (2, "")
    assert outcome.err.startswith("error: --plot")


def test_a_failed_command_leaves_files_as_they_were(cli, tmp_path):
    (tmp_path / "old.png").write_text("kept")
    for name in ("old.png", "new.png"):
        assert cli("compare", "g6:!", "--plot", tmp_path / name).status == 2
    assert "--plot needs" in cli("inspect", "g6:Ch", "--plot", tmp_path / "a.gif").err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["kept"]


def test_long_names_and_labels_that_differ_look_different():
    graph = nx.path_graph(["atom_0", "atom_1", "atom_2"])
    labelled(graph, ["amino acid residue A", "amino acid residue B", "amino acid residue A"])
    texts = words(plot.unfolding(graph, "atom_1", rounds=1, node_attr="label"))
    assert {"at…_0", "at…_1", "at…_2"} <= set(texts)
    assert re.search('due A", 1 = .*due B"', " ".join(texts))


def test_every_figure_of_molecules_has_symbols_and_no_codes():
    for ax in (
        plot.pair(wl.compare(ASPIRIN, PARACETAMOL)),
        plot.pair(wl.compare(ASPIRIN, PARACETAMOL, "2-fwl")),
        plot.pair(wl.compare(ASPIRIN, PARACETAMOL, "marked", links=((0, 1), (0, 1)))),
        plot.gallery([ASPIRIN, PARACETAMOL]),
        plot.unfolding(PARACETAMOL, 3),
    ):
        texts = words(ax)
        assert {"C", "O", "OH", "NH"} <= set(texts) and not re.search(r"\d, ?\d,", " ".join(texts))


def test_atoms_and_bonds_are_named_as_a_chemist_would():
    graph = readable(wl.as_graphs("[NH3+][C@@H](C/C=C\\C#N)C(=O)[O-]"))
    atoms = [str(graph.node_vocabulary[label]) for label in graph.node_labels]
    assert atoms[:2] == ["NH₃⁺ (sp³, 1 neighbour)", "CH (S, sp³, 3 neighbours)"]
    bonds = {edge.ends: (edge.order, edge.text) for edge in edges_of(graph)}
    assert (bonds[3, 4], bonds[5, 6], bonds[0, 1]) == (
        ("double", "Z"),
        ("triple", ""),
        ("single", ""),
    )
    for smiles, span in {"C/C=C\\C": 2, "C/C=C/C": 7**0.5}.items():
        places = layout(readable(wl.as_graphs(smiles)))
        assert np.linalg.norm(places[0] - places[3]) == pytest.approx(span, abs=0.01)


def test_no_bond_of_cubane_hides_under_an_atom():
    (drawing,) = Drawing.all_of(readable(wl.as_graphs("C12C3C4C1C5C2C3C45")))
    canvas = Canvas(6, 6)
    drawing.draw(canvas, (0, 0), [Look(0, "")] * 8)
    bonds = [line for each in canvas.ax.collections for line in each.get_segments()]
    assert len(bonds) == 12
    for bond in bonds:
        points = np.linspace(bond[:-1], bond[1:], 30).reshape(-1, 2)
        assert (cdist(points, drawing.places).min(axis=0) < drawing.radius).sum() == 2


def test_many_kinds_of_carbon_have_different_colours():
    graph = readable(wl.as_graphs("CCC(C)C(C)(C)C=CC#Cc1ccccc1"))
    looks, _ = legend(graph.node_vocabulary)
    assert len({class_colour(look.paint) for look in looks}) == len(looks) == 8


def test_labels_that_are_not_the_atoms_of_a_smiles_stay_as_they_are():
    coded = replace(wl.as_graphs("CCO"), node_vocabulary=(0, 1, 2))
    for graph in (coded, replace(coded, graph_columns={"smiles": np.array([""])})):
        assert readable(graph).node_vocabulary == (0, 1, 2)


def test_rows_of_edge_features_get_short_names_and_a_key():
    graph = nx.Graph([(0, 1, {"row": (1.0, 0.0, 0.0)}), (1, 2, {"row": (0.0, 0.0, 1.0)})])
    texts = words(plot.gallery(graph, edge_attr="row"))
    assert {"e0", "e1"} <= set(texts) and "e1 = (1.0, 0.0, 0.0)" in " ".join(texts)


def test_a_label_that_names_a_colour_has_it():
    looks, _ = legend(["b", "g", "r", "x"])
    hues = [matplotlib.colors.to_hex(class_colour(look.paint)) for look in looks]
    assert hues == ["#56b4e9", "#009e73", "#d55e00", "#e69f00"]


def test_the_numbers_of_nodes_do_not_collide():
    for graph in [*nx.graph_atlas_g()[2:53], nx.path_graph(12)]:
        (drawing,), canvas = Drawing.all_of(wl.as_graphs(graph)), Canvas(6, 6)
        drawing.draw(canvas, (3, 3), [Look(0, "")] * len(graph), names=graph)
        spots = np.array([text.get_position() for text in canvas.ax.texts])
        assert pdist(spots).min() > 0.15
        assert cdist(spots, drawing.places + 3).min() > drawing.radius + 0.05


def test_shares_that_differ_look_different():
    result = wl.compare(nx.path_graph(2000), nx.path_graph(2001), readout="mean")
    assert {"99.9%", "99.90005%"} <= set(words(plot.pair(result)))


def test_an_edge_label_leaves_the_arrowhead_in_view():
    graph = nx.DiGraph([("a", "b", {"kind": "activates"})])
    ax = plot.gallery([graph], edge_attr="kind")
    assert "activates" in words(ax)
    (label,) = [text for text in ax.texts if text.get_text() == "activates"]
    (arrow,) = [patch for patch in ax.patches if isinstance(patch, FancyArrowPatch)]
    length = np.hypot(*arrow.get_window_extent().size)
    assert (length - label.get_window_extent().width) / 2 > 0.07 * ax.figure.dpi
