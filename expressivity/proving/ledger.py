"""Field elements inside ordinary float64 tensors, and the account of one draw.

An entry that depends on the weights is a signalling NaN whose payload is its element. Any other
entry, such as a degree or a mask's infinity, stays the float that it is. So whatever only moves
data needs no rule, and dependence follows each entry through views and in-place writes.
"""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, UntypedStorage

from expressivity.proving.degrees import Degree
from expressivity.proving.field import BITS, Elements, Field, Floats

Mask = NDArray[np.bool_]
Operand = Tensor | float

_TAG = 0x7FF4 << 48


class Obstacle(Exception):
    """Ends a proof. The message completes "not proved, because"."""


@dataclass(frozen=True)
class Entries:
    """A tensor or a number, taken apart."""

    elements: Elements
    weighted: Mask
    floats: Floats  # with ones in place of the weighted entries
    degree: Degree


def _tagged(floats: Floats) -> Mask:
    return np.asarray(floats.view(np.int64) >> BITS == _TAG >> BITS)


class Ledger:
    def __init__(self, field: Field) -> None:
        self.field = field
        self._degrees: WeakKeyDictionary[UntypedStorage, Degree] = WeakKeyDictionary()
        # A weighted tensor of another dtype holds nothing. Its entries are in a float64 twin.
        self._twins: WeakKeyDictionary[UntypedStorage, tuple[torch.dtype, Tensor]] = (
            WeakKeyDictionary()
        )
        self.unguarded: dict[int, tuple[int, float]] = {}  # s + guard -> s, guard
        self.guard = 0.0  # the largest that a division left out
        self.finite = True  # whether no step so far could give NaN or infinity, under any weights
        self._highest = 1
        self._computed = 1  # elements that were each compared with zero, or with one other
        self._compared = 0  # elements that were in effect compared with one another

    @property
    def chance(self) -> float:
        """A bound on the chance that any two different expressions met as one element."""
        comparisons = self._computed + self._compared**2 // 2
        return min(2 * self._highest * comparisons, self.field.prime) / self.field.prime

    def count_compared(self, elements: Elements) -> int:
        distinct = len(np.unique(elements))
        self._compared += distinct
        return distinct

    def knows(self, tensor: Tensor) -> bool:
        """Whether anything weighted was written to the tensor's storage."""
        return tensor.layout == torch.strided and tensor.untyped_storage() in self._degrees

    def is_weighted(self, tensor: Tensor) -> bool:
        if not self._holds_its_entries(tensor):
            return self.knows(tensor)
        floats = tensor.numpy(force=True)
        # An element whose tag was damaged must not pass for a plain NaN.
        return bool((np.isnan(floats) if self.knows(tensor) else _tagged(floats)).any())

    def _holds_its_entries(self, tensor: Tensor) -> bool:
        wide = tensor.dtype == torch.float64 and tensor.layout == torch.strided
        return wide and tensor.untyped_storage() not in self._twins

    def degree(self, tensor: Tensor) -> Degree:
        if not self.knows(tensor):
            raise Obstacle("a value that depends on the weights came from outside torch")
        return self._degrees[tensor.untyped_storage()]

    def enter(self, tensor: Tensor, degree: Degree) -> Tensor:
        """Note that weighted entries of this degree were written to the tensor."""
        storage = tensor.untyped_storage()
        self._degrees[storage] = degree = degree | self._degrees.get(storage, degree)
        self._highest = max(self._highest, degree.total)
        return tensor

    def widened(self, tensor: Tensor) -> Tensor:
        """The tensor's entries in float64."""
        if self._holds_its_entries(tensor) or not self.knows(tensor):
            return tensor.double()
        dtype, twin = self._twins.get(tensor.untyped_storage(), (None, tensor))
        if dtype != tensor.dtype:
            raise Obstacle("the model uses an index or a bit pattern that depends on the weights")
        return twin.as_strided(tensor.shape, tensor.stride(), tensor.storage_offset())

    def read(self, operand: Operand) -> Entries:
        if isinstance(operand, Tensor):
            floats = self.widened(operand).numpy(force=True)
        else:
            floats = np.array(float(operand))
        weighted = _tagged(floats)
        elements, plain = np.array(floats.view(np.int64) ^ _TAG), floats[~weighted]
        if np.isnan(plain).any():
            raise Obstacle("the model computes with NaN")
        if plain.size:
            elements[~weighted] = self.field.constants(plain)
        degree = self.degree(torch.as_tensor(operand)) if weighted.any() else Degree()
        return Entries(elements, weighted, np.where(weighted, 1, floats), degree)

    def write(self, elements: Elements, weighted: Mask, plain: Tensor, degree: Degree) -> Tensor:
        """A tensor like `plain`, with `elements` in the `weighted` places."""
        if plain.is_complex():
            raise Obstacle("the model computes with complex numbers")
        # Zero depends on nothing, so a ReLU of it must equal a ReLU of an empty sum.
        bits = np.where(elements == 0, 0, elements | _TAG)
        bits = np.where(weighted, bits, plain.double().numpy(force=True).view(np.int64))
        self._computed += bits.size
        wide = torch.from_numpy(np.asarray(bits, order="C").view(np.float64))
        if plain.dtype == torch.float64:
            return self.enter(torch.empty_like(plain).copy_(wide), degree)
        narrow = plain.clone(memory_format=torch.contiguous_format)
        self._twins[narrow.untyped_storage()] = narrow.dtype, self.enter(wide, degree)
        return self.enter(narrow, degree)

    def randomise(self, weight: Tensor, rng: np.random.Generator) -> None:
        bits = rng.integers(self.field.prime, size=weight.shape) | _TAG
        weight.copy_(torch.from_numpy(np.asarray(bits).view(np.float64)))
        self.enter(weight, Degree())
