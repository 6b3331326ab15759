"""Watch a run on ordinary floats: what it reads and writes, and where its weights go."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from expressivity.probing.loading.copying import memory
from expressivity.probing.watching import Watch
from expressivity.proving.evaluation import BRANCHES, EXITS


def memories(values: Iterable[Any]) -> set[int | None]:
    return {memory(each) for each in values if isinstance(each, Tensor)} - {None}


class Traffic(TorchDispatchMode):
    """What operations read, and what they write to, though perhaps the values that it held."""

    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        # The tensors are kept, so that no others get their addresses.
        self.read: list[Any] = []
        self.written: list[Any] = []
        self.parameters: set[Tensor] = set()  # all that were met
        self._weighted: dict[int | None, Tensor] = {}
        self.leaks = False  # a value that depends on a parameter became a Python value

    @contextmanager
    def watching(self) -> Iterator[None]:
        with Watch(self._note_exit), self:
            yield

    def is_weighted(self, values: Any) -> bool:
        tensors = [each for each in tree_leaves(values) if isinstance(each, Tensor)]
        for each in tensors:
            if isinstance(each, nn.Parameter) or (each.requires_grad and each.is_leaf):
                self.parameters.add(each)
                self._weighted[memory(each)] = each
        return not self._weighted.keys().isdisjoint(memories(tensors))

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

    def _note_exit(self, name: str, args: Any, kwargs: Any) -> None:
        if (leaves := name in EXITS or name in BRANCHES) or name == "__get__":  # as for `.data`
            with torch._C.DisableTorchFunction():
                self.leaks |= self.is_weighted(args) and leaves
