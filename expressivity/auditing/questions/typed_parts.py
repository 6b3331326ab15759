"""Which nodes and links of a heterogeneous graph a model tells apart."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from torch import nn

from expressivity.auditing.depth import Depth
from expressivity.auditing.questions.links import LinkQuestion
from expressivity.auditing.questions.nodes import NodeQuestion
from expressivity.auditing.questions.question import Family, converted
from expressivity.auditing.questions.typed import TypedQuestion
from expressivity.auditing.questions.within import one_of_each_orbit
from expressivity.probing.callers.typed import TypedLinkOutput
from expressivity.probing.domain import Domain
from expressivity.probing.examples import Examples, Ints
from expressivity.probing.noise import common_refinement
from expressivity.probing.subject import Subject
from gnn.models.calling import GraphOutput
from wl.graphs import Graphs

_MOST_ENDS = 24  # of one type in one graph


@dataclass(frozen=True)
class TypedNodeQuestion(NodeQuestion):
    """Only nodes of one type are compared, and only of the types that the model gives rows."""

    whole: TypedQuestion = field(kw_only=True)

    pairs = "same-type pair"

    def _types(self, nodes: Examples) -> Ints:
        return self.whole.schema.types_in(nodes.graphs)[nodes.at].ravel()

    def _answered(self, graphs: Examples) -> Examples:
        nodes = graphs.each_node()
        return Examples(
            graphs.graphs, np.argwhere(np.isin(self._types(nodes), self.whole.answered))
        )

    def comparable(self, examples: Examples) -> Ints:
        return common_refinement(examples.owners, self._types(examples))

    def within(self, graphs: Examples) -> Examples:
        return one_of_each_orbit(self._answered(graphs))

    def side_by_side(self, twos: Examples) -> Examples:
        return super().side_by_side(twos[np.unique(self._answered(twos).owners)])

    def late_pairs(self, depth: int) -> list[Examples]:
        return []  # the paths among the whole graphs hold them

    def large_families(self) -> Iterable[tuple[Family, int]]:
        relations = enumerate(self.whole.schema.relations)
        into = [number for number, relation in relations if relation.target in self.whole.answered]
        families = (stars for number in into[:4] for stars in self.whole.schema.stars(number))
        return converted(self.first_nodes, [(family, 64) for family in families])

    def late_pair(self, round: int, labels: int) -> Examples:
        """The ends of two paths, whose arcs point to those ends wherever they can."""
        schema = self.whole.schema
        steps = (step for kind in self.whole.answered for step in schema.steps(kind))
        walk = schema.walk(round, min(steps, key=lambda step: step[1], default=(0, False)))
        return self.first_nodes([schema.path(walk, 0, last) for last in (round, round - 1)])

    def depth(self, subject: Subject[Domain], *, higher_order: bool) -> Depth:
        return self.whole.depth(subject, higher_order=higher_order)

    def notes(self) -> Iterator[str]:
        yield from super().notes()
        if len(self.whole.answered) < len(names := self.whole.types.node_types):
            answered = ", ".join(names[kind] for kind in self.whole.answered)
            yield f"The model gives rows only to nodes of these types: {answered}."


@dataclass(frozen=True)
class TypedLinkQuestion(LinkQuestion):
    """The links are those that one relation could have. Its two types are the `answered` ones."""

    whole: TypedQuestion = field(kw_only=True)
    relation: int = field(kw_only=True)

    @property
    def ends(self) -> tuple[int, int]:
        return self.whole.schema.relations[self.relation][:2]

    @property
    def ordered(self) -> bool:
        return self.whole.schema.relations[self.relation].mirror != self.relation

    @property
    def patterns(self) -> Sequence[str]:
        """Nodes of two types may have no way to share a neighbour."""
        return super().patterns if len({*self.ends}) == 1 else ("distance",)

    def network(self, module: nn.Module, transform: Any, collate: Any) -> GraphOutput:
        return TypedLinkOutput(module, self.whole.types, self.relation)

    def called_by(self, caller: GraphOutput) -> Self:
        return replace(super().called_by(caller), whole=self.whole)

    def _candidates(self, graphs: Graphs) -> Iterator[tuple[int, ...]]:
        types = self.whole.schema.types_in(graphs)
        for first, end in itertools.pairwise(graphs.node_offsets):
            ends = (first + np.flatnonzero(types[first:end] == x)[:_MOST_ENDS] for x in self.ends)
            pairs = itertools.product(*ends)
            yield from ((u, v) for u, v in pairs if (u != v if self.ordered else u < v))

    @property
    def _nodes(self) -> NodeQuestion:
        return TypedNodeQuestion(self.labels, self.edge_labels, whole=self.whole)

    def _to_a_new_node(self, nodes: Examples) -> Examples:
        graphs, types = nodes.to_networkx(), self.whole.schema.types
        for graph in graphs:
            source, target = len(graph), len(graph) + 1
            graph.add_node(source, label=types.index(self.ends[0]))
            graph.add_node(target, label=types.index(self.ends[1]))
            graph.graph["at"] = [
                (source, v) if types[graph.nodes[v]["label"]] == self.ends[1] else (v, target)
                for (v,) in graph.graph["at"]
            ]
        return Examples.of(graphs)

    def larger(self, graphs: Examples, more: Examples, depth: int) -> Examples:
        late = [self.late_pair(round, 1) for round in range(1, depth + 2)]
        return Examples.join([self.within(more), self._from_tied_nodes(graphs), *late])

    def hard_probes(self) -> Sequence[Examples]:
        return ()

    def large_families(self) -> Iterable[tuple[Family, int]]:
        return converted(self._to_a_new_node, self._nodes.large_families())

    def exhausted(self) -> str:
        return self.whole.exhausted()

    def depth(self, subject: Subject[Domain], *, higher_order: bool) -> Depth:
        def last_link(path: Examples) -> Examples:
            types = self.whole.schema.types_in(path.graphs)
            sources, targets = (np.flatnonzero(types == kind) for kind in self.ends)
            return Examples(path.graphs, np.array([[sources[-2], targets[-1]]]))

        return self.whole.reach(subject, last_link)

    def notes(self) -> Iterator[str]:
        relation = " ".join(self.whole.types.edge_types[self.relation])
        yield f"The links tried are those of the relation {relation}."
        yield from super().notes()
