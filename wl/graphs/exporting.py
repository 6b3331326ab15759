"""To networkx and PyG, which are imported only when asked for."""

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from wl.errors import InputError
from wl.graphs.record import GraphArrays, names_of
from wl.labels import encode

if TYPE_CHECKING:
    import networkx as nx


def to_networkx(graph: GraphArrays) -> "nx.Graph":
    import networkx as nx

    sources, destinations = graph.edge_index
    kept = np.flatnonzero(graph.directed | (sources <= destinations))
    ends = list(zip(sources[kept].tolist(), destinations[kept].tolist(), strict=True))
    if len(set(ends)) < len(ends):
        result = nx.MultiDiGraph() if graph.directed else nx.MultiGraph()
    else:
        result = nx.DiGraph() if graph.directed else nx.Graph()
    names = names_of(graph).tolist()
    node_data = _data(graph, "node", np.arange(graph.num_nodes))
    result.add_nodes_from(names)
    if len(result) < len(names):
        raise InputError("two nodes of one graph have the same name, and networkx would merge them")
    for name, data in zip(names, node_data, strict=True):
        result.nodes[name].update(data)
    edge_data = _data(graph, "edge", kept)
    result.add_edges_from(
        (names[u], names[v], data) for (u, v), data in zip(ends, edge_data, strict=True)
    )
    if graph.targets is not None:
        result.graph["target"] = graph.targets.tolist()[0]
    return result


def _data(graph: GraphArrays, kind: str, rows: Any) -> list[dict[str, Any]]:
    data: list[dict[str, Any]] = [{} for _ in rows]
    if (ids := getattr(graph, f"{kind}_labels")) is not None:
        vocabulary = getattr(graph, f"{kind}_vocabulary")
        for entry, label in zip(data, ids[rows].tolist(), strict=True):
            entry["label"] = vocabulary[label]
    if (attributes := getattr(graph, f"{kind}_attributes")) is not None:
        for entry, row in zip(data, attributes[rows].tolist(), strict=True):
            entry["attributes"] = row
    return data


def _class_numbers(graphs: GraphArrays, classes: Sequence[Hashable] | None) -> list[int]:
    if graphs.targets is None or graphs.targets.ndim > 1:
        raise InputError("classes were asked for, but the graphs do not have one target each")
    ids, found = encode(graphs.targets.tolist(), "the target of graph {}".format)
    number = {name: position for position, name in enumerate(found if classes is None else classes)}
    if strangers := [name for name in found if name not in number]:
        raise InputError(f"the target {strangers[0]!r} is not among the classes")
    return [number[found[own]] for own in ids]


def to_pyg(graphs: GraphArrays, classes: bool | Sequence[Hashable]) -> list[Any]:
    try:
        import torch
        from torch_geometric.data import Data
    except ImportError:
        raise InputError(
            "converting to PyG needs it installed: pip install torch-geometric"
        ) from None

    converted = []
    for graph in graphs:
        data = Data(edge_index=torch.tensor(graph.edge_index), num_nodes=graph.num_nodes)
        for kind, features in (("node", "x"), ("edge", "edge_attr")):
            rows = getattr(graph, f"{kind}_attributes")
            if (ids := getattr(graph, f"{kind}_labels")) is not None:
                data[f"{kind}_type"] = torch.tensor(ids, dtype=torch.int64)
                if rows is None:
                    rows = ids[:, None] == np.arange(len(getattr(graph, f"{kind}_vocabulary")))
            if rows is not None:
                data[features] = torch.tensor(rows, dtype=torch.get_default_dtype())
        if graph.node_names is not None:
            data.node_names = graph.node_names.tolist()
        if graph.targets is not None:
            y = np.array(graph.targets.tolist())
            data.y = torch.tensor(y) if y.dtype.kind in "biuf" else graph.targets.tolist()[0]
        converted.append(data)
    if classes is not False:
        numbers = _class_numbers(graphs, None if classes is True else classes)
        for data, number in zip(converted, numbers, strict=True):
            data.y = torch.tensor([number])
    return converted
