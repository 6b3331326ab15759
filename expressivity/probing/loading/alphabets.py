"""The rows of a user's example, which stand for the labels of the probes."""

import copy
import itertools
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

import wl
from gnn.data.alphabet import Alphabet, alphabets_of
from gnn.data.batch import GraphBatch
from gnn.models.factories import blaming, load
from gnn.models.signatures import EDGE_NAMES
from wl.arrays import is_symmetric
from wl.errors import InputError
from wl.features import Encoding, default_features
from wl.inputs import Inputs

_MOST_GRAPHS = 1000
_MOST_ROWS = 256
_CODE = re.compile(r".*\.py:\w+|(?!(g6|s6|edges):)[\w.]{2,}:\w+")
# What a probe stands in for, what only says how graphs were batched, and the targets.
_USED = {"x", "edge_index", "adj", "adj_t", "mask", "batch", "ptr", "num_nodes", "y", *EDGE_NAMES}


@dataclass(frozen=True)
class ExampleData:
    """What the user's example says."""

    alphabets: tuple[Alphabet, ...] = ()  # the ways to take labels from it, likeliest first
    transform: Any = None  # a PyG data set's own
    left_out: tuple[str, ...] = ()  # in words, what it holds and no probe does
    directed: bool = False


def open_example(example: Any) -> Any:
    """The data itself, where it is given by a name, a file or a function."""
    if isinstance(example, str) and _CODE.fullmatch(example):
        example = load(example, "function")
    is_data = isinstance(example, Iterable) or hasattr(example, "x") or hasattr(example, "stores")
    if callable(example) and not is_data:
        with blaming("making the example"):
            example = example()
    if isinstance(example, str | os.PathLike):
        example = wl.read(example)
    return example


def read_example(example: Any) -> ExampleData:
    """`example` is what `open_example` gives."""
    transform = None
    if hasattr(type(example), "processed_dir"):  # probes are transformed, so their rows must not be
        example = copy.copy(example)
        transform, example.transform = example.transform, None
    with blaming("reading the example"):
        items = _pyg_items(example)
    if items:
        alphabets = tuple(_of_pyg(items))
        arcs = [x.numpy(force=True) for item in items if (x := _arcs(item)) is not None]
        held = items[0].items() if hasattr(items[0], "items") else vars(items[0]).items()
        names = [name for name, value in held if isinstance(value, Tensor)]
        second_edges = [name for name in EDGE_NAMES if name in names][1:]
        left_out = [f"`{name}`" for name in names if name not in _USED or name in second_edges]
    else:
        graphs = wl.as_graphs(example)
        alphabets, arcs, left_out = tuple(_of_graphs(graphs)), [graphs.edge_index], [*graphs.unread]
    directed = not all(is_symmetric(sources, ends, None) for sources, ends in arcs)
    if any((sources == ends).any() for sources, ends in arcs):
        left_out.append("its self-loops")
    if any(np.unique(each, axis=1).shape != each.shape for each in arcs):
        left_out.append("its parallel edges")
    return ExampleData(alphabets, transform, tuple(left_out), directed)


def _arcs(item: Any) -> Tensor | None:
    arcs = getattr(item, "edge_index", None)
    return arcs if isinstance(arcs, Tensor) and arcs.ndim == 2 and len(arcs) == 2 else None


def _pyg_items(example: Any) -> list[Any]:
    def is_data(item: Any) -> bool:
        return hasattr(item, "x") and not hasattr(type(item), "processed_dir")

    if is_data(example):
        return [example]
    holds_graphs = isinstance(example, list | tuple | Dataset | DataLoader)
    items = list(itertools.islice(iter(example), _MOST_GRAPHS)) if holds_graphs else []
    return items if all(map(is_data, items)) else []


def _of_pyg(items: list[Any]) -> Iterator[Alphabet]:
    def table(name: str) -> Tensor | None:
        parts: list[Any] = [getattr(item, name, None) for item in items]
        if not all(isinstance(part, Tensor) for part in parts):
            return None
        if name == "x" and getattr(items[0], "adj", None) is not None:  # padded
            parts = [item.x[item.mask] if hasattr(item, "mask") else item.x for item in items]
        parts = [part.detach().cpu().to_dense() for part in parts if len(part)]
        with blaming(f"joining the example's {name}"):
            return commonest_rows(torch.cat(parts), name) if parts else None

    nodes = table("x")
    # Data with no `x` gets one from its transform. Failing that, a column of ones.
    node_tables = [torch.empty(1, 0), torch.ones(1, 1)] if nodes is None else [nodes]
    edge_tables: list[Tensor | None] = [x for x in map(table, EDGE_NAMES) if x is not None]
    for edges, nodes in itertools.product(edge_tables or [None], node_tables):
        yield _of_tables(nodes, edges)


def _of_tables(nodes: Tensor, edges: Tensor | None) -> Alphabet:
    return Alphabet(len(nodes), 0 if edges is None else len(edges), nodes, edges)


def commonest_rows(rows: Tensor, name: str) -> Tensor:
    if rows.is_floating_point():
        rows = rows.double()
        if not rows.isfinite().all():
            raise InputError(f"the example's {name} holds NaN or infinity")
    if not rows[0].numel():
        return rows[:1]
    _, first, counts = np.unique(rows.numpy(), axis=0, return_index=True, return_counts=True)
    return rows[first[np.lexsort([first, -counts])[:_MOST_ROWS]]]


def _of_graphs(graphs: wl.Graphs) -> Iterator[Alphabet]:
    """Each way in which training would give them to a model."""
    encoding = Encoding.fit(graphs, default_features(graphs), edges=True)
    encoded = encoding.encode(graphs)

    def commonest(inputs: Inputs, name: str) -> Tensor:
        chosen = np.unique(np.linspace(0, len(inputs.codes) - 1, 10_000).astype(np.int64))
        return commonest_rows(torch.from_numpy(inputs.rows(chosen)).double(), name)

    nodes = commonest(encoded.nodes, "features")
    edges = commonest(encoded.arcs, "edge features") if encoded.arcs else None
    rows = GraphBatch.from_tensors(nodes, torch.zeros(2, 0, dtype=torch.long), edge_attr=edges)
    for spelt in (alphabet.spell(rows) for alphabet in alphabets_of(encoding)):
        yield _of_tables(spelt.x, spelt.edge_attr)
