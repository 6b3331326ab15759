"""The least errors of any model that gives tied examples one prediction."""

import numpy as np
from numpy.typing import NDArray

from wl.inputs import Ints


def error_floors(groups: Ints, values: NDArray[np.float64]) -> tuple[float, float]:
    """The RMSE of predicting each group's mean, and the MAE of predicting its median.

    >>> error_floors(np.array([7, 7, 7, 2]), np.array([0.0, 0.0, 3.0, 9.0]))
    (1.224744871391589, 0.75)
    """
    order = np.lexsort((values, groups))
    _, starts, sizes = np.unique(groups[order], return_index=True, return_counts=True)
    # Taken from the median, the errors in a group of equal values are exactly 0.
    errors = values[order] - np.repeat(values[order][starts + sizes // 2], sizes)
    centred = errors - np.repeat(np.add.reduceat(errors, starts) / sizes, sizes)
    return float(np.sqrt(np.mean(centred**2))), float(np.mean(np.abs(errors)))
