"""The tests on links by their definitions, in dictionaries. It shares no code with `wl`.

Graphs are networkx multigraphs with a "label" on every node and edge. A link is (graph, u, v).
"""

from collections import Counter

from tests.wl.plain_higher_order import plain_rounds
from tests.wl.plain_refinement import numbered, per_graph, plain_colours


def plain_link_classes(graphs, links, test, rounds=None, hide=False, incoming_only=False):
    ends = tuple if graphs[0].is_directed() else frozenset
    copies = [graphs[number].copy() for number, _, _ in links]
    for copy, (_, u, v) in zip(copies, links, strict=True):
        while hide and copy.has_edge(u, v):
            copy.remove_edge(u, v)
        if test == "marked":
            copy.nodes[u]["label"] = copy.nodes[u]["label"], "end"
            copy.nodes[v]["label"] = copy.nodes[v]["label"], "head" if ends is tuple else "end"
    if test == "2-fwl":
        history = plain_rounds(copies, test)
        last = history[-1 if rounds is None else min(rounds, len(history) - 1)]
        return numbered(ends([c[u, v], c[v, u]]) for c, (_, u, v) in zip(last, links, strict=True))
    depth = 2 * max(map(len, graphs)) if rounds is None else rounds
    last = plain_colours(copies, depth, "1-wl", "label", "label", incoming_only)[-1]
    colours = [dict(zip(*each, strict=True)) for each in zip(copies, per_graph(copies, last))]  # noqa: B905
    if test == "marked":
        return numbered(frozenset(Counter(c.values()).items()) for c in colours)
    return numbered(ends([c[u], c[v]]) for c, (_, u, v) in zip(colours, links, strict=True))
