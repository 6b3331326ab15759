"""Dot products between the rows of two sparse count matrices."""

import numpy as np
from numba import uint32, uint64
from numpy.typing import NDArray
from scipy.sparse import csr_array

from wl.compiling import kernel

_Compressed = tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.float64]]

# BLAS does about this many multiplications in the time of one scattered addition.
_DENSE_ADVANTAGE = 30


def products(rows: csr_array, columns: csr_array) -> NDArray[np.float64]:
    """`rows @ columns.T` as a dense array, exact for counts.

    A few colours occur in most graphs, and go through BLAS. The rest are added pair by pair.
    """
    by_colour = columns.tocsc()
    pairs = np.bincount(rows.indices, minlength=rows.shape[1]) * np.diff(by_colour.indptr)
    is_common = pairs * _DENSE_ADVANTAGE > rows.shape[0] * columns.shape[0]
    common = np.flatnonzero(is_common)
    left, right = (side[:, common].astype(np.float64).toarray() for side in (rows, columns))
    result: NDArray[np.float64] = left @ right.T
    _add_rare(result, _compressed(rows), _compressed(by_colour), is_common)
    return result


def _compressed(matrix: csr_array) -> _Compressed:
    return (
        matrix.indptr.astype(np.int64),
        matrix.indices.astype(np.int32),
        matrix.data.astype(np.float64),
    )


@kernel
def _add_rare(
    result: NDArray[np.float64],
    by_row: _Compressed,
    by_colour: _Compressed,
    is_common: NDArray[np.bool_],
) -> None:
    """Add to `result` [A, B] what the colours that are not common contribute."""
    row_starts, colours, counts = by_row
    colour_starts, graphs, other_counts = by_colour
    for row in range(len(result)):
        totals = result[row]
        for i in range(row_starts[row], row_starts[row + 1]):
            colour, count = colours[i], counts[i]
            if not is_common[colour]:
                for j in range(uint64(colour_starts[colour]), uint64(colour_starts[colour + 1])):
                    totals[uint32(graphs[j])] += count * other_counts[j]
