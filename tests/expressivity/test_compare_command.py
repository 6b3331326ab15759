import networkx as nx
import pytest

import wl
from tests.wl.plain_refinement import TESTS, labelled_path
from wl.catalogue import PAIRS

P4, STAR = "g6:Ch", "g6:Cs"


@pytest.fixture
def saved(tmp_path):
    def save(name, graph):
        nx.write_graphml(graph, tmp_path / f"{name}.graphml")
        return tmp_path / f"{name}.graphml"

    return save


def test_molecules_are_printed_in_words_and_keep_their_codes_in_json(cli):
    arguments = "compare", "smiles:C/C=C/C", "smiles:C/C=C\\C", "--steps"
    text = cli(*arguments).out
    assert "1, {[Z double]1, [single]0}" in text and "6, 0" not in text
    assert "  CH (sp², 2 neighbours)\n  |- [E double]CH (sp², 2 neighbours)\n" in text
    report = cli(*arguments, "--json").json
    assert report["steps"][0]["nodes"][0]["signature"] == "(6, 0, 4, 0, 3, 0, 4, 0, 0)"
    assert report["witnesses"][0]["tree"].startswith("(6, 0, 3, 0, 1, 0, 3, 0, 0)(")


def test_a_split_names_its_round_and_colour(cli):
    outcome = cli("compare", P4, STAR, "--json")
    assert (outcome.status, outcome.json["distinguished"], outcome.json["round"]) == (0, True, 1)
    assert outcome.json["witnesses"] == [
        {"color": 1, "counts": [2, 0], "graph": 0, "nodes": [1], "tree": "o(2*o)"}
    ]
    text = cli("compare", P4, STAR).out
    assert "splits A and B in round 1" in text
    assert "on 2 nodes of A and 0 of B" in text


def test_a_tie_goes_on(cli):
    result = cli("compare", "decalin", "--json").json
    assert (result["distinguished"], result["round"]) == (False, None)
    assert (result["isomorphic"], result["weakest_tests"]) == (False, ["spd-wl", "subgraph-wl"])


@pytest.mark.parametrize(
    ("arguments", "sentence"),
    [
        ([P4, P4], "They are isomorphic"),
        ([P4, P4, "--nodes", "0", "3"], "An isomorphism takes one to the other"),
        ([P4, P4, "--nodes", "0", "1"], "splits node 0 of A and node 1 of B in round 1"),
        ([P4, STAR, "--rounds", "0"], "weakest test that splits them is 1-wl, in round 1"),
        (["decalin"], "split them are spd-wl, in round 1, and subgraph-wl, in round 3."),
        (["three-sun"], "weakest test that splits them is local-2-fwl, in round "),
        (["edges:a-b-c,d-e-f", "--links", *"acaf"], "endpoints ties link 'a'-'c' of A and link"),
        (
            ["edges:a-b-c,d-e-f", "--links", *"acaf"],
            "are marked, in round 1, and 2-fwl, in round 1",
        ),
        ([P4, "--links", *"0231"], "An isomorphism takes one to the other"),
        ([P4, "--links", *"0203", "--test", "marked", "--steps"], "marked splits link 0-2 of A"),
        (["decalin", "--time-limit", "0"], "ran out of time"),
        (["c6-triangles", "--test", "3-wl"], "tuple (0, 1) of A is on 12 tuples of A and 0 of B"),
    ],
)
def test_the_text_gives_the_verdict(cli, arguments, sentence):
    assert sentence in cli("compare", *arguments).out


@pytest.mark.parametrize("name", PAIRS)
def test_named_pairs_come_out_as_the_catalogue_says(cli, name):
    depth = [] if PAIRS[name].centres else ["--rounds", 6]
    for test in TESTS:
        result = cli("compare", name, "--test", test, *depth, "--json").json
        assert result["distinguished"] == (test not in PAIRS[name].tied_by)


def test_the_help_names_every_test(cli):
    listed = "".join(cli("compare", "--help").out.split()).partition("exacttests:")[2]
    listed = listed.partition(".[default")[0].replace("(3-wl)or", ",")
    assert set(listed.split(",")) == set(wl.EXACT_TESTS)


def test_figure_3_splits_the_centres_in_round_1(cli):
    result = cli("compare", "figure-3c", "--json").json
    assert result["round"] == 1
    assert [witness["tree"] for witness in result["witnesses"]] == ["b(g, r)", "b(2*g, 2*r)"]


def test_steps_list_each_signature_and_colour(cli):
    steps = cli("compare", P4, STAR, "--steps", "--json").json["steps"]
    assert [step["counts"] for step in steps] == [[[4], [4]], [[2, 2, 0], [3, 0, 1]]]
    assert [(node["signature"], node["color"]) for node in steps[1]["nodes"][:5]] == [
        ("0, {0}", 0),
        ("0, {2*0}", 1),
        ("0, {2*0}", 1),
        ("0, {0}", 0),
        ("0, {3*0}", 2),
    ]
    assert "The nodes of B: {3*0, 1*2}" in cli("compare", P4, STAR, "--steps").out


@pytest.mark.parametrize(
    ("arguments", "line"),
    [
        (["figure-3b", "--test", "mean"], "B 0 0, {1/3*1, 2/3*2}"),
        (["figure-3b", "--test", "max-merged"], "B 0 {0, 1, 2} 0"),
        (["edges:0-1:x,1-2:y", "edges:0-1:x,1-2:x"], "A 1 0, {[x]0, [y]0}"),
        (
            ["edges:0-1:x,1-2:y", "edges:0-1:x,1-2:x", "--test", "spd-wl"],
            "A 0 0, {d=0:0, d=1[x]:0, d=2:0}",
        ),
        (["c6-triangles", "--test", "2-fwl"], "A 0 0 1 2 2 2 1 0"),
    ],
)
def test_steps_follow_the_test(cli, arguments, line):
    assert line in " ".join(cli("compare", *arguments, "--steps").out.split())


def test_steps_refuse_a_table_too_long_to_read(cli, saved):
    outcome = cli("compare", saved("long", nx.path_graph(101)), P4, "--steps")
    assert (outcome.status, outcome.out) == (2, "") and "at most 100 nodes" in outcome.err


def test_labels_count_when_named_and_stay_text(cli, saved):
    files = saved("a", labelled_path("[red]", "x")), saved("b", labelled_path("x", "x"))
    assert cli("compare", *files, "--json").json["isomorphic"]
    assert '"[red]"' in cli("compare", *files, "--node-attr", "label").out


def test_incoming_only_reaches_the_engine(cli, saved):
    one_speaker = nx.DiGraph([(0, 2), (0, 3)])
    one_speaker.add_node(1)
    files = saved("a", one_speaker), saved("b", nx.DiGraph([(0, 2), (1, 3)]))
    assert cli("compare", *files, "--json").json["distinguished"]
    assert not cli("compare", *files, "--incoming-only", "--json").json["distinguished"]


def test_one_file_may_hold_both_graphs(cli, tmp_path):
    (tmp_path / "pair.g6").write_text("Ch\nCs\n")
    assert cli("compare", tmp_path / "pair.g6", "--json").json["round"] == 1
    assert "holds 2" in cli("compare", tmp_path / "pair.g6", P4).err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["decaline"], "did you mean 'decalin'"),
        ([P4], "not 2 graphs"),
        ([P4, "nowhere.g6"], "nowhere.g6"),
        ([P4, "g6:A!"], "g6:A!"),
        ([P4, STAR, "--test", "2-wl"], "unknown test"),
        ([P4, STAR, "--test", "sum-merged"], "needs a number of rounds"),
        ([P4, STAR, "--rounds", "-1"], "0 or more"),
        ([P4, STAR, "--readout", "min"], "unknown readout"),
        ([P4, STAR, "--nodes", "0", "9"], "no node '9'"),
    ],
)
def test_bad_input_gets_one_line(cli, arguments, cause):
    outcome = cli("compare", *arguments)
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert cause in outcome.err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent.csv"], "there is no file"),
        (["decalin", P4], "give it alone"),
        ([P4, STAR, "--node-attr", "atom"], "has no labels"),
        ([P4, STAR, "--edge-attr", "bond"], "has none"),
    ],
)
def test_a_mistaken_input_is_named(cli, arguments, cause):
    outcome = cli("compare", *arguments)
    assert outcome.status == 2
    assert cause in outcome.err
