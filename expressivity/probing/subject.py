"""The user's model: our float64 build of it, its draws of weights, and the examples it takes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from expressivity.probing.batches import NODES_PER_CALL, at_of, evaluate, one_hot_batch
from expressivity.probing.callers.built_in import Reading
from expressivity.probing.domain import Domain
from expressivity.probing.examples import Examples
from expressivity.probing.harness import Harness
from expressivity.probing.loading.models import Builder, Model, Options, load_model
from expressivity.probing.noise import Measurement, measure
from expressivity.probing.weights import move_weights, standardise
from expressivity.probing.wording import describe
from gnn.data.batch import GraphBatch
from gnn.models.network import GraphNetwork
from wl.errors import InputError

_Domain = TypeVar("_Domain", bound=Domain, covariant=True)

OWN = -1  # the number of the draw that is the model's own weights
HARD_DRAWS = range(100, 104)  # standardised on the pairs of the tests above the reference
_FIRST_KEPT = 200
_BACKGROUND = 4  # graphs
# What a model needs after a change of weights, to drop what it kept of the former ones: to pass
# through training mode, to be called in it, or to be built anew.
REFRESHES = ("modes", "call", "build")


@dataclass(eq=False)
class Subject(Generic[_Domain]):
    """Make and use one inside `isolated`. `search.trials.checked` gives one that can be trusted.

    >>> import networkx as nx
    >>> from expressivity.probing.isolation import isolated
    >>> shapes = [nx.cycle_graph(6), nx.circulant_graph(6, [2]), nx.path_graph(6)]
    >>> with isolated(0):
    ...     subject = Subject.of("gin-0", Domain())
    ...     subject.draw(examples := Examples.of(shapes), 0)
    ...     subject.measure(examples).splits(0, [1, 2]).tolist()
    [False, True]
    """

    builder: Builder
    domain: _Domain
    network: Harness
    given_weights: bool
    seed: int
    usual: int = 0  # a numbered draw under which the model is known to behave
    numbered_draw: int | None = None  # the present weights, if they are such a draw
    rounding: float = 0  # noise, as a share of the outputs' size, that was traced to rounding
    refreshes: str = "modes"
    dtype_matters: bool = False  # in its own dtype it gives other outputs, beyond rounding
    moving: tuple[str, ...] = ()  # the buffers that training changes
    # The draws that training found, each with the pairs that it was trained to split.
    trained: dict[int, Examples] = field(default_factory=dict)
    nodes_per_call: int = NODES_PER_CALL
    memo: dict[Any, Any] = field(default_factory=dict)  # for what others work out about it
    last_examples: Examples | None = None
    rejected: dict[bytes, tuple[Examples, str]] = field(default_factory=dict)  # by the transform
    skipped: list[tuple[int, str]] = field(default_factory=list)  # from how many nodes, and why
    _accepted: set[bytes] = field(default_factory=set)
    _numbered: dict[int, dict[str, Tensor]] = field(default_factory=dict)

    @staticmethod
    def of(model: Model, domain: _Domain, options: Options | None = None) -> "Subject[_Domain]":  # type: ignore[misc]
        """Load a model, with the domain's labels fitted to its inputs."""
        builder = load_model(model, domain, options := options or Options())
        network = builder.build()
        domain = domain.fitted(network.alphabet)
        if builder.settled is not None:
            domain = domain.called_by(builder.settled)
        return Subject(builder, domain, network, builder.given_weights, options.seed)

    @property
    def name(self) -> str:
        return self.builder.name

    @property
    def widths(self) -> tuple[int, int]:
        """How many node labels and edge labels it can be given."""
        return self.network.alphabet.labels, self.network.alphabet.edge_labels

    @property
    def built_in(self) -> GraphNetwork | None:
        """The module, if it is one of our own networks of layers."""
        module = self.network.network.module
        module = module.network if isinstance(module, Reading) else module
        return module if isinstance(module, GraphNetwork) else None

    @property
    def reads_edges(self) -> bool:
        """Whether it has a way to take edge features."""
        built_without = self.built_in is not None and not self.built_in.edge_features
        return self.network.network.takes_edge_features and not built_without

    # Rows.

    def inputs(
        self, examples: Examples, *, sort_edges: bool = True
    ) -> tuple[GraphBatch, Tensor | None]:
        """The arguments of one call of `network`."""
        self.last_examples = examples
        return one_hot_batch(examples.graphs, *self.widths, sort_edges=sort_edges), at_of(examples)

    def call(
        self, examples: Examples, build: Harness | None = None, *, sort_edges: bool = True
    ) -> Tensor:
        """[R, D], from a single call of the network, or of another `build` of the model."""
        network = self.network if build is None else build
        with torch.no_grad():
            rows: Tensor = network(*self.inputs(examples, sort_edges=sort_edges))
        return rows

    def rows(self, examples: Examples) -> NDArray[np.float64]:
        """[R, D], under the present weights, for any number of examples."""
        self.last_examples = examples
        return evaluate(self.network, examples, *self.widths, self.nodes_per_call)

    def measure(
        self, examples: Examples, shuffles: int = 1, seed: Sequence[int] = ()
    ) -> Measurement:
        """The rows, and how far they move under changes that must not matter."""
        return measure(self.rows, examples, shuffles, [self.seed, *seed], self.domain.shuffled)

    # Weights.

    @cached_property
    def own(self) -> dict[str, Tensor]:
        """Its weights as they came, once a call has made those that are made late."""
        self.call(self.background)
        return self.network.values()

    def draw(self, examples: Examples, number: int, *seed: int) -> None:
        """Draw weights that are standardised on `examples`. Given weights stay."""
        if self.given_weights:
            return
        own, self.numbered_draw = self.own, None
        rng = np.random.default_rng([self.seed, number, *seed])
        if move_weights(self.network, own, self.moving, number, rng):
            self.refresh()
            standardise(self.network, lambda: self.call(examples), rng)
        self.refresh()

    def draw_numbered(self, number: int) -> None:
        """Take the weights that `replay(..., draw=number)` takes."""
        if number != self.numbered_draw and not self.given_weights:
            if number == OWN or number in self._numbered:
                self.take(self.own if number == OWN else self._numbered[number])
            else:
                self.draw(self._calibration(hard=number in HARD_DRAWS), number)
                self._numbered[number] = self.network.values()
        self.numbered_draw = number

    def keep(self, values: dict[str, Tensor]) -> int:
        """Take some weights, and give them a number."""
        self._numbered[number := _FIRST_KEPT + len(self._numbered)] = values
        self.draw_numbered(number)
        return number

    def draws(self, wanted: int) -> list[int]:
        """So many numbered draws, with its own weights and any that training found."""
        if self.given_weights:
            return [0]
        return list(dict.fromkeys([self.usual, OWN, *range(wanted), *self.trained]))

    def take(self, values: dict[str, Tensor]) -> None:
        self.network.write(values)
        self.refresh()

    def fill(self, build: Harness, values: dict[str, Tensor]) -> None:
        """Write weights to a new build of the model."""
        if build.tensors().keys() != values.keys():  # some are made by the first call
            self.call(self.background, build)
        build.write(values)

    def refresh(self) -> None:
        """Call this after any change of the weights."""
        if self.refreshes == "build":
            values, self.network = self.network.values(), self.builder.build()
            self.fill(self.network, values)
        if self.refreshes != "modes":
            self.network.refresh(*self.inputs(self.background))
        elif not self.given_weights:
            self.network.refresh()

    def _calibration(self, *, hard: bool) -> Examples:
        sample = self.admitted(self.domain.calibration(hard=hard))
        if self.nodes_per_call < NODES_PER_CALL:
            sample = sample[sample.owners % 3 == 0]
        return sample + self.background

    # The examples that it takes.

    @cached_property
    def background(self) -> Examples:
        """A few varied examples to go beside a pair, so that outputs and noise keep their scale."""
        if not len(taken := self.admitted(self.domain.background())):
            smallest, reason = next(iter(self.rejected.values()))
            raise InputError(
                f"no probe could be transformed. On the smallest, {describe(smallest)}, "
                f"{reason}. If it needs your own features, give --example"
            )
        return taken[taken.owners < _BACKGROUND]

    @cached_property
    def first_sample(self) -> Examples:
        """Enough to show most faults at once, on a graph that is easy to read."""
        small = self.domain.small()
        return self.admitted(small[small.sizes <= 3]) + self._calibration(hard=False)

    @cached_property
    def one_call(self) -> Examples:
        """A part of `first_sample` that any model can take at once."""
        owners = (sample := self.first_sample).owners
        return sample[(owners % 6 == 0) & (sample.sizes < 12)] + self.background

    def admitted(self, examples: Examples) -> Examples:
        """Those that the transform takes."""
        return examples if (taken := self.takes(examples)).all() else examples[taken]

    def takes(self, examples: Examples) -> NDArray[np.bool_]:
        """[R]: whether the transform takes each."""
        if self.network.collator.transform is None or not self.domain.transforms_whole_graphs:
            return np.ones(len(examples), bool)
        for index, key in enumerate(keys := examples.graph_keys):
            if key not in self._accepted and key not in self.rejected:
                self._try_transform(key, Examples(examples.graphs[index]))
        return np.array([key in self._accepted for key in keys], bool)[examples.owners]

    def skip(self, examples: Examples, error: InputError) -> None:
        """Note that some large probes could not be tried."""
        self.skipped.append((int(examples.sizes[0]), str(error)))

    def _try_transform(self, key: bytes, graph: Examples) -> None:
        try:
            columns = self._columns(graph)
            # Asked for eight eigenvectors of a triangle, a transform may return two.
            if any(columns.get(name, width) < width for name, width in self._usual_columns.items()):
                raise InputError("the transform gave fewer columns than on larger graphs")
        except InputError as error:
            self.rejected[key] = graph, str(error)
        else:
            self._accepted.add(key)

    def _columns(self, graph: Examples) -> dict[str, int]:
        data = self.network.transformed(one_hot_batch(graph.graphs, *self.widths))
        dense = {k: v for k, v in data.items() if getattr(v, "layout", None) is torch.strided}
        if not all(each.isfinite().all() for each in dense.values()):
            raise InputError("the transform gave NaN or infinity")
        return {k: v.shape[1] for k, v in dense.items() if v.ndim == 2 and "index" not in k}

    @cached_property
    def _usual_columns(self) -> dict[str, int]:
        """The widths that do not grow with the graph."""
        try:
            one, other = map(self._columns, Examples(self.domain.background().graphs[-2:]))
        except InputError:
            return {}
        return dict(one.items() & other.items())
