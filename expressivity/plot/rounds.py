"""A pair of graphs, round by round."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.animation import FuncAnimation
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from numpy.typing import NDArray

from expressivity.plot import histograms
from expressivity.plot.atoms import atoms_of, is_molecules
from expressivity.plot.canvas import Canvas, shortened, text_width
from expressivity.plot.drawing import Drawing, drawable
from expressivity.plot.histograms import SEEN, Histogram
from expressivity.plot.labels import legend_of, readable
from expressivity.plot.layouts import Positions
from expressivity.plot.palette import FAINT, MUTED, VERMILION
from expressivity.plot.stages import Stage, catalogued, stages_of
from wl.catalogue import PAIRS
from wl.comparison import Comparison, in_words, side_names
from wl.conversion import as_graphs
from wl.errors import InputError
from wl.graphs import Graphs

MAX_CARDS = 6
MAX_FRAMES = 30

_PAGE_WIDTH = 17.0
_MOST_ROWS = 3
_GAP = 0.15
_HEADLINE = 0.5
_CARD_HEAD = 0.72


def pair(
    result: Comparison | str, *, titles: Sequence[str] | None = None, ax: Axes | None = None
) -> Axes:
    """Draw two graphs and their histograms, with a panel for each round.

    The panels end at the first difference, which is marked, or at a round that changes nothing.

    Args:
        result: What `wl.compare` returns, or the name of a catalogue pair, which gets 1-WL.
        titles: A title for each graph.
        ax: Where to draw; by default, on a new figure.

    Returns:
        The axes.

    >>> import networkx as nx, wl
    >>> ax = pair(wl.compare(nx.path_graph(4), nx.star_graph(3)), titles=["path", "star"])
    >>> ax.texts[0].get_text()
    '1-wl splits A and B in round 1'
    """
    return Board(result, titles).still(ax)


def animation(
    result: Comparison | str, *, titles: Sequence[str] | None = None, ax: Axes | None = None
) -> FuncAnimation:
    """Draw the panels of `pair` as frames. Only the last frame gives the verdict.

    Args:
        result: What `wl.compare` returns, or the name of a catalogue pair, which gets 1-WL.
        titles: A title for each graph.
        ax: Where to draw; by default, on a new figure.

    Returns:
        The animation. Call its `save("rounds.gif")` or `to_jshtml()`.

    >>> animation("decalin").to_jshtml().count("data:image/png")
    4
    """
    return Board(result, titles, is_moving=True).film(ax)


def titles_of(result: Comparison, titles: Sequence[str] | None) -> tuple[str, ...]:
    """Those given; or else the catalogue's, the SMILES, or none."""
    if titles is None and is_molecules(result.graphs):
        titles = result.graphs.graph_columns["smiles"].tolist()
    titles = _catalogue_titles(result.graphs) if titles is None else titles
    if isinstance(titles, str) or len(titles) != 2:
        raise InputError(f"titles must name the two graphs; got {titles!r}")
    return tuple(str(title or "") for title in titles)


def _catalogue_titles(pair: Graphs) -> tuple[str, str]:
    """The titles of the catalogue's pair with these very nodes, edges and labels, if any."""

    def written(graphs: Graphs) -> tuple[object, ...]:
        ids = () if graphs.node_labels is None else graphs.node_labels
        labels = [graphs.node_vocabulary[label] for label in ids]
        return sorted(graphs.edge_index.T.tolist()), labels

    for named in PAIRS.values():
        if pair.sizes.tolist() == [len(graph) for graph in named.graphs] and drawable(pair):
            known = as_graphs(named.graphs, node_attr=named.node_attr)
            if written(known) == written(pair):
                return named.titles
    return "", ""


class Board:
    """What all the panels share: the drawings, the sizes, and the words above and below."""

    def __init__(
        self,
        result: Comparison | str,
        titles: Sequence[str] | None,
        layouts: Sequence[Positions] | None = None,
        is_moving: bool = False,
    ) -> None:
        if not isinstance(result, Comparison | str):
            raise InputError(
                f"expected a result of wl.compare or a pair's name; got a {type(result).__name__}"
            )
        result = catalogued(result) if isinstance(result, str) else result
        self.result, self.is_moving, self.names = result, is_moving, side_names(result.graphs)
        self.titles = [
            f"{side}: {shortened(title, 32)}" if title else side
            for side, title in zip(self.names, titles_of(result, titles), strict=True)
        ]
        self.stages = stages_of(result, MAX_FRAMES if is_moving else MAX_CARDS)
        self.histograms = [Histogram.of(stage, result.readout) for stage in self.stages]
        graphs = readable(result.graphs)
        self.drawings = Drawing.all_of(graphs, layouts)
        self.legend = legend_of(graphs, are_labels=result.refinement is not None)

        sizes = [drawing.size for drawing in self.drawings]
        self.panel_widths = [
            max(size[0], text_width(title, 10), 1.1) + 0.3
            for size, title in zip(sizes, self.titles, strict=True)
        ]
        self.panel_height = max(size[1] for size in sizes)
        bars = 0 if result.ends else max(each.least_width for each in self.histograms)
        self.card_width = max(sum(self.panel_widths) + 0.1, bars, 3.7)
        below = 0.2 if result.ends else histograms.HEIGHT + 0.1
        self.card_height = _CARD_HEAD + self.panel_height + below

    def still(self, ax: Axes | None = None) -> Axes:
        count = len(self.stages)
        fitting = int(_PAGE_WIDTH // (self.card_width + _GAP))
        rows = min(_MOST_ROWS, -(-count // max(fitting, 1)))
        columns = -(-count // rows)
        canvas = self._page(rows, columns, ax)
        for place in range(count):
            row, column = divmod(place, columns)
            in_row = min(columns, count - row * columns)
            self._draw_card(canvas, place, row, column - in_row / 2)
        return canvas.ax

    def film(self, ax: Axes | None = None) -> FuncAnimation:
        earlier = len(ax.texts) if ax else 0
        canvas = self._page(1, 1, ax)
        page, headline = set(canvas.ax.get_children()), canvas.ax.texts[earlier]
        verdict, question = headline.get_text(), f"Does {self.result.test} tell them apart?"

        def show(place: int) -> list[Artist]:
            for artist in set(canvas.ax.get_children()) - page:
                artist.remove()
            self._draw_card(canvas, place, 0, -0.5)
            headline.set_text(verdict if place == len(self.stages) - 1 else question)
            return []

        figure = canvas.ax.figure.figure  # past a subfigure
        return FuncAnimation(figure, show, len(self.stages), interval=1500)

    def _page(self, rows: int, columns: int, ax: Axes | None) -> Canvas:
        headline = shortened(in_words(self.result), 100)
        width = (
            max(columns * (self.card_width + _GAP), text_width(headline, 13, "bold") + _GAP) + _GAP
        )
        height = _HEADLINE + rows * (self.card_height + _GAP)
        return Canvas(width, height, ax, " ".join(self._notes()), headline)

    def _notes(self) -> list[str]:
        notes = ["Both graphs share the colours, which are numbered afresh in each round."]
        if any(atoms_of(drawing.graph) for drawing in self.drawings):
            notes.append("The number beside an atom is its colour.")
        if self.legend.labels and not self.legend.key:
            notes.append("Round 0 shows the labels.")
        if (k := self.result.colouring.arity) > 1:
            tuples = "pairs" if k == 2 else "triples"
            notes.append(f"{self.result.test} colours {tuples} of nodes.")
            if self.stages[0].arity > 1:
                own = ", ".join("v" * k)
                notes.append(f"The bars count those, and a node v shows the colour of ({own}).")
            elif self.result.links:
                notes.append("It compares the ringed pairs; a node v shows the colour of (v, v).")
            elif not self.result.ends:
                notes.append("A node u shows one colour for all its pairs (u, v).")
        if not self.result.ends and (self.result.distinguished or self.is_moving):
            notes.append("Rings mark any colours that differ.")
        if not self.result.ends and any(each.left_out for each in self.histograms):
            notes.append(
                f"Of more than {histograms.MAX_BARS} colours, the bars show those that differ "
                "most, then the commonest."
            )
        shown = [stage.round for stage in self.stages]
        if gap := [number for number, round in enumerate(shown) if number != round]:
            first, last = gap[0], shown[gap[0]] - 1
            skipped = f"Round {first} is" if first == last else f"Rounds {first} to {last:,} are"
            notes.append(f"{skipped} left out.")
        return [*notes, self.legend.key]

    def _draw_card(self, canvas: Canvas, place: int, row: int, column: float) -> None:
        """Columns count from the middle of the page."""
        stage, histogram = self.stages[place], self.histograms[place]
        left = (canvas.width + _GAP) / 2 + column * (self.card_width + _GAP)
        top = _HEADLINE + row * (self.card_height + _GAP)
        differs = stage.round == self.result.round
        edge, line = (VERMILION, 2.0) if differs else (FAINT, 0.8)
        canvas.card((left, top), self.card_width, self.card_height, edge=edge, line=line)
        canvas.text((left + 0.15, top + 0.22), f"Round {stage.round:,}", 11, "left", weight="bold")
        style: dict[str, Any] = (
            {"color": VERMILION, "weight": "bold"} if differs else {"color": MUTED}
        )
        corner = (left + self.card_width - 0.15, top + 0.22)
        canvas.text(corner, self._status(stage, differs), 9.5, "right", **style)
        spare = (self.card_width - sum(self.panel_widths)) / 3
        for side, colours in enumerate(np.split(stage.colours, self.result.graphs.sizes[:1])):
            before = (side + 1) * spare + sum(self.panel_widths[:side])
            x = left + before + self.panel_widths[side] / 2
            middle = (x, top + _CARD_HEAD + self.panel_height / 2)
            canvas.text((x, top + 0.55), self.titles[side])
            looks = self.legend.looks(colours, stage.round)
            self.drawings[side].draw(canvas, middle, looks, self._marked(side, colours, histogram))
        if not self.result.ends:
            bars_top = top + _CARD_HEAD + self.panel_height + 0.05
            looks = self.legend.looks(histogram.colours, stage.round)
            histogram.draw(canvas, (left, bars_top), self.card_width, self.names, looks)

    def _marked(self, side: int, colours: NDArray[np.int64], histogram: Histogram) -> list[int]:
        if self.result.ends:
            return [
                node - side * self.result.graphs[0].num_nodes for node in self.result.ends[side]
            ]
        return [int(node) for node in np.flatnonzero(np.isin(colours, histogram.differing))]

    def _status(self, stage: Stage, differs: bool) -> str:
        if stage.repeats:
            return "nothing splits: stable"
        if self.result.ends:
            same = "the same colours" if self.result.links else "the same colour"
            return "different colours" if differs else same
        return "first difference" if differs else f"equal {SEEN[self.result.readout]}"
