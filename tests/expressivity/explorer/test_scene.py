"""What the explorer shows is what the tests computed, and edits do what they say."""

import json
from dataclasses import replace

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import expressivity
import wl
from expressivity.explorer.drafts import Draft
from expressivity.explorer.scene import scene_of
from expressivity.plot.signatures import signer
from expressivity.plot.stages import stages_of
from wl.catalogue import PAIRS
from wl.chemistry import of_molecules


@st.composite
def any_graphs(draw):
    """Two graphs with labels everywhere, loops and parallel edges, and perhaps direction."""
    kind, nodes = draw(st.sampled_from([nx.MultiGraph, nx.MultiDiGraph])), draw(st.integers(1, 5))
    ends, labels = st.integers(0, nodes - 1), st.sampled_from(draw(st.sampled_from(["x", "xy"])))
    graphs = [kind(), kind()]
    for graph in graphs:
        graph.add_nodes_from((node, {"label": draw(labels)}) for node in range(nodes))
        for u, v in draw(st.lists(st.tuples(ends, ends), max_size=7)):
            graph.add_edge(u, v, label=draw(labels))
    return wl.as_graphs(graphs, node_attr="label", edge_attr=draw(st.sampled_from([None, "label"])))


@pytest.mark.parametrize("name", [name for name, t in wl.EXACT_TESTS.items() if t.arity == 1])
@given(any_graphs(), st.booleans())
@settings(max_examples=25)
def test_nodes_share_a_colour_exactly_when_they_share_a_signature(name, pair, incoming_only):
    test = wl.EXACT_TESTS[name]
    incoming_only &= test.rule is not None
    sign = signer(test, pair, incoming_only)
    result = wl.compare(*pair, name, 3, incoming_only=incoming_only)
    for stage in stages_of(result, 9, onward=True)[1:]:
        signatures = [sign(stage.before, node) for node in range(pair.num_nodes)]
        colours = stage.colours.tolist()
        assert list(map(signatures.index, signatures)) == list(map(colours.index, colours))


@pytest.mark.parametrize("readout", ["sum", "mean", "max"])
@given(any_graphs())
@settings(max_examples=6)
def test_the_verdict_comes_with_the_first_bars_that_differ(readout, pair):
    draft = Draft.of(wl.compare(*pair, readout=readout))
    for test in scene_of(draft, "1-wl", also=wl.EXACT_TESTS)["tests"]:
        stages = test["run"]["stages"]
        differs = [any(bar["differs"] for bar in stage["bars"]) for stage in stages]
        known = differs.index(True) if any(differs) else len(stages) - 1
        outcomes = ["open"] * known + ["split" if any(differs) else "tie"] * (len(stages) - known)
        assert [stage["outcome"] for stage in stages] == outcomes


def test_a_tree_has_a_node_for_each_walk():
    graph = nx.bull_graph()
    trees = scene_of(Draft.of(wl.compare(graph, graph)), "max")["picture"]["trees"]

    def leaves(depth, shape):
        branches = trees["shapes"][depth][shape][1]
        return sum(n * leaves(depth - 1, below) for n, *_, below in branches) if depth else 1

    adjacency = nx.to_numpy_array(graph)
    walks = (adjacency @ adjacency @ adjacency).sum(axis=1)
    assert [leaves(3, shape) for shape in trees["roots"][3][:5]] == walks.tolist()


def edit(view, **message):
    """As the browser does. Returns what went wrong, if anything."""
    problems = []
    view.send = problems.append
    view._handle_custom_msg(message, [])
    return "".join(each["problem"] for each in problems)


def test_edits_change_the_verdict_and_undo_brings_all_back():
    view = expressivity.explore("c6-triangles")
    before = view._scene
    edit(view, edit="join", ends=["0:0", "0:3"])
    assert view.comparison.round == 1 and view.graphs[0].has_edge(0, 3)
    edit(view, edit="erase", key="1:0")
    edit(view, edit="add", side=1, x=0.5, y=0.25)
    edit(view, edit="move", key="0:1", x=2, y=1)
    assert dict(view.graphs[1].degree) == {1: 1, 2: 1, 3: 2, 4: 2, 5: 2, 0: 0}
    places = {n["key"]: (n["x"], n["y"]) for n in json.loads(view._scene)["picture"]["nodes"]}
    assert (places["1:0"], places["0:1"]) == ((0.5, 0.25), (2, 1))
    edit(view, edit="open", name="figure-3b")
    assert view.comparison.nodes == (0, 0)
    for _ in range(6):
        edit(view, edit="undo")
    assert view._scene == before


def test_labels_keep_their_attribute_and_kind_and_the_originals_stay():
    graph = nx.path_graph("abc")
    nx.set_node_attributes(graph, {"a": 6, "b": 6, "c": 8}, "element")
    view = expressivity.explore(graph, graph, node_attr="element")
    edit(view, edit="label", key="1:'a'", label=" 7")
    edit(view, edit="add", side=1, x=0, y=0)
    edit(view, edit="label", ends=["0:'a'", "0:'b'"], old="None", label="=")
    g, h = view.graphs
    assert dict(h.nodes(data="element")) == {"a": 7, "b": 6, "c": 8, 0: 6}
    assert list(g.edges(data="label")) == [("a", "b", "="), ("b", "c", "")]
    assert graph.nodes["a"] == {"element": 6} and len(graph) == 3


def test_a_view_s_graphs_bring_their_labels_to_another_view_and_to_a_check():
    rings = nx.cycle_graph(6), nx.disjoint_union(nx.cycle_graph(3), nx.cycle_graph(3))
    for graph in rings:
        nx.set_node_attributes(graph, dict(enumerate("xyzxyz")), "element")
    view = expressivity.explore(*rings, node_attr="element")
    check = expressivity.exercises.check
    assert check("labelled-tie", view.graphs).correct
    assert check("labelled-tie", rings, node_attr="element").correct
    assert not check("labelled-tie", rings).correct
    edit(view, edit="label", ends=["0:0", "0:1"], label="=")
    for again in (expressivity.explore(*view.graphs), expressivity.explore(view.graphs)):
        assert again.comparison.round == view.comparison.round == 1
        assert all(map(nx.utils.graphs_equal, again.graphs, view.graphs))
    centred = expressivity.explore(*expressivity.explore("figure-3c").graphs, test="mean")
    assert (centred.comparison.nodes, centred.comparison.distinguished) == ((0, 0), False)


def test_a_molecule_that_is_edited_into_another_ties_it():
    view = expressivity.explore("CCO", "CC(N)=O")
    assert "element" in edit(view, edit="label", key="0:2", label="Xx")
    edit(view, edit="add", side=0, x=1.4, y=1)
    edit(view, edit="join", ends=["0:1", "0:3"])
    edit(view, edit="label", key="0:3", label="N")
    assert view.comparison.distinguished
    edit(view, edit="label", ends=["0:1", "0:2"], old="1", label="=")
    assert view.comparison.isomorphic
    nodes = json.loads(expressivity.explore(*view.graphs)._scene)["picture"]["nodes"]
    assert "".join(node["symbol"] for node in nodes) == "CCONCCNO"


def test_a_tie_that_an_edit_makes_of_mirror_images_says_what_it_leaves_out(tmp_path):
    view = expressivity.explore("F[C@H](Cl)Br", "F[C@@H](Cl)Br")
    assert view.comparison.distinguished
    edit(view, edit="label", key="0:0", label="F")
    caveat = "leaving out the features beyond elements and bond orders"
    for each in (view, expressivity.explore(*view.graphs)):
        assert not each.comparison.distinguished and caveat in repr(each) and caveat in each._scene
    view.save(tmp_path / "a.svg")
    figure = (tmp_path / "a.svg").read_text()
    assert caveat in figure and "A: F[C@H](Cl)Br, edited" in figure


def test_a_molecule_that_is_changed_anywhere_ties_the_molecule_that_it_becomes():
    chain, ring = expressivity.explore("CCCCCC", "C1CCCCC1").graphs
    assert expressivity.explore(chain, "CCCCCC").comparison.graphs.left_out == ()
    chain.add_edge(0, 5, **ring.edges[0, 1])
    closed = expressivity.explore(chain, ring)
    assert closed.comparison.isomorphic and "CCCCCC" not in closed._scene
    view = expressivity.explore("CC", "CO")
    edit(view, edit="label", key="0:1", label="N")
    for graph, smiles in zip(view.graphs, ["CN", "CO"], strict=True):
        assert expressivity.explore([graph, smiles]).comparison.isomorphic
    assert expressivity.explore(view.graphs[0], "C=N").comparison.distinguished


@pytest.mark.parametrize("label", ["site7", "7", "a->b"])
def test_a_user_s_own_labels_in_a_molecule_stay_text(label):
    view = expressivity.explore("CC", "CO")
    edit(view, edit="label", key="0:1", label="N")
    g, h = view.graphs
    g.nodes[0]["label"] = label
    assert json.loads(expressivity.explore(g, h)._scene)["picture"]["nodes"][0]["label"] == label
    g, h = view.graphs
    g.edges[0, 1]["label"] = label
    again = expressivity.explore(g, h)
    assert edit(again, edit="add", side=0, x=0, y=1) == ""
    assert again.graphs[0].edges[0, 1]["label"] == label and "\\u2192" not in again._scene


def test_an_edit_invents_no_bond_orders_for_molecules_that_were_read_without():
    view = expressivity.explore(of_molecules(["C=CC", "C1CC1"], None, no_bonds=True))
    assert "without their bond orders" in edit(view, edit="label", ends=["0:0", "0:1"], label="=")
    edit(view, edit="join", ends=["0:0", "0:2"])
    assert view.comparison.isomorphic
    assert view.comparison.graphs.left_out == ("features beyond elements",)


def test_a_second_node_in_one_place_is_not_added():
    view = expressivity.explore("decalin")
    for _ in range(2):
        edit(view, edit="add", side=0, x=0, y=1.5)
    assert len(view.graphs[0]) == 11
    edit(view, edit="undo")
    assert len(view.graphs[0]) == 10


def test_the_round_is_one_that_the_view_has():
    view = expressivity.explore("decalin")
    view.round = 9
    assert view.round == 3
    view.test = "max"
    assert view.round == 1


def test_a_file_gets_the_format_of_its_name(tmp_path):
    view = expressivity.explore("figure-3a")
    for name, start in {"a.html": b"<!doctype", "a.PNG": b"\x89PNG", "a.gif": b"GIF"}.items():
        view.save(tmp_path / name)
        assert (tmp_path / name).read_bytes().startswith(start)
    with pytest.raises(wl.InputError, match="must end in"):
        view.save(tmp_path / "a.jpg")


def test_one_of_several_arcs_is_erased():
    graph = nx.MultiDiGraph([(0, 1, {"k": "x"}), (0, 1, {"k": "y"}), (1, 0, {"k": "y"})])
    view = expressivity.explore(graph, graph, edge_attr="k")
    edit(view, edit="erase", ends=["0:0", "0:1"], old="'y'")
    assert sorted(view.graphs[0].edges(data="k")) == [(0, 1, "x"), (1, 0, "y")]


def test_a_graph_may_be_emptied_and_drawn_again():
    view = expressivity.explore(nx.empty_graph(1), nx.empty_graph(0), test="2-fwl")
    assert edit(view, edit="erase", key="0:0") == ""
    assert not view.comparison.distinguished
    edit(view, edit="add", side=1, x=0, y=0)
    assert list(map(len, view.graphs)) == [0, 1]


def test_an_edit_that_cannot_be_made_is_explained_and_changes_nothing():
    view = expressivity.explore(nx.empty_graph(80), nx.path_graph(2), nodes=(0, 0))
    before = view._scene
    assert "up to 80 nodes" in edit(view, edit="add", side=0, x=0, y=0)
    assert "compared" in edit(view, edit="erase", key="1:0")
    assert "gone" in edit(view, edit="erase", key="1:7")
    assert view._scene == before


def test_a_viewer_without_widgets_gets_a_picture():
    data, _ = expressivity.explore("figure-3a", test="sum-merged")._repr_mimebundle_()
    assert data["image/png"].startswith(b"\x89PNG")
    assert "sum-merged splits node 0 of A" in data["text/plain"]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: expressivity.explore("decaline"), "did you mean"),
        (lambda: expressivity.explore(nx.path_graph(2)), "two graphs"),
        (lambda: expressivity.explore("decalin", test="2-wl"), "unknown test"),
        (lambda: expressivity.explore("decalin", rounds=-1), "0 or more"),
        (lambda: expressivity.explore("decalin", titles="ab"), "titles"),
        (lambda: setattr(expressivity.explore("decalin"), "test", "sum"), "unknown test"),
    ],
)
def test_bad_calls_are_refused(call, cause):
    with pytest.raises(wl.InputError, match=cause):
        call()


@pytest.mark.parametrize("name", ["figure-3c", "gin-0-gap", "decalin", "rook-shrikhande"])
def test_the_page_of_a_named_pair_has_the_catalogue_s_verdicts(cli, tmp_path, name):
    assert cli("compare", name, "--plot", tmp_path / "a.HTML").status == 0
    text = (tmp_path / "a.HTML").read_text(encoding="utf-8")
    (scene,) = json.loads(text.partition('id="scenes">')[2].partition("</script>")[0])
    runs = {test["name"]: test["run"] for test in scene["tests"] if not test["refusal"]}
    tied = {test for test, run in runs.items() if run["stages"][-1]["outcome"] == "tie"}
    assert tied == set(PAIRS[name].tied_by) & set(runs)
    assert name != "decalin" or len(text.encode()) < 200_000


def test_an_audit_with_no_witness_gives_its_verdict(tmp_path):
    from expressivity.explorer.audits import audit_page

    report = replace(expressivity.audit("gin-eps", rounds=1), model="<mine>")
    assert "&lt;mine&gt;: matches</b><p>It " in audit_page(report)
