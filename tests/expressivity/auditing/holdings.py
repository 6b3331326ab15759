"""The ways in which ordinary code holds a weight. Each module returns one number that can learn."""

import torch
from torch import nn
from torch.nn.utils import parametrize

# Where the weight starts, and the gate that it gives. The later ones are open only near the start.
GATES = {
    "zero": (0.0, lambda weight: weight),
    "negative": (-1.0, lambda weight: (-weight).relu()),
    "large": (8.0, lambda weight: (weight - 4).relu()),
    "shut": (0.5, lambda weight: (-weight).relu()),
}


class Plain(nn.Module):
    def __init__(self, start):
        super().__init__()
        self.hold(torch.full([1], start))

    def hold(self, value):
        self.value = nn.Parameter(value)

    def forward(self, x):
        return self.value


class Cast(Plain):
    def hold(self, value):
        self.value = nn.Parameter(value).float()


class View(Plain):
    def hold(self, value):
        self.all = nn.Parameter(value.repeat(3))
        self.value = self.all[1]


class ViewInAList(Plain):
    def hold(self, value):
        self.all = nn.Parameter(value.repeat(2))
        self.parts = {"own": [self.all.data[1:]]}

    def forward(self, x):
        return self.parts["own"][0]


class Tied(Plain):
    def hold(self, value):
        self.owner, self.user = nn.Identity(), nn.Identity()
        self.owner.value = self.user.value = nn.Parameter(value)

    def forward(self, x):
        return self.user.value


class Closure(Plain):
    def hold(self, value):
        self.value = nn.Parameter(value)
        self.get = lambda: self.value

    def forward(self, x):
        return self.get()


class Hook(Plain):
    def hold(self, value):
        self.value = weight = nn.Parameter(value)
        self.zero = nn.Identity()
        self.zero.register_forward_hook(lambda _, __, output: output + weight)

    def forward(self, x):
        return self.zero(x.new_zeros(1))


class Parametrised(Plain):
    def hold(self, value):
        self.value = nn.Parameter(value)
        parametrize.register_parametrization(self, "value", nn.Identity())


class Late(Plain):
    def hold(self, value):
        self.start, self.value = float(value), None

    def forward(self, x):
        if self.value is None:
            self.value = nn.Parameter(torch.full([1], self.start))
        return self.value


class CachedOnce(Plain):
    kept = None

    def forward(self, x):
        if self.training:
            return self.value
        if self.kept is None:
            self.kept = self.value.detach().clone()
        return self.kept


class CachedUntilTrainMode(CachedOnce):
    def train(self, mode=True):
        if mode:
            self.kept = None
        return super().train(mode)


class CachedUntilTrainingCall(CachedOnce):
    def forward(self, x):
        if self.training:
            self.kept = None
        return super().forward(x)


class FusedOnEval(Plain):
    def train(self, mode=True):
        self.fused = None if mode else self.value.detach() * 1
        return super().train(mode)

    def forward(self, x):
        return self.value if self.training else self.fused


class RunningStatistic(Plain):
    """The gate is shut until training has moved the statistic."""

    def hold(self, value):
        self.value = nn.Parameter(value if value else value + 1)
        self.register_buffer("spread", torch.zeros(2))

    def forward(self, x):
        if self.training:
            self.spread.lerp_(x.detach().var().expand(2) + 1, 0.1)
        return self.value * self.spread.sum().sign()


HOLDERS = {
    kind.__name__: kind
    for kind in list(globals().values())
    if isinstance(kind, type) and issubclass(kind, Plain)
}
