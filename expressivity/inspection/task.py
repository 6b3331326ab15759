"""The examples of an inspection, with their targets, names and exact classes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any

import numpy as np

from expressivity.inspection.targets import Groups, TargetColumn, joined, members_of
from wl.arrays import owner
from wl.graphs import Graphs
from wl.inputs import Ints
from wl.isomorphism import are_isomorphic
from wl.links import graph_of, pair_keys
from wl.refinement import RULES, Refinement
from wl.refinement.rounds import label_colours

_FILE_COLUMNS = {"rows": "row", "lines": "line", "ids": "id", "smiles": "smiles"}


@dataclass(frozen=True, eq=False)
class Task:
    """R graphs, nodes or links of the graphs that `stable` refined."""

    stable: Refinement
    numbers: Ints  # [G]: each graph's position in the user's data
    owners: Ints  # [R]: the graph of each
    columns: list[TargetColumn]
    at: Ints | None = None  # [R, 1] or [R, 2]: its nodes

    def within(self, at: Ints, column: TargetColumn) -> "Task":
        """Some nodes or links of the same graphs."""
        return replace(self, owners=graph_of(self.stable.graphs, at), columns=[column], at=at)

    def __getitem__(self, chosen: Ints) -> "Task":
        columns = [
            TargetColumn(x.name, x.values[chosen], x.known[chosen], x.is_continuous)
            for x in self.columns
            if x.known[chosen].any()
        ]
        at = None if self.at is None else self.at[chosen]
        return replace(self, owners=self.owners[chosen], at=at, columns=columns)

    @cached_property
    def tied(self) -> Groups:
        """[R]: the classes of 1-WL at any depth."""
        return self.classes(self.stable)

    def classes(self, under: Refinement, rounds: int | None = None, readout: str = "sum") -> Groups:
        """[R]: those of a network that reads every round of a refinement of the graphs."""
        if self.at is None:
            keys = under.classes(rounds, readout)[self.owners]
        else:
            depths = range((under.rounds if rounds is None else rounds) + 1)
            read = depths if RULES[under.test].merged else depths[-1:]
            colours = reduce(joined, (under.colors(depth).astype(np.int64) for depth in read))
            keys = pair_keys(colours[self.at[:, [0, -1]]], ordered=under.graphs.directed)
        return np.unique(keys, return_inverse=True)[1]

    def conflicting(self, groups: Groups) -> list[Ints]:
        """The members of each group in which some target differs, those of small graphs first."""
        is_mixed = np.any([column.in_conflict(groups) for column in self.columns], axis=0)
        sizes = self.stable.graphs.sizes[self.owners]
        return sorted(members_of(groups, is_mixed), key=lambda members: sizes[members[0]])

    def are_copies(self, first: int, second: int, seconds: float) -> bool | None:
        """Whether an isomorphism takes one example to the other. None if time ran out."""
        graphs, owners = self.stable.graphs, self.owners[[first, second]]
        colours = label_colours(pair := graphs[owners]) * 3
        if self.at is not None:
            shifts = pair.node_offsets[:2] - graphs.node_offsets[owners]
            ends = self.at[[first, second]] + shifts[:, None]
            colours[ends] += 1
            colours[ends[:, 0]] += graphs.directed
        colours = np.unique(colours, return_inverse=True)[1].astype(np.int32)
        return are_isomorphic(pair, colours, seconds)

    def described(self, column: TargetColumn, members: Ints) -> dict[str, Any]:
        """The fields of `Tied` for these examples."""
        owners, given = self.owners[members], self.stable.graphs.graph_columns
        cells = {field: given[x][owners] for field, x in _FILE_COLUMNS.items() if x in given}
        if self.at is not None:
            cells = {"ids": np.array([self.name(member) for member in members], object)}
        cells |= {"graphs": self.numbers[owners], "targets": column.values[members]}
        fields = {field: tuple(values.tolist()) for field, values in cells.items()}
        return fields | {"target": column.name, "cost": column.cost(members)}

    def name(self, example: int) -> str:
        """As the data calls it."""
        graphs, graph = self.stable.graphs, self.owners[example]
        if self.at is None:
            ids = graphs.graph_columns.get("id")
            return f"graph {self.numbers[graph]}" if ids is None else str(ids[graph])
        where, *nodes = names_of_nodes(graphs, self.at[example].tolist())
        return written(nodes, where if len(graphs) > 1 else None, graphs.directed)


def written(nodes: Sequence[object], graph: object, directed: bool) -> str:
    """A node or a link, with its graph unless that is None."""
    text = "node " * (len(nodes) == 1) + (" -> " if directed else " - ").join(map(str, nodes))
    return text if graph is None else f"{text} in graph {graph}"


def names_of_nodes(graphs: Graphs, nodes: Sequence[int]) -> list[int | str]:
    """What the data calls the graph of some nodes, and then each of them, in the types of JSON."""
    graph, names = owner(graphs.node_offsets, nodes[0]), graphs.node_names
    found = [graphs.graph_columns.get("id", range(len(graphs)))[graph]]
    found += [v - graphs.node_offsets[graph] if names is None else names[v] for v in nodes]
    return [int(name) if isinstance(name, int | np.integer) else str(name) for name in found]
