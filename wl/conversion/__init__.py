"""Graphs in memory, in whatever form, as `Graphs`."""

import itertools
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sized
from functools import partial
from numbers import Number
from os import PathLike
from typing import Any, Literal, TypeAlias

import numpy as np

from wl import chemistry
from wl.conversion.matrices import from_matrices
from wl.conversion.networkx_graphs import from_networkx
from wl.conversion.pyg import from_pyg
from wl.conversion.tables import from_frame, from_molecules, is_matrix_frame
from wl.errors import InputError
from wl.formats.options import is_frame
from wl.graphs import Graphs, altered

__all__ = ["GraphsLike", "as_graphs"]

# A Graphs, a networkx graph, PyG data, an adjacency matrix, or an iterable of any of these.
# All but the first are recognised by their attributes, so no type can be named for them.
GraphsLike: TypeAlias = Any
EdgeAttr: TypeAlias = str | Literal[False] | None
_Converter = Callable[[list[Any], str | None, str | None], Graphs]


def as_graphs(
    source: GraphsLike, *, node_attr: str | None = None, edge_attr: EdgeAttr = None
) -> Graphs:
    """Convert networkx graphs, PyG data, matrices, SMILES, RDKit molecules, or a sequence of these.

    Graphs are taken as given: direction, parallel edges and self-loops all stay.

    Args:
        source: The graphs. A DataFrame is read as `wl.read` reads it.
        node_attr: The attribute that labels nodes. Without it, networkx graphs are unlabelled and
            a PyG node is labelled by its row of `x`.
        edge_attr: The same for edges, and PyG's `edge_attr`. False leaves edge labels out. Where
            labels have no name (in a `Graphs`, or a matrix's entries), any name stands for them.

    Returns:
        All of them, in order.

    >>> import networkx as nx
    >>> as_graphs([nx.path_graph(3), np.array([[0, 1], [1, 0]])])
    <Graphs: 2 graphs, 5 nodes, 3 edges>
    """
    return Graphs.concatenate(as_parts(source, node_attr, edge_attr))


def as_parts(source: GraphsLike, node_attr: str | None, edge_attr: EdgeAttr) -> Iterator[Graphs]:
    """The graphs before they are joined, which would give unlabelled ones the others' label."""
    if not isinstance(node_attr, Hashable) or not isinstance(edge_attr, Hashable):
        raise InputError("node_attr and edge_attr each name one attribute; it may hold tuples")
    named = {"node_attr": node_attr, "edge_attr": edge_attr}
    given = {key: value for key, value in named.items() if value is not None}
    for convert, run in itertools.groupby(_items(source), key=lambda pair: pair[0]):
        items = [item for _, item in run]
        one_by_one = convert in (_from_graphs, from_frame)
        for batch in ([item] for item in items) if one_by_one else [items]:
            if edge_attr is False:
                bare = partial(from_pyg, count_edges=False) if convert is from_pyg else convert
                graphs = _without_edge_labels(bare(batch, node_attr, None))
            else:
                graphs = convert(batch, node_attr, edge_attr)
            if node_attr is not None and graphs.node_labels is None and graphs.num_nodes:
                raise InputError(
                    f"the node label {node_attr!r} was asked for, but {graphs.name or 'the input'} "
                    "has no labels; for a file, give node_attr to wl.read"
                )
            yield altered(graphs, read_with=given | dict(graphs.read_with)) if given else graphs


def _without_edge_labels(graphs: Graphs) -> Graphs:
    unread = graphs.unread + ("edge attributes",) * (
        graphs.edge_attributes is not None and not graphs.edge_labels_are_attributes
    )
    return altered(
        graphs, use_edge_labels=False, edge_attributes=None, edge_attribute_names=(), unread=unread
    )


def _from_graphs(parts: list[Graphs], node_attr: str | None, edge_attr: str | None) -> Graphs:
    (graphs,) = parts
    if edge_attr is not None and graphs.edge_labels is None:
        if len(graphs.indices):
            name = graphs.name or "the input"
            raise InputError(f"edge labels were asked for, but {name} has none")
        graphs = altered(graphs, edge_labels=np.empty(0, np.int32))
    return graphs if edge_attr is None else altered(graphs, use_edge_labels=True)


def _items(source: Any) -> Iterator[tuple[_Converter, Any]]:
    if convert := _converter(source):
        yield convert, source
    elif isinstance(source, bytes | PathLike):
        raise InputError(f"expected graphs, not {source!r:.60}; wl.read loads files and names")
    elif hasattr(type(source), "metadata"):
        raise InputError("heterogeneous PyG data must go through to_homogeneous() first")
    elif isinstance(source, Iterable) and not isinstance(source, Mapping):
        for item in source:
            yield from _items(item)
    elif _is_indexed(source):
        for position in range(len(source)):
            yield from _items(source[position])
    else:
        raise InputError(
            "expected a networkx graph, PyG data, a matrix, a molecule or a sequence of them, "
            f"not {type(source).__name__}"
        )


def _converter(item: Any) -> _Converter | None:
    if hasattr(type(item), "is_multigraph"):
        return from_networkx
    if isinstance(item, Graphs):
        return _from_graphs
    if isinstance(item, str) or chemistry.is_molecule(item):
        return from_molecules
    if is_frame(item):
        return from_matrices if is_matrix_frame(item) else from_frame
    if hasattr(item, "edge_index") and not _is_pyg_data_set(item):
        return from_pyg
    return from_matrices if _is_matrix(item) else None


def _is_pyg_data_set(item: Any) -> bool:
    return hasattr(type(item), "processed_dir")


def _is_indexed(item: Any) -> bool:
    """torch's data sets, such as the parts from `random_split`, have no `__iter__`."""
    return (
        isinstance(item, Sized) and hasattr(item, "__getitem__") and not isinstance(item, Mapping)
    )


def _is_matrix(item: Any) -> bool:
    if isinstance(item, list | tuple):
        row = item[0] if item else None
        return isinstance(row, list | tuple) and len(row) > 0 and isinstance(row[0], Number)
    is_words = getattr(getattr(item, "dtype", None), "kind", "") in tuple("OUT")
    return getattr(item, "ndim", 3) <= 2 and not is_words
