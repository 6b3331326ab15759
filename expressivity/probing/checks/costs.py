"""What one call on a graph costs a model, to skip the probes that it cannot afford."""

import time
from typing import Any

import torch
from torch import Tensor

from expressivity.probing.domain import Domain
from expressivity.probing.examples import Examples
from expressivity.probing.subject import Subject
from expressivity.probing.watching import Watch
from wl.errors import InputError

TOO_COSTLY = "they would cost the model too much time or memory"
# The entries decide for almost every model, and alike on every machine. The seconds are for work
# outside torch.
_MOST_ENTRIES = 3e7
_MOST_SECONDS = 2.0
_DENSE_NODES_PER_CALL = 96


def _entries(subject: Subject[Domain], examples: Examples) -> tuple[int, Tensor]:
    """How many numbers one call makes, and its rows."""
    inputs, counts = subject.inputs(examples), []

    def count(result: Any, name: str) -> Any:
        if isinstance(result, Tensor) and result.layout is torch.strided and result._base is None:
            counts.append(result.numel())
        return result

    with torch.no_grad(), Watch(after=count):
        rows = subject.network(*inputs)
    return sum(counts), rows


def fit_calls(subject: Subject[Domain]) -> None:
    """Give fewer nodes at a time to a model that builds a dense matrix over all those of a call."""

    def entries(examples: Examples) -> int:
        subject.call(examples)  # after which its transform is remembered
        return _entries(subject, examples)[0]

    if entries(subject.one_call + subject.one_call) > 2.5 * entries(subject.one_call):
        subject.nodes_per_call = _DENSE_NODES_PER_CALL


def cost(subject: Subject[Domain], one: Examples) -> float:
    """Of one graph, as a share of what a call may cost. Raises InputError if the call fails."""
    start = time.process_time()
    if not subject.takes(one).all():
        raise InputError(subject.rejected[one.graph_keys[0]][1])
    entries, output = _entries(subject, one)
    if not output.isfinite().all():
        raise InputError("the model returned NaN or infinity")
    seconds = time.process_time() - start
    # A short time is mostly chance, and must not decide.
    return max(entries / _MOST_ENTRIES, seconds / _MOST_SECONDS * (seconds > 0.25))
