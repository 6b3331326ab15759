"""The rounds of a comparison that are worth showing, and what differs in each."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wl.catalogue import PAIRS
from wl.comparison import Comparison, compare
from wl.errors import require_choice
from wl.higher_order.colouring import Colouring

Ints = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Stage:
    """One round. Where `counts` are of tuples, a node v has the colour of (v, ..., v)."""

    round: int
    colours: Ints  # [N], over both graphs
    counts: Ints  # [2, colours]
    before: Ints | None  # `colours` in the round before
    repeats: bool = False  # it splits no colour of the round before
    arity: int = 1  # of what `counts` counts
    rows: list[list[int]] | None = None  # for each node u, the colour of each (u, v, ..., v)

    def seen_by(self, readout: str) -> NDArray[np.float64]:
        """[2, colours]: the counts, their shares, or whether they are above zero."""
        if readout == "mean":
            return np.asarray(self.counts / np.maximum(self.counts.sum(axis=1, keepdims=True), 1))
        return (self.counts > 0 if readout == "max" else self.counts).astype(np.float64)


def catalogued(name: str, test: str = "1-wl", rounds: int | None = None, **how: Any) -> Comparison:
    """The comparison of a catalogue pair. One that is about two nodes gets one round."""
    require_choice("pair", name, PAIRS)
    named = PAIRS[name]
    rounds = 1 if named.centres else rounds
    return compare(
        *named.graphs, test, rounds, node_attr=named.node_attr, nodes=named.centres, **how
    )


def stages_of(
    result: Comparison, most: int, *, onward: bool = False, rows: bool = False
) -> list[Stage]:
    """Up to the first difference, or to a round that changes nothing. Of more, the two ends.

    `onward` goes on past a difference while there is room. `rows` keeps those of a test on tuples.
    """
    last = result.rounds if result.round is None else result.round
    if onward and result.round is not None:
        last = max(result.round, min(most - 1, most if result.rounds is None else result.rounds))
    if result.refinement is None:
        stages = list(_tuple_stages(result, last, rows))
        return [stages[number] for number in _ends(len(stages), most)]
    refinement, boundary = result.refinement, int(result.graphs.node_offsets[1])

    def colours(round: int) -> Ints:
        return refinement.colors(round).astype(np.int64)

    stable = refinement.last_change + 1
    return [
        Stage(r, own, _counts(own, boundary), colours(r - 1) if r else None, repeats=r == stable)
        for r in _ends(min(stable, stable if last is None else last) + 1, most)
        for own in [colours(r)]
    ]


def _tuple_stages(result: Comparison, last: int | None, rows: bool) -> Iterator[Stage]:
    before = None
    for colouring in result.colouring.colourings(result.graphs, last):
        seen = colouring.pooled(result.readout)
        if result.ends:
            seen = Colouring(1, seen.round, seen.sizes, colouring.node_colors, colouring.count)
        colours = np.concatenate([np.einsum("i" * seen.k + "->i", each) for each in _cubes(seen)])
        counts = _counts(seen.colors, int(seen.offsets[1]))
        stage = Stage(seen.round, colours, counts, before, arity=seen.k)
        if rows and colouring.k > 1:
            tables = (
                np.einsum("u" + "v" * (colouring.k - 1) + "->uv", c) for c in _cubes(colouring)
            )
            stage = replace(stage, rows=[row for table in tables for row in table.tolist()])
        yield stage
        before = colours
    if stage.round != last:
        yield replace(stage, round=stage.round + 1, before=before, repeats=True)


def _cubes(colouring: Colouring) -> list[Ints]:
    """Each graph's colours, with an axis for each place in a tuple."""
    parts = np.split(colouring.colors, colouring.offsets[1:-1])
    return [p.reshape([n] * colouring.k) for p, n in zip(parts, colouring.sizes, strict=True)]


def _counts(colours: Ints, boundary: int) -> Ints:
    number = int(colours.max(initial=-1)) + 1
    return np.stack([np.bincount(side, minlength=number) for side in np.split(colours, [boundary])])


def _ends(count: int, most: int) -> list[int]:
    if count <= most:
        return list(range(count))
    return [*range(most // 2), *range(count - (most + 1) // 2, count)]
