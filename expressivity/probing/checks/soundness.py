"""Refuse a model whose outputs could only lead to a false verdict, and say what is wrong."""

import numpy as np
import torch
from torch import Tensor

from expressivity.probing.checks.costs import fit_calls
from expressivity.probing.domain import Domain
from expressivity.probing.examples import Examples
from expressivity.probing.isolation import random_state_kept
from expressivity.probing.noise import EPSILON, SPLIT_MARGIN, MeasurementError
from expressivity.probing.subject import OWN, Subject
from expressivity.probing.weights import move_weights
from expressivity.probing.wording import describe
from gnn.models.calling import CallError, refuse_caches
from wl.errors import InputError

_DRAWS = 8
_FLOAT32_NOISE = 1e11  # in float64 noise floors


def check_soundness(subject: Subject[Domain]) -> None:
    """Raise InputError unless the model is a finite float64 function of its input alone."""
    sample = subject.one_call
    refuse_caches(subject.network)
    _refuse_memory(subject, sample)
    precision = subject.network.precision
    precision.watching = precision.met_float32
    large, small = (subject.call(each).shape[1] for each in (sample, subject.background))
    if large != small:
        raise InputError(
            f"the model returned the wrong shape: {large} columns on one batch, {small} on "
            f"another; return a row of one width for each {subject.domain.unit}"
        )
    fit_calls(subject)
    _find_usual_draw(subject, subject.first_sample)


def _find_usual_draw(subject: Subject[Domain], sample: Examples) -> None:
    """The first under which it is finite, reads its input and, if it ever is, stable."""
    finite, reading = [], []
    for number in [0] if subject.given_weights else [0, OWN, *range(1, _DRAWS)]:
        subject.draw_numbered(number)
        try:
            measured = subject.measure(sample)
        except MeasurementError:
            continue
        finite.append(number)
        if _reads_input(subject, sample):
            reading.append(number)
            if measured.invariant or len(reading) > 2:
                subject.usual = number if measured.invariant else reading[0]
                return
    if not finite:
        subject.draw_numbered(OWN)
        require_finite(subject, sample)
    if not reading:
        raise InputError(
            "the model ignores its input: on the graphs tried, neither labels nor edges changed "
            "its output"
        )
    subject.usual = reading[0]


def require_finite(subject: Subject[Domain], examples: Examples) -> None:
    """Name the smallest of the examples on which the model returns NaN or infinity, if any."""
    if not len(failed := examples[~np.isfinite(subject.rows(examples)).all(axis=1)]):
        return
    message = "the model returned NaN or infinity on "
    if len(failed) == len(examples):
        message += "every graph tried"
    else:
        message += f"this graph: {describe(failed.smallest_first()[0])}"
        if all(not graph.degrees.all() for graph in failed.graphs):
            message += ". Each such graph had an isolated node; does it divide by a degree of 0?"
    if not subject.given_weights and subject.numbered_draw != OWN:
        message += " (the weights were drawn at random)"
    raise MeasurementError(message)


def require_above_float32(subject: Subject[Domain], gap: float, noise: float) -> None:
    """What was computed in float32 out of torch's sight may differ by its own rounding."""
    if subject.network.precision.rounded_outside and gap < _FLOAT32_NOISE * noise:
        raise InputError(
            "the model or its transform computes in float32 outside torch, and its outputs differ "
            "by no more than that could round them; look for np.float32 or astype"
        )


def _refuse_memory(subject: Subject[Domain], sample: Examples) -> None:
    """The same call must give the same output, at once and after other calls."""
    backwards = sample.shuffled(np.random.default_rng(0))[0]  # equal shapes suit a cache
    one, other = subject.builder.build(), subject.builder.build()
    subject.call(sample, one)
    subject.call(backwards, other)
    if not subject.given_weights:  # weights that start at zero could hide either fault
        move_weights(one, {}, (), 0, np.random.default_rng(subject.seed))
    other.write(one.values())
    one.refresh()
    other.refresh()
    subject.call(backwards, other)
    with random_state_kept():
        first = subject.call(sample, one)
    repeats = not differ(first, subject.call(sample, one))
    if repeats and differ(first, subject.call(sample, one)):
        raise InputError(
            "the model is random in evaluation mode: the same input gave two outputs. Look for "
            "noise, sampling, or a dropout call without training=self.training. To score a model "
            "that is meant to be random, use `expressivity suite BREC --protocol brec`"
        )
    if not repeats or differ(first, subject.call(sample, other)):
        raise InputError(
            "the model keeps state between calls, or has a random generator of its own: its "
            "output depends on the graphs it saw before"
        )


def differ(first: Tensor, second: Tensor) -> bool:
    """By more than rounding."""
    first, second = first.nan_to_num(0, 0, 0), second.nan_to_num(0, 0, 0)
    return bool((first - second).abs().max() > SPLIT_MARGIN * EPSILON * first.abs().max())


def _reads_input(subject: Subject[Domain], sample: Examples) -> bool:
    # Against graphs of the same sizes, since a sum of constant rows still counts the nodes.
    blanks = subject.domain.blank(sample)
    if not (taken := subject.takes(blanks)).any():
        return True
    both = sample[taken] + blanks[taken]
    try:
        return differ(*torch.from_numpy(subject.rows(both)).chunk(2))
    except CallError:  # as PyG's LSTM aggregation does on a call that has no edge at all
        return differ(*subject.call(both).chunk(2))
