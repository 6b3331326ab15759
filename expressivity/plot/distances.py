"""A map of a data set under the tree mover's distance, its split, and a model beside it."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.figure import FigureBase
from scipy.linalg import eigh
from scipy.spatial.distance import pdist, squareform

from expressivity.plot.canvas import PLAIN, shortened, titled
from expressivity.plot.palette import BLUE, FAINT, GREY, INK, ORANGE, SKY, VERMILION, class_colour
from expressivity.similarity.pairs import Reals
from wl.distance.metric import tiling
from wl.graphs import Graphs
from wl.inputs import Ints

if TYPE_CHECKING:
    from expressivity.similarity.distortion import Distortion
    from expressivity.similarity.report import Survey

_MOST_MAPPED = 1500
_MOST_CLASSES = 12  # that a legend lists
_PART_COLOURS = {"training": GREY, "validation": ORANGE, "test": BLUE}


def distance_overview(survey: "Survey") -> FigureBase:
    """The map, and beside it the split and the model if there are any."""
    panels = 1 + (survey.split is not None) + (survey.model is not None)
    name = shortened(" and ".join(side.name or "the graphs" for side in survey.sides), 40)
    figure = titled(None, 1 + 5.2 * panels, 4.8, f"{name}: tree mover's distance")
    axes = iter(figure.subplots(1, panels, squeeze=False)[0])
    _draw_map(next(axes), survey)
    if survey.split is not None:
        _draw_split(next(axes), survey)
    if survey.model is not None:
        _draw_model(next(axes), survey.model)
    for ax in figure.figure.axes:
        ax.spines[["top", "right"]].set_visible(False)
    return figure


def _draw_map(ax: Axes, survey: "Survey") -> None:
    sizes = [len(side) for side in survey.sides]
    shown = np.sort(np.random.default_rng(0).permutation(sum(sizes))[:_MOST_MAPPED])
    if survey.distances.is_within:
        matrix = survey.distances.matrix[np.ix_(shown, shown)]
        test = survey.split.test if survey.split else None
        is_ringed, ring = np.isin(shown, [] if test is None else test), "test"
    else:  # the map also needs the distances within each side
        shown = np.union1d(shown, np.arange(min(sizes[0], 100)))  # a few queries all show
        both = Graphs.concatenate(survey.sides)[shown]
        matrix = tiling([both], survey.weights, survey.features).matrix()
        is_ringed, ring = shown < sizes[0], survey.sides[0].name or "the first data set"
    points = _classical_scaling(matrix)
    _scatter_by_target(ax, points, survey, shown)
    if is_ringed.any():
        label = shortened(ring, 24)
        _dots(ax, points[is_ringed], s=36, c="none", edgecolors=INK, lw=0.7, label=label)
    if ax.get_legend_handles_labels()[0]:
        for text in ax.legend(fontsize=9).get_texts():
            text.update(PLAIN)
    true = squareform(matrix, checks=False)
    error = np.linalg.norm(pdist(points) - true) / (np.linalg.norm(true) or 1)
    count = f"{len(shown):,}" + f" of {sum(sizes):,}" * (len(shown) < sum(sizes))
    ax.set_title(f"A map of {count} graphs; its distances are off by {error:.0%}", size=11)
    ax.set(xlabel="first principal coordinate", ylabel="second principal coordinate")
    ax.set_aspect("equal", adjustable="datalim")
    ax.locator_params(nbins=6)


def _classical_scaling(matrix: Reals) -> Reals:
    """[graphs, 2]: Torgerson's, which is exact if the graphs fit in a plane."""
    products = -0.5 * matrix**2
    products -= products.mean(axis=0)
    products -= products.mean(axis=1, keepdims=True)
    values, vectors = eigh(products, subset_by_index=(len(matrix) - 2, len(matrix) - 1))
    points: Reals = (vectors * np.sqrt(values.clip(min=0)))[:, ::-1]
    return points


def _scatter_by_target(ax: Axes, points: Reals, survey: "Survey", shown: Ints) -> None:
    if (objective := survey.objective) is None:
        _dots(ax, points, color=SKY)
        return
    codes, name = np.concatenate(survey.codes)[shown, 0], shortened(survey.targets[0].name, 50)
    _dots(ax, points[np.isnan(codes)], color=FAINT)
    if objective.is_error:
        dots = _dots(ax, points, c=codes)
        ax.figure.colorbar(dots).set_label(name, **PLAIN)
        return
    for code, value in enumerate(objective.classes):
        label = f"class {shortened(str(value), 18)}" if code < _MOST_CLASSES else None
        _dots(ax, points[codes == code], color=class_colour(code), label=label)


def _dots(ax: Axes, points: Reals, **style: Any) -> PathCollection:
    style = {"s": 14, "lw": 0, **style}
    return ax.scatter(points[:, 0], points[:, 1], **style)


def _draw_split(ax: Axes, survey: "Survey") -> None:
    for part, distances in survey.from_training().items():
        ax.ecdf(distances, color=_PART_COLOURS[part], label=f"{part} ({len(distances):,})")
    ax.legend(loc="lower right", fontsize=9)
    ax.set_title("How far each part lies from training", size=11)
    ax.set(xlabel="distance to the nearest other training graph", ylabel="share within it")


def _draw_model(ax: Axes, model: "Distortion") -> None:
    few = model.sample.shape[1] < 1000
    _dots(
        ax, model.sample.T, s=14 if few else 3, color=GREY, alpha=1 if few else 0.3, rasterized=True
    )
    extremes = ("squeezed", model.squeezed, BLUE), ("stretched", model.stretched, VERMILION)
    for word, pairs, colour in extremes:
        points = np.reshape([(pair.distance, pair.difference) for pair in pairs], (-1, 2))
        _dots(ax, points, s=22, color=colour, label=f"most {word}")
    ax.legend(loc="upper left", fontsize=9)
    fit = "" if model.correlation is None else f": rank correlation {model.correlation:.2f}"
    ax.set_title(shortened(model.name, 28) + fit, size=11, **PLAIN)
    ax.set(xlabel="tree mover's distance of a pair", ylabel="distance of its embeddings")
