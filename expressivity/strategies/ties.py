"""Pairs that a given exact test ties."""

import functools
import itertools

import networkx as nx
import numpy as np
from hypothesis import strategies as st

from expressivity.strategies.graphs import GraphPair, named_pair, numbered
from expressivity.strategies.options import require_at_least
from wl import as_graphs, catalogue, families
from wl.errors import InputError
from wl.exact_tests import exact_test

_BASE_NODES = 7  # of the graphs that `all_graphs` lists
_MOST_NODES = 40


def tied_pairs(
    test: str = "1-wl", *, split_by: str | None = None, max_nodes: int = _MOST_NODES
) -> st.SearchStrategy[GraphPair]:
    """Two graphs that are not isomorphic, and that a test ties at any depth.

    They are graphs of up to 7 nodes, Fürer pairs over such graphs, or a pair of the catalogue, in
    any node order. They shrink towards the fewest nodes.

    Args:
        test: The test that ties them: a name in `wl.EXACT_TESTS`.
        split_by: A test that must split them, if any.
        max_nodes: The most nodes in each graph. None of the pairs has more than 40.

    Returns:
        A strategy for pairs of graphs.

    >>> from hypothesis import find
    >>> [len(graph) for graph in find(tied_pairs("subgraph-wl"), lambda pair: True)]
    [16, 16]
    """
    require_at_least(1, max_nodes=max_nodes)
    pairs = [
        pair
        for pair in _tied(exact_test(test).name, max_nodes)
        if split_by is None or pair not in _tied(exact_test(split_by).name, max_nodes)
    ]
    if not pairs:
        split = "" if split_by is None else f" and {split_by} splits"
        raise InputError(f"no pair of at most {max_nodes} nodes is known that {test} ties{split}")
    return st.builds(_reordered, st.sampled_from(pairs), st.integers(0, 2**16))


def _reordered(pair: GraphPair, seed: int) -> GraphPair:
    """By a seed, as shrinking two whole permutations would take hundreds of tries."""
    rng = np.random.default_rng(seed)
    first, second = (numbered(graph, rng.permutation(len(graph)).tolist()) for graph in pair)
    return first, second


@functools.cache
def _tied(test: str, max_nodes: int) -> tuple[GraphPair, ...]:
    pairs = [pair for pair in _candidates() if len(pair[0]) <= max_nodes]
    graphs = as_graphs([graph for pair in pairs for graph in pair], node_attr="label")
    chosen = exact_test(test)
    rounds = None if chosen.until_stable else 2 * int(graphs.sizes.max(initial=0))
    first, second = chosen.classes(graphs, rounds).reshape(-1, 2).T
    return tuple(itertools.compress(pairs, first == second))


@functools.cache
def _candidates() -> list[GraphPair]:
    """Pairs that are not isomorphic, from the smallest up."""
    pairs = [named_pair(name) for name, pair in catalogue.PAIRS.items() if not pair.centres]
    for nodes in range(3, _BASE_NODES + 1):
        graphs = families.all_graphs(nodes)
        classes = exact_test("1-wl").classes(as_graphs(graphs))
        pairs += itertools.pairwise(graphs[i] for i in np.argsort(classes, kind="stable"))
        bases = (g for g in graphs if nx.is_connected(g) and _furer_nodes(g) <= _MOST_NODES)
        pairs += [(numbered(a), numbered(b)) for a, b in map(families.cfi_pair, bases)]
    return sorted(pairs, key=lambda pair: (len(pair[0]), pair[0].number_of_edges()))


def _furer_nodes(base: nx.Graph) -> int:
    return sum(2 ** (degree - 1) for _, degree in base.degree)
