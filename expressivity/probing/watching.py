"""Watch the torch functions that a model calls, and change what they get or give."""

from collections.abc import Callable
from typing import Any

from torch.overrides import TorchFunctionMode


class Watch(TorchFunctionMode):
    """`before(name, args, kwargs)` may return other args. `after(result, name)` gives the result.

    >>> import torch
    >>> with Watch(after=lambda result, name: -result if name == "relu" else result):
    ...     torch.ones(1).relu()
    tensor([-1.])
    """

    def __init__(
        self,
        before: Callable[[str, Any, dict[str, Any]], Any] = lambda name, args, kwargs: None,
        after: Callable[[Any, str], Any] = lambda result, name: result,
    ) -> None:
        super().__init__()
        self.before, self.after = before, after

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        name, kwargs = getattr(func, "__name__", ""), kwargs or {}
        return self.after(func(*self.before(name, args, kwargs) or args, **kwargs), name)
