"""Sort graphs into the classes that a test cannot tell apart."""

import numpy as np
from numpy.typing import NDArray

from wl.conversion import GraphsLike, as_graphs
from wl.errors import InputError, require_choice
from wl.folklore import FOLKLORE_TESTS, folklore_classes
from wl.refinement import READOUTS, RULES, refine
from wl.refinement.rules import checked_rounds

__all__ = ["TESTS", "classes"]

TESTS = (*RULES, *FOLKLORE_TESTS)


def check_test(test: str, rounds: int | None, readout: str, incoming_only: bool) -> None:
    require_choice("test", test, TESTS)
    require_choice("readout", readout, READOUTS)
    if rounds is not None:
        checked_rounds(rounds)
    if incoming_only and test in FOLKLORE_TESTS:
        raise InputError(f"{test} cannot keep to incoming arcs: a pair of nodes sees both ways")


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
    """One number for each graph, equal exactly where `test` ties the graphs in every round.

    `readout` compares the histograms of colours (`sum`), their distributions (`mean`) or their
    sets (`max`). Classes are numbered from 0 in order of first appearance.

    >>> import networkx as nx
    >>> triangles = nx.disjoint_union(nx.cycle_graph(3), nx.cycle_graph(3))
    >>> graphs = [nx.cycle_graph(6), nx.path_graph(6), triangles]
    >>> classes(graphs).tolist()
    [0, 1, 0]
    >>> classes(graphs, test="2-fwl").tolist()
    [0, 1, 2]
    """
    check_test(test, rounds, readout, incoming_only)
    graphs = as_graphs(graphs, node_attr=node_attr, edge_attr=edge_attr)
    if test in RULES:
        return refine(graphs, rounds, test, incoming_only=incoming_only).classes(readout=readout)
    return folklore_classes(graphs, FOLKLORE_TESTS[test], rounds, readout)
