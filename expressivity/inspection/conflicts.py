"""Graphs that 1-WL ties although their classes differ, and ties that cross the folds."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wl.graphs import Graphs
from wl.isomorphism import are_isomorphic
from wl.refinement.rounds import label_colours


@dataclass(frozen=True, kw_only=True)
class Conflict:
    """Graphs that stable 1-WL ties, and that are not all in one class."""

    graphs: tuple[int, ...]  # positions in the data, from 0
    targets: tuple[Any, ...]
    # For each graph, the first of `graphs` that is isomorphic to it. None if time ran out.
    copy_of: tuple[int, ...] | None

    @property
    def kind(self) -> str:
        """`duplicates` if all are isomorphic, `non-isomorphic` if not, or `undecided`."""
        if self.copy_of is None:
            return "undecided"
        return "duplicates" if len(set(self.copy_of)) == 1 else "non-isomorphic"


def find_conflicts(
    graphs: Graphs, tied: NDArray[np.int64], targets: NDArray[np.int64], time_limit: float
) -> tuple[Conflict, ...]:
    """Every conflict, in the order of the data. All the searches share `time_limit` seconds."""
    assert graphs.targets is not None
    groups = list(_mixed_groups(tied, targets))
    deadline = time.monotonic() + time_limit
    copies = {}
    # Small graphs first, so that one hard group does not leave the easy ones undecided.
    for members in sorted(groups, key=lambda members: graphs[members[0]].num_nodes):
        copies[members] = _first_copies(graphs, members, deadline)
    return tuple(
        Conflict(
            graphs=members,
            targets=tuple(graphs.targets[list(members)].tolist()),
            copy_of=copies[members],
        )
        for members in groups
    )


def _mixed_groups(tied: NDArray[np.int64], values: NDArray[np.int64]) -> Iterator[tuple[int, ...]]:
    members = np.flatnonzero(_in_mixed_group(tied, values))
    members = members[np.argsort(tied[members], kind="stable")]
    for group in np.split(members, np.flatnonzero(np.diff(tied[members])) + 1):
        if len(group):
            yield tuple(group.tolist())


def _in_mixed_group(tied: NDArray[np.int64], values: NDArray[np.int64]) -> NDArray[np.bool_]:
    """[G]: whether some graph tied with this one has another value."""
    first = np.unique(tied, return_index=True)[1]
    return np.isin(tied, tied[values != values[first][tied]])


def _first_copies(
    graphs: Graphs, members: tuple[int, ...], deadline: float
) -> tuple[int, ...] | None:
    copy_of: list[int] = []
    for member in members:
        for original in dict.fromkeys(copy_of):
            pair = graphs[[original, member]]
            same = are_isomorphic(pair, label_colours(pair), deadline - time.monotonic())
            if same is None:
                return None
            if same:
                copy_of.append(original)
                break
        else:
            copy_of.append(member)
    return tuple(copy_of)


def twins_by_fold(tied: NDArray[np.int64], folds: NDArray[np.int64]) -> tuple[int, ...]:
    """For each fold, how many of its graphs are tied with one that trains while they are scored."""
    leaking = folds[_in_mixed_group(tied, folds)]
    return tuple(np.bincount(leaking, minlength=folds.max() + 1).tolist())
