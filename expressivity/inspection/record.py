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
    """One column to predict, and the best that three kinds of model can do on it."""

    name: str
    examples: int  # those that have a value
    class_sizes: tuple[tuple[Any, int], ...]  # empty if it is continuous
    constant: Best  # one prediction for all
    stable: Best  # 1-WL at any depth
    any_model: Best | None = None  # one for isomorphic graphs; None for nodes, or if undecided


@dataclass(frozen=True, kw_only=True)
class Findings:
    """A data set's sizes, colours and bounds. A part that does not apply is empty or None."""

    name: str
    graphs: int
    nodes: int
    edges: int  # an undirected edge counts once
    directed: bool
    fewest_nodes: int
    most_nodes: int
    isolated_nodes: int
    self_loops: int
    node_labels: int  # distinct values in use; 0 if the data has none
    edge_labels: int
    features: str  # what the colours start from
    rounds: int
    colors: tuple[int, ...]  # distinct 1-WL colours in rounds 0 to `rounds`
    graph_classes: tuple[int, ...]  # groups of graphs that 1-WL ties, in the same rounds
    stable_graph_classes: int
    stable_round: int  # the last round that splits a colour
    useful_depth: int  # the last round that splits a group of graphs
    ceilings: tuple[Ceiling, ...] = ()
    conflicts: tuple[Conflict, ...] = ()
    twins: tuple[int, ...] | None = None  # by fold: scored graphs tied with a training graph
    left_out: tuple[str, ...] = ()  # what the graphs carry and the colours do not start from
    unit: str = "graph"  # or "node" or "link": what has a target
    targets: tuple[Target, ...] = ()
    floors: tuple[Floor, ...] = ()
    hierarchy: tuple[Level, ...] = ()
    weakest_tests: tuple[str, ...] = ()  # that do as well as any in `hierarchy`
    links: LinkCounts | None = None
    link_ceilings: tuple[LinkCeiling, ...] = ()
    link_conflicts: tuple[LinkConflict, ...] = ()  # the costliest, in that order
    model: ModelFindings | None = None

    def costliest(self) -> list[Conflict]:
        """The conflicts, dearest first. Squared errors count against their target's variance."""
        units = {target.name: (target.constant.rmse or 1) ** 2 for target in self.targets}
        return sorted(self.conflicts, key=lambda each: -each.cost / units[each.target])
