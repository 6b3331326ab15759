"""What a learner is fitted with. The defaults are the paper's."""

import itertools
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any, ClassVar

from wl.errors import InputError, require_choice
from wl.refinement.rules import READOUTS

Axes = Mapping[str, tuple[Any, ...]]  # each option's values, whose combinations form a grid

MAX_SEED = 2**32 - 1
_HIGHEST_RATE = 1e30  # a step must fit in float32
_MOST_GRID_POINTS = 10_000
_WHOLE_RANGES = {
    "hidden": (1, 4096),
    "rounds": (0, 256),
    "batch_size": (1, 1_000_000),
    "epochs": (1, 1_000_000),
    "steps_per_epoch": (1, 100_000),
}


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """The settings that apply to any network, a user's own too."""

    halves: ClassVar[bool] = True  # whether the rate does, as the examples' kind prescribes
    batch_size: int = 32
    learning_rate: float = 0.01
    epochs: int = 350
    steps_per_epoch: int = 50


@dataclass(frozen=True, kw_only=True)
class Settings(Schedule):
    """One point of a built-in network's grid."""

    hidden: int = 32
    rounds: int = 4
    readout: str = "sum"
    dropout: float = 0.5


@dataclass(frozen=True, kw_only=True)
class KernelSettings:
    """One point of the subtree kernel's grid."""

    rounds: int
    normalize: bool  # otherwise the kernel is divided by its mean diagonal
    C: float


def whole_number(name: str, value: Any, low: int, high: int) -> int:
    if not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(f"{name} must be a whole number from {low} to {high:,}, not {value!r}")
    return int(value)


def _checked(name: str, value: Any) -> Any:
    """The value as a plain Python one, so that equal settings are stored alike."""
    if name in _WHOLE_RANGES:
        return whole_number(name.replace("_", " "), value, *_WHOLE_RANGES[name])
    if name == "readout":
        require_choice("readout", value, READOUTS)
        return str(value)
    number = float(value) if isinstance(value, Real) else math.nan
    if name == "dropout" and not 0 <= number < 1:
        raise InputError(f"dropout must be at least 0 and below 1, not {value!r}")
    if name == "learning_rate" and not 0 < number <= _HIGHEST_RATE:
        raise InputError(f"the learning rate must be a positive number up to 1e30, not {value!r}")
    return number


def grid_axes(options: Mapping[str, Any], defaults: Mapping[str, Any] | None = None) -> Axes:
    """Each option that is given or has a default, as its distinct checked values."""
    axes = {}
    for name, given in options.items():
        given = (defaults or {}).get(name) if given is None else given
        if given is None:
            continue
        values = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        axes[name] = tuple(dict.fromkeys(_checked(name, value) for value in values))
        if not axes[name]:
            raise InputError(f"{name} is an empty list; give one value or more")
    return axes


def network_grid(axes: Axes, kind: type[Schedule]) -> tuple[Schedule, ...]:
    """Every combination of the values on those axes that `kind` has.

    >>> [point.hidden for point in network_grid({"hidden": (16, 32), "epochs": (9,)}, Settings)]
    [16, 32]
    """
    names = [name for name in axes if name in {field.name for field in fields(kind)}]
    if (size := math.prod(len(axes[name]) for name in names)) > _MOST_GRID_POINTS:
        raise InputError(f"the grid has {size:,} points; the limit is {_MOST_GRID_POINTS:,}")
    points = itertools.product(*(axes[name] for name in names))
    return tuple(kind(**dict(zip(names, point, strict=True))) for point in points)
