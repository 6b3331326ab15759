"""Keep a model in float64 although its code asks for less."""

from collections.abc import Callable, Collection
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

NARROW = (torch.float32, torch.float16, torch.bfloat16)
_CASTS = dict(zip(("float", "half", "bfloat16"), NARROW, strict=True))
_LEGACY_TYPES = dict(zip(NARROW, ("FloatTensor", "HalfTensor", "BFloat16Tensor"), strict=True))


class Float64(TorchFunctionMode):
    """Casts and dtypes of less than float64 become float64, and so do such tensors from elsewhere.

    >>> with Float64():
    ...     (torch.ones(1).float() / torch.full([1], 3, dtype=torch.float32)).item() == 1 / 3
    True
    """

    def __init__(self, narrow: Collection[torch.dtype] = NARROW) -> None:
        super().__init__()
        self.narrow = narrow  # the dtypes to widen
        self.needed = False
        # A fraction came in float32 from where torch cannot see, such as NumPy or a constant.
        self.rounded_outside = False
        # One twin for each such tensor, so that a write in place is not lost.
        self._twins: dict[int, tuple[Tensor, Tensor]] = {}

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        name = getattr(func, "__name__", "")
        is_legacy = name == "type" and any(_LEGACY_TYPES[x] in str(args[1:]) for x in self.narrow)
        if is_legacy or _CASTS.get(name) in self.narrow:
            self.needed, func, args = True, Tensor.double, args[:1]
        named = {key: self._widened(value) for key, value in (kwargs or {}).items()}
        result = func(*map(self._widened, args), **named)
        return self._widened(result) if isinstance(result, Tensor) else result

    def _widened(self, value: Any) -> Any:
        if type(value) in (list, tuple):
            return type(value)(map(self._widened, value))
        if isinstance(value, torch.dtype) and value in self.narrow:
            self.needed = True
            return torch.float64
        if isinstance(value, Tensor) and value.dtype == torch.complex64:
            self.needed = True
            return value.to(torch.complex128)
        if not isinstance(value, Tensor) or value.dtype not in self.narrow:
            return value
        if id(value) not in self._twins:
            self.needed = True
            self.rounded_outside |= bool((value.detach().to_dense().frac().abs() > 0).any())
            self._twins[id(value)] = value, value.double()
        return self._twins[id(value)][1]
