"""How far one task has got. The same record is a checkpoint, a result and a file."""

import io
import json
import zipfile
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wl.archives import check_directory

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

    def to_arrays(self) -> Arrays:
        arrays = {
            f"{group}/{name}": array
            for group in _GROUPS
            for name, array in getattr(self, group).items()
        }
        arrays["scalars"] = np.array(json.dumps({name: getattr(self, name) for name in _SCALARS}))
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Record":
        groups: dict[str, Any] = {group: within(group, arrays) for group in _GROUPS}
        return cls(**json.loads(arrays["scalars"].item()), **groups)


def within(group: str, arrays: Arrays) -> Arrays:
    """The arrays named `group/name`, by `name`."""
    prefix = f"{group}/"
    return {key.removeprefix(prefix): arrays[key] for key in arrays if key.startswith(prefix)}


def pack(arrays: dict[str, Any]) -> bytes:
    """An .npz archive: it holds no pickles, and its checksums show damage.

    One of the arrays is `scalars`, a JSON text.
    """
    buffer = io.BytesIO()
    np.savez_compressed(buffer, **arrays)
    return buffer.getvalue()


def unpack(data: bytes) -> Arrays:
    with zipfile.ZipFile(io.BytesIO(data)) as zipped:
        check_directory(zipped)
        # numpy reads only as far as an array's header says, and so may never reach the checksum.
        if name := zipped.testzip():
            raise ValueError(f"{name} has the wrong checksum")
    with np.load(io.BytesIO(data), allow_pickle=False) as archive:
        arrays = dict(archive)
    if not isinstance(arrays.get("scalars"), np.ndarray):
        raise ValueError("the archive is incomplete")
    return arrays
