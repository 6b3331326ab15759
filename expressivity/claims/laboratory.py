"""Runs the real torch modules, node by node in float64, and compares them with exact colours."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import cast

import networkx as nx
import numpy as np
import torch
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from torch import Tensor

import gnn
import wl
from expressivity.claims.conditions import require
from expressivity.probing.batches import evaluate
from expressivity.probing.domain import Domain
from expressivity.probing.examples import Examples
from expressivity.probing.isolation import isolated
from expressivity.probing.loading.models import Options
from expressivity.probing.noise import EPSILON, SPLIT_MARGIN, Measurement, measure
from expressivity.probing.subject import Subject
from expressivity.search.invariance import NotInvariant
from expressivity.search.trials import trials
from gnn.aggregators import Aggregator
from gnn.data.batch import GraphBatch
from gnn.models.calling import GraphOutput
from gnn.models.heads import PairScorer
from gnn.models.network import POOLS

ROUNDS = 4
FEATURES = 8  # labels are 0..7, and each is its own one-hot column
EDGE_FEATURES = 3  # likewise for edges, where a missing label is 0
MAX_DRAWS = 16
_KEPT_DRAWS = 2
_EPS = math.sqrt(2) - 1

# Class ids: of the nodes in each layer 0..ROUNDS, and last of the graphs.
Partitions = Sequence[NDArray[np.integer]]


@dataclass(frozen=True)
class _EveryLayer(Domain):
    """An example is a node. Its row holds its state in every layer, then its graph's vector."""

    seed: int = 0

    def on(self, graphs: Examples) -> Examples:
        return graphs.each_node()

    def rows(self, network: GraphOutput, batch: GraphBatch, at: Tensor | None) -> Tensor:
        module = cast(gnn.GraphNetwork, network.module)
        states, vectors = module.node_states(**vars(batch)), module.embed(**vars(batch))
        return torch.cat([*states, vectors[batch.batch]], dim=1)[at].flatten(1)

    def background(self) -> Examples:
        return self.calibration()[:8]

    def calibration(self, *, hard: bool = False) -> Examples:
        """Varied enough that no unit is nearly constant: rescaling one would amplify rounding."""
        rng = np.random.default_rng(self.seed)
        probes = []
        for labels, edges in itertools.product((3, 2, 1), (10, 7, 14)):
            graph = nx.gnm_random_graph(8, edges, seed=rng)
            nx.set_node_attributes(graph, {v: v % labels for v in graph}, "label")
            nx.set_edge_attributes(graph, {e: sum(e) % labels for e in graph.edges}, "label")
            probes.append(graph)
        return Examples.of(probes).each_node()


@dataclass(eq=False)
class Laboratory:
    """The parts under test, and their weight draws. Tests swap in broken parts."""

    seed: int = 0
    build: Callable[..., gnn.GraphNetwork] = gnn.build
    refine: Callable[..., wl.Refinement] = wl.refine
    tests: Mapping[str, wl.ExactTest] = field(default_factory=lambda: wl.EXACT_TESTS)
    link_tests: Mapping[str, wl.LinkTest] = field(default_factory=lambda: wl.LINK_TESTS)
    decoder: Callable[[int, int, int], torch.nn.Module] = PairScorer
    aggregators: Mapping[str, type[Aggregator]] = field(default_factory=POOLS.copy)
    _subjects: dict[tuple[str, int], Subject[Domain]] = field(default_factory=dict, init=False)

    def colours(
        self, graphs: Sequence[nx.Graph], rule: str = "1-wl", **options: bool
    ) -> Partitions:
        """What `rule` ties. The options go to `refine`."""
        refinement = self.refine(encoded(graphs), ROUNDS, rule, **options)
        return [*map(refinement.colors, range(ROUNDS + 1)), refinement.classes(ROUNDS)]

    def first_split(self, pair: Sequence[nx.Graph], rule: str = "1-wl") -> int | None:
        """The first round, up to ROUNDS, in which `rule` splits the two graphs."""
        refinement = self.refine(encoded(pair), ROUNDS, rule)
        return next((k for k in range(ROUNDS + 1) if np.ptp(refinement.classes(k))), None)

    def require_bounded(self, model: str, graphs: Sequence[nx.Graph], by: Partitions) -> None:
        """The model splits nothing that is tied in `by`, in any layer or in its readout."""
        self._shown_splits(model, next(self._measurements(model, graphs)), graphs, by)

    def require_matches(self, model: str, graphs: Sequence[nx.Graph], exact: Partitions) -> None:
        """No weight draw splits what `exact` ties, and some draw splits each other pair."""
        missing = [~together(classes) for classes in exact]
        for measured in self._measurements(model, graphs):
            shown = self._shown_splits(model, measured, graphs, exact)
            missing = [pairs & ~split for pairs, split in zip(missing, shown, strict=True)]
            if not any(pairs.any() for pairs in missing):
                return
        raise AssertionError(f"{model} ties {_name_first(missing, graphs)} in {MAX_DRAWS} draws")

    def network(self, model: str, draw: int = 0) -> gnn.GraphNetwork:
        """The model with standardised random weights, in evaluation mode."""
        return cast(gnn.GraphNetwork, self._subject(model, draw).network.network.module)

    def _subject(self, model: str, draw: int) -> Subject[Domain]:
        """One for each draw that is kept, and one for all the others."""

        def factory(width: int) -> gnn.GraphNetwork:
            network = self.build(model, width, 2, rounds=ROUNDS, edge_features=EDGE_FEATURES)
            for name, parameter in network.named_parameters():
                if name.endswith(".eps"):
                    parameter.requires_grad_(False).fill_(_EPS)
            return network

        if (model, draw) not in self._subjects:
            edges = EDGE_FEATURES * gnn.MODELS[model].edge_features
            options = Options(in_features=FEATURES, edge_features=edges, seed=self.seed)
            with isolated(self.seed):
                subject = Subject.of(factory, _EveryLayer(seed=self.seed), options)
                subject.draw_numbered(4 * draw)  # of the kind that keeps all gains positive
            self._subjects[model, draw] = subject
        return self._subjects[model, draw]

    def _measurements(self, model: str, graphs: Sequence[nx.Graph]) -> Iterator[Measurement]:
        nodes = Examples(encoded(graphs)).each_node()
        for draw in range(_KEPT_DRAWS):
            yield self._subject(model, draw).measure(nodes)
        # These put the kinks of the ReLUs among the states of the very nodes in question.
        later = range(4 * _KEPT_DRAWS, 4 * MAX_DRAWS, 4)
        try:
            yield from trials(self._subject(model, _KEPT_DRAWS), nodes, later)
        except NotInvariant as fault:
            raise AssertionError(f"{model} depends on the {fault.cause}") from None

    def _shown_splits(
        self, model: str, measured: Measurement, graphs: Sequence[nx.Graph], by: Partitions
    ) -> list[NDArray[np.bool_]]:
        """For each layer and the readout, which pairs the network splits; none that `by` ties."""
        *firsts, nodes = np.cumsum([0, *map(len, graphs)])
        starts = FEATURES + self.network(model).hidden * np.arange(ROUNDS + 1)
        *layers, readout = np.split(measured.vectors[:nodes], starts, axis=1)
        shown = [split_rows(model, measured, rows) for rows in (*layers, readout[firsts])]
        wrong = [split & together(classes) for split, classes in zip(shown, by, strict=True)]
        if any(pairs.any() for pairs in wrong):
            raise AssertionError(f"{model} splits {_name_first(wrong, graphs)}")
        return shown

    def aggregator_splits(self, name: str, stars: Sequence[nx.Graph], f: Tensor) -> bool:
        """Whether aggregating `f[label]` over their leaves tells two stars' centres apart."""
        aggregator = self.aggregators[name]()

        def forward(batch: GraphBatch) -> Tensor:
            rows: Tensor = aggregator(batch.x @ f, batch.edge_index)
            return rows

        measured = measure_nodes(forward, encoded(stars), len(f))
        return bool(measured.splits(0, len(stars[0])))


def split_rows(name: str, measured: Measurement, rows: NDArray[np.float64]) -> NDArray[np.bool_]:
    """[R, R]: which of these rows of a measurement are further apart than rounding can put them."""
    # Otherwise a leak of the node numbers would pass for noise, and hide every split.
    rounding = EPSILON * measured.size
    require(measured.noise <= SPLIT_MARGIN * rounding, f"{name} depends on the node order")
    return np.asarray(cdist(rows, rows, "chebyshev") > SPLIT_MARGIN * measured.noise)


def measure_nodes(
    forward: Callable[[GraphBatch], Tensor], graphs: wl.Graphs, width: int, shuffles: int = 2
) -> Measurement:
    """Of a function that gives a row for each node, from one-hot labels of this width."""

    def rows(nodes: Examples) -> NDArray[np.float64]:
        return evaluate(lambda batch, at: forward(batch)[at].flatten(1), nodes, width)

    return measure(rows, Examples(graphs).each_node(), shuffles)


def models_of(*rules: str) -> list[str]:
    return [name for name, spec in gnn.MODELS.items() if spec.rule in rules]


def encoded(graphs: Iterable[nx.Graph]) -> wl.Graphs:
    """The graphs with label i as id i, so that a label has one input column in every case."""
    graphs = list(graphs)
    labels = [label for graph in graphs for _, label in graph.nodes(data="label")]
    labelled = any(nx.get_edge_attributes(graph, "label") for graph in graphs)
    if labelled:
        graphs = [graph.copy() for graph in graphs]
        for graph in graphs:
            nx.set_edge_attributes(graph, nx.get_edge_attributes(graph, "label", 0), "label")
    plain = wl.as_graphs(graphs, edge_attr="label" if labelled else None)
    return plain.with_node_labels(np.array(labels), tuple(range(FEATURES)))


def same_partition(first: Iterable[object], second: Iterable[object]) -> bool:
    pairs = set(zip(first, second, strict=True))
    return len(pairs) == len({a for a, _ in pairs}) == len({b for _, b in pairs})


def together(classes: NDArray[np.integer]) -> NDArray[np.bool_]:
    return np.asarray(classes[:, None] == classes)


def _name_first(pairs: Sequence[NDArray[np.bool_]], graphs: Sequence[nx.Graph]) -> str:
    layer = next(layer for layer, marked in enumerate(pairs) if marked.any())
    first, second = np.argwhere(pairs[layer])[0]
    if layer > ROUNDS:
        return f"graphs {first} and {second} in its readout"
    nodes = [f"node {v} of graph {number}" for number, graph in enumerate(graphs) for v in graph]
    return f"{nodes[first]} and {nodes[second]} in layer {layer}"
