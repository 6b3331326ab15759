"""Count the cycles and cliques in graphs: the yardstick for what a test or a model can count."""

from collections.abc import Mapping
from types import MappingProxyType

import networkx as nx
import numpy as np
from numpy.typing import NDArray

from wl.compiling import kernel
from wl.conversion import GraphsLike, as_graphs
from wl.errors import InputError, require_choice
from wl.graphs import Graphs

PATTERNS: Mapping[str, nx.Graph] = MappingProxyType(
    {f"cycle-{nodes}": nx.freeze(nx.cycle_graph(nodes)) for nodes in range(3, 9)}
    | {f"clique-{nodes}": nx.freeze(nx.complete_graph(nodes)) for nodes in (4, 5)}
)


def count_subgraphs(graphs: GraphsLike, pattern: str) -> NDArray[np.int64]:
    """[G]: each simple graph's subgraphs, induced or not, that are copies of one of `PATTERNS`.

    They are listed one by one, which suits small or sparse graphs. Labels are ignored.

    >>> count_subgraphs([nx.complete_graph(4), nx.cycle_graph(4)], "cycle-4").tolist()
    [3, 1]
    """
    require_choice("pattern", pattern, PATTERNS)
    return _counts(as_graphs(graphs), len(PATTERNS[pattern]), pattern.startswith("clique"), False)


def count_directed_cycles(graphs: GraphsLike, length: int) -> NDArray[np.int64]:
    """[G]: each simple digraph's cycles of `length` arcs, 2 or more, that follow the arcs.

    >>> count_directed_cycles([nx.complete_graph(3, nx.DiGraph), nx.path_graph(3, nx.DiGraph)], 3)
    array([2, 0])
    """
    return _counts(as_graphs(graphs), length, False, True)


def _counts(graphs: Graphs, size: int, is_clique: bool, directed: bool) -> NDArray[np.int64]:
    sources, destinations = graphs.edge_index
    arcs = np.sort(destinations * graphs.num_nodes + sources)
    if graphs.directed != directed or (sources == destinations).any() or not np.diff(arcs).all():
        kind = "directed" if directed else "undirected"
        raise InputError(f"patterns are counted in {kind} graphs with no loop or parallel edge")
    neighbours = arcs % max(graphs.num_nodes, 1)
    by_lowest = _count(graphs.indptr.copy(), neighbours, size, is_clique, directed)
    counts: NDArray[np.int64] = np.diff(np.append(0, by_lowest.cumsum())[graphs.node_offsets])
    return counts


@kernel
def _count(
    indptr: NDArray[np.int64],
    neighbours: NDArray[np.int64],
    size: int,
    is_clique: bool,
    directed: bool,
) -> NDArray[np.int64]:
    """[N]: the copies whose lowest node is each node, found by extending paths from it."""

    def adjacent(u: int, v: int) -> bool:
        place = indptr[u] + np.searchsorted(neighbours[indptr[u] : indptr[u + 1]], v)
        return bool(place < indptr[u + 1] and neighbours[place] == v)

    counts = np.zeros(len(indptr) - 1, np.int64)
    path, cursor = np.empty(size, np.int64), np.empty(size, np.int64)
    for lowest in range(len(counts)):
        path[0], cursor[0], last = lowest, indptr[lowest], 0
        while last >= 0:
            if cursor[last] == indptr[path[last] + 1]:
                last -= 1
                continue
            node = neighbours[cursor[last]]
            cursor[last] += 1
            fits = node > path[last if is_clique else 0]
            for earlier in path[:last]:
                fits = fits and (adjacent(earlier, node) if is_clique else earlier != node)
            if fits and last + 2 < size:
                last += 1
                path[last], cursor[last] = node, indptr[node]
            elif (
                fits and (directed or node > path[1]) and adjacent(node, lowest)
            ):  # once, not twice
                counts[lowest] += 1
    return counts
