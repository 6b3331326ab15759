"""Call a model of links, whichever of the usual forms it has."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any, Literal

import torch
from torch import Tensor, nn

from gnn.data.batch import GraphBatch
from gnn.models.calling import GraphOutput, UsersCollate, as_rows
from gnn.models.signatures import Signature
from gnn.models.transforms import Transform
from wl.errors import InputError

LINKS = "edge_label_index"
# It scores all the links at once; gives node rows; scores every pair of nodes in a matrix; or is
# given a graph for each link.
Form = Literal["links", "nodes", "matrix", "single"]


class _WrongRows(InputError):
    """Neither a row for each link, nor one for each node."""


@dataclass(frozen=True, eq=False, kw_only=True)
class _OneLinkEach(GraphBatch):
    """Graphs that each have one link to score."""

    edge_label_index: Tensor  # [2, G]

    @classmethod
    def copies(cls, batch: GraphBatch, at: Tensor) -> "_OneLinkEach":
        """A copy of its graph for each link of `at` [R, 2]."""
        owners = batch.batch[at[:, 0]]
        nodes, copy_of_node = _members(batch.batch, batch.num_graphs, owners)
        arcs, copy_of_arc = _members(batch.batch[batch.edge_index[1]], batch.num_graphs, owners)
        firsts = torch.searchsorted(copy_of_node, torch.arange(len(at)))
        shifts = firsts - nodes[firsts]
        return cls(
            batch.x[nodes],
            batch.edge_index[:, arcs] + shifts[copy_of_arc],
            copy_of_node,
            len(at),
            None if batch.edge_attr is None else batch.edge_attr[arcs],
            edge_label_index=(at.T + shifts).contiguous(),
        )

    def clone(self) -> "_OneLinkEach":
        return _OneLinkEach(**vars(super().clone()), edge_label_index=self.edge_label_index.clone())

    def select(self, graphs: Tensor) -> "_OneLinkEach":
        links = (graphs[self.batch].cumsum(0) - 1)[self.edge_label_index[:, graphs]]
        return _OneLinkEach(**vars(super().select(graphs)), edge_label_index=links)

    def each_graph(self) -> Iterator["_OneLinkEach"]:
        firsts = torch.searchsorted(self.batch, torch.arange(self.num_graphs))
        links = (self.edge_label_index - firsts).T[:, :, None]
        for graph, link in zip(super().each_graph(), links, strict=True):
            yield _OneLinkEach(**vars(graph), edge_label_index=link.contiguous())


def _members(graph_of: Tensor, graphs: int, chosen: Tensor) -> tuple[Tensor, Tensor]:
    """The rows of each `chosen` graph in turn, and whose turn each is. `graph_of` is sorted."""
    counts = torch.bincount(graph_of, minlength=graphs)
    lengths = counts[chosen]
    turns = torch.repeat_interleave(lengths)
    return torch.arange(len(turns)) + (counts.cumsum(0)[chosen] - lengths.cumsum(0))[turns], turns


class _Autoencoder(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, *first: Any, **named: Any) -> Any:
        links = named.pop(LINKS)
        return self.model.decode(self.model.encode(*first, **named), links)


def _is_autoencoder(module: nn.Module) -> bool:
    has_both = all(callable(getattr(module, name, None)) for name in ("encode", "decode"))
    return has_both and LINKS not in inspect.signature(module.forward).parameters


def _encoding_signature(model: Any, *, collated: bool) -> Signature:
    """PyG's `GAE.encode` passes all its arguments on to the encoder."""
    shell = nn.Module()
    shell.forward = model.encode
    signature = replace(Signature.of(shell, collated=collated), owner=type(model).__name__)
    if signature.is_variadic and isinstance(getattr(model, "encoder", None), nn.Module):
        return Signature.of(model.encoder, collated=collated)
    return signature


class LinkOutput(GraphOutput):
    """Gives a row for each link. The first call finds out the model's `form`."""

    def __init__(
        self,
        module: nn.Module,
        transform: Transform | None = None,
        collate: UsersCollate | None = None,
    ) -> None:
        self.decodes = _is_autoencoder(module)
        super().__init__(_Autoencoder(module) if self.decodes else module, transform, None, collate)
        if self.decodes:
            self.signature = _encoding_signature(module, collated=collate is not None)
        self.form: Form | None = None
        self.nodes_given = 0  # in the last call, after the transform
        # Of a matrix: whether each graph has its own, padded; and how many scores a pair gets.
        self.matrix = False, 1
        self._shapes: dict[Any, torch.Size] = {}  # of what the last call returned
        self._links: Tensor | None = None  # [R, 2], during a call on all of them

    def call_as(self, other: GraphOutput) -> None:
        super().call_as(other)
        if isinstance(other, LinkOutput):
            self.form, self.matrix = other.form, other.matrix

    def link_rows(self, batch: GraphBatch, at: Tensor, *, ordered: bool) -> Tensor:
        """[R, D] for the links `at` [R, 2]. Node rows are joined in a way that loses nothing."""
        if self.form is None:
            self._settle(batch, at)
        if self.form == "single":
            return self._singly(batch, at)
        rows = self._together(batch, at)
        if self.form == "links":
            return rows
        if self.form == "matrix":
            is_padded, scores = self.matrix
            first = torch.searchsorted(batch.batch, batch.batch[at[:, 1]]) if is_padded else 0
            return rows.reshape(len(rows), -1, scores)[at[:, 0], at[:, 1] - first]
        return rows[at].flatten(1) if ordered else _unordered(rows[at[:, 0]], rows[at[:, 1]])

    def _settle(self, batch: GraphBatch, at: Tensor) -> None:
        while len(at) in (1, len(batch.x), batch.num_graphs):  # so that rows can be told apart
            at = torch.cat([at, at[:1]])
        try:
            self._settling_layout(batch, lambda each: self._together(each.clone(), at))
            if not self._mixes_links(batch, at):
                if self.form == "nodes" and self._gives_a_matrix(batch):
                    self.form = "matrix"
                return
        except InputError as error:
            signature, self.form = self.signature, None
            prepares = self.collator.transform is not None or self.collate is not None
            if not (prepares or signature.takes_data or LINKS in signature.names):
                if self.given or signature.needs_edge_features:  # or else an argument is unknown
                    raise
                raise InputError(f"{error}. The links to score go by the name `{LINKS}`") from None
            if not (prepares or isinstance(error, _WrongRows)):
                raise
        self.form, self.part = None, None
        self.layout = None if self.collate is None else "arcs"
        self._singly(batch, at)
        self.form = "single"

    def _gives_a_matrix(self, batch: GraphBatch) -> bool:
        """Whether its rows have a column for each node, in graphs of two sizes."""
        graphs = (batch.select(torch.arange(batch.num_graphs) == x) for x in batch.batch[[0, -1]])
        with suppress(InputError), _zeros_filled(self.module):
            return all(map(self._scores_all_pairs, graphs))
        return False

    def _scores_all_pairs(self, graph: GraphBatch) -> bool:
        rows, nodes = self.node_rows(graph), len(graph.x)
        shape = self._shapes.get(self.part, rows.shape)  # rows by type have been joined
        is_padded = shape[0] == 1 < nodes
        if len(shape := shape[is_padded:]) < 2 or shape[0] != shape[1]:
            return False
        self.matrix = is_padded, shape[2:].numel()
        if shape[0] == nodes or not is_padded:
            return shape[0] == nodes
        # Padded to a fixed size, node rows may be square too. On our cycles scores are symmetric.
        scores = rows.unflatten(1, (shape[1], -1))[:, :nodes]
        return torch.allclose(scores, scores.transpose(0, 1))

    def _mixes_links(self, batch: GraphBatch, at: Tensor) -> bool:
        """A model that marks all the links at once can only be asked about one."""
        if not self._is_told:
            return False
        with _zeros_filled(self.module):
            among, alone = (self._together(batch.clone(), links) for links in (at, at[:1]))
            if self.form == "links":
                return not _agree(among[:1], alone)
            # A random model differs from itself too, and is refused later for that.
            return not _agree(among, alone) and _agree(among, self._together(batch.clone(), at))

    def _together(self, batch: GraphBatch, at: Tensor) -> Tensor:
        """A row for each link, or else for each node."""
        if self.form == "links" and len(at) == 1:  # a lone score may be squeezed to a scalar
            return self._together(batch, at.repeat(2, 1))[:1]
        self._links = at
        try:
            if self.form in ("nodes", "matrix"):
                return self.node_rows(batch)
            parts, graph_of = self._call(batch)
        finally:
            self._links = None
        if self.form == "links":
            return as_rows(parts[self.part], len(at), "link")
        counts: dict[Form, int] = {"links": len(at), "nodes": len(graph_of)}
        for form, count in counts.items():
            for key, part in parts.items():
                if part.shape[:1] == (count,) and (form == "nodes" or self._is_told):
                    self.form, self.part = form, key
                    return as_rows(part, count, "link")
        shapes = " and ".join(str(list(part.shape)) for part in parts.values())
        raise _WrongRows(
            f"the model returned {shapes} for {len(at)} links among {len(graph_of)} nodes in "
            f"{batch.num_graphs} graphs. A model of links gives a row for each link of `{LINKS}`, "
            "or for each node; or it gives one for each graph, and reads the link from its data. "
            "Is --unit link meant?"
        )

    @property
    def _is_told(self) -> bool:
        return any(name.endswith(LINKS) for name in self.given)

    def _singly(self, batch: GraphBatch, at: Tensor) -> Tensor:
        rows: Tensor = self(_OneLinkEach.copies(batch, at))
        if self.rows == "node":
            raise InputError(
                "the model needs one link at a time, yet gives a row for each node; return one "
                "row for the link, such as the product of its ends' rows or a pooled one"
            )
        return rows

    def _call(self, batch: GraphBatch) -> tuple[dict[Any, Tensor], Tensor]:
        """A model may pad its matrices itself, as with `to_dense_batch`."""
        parts, graph_of = super()._call(batch)
        if self.form not in ("links", "single"):
            sizes = torch.bincount(graph_of)
            for key, part in parts.items():
                is_square = part.ndim > 2 and part.shape[1] == part.shape[2] >= sizes.max()
                if is_square and len(part) == len(sizes):
                    parts[key] = part[torch.arange(part.shape[1]) < sizes[:, None]]
        return parts, graph_of

    def _data(self, batch: GraphBatch) -> Any:
        data = super()._data(batch)
        if self._links is not None:
            # The nodes that a transform adds, such as a virtual one, come last in their graph.
            owners = batch.batch[self._links]
            old, new = (torch.searchsorted(each.batch, owners) for each in (batch, data))
            data.edge_label_index = (self._links + new - old).T.contiguous()
        self.nodes_given = len(data.batch)
        if self.decodes:
            self._decoded = getattr(data, LINKS, None)
        return data

    def _run(self, first: list[Any], named: dict[str, Any]) -> dict[Any, Tensor]:
        if self.decodes:
            if self.collate is not None:
                raise InputError("give a model with `encode` and `decode` no --collate")
            named = named | {LINKS: vars(self).pop("_decoded")}
        parts = super()._run(first, named)
        self._shapes = {key: part.shape for key, part in parts.items()}
        return parts


@contextmanager
def _zeros_filled(module: nn.Module) -> Iterator[None]:
    """A layer or a gate that starts at zero would hide what passes through it."""
    made = (x for x in module.parameters() if not nn.parameter.is_lazy(x))
    zeros = [x.data for x in made if x.is_floating_point() and not x.any()]
    generator = torch.Generator().manual_seed(0)
    try:
        for each in zeros:
            each.copy_(torch.rand(each.shape, generator=generator) / 8)
        yield
    finally:
        for each in zeros:
            each.zero_()


def _agree(first: Tensor, second: Tensor) -> bool:
    return first.shape == second.shape and torch.allclose(first, second, 1e-9, 1e-12, True)


def _unordered(first: Tensor, second: Tensor) -> Tensor:
    """The sum of two rows, and their difference d up to its sign: d times a mix of its entries.

    The entrywise product would not do, since it lets each column swap its ends by itself.
    """
    difference = first - second
    mix = 1 / (torch.arange(first.shape[1], dtype=first.dtype) + torch.pi)
    return torch.cat([first + second, difference * (difference * mix).sum(1, keepdim=True)], dim=1)
