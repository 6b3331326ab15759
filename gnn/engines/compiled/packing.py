"""Pack the colour tables for the kernels, with the aggregator folded into the arcs' weights.

Sparse matrices here keep their entries in the order given, which fixes the order of the sums.
"""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import DTypeLike
from scipy.sparse import csr_array, eye_array, hstack

from gnn.engines.colours import ColourTables, Round, colour_tables
from gnn.engines.compiled.records import Tables
from gnn.models import MODELS, GraphNetwork
from gnn.models.gine import GineNetwork
from wl.arrays import offsets
from wl.inputs import EncodedGraphs, Inputs, Ints, by_first_occurrence


@dataclass(frozen=True)
class Packed:
    tables: Tables
    most_rows: Ints  # [graphs]: the most that each graph adds to any depth of a batch
    most_arcs: Ints  # [graphs]


_packed: WeakKeyDictionary[ColourTables, tuple[object, Packed]] = WeakKeyDictionary()


def pack(encoded: EncodedGraphs, model: GraphNetwork, dtype: DTypeLike) -> Packed:
    source = colour_tables(encoded, model)
    key = MODELS[model.name].rule, isinstance(model, GineNetwork), dtype
    if source not in _packed or _packed[source][0] != key:
        _packed[source] = key, _pack(encoded, source, *key)
    return _packed[source][1]


def _pack(
    encoded: EncodedGraphs, source: ColourTables, rule: str | None, sends: bool, dtype: DTypeLike
) -> Packed:
    members, inputs = list(source.histograms), _vectors(encoded.nodes, source.input_nodes)
    arcs = [inputs]
    for each in source.rounds:
        arcs.append(_arcs(each, arcs[-1].shape[0] if sends else 0, rule == "mean-merged", dtype))
    if rule == "max-merged":
        # A maximum of 0/1 vectors is the sum of their distinct columns, so those are the inputs.
        members[0], arcs[1] = _by_column(members[0], inputs), _distinct(_by_column(arcs[1], inputs))
        arcs[0] = eye_array(encoded.in_features, format="csr")

    first = offsets([encoded.in_features, *(matrix.shape[0] for matrix in arcs)])
    numbers = [np.arange(*first[k : k + 2], dtype=np.uint32) for k in range(len(arcs) + 1)]
    heard, messages = numbers[:-1], np.zeros((0, 2), np.int64)
    for depth, each in enumerate(source.rounds if sends else [], 1):
        own = first[-1] + len(messages) + np.arange(len(each.senders))
        heard[depth] = np.concatenate([numbers[depth], own.astype(np.uint32)])
        messages = np.vstack([messages, np.c_[numbers[depth][each.senders], each.labels]])

    lengths = [np.diff(matrix.indptr) for matrix in arcs]
    member_starts = offsets([matrix.nnz for matrix in members[:-1]])
    labels = _edge_vectors(encoded, source)
    tables = Tables(
        member_pointers=np.stack([matrix.indptr for matrix in members]) + member_starts[:, None],
        member_colours=np.concatenate(
            [number[matrix.indices] for number, matrix in zip(numbers[1:], members, strict=True)]
        ),
        member_counts=np.concatenate([matrix.data for matrix in members], dtype=dtype),
        sizes=np.array(encoded.graphs.sizes),
        arc_pointers=offsets(np.concatenate([np.zeros(first[1], np.int64), *lengths])),
        arc_colours=np.concatenate(
            [number[matrix.indices] for number, matrix in zip(heard, arcs, strict=True)]
        ),
        arc_weights=np.concatenate([matrix.data for matrix in arcs], dtype=dtype),
        messages=messages.astype(np.uint32),
        label_pointers=labels.indptr.astype(np.uint32),
        label_columns=labels.indices.astype(np.uint32),
        label_weights=labels.data.astype(dtype),
    )
    added = [
        np.diff(offsets(length[matrix.indices])[matrix.indptr])
        for matrix, length in zip(members, lengths, strict=True)
    ]
    return Packed(tables, np.diff(tables.member_pointers).max(axis=0), np.max(added, axis=0))


def _vectors(inputs: Inputs, which: Ints) -> csr_array:
    """`inputs.rows(which)`, without their zeros."""
    table = csr_array(eye_array(inputs.width) if inputs.table is None else inputs.table)
    table.resize(table.shape[0] + 1, inputs.width)  # for the code -1
    return table[inputs.codes[which]]


def _edge_vectors(encoded: EncodedGraphs, source: ColourTables) -> csr_array:
    """Each edge label's input, and a last 1 for the bias."""
    if encoded.arcs is None or not len(source.input_arcs):
        return csr_array(np.ones((1, 2)))
    ones = np.ones((len(source.input_arcs), 1))
    return csr_array(hstack([_vectors(encoded.arcs, source.input_arcs), ones]))


def _arcs(each: Round, colours: int, mean: bool, dtype: DTypeLike) -> csr_array:
    """Each colour's centre, then what it hears, which is numbered from `colours` on."""
    heard = each.heard
    starts, lengths = heard.indptr[:-1], np.diff(heard.indptr) + 1
    weights = np.insert(heard.data, starts, 1).astype(np.float64)
    if mean:
        weights /= (heard.sum(axis=1) + 1).repeat(lengths)
    columns = np.insert(heard.indices + colours, starts, each.centres)
    pointers = heard.indptr + np.arange(len(lengths) + 1, dtype=heard.indptr.dtype)
    shape = len(lengths), colours + heard.shape[1]
    return csr_array((weights.astype(dtype), columns, pointers), shape)


def _by_column(matrix: csr_array, inputs: csr_array) -> csr_array:
    """`matrix @ inputs` for 0/1 `inputs`, with its terms not yet added up."""
    picked = inputs[matrix.indices]
    entries = (
        matrix.data.repeat(np.diff(picked.indptr)),
        picked.indices,
        picked.indptr[matrix.indptr],
    )
    return csr_array(entries, (matrix.shape[0], inputs.shape[1]))


def _distinct(matrix: csr_array) -> csr_array:
    """A 1 for the first entry of each row in each column."""
    rows = np.arange(matrix.shape[0]).repeat(np.diff(matrix.indptr))
    kept = by_first_occurrence(rows * matrix.shape[1] + matrix.indices)[1]
    entries = np.ones(len(kept)), matrix.indices[kept], kept.searchsorted(matrix.indptr)
    return csr_array(entries, matrix.shape)
