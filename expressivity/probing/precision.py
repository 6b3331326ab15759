"""Keep a model in float64 although its code asks for less."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

NARROW = (torch.float32, torch.float16, torch.bfloat16)
_CASTS = dict(zip(("float", "half", "bfloat16"), NARROW, strict=True))
_LEGACY_TYPES = dict(zip(NARROW, ("FloatTensor", "HalfTensor", "BFloat16Tensor"), strict=True))


@dataclass(eq=False)
class Precision:
    """Keeps the user's code in float64, and notes what it asked for. Builds of a model share it.

    >>> with Precision().widened():
    ...     (torch.ones(1).float() / torch.full([1], 3, dtype=torch.float32)).item() == 1 / 3
    True
    """

    dtype: torch.dtype = torch.float64  # of the inputs; with any other, the code runs untouched
    narrow: tuple[torch.dtype, ...] = NARROW  # the dtypes to widen
    watching: bool = True  # that takes time, so it stops for a model that needs none
    met_float32: bool = False
    # A fraction came in float32 from where torch cannot see, such as NumPy or a constant.
    rounded_outside: bool = False

    def __call__(self) -> AbstractContextManager[Any]:
        return self.widened() if self.watching else nullcontext()

    def widened(self) -> AbstractContextManager[Any]:
        return _Float64(self) if self.dtype == torch.float64 else nullcontext()


class _Float64(TorchFunctionMode):
    """Casts and dtypes of less than float64 become float64, and so do tensors from elsewhere."""

    def __init__(self, precision: Precision) -> None:
        super().__init__()
        self.precision, self.narrow = precision, precision.narrow
        # One twin for each such tensor, so that a write in place is not lost.
        self._twins: dict[int, tuple[Tensor, Tensor]] = {}

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        name = getattr(func, "__name__", "")
        is_legacy = name == "type" and any(_LEGACY_TYPES[x] in str(args[1:]) for x in self.narrow)
        if is_legacy or _CASTS.get(name) in self.narrow:
            self.precision.met_float32, func, args = True, Tensor.double, args[:1]
        named = {key: self._widened(value) for key, value in (kwargs or {}).items()}
        result = func(*map(self._widened, args), **named)
        return self._widened(result) if isinstance(result, Tensor) else result

    def _widened(self, value: Any) -> Any:
        if type(value) in (list, tuple):
            return type(value)(map(self._widened, value))
        if isinstance(value, torch.dtype) and value in self.narrow:
            self.precision.met_float32 = True
            return torch.float64
        if isinstance(value, Tensor) and value.dtype == torch.complex64:
            self.precision.met_float32 = True
            return value.to(torch.complex128)
        if not isinstance(value, Tensor) or value.dtype not in self.narrow:
            return value
        if id(value) not in self._twins:
            self.precision.met_float32 = True
            has_fractions = bool((value.detach().to_dense().frac().abs() > 0).any())
            self.precision.rounded_outside |= has_fractions
            self._twins[id(value)] = value, value.double()
        return self._twins[id(value)][1]
