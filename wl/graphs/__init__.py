"""The one container: a single graph or millions, as flat arrays.

The modules of this package work on its base class, `GraphArrays`, so that none imports it.
"""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import MISSING, dataclass, fields
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from wl.arrays import MOST_NODES, offsets
from wl.errors import InputError, note
from wl.graphs import exporting, joining, validation, writing
from wl.graphs.record import ARC_FIELDS, GraphArrays, altered, names_of, stored

if TYPE_CHECKING:
    import networkx as nx

__all__ = ["ARC_FIELDS", "Graphs", "altered", "names_of", "trusted"]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Graphs(GraphArrays):
    """An immutable collection of graphs: one or millions, as flat arrays.

    `wl.read` and `wl.as_graphs` are the usual ways to get one. The constructor copies and checks
    what it is given. Indexing by a number, slice, mask or array gives another `Graphs`.

    Nodes are numbered across the whole collection. An undirected edge is stored as an arc each way,
    a self-loop as one arc, and parallel edges repeat.

    Attributes:
        node_offsets: Where each graph's nodes start, and then the number of nodes.
        indptr, indices: The arcs into node v come from `indices[indptr[v]:indptr[v + 1]]`.
        directed: Whether the direction of an arc counts.
        node_labels, edge_labels: Each node's or arc's position in its vocabulary, or None.
        node_vocabulary, edge_vocabulary: The distinct labels, as you gave them.
        use_edge_labels: Whether tests and models see the edge labels.
        node_attributes, edge_attributes: A row of real numbers for each node or arc, or None.
        node_attribute_names, edge_attribute_names: The headings of those columns, if known.
        node_names: What each node was called in the source, or None.
        targets, target_names: What to predict, as a value or a row for each graph, and its
            headings. A missing value is NaN or None.
        graph_columns, node_columns: Other columns by heading, such as ids. They are no features.
        source_table: The header and rows of a table of molecules. The column "row" numbers them.
        name: The data set's name.
        unread: What the source says of nodes or edges, and these graphs lack.
        read_with: The keywords of `wl.read` that were given and that decide what the graphs are.
        drawn_from: For a selection, the numbers of graphs and of nodes in the whole.

    >>> graphs = Graphs.from_arcs([2, 1], sources=[0, 1], destinations=[1, 0])
    >>> graphs
    <Graphs: 2 graphs, 3 nodes, 1 edge>
    >>> graphs[::-1].sizes
    array([1, 2])
    """

    def __post_init__(self) -> None:
        stored(self, {field: validation.owned(field, value) for field, value in vars(self).items()})
        validation.check_structure(self)
        validation.check_annotations(self)
        validation.check_symmetry(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        stored(self, _DEFAULTS | state)
        validation.check_structure(self)
        validation.check_annotations(self)

    @classmethod
    def from_arcs(
        cls, sizes: ArrayLike, sources: ArrayLike, destinations: ArrayLike, **extras: Any
    ) -> "Graphs":
        """Build a collection from arrays.

        Args:
            sizes: The number of nodes in each graph.
            sources, destinations: The ends of every arc, numbered across the collection.
            **extras: Other attributes of `Graphs`. Those of arcs follow the order of `sources`.

        Returns:
            The graphs, copied and checked.
        """
        node_offsets = offsets(validation.integers("sizes", sizes, np.int32))
        tails = validation.integers("sources", sources, np.int32)
        heads = validation.integers("destinations", destinations, np.int32)
        nodes = int(node_offsets[-1])
        if nodes > MOST_NODES:
            raise InputError(f"{nodes:,} nodes are more than the {MOST_NODES:,} that fit")
        if len(heads) and heads.max() >= nodes:
            raise InputError(f"an arc ends at node {heads.max()}, but there are {nodes} nodes")
        order = np.argsort(heads, kind="stable")
        per_arc = {"indices": tails} | {field: extras.pop(field, None) for field in ARC_FIELDS}
        for field, values in per_arc.items():
            if values is None:
                continue
            if len(values) != len(heads):
                name = "sources" if values is tails else field
                raise InputError(f"{name} has {len(values)} rows for {len(heads)} destinations")
            extras[field] = validation.owned(field, values)[order]
        indptr = offsets(np.bincount(heads, minlength=nodes))
        return cls(node_offsets=node_offsets, indptr=indptr, **extras)

    @staticmethod
    def concatenate(parts: Iterable["Graphs"]) -> "Graphs":
        """Join collections, and merge their vocabularies.

        Args:
            parts: The collections, in order.

        Returns:
            One that is directed if any part is, with the attributes and targets that all have.
        """
        parts = list(parts)
        return parts[0] if len(parts) == 1 else trusted(**joining.joined_fields(parts))

    def with_node_labels(
        self, ids: ArrayLike | None, vocabulary: Sequence[Hashable] = ()
    ) -> "Graphs":
        """Replace the node labels.

        Args:
            ids, vocabulary: Node v gets the label `vocabulary[ids[v]]`. None drops the labels.

        Returns:
            The same graphs with the new labels.
        """
        return self._annotated(node_labels=ids, node_vocabulary=vocabulary)

    def with_targets(self, targets: ArrayLike | None) -> "Graphs":
        """Replace the targets.

        Args:
            targets: A value for each graph, or a row of several. None drops the targets.

        Returns:
            The same graphs with the new targets.
        """
        return self._annotated(targets=targets, target_names=())

    def without_missing_targets(self) -> "Graphs":
        """The graphs that `has_target` marks, with a note if any are left out."""
        if self.targets is None or (known := self.has_target).all():
            return self
        note(f"{self.name or 'the data'}: skipped {np.sum(~known):,} of {len(self):,}: no target")
        return self[known]._annotated(targets=self.targets[known].tolist())

    def _annotated(self, **given: Any) -> "Graphs":
        graphs = altered(
            self, **{key: validation.owned(key, value) for key, value in given.items()}
        )
        validation.check_annotations(graphs)
        return graphs

    def to_networkx(self) -> list["nx.Graph"]:
        """One networkx graph each, under the nodes' own names.

        Nodes and edges have "label" and "attributes", and a graph has "target", where these exist.
        """
        return [exporting.to_networkx(graph) for graph in self]

    def to_pyg(self, *, classes: bool | Sequence[Hashable] = False) -> list[Any]:
        """Convert to PyTorch Geometric, which must be installed.

        Args:
            classes: Count `y` from 0, as `cross_entropy` needs: it is the target's position in
                the given sequence, or for True among the sorted targets of these graphs.

        Returns:
            A `Data` for each graph. `x` holds the node attributes, or else one-hot labels, and
            `node_type` the label ids; `edge_attr` and `edge_type` do the same for arcs. Targets are
            `y`, and names `node_names`.
        """
        return exporting.to_pyg(self, classes)

    def write_graph6(self, path: str | PathLike[str]) -> None:
        """Write simple undirected graphs in graph6, a line for each. Labels are left out.

        Args:
            path: The file to write. It is gzipped if its name ends in `.gz`.
        """
        writing.write_graph6(self, Path(path))

    def write_tu(self, folder: str | PathLike[str], *, name: str | None = None) -> None:
        """Write the files of a TU data set. `wl.read` gives back all but the node names.

        Args:
            folder: Where to write. An existing set of the same name is never overwritten.
            name: The NAME of `NAME_A.txt`; by default, the collection's own.
        """
        writing.write_tu(self, Path(folder), name or self.name or "graphs")

    def __repr__(self) -> str:
        counts = {
            "graph": len(self),
            "node": self.num_nodes,
            "directed edge" if self.directed else "edge": self.num_edges,
        }
        for kind, ids in (("node label", self.node_labels), ("edge label", self.edge_labels)):
            if ids is not None:
                counts[kind] = int(np.count_nonzero(np.bincount(ids)))
        if self.node_attributes is not None:
            counts["node attribute"] = self.node_attributes.shape[1]
        facts = [f"{count:,} {kind}{'s' * (count != 1)}" for kind, count in counts.items()]
        if self.targets is not None:
            facts.append("targets")
        return f"<{f'Graphs {self.name}'.rstrip()}: {', '.join(facts)}>"


_DEFAULTS = {field.name: field.default for field in fields(Graphs) if field.default is not MISSING}
_DEFAULTS |= {"graph_columns": {}, "node_columns": {}, "read_with": {}}


def trusted(**values: Any) -> Graphs:
    """A `Graphs` of arrays that our own code made valid, dtypes included: no copy, no check."""
    return stored(object.__new__(Graphs), _DEFAULTS | values)
