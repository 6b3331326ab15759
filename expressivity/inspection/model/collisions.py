"""The groups that a model ties though their targets differ, and why it ties each."""

import time
from functools import cache
from typing import Any

import numpy as np

from expressivity.inspection.conflicts import cells_of
from expressivity.inspection.model.record import Collision
from expressivity.inspection.model.task import Task
from expressivity.inspection.targets import Groups, TargetColumn, members_of
from wl.inputs import Ints
from wl.isomorphism import are_isomorphic
from wl.refinement.rounds import label_colours


class Collisions:
    """All the searches for isomorphisms share `time_limit` seconds."""

    def __init__(self, task: Task, time_limit: float) -> None:
        self.task, self._seconds_left = task, time_limit
        self._are_copies = cache(self._are_isomorphic)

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

    def _are_isomorphic(self, first: int, second: int) -> bool | None:
        """By a map that takes the one node or link to the other."""
        task, start = self.task, time.monotonic()
        graphs, owners = task.stable.graphs, task.owners[[first, second]]
        colours = label_colours(pair := graphs[owners]) * 3
        if task.at is not None:
            shifts = pair.node_offsets[:2] - graphs.node_offsets[owners]
            ends = task.at[[first, second]] + shifts[:, None]
            colours[ends] += 1
            colours[ends[:, 0]] += graphs.directed
        colours = np.unique(colours, return_inverse=True)[1].astype(np.int32)
        same = are_isomorphic(pair, colours, self._seconds_left)
        self._seconds_left -= time.monotonic() - start
        return same

    def _record(self, column: TargetColumn, members: Ints, cause: str) -> Collision:
        task, cost = self.task, column.cost(members)
        graphs, owners = task.stable.graphs, task.owners[members]
        if task.at is None:
            cells, nodes = cells_of(graphs, owners), list[list[int]]([[], []])
        else:
            cells = {"ids": tuple(map(task.name, members))}
            nodes = (task.at[members[:2]] - graphs.node_offsets[owners[:2], None]).tolist()
        return Collision(
            graphs=tuple(task.numbers[owners].tolist()),
            targets=tuple(column.values[members].tolist()),
            target=column.name,
            cost=cost,
            cause=cause,
            avoidable=max(cost - column.cost(members, task.tied[members]), 0),
            drawn=tuple(zip(owners[:2].tolist(), map(tuple, nodes), strict=True)),
            **cells,
        )


def _witnesses_first(members: Ints, parts: Ints, values: Any) -> Ints:
    """First come two from different `parts`, with values far apart. The part -1 is unknown."""

    def furthest(one: int) -> tuple[float, int, int]:
        gaps = np.abs(values - values[one]) * (parts != parts[one])
        gaps = np.where((parts >= 0) & (parts[one] >= 0), gaps, gaps * 1e-9)
        return gaps.max(), one, int(gaps.argmax())

    _, *two = max(map(furthest, (int(values.argmin()), int(values.argmax()), 0)))
    return np.concatenate([members[sorted(two)], np.delete(members, two)])
