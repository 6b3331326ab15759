"""A user's own model: find its factory, build it, and call it whatever its `forward` takes."""

import hashlib
import importlib
import importlib.util
import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any, Literal

import torch
from torch import Tensor, nn

from wl.errors import InputError

Factory = Callable[[int], nn.Module]

_FORWARDS = "(x, edge_index), (x, edge_index, batch) or one PyG batch"


def is_user_model(name: str) -> bool:
    """Whether `name` has the form `file.py:factory` or `package.module:factory`."""
    return ":" in name


@contextmanager
def blaming(who: str) -> Iterator[None]:
    """Turn whatever the user's code raises into an InputError, which keeps it as its cause."""
    try:
        yield
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        reason = " ".join(str(error).split())
        raise InputError(f"{who} raised {type(error).__name__}: {reason}") from error


def load_factory(name: str) -> Factory:
    """Import the factory that `file.py:factory` or `package.module:factory` names."""
    source, _, attribute = name.rpartition(":")
    if not source or not attribute:
        raise InputError(f"expected file.py:factory or package.module:factory, got {name!r}")
    with blaming(f"importing {source}"):
        module = _run_file(Path(source)) if source.endswith(".py") else _import(source)
    if not hasattr(module, attribute):
        own = [
            key
            for key, value in vars(module).items()
            if callable(value) and getattr(value, "__module__", None) == module.__name__
        ]
        raise InputError(f"{source} has no {attribute!r}; it defines {', '.join(own) or 'nothing'}")
    factory: Factory = getattr(module, attribute)
    if isinstance(factory, nn.Module) or not callable(factory):
        raise InputError(
            f"{name} is a {type(factory).__name__}; expected a function or class that takes "
            "in_features and returns a torch module"
        )
    return factory


def _make_importable(folder: Path) -> None:
    # Last, so that a user's file never hides an installed package; for good, since a factory
    # may import its neighbours only when called.
    if str(folder) not in sys.path:
        sys.path.append(str(folder))


def _import(name: str) -> ModuleType:
    _make_importable(Path.cwd())
    return importlib.import_module(name)


def _run_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise InputError(f"no such file: {path}")
    path = path.resolve()
    source = path.read_bytes()
    # Named by its content, so that an edited file is run again and an unchanged one is not.
    name = "user_model_" + hashlib.sha256(bytes(path) + source).hexdigest()[:16]
    if name not in sys.modules:
        _make_importable(path.parent)
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec is not None
        # PyG looks a layer's module up in sys.modules while the file is still running.
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            exec(compile(source, path, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def instantiate(factory: Factory, in_features: int) -> nn.Module:
    """Call `factory(in_features)` and check that it gave a module."""
    with blaming(f"the factory, called with in_features={in_features},"):
        module = factory(in_features)
    if not isinstance(module, nn.Module):
        raise InputError(f"the factory returned a {type(module).__name__}, not a torch module")
    return module


def refuse_caches(module: nn.Module) -> None:
    for layer in module.modules():
        if getattr(layer, "cached", False) is True:
            raise InputError(
                f"{type(layer).__name__} has cached=True, so it would reuse the first graph's "
                "edges for every other graph; build it with cached=False"
            )


class GraphOutput(nn.Module):
    """Gives any supported module the built-in models' `forward`, with one row a graph.

    Rows for nodes are summed. A module that takes no `batch` and returns one row for all that
    it is given is called on one graph at a time.

    >>> class Identity(nn.Module):
    ...     def forward(self, x, edge_index):
    ...         return x
    >>> no_edges = torch.zeros(2, 0, dtype=torch.long)
    >>> GraphOutput(Identity())(torch.ones(3, 1), no_edges, torch.tensor([0, 0, 1])).tolist()
    [[2.0], [1.0]]
    """

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module = module
        self._takes_data, self._keywords = _read_signature(module)
        # Settled by the first batch whose counts of nodes and graphs leave no doubt.
        self.rows: Literal["node", "graph", "call"] | None = None

    def forward(
        self,
        x: Tensor,
        edge_index: Tensor,
        batch: Tensor | None = None,
        num_graphs: int | None = None,
    ) -> Tensor:
        """[N, F], [2, M], [N] -> [G, D]."""
        if batch is None:
            batch = edge_index.new_zeros(len(x))
        if num_graphs is None:
            num_graphs = int(batch.max()) + 1 if len(batch) else 1
        rows = self.rows
        if rows != "call":
            output = self._call(x, edge_index, batch, num_graphs)
            rows = rows or self._recognise(output, len(x), num_graphs)
        if rows == "call":
            return self._call_on_each(x, edge_index, batch, num_graphs)
        if rows == "graph":
            return _as_rows(output, num_graphs, "graph")
        nodes = _as_rows(output, len(x), "node")
        return nodes.new_zeros(num_graphs, nodes.shape[1]).index_add(0, batch, nodes)

    def _call(self, x: Tensor, edge_index: Tensor, batch: Tensor, num_graphs: int) -> Tensor:
        offered = {"batch": batch, "num_graphs": num_graphs}
        inputs = (
            [_as_data(x, edge_index, batch, num_graphs)] if self._takes_data else [x, edge_index]
        )
        with blaming("the model"):
            output = self.module(*inputs, **{key: offered[key] for key in self._keywords})
        if not isinstance(output, Tensor):
            raise InputError(f"the model returned a {type(output).__name__}; expected one tensor")
        return output

    def _recognise(
        self, output: Tensor, num_nodes: int, num_graphs: int
    ) -> Literal["node", "graph", "call"]:
        count = len(output) if output.ndim else 1
        sees_graphs = self._takes_data or "batch" in self._keywords
        rows: Literal["node", "graph", "call"]
        if count == num_nodes:
            rows = "node"
        elif num_graphs == 1 or (count == num_graphs and (sees_graphs or output.ndim > 1)):
            rows = "graph"
        elif not sees_graphs and (count == 1 or output.ndim == 1):
            rows = "call"
        else:
            raise InputError(
                f"the model returned the wrong shape, {list(output.shape)}, for {num_nodes} nodes "
                f"in {num_graphs} graphs; expected a row for each node or for each graph"
            )
        if 1 < num_graphs < num_nodes:
            self.rows = rows
        return rows

    def _call_on_each(
        self, x: Tensor, edge_index: Tensor, batch: Tensor, num_graphs: int
    ) -> Tensor:
        outputs = [
            _as_rows(self._call(nodes, arcs, arcs.new_zeros(len(nodes)), 1), 1, "graph")
            for nodes, arcs in _each_graph(x, edge_index, batch, num_graphs)
        ]
        if len({output.shape for output in outputs}) > 1:
            raise InputError("the model returned the wrong shape: its width varies with the graph")
        return torch.cat(outputs)


def _read_signature(module: nn.Module) -> tuple[bool, list[str]]:
    """Whether `forward` takes one PyG batch, and which of our keywords it has."""
    if isinstance(module, torch.jit.ScriptModule):
        raise InputError("a TorchScript model hides its forward; give the module it was made from")
    if type(module).forward is nn.Module.forward and "forward" not in vars(module):
        raise InputError(f"{type(module).__name__} has no forward; it should take {_FORWARDS}")
    signature = inspect.signature(module.forward)
    parameters = list(signature.parameters.values())
    names = list(signature.parameters)
    takes_data = (
        all(p.kind is not p.VAR_POSITIONAL for p in parameters)
        and "edge_index" not in names
        and names[:1] != ["x"]
        and sum(p.default is p.empty and p.kind is not p.VAR_KEYWORD for p in parameters) == 1
    )
    given = 1 if takes_data else 2
    keywords: list[str] = [key for key in ("batch", "num_graphs") if key in names[given:]]
    try:
        signature.bind(*range(given), **dict.fromkeys(keywords))
    except TypeError:
        raise InputError(
            f"{type(module).__name__}.forward takes ({', '.join(names)}); expected {_FORWARDS}"
        ) from None
    return takes_data, keywords


def _as_rows(output: Tensor, count: int, unit: str) -> Tensor:
    if count == 1 and output.ndim < 2:  # squeezed
        return output.reshape(1, -1)
    if output.shape[:1] != (count,):
        raise InputError(
            f"the model returned the wrong shape, {list(output.shape)}; expected {count} rows, "
            f"one for each {unit}"
        )
    return output.flatten(1) if output.ndim > 1 else output[:, None]


def _each_graph(
    x: Tensor, edge_index: Tensor, batch: Tensor, num_graphs: int
) -> Iterator[tuple[Tensor, Tensor]]:
    sizes = torch.bincount(batch, minlength=num_graphs)
    arc_graph = batch[edge_index[1]]
    local = (edge_index - (sizes.cumsum(0) - sizes)[arc_graph])[:, arc_graph.argsort(stable=True)]
    arc_counts = torch.bincount(arc_graph, minlength=num_graphs)
    return zip(x.split(sizes.tolist()), local.split(arc_counts.tolist(), dim=1), strict=True)


def _as_data(x: Tensor, edge_index: Tensor, batch: Tensor, num_graphs: int) -> Any:
    # A model that has not imported PyG can only be reading attributes.
    pyg = sys.modules.get("torch_geometric.data")
    if pyg is None:
        return SimpleNamespace(
            x=x, edge_index=edge_index, batch=batch, num_graphs=num_graphs, num_nodes=len(x)
        )
    graphs = _each_graph(x, edge_index, batch, num_graphs)
    return pyg.Batch.from_data_list([pyg.Data(x=nodes, edge_index=arcs) for nodes, arcs in graphs])
