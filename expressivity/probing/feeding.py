"""A model that is fed a data set's own features, as training would feed it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from expressivity.probing.batches import at_of, evaluate
from expressivity.probing.callers.built_in import Reading
from expressivity.probing.callers.links import LinkOutput
from expressivity.probing.checks.costs import fit_calls
from expressivity.probing.checks.fidelity import check_fidelity
from expressivity.probing.domain import Domain
from expressivity.probing.examples import Examples, Ints, arc_ids, node_ids
from expressivity.probing.isolation import isolated
from expressivity.probing.loading.models import Model, Options, run_folder
from expressivity.probing.noise import Measurement
from expressivity.probing.subject import Subject
from gnn.data.alphabet import alphabets_of
from gnn.data.batch import GraphBatch
from gnn.models.calling import GraphOutput, refuse_caches
from gnn.models.factories import blaming
from gnn.models.heads import HeadedNetwork, StateReader
from gnn.models.network import GraphNetwork
from gnn.training.folders.manifest import StoredRun, named_columns
from gnn.training.folders.predictors import load_predictor
from gnn.training.prediction import Predictor
from wl.errors import InputError
from wl.features import Encoding
from wl.graphs import Graphs
from wl.inputs import EncodedGraphs, Inputs

_TRIED_FIRST, _BACKGROUND = 12, 4  # graphs
_SMALL, _NODES_PER_CALL = 200, 3072  # nodes


def _before_head(network: Any, batch: GraphBatch, *, of_graphs: bool) -> Any:
    """What the head of one of our networks reads."""
    if isinstance(network, GraphNetwork) and of_graphs:
        return network.embed(**vars(batch))
    if isinstance(network, GraphNetwork):
        return torch.cat(network.node_states(**vars(batch)), dim=1)
    if isinstance(network, StateReader):
        return torch.cat(network.states(batch), dim=1)
    return network.body(batch)


@dataclass(frozen=True)
class _OfData(Domain):
    """A row is the user's output, or what the head reads in a network of ours."""

    ends: int = 0  # the nodes that make an example: none for a graph, one, or two for a link
    ordered: bool = False

    def network(self, module: nn.Module, transform: Any, collate: Any) -> GraphOutput:
        if isinstance(module, GraphNetwork | HeadedNetwork | StateReader):
            module = Reading(module, partial(_before_head, of_graphs=not self.ends))
        if self.ends == 2:
            return LinkOutput(module, transform, collate)
        return GraphOutput(module, transform, collate=collate)

    def rows(self, network: GraphOutput, batch: GraphBatch, at: Tensor | None) -> Tensor:
        if isinstance(network, LinkOutput) and at is not None:
            return network.link_rows(batch, at, ordered=self.ordered)
        return super().rows(network, batch, at)

    def on(self, graphs: Examples) -> Examples:
        at = graphs.graphs.node_offsets[:-1, None] + np.arange(self.ends)
        return Examples(graphs.graphs, at) if self.ends else graphs


@dataclass(eq=False, kw_only=True)
class Fed(Subject[Domain]):
    """In its examples, a label id stands for one of the data's feature vectors."""

    examples: Examples  # all of the data's
    encode: Callable[[Graphs, int, int], EncodedGraphs]
    sample: Examples  # a few on which it runs
    is_trained: bool = False  # its own weights are the ones in question
    nodes_run: list[int] = field(default_factory=lambda: [0])  # in a list, which copies share
    progress: Callable[[], None] | None = None  # told of each call

    def inputs(
        self, examples: Examples, *, sort_edges: bool = True
    ) -> tuple[GraphBatch, Tensor | None]:
        self.nodes_run[0] += examples.graphs.num_nodes
        return GraphBatch.of(self.encode(examples.graphs, *self.widths)), at_of(examples)

    def rows(self, examples: Examples) -> NDArray[np.float64]:
        def forward(batch: GraphBatch, at: Tensor | None) -> Any:
            self.nodes_run[0] += len(batch.x)
            if self.progress:
                self.progress()
            return self.network(batch, at)

        return evaluate(forward, examples, *self.widths, self.nodes_per_call, self.encode)

    def takes(self, examples: Examples) -> NDArray[np.bool_]:
        return np.ones(len(examples), bool)

    @cached_property
    def background(self) -> Examples:
        return self.sample

    @cached_property
    def one_call(self) -> Examples:
        return self.sample

    def _calibration(self, *, hard: bool) -> Examples:
        return self.sample

    def surviving_rows(self, examples: Examples) -> tuple[NDArray[np.float64], dict[int, str]]:
        """The rows of the examples on which it gives finite ones, and why it failed on the rest."""
        found: dict[int, str] = {}
        rows = np.empty((len(examples), self.call(self.sample).shape[1]))
        owners, graphs = examples.owners, examples.graphs
        order = np.argsort(owners, kind="stable")
        starts = np.searchsorted(owners[order], np.arange(len(graphs) + 1))
        # Halving finds a few among many. A graph's examples share a call, so they share its fate.
        calls = np.flatnonzero(np.diff(graphs.node_offsets[:-1] // self.nodes_per_call)) + 1
        waiting = list(zip([0, *calls], [*calls, len(graphs)], strict=True))
        while waiting:
            first, end = waiting.pop()
            if not len(chosen := order[starts[first] : starts[end]]):
                continue
            try:
                if (own := self.rows(examples[chosen])).shape[1] != rows.shape[1]:
                    raise InputError("the width of the model's output varies with the graphs")
                rows[chosen], unusable = own, chosen[~np.isfinite(own).all(axis=1)]
                found |= dict.fromkeys(unusable.tolist(), "the model returned NaN or infinity")
            except InputError as error:
                if end - first > 1:
                    waiting += [(first, (first + end) // 2), ((first + end) // 2, end)]
                else:
                    found |= dict.fromkeys(chosen.tolist(), getattr(error, "reason", str(error)))
        return np.delete(rows, [*found], axis=0) if found else rows, dict(sorted(found.items()))


class Feeder:
    """Whatever names a model to `audit`, with the audit's options for calling it."""

    def __init__(self, model: Model, **options: Any) -> None:
        self.model, self.options = model, Options(**options)
        self.run: Predictor | None = None  # says what it was trained on, and how that was read
        self.set_aside: list[str] = []  # a run's columns that were no features
        if (folder := run_folder(model)) is not None:
            code = {name: options.get(name) for name in ("factory", "transform", "collate")}
            self.run = load_predictor(folder, self.options.trained, **code)
            self.set_aside = named_columns(StoredRun.read(folder).options)

    def encoding(self, graphs: Graphs, features: str) -> Encoding:
        """A run's own, or else the one that training on these graphs would use."""
        return self.run.encoding if self.run else Encoding.fit(graphs, features, edges=True)

    def rows(self, graphs: Graphs, features: str) -> Measurement:
        """Each graph's row under the model's own weights, and the rounding noise."""
        encoding = self.encoding(graphs, features)
        with self.fed(encoding, encoding.encode(graphs), drawing=False) as subject:
            return subject.measure(subject.examples)

    @contextmanager
    def fed(
        self,
        encoding: Encoding,
        encoded: EncodedGraphs,
        at: Ints | None = None,
        *,
        drawing: bool = True,
    ) -> Iterator[Fed]:
        """The model on some data, for a `with` block, after which all global state is put back.

        An audit refuses a model that gives all graphs one row. Here that is a result.

        Args:
            encoding: What the input columns stand for.
            encoded: The graphs, with those inputs.
            at: [R, 1] or [R, 2], if the examples are nodes or links.
            drawing: Whether other weights will be drawn, even if the model's own were given.

        Yields:
            The subject, under its own weights.
        """
        if self.run and (self.run.unit == "graph") != (at is None):
            units = "graphs" if at is None else "nodes or links"
            raise InputError(
                f"{self.model} was trained on {self.run.unit}s, so it embeds no {units}"
            )
        nodes, edges = encoding.widths
        edges *= self.options.edge_features != 0
        options = replace(self.options, in_features=nodes, edge_features=edges)
        examples = Examples(encoded.labelled(edges=edges > 0), at)
        domain = _OfData(ends=0 if at is None else at.shape[1], ordered=encoded.graphs.directed)
        data: dict[str, Any] = {"examples": examples, "encode": _encoder(encoded)}
        with isolated(options.seed):
            errors = []
            for alphabet in alphabets_of(encoding):
                try:
                    with blaming("preparing the model"):
                        plain = Subject.of(self.model, domain, replace(options, alphabet=alphabet))
                    network, given = plain.network, plain.given_weights
                    fixed = not drawing or next(network.parameters(), None) is None
                    parts = plain.builder, plain.domain, network, fixed, options.seed
                    subject = Fed(*parts, **data, sample=examples, is_trained=given)
                    subject.sample = _sample(subject)
                    break
                except InputError as error:
                    errors.append(error)
            else:
                raise errors[0]
            with blaming("checking the model"):
                refuse_caches(network)
                network.precision.watching = network.precision.met_float32
                subject.nodes_per_call = _NODES_PER_CALL
                fit_calls(subject)
                check_fidelity(subject)
            yield subject


def _encoder(encoded: EncodedGraphs) -> Callable[[Graphs, int, int], EncodedGraphs]:
    """Examples are cut and shuffled with their labels, so their vectors are looked up by label."""

    def by_label(inputs: Inputs) -> Callable[[NDArray[np.int32]], Inputs]:
        known, first = np.unique(inputs.labels[0], return_index=True)
        rows = first[np.searchsorted(known, np.arange(known.max(initial=-1) + 1))]
        return lambda labels: replace(inputs, codes=inputs.codes[rows.take(labels, mode="wrap")])

    nodes, arcs = by_label(encoded.nodes), encoded.arcs and by_label(encoded.arcs)
    return lambda graphs, _, edge_features: EncodedGraphs(
        graphs, nodes(node_ids(graphs)), arcs(arc_ids(graphs)) if arcs and edge_features else None
    )


def _sample(subject: Fed) -> Examples:
    """The data's smaller graphs, or ours with its labels if it has none that are small."""
    examples = subject.examples
    firsts = np.unique(examples.owners, return_index=True)[1]
    by_size = firsts[np.argsort(examples.sizes[firsts], kind="stable")]
    places = np.linspace(0.1, 1, _TRIED_FIRST) * (len(by_size) - 1)
    tried = [examples[x] for x in by_size[np.unique(places.astype(np.int64))]]
    if tried[0].sizes[0] > _SMALL:
        tried = [subject.domain.background()[1:5], *tried]
    working, errors = [], []
    for one in tried:
        try:
            if not subject.call(one).isfinite().all():
                raise InputError("the model returned NaN or infinity")
            working.append(one)
        except InputError as error:
            errors.append(error)
        if sum(map(len, working)) >= _BACKGROUND:
            break
    if not working:
        raise InputError(f"the model ran on none of the graphs that were tried first: {errors[0]}")
    return Examples.join(working)
