"""One graph on a canvas: its nodes, and edges of every kind."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from expressivity.plot.atoms import atoms_of
from expressivity.plot.canvas import Canvas, Point, shortened, shortened_apart, text_width
from expressivity.plot.labels import Look, arc_marks, edges_of
from expressivity.plot.layouts import Positions, centred, detour, layout
from expressivity.plot.palette import INK, MUTED
from wl.graphs import Graphs

MAX_NODES = 80
MAX_EDGES = 500
RADIUS = 0.145  # of a node, in inches, where there is room

_NOTE_SIZE = np.array([2.3, 0.55])
_SPACINGS = (0.25, 0.52)  # the least and the most room between two nodes
_BOND_LENGTH = 0.56
_WANTED_SIDE = 3.0
_EDGE_TEXT_SIZE = 6.5
_BESIDE_EDGE_TEXT = 0.65  # inches, for two ringed nodes and an arrowhead
_BESIDE_BOND = 0.14  # inches to its text, so that its lines stay in view
_NAME_SIZE = 7.5
_STROKES = {"double": (-0.03, 0.03), "triple": (-0.05, 0, 0.05)}  # inches to one side
_ANGLES = np.radians(np.arange(45, 405, 22.5))
_WAYS = np.stack([np.cos(_ANGLES), -np.sin(_ANGLES)], axis=1)


def drawable(graph: Graphs) -> bool:
    return graph.num_nodes <= MAX_NODES and graph.num_edges <= MAX_EDGES


@dataclass(frozen=True, eq=False)
class Drawing:
    """A `readable` graph with a place for each node: in inches from its middle, y downwards.

    A note stands in for a graph that is too large, which has no places.
    """

    graph: Graphs
    places: Positions
    radius: float

    @classmethod
    def all_of(cls, graphs: Graphs, layouts: Sequence[Positions] | None = None) -> list["Drawing"]:
        """Drawings at one scale."""
        layouts = layouts or [layout(g) if drawable(g) else np.empty((0, 2)) for g in graphs]
        small = list(filter(drawable, graphs))
        widest = max((np.ptp(each, axis=0).max() for each in layouts if len(each)), default=0)
        spacing = float(np.clip(_WANTED_SIDE / max(widest, 1), *_SPACINGS))
        radius = min(RADIUS, 0.27 * spacing + 0.025)
        if any(map(atoms_of, small)):
            spacing, radius = _BOND_LENGTH, RADIUS
        elif graphs.directed or graphs.use_edge_labels:
            spacing *= 1.6  # room for arrowheads and labels
        elif widest < 6 and any(graph.num_edges > 2.5 * graph.num_nodes for graph in small):
            spacing *= 1.4  # room for edges to pass between the nodes
        for text in {text for graph in small for text, _ in arc_marks(graph) if len(text) > 3}:
            spacing = max(spacing, text_width(text, _EDGE_TEXT_SIZE) + _BESIDE_EDGE_TEXT)
        return [
            cls(graph, centred(each) * (spacing, -spacing), radius)
            for graph, each in zip(graphs, layouts, strict=True)
        ]

    @property
    def size(self) -> NDArray[np.float64]:
        """The width and the height, with room for rings, loops and the numbers of atoms."""
        if not drawable(self.graph):
            return _NOTE_SIZE
        has_loop = np.equal(*self.graph.edge_index).any()
        margin = self.radius * (3.0 if has_loop else 2.2 if atoms_of(self.graph) else 1.4)
        return np.asarray(2 * (np.abs(self.places).max(axis=0, initial=0) + margin))

    def draw(
        self,
        canvas: Canvas,
        middle: Point,
        looks: Sequence[Look],
        marked: Iterable[int] = (),
        names: Iterable[Hashable] = (),
    ) -> None:
        """`names` stand beside the nodes. Without them, an atom has its look's text there."""
        graph, places = self.graph, self.places + np.asarray(middle)
        if not len(places):
            large = f"{graph.num_nodes:,} nodes, {graph.num_edges:,} edges:\ntoo large to draw"
            note = large if graph.num_nodes else "no nodes"
            canvas.text(middle, note, 9, color=MUTED, style="italic", va="center")
            return
        texts, beside = [look.text for look in looks], shortened_apart([*map(str, names)], 7)
        if atoms := atoms_of(graph):
            beside = [
                f"{text * (text != atom.symbol)} {f'({atom.stereo})' * bool(atom.stereo)}".strip()
                for atom, text in zip(atoms, beside or texts, strict=True)
            ]
            texts = [atom.symbol for atom in atoms]
        taken = _Taken(places, graph, self.radius)
        self._draw_edges(canvas, places, taken)
        for place, look, text in zip(places, looks, texts, strict=True):
            canvas.node(place, self.radius, look.paint, text)
        for node in marked:
            canvas.mark(places[node], self.radius)
        for node, name in enumerate(beside):
            half = (text_width(name, _NAME_SIZE) / 2, 0.05)
            at = taken.claim(node, 1.27 * self.radius + 0.025, half)
            canvas.text(at, name, _NAME_SIZE, color=INK if atoms else MUTED)

    def _draw_edges(self, canvas: Canvas, places: Positions, taken: "_Taken") -> None:
        graph, straight = self.graph, []
        width = 1.2 if graph.num_edges <= 2 * graph.num_nodes else 0.8
        loops: dict[int, list[str]] = {}
        for edge in edges_of(graph):
            u, v = edge.ends
            if u == v:
                loops.setdefault(u, []).append(edge.text)
                continue
            bend = (edge.rank - (edge.of - 1) / 2) * min(0.3, 1 / edge.of)
            if edge.of == 1:
                bend = detour(places, min(u, v), max(u, v), self.radius)
            bend, step = bend if u < v else -bend, places[v] - places[u]
            if edge.order:
                inside = None if edge.inward is None else places[edge.inward]
                draw_bond(canvas, places[u], places[v], edge.order, inside, bend)
            elif graph.directed or bend:
                start, end, head = places[u], places[v], graph.directed
                canvas.arrow(start, end, gap=self.radius, bend=bend, head=head, width=width)
            else:
                straight.append(places[[u, v]])
            aside = bend + (_BESIDE_BOND / float(np.linalg.norm(step)) if edge.order else 0)
            label_edge(canvas, places[u] + step / 2 + aside * step[::-1] * (-1, 1), edge.text)
        canvas.lines(straight, width)
        for node, texts in loops.items():
            radius = 0.75 * self.radius
            centre = taken.claim(node, 0.55 * self.radius, (radius, radius))
            canvas.circle(centre, radius, 1.1, edgecolor=MUTED)
            count = f"{len(texts)} loops" if len(texts) > 1 else ""
            text = shortened(", ".join(filter(None, texts)), 16) or count
            label_edge(canvas, places[node] + 1.9 * (centre - places[node]), text)


class _Taken:
    """The room that nodes, edges, loops and names take, as discs."""

    def __init__(self, places: Positions, graph: Graphs, radius: float) -> None:
        starts, ends = places[graph.edge_index]
        along_edges = np.linspace(starts, ends, 11).reshape(-1, 2)
        self._centres = np.vstack([places, along_edges])
        self._radii = np.where(np.arange(len(self._centres)) < len(places), radius, 0)

    def claim(self, node: int, gap: float, half: tuple[float, float]) -> NDArray[np.float64]:
        """The freest place beside a node for something of that half-width and half-height."""
        spots = self._centres[node] + _WAYS * (gap + np.array(half))
        room = np.delete(cdist(spots, self._centres) - self._radii, node, axis=1)
        spot: NDArray[np.float64] = spots[room.min(axis=1, initial=1).round(6).argmax()]
        self._centres = np.vstack([self._centres, spot])
        self._radii = np.append(self._radii, max(half) + 0.1)
        return spot


def draw_bond(
    canvas: Canvas,
    start: Positions,
    end: Positions,
    order: str,
    inside: Positions | None = None,
    bend: float = 0,
) -> None:
    """An aromatic bond has a dashed line too, on the side of the point `inside`."""
    across, shares = (end - start)[::-1] * (-1, 1), np.linspace(0, 1, 17 if bend else 2)[:, None]
    path = start + shares * (end - start) + 4 * shares * (1 - shares) * bend * across
    normal = across / np.linalg.norm(across)
    canvas.lines([path + aside * normal for aside in _STROKES.get(order, (0,))], 1.3, INK)
    if order == "aromatic":
        way = 1 if inside is None else np.sign((inside - start) @ normal)
        canvas.lines([path + 0.06 * way * normal], 1.3, INK, linestyles=[(0, (2, 1.3))])


def label_edge(canvas: Canvas, at: Point, text: str) -> None:
    box = {"boxstyle": "round,pad=0.12", "facecolor": "white", "edgecolor": "none"}
    canvas.text(at, text, _EDGE_TEXT_SIZE, bbox=box, zorder=2.5)
