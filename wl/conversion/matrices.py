"""From adjacency matrices, dense or sparse."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wl.arrays import is_symmetric
from wl.errors import InputError, note
from wl.graphs import Graphs
from wl.labels import encode_rows


def as_numpy(values: Any) -> NDArray[Any]:
    """An array from a torch tensor, on any device and in any layout, or from an array-like."""
    if hasattr(values, "detach"):
        values = values.detach().cpu().to_dense()
        if values.is_floating_point():
            values = values.double()  # NumPy has no bfloat16
        return np.asarray(values.numpy())
    try:
        return np.asarray(values)
    except ValueError:
        raise InputError("the rows of an array must be equally long") from None


def from_matrices(matrices: list[Any], node_attr: str | None, edge_attr: str | None) -> Graphs:
    """A non-zero entry (i, j) is one arc from i to j, and its value is that arc's label."""
    sizes, tails, heads, entries = zip(*map(_entries, matrices), strict=True)
    shifts = np.repeat(np.cumsum(sizes) - sizes, [len(values) for values in entries])
    sources, destinations = np.concatenate(tails) + shifts, np.concatenate(heads) + shifts
    ids, vocabulary = encode_rows(np.concatenate(entries), lambda _: "an adjacency matrix")
    labels: dict[str, Any] = {}
    if edge_attr is not None or vocabulary not in ((), (1,)):
        labels = {"edge_labels": ids, "edge_vocabulary": vocabulary}
        if edge_attr is None:
            note("each non-zero entry of a matrix is one edge; edge_attr='weight' uses its value")
    return Graphs.from_arcs(
        sizes,
        sources,
        destinations,
        directed=not is_symmetric(sources, destinations, labels.get("edge_labels")),
        use_edge_labels=edge_attr is not None,
        **labels,
    )


def _entries(matrix: Any) -> tuple[int, NDArray[Any], NDArray[Any], NDArray[Any]]:
    is_sparse = hasattr(matrix, "tocoo")
    if not is_sparse:
        matrix = as_numpy(matrix)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or matrix.dtype.kind not in "biuf":
        raise InputError(
            "an adjacency matrix is square and holds real numbers; "
            f"this has shape {matrix.shape} and holds {matrix.dtype}"
        )
    if not is_sparse:
        rows, columns = np.nonzero(matrix)
        return len(matrix), rows, columns, matrix[rows, columns]
    matrix = matrix.tocoo(copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    return matrix.shape[0], matrix.row, matrix.col, matrix.data
