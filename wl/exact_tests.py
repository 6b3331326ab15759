"""Every exact test by name, and the classes into which it sorts graphs."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from types import MappingProxyType

import numpy as np
from numpy.typing import NDArray

from wl.conversion import GraphsLike, as_graphs
from wl.errors import InputError, require_choice
from wl.graphs import Graphs
from wl.higher_order import folklore, local
from wl.higher_order.cells import Cells
from wl.higher_order.colouring import Colouring
from wl.higher_order.progress import Progress
from wl.higher_order.rounds import Batch
from wl.higher_order.rules import TupleRule
from wl.higher_order.sorting import first_alike, tuple_classes
from wl.refinement import READOUTS, RULES, Rule, refine
from wl.refinement.rules import checked_rounds

_BYTES_PER_TUPLE = 64


@dataclass(frozen=True)
class ExactTest:
    """A test of graph isomorphism, such as 1-WL. `EXACT_TESTS` holds them all by name.

    Attributes:
        name: Its key in `EXACT_TESTS`.

    >>> test = EXACT_TESTS["2-fwl"]
    >>> test.arity, test.max_nodes, "1-wl" in test.refines
    (2, 2048, True)
    """

    name: str
    _method: Rule | TupleRule
    _above: tuple[str, ...] = ()

    @property
    def rule(self) -> Rule | None:
        """How a node pools its neighbours, for the tests that `refine` runs."""
        return self._method if isinstance(self._method, Rule) else None

    @property
    def description(self) -> str:
        """One sentence on how a round recolours."""
        return self._method.description

    @property
    def arity(self) -> int:
        """How many nodes share a colour: it colours nodes (1), pairs (2) or triples (3)."""
        return 1 if isinstance(self._method, Rule) else self._method.k

    @property
    def max_nodes(self) -> int | None:
        """The most nodes that one graph may have, or None for no limit."""
        return None if isinstance(self._method, Rule) else self._method.max_nodes

    @property
    def until_stable(self) -> bool:
        """Whether colours only split, so that it needs no number of rounds."""
        return not (self.rule and self.rule.merged)

    @cached_property
    def refines(self) -> frozenset[str]:
        """The other tests whose every split it makes too, given rounds enough and sum readout."""
        return frozenset(self._above).union(*(EXACT_TESTS[name].refines for name in self._above))

    def fits(self, graphs: Graphs) -> bool:
        """Check graphs against `max_nodes`.

        Args:
            graphs: The collection to check.

        Returns:
            Whether every graph is within the limit.
        """
        return self.max_nodes is None or bool(graphs.sizes.max(initial=0) <= self.max_nodes)

    def require_fit(self, graphs: Graphs) -> None:
        """Raise `InputError` if a graph is past `max_nodes`, before anything is allocated.

        Args:
            graphs: The collection to check.
        """
        if not self.fits(graphs):
            nodes = int(graphs.sizes.max())
            needed = 2 * _BYTES_PER_TUPLE * nodes ** max(self.arity, 2)
            raise InputError(
                f"{self.name} takes graphs of at most {self.max_nodes:,} nodes; comparing two of "
                f"{nodes:,} would need about {needed / 1e9:,.1f} GB of memory"
            )

    def classes(
        self,
        graphs: Graphs,
        rounds: int | None = None,
        readout: str = "sum",
        *,
        incoming_only: bool = False,
    ) -> NDArray[np.int64]:
        """Sort graphs into the classes that this test ties.

        Args:
            graphs, rounds, readout: As in `wl.classes`.
            incoming_only: As there. A test with no `rule` sees arcs both ways regardless.

        Returns:
            A class number for each graph.
        """
        if isinstance(self._method, Rule):
            refinement = refine(graphs, rounds, self.name, incoming_only=incoming_only)
            return refinement.classes(readout=readout)
        self.require_fit(graphs)
        # What 1-WL splits, these split as early, at n times the cost or more.
        coarse = refine(graphs, rounds).classes(readout=readout)
        leaders = first_alike(np.arange(len(graphs)), coarse)
        if len(tied := np.flatnonzero(np.bincount(coarse)[coarse] > 1)):
            found = tuple_classes(self._method, graphs[tied], rounds, readout, Progress(self.name))
            leaders[tied] = tied[found]
        return np.unique(leaders, return_inverse=True)[1]

    def colourings(
        self, graphs: Graphs, rounds: int | None = None, *, incoming_only: bool = False
    ) -> Iterator[Colouring]:
        """Run the test on all the graphs together, round by round.

        Args:
            graphs, rounds, incoming_only: As in `classes`.

        Returns:
            From round 0 on, a record with each node's or tuple's `colors`, and their `count`.

        >>> import networkx as nx
        >>> [each.count for each in EXACT_TESTS["2-fwl"].colourings(as_graphs(nx.cycle_graph(6)))]
        [3, 4]
        """
        if isinstance(self._method, Rule):
            nodes = refine(graphs, rounds, self.name, incoming_only=incoming_only)
            return (
                Colouring(1, r, graphs.sizes, nodes.colors(r).astype(np.int64), nodes.num_colors(r))
                for r in range(nodes.last_change + 1)
            )
        self.require_fit(graphs)
        batch = Batch(self._method, Cells.of(graphs), np.arange(len(graphs)), Progress(self.name))
        return batch.colourings(None if rounds is None else checked_rounds(rounds))


EXACT_TESTS: Mapping[str, ExactTest] = MappingProxyType(
    {
        test.name: test
        for test in (  # each after those that it refines
            ExactTest("max-merged", RULES["max-merged"]),
            ExactTest("mean-merged", RULES["mean-merged"], ("max-merged",)),
            ExactTest("sum-merged", RULES["sum-merged"], ("mean-merged",)),
            ExactTest("max", RULES["max"], ("max-merged",)),
            ExactTest("mean", RULES["mean"], ("max",)),
            ExactTest("1-wl", RULES["1-wl"], ("mean", "sum-merged")),
            ExactTest("spd-wl", local.DISTANCES, ("1-wl",)),
            ExactTest("subgraph-wl", local.SUBGRAPHS, ("1-wl",)),
            ExactTest("local-2-wl", local.LOCAL, ("spd-wl", "subgraph-wl")),
            ExactTest("local-2-fwl", local.LOCAL_FOLKLORE, ("local-2-wl",)),
            ExactTest("2-fwl", folklore.ON_PAIRS, ("local-2-fwl",)),
            ExactTest("3-fwl", folklore.ON_TRIPLES, ("2-fwl",)),
        )
    }
)
_ALIASES = {"3-wl": "2-fwl"}


def exact_test(name: str) -> ExactTest:
    """The test that a user named."""
    require_choice("test", name, [*EXACT_TESTS, *_ALIASES])
    return EXACT_TESTS[_ALIASES.get(name, name)]


def weakest(names: Collection[str]) -> list[str]:
    """Those of the tests that refine none of the others.

    >>> weakest(["2-fwl", "mean", "sum-merged"])
    ['mean', 'sum-merged']
    """
    return [name for name in names if exact_test(name).refines.isdisjoint(names)]


def checked_test(name: str, rounds: int | None, readout: str, incoming_only: bool) -> ExactTest:
    """The test that a user named, if it can be run with these options."""
    test = exact_test(name)
    require_choice("readout", readout, READOUTS)
    if rounds is not None:
        checked_rounds(rounds)
    if incoming_only and test.rule is None:
        raise InputError(f"{name} cannot keep to incoming arcs: it sees every arc both ways")
    return test


def classes(
    graphs: GraphsLike,
    test: str = "1-wl",
    rounds: int | None = None,
    readout: str = "sum",
    *,
    node_attr: str | None = None,
    edge_attr: str | None = None,
    incoming_only: bool = False,
) -> NDArray[np.int64]:
    """Sort graphs into classes: two share one exactly when `test` ties them in every round.

    Args:
        graphs: Anything that `as_graphs` takes.
        test: One of `EXACT_TESTS`.
        rounds: How many rounds to run; by default, until stable.
        readout: Compare histograms (`sum`), distributions (`mean`) or sets (`max`) of colours.
        node_attr, edge_attr: The attributes that label nodes and edges.
        incoming_only: In a directed graph, let a node hear only along the arcs into it.

    Returns:
        A class for each graph, numbered from 0 in order of first appearance.

    >>> import networkx as nx
    >>> triangles = nx.disjoint_union(nx.cycle_graph(3), nx.cycle_graph(3))
    >>> graphs = [nx.cycle_graph(6), nx.path_graph(6), triangles]
    >>> classes(graphs).tolist()
    [0, 1, 0]
    >>> classes(graphs, test="2-fwl").tolist()
    [0, 1, 2]
    """
    chosen = checked_test(test, rounds, readout, incoming_only)
    graphs = as_graphs(graphs, node_attr=node_attr, edge_attr=edge_attr)
    return chosen.classes(graphs, rounds, readout, incoming_only=incoming_only)
