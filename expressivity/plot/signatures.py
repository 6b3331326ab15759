"""Signatures: what a node heard in one round, which decides its colour in the next."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import networkx as nx
import numpy as np
from numpy.typing import NDArray

from expressivity.plot.labels import label_text
from wl.exact_tests import ExactTest
from wl.graphs import Graphs
from wl.refinement.neighbourhoods import neighbourhoods

Ints = NDArray[np.int64]
Heard = Iterable[tuple[str, int]]  # for each node that is heard: how it is reached, and its number


class Term(NamedTuple):
    mark: str  # the direction and label of the arcs, or a distance
    colour: int
    amount: int | Fraction  # a count; under mean a share; under max 1


@dataclass(frozen=True)
class Signature:
    own: int | None  # None where the rule pools it with the rest
    terms: tuple[Term, ...]


def signer(
    test: ExactTest, graphs: Graphs, incoming_only: bool
) -> Callable[[Ints, int], Signature]:
    """Under a test on nodes, the function from a round's colours and a node to its signature.

    >>> import wl
    >>> sign = signer(wl.EXACT_TESTS["1-wl"], wl.as_graphs(nx.star_graph(3)), False)
    >>> sign(np.array([0, 1, 1, 2]), 0)
    Signature(own=0, terms=(Term(mark='', colour=1, amount=2), Term(mark='', colour=2, amount=1)))
    """
    pooling, merged = (test.rule.pooling, test.rule.merged) if test.rule else ("sum", False)
    hear = _along_arcs(graphs, merged, incoming_only) if test.rule else _by_distance(graphs)

    @lru_cache(maxsize=256)
    def heard(node: int) -> list[tuple[str, int]]:
        """The same in every round, and in the order in which the marks are shown."""
        return sorted(hear(node), key=lambda each: (_distance(each[0]), each[0]))

    def sign(colours: Ints, node: int) -> Signature:
        groups: dict[str, list[int]] = {}
        for mark, other in heard(node):
            groups.setdefault(mark, []).append(colours.item(other))
        terms = tuple(
            Term(mark, colour, _amount(len(list(copies)), len(heard(node)), pooling))
            for mark, group in groups.items()
            for colour, copies in groupby(sorted(group))
        )
        return Signature(None if merged else colours.item(node), terms)

    return sign


def _amount(count: int, total: int, pooling: str) -> int | Fraction:
    return Fraction(count, total) if pooling == "mean" else count if pooling == "sum" else 1


@lru_cache(maxsize=256)
def _distance(mark: str) -> float:
    return float(found[1]) if (found := re.match(r"d=(\d+|inf)", mark)) else 0


def _edge_marks(graphs: Graphs) -> list[str]:
    if not graphs.use_edge_labels:
        return []
    return [f"[{label_text(label)}]" * (label != "") for label in graphs.edge_vocabulary]


def _along_arcs(graphs: Graphs, merged: bool, incoming_only: bool) -> Callable[[int], Heard]:
    arcs = neighbourhoods(graphs, merged=merged, incoming_only=incoming_only)
    marks = ["[self]", *labels] if (labels := _edge_marks(graphs)) else [""]
    if graphs.directed and not incoming_only:
        marks = [arrow + mark for mark in marks for arrow in ("<-", "->")]

    def hear(node: int) -> Heard:
        row = slice(*arcs.indptr[node : node + 2])
        sources = arcs.sources[row].tolist()
        kinds = arcs.kinds[row].tolist() or [0] * len(sources)
        return zip((marks[kind] for kind in kinds), sources, strict=True)

    return hear


def _by_distance(graphs: Graphs) -> Callable[[int], Heard]:
    """Distances ignore direction. A neighbour's mark lists the arcs that join the two."""
    along, shape = _along_arcs(graphs, False, False), nx.empty_graph(graphs.num_nodes)
    shape.add_edges_from(graphs.edge_index.T.tolist())
    graph_of = graphs.node_graph

    def hear(node: int) -> Heard:
        distances = nx.single_source_shortest_path_length(shape, node)
        arcs = defaultdict(list)
        for mark, other in along(node):
            arcs[other].append(mark)
        for other in range(*graphs.node_offsets[graph_of[node] :][:2]):
            joining = "+".join(sorted(arcs[other]))
            yield f"d={distances.get(other, 'inf')}{joining}", other

    return hear
