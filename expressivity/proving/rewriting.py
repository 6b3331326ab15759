"""What the user's code may write to once the model is built, whether or not a probe gets there.

Such code may run only with labels, at random, at a late step, or when the training loop calls it.
"""

import dis
import sys
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from types import CodeType, FrameType, FunctionType
from typing import Any

import numpy as np
from torch import Tensor

_IDLE = ("__init__", "__post_init__", "reset_parameters", "__repr__", "extra_repr")
_RUNNING = ("forward", "train", "eval")
_SETTERS = ("set_", "update", "step", "on_")  # a loop calls these, even if `__init__` does too
_IN_PLACE = {name for name in dir(Tensor) if name.endswith("_") and not name.startswith("_")}
_IN_PLACE -= {"requires_grad_"}
_IN_PLACE |= {"add", "add_module", "append", "appendleft", "clear", "discard", "extend", "insert"}
_IN_PLACE |= {"pop", "popleft", "remove", "setdefault", "update"}
# These reach tensors without naming them.
_BY_LIST = {"_buffers", "buffers", "load_state_dict", "named_buffers", "register_buffer"}
_BY_LIST |= {"global setattr", "state_dict"}


def nested(code: CodeType) -> Iterator[CodeType]:
    """The code itself, and then that of the functions within it."""
    yield code
    for each in code.co_consts:
        if isinstance(each, CodeType):
            yield from nested(each)


class Code:
    """The user's functions, but for those that only build or print the model."""

    def __init__(self) -> None:
        self._ran: dict[CodeType, set[int]] = {}  # the offsets of instructions
        self._codes: set[CodeType] = set()

    def read(self, functions: Collection[FunctionType]) -> None:
        codes = {function.__code__ for function in functions}
        setters = [code.co_name for code in codes if code.co_name.startswith(_SETTERS)]
        idle = _reached(codes, _IDLE) - _reached(codes, [*_RUNNING, *setters])
        self._codes |= {each for code in codes for each in nested(code)} - idle

    @contextmanager
    def traced(self) -> Iterator[None]:
        """Note which of its instructions run."""

        def enter(frame: FrameType, *_: Any) -> Any:
            if frame.f_code.co_filename not in files:
                return None
            frame.f_trace_opcodes, ran = True, self._ran.setdefault(frame.f_code, set())

            def note(frame: FrameType, *_: Any) -> Any:
                ran.add(frame.f_lasti)
                return note

            return note

        files, usual = {code.co_filename for code in self._codes}, sys.gettrace()
        sys._getframe().f_trace_opcodes = True  # Python 3.12 traces none unless asked beforehand
        sys.settrace(enter)
        try:
            yield
        finally:
            sys.settrace(usual)

    def may_change(self, values: Mapping[str, Any], set_anew: Collection[str]) -> Iterator[str]:
        """Those of the `holdings` that it may. An evaluation assigns to the names in `set_anew`."""
        written = {name for code in self._codes for name in _written(code)}
        # A `forward` that was never entered is overridden, or its part's output is not used.
        used = (code for code in self._codes if code.co_name != "forward" or code in self._ran)
        unseen = {name for code in used for name in _unseen(code, self._ran.get(code, ()))} - {""}
        forgotten = {*set_anew}.difference(*map(_carried_over, self._codes))
        # An attribute that a new model lacks, and that its code asks for.
        asking = (code for code in self._codes if {"getattr", "hasattr"} & {*code.co_names})
        asked = {each for code in asking for each in code.co_consts if isinstance(each, str)}
        yield from asked & written & unseen - forgotten
        for path, value in values.items():
            names = [name for name in path.split(".") if not name.isdigit()] or [""]
            stored = written.intersection(names)
            if f".{(end := path.rpartition('.')[2])}" in written:
                stored.add(end)
            if isinstance(value, Tensor | np.ndarray):
                # There are too many ways to write to these, so any use that was not seen may.
                is_used = names[-1] in unseen or (isinstance(value, Tensor) and unseen & _BY_LIST)
                if is_used or stored:
                    yield path
                continue
            stored -= forgotten
            if value is None:  # PyG fills `_cached...` only if `cached`, which an audit refuses
                stored &= set() if "_cached" in path else unseen
            if stored:
                yield path


def _reached(codes: set[CodeType], starts: Collection[str]) -> set[CodeType]:
    found: set[CodeType] = set()
    names = set(starts)
    while new := {code for code in codes - found if code.co_name in names}:
        found |= new
        # A part that is built while the model runs is new, and so is what its `__init__` writes.
        names |= {name for code in new for name in code.co_names} - {*_IDLE, *_RUNNING}
    return found


@cache
def _written(code: CodeType) -> frozenset[str]:
    steps = list(dis.get_instructions(code))
    names = {x for x in code.co_consts if isinstance(x, str) and "setattr" in code.co_names}
    for place, step in enumerate(steps):
        if step.opname in ("STORE_ATTR", "STORE_GLOBAL", "STORE_DEREF") and step.argval != "data":
            owner = steps[place - 1]
            is_other = owner.opname == "LOAD_FAST" and owner.argval != code.co_varnames[0]
            # `data.x = ...` is seldom about the model, so it stands only for a path that ends so.
            names.add("." * (is_other and step.opname == "STORE_ATTR") + _name(step, code))
        elif step.opname in ("STORE_ATTR", "STORE_SUBSCR", "STORE_SLICE") or (
            step.opname in ("LOAD_ATTR", "LOAD_METHOD") and step.argval in _IN_PLACE
        ):
            names.add(_owner(step, steps[:place], code))
    return frozenset(names - {"", "self"})


def _unseen(code: CodeType, ran: Collection[int]) -> Iterator[str]:
    """What the instructions that did not run name, also through a local such as `m = self.mean`."""
    aliases: dict[str, str] = {}
    attribute, offset = "", None
    for step in dis.get_instructions(code):
        offset = step.offset if offset is None else offset
        if step.opname == "EXTENDED_ARG":  # which is traced in place of what it extends
            continue
        if step.opname == "STORE_FAST" and attribute:
            aliases[step.argval] = attribute
        elif offset not in ran and step.opname.endswith(("ATTR", "METHOD", "GLOBAL", "DEREF")):
            yield _name(step, code)
        elif offset not in ran and step.opname.startswith("LOAD_FAST"):
            yield aliases.get(step.argval, "")
        if step.argval != "data":
            attribute = step.argval if step.opname == "LOAD_ATTR" else ""
        offset = None


def _carried_over(code: CodeType) -> Iterator[str]:
    """The attributes that it reads and then assigns to, as a running maximum does."""
    read = set()
    for step in dis.get_instructions(code):
        if step.opname == "LOAD_ATTR":
            read.add(step.argval)
        elif step.opname == "STORE_ATTR" and step.argval in read:
            yield step.argval


def _owner(write: dis.Instruction, before: list[dis.Instruction], code: CodeType) -> str:
    """In `self.mean.data[i] = x`, "mean": the last name in the expression that is written to."""
    for step in reversed(before):
        if _start(step) == _start(write):
            if step.opname.startswith(("CALL", "LOAD_FAST")):
                break
            if step.opname in ("LOAD_ATTR", "LOAD_GLOBAL", "LOAD_DEREF") and step.argval != "data":
                return _name(step, code)
    return ""


def _start(step: dis.Instruction) -> object:
    return step.positions and (step.positions.lineno, step.positions.col_offset)


def _name(step: dis.Instruction, code: CodeType) -> str:
    if step.opname.endswith("DEREF") and step.argval not in code.co_freevars:
        return ""  # a local variable
    return f"global {step.argval}" if step.opname.endswith("GLOBAL") else str(step.argval)
