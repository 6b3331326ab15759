"""Figure 4: training accuracy by epoch."""

from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from expressivity.plot.palette import MODEL_STYLES
from expressivity.reproduction.plan import KERNEL, figure_order

_COLUMNS = 3


def draw_figure_4(cells: Sequence[Mapping[str, Any]]) -> Figure:
    """A panel for each data set, and the legend in a last one."""
    datasets = figure_order({cell["dataset"] for cell in cells})
    columns, rows = min(_COLUMNS, len(datasets) + 1), len(datasets) // _COLUMNS + 1
    figure = Figure(figsize=(4.2 * columns, 3.4 * rows))
    figure.set_layout_engine("constrained", h_pad=0.12, w_pad=0.12)
    lines: dict[object, Line2D] = {}
    for place, dataset in enumerate(datasets, 1):
        ax = figure.add_subplot(rows, columns, place, title=dataset)
        _draw_panel(ax, {cell["model"]: cell for cell in cells if cell["dataset"] == dataset})
        if place > len(datasets) - columns:
            ax.set_xlabel("epoch")
        if place % columns == 1:
            ax.set_ylabel("training accuracy")
        lines |= {line.get_label(): line for line in ax.lines}
    key = figure.add_subplot(rows, columns, len(datasets) + 1)
    key.set_axis_off()
    key.legend(handles=lines.values(), loc="center", frameon=False, handlelength=3)
    return figure


def _draw_panel(ax: Axes, cells: Mapping[str, Mapping[str, Any]]) -> None:
    ceiling = max(cell["train_ceiling"] for cell in cells.values())
    ax.axhline(ceiling, color="0.8", lw=4, label="highest exact ceiling")
    if kernel := cells.get(KERNEL):
        ax.axhline(
            kernel["train_accuracy"], color="black", ls=":", lw=1.2, label="WL subtree kernel"
        )
    for model, (colour, dashes) in MODEL_STYLES.items():
        if model in cells:
            curve = cells[model]["curve"]
            ax.plot(range(1, len(curve) + 1), curve, color=colour, ls=dashes, lw=1, label=model)
    ax.margins(x=0)
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.locator_params(axis="y", steps=[1, 2, 5, 10])
    ax.spines[["top", "right"]].set_visible(False)
