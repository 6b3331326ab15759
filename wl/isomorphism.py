"""Decide isomorphism by individualisation and refinement, under a time limit."""

import time
from collections.abc import Generator

import numpy as np

from wl.graphs import Graphs
from wl.refinement.multisets import Ids
from wl.refinement.rounds import refine_from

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
