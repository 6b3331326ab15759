"""Named pairs of non-isomorphic graphs, each with the tests that tie it.

>>> PAIRS["rook-shrikhande"].tied_by[-1]
'2-fwl'
"""

import cmath
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import networkx as nx

from wl import families

__all__ = ["PAIRS", "Pair"]

Point = tuple[float, float]
Layout = Mapping[int, Point]

_MERGED_RULES = ("sum-merged", "mean-merged", "max-merged")
_ALL_RULES = ("1-wl", "mean", "max", *_MERGED_RULES)
_LOCAL_TESTS = ("spd-wl", "subgraph-wl", "local-2-wl", "local-2-fwl")


@dataclass(frozen=True, kw_only=True)
class Pair:
    """Two graphs that are not isomorphic, and what is known about them.

    Attributes:
        name, description: Its key in `PAIRS`, and one line about it.
        graphs: Two frozen networkx graphs on the nodes 0..n-1.
        titles, layouts: For drawing each graph: a caption, and a point for each node.
        tied_by: Every test that ties the graphs at any depth under sum readout.
        node_attr: The attribute that labels the nodes, if they have labels.
        centres: A node of each graph, if the pair is about those two. `tied_by` then names the
            tests that give them one colour in round 1.
    """

    name: str
    description: str
    graphs: tuple[nx.Graph, nx.Graph]
    titles: tuple[str, str]
    layouts: tuple[Layout, Layout]
    tied_by: tuple[str, ...]
    node_attr: str | None = None
    centres: tuple[int, int] | None = None

    def __post_init__(self) -> None:
        for graph in self.graphs:
            nx.freeze(graph)


def _ring(nodes: Iterable[int], *, x: float = 0, radius: float = 1, turn: float = 0) -> Layout:
    """The corners of a regular polygon, clockwise from `turn` degrees past the top."""
    nodes = list(nodes)
    angles = [math.radians(turn + 360 * step / len(nodes)) for step in range(len(nodes))]
    return {
        node: (x + radius * math.sin(angle), radius * math.cos(angle))
        for node, angle in zip(nodes, angles, strict=True)
    }


def _labelled(graph: nx.Graph, labels: str) -> nx.Graph:
    nx.set_node_attributes(graph, dict(enumerate(labels)), "label")
    return graph


def _rings(*cycles: list[int], bonds: Iterable[tuple[int, int]] = ()) -> nx.Graph:
    graph = nx.empty_graph(max(map(max, cycles)) + 1)
    for cycle in cycles:
        nx.add_cycle(graph, cycle)
    graph.add_edges_from(bonds)
    return graph


def _figure_3(panel: str, centre: str, a: str, b: str, tied_by: tuple[str, ...]) -> Pair:
    def star(leaves: str) -> nx.Graph:
        return _labelled(nx.star_graph(len(leaves)), centre + leaves)

    def layout(leaves: str) -> Layout:
        return {0: (0.0, 0.0), **_ring(range(1, len(leaves) + 1))}

    first, second = ("{" + ", ".join(leaves) + "}" for leaves in (a, b))
    return Pair(
        name=f"figure-3{panel}",
        description=f"A node with neighbours {first} against one with {second}",
        graphs=(star(a), star(b)),
        titles=(first, second),
        layouts=(layout(a), layout(b)),
        tied_by=tied_by,
        node_attr="label",
        centres=(0, 0),
    )


def over_base(base: nx.Graph, places: Layout, step: float) -> Layout:
    """A layout for `cfi_pair(base)`: each base node's gadget in a row that faces its neighbours."""
    points: list[Point] = []
    for node in base:
        centre = complex(*places[node])
        facing = sum(complex(*places[other]) - centre for other in base[node])
        size = 2 ** (base.degree[node] - 1)
        along = 1j * cmath.rect(step, cmath.phase(facing))
        row = (centre + (rank - (size - 1) / 2) * along for rank in range(size))
        points += [(point.real, point.imag) for point in row]
    return dict(enumerate(points))


def _furer(name: str, over: str, base: nx.Graph, places: Layout, tied_by: tuple[str, ...]) -> Pair:
    plain, twisted = families.cfi_pair(base)
    numbers = _most_joined_first(plain)
    layout = {numbers[node]: place for node, place in over_base(base, places, 0.4).items()}
    return Pair(
        name=name,
        description=f"The Fürer pair over {over}",
        graphs=(_renumbered(plain, numbers), _renumbered(twisted, numbers)),
        titles=(name.replace("-", " "), "twisted"),
        layouts=(layout, layout),
        tied_by=(*_ALL_RULES, *tied_by),
    )


def _most_joined_first(graph: nx.Graph) -> dict[int, int]:
    """New node numbers. In the order of their gadgets, `nx.is_isomorphic` takes minutes."""
    numbers: dict[int, int] = {}
    while left := [node for node in graph if node not in numbers]:
        node = max(left, key=lambda v: (len(numbers.keys() & graph[v]), graph.degree[v]))
        numbers[node] = len(numbers)
    return numbers


def _renumbered(graph: nx.Graph, numbers: dict[int, int]) -> nx.Graph:
    renumbered = nx.empty_graph(len(graph))
    renumbered.add_edges_from((numbers[u], numbers[v]) for u, v in graph.edges)
    return renumbered


_CATALOGUE = (
    _figure_3("a", "a", "aa", "aaa", ("mean", "max", "mean-merged", "max-merged")),
    _figure_3("b", "b", "gr", "grr", ("max", "max-merged")),
    _figure_3("c", "b", "gr", "ggrr", ("mean", "max", "max-merged")),
    Pair(
        name="gin-0-gap",
        description="Two labellings of a square that pooling a node with its neighbours confuses",
        graphs=(_labelled(nx.cycle_graph(4), "AABB"), _labelled(nx.cycle_graph(4), "ABAB")),
        titles=("AABB", "ABAB"),
        layouts=(_ring(range(4), turn=-45), _ring(range(4), turn=-45)),
        tied_by=_MERGED_RULES,
        node_attr="label",
    ),
    Pair(
        name="c6-triangles",
        description="The two 2-regular graphs on six nodes",
        graphs=(nx.cycle_graph(6), _rings([0, 1, 2], [3, 4, 5])),
        titles=("C6", "two triangles"),
        layouts=(
            _ring(range(6)),
            {**_ring([0, 1, 2], x=-0.8, radius=0.6), **_ring([3, 4, 5], x=0.8, radius=0.6)},
        ),
        tied_by=_ALL_RULES,
    ),
    Pair(
        name="k33-prism",
        description="The two 3-regular graphs on six nodes",
        graphs=(
            _rings([0, 3, 1, 4, 2, 5], bonds=[(0, 4), (1, 5), (2, 3)]),
            nx.circular_ladder_graph(3),
        ),
        titles=("K3,3", "prism"),
        layouts=(
            {node: (node % 3 - 1.0, 0.7 if node < 3 else -0.7) for node in range(6)},
            {**_ring([0, 1, 2], radius=1.2), **_ring([3, 4, 5], radius=0.45)},
        ),
        tied_by=(*_ALL_RULES, "spd-wl"),
    ),
    Pair(
        name="decalin",
        description="Two carbon skeletons: hexagons that share a bond, and pentagons joined by one",
        graphs=(
            _rings([0, 1, 2, 3, 4, 5], [1, 0, 6, 7, 8, 9]),
            _rings([0, 1, 2, 3, 4], [5, 6, 7, 8, 9], bonds=[(0, 5)]),
        ),
        titles=("decalin", "bicyclopentyl"),
        layouts=(
            {
                **_ring([0, 1, 2, 3, 4, 5], x=-math.sqrt(3) / 2, turn=60),
                **_ring([1, 0, 6, 7, 8, 9], x=math.sqrt(3) / 2, turn=240),
            },
            {
                **_ring([0, 1, 2, 3, 4], x=-1.35, radius=0.85, turn=90),
                **_ring([5, 6, 7, 8, 9], x=1.35, radius=0.85, turn=270),
            },
        ),
        tied_by=_ALL_RULES,
    ),
    Pair(
        name="skip-links",
        description="Two 11-cycles, with links that skip two and three steps",
        graphs=(families.circulant_skip_links(11, 2), families.circulant_skip_links(11, 3)),
        titles=("skip 2", "skip 3"),
        layouts=(_ring(range(11)), _ring(range(11))),
        tied_by=_ALL_RULES,
    ),
    _furer(
        "bridged-triangles",
        "two triangles joined by a bridge",
        _rings([0, 1, 2], [3, 4, 5], bonds=[(0, 3)]),
        {**_ring([0, 1, 2], x=-1.6, turn=90), **_ring([3, 4, 5], x=1.6, turn=270)},
        ("subgraph-wl",),
    ),
    _furer(
        "three-sun",
        "a triangle with another on each of its sides",
        _rings([0, 1, 2], [0, 3, 1, 4, 2, 5]),
        _ring([0, 3, 1, 4, 2, 5], radius=2.8),
        _LOCAL_TESTS[:3],
    ),
    _furer(
        "three-squares",
        "three squares in a ring, corner to corner",
        _rings([0, 3, 1, 4, 2, 5], [0, 6, 1, 7, 2, 8]),
        {
            **_ring([0, 1, 2], radius=2.6),
            **_ring([3, 4, 5], radius=0.7, turn=60),
            **_ring([6, 7, 8], radius=2.8, turn=60),
        },
        _LOCAL_TESTS,
    ),
    Pair(
        name="rook-shrikhande",
        description="The two strongly regular graphs with parameters (16, 6, 2, 2)",
        graphs=(families.rooks_graph(4), families.shrikhande_graph()),
        titles=("4x4 rook's graph", "Shrikhande graph"),
        # Each row and column of the board is a clique. The other graph has an eightfold symmetry.
        layouts=(
            {node: (node % 4, -(node // 4)) for node in range(16)},
            {
                **_ring([0, 1, 12, 13, 8, 9, 4, 5]),
                **_ring([6, 15, 2, 11, 14, 7, 10, 3], radius=0.5),
            },
        ),
        tied_by=(*_ALL_RULES, *_LOCAL_TESTS, "2-fwl"),
    ),
)

PAIRS: dict[str, Pair] = {pair.name: pair for pair in _CATALOGUE}
