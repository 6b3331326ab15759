"""The distinct unfolding trees of a collection, each stored once.

They form levels: the colours of round 0, those of each later round, and at the top the graphs. An
item of a level has a vector of its own and bags of items from the level below, and two items are

    |own - own'| + weight * (the sum of M(bag, bag'))

apart. Where edges have vectors, a level of messages lies below each round's colours. A message
owns an edge's vector, and its bag holds the one child at the edge's far end.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from wl.distance.matching import Bags
from wl.distance.transport import Reals
from wl.inputs import EncodedGraphs, Inputs, Ints
from wl.refinement import refine


@dataclass(frozen=True, eq=False)
class Level:
    inputs: Inputs | None  # the vectors of all nodes or arcs; graphs have none
    own: Ints  # [C]: each item's row of `inputs`, the same row wherever the vectors are equal
    bags: tuple[csr_array, ...] = ()  # each [C, items below], of counts
    weight: float = 1.0

    def __len__(self) -> int:
        return len(self.own)


def levels_of(
    encoded: EncodedGraphs, weights: Sequence[float], incoming_only: bool
) -> tuple[list[Level], Ints]:
    """The levels from the leaves up, and each graph's item in the last."""
    graphs = encoded.labelled()
    refinement = refine(graphs, len(weights), incoming_only=incoming_only)
    colours = refinement.colors(0)
    own = _firsts(colours)[colours]
    levels = [Level(encoded.nodes, _firsts(colours))]
    children, parents = graphs.edge_index
    arcs, ways = len(children), 1
    if graphs.directed and not incoming_only:
        children, parents, ways = np.r_[children, parents], np.r_[parents, children], 2
    for round, weight in enumerate(weights, start=1):
        heard = colours[children].astype(np.int64)
        if encoded.arcs:
            _, first, kinds = np.unique(encoded.arcs.labels[0], True, True)
            kinds, count = np.tile(kinds, ways), len(levels[-1])
            pairs, heard = np.unique(kinds * count + heard, return_inverse=True)
            child = _tally(np.arange(len(pairs)), pairs % count, len(pairs), count)
            levels.append(Level(encoded.arcs, first[pairs // count], (child,)))
        colours = refinement.colors(round)
        nodes = _firsts(colours)
        bags = tuple(
            _tally(ends, items, graphs.num_nodes, len(levels[-1]))[nodes]
            for ends, items in zip(
                parents.reshape(ways, arcs), heard.reshape(ways, arcs), strict=True
            )
        )
        levels.append(Level(encoded.nodes, own[nodes], bags, weight))
    classes = refinement.classes()
    distinct = _firsts(classes)
    return [*levels, Level(None, 0 * distinct, (refinement.histograms()[distinct],))], classes


def _firsts(ids: NDArray[np.integer]) -> Ints:
    return np.unique(ids, return_index=True)[1]


def _tally(rows: Ints, columns: Ints, height: int, width: int) -> csr_array:
    return csr_array((np.ones(len(rows), np.int64), (rows, columns)), shape=(height, width))


def restricted(levels: list[Level], items: Ints) -> list[Level]:
    """The given items of the top level and all that they hold, numbered afresh."""
    kept = []
    for level in reversed(levels):
        own, bags = level.own[items], [bag[items] for bag in level.bags]
        if bags:
            items = np.unique(np.concatenate([bag.indices for bag in bags]))
        kept.append(replace(level, own=own, bags=tuple(bag[:, items] for bag in bags)))
    return kept[::-1]


class Packed:
    """A level as the kernel takes it, with the blank as item 0."""

    def __init__(self, level: Level) -> None:
        self.inputs, self.weight = level.inputs, level.weight
        self.rows, kinds = np.unique(level.own, return_inverse=True)
        self.kinds = np.r_[0, kinds + 1]
        self.bags = [Bags.of(bag) for bag in level.bags]
        # [C + 1]: the distinct members of an item's bags, and the blank
        self.widths = sum((np.diff(bag.starts) for bag in self.bags), np.ones(len(self.kinds)))

    def own_distances(self, items: slice, other: "Packed") -> Reals:
        """|own - own'| between these `items` and all the items of `other`."""
        if (inputs := self.inputs) is None:
            return np.zeros((len(self.kinds[items]), len(other.kinds)))
        kinds, which = np.unique(self.kinds[items], return_inverse=True)
        if inputs.real or inputs.table is not None:
            from scipy.spatial.distance import cdist  # slow to import, and seldom needed

            ours, theirs = (np.pad(inputs.rows(x.rows), ((1, 0), (0, 0))) for x in (self, other))
            table = cdist(ours[kinds], theirs)
        else:  # one-hot, and perhaps too wide to write out
            ours, theirs = np.r_[-1, self.rows][kinds, None], np.r_[-1, other.rows]
            table = np.sqrt((ours != theirs) * ((ours >= 0) * 1.0 + (theirs >= 0)))
        distances: Reals = table[:, other.kinds][which]
        return distances
