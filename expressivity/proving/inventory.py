"""What a model holds, and which of it training can change. A proof must hold for all of that."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any
from unittest import mock

import numpy as np
import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from expressivity.probing.domain import Domain
from expressivity.probing.harness import Harness
from expressivity.probing.loading.copying import memory, reachable
from expressivity.probing.subject import Subject
from expressivity.probing.weights import NEARBY, move_weights
from expressivity.proving.evaluation import BRANCHES, EXITS
from expressivity.proving.holdings import holdings
from expressivity.proving.ledger import Obstacle
from gnn.data.batch import GraphBatch
from wl.errors import InputError

_STEPS = 2
_NORMS_OWN = ("running_mean", "running_var", "num_batches_tracked")


@dataclass(frozen=True)
class Inventory:
    """By the paths of `holdings`."""

    changing: frozenset[
        str
    ]  # the tensors, other than parameters, that training writes to or replaces
    counts_steps: bool  # if so, any tensor may change at some later step
    leaks: bool  # in training, a value that depends on the weights becomes a Python value

    @classmethod
    def of(cls, subject: Subject[Domain]) -> "Inventory":
        """Compare a build that was only evaluated with one that was trained first."""
        _refuse_outside_weights(subject)
        resting, trained = subject.builder.build(), subject.builder.build()
        batch, at = subject.inputs(subject.background)
        with torch.no_grad(), _assignments() as in_evaluation:
            resting(batch.clone(), at)
        before, rng = _frozen(holdings(resting)), np.random.default_rng(subject.seed)
        late = trained.tensors().keys() != resting.tensors().keys()
        if late:
            with torch.no_grad():
                trained(batch.clone(), at)
        start = holdings(trained)
        training = _Traffic(trained.parameters())
        with _assignments() as assigned:
            for _ in range(_STEPS):
                move_weights(trained, subject.own, (), NEARBY, rng)
                try:
                    with _Exits(training), training:
                        _training_step(trained, batch, at)
                except InputError as error:
                    raise Obstacle(
                        "it does not run in training mode, so what training changes is unknown "
                        f"({str(error).partition('. It was given')[0]})"
                    ) from error
        made = {k: v for k, v in holdings(trained).items() if not isinstance(start.get(k), Tensor)}
        with torch.no_grad(), _Traffic() as evaluation:
            trained.eval()(batch.clone(), at)
        # A new build would lack these, so its proof would say nothing of them.
        read = _memory(evaluation.read) - _memory(start.values())
        for path, each in made.items():
            if _memory([each]) & read or isinstance(each, nn.Parameter):
                raise Obstacle(f"training makes `{path}`, which a new model lacks")
        after, written = holdings(trained), _memory(training.written)
        changed = {path for path, old in before.items() if not _same(old, after.get(path))}
        changed |= {path for path in after.keys() - before.keys() if after[path] is not None}
        for path, old in start.items():
            if isinstance(old, Tensor):
                if after.get(path) is not old or _memory([old]) & written:
                    changed.add(path)
            elif path.rpartition(".")[2] in assigned - in_evaluation and old is not None:
                changed.add(path)
        parameters = {path for path, each in after.items() if isinstance(each, nn.Parameter)}
        for path in sorted(changed - parameters):
            if not any(isinstance(each.get(path), Tensor) for each in (before, after)):
                raise Obstacle(f"training changes `{path}`, which is no parameter or buffer")
        # A single number that training changes may count its steps. Torch's norms are known.
        shared = {memory(after[path]) for path in parameters}
        counts_steps = any(
            isinstance(old, Tensor) and old.numel() == 1 and memory(old) not in shared
            for path, old in start.items()
            if path in changed - parameters and not path.endswith(_NORMS_OWN)
        )
        changing = {path for path in after if path.endswith(_NORMS_OWN)} | changed
        return cls(frozenset(changing - parameters), counts_steps, training.leaks)


def _training_step(network: Harness, batch: GraphBatch, at: Tensor | None) -> None:
    """With a backward pass where it has one, since a hook on that may change its state too."""
    network.train()
    with suppress(InputError, RuntimeError), torch.enable_grad():
        weights = [each for each in network.parameters() if each.requires_grad]
        total = network(batch.clone(), at).sum()
        torch.autograd.grad(total, weights, allow_unused=True, retain_graph=True)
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


def _memory(values: Iterable[Any]) -> set[int | None]:
    return {memory(each) for each in values if isinstance(each, Tensor)} - {None}


class _Traffic(TorchDispatchMode):
    """What operations read, and what they write to, though perhaps the values that it held."""

    def __init__(self, weights: Iterable[Tensor] = ()) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        # The tensors are kept, so that no others get their addresses.
        self.read: list[Any] = []
        self.written: list[Any] = []
        self._weighted = {memory(each): each for each in weights}
        self.leaks = False

    def is_weighted(self, values: Any) -> bool:
        return not self._weighted.keys().isdisjoint(_memory(tree_leaves(values)))

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        self.read += tree_leaves([args, kwargs])
        if func._schema.is_mutable:
            self.written += tree_leaves([args[:1], (kwargs or {}).get("out")])
        name, result = func.overloadpacket.__name__, func(*args, **(kwargs or {}))
        with torch._C.DisableTorchFunction():
            if not (name.startswith("new_") or name.endswith("_like")) and self.is_weighted(args):
                made = [each for each in tree_leaves(result) if isinstance(each, Tensor)]
                self._weighted.update((memory(each), each) for each in made)
                self.leaks |= not made or name in ("nonzero", "masked_select")
        return result


class _Exits(TorchFunctionMode):
    def __init__(self, traffic: _Traffic) -> None:
        super().__init__()
        self.traffic = traffic

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if getattr(func, "__name__", "") in EXITS | BRANCHES:
            self.traffic.leaks |= self.traffic.is_weighted(args)
        return func(*args, **(kwargs or {}))
