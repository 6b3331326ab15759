"""The molecules of an inspection's conflicts, as skeletal formulas."""

import io
from typing import TYPE_CHECKING

from matplotlib.axes import Axes
from matplotlib.figure import FigureBase
from matplotlib.image import imread

from expressivity.inspection import wording
from expressivity.plot.canvas import PLAIN, ShownFigure, shortened, titled
from expressivity.plot.charts import ceilings
from expressivity.plot.palette import MUTED
from wl import chemistry
from wl.errors import InputError

if TYPE_CHECKING:
    from expressivity.inspection import Inspection
    from expressivity.inspection.conflicts import Tied

_WIDTH, _CHART_HEIGHT, _ROW_HEIGHT = 10.5, 3.9, 2.6  # inches
_ACROSS, _DOWN = 2, 3  # conflicts, each with two molecules
_PIXELS = (720, 480)


def conflicts(report: "Inspection", *, figure: FigureBase | None = None) -> FigureBase:
    """Draw the six costliest conflicts among molecules: two that tie, with different targets.

    Args:
        report: What `expressivity.inspect` returns for molecules.
        figure: Where to draw; by default, on a new one.

    Returns:
        The figure.
    """
    if not (rows := _rows(report)):
        raise InputError(f"{report.name or 'the data'} has no conflicts among molecules to draw")
    title = "The costliest conflicts: tied by 1-WL, with different targets"
    figure = titled(figure, _WIDTH, 0.4 + rows * _ROW_HEIGHT, title)
    panels = figure.subfigures(rows, _ACROSS, squeeze=False, wspace=0.05).flat
    for panel, conflict in zip(panels, report.costliest(), strict=False):
        head_panel(panel, [str(conflict.relation).capitalize(), wording.cost(conflict, report)])
        for ax, place in zip(panel.subplots(1, 2), conflict.telling_order(), strict=False):
            draw_molecule(ax, conflict, place)
    return figure


def overview(report: "Inspection") -> FigureBase:
    """The bounds, and beneath them any conflicts among molecules."""
    if not (rows := _rows(report)):
        return ceilings(report)
    heights = [_CHART_HEIGHT, 0.4 + rows * _ROW_HEIGHT]
    figure = ShownFigure(figsize=(_WIDTH, sum(heights)), layout="constrained")
    above, below = figure.subfigures(2, 1, height_ratios=heights, squeeze=False).flat
    ceilings(report, figure=above)
    conflicts(report, figure=below)
    return figure


def _rows(report: "Inspection") -> int:
    return min(_DOWN, -(-sum(bool(each.smiles) for each in report.conflicts) // _ACROSS))


def head_panel(panel: FigureBase, lines: list[str]) -> None:
    panel.suptitle("\n".join(shortened(line, 75) for line in lines), size=9, **PLAIN)


def draw_molecule(ax: Axes, conflict: "Tied", place: int) -> None:
    assert conflict.smiles is not None
    ax.imshow(imread(io.BytesIO(chemistry.drawing(conflict.smiles[place], *_PIXELS))))
    ax.set(xticks=[], yticks=[], frame_on=False)
    ax.set_title(shortened(str(conflict.targets[place]), 25), size=11, weight="bold", **PLAIN)
    ax.set_xlabel(shortened(wording.member(conflict, place), 44), size=8, color=MUTED, **PLAIN)
