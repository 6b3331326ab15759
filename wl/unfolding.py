"""Unfolding trees: what a node can have heard after some rounds, and how to write that down."""

import json
import re
from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from wl.graphs import Graphs
from wl.refinement.neighbourhoods import neighbourhoods

__all__ = ["Branch", "UnfoldingTree"]

_MAX_DEPTH = 16

_ARROWS = {None: "", "in": "<-", "out": "->"}
_WORD = re.compile(r"[^\W\d]\w*")


class Branch(NamedTuple):
    """`copies` neighbours with the same subtree, along arcs that are alike."""

    copies: int
    direction: str | None  # "in" or "out" in a directed graph
    edge_label: Hashable
    tree: "UnfoldingTree"


@dataclass(frozen=True)
class UnfoldingTree:
    """A node's label over the trees of its neighbours, which are one level shallower.

    As text, `C(2*H, [2]O)` is a C next to two H and, along an edge labelled 2, an O. A node with
    no label is `o`, and `(...)` stands for levels that were left off.
    """

    label: Hashable
    branches: tuple[Branch, ...] = ()
    cut: bool = False  # it has branches, which were left off

    @cached_property
    def size(self) -> int:
        """The branches at all levels, with copies counted once."""
        return sum(1 + branch.tree.size for branch in self.branches)

    @cached_property
    def _text(self) -> str:
        below = ", ".join(_prefix(branch) + branch.tree._text for branch in self.branches)
        return self._root() + (f"({below})" if below else "")

    def __str__(self) -> str:
        return self._text

    def outline(self) -> Iterator[str]:
        """The tree with a line for each branch."""
        yield self._root()
        for position, branch in enumerate(self.branches, 1):
            last = position == len(self.branches)
            lines = branch.tree.outline()
            yield ("`- " if last else "|- ") + _prefix(branch) + next(lines)
            for line in lines:
                yield ("   " if last else "|  ") + line

    def _root(self) -> str:
        return _label_text(self.label) + ("(...)" if self.cut else "")


def _label_text(label: Hashable) -> str:
    """Text is quoted unless it is a word, so that "1" and 1 read differently."""
    if label is None:
        return "o"
    if isinstance(label, str):
        if _WORD.fullmatch(label):
            return label
        return json.dumps(label, ensure_ascii=not label.isprintable())
    return repr(label)


def _prefix(branch: Branch) -> str:
    copies = f"{branch.copies}*" if branch.copies > 1 else ""
    edge = "" if branch.edge_label is None else f"[{_label_text(branch.edge_label)}]"
    return copies + _ARROWS[branch.direction] + edge


class Unfolder:
    """Builds the unfolding trees of nodes of `graphs`. Equal subtrees are one object."""

    def __init__(self, graphs: Graphs, *, incoming_only: bool = False) -> None:
        self._graphs = graphs
        incoming = neighbourhoods(graphs, incoming_only=True)
        self._arcs = {"in" if graphs.directed else None: incoming}
        if graphs.directed and not incoming_only:
            self._arcs["out"] = incoming.reversed()
        self._by_node: dict[tuple[int, int, bool], int] = {}
        self._by_shape: dict[Hashable, int] = {}
        self._trees: list[UnfoldingTree] = []

    def tree(self, node: int, depth: int, max_branches: int = 2000) -> UnfoldingTree:
        """The tree of `node` after `depth` rounds, or as many levels as `max_branches` allows."""
        tree = self._trees[self._unfold(node, 0, cut=depth > 0)]
        for levels in range(1, min(depth, _MAX_DEPTH) + 1):
            deeper = self._trees[self._unfold(node, levels, cut=levels < depth)]
            if deeper.size > max_branches:
                break
            tree = deeper
        return tree

    def _unfold(self, node: int, levels: int, cut: bool) -> int:
        """The tree's position in `_trees`."""
        key = (node, levels, cut)
        if key not in self._by_node:
            labels = self._graphs.node_labels
            label = None if labels is None else self._graphs.node_vocabulary[labels[node]]
            below: Counter[tuple[str | None, Hashable, int]] = Counter()
            if levels:
                below.update(
                    (direction, edge_label, self._unfold(neighbour, levels - 1, cut))
                    for direction, edge_label, neighbour in self._neighbours(node)
                )
            cut_here = cut and not levels and any(self._neighbours(node))
            self._by_node[key] = self._intern(label, below, cut_here)
        return self._by_node[key]

    def _intern(
        self, label: Hashable, below: Counter[tuple[str | None, Hashable, int]], cut: bool
    ) -> int:
        position = self._by_shape.setdefault(
            (label, frozenset(below.items()), cut), len(self._trees)
        )
        if position == len(self._trees):
            branches = [
                Branch(copies, direction, edge_label, self._trees[subtree])
                for (direction, edge_label, subtree), copies in below.items()
            ]
            branches.sort(key=_reading_order)
            self._trees.append(UnfoldingTree(label, tuple(branches), cut))
        return position

    def _neighbours(self, node: int) -> Iterator[tuple[str | None, Hashable, int]]:
        for direction, arcs in self._arcs.items():
            for arc in range(arcs.indptr[node], arcs.indptr[node + 1]):
                label = None
                if len(arcs.kinds):
                    label = self._graphs.edge_vocabulary[arcs.kinds[arc] - 1]
                yield direction, label, int(arcs.sources[arc])


def _reading_order(branch: Branch) -> tuple[str, str, int]:
    """An order that does not depend on how the nodes are numbered."""
    return _prefix(branch._replace(copies=1)), str(branch.tree), branch.copies
