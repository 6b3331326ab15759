"""Audits of nodes, links, and directed and heterogeneous graphs."""

import itertools
import json
from functools import partial
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest
from torch import nn

import gnn
import wl
from expressivity import audit, plot, testing
from expressivity.auditing.atlas import ENTRIES
from expressivity.auditing.comparison import Comparison
from expressivity.auditing.opening import opened, question_for, typed_question_for
from expressivity.auditing.procedure import audit_verdict
from expressivity.auditing.questions.directed import DirectedQuestion
from expressivity.auditing.questions.links import LinkQuestion
from expressivity.auditing.questions.nodes import NodeQuestion
from expressivity.explorer.audits import audit_page
from expressivity.probing.examples import Examples
from expressivity.probing.loading.types import read_types
from tests.expressivity.auditing.question_recipes import QUESTIONS, Recipe, faults, generate

pytest.importorskip("torch_geometric")
from tests.expressivity.auditing import question_zoo as zoo

slow = partial(pytest.param, marks=pytest.mark.slow)
ZOO = "tests.expressivity.auditing.question_zoo"


def printed_gap(witness, capsys, **names):
    exec(witness.code, names)
    return float(capsys.readouterr().out)


def test_gin_0_ties_the_two_ends_of_an_edge():
    report = audit_verdict(zoo.gin_0, unit="node")
    first, second = report.missed.graphs
    assert (report.verdict, report.missed.round, report.missed.proved) == ("weaker", 0, True)
    assert nx.utils.graphs_equal(first, second) and list(first.edges) == [(0, 1)]
    assert sorted(report.missed.at) == [[0], [1]]
    assert "own state apart" in report.advice[0]
    assert "two nodes' colours" in audit_page(report)


@pytest.mark.slow
@pytest.mark.parametrize("model", ["mean-mlp", zoo.sage])
def test_a_run_on_nodes_is_audited_with_its_weights(model, tmp_path):
    graph = nx.path_graph(12)
    options = {"folds": 2, "epochs": 2, "rounds": 1, "features": "degree", "protocol": "paper"}
    if callable(model):
        del options["rounds"]
    gnn.cross_validate(graph, model, node_target=[0, 1] * 6, out=tmp_path / "run", **options)
    factory = model if callable(model) else None
    report = audit_verdict(tmp_path / "run", unit="node", factory=factory)
    assert (report.verdict, report.given_weights, report.missed.round) == ("weaker", True, 1)


def test_an_autoencoder_matches_endpoints_and_cannot_count_common_neighbours(cli, tmp_path):
    picture = tmp_path / "gae.png"
    report = cli("audit", f"{ZOO}:gae", "--unit", "link", "--json", "--plot", picture).json
    assert (report["verdict"], report["rule"], report["rounds"]) == ("matches", "endpoints", 2)
    common, _, distance = report["counts"]
    assert common["proved"] and sorted(common["numbers"]) == [0, 1] and None in distance["numbers"]
    graph = nx.Graph(common["witness"]["graphs"][0]["edges"])
    assert nx.is_isomorphic(graph, nx.disjoint_union(nx.path_graph(3), nx.path_graph(3)))
    assert "sum of their rows" in report["advice"][0] and picture.exists()


def test_the_difference_of_two_rows_ties_links_between_like_nodes(capsys):
    factory = partial(zoo.Decoded, join="difference")
    report = audit_verdict(factory, unit="link")
    labels = dict(report.missed.graphs[0].nodes(data="label"))
    assert (report.verdict, report.missed.proved) == ("weaker", True)
    assert sorted([labels[u], labels[v]] for u, v in report.missed.at) == [[0, 0], [1, 1]]
    assert "product or the sum" in report.advice[0]
    assert printed_gap(report.missed, capsys, factory=factory) < 1e-12


def test_two_rows_side_by_side_depend_on_which_end_comes_first(capsys):
    factory = partial(zoo.Decoded, join="side by side")
    report = audit(factory, unit="link")
    fault = report.not_invariant
    assert (fault.kind, fault.at[0]) == ("endpoint order", fault.at[1][::-1])
    assert printed_gap(fault, capsys, factory=factory) == pytest.approx(fault.gap)
    assert "symmetrically" in str(report) and plot.witnesses(report).texts
    assert "ends are marked" in audit_page(report)


def test_summing_the_common_neighbours_is_stronger_and_counts_them():
    factory = partial(zoo.Decoded, join="common")
    report = testing.assert_counts(factory, "common-neighbours", "adamic-adar", unit="link")
    assert "distances: it ties the links " in str(report)
    assert report.verdict == "stronger" and len(report.beyond.graphs[0]) == 6
    assert [level.test for level in report.levels if level.exceeded] == ["endpoints"]


@pytest.mark.slow
def test_seal_is_given_one_link_at_a_time():
    report = testing.assert_within(
        zoo.Seal, "marked", unit="link", transform=zoo.enclosing_subgraph
    )
    assert (report.verdict, report.rounds) == ("stronger", 2)
    assert [level.test for level in report.levels if level.exceeded] == ["endpoints", "2-fwl"]


@pytest.mark.slow
def test_a_usual_layer_hears_only_the_arcs_in():
    report = audit(zoo.Encoder, directed=True)
    cycle, other = sorted(
        report.missed.graphs, key=lambda graph: max(dict(graph.out_degree).values())
    )
    assert nx.is_isomorphic(cycle, nx.cycle_graph(3, nx.DiGraph))
    assert nx.is_isomorphic(other, nx.DiGraph([(0, 1), (1, 0), (0, 2)]))
    assert (report.behaviour.arcs, report.behaviour.exact, report.missed.proved) == (
        "in",
        True,
        True,
    )
    assert report.rule is None and "DirGNNConv" in report.advice[0]


def test_a_heterogeneous_model_is_tried_on_its_own_relations(capsys):
    example = zoo.library(mirrored=False)
    with pytest.warns(UserWarning, match="do not get updated"):
        factory = zoo.Papers(mirrored=False)
    report = audit(factory, example, unit="node")
    assert (report.verdict, report.directed, report.missed.proved) == ("weaker", True, True)
    assert "`=>` for paper cites paper" in " ".join(report.notes)
    assert "ToUndirected" in report.advice[0] and json.dumps(report.to_dict(), allow_nan=False)
    assert printed_gap(report.missed, capsys, model=factory, example=example) < 1e-12


def test_a_heterogeneous_model_of_links_is_tried_on_the_relation_that_it_scores(capsys):
    example, factory = zoo.to_predict("writes"), lambda: zoo.Recommender("mean")
    report = audit(factory, example, unit="link")
    assert (report.verdict, report.rounds, report.missed.proved) == ("weaker", 2, True)
    labels = dict(report.missed.graphs[0].nodes(data="label"))
    assert [[labels[v] // 2 for v in link] for link in report.missed.at] == [[0, 1], [0, 1]]
    assert "Sum the neighbours" in report.advice[0] and report.counts[0].proved
    assert printed_gap(report.missed, capsys, factory=factory, example=example) < 1e-12


@pytest.mark.slow
@pytest.mark.parametrize("parts", [{"layers": 2}, {"counts": "squares", "relations": "merged"}])
def test_a_heterogeneous_encoder_gets_its_known_verdict_on_links(parts):
    assert faults(Recipe("link", True, "shop", decoder="rows", **parts))[1] == []


@pytest.mark.parametrize(
    ("model", "options", "verdict"),
    [
        (zoo.Encoder, {"unit": "link"}, "matches"),
        (lambda: zoo.typed(), {"example": zoo.library()}, "matches"),
        (zoo.AllPairs, {"unit": "link"}, "matches"),
        slow(
            lambda: zoo.Citations(), {"example": zoo.to_predict("cites"), "unit": "link"}, "matches"
        ),
        slow(zoo.TypedEdges, {"example": zoo.with_edge_features(), "unit": "node"}, "weaker"),
        slow(lambda: zoo.typed("mean"), {"example": zoo.library(), "unit": "node"}, "weaker"),
        slow(zoo.PooledTypes, {"example": zoo.library()}, "matches"),
        slow("gcn", {"unit": "link", "rounds": 2}, "weaker"),
        slow(ENTRIES["gat"], {"unit": "node"}, "weaker"),
        slow(zoo.both_ways, {"directed": True, "unit": "node"}, "matches"),
        slow(zoo.gae, {"directed": True, "unit": "link"}, "weaker"),
        slow(zoo.Undirected, {"directed": True}, "incomparable"),
        slow(zoo.Relational, {"example": zoo.relations(), "unit": "node"}, "weaker"),
    ],
)
def test_models_audit_as_written(model, options, verdict):
    report = audit_verdict(model, **options)
    assert report.verdict == verdict
    assert report.missed is None or report.missed.proved


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (zoo.Pooled, {"unit": "link"}, "all the links of a graph one row.*--unit link meant"),
        (zoo.Pooled, {"unit": "node"}, "one for each node. Is --unit node meant"),
        (zoo.Decoded, {}, "takes --unit link"),
        (zoo.Decoded, {"unit": "node"}, "takes --unit link"),
        ("dcnn", {"unit": "node"}, "--unit node meant"),
        ("gin-0", {"example": zoo.library()}, "no heterogeneous graphs"),
        (zoo.Papers, {"example": zoo.library(), "unit": "link"}, "which relation the model scores"),
        (
            lambda: zoo.Papers(),
            {"example": zoo.to_predict("writes"), "unit": "link"},
            "no rows to one end",
        ),
        (zoo.sage, {"example": zoo.library()}, "wrong kind.*`to_hetero`.*the model raised"),
        (partial(nn.Linear, out_features=2), {"example": zoo.library()}, "`to_hetero`.*told -1"),
        (zoo.PooledTypes, {"example": zoo.library(), "unit": "node"}, "--unit node meant"),
        (zoo.Relational(2), {"example": zoo.library()}, "no `edge_type`"),
        (zoo.OwnName, {"unit": "link"}, "no pairs.*go by the name `edge_label_index`"),
        (zoo.MarkedNodes, {"unit": "link"}, "one link at a time, yet gives a row for each node"),
        (lambda: zoo.typed(), {"unit": "node"}, "give a `HeteroData` as --example"),
        (lambda: zoo.Papers(), {"unit": "link"}, "give a `HeteroData` as --example"),
    ],
)
def test_a_model_of_the_wrong_kind_is_refused(model, options, message):
    with pytest.raises(wl.InputError, match=message):
        audit(model, **options)


@pytest.mark.slow
@pytest.mark.parametrize("question", QUESTIONS)
def test_generated_models_get_their_known_verdicts(question):
    """An incomparable model has both kinds of witness."""
    for verdict in ("matches", "incomparable", "not-invariant"):
        recipe = generate(question, verdict, 1000)
        assert faults(recipe)[1] == [], recipe


@pytest.mark.parametrize("unit", ["graph", "node"])
def test_a_typed_model_that_keeps_its_first_neighbours_is_not_invariant(unit):
    recipe = Recipe(unit, True, "shop", hears="in", leak=("first neighbours", 7))
    assert audit_verdict(recipe, **recipe.options).verdict == "not-invariant"


def test_a_model_that_reads_one_late_place_in_the_call_is_not_invariant(capsys):
    recipe = Recipe("node", True, "papers", layers=1, leak=("node number", 20))
    report = audit_verdict(recipe, **recipe.options)
    fault = report.not_invariant
    assert (report.verdict, fault.kind) == ("not-invariant", "batch")
    assert printed_gap(fault, capsys, factory=recipe, **recipe.options) == pytest.approx(fault.gap)


@pytest.mark.parametrize(
    ("model", "form"),
    [(zoo.Squeezed, "links"), (zoo.MarkedFromZero, "single"), (zoo.OnData, "nodes")],
)
def test_the_first_call_finds_a_link_models_form(model, form):
    with opened(model, unit="link") as subject:
        assert subject.domain.form == form


def test_a_built_in_network_on_pairs_is_held_to_its_layers_on_nodes_too():
    with opened("ppgn", unit="node", rounds=2) as subject:
        depth = subject.domain.depth(subject, higher_order=True)
        assert depth.hops > 2 and not subject.reads_edges
        assert Comparison._rounds_to_hold(SimpleNamespace(subject=subject, depth=depth)) == 2


def test_the_small_probes_are_one_example_of_each_orbit():
    for question, counts in (
        (NodeQuestion(), [20, 90, 544, 5096]),
        (LinkQuestion(), [14, 74, 572]),
    ):
        assert np.bincount(question.small().sizes)[4:][: len(counts)].tolist() == counts
    assert np.bincount(DirectedQuestion().small().sizes)[1:5].tolist() == [1, 3, 16, 218]


@pytest.mark.parametrize("question", [LinkQuestion(2), LinkQuestion(whole=DirectedQuestion())])
def test_no_edge_joins_a_link_that_is_tried(question):
    families = (family(3) for family, _ in question.large_families())
    probes = Examples.join([question.probes(2, 0), *question.hard_probes(), *families])
    assert not wl.links.are_edges(probes.graphs, probes.at).any()
    (graph,) = question.late_pair(2, 1).to_networkx()
    assert not any(x.has_edge(*link) for x in question.steps(graph) for link in x.graph["at"])


@pytest.mark.parametrize(
    ("unit", "example"),
    [
        ("node", None),
        ("link", None),
        ("graph", zoo.library()),
        ("node", zoo.library(False)),
        ("link", zoo.to_predict("writes")),
    ],
)
def test_a_late_pair_is_first_split_in_its_round(unit, example):
    question = (
        typed_question_for(unit, read_types(example)) if example else question_for(unit, False)
    )
    for round, labels in itertools.product(range(1, 5), (1, 2)):
        assert question.first_split(question.late_pair(round, labels)) == round


def test_each_level_on_nodes_refines_those_below_it():
    question = NodeQuestion()
    probes = question.tied_probes(0)
    probes = probes[probes.sizes <= 16]
    classes = {name: question.level_classes(name, probes) for name in question.levels}
    for name, weaker in question.levels.items():
        own = {*zip(probes.owners, classes[name], strict=True)}
        for other in weaker:
            assert len({*zip(probes.owners, classes[name], classes[other], strict=True)}) == len(
                own
            )
    assert classes["2-fwl"].max() > classes["1-wl"].max()


@pytest.mark.parametrize("question", [NodeQuestion(), question_for("node", True)])
def test_cycles_through_a_node_are_those_that_networkx_lists(question):
    nodes = question.small()
    nodes = nodes[nodes.sizes == 4]
    graphs = nodes.to_networkx()
    expected = [
        sum(len(cycle) == 3 and node in cycle for cycle in nx.simple_cycles(graphs[owner]))
        for owner, (node,) in zip(nodes.owners, nodes.places, strict=True)
    ]
    assert question.count("cycle-3", nodes).tolist() == expected and max(expected) >= 3


def test_typed_probes_keep_to_the_examples_relations_and_mirrors():
    question = typed_question_for("graph", read_types(zoo.library()))
    probes = question.probes(2, 0)
    graphs = probes.to_networkx()
    allowed = {0: ("author", "paper", 2), 1: ("paper", "paper", 1), 2: ("paper", "author", 0)}
    for graph in [*graphs, *question.background().to_networkx(), *question.steps(graphs[-9])]:
        kind = {v: ("author", "paper")[label // 2] for v, label in graph.nodes(data="label")}
        for u, v, relation in graph.edges(data="label", default=0):
            assert (kind[u], kind[v], graph.edges[v, u].get("label", 0)) == allowed[relation]
