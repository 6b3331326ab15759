"""The families of `wl.families` as strategies."""

import itertools
import math

import networkx as nx
from hypothesis import strategies as st

from expressivity.strategies.graphs import (
    GraphPair,
    connected_graphs,
    differ_in_shape,
    numbered,
    shuffled,
)
from expressivity.strategies.options import require_at_least
from wl import families


def lifts(
    bases: st.SearchStrategy[nx.Graph] | None = None, *, max_degree: int = 3
) -> st.SearchStrategy[GraphPair]:
    """A base graph with an edge, and a random lift of it.

    A lift is several copies of the base, with each edge rewired among the copies. Each of its
    nodes has the unfolding trees of the base node beneath it.

    Args:
        bases: A strategy for the base graphs. By default they are connected and have a cycle.
        max_degree: The most copies; the fewest is 2.

    Returns:
        A strategy for pairs of a base and its lift.

    >>> from hypothesis import find
    >>> base, lift = find(lifts(), lambda pair: nx.is_connected(pair[1]))
    >>> len(base), len(lift)
    (3, 6)
    """
    require_at_least(2, max_degree=max_degree)
    return _lifts(connected_graphs(min_cycles=1) if bases is None else bases, max_degree)


@st.composite
def _lifts(draw: st.DrawFn, bases: st.SearchStrategy[nx.Graph], max_degree: int) -> GraphPair:
    permutations = st.permutations(range(draw(st.integers(2, max_degree))))
    base = numbered(draw(bases.filter(nx.number_of_edges)))
    return base, families.lift(base, [draw(permutations) for _ in base.edges])


def wl_equivalent_pairs(
    *, max_base_nodes: int = 6, max_degree: int = 3, labels: int = 1
) -> st.SearchStrategy[GraphPair]:
    """Two irregular graphs that 1-WL ties and that are not isomorphic, with or without labels.

    They are random lifts of equal degree over one irregular base graph with a cycle.

    Args:
        max_base_nodes: The most nodes of the base graph.
        max_degree: The most copies of the base in a lift.
        labels: How many different labels there may be.

    Returns:
        A strategy for pairs of graphs.

    >>> import wl
    >>> from hypothesis import find
    >>> first, second = find(wl_equivalent_pairs(), lambda pair: True)
    >>> len(first), wl.compare(first, second).distinguished, nx.is_isomorphic(first, second)
    (8, False, False)
    """
    require_at_least(4, max_base_nodes=max_base_nodes)
    require_at_least(2, max_degree=max_degree)
    bases = connected_graphs(min_nodes=4, max_nodes=max_base_nodes, labels=labels, min_cycles=1)
    irregular = bases.filter(lambda base: not nx.is_regular(base))
    return _lift_pairs(irregular, max_degree).filter(differ_in_shape)


@st.composite
def _lift_pairs(draw: st.DrawFn, bases: st.SearchStrategy[nx.Graph], max_degree: int) -> GraphPair:
    copies = list(range(draw(st.integers(2, max_degree))))
    base = draw(bases)
    # Up to isomorphism, every lift leaves a spanning tree untwisted.
    tree = nx.minimum_spanning_tree(base)
    chords = [edge for edge in base.edges if not tree.has_edge(*edge)]
    first = {edge: draw(st.permutations(copies)) for edge in chords}
    second = {edge: draw(st.permutations(copies)) for edge in chords}
    if first == second:
        second[chords[0]] = second[chords[0]][::-1]
    return (
        families.lift(base, [first.get(edge, copies) for edge in base.edges]),
        families.lift(base, [second.get(edge, copies) for edge in base.edges]),
    )


def cfi_pairs(bases: st.SearchStrategy[nx.Graph] | None = None) -> st.SearchStrategy[GraphPair]:
    """The plain and the twisted Cai-Fürer-Immerman graph over a base. They are never isomorphic.

    Args:
        bases: A strategy for base graphs. By default they have a cycle, so 1-WL ties the pair.

    Returns:
        A strategy for pairs of graphs.

    >>> from hypothesis import find
    >>> [nx.girth(graph) for graph in find(cfi_pairs(), lambda pair: True)]
    [3, 6]
    """
    bases = connected_graphs(max_nodes=5, min_cycles=1) if bases is None else bases
    pairs = bases.filter(nx.number_of_edges).map(families.cfi_pair)
    return pairs.map(lambda pair: (numbered(pair[0]), numbered(pair[1])))


def skip_link_pairs(*, max_nodes: int = 41) -> st.SearchStrategy[GraphPair]:
    """Two circulant skip-link graphs of one size that are not isomorphic.

    Sizes are primes, where skips s and t give the same graph only if t = ±s or st = ±1 (mod n).

    Args:
        max_nodes: The most nodes in each graph; at least 11.

    Returns:
        A strategy for pairs of graphs.

    >>> from hypothesis import find
    >>> len(find(skip_link_pairs(), lambda pair: True)[0])
    11
    """
    require_at_least(11, max_nodes=max_nodes)
    sizes = range(11, max_nodes + 1)
    primes = [n for n in sizes if all(n % factor for factor in range(2, math.isqrt(n) + 1))]
    return st.sampled_from(primes).flatmap(_skip_link_pairs)


def _skip_link_pairs(nodes: int) -> st.SearchStrategy[GraphPair]:
    def graph(skip: int) -> nx.Graph:
        return numbered(families.circulant_skip_links(nodes, skip))

    candidates = itertools.combinations(range(2, nodes // 2 + 1), 2)
    skips = [(s, t) for s, t in candidates if s * t % nodes not in (1, nodes - 1)]
    return st.sampled_from(skips).map(lambda pair: (graph(pair[0]), graph(pair[1])))


def rook_shrikhande_pairs() -> st.SearchStrategy[GraphPair]:
    """The 4x4 rook's graph and Shrikhande's, each in any node order. Even `2-fwl` ties them.

    >>> from hypothesis import find
    >>> [len(graph) for graph in find(rook_shrikhande_pairs(), lambda pair: True)]
    [16, 16]
    """
    return st.tuples(shuffled(families.rooks_graph(4)), shuffled(families.shrikhande_graph()))
