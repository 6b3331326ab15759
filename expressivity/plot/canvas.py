"""New figures, and a sheet on which diagrams are laid out in inches."""

import io
import textwrap
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure, FigureBase
from matplotlib.font_manager import FontProperties
from matplotlib.patches import Circle, FancyArrowPatch, FancyBboxPatch, Rectangle
from matplotlib.textpath import text_to_path
from numpy.typing import ArrayLike

from expressivity.plot.palette import FAINT, INK, MUTED, PAPER, class_colour, ink_on

Point = ArrayLike

# Users' labels are text, whatever dollar signs they hold and whatever the global style says.
PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}

_POINTS_PER_INCH = 72
LINE = 0.19  # inches from one line of a paragraph to the next
_RING = 1.27  # times the radius of its node


def as_png(drawn: Axes | Figure) -> bytes:
    image = io.BytesIO()
    drawn.figure.figure.savefig(image, format="png", dpi=100, facecolor="white")
    return image.getvalue()


class ShownFigure(Figure):
    """Jupyter shows a plain `Figure` only once pyplot has set up its backend."""

    def _repr_png_(self) -> bytes:
        return as_png(self)


class _ShownAxes(Axes):
    def _repr_png_(self) -> bytes:
        return as_png(self)


def titled(figure: FigureBase | None, width: float, height: float, title: str) -> FigureBase:
    """`figure`, or else a new one of that size, with a title."""
    if figure is None:
        figure = ShownFigure(figsize=(width, height), layout="constrained")
    figure.suptitle(title, fontweight="bold", **PLAIN)
    return figure


def new_chart(width: float, height: float) -> Axes:
    figure = ShownFigure(figsize=(width, height), layout="constrained")
    ax: Axes = figure.add_subplot(axes_class=_ShownAxes)
    return ax


def shortened(text: str, limit: int) -> str:
    """`text` on one line of at most `limit` characters. Names often differ only at their ends."""
    text = text if text.isprintable() else repr(text)[1:-1]
    return text if len(text) <= limit else f"{text[: limit // 2]}…{text[-((limit - 1) // 2) :]}"


def shortened_apart(texts: Sequence[str], limit: int) -> list[str]:
    """`shortened`, with a number wherever two different texts would look the same.

    >>> shortened_apart(["atom_1", "left_a_end", "left_b_end"], 5)
    ['at…_1', 'le…nd', 'le…nd (2)']
    """
    uses: Counter[str] = Counter()
    shown = {}
    for text in dict.fromkeys(texts):
        uses[short := shortened(text, limit)] += 1
        shown[text] = short if uses[short] == 1 else f"{short} ({uses[short]})"
    return [shown[text] for text in texts]


def text_width(text: str, size: float, weight: str = "normal") -> float:
    """In inches, and a tenth more: at screen resolution, hinting widens the letters."""
    font = FontProperties(size=size, weight=weight)
    points, _, _ = text_to_path.get_text_width_height_descent(text, font, False)
    return 1.1 * points / _POINTS_PER_INCH


def wrapped(text: str, width: float, size: float) -> list[str]:
    """In lines of at most `width` inches."""
    return textwrap.wrap(text, int(len(text) * width / text_width(text, size))) if text else []


class Canvas:
    """`width` by `height` inches from the top left, shrunk or grown as a whole to fit `ax`.

    A `headline` takes the top half inch of that, and a `note` is written below it all.
    """

    def __init__(
        self,
        width: float,
        height: float,
        ax: Axes | None = None,
        note: str = "",
        headline: str = "",
    ) -> None:
        lines, foot = wrapped(note.strip(), width - 0.3, 8.5), height + 0.06
        height += LINE * len(lines) + 0.05 * bool(lines)
        if ax is None:
            figure = ShownFigure(figsize=(width, height), facecolor="white")
            figure.set_layout_engine("none")
            ax = figure.add_axes((0, 0, 1, 1), axes_class=_ShownAxes)
        self.ax: Axes = ax
        self.width, self.height = width, height
        ax.set(xlim=(0, width), ylim=(height, 0), aspect="equal")
        ax.set_axis_off()
        ax.apply_aspect()
        self._scale = ax.bbox.width / ax.figure.dpi / width
        self.text((width / 2, 0.27), headline, 13, weight="bold")
        self.paragraph(width / 2, foot, lines, 8.5, color=MUTED)

    def paragraph(self, x: float, top: float, lines: list[str], size: float, **style: Any) -> None:
        for number, line in enumerate(lines):
            self.text((x, top + number * LINE), line, size, **style)

    def text(
        self, at: Point, text: str, size: float = 10, ha: str = "center", **style: Any
    ) -> None:
        x, y = np.asarray(at)
        style = {"color": INK, "va": "center_baseline", "zorder": 5, **PLAIN, **style}
        if text:
            self.ax.text(x, y, text, fontsize=size * self._scale, ha=ha, **style)

    def node(self, at: Point, radius: float, number: int, text: str) -> None:
        """A disc in the colour of class `number`."""
        colour = class_colour(number)
        self.circle(at, radius, facecolor=colour, zorder=3)
        size = _POINTS_PER_INCH * radius * min(1.05, 2.1 / max(len(text), 1))
        self.text(at, text, size, color=ink_on(colour))

    def mark(self, at: Point, radius: float) -> None:
        """A ring that points out a node of that radius."""
        self.circle(at, _RING * radius, width=min(2.0, 14 * radius), zorder=4)

    def circle(self, at: Point, radius: float, width: float = 0.6, **style: Any) -> None:
        x, y = np.asarray(at)
        style = {"facecolor": "none", "edgecolor": INK, **style}
        self.ax.add_artist(Circle((x, y), radius, linewidth=width * self._scale, **style))

    def lines(
        self, segments: Sequence[Any], width: float = 1.1, colour: str = MUTED, **style: Any
    ) -> None:
        lines = LineCollection(segments, linewidths=width * self._scale, colors=colour, **style)
        self.ax.add_collection(lines, autolim=False)

    def arrow(
        self,
        start: Point,
        end: Point,
        *,
        gap: float = 0,
        bend: float = 0,
        head: bool = True,
        width: float = 1.1,
    ) -> None:
        """From and to nodes of radius `gap`; its middle is `bend` times its length to one side."""
        shrink = (_RING if head else 1) * gap * _POINTS_PER_INCH * self._scale
        patch = FancyArrowPatch(
            tuple(np.asarray(start)),
            tuple(np.asarray(end)),
            arrowstyle="-|>" if head else "-",
            connectionstyle=f"arc3,rad={2 * bend}",
            mutation_scale=10 * self._scale,
            shrinkA=shrink,
            shrinkB=shrink,
            linewidth=width * self._scale,
            color=MUTED,
            zorder=2,
        )
        self.ax.add_artist(patch)

    def bar(self, x: float, y: float, width: float, height: float, number: int) -> None:
        style: dict[str, Any] = {"edgecolor": INK, "linewidth": 0.5 * self._scale, "zorder": 2}
        corner = (x - width / 2, y)
        self.ax.add_artist(
            Rectangle(corner, width, height, facecolor=class_colour(number), **style)
        )

    def card(
        self,
        corner: Point,
        width: float,
        height: float,
        *,
        edge: str = FAINT,
        face: str = PAPER,
        line: float = 0.8,
    ) -> None:
        x, y = np.asarray(corner)
        patch = FancyBboxPatch(
            (x, y),
            width,
            height,
            boxstyle=f"round,pad=0,rounding_size={min(0.1, height / 6)}",
            facecolor=face,
            edgecolor=edge,
            linewidth=line * self._scale,
            zorder=1,
        )
        self.ax.add_artist(patch)
