"""Small array steps that the container, the converters and the readers share."""

from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

MOST_NODES = 2**31 - 1  # node numbers are int32


def offsets(counts: NDArray[Any] | list[int]) -> NDArray[np.int64]:
    """[0, c0, c0 + c1, ...]."""
    result = np.zeros(len(counts) + 1, np.int64)
    np.cumsum(counts, out=result[1:])
    return result


def runs(starts: NDArray[np.int64], lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    """range(start, start + length) for each pair, joined."""
    bounds = offsets(lengths)
    positions = np.repeat(starts - bounds[:-1], lengths)
    positions += np.arange(bounds[-1])
    return positions


def owner(bounds: NDArray[np.int64], position: int) -> int:
    """The i for which bounds[i] <= position < bounds[i + 1]."""
    return int(np.searchsorted(bounds, position, side="right")) - 1


def objects(values: Collection[Any]) -> NDArray[np.object_]:
    """One element for each value, even where the values are tuples."""
    return np.fromiter(values, object, len(values))


def is_symmetric(
    sources: NDArray[Any], destinations: NDArray[Any], labels: NDArray[Any] | None = None
) -> bool:
    """Whether every arc occurs as often as its reverse does, with the same labels."""
    forward = sources.astype(np.int64) << 32 | destinations
    backward = destinations.astype(np.int64) << 32 | sources
    if labels is None:
        forward.sort()
        backward.sort()
        return np.array_equal(forward, backward)
    there, back = np.lexsort((labels, forward)), np.lexsort((labels, backward))
    return np.array_equal(forward[there], backward[back]) and np.array_equal(
        labels[there], labels[back]
    )
