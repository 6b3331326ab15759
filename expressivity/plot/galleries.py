"""Several graphs in their shared colours."""

from collections import deque
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from expressivity.plot.canvas import Canvas, shortened, text_width
from expressivity.plot.drawing import Drawing
from expressivity.plot.labels import legend_of, readable
from wl.conversion import GraphsLike, as_graphs
from wl.errors import InputError
from wl.exact_tests import exact_test
from wl.refinement import refine

MAX_GRAPHS = 48

_GAP = 0.12
_HEAD = 0.42


def gallery(
    graphs: GraphsLike,
    *,
    test: str = "1-wl",
    rounds: int | None = None,
    titles: Sequence[str] | None = None,
    columns: int = 4,
    node_attr: str | None = None,
    edge_attr: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw several graphs, in the colours that a test gives their nodes together.

    Args:
        graphs: Up to 48 graphs.
        test: One of `wl.EXACT_TESTS`.
        rounds: How many rounds to run; by default, until stable. With 0, nodes show their labels.
        titles: A title for each graph.
        columns: How many graphs stand in a row.
        node_attr, edge_attr: The attributes that label nodes and edges.
        ax: Where to draw; by default, on a new figure.

    Returns:
        The axes.

    >>> import networkx as nx
    >>> ax = gallery([nx.bull_graph(), nx.house_graph()], titles=["bull", "house"])
    """
    chosen = exact_test(test)
    graphs = as_graphs(graphs, node_attr=node_attr, edge_attr=edge_attr)
    if not 0 < len(graphs) <= MAX_GRAPHS:
        raise InputError(f"a gallery takes 1 to {MAX_GRAPHS} graphs; got {len(graphs):,}")
    titles = [f"graph {number}" for number in range(len(graphs))] if titles is None else titles
    if isinstance(titles, str) or len(titles) != len(graphs):
        raise InputError(f"titles must name each of the {len(graphs)} graphs; got {titles!r}")
    if columns < 1:
        raise InputError(f"columns must be 1 or more; got {columns}")
    titles = [shortened(str(title), 40) for title in titles]
    if chosen.rule or rounds == 0:
        colours = refine(graphs, rounds, test if chosen.rule else "1-wl").colors().astype(np.int64)
    else:
        (last,) = deque(chosen.colourings(graphs, rounds), maxlen=1)
        colours = np.unique(last.node_colors, return_inverse=True)[1]
    graphs = readable(graphs)
    legend = legend_of(graphs, are_labels=rounds == 0)
    drawings = [Drawing.all_of(graph)[0] for graph in graphs]
    sizes = [each.size for each in drawings] + [np.array([text_width(t, 10), 0.5]) for t in titles]
    width, height = np.max(sizes, axis=0) + np.array([0.35, _HEAD + 0.15])
    columns = min(columns, len(graphs))
    bottom = _GAP + -(-len(graphs) // columns) * (height + _GAP)
    canvas = Canvas(_GAP + columns * (width + _GAP), bottom, ax, note=legend.key)
    for number, own in enumerate(np.split(colours, graphs.node_offsets[1:-1])):
        row, column = divmod(number, columns)
        left, top = _GAP + column * (width + _GAP), _GAP + row * (height + _GAP)
        middle = (left + width / 2, top + (_HEAD + height - 0.15) / 2)
        canvas.card((left, top), width, height)
        canvas.text((middle[0], top + 0.22), titles[number])
        drawings[number].draw(canvas, middle, legend.looks(own))
    return canvas.ax
