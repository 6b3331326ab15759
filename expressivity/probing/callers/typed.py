"""Read a `HeteroData` example, and call a model that takes a dict for each type."""

import inspect
import itertools
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from expressivity.probing.loading.alphabets import ExampleData, commonest_rows
from expressivity.probing.schemas import Relation, Schema
from gnn.data.alphabet import Alphabet
from gnn.data.batch import GraphBatch
from gnn.models.calling import GraphOutput
from gnn.models.factories import blaming
from wl.errors import InputError

_MOST_LABELS = 26  # they are written as letters
_MOST_GRAPHS = 200
_BATCH_NAMES = ("batch", "batch_dict")
EdgeType = tuple[str, str, str]


@dataclass(frozen=True, eq=False)
class _TypedAlphabet(Alphabet):
    """A row of `node_table` is a node's type, and then its features padded with zeros."""

    in_features: int = -1  # as for a lazy layer, unless all types have one width

    @property
    def widths(self) -> tuple[int, int]:
        return self.in_features, self.edge_labels


@dataclass(frozen=True)
class Types:
    """What a heterogeneous example holds. A label is a type with one of its rows."""

    schema: Schema
    node_types: tuple[str, ...]
    edge_types: tuple[EdgeType, ...]
    rows: tuple[Tensor | None, ...] = field(compare=False)  # for each type, those of its labels
    data: ExampleData = field(compare=False)


def typed_items(example: Any) -> list[Any]:
    """The `HeteroData` in an example, if that is what it holds."""
    if hasattr(example, "edge_types"):
        return [example]
    holds = isinstance(
        example, list | tuple | torch.utils.data.Dataset | torch.utils.data.DataLoader
    )
    with blaming("reading the example"):
        if holds and hasattr(next(iter(example), None), "edge_types"):
            return list(itertools.islice(iter(example), _MOST_GRAPHS))
    return []


def refuse_a_typed_model(module: nn.Module, transform: Any, collate: Any) -> None:
    """For probes without types. One from `to_hetero` would print a traceback on each call."""
    is_converted = isinstance(module, torch.fx.GraphModule) and "to_hetero" in module.code
    if transform is not None or collate is not None or isinstance(module, torch.jit.ScriptModule):
        return
    if is_converted or "edge_index_dict" in inspect.signature(module.forward).parameters:
        raise InputError(
            "the model takes a heterogeneous graph; give a `HeteroData` as --example, with "
            "--unit graph or node"
        )


def read_types(items: list[Any]) -> Types:
    """From `typed_items`."""
    edge_types = tuple(dict.fromkeys(kind for item in items for kind in item.edge_types))
    named = [name for item in items for name in item.node_types]
    node_types = tuple(dict.fromkeys(named + [x for s, _, d in edge_types for x in (s, d)]))
    if not edge_types or len(node_types) > _MOST_LABELS:
        raise InputError(
            f"a heterogeneous example needs a relation, and at most {_MOST_LABELS} types of node; "
            f"this has {len(edge_types)} and {len(node_types)}"
        )

    def stored(kind: Any, name: str) -> list[Tensor]:
        stores = (x[kind] for x in items if kind in (*x.node_types, *x.edge_types))
        return [store[name].detach().cpu() for store in stores if name in store]

    each = min(2, _MOST_LABELS // len(node_types))
    with blaming("joining the example's x"):
        tables = [torch.cat(x).to_dense() if (x := stored(t, "x")) else None for t in node_types]
    rows = tuple(x if x is None or not len(x) else commonest_rows(x, "x")[:each] for x in tables)
    if empty := [t for t, x in zip(node_types, rows, strict=True) if x is not None and not len(x)]:
        raise InputError(f"the example has no node of type {empty[0]!r} to take features from")
    if all(own is None for own in rows):
        raise InputError("the example's nodes have no `x`; give each type a column of ones")
    if lacking := [kind for kind in edge_types if not stored(kind, "edge_index")]:
        raise InputError(f"the example's relation {lacking[0]} has no `edge_index`")
    mirrors = _mirrors(edge_types, [stored(kind, "edge_index") for kind in edge_types])
    relations = tuple(
        Relation(node_types.index(source), node_types.index(target), mirror)
        for (source, _, target), mirror in zip(edge_types, mirrors, strict=True)
    )
    counts = [1 if own is None else len(own) for own in rows]
    schema = Schema(tuple(np.repeat(range(len(rows)), counts).tolist()), relations)
    unused = {key for item in items for store in item.stores for key in store}
    unused -= {"x", "edge_index", "y", "num_nodes", "batch", "ptr"}
    left_out = (*(f"`{name}`" for name in sorted(unused)), "any self-loops or parallel arcs")
    data = ExampleData((_alphabet(schema, rows),), None, left_out, directed=True)
    return Types(schema, node_types, edge_types, rows, data)


def _mirrors(kinds: tuple[EdgeType, ...], arcs: list[list[Tensor]]) -> list[int | None]:
    """For each relation, the one that holds the reverse of each of its arcs, and nothing else."""

    def keys(relation: int, order: int) -> list[bytes]:
        pairs = (each.numpy().astype(np.int64)[::order] for each in arcs[relation])
        return [np.unique(sources << 32 | targets).tobytes() for sources, targets in pairs]

    mirrors: list[int | None] = [None] * len(kinds)
    for one, other in itertools.combinations_with_replacement(range(len(kinds)), 2):
        if kinds[one][::2] == kinds[other][::-2] and mirrors[one] is mirrors[other] is None:
            forward = keys(one, 1)
            if any(forward) and forward == keys(other, -1):
                mirrors[one], mirrors[other] = other, one
    return mirrors


def _alphabet(schema: Schema, rows: tuple[Tensor | None, ...]) -> Alphabet:
    flat = [torch.zeros(1, 0) if own is None else own.reshape(len(own), -1) for own in rows]
    widest = max(own.shape[1] for own in flat)
    padded = [nn.functional.pad(own.double(), (0, widest - own.shape[1])) for own in flat]
    table = torch.cat([torch.tensor(schema.types).double()[:, None], torch.cat(padded)], dim=1)
    is_one_width = all(own.shape[1] in (0, widest) for own in flat)
    relations = torch.arange(len(schema.relations))
    return _TypedAlphabet(
        len(table), len(relations), table, relations, widest if is_one_width else -1
    )


class TypedOutput(GraphOutput):
    """Calls `forward(x_dict, edge_index_dict)`, or one that takes a batch of `HeteroData`.

    Each type's rows get columns of their own. Nodes of a type that gets no rows have zeros.
    """

    def __init__(self, module: nn.Module, types: Types) -> None:
        super().__init__(module)
        self.layout, self._names = "arcs", (types.node_types, types.edge_types)
        self._forms = [
            None if own is None else (tuple(own.shape[1:]), own.is_floating_point(), own.dtype)
            for own in types.rows
        ]
        # Settled by the first call, whose types all differ in number: each output's type.
        self.typed_parts: dict[Any, int] | None = None
        signature = self.signature
        if extra := sorted(signature.required.intersection(signature.by_name) - {*_BATCH_NAMES}):
            raise InputError(
                f"{signature.owner}.forward takes ({', '.join(signature.names)}); a heterogeneous "
                f"model is given x_dict, edge_index_dict and batch_dict, but no `{extra[0]}`"
            )

    @property
    def takes_edge_features(self) -> bool:
        return True

    def meaning(self, name: str) -> str | None:
        argument, _, kind = name.partition(".")
        if self.signature.takes_data or argument in _BATCH_NAMES:
            return "from the probe"
        is_x = argument == self.signature.names[0]
        return (
            "rows of the example" if is_x else f"the arcs of {'this' if kind else 'each'} relation"
        )

    def call_as(self, other: GraphOutput) -> None:
        super().call_as(other)
        self.typed_parts = getattr(other, "typed_parts", None)

    def _call(self, batch: GraphBatch) -> tuple[dict[Any, Tensor], Tensor]:
        if batch.edge_attr is None:
            raise InputError("relations are the labels of arcs, so give no --edge-features")
        node_types, edge_types = self._names
        types = batch.x[:, 0].round().long()
        members = [(types == kind).nonzero()[:, 0] for kind in range(len(node_types))]
        order = torch.cat(members).argsort()
        numbers = torch.cat([torch.arange(len(own)) for own in members])[order]
        x = {}
        for name, own, form in zip(node_types, members, self._forms, strict=True):
            if form is not None:
                shape, is_real, dtype = form
                rows = batch.x[own, 1 : 1 + int(np.prod(shape))].reshape(len(own), *shape)
                x[name] = rows if is_real else rows.round().to(dtype)
        arcs = {
            kind: numbers[batch.edge_index[:, batch.edge_attr == relation]]
            for relation, kind in enumerate(edge_types)
        }
        graphs = {name: batch.batch[own] for name, own in zip(node_types, members, strict=True)}
        if self.signature.takes_data:
            parts = self._run([_hetero_data(x, arcs, graphs, batch.num_graphs)], {})
        else:
            names = (name for name in self.signature.by_name if name in _BATCH_NAMES)
            parts = self._run([x, arcs], dict.fromkeys(names, graphs))
        if self.typed_parts is None:
            self.typed_parts = self._recognised(parts, [len(own) for own in members])
        if not self.typed_parts:  # rows for whole graphs
            if len(parts) > 1 and parts.keys() <= {*node_types}:
                parts = {None: torch.cat([part.flatten(1) for part in parts.values()], dim=1)}
            return parts, batch.batch
        blocks = [batch.x.new_zeros(len(own), 0) for own in members]
        for key, kind in self.typed_parts.items():
            if key not in parts or len(parts[key]) != len(members[kind]):
                raise InputError(f"the model gave no row for some nodes of {node_types[kind]!r}")
            blocks[kind] = parts[key].flatten(1) if parts[key].ndim > 1 else parts[key][:, None]
        ends = [0, *itertools.accumulate(block.shape[1] for block in blocks)]
        padded = [
            nn.functional.pad(block, (start, ends[-1] - end))
            for block, (start, end) in zip(blocks, itertools.pairwise(ends), strict=True)
        ]
        return {None: torch.cat(padded)[order]}, batch.batch

    def _recognised(self, parts: dict[Any, Tensor], counts: list[int]) -> dict[Any, int]:
        node_types, found = self._names[0], dict[int, Any]()
        for key, part in parts.items():
            count = len(part) if part.ndim else 1
            if key in node_types and count == counts[node_types.index(key)]:
                found[node_types.index(key)] = key
            elif key not in node_types and counts.count(count) == 1:
                found.setdefault(counts.index(count), key)
            elif count == sum(counts):
                raise InputError(
                    "the model returned one tensor for the nodes of all types, so there is no "
                    "telling which row is whose; return a dict by type"
                )
        return {key: kind for kind, key in found.items()}


def _hetero_data(
    x: dict[str, Tensor], arcs: dict[EdgeType, Tensor], graphs: dict[str, Tensor], count: int
) -> Any:
    from torch_geometric.data import HeteroData

    data = HeteroData()
    for name, batch in graphs.items():
        data[name].update({"x": x[name]} if name in x else {"num_nodes": len(batch)})
        data[name].batch = batch
    for kind, edge_index in arcs.items():
        data[kind].edge_index = edge_index
    data.num_graphs = count
    return data
