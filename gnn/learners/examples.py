"""What gets a target: a whole graph or a node. Each kind brings its head, engine and ties."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.sparse import csr_array
from torch import nn

import wl
from gnn.engines import Engine, make_engine
from gnn.engines.autograd import WholeGraphEngine
from gnn.engines.choice import usable_device
from gnn.models import GraphNetwork
from gnn.models.heads import Body, HeadedNetwork, StateReader
from gnn.objectives.objective import Objective
from wl.errors import InputError
from wl.graphs import Graphs
from wl.inputs import EncodedGraphs, Ints, by_first_occurrence


def node_colours(graphs: Graphs, test: str, rounds: int) -> list[Ints]:
    refinement = wl.refine(graphs, rounds, test, incoming_only=True)
    return [refinement.colors(depth).astype(np.int64) for depth in range(rounds + 1)]


@dataclass(frozen=True)
class WholeGraphs:
    unit: ClassVar[str] = "graph"
    halving_epochs: ClassVar[float] = 50  # how often the learning rate halves
    positions = None

    def network(self, body: Body, encoded: EncodedGraphs, outputs: int) -> nn.Module:
        """`body` with whatever it lacks to give each example `outputs` scores."""
        return body if isinstance(body, GraphNetwork) else HeadedNetwork(body, encoded, outputs)

    def engine(
        self, network: nn.Module, encoded: EncodedGraphs, kind: str, device: str, goal: Objective
    ) -> Engine:
        return make_engine(network, encoded, kind, device, goal)

    def ties(self, graphs: Graphs, test: str, rounds: int, readout: str) -> Ints | None:
        """Numbers that are equal where `test` ties examples; None if it cannot take the graphs."""
        exact = wl.EXACT_TESTS[test]
        if not exact.fits(graphs):
            return None
        return exact.classes(graphs, rounds, readout, incoming_only=True)

    def histograms(self, refinement: wl.Refinement, depth: int) -> csr_array:
        """[examples, colours]: the nodes of each colour in each example."""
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
        return self._own(by_first_occurrence(by_round)[0])

    def histograms(self, refinement: wl.Refinement, depth: int) -> csr_array:
        colours = refinement.colors(depth)
        own = self._own(colours)
        entries = np.ones(len(own), dtype=np.int64), own, np.arange(len(own) + 1)
        return csr_array(entries, shape=(len(own), colours.max() + 1))

    def _own(self, by_node: NDArray[Any]) -> NDArray[Any]:
        return by_node if self.positions is None else by_node[self.positions]

    def _head(self, width: int, outputs: int) -> nn.Module:
        return nn.Linear(width, outputs)

    def _nodes(self, examples: Ints, random: np.random.Generator | None) -> Ints:
        return examples if self.positions is None else self.positions[examples]


Examples = WholeGraphs | Nodes
