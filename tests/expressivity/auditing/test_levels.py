"""Which tests a model exceeds, and which patterns it cannot count."""

import functools

import networkx as nx
import pytest
import torch
from torch_geometric.transforms import AddRandomWalkPE

from expressivity import audit, testing
from expressivity.auditing import hierarchy
from tests.expressivity.auditing import zoo
from tests.expressivity.auditing.reading import cycles, is_pair, replayed, text
from wl import InputError, compare

TESTS = ["1-wl", "spd-wl", "subgraph-wl", "local-2-wl", "local-2-fwl", "2-fwl"]
PATTERNS = [*(f"cycle-{length}" for length in range(3, 9)), "clique-4", "clique-5"]


def copies(graph, pattern):
    shape, nodes = pattern.split("-")
    found = (
        nx.simple_cycles(graph, int(nodes)) if shape == "cycle" else nx.enumerate_all_cliques(graph)
    )
    return sum(len(each) == int(nodes) for each in found)


def checked(report):
    """The tests exceeded and the patterns not counted, once each witness has been tried again."""
    assert [level.test for level in report.levels] == TESTS
    assert [count.pattern for count in report.counts] == PATTERNS
    for level in filter(lambda level: level.exceeded, report.levels):
        assert not compare(*level.witness.graphs, test=level.test, node_attr="label").distinguished
        assert replayed(level.witness)[0] > 1e-6
    for count in filter(lambda count: count.cannot, report.counts):
        first, second = (copies(graph, count.pattern) for graph in count.witness.graphs)
        assert first != second and count.numbers == (first, second)
        assert replayed(count.witness)[0] < 1e-9
    exceeded = [level.test for level in report.levels if level.exceeded]
    return exceeded, [count.pattern for count in report.counts if count.cannot]


def test_a_model_within_1_wl_counts_nothing_and_gets_no_hard_probe(monkeypatch):
    monkeypatch.delattr(hierarchy, "hard_evidence")
    report = audit(zoo.Sound)
    assert checked(report) == ([], PATTERNS)
    as_json = report.to_dict()
    assert as_json["levels"][1] == {
        "test": "spd-wl",
        "exceeded": False,
        "witness": None,
        "refines": ["1-wl"],
    }
    assert as_json["counts"][0]["cannot"] and as_json["counts"][0]["witness"]["graphs"]
    assert all(count["proved"] for count in as_json["counts"])
    assert "These ties are proved for all weights" in text(report)
    assert (report.verdict, report.rule, report.rounds) == ("matches", "1-wl", 2)


@pytest.mark.slow
def test_triangle_counts_exceed_two_tests_and_count_nothing_else(monkeypatch):
    monkeypatch.setattr(testing, "audit", functools.cache(audit))
    report = testing.assert_exceeds_wl(zoo.CountsTriangles)
    assert is_pair(report.beyond, cycles(6), cycles(3, 3)) and report.rule is None
    assert replayed(report.beyond)[0] == pytest.approx(report.beyond.gap)
    assert checked(report) == (TESTS[:3], PATTERNS[1:])
    assert "exceeds 1-wl, spd-wl and subgraph-wl; nothing was found beyond local-2-wl" in text(
        report
    )
    assert "It cannot count 4-cycles: it ties" in text(report)
    check_the_assertions(zoo.CountsTriangles)


def check_the_assertions(triangles):
    """Each passes and fails. They share their audits, since that of a stronger model is dear."""
    testing.assert_matches_wl(zoo.Sound)
    testing.assert_at_least_wl(triangles)
    for assertion, bad, message in (
        (testing.assert_matches_wl, triangles, "2 x triangle"),
        (testing.assert_at_least_wl, zoo.Averages, "path of 3"),
        (testing.assert_exceeds_wl, zoo.Sound, "got matches"),
    ):
        with pytest.raises(AssertionError, match=message):
            assertion(bad)
    for assertion, good, bad, message in (
        (testing.assert_exceeds, "subgraph-wl", "local-2-wl", "that exceeds local-2-wl"),
        (testing.assert_within, "local-2-wl", "spd-wl", "within spd-wl"),
        (testing.assert_counts, "cycle-3", "cycle-4", "that counts cycle-4"),
    ):
        assertion(triangles, good)
        with pytest.raises(AssertionError, match=message):
            assertion(triangles, bad)
        with pytest.raises(AssertionError, match="not-invariant"):
            assertion(zoo.LeaksNodeIndex, good)
        with pytest.raises(InputError, match="unknown"):
            assertion(triangles, "pentagon")


@pytest.mark.slow
def test_a_subgraph_network_counts_cycles_up_to_seven_and_is_credited_with_no_more():
    report = audit(zoo.MarksEachNode)
    assert checked(report) == (TESTS[:2], PATTERNS[5:])
    # It ties larger forests that 5 rounds split, so the report may speak only of what it tried.
    assert report.rule is None
    assert "every equal-sized pair tried" in text(report)
    assert "speaks for these graphs only" in text(report)


@pytest.mark.slow
def test_random_walks_do_not_count_six_cycles():
    walks = AddRandomWalkPE(8, attr_name=None)
    with pytest.raises(AssertionError, match="counts cycle-6"):
        testing.assert_counts(functools.partial(zoo.Sound, rounds=1), "cycle-6", transform=walks)


def test_a_count_says_when_its_tie_is_not_proved():
    class Branches(zoo.Sound):
        def activate(self, x):
            return x.relu() if x.sum() < 1e30 else x

    seen = audit(Branches)
    assert not any(count.proved for count in seen.counts)
    assert "not proved" in text(seen) and "cannot count" not in text(seen)


class LeaksAndCountsTriangles(zoo.CountsTriangles):
    def forward(self, x, edge_index, batch):
        first = torch.arange(len(x)) == torch.searchsorted(batch, batch)
        return super().forward(x, edge_index) * (1 + first[:, None] / 100)


def test_a_model_that_is_not_invariant_has_levels_counts_and_the_size_of_its_violation():
    report = audit(functools.partial(LeaksAndCountsTriangles, rounds=1))
    assert report.verdict == "not-invariant"
    assert report.levels[0].exceeded and not report.levels[-1].exceeded
    assert [count.pattern for count in report.counts if not count.cannot] == ["cycle-3"]
    assert 0 < report.violation.change < report.violation.usual_gap / 5
    assert "the usual gap between two graphs" in text(report)
    witness = report.levels[0].witness
    gap, _ = replayed(witness, factory=functools.partial(LeaksAndCountsTriangles, rounds=1))
    assert gap == pytest.approx(witness.gap, rel=0.1)


def test_a_dependence_on_order_alone_exceeds_nothing():
    assert [level.exceeded for level in audit(zoo.ReadsFirstNode).levels] == [False] * len(TESTS)
