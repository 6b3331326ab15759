"""Copy a module, or widen it to float64, without cutting a parameter off from its use.

`deepcopy` leaves closures pointing at the old module, and `Module.double` leaves views pointing at
the old memory. These follow both.
"""

import copy
import gc
from collections.abc import Iterable, Iterator
from contextlib import suppress
from types import CellType, FrameType, FunctionType, ModuleType
from typing import Any

import torch
from torch import Tensor, nn

from expressivity.probing.isolation import fresh_python_random

_OPAQUE = (type, ModuleType, FrameType, str, bytes, int, float, type(None))
_LIBRARIES = ("logging", "threading", "concurrent", "torch._dynamo", "torch._inductor")


def reachable(module: object) -> Iterator[Any]:
    """All that a module holds, through attributes, containers, hooks and closures."""
    seen, waiting = {id(module)}, [] if module is None else [module]
    while waiting:
        yield (item := waiting.pop())
        held: Iterable[Any]
        if isinstance(item, FunctionType) and not is_compiled(item):
            held = [item.__closure__, item.__defaults__, item.__kwdefaults__]
        elif isinstance(item, Tensor):
            held = [] if nn.parameter.is_lazy(item) else [item._base]
        elif isinstance(item, FunctionType):
            held = [getattr(item, "__wrapped__", None)]
        elif isinstance(item, nn.Module) or not str(type(item).__module__).startswith(_LIBRARIES):
            held = gc.get_referents(item)
        else:
            continue
        for each in held:
            if not isinstance(each, _OPAQUE) and id(each) not in seen:
                seen.add(id(each))
                waiting.append(each)


def is_compiled(function: FunctionType) -> bool:
    """Whether it is torch's wrapper round a function, whose closure holds the compiler."""
    return str(function.__globals__.get("__name__")).startswith("torch._dynamo")


def tensors_of(module: object) -> list[Tensor]:
    return [each for each in reachable(module) if isinstance(each, Tensor)]


def memory(tensor: Tensor) -> int | None:
    """The same number for tensors that share their entries; None where there are none to share."""
    plain = type(tensor) in (Tensor, nn.Parameter) and tensor.layout is torch.strided
    return tensor.untyped_storage().data_ptr() if plain and tensor.numel() else None


def _in_new_memory(tensors: list[Tensor], *, wide: bool) -> Iterator[tuple[Tensor, Tensor]]:
    """Each with a copy on the CPU. Copies share entries wherever the tensors do."""
    wholes: dict[tuple[int, torch.dtype], Tensor] = {}
    for tensor in tensors:
        dtype = tensor.dtype
        if wide and (tensor.is_floating_point() or tensor.is_complex()):
            dtype = torch.promote_types(dtype, torch.float64)
        if (address := memory(tensor)) is None:
            yield tensor, tensor.data.to("cpu", dtype, copy=True)
            continue
        if (key := (address, tensor.dtype)) not in wholes:
            whole = tensor.data.new_empty(0).set_(tensor.untyped_storage())
            wholes[key] = whole.to("cpu", dtype, copy=True)
        yield tensor, wholes[key].as_strided(tensor.shape, tensor.stride(), tensor.storage_offset())


def widen(module: nn.Module) -> None:
    """Put all its tensors in float64 on the CPU. Each stays the object that it is."""
    for tensor, wide in list(_in_new_memory(tensors_of(module), wide=True)):
        tensor.data = wide


def copied(module: nn.Module) -> nn.Module:
    """A copy on the CPU, whose closures, hooks and views are about the copy."""
    everything = list(reachable(module))
    tensors = [x for x in everything if isinstance(x, Tensor) and not nn.parameter.is_lazy(x)]
    memo: dict[int, Any] = {}
    for tensor, data in _in_new_memory(tensors, wide=False):
        new = nn.Parameter(data, False) if isinstance(tensor, nn.Parameter) else data.detach()
        memo[id(tensor)] = new.requires_grad_(tensor.requires_grad)
        vars(memo[id(tensor)]).update(vars(tensor))
    for view in (x for x in tensors if isinstance(x._base, nn.Parameter) and x.grad_fn):
        place = view.shape, view.stride(), view.storage_offset()
        memo[id(view)] = memo[id(view._base)].as_strided(*place)
    cells = [each for each in everything if isinstance(each, CellType)]
    memo |= {id(cell): CellType() for cell in cells}
    functions = [x for x in everything if isinstance(x, FunctionType)]
    functions = [x for x in functions if (x.__closure__ or x.__defaults__) and not is_compiled(x)]
    for old in functions:
        closure = tuple(memo[id(cell)] for cell in old.__closure__ or ())
        function = memo[id(old)] = FunctionType(old.__code__, old.__globals__, None, None, closure)
        function.__kwdefaults__ = old.__kwdefaults__
        vars(function).update(vars(old))

    def twin(value: Any) -> Any:
        with suppress(TypeError, RuntimeError):  # such as a lock or a module, which can be shared
            return copy.deepcopy(value, memo)
        return value

    with fresh_python_random():
        result = copy.deepcopy(module, memo)
        for cell in cells:
            with suppress(ValueError):  # it is empty
                memo[id(cell)].cell_contents = twin(cell.cell_contents)
        for old in functions:
            memo[id(old)].__defaults__ = twin(old.__defaults__)
    return result
