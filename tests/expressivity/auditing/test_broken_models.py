"""A broken model gets a message or a witness, and never a false verdict."""

import networkx as nx
import pytest
import torch

from expressivity import audit
from expressivity.auditing.procedure import audit_verdict
from tests.expressivity.auditing import zoo
from tests.expressivity.auditing.reading import replayed
from wl import InputError


@pytest.mark.parametrize("given_weights", [False, True])
@pytest.mark.parametrize(
    ("model", "message"),
    [
        (zoo.Raises, r"raised RuntimeError: out of luck \(zoo.py, line \d+, in forward\).*itself$"),
        (zoo.DividesByDegree, "NaN or infinity on this graph: node. .* isolated node"),
        (zoo.AlwaysInfinite, "NaN or infinity on every graph"),
        (zoo.RowPerEdge, "wrong shape"),
        (zoo.PoolsWholeBatch, "wrong shape"),
        (zoo.ColumnPerNode, "wrong shape"),
        (zoo.ReturnsIndices, "returned a tuple"),
        (zoo.NeedsPositions, r"takes \(x, edge_index, pos\).*--transform"),
        (zoo.IgnoresInput, "ignores its input"),
        (zoo.AlwaysDropsOut, "random in evaluation mode.*--protocol brec"),
        (zoo.NumpyNoise, "random in evaluation mode"),
        (zoo.PythonNoise, "random in evaluation mode"),
        (zoo.RemembersFirstEdges, "keeps state"),
        (zoo.CountsCalls, "keeps state"),
    ],
)
def test_a_model_that_cannot_be_judged_is_told_why(model, message, given_weights):
    with pytest.raises(InputError, match=message):
        audit(model, given_weights=given_weights)


def test_the_models_own_error_stays_in_the_traceback():
    with pytest.raises(InputError) as caught:
        audit(zoo.Raises)
    assert isinstance(caught.value.__cause__, RuntimeError)


@pytest.mark.parametrize(
    ("model", "kind"),
    [
        ("lstm", "edge order"),
        (zoo.KeepsLastNeighbour, "edge order"),
        (zoo.AssumesSortedEdges, "edge order"),
        (zoo.LeaksNodeIndex, "node order"),
        (zoo.LeaksNodeIndexFaintly, "node order"),
        (zoo.LeaksAtHubsOnly, "node order"),
        (zoo.ReadsFirstNode, "node order"),
        (zoo.NormalisesOverBatch, "batch"),
    ],
)
def test_a_dependence_on_order_is_traced_and_its_code_shows_it(model, kind, capsys):
    report = audit_verdict(model, seed=3)
    witness = report.not_invariant
    assert (report.verdict, witness.kind) == ("not-invariant", kind)
    assert report.missed is report.beyond is None
    if kind != "batch":
        assert nx.is_isomorphic(*witness.graphs, node_match=dict.__eq__)
    exec(witness.code, dict(vars(zoo)))
    assert float(capsys.readouterr().out) == pytest.approx(witness.gap, rel=1e-3)
    assert witness.gap > 1e4 * witness.noise


class LeaksLate(zoo.Sound):
    def forward(self, x, edge_index):
        states = super().forward(x, edge_index)
        return states + states.mean(dim=0) * (torch.arange(len(x)) >= 150)[:, None]


@pytest.mark.parametrize("unit", ["graph", "node"])
def test_a_leak_that_only_a_large_batch_shows_is_not_called_rounding(unit):
    witness = audit_verdict(LeaksLate, unit=unit).not_invariant
    assert witness.kind == "batch" and 140 < len(witness.graphs[1]) <= 150
    assert replayed(witness, LeaksLate=LeaksLate)[0] == pytest.approx(witness.gap)


def test_a_leak_with_no_small_case_is_not_called_rounding():
    class DropsLateArcs(zoo.Sound):
        def forward(self, x, edge_index):
            return super().forward(x, edge_index[:, :1000])

    with pytest.raises(InputError, match="reordering the nodes and graphs of a large call"):
        audit(DropsLateArcs)


def test_magnified_rounding_is_not_called_a_dependence_on_order():
    class Chaotic(zoo.Sound):
        def activate(self, x):
            return (x * 1e13).sin()

    with pytest.raises(InputError, match="numerically unstable"):
        audit(Chaotic)


@pytest.mark.slow
def test_differences_that_are_neither_ties_nor_splits_give_no_verdict():
    class AlmostConstant(zoo.Sound):
        def forward(self, x, edge_index):
            return x.repeat(1, 16)[:, :16] + 2e-13 * super().forward(x, edge_index).tanh()

    with pytest.raises(InputError, match="too near its rounding noise"):
        audit(AlmostConstant)


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("gin0", {}, "did you mean 'gin-0'"),
        ("layer.py", {}, "name the factory too"),
        (zoo.__file__, {}, "the file defines .*Sound, Tanh"),
        (lambda width, aggr: aggr.lower(), {}, "also needs `aggr`"),
        ("no/such/run", {}, "no such run folder"),
        (7, {}, "got int"),
        (lambda width: "gin", {}, "returned a str"),
        (lambda width: 1 / 0, {}, "in_features=3, raised ZeroDivisionError"),
        (torch.nn.Linear(3, 3), {}, "the model raised"),
        ("gin-0", {"rounds": -1}, "rounds must be"),
        ("gin-0", {"rounds": 10**9}, "at most"),
        ("gin-0", {"rounds": 1000}, "at most 32 rounds"),
        ("gin-0", {"edge_features": -1}, "at least 0"),
        ("gin-0", {"transform": 7}, "a transform is a callable"),
        ("gin-0", {"example": nx.path_graph(3), "in_features": 3}, "not both"),
        ("gin-0", {"seed": -1}, "seed must be"),
        ("gin-0", {"in_features": 0}, "at least 1"),
        ("gin-0", {"fold": 1}, "only a run folder"),
    ],
)
def test_a_bad_call_is_refused(model, options, message):
    with pytest.raises(InputError, match=message):
        audit(model, **options)
