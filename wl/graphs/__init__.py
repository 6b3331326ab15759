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
    """An immutable collection of graphs, with the fields of `GraphArrays`.

    `wl.read` and `wl.as_graphs` are the usual ways to get one. The constructor copies and checks
    what it is given. Indexing by a number, slice, mask or array gives another `Graphs`.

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
        """Build from each graph's node count and every arc, in collection-wide node numbers."""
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
        """One collection of all the graphs in `parts`, with their vocabularies merged.

        It is directed if any part is. Attributes and targets are kept if every part has them.
        """
        parts = list(parts)
        return parts[0] if len(parts) == 1 else trusted(**joining.joined_fields(parts))

    def with_node_labels(
        self, ids: ArrayLike | None, vocabulary: Sequence[Hashable] = ()
    ) -> "Graphs":
        """The same graphs with node v labelled `vocabulary[ids[v]]`; None drops the labels."""
        return self._annotated(node_labels=ids, node_vocabulary=vocabulary)

    def with_targets(self, targets: ArrayLike | None) -> "Graphs":
        """The same graphs with a target each, or a row of several; None drops the targets."""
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
        """One PyG `Data` each. Needs torch-geometric.

        `x` holds the node attributes, or else one-hot labels; `node_type` holds the label ids.
        `edge_attr` and `edge_type` do the same for arcs. Targets are `y` and names `node_names`.

        With `classes`, `y` counts from 0, as `cross_entropy` needs: it is the target's position in
        the given sequence, or for True among the sorted targets of these graphs.
        """
        return exporting.to_pyg(self, classes)

    def write_graph6(self, path: str | PathLike[str]) -> None:
        """Write a line for each graph, gzipped if `path` ends in `.gz`. Labels are left out."""
        writing.write_graph6(self, Path(path))

    def write_tu(self, folder: str | PathLike[str], *, name: str | None = None) -> None:
        """Write `NAME_A.txt` and the other TU files. `wl.read` gives back all but node names."""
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
