"""What a model holds, and which of it training can change. A proof must hold for all of that."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any
from unittest import mock

import numpy as np
import torch
from torch import Tensor, nn

from expressivity.probing.domain import Domain
from expressivity.probing.harness import Harness, SeededCollator
from expressivity.probing.loading.copying import memory, reachable
from expressivity.probing.subject import Subject
from expressivity.probing.weights import NEARBY, move_weights
from expressivity.proving.holdings import EMPTY, functions_of, holdings, scripts_of
from expressivity.proving.ledger import Obstacle
from expressivity.proving.rewriting import Code
from expressivity.proving.traffic import Traffic, memories
from gnn.data.batch import GraphBatch
from wl.errors import InputError

_STEPS = 2
_NORMS_OWN = ("running_mean", "running_var", "num_batches_tracked")


@dataclass(frozen=True)
class Inventory:
    """By the paths of `holdings`."""

    changing: frozenset[str]  # tensors, other than parameters, that may be written to or replaced
    counts_steps: bool  # if so, any tensor may change at some later step
    leaks: bool  # on some call, a value that depends on the weights becomes a Python value

    @classmethod
    def of(cls, subject: Subject[Domain]) -> "Inventory":
        """Compare a build that was only evaluated with one that was trained first."""
        _refuse_outside_weights(subject)
        usual = subject.network.collator  # which remembers, so its transform would not be seen
        resting = subject.builder.build(
            SeededCollator(usual.transform, usual.seed, usual.precision)
        )
        trained = subject.builder.build()
        batch, at = subject.inputs(subject.background)
        first, training, evaluation, code = Traffic(), Traffic(), Traffic(), Code()
        code.read(functions_of(trained))
        with torch.no_grad(), _assignments() as in_evaluation, first.watching(), code.traced():
            resting(batch.clone(), at)
        if usual.transform and memories(first.parameters) - memories(holdings(resting).values()):
            raise Obstacle("the model or its transform uses a parameter that the model lacks")
        if any("prim::tolist" in script for script in scripts_of(resting)):
            raise Obstacle("its TorchScript calls `tolist`, where torch cannot see it")
        before, rng = _frozen(holdings(resting)), np.random.default_rng(subject.seed)
        if trained.tensors().keys() != resting.tensors().keys():  # some are made by the first call
            subject.call(subject.background, trained)
        start = holdings(trained)
        with _assignments() as assigned:
            for _ in range(_STEPS):
                move_weights(trained, subject.own, (), NEARBY, rng)
                try:
                    with training.watching(), code.traced():
                        _training_step(trained, batch, at)
                except InputError as error:
                    raise Obstacle(
                        "it does not run in training mode, so what training changes is unknown "
                        f"({str(error).partition('. It was given')[0]})"
                    ) from error
        made = {k: v for k, v in holdings(trained).items() if not isinstance(start.get(k), Tensor)}
        with torch.no_grad(), evaluation.watching(), code.traced():
            trained.eval()(batch.clone(), at)
        # A new build would lack these, so its proof would say nothing of them.
        read = memories(evaluation.read) - memories(start.values())
        for path, each in made.items():
            if memories([each]) & read or isinstance(each, nn.Parameter):
                raise Obstacle(f"training makes `{path}`, which a new model lacks")
        after, written = holdings(trained), memories(training.written)
        changed = {path for path, old in before.items() if not _same(old, after.get(path))}
        changed |= {path for path in after.keys() - before.keys() if after[path] is not None}
        for path, old in start.items():
            if isinstance(old, Tensor):
                if after.get(path) is not old or memories([old]) & written:
                    changed.add(path)
            elif path.rpartition(".")[2] in assigned - in_evaluation and not _is_blank(old):
                changed.add(path)
        parameters = {path for path, each in after.items() if isinstance(each, nn.Parameter)}
        for path in sorted(changed - parameters):
            if not any(isinstance(each.get(path), Tensor) for each in (before, after)):
                raise Obstacle(f"training changes `{path}`, which is no parameter or buffer")
        code.read(functions_of(trained))  # with the parts that it has made since
        lasting = {path: old for path, old in start.items() if path in before}
        for path in (reached := sorted(code.may_change(lasting, in_evaluation))):
            if not isinstance(start.get(path), Tensor):
                raise Obstacle(f"its code may change `{path}`, which is no parameter or buffer")
        # A single number that training changes may count its steps. Torch's norms are known.
        shared = {memory(after[path]) for path in parameters}
        counts_steps = any(
            isinstance(old, Tensor) and old.numel() == 1 and memory(old) not in shared
            for path, old in start.items()
            if path in changed - parameters and not path.endswith(_NORMS_OWN)
        )
        changing = {path for path in after if path.endswith(_NORMS_OWN)} | changed | {*reached}
        leaks = first.leaks or training.leaks or evaluation.leaks
        return cls(frozenset(changing - parameters), counts_steps, leaks)


def _training_step(network: Harness, batch: GraphBatch, at: Tensor | None) -> None:
    """With a backward pass where it has one, since a hook on that may change its state too."""
    network.train()
    with suppress(InputError, RuntimeError), torch.enable_grad():
        weights = [each for each in network.parameters() if each.requires_grad]
        torch.autograd.backward(network(batch.clone(), at).sum(), inputs=weights, retain_graph=True)
        return
    with torch.no_grad():
        network(batch.clone(), at)


def _refuse_outside_weights(subject: Subject[Domain]) -> None:
    """Whatever a run in float64 would not show of the weights."""
    if subject.dtype_matters:
        raise Obstacle("in its own dtype it gives other outputs than in float64")
    module = subject.builder.source.first
    arrays = [each for each in reachable(module) if isinstance(each, np.ndarray)]
    for name, weight in (*module.named_parameters(), *module.named_buffers()) if arrays else ():
        if (start := memory(weight)) is not None:
            end = start + weight.untyped_storage().nbytes()
            if any(start <= array.ctypes.data < end for array in arrays):
                raise Obstacle(f"a NumPy array shares its memory with `{name}`")
    if any(isinstance(x, nn.Parameter) for x in reachable(subject.network.collator.transform)):
        raise Obstacle("the transform has weights of its own")


def _is_blank(value: Any) -> bool:
    return value is None or value is EMPTY


def _frozen(values: dict[str, Any]) -> dict[str, Any]:
    return {k: v.copy() if isinstance(v, np.ndarray) else v for k, v in values.items()}


def _same(first: Any, second: Any) -> bool:
    if type(first) is not type(second):
        return False
    if isinstance(first, Tensor):
        return nn.parameter.is_lazy(first) or torch.equal(first.to_dense(), second.to_dense())
    if isinstance(first, np.ndarray):
        return bool(first.tobytes() == second.tobytes())
    return repr(first) == repr(second)


@contextmanager
def _assignments() -> Iterator[set[str]]:
    """The attributes of modules that are assigned to, though perhaps the value that they had."""
    names: set[str] = set()
    usual = nn.Module.__setattr__

    def noted(module: nn.Module, name: str, value: Any) -> None:
        names.add(name)
        usual(module, name, value)

    with mock.patch.object(nn.Module, "__setattr__", noted):
        yield names
