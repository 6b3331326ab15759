"""Find the first round in which two graphs, nodes or links differ, and a colour to show it."""

import bisect
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wl.exact_tests import ExactTest
from wl.graphs import Graphs, names_of
from wl.higher_order.colouring import Colouring
from wl.links import pair_places
from wl.refinement import Refinement, refine
from wl.unfolding import Unfolder, UnfoldingTree

__all__ = ["Witness"]

Colours = NDArray[Any]
Ends = tuple[tuple[int, ...], tuple[int, ...]]  # a node or a link of each graph


@dataclass(frozen=True)
class Witness:
    """A colour that shows the difference, with one node (or tuple of nodes) that has it.

    Attributes:
        color, counts: The colour's number, and how often it occurs in each graph.
        graph, nodes: The graph, 0 or 1, and its node; two or three for a colour of tuples.
        tree: That node's unfolding tree, or None for a test above 1-WL.
    """

    color: int
    counts: tuple[int, int]
    graph: int
    nodes: tuple[Hashable, ...]
    tree: UnfoldingTree | None


@dataclass(frozen=True, eq=False)
class Contrast:
    """Two graphs, and what of them is compared: a readout, or else the colours at `ends`."""

    pair: Graphs
    readout: str
    ends: Ends | None  # numbered across the pair
    incoming_only: bool

    def first_difference(
        self, test: ExactTest, rounds: int | None
    ) -> tuple[int | None, tuple[Witness, ...], Refinement | None]:
        if test.rule is None:
            return *self._among_tuples(test, rounds), None
        refinement = refine(self.pair, rounds, test.name, incoming_only=self.incoming_only)
        return *self._among_nodes(test, refinement), refinement

    def is_split_by(self, test: ExactTest) -> bool:
        """Until stable. Classes need no exact colours of the rounds before the last."""
        if self.ends is None:
            return bool(test.classes(self.pair, None, self.readout).any())
        return self.first_difference(test, None)[0] is not None

    def _among_nodes(
        self, test: ExactTest, refinement: Refinement
    ) -> tuple[int | None, tuple[Witness, ...]]:
        boundary = int(self.pair.node_offsets[1])

        def differs(round: int) -> bool:
            return bool(self._telling(refinement.colors(round), boundary, self.ends))

        if test.until_stable:  # colours only split, so a difference lasts
            last = refinement.last_change
            round = bisect.bisect(range(last), False, key=differs) if differs(last) else None
        else:
            round = next(filter(differs, range(refinement.last_change + 1)), None)
        if round is None:
            return None, ()
        colours = refinement.colors(round)
        unfolder = Unfolder(self.pair, incoming_only=self.incoming_only)
        return round, tuple(
            self._witness(colours, boundary, node, [node], unfolder.tree(node, round))
            for node in self._telling(colours, boundary, self.ends)
        )

    def _among_tuples(
        self, test: ExactTest, rounds: int | None
    ) -> tuple[int | None, tuple[Witness, ...]]:
        for colouring in test.colourings(self.pair, rounds):
            seen, ends = self._read(colouring)
            boundary = int(seen.offsets[1])
            if places := self._telling(seen.colors, boundary, ends):
                # A node's own colour is that of (v, ..., v).
                repeats = colouring.pooled(self.readout).k // seen.k
                return colouring.round, tuple(
                    self._witness(seen.colors, boundary, at, self._tuple_at(at, seen) * repeats)
                    for at in places
                )
        return None, ()

    def _read(self, colouring: Colouring) -> tuple[Colouring, Ends | None]:
        """The colours that are compared, and the places of `ends` among them."""
        if self.ends is None:
            return colouring.pooled(self.readout), None
        if len(self.ends[0]) == 1:
            return replace(colouring, k=1, colors=colouring.node_colors), self.ends
        first, second = pair_places(colouring, self.pair, np.array(self.ends)).tolist()
        return colouring, (tuple(first), tuple(second))

    def _tuple_at(self, place: int, seen: Colouring) -> list[int]:
        graph = int(place >= seen.offsets[1])
        within = np.unravel_index(place - seen.offsets[graph], (seen.sizes[graph],) * seen.k)
        return [int(node + self.pair.node_offsets[graph]) for node in within]

    def _telling(self, colours: Colours, boundary: int, ends: Ends | None) -> tuple[int, ...]:
        """Places whose colours show a difference. The second graph starts at `boundary`."""
        if ends is not None:
            ours, theirs = ends
            if (
                not self.pair.directed
                and np.equal(colours[[*ours]], colours[[*theirs[::-1]]]).any()
            ):
                theirs = theirs[::-1]
            unlike = (at for at in zip(ours, theirs, strict=True) if np.ptp(colours[[*at]]))
            return next(unlike, ())
        total = np.bincount(colours)
        first = np.bincount(colours[:boundary], minlength=len(total))
        second = total - first
        # A colour that one graph lacks is the plainest evidence, under every readout.
        telling = (first == 0) != (second == 0)
        if self.readout != "max" and not telling.any():
            scales = (len(colours) - boundary, boundary) if self.readout == "mean" else (1, 1)
            telling = first * scales[0] != second * scales[1]
        return (int(telling[colours].argmax()),) if telling.any() else ()

    def _witness(
        self,
        colours: Colours,
        boundary: int,
        place: int,
        nodes: list[int],
        tree: UnfoldingTree | None = None,
    ) -> Witness:
        alike = colours == colours[place]
        counts = int(alike[:boundary].sum()), int(alike[boundary:].sum())
        names = tuple(names_of(self.pair)[nodes])
        return Witness(int(colours[place]), counts, int(place >= boundary), names, tree)
