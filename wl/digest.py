"""A digest of a graph's 1-WL colours that can be stored.

Every constant and step here is part of version 1, and stored digests rest on them. A node's
state is 128 bits, held as two words; sums make the order of neighbours and of nodes irrelevant.
"""

import hashlib
from collections.abc import Hashable, Sequence

import numpy as np
from numba import int64, uint64
from numpy.typing import NDArray

from wl.compiling import kernel
from wl.conversion import EdgeAttr, GraphsLike, as_graphs, as_parts
from wl.errors import InputError
from wl.graphs import Graphs
from wl.labels import canonical
from wl.refinement.rules import fixed_rounds

__all__ = ["graph_hash", "graph_hashes"]

_VERSION = "wl1"

_States = NDArray[np.uint64]  # [rows, 2]


def graph_hash(
    g: GraphsLike,
    rounds: int = 3,
    node_attr: str | None = None,
    *,
    edge_attr: EdgeAttr = None,
    incoming_only: bool = False,
) -> str:
    """A digest that is equal for graphs that 1-WL ties for `rounds` rounds.

    It is the same in every process, on every platform and in every release. Different digests
    prove the graphs different. Equal ones could be a collision: `classes` is the exact answer.

    Args:
        g: One graph, in any form that `as_graphs` takes.
        rounds: How many rounds of 1-WL to run.
        node_attr, edge_attr: The attributes that label nodes and edges.
        incoming_only: In a directed graph, let a node hear only along the arcs into it.

    Returns:
        The version `wl1-`, then 32 hexadecimal digits.

    >>> import networkx as nx
    >>> graph_hash(nx.cycle_graph(6))
    'wl1-6f990a32370ce814b0ed3f747d88d7a0'
    """
    graphs = as_graphs(g, node_attr=node_attr, edge_attr=edge_attr)
    if len(graphs) != 1:
        raise InputError(f"graph_hash takes one graph, not {len(graphs)}; use graph_hashes")
    return graph_hashes(graphs, rounds, incoming_only=incoming_only)[0]


def graph_hashes(
    graphs: GraphsLike,
    rounds: int = 3,
    node_attr: str | None = None,
    *,
    edge_attr: EdgeAttr = None,
    incoming_only: bool = False,
) -> list[str]:
    """`graph_hash` of each graph, in one pass.

    Args:
        graphs: Anything that `as_graphs` takes.
        rounds, node_attr, edge_attr, incoming_only: As in `graph_hash`.

    Returns:
        A digest for each graph, in order.

    >>> import networkx as nx
    >>> len(set(graph_hashes([nx.path_graph(3), nx.star_graph(2), nx.cycle_graph(3)])))
    2
    """
    rounds = fixed_rounds(rounds, "graph_hash")
    parts = as_parts(graphs, node_attr, edge_attr)
    return [digest for part in parts for digest in _digests(part, rounds, incoming_only)]


def _digests(graphs: Graphs, rounds: int, incoming_only: bool) -> list[str]:
    states = _label_states(graphs.node_labels, graphs.node_vocabulary, graphs.num_nodes, b"node")
    edge_labels = graphs.edge_labels if graphs.use_edge_labels else None
    arc_states = _label_states(edge_labels, graphs.edge_vocabulary, len(graphs.indices), b"edge")
    both_ways = graphs.directed and not incoming_only
    for _ in range(rounds):
        _advance(states, arc_states, graphs.indptr, graphs.indices, both_ways)
    totals = _totals(states, graphs.node_offsets)
    return [f"{_VERSION}-{high:016x}{low:016x}" for high, low in totals.tolist()]


def _label_states(
    ids: NDArray[np.int32] | None, vocabulary: Sequence[Hashable], count: int, domain: bytes
) -> _States:
    if ids is None:
        ids, vocabulary = np.zeros(count, np.int32), (None,)
    table = np.zeros((len(vocabulary), 2), np.uint64)
    for label in np.flatnonzero(np.bincount(ids)).tolist():
        digest = hashlib.blake2b(canonical(vocabulary[label]), digest_size=16, person=domain)
        table[label] = np.frombuffer(digest.digest(), "<u8")
    return table.take(ids, axis=0)


@kernel
def _permute(high: np.uint64, low: np.uint64) -> tuple[np.uint64, np.uint64]:
    """A bijection on 128 bits: four Feistel rounds of SplitMix64."""
    for step in range(1, 5):
        x = low + uint64(step) * uint64(0x9E3779B97F4A7C15)
        x = (x ^ (x >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
        x = (x ^ (x >> uint64(27))) * uint64(0x94D049BB133111EB)
        high, low = low, high ^ x ^ (x >> uint64(31))
    return high, low


@kernel
def _advance(
    states: _States,
    arc_states: _States,
    indptr: NDArray[np.int64],
    indices: NDArray[np.int32],
    both_ways: bool,
) -> None:
    """One round, in place. Without `both_ways`, the arcs in stand for the arcs out as well."""
    heard = np.zeros((len(states), 2, 2), np.uint64)  # node, in or out, word
    for head in range(len(states)):
        for arc in range(indptr[head], indptr[head + 1]):
            listener, speaker = head, int64(indices[arc])
            for way in range(2 if both_ways else 1):
                high, low = _permute(
                    states[speaker, 0] ^ arc_states[arc, 0], states[speaker, 1] ^ arc_states[arc, 1]
                )
                heard[listener, way, 0] += high
                heard[listener, way, 1] += low
                listener, speaker = speaker, listener
    out = 1 if both_ways else 0
    for node in range(len(states)):
        high, low = _permute(states[node, 0], states[node, 1])
        high, low = _permute(high + heard[node, 0, 0], low + heard[node, 0, 1])
        high, low = _permute(high + heard[node, out, 0], low + heard[node, out, 1])
        states[node, 0], states[node, 1] = high, low


@kernel
def _totals(states: _States, node_offsets: NDArray[np.int64]) -> _States:
    """[G, 2]: the sum of each graph's states."""
    totals = np.zeros((len(node_offsets) - 1, 2), np.uint64)
    for graph in range(len(totals)):
        for node in range(node_offsets[graph], node_offsets[graph + 1]):
            totals[graph, 0] += states[node, 0]
            totals[graph, 1] += states[node, 1]
    return totals
