"""How far one task has got. The same record is a checkpoint, a result and a file."""

import io
import json
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]

_SCALARS = ("done", "total", "engine", "seconds", "ceiling")
_GROUPS = ("curves", "weights", "optimiser")


@dataclass(frozen=True, eq=False, kw_only=True)
class Record:
    done: int  # epochs of a network, or grid points of the kernel
    total: int
    engine: str
    seconds: float = 0.0  # process time, over every stretch of the task
    ceiling: float | None = None  # of the training graphs
    curves: Arrays  # each [total]; NaN where nothing was measured
    weights: Arrays = field(default_factory=dict)
    optimiser: Arrays = field(default_factory=dict)  # emptied when the task finishes

    @property
    def finished(self) -> bool:
        return self.done == self.total

    def to_bytes(self) -> bytes:
        arrays: dict[str, Any] = {
            f"{group}/{name}": array
            for group in _GROUPS
            for name, array in getattr(self, group).items()
        }
        arrays["scalars"] = np.array(json.dumps({name: getattr(self, name) for name in _SCALARS}))
        return pack(arrays)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Record":
        arrays = unpack(data)
        scalars = json.loads(arrays.pop("scalars").item())
        groups: dict[str, Any] = {group: {} for group in _GROUPS}
        for key, array in arrays.items():
            group, _, name = key.partition("/")
            groups[group][name] = array
        return cls(**scalars, **groups)


def pack(arrays: dict[str, Any]) -> bytes:
    """An .npz archive: it holds no pickles, and its checksums show damage."""
    buffer = io.BytesIO()
    np.savez_compressed(buffer, **arrays)
    return buffer.getvalue()


def unpack(data: bytes) -> Arrays:
    with np.load(io.BytesIO(data), allow_pickle=False) as archive:
        return dict(archive)
