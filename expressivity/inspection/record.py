"""What `inspect` finds."""

from dataclasses import dataclass
from typing import Any

from expressivity.inspection.bounds import Ceiling, Floor
from expressivity.inspection.conflicts import Conflict
from expressivity.inspection.hierarchy import Level
from expressivity.inspection.links import LinkCeiling, LinkConflict, LinkCounts
from expressivity.inspection.model.record import ModelFindings
from expressivity.inspection.targets import Best


@dataclass(frozen=True, kw_only=True)
class Target:
    """One column to predict, and the best that three kinds of model can do on it.

    Attributes:
        name, examples: The column's name, and how many examples have a value in it.
        class_sizes: Each class with its size. It is empty for a continuous target.
        constant, stable, any_model: The best `correct`, or `rmse` and `mae`, of one prediction for
            all, of 1-WL at any depth, and of any model (None for nodes, or if undecided).
    """

    name: str
    examples: int
    class_sizes: tuple[tuple[Any, int], ...]
    constant: Best
    stable: Best
    any_model: Best | None = None


@dataclass(frozen=True, kw_only=True)
class Findings:
    """The fields of an `Inspection`, which describes them. The wording is written against these."""

    name: str
    graphs: int
    nodes: int
    edges: int
    directed: bool
    fewest_nodes: int
    most_nodes: int
    isolated_nodes: int
    self_loops: int
    node_labels: int
    edge_labels: int
    features: str
    rounds: int
    colors: tuple[int, ...]
    graph_classes: tuple[int, ...]
    stable_graph_classes: int
    stable_round: int
    useful_depth: int
    ceilings: tuple[Ceiling, ...] = ()
    conflicts: tuple[Conflict, ...] = ()
    twins: tuple[int, ...] | None = None
    left_out: tuple[str, ...] = ()
    unit: str = "graph"
    targets: tuple[Target, ...] = ()
    floors: tuple[Floor, ...] = ()
    hierarchy: tuple[Level, ...] = ()
    weakest_tests: tuple[str, ...] = ()
    links: LinkCounts | None = None
    link_ceilings: tuple[LinkCeiling, ...] = ()
    link_conflicts: tuple[LinkConflict, ...] = ()
    model: ModelFindings | None = None

    def costliest(self) -> list[Conflict]:
        """The conflicts, dearest first. Squared errors count against their target's variance."""
        units = {target.name: (target.constant.rmse or 1) ** 2 for target in self.targets}
        return sorted(self.conflicts, key=lambda each: -each.cost / units[each.target])
