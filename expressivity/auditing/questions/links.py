"""Which links of a graph a model tells apart, against the colours of their two ends."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import Any, Self

import networkx as nx
import numpy as np
from torch import Tensor, nn

from expressivity.auditing.depth import (
    CYCLE_NODES,
    MAX_DEPTH,
    Depth,
    changed_rows,
    splits_late_pair,
)
from expressivity.auditing.questions.nodes import NodeQuestion
from expressivity.auditing.questions.question import Family, converted
from expressivity.auditing.questions.within import Within, ends_of, one_of_each_orbit, tied_twos
from expressivity.auditing.reporting.records import Findings
from expressivity.probing.callers.built_in import with_node_rows
from expressivity.probing.callers.links import LINKS, LinkOutput
from expressivity.probing.callers.typed import refuse_a_typed_model
from expressivity.probing.domain import Domain
from expressivity.probing.examples import Examples, Ints
from expressivity.probing.subject import Subject
from expressivity.search.trials import divide
from gnn.data.batch import GraphBatch
from gnn.models.calling import GraphOutput
from wl import families
from wl.errors import InputError
from wl.graphs import Graphs
from wl.links import LINK_TESTS, are_edges
from wl.refinement import refine

# A model may need a call for each link, so only small graphs have all theirs tried.
_EXHAUSTIVE_NODES, _LINKS_A_GRAPH, _LIFTED_NODES = 6, 8, 10
_FIT_DRAWS = 4
_FORMS = {
    "nodes": "The model gives a row for each node, so a link was judged by the {}ordered pair of "
    "its two rows. No decoder of those two rows alone can tell more apart.",
    "matrix": "The model gives a matrix of scores, so a link was judged by its entry.",
    "single": f"The model got a copy of the graph for each link, with that link as `{LINKS}`.",
}
_STRUCTURE = (
    "To count common neighbours, give the decoder the sum of their rows, or mark the link's two "
    "ends before passing messages, as SEAL does. No decoder of two 1-WL rows alone can."
)


@dataclass(frozen=True)
class LinkQuestion(Within):
    """The links tried are pairs that no edge joins, as at test time."""

    form: str | None = None  # of the model, once it is known

    unit = "link"
    reference = "endpoints"
    levels = MappingProxyType({name: sorted(test.refines) for name, test in LINK_TESTS.items()})

    @property
    def patterns(self) -> Sequence[str]:
        return "common-neighbours", "adamic-adar", "distance"

    # Calling the model.

    def network(self, module: nn.Module, transform: Any, collate: Any) -> GraphOutput:
        refuse_a_typed_model(module, transform, collate)
        return LinkOutput(with_node_rows(module), transform, collate)

    def rows(self, network: GraphOutput, batch: GraphBatch, at: Tensor | None) -> Tensor:
        assert isinstance(network, LinkOutput) and at is not None
        return network.link_rows(batch, at, ordered=self.ordered)

    def called_by(self, caller: GraphOutput) -> Self:
        assert isinstance(caller, LinkOutput)
        question, form = super().called_by(caller), caller.form
        return replace(question, form=form, transforms_whole_graphs=form != "single")

    def require_fit(self, subject: Subject[Domain]) -> None:
        if self.form != "single":
            return
        links = subject.background
        if divide(subject, links, links.owners, _FIT_DRAWS).max() == links.owners.max():
            raise InputError(
                "the model gives all the links of a graph one row, as a model of whole graphs "
                f"would. It, or its transform, must read the link from `{LINKS}`. "
                "Is --unit link meant?"
            )

    # The exact tests.

    def level_classes(self, level: str, examples: Examples) -> Ints:
        return LINK_TESTS[level].classes(examples.graphs, ends_of(examples))

    def count(self, pattern: str, examples: Examples) -> Ints:
        values = np.array(_measures(pattern, examples), float)
        return np.unique(values.round(9), return_inverse=True)[1]

    def numbers(self, pattern: str, pair: Examples) -> tuple[float | None, float | None]:
        first, second = (None if x == math.inf else x for x in _measures(pattern, pair))
        return first, second

    # The probes.

    def _candidates(self, graphs: Graphs) -> Iterable[tuple[int, ...]]:
        pairs = itertools.permutations if self.ordered else itertools.combinations
        bounds = itertools.pairwise(graphs.node_offsets.tolist())
        return (pair for own in bounds for pair in pairs(range(*own), 2))

    def within(self, graphs: Examples) -> Examples:
        """In a graph that is not small, a few: first those that the reference ties."""
        ends = np.array([*self._candidates(graphs.graphs)], np.int64).reshape(-1, 2)
        links = one_of_each_orbit(Examples(graphs.graphs, ends[~are_edges(graphs.graphs, ends)]))
        if not len(links):
            return links
        is_tied = self.is_tied(links)
        is_early = _ranks(links, self.classes(links), ~is_tied) < _LINKS_A_GRAPH
        is_wanted = np.where(links.sizes == _EXHAUSTIVE_NODES + 1, is_tied, is_early)
        return links[(links.sizes <= _EXHAUSTIVE_NODES) | is_wanted]

    def background(self) -> Examples:
        links = super().background()
        return links[_ranks(links) < 3]

    def calibration(self, *, hard: bool = False) -> Examples:
        return Examples.join(self.hard_probes()) if hard else super().calibration()

    @property
    def _nodes(self) -> NodeQuestion:
        return NodeQuestion(self.labels, self.edge_labels, whole=self.whole)

    def _to_a_new_node(self, nodes: Examples) -> Examples:
        """For each node, the link to an isolated node. Two are tied where their nodes are."""
        graphs = nodes.to_networkx()
        for graph in graphs:
            graph.add_node(new := len(graph))
            graph.graph["at"] = [(node, new) for (node,) in graph.graph["at"]]
        return Examples.of(graphs)

    def _from_tied_nodes(self, graphs: Examples) -> Examples:
        nodes = self._nodes.side_by_side(tied_twos(graphs[graphs.sizes <= _LIFTED_NODES]))
        return self._to_a_new_node(nodes[_ranks(nodes, self._nodes.classes(nodes)) < 4])

    def _given(self, graph: nx.Graph, *links: tuple[Any, Any]) -> Examples:
        graph = graph.to_directed() if self.directed else graph.copy()
        graph.graph["at"] = links
        return Examples.of([graph])

    def _apexes(self, *pair: nx.Graph) -> Examples:
        """Marking a node that is joined to all the rest tells 1-WL nothing new."""
        cones = [nx.full_join(nx.empty_graph(1), graph, rename=("a", "b")) for graph in pair]
        graph = nx.disjoint_union_all([*cones, nx.empty_graph(1)])
        return self._given(graph, (0, len(graph) - 1), (len(cones[0]), len(graph) - 1))

    def larger(self, graphs: Examples, more: Examples, depth: int) -> Examples:
        is_regular = np.array([not np.ptp(graph.degrees) for graph in more.graphs])
        # The common neighbours of these two links differ in their degree alone.
        ring = nx.cycle_graph(8)
        ring.add_edges_from([(1, 8), (5, 9)])
        far = 2 * depth + 2  # no node hears both ends
        return Examples.join(
            [
                self.within(more[is_regular | (np.arange(len(more)) % 3 == 0)]),
                self._from_tied_nodes(graphs),
                self._given(ring, (0, 2), (2, 4)),
                self._shared_leaves(1),
                self._given(nx.cycle_graph(2 * far + 2), (0, far), (0, far + 1)),
                self._apexes(nx.cycle_graph(6), nx.circulant_graph(6, [2])),
                *self.late_pairs(depth),
            ]
        )

    def hard_probes(self) -> Sequence[Examples]:
        shrikhande = families.shrikhande_graph()
        return self.on(Examples.of([shrikhande])), self._apexes(families.rooks_graph(), shrikhande)

    def large_families(self) -> Iterable[tuple[Family, int]]:
        yield self._shared_leaves, 64
        yield from converted(self._to_a_new_node, self._nodes.large_families())

    def _shared_leaves(self, k: int) -> Examples:
        """Two links between stars, with the same sum of degrees."""
        stars = nx.disjoint_union_all(nx.star_graph(k + more) for more in (0, 2, 1, 1))
        return self._given(stars, (0, k + 1), (2 * k + 4, 3 * k + 6))

    def late_pair(self, round: int, labels: int) -> Examples:
        return self._to_a_new_node(self._nodes.late_pair(round, labels))

    def is_smallest(self, pair: Examples) -> bool:
        return bool(pair.sizes.max() <= _EXHAUSTIVE_NODES) and self.whole.is_smallest(pair)

    def exhausted(self) -> str:
        tied = f"at {_EXHAUSTIVE_NODES + 1} nodes, only the links that endpoints ties"
        return f"{self.whole.exhausted()} ({tied})"

    # What must not matter, and shrinking.

    def shuffled(self, examples: Examples, rng: np.random.Generator) -> tuple[Examples, Ints]:
        copy, places = super().shuffled(examples, rng)
        if self.ordered:
            return copy, places
        return Examples(copy.graphs, rng.permuted(ends_of(copy), axis=1)), places

    def rewritings(self, one: Examples, rng: np.random.Generator) -> Iterator[tuple[str, Examples]]:
        if not self.ordered:
            yield "endpoint order", Examples(one.graphs, ends_of(one)[:, ::-1].copy())
        yield from super().rewritings(one, rng)

    def steps(self, graph: nx.Graph) -> Iterator[nx.Graph]:
        return filter(_has_no_linked_edge, super().steps(graph))

    # The model.

    def depth(self, subject: Subject[Domain], *, higher_order: bool) -> Depth:
        """How far a label travels in its node states, if a link's row hears from so far too.

        A model that marks a link hears of a label twice as far away, at a node between the two.
        """
        cycles = [nx.cycle_graph(CYCLE_NODES) for _ in range(2)]
        cycles[1].nodes[0]["label"] = int(self.labels > 1)
        one, other = (self._given(cycle, (1, CYCLE_NODES - 1)) for cycle in cycles)
        with suppress(InputError):  # the cycle is larger than the probes, and may be too large
            subject.call(one)
        given = getattr(subject.network.caller, "nodes_given", 0) or CYCLE_NODES
        steps = changed_rows(subject, one, other, [given], doubled=self.labels == 1)
        # Where every row changed, the label went through a global step or filled a subgraph.
        is_cut = given < CYCLE_NODES
        states = max((int(x.sum()) // 2 for x in steps if is_cut or not x.all()), default=0)

        def splits(round: int) -> bool:
            return splits_late_pair(subject, self.late_pair(round, self.labels))

        heard = [*itertools.takewhile(splits, range(1, min(states or MAX_DEPTH, MAX_DEPTH) + 1))]
        return Depth(len(heard) or min(states, MAX_DEPTH))

    def advice(self, report: Findings, depth: Depth) -> Iterator[str]:
        if missed := report.missed:
            ends = refine(missed.examples.graphs).colors()[ends_of(missed.examples)]
            if self.ordered and (ends[0] == ends[1, ::-1]).all():
                yield (
                    "Let the decoder tell a link's source from its target, as by putting their "
                    "rows side by side: a product or a sum gives u->v the score of v->u."
                )
            elif found := [*super().advice(report, depth)]:
                yield from found
            elif (ends[:, 0] == ends[:, 1]).all():
                yield (
                    "Give the decoder the product or the sum of the two rows too. From their "
                    "difference or their angle alone, all links between like nodes look the same."
                )
            else:
                yield (
                    "Audit the encoder alone with --unit node. If it matches, the decoder loses "
                    "the difference: give an MLP both the sum and the product of the two rows."
                )
        if any(each.cannot and each.pattern == "common-neighbours" for each in report.counts):
            yield _STRUCTURE

    def notes(self) -> Iterator[str]:
        yield (
            f"A link is an {'' if self.ordered else 'un'}ordered pair of nodes that no edge "
            "joins. The test endpoints ties two links whose ends have the same 1-WL colours."
        )
        if self.directed:
            yield "Colours hear arcs in and out apart. Neighbours and distances ignore directions."
        if self.form in _FORMS:
            yield _FORMS[self.form].format("" if self.ordered else "un")


def _ranks(examples: Examples, *keys: Any) -> Ints:
    """[R]: each one's place in its graph, when they are sorted by the last key, and so on."""
    places = np.argsort(np.lexsort([*keys, examples.owners]))
    return np.asarray(places - np.searchsorted(np.sort(examples.owners), examples.owners))


def _has_no_linked_edge(graph: nx.Graph) -> bool:
    return not any(graph.has_edge(*link) for link in graph.graph["at"])


def _measures(pattern: str, links: Examples) -> list[float]:
    graphs = [nx.Graph(graph) for graph in links.to_networkx()]

    def measure(graph: nx.Graph, u: int, v: int) -> float:
        if pattern == "distance":
            return nx.shortest_path_length(graph, u).get(v, math.inf)  # type: ignore[no-any-return]
        shared = nx.common_neighbors(graph, u, v)
        if pattern == "common-neighbours":
            return len(shared)
        return math.fsum(1 / math.log(graph.degree[node]) for node in shared)

    return [measure(graphs[x], *link) for x, link in zip(links.owners, links.places, strict=True)]
