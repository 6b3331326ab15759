"""Matrices that NumPy and SciPy parse: `.npy` arrays and Matrix Market files."""

import io
import math
import re
from typing import Any

import numpy as np
import scipy.io

from wl.conversion import as_graphs
from wl.errors import InputError
from wl.formats import graph6
from wl.formats.files import File, blaming
from wl.graphs import Graphs, altered

_BANNER = re.compile(rb"\A\s*%+ ?MatrixMarket", re.IGNORECASE)  # often typed with one %
_WHOLE, _REAL = rb"[-+]?\d++(?:\.0*+)?", rb"[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?"


def read_market(file: File) -> Graphs:
    lines = _BANNER.sub(b"%%MatrixMarket", file.utf8()).splitlines()
    data = b"".join(line.strip() + b"\n" for line in lines)
    with blaming(file.where, "is not valid Matrix Market"):
        rows, columns, entries, layout, field, _ = scipy.io.mminfo(io.BytesIO(data))
        # SciPy ends a number at its first odd character: it would read 0,5 as 0, and 2.9 as 2.
        ends = rb"[-+]?\d++[ \t]++[-+]?\d++(?=\s)" * (layout == "coordinate")
        value = _WHOLE if field == "integer" else _REAL
        if odd := re.search(rb"(?m)^(?!%%|$|%b(?:[ \t]*+%b(?=\s))*+$)" % (ends, value), data):
            line = data.count(b"\n", 0, odd.end()) + 1
            raise ValueError(f"line {line} is not plain numbers, whole for an index or an integer")
        file.options.limits.check("nodes", max(rows, columns), file.where)
        file.options.limits.check("edges", entries, file.where)
        if entries > len(data):
            raise ValueError(f"the file is too short for {entries:,} entries")
        graphs = as_graphs(scipy.io.mmread(io.BytesIO(data)), edge_attr=file.options.edge_attr)
    return altered(graphs, node_names=np.arange(1, rows + 1).astype(object))


def read_npy(file: File) -> Graphs:
    """An array of graph6 strings, as BREC has, or one or more adjacency matrices."""
    data, limits = file.binary(), file.options.limits
    with blaming(file.where, "is not valid NumPy data"):
        stream, npy = io.BytesIO(data), np.lib.format
        is_first = npy.read_magic(stream) == (1, 0)
        read_header = npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0
        shape, _, dtype = read_header(stream)
        if dtype.hasobject:
            raise InputError("it holds pickled objects, which are never loaded")
        if math.prod(max(length, 1) for length in shape) * max(dtype.itemsize, 1) > len(data):
            raise ValueError(f"the file is too short for the shape {shape}")
        array: Any = np.load(io.BytesIO(data), allow_pickle=False)
        if array.dtype.kind in "SU":
            lines = b"\n".join(entry.strip() for entry in array.astype("S").ravel().tolist())
            return graph6.decode(lines, where=file.where, limits=limits)
        if array.dtype.kind not in "biuf" or array.ndim not in (2, 3):
            raise InputError("it holds neither graph6 strings nor adjacency matrices")
        limits.check("nodes", math.prod(array.shape[:-1]), file.where)
        limits.check("edges", int(np.count_nonzero(array)), file.where)
        return as_graphs(array, edge_attr=file.options.edge_attr)
