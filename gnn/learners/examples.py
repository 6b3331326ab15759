"""What gets a target: a whole graph, a node, or a pair of nodes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import nn

import wl
from gnn.engines import Engine, make_engine
from gnn.engines.choice import usable_device
from gnn.engines.whole_graph import WholeGraphEngine
from gnn.models import GraphNetwork
from gnn.models.heads import Body, HeadedNetwork, PairScorer, StateReader
from gnn.objectives.objective import Objective
from wl.errors import InputError
from wl.graphs import Graphs
from wl.inputs import EncodedGraphs, Ints


def node_colours(graphs: Graphs, test: str, rounds: int) -> list[Ints]:
    refinement = wl.refine(graphs, rounds, test, incoming_only=True)
    return [refinement.colors(depth).astype(np.int64) for depth in range(rounds + 1)]


class Examples(Protocol):
    unit: ClassVar[str]
    halving_epochs: ClassVar[float]  # how often the learning rate halves

    @property
    def positions(self) -> Ints | None:
        """Which graphs or nodes the examples are, unless they are all of them."""

    def network(self, body: Body, encoded: EncodedGraphs, outputs: int) -> nn.Module:
        """`body` with whatever it lacks to give each example `outputs` scores."""

    def engine(
        self, network: nn.Module, encoded: EncodedGraphs, kind: str, device: str, goal: Objective
    ) -> Engine: ...

    def ties(self, graphs: Graphs, test: str, rounds: int, readout: str) -> Ints | None:
        """Numbers that are equal where `test` ties examples; None if it cannot take the graphs."""

    def histograms(self, refinement: wl.Refinement, depth: int) -> csr_array:
        """[examples, colours]: the nodes of each colour in each example."""


@dataclass(frozen=True)
class WholeGraphs:
    unit: ClassVar[str] = "graph"
    halving_epochs: ClassVar[float] = 50
    positions = None

    def network(self, body: Body, encoded: EncodedGraphs, outputs: int) -> nn.Module:
        return body if isinstance(body, GraphNetwork) else HeadedNetwork(body, encoded, outputs)

    def engine(
        self, network: nn.Module, encoded: EncodedGraphs, kind: str, device: str, goal: Objective
    ) -> Engine:
        return make_engine(network, encoded, kind, device, goal)

    def ties(self, graphs: Graphs, test: str, rounds: int, readout: str) -> Ints | None:
        exact = wl.EXACT_TESTS[test]
        if not exact.fits(graphs):
            return None
        return exact.classes(graphs, rounds, readout, incoming_only=True)

    def histograms(self, refinement: wl.Refinement, depth: int) -> csr_array:
        return refinement.histograms(depth)


@dataclass(frozen=True, eq=False)
class Nodes:
    """Every step passes messages over the whole graph."""

    unit: ClassVar[str] = "node"
    halving_epochs: ClassVar[float] = np.inf

    positions: Ints | None = None  # by default every node is an example
    dtype: torch.dtype = torch.float32

    def network(self, body: Body, encoded: EncodedGraphs, outputs: int) -> nn.Module:
        return StateReader(body, encoded, lambda width: self._head(width, outputs), self.dtype)

    def engine(
        self, network: nn.Module, encoded: EncodedGraphs, kind: str, device: str, goal: Objective
    ) -> Engine:
        if kind == "compiled":
            raise InputError("the compiled engine scores only whole graphs; use the engine 'auto'")
        return WholeGraphEngine(network, encoded, goal, usable_device(device), self._nodes)

    def ties(self, graphs: Graphs, test: str, rounds: int, readout: str) -> Ints | None:
        by_round = np.stack(node_colours(graphs, test, rounds), axis=1)
        colours = np.unique(by_round, axis=0, return_inverse=True)[1].ravel()
        ends = colours if self.positions is None else colours[self.positions]
        unordered = np.sort(ends.reshape(len(ends), -1), axis=1)
        return np.unique(unordered, axis=0, return_inverse=True)[1].ravel()

    def histograms(self, refinement: wl.Refinement, depth: int) -> csr_array:
        colours = refinement.colors(depth)
        own = colours if self.positions is None else colours[self.positions]
        entries = np.ones(len(own), dtype=np.int64), own, np.arange(len(own) + 1)
        return csr_array(entries, shape=(len(own), colours.max() + 1))

    def _head(self, width: int, outputs: int) -> nn.Module:
        return nn.Linear(width, outputs)

    def _nodes(self, examples: Ints, random: np.random.Generator | None) -> Ints:
        return examples if self.positions is None else self.positions[examples]


@dataclass(frozen=True, eq=False, kw_only=True)
class Links(Nodes):
    """`positions` [examples, 2] holds the two ends, in either order."""

    unit: ClassVar[str] = "link"

    hidden: int
    common_neighbours: bool = False
    # Given the examples of a training step and their ends, it may put other ends in their place.
    redraw: Callable[[Ints, Ints, np.random.Generator], Ints] | None = None

    def _head(self, width: int, outputs: int) -> nn.Module:
        return PairScorer(width, self.hidden, outputs, common_neighbours=self.common_neighbours)

    def _nodes(self, examples: Ints, random: np.random.Generator | None) -> Ints:
        ends = super()._nodes(examples, random)
        return self.redraw(examples, ends, random) if self.redraw and random else ends
