"""The paper's Figures 2 and 3: what sum, mean and max keep, and where they fail."""

from collections.abc import Hashable, Iterable

import numpy as np
from matplotlib.axes import Axes

from expressivity import constructions as exact
from expressivity.plot.canvas import Canvas
from expressivity.plot.drawing import RADIUS, Drawing
from expressivity.plot.labels import legend, legend_of
from expressivity.plot.palette import BLUE, MUTED, VERMILION
from expressivity.plot.stages import catalogued
from wl.catalogue import PAIRS
from wl.errors import InputError
from wl.labels import encode
from wl.refinement.rounds import label_colours

MAX_ELEMENTS = 60

_PITCH = 0.38
_RULES = {"sum": "1-wl", "mean": "mean", "max": "max"}


def multiset(elements: Iterable[Hashable] = "aaaabb", *, ax: Axes | None = None) -> Axes:
    """Draw what a sum, a mean and a maximum keep of a multiset (the paper's Figure 2).

    Each panel is decoded from the exact code of Lemma 5, Corollary 8 or Corollary 9.

    Args:
        elements: Up to 60 labels.
        ax: Where to draw; by default, on a new figure.

    Returns:
        The axes.

    >>> ax = multiset(["C", "C", "C", "C", "O", "O"])
    """
    elements = list(elements)
    if not 0 < len(elements) <= MAX_ELEMENTS:
        raise InputError(
            f"a multiset to draw has 1 to {MAX_ELEMENTS} elements, not {len(elements)}"
        )
    ids, labels = encode(elements, lambda position: f"element {position}")
    given, bound = ids.tolist(), len(elements) + 1
    total, mean = exact.sum_code(given, bound=bound), exact.mean_code(given, bound=bound)
    panels = [
        ("Input", "a multiset", given),
        ("Sum", "keeps the multiset", exact.decode_sum(total, bound=bound)),
        ("Mean", "keeps the proportions", exact.decode_mean(mean, bound=bound)),
        ("Max", "keeps the set", exact.decode_max(exact.max_code(given))),
    ]
    looks, key = legend(labels)
    columns = int(np.ceil(np.sqrt(1.5 * len(given))))
    width = max(columns * _PITCH + 0.5, 1.85)
    height = -(-len(given) // columns) * _PITCH + 1.0
    canvas = Canvas(4 * width + 1.95, height + 0.3, ax, note=key)
    for place, (title, keeps, kept) in enumerate(panels):
        left = 0.15 + place * (width + 0.55)
        x, y = left + width / 2, (height + 0.85) / 2
        canvas.card((left, 0.15), width, height)
        canvas.text((x, 0.38), title, 12, weight="bold")
        canvas.text((x, 0.62), keeps, 9.5, color=MUTED)
        rows = [kept[start : start + columns] for start in range(0, len(kept), columns)]
        for row, numbers in enumerate(rows):
            for column, number in enumerate(numbers):
                offset = np.array([column - (len(numbers) - 1) / 2, row - (len(rows) - 1) / 2])
                canvas.node((x, y) + _PITCH * offset, RADIUS, *looks[number])
        if place == 1:
            canvas.arrow((left - 0.47, y), (left - 0.08, y))
        elif place:
            canvas.text((left - 0.275, y), ">", 17, color=MUTED)
    return canvas.ax


def aggregators(*, ax: Axes | None = None) -> Axes:
    """Draw the three pairs of the paper's Figure 3, and which aggregators tell each apart.

    Args:
        ax: Where to draw; by default, on a new figure.

    Returns:
        The axes.

    >>> [text.get_text() for text in aggregators().texts].count("fails")
    5
    """
    width, height = 3.1, 2.95
    note = "Does the aggregate of their neighbours tell the two ringed nodes apart?"
    canvas = Canvas(3 * (width + 0.15) + 0.15, height + 0.28, ax, note)
    for place, panel in enumerate("abc"):
        named, left = PAIRS[f"figure-3{panel}"], 0.15 + place * (width + 0.15)
        assert named.centres is not None
        canvas.card((left, 0.15), width, height)
        canvas.text((left + 0.15, 0.38), f"({panel})", 11, "left", weight="bold")
        canvas.text((left + 0.36 * width, 1.25), "vs", color=MUTED, style="italic")
        graphs = catalogued(named.name).graphs
        looks = legend_of(graphs).looks
        layouts = [np.array([places[node] for node in sorted(places)]) for places in named.layouts]
        for side, drawing in enumerate(Drawing.all_of(graphs, layouts)):
            x, centre = left + width * (0.19 + 0.5 * side), named.centres[side]
            own = looks(label_colours(drawing.graph))
            drawing.draw(canvas, (x, 1.25) - drawing.places[centre], own, [centre])
            canvas.text((x, 2.13), named.titles[side], 9.5, color=MUTED)
        for column, (aggregator, test) in enumerate(_RULES.items()):
            splits = catalogued(named.name, test).distinguished
            x, colour = left + width / 2 + 0.97 * (column - 1), BLUE if splits else VERMILION
            face, ink = (colour, "white") if splits else ("white", colour)
            canvas.card((x - 0.43, 2.38), 0.86, 0.58, edge=colour, face=face, line=1.2)
            canvas.text((x, 2.56), aggregator, 11, color=ink, weight="bold")
            canvas.text((x, 2.79), "splits" if splits else "fails", 9.5, color=ink)
    return canvas.ax
