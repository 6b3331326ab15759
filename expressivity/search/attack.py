"""Before a tie is printed, training on the untouched model tries to break it."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from expressivity.probing.domain import Domain
from expressivity.probing.examples import Examples
from expressivity.probing.harness import Harness
from expressivity.probing.isolation import seeded
from expressivity.probing.noise import MeasurementError, measure
from expressivity.probing.subject import Subject
from expressivity.probing.wording import describe_pair
from expressivity.search.invariance import observe
from wl.errors import InputError

STEPS = 18  # in each direction
_RATE = 0.04  # of each weight's own scale
_LEAST_SCALE = 0.25
_SHUFFLES = 4


def attack(subject: Subject[Domain], pairs: Examples) -> bool:
    """Whether training splits any of the pairs: examples 0 and 1, 2 and 3, and so on.

    If so, its weights are one of the subject's draws from now on.
    """
    if subject.given_weights or not len(pairs):
        return False
    # A gate may open in one direction only, so push each gap both ways.
    return _opens(subject, pairs) or _opens(subject, pairs[np.arange(len(pairs)) ^ 1])


def _opens(subject: Subject[Domain], pairs: Examples) -> bool:
    model = trained(subject, pairs)
    trial = pairs + subject.background
    first, second = np.arange(len(pairs)).reshape(-1, 2).T
    number = subject.keep(model.values())
    try:
        if observe(subject, trial, _SHUFFLES).splits(first, second).any():
            subject.trained[number] = pairs
            return True
    except MeasurementError:
        return False
    # Our build ties them all. So must the model itself, with whatever else training changed in it.
    model.precision.dtype = torch.float64
    try:
        measured = measure(replace(subject, network=model).rows, trial, _SHUFFLES)
        apart = np.flatnonzero(measured.splits(first, second))
    except InputError:
        return False
    if apart.size:
        a, b = describe_pair(pairs[[first[apart[0]], second[apart[0]]]])
        raise InputError(
            f"after {STEPS} steps of training the model splits ({a}) from ({b}), and a new build "
            "with the same parameters and buffers does not. Keep all that training changes in "
            "parameters or buffers"
        )
    return False


def trained(subject: Subject[Domain], pairs: Examples) -> Harness:
    """The user's module, in its own dtype, after some steps that push each pair's rows apart.

    They follow the signed gap, which has a gradient at a tie, where its square has none.
    """
    batch, at = subject.inputs(pairs + subject.background[subject.background.owners == 0])
    with seeded(subject.seed):
        model = subject.builder.untouched()
        try:
            with torch.no_grad():
                width = model(batch.clone(), at).shape[1]
        except InputError:  # as where it needs float64 inputs
            model, width = subject.builder.build(), subject.call(subject.background).shape[1]
        model.write(subject.own)
        directions = torch.randn(len(pairs) // 2, width, dtype=torch.float64)
        weights = [x for x in model.parameters() if x.is_floating_point() and x.requires_grad]
        rates = [
            _RATE * max(float(x.detach().square().mean().sqrt()), _LEAST_SCALE) for x in weights
        ]
        for step in range(STEPS):
            # Dropout and batch statistics blur the gradient, so most steps do without them.
            model.train()
            if step % 4 and subject.refreshes == "modes":
                model.eval()
            with suppress(InputError, RuntimeError), torch.enable_grad():
                rows = model(batch.clone(), at)[: len(pairs)]
                if not rows.isfinite().all():
                    break
                _step(weights, rates, ((rows[0::2] - rows[1::2]) * directions).sum())
        model.eval()
    return model


def _step(weights: list[nn.Parameter], rates: list[float], gap: Tensor) -> None:
    """By the gradient's sign, as Adam's first steps are, so a faint gradient moves as far."""
    gradients = torch.autograd.grad(gap, weights, allow_unused=True, retain_graph=True)
    with torch.no_grad():
        for weight, rate, gradient in zip(weights, rates, gradients, strict=True):
            if gradient is not None:
                weight.add_(gradient.to_dense().sign(), alpha=rate)
