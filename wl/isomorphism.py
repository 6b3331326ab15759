"""Decide isomorphism by individualisation and refinement, under a time limit."""

import time
from collections.abc import Generator

import numpy as np
from numpy.typing import NDArray

from wl.graphs import Graphs
from wl.refinement.multisets import Ids
from wl.refinement.rounds import label_colours, refine_from

# A search yields the searches that it depends on and is sent their answers. They can nest as
# deep as there are nodes, which is too deep for plain recursion.
_Search = Generator["_Search", bool | None, bool]


def are_isomorphic(pair: Graphs, colours: Ids, time_limit: float) -> bool | None:
    """Whether an isomorphism keeps `colours`; None if `time_limit` seconds do not settle it."""
    deadline = time.monotonic() + time_limit
    stack = [_search(pair, Graphs.concatenate([pair[1], pair[1]]), colours)]
    answer: bool | None = None
    while stack:
        if time.monotonic() >= deadline:
            return None
        try:
            stack.append(stack[-1].send(answer))
            answer = None
        except StopIteration as finished:
            stack.pop()
            answer = finished.value
    return answer


def copy_classes(graphs: Graphs, time_limit: float) -> NDArray[np.int64]:
    """[G]: for each graph, the first that is isomorphic to it, labels and all.

    Once `time_limit` seconds are spent, graphs that 1-WL ties count as copies.

    >>> import networkx as nx, wl
    >>> triangles = nx.disjoint_union(nx.cycle_graph(3), nx.cycle_graph(3))
    >>> ring = nx.cycle_graph(6)
    >>> copy_classes(wl.as_graphs([ring, triangles, nx.path_graph(6), ring]), 10).tolist()
    [0, 1, 2, 0]
    """
    deadline = time.monotonic() + time_limit
    stable = refine_from(label_colours(graphs), graphs)
    tied = stable.classes()
    # Most copies match when the nodes of each colour are paired off in their order.
    order = np.lexsort((stable.colors(), graphs.node_graph))
    ranks = (np.argsort(order) - graphs.node_offsets[graphs.node_graph]).astype(np.int32)
    matching = refine_from(ranks, graphs, 1).classes() * len(graphs) + tied
    _, firsts, places = np.unique(matching, return_index=True, return_inverse=True)
    originals: dict[int, list[int]] = {}
    original_of = np.arange(len(graphs))
    for graph in np.sort(firsts).tolist():
        earlier = originals.setdefault(tied[graph], [])
        for other in earlier:
            pair = graphs[[other, graph]]
            if are_isomorphic(pair, label_colours(pair), deadline - time.monotonic()) is not False:
                original_of[graph] = other
                break
        else:
            earlier.append(graph)
    return original_of[firsts[places]]


def individualised(colours: Ids, first: int, second: int) -> Ids:
    """`colours`, with one new colour for the two nodes."""
    marked = colours.copy()
    marked[[first, second]] = colours.max() + 1
    return marked


def _search(pair: Graphs, second_twice: Graphs, colours: Ids) -> _Search:
    size = int(pair.node_offsets[1])
    colours = refine_from(colours, pair).colors()
    first, second = colours[:size], colours[size:]
    counts = np.bincount(first)
    if not np.array_equal(counts, np.bincount(second)):
        return False
    if _matches_in_order(pair, first, second):
        return True
    largest = counts.argmax()
    node = int(np.flatnonzero(first == largest)[0])
    failed = None
    for image in np.flatnonzero(second == largest).tolist():
        if failed is not None:
            # An image that an automorphism takes to a failed one would fail as well.
            moved = individualised(np.tile(second, 2), failed, size + image)
            if (yield _search(second_twice, second_twice, moved)):
                continue
        if (yield _search(pair, second_twice, individualised(colours, node, size + image))):
            return True
        failed = image
    return False


def _matches_in_order(pair: Graphs, first: Ids, second: Ids) -> bool:
    """Whether pairing off the nodes of each colour, in their order, keeps all the edges."""
    ranks = [np.argsort(np.argsort(side, kind="stable")) for side in (first, second)]
    return refine_from(np.concatenate(ranks).astype(np.int32), pair, 1).num_colors() == len(first)
