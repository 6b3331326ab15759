"""However a model holds a weight, the draws reach it and no proof takes it for a constant."""

import threading
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import numpy as np
import pytest
import torch
from torch import nn

from expressivity.auditing.opening import opened
from expressivity.auditing.questions.graphs import GraphQuestion
from expressivity.probing.examples import Examples
from expressivity.probing.isolation import isolated
from expressivity.probing.subject import Subject
from expressivity.proving import Prover
from expressivity.search.attack import attack
from expressivity.search.trials import is_split
from tests.expressivity.auditing.holdings import HOLDERS, Plain
from wl import InputError

PAIR = Examples.of([nx.empty_graph(2), nx.path_graph(2)])
GLOBAL = torch.zeros(1)
PROGRESS = {"steps": 0}


class Gated(nn.Module):
    """It hears the edges only through a gate, which starts at zero."""

    def __init__(self, holder, gate=lambda value: value):
        super().__init__()
        self.holder, self.gate, self.first = holder(0.0), gate, nn.Linear(3, 4)

    def forward(self, x, edge_index):
        degrees = torch.bincount(edge_index[1], minlength=len(x))[:, None]
        return self.first(x).tanh() + self.gate(self.holder(x)) * degrees


def proof(model):
    with isolated(0):
        return Prover(Subject.of(model, GraphQuestion())).prove(PAIR)


@pytest.mark.parametrize("built", [False, True])
@pytest.mark.parametrize("holder", HOLDERS.values())
def test_the_draws_and_the_prover_reach_the_weight(holder, built):
    with opened(Gated(holder) if built else lambda: Gated(holder), in_features=3) as subject:
        assert is_split(subject, PAIR, 4)
        assert "different expressions" in Prover(subject).prove(PAIR).obstacle


def test_a_cache_is_found_behind_a_gate_that_starts_shut():
    with opened(
        lambda: Gated(HOLDERS["CachedOnce"], lambda value: (value.abs() - 0.5).relu())
    ) as subject:
        assert is_split(subject, PAIR, 16)


class Whole(Plain):
    def hold(self, value):
        self.value = nn.Parameter(value.long(), requires_grad=False)


class WholeAsAList(Whole):
    def forward(self, x):
        return self.value.tolist()[0]


class Complex(Plain):
    def hold(self, value):
        self.value = nn.Parameter(value.cfloat())

    def forward(self, x):
        return self.value.real


class Sparse(Plain):
    def hold(self, value):
        self.value = nn.Parameter((value + 1).to_sparse())

    def forward(self, x):
        return self.value.to_dense() - 1


class Unregistered(Plain):
    def hold(self, value):
        self.value = value.requires_grad_()


class DataOfAStray(Plain):
    def hold(self, value):
        self.strays = [nn.Parameter(value)]
        self.value = self.strays[0].data


class Global(Plain):
    def forward(self, x):
        return GLOBAL


class SharedWithNumpy(Plain):
    def hold(self, value):
        self.value = nn.Parameter(value)
        self.array = self.value.detach().numpy()

    def forward(self, x):
        return float(self.array[0] > 100)


class InAPool(Plain):
    def forward(self, x):
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(lambda: float(self.value > 100)).result()


class InAThread(Plain):
    def forward(self, x):
        out = x.new_zeros(1)
        thread = threading.Thread(target=lambda: out.add_(self.value.detach() > 100))
        thread.start()
        thread.join()
        return out


class WarmsUp(Plain):
    steps = 0

    def forward(self, x):
        self.steps += self.training
        return float(self.steps > 1000)


class WarmsUpInAList(Plain):
    def hold(self, value):
        self.history = []

    def forward(self, x):
        self.history += [1] * self.training
        return float(len(self.history) > 1000)


class UpdatesRarely(Plain):
    def hold(self, value):
        self.register_buffer("value", value.repeat(4))
        self.register_buffer("steps", torch.zeros((), dtype=torch.long))

    def forward(self, x):
        if self.training and self.steps.add_(1) > 1000:
            self.value.add_(1)
        return self.value


class RunningMaximum(Plain):
    """No probe is large enough to move it."""

    def hold(self, value):
        self.register_buffer("largest", value.repeat(4) + 100)

    def forward(self, x):
        if self.training:
            self.largest.data.clamp_(min=x.max().item())
        return self.largest - 100


class LooseStatistic(Plain):
    def hold(self, value):
        self.value = value.repeat(4)

    def forward(self, x):
        if self.training:
            self.value = 0.9 * self.value + x.mean()
        return self.value


class StatisticInNumpy(Plain):
    def hold(self, value):
        self.array = np.zeros(1)

    def forward(self, x):
        self.array += self.training
        return float(self.array[0] > 1000)


class SwitchSetInTraining(Plain):
    def hold(self, value):
        self.value, self.on = nn.Parameter(value), False

    def forward(self, x):
        if self.training:
            self.on = bool(self.value > 100)
        return float(self.on)


class SwitchInADict(Plain):
    def hold(self, value):
        self.value, self.flags = nn.Parameter(value), {"on": False}

    def forward(self, x):
        if self.training:
            self.flags["on"] = self.value.detach().tolist()[0] > 100
        return float(self.flags["on"])


class WarmsUpInAGlobal(Plain):
    def forward(self, x):
        PROGRESS["steps"] += self.training
        return float(PROGRESS["steps"] > 10**6)


class WarmsUpInItsClass(Plain):
    steps_in_training = 0

    def forward(self, x):
        type(self).steps_in_training += self.training
        return float(self.steps_in_training > 10**6)


class SplitsByAWeight(Plain):
    def forward(self, x):
        return float(len(x.tensor_split((self.value > 100).long())[0]))


class SwitchSetOnEval(SwitchSetInTraining):
    def train(self, mode=True):
        self.on = bool(self.value > 100)
        return super().train(mode)


class SwitchCachedOnce(Plain):
    on = None

    def forward(self, x):
        if self.on is None:
            self.on = bool(self.value > 100)
        return float(self.on)


class SetByABackwardHook(Plain):
    def hold(self, value):
        self.value = nn.Parameter(value)
        self.register_buffer("seen", torch.zeros(4))

    def forward(self, x):
        out = self.seen + 0 * self.value
        if out.requires_grad:
            out.register_hook(lambda gradient: self.seen.add_(gradient.abs()) * 0)
        return out


class MadeInTraining(Plain):
    def hold(self, value):
        self.value = None

    def forward(self, x):
        if self.training and self.value is None:
            self.value = nn.Parameter(torch.zeros(1))
        return 0 if self.value is None else self.value


class MadeForSmallGraphs(Plain):
    def hold(self, value):
        self.by_size = nn.ParameterDict()

    def forward(self, x):
        if len(x) == 2 and "2" not in self.by_size:
            self.by_size["2"] = nn.Parameter(torch.zeros(1))
        return self.by_size["2"].data if len(x) == 2 else 0


class ZeroOverZero(Plain):
    def forward(self, x):
        share = (1 + self.value).relu() / (1 + self.value).relu()
        return (share != share).to(x)


class StatisticMadeInTraining(Plain):
    mean = None

    def forward(self, x):
        if self.training:
            self.mean = x.mean()
        return 0 if self.mean is None else self.mean


class Negated(Plain):
    def forward(self, x):
        return (torch._neg_view(self.value) < -100).to(x)


class IndexInAList(Plain):
    def forward(self, x):
        return x.new_tensor([0, 0, 1])[[(self.value[0] > 100).long() * 2] * 4 + [0] * 40][:4]


UNPROVABLE = [
    kind
    for name, kind in list(globals().items())
    if isinstance(kind, type) and issubclass(kind, Plain) and name not in HOLDERS
]


@pytest.mark.parametrize("built", [False, True])
@pytest.mark.parametrize("holder", UNPROVABLE)
def test_a_tie_that_rests_on_what_can_change_is_not_proved(holder, built):
    """Each ties the pair as it is built."""
    found = proof(Gated(holder) if built else lambda: Gated(holder))
    assert not found.proved and "raised" not in found.obstacle


class Fixed(Plain):
    def hold(self, value):
        self.register_buffer("value", value)
        self.norm = nn.BatchNorm1d(3)

    def forward(self, x):
        self.nodes, self.last = len(x), self.norm(x)
        return self.value * self.last.sum()


def test_a_model_that_computes_something_else_in_its_own_dtype_is_not_proved():
    class Narrow(Plain):
        def forward(self, x):
            return self.value * (x.dtype == torch.float32)

    with opened(lambda: Gated(Narrow)) as subject:
        assert "in its own dtype" in Prover(subject).prove(PAIR).obstacle


def test_a_proof_names_its_constants():
    found = proof(lambda: Gated(Fixed))
    assert (found.proved, found.constants) == (True, ("holder.value",))
    assert "`holder.value`" in str(found)


def test_a_weight_that_our_build_cannot_follow_gives_no_verdict():
    class Aliased(SharedWithNumpy):
        def forward(self, x):
            return float(self.array[0])

    with (
        pytest.raises(InputError, match="does not follow its weights"),
        opened(lambda: Gated(Aliased)),
    ):
        pass


def test_a_module_that_is_read_through_a_global_gives_no_verdict(monkeypatch):
    model = Gated(Plain, lambda _: GLOBAL)
    monkeypatch.setitem(globals(), "GLOBAL", model.holder.value)
    with (
        pytest.raises(InputError, match="still reads the original's `holder"),
        opened(model),
    ):
        pass


def test_a_factory_that_hands_out_one_module_does_not_get_it_changed():
    model = Gated(Plain)
    with opened(lambda: model) as subject:
        assert is_split(subject, PAIR, 1)
    assert (model.holder.value.item(), model.holder.value.dtype) == (0, torch.float32)


def test_training_opens_a_gap_that_is_too_faint_for_any_draw():
    class Chain(Plain):
        def hold(self, value):
            self.value = nn.Parameter(torch.full([20, 20], 0.01))

        def forward(self, x):
            return (self.value.sum() / 1.5 - 68).exp()

    with opened(lambda: Gated(Chain)) as subject:
        assert not is_split(subject, PAIR, 4)
        assert attack(subject, PAIR)
        subject.draw_numbered(subject.draws(1)[-1])
        assert subject.measure(PAIR).splits(0, 1)


def test_training_does_not_open_a_true_tie():
    with opened(lambda: Gated(Fixed)) as subject:
        assert not attack(subject, PAIR)


@pytest.mark.parametrize("sign", [-1, 1])
def test_four_draws_give_a_gate_both_signs(sign):
    for seed in range(4):
        with opened(lambda: Gated(Plain, lambda x: (sign * x).relu()), seed=seed) as subject:
            assert is_split(subject, PAIR, 4)
