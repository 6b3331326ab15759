"""The groups that a model ties though their targets differ, and why it ties each."""

import time
from functools import cache
from typing import Any

import numpy as np

from expressivity.inspection.model.record import Collision
from expressivity.inspection.targets import Groups, TargetColumn, members_of
from expressivity.inspection.task import Task
from wl.inputs import Ints


class Collisions:
    """All the searches for isomorphisms share `time_limit` seconds."""

    def __init__(self, task: Task, time_limit: float) -> None:
        self.task, self._seconds_left = task, time_limit
        self._are_copies = cache(self._search)

    def under(
        self, judged: Groups, weights: Groups, architecture: Groups
    ) -> list[tuple[Collision, Ints]]:
        """Costliest first, each with its examples. Squared errors count against the variance.

        A group has the first cause that does not tie all of it: what `weights` splits in float64
        is tied by the precision, what the `architecture` splits by the weights, and so on.
        """
        finer = {"precision": weights, "weights": architecture, "architecture": self.task.tied}
        found = []
        for column in self.task.columns:
            unit = column.codes[column.known].var() if column.is_continuous else 1
            for members in members_of(judged, column.in_conflict(judged)):
                cause, parts = self._cause(members, finer)
                members = _witnesses_first(members, parts, column.codes[members])
                collision = self._record(column, members, cause)
                found.append((-collision.cost / unit, -collision.avoidable, collision, members))
        return [each[2:] for each in sorted(found, key=lambda each: each[:2])]

    def _cause(self, members: Ints, finer: dict[str, Groups]) -> tuple[str, Any]:
        for cause, groups in finer.items():
            if np.ptp(groups[members]):
                return cause, groups[members]
        parts = np.arange(len(members))
        for place, other in enumerate(members[1:], 1):
            if not self._are_copies(members[0], other):
                return "1-wl", np.where(parts < place, 0, np.where(parts == place, 1, -1))
        return "duplicates", parts

    def _search(self, first: int, second: int) -> bool | None:
        start = time.monotonic()
        same = self.task.are_copies(first, second, self._seconds_left)
        self._seconds_left -= time.monotonic() - start
        return same

    def _record(self, column: TargetColumn, members: Ints, cause: str) -> Collision:
        task, fields = self.task, self.task.described(column, members)
        owners, offsets = task.owners[members[:2]], task.stable.graphs.node_offsets
        nodes = (
            [[], []] if task.at is None else (task.at[members[:2]] - offsets[owners, None]).tolist()
        )
        return Collision(
            **fields,
            cause=cause,
            avoidable=max(fields["cost"] - column.cost(members, task.tied[members]), 0),
            drawn=tuple(zip(owners.tolist(), map(tuple, nodes), strict=True)),
        )


def _witnesses_first(members: Ints, parts: Ints, values: Any) -> Ints:
    """First come two from different `parts`, with values far apart. The part -1 is unknown."""

    def furthest(one: int) -> tuple[float, int, int]:
        gaps = np.abs(values - values[one]) * (parts != parts[one])
        gaps = np.where((parts >= 0) & (parts[one] >= 0), gaps, gaps * 1e-9)
        return gaps.max(), one, int(gaps.argmax())

    _, *two = max(map(furthest, (int(values.argmin()), int(values.argmax()), 0)))
    return np.concatenate([members[sorted(two)], np.delete(members, two)])
