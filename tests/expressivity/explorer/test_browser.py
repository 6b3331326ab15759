"""The explorer in a real browser: the stand-alone page, and the widget in JupyterLab."""

import re
from xml.etree import ElementTree

import networkx as nx
import pytest
from playwright.sync_api import expect

import expressivity
import wl
from tests.expressivity.explorer.browsing import (
    PATIENCE,
    jupyterlab,
    launched,
    middle,
    node,
    watched,
)
from wl.catalogue import PAIRS

pytestmark = pytest.mark.slow
expect.set_options(timeout=1000 * PATIENCE)

MARKUP = "</script><img src=x><!--&amp;"


ASPIRIN, PARACETAMOL = "smiles:CC(=O)Oc1ccccc1C(=O)O", "smiles:CC(=O)Nc1ccc(O)cc1"
GREEN, RED = "#009e73", "#d55e00"


@pytest.fixture(scope="module")
def browser(chromium):
    with launched(chromium) as browser:
        yield browser


@pytest.fixture
def show(browser, tmp_path, cli):
    """`show("compare", ...)` or `show(view)` opens that page. It may not err, or fetch anything."""
    pages = []

    def show(what, *arguments, **options):
        path = tmp_path / f"{len(pages)}.html"
        if isinstance(what, str):
            assert cli(what, *arguments, "--plot", path).status == 0
        else:
            what.save(path)
        pages.append(watched(browser, **options))
        pages[-1].goto(path.as_uri())
        return pages[-1]

    yield show
    for page in pages:
        assert page.errors == []
        assert [url for url in page.fetched if not url.startswith("blob:")] == [page.url]
        page.close()


def verdict(page):
    return page.get_by_role("status").filter(has_text=", round ")


def borne(page):
    return page.locator(".xp-node .xp-inside").all_text_contents()


def press(page, key, times=1):
    for _ in range(times):
        page.keyboard.press(key)


def saved(page):
    """The name and the content of what "Save as SVG" gives."""
    with page.expect_download() as download:
        page.get_by_text("Save as SVG").click()
    return download.value.suggested_filename, ElementTree.parse(download.value.path()).getroot()


def names(page):
    return page.locator(".xp-name").all_text_contents()


def test_the_keys_and_the_slider_step_the_rounds_and_the_verdict_waits(show):
    page = show("compare", "decalin")
    refinement = wl.refine(PAIRS["decalin"].graphs)
    for round in range(3):
        assert borne(page) == [str(colour) for colour in refinement.colors(round)]
        assert page.locator(".xp-bar").count() == refinement.num_colors(round)
        assert not re.search("Tie|Split|isomorphic", page.inner_text("body"))
        press(page, "ArrowRight")
    assert re.search("round 3.*Tie.*not isomorphic", verdict(page).text_content())
    page.get_by_role("slider").fill("1")
    press(page, "ArrowLeft")
    assert "round 0" in verdict(page).text_content()


def test_pointing_marks_a_colour_in_both_graphs_and_explains_it(show):
    page = show("compare", "decalin")
    press(page, "ArrowRight", 2)
    node(page, 0, 0).hover(force=True)
    marked = page.locator(".xp-node.xp-marked").evaluate_all("all => all.map(e => e.dataset.key)")
    assert marked == ["0:0", "0:1", "1:0", "1:5"]
    assert page.locator(".xp-signature .xp-inside").all_text_contents() == ["0", "0", "1", "0"]
    assert page.locator(".xp-tree circle").count() == 1 + 3 + 7
    page.hover('[data-colour="2"]')
    assert page.locator(".xp-node.xp-marked").count() == 8
    assert "on 4 nodes of A and 4 of B" in page.inner_text(".xp-card")
    node(page, 0, 0).click(force=True)
    node(page, 1, 2).hover(force=True)
    assert page.locator(".xp-card").count() == 2


def test_every_test_can_be_chosen_and_pointed_at(show):
    page = show("compare", "k33-prism")
    for name in wl.EXACT_TESTS:
        page.click(f'[data-test="{name}"]')
        slider = page.get_by_role("slider")
        slider.fill(slider.get_attribute("max"))
        page.locator(".xp-bar").last.hover()
        node(page, 1, 0).hover(force=True)
        splits = wl.compare(*PAIRS["k33-prism"].graphs, name, rounds=8).distinguished
        assert ("Split" if splits else "Tie") in verdict(page).text_content()


def test_a_test_on_pairs_shows_a_row_and_where_a_colour_lies(show):
    page = show("compare", "c6-triangles", "--test", "2-fwl")
    press(page, "ArrowRight")
    node(page, 0, 0).click(force=True)
    itself, near, far, opposite = borne(page)[:4]
    assert borne(page)[4:6] == [far, near] and len({itself, near, far, opposite}) == 4
    press(page, "Escape")
    page.hover(f'[data-colour="{far}"]')
    assert page.locator('[data-graph="0"] .xp-pair').count() == 12
    assert page.locator('[data-graph="1"] .xp-pair').count() == 0


def test_a_dragged_node_is_saved_where_it_lies(show):
    page = show("compare", "gin-0-gap", color_scheme="dark")
    x, y = middle(node(page, 0, 0))
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x - 90, y + 20, steps=3)
    page.mouse.up()
    assert middle(node(page, 0, 0)) == pytest.approx((x - 90, y + 20), abs=1)
    _, picture = saved(page)
    assert "G: AABB" in "".join(picture.itertext())
    ring = picture.find('.//*[@data-key="0:0"]')[0]
    assert ring.get("cx") == node(page, 0, 0).get_attribute("cx")
    assert picture[0].get("fill") == "rgb(21, 23, 26)"


def test_molecules_have_symbols_bond_orders_and_words(show):
    page = show("compare", ASPIRIN, PARACETAMOL)
    assert " ".join(borne(page)) == "C C O O C C C C C C C O OH C C O NH C C C C OH C C"
    lines = page.locator(".xp-edge").evaluate_all(
        "all => all.map(e => ['.xp-bond', '.xp-dashed'].map(s => e.querySelectorAll(s).length))"
    )
    assert [lines.count(kind) for kind in ([1, 0], [2, 0], [2, 1])] == [9, 3, 12]
    press(page, "ArrowRight")
    node(page, 1, 3).hover(force=True)
    card = page.text_content(".xp-card")
    assert "NH (sp², 2 neighbours)" in card and "[conjugated single]" in card
    assert page.locator(".xp-tree .xp-inside").all_text_contents() == ["C", "C", "NH"]
    assert not re.search(r"\d,\d", page.text_content(".xp"))


def test_no_bond_of_cubane_hides_under_an_atom(show):
    page = show("compare", "smiles:C12C3C4C1C5C2C3C45", "smiles:C")
    touched = page.locator(".xp-bond").evaluate_all(
        """bonds => bonds.map(bond => {
            const at = step => bond.getPointAtLength(bond.getTotalLength() * step / 60);
            const points = Array.from({length: 61}, (_, step) => at(step));
            const atoms = [...bond.closest("svg").querySelectorAll(".xp-disc")];
            return atoms.filter(atom => points.some(point => atom.isPointInFill(point))).length;
        })"""
    )
    assert touched == [2] * 12


def test_the_pairs_and_nodes_that_the_cards_speak_of_are_drawn(show):
    page = show("compare", "decalin", "--test", "2-fwl")
    press(page, "ArrowRight", 2)
    cards = page.locator(".xp-card").all_inner_texts()
    assert len(cards) == 2
    for card in cards:
        u, v, side, lines = re.search(r"\((\d), (\d)\) of (.)\. (\w+) lines", card).groups()
        count = re.search(r"on (\d+) pairs? of A and (\d+) of B", card).groups()["AB".index(side)]
        graph = page.locator(f'[data-graph="{"AB".index(side)}"]')
        assert graph.locator(f".xp-pair.xp-{lines.lower()}").count() == int(count) > 0
        assert {f"node {u}", f"node {v}"} <= set(names(graph))


def test_the_compared_nodes_stay_and_labels_have_the_colours_that_they_name(show):
    page = show("compare", "figure-3c")
    fills = page.locator(".xp-node .xp-disc").evaluate_all(
        "all => all.map(e => e.getAttribute('fill'))"
    )
    assert {("g", GREEN), ("r", RED)} < set(zip(borne(page), fills, strict=True))
    node(page, 0, 1).click(force=True)
    page.hover(".xp-title")
    press(page, "Escape")
    assert names(page) == ["node 0, compared"] * 2
    assert [text[:11] for text in page.locator(".xp-card").all_inner_texts()] == [
        "Node 0 of A",
        "Node 0 of B",
    ]


def test_in_a_narrow_window_the_card_is_in_view_and_clear_of_its_node(show):
    page = show("compare", "decalin", width=480, height=720)
    press(page, "ArrowRight", 2)
    for side, name in [(0, 0), (0, 1), (1, 7)]:
        node(page, side, name).hover(force=True)
        card, (_, y) = page.locator(".xp-card").bounding_box(), middle(node(page, side, name))
        assert 0 <= card["y"] <= 720 - card["height"]
        assert not card["y"] < y < card["y"] + card["height"]


def test_it_fits_a_projector_and_a_phone(show):
    overflow = "[scrollWidth - clientWidth, scrollHeight - clientHeight]"
    overflow = f"({{scrollWidth, clientWidth, scrollHeight, clientHeight}}) => {overflow}"
    page = show("compare", "decalin", width=1920, height=1080)
    assert page.locator("html").evaluate(overflow) == [0, 0]
    page = show("compare", "decalin", width=360, height=740, has_touch=True, is_mobile=True)
    page.get_by_label("Next").tap()
    node(page, 0, 0).tap(force=True)
    assert "Node 0 of A" in page.inner_text(".xp-card")
    expect(page.locator(".xp-card")).to_be_in_viewport(ratio=1)
    assert page.locator("html").evaluate(overflow)[0] == 0


def test_labels_stay_text(show):
    graph = nx.MultiDiGraph([(MARKUP, 1), (MARKUP, 1), (1, MARKUP), (1, 1)])
    nx.set_node_attributes(graph, MARKUP, "label")
    nx.set_edge_attributes(graph, "<b>", "label")
    attrs = {"node_attr": "label", "edge_attr": "label"}
    page = show(expressivity.explore(graph, graph, titles=[MARKUP, "{x}"], **attrs))
    page.locator(".xp-node").first.hover(force=True)
    assert f"its label: {MARKUP}" in page.inner_text(".xp-card")
    assert page.title() == f"{MARKUP} against {{x}}"
    assert page.locator(".xp-edge text").all_text_contents() == ['"<b>"'] * 8
    assert page.locator("img").count() == 0


def test_large_graphs_keep_their_histograms(show):
    late = nx.disjoint_union(nx.path_graph(297), nx.cycle_graph(3))
    page = show(expressivity.explore(nx.path_graph(300), late))
    assert page.get_by_text("over 80 nodes").count() == 2
    assert page.locator('[data-test="3-fwl"]').is_disabled()
    press(page, "ArrowRight", 30)
    page.locator(".xp-bar").first.hover()
    assert re.search("round 149.*Split", verdict(page).text_content())
    assert page.locator(".xp-signature").count() == 1


def test_an_audit_opens_on_its_witness_which_is_saved_with_the_verdict(show):
    page = show("audit", "gin-0", "--rounds", 1)
    assert page.title() == "gin-0: weaker"
    name, picture = saved(page)
    text = "".join(picture.itertext())
    assert name == "gin-0-weaker-missed-1-wl-round-0.svg"
    assert "gin-0: weaker" in text and "splits them in round 1" in text
    assert not re.search("Point at|Will they|Save as", text)
    press(page, "ArrowRight")
    assert "Split" in verdict(page).text_content()
    assert re.search("is its colour, not its name. Dashed rings", page.inner_text(".xp"))
    assert names(page) == [f"node {name}" for name in range(4)] * 2
    page.get_by_text("sum-merged, as the model's layers").click()
    assert "Split" not in verdict(page).text_content()


@pytest.fixture(scope="module")
def lab(browser, tmp_path_factory):
    page = watched(browser, height=1100)
    with jupyterlab(page, tmp_path_factory.mktemp("lab"), "", "") as run:
        yield page, run
    assert all(re.match(r"(blob:)?http://127\.0\.0\.1:|data:", url) for url in page.fetched)


@pytest.fixture
def widget(lab):
    """`widget(arguments)` explores in the first cell. It gives the page, and runs a second cell."""
    page, run = lab

    def widget(arguments):
        page.errors.clear()
        run(0, f"import expressivity\nview = expressivity.explore({arguments})\nview")
        expect(verdict(page)).to_contain_text("round 0")
        return page, lambda code: run(1, code).strip()

    return widget


def tool(page, name):
    page.locator(".xp").get_by_role("button", name=name, exact=True).click()


def test_editing_in_jupyterlab(widget):
    page, run = widget("'c6-triangles'")
    first = page.locator(".xp-graph").first
    node(page, 0, 0).click(force=True)
    press(page, "ArrowRight")
    expect(verdict(page)).to_contain_text("Tie")
    tool(page, "Draw")
    node(page, 0, 0).click(force=True)
    node(page, 0, 3).click(force=True)
    expect(verdict(page)).to_contain_text("Split")
    tool(page, "Undo")
    expect(verdict(page)).to_contain_text("Tie")
    page.dblclick('[data-graph="0"]', position={"x": 30, "y": 30})
    expect(first).to_contain_text("7 nodes, 6 edges")
    node(page, 0, 6).drag_to(node(page, 0, 1), force=True)
    expect(first).to_contain_text("7 nodes, 7 edges")
    tool(page, "Erase")
    node(page, 0, 4).dblclick(force=True)
    expect(first).to_contain_text("6 nodes, 5 edges")
    page.mouse.click(*middle(page.locator(".xp-edge").first))
    expect(first).to_contain_text("6 nodes, 4 edges")
    assert run("print(view.round, view.graphs[0].degree)") == (
        "1 [(0, 1), (1, 2), (2, 2), (3, 1), (5, 1), (6, 1)]"
    )
    page.get_by_label("Pair", exact=True).select_option(label="decalin")
    expect(first).to_contain_text("A: decalin")
    page.click('[data-test="mean"]')
    expect(verdict(page)).to_contain_text("mean, round 0")
    assert run("view.test = '2-fwl'") == ""
    expect(verdict(page)).to_contain_text("2-fwl, round 0")
    assert page.errors == []


def test_keys_stay_in_the_widget_and_shift_enter_keeps_the_drawing(widget):
    page, run = widget("'c6-triangles'")
    notebook = "jupyterapp.shell.currentWidget.content"
    tool(page, "Label")
    for label, name in [("x", 0), ("red", 1)]:
        page.keyboard.type(label)
        node(page, 0, name).click(force=True)
        expect(page.locator(".xp-graph").first).to_contain_text(label)
    tool(page, "Erase")
    node(page, 1, 5).click(force=True)
    expect(page.locator(".xp-node")).to_have_count(11)
    page.keyboard.type("xrmddb")
    press(page, "Control+Enter")
    press(page, "Shift+Enter")
    expect(page.locator(".jp-Cell").nth(1)).to_have_class(re.compile("jp-mod-active"))
    assert page.evaluate(f"{notebook}.widgets.map(cell => cell.model.type)") == ["code"] * 2
    again = "expressivity.explore(*view.graphs)"
    assert run(f"print([x for _, x in {again}.graphs[0].nodes(data='label')][:3])") == (
        "['x', 'red', '']"
    )


def test_the_round_is_the_one_that_is_shown(widget):
    page, run = widget("'decalin'")
    page.get_by_role("slider", name="Round").fill("3")
    page.click('[data-test="max"]')
    expect(verdict(page)).to_contain_text("max, round 1")
    assert run("print(view.round)") == "1"


def test_two_nodes_and_two_graphs_are_two_questions_and_a_message_goes_with_its_tool(widget):
    page, run = widget("'figure-3c', test='mean'")
    assert "two questions" in run(
        "print(expressivity.exercises.check('sum-not-mean', view.graphs))"
    )
    tool(page, "Erase")
    node(page, 0, 0).click(force=True)
    expect(page.locator(".xp-problem")).to_contain_text("so it stays")
    tool(page, "Draw")
    assert page.locator(".xp-problem").count() == 0


def test_a_molecule_is_edited_saved_and_outlives_its_kernel_with_a_message(widget, tmp_path):
    page, run = widget(f"{ASPIRIN!r}, {PARACETAMOL!r}")
    tool(page, "Label")
    page.keyboard.type("S")
    node(page, 0, 3).click(force=True)
    expect(page.locator(".xp-node .xp-inside").nth(3)).to_have_text("S")
    run(f"view.save({str(tmp_path / 'x.svg')!r})")
    assert ElementTree.parse(tmp_path / "x.svg").getroot().tag.endswith("svg")
    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    node(page, 0, 0).click(force=True)
    expect(page.locator(".xp-problem")).to_contain_text("run the cell again")
