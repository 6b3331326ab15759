"""How far one task has got. The same record is a checkpoint, a result and a file."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]

_SCALARS = ("done", "total", "engine", "seconds", "ceiling")
_GROUPS = ("curves", "weights", "optimiser", "kept")


@dataclass(frozen=True, eq=False, kw_only=True)
class Record:
    done: int  # epochs of a network, or grid points of the kernel
    total: int
    engine: str
    seconds: float = 0.0  # process time, over every stretch of the task
    ceiling: float | None = None  # the bound on the training score
    curves: Arrays  # each [total]; NaN where nothing was measured
    weights: Arrays = field(default_factory=dict)
    optimiser: Arrays = field(default_factory=dict)  # emptied when the task finishes
    kept: Arrays = field(default_factory=dict)  # under a fixed split, the best weights so far

    @property
    def finished(self) -> bool:
        return self.done == self.total

    def to_arrays(self) -> Arrays:
        groups = {group: getattr(self, group) for group in _GROUPS}
        return flattened(groups, {name: getattr(self, name) for name in _SCALARS})

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Record":
        groups: dict[str, Any] = {group: within(group, arrays) for group in _GROUPS}
        return cls(**json.loads(arrays["scalars"].item()), **groups)


def flattened(groups: Mapping[str, Arrays], scalars: Mapping[str, Any]) -> Arrays:
    """What a file holds: each array that is not None as `group/name`, and the rest as JSON."""
    arrays = {
        f"{group}/{name}": array
        for group, named in groups.items()
        for name, array in named.items()
        if array is not None
    }
    return arrays | {"scalars": np.array(json.dumps(scalars))}


def within(group: str, arrays: Arrays) -> Arrays:
    """The arrays named `group/name`, by `name`."""
    prefix = f"{group}/"
    return {key.removeprefix(prefix): arrays[key] for key in arrays if key.startswith(prefix)}
