"""Exact tests on links: which pairs of nodes a link predictor must score alike.

A link is two different nodes of one graph, whether or not an edge joins them. Its ends are
unordered, except in a directed graph.
"""

from collections import deque
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from types import MappingProxyType

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wl.arrays import offsets
from wl.conversion import GraphsLike, as_graphs
from wl.errors import InputError, require_choice
from wl.exact_tests import EXACT_TESTS, ExactTest, checked_test
from wl.graphs import ARC_FIELDS, Graphs, altered
from wl.higher_order.colouring import Colouring
from wl.higher_order.progress import Progress
from wl.higher_order.sorting import first_alike
from wl.inputs import Ints, by_first_occurrence
from wl.refinement import refine
from wl.refinement.rounds import label_colours

_BATCH = 2**21  # nodes and arcs, or pairs, that are refined together


@dataclass(frozen=True)
class LinkTest:
    """A test that tells pairs of nodes apart. `LINK_TESTS` holds them all by name.

    Attributes:
        name, description: Its key in `LINK_TESTS`, and one sentence on what it ties.
        colouring: The test on graphs whose colours it reads.
        marks: Whether it refines a copy of the graph for each link, with the ends marked.
        refines: The other link tests whose every split it makes too.

    >>> LINK_TESTS["marked"].refines
    frozenset({'endpoints'})
    """

    name: str
    description: str
    colouring: ExactTest
    _keys: Callable[[Graphs, Ints, int | None, bool], Ints]
    marks: bool = False
    refines: frozenset[str] = frozenset()

    def classes(
        self, graphs: Graphs, links: Ints, rounds: int | None = None, *, incoming_only: bool = False
    ) -> Ints:
        """Sort links into the classes that this test ties, without checking the arguments.

        Args:
            graphs, links, rounds, incoming_only: As in `wl.link_classes`.

        Returns:
            A class number for each link.
        """
        tied = _by_endpoints(graphs, links, rounds, incoming_only)
        if self.refines:
            return self.split(graphs, links, tied, rounds, incoming_only=incoming_only)
        return by_first_occurrence(tied)[0]

    def split(
        self,
        graphs: Graphs,
        links: Ints,
        groups: Ints,
        rounds: int | None = None,
        *,
        hide: bool = False,
        incoming_only: bool = False,
    ) -> Ints:
        """Divide groups of links further.

        Args:
            graphs, links, rounds, incoming_only: As in `classes`.
            groups: A number for each link. Links with different numbers stay apart.
            hide: Take a link's own edge out of the graph before judging the link.

        Returns:
            A class number for each link.
        """
        self.colouring.require_fit(graphs[np.unique(graph_of(graphs, links))])
        hidden = are_edges(graphs, links) if hide else np.zeros(len(links), bool)
        costs, leaders = self.costs(graphs, links, hidden), np.arange(len(links))
        progress, room, undecided = Progress(self.name), _BATCH, np.argsort(groups, kind="stable")
        while len(undecided := undecided[_have_company(groups[undecided])]):
            first_batch, last_batch = np.full((2, groups.max() + 1), -1)
            for number, batch in enumerate(
                progress.batches(undecided, costs[undecided], room, "link")
            ):
                progress.report("which it is refining")
                seen, ends = _copies(graphs, links[batch], hidden[batch], every=self.marks)
                keys = self._keys(seen, ends, rounds, incoming_only)
                leaders[batch] = first_alike(batch, groups[batch] * (keys.max() + 1) + keys)
                first_batch[groups[batch][first_batch[groups[batch]] < 0]] = number
                last_batch[groups[batch]] = number
            # Colours mean nothing across batches, so the leaders of a divided group meet again.
            leaders, room = leaders[leaders], 2 * room
            is_divided = (first_batch != last_batch)[groups[undecided]]
            undecided = undecided[is_divided & (leaders[undecided] == undecided)]
        return by_first_occurrence(leaders)[0]

    def costs(self, graphs: Graphs, links: Ints, hidden: NDArray[np.bool_]) -> Ints:
        """Estimate the work of one round.

        Args:
            graphs, links: As in `classes`.
            hidden: For each link, whether its own edge is taken out.

        Returns:
            Each link's share of the nodes and arcs, or of the pairs, that are recoloured.
        """
        own = graph_of(graphs, links)
        sizes = graphs.sizes**self.colouring.arity + np.diff(graphs.indptr[graphs.node_offsets])
        sharing = np.where(hidden | self.marks, 1, np.bincount(own, ~hidden)[own])
        return np.ceil(sizes[own] / sharing).astype(np.int64)


def _by_endpoints(graphs: Graphs, links: Ints, rounds: int | None, incoming_only: bool) -> Ints:
    colours = refine(graphs, rounds, incoming_only=incoming_only).colors()
    return _dense(pair_keys(colours[links], ordered=graphs.directed))


def _by_marks(copies: Graphs, links: Ints, rounds: int | None, incoming_only: bool) -> Ints:
    return refine(marked(copies, links), rounds, incoming_only=incoming_only).classes()


def _by_pairs(graphs: Graphs, links: Ints, rounds: int | None, incoming_only: bool) -> Ints:
    (last,) = deque(EXACT_TESTS["2-fwl"].colourings(graphs, rounds), maxlen=1)
    return _dense(pair_keys(last.colors[pair_places(last, graphs, links)], ordered=graphs.directed))


LINK_TESTS: Mapping[str, LinkTest] = MappingProxyType(
    {
        test.name: test
        for test in (
            LinkTest(
                "endpoints",
                "Two links tie when their ends have the same two 1-WL colours.",
                EXACT_TESTS["1-wl"],
                _by_endpoints,
            ),
            LinkTest(
                "marked",
                "Two links tie when 1-WL gives the same histogram with their ends marked.",
                EXACT_TESTS["1-wl"],
                _by_marks,
                marks=True,
                refines=frozenset({"endpoints"}),
            ),
            LinkTest(
                "2-fwl",
                "Two links tie when their pairs have the same two colours, one for each order.",
                EXACT_TESTS["2-fwl"],
                _by_pairs,
                refines=frozenset({"endpoints"}),
            ),
        )
    }
)
_ALIASES = {"1-wl": "endpoints", "3-wl": "2-fwl"}


def link_test(name: str, rounds: int | None = None, incoming_only: bool = False) -> LinkTest:
    """The test that a user named, if it can be run with these options."""
    name = _ALIASES.get(name, name)
    require_choice("link test", name, LINK_TESTS)
    checked_test(LINK_TESTS[name].colouring.name, rounds, "sum", incoming_only)
    return LINK_TESTS[name]


def link_classes(
    graphs: GraphsLike,
    links: ArrayLike,
    test: str = "endpoints",
    rounds: int | None = None,
    *,
    node_attr: str | None = None,
    edge_attr: str | None = None,
    incoming_only: bool = False,
) -> Ints:
    """One number for each link, equal exactly where `test` ties the links.

    Args:
        graphs: One graph or several. An edge that joins a link's ends stays in its graph.
        links: Rows of two nodes' positions, numbered across all the graphs.
        test: `endpoints`, `marked` or `2-fwl`.
        rounds: How many rounds to run; by default, until stable.
        node_attr, edge_attr: The attributes that label nodes and edges.
        incoming_only: In a directed graph, let a node hear only along the arcs into it.

    Returns:
        The classes, numbered from 0 in order of first appearance.

    >>> import networkx as nx
    >>> ring, links = nx.cycle_graph(6), [(0, 2), (0, 3), (1, 5)]
    >>> link_classes(ring, links).tolist(), link_classes(ring, links, "marked").tolist()
    ([0, 0, 0], [0, 1, 0])
    """
    chosen = link_test(test, rounds, incoming_only)
    graphs = as_graphs(graphs, node_attr=node_attr, edge_attr=edge_attr)
    return chosen.classes(graphs, checked_links(links, graphs), rounds, incoming_only=incoming_only)


def checked_links(links: ArrayLike, graphs: Graphs, *, loops: bool = False) -> Ints:
    """[L, 2], if `links` are rows of the positions of two different nodes of one graph."""
    form = "links must be rows of two nodes' positions"
    try:
        rows = np.asarray(links)
    except ValueError:
        raise InputError(f"{form}; these are ragged") from None
    if not rows.size:
        return np.empty((0, 2), np.int64)
    if rows.ndim != 2 or rows.shape[1] != 2 or rows.dtype.kind not in "iu":
        raise InputError(f"{form}; got {rows.dtype} of shape {rows.shape}")
    if len(outside := rows[(rows < 0) | (rows >= graphs.num_nodes)]):
        raise InputError(
            f"there is no node at position {outside[0]}; there are {graphs.num_nodes:,} nodes"
        )
    rows = rows.astype(np.int64)
    for wrong, cause in (
        ((rows[:, 0] == rows[:, 1]) & (not loops), "joins a node to itself"),
        (graph_of(graphs, rows) != graph_of(graphs, rows[:, ::-1]), "joins two graphs"),
    ):
        if wrong.any():
            raise InputError(f"the link {tuple(rows[wrong.argmax()].tolist())} {cause}")
    return rows


def graph_of(graphs: Graphs, links: Ints) -> Ints:
    """[L]: the graph that each link is in."""
    return np.searchsorted(graphs.node_offsets, links[:, 0], side="right") - 1


def pair_keys(pairs: NDArray[np.integer], *, ordered: bool = False) -> Ints:
    """[L]: one number for each row of two numbers below 2**31."""
    first, second = pairs.astype(np.int64).T
    if not ordered:
        first, second = np.minimum(first, second), np.maximum(first, second)
    return np.asarray(first << 32 | second)


def are_edges(graphs: Graphs, links: Ints) -> NDArray[np.bool_]:
    """[L]: whether an arc runs from each link's first node to its second."""
    return np.isin(pair_keys(links, ordered=True), pair_keys(graphs.edge_index.T, ordered=True))


def without_edges(graphs: Graphs, links: Ints) -> Graphs:
    """The graphs with no edge between the ends of any link."""
    arcs, ordered = graphs.edge_index, graphs.directed
    kept = ~np.isin(pair_keys(arcs.T, ordered=ordered), pair_keys(links, ordered=ordered))
    annotations = {
        name: values[kept] for name in ARC_FIELDS if (values := getattr(graphs, name)) is not None
    }
    indptr = offsets(np.bincount(arcs[1, kept], minlength=graphs.num_nodes))
    return altered(graphs, indptr=indptr, indices=graphs.indices[kept], **annotations)


def marked(graphs: Graphs, links: Ints) -> Graphs:
    """The graphs with the links' ends marked: the label `C` becomes `C_end`."""
    marks = np.zeros(graphs.num_nodes, np.int64)
    marks[links] = (1, 2) if graphs.directed else 1
    used, ids = np.unique(3 * label_colours(graphs).astype(np.int64) + marks, return_inverse=True)
    words = ("", "tail", "head") if graphs.directed else ("", "end")

    def name(label: int, mark: int) -> Hashable:
        if graphs.node_labels is None:
            return words[mark] or "o"
        own = graphs.node_vocabulary[label]
        return f"{own}_{words[mark]}" if mark else own

    names = tuple(map(name, *np.divmod(used, 3)))
    return altered(graphs, node_labels=ids.astype(np.int32), node_vocabulary=names)


def pair_places(colouring: Colouring, graphs: Graphs, links: Ints) -> Ints:
    """[L, 2]: where (u, v) and (v, u) are among the colours of pairs."""
    own = graph_of(graphs, links)[:, None]
    ends = links - graphs.node_offsets[own]
    return np.asarray(colouring.offsets[own] + ends * graphs.sizes[own] + ends[:, ::-1])


def _copies(
    graphs: Graphs, links: Ints, hidden: NDArray[np.bool_], *, every: bool
) -> tuple[Graphs, Ints]:
    """The links' graphs, and the links in them. A hidden link, or every one, has its own copy."""
    own = graph_of(graphs, links)
    wanted = np.where(hidden | every, len(graphs) + np.arange(len(links)), own)
    _, firsts, copy = np.unique(wanted, return_index=True, return_inverse=True)
    bare = altered(graphs, node_attributes=None, edge_attributes=None, node_names=None)
    copies = altered(bare, node_columns={})[own[firsts]]
    ends = links + (copies.node_offsets[copy] - graphs.node_offsets[own])[:, None]
    return without_edges(copies, ends[hidden]) if hidden.any() else copies, ends


def _have_company(groups: Ints) -> NDArray[np.bool_]:
    return np.bincount(groups)[groups] > 1


def _dense(keys: Ints) -> Ints:
    return np.unique(keys, return_inverse=True)[1]
