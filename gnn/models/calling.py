"""The one way to call a model, whatever its `forward` takes and returns."""

import copy
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, is_dataclass
from types import SimpleNamespace
from typing import Any, Literal

import torch
from torch import Tensor, nn

from gnn.data.alphabet import Alphabet
from gnn.data.batch import GraphBatch
from gnn.models.factories import Factory, blaming, instantiate, load_collate, load_transform
from gnn.models.signatures import Layout, Signature, dense_mask
from gnn.models.transforms import Collator, Transform, as_attributes
from wl.errors import InputError

# The user's own function from a list of PyG `Data` to what `forward` takes.
UsersCollate = Callable[[list[Any]], Any]

_Rows = Literal["node", "graph", "call"]
_SAMPLE_SIZES = (21, 22, 23)
_MOST_SHOWN = 8  # items of a list that is an argument


class CallError(InputError):
    """The model raised. Its own exception is the cause."""

    given: str = ""  # its arguments, in words
    reason: str = ""


def refuse_caches(module: nn.Module) -> None:
    for layer in module.modules():
        if getattr(layer, "cached", False) is True:
            raise InputError(
                f"{type(layer).__name__} has cached=True, so it would reuse the first graph's "
                "edges for every other graph; build it with cached=False"
            )


def clear_caches(module: nn.Module) -> None:
    """Of PyG's layers with cached=True."""
    for layer in module.modules():
        if getattr(layer, "cached", False) is True:
            vars(layer).update({name: None for name in vars(layer) if name.startswith("_cached_")})


def sample_batch(
    in_features: int, edge_features: int = 0, dtype: torch.dtype = torch.float32
) -> GraphBatch:
    """Three cycles with label 0 throughout, large enough for any usual transform."""
    sizes = torch.tensor(_SAMPLE_SIZES)
    batch = torch.arange(len(sizes)).repeat_interleave(sizes)
    nodes, first = torch.arange(len(batch))[:, None], (sizes.cumsum(0) - sizes)[batch, None]
    sources = first + (nodes - first + torch.tensor([-1, 1])) % sizes[batch, None]
    edge_index = torch.stack([sources.flatten(), nodes.repeat_interleave(2)])

    def first_label(rows: int, width: int) -> Tensor:
        return (torch.arange(width) == 0).to(dtype).repeat(rows, 1)

    edge_attr = first_label(2 * len(batch), edge_features) if edge_features else None
    return GraphBatch(first_label(len(batch), in_features), edge_index, batch, 3, edge_attr)


class GraphOutput(nn.Module):
    """Calls any supported module on a `GraphBatch`, after its transform, and gives a row a graph.

    Rows for nodes are summed. A module that takes no `batch` and returns one row for all that
    it is given is called on one graph at a time, and a dense one that takes no mask on graphs of
    one size at a time. With `collate`, the user's own function makes its arguments.

    >>> class Identity(nn.Module):
    ...     def forward(self, x, edge_index):
    ...         return x
    >>> no_edges = torch.zeros(2, 0, dtype=torch.long)
    >>> GraphOutput(Identity())(GraphBatch(torch.ones(3, 1), no_edges, torch.tensor([0, 0, 1]), 2))
    tensor([[2.],
            [1.]])
    """

    def __init__(
        self,
        module: nn.Module,
        transform: Transform | None = None,
        alphabet: Alphabet | None = None,
        collate: UsersCollate | None = None,
    ) -> None:
        super().__init__()
        self.module, self.alphabet, self.collator = module, alphabet, Collator(transform)
        self.collate = None if collate is None else _Shared(collate)
        self.around_call: Callable[[], AbstractContextManager[Any]] = nullcontext
        self.remembering: Callable[[Callable[[GraphBatch], Any], GraphBatch], Any] = operator.call
        self.signature = Signature.of(module, collated=collate is not None)
        # Settled by the first call that works.
        self.layout: Layout | None = None if collate is None else "arcs"
        self.given: dict[str, str] = {}  # the type and shape of each argument of the last call
        # These are settled by the first batch whose counts of nodes and graphs leave no doubt.
        self.rows: _Rows | None = None
        self.part: int | str | None = None  # of a tuple or a dict

    @classmethod
    def of(
        cls,
        factory: Factory,
        alphabets: Iterable[Alphabet],
        transform: Transform | str | None = None,
        collate: UsersCollate | str | None = None,
    ) -> "GraphOutput":
        """A module of its own, on the first of `alphabets` that it takes, or else on the first."""
        function = None if transform is None else load_transform(transform)
        collation = None if collate is None else load_collate(collate)

        def built(alphabet: Alphabet, widths: tuple[int, int]) -> GraphOutput:
            # A factory may hand out the same module each time; no fold may train another's.
            return cls(copy.deepcopy(instantiate(factory, *widths)), function, alphabet, collation)

        def runs(alphabet: Alphabet, widths: tuple[int, int]) -> bool:
            with suppress(InputError), torch.no_grad():
                network = built(alphabet, widths).cpu().eval()
                network(sample_batch(alphabet.labels, alphabet.edge_labels, network.dtype))
                return True
            return False

        with torch.random.fork_rng(devices=[]):
            ways = [(x, widths) for x in alphabets for widths in widths_for(x, Collator(function))]
            way = ways[0] if len(ways) == 1 else next((x for x in ways if runs(*x)), ways[0])
        return built(*way)

    @property
    def dtype(self) -> torch.dtype:
        return next((weight.dtype for weight in self.parameters()), torch.float32)

    @property
    def takes_edge_features(self) -> bool:
        return self._needs_pyg or self.collate is not None or bool(self.signature.edge_names)

    @property
    def _needs_pyg(self) -> bool:
        return self.signature.takes_data or self.collator.transform is not None

    def call_as(self, other: "GraphOutput") -> None:
        """Take over what another build of the same module has found out."""
        self.layout, self.rows, self.part = other.layout, other.rows, other.part

    def meaning(self, name: str) -> str | None:
        """What an argument in `given` is, where its place and name do not say."""
        return None

    def spelt(self, batch: GraphBatch) -> GraphBatch:
        return batch if self.alphabet is None else self.alphabet.spell(batch)

    def forward(self, batch: GraphBatch) -> Tensor:
        """[G, D]."""
        if self.layout is None:
            return self._settling_layout(batch, self._graph_rows)
        return self._graph_rows(batch)

    def node_rows(self, batch: GraphBatch) -> Tensor:
        """[N, D], for tasks whose examples are nodes or links."""
        if self.layout is None:
            return self._settling_layout(batch, self.node_rows)
        parts, graph_of = self._call(batch)
        fitting = (each for each in parts.values() if each.shape[:1] == graph_of.shape)
        rows = as_rows(next(fitting, next(iter(parts.values()))), len(graph_of), "node")
        if len(rows) == len(batch.x):
            return rows
        # The nodes that a transform adds, such as a virtual one, come last in their graph.
        starts = torch.searchsorted(graph_of, batch.batch)
        nodes = torch.arange(len(starts), device=starts.device)
        return rows[starts + nodes - torch.searchsorted(batch.batch, batch.batch)]

    @property
    def _padded(self) -> bool:
        return self.layout == "padded"

    def _settling_layout(self, batch: GraphBatch, call: Callable[[GraphBatch], Tensor]) -> Tensor:
        failures = []
        for layout in self.signature.layouts:
            self.layout = layout
            try:
                return call(batch)
            except InputError as error:
                failures.append(error)
        self.layout = None
        # By its name, `adj` was meant to be dense.
        raise failures[len(failures) > 1 and self.signature.names[1:2] == ("adj",)]

    def _graph_rows(self, batch: GraphBatch) -> Tensor:
        if self._padded and not self.signature.mask:
            sizes = torch.bincount(batch.batch, minlength=batch.num_graphs)
            if len(distinct := sizes.unique()) > 1:
                groups = [
                    self._graph_rows(batch.select(sizes == size)) for size in distinct.flip(0)
                ]
                return _joined(groups)[(-sizes).argsort(stable=True).argsort()]
        if self.rows != "call":
            parts, graph_of = self._call(batch)
            output, rows = self._recognise(parts, len(graph_of), batch.num_graphs)
            if rows == "graph":
                return as_rows(output, batch.num_graphs, "graph")
            if rows == "node":
                nodes = as_rows(output, len(graph_of), "node")
                total = nodes.new_zeros(batch.num_graphs, nodes.shape[1])
                return total.index_add(0, graph_of, nodes)
        each = (self._call(graph)[0] for graph in batch.each_graph())
        outputs = (parts.get(self.part, next(iter(parts.values()))) for parts in each)
        return _joined([as_rows(output, 1, "graph") for output in outputs])

    def _call(self, batch: GraphBatch) -> tuple[dict[Any, Tensor], Tensor]:
        """The tensors that the module returns, and the graph of each node that it was given."""
        if self.collate is not None:
            return self._collated_call(self.collate, batch)
        data = self._data(batch)
        graph_of = data.batch
        parts = self._run(*self.signature.arguments(data, self.layout or "arcs"))
        return _unpadded(parts, dense_mask(data)) if self._padded else (parts, graph_of)

    def _data(self, batch: GraphBatch) -> Any:
        return (self.collator if self._needs_pyg else as_attributes)(self.spelt(batch))

    def _collated_call(
        self, collate: UsersCollate, batch: GraphBatch
    ) -> tuple[dict[Any, Tensor], Tensor]:
        def collated(batch: GraphBatch) -> tuple[list[int], Any]:
            graphs = [self.collator.one(graph).clone() for graph in batch.each_graph()]
            with blaming("the --collate function"), self.around_call():
                return [graph.num_nodes for graph in graphs], collate(graphs)

        counts, arguments = self.remembering(collated, self.spelt(batch))
        sizes, (first, named) = batch.batch.new_tensor(counts), self.signature.spread(arguments)
        given = [x for x in _leaves([first, named]).values() if isinstance(x, Tensor)]
        padded = {x.shape[:2] for x in given if x.ndim > 2 and x.shape[1] >= sizes.max()}
        parts = self._run(first, named)
        for part in parts.values():
            if part.ndim > 2 and part.shape[:2] in padded and len(part) == len(sizes):
                places = torch.arange(part.shape[1], device=sizes.device)
                return _unpadded(parts, places < sizes[:, None])
        return parts, torch.repeat_interleave(sizes)

    def _run(self, first: list[Any], named: dict[str, Any]) -> dict[Any, Tensor]:
        spare = (f"args[{place}]" for place in range(len(first)))
        shown = _leaves(dict(zip((*self.signature.names, *spare), first, strict=False)) | named)
        self.given = {name: _in_words(each) for name, each in shown.items()}
        try:
            with blaming("the model"), self.around_call():
                return _tensors(self.module(*first, **named))
        except InputError as error:
            if error.__cause__ is None:
                raise
            given = ", ".join(f"{name} {words}" for name, words in self.given.items())
            failure = CallError(f"{error}. It was given {given}")
            failure.reason, failure.given = str(error), given
            raise failure from error.__cause__

    def _recognise(
        self, parts: dict[Any, Tensor], num_nodes: int, num_graphs: int
    ) -> tuple[Tensor, _Rows]:
        """Of several tensors, the first with a row for each graph, or else for each node."""
        if self.rows and self.part in parts:
            return parts[self.part], self.rows
        signature = self.signature
        sees_graphs = self._padded or signature.takes_data or "batch" in signature.by_name
        sees_graphs |= self.collate is not None
        found: dict[_Rows, Any] = {}
        for key, output in parts.items():
            count = len(output) if output.ndim else 1
            if count == num_nodes:
                found.setdefault("node", key)
            elif num_graphs == 1 or (count == num_graphs and (sees_graphs or output.ndim > 1)):
                found.setdefault("graph", key)
            elif not sees_graphs and (count == 1 or output.ndim == 1):
                found.setdefault("call", key)
        if not found:
            shapes = " and ".join(str(list(output.shape)) for output in parts.values())
            raise InputError(
                f"the model returned the wrong shape, {shapes}, for {num_nodes} nodes "
                f"in {num_graphs} graphs; expected a row for each node or for each graph"
            )
        preferred: tuple[_Rows, ...] = ("graph", "node", "call")
        rows = min(found, key=preferred.index)
        if 1 < num_graphs < num_nodes or (self._padded and num_graphs < num_nodes):
            self.rows, self.part = rows, found[rows]
        return parts[found[rows]], rows


@dataclass(frozen=True)
class _Shared:
    """A user's function, which is no part of the module's state and is not copied with it."""

    function: UsersCollate

    def __call__(self, graphs: list[Any]) -> Any:
        return self.function(graphs)

    def __deepcopy__(self, memo: Any) -> "_Shared":
        return self


def _unpadded(parts: dict[Any, Tensor], mask: Tensor) -> tuple[dict[Any, Tensor], Tensor]:
    nodes = {k: v[mask] for k, v in parts.items() if v.ndim > 2 and v.shape[:2] == mask.shape}
    return parts | nodes, mask.nonzero()[:, 0]


def widths_for(alphabet: Alphabet, collator: Collator) -> Iterator[tuple[int, int]]:
    """What to tell a factory: the widths after the transform, as a data set would; then before."""
    before = after = alphabet.widths
    if collator.transform is not None:
        sample = sample_batch(alphabet.labels, alphabet.edge_labels, torch.get_default_dtype())
        with suppress(InputError):  # real graphs will show on which it fails
            data = collator(alphabet.spell(sample))
            nodes, edges = (
                0 if rows is None else rows.shape[-1] if rows.ndim > 1 else 1
                for rows in (data.x, data.edge_attr)
            )
            after = nodes or 1, before[1] if edges <= 1 and before[1] else edges
    yield from dict.fromkeys([after, before])


def _leaves(value: Any, name: str = "") -> dict[str, Any]:
    """The arguments by name, with a batch or a container taken apart."""
    if isinstance(value, SimpleNamespace) or is_dataclass(value):
        value = vars(value)
    if hasattr(value, "items"):
        inner = [(f"{name}.{key}".lstrip("."), each) for key, each in value.items()]
    elif isinstance(value, tuple | list) and len(value) <= _MOST_SHOWN:
        inner = [(f"{name}[{place}]", each) for place, each in enumerate(value)]
    else:
        return {} if value is None else {name: value}
    return {key: leaf for own, each in inner for key, leaf in _leaves(each, own).items()}


def _in_words(value: Any) -> str:
    if isinstance(value, Tensor):
        return f"{str(value.dtype).removeprefix('torch.')} {list(value.shape)}"
    return f"= {value}" if isinstance(value, int | float) else type(value).__name__


def _tensors(output: Any) -> dict[Any, Tensor]:
    """Indices and scalar losses that come beside the result are left out."""
    if isinstance(output, Tensor):
        return {None: output}
    parts: Mapping[Any, Any] = {}
    if isinstance(output, Mapping):
        parts = output
    elif isinstance(output, tuple | list):
        parts = dict(enumerate(output))
    elif is_dataclass(output):
        parts = vars(output)
    elif hasattr(output, "x"):
        parts = {"x": output.x}
    tensors = {key: value for key, value in parts.items() if isinstance(value, Tensor)}
    real = {key: value for key, value in tensors.items() if value.is_floating_point()}
    if not real:
        raise InputError(
            f"the model returned a {type(output).__name__}; expected a tensor, or a tuple or dict "
            "with a real-valued tensor in it"
        )
    return {key: value for key, value in real.items() if value.ndim} or real


def as_rows(output: Tensor, count: int, unit: str) -> Tensor:
    if count == 1 and output.ndim < 2:  # squeezed
        return output.reshape(1, -1)
    if output.shape[:1] != (count,):
        raise InputError(
            f"the model returned the wrong shape, {list(output.shape)}; expected {count} rows, "
            f"one for each {unit}"
        )
    return output.flatten(1) if output.ndim > 1 else output[:, None]


def _joined(outputs: list[Tensor]) -> Tensor:
    if len({output.shape[1] for output in outputs}) > 1:
        raise InputError("the model returned the wrong shape: its width varies with the graph")
    return torch.cat(outputs)
