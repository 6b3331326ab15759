"""The things that a model gives a row for: whole graphs, or some nodes of each."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import networkx as nx
import numpy as np
from numpy.typing import ArrayLike, NDArray

from wl.arrays import offsets
from wl.graphs import Graphs, trusted

Ints = NDArray[np.int64]
Edge = tuple[int, int, int]  # two nodes, and a label
Listed = tuple[list[int], list[Edge]]  # a graph's labels and edges


@dataclass(frozen=True, eq=False)
class Examples:
    """R examples in a `wl.Graphs` whose label ids are the model's input columns.

    Without `at`, each graph is one. With it, each row of `at` is one: a node, or a link's two ends.

    >>> nodes = Examples.of([nx.path_graph(3), nx.cycle_graph(4)]).each_node()
    >>> len(nodes), nodes[[1, 5]].places
    (7, [(1,), (2,)])
    """

    graphs: Graphs
    at: Ints | None = None  # [R, k], in collection-wide node numbers
    memo: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)  # for each draw

    @classmethod
    def of(cls, graphs: Iterable[nx.Graph]) -> "Examples":
        """From what `to_networkx` gives. A missing "label" is 0."""
        graphs = list(graphs)
        listed, at, first = [], [], 0
        for graph in graphs:
            number = {node: position for position, node in enumerate(graph)}
            directed = graph.is_directed()
            edges = [
                (number[u], number[v], data.get("label", 0))
                for u, around in graph.adjacency()
                for v, data in around.items()
                if directed or number[u] < number[v]
            ]
            listed.append(([x for _, x in graph.nodes(data="label", default=0)], sorted(edges)))
            at += [[first + number[node] for node in each] for each in graph.graph.get("at", ())]
            first += len(graph)
        joined = from_lists(listed, any(graph.is_directed() for graph in graphs))
        return cls(joined, np.array(at, np.int64) if at else None)

    @classmethod
    def join(cls, parts: Iterable["Examples"]) -> "Examples":
        """All the examples of `parts`, in order."""
        parts = list(parts)
        if len(full := [part for part in parts if len(part)]) < 2:
            return (full or parts)[0]
        every = [part.graphs for part in full]
        firsts = offsets([graphs.num_nodes for graphs in every])
        joined = from_arcs(
            np.concatenate([graphs.sizes for graphs in every]),
            np.hstack([x.edge_index + first for x, first in zip(every, firsts, strict=False)]),
            np.concatenate([node_ids(graphs) for graphs in every]),
            np.concatenate([arc_ids(graphs) for graphs in every]),
            any(graphs.directed for graphs in every),
        )
        at = [x.at + first for x, first in zip(full, firsts, strict=False) if x.at is not None]
        return cls(joined, np.concatenate(at) if at else None)

    def __add__(self, other: "Examples") -> "Examples":
        return Examples.join([self, other])

    def __len__(self) -> int:
        return len(self.graphs if self.at is None else self.at)

    def __iter__(self) -> Iterator["Examples"]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, key: Any) -> "Examples":
        """Some of the examples, and only the graphs that hold them."""
        if self.at is None:
            return Examples(self.graphs[key])
        chosen = np.arange(len(self))[key].reshape(-1)
        used, owners = np.unique(self.owners[chosen], return_inverse=True)
        graphs = self.graphs[used]
        shifts = graphs.node_offsets[:-1] - self.graphs.node_offsets[used]
        return Examples(graphs, self.at[chosen] + shifts[owners, None])

    def each_node(self) -> "Examples":
        """Every node of these graphs."""
        return Examples(self.graphs, np.arange(self.graphs.num_nodes)[:, None])

    @cached_property
    def owners(self) -> Ints:
        """[R]: the graph of each."""
        return np.arange(len(self)) if self.at is None else self.graphs.node_graph[self.at[:, 0]]

    @property
    def sizes(self) -> Ints:
        """[R]: the nodes in the graph of each."""
        return self.graphs.sizes[self.owners]

    @cached_property
    def places(self) -> list[tuple[int, ...]]:
        """The nodes of each, numbered within its graph; none for a whole graph."""
        if self.at is None:
            return [()] * len(self)
        return list(map(tuple, (self.at - self.graphs.node_offsets[self.owners, None]).tolist()))

    @cached_property
    def graph_keys(self) -> list[bytes]:
        """For each graph: equal exactly where two are written down alike."""
        graphs = self.graphs
        first = graphs.node_offsets[graphs.node_graph]
        nodes = np.stack([node_ids(graphs), graphs.degrees], axis=1)
        arcs = np.stack([graphs.indices - first[graphs.indices], arc_ids(graphs)], axis=1)
        return [
            nodes[start:stop].tobytes() + b"|" + arcs[graphs.indptr[start] : end].tobytes()
            for start, stop in itertools.pairwise(graphs.node_offsets.tolist())
            for end in [graphs.indptr[stop]]
        ]

    @cached_property
    def keys(self) -> list[tuple[bytes, tuple[int, ...]]]:
        """The same for each example."""
        return [(self.graph_keys[g], at) for g, at in zip(self.owners, self.places, strict=True)]

    @cached_property
    def costs(self) -> Ints:
        """[R, 4]: nodes, arcs, the highest labels and their sum. The smaller example is less."""
        graphs = self.graphs
        highest, total = np.zeros((2, len(graphs)), np.int64)
        arc_graph = graphs.node_graph[graphs.indices]
        for ids, owner in ((node_ids(graphs), graphs.node_graph), (arc_ids(graphs), arc_graph)):
            own = np.zeros_like(highest)
            np.maximum.at(own, owner, ids)
            highest += own
            total += np.bincount(owner, ids, len(graphs)).astype(np.int64)
        arcs = np.diff(graphs.indptr[graphs.node_offsets])
        return np.stack([graphs.sizes, arcs, highest, total], axis=1)[self.owners]

    def cost(self, chosen: Any = slice(None)) -> tuple[int, ...]:
        """That of some examples together, by default all."""
        nodes, arcs, highest, total = zip(*self.costs[chosen].tolist(), strict=True)
        return sum(nodes), sum(arcs), max(highest), sum(total)

    def smallest_first(self) -> "Examples":
        return self[np.lexsort(self.costs.T[::-1])]

    def distinct(self) -> "Examples":
        """Without those that are written down as an earlier one is."""
        firsts = {key: index for index, key in reversed(list(enumerate(self.keys)))}
        return self[np.array(sorted(firsts.values()), np.int64)]

    def shuffled(self, rng: np.random.Generator) -> tuple["Examples", Ints]:
        """With graphs, nodes and arcs in another order. Also returns where each example went."""
        graphs = self.graphs
        graph_order = rng.permutation(len(graphs))
        graph_places = np.argsort(graph_order)
        node_order = np.lexsort([rng.random(graphs.num_nodes), graph_places[graphs.node_graph]])
        node_places = np.argsort(node_order)
        arc_order = rng.permutation(len(graphs.indices))
        copy = from_arcs(
            graphs.sizes[graph_order],
            node_places[graphs.edge_index[:, arc_order]],
            node_ids(graphs)[node_order],
            arc_ids(graphs)[arc_order],
            graphs.directed,
        )
        if self.at is None:
            return Examples(copy), graph_places
        return Examples(copy, node_places[self.at]), np.arange(len(self))

    def to_networkx(self) -> list[nx.Graph]:
        """Each graph, with "label" on nodes and labelled edges, and its examples as "at"."""
        graphs = []
        for labels, edges in map(as_lists, self.graphs):
            graph = nx.DiGraph() if self.graphs.directed else nx.Graph()
            graph.add_nodes_from((node, {"label": label}) for node, label in enumerate(labels))
            if any(label for _, _, label in edges):
                graph.add_weighted_edges_from(edges, weight="label")
            else:
                graph.add_edges_from(edge[:2] for edge in edges)
            graphs.append(graph)
        for owner, place in zip(self.owners, self.places, strict=True):
            if place:
                graphs[owner].graph.setdefault("at", []).append(place)
        return graphs


def node_ids(graphs: Graphs) -> NDArray[np.int32]:
    labels = graphs.node_labels
    return np.zeros(graphs.num_nodes, np.int32) if labels is None else labels


def arc_ids(graphs: Graphs) -> NDArray[np.int32]:
    """[M]: the edge labels, if they are in use."""
    labels = graphs.edge_labels if graphs.use_edge_labels else None
    return np.zeros(len(graphs.indices), np.int32) if labels is None else labels


def from_arcs(
    sizes: ArrayLike, arcs: Ints, labels: ArrayLike, arc_labels: ArrayLike, directed: bool = False
) -> Graphs:
    """Graphs in which each label is its own id. The arcs [2, M] into a node keep their order."""
    order, ids = np.argsort(arcs[1], kind="stable"), np.array(labels, np.int32)
    kinds = np.asarray(arc_labels, np.int32)[order]
    labelled = bool(kinds.any())
    return trusted(
        node_offsets=offsets(np.asarray(sizes, np.int64)),
        indptr=offsets(np.bincount(arcs[1], minlength=len(ids))),
        indices=arcs[0, order].astype(np.int32),
        directed=directed,
        node_labels=ids,
        node_vocabulary=tuple(range(ids.max(initial=0) + 1)),
        edge_labels=kinds if labelled else None,
        edge_vocabulary=tuple(range(kinds.max() + 1)) if labelled else (),
        use_edge_labels=labelled,
    )


def listed_arcs(listed: Sequence[tuple[Sequence[int], Sequence[Edge]]], directed: bool) -> Ints:
    """[3, M]: sources, destinations and labels, as listed. An edge goes one way, then the other."""
    rows = np.array([edge for _, edges in listed for edge in edges], np.int64).reshape(-1, 3)
    firsts = offsets([len(labels) for labels, _ in listed])[:-1]
    rows[:, :2] += np.repeat(firsts, [len(edges) for _, edges in listed])[:, None]
    return (rows if directed else np.hstack([rows, rows[:, [1, 0, 2]]]).reshape(-1, 3)).T


def from_lists(
    listed: Iterable[tuple[Sequence[int], Sequence[Edge]]], directed: bool = False
) -> Graphs:
    """From each graph's labels and edges."""
    listed = list(listed)
    arcs, labels = listed_arcs(listed, directed), [x for own, _ in listed for x in own]
    return from_arcs([len(own) for own, _ in listed], arcs[:2], labels, arcs[2], directed)


def union(*parts: Listed) -> Listed:
    """The graphs side by side."""
    labels, edges = list[int](), list[Edge]()
    for own_labels, own_edges in parts:
        edges += [(u + len(labels), v + len(labels), kind) for u, v, kind in own_edges]
        labels += own_labels
    return labels, edges


def as_lists(graph: Graphs) -> Listed:
    """One graph's labels and edges, in an order from which `from_lists` makes the same graph.

    >>> as_lists(from_lists([([0, 1, 0], [(1, 2, 0), (0, 1, 1)])]))
    ([0, 1, 0], [(1, 2, 0), (0, 1, 1)])
    """
    arcs = list(zip(*graph.edge_index.tolist(), arc_ids(graph).tolist(), strict=True))
    edges = arcs if graph.directed else [(min(u, v), max(u, v), label) for u, v, label in arcs]
    after = [(edges[i], edges[i + 1]) for i in range(len(arcs) - 1) if arcs[i][1] == arcs[i + 1][1]]
    ordered = sorted(set(edges))
    if any(first > second for first, second in after):
        order = nx.DiGraph(after)
        order.add_nodes_from(edges)
        if nx.is_directed_acyclic_graph(order):  # or no list of edges gives this order of arcs
            ordered = list(nx.lexicographical_topological_sort(order))
    return node_ids(graph).tolist(), ordered
