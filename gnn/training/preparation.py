"""From a user's graphs to what a run works on: features, targets, and folds or a split."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gnn.data.scaffolds import as_in_early_runs, scaffold_split
from gnn.data.splits import GAPS, PARTS, SCAFFOLD, fixed_parts
from gnn.learners.examples import Examples, Nodes, WholeGraphs
from gnn.learners.learner import Learner
from gnn.learners.workspace import Workspace
from gnn.objectives.registry import objective_for
from wl import chemistry
from wl.errors import InputError, note, require_choice
from wl.features import Encoding, has_edge_features, is_molecules
from wl.formats.targets import node_targets
from wl.graphs import Graphs, altered
from wl.inputs import Ints
from wl.isomorphism import copy_classes

DUPLICATES, UNGROUPED = "duplicates", "none"
_ISOMORPHISM_SECONDS = 60


@dataclass(frozen=True, eq=False)
class Labelled:
    """The graphs or nodes that have a target, which are the examples of a run."""

    graphs: Graphs
    examples: Examples
    targets: NDArray[Any] | None
    positions: Ints  # among the user's graphs or nodes
    offered: int  # how many those are, with a target or without

    @classmethod
    def of(
        cls, graphs: Graphs, node_target: str | ArrayLike | None, early: bool = False
    ) -> "Labelled":
        """If `early`, molecules are as run folders of versions 1 and 2 had them."""
        if node_target is None:
            kept = graphs.without_missing_targets()
            kept = as_in_early_runs(kept) if early else kept
            positions = np.flatnonzero(graphs.has_target)
            return cls(kept, WholeGraphs(), kept.targets, positions, len(graphs))
        if isinstance(node_target, str):
            values, known = node_targets(graphs, node_target)
        else:
            # As objects, or NumPy would turn numbers into words to hold both.
            values = np.asarray(node_target, None if hasattr(node_target, "dtype") else object)
            if values.shape != (graphs.num_nodes,):
                raise InputError(
                    f"there are {graphs.num_nodes:,} nodes, but the targets have shape "
                    f"{values.shape}"
                )
            known = np.array([y is not None and y == y for y in values.tolist()], bool)
        named = altered(graphs, target_names=(node_target,) * isinstance(node_target, str))
        positions = np.flatnonzero(known)
        return cls(named, Nodes(positions), values[known], positions, graphs.num_nodes)

    def workspace(self, encoding: Encoding, metric: str | None, used: Ints | None) -> Workspace:
        """Only the targets of the `used` examples are read, so a filler such as -1 is no class."""
        targets, graphs, unit = self.targets, self.graphs, self.examples.unit
        if targets is not None and used is not None:
            source = np.full(len(targets), used[0])
            source[used] = used
            targets = targets[source]
        objective, codes = objective_for(targets, metric, unit, is_molecules(graphs))
        # Each worker is sent these graphs, so they keep only what training reads.
        unread: dict[str, Any] = {"graph_columns": {}, "node_columns": {}, "source_table": ()}
        unread |= {"node_names": None, "targets": None}
        unread |= {} if encoding.edges else {"edge_attributes": None}
        return Workspace(altered(graphs, **unread), encoding, self.examples, objective, codes)

    def per_example(self, given: Any) -> Any:
        """A list may also have entries for the graphs or nodes that have no target."""
        return np.asarray(given)[self.positions] if np.shape(given) == (self.offered,) else given

    def parts(self, split: str | Sequence[Any], validates: bool) -> Ints:
        """Each example's position in `PARTS`, or -1."""
        unit, count = self.examples.unit, len(self.positions)
        if not isinstance(split, str):
            parts = fixed_parts(split, self.offered, unit)[self.positions]
        elif split == SCAFFOLD and unit == "graph":
            parts = fixed_parts(scaffold_split(self.graphs), count, unit)
        else:
            parts = fixed_parts(self._column(split, "split").tolist(), count, unit)
        for part, name in enumerate(PARTS):
            if part not in parts and (validates or name != "validation"):
                raise InputError(f"the split has no {name} {unit}s; it needs train, valid and test")
        return parts

    def groups(self, group: str | ArrayLike, workspace: Workspace) -> Ints | None:
        """A number for each example, equal where examples must share a fold."""
        if isinstance(group, str) and group == UNGROUPED:
            return None
        if self.examples.unit != "graph":
            raise InputError("nodes are not grouped; leave --group out")
        keys: Any = self.per_example(group)
        if isinstance(group, str) and group == DUPLICATES:
            return copy_classes(workspace.encoded.labelled(), _ISOMORPHISM_SECONDS)
        if isinstance(group, str) and group == SCAFFOLD:
            keys = [(chemistry.scaffold(each),) for each in chemistry.molecules_of(self.graphs)]
        elif isinstance(group, str):
            keys = [str(cell).strip() for cell in self._column(group, "group")]
        elif np.shape(keys) != self.positions.shape:
            raise InputError(f"group needs a name, or a value for each of {self.offered:,} graphs")
        first: dict[Any, int] = {}
        # An example with no value is a group of its own.
        keys = [object() if str(key).lower() in GAPS else key for key in keys]
        return np.array([first.setdefault(key, at) for at, key in enumerate(keys)])

    def _column(self, name: str, use: str) -> NDArray[Any]:
        by_graph = self.examples.unit == "graph"
        if not (columns := self.graphs.graph_columns if by_graph else self.graphs.node_columns):
            raise InputError(
                f"the data has no column {name!r} to take a {use} from; in Python, name it among "
                "wl.read's set_aside"
            )
        if name in ("row", "line") and "smiles" in columns:
            raise InputError(
                f"{name!r} stands for a molecule's place in the file; to take a {use} from a "
                "column of your own, give it another heading"
            )
        require_choice(f"{use} column", name, columns)
        return columns[name] if by_graph else columns[name][self.positions]


def encoding_for(graphs: Graphs, features: str, learners: Sequence[Learner]) -> Encoding:
    """With the edges' features if one of `learners` reads them. None are dropped in silence."""
    encoding = Encoding.fit(graphs, features)
    reading = [learner.reads_edge_features(len(encoding.vocabulary)) for learner in learners]
    if not has_edge_features(graphs):
        if any(reading) and graphs.edge_labels is not None and len(graphs.indices):
            note("the edges have labels, which count only with --edge-attr (edge_attr in Python)")
        return encoding
    if blind := [
        str(each.model) for each, reads in zip(learners, reading, strict=True) if not reads
    ]:
        note(f"the edges' labels or attributes go unused by {', '.join(blind)}; gine reads them")
    return Encoding.fit(graphs, features, edges=True) if any(reading) else encoding
