"""What a model's `forward` takes, and the arguments that a batch of graphs makes for it."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import torch
from torch import Tensor, nn

from wl.errors import InputError

EDGE_NAMES = ("edge_attr", "edge_weight", "edge_type")
# Arcs as [2, M]; or a matrix for each graph, padded to [G, n, n]; or one matrix [N, N] for all.
Layout = Literal["arcs", "padded", "matrix"]

_KNOWN = ("x", "edge_index", "batch", "num_graphs", "edge_label_index", *EDGE_NAMES)
_FORWARDS = "(x, edge_index, ...), (x, adj, mask) or one PyG batch; for any other, give --collate"


@dataclass(frozen=True)
class Signature:
    """Features and arcs go by position, whatever their names. The rest goes by name."""

    owner: str
    names: tuple[str, ...]
    takes_data: bool
    by_position: int
    required: frozenset[str]
    is_variadic: bool = False  # it takes *args, and so says nothing of what it wants

    @classmethod
    def of(cls, module: nn.Module, *, collated: bool = False) -> "Signature":
        """A module whose arguments are `collated` by the user may take anything."""
        while isinstance(module, nn.DataParallel) or hasattr(module, "_orig_mod"):  # compiled
            module = next(module.children())
        owner = type(module).__name__
        if isinstance(module, torch.jit.ScriptModule):
            raise InputError(
                "a TorchScript model hides its forward; give the module it was made from"
            )
        if type(module).forward is nn.Module.forward and "forward" not in vars(module):
            raise InputError(f"{owner} has no forward; it should take {_FORWARDS}")
        signature = inspect.signature(module.forward)
        every = signature.parameters.values()
        plain = [p for p in every if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
        names = tuple(p.name for p in plain)
        required = frozenset(p.name for p in plain if p.default is p.empty)
        is_variadic = any(p.kind is p.VAR_POSITIONAL for p in every)
        if collated:
            return cls(owner, names, False, len(names), required, is_variadic)
        takes_data = (
            not is_variadic
            and "edge_index" not in names
            and names[:1] != ("x",)
            and len(required) == 1
        )
        by_position = 1 if takes_data else 2
        if "edge_index" in required and names[1:2] != ("edge_index",):  # as in (x, pe, edge_index)
            by_position = int(names[0] != "edge_index")
        try:
            signature.bind(*range(by_position), **dict.fromkeys(required - {*names[:by_position]}))
        except TypeError:
            raise InputError(
                f"{owner}.forward takes ({', '.join(names)}); expected {_FORWARDS}"
            ) from None
        return cls(owner, names, takes_data, by_position, required, is_variadic)

    @property
    def by_name(self) -> tuple[str, ...]:
        return self.names[self.by_position :]

    @property
    def edge_names(self) -> tuple[str, ...]:
        return tuple(name for name in self.by_name if name in EDGE_NAMES)

    @property
    def needs_edge_features(self) -> bool:
        return not self.required.isdisjoint(self.edge_names)

    @property
    def mask(self) -> str | None:
        """The parameter that would tell a dense model its nodes from the padding."""
        masks = (name for name in self.by_name if name == "mask" or name in self.required)
        return next((name for name in masks if "mask" in name), None) if self.may_be_dense else None

    @property
    def may_be_dense(self) -> bool:
        return self.by_position == 2 and self.names[1:2] != ("edge_index",)

    @property
    def layouts(self) -> tuple[Layout, ...]:
        """The ways to give it the edges that are worth a try, in order."""
        if self.mask in self.required:
            return ("padded",)
        return ("arcs", "padded", "matrix") if self.may_be_dense else ("arcs",)

    def arguments(self, data: Any, layout: Layout) -> tuple[list[Any], dict[str, Any]]:
        """`data` has PyG's attributes, and whatever a transform added."""
        offered = {name: getattr(data, name, None) for name in (*_KNOWN, *self._extras(data))}
        if (edge_attr := offered["edge_attr"]) is not None:
            for name in self.edge_names:
                if offered[name] is None:
                    offered[name] = self._edge_column(name, edge_attr)
        if layout == "padded":
            offered |= _dense(data, self.mask or "mask", "edge_attr" in self.by_name)
        elif offered["edge_index"] is None:
            offered["edge_index"] = getattr(data, "adj_t", None)
        elif layout == "matrix":
            ones = _ones(data)
            matrix = ones.new_zeros(data.num_nodes, data.num_nodes)
            offered["edge_index"] = matrix.index_put(tuple(data.edge_index), ones, accumulate=True)
        named = {name: offered[name] for name in self.by_name if offered.get(name) is not None}
        self._require(named)
        first = [data] if self.takes_data else [offered["x"], offered["edge_index"]]
        return first[: self.by_position], named

    def spread(self, collated: Any) -> tuple[list[Any], dict[str, Any]]:
        """The arguments in what a user's own collation returned: one value, a tuple or a dict."""
        takes_one = len(self.names) == 1 and not self.is_variadic
        if isinstance(collated, Mapping) and not (takes_one and {*collated} != {*self.names}):
            return [], dict(collated)
        if isinstance(collated, tuple | list) and not takes_one:
            return list(collated), {}
        return list(collated) if type(collated) is tuple and len(collated) == 1 else [collated], {}

    def _extras(self, data: Any) -> list[str]:
        own = data.keys() if hasattr(data, "keys") else ()
        return [x for x in self.by_name if x in self.required or (x in own and x != "ptr")]

    def _edge_column(self, name: str, edge_attr: Tensor) -> Tensor | None:
        """One number an arc. A model that can do without gets it only where it is no guess."""
        single = edge_attr.shape[1:] in ((), (1,))
        if name == "edge_type" and single and not edge_attr.is_floating_point():
            return edge_attr.reshape(-1)
        if name == "edge_weight" and single and edge_attr.is_floating_point():
            return edge_attr.reshape(-1)
        if name == "edge_weight" and name not in self.required:
            return None
        rows = edge_attr.reshape(-1, 1) if single else edge_attr.flatten(1)
        if not ((rows == 0) | (rows == 1)).all() or (rows.sum(dim=1) > 1).any():
            if name not in self.required:
                return None
            raise InputError(
                f"{self.owner}.forward takes {name}, one number an edge, but the edge features "
                "are neither that nor one-hot; a transform (--transform) can set it"
            )
        types = rows.argmax(dim=1)
        return types if name == "edge_type" else (types + 1).to(edge_attr.dtype)

    def _require(self, named: Mapping[str, Any]) -> None:
        for name in self.by_name:
            if name in self.required and name not in named:
                remedy = (
                    "the graphs have no edge features; --edge-attr names the attribute that holds "
                    "them, and an audit takes --example or --edge-features"
                    if name in EDGE_NAMES
                    else "it scores links; an audit of such a model takes --unit link"
                    if name == "edge_label_index"
                    else f"the graphs have no {name}; give a transform (--transform) that sets "
                    f"data.{name}, or build the whole call with --collate"
                )
                raise InputError(f"{self.owner}.forward takes ({', '.join(self.names)}): {remedy}")


def _ones(data: Any) -> Tensor:
    """The adjacency matrix's entry for each arc."""
    dtype = data.x.dtype if data.x.is_floating_point() else None
    return torch.ones_like(data.edge_index[0], dtype=dtype or torch.get_default_dtype())


def dense_mask(data: Any) -> Tensor:
    """[G, n]: which rows are nodes, once each graph is padded to the largest."""
    if data.edge_index is None:  # PyG's ToDense has padded them
        mask: Tensor = data.mask.unflatten(0, (data.num_graphs, -1))
        return mask
    sizes = torch.bincount(data.batch, minlength=data.num_graphs)
    return torch.arange(int(sizes.max()), device=sizes.device) < sizes[:, None]


def _dense(data: Any, mask_name: str, with_edge_attr: bool) -> dict[str, Tensor | None]:
    """x [G, n, F], the adjacency [G, n, n] and the mask [G, n]."""
    if data.edge_index is None and not hasattr(data, "adj"):
        raise InputError("the transform left neither edge_index nor a dense adj")
    graphs, mask = data.num_graphs, dense_mask(data)
    if data.edge_index is None:
        x, adj = (each.unflatten(0, mask.shape) for each in (data.x, data.adj))
        return {"x": x, "edge_index": adj, mask_name: mask}
    graph, place = mask.nonzero().T
    sources, destinations = data.edge_index
    cells = graph[sources], place[sources], place[destinations]

    def padded(rows: Tensor, where: tuple[Tensor, ...]) -> Tensor:
        shape = graphs, *[mask.shape[1]] * (len(where) - 1), *rows.shape[1:]
        return rows.new_zeros(shape).index_put(where, rows, accumulate=True)

    edge_attr = getattr(data, "edge_attr", None) if with_edge_attr else None
    return {
        "x": padded(data.x, (graph, place)),
        "edge_index": padded(_ones(data), cells),
        "edge_attr": None if edge_attr is None else padded(edge_attr, cells),
        mask_name: mask,
    }
