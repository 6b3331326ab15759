"""How labels are painted and written, alike in the still figures and in the explorer."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import networkx as nx
import numpy as np

from expressivity.plot import palette
from expressivity.plot.atoms import Atom, Bond, Named, with_atoms
from expressivity.plot.canvas import shortened_apart
from wl.graphs import Graphs, altered
from wl.refinement import refine
from wl.unfolding import UnfoldingTree

_LONGEST_INSIDE = 3  # characters
_KEYED_LABELS = 24
_LINES = ("single", "double", "triple", "aromatic")  # the bonds that need no word


@dataclass(frozen=True, repr=False)
class _Numbered(Named):
    meaning: str


def readable(graphs: Graphs) -> Graphs:
    """The same graphs, to draw: with atoms and bonds, and short names for rows of edge features."""
    graphs = with_atoms(graphs)
    rows = [label for label in graphs.edge_vocabulary if isinstance(label, tuple)]
    if all(len(label_text(row)) <= _LONGEST_INSIDE for row in rows):
        return graphs
    texts = enumerate(_texts(graphs.edge_vocabulary, 40))
    return altered(graphs, edge_vocabulary=tuple(_Numbered(f"e{n}", text) for n, text in texts))


def label_text(label: Hashable) -> str:
    """Text is quoted unless it is a word, so "1" is not 1."""
    if isinstance(label, tuple) and len(label) > 1 and all(type(part) is int for part in label):
        return ",".join(map(str, label))
    return str(UnfoldingTree(label)) * (label != "")


def _texts(labels: Iterable[Hashable], limit: int) -> list[str]:
    return shortened_apart(list(map(label_text, labels)), limit)


class Look(NamedTuple):
    paint: int  # a place in the palette
    text: str


class Legend(NamedTuple):
    """The looks of the labels, by colour of round 0, and a key for those that bear a number."""

    labels: Sequence[Look] = ()
    key: str = ""

    def looks(self, colours: Iterable[int], round: int = 0) -> list[Look]:
        """After round 0, or without labels, a colour bears its number."""
        if self.labels and not round:
            return [self.labels[colour] for colour in colours]
        return [Look(int(colour), str(colour)) for colour in colours]


def legend(labels: Sequence[Hashable]) -> Legend:
    """Short labels stand in their discs, and longer ones in the key.

    >>> legend(["C", "Cl"]).key, legend(["carbon", 1]).key
    ('', 'Labels: 0 = carbon, 1 = 1')
    """
    elements = [label.element for label in labels if isinstance(label, Atom)]
    texts, key = _texts(labels, 90 if elements else 20), ""
    if max(map(len, texts), default=0) > _LONGEST_INSIDE:
        key = _key("Labels", list(enumerate(texts)))
        texts = [str(number) for number in range(len(texts))]
    hues = [*map(palette.ELEMENT_HUES.get, elements)] or palette.named_hues([*map(str, labels)])
    return Legend(list(map(Look, palette.paints(hues), texts)), key)


def legend_of(graphs: Graphs, are_labels: bool = True) -> Legend:
    """Of `readable` graphs. Where the first colours that are shown are not labels, of the edges."""
    nodes = Legend()
    if are_labels and graphs.node_labels is not None:
        holders = np.unique(refine(graphs, 0).colors(), return_index=True)[1]
        nodes = legend([graphs.node_vocabulary[label] for label in graphs.node_labels[holders]])
    rows = [(e, e.meaning) for e in graphs.edge_vocabulary if isinstance(e, _Numbered)]
    edges = _key("Edge labels", rows) if rows and graphs.use_edge_labels else ""
    return nodes._replace(key=". ".join(filter(None, [nodes.key, edges])))


def _key(heading: str, meanings: Sequence[tuple[object, str]]) -> str:
    entries = [f"{name} = {meaning}" for name, meaning in meanings[:_KEYED_LABELS]]
    return f"{heading}: {', '.join(entries)}{', …' * (len(meanings) > _KEYED_LABELS)}"


class Edge(NamedTuple):
    ends: tuple[int, int]
    arc: int
    text: str
    rank: int  # among the `of` edges that join its two nodes, either way
    of: int
    order: str  # of a bond, and else empty
    inward: int | None  # for an aromatic bond, a node on the side of its ring


def arc_marks(graphs: Graphs) -> list[tuple[str, str]]:
    """[M]: what is written on each arc, and its order if it is a bond."""
    if graphs.edge_labels is None or not graphs.use_edge_labels:
        return [("", "")] * len(graphs.indices)
    labels = graphs.edge_vocabulary  # all of them, so that graphs agree
    marks = [
        (label.stereo if label.order in _LINES else label.order, label.order)
        if isinstance(label, Bond)
        else (text, "")
        for label, text in zip(labels, _texts(labels, 9), strict=True)
    ]
    return [marks[label] for label in graphs.edge_labels.tolist()]


def edges_of(graphs: Graphs) -> list[Edge]:
    arcs, marks = graphs.edge_index.T.tolist(), arc_marks(graphs)
    bundles: dict[frozenset[int], list[int]] = {}
    for arc, (u, v) in enumerate(arcs):
        if graphs.directed or u <= v:
            bundles.setdefault(frozenset((u, v)), []).append(arc)
    rings = nx.Graph(
        ends for ends, (_, order) in zip(arcs, marks, strict=True) if order == "aromatic"
    )

    def inward(u: int, v: int) -> int | None:
        rest = nx.restricted_view(rings, [], [(u, v)])
        return nx.shortest_path(rest, u, v)[1] if nx.has_path(rest, u, v) else None

    return [
        Edge(
            (u, v),
            arc,
            text,
            rank,
            len(bundle),
            order,
            inward(u, v) if rings.has_edge(u, v) else None,
        )
        for bundle in bundles.values()
        for rank, arc in enumerate(bundle)
        for (u, v), (text, order) in [(arcs[arc], marks[arc])]
    ]
