"""Graphs that 1-WL ties although their targets differ, and ties that cross the folds."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from expressivity.inspection.targets import Groups, TargetColumn, in_mixed_group, members_of
from expressivity.inspection.task import Task
from wl import chemistry
from wl.inputs import Ints

UNDECIDED = -1


@dataclass(frozen=True, kw_only=True)
class Tied:
    """The fields that a `Conflict` and a `Collision` share."""

    graphs: tuple[int, ...]
    targets: tuple[Any, ...]
    target: str
    cost: float
    rows: tuple[int, ...] | None = None
    lines: tuple[int, ...] | None = None
    ids: tuple[str, ...] | None = None
    smiles: tuple[str, ...] | None = None


@dataclass(frozen=True, kw_only=True)
class Conflict(Tied):
    """Graphs that 1-WL ties at any depth, although their values of one target differ.

    Attributes:
        graphs: Their positions in the data, from 0.
        target, targets: The target's name, and their values of it.
        cost: How many of them must be wrong, or their least sum of squared errors.
        rows, lines, ids, smiles: As in the file, if it has them. Rows count from 0, lines from 1.
        copy_of: For each, the first of `graphs` that is isomorphic to it. None if time ran out.
        relation: Of molecules, `duplicates`, `stereoisomers` or `different structures`.
    """

    copy_of: tuple[int, ...] | None
    relation: str | None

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


def find_originals(task: Task, time_limit: float) -> Ints:
    """[G]: for a graph in a conflict, the first that is isomorphic to it; or else UNDECIDED.

    The searches share `time_limit` seconds. Small graphs go first, so that one hard group does not
    leave the easy ones undecided.
    """
    deadline, originals = time.monotonic() + time_limit, np.full(len(task.owners), UNDECIDED)
    for members in task.conflicting(task.tied):
        originals[members] = _first_copies(task, members.tolist(), deadline) or UNDECIDED
    return originals


def _first_copies(task: Task, members: list[int], deadline: float) -> list[int] | None:
    copy_of: list[int] = []
    for member in members:
        for original in dict.fromkeys(copy_of):
            if (same := task.are_copies(original, member, deadline - time.monotonic())) is None:
                return None
            if same:
                copy_of.append(original)
                break
        else:
            copy_of.append(member)
    return copy_of


def find_conflicts(task: Task, column: TargetColumn, originals: Ints) -> Iterator[Conflict]:
    """In the order of the data."""
    for members in members_of(task.tied, column.in_conflict(task.tied)):
        # The original may have no value of this target, and so be no member.
        _, first, copy = np.unique(originals[members], return_index=True, return_inverse=True)
        fields = task.described(column, members)
        copy_of = tuple(fields["graphs"][place] for place in first[copy])
        yield Conflict(
            **fields,
            copy_of=None if originals[members[0]] == UNDECIDED else copy_of,
            relation=chemistry.relation(fields["smiles"]) if "smiles" in fields else None,
        )


def twins_by_fold(tied: Groups, folds: Ints) -> tuple[int, ...]:
    """For each fold, how many of its graphs are tied with one that trains while they are scored."""
    leaking = folds[in_mixed_group(tied, folds)]
    return tuple(np.bincount(leaking, minlength=folds.max() + 1).tolist())
