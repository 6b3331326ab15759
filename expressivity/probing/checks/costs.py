"""What one call on a graph costs a model, to skip the probes that it cannot afford."""

import time
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from expressivity.probing.domain import Domain
from expressivity.probing.examples import Examples
from expressivity.probing.subject import Subject
from wl.errors import InputError

# The entries decide for almost every model, and alike on every machine. The seconds are for work
# outside torch.
_MOST_ENTRIES = 3e7
_MOST_SECONDS = 2.0
_DENSE_NODES_PER_CALL = 96


class _Entries(TorchFunctionMode):
    def __init__(self) -> None:
        super().__init__()
        self.count = 0

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        result = func(*args, **(kwargs or {}))
        if isinstance(result, Tensor) and result.layout is torch.strided and result._base is None:
            self.count += result.numel()
        return result


def fit_calls(subject: Subject[Domain]) -> None:
    """Give fewer nodes at a time to a model that builds a dense matrix over all those of a call."""

    def entries(examples: Examples) -> int:
        inputs = subject.inputs(examples)
        subject.call(examples)  # after which its transform is remembered
        with torch.no_grad(), _Entries() as counted:
            subject.network(*inputs)
        return int(counted.count)

    if entries(subject.one_call + subject.one_call) > 2.5 * entries(subject.one_call):
        subject.nodes_per_call = _DENSE_NODES_PER_CALL


def cost(subject: Subject[Domain], one: Examples) -> float:
    """Of one graph, as a share of what a call may cost. Raises InputError if the call fails."""
    inputs, start = subject.inputs(one), time.process_time()
    if not subject.takes(one).all():
        raise InputError(subject.rejected[one.graph_keys[0]][1])
    with torch.no_grad(), _Entries() as entries:
        output = subject.network(*inputs)
    if not output.isfinite().all():
        raise InputError("the model returned NaN or infinity")
    seconds = time.process_time() - start
    # A short time is mostly chance, and must not decide.
    return max(entries.count / _MOST_ENTRIES, seconds / _MOST_SECONDS * (seconds > 0.25))
