"""What a model loses on a data set: the classes that are left, and its costliest collisions."""

from typing import TYPE_CHECKING

import networkx as nx
from matplotlib.axes import Axes
from matplotlib.figure import FigureBase

from expressivity.inspection.model import wording
from expressivity.inspection.wording import member
from expressivity.plot.canvas import PLAIN, Canvas, ShownFigure, shortened
from expressivity.plot.drawing import Drawing
from expressivity.plot.labels import Look, readable
from expressivity.plot.molecules import draw_molecule, head_panel
from expressivity.plot.palette import BLUE, GREY, MUTED, SKY
from wl.conversion import as_graphs
from wl.errors import InputError
from wl.graphs import Graphs
from wl.refinement.rounds import label_colours

if TYPE_CHECKING:
    from expressivity.inspection import Inspection
    from expressivity.inspection.model.record import Collision

_WIDTH, _CHART_HEIGHT, _ROW_HEIGHT = 10.5, 3.0, 2.8  # inches
_ACROSS, _DOWN = 2, 3  # collisions, each with two examples
_HOPS = 2  # around a node or a link


def losses(report: "Inspection") -> FigureBase:
    """Draw what a model loses: its classes in each type, and its six costliest collisions.

    Args:
        report: What `expressivity.inspect` gives with a `model`.

    Returns:
        The figure. Collisions that are the model's own come before those that 1-WL shares.
    """
    if (model := report.model) is None:
        raise InputError("the inspection has no model; give `inspect` one")
    shown = sorted(model.collisions, key=lambda each: each.is_shared)[: _ACROSS * _DOWN]
    heights = [_CHART_HEIGHT] + [_ROW_HEIGHT] * -(-len(shown) // _ACROSS)
    figure = ShownFigure(figsize=(_WIDTH, sum(heights)), layout="constrained")
    grid = figure.add_gridspec(len(heights), _ACROSS, height_ratios=heights)
    _draw_classes(figure.add_subfigure(grid[0, :]).subplots(), report)
    for number, collision in enumerate(shown):
        panel = figure.add_subfigure(grid[1 + number // _ACROSS, number % _ACROSS])
        head_panel(panel, wording.heading(collision, report).split("; "))
        for place, ax in enumerate(panel.subplots(1, 2)):
            if collision.smiles:
                draw_molecule(ax, collision, place)
            else:
                _draw_example(ax, model.data, collision, place)
    return figure


def _draw_classes(ax: Axes, report: "Inspection") -> None:
    model = report.model
    assert model is not None
    stages = {name: each for name, each in wording.stages(model) if each is not model.best_test}
    counts = [each.classes or 0 for each in stages.values()]
    bars = ax.barh(list(stages), counts, color=[GREY, BLUE] + [SKY] * len(model.by_type))
    labels = [
        "; ".join([f"{each.classes:,}", *(wording.figure(x, report) for x in each.bounds[:1])])
        if each.classes
        else "does not run"
        for each in stages.values()
    ]
    ax.bar_label(bars, labels, padding=4, size=9)
    data = shortened(report.name or "the data", 30)
    title = f"What {shortened(model.name, 40)} tells apart in {data}"
    ax.set_title(title, weight="bold", **PLAIN)
    best = (
        f", and the best result on {report.targets[0].name or 'the target'}"
        if report.targets
        else ""
    )
    ax.set_xlabel(shortened(f"groups among {model.examples:,} {report.unit}s{best}", 100), **PLAIN)
    ax.set(xlim=(0, 1.35 * max(counts)), ylim=(len(counts) - 0.5, -0.5))
    ax.locator_params(axis="x", integer=True)
    ax.spines[["top", "right"]].set_visible(False)


def _draw_example(ax: Axes, graphs: Graphs, collision: "Collision", place: int) -> None:
    """A graph, coloured by its features. Of a node or a link, only what is near, with a ring."""
    owner, nodes = collision.drawn[place]
    graph, kept = graphs[owner], list(range(graphs.sizes[owner]))
    colours = label_colours(graph)
    if nodes:
        whole = nx.DiGraph() if graph.directed else nx.Graph()
        whole.add_nodes_from(kept)
        whole.add_edges_from(graph.edge_index.T.tolist())
        around = whole.to_undirected(as_view=True)
        near = whole.subgraph(nx.multi_source_dijkstra_path_length(around, {*nodes}, _HOPS))
        graph, kept = as_graphs(near), list(near)
    (drawing,) = Drawing.all_of(readable(graph))
    size, looks = drawing.size.clip(1.8), [Look(colour, "") for colour in colours[kept]]
    drawing.draw(Canvas(size[0], size[1], ax), size / 2, looks, map(kept.index, nodes))
    title = f"{shortened(member(collision, place), 26)}: {collision.targets[place]!s:.12}"
    ax.set_title(title, size=9, color=MUTED, **PLAIN)
