"""Ceilings by depth, training curves, and the scores of an experiment."""

import itertools
import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import FigureBase
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import NDArray

from expressivity.plot import palette
from expressivity.plot.canvas import PLAIN, new_chart, shortened, titled
from expressivity.plot.palette import BLUE, FAINT, GREEN, INK, MODEL_STYLES, MUTED, VERMILION
from wl.refinement import RULES

if TYPE_CHECKING:
    from expressivity.experiments import Experiment
    from expressivity.inspection import Inspection
    from gnn.training.results import CrossValidation

_POOLING_STYLES = {"sum": (BLUE, "o"), "mean": (VERMILION, "s"), "max": (GREEN, "^")}
_SPARE_STYLES = [(hue, dashes) for dashes in ("-", "-.", "--") for hue in palette.SPARE_HUES]
_MARKERS = "osD^vP"


def ceilings(report: "Inspection", *, figure: FigureBase | None = None) -> FigureBase:
    """Draw the best accuracy or RMSE that a data set allows at each depth, for each readout.

    Of several targets it draws the first, and with none, how many graphs 1-WL tells apart.

    Args:
        report: What `expressivity.inspect` returns.
        figure: Where to draw; by default, on a new one.

    Returns:
        The figure.

    >>> import expressivity, gnn
    >>> len(ceilings(expressivity.inspect(gnn.generated.hubs(10))).axes)
    3
    """
    name, depths = shortened(report.name or "The data", 40), np.arange(report.rounds + 1)
    if report.link_ceilings:
        return _link_ceilings(report, name, figure)
    if not report.targets:
        figure = titled(figure, 6, 3.8, f"{name} has no targets, so it has no ceilings")
        ax = figure.subplots()
        ax.plot(depths, report.graph_classes, color=BLUE, marker="o")
        ax.axhline(report.graphs, color=MUTED, ls=":")
        _tidy(ax, "rounds", f"groups that 1-WL tells apart, of {report.graphs:,} graphs")
        ax.yaxis.set_major_locator(MaxNLocator(integer=True))
        return figure
    target = report.targets[0]
    if target.constant.correct is None:
        what, axis, constant = "the least error of any network", "RMSE floor", target.constant.rmse
        heights: list[Any] = [(floor, floor.rmse) for floor in report.floors]
    else:
        what, axis = "the most that any network can get right", "accuracy ceiling"
        constant = target.constant.correct / target.examples
        heights = [(each, each.correct / target.examples) for each in report.ceilings]
    name += f", {shortened(target.name, 20)}" * (len(report.targets) > 1)
    figure = titled(figure, 10.5, 3.9, f"{name}: {what} from {report.features} features")
    shares = {(b.test, b.readout, b.rounds): y for b, y in heights if b.target == target.name}
    readouts = [*dict.fromkeys(readout for _, readout, _ in shares)]
    axes = figure.subplots(1, len(readouts), sharey=True, squeeze=False)[0]
    for ax, readout in zip(axes, readouts, strict=True):
        for place, (test, rule) in enumerate(RULES.items()):
            colour, marker = _POOLING_STYLES[rule.pooling]
            ax.plot(
                depths + 0.07 * (place - (len(RULES) - 1) / 2),  # equal ceilings stay visible
                [shares[test, readout, depth] for depth in depths.tolist()],
                color=colour,
                marker=marker,
                markersize=5,
                markerfacecolor="white" if rule.merged else colour,
                linestyle="--" if rule.merged else "-",
                linewidth=1.2,
                label=test,
            )
        label = "the mean" if report.floors else "majority class"
        ax.axhline(constant, color=MUTED, ls=":", label=label)
        ax.set_title("nodes" if report.unit == "node" else f"{readout} readout", fontsize=11)
        _tidy(ax, "rounds", axis if readout == readouts[0] else "")
        if report.ceilings:
            _as_percent(ax)
    _legend(figure, list(ax.lines))
    return figure


def _link_ceilings(report: "Inspection", name: str, figure: FigureBase | None) -> FigureBase:
    title = f"{name}: the best that a decoder of two rows can do from {report.features} features"
    figure = titled(figure, 10.5, 3.9, title)
    *by_depth, stable = (each for each in report.link_ceilings if each.test == "endpoints")
    panels = {"roc_auc": "ROC-AUC ceiling", "confused": "positives tied with a negative"}
    for ax, (key, label) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        ax.plot([getattr(each, key) for each in by_depth], "o-", color=BLUE, label="endpoints")
        ax.axhline(getattr(stable, key), color=MUTED, ls=":", label="at any depth")
        _tidy(ax, "rounds", label)
    ax.yaxis.set_major_locator(MaxNLocator(integer=True))
    _legend(figure, list(ax.lines))
    return figure


def curves(report: "CrossValidation", *, figure: FigureBase | None = None) -> FigureBase:
    """Draw each model's score by epoch, with the spread over folds and its training ceiling.

    Args:
        report: What `gnn.cross_validate` returns.
        figure: Where to draw; by default, on a new one.

    Returns:
        The figure.

    >>> import gnn
    >>> report = gnn.cross_validate(gnn.generated.hubs(10), "wl-kernel", folds=2, rounds=1)
    >>> [ax.get_title() for ax in curves(report).axes]
    ['inner validation', 'training']
    """
    procedure = report.procedure
    has_folds = procedure.validation is not None
    objective = report.results[0].predictor.objective
    bound = "floor" if objective.is_error else "ceiling"
    title = f"{shortened(report.data or 'The data', 40)}, {report.protocol} protocol"
    figure = titled(figure, 10.5 if has_folds else 7.5, 4.1, title)
    axes = figure.subplots(1, 1 + has_folds, sharey=True, squeeze=False)[0]
    scoring, training = axes[0], axes[-1]
    styles = _styles([result.model for result in report.results])
    handles = []
    bounded: dict[float, list[str]] = {}  # the colours of the models under each ceiling
    for place, (result, (colour, dashes)) in enumerate(zip(report.results, styles, strict=True)):
        later = [other.curves for other in report.results[place + 1 :] if other.curves]
        style: dict[str, Any] = {"color": colour, "linestyle": dashes, "linewidth": 1.4}
        if result.curves is None:
            style |= {"color": INK, "linestyle": (0, (4, 2, 1, 2))}
            training.axhline(result.train_score, **style)
            if has_folds:
                scoring.axhline(result.validation or result.mean, **style)
        else:
            _band(training, result.curves.training, [each.training for each in later], style)
            if has_folds:
                _band(scoring, result.curves.validation, [each.validation for each in later], style)
            if procedure.optimistic:
                scoring.plot(result.epoch, result.mean, "o", color=colour, mec="white", zorder=4)
        if result.train_bound is not None:
            bounded.setdefault(result.train_bound, []).append(style["color"])
        handles.append(Line2D([], [], label=shortened(result.model, 28), **style))
    for ceiling, colours in bounded.items():
        # Models that share a ceiling take turns with its dots.
        for turn, colour in enumerate(shared := list(dict.fromkeys(colours))):
            dots = (2.2 * turn, (0.9, 2.2 * len(shared) - 0.9))
            training.axhline(ceiling, color=colour, linestyle=dots, linewidth=2.6, zorder=3)

    if bounded:
        handles.append(Line2D([], [], color=MUTED, ls=(0, (0.9, 1.3)), lw=2.6, label=bound))
    if any(result.curves for result in report.results):
        if procedure.optimistic:
            handles.append(Line2D([], [], color=MUTED, marker="o", ls="", label="chosen epoch"))
        if has_folds:
            over = "folds" if procedure.folded else "seeds"
            handles.append(Line2D([], [], color=FAINT, lw=8, label=f"± 1 s.d. over {over}"))
    scoring.set_title(procedure.validation or "")
    training.set_title("training")
    epochs = max((r.curves.loss.shape[1] for r in report.results if r.curves), default=1)
    for ax in axes:
        _tidy(ax, "epoch", objective.heading if ax is scoring else "")
        if not objective.is_error:
            ax.set_ylim(top=min(ax.get_ylim()[1], 1.01))
            _as_percent(ax)
        ax.set_xlim(0, 1.02 * epochs)
    _legend(figure, handles)
    return figure


def experiment(result: "Experiment", *, ax: Axes | None = None) -> Axes:
    """Draw an experiment's scores: a small dot for each seed, and a large one for their mean.

    Args:
        result: What a function of `expressivity.experiments` returns.
        ax: Where to draw; by default, on a new figure.

    Returns:
        The axes.

    >>> from expressivity import experiments
    >>> ax = experiment(experiments.similar_subtrees(seeds=1, epochs=1))
    """
    ax = new_chart(max(7.5, 1.35 * len(result.conditions) + 2.2), 3.9) if ax is None else ax
    places = np.arange(len(result.conditions))
    for number, (colour, _) in enumerate(_styles(result.models)):
        colour = _POOLING_STYLES.get(result.models[number], (colour,))[0]
        x = places + 0.7 * ((number + 0.5) / len(result.models) - 0.5)
        scores = result.scores[:, number]
        seeds = np.linspace(-0.03, 0.03, scores.shape[1])
        ax.plot(
            (x[:, None] + seeds).ravel(), scores.ravel(), ".", color=colour, alpha=0.6, mew=0, ms=7
        )
        ax.plot(
            x,
            scores.mean(axis=1),
            _MARKERS[number % len(_MARKERS)],
            color=colour,
            markersize=9,
            markeredgecolor="white",
            label=result.models[number],
        )
    if result.chance is not None:
        ax.axhline(result.chance, color=MUTED, linestyle=":", label="chance", zorder=1)
    for boundary in places[1:]:
        ax.axvline(boundary - 0.5, color=FAINT, linewidth=0.8)
    _tidy(ax, "", result.measure)
    ax.set_xticks(places, [textwrap.fill(name, 18) for name in result.conditions], fontsize=9)
    ax.tick_params(axis="x", length=0)
    ax.set_xlim(-0.5, len(places) - 0.5)
    ax.set_title(result.title, fontweight="bold")
    ax.legend(loc="center left", bbox_to_anchor=(1.01, 0.5), frameon=False)
    return ax


def _styles(models: Sequence[str]) -> list[tuple[str, str]]:
    """The paper's variants keep their own styles; others take ones that are free."""
    taken = {MODEL_STYLES.get(model) for model in models}
    spare = itertools.cycle(style for style in _SPARE_STYLES if style not in taken)
    return [MODEL_STYLES.get(model) or next(spare) for model in models]


def _band(
    ax: Axes, by_fold: NDArray[np.float64], later: list[NDArray[np.float64]], style: dict[str, Any]
) -> None:
    """`by_fold` is [folds, epochs], with NaN at the epochs that were not scored.

    A curve that `later` ones will cover is drawn wide and pale, so that it shows beneath them.
    """
    scored = np.flatnonzero(~np.isnan(by_fold).any(axis=0))
    mean, spread = by_fold[:, scored].mean(axis=0), by_fold[:, scored].std(axis=0)
    low, high = np.maximum(mean - spread, 0), mean + spread
    ax.fill_between(scored + 1, low, high, color=style["color"], alpha=0.13, linewidth=0)
    if covers := sum(np.array_equal(by_fold, other, equal_nan=True) for other in later):
        style = style | {"linewidth": 2 + 4 * covers, "alpha": 0.45}
    ax.plot(scored + 1, mean, marker="." if len(scored) < 10 else "", **style)


def _tidy(ax: Axes, xlabel: str, ylabel: str) -> None:
    ax.set(xlabel=xlabel, ylabel=ylabel, axisbelow=True)
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(axis="y", color="#ECECEC")
    ax.xaxis.set_major_locator(MaxNLocator(8, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))


def _as_percent(ax: Axes) -> None:
    low, high = ax.get_ylim()
    ax.yaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10]))
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0 if high - low > 0.07 else 1))


def _legend(figure: FigureBase, handles: list[Line2D]) -> None:
    # Labels are set afterwards, since matplotlib drops any that begin with an underscore.
    legend = figure.legend(
        handles, [" "] * len(handles), loc="outside right center", frameon=False, handlelength=2.8
    )
    for text, handle in zip(legend.get_texts(), handles, strict=True):
        text.set(text=handle.get_label(), **PLAIN)
