"""Run unchanged torch code on field elements, or stop at what cannot be."""

import functools
import operator
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils._python_dispatch import TorchDispatchMode

from expressivity.probing.watching import Watch
from expressivity.proving import primitives
from expressivity.proving.accounts import Accounts
from expressivity.proving.compositions import COMPOSITIONS
from expressivity.proving.degrees import Degree
from expressivity.proving.ledger import Ledger, Obstacle
from expressivity.proving.primitives import unsupported

_aten = torch.ops.aten

# Each entry of the result is an entry of an argument, or a constant.
_MOVES = {
    "_unsafe_view", "block_diag", "cat", "clone", "constant_pad_nd", "copy", "diag_embed",
    "embedding", "fill", "flip", "gather", "index", "index_copy", "index_fill", "index_put",
    "index_select", "masked_fill", "masked_scatter", "masked_select", "repeat", "roll", "scatter",
    "select_scatter", "slice_scatter", "stack", "take", "tril", "triu", "unsafe_split", "where",
    "zero",
}  # fmt: skip
_READS_ONLY_THE_SHAPE = {
    "full_like", "is_same_size", "new_full", "new_ones", "new_zeros", "ones_like", "zeros_like",
    "squeeze_", "unsqueeze_", "t_", "transpose_", "detach_",
}  # fmt: skip
# Their memory may still hold elements of a tensor that is gone.
_EMPTY = {"empty", "empty_like", "empty_strided", "new_empty", "new_empty_strided"}
_SUMS = {"sum", "cumsum", "trace", "scatter_add", "index_add", "index_put"}
_PRODUCTS = {"mm", "bmm", "mv", "dot"}
# Torch tags the other operations that work entry by entry.
_UNTAGGED = {"_prelu_kernel", "_to_copy", "floor_divide", "hardswish", "masked_fill"}
_MISTAGGED = {"equal", "frexp", "max", "min", "rrelu"}
# These give no NaN or infinity, whatever finite numbers they are given.
_DEFINED_EVERYWHERE = {
    "_prelu_kernel", "_to_copy", "abs", "bitwise_and", "bitwise_not", "bitwise_or", "clamp",
    "clamp_max", "clamp_min", "cos", "elu", "eq", "exp", "floor", "fmax", "fmin", "ge", "gelu",
    "gt", "hardtanh", "isinf", "isnan", "le", "leaky_relu", "lt", "masked_fill", "mish",
    "nan_to_num", "ne", "relu", "round", "sigmoid", "sign", "silu", "sin", "softplus", "tanh",
    "where", "add", "sub", "mul",
}  # fmt: skip
BRANCHES = {"_local_scalar_dense", "item", "__bool__", "__float__", "__int__", "__index__"}
# These read a tensor's memory without passing the dispatcher.
EXITS = {
    "__array__", "__dlpack__", "__format__", "__reduce_ex__", "__repr__", "apply_", "data_ptr",
    "map_", "map2_", "numpy", "storage", "tolist", "untyped_storage",
}  # fmt: skip
_READS_LISTS = {"as_tensor", "asarray", "new", "new_tensor", "tensor"}
_READS_LISTS |= {"__getitem__", "__setitem__", "sparse_coo_tensor"}
# These read the memory of their arguments of whole numbers.
_READS_COUNTS = {"_pad_packed_sequence", "ctc_loss", "gru", "lstm", "rnn_relu", "rnn_tanh"}
_READS_COUNTS |= {"tensor_split"}
# An operation from anywhere else may read weights that are not among its arguments.
_LIBRARIES = {"aten", "prim", "prims", "profiler", "pyg", "torch_cluster", "torch_scatter"}
_LIBRARIES |= {"torch_sparse"}


@contextmanager
def in_field(ledger: Ledger, accounts: Accounts) -> Iterator[None]:
    """Raises the first `Obstacle` that was met, even if the code within caught it."""
    arithmetic = _Arithmetic(ledger, accounts)
    try:
        with sdpa_kernel(SDPBackend.MATH), Watch(arithmetic.refuse_exits), arithmetic:
            yield
    finally:
        if arithmetic.met:
            raise arithmetic.met[0]


def _tensors(value: Any) -> Iterator[Tensor]:
    if isinstance(value, Tensor):
        yield value
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _tensors(item)


def _leaving(name: str) -> Obstacle:
    if name in BRANCHES:
        return Obstacle("the model branches on, or makes a Python number of, a weighted value")
    return Obstacle(f"a value that depends on the weights leaves torch, through `{name}`")


class _Arithmetic(TorchDispatchMode):
    def __init__(self, ledger: Ledger, accounts: Accounts) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.ledger, self.accounts, self.met = ledger, accounts, list[Obstacle]()
        self._composing = 0  # within our own rules, whose arguments have been checked

    def refuse_exits(self, name: str, args: Any, kwargs: dict[str, Any]) -> None:
        """For the functions that read a tensor where the dispatcher would not see it."""
        read = [*args, *kwargs.values()]
        if name in _READS_LISTS:
            read = [each for each in read if not isinstance(each, Tensor)]
        elif name in _READS_COUNTS:
            read = [each for each in _tensors(read) if not each.is_floating_point()]
        elif name not in EXITS and name not in BRANCHES:
            read = []
        try:
            if any(map(self.ledger.knows, tensors := list(_tensors(read)))):
                raise _leaving(name)
            self.accounts.check(tensors)
        except Obstacle as obstacle:
            self.met.append(obstacle)
            raise

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # or the first call would import torch's compiler, which takes a second

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        try:
            with torch._C.DisableTorchFunction():
                result = self._dispatch(func, args, kwargs or {})
                self.accounts.admit(_tensors(result))
            return result
        except Obstacle as obstacle:
            self.met.append(obstacle)
            raise

    def _dispatch(self, func: Any, args: Any, kwargs: Any) -> Any:
        name, tensors = func.overloadpacket.__name__, list(_tensors([args, *kwargs.values()]))
        if func.namespace not in _LIBRARIES:
            raise Obstacle(
                f"the model calls `{func.namespace}::{name}`, which torch cannot see into"
            )
        if name.startswith("lift_fresh") or self._composing:  # made just now, from plain numbers
            self.accounts.admit(tensors)
        self.accounts.check(tensors)
        weights = (x for x in tensors if isinstance(x, nn.Parameter) and x.is_floating_point())
        if not all(map(self.ledger.knows, weights)):
            raise Obstacle("the model uses a parameter that is not among its `parameters()`")
        if name not in COMPOSITIONS:
            with self:  # torch leaves its own compositions, such as `reshape`, whole within a mode
                if (result := func.decompose(*args, **kwargs)) is not NotImplemented:
                    return result
        if name in _EMPTY:
            return func(*args, **kwargs).zero_()
        if func.is_view or name in _READS_ONLY_THE_SHAPE:
            return func(*args, **kwargs)
        weighted = list(filter(self.ledger.is_weighted, tensors))
        if not weighted and not _swallows_a_term(name, args, kwargs):
            return func(*args, **kwargs)
        self._composing += 1
        try:
            return self._evaluate(func, name, weighted, args, kwargs)
        finally:
            self._composing -= 1

    def _evaluate(
        self, func: Any, name: str, weighted: list[Tensor], args: Any, kwargs: Any
    ) -> Any:
        if name in BRANCHES:
            raise _leaving(name)
        in_place = name.endswith("_") and not name.endswith("__")
        plain_name = name.removesuffix("_") if in_place else name
        writes_elsewhere = func._schema.is_mutable and not in_place
        if writes_elsewhere or not hasattr(_aten, plain_name) or func.namespace != "aten":
            raise unsupported(name)
        if in_place and args[0].dtype != torch.float64:
            raise unsupported(f"{name} into {args[0].dtype}")
        result = self._exactly(plain_name, weighted, args, kwargs)
        if result is None:
            if not _is_entrywise(plain_name):
                raise unsupported(plain_name)
            result = primitives.hashed(self.ledger, getattr(_aten, plain_name), *args, **kwargs)
            by_a_number = plain_name == "floor_divide" and not isinstance(args[1], Tensor)
            self.ledger.finite &= plain_name in _DEFINED_EVERYWHERE or by_a_number
        if in_place:
            return self._moved(args[0].copy_(self.ledger.widened(result)), [result])
        return result

    def _exactly(self, name: str, weighted: list[Tensor], args: Any, kwargs: Any) -> Any:
        """None if the field has no exact form of the operation."""
        ledger, operation = self.ledger, getattr(_aten, name)
        if kwargs.get("dtype") not in (None, torch.float64) or kwargs.get("rounding_mode"):
            return None
        if name in ("add", "sub", "mul", "div"):
            wide = torch.result_type(*args[:2]) == torch.float64
            return self._arithmetic(name, *args, alpha=kwargs.get("alpha", 1)) if wide else None
        if name == "_to_copy" and kwargs.get("dtype", args[0].dtype) == torch.float64:
            return self._moved(operation(ledger.widened(args[0]), **kwargs), weighted)
        if any(tensor.dtype != torch.float64 for tensor in weighted):
            return None
        accumulates = name == "index_put" and args[3:] == (True,)
        if name in _MOVES and not accumulates and "reduce" not in kwargs:
            return self._moved(operation(*args, **kwargs), weighted)
        if name in _SUMS and kwargs.get("alpha", 1) == 1:
            return primitives.linear(ledger, operation, *args, **kwargs)
        if name in _PRODUCTS:
            return primitives.bilinear(ledger, operation, *(x.to_dense() for x in args))
        if name in COMPOSITIONS:
            with self:
                return COMPOSITIONS[name](*args, **kwargs)
        special = getattr(self, f"_aten_{name}", None)
        return special and special(*args, **kwargs)

    def _moved(self, result: Any, sources: list[Tensor]) -> Any:
        if known := [each for each in sources if self.ledger.is_weighted(each)]:
            degree = functools.reduce(operator.or_, map(self.ledger.degree, known))
            for tensor in _tensors(result):
                if tensor.dtype != torch.float64:
                    raise unsupported(f"copy into {tensor.dtype}")
                self.ledger.enter(tensor, degree)
        return result

    def _arithmetic(self, name: str, a: Any, b: Any, *, alpha: float) -> Tensor:
        if name == "mul":
            return primitives.multiply(self.ledger, a, b)
        if name == "div":
            return primitives.divide(self.ledger, a, b)
        b = b if alpha == 1 else primitives.multiply(self.ledger, b, alpha)
        return primitives.add(self.ledger, a, b, 1 if name == "add" else -1)

    def _aten_pow(self, base: Any, exponent: Any) -> Tensor | None:
        if isinstance(exponent, Tensor) or not float(exponent).is_integer():
            return None
        whole = primitives.power(self.ledger, base, abs(int(exponent)))
        return whole if exponent >= 0 else primitives.divide(self.ledger, 1, whole)

    def _aten_convolution(self, x: Tensor, weight: Tensor, bias: Any, *options: Any) -> Tensor:
        def convolve(a: Tensor, b: Tensor) -> Any:
            return _aten.convolution(a, b, None, *options)

        out = primitives.bilinear(self.ledger, convolve, x, weight)
        if bias is None:
            return out
        return primitives.add(self.ledger, out, bias.view(-1, *[1] * (out.ndim - 2)), 1)

    def _aten_sort(self, x: Tensor, dim: int = -1, *_: Any, **__: Any) -> Any:
        return primitives.sort(self.ledger, x, dim)

    def _reduce(self, kind: str, x: Tensor, dim: Any = (), keepdim: bool = False, **_: Any) -> Any:
        kept = x.amax(dim, keepdim=True)
        groups = torch.arange(kept.numel()).view(kept.shape).expand(x.shape)
        empty = torch.zeros_like(x.amax(dim, keepdim), memory_format=torch.contiguous_format)
        with self:
            values = x.flatten()
        return primitives.grouped(self.ledger, kind, values, groups.flatten(), empty)

    def _extreme(self, kind: str, x: Tensor, *axis: Any) -> Any:
        values = self._reduce(kind, x, *axis)
        if not axis:
            return values
        # Known to be weighted and without entries, so that any use of them is an obstacle.
        return values, self.ledger.enter(torch.zeros_like(values, dtype=torch.long), Degree())

    _aten_amax = functools.partialmethod(_reduce, "amax")
    _aten_amin = functools.partialmethod(_reduce, "amin")
    _aten_prod = functools.partialmethod(_reduce, "prod")
    _aten_max = functools.partialmethod(_extreme, "amax")
    _aten_min = functools.partialmethod(_extreme, "amin")

    def _aten_scatter_reduce(
        self, x: Tensor, dim: int, index: Tensor, src: Tensor, kind: str, include_self: bool = True
    ) -> Tensor:
        places = torch.arange(x.numel())
        groups = places.view(x.shape).gather(dim, index).flatten()
        with self:
            values = src[tuple(map(slice, index.shape))].flatten()
            if include_self:
                values, groups = torch.cat([values, x.flatten()]), torch.cat([groups, places])
            if kind in ("sum", "mean"):
                totals = x.flatten().index_fill(0, groups, 0).index_add(0, groups, values)
                counts = groups.bincount(minlength=len(places)).clamp(min=1)
                return (totals if kind == "sum" else totals / counts).view(x.shape)
        return primitives.grouped(self.ledger, kind, values, groups, x)

    def _aten_index_reduce(
        self, x: Tensor, dim: int, index: Tensor, src: Tensor, kind: str, **options: bool
    ) -> Tensor:
        index = index.long().view(-1, *[1] * (x.ndim - 1 - dim % x.ndim)).expand(src.shape)
        return self._aten_scatter_reduce(x, dim, index, src, kind, **options)


@functools.cache
def _is_entrywise(name: str) -> bool:
    packet = getattr(_aten, name)
    tags = {tag for overload in packet.overloads() for tag in getattr(packet, overload).tags}
    return name in _UNTAGGED or (torch.Tag.pointwise in tags and name not in _MISTAGGED)


def _swallows_a_term(name: str, args: Any, kwargs: Any) -> bool:
    if name.removesuffix("_") not in ("add", "sub") or "out" in kwargs:
        return False
    a, b = (torch.as_tensor(each, dtype=torch.float64) for each in args[:2])
    if torch.result_type(*args[:2]) != torch.float64 or {a.layout, b.layout} != {torch.strided}:
        return False
    b = b * kwargs.get("alpha", 1)
    return bool(primitives.swallowed(a.numpy(force=True), b.numpy(force=True)).any())
