"""Where each tensor in a proof comes from: the input, a weight, or a constant with a name."""

from collections.abc import Iterable
from weakref import WeakKeyDictionary

import torch
from torch import Tensor, UntypedStorage, nn
from torch.utils.weak import WeakIdKeyDictionary

from expressivity.proving.ledger import Obstacle


class Accounts:
    """By memory, so that a view counts as what it is a view of."""

    def __init__(self) -> None:
        self._strided: WeakKeyDictionary[UntypedStorage, str | Obstacle] = WeakKeyDictionary()
        self._others = WeakIdKeyDictionary()
        self.constants: dict[str, None] = {}  # the names of those that were read

    def _page(self, tensor: Tensor) -> tuple[dict[object, str | Obstacle], object]:
        if type(tensor) in (Tensor, nn.Parameter) and tensor.layout is torch.strided:
            return self._strided, tensor.untyped_storage()  # type: ignore[return-value]
        return self._others, tensor  # type: ignore[return-value]

    def admit(self, tensors: Iterable[Tensor]) -> None:
        """Inputs, and what the proof itself made."""
        for page, key in map(self._page, tensors):
            page.setdefault(key, "")

    def enter(self, tensor: Tensor, entry: str | Obstacle) -> None:
        """As a constant of this name; with "", as a weight; or as what no proof may read."""
        page, key = self._page(tensor)
        page[key] = entry

    def check(self, tensors: Iterable[Tensor]) -> None:
        """Raise an Obstacle unless each is accounted for."""
        for tensor in tensors:
            page, key = self._page(tensor)
            if isinstance(entry := page.get(key), Obstacle):
                raise Obstacle(*entry.args)
            if entry:
                self.constants[entry] = None
            elif entry is None and tensor.numel():
                raise Obstacle(
                    "the model reads a tensor that is not among its inputs, parameters, buffers "
                    "or attributes, such as a global variable"
                )
