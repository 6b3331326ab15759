"""The paper's Figure 1: a node's colour stands for its unfolding tree."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes

from expressivity.plot.atoms import atoms_of
from expressivity.plot.canvas import Canvas, shortened, shortened_apart
from expressivity.plot.drawing import RADIUS, Drawing, draw_bond, label_edge
from expressivity.plot.labels import Look, arc_marks, legend_of, readable
from expressivity.plot.palette import MUTED
from wl.conversion import GraphsLike, as_graphs
from wl.errors import InputError
from wl.graphs import names_of
from wl.refinement import Refinement, refine
from wl.refinement.rules import checked_rounds

MAX_LEAVES = 48  # over all the trees
MAX_LEVELS = 8
MAX_TREES = 8

_PITCH = 0.38
_LEVEL = 0.72
_TOP = 0.95
_GAP = 0.15


@dataclass(eq=False)
class _Twig:
    """One occurrence of a node in a tree."""

    node: int
    level: int = 0
    parent: "_Twig | None" = None
    arc: int = -1  # that joins it to its parent
    outgoing: bool = False  # the arc runs from the parent to it
    x: float = 0  # in leaves from the left


def unfolding(
    graph: GraphsLike,
    *nodes: Hashable,
    rounds: int = 2,
    node_attr: str | None = None,
    edge_attr: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a graph beside the unfolding trees of some nodes (the paper's Figure 1).

    A tree is all that its node has heard. Nodes share a 1-WL colour exactly when theirs are alike.

    Args:
        graph: One graph.
        *nodes: Up to 8 of its nodes.
        rounds: The depth of the trees. They are cut, with a note, where they would pass 48 leaves.
        node_attr, edge_attr: The attributes that label nodes and edges.
        ax: Where to draw; by default, on a new figure.

    Returns:
        The axes.

    >>> import networkx as nx
    >>> ax = unfolding(nx.bull_graph(), 1, 2, rounds=2)
    """
    graph = as_graphs(graph, node_attr=node_attr, edge_attr=edge_attr)
    names = names_of(graph).tolist()
    if len(graph) != 1 or not 0 < len(nodes) <= MAX_TREES:
        raise InputError(f"unfolding takes one graph and then 1 to {MAX_TREES} of its nodes")
    if missing := [node for node in nodes if node not in names]:
        raise InputError(f"the graph has no node {missing[0]!r}")
    roots = [names.index(node) for node in nodes]
    graph = readable(graph)
    refinement = refine(graph, checked_rounds(rounds))
    trees, depth = _unfold(refinement, roots)
    colours = refinement.colors(rounds)

    legend, atoms = legend_of(graph), atoms_of(graph)
    looks = legend.looks(refinement.colors(0)) if legend.labels else [Look(0, "")] * len(names)
    short_names, marks = shortened_apart(list(map(str, names)), 5), arc_marks(graph)
    cut = f"The trees are cut at depth {depth} of {rounds}." if depth < rounds else ""
    key = "" if atoms else legend.key  # an atom bears its symbol, not a number
    note = " ".join(filter(None, ["Small text names the nodes.", cut, key]))

    (drawing,) = Drawing.all_of(graph)
    size = drawing.size + 0.4
    widths = [size[0] + 0.2] + [max(_PITCH * max(t.x for t in tree) + 0.8, 2.0) for tree in trees]
    height = _TOP + max(size[1] - 0.5, depth * _LEVEL + 0.15) + 0.35
    canvas = Canvas(sum(widths) + _GAP * (len(widths) + 1), height + 2 * _GAP, ax, note)
    lefts = np.cumsum([0, *widths[:-1]]) + _GAP * np.arange(1, len(widths) + 1)
    for left, width in zip(lefts, widths, strict=True):
        canvas.card((left, _GAP), width, height)
    middle = (lefts[0] + widths[0] / 2, _GAP + height / 2 + 0.15)
    canvas.text((middle[0], 0.38), "Graph", 11, weight="bold")
    drawing.draw(canvas, middle, looks, roots, names)

    for root, tree, left, width in zip(roots, trees, lefts[1:], widths[1:], strict=True):
        centre = left + width / 2
        title = f"Tree of node {shortened(str(names[root]), 8)}"
        canvas.text((centre, 0.38), title, 11, weight="bold")
        canvas.text((centre, 0.61), f"colour {colours[root]} in round {rounds}", 9, color=MUTED)
        first = centre - _PITCH * max(twig.x for twig in tree) / 2
        at = {
            twig: np.array([first + _PITCH * twig.x, _TOP + 0.1 + _LEVEL * twig.level])
            for twig in tree
        }
        for twig in tree:
            paint, text = looks[twig.node]
            canvas.node(at[twig], RADIUS, paint, atoms[twig.node].symbol if atoms else text)
            name = short_names[twig.node]
            if twig.level == depth:
                canvas.text(at[twig] + (0, 0.26), name, 7.5, color=MUTED)
            else:
                side = 1 if twig.parent is None or twig.x >= twig.parent.x else -1
                beside = at[twig] + ((0.22, -0.07) if twig.parent is None else (side * 0.13, -0.19))
                canvas.text(beside, name, 7.5, "left" if side > 0 else "right", color=MUTED)
            if twig.parent is None:
                canvas.mark(at[twig], RADIUS)
                continue
            start, end = (at[twig.parent], at[twig])[:: 1 if twig.outgoing else -1]
            text, order = marks[twig.arc]
            if order:
                draw_bond(canvas, start, end, order)
            else:
                canvas.arrow(start, end, gap=RADIUS, head=graph.directed)
            label_edge(canvas, 0.4 * at[twig.parent] + 0.6 * at[twig], text)
    return canvas.ax


def _unfold(refinement: Refinement, roots: list[int]) -> tuple[list[list[_Twig]], int]:
    """Each root's twigs with their places, and the depth that there was room for."""
    graph, rounds = refinement.graphs, refinement.rounds
    sources, destinations = graph.edge_index
    degrees = graph.degrees + graph.directed * np.bincount(sources, minlength=graph.num_nodes)
    marks = arc_marks(graph)
    children: dict[_Twig, list[_Twig]] = {}
    level = tops = [_Twig(root) for root in roots]
    depth = 0
    while depth < min(rounds, MAX_LEVELS) and sum(degrees[t.node] for t in level) <= MAX_LEAVES:
        depth += 1
        colours = refinement.colors(rounds - depth)
        for twig in level:
            below = [
                _Twig(int(sources[arc]), depth, twig, arc)
                for arc in range(*graph.indptr[twig.node : twig.node + 2])
            ]
            if graph.directed:
                leaving = np.flatnonzero(sources == twig.node).tolist()
                below += [_Twig(int(destinations[a]), depth, twig, a, True) for a in leaving]
            # By colour, so that trees that are alike also look it.
            below.sort(key=lambda t: (t.outgoing, marks[t.arc], colours[t.node]))
            children[twig] = below
        level = [child for twig in level for child in children[twig]]

    def place(twig: _Twig, before: list[_Twig]) -> list[_Twig]:
        below = children.get(twig, [])
        for child in below:
            place(child, before)
        leaves = sum(not children.get(other) for other in before)
        twig.x = (below[0].x + below[-1].x) / 2 if below else leaves
        before.append(twig)
        return before

    return [place(top, []) for top in tops], depth
