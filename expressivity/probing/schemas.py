"""Directed graphs whose nodes have types, and whose arcs may join only certain types."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from expressivity.probing.examples import Edge, Examples, Ints, Listed, from_lists, node_ids
from wl.exact_tests import EXACT_TESTS
from wl.graphs import Graphs

Step = tuple[int, bool]  # a relation, and whether it is followed in its own direction

_MOST_NODES = 6
_MOST_WRITTEN = 5000  # graphs of one size, before isomorphic ones are dropped


class Relation(NamedTuple):
    source: int  # a type
    target: int
    mirror: int | None = None  # the relation that holds the reverse of each of its arcs


@dataclass(frozen=True)
class Schema:
    """An arc's label is its relation. Two nodes have at most one arc each way.

    >>> digraphs = Schema((0,), (Relation(0, 0),))
    >>> graphs, nodes = digraphs.all_graphs((0,))
    >>> nodes, np.bincount(graphs.sizes).tolist()
    (4, [0, 1, 3, 16, 218])
    """

    types: tuple[int, ...]  # of each label
    relations: tuple[Relation, ...]

    @property
    def plain_labels(self) -> tuple[int, ...]:
        """The first label of each type."""
        return tuple(map(self.types.index, dict.fromkeys(self.types)))

    def types_in(self, graphs: Graphs) -> Ints:
        """[N]: the type of each node."""
        return np.array(self.types)[node_ids(graphs)]

    def arcs(self, tail: int, head: int, relation: int) -> list[Edge]:
        """An arc, and its mirror image if it has one."""
        mirror = self.relations[relation].mirror
        return [(tail, head, relation), *([] if mirror is None else [(head, tail, mirror)])]

    def joins(self, labels: Sequence[int], u: int, v: int) -> list[list[Edge]]:
        """Every way in which two nodes can be joined, and first, not at all."""
        ways = [
            [
                self.arcs(tail, head, number)
                for number, relation in enumerate(self.relations)
                if relation[:2] == (self.types[labels[tail]], self.types[labels[head]])
            ]
            for tail, head in ((u, v), (v, u))
        ]
        there, back = ([arcs for arcs in way if len(arcs) == 1] for way in ways)
        return [[], *ways[0], *back, *(a + b for a, b in itertools.product(there, back))]

    @cache  # noqa: B019
    def all_graphs(self, labels: tuple[int, ...]) -> tuple[Examples, int]:
        """Every graph with these labels, once, up to the size at which they grow too many."""
        listed: list[Listed] = []
        for nodes in range(1, _MOST_NODES + 2):
            more = [*itertools.islice(self._written(labels, nodes), _MOST_WRITTEN + 1)]
            if len(more) > _MOST_WRITTEN or nodes > _MOST_NODES:
                break
            listed += more
        return one_of_each(digraphs(listed)), nodes - 1

    def _written(self, labels: tuple[int, ...], nodes: int) -> Iterator[Listed]:
        for own in itertools.combinations_with_replacement(labels, nodes):
            ways = [self.joins(own, u, v) for u, v in itertools.combinations(range(nodes), 2)]
            for choice in itertools.product(*ways):
                yield list(own), [*itertools.chain(*choice)]

    def random_graph(self, nodes: int, edges: int, rng: np.random.Generator) -> Listed:
        """Connected as far as the types allow, with about so many edges."""
        labels, arcs = [int(rng.integers(len(self.types)))], list[Edge]()
        joined = set()
        while len(labels) < nodes:
            old, new = int(rng.integers(len(labels))), len(labels)
            steps = self.steps(self.types[labels[old]])
            step = steps[rng.integers(len(steps))] if steps else None
            kind = self._reached(step) if step else rng.choice(self.types)
            labels.append(int(rng.choice(np.flatnonzero(np.equal(self.types, kind)))))
            arcs += self._along(old, new, step) if step else []
            joined.add((old, new))
        free = [pair for pair in itertools.combinations(range(nodes), 2) if pair not in joined]
        ways = [way for pair in free if (way := self.joins(labels, *pair)[1:])]
        for index in rng.permutation(len(ways))[: max(edges - nodes + 1, 0)]:
            arcs += ways[index][rng.integers(len(ways[index]))]
        return labels, arcs

    def lift(self, base: Listed, rng: np.random.Generator) -> Listed:
        """A random double cover. 1-WL ties all those of one graph."""
        labels, arcs = base
        twists = np.triu(rng.integers(2, size=(len(labels),) * 2))
        return labels * 2, [
            (u + side * len(labels), v + int(side ^ twists[min(u, v), max(u, v)]) * len(labels), r)
            for u, v, r in arcs
            for side in (0, 1)
        ]

    def walk(self, length: int, first: Step = (0, True)) -> list[Step]:
        """Steps from type to type. Wherever they can, they take their arcs as the `first` does."""
        walk = [first]
        while len(walk) < length:
            steps = self.steps(self._reached(walk[-1]))
            steps = [step for step in steps if step[1] == first[1]] or steps
            walk.append(min(steps, key=walk.count))
        return walk[:length]

    def path(self, walk: Sequence[Step], first: int, last: int) -> Listed:
        """The nodes of a walk from number `first` to number `last`."""
        start = self._reached((walk[0][0], not walk[0][1]))
        labels = [self.types.index(kind) for kind in (start, *map(self._reached, walk))]
        steps = enumerate(walk[first:last])
        return labels[first : last + 1], [arc for i, x in steps for arc in self._along(i, i + 1, x)]

    def ring(self, relation: int, nodes: int) -> Listed:
        """A cycle of one relation, on which sources and targets take turns."""
        ends = [self.types.index(kind) for kind in self.relations[relation][:2]]
        arcs = (self._along(v, (v + 1) % nodes, (relation, v % 2 == 0)) for v in range(nodes))
        return ends * (nodes // 2), [*itertools.chain(*arcs)]

    def star(self, relation: int, leaves: int) -> Listed:
        """Node 0, and so many arcs into it."""
        source, target = (self.types.index(kind) for kind in self.relations[relation][:2])
        arcs = (self.arcs(leaf, 0, relation) for leaf in range(1, leaves + 1))
        return [target] + [source] * leaves, [*itertools.chain(*arcs)]

    def stars(self, relation: int) -> list[Callable[[int], tuple[Listed, Listed]]]:
        """For each size, two stars that differ by a leaf; and if they can, in one leaf's label."""

        def one_more(k: int) -> tuple[Listed, Listed]:
            return self.star(relation, k), self.star(relation, k + 1)

        def one_other(k: int) -> tuple[Listed, Listed]:
            labels, arcs = self.star(relation, k + 1)
            return (labels, arcs), ([*labels[:-1], labels[-1] + 1], arcs)

        has_two_labels = self.types.count(self.relations[relation].source) > 1
        return [one_more, one_other] if has_two_labels else [one_more]

    def steps(self, kind: int) -> list[Step]:
        """Those that can be taken from a node of this type."""
        ends = itertools.product(enumerate(self.relations), (True, False))
        return [(number, along) for (number, own), along in ends if own[not along] == kind]

    def _reached(self, step: Step) -> int:
        relation = self.relations[step[0]]
        return relation.target if step[1] else relation.source

    def _along(self, start: int, end: int, step: Step) -> list[Edge]:
        return self.arcs(start, end, step[0]) if step[1] else self.arcs(end, start, step[0])


def digraphs(listed: Iterable[Listed]) -> Examples:
    return Examples(from_lists([(labels, sorted(arcs)) for labels, arcs in listed], directed=True))


def one_of_each(examples: Examples) -> Examples:
    """Without those that 2-FWL ties with an earlier one. In small graphs, those are copies."""
    classes = EXACT_TESTS["2-fwl"].classes(examples.graphs)
    return examples[np.unique(classes, return_index=True)[1]]
