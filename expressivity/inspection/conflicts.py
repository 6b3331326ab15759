"""Graphs that 1-WL ties although their targets differ, and ties that cross the folds."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from expressivity.inspection.targets import Groups, TargetColumn, in_mixed_group, members_of
from wl import chemistry
from wl.graphs import Graphs
from wl.isomorphism import are_isomorphic
from wl.refinement.rounds import label_colours

UNDECIDED = -1
_FILE_COLUMNS = {"rows": "row", "lines": "line", "ids": "id", "smiles": "smiles"}


@dataclass(frozen=True, kw_only=True)
class Tied:
    """Graphs that get one answer, and that do not all have one value of `target`."""

    graphs: tuple[int, ...]  # positions in the data, from 0
    targets: tuple[Any, ...]
    target: str = ""
    cost: float = 0  # the graphs that must be wrong, or the least sum of squared errors
    # As the file has them, where it does. Rows count from 0, and lines from 1.
    rows: tuple[int, ...] | None = None
    lines: tuple[int, ...] | None = None
    ids: tuple[str, ...] | None = None
    smiles: tuple[str, ...] | None = None


@dataclass(frozen=True, kw_only=True)
class Conflict(Tied):
    """Those that stable 1-WL ties."""

    # For each graph, the first of `graphs` that is isomorphic to it. None if time ran out.
    copy_of: tuple[int, ...] | None
    relation: str | None = None  # of molecules: see `chemistry.relation`

    @property
    def kind(self) -> str:
        """`duplicates` if all are isomorphic, `non-isomorphic` if not, or `undecided`."""
        if self.copy_of is None:
            return "undecided"
        return "duplicates" if len(set(self.copy_of)) == 1 else "non-isomorphic"

    def telling_order(self) -> list[int]:
        """Places in `graphs`, one of each value first, so that a few still show the conflict."""
        firsts = {value: place for place, value in reversed(list(enumerate(self.targets)))}
        return sorted(range(len(self.targets)), key=lambda i: firsts[self.targets[i]] != i)


def find_originals(
    graphs: Graphs, tied: Groups, columns: list[TargetColumn], time_limit: float
) -> NDArray[np.int64]:
    """[G]: for a graph in a conflict, the first that is isomorphic to it; or else UNDECIDED.

    All the searches share `time_limit` seconds.
    """
    deadline = time.monotonic() + time_limit
    originals, sizes = np.full(len(graphs), UNDECIDED), graphs.sizes
    groups = members_of(tied, np.any([column.in_conflict(tied) for column in columns], axis=0))
    # Small graphs first, so that one hard group does not leave the easy ones undecided.
    for members in sorted(groups, key=lambda members: sizes[members[0]]):
        originals[members] = _first_copies(graphs, members.tolist(), deadline) or UNDECIDED
    return originals


def _first_copies(graphs: Graphs, members: list[int], deadline: float) -> list[int] | None:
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
    return copy_of


def find_conflicts(
    graphs: Graphs, tied: Groups, column: TargetColumn, originals: NDArray[np.int64]
) -> list[Conflict]:
    """In the order of the data."""
    conflicts = []
    for members in members_of(tied, column.in_conflict(tied)):
        # The original may have no value of this target, and so be no member.
        _, first, copy = np.unique(originals[members], return_index=True, return_inverse=True)
        is_decided = originals[members[0]] != UNDECIDED
        cells = cells_of(graphs, members)
        conflicts.append(
            Conflict(
                graphs=tuple(members.tolist()),
                targets=tuple(column.values[members].tolist()),
                copy_of=tuple(members[first][copy].tolist()) if is_decided else None,
                target=column.name,
                cost=column.cost(members),
                relation=chemistry.relation(cells["smiles"]) if "smiles" in cells else None,
                **cells,
            )
        )
    return conflicts


def cells_of(graphs: Graphs, members: NDArray[np.int64]) -> dict[str, Any]:
    """The fields of `Tied` that come from the file."""
    return {
        field: tuple(graphs.graph_columns[heading][members].tolist())
        for field, heading in _FILE_COLUMNS.items()
        if heading in graphs.graph_columns
    }


def twins_by_fold(tied: Groups, folds: NDArray[np.int64]) -> tuple[int, ...]:
    """For each fold, how many of its graphs are tied with one that trains while they are scored."""
    leaking = folds[in_mixed_group(tied, folds)]
    return tuple(np.bincount(leaking, minlength=folds.max() + 1).tolist())
