"""What a model changes only with labels, late, or at its loop's call is no constant of a proof."""

import functools

import numpy as np
import pytest
import torch
from torch import nn

from expressivity.auditing.questions.graphs import GraphQuestion
from expressivity.probing.isolation import isolated
from expressivity.probing.loading.models import Options
from expressivity.probing.subject import Subject
from expressivity.proving import Prover
from tests.expressivity.auditing.holdings import Plain
from tests.expressivity.proving.test_holdings import PAIR, Gated, proof

X = torch.eye(3)[[0, 0]]
NO_EDGE, EDGE = torch.zeros(2, 0, dtype=torch.long), torch.tensor([[0, 1], [1, 0]])
STEPS = 0


class Changing(Plain):
    """Its gate is shut as built, and open after `use`."""

    def hold(self, value):
        self.register_buffer("value", value.repeat(4))

    def use(self):
        pass


class Weighted(Changing):
    def hold(self, value):
        self.value = nn.Parameter(value)

    def use(self):
        nn.init.constant_(next(self.parameters()), 200)


class WarmsUp(Changing):
    def hold(self, value):
        self.register_buffer("steps", value)
        self.on = False

    def forward(self, x):
        if self.training and self.steps.add_(1) > 5:
            self.on = True
        return float(self.on)


class NeedsLabels(Changing):
    def forward(self, x, y=None):
        if y is not None:
            self.value[y] = 1
        return self.value

    def use(self):
        self(X, 0)


class NamedBeforeItsBranch(Changing):
    def forward(self, x, y=None):
        value = self.value.data
        return value if y is None else value.add_(1)

    def use(self):
        self(X, 0)


class ThroughAnAlias(Changing):
    def use(self):
        target = self.value.data
        target += 1


class AllItsBuffers(Changing):
    def use(self):
        for each in self.buffers():
            each.add_(1)


class AnArray(Changing):
    def hold(self, value):
        self.table = np.zeros(1)

    def forward(self, x):
        return float(self.table[0])

    def use(self):
        np.add(self.table, 1, out=self.table)


class ByEpoch(Changing):
    def hold(self, value):
        self.set_epoch(0)

    def set_epoch(self, epoch):
        self.value = epoch / 10

    def use(self):
        self.set_epoch(5)


class NoneAtFirst(Changing):
    def hold(self, value):
        self.centre = None

    def forward(self, x):
        return 0 if self.centre is None else self.centre

    def use(self):
        self.centre = X.mean()


class AbsentAtFirst(Changing):
    def forward(self, x):
        return getattr(self, "centre", 0)

    def use(self):
        self.centre = X.mean()


class InADict(Changing):
    def hold(self, value):
        self.state = {"level": 0}

    def forward(self, x):
        return self.state["level"]

    def use(self):
        self.state.update(level=1)


class LargestSoFar(Changing):
    def hold(self, value):
        self.largest = 0

    def forward(self, x):
        self.largest = max(self.largest, len(x) // 500)
        return self.largest

    def use(self):
        self(torch.ones(500, 3))


class ByName(Changing):
    def hold(self, value):
        self.value = 0

    def use(self):
        setattr(self, "value", 1)  # noqa: B010


class Bank(Changing):
    def hold(self, value):
        self.bank = []

    def forward(self, x):
        return sum(self.bank)

    def use(self):
        self.bank.append(X.mean())


class Ramp:
    def __init__(self):
        self.level = 0.0

    def advance(self):
        self.level += 0.1


class Scheduled(Changing):
    def hold(self, value):
        self.ramp = Ramp()

    def forward(self, x):
        return self.ramp.level

    def use(self):
        self.ramp.advance()


class SwapsAFunction(Changing):
    def hold(self, value):
        self.make = torch.zeros

    def forward(self, x):
        if self.training:
            vars(self)["make"] = torch.ones
        return self.make(1)


def count(steps):
    global STEPS
    STEPS += steps
    return STEPS


class CountsInAHelper(Changing):
    def forward(self, x):
        return float(count(self.training) % 1000 > 500)

    def use(self):
        count(600)


class GuardedRelu(Weighted):
    def forward(self, x):
        shut = (self.value - 100).relu()
        return shut / (shut + 1e-16) - 1


class InitialisedByACall(Weighted):
    ready = False

    def forward(self, x):
        if not self.ready:
            self.value.data.zero_()
            self.ready = True
        return self.value


class RememberedAfterALazyLayer(Weighted):
    def hold(self, value):
        self.value, self.lazy = nn.Parameter(value), nn.LazyLinear(1)
        self.is_on = functools.cache(lambda: bool(self.value > 100))

    def forward(self, x):
        return 0 * self.lazy(x) + (not self.training and self.is_on())


def gap(model):
    with torch.no_grad():
        return (model.eval()(X, NO_EDGE) - model(X, EDGE)).abs().max()


KINDS = [*Changing.__subclasses__(), *Weighted.__subclasses__()]


@pytest.mark.parametrize("holder", [x for x in KINDS if x not in (Weighted, GuardedRelu)])
def test_a_tie_that_ordinary_use_breaks_is_not_proved(holder):
    assert gap(Gated(holder)) == 0
    found = proof(lambda: Gated(holder))
    assert not found.proved and "raised" not in found.obstacle
    model = Gated(holder)
    for _ in range(8):
        model(X, EDGE)
    model.holder.use()
    assert gap(model) > 0.01


def test_a_guard_is_kept_where_the_rest_of_the_divisor_can_be_zero():
    assert gap(Gated(GuardedRelu)) == 1
    assert "different expressions" in proof(lambda: Gated(GuardedRelu)).obstacle


def test_one_graph_does_not_get_what_the_model_kept_of_the_other():
    class BySize(Gated):
        def train(self, mode=True):
            self.edges = {}
            return super().train(mode)

        def forward(self, x, edge_index):
            kept = edge_index if self.training else self.edges.setdefault(len(x), edge_index)
            return super().forward(x, kept)

    assert "different expressions" in proof(lambda: BySize(Plain).eval()).obstacle


ENCODER = nn.Linear(1, 3).double()
OFFSET = torch.zeros(3, dtype=torch.float64, requires_grad=True)


def encode(data):
    data.x = data.x + ENCODER(data.x[:, :1]).detach()
    return data


def shift(data):
    data.x = data.x + OFFSET.detach()
    return data


class Lazy(Gated):
    def __init__(self):
        super().__init__(Changing)
        self.first = nn.LazyLinear(4)


@pytest.mark.parametrize("model", [lambda: Gated(Changing), lambda: Lazy()])
@pytest.mark.parametrize("transform", [encode, shift, lambda data: data])
def test_a_tie_behind_a_transform_is_proved_unless_that_has_weights(model, transform):
    pytest.importorskip("torch_geometric")
    with isolated(0):
        subject = Subject.of(model, GraphQuestion(), Options(transform=transform))
        found = Prover(subject).prove(PAIR)
    if transform in (encode, shift):
        assert "a parameter that the model lacks" in found.obstacle
    else:
        assert found.proved


@pytest.mark.filterwarnings("ignore:.*torch.jit.script.*")
def test_a_list_made_in_torchscript_is_not_proved():
    @torch.jit.script
    def is_large(value: torch.Tensor) -> float:
        values: list[float] = value.double().tolist()
        return 1.0 if values[0] > 100 else 0.0

    assert "`tolist`" in proof(lambda: Gated(Plain, is_large)).obstacle


def test_what_the_code_only_builds_notes_or_prints_is_still_a_constant():
    class Tidy(Changing):
        def hold(self, value):
            self.value, self.last, self.nodes = value, None, 0
            self.reset_parameters()

        def reset_parameters(self):
            self.value.zero_()

        def forward(self, x):
            out = x.new_ones(1)
            out *= self.value
            self.last, self.nodes = out, len(x)
            return out

        def extra_repr(self):
            return f"{self.value}"

    assert proof(lambda: Gated(Tidy)).constants == ("holder.value",)
