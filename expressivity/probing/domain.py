"""What a model is tried on: what an example is, how it is called on one, what must not matter."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import networkx as nx
import numpy as np
from torch import Tensor, nn

from expressivity.probing import shrinking
from expressivity.probing.examples import Edge, Examples, Ints, as_lists, from_arcs, from_lists
from gnn.data.alphabet import Alphabet
from gnn.data.batch import GraphBatch
from gnn.models.calling import GraphOutput

MAX_LABELS = 3
_REORDERINGS = 4
_TINY_NODES = 5


@dataclass(frozen=True)
class Domain:
    """As it stands, an example is an undirected graph. Override what differs."""

    labels: int = 1  # how many the probes use
    edge_labels: int = 1
    transforms_whole_graphs: bool = True  # so a graph can be tried on the transform alone

    unit: ClassVar[str] = "graph"

    @property
    def directed(self) -> bool:
        return False

    # Calling the model. These are used before the labels are known.

    def network(self, module: nn.Module, transform: Any, collate: Any) -> GraphOutput:
        """What calls the user's module."""
        return GraphOutput(module, transform, collate=collate)

    def rows(self, network: GraphOutput, batch: GraphBatch, at: Tensor | None) -> Tensor:
        """[R, D]: a row for each graph, or else for each row of nodes in `at` [R, k]."""
        if at is not None:
            return network.node_rows(batch)[at].flatten(1)
        rows: Tensor = network(batch)
        return rows

    def fitted(self, alphabet: Alphabet) -> Self:
        """With as many labels as the model can be given."""
        edge_labels = min(max(alphabet.edge_labels, 1), MAX_LABELS)
        return replace(self, labels=min(alphabet.labels, MAX_LABELS), edge_labels=edge_labels)

    def called_by(self, caller: GraphOutput) -> Self:
        """With what a call that worked has shown about the model."""
        return self

    # Examples to try it on.

    def on(self, graphs: Examples) -> Examples:
        """The examples that lie in some whole, undirected graphs."""
        return graphs

    def background(self) -> Examples:
        """Varied examples, smallest first. The later ones are for a transform that needs size."""
        shapes = [nx.path_graph(2), nx.bull_graph(), nx.diamond_graph(), nx.star_graph(3)]
        shapes += [nx.lollipop_graph(3, tail) for tail in (7, 13, 19, 30, 33)]
        listed = (
            (
                [(node * (node + 1) // 2 + shift) % self.labels for node in shape],
                [(u, v, (u + v + shift) % self.edge_labels) for u, v in shape.edges],
            )
            for shift, shape in enumerate(shapes)
        )
        return self.on(Examples(from_lists(listed)))

    def small(self) -> Examples:
        """The examples among which the smallest witness is sought, smallest first."""
        return self.background()

    def calibration(self, *, hard: bool = False) -> Examples:
        """Those on which the numbered draws are standardised; `hard` for the tests above."""
        return self.background()

    def blank(self, examples: Examples) -> Examples:
        """The same examples with no edges, and with their labels all alike."""
        graphs, no_arcs = examples.graphs, np.zeros((2, 0), np.int64)
        bare = from_arcs(graphs.sizes, no_arcs, np.zeros(graphs.num_nodes), [], graphs.directed)
        return Examples(bare, examples.at)

    def comparable(self, examples: Examples) -> Ints:
        """[R]: two examples make a pair only if they have the same number here."""
        return examples.sizes

    # Changes that must not matter.

    def shuffled(self, examples: Examples, rng: np.random.Generator) -> tuple[Examples, Ints]:
        """All such changes at once, and where each example went. They set the noise floor."""
        return examples.shuffled(rng)

    def rewritings(self, one: Examples, rng: np.random.Generator) -> Iterator[tuple[str, Examples]]:
        """One example written down in other ways, each with the name of what changed.

        Edge order comes first, since renumbering the nodes reorders the edges too.
        """
        labels, edges = as_lists(one.graphs)

        def orders(keys: Sequence[int]) -> Iterator[list[int]]:
            """Sorting puts a rare label at either end, where a model that truncates loses it."""
            ascending = np.argsort(keys, kind="stable").tolist()
            yield from (ascending, ascending[::-1])
            tries = _REORDERINGS * (3 if len(labels) <= _TINY_NODES else 1)
            yield from (rng.permutation(len(keys)).tolist() for _ in range(tries))

        for order in orders([labels[u] + labels[v] + kind for u, v, kind in edges]):
            graph = from_lists([(labels, [edges[i] for i in order])], one.graphs.directed)
            yield "edge order", Examples(graph, one.at)
        for order in orders(labels):
            yield "node order", renumbered(one, np.argsort(order))

    # Shrinking.

    def steps(self, graph: nx.Graph) -> Iterator[nx.Graph]:
        """All that one step makes smaller of a graph from `Examples.to_networkx`."""
        return shrinking.steps(graph)

    def bites(self, graph: nx.Graph) -> Iterator[nx.Graph]:
        """The same in steps of any size, the largest first."""
        return shrinking.bites(graph, self.labels)


def renumbered(one: Examples, numbers: Ints) -> Examples:
    """The examples of one graph, in which node v is now called `numbers[v]`."""
    labels, edges = as_lists(one.graphs)
    directed, new = one.graphs.directed, numbers.tolist()
    moved: list[Edge] = [(new[u], new[v], kind) for u, v, kind in edges]
    if not directed:
        moved = [(min(u, v), max(u, v), kind) for u, v, kind in moved]
    graph = from_lists([([labels[node] for node in np.argsort(numbers)], sorted(moved))], directed)
    return Examples(graph, None if one.at is None else numbers[one.at])
