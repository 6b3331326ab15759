"""Our batches as PyG's, with a user's transform applied to each graph."""

import importlib
import random
import sys
from collections.abc import Callable
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch

from gnn.data.batch import GraphBatch
from gnn.models.factories import blaming
from wl.errors import InputError

Transform = Callable[[Any], Any]

_MOST_REMEMBERED = 3 * 10**7  # numbers


def contents(batch: GraphBatch) -> tuple[Any, ...]:
    """Equal exactly where two batches are. NumPy has no bfloat16, which float32 holds exactly."""
    return tuple(
        (
            x.dtype,
            x.shape,
            (x.float() if x.dtype == torch.bfloat16 else x).numpy(force=True).tobytes(),
        )
        for x in vars(batch).values()
        if isinstance(x, torch.Tensor)
    )


class Collator:
    """Makes PyG batches. The transform runs once for each graph, unless it draws random numbers."""

    def __init__(self, transform: Transform | None = None) -> None:
        self.transform = transform
        self.forget()

    def __deepcopy__(self, memo: Any) -> "Collator":
        return self

    def forget(self) -> None:
        self._results: dict[tuple[Any, ...], Any] = {}
        self._room = _MOST_REMEMBERED

    @property
    def uses_pyg(self) -> bool:
        """A model that has not imported PyG can only be reading a batch's attributes."""
        return self.transform is not None or "torch_geometric.data" in sys.modules

    def __call__(self, batch: GraphBatch) -> Any:
        if not self.uses_pyg:
            return as_attributes(batch)
        device = batch.x.device
        if self.transform is not None:  # it is written for a data set, which lives on the CPU
            tensors: Any = {k: x.cpu() for k, x in vars(batch).items() if torch.is_tensor(x)}
            batch = replace(batch, **tensors)
        graphs = [self.one(graph) for graph in batch.each_graph()]
        with blaming("joining the transformed graphs in a batch"):
            return _pyg().Batch.from_data_list(graphs).to(device)

    def one(self, graph: GraphBatch) -> Any:
        """One graph as a PyG `Data`, which is not to be changed."""
        if self.transform is None:
            return _as_data(graph)
        return self._remembered(self._transformed, graph)

    def _transformed(self, graph: GraphBatch) -> Any:
        assert self.transform is not None
        data = _as_data(graph.clone())
        with blaming("the transform"):
            result = self.transform(data)
        if not isinstance(result, _pyg().Data):
            raise InputError(f"the transform returned a {type(result).__name__}, not a PyG Data")
        return result

    def _remembered(self, make: Callable[[GraphBatch], Any], batch: GraphBatch) -> Any:
        if (key := (make.__name__, batch.x.device, *contents(batch))) in self._results:
            return self._results[key]
        before = _random_state()
        data = make(batch)
        if self._room > 0 and before == _random_state():
            self._results[key] = data
            self._room -= sum(x.numel() for _, x in data.items() if isinstance(x, torch.Tensor))
        return data


def _random_state() -> tuple[Any, ...]:
    of_numpy: Any = np.random.get_state()  # noqa: NPY002
    arrays = of_numpy[1], torch.get_rng_state().numpy()
    return random.getstate(), of_numpy[2:], *(array.tobytes() for array in arrays)


def as_attributes(batch: GraphBatch) -> Any:
    return SimpleNamespace(**vars(batch), num_nodes=len(batch.x))


def _as_data(graph: GraphBatch) -> Any:
    data = _pyg().Data(graph.x, graph.edge_index, graph.edge_attr)
    data.edge_label_index = getattr(graph, "edge_label_index", None)
    if graph.x.shape[1:] == (0,):
        data.x, data.num_nodes = None, len(graph.x)
    if graph.edge_attr is not None and graph.edge_attr.ndim == 1:
        data["edge_weight" if graph.edge_attr.is_floating_point() else "edge_type"] = data.edge_attr
    return data


def _pyg() -> Any:
    with blaming("a transform needs PyG (pip install torch-geometric), and importing it"):
        return importlib.import_module("torch_geometric.data")
