"""Pairs of graphs that differ only at a high degree or among many nodes."""

from collections.abc import Callable, Iterator
from functools import partial

from expressivity.probing.examples import Listed, union

_Families = Iterator[tuple[Callable[[int], list[Listed]], int]]  # each with the largest k to try


def path(labels: list[int]) -> Listed:
    return labels, [(node, node + 1, 0) for node in range(len(labels) - 1)]


def _star(marked: int, plain: int, on_edges: bool = False) -> Listed:
    """Node 0, with so many leaves or edges of label 1, and then so many of label 0."""
    marks = [1] * marked + [0] * plain
    labels = [0, *(mark * (not on_edges) for mark in marks)]
    return labels, [(0, leaf, mark * on_edges) for leaf, mark in enumerate(marks, 1)]


def _degrees(k: int) -> list[Listed]:
    return [union(_star(0, k), _star(0, k + 2)), union(_star(0, k + 1), _star(0, k + 1))]


def _shares(k: int, on_edges: bool = False) -> list[Listed]:
    """Two stars that swap a marked leaf for a plain one."""
    fewer, even, more = (_star(k + step, k + 2 - step, on_edges) for step in range(3))
    return [union(fewer, more), union(even, even)]


def _majority(k: int) -> list[Listed]:
    return [([0] * (k + 1) + [1] * k, []), ([0] * k + [1] * (k + 1), [])]


def _one_mark(k: int) -> list[Listed]:
    return [path([0] * (k + 1)), path([0] * k + [1])]


def _one_leaf(k: int, on_edges: bool = False) -> list[Listed]:
    return [_star(0, k + 1), _star(1, k, on_edges)]


def _lengths(k: int) -> list[Listed]:
    """A cycle against a path: two ends among many nodes."""
    labels, edges = path([0] * (k + 2))
    return [(labels, edges), (labels, [*edges, (0, k + 1, 0)])]


def families(labels: int, edge_labels: int) -> _Families:
    yield from ((_degrees, 64), (_lengths, 128))
    if labels > 1:
        yield from ((_majority, 128), (_one_mark, 128), (_shares, 32), (_one_leaf, 64))
    if edge_labels > 1:
        yield from ((partial(_shares, on_edges=True), 32), (partial(_one_leaf, on_edges=True), 64))


def centres(labels: int, edge_labels: int) -> _Families:
    """The same for nodes: two stars, whose centres are to be told apart."""
    yield lambda k: [_star(0, k), _star(0, k + 1)], 64
    if labels > 1:
        yield lambda k: [_star(k, k + 1), _star(k + 1, k)], 32
    if edge_labels > 1:
        yield lambda k: [_star(k, k + 1, on_edges=True), _star(k + 1, k, on_edges=True)], 32
