"""Faults that only a pattern, a high degree, many nodes or an edge label shows."""

import networkx as nx
import pytest

from expressivity import audit, plot
from expressivity.auditing.procedure import audit_verdict
from tests.expressivity.auditing import pyg_zoo, zoo
from tests.expressivity.auditing.reading import (
    cycles,
    is_pair,
    labels,
    marked,
    replayed,
    text,
    union,
)
from wl import InputError


@pytest.mark.slow
def test_counting_five_cliques_is_stronger():
    report = audit(zoo.CountsFiveCliques)
    assert report.verdict == "stronger"
    cliques = union(nx.complete_graph(5), nx.complete_graph(5))
    assert is_pair(report.beyond, cliques, nx.circulant_graph(10, [1, 2]))
    assert [count.pattern for count in report.counts if not count.cannot] == ["clique-5"]
    assert all(level.exceeded for level in report.levels)


def test_edge_features_that_are_only_added_lose_which_neighbour_they_lead_to():
    def square(*bonds):
        graph = marked(nx.cycle_graph(4), 2, 3)
        graph.add_weighted_edges_from(((n, (n + 1) % 4, x) for n, x in enumerate(bonds)), "label")
        return graph

    report = audit(zoo.AddsEdgeFeatures, edge_features=2)
    assert (report.verdict, report.missed.proved) == ("weaker", True)
    assert is_pair(report.missed, square(0, 1, 0, 1), square(1, 0, 1, 0))
    assert "1 round of 1-WL with edge labels" in text(report)
    assert "0-1 0=3 1=2 2-3" in text(report)
    graphs = report.to_dict()["missed"]["graphs"]
    assert [each["edge_labels"] for each in graphs] == [[0, 1, 1, 0], [1, 0, 0, 1]]
    drawn = [each.get_text() for each in plot.witnesses(report).texts]
    assert (drawn.count("0"), drawn.count("1")) == (4, 4)

    gap, names = replayed(report.missed)
    assert gap < 1e-12
    nodes, edges, _ = names["a"]
    plain = names["output"]((nodes, edges, [0, 0, 0, 0]))
    assert (plain - names["output"](names["a"])).abs().max() > 1e-6


def test_without_edge_labels_the_report_says_that_none_were_tried():
    report = audit_verdict(zoo.AddsEdgeFeatures)
    assert report.verdict == "matches"
    assert "edge labels were not tried" in text(report)
    assert "with edge labels" not in text(report)


@pytest.mark.slow
def test_sort_pooling_loses_the_eleventh_node():
    report = audit_verdict(pyg_zoo.SortPool)
    assert report.verdict == "weaker"
    nodes = nx.empty_graph(21)
    assert is_pair(report.missed, marked(nodes, *range(10)), marked(nodes, *range(11)))


def test_a_limit_on_the_nodes_depends_on_their_order():
    witness = audit_verdict(pyg_zoo.Truncates).not_invariant
    assert witness.kind == "node order"
    assert [labels(each).index(1) for each in witness.graphs] == [0, 32]
    assert is_pair(witness, *[marked(nx.empty_graph(33), 0)] * 2)


@pytest.mark.slow
def test_a_limit_on_the_neighbours_depends_on_their_order():
    witness = audit_verdict(zoo.HearsTenNeighbours).not_invariant
    assert witness.kind == "edge order"
    assert is_pair(witness, *[marked(nx.star_graph(11), 1)] * 2)
    assert replayed(witness)[0] == pytest.approx(witness.gap)


@pytest.mark.slow
def test_a_clamped_degree_is_found_at_its_cap():
    report = audit_verdict(zoo.CountsToTwelve)
    assert report.verdict == "weaker"
    stars = (union(*map(nx.star_graph, leaves)) for leaves in ((12, 14), (13, 13)))
    assert is_pair(report.missed, *stars)
    coverage = report.coverage
    assert coverage.largest_size >= 128 and coverage.largest_degree >= 64
    assert (
        f"up to {coverage.largest_size} nodes and degrees up to {coverage.largest_degree}"
    ) in text(report)


def test_probes_that_a_model_cannot_take_are_skipped_with_a_note():
    report = audit_verdict(zoo.KnowsDegreesUpTo)
    assert report.verdict == "matches" and report.coverage.largest_degree <= 20
    assert "were skipped: the model raised IndexError" in text(report)


@pytest.mark.slow
def test_probes_that_cost_too_much_are_skipped_with_a_note():
    class Quartic(zoo.Sound):
        def forward(self, x, edge_index, batch):
            x.new_empty(int(batch.bincount().max()) ** 4, dtype=bool)
            return super().forward(x, edge_index)

    report = audit_verdict(Quartic)
    assert report.verdict == "matches" and report.coverage.largest_size < 100
    assert "were skipped: they would cost the model too much" in text(report)


def test_pooling_over_edges_is_not_said_to_behave_as_one_round():
    report = audit(zoo.PoolsEdges)
    assert (report.verdict, report.rounds, report.behaviour) == ("matches", 1, None)
    assert is_pair(report.early, nx.path_graph(5), union(cycles(3), nx.path_graph(2)))
    assert "also splits path of 5 from triangle + edge, which takes 1-WL 2 rounds" in text(report)


@pytest.mark.slow
def test_layers_of_two_hops_are_stronger_when_held_to_their_number():
    report = audit(zoo.TwoHopsALayer)
    assert (report.verdict, report.rounds) == ("incomparable", 4)
    assert "Held to 2 rounds, it is `stronger`" in text(report)
    assert "reads several hops at once" in text(report) and "clipping" not in text(report)
    assert audit_verdict(zoo.TwoHopsALayer, rounds=2).verdict == "stronger"


def test_a_model_that_raises_is_shown_the_smallest_graph():
    with pytest.raises(InputError) as caught:
        audit(pyg_zoo.median)
    for part in (
        "raised IndexError",
        "smallest graph found on which it does: edge + node.",
        "It was given x float64 [3, 3], edge_index int64 [2, 2]",
        "--transform",
    ):
        assert part in str(caught.value)


def test_top_k_pooling_fails_on_two_edges():
    witness = audit_verdict(pyg_zoo.SAGPool).not_invariant
    assert is_pair(witness, *[nx.Graph([(0, 1), (2, 3)])] * 2)
