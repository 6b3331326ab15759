"""Read a `HeteroData` example: its types, its relations, and some of its rows."""

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset

from expressivity.probing.loading.alphabets import ExampleData, commonest_rows
from expressivity.probing.schemas import Relation, Schema
from gnn.data.alphabet import Alphabet
from gnn.models.factories import blaming
from wl.errors import InputError

_MOST_LABELS = 26  # they are written as letters
_MOST_GRAPHS = 200
EdgeType = tuple[str, str, str]


@dataclass(frozen=True, eq=False)
class _TypedAlphabet(Alphabet):
    """A row of `node_table` is a node's type, and then its features padded with zeros."""

    in_features: int = -1  # as for a lazy layer, unless all types have one width

    @property
    def widths(self) -> tuple[int, int]:
        return self.in_features, self.edge_labels


@dataclass(frozen=True, eq=False, kw_only=True)
class Types(ExampleData):
    """What a heterogeneous example holds. A label is a type with one of its rows."""

    schema: Schema
    node_types: tuple[str, ...]
    edge_types: tuple[EdgeType, ...]
    rows: tuple[Tensor | None, ...]  # for each type, those of its labels
    edge_rows: dict[str, dict[EdgeType, Any]]  # the commonest of each feature in each relation
    with_links: tuple[int, ...]  # the relations that have an `edge_label_index`

    def relation_to_score(self) -> int:
        """That which has links in the example, or else the only one. A reverse counts as none."""
        chosen = self.with_links or range(len(self.edge_types))
        if {*chosen} - {chosen[0], self.schema.relations[chosen[0]].mirror}:
            raise InputError(
                "say which relation the model scores: in the example, give just that one an "
                "`edge_label_index`, as RandomLinkSplit does"
            )
        return chosen[0]


def _typed_items(example: Any) -> list[Any]:
    """The `HeteroData` in an example, if that is what it holds."""
    if hasattr(example, "edge_types"):
        return [example]
    holds = isinstance(example, list | tuple | Dataset | DataLoader)
    if holds and hasattr(next(iter(example), None), "edge_types"):
        return list(itertools.islice(iter(example), _MOST_GRAPHS))
    return []


def read_types(example: Any) -> Types | None:
    """None if the opened example is not heterogeneous."""
    if not (items := _typed_items(example)):
        return None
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
    unused -= {
        "x",
        "edge_index",
        "y",
        "edge_label",
        "edge_label_index",
        "num_nodes",
        "batch",
        "ptr",
    }
    left_out = (*(f"`{name}`" for name in sorted(unused)), "any self-loops or parallel arcs")
    edge_rows: dict[str, dict[EdgeType, Any]] = {}
    for name, kind in itertools.product(("edge_attr", "edge_weight"), edge_types):
        if features := [each for each in stored(kind, name) if len(each)]:
            # A weight of zero on every arc would cut them all.
            common = commonest_rows(torch.cat(features), name)
            row = next((each for each in common if each.any()), common[0])
            edge_rows.setdefault(name, {})[kind] = row.tolist()
    scored = (i for i, kind in enumerate(edge_types) if stored(kind, "edge_label_index"))
    return Types(
        alphabets=(_alphabet(schema, rows),),
        left_out=left_out,
        directed=True,
        schema=schema,
        node_types=node_types,
        edge_types=edge_types,
        rows=rows,
        edge_rows=edge_rows,
        with_links=tuple(scored),
    )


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
