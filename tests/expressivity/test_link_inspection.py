import itertools
from collections import Counter
from fractions import Fraction

import networkx as nx
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import expressivity
import wl
from expressivity import plot
from tests.wl.plain_links import plain_link_classes
from tests.wl.plain_refinement import collections
from wl.formats.links import read_links

LABELS = {"node_attr": "label", "edge_attr": "label", "features": "label"}
RING = "edges:a-b-c-d-e-f-a"


def figures(report):
    return {
        (each.test, each.rounds): (each.link_classes, each.confused, round(each.roc_auc, 9))
        for each in report.link_ceilings
    }


def plain_figures(classes, linked):
    """Score every link by its class's share of positives, and count the pairs in order."""
    sizes, hits = Counter(classes), Counter(itertools.compress(classes, linked))
    shares = [Fraction(hits[tied], sizes[tied]) for tied in classes]
    yes = list(itertools.compress(shares, linked))
    no = [share for share, kind in zip(shares, linked, strict=True) if not kind]
    won = sum((a > b) + (a == b) / 2 for a in yes for b in no) / len(yes) / len(no)
    return len(hits), sum(share < 1 for share in yes), pytest.approx(won, abs=1e-8)


def all_pairs(graphs):
    pairs = itertools.permutations if graphs[0].is_directed() else itertools.combinations
    return [(i, u, v) for i, graph in enumerate(graphs) for u, v in pairs(graph, 2)]


@given(collections(max_size=3, max_nodes=5))
def test_all_pairs_give_what_listing_them_does(graphs):
    links = all_pairs(graphs)
    linked = [graphs[i].has_edge(u, v) for i, u, v in links]
    assume(len(set(linked)) == 2)
    report = expressivity.inspect(graphs, unit="link", rounds=1, **LABELS)
    for rounds in (0, 1, None):
        classes = plain_link_classes(graphs, links, "endpoints", rounds, incoming_only=True)
        assert figures(report)["endpoints", rounds] == plain_figures(classes, linked)
    hidden = plain_link_classes(graphs, links, "marked", hide=True, incoming_only=True)
    both = list(zip(classes, hidden, strict=True))
    assert figures(report)["marked", None][1:] == plain_figures(both, linked)[1:]
    for conflict in report.link_conflicts:
        listed = [*conflict.positive_links, *conflict.negative_links]
        places = [links.index((link.graph, link.source, link.target)) for link in listed]
        kinds = [True] * min(conflict.positives, 5) + [False] * min(conflict.negatives, 5)
        assert [linked[place] for place in places] == kinds
        assert len(set(places)) == len(places) and len({classes[place] for place in places}) == 1


@given(collections(min_size=2, max_size=2, max_nodes=5), st.data())
def test_given_links_get_the_plain_ceilings(graphs, data):
    assume(all_pairs(graphs))
    links = data.draw(st.lists(st.sampled_from(all_pairs(graphs)), min_size=2, max_size=12))
    linked = [place % 2 == 0 for place in range(len(links))]
    rows = [(u, v, kind, i) for (i, u, v), kind in zip(links, linked, strict=True)]
    found = figures(expressivity.inspect(graphs, links=rows, **LABELS))
    classes = plain_link_classes(graphs, links, "endpoints", incoming_only=True)
    assert found["endpoints", None] == plain_figures(classes, linked)
    for test in ("marked", "2-fwl"):
        hidden = plain_link_classes(graphs, links, test, hide=True, incoming_only=True)
        both = list(zip(classes, hidden, strict=True))
        assert found[test, None][1:] == plain_figures(both, linked)[1:]


@pytest.mark.parametrize(
    ("graph", "expected"),
    [(nx.grid_2d_graph(10, 10), (25, 180, 0.918188)), (nx.cycle_graph(6), (1, 6, 0.5))],
)
def test_symmetric_graphs(graph, expected):
    report = expressivity.inspect(graph, unit="link", features="constant")
    assert figures(report)["endpoints", None] == pytest.approx(expected, abs=5e-7)
    assert len(plot.ceilings(report).axes) == 2 and "ROC-AUC" in report._repr_html_()


def test_cora(data_dir):
    found = figures(
        expressivity.inspect(data_dir / "nodes/cora.zip", unit="link", features="constant")
    )
    expected = {1: (356, 5_273, 0.797977), 2: (4_650, 1_868, 0.999432), 4: (4_851, 133, 0.999990)}
    for rounds, row in expected.items():
        assert found["endpoints", rounds] == pytest.approx(row, abs=5e-7)


def test_the_command_lists_confused_links_and_says_what_holds_by_construction(cli):
    text = " ".join(cli("inspect", RING, "--unit", "link").out.split())
    assert "6 edges like a - b [0] with 9 non-edges like a - c [1]" in text
    assert "at most 0.500000" in text and "it could on any graph" in text
    # Without these words it is false of rows set side by side, and of a triangle beside a path.
    assert "alike in either order" in text and "A model that also reads" in text
    last = cli("inspect", RING, "--unit", "link", "--json").json["link_ceilings"][-3]
    assert (last["test"], last["rounds"], last["confused"]) == ("endpoints", None, 6)


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("source,target,class\na,c,1\na,d,0\n", [], "would help: it raises the ceiling to 1."),
        ("\ufeffSource;Target;Linked\r\nc;a;TRUE\r\na;d;FALSE\r\n", [], "the ceiling to 1."),
        ("source target note y\na c x 1.0\nb d x -1\n", [], "would not raise that ceiling"),
        ("source,target,class\na,b,1\na,d,0\n", [], "only because some positives are edges"),
        ("source,target,class\na,d,1\na,b,0\n", [], "only because some negatives are edges"),
        ("source,target,class\na,c,1\na,d,0\n", ["--time-limit", "0"], "(*) may do better"),
    ],
)
def test_a_file_of_links_says_whether_marking_would_help(cli, tmp_path, text, options, words):
    (path := tmp_path / "links.csv").write_text(text, encoding="utf-8")
    assert words in " ".join(cli("inspect", RING, "--links", str(path), *options).out.split())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("source,target,class\n0,2,1\n0,9,0\n", "line 3: the graph has no node '9'"),
        ("source,target,class\n0,0,1\n", "line 2: a link joins two different nodes"),
        ("source,target,class\n0,2,0.5\n", "line 2: the class '0.5' is not 1"),
        ("source,target,class\n0,2,\n", "line 2: column 'class' is empty"),
        ("source,target,class\n0,2,1\n", "no links of class 0"),
        ("source,target,class\n", "no links of class 1"),
        ("source,target\n0,2\n", "no column 'class'"),
        ("0,2,1\n", "needs a header"),
        ("graph,source,target,class\n0,0,2,1\n1,0,3,0\n", "names 2 graphs, but the data has one"),
    ],
)
def test_a_bad_file_of_links_is_refused(tmp_path, text, message):
    (path := tmp_path / "links.csv").write_text(text)
    with pytest.raises(wl.InputError, match=message):
        expressivity.inspect(nx.cycle_graph(6), links=path)


@pytest.mark.parametrize(
    ("graph", "options", "message"),
    [
        (nx.complete_graph(3), {"unit": "link"}, "no pairs that are not edges"),
        (nx.empty_graph(3), {"unit": "link"}, "no edges"),
        (nx.path_graph(3), {"unit": "node"}, "needs --node-target"),
        (nx.path_graph(3), {"unit": "edge"}, "unit"),
        (nx.path_graph(3), {"unit": "graph", "links": []}, "only with --unit link"),
        (nx.path_graph(3), {"links": [(0, 2)]}, "rows of source, target, class"),
        (nx.path_graph(3), {"links": 5}, "rows of source, target, class"),
        (nx.path_graph(3), {"links": [([0], 2, 1)]}, "has no node"),
    ],
)
def test_a_link_task_that_makes_no_sense_is_refused(graph, options, message):
    with pytest.raises(wl.InputError, match=message):
        expressivity.inspect(graph, **options)


def test_a_file_of_links_is_read_in_the_given_encoding(cli, tmp_path):
    (path := tmp_path / "links.csv").write_bytes(
        "source,target,class\né,c,1\né,d,0\n".encode("cp1252")
    )
    outcome = cli(
        "inspect", "edges:é-b-c-d-e-f-é", "--links", path, "--encoding", "cp1252", "--json"
    )
    assert outcome.json["link_ceilings"][-2]["roc_auc"] == 1


def test_a_frame_of_links_is_read_by_its_headings():
    frame = pytest.importorskip("pandas").DataFrame({"y": [1, 0], "Target": [0, 1], "src": [2, 3]})
    ends, is_link = read_links(frame, wl.as_graphs(nx.cycle_graph(6)))
    assert (ends.tolist(), is_link.tolist()) == ([[2, 0], [3, 1]], [True, False])


def test_a_pair_with_both_classes_gets_a_note(caplog):
    rows = [(0, 3, 0), (0, 2, 1), (2, 0, 0)]
    read_links(rows, wl.as_graphs(nx.cycle_graph(6, nx.DiGraph)))
    assert "both as a link" not in caplog.text
    read_links(rows, wl.as_graphs(nx.cycle_graph(6)))
    assert "row 1: this pair is listed both as a link and as none" in caplog.text


def test_a_directed_ceiling_says_which_arcs_are_heard():
    graph = nx.DiGraph([(0, 2), (1, 2), (3, 5), (4, 6)])
    text = " ".join(str(expressivity.inspect(graph, links=[(0, 1, 1), (3, 4, 0)])).split())
    assert "hears incoming arcs only must tie" in text and "common in-neighbours" in text
