"""Which heterogeneous graphs a model tells apart.

A node's type is part of its label, and a relation is the label of its arcs.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from string import ascii_uppercase
from typing import Any, Self

import networkx as nx
import numpy as np
from torch import nn

from expressivity.auditing.depth import MAX_DEPTH, Depth, changed_rows
from expressivity.auditing.questions.directed import DirectedQuestion, generated, late_paths, sample
from expressivity.auditing.questions.question import Family, converted, kept
from expressivity.probing.callers.typed import TypedOutput
from expressivity.probing.domain import Domain
from expressivity.probing.examples import (
    Examples,
    Ints,
    Listed,
    as_lists,
    from_arcs,
    node_ids,
    union,
)
from expressivity.probing.loading.types import Types
from expressivity.probing.schemas import Schema, digraphs, one_of_each
from expressivity.probing.subject import Subject
from expressivity.probing.wording import bond
from gnn.data.alphabet import Alphabet
from gnn.models.calling import GraphOutput
from wl.patterns import count_subgraphs

_MOST_FAMILIES = 4
# Between the sizes of two types: more than a path has arcs, so that a tensor's rows show its type.
_SPACING = 2 * MAX_DEPTH + 5


@dataclass(frozen=True)
class TypedQuestion(DirectedQuestion):
    """Its probes use only the example's types and relations, and mirror those that it mirrors."""

    schema: Schema = field(kw_only=True)
    types: Types = field(kw_only=True, compare=False)
    answered: tuple[int, ...] = ()  # the types that get rows; none if whole graphs do

    patterns = ("cycle-4", "cycle-6")  # which any one relation can form

    # Calling the model.

    def network(self, module: nn.Module, transform: Any, collate: Any) -> GraphOutput:
        return TypedOutput(module, self.types)

    def fitted(self, alphabet: Alphabet) -> Self:
        return replace(self, labels=len(self.schema.types), edge_labels=len(self.schema.relations))

    def called_by(self, caller: GraphOutput) -> Self:
        assert isinstance(caller, TypedOutput)
        return replace(self, answered=tuple(sorted((caller.typed_parts or {}).values())))

    def count(self, pattern: str, examples: Examples) -> Ints:
        graphs = examples.graphs
        arcs = np.unique(np.hstack([graphs.edge_index, graphs.edge_index[::-1]]), axis=1)
        undirected = from_arcs(graphs.sizes, arcs, node_ids(graphs), 0 * arcs[0])
        return count_subgraphs(undirected, pattern)

    # The probes.

    def written(self, listed: Iterable[Listed]) -> Examples:
        """A model that pools may count on every type, so its probes get a node of each."""
        if self.answered:
            return digraphs(listed)
        schema = self.schema
        return digraphs(
            (labels + [x for x in schema.plain_labels if schema.types[x] not in present], arcs)
            for labels, arcs in listed
            for present in [{schema.types[label] for label in labels}]
        )

    def on(self, graphs: Examples) -> Examples:
        """Plain graphs cannot be given. Instead, some in which no two types are equally many."""
        *first, last = map(as_lists, self.background().graphs)
        counts = np.bincount([self.schema.types[x] for own, _ in (*first, last) for x in own])
        return digraphs([*first, self._spaced(last, counts)])

    def _spaced(self, graph: Listed, counts: Ints) -> Listed:
        """With isolated nodes added, where the types have `counts` nodes so far."""
        plain = self.schema.plain_labels
        lacking = counts.max() + _SPACING * np.arange(1, len(plain) + 1)
        lacking[: len(counts)] -= counts
        return union(graph, (np.repeat(plain, lacking).tolist(), []))

    def background(self) -> Examples:
        """Each holds every label, and the second every relation."""
        schema, rng = self.schema, np.random.default_rng(0)
        labels: Listed = list(range(len(schema.types))), []
        stars = union(*(schema.star(r, 1 + r % 2) for r in range(len(schema.relations))))
        drawn = [schema.random_graph(nodes, nodes + 1, rng) for nodes in (3, 5, 7)]
        return digraphs(union(each, labels) for each in (drawn[0], stars, *drawn[1:]))

    def blank(self, examples: Examples) -> Examples:
        """Each node keeps its type."""
        labels = np.array(self.schema.plain_labels)[self.schema.types_in(examples.graphs)]
        bare = super().blank(examples).graphs.with_node_labels(labels, range(self.labels))
        return Examples(bare, examples.at)

    @kept
    def small(self) -> Examples:
        labellings = self.schema.plain_labels, tuple(range(self.labels))
        graphs = (graph for each in labellings for graph in self.schema.all_graphs(each)[0].graphs)
        return one_of_each(self.written(map(as_lists, graphs))).smallest_first()

    def calibration(self, *, hard: bool = False) -> Examples:
        return sample(self.small()) + self.written(generated(self.schema, 0, 0))[1::9]

    def probes(self, depth: int, seed: int) -> Examples:
        schema = self.schema
        rings = [
            union(*[schema.ring(number, nodes // copies)] * copies)
            for number, relation in enumerate(schema.relations)
            if relation.mirror is None or relation.mirror >= number
            for nodes in (8, 12)
            for copies in (1, 2)
        ]
        return one_of_each(self.small() + self.written([*rings, *generated(schema, depth, seed)]))

    def hard_probes(self) -> Sequence[Examples]:
        return ()

    def large_families(self) -> Iterable[tuple[Family, int]]:
        for relation in range(min(len(self.schema.relations), _MOST_FAMILIES)):
            yield partial(self._degrees, relation), 64
            yield from converted(self.written, [(x, 64) for x in self.schema.stars(relation)[1:]])

    def _degrees(self, relation: int, k: int) -> Examples:
        stars = [self.schema.star(relation, k + more) for more in range(3)]
        return self.written([union(stars[0], stars[2]), union(stars[1], stars[1])])

    def late_pair(self, round: int, labels: int) -> Examples:
        return self.written(late_paths(self.schema, round))

    def exhausted(self) -> str:
        plain, every = self.schema.plain_labels, tuple(range(self.labels))
        text = f"that the example's relations allow up to {self.schema.all_graphs(plain)[1]} nodes"
        if every != plain:
            text += f" with one label a type, and {self.schema.all_graphs(every)[1]} with all"
        return text + ", each with an isolated node of any type that it lacks" * (not self.answered)

    # Shrinking.

    def steps(self, graph: nx.Graph) -> Iterator[nx.Graph]:
        """Without a component, a node or an edge; or with a node's label the first of its type."""
        types, labels = self.schema.types, dict(graph.nodes(data="label"))
        kept = {node for place in graph.graph.get("at", ()) for node in place}
        for gone in (*nx.weakly_connected_components(graph), *({node} for node in graph)):
            left = {types[label] for node, label in labels.items() if node not in gone}
            if left and kept.isdisjoint(gone) and (self.answered or left == {*types}):
                yield graph.subgraph(graph.nodes - gone).copy()
        for u, v, relation in graph.edges(data="label", default=0):
            rest = graph.copy()
            rest.remove_edges_from(arc[:2] for arc in self.schema.arcs(u, v, relation))
            yield rest
        for node, label in labels.items():
            if label != (first := types.index(types[label])):
                plain = graph.copy()
                plain.nodes[node]["label"] = first
                yield plain

    def bites(self, graph: nx.Graph) -> Iterator[nx.Graph]:
        return self.steps(graph)

    # The model.

    def depth(self, subject: Subject[Domain], *, higher_order: bool) -> Depth:
        """How far along a path a change at its start reaches: of its label, or else of its arc."""
        return self.reach(subject, lambda path: path)

    def reach(self, subject: Subject[Domain], example_in: Callable[[Examples], Examples]) -> Depth:
        schema = self.schema
        labels, arcs = schema.path(schema.walk(MAX_DEPTH + 1), 0, MAX_DEPTH + 1)
        kinds = np.array(schema.types)[labels]
        if schema.types.count(kinds[0]) > 1:
            other = [labels[0] + 1, *labels[1:]], arcs
        else:
            other = labels, [arc for arc in arcs if 0 not in arc[:2]]
        counts = np.bincount(kinds)
        paths = digraphs(self._spaced(each, counts) for each in ((labels, arcs), other))
        sizes = np.bincount(schema.types_in(paths.graphs[0])).tolist()
        hops = 0
        for changed in changed_rows(subject, example_in(paths[0]), example_in(paths[1]), sizes):
            places = np.flatnonzero(kinds == sizes.index(len(changed)))
            if not changed[len(places) :].any():  # or else it also reached the isolated nodes
                hops = max(hops, int(places[changed[: len(places)]].max(initial=0)))
        return Depth(min(hops, MAX_DEPTH))

    def legend(self) -> Iterator[str]:
        letters = np.array([f"`{letter}`" for letter in ascii_uppercase[: self.labels]])
        nodes = (
            f"{' and '.join(letters[np.equal(self.schema.types, kind)])} for {name}"
            for kind, name in enumerate(self.types.node_types)
        )
        yield f"Each label is a type, with a row of the example: {'; '.join(nodes)}."
        arcs = (
            f"`{bond(r)}>` for {' '.join(kind)}" for r, kind in enumerate(self.types.edge_types)
        )
        yield f"Relations are written {'; '.join(arcs)}."
        if self.types.edge_rows:
            yield (
                "Where the model takes edge features, each arc had its relation's commonest row, "
                "or the next commonest if that is zero."
            )

    def notes(self) -> Iterator[str]:
        yield (
            "Here 1-WL hears the arcs into a node and those out of it, each relation apart. Counts "
            "ignore the directions and relations of the arcs."
        )
