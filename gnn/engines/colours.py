"""A data set refined once, as the tables from which per-colour batches are cut."""

from dataclasses import dataclass
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

import wl
from gnn.models import MODELS, GraphNetwork
from wl.arrays import offsets, runs
from wl.inputs import EncodedGraphs, Ints, by_first_occurrence


class Round(NamedTuple):
    """What a node of each of C colours hears. A message is a colour before, with an edge label."""

    centres: Ints  # [C]: its own colour a round before
    heard: csr_array  # [C, M]: how often it hears each message
    senders: Ints  # [M]
    labels: Ints  # [M]


@dataclass(frozen=True, eq=False)
class ColourTables:
    """C_k is the number of colours in round k."""

    input_nodes: Ints  # [C_0]: a node of each input colour
    input_arcs: Ints  # an arc with each edge label, if the model reads them
    histograms: list[csr_array]  # rounds 0..K, [G, C_k]: the nodes of each colour in each graph
    rounds: list[Round]  # rounds 1..K


# Only the latest tables of each data set are kept: they can take a gigabyte.
_latest: WeakKeyDictionary[EncodedGraphs, tuple[object, ColourTables]] = WeakKeyDictionary()


def colour_tables(encoded: EncodedGraphs, model: GraphNetwork) -> ColourTables:
    """The tables under the model's own rule, which is the coarsest that is valid."""
    key = (MODELS[model.name].rule, model.rounds, model.edge_features > 0)
    if encoded not in _latest or _latest[encoded][0] != key:
        _latest.pop(encoded, None)
        _latest[encoded] = key, _tabulate(encoded, *key)
    return _latest[encoded][1]


def _tabulate(encoded: EncodedGraphs, rule: str | None, rounds: int, edges: bool) -> ColourTables:
    graphs = encoded.graphs
    colours, input_nodes = by_first_occurrence(encoded.nodes.labels[0])
    codes = encoded.arcs.labels[0] if edges and encoded.arcs else np.zeros(0, np.int32)
    labels, input_arcs = by_first_occurrence(codes)
    if rule is None:
        adjacency = csr_array((graphs.num_nodes, graphs.num_nodes), dtype=np.int32)
        later: list[NDArray[np.integer]] = [colours] * rounds
    else:
        adjacency = _counts(graphs.indices, graphs.indptr, graphs.num_nodes)
        refined = wl.refine(encoded.labelled(edges), rounds, rule, incoming_only=True)
        later = [refined.colors(depth) for depth in range(1, rounds + 1)]

    tables = ColourTables(input_nodes, input_arcs, [_histograms(colours, graphs)], [])
    for unordered in later:
        before, width = colours, tables.histograms[-1].shape[1]
        colours, nodes = by_first_occurrence(unordered)
        tables.histograms.append(_histograms(colours, graphs))
        if len(labels):
            tables.rounds.append(_labelled_round(graphs, nodes, before, labels))
        else:
            heard = adjacency[nodes] @ _counts(before, np.arange(len(before) + 1), width)
            senders = np.arange(width)
            tables.rounds.append(Round(before[nodes], heard, senders, np.zeros_like(senders)))
    return tables


def _labelled_round(graphs: wl.Graphs, nodes: Ints, before: Ints, labels: Ints) -> Round:
    degrees, kinds = np.diff(graphs.indptr)[nodes], labels.max() + 1
    arcs = runs(graphs.indptr[nodes], degrees)
    pairs = before[graphs.indices[arcs]] * kinds + labels[arcs]
    messages, numbers = np.unique(pairs, return_inverse=True)
    heard = _counts(numbers, offsets(degrees), len(messages))
    heard.sum_duplicates()
    return Round(before[nodes], heard, *np.divmod(messages, kinds))


def _counts(columns: NDArray[np.integer], starts: NDArray[np.integer], width: int) -> csr_array:
    ones = np.ones(len(columns), dtype=np.int32)
    # scipy widens the columns to the type of the offsets.
    narrow = starts.astype(np.int32 if len(columns) < 2**31 else np.int64)
    return csr_array((ones, columns.astype(np.int32), narrow), shape=(len(starts) - 1, width))


def _histograms(colours: Ints, graphs: wl.Graphs) -> csr_array:
    histograms = _counts(colours, graphs.node_offsets, int(colours.max(initial=-1)) + 1)
    histograms.sum_duplicates()
    return histograms


def share_saved(encoded: EncodedGraphs, model: GraphNetwork, batch_size: int = 32) -> float:
    """The share of the rows, for nodes and for arcs, that colours save in a typical batch."""
    graphs, tables = encoded.graphs, colour_tables(encoded, model)
    batch = np.linspace(0, len(graphs) - 1, min(batch_size, len(graphs))).astype(np.int64)
    nodes, arcs = graphs.sizes, np.diff(graphs.indptr[graphs.node_offsets])
    present = [np.unique(histograms[batch].indices) for histograms in tables.histograms]
    heard = [each.heard[rows].nnz for each, rows in zip(tables.rounds, present[1:], strict=True)]
    per_node = len(present) * nodes[batch].sum() + len(heard) * arcs[batch].sum()
    return float(1 - (sum(map(len, present)) + sum(heard)) / max(per_node, 1))
