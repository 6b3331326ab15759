"""Ties that must be proved, and ties that only look as if they held for all weights."""

import copy

import networkx as nx
import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional as F

from expressivity.auditing.procedure import audit_verdict
from expressivity.auditing.questions.graphs import GraphQuestion
from expressivity.probing.batches import one_hot_batch
from expressivity.probing.examples import Examples
from expressivity.probing.isolation import isolated
from expressivity.probing.loading.models import Options
from expressivity.probing.subject import Subject
from expressivity.proving import Prover
from gnn.models.calling import GraphOutput
from tests.expressivity.auditing.reading import marked

PATH, TRIANGLE = nx.path_graph(3), nx.cycle_graph(3)
DIFFERENT = "different expressions"
STRAY = nn.Parameter(torch.zeros((), dtype=torch.float64))


class Layer(nn.Module):
    """`update(h, total, degree)` sees a node's state, and the sum and number of its neighbours'."""

    def __init__(self, update):
        super().__init__()
        self.update = update
        self.first, self.last = nn.Linear(2, 4), nn.Linear(4, 4)

    def forward(self, x, edge_index):
        h, (sources, destinations) = self.first(x), edge_index
        total = torch.zeros_like(h).index_add_(0, destinations, h[sources])
        degree = torch.bincount(destinations, minlength=len(x)).double()[:, None]
        return self.last(self.update(h, total, degree)).tanh()


def prove(model, pair=(PATH, TRIANGLE)):
    with isolated(0):
        module = model if isinstance(model, nn.Module) else Layer(model)
        subject = Subject.of(module, GraphQuestion(), Options(in_features=2))
        return Prover(subject).prove(Examples.of(pair))


def on_the_mean(function):
    return lambda h, total, degree: function(total / degree)


def on_the_sum(function):
    return lambda h, total, degree: function(total)


FUNCTIONS = {
    "gelu": F.gelu,
    "in place": lambda x: F.leaky_relu(x.clone(), 0.1, inplace=True).clamp_(-1, 1),
    "a ReLU by hand": lambda x: x * (x > 0) + torch.where(x < 0, x, 0.0) + (~(x > 1)).double(),
    "rounding": lambda x: x.round() + x.long() + x.half().double() + x // 2,
    "norms": lambda x: F.normalize(F.layer_norm(x, [4])),
    "attention": lambda x: F.scaled_dot_product_attention(x[None], x[None], x[None])[0],
    "a guard against NaN": lambda x: x.relu().nan_to_num(),
    "a masked softmax": lambda x: x.masked_fill(torch.arange(4) == 0, -torch.inf).softmax(1),
    "extremes": lambda x: x.max(dim=1, keepdim=True).values + x.t().amin(1) + x.max(),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_any_function_of_a_mean_ties_and_none_of_a_sum_is_said_to(name):
    proof = prove(on_the_mean(FUNCTIONS[name]))
    assert proof.proved and 0 < proof.chance <= 1e-12 and proof.guard is None
    assert f"below {proof.chance:.0e}" in str(proof)
    assert DIFFERENT in prove(on_the_sum(FUNCTIONS[name])).obstacle


def swallowed_by_a_feature(h, total, degree):
    return total / degree * (torch.ones_like(degree) + 1e-20 * degree)


def rare_branch(h, total, degree):
    return total if total.abs().max() > 1e6 else total / degree


def catches_everything(h, total, degree):
    try:
        return rare_branch(h, total, degree)
    except Exception:
        return total / degree


def through_a_view(h, total, degree):
    out = torch.ones(len(h), 4)
    row = out[:, :1]
    row += 1e-30 * total[:, :1]
    return out


def into_whole_numbers(h, total, degree):
    counts = torch.zeros(len(h), 4, dtype=torch.long)
    counts[:] = total / 1e6
    return h + counts


def by_the_largest(h, total, degree):
    return h.gather(1, (h + 1e-30 * total).max(dim=1, keepdim=True).indices) + h


def zero_over_zero(h, total, degree):
    weight = (h + 1e6 * degree).relu()
    return h * (weight / weight).nan_to_num()


# Under usual weights each ties the path with the triangle, and in exact arithmetic none does.
TEMPTING = {
    "a tiny nonlinearity": (lambda h, s, d: s / d + 1e-30 * s.tanh(), DIFFERENT),
    "a nearly straight one": (lambda h, s, d: (1e-9 * s).sin() / d / 1e-9, DIFFERENT),
    "a tiny constant in a sum": (lambda h, s, d: (s + 1e-16) / d, DIFFERENT),
    "a tiny multiple of the degree": (lambda h, s, d: h / (1 + h * h + 1e-16 * d), DIFFERENT),
    "a term lost before any weight": (swallowed_by_a_feature, DIFFERENT),
    "a far kink": (lambda h, s, d: s / d + (s - 1e6).relu(), DIFFERENT),
    "a rare choice": (lambda h, s, d: torch.where(s > 1e6, s, s / d), DIFFERENT),
    "a rare mask": (lambda h, s, d: (s / d).masked_fill(s > 1e6, 0), DIFFERENT),
    "a saturating clamp": (lambda h, s, d: (s + 1e6).clamp(max=1) + h, DIFFERENT),
    "clamps with other bounds": (lambda h, s, d: h.clamp(max=1e6 * d), DIFFERENT),
    "a bound that is a number": (lambda h, s, d: h.clamp(max=1e6 * d.sum().item()), DIFFERENT),
    "a saturating tanh": (lambda h, s, d: (s + 1e3).tanh() + h, DIFFERENT),
    "rounding to zero": (lambda h, s, d: h + (s / 1e6).round(), DIFFERENT),
    "a cast to whole numbers": (lambda h, s, d: h + (s / 1e6).long(), DIFFERENT),
    "a cast that underflows": (lambda h, s, d: h + (s / 1e12).half().double() / d, DIFFERENT),
    "a sum of truths": (lambda h, s, d: h + ((h > 1e6) + (h > 1e6) * (d > 1)) / d, DIFFERENT),
    "a write through a view": (through_a_view, DIFFERENT),
    "a write into whole numbers": (into_whole_numbers, "`copy_ into torch.int64`"),
    "a rare branch": (rare_branch, "branches"),
    "a branch whose error is caught": (catches_everything, "branches"),
    "a Python number": (lambda h, s, d: h + max(float(s.sum()), 1e6), "Python number"),
    "a test of equality": (lambda h, s, d: h * torch.equal(s, s.clamp(max=1e6)), "`equal`"),
    "the largest truth": (lambda h, s, d: h + (s > 1e6).max(), "`max`"),
    "a choice of entries": (lambda h, s, d: h + s[s > 1e6].sum(), "`index`"),
    "an index": (by_the_largest, "`gather`"),
    "a sort": (lambda h, s, d: h + (s / 1e30).sort().values, "`sort`"),
    "zero times NaN": (lambda h, s, d: (h + 0 * (s + 1e6).log()).nan_to_num(), "`nan_to_num`"),
    "zero over zero": (zero_over_zero, "`nan_to_num`"),
    "a stray parameter": (lambda h, s, d: h + s * nn.Parameter(torch.zeros(())), "not among"),
    "a list": (lambda h, s, d: h + (torch.tensor(s.tolist()) > 1e6), "`tolist`"),
    "an array": (lambda h, s, d: h + torch.from_numpy(s.detach().numpy() > 1e6), "`numpy`"),
    "a NumPy function": (lambda h, s, d: h + (np.asarray(s) > 1e6).any(), "`__array__`"),
    "a list of tensors": (lambda h, s, d: h + (torch.tensor([s.sum()]) > 1e6), "`tensor`"),
    "text": (lambda h, s, d: h + (float(f"{s.sum()}") > 1e6), "`__format__`"),
    "a copy": (lambda h, s, d: h + (copy.deepcopy(s) > 1e6), "not supported"),
    "a complex number": (lambda h, s, d: h + (s.cdouble().real > 1e6), "complex"),
    "a complex product": (lambda h, s, d: h + ((s * 1j).imag > 1e6), "complex"),
    "bits as a number": (lambda h, s, d: h + (s / 1e6).long().view(s.dtype), "bit pattern"),
    "a stray parameter's data": (lambda h, s, d: h + s * STRAY.data, "not among"),
    "a number as an argument": (lambda h, s, d: h + (torch.full([], s.sum()) > 1e6), "number"),
    "an old constructor": (lambda h, s, d: h + (torch.DoubleTensor([s.sum()]) > 1e6), "number"),
    "the bits": (lambda h, s, d: h + (s.view(torch.int64) == 0), "bit pattern"),
}


@pytest.mark.parametrize("name", TEMPTING)
def test_a_tie_that_other_weights_would_break_is_not_proved(name):
    update, reason = TEMPTING[name]
    with isolated(0), torch.no_grad():
        batch = one_hot_batch(Examples.of([PATH, TRIANGLE]).graphs, 2)
        path, triangle = GraphOutput(Layer(update))(batch)
    assert (path - triangle).abs().max() < 1e-14
    proof = prove(update)
    assert not proof.proved and proof.chance is None
    assert reason in proof.obstacle and proof.obstacle in str(proof)


@pytest.mark.parametrize("degree_first", [False, True])
def test_a_guard_counts_as_zero_in_a_divisor_and_the_proof_says_so(degree_first):
    def guarded(guard):
        if degree_first:
            return lambda h, total, degree: total / (degree + guard)
        return lambda h, total, degree: total * h.exp() / (degree * h.exp() + guard)

    proof = prove(guarded(1e-14))
    assert proof.proved and proof.guard == 1e-14 and "1e-14" in str(proof)
    assert not prove(guarded(1e-11)).proved


def test_a_maximum_is_a_function_of_the_set_and_no_sum_over_it():
    class Largest(nn.Module):
        def __init__(self):
            super().__init__()
            self.weight = nn.Parameter(torch.ones(2, 3))

        def forward(self, x, edge_index):
            h, (sources, destinations) = x @ self.weight, edge_index
            index = destinations[:, None].expand(-1, 3)
            return (0 * h).scatter_reduce(0, index, h[sources], "amax", include_self=False)

    assert prove(Largest()).proved
    # Four nodes hear {A, B}, {A, B}, {A} and {B}, or {A, B} each.
    assert not prove(
        Largest(), [marked(x(4), 2, 3) for x in (nx.path_graph, nx.cycle_graph)]
    ).proved


def test_frozen_parameters_and_running_statistics_are_weights_and_the_model_is_unchanged():
    class Normalised(Layer):
        def forward(self, x, edge_index):
            return super().forward(x, edge_index) + self.norm(x.new_zeros(2, 4))[0] * len(
                edge_index.T
            )

    model = Normalised(lambda h, total, degree: h)
    model.norm = nn.BatchNorm1d(4, affine=False)  # keeps zeros, until its running mean moves
    before = copy.deepcopy(model.state_dict())
    assert DIFFERENT in prove(model).obstacle
    torch.testing.assert_close(model.state_dict(), before)

    frozen = Layer(lambda h, total, degree: total)
    frozen.first.requires_grad_(False).weight.zero_()
    frozen.first.bias.zero_()
    assert DIFFERENT in prove(frozen).obstacle


@pytest.mark.slow
@pytest.mark.parametrize("name", ["a tiny nonlinearity", "a rare branch"])
def test_an_audit_reports_a_tempting_tie_as_evidence(name):
    update, reason = TEMPTING[name]
    model = Layer(lambda h, total, degree: h + update(h, total, degree.clamp(min=1)))
    report = audit_verdict(model)
    assert not report.missed.proved and reason in report.missed.proof.obstacle
    assert "It is not proved for all weights" in " ".join(str(report).split())


@pytest.mark.parametrize(("model", "proved"), [("gin-eps", False), ("gin-0", True)])
def test_a_tie_of_the_given_weights_is_proved_only_if_all_weights_have_it(cli, model, proved):
    """A new `gin-eps` has eps = 0, and so ties what `gin-0` ties."""
    missed = cli("audit", model, "--rounds", 1, "--given-weights", "--json").json["missed"]
    assert missed["proved"] is proved


def test_uninitialised_memory_holds_no_elements_of_earlier_tensors():
    def update(h, total, degree):
        for _ in range(8):
            h = h + 1
            out = h.new_empty(h.shape)
            out.index_copy_(0, torch.arange(len(h)), h)
        return out

    assert prove(update).proved


def test_a_model_that_raises_is_not_proved():
    def update(h, total, degree):
        raise KeyError("no such thing")

    assert "KeyError('no such thing')" in prove(update).obstacle
