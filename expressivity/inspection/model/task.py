"""The examples that a model is judged on, with their targets, names and exact classes."""

from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np

from expressivity.inspection.link_tallies import Tally
from expressivity.inspection.links import named
from expressivity.inspection.model.record import Bound, Stage
from expressivity.inspection.targets import Groups, TargetColumn, joined
from wl.errors import InputError
from wl.graphs import Graphs
from wl.inputs import Ints
from wl.links import are_edges, pair_keys
from wl.refinement import RULES, Refinement

MOST_LINKS = 200_000


@dataclass(frozen=True, eq=False)
class Task:
    """R graphs, nodes or links of the graphs that `stable` refined."""

    stable: Refinement
    numbers: Ints  # [G]: each graph's position in the user's data
    owners: Ints  # [R]: the graph of each
    at: Ints | None  # [R, 1] or [R, 2]: its nodes
    columns: list[TargetColumn]

    @classmethod
    def of(
        cls, stable: Refinement, numbers: Ints, at: Ints | None, columns: list[TargetColumn]
    ) -> "Task":
        graphs = stable.graphs
        owners = np.arange(len(graphs)) if at is None else graphs.node_graph[at[:, 0]]
        return cls(stable, numbers, owners, at, columns)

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

    def stage(self, name: str, groups: Groups) -> Stage:
        count = int(groups.max()) + 1
        bounds = tuple(self._bound(column, groups) for column in self.columns)
        lost = int(joined(groups, self.tied).max()) + 1 - count
        return Stage(name=name, classes=count, bounds=bounds, lost=lost)

    def _bound(self, column: TargetColumn, groups: Groups) -> Bound:
        bound = Bound(
            **vars(column.best(groups)), target=column.name, examples=int(column.known.sum())
        )
        if self.at is None or self.at.shape[1] == 1 or len(column.classes) < 2:
            return bound
        return replace(bound, roc_auc=Tally.of_listed(self.at, column.codes > 0, groups).roc_auc)

    def name(self, example: int) -> str:
        """As the data calls it."""
        graphs, owner = self.stable.graphs, self.owners[example]
        if self.at is None:
            ids = graphs.graph_columns.get("id")
            return f"graph {self.numbers[owner]}" if ids is None else str(ids[owner])
        link = named(graphs, tuple(self.at[example, [0, -1]]))
        text = f"{link.source}{' -> ' if graphs.directed else ' - '}{link.target}"
        text = f"node {link.source}" if self.at.shape[1] == 1 else text
        return text + f" in graph {link.graph}" * (len(graphs) > 1)


def all_pairs(graphs: Graphs) -> tuple[Ints, np.typing.NDArray[np.bool_]]:
    """Every two nodes of one graph, and whether an edge joins them."""
    count = int((graphs.sizes * (graphs.sizes - 1)).sum()) // (1 if graphs.directed else 2)
    if count > MOST_LINKS:
        raise InputError(
            f"a model is run on at most {MOST_LINKS:,} pairs of nodes, and there are {count:,}; "
            "choose the pairs with --links"
        )
    each = zip(graphs.sizes, graphs.node_offsets, strict=False)
    ends = np.vstack([np.transpose(np.triu_indices(size, 1)) + first for size, first in each])
    ends = np.vstack([ends, ends[:, ::-1]]) if graphs.directed else ends
    return ends, are_edges(graphs, ends)
