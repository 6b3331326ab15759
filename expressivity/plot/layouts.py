"""Where nodes go. Positions are [nodes, 2] arrays, y upwards, with neighbours about 1 apart."""

from collections.abc import Iterator
from functools import cache

import networkx as nx
import numpy as np
from numpy.typing import NDArray

from expressivity.plot.atoms import atoms_of, formula_layout
from wl.catalogue import PAIRS, over_base
from wl.graphs import Graphs

Positions = NDArray[np.float64]

_RANDOM_STARTS = 3
_LONGEST_STRAIGHT_PATH = 6
_COMPONENT_GAP = 1.1
_CLEARANCE = 0.3  # about the radius of a node as drawn
_PUSHES = 40
_MOST_RECOGNISED = 16  # nodes; on larger CFI graphs the search can take minutes


def layout(graph: Graphs) -> Positions:
    """A molecule as RDKit draws it. Otherwise the components side by side, each in its familiar
    layout if it has one, with no two nodes closer than 1.

    >>> import wl
    >>> layout(wl.as_graphs(nx.path_graph(3))).tolist()
    [[0.0, 0.0], [1.0, 0.0], [2.0, 0.0]]
    """
    # RDKit lets the atoms of some cages overlap.
    if atoms_of(graph) and _distances(formula := formula_layout(graph)).min() > _CLEARANCE:
        return formula
    shape = nx.empty_graph(graph.num_nodes)
    shape.add_edges_from((u, v) for u, v in graph.edge_index.T.tolist() if u != v)
    if base := _cfi_base(shape):
        # The rows lie alike in a plain and a twisted graph, which then differ in one bundle.
        longest = 2 ** (max(degree for _, degree in base.degree) - 1)
        places = dict(enumerate((0.75 * longest + 1) * spaced(_connected(base))))
        return spaced(np.array(list(over_base(base, places, 1).values())))
    components = sorted(map(sorted, nx.connected_components(shape)), key=len, reverse=True)
    parts = []
    for nodes in components:
        component = nx.empty_graph(len(nodes))
        component.add_edges_from((nodes.index(u), nodes.index(v)) for u, v in shape.edges(nodes))
        parts.append(spaced(_connected(component)))
    positions = np.zeros((graph.num_nodes, 2))
    for nodes, part in zip(components, _packed(parts), strict=True):
        positions[nodes] = part
    return positions


def spaced(positions: Positions) -> Positions:
    """Scaled so that the two nearest nodes are 1 apart, and moved to the origin."""
    nearest = _distances(positions).min() if len(positions) > 1 else 1.0
    return np.asarray((positions - positions.min(axis=0)) / nearest)


def centred(positions: Positions) -> Positions:
    if not len(positions):
        return positions
    return np.asarray(positions - (positions.min(axis=0) + positions.max(axis=0)) / 2)


def detour(positions: Positions, u: int, v: int, radius: float) -> float:
    """How far the middle of an edge steps aside so as to run under no node, in edge lengths.

    >>> detour(np.array([[0.0, 0], [1, 0], [2, 0]]), 0, 1, radius=0.2)
    0.0
    """
    ends = np.array([[u, v]])
    across, beside, _ = _bearings(np.vstack([positions, positions.mean(axis=0)]), ends)
    way = positions[v] - positions[u]
    length, near = float(np.linalg.norm(way)), beside[0, :-1]
    along = (positions[near] - positions[u]) @ way / length**2
    step = max(0.75 * radius, 0.075 * length) * (-1 if across[0, -1] > 1e-9 else 1)
    for aside in step * np.array([0, 1, -1, 2, -2]):
        if (np.abs(across[0, :-1][near] - 4 * along * (1 - along) * aside) > 1.15 * radius).all():
            return float(aside / length) or 0.0
    return 0.0


def _distances(positions: Positions) -> NDArray[np.float64]:
    distances: NDArray[np.float64] = np.linalg.norm(positions[:, None] - positions, axis=2)
    np.fill_diagonal(distances, np.inf)
    return distances


def _packed(parts: list[Positions]) -> Iterator[Positions]:
    """In rows, from the top, that together are somewhat wider than high."""
    sizes = [part.max(axis=0) + _COMPONENT_GAP for part in parts]
    limit = max(5.0, 1.5 * np.sqrt(sum(size.prod() for size in sizes)))
    rows: list[list[int]] = []
    for number, size in enumerate(sizes):
        if not rows or sum(sizes[other][0] for other in rows[-1]) + size[0] > limit:
            rows.append([])
        rows[-1].append(number)
    widths = [sum(sizes[number][0] for number in row) for row in rows]
    top = 0.0
    for row, width in zip(rows, widths, strict=True):
        left, height = (max(widths) - width) / 2, max(sizes[number][1] for number in row)
        for number in row:
            yield parts[number] + (left, top - (height + sizes[number][1]) / 2 + _COMPONENT_GAP)
            left += sizes[number][0]
        top -= height


def _connected(graph: nx.Graph) -> Positions:
    nodes = len(graph)
    if max(degree for _, degree in graph.degree) <= 2:
        walk = np.argsort(list(nx.dfs_preorder_nodes(graph, min(graph, key=graph.degree))))
        if not nx.is_tree(graph):
            return _ring(nodes)[walk]
        rows = -(-nodes // max(_LONGEST_STRAIGHT_PATH, round(np.sqrt(2 * nodes))))
        columns = -(-nodes // rows)
        row, column = np.divmod(walk, columns)
        snaking = np.where(row % 2, columns - 1 - column, column)
        return np.stack([snaking, -row], axis=1, dtype=np.float64)
    alike = [each for each in _familiar() if nx.faster_could_be_isomorphic(graph, each[0])]
    for known, positions in alike:
        if nx.utils.edges_equal(graph.edges, known.edges):
            return positions
    for known, positions in alike if nodes <= _MOST_RECOGNISED else ():
        if match := nx.vf2pp_isomorphism(graph, known):
            return positions[[match[node] for node in graph]]
    if all(graph.has_edge((u + 1) % nodes, (v + 1) % nodes) for u, v in graph.edges):
        return _ring(nodes)  # circulant, as the CSL graphs are
    edges = np.array(graph.edges)
    return min(_candidates(graph), key=lambda positions: _clutter(spaced(positions), edges))


def _cfi_base(graph: nx.Graph) -> nx.Graph | None:
    """The base of a CFI graph that is numbered as `cfi_pair` does it.

    A gadget is a run of nodes, of which each other node is joined to half or none.
    """
    adjacency = nx.to_numpy_array(graph, dtype=np.int64)

    def is_gadget(nodes: range) -> bool:
        joined = adjacency[nodes.start : nodes.stop].sum(axis=0)
        is_apart = nodes.stop <= len(graph) and not joined[nodes.start : nodes.stop].any()
        return is_apart and set(joined.tolist()) == {0, len(nodes) // 2}

    gadgets, start = [], 0
    while start < len(graph):
        runs = (range(start, start + size) for size in (2, 4, 8, 16))
        gadgets.append(next(filter(is_gadget, runs), range(start, start + 1)))
        start = gadgets[-1].stop
    owner = np.repeat(np.arange(len(gadgets)), [len(nodes) for nodes in gadgets]).tolist()
    base = nx.empty_graph(len(gadgets))
    base.add_edges_from((owner[u], owner[v]) for u, v in graph.edges)
    fits = all(len(gadgets[node]) == 2 ** (degree - 1) for node, degree in base.degree)
    # Over a path or a cycle it is itself paths or cycles, which are best drawn as such.
    is_tangled = any(len(nodes) > 2 for nodes in gadgets)
    return base if fits and is_tangled and nx.is_connected(base) else None


def _ring(nodes: int) -> Positions:
    """Clockwise from the top; a square stands on its side."""
    angles = 2 * np.pi * (np.arange(nodes) - 0.5 * (nodes == 4)) / nodes
    return np.stack([np.sin(angles), np.cos(angles)], axis=1)


@cache
def _familiar() -> list[tuple[nx.Graph, Positions]]:
    """The catalogue's graphs, then those of two rings: the cube, a prism, the Petersen graph."""
    catalogued = [
        (graph, np.array([places[node] for node in sorted(graph)]))
        for pair in PAIRS.values()
        for graph, places in zip(pair.graphs, pair.layouts, strict=True)
    ]
    ringed = [nx.circular_ladder_graph(4), nx.circular_ladder_graph(5), nx.petersen_graph()]
    return catalogued + [
        (graph, np.vstack([_ring(len(graph) // 2), _ring(len(graph) // 2) / 2])) for graph in ringed
    ]


def _candidates(graph: nx.Graph) -> Iterator[Positions]:
    rng = np.random.default_rng(0)
    starts = [_ring(len(graph)), *rng.normal(size=(_RANDOM_STARTS, len(graph), 2))]
    if nx.is_planar(graph):
        flat = nx.planar_layout(graph)
        starts.append(np.array([flat[node] for node in graph]))
    for start in starts:
        # The jitter keeps twin nodes from settling on one spot.
        jittered = start + rng.normal(scale=1e-3, size=start.shape)
        places = nx.kamada_kawai_layout(graph, pos=dict(enumerate(jittered)))
        yield _level(_spread(np.array([places[node] for node in graph]), np.array(graph.edges)))
    yield _ring(len(graph))


def _spread(positions: Positions, edges: NDArray[np.int64]) -> Positions:
    """Push nodes off each other, and off the edges that would run under them."""
    room = 0.7 * np.median(np.linalg.norm(np.subtract(*positions[edges.T]), axis=1))
    for step in range(2 * _PUSHES):
        push = np.maximum(room / np.maximum(_distances(positions), 1e-9) - 1, 0) / 4
        moves = (push[..., None] * (positions[:, None] - positions)).sum(axis=1)
        # In a dense graph no node can clear every edge, so the nodes have the last word.
        if step < _PUSHES:
            across, beside, normals = _bearings(positions, edges)
            overlap = np.maximum(1.4 * _CLEARANCE * room - np.abs(across), 0) * beside
            shoves = (np.copysign(overlap, across) / 4)[..., None] * normals[:, None]
            moves += shoves.sum(axis=0)
            np.subtract.at(moves, edges, shoves.sum(axis=1)[:, None] / 2)
        positions = positions + np.clip(moves, -room / 5, room / 5)
    return positions


def _bearings(
    positions: Positions, edges: NDArray[np.int64]
) -> tuple[NDArray[np.float64], NDArray[np.bool_], Positions]:
    """[edges, nodes]: a node's signed distance from an edge's line, and whether it lies between
    the edge's ends. Then each edge's normal.
    """
    steps = positions[edges[:, 1]] - positions[edges[:, 0]]
    lengths = np.linalg.norm(steps, axis=1, keepdims=True)
    normals = steps[:, ::-1] * (-1, 1) / lengths
    offsets = positions - positions[edges[:, :1]]
    along = np.einsum("enx,ex->en", offsets, steps / lengths**2)
    return np.einsum("enx,ex->en", offsets, normals), np.abs(along - 0.5) < 0.499, normals


def _level(positions: Positions) -> Positions:
    """Turned so that the longest axis is horizontal."""
    moved = positions - positions.mean(axis=0)
    return np.asarray(moved @ np.linalg.svd(moved, full_matrices=False)[2].T)


def _clutter(positions: Positions, edges: NDArray[np.int64]) -> float:
    """Crossings, edges that run under other nodes (which mislead more), and long edges."""
    across, beside, _ = _bearings(positions, edges)
    hidden = beside & (np.abs(across) < _CLEARANCE)
    lengths = np.linalg.norm(np.subtract(*positions[edges.T]), axis=1)
    straddles = across[:, edges[:, 0]] * across[:, edges[:, 1]] < -1e-9
    crossings = (straddles & straddles.T).sum() / 2
    return float(crossings + 6 * hidden.sum() + 0.5 * lengths.sum())
