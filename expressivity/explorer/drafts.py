"""A pair as the explorer holds it, and the edits that a notebook makes to it."""

import math
import re
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import networkx as nx
import numpy as np

from expressivity.plot.atoms import (
    EDITED,
    has_atoms,
    is_as_written,
    is_molecules,
    skeletal,
    typed_kind,
)
from expressivity.plot.drawing import MAX_EDGES, MAX_NODES, drawable
from expressivity.plot.labels import readable
from expressivity.plot.layouts import Positions, centred, layout
from expressivity.plot.rounds import titles_of
from wl.arrays import objects
from wl.comparison import Comparison, compare
from wl.conversion import GraphsLike, as_graphs
from wl.errors import InputError
from wl.exact_tests import exact_test
from wl.graphs import Graphs, altered, names_of

# A merged rule need never become stable, so it runs this long unless told otherwise.
MERGED_ROUNDS = 8

_LEAST_EXTENT = (3.0, 2.0)
_MOST_GROWTH = 1.6
_BLANK = ""  # the label of all the rest, once one node or edge is given a label
_CARBON, _SINGLE = 6, 1
_SAME_PLACE = 0.15


def keys_of(pair: Graphs) -> list[str]:
    """[N]: what the browser calls each node. An edit leaves the other nodes' keys as they were."""
    return [key_of(side, name) for side, name in zip(pair.node_graph, names_of(pair), strict=True)]


def key_of(side: int, name: Hashable) -> str:
    return f"{side}:{name!a}"


@dataclass(frozen=True, eq=False, kw_only=True)
class Draft:
    """Two graphs, the question that is put to them, and where their nodes lie."""

    pair: Graphs
    titles: tuple[str, ...]
    rounds: int | None
    readout: str
    nodes: tuple[Hashable, Hashable] | None
    incoming_only: bool
    time_limit: float
    places: Mapping[str, tuple[float, float]] | None  # by key, from the middle; None if too large
    extent: tuple[float, float]  # of the first layout, so that an edit does not move the rest
    edited: frozenset[int] = frozenset()
    added: tuple[float, ...] = ()  # the side and the place of a node that the last edit added

    @classmethod
    def of(cls, result: Comparison, titles: Sequence[str] | None = None) -> "Draft":
        places, extent = None, np.array(_LEAST_EXTENT)
        if all(map(drawable, result.graphs)):
            layouts = [centred(each) for each in map(layout, readable(result.graphs)) if len(each)]
            extent = np.max([extent, *(np.ptp(each, axis=0) for each in layouts)], axis=0)
            if not is_molecules(result.graphs):  # whose bonds are all as long
                room = [extent / np.maximum(np.ptp(each, axis=0), 1) for each in layouts]
                layouts = [a * min(_MOST_GROWTH, *b) for a, b in zip(layouts, room, strict=True)]
            points = [(x, y) for each in layouts for x, y in each.round(3).tolist()]
            places = dict(zip(keys_of(result.graphs), points, strict=True))
        return cls(
            pair=result.graphs,
            titles=titles_of(result, titles),
            rounds=result.rounds,
            readout=result.readout,
            nodes=result.nodes,
            incoming_only=result.incoming_only,
            time_limit=result.time_limit,
            places=places,
            extent=(float(extent[0]), float(extent[1])),
        )

    @property
    def captions(self) -> list[str]:
        """The titles, which say whether a graph has changed since it got its own."""
        return [
            ", ".join(filter(None, [title, "edited" * (side in self.edited and title != EDITED)]))
            for side, title in enumerate(self.titles)
        ]

    def compared(self, test: str) -> Comparison:
        has_end = self.rounds is not None or exact_test(test).until_stable
        return compare(
            self.pair[0],
            self.pair[1],
            test,
            self.rounds if has_end else MERGED_ROUNDS,
            self.readout,
            nodes=self.nodes,
            incoming_only=self.incoming_only and self.pair.directed,
            time_limit=self.time_limit,
        )

    def layouts(self) -> list[Positions] | None:
        if self.places is None:
            return None
        points = np.reshape([self.places[key] for key in keys_of(self.pair)], (-1, 2))
        return np.split(points, self.pair.sizes[:1])

    def edge_key(self, arc: int) -> str:
        """What tells an edge from others between the same nodes."""
        ids = self.pair.edge_labels if self.pair.use_edge_labels else None
        return ascii(None if ids is None else self.pair.edge_vocabulary[ids[arc]])

    def to_networkx(self, node_attr: str = "label", edge_attr: str = "label") -> list[nx.Graph]:
        """With the labels that count and no other attribute, and with what `recalled` reads."""
        pair, graphs = self.pair, self.pair.to_networkx()
        for side, graph in enumerate(graphs):
            for *_, data in graph.nodes(data=True):
                _keep_label(data, node_attr)
            for *_, data in graph.edges(data=True):
                _keep_label(data, edge_attr if pair.use_edge_labels else None)
            facts = {
                "node_attr": None if pair.node_labels is None else node_attr,
                "edge_attr": edge_attr if pair.use_edge_labels else None,
                "centre": self.nodes and self.nodes[side],
                "rounds": self.nodes and self.rounds,
                "smiles": pair.graph_columns.get("smiles", (None, None))[side],
            }
            graph.graph |= {name: fact for name, fact in facts.items() if fact is not None}
        return graphs

    def after(self, edit: str, **details: Any) -> "Draft":
        """The draft after one message of the view: add, join, erase, label or move."""
        assert self.places is not None
        if edit == "move":
            return replace(self, places={**self.places, details["key"]: _point(details)}, added=())
        graphs, places = self.to_networkx(), dict(self.places)
        labeller = _Chemist(graphs) if is_molecules(self.pair) else _Labeller(graphs)
        if edit == "add":
            side, point = details["side"], _point(details)
            if self.added and math.dist((side, *point), self.added) < _SAME_PLACE:
                return self  # a second click, made before the first one's node appeared
            name: Hashable = next(n for n in range(len(graphs[side]) + 1) if n not in graphs[side])
            graphs[side].add_node(name, label=labeller.usual("node"))
            places[key_of(side, name)] = point
        elif "key" in details:
            side, name = self._node(details["key"])
            if edit == "label":
                graphs[side].nodes[name]["label"] = labeller.typed(details["label"], "node")
            elif self.nodes and self.nodes[side] == name:
                raise InputError("That node is one of the two that are compared, so it stays.")
            else:
                graphs[side].remove_node(name)
        else:
            (side, u), (_, v) = map(self._node, details["ends"])
            edge = _edge(graphs[side], u, v, details.get("old"))
            if edit == "join" and not edge:
                graphs[side].add_edge(u, v, label=labeller.usual("edge"))
            elif not edge:
                raise InputError("That edge is gone.")
            elif edit == "label":
                graphs[side].edges[edge]["label"] = labeller.typed(details["label"], "edge")
            else:
                graphs[side].remove_edge(*edge)
        pair = labeller.pair(edited=side)
        if not all(map(drawable, pair)):
            raise InputError(
                f"A graph is drawn with up to {MAX_NODES} nodes and {MAX_EDGES} edges."
            )
        added = (side, *point) if edit == "add" else ()
        return replace(self, pair=pair, places=places, edited=self.edited | {side}, added=added)

    def _node(self, key: str) -> tuple[int, Hashable]:
        keys = keys_of(self.pair)
        if key not in keys:
            raise InputError("That node is gone.")
        node = keys.index(key)
        return int(self.pair.node_graph[node]), names_of(self.pair)[node]


def recalled(
    given: Sequence[GraphsLike], node_attr: str | None, edge_attr: str | None
) -> list[Graphs]:
    """`as_graphs` of each. One of `view.graphs` says where its labels are, and if it is a molecule.

    Where a view or its user has edited one molecule, both are compared as after an edit.
    """
    sides = [_recalled(graph, node_attr, edge_attr) for graph in given]
    if any("smiles" in facts_of(graph) for graph in given) and all(map(has_atoms, sides)):
        sides = [side if is_as_written(side) else _named(side, EDITED) for side in sides]
        is_edited = any(EDITED in side.graph_columns["smiles"] for side in sides)
        if is_edited or any(isinstance(x, int) for side in sides for x in side.node_vocabulary):
            return list(map(skeletal, sides))
    return sides


def _recalled(graph: GraphsLike, node_attr: str | None, edge_attr: str | None) -> Graphs:
    facts = facts_of(graph)
    node_attr = facts.get("node_attr") if node_attr is None else node_attr
    edge_attr = facts.get("edge_attr") if edge_attr is None else edge_attr
    graphs = as_graphs(graph, node_attr=node_attr, edge_attr=edge_attr)
    are_own = node_attr == facts.get("node_attr") and edge_attr in (facts.get("edge_attr"), False)
    is_molecule = are_own and isinstance(facts.get("smiles"), str)
    return _named(graphs, facts["smiles"]) if is_molecule else graphs


def _named(graphs: Graphs, *smiles: str) -> Graphs:
    return altered(graphs, graph_columns={"smiles": objects(smiles)})


def facts_of(graph: GraphsLike) -> Mapping[str, Any]:
    return graph.graph if isinstance(graph, nx.Graph) else {}


class _Labeller:
    """Gives labels during one edit of `graphs`. A part is "node" or "edge"."""

    def __init__(self, graphs: list[nx.Graph]) -> None:
        self.graphs = graphs

    def data(self, part: str) -> list[dict[str, Any]]:
        return [data for graph in self.graphs for *_, data in getattr(graph, f"{part}s").data()]

    def usual(self, part: str) -> Hashable:
        counts = Counter(data.get("label", _BLANK) for data in self.data(part))
        return max(counts, key=counts.__getitem__, default=_BLANK)

    def typed(self, text: str, part: str) -> Hashable:
        """The label in use that is written so; or else a new one, a number among numbers."""
        text, known = text.strip(), [data["label"] for data in self.data(part) if "label" in data]
        are_numbers = known and all(isinstance(label, int) for label in known)
        new = int(text) if are_numbers and re.fullmatch(r"-?[0-9]{1,18}", text) else text
        return next((label for label in known if str(label) == text), new)

    def pair(self, edited: int) -> Graphs:
        """Nodes or edges count as labelled once one of them is not blank."""
        attrs = []
        for part in ("node", "edge"):
            labels = {data.setdefault("label", _BLANK) for data in self.data(part)}
            attrs.append("label" if labels - {_BLANK} else None)
        return as_graphs(self.graphs, node_attr=attrs[0], edge_attr=attrs[1])


class _Chemist(_Labeller):
    """An edit would make an atom's other features untrue, so only elements and orders stay."""

    def __init__(self, graphs: list[nx.Graph]) -> None:
        super().__init__(graphs)
        self.has_orders = all(self.data("edge"))

    def usual(self, part: str) -> Hashable:
        return _CARBON if part == "node" else _SINGLE if self.has_orders else _BLANK

    def typed(self, text: str, part: str) -> Hashable:
        if part == "edge" and not self.has_orders:
            raise InputError("These molecules were read without their bond orders.")
        return typed_kind(text, part)

    def pair(self, edited: int) -> Graphs:
        smiles = [graph.graph["smiles"] for graph in self.graphs]
        smiles[edited] = EDITED
        return _named(skeletal(super().pair(edited)), *smiles)


def _keep_label(data: dict[str, Any], name: str | None) -> None:
    label = data.get("label")
    data.clear()
    if name is not None and label is not None:
        data[name] = label


def _point(details: Mapping[str, Any]) -> tuple[float, float]:
    return round(details["x"], 3), round(details["y"], 3)


def _edge(graph: nx.Graph, u: Hashable, v: Hashable, label: str | None) -> tuple[Any, ...] | None:
    """One edge from u to v; of parallel ones, if `label` is given, one with that `edge_key`."""
    if not graph.is_multigraph():
        return (u, v) if graph.has_edge(u, v) else None
    edges = graph.edges([u], data="label", keys=True)
    return next(
        ((u, v, k) for _, w, k, own in edges if w == v and label in (None, ascii(own))), None
    )
