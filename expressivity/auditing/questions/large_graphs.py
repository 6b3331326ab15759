"""Pairs of graphs that differ only at a high degree or among many nodes."""

import functools
from collections.abc import Callable, Iterator

from expressivity.probing.examples import Edge, Examples, from_lists

_Listed = tuple[list[int], list[Edge]]


def _pair(first: _Listed, second: _Listed) -> Examples:
    return Examples(from_lists([first, second]))


def path(nodes: int) -> list[Edge]:
    return [(node, node + 1, 0) for node in range(nodes - 1)]


def _stars(*stars: tuple[int, int], on_edges: bool = False) -> _Listed:
    """Each star has so many leaves with label 1, and then so many with label 0."""
    labels: list[int] = []
    edges: list[Edge] = []
    for marked, plain in stars:
        centre, marks = len(labels), [1] * marked + [0] * plain
        labels += [0, *(mark * (not on_edges) for mark in marks)]
        edges += [(centre, centre + 1 + at, mark * on_edges) for at, mark in enumerate(marks)]
    return labels, edges


def _degrees(k: int) -> Examples:
    return _pair(_stars((0, k), (0, k + 2)), _stars((0, k + 1), (0, k + 1)))


def _shares(k: int, on_edges: bool = False) -> Examples:
    """Two stars that swap a marked leaf for a plain one."""
    uneven, even = ((k, k + 2), (k + 2, k)), ((k + 1, k + 1), (k + 1, k + 1))
    return _pair(_stars(*uneven, on_edges=on_edges), _stars(*even, on_edges=on_edges))


def _majority(k: int) -> Examples:
    return _pair(([0] * (k + 1) + [1] * k, []), ([0] * k + [1] * (k + 1), []))


def _one_mark(k: int) -> Examples:
    return _pair(([0] * (k + 1), path(k + 1)), ([0] * k + [1], path(k + 1)))


def _one_leaf(k: int, on_edges: bool = False) -> Examples:
    return _pair(_stars((0, k + 1)), _stars((1, k), on_edges=on_edges))


def _lengths(k: int) -> Examples:
    """A cycle against a path: two ends among many nodes."""
    labels, edges = [0] * (k + 2), path(k + 2)
    return _pair((labels, edges), (labels, [*edges, (0, k + 1, 0)]))


def families(labels: int, edge_labels: int) -> Iterator[tuple[Callable[[int], Examples], int]]:
    """With the largest k to try."""
    yield from ((_degrees, 64), (_lengths, 128))
    if labels > 1:
        yield from ((_majority, 128), (_one_mark, 128), (_shares, 32), (_one_leaf, 64))
    if edge_labels > 1:
        yield functools.partial(_shares, on_edges=True), 32
        yield functools.partial(_one_leaf, on_edges=True), 64


def centres(labels: int, edge_labels: int) -> Iterator[tuple[Callable[[int], list[_Listed]], int]]:
    """The same for nodes: two stars, whose centres are to be told apart."""
    yield lambda k: [_stars((0, k)), _stars((0, k + 1))], 64
    for on_edges in [False] * (labels > 1) + [True] * (edge_labels > 1):
        yield functools.partial(_one_more, on_edges=on_edges), 32


def _one_more(k: int, on_edges: bool) -> list[_Listed]:
    return [_stars(leaves, on_edges=on_edges) for leaves in ((k, k + 1), (k + 1, k))]
