"""Call a model that takes a dict for each type of a heterogeneous graph."""

import inspect
import itertools
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from expressivity.probing.callers.links import LINKS, LinkOutput
from expressivity.probing.loading.types import EdgeType, Types
from gnn.data.batch import GraphBatch
from gnn.models.calling import GraphOutput
from wl.errors import InputError

NOT_TYPED = (
    "the example is heterogeneous, so a model of plain graphs is the wrong kind for it: convert "
    "one with PyG's `to_hetero`, or give a plain `Data` as --example"
)
_ONLY_X = (
    "A probe's nodes have only `x`. If the model embeds each node's id, put the ids in the "
    "example's `x` and read them there"
)
_ANY_SIZE = (
    "Probes have any number of nodes of each type, so if the model takes a whole embedding table "
    "as features, put the ids in the example's `x` and look those up"
)
_MEANINGS = {
    "x": "rows of the example",
    "edge_index": "the arcs of a relation",
    "batch": "the graph of each node",
    LINKS: "the links to score",
}


def is_typed_model(module: nn.Module) -> bool:
    """Whether it shows that it takes a heterogeneous graph."""
    if isinstance(module, torch.fx.GraphModule) and "to_hetero" in module.code:
        return True
    is_script = isinstance(module, torch.jit.ScriptModule)
    return not is_script and "edge_index_dict" in inspect.signature(module.forward).parameters


def explain_typed(module: nn.Module, failure: str, cause: BaseException | None, runs: bool) -> str:
    """The `failure` of a model on typed probes, with its remedy. It `runs` if it takes some."""
    if runs:
        return f"{failure}. {_ANY_SIZE}" if isinstance(cause, IndexError) else failure
    if isinstance(cause, AttributeError) and "Storage" in str(cause):
        return f"{failure}. {_ONLY_X}"
    if any(is_typed_model(x) or type(x).__name__ == "HeteroConv" for x in module.modules()):
        return failure
    return f"{NOT_TYPED}. Here {failure}"


def refuse_a_typed_model(module: nn.Module, transform: Any, collate: Any) -> None:
    """For probes without types. One from `to_hetero` would print a traceback on each call."""
    encode = getattr(module, "encode", None)
    encodes = inspect.ismethod(encode) and "edge_index_dict" in inspect.signature(encode).parameters
    if transform is None and collate is None and (encodes or is_typed_model(module)):
        raise InputError("the model takes a heterogeneous graph; give a `HeteroData` as --example")


class TypedOutput(GraphOutput):
    """Calls `forward(x_dict, edge_index_dict)`, or one that takes a batch of `HeteroData`.

    Each type's rows get columns of their own. Nodes of a type that gets no rows have zeros.
    """

    def __init__(self, module: nn.Module, types: Types) -> None:
        super().__init__(module)
        self.layout, self._names = "arcs", (types.node_types, types.edge_types)
        # No tensors are kept here, so a proof need not account for any.
        self._edge_rows = types.edge_rows
        self._forms = [
            None if own is None else (tuple(own.shape[1:]), own.is_floating_point(), own.dtype)
            for own in types.rows
        ]
        # Settled by the first call, whose types all differ in number: each output's type.
        self.typed_parts: dict[Any, int] | None = None

    @property
    def takes_edge_features(self) -> bool:
        return True

    def meaning(self, name: str) -> str | None:
        argument, _, attribute = name.partition(".")
        role = attribute if self.signature.takes_data else argument.removesuffix("_dict")
        if name == LINKS:  # also beside a batch, for `decode`
            return _MEANINGS[LINKS]
        if argument in (first := self.signature.names[:2]) and not self.signature.takes_data:
            role = ("x", "edge_index")[first.index(argument)]
        return _MEANINGS.get(role, _MEANINGS["x"] if role in self._edge_rows else "from the probe")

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
        offered = {
            "batch": graphs,
            **self._edge_features(arcs, batch.x),
            **self._links_in(batch, numbers),
        }
        parts = self._run_on(x, arcs, offered, batch.num_graphs)
        if self.typed_parts is None:
            self.typed_parts = self._recognised(parts, [len(own) for own in members])
        if not self.typed_parts:  # rows for whole graphs, or for links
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

    def _edge_features(self, arcs: dict[EdgeType, Tensor], like: Tensor) -> dict[str, Any]:
        def repeated(row: Any, count: int) -> Tensor:
            rows = torch.tensor(row).expand(count, *np.shape(row)).clone()
            return rows.to(like) if rows.is_floating_point() else rows

        return {
            name: {kind: repeated(row, arcs[kind].shape[1]) for kind, row in rows.items()}
            for name, rows in self._edge_rows.items()
        }

    def _links_in(self, batch: GraphBatch, numbers: Tensor) -> dict[str, Any]:
        """The links to score, if there are any. Each node has its number within its type."""
        return {}

    def _run_on(self, x: Any, arcs: Any, offered: dict[str, Any], graphs: int) -> dict[Any, Tensor]:
        """Each of the `offered` is a dict by type or by relation."""
        signature = self.signature
        if signature.takes_data:
            stored = offered | {"x": x, "edge_index": arcs}
            parts = self._run([_hetero_data(stored, graphs)], {})
            self.given |= {f"{signature.names[0]}.{name}": "by type" for name in stored}
            return parts
        offered = offered | {f"{name}_dict": value for name, value in offered.items()}
        if LINKS in offered:
            (offered[LINKS],) = offered[LINKS].values()
        if lacking := sorted(signature.required.intersection(signature.by_name) - {*offered}):
            raise InputError(
                f"{signature.owner}.forward takes ({', '.join(signature.names)}); a heterogeneous "
                "model is given x_dict, edge_index_dict, batch_dict, the example's edge_attr_dict "
                f"and, with --unit link, {LINKS}, but no `{lacking[0]}`"
            )
        return self._run([x, arcs], {k: offered[k] for k in signature.by_name if k in offered})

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


class TypedLinkOutput(TypedOutput, LinkOutput):
    """Gives a row for each link of one relation."""

    def __init__(self, module: nn.Module, types: Types, relation: int) -> None:
        super().__init__(module, types)
        self.scored = types.edge_types[relation]

    def _links_in(self, batch: GraphBatch, numbers: Tensor) -> dict[str, Any]:
        links = vars(batch).get(LINKS) if self._links is None else self._links.T
        if links is None:
            return {}
        if self.decodes:
            self._decoded = numbers[links]
        return {LINKS: {self.scored: numbers[links]}}

    def _recognised(self, parts: dict[Any, Tensor], counts: list[int]) -> dict[Any, int]:
        links = None if self._links is None else self._links.shape[:1]
        if self._is_told and any(part.shape[:1] == links for part in parts.values()):
            return {}
        found = super()._recognised(parts, counts)
        if found and not {*self.scored[::2]} <= {self._names[0][x] for x in found.values()}:
            raise InputError(
                f"the model gives no rows to one end of {' '.join(self.scored)}; return a dict "
                f"with the rows of both types, or a row for each link of `{LINKS}`"
            )
        return found


def _hetero_data(stored: dict[str, dict[Any, Tensor]], graphs: int) -> Any:
    from torch_geometric.data import HeteroData

    data = HeteroData()
    for name, values in stored.items():
        data.set_value_dict(name, values)
    for kind in stored["batch"].keys() - stored["x"].keys():
        data[kind].num_nodes = len(stored["batch"][kind])
    data.num_graphs = graphs
    return data
