"""Generated graphs whose nodes have a community or a role."""

from dataclasses import replace

import networkx as nx
import numpy as np
from numpy.typing import NDArray

from wl.conversion import as_graphs
from wl.graphs import Graphs

CLASSES = 3
_DIMENSIONS = 8


def communities(seed: int, size: int) -> tuple[Graphs, NDArray[np.int64]]:
    """Three alike blocks of `size` nodes. A node has about 6 neighbours inside and 1 outside."""
    graph = nx.planted_partition_graph(CLASSES, size, 6 / size, 0.5 / size, seed=seed)
    return as_graphs(graph), np.array([block for _, block in graph.nodes(data="block")])


def roles(seed: int, motifs: int) -> tuple[Graphs, NDArray[np.int64]]:
    """Stars of 2, 4 or 6 leaves whose centres form a ring; a leaf's class is its star's size.

    The classes are equally large, and a leaf's own degree tells nothing. Centres have class -1.
    """
    rng = np.random.default_rng(seed)
    kinds = rng.permutation(np.repeat(np.arange(CLASSES), np.array([6, 3, 2]) * motifs))
    graph = nx.cycle_graph(len(kinds))
    classes = [-1] * len(kinds)
    for centre, kind in enumerate(kinds.tolist()):
        for _ in range(2 * (kind + 1)):
            graph.add_edge(centre, len(graph))
            classes.append(kind)
    return as_graphs(graph), np.array(classes)


def with_attributes(graph: Graphs, classes: NDArray[np.int64], signal: float, seed: int) -> Graphs:
    """Unit Gaussian noise in 8 dimensions, shifted by `signal` along the node's class's own."""
    attributes = np.random.default_rng([seed, 1]).normal(size=(graph.num_nodes, _DIMENSIONS))
    attributes[np.arange(graph.num_nodes), classes] += signal
    return replace(graph, node_attributes=attributes)
