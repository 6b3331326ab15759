"""The tensors that a model is called with."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from wl.arrays import runs
from wl.inputs import EncodedGraphs, Inputs, Ints


@dataclass(frozen=True, eq=False)
class GraphBatch:
    """G graphs side by side, under PyG's names."""

    x: Tensor  # [N, in_features]
    edge_index: Tensor  # [2, M]: sources and destinations
    batch: Tensor  # [N]: the graph of each node
    num_graphs: int
    edge_attr: Tensor | None = None  # [M, edge_features]

    @classmethod
    def of(
        cls,
        encoded: EncodedGraphs,
        chosen: Ints | None = None,
        dtype: torch.dtype = torch.float64,
        device: torch.device | str = "cpu",
    ) -> "GraphBatch":
        """The `chosen` graphs, by default all, with their arcs sorted by destination.

        >>> import networkx as nx, wl
        >>> graphs = wl.as_graphs([nx.path_graph(3), nx.path_graph(2)])
        >>> GraphBatch.of(EncodedGraphs.one_hot(graphs, 1), np.array([1, 1])).edge_index.tolist()
        [[1, 0, 3, 2], [0, 1, 2, 3]]
        """
        whole = encoded.graphs
        chosen = np.arange(len(whole)) if chosen is None else chosen
        first, end = whole.node_offsets[chosen], whole.node_offsets[chosen + 1]
        nodes = runs(first, end - first)
        degrees = whole.indptr[nodes + 1] - whole.indptr[nodes]
        rows, arcs = np.arange(len(nodes)), runs(whole.indptr[nodes], degrees)
        sources = whole.indices[arcs] + np.repeat(rows - nodes, degrees)

        def vectors(inputs: Inputs, which: Ints) -> Tensor:
            return torch.from_numpy(inputs.rows(which)).to(dtype).to(device)

        return cls(
            vectors(encoded.nodes, nodes),
            torch.from_numpy(np.stack([sources, rows.repeat(degrees)])).to(device),
            torch.from_numpy(np.arange(len(chosen)).repeat(end - first)).to(device),
            len(chosen),
            vectors(encoded.arcs, arcs) if encoded.arcs else None,
        )

    @classmethod
    def from_tensors(
        cls,
        x: Tensor,
        edge_index: Tensor,
        batch: Tensor | None = None,
        num_graphs: int | None = None,
        edge_attr: Tensor | None = None,
    ) -> "GraphBatch":
        """Without `batch` there is one graph. `num_graphs` shows last graphs that have no nodes."""
        if batch is None:
            batch, num_graphs = torch.zeros(len(x), dtype=torch.long, device=x.device), 1
        if num_graphs is None:
            num_graphs = int(batch.max()) + 1 if len(batch) else 0
        return cls(x, edge_index, batch, num_graphs, edge_attr)

    def clone(self) -> "GraphBatch":
        """A copy that a model may overwrite."""
        x, edge_index, batch = self.x.clone(), self.edge_index.clone(), self.batch.clone()
        edge_attr = None if self.edge_attr is None else self.edge_attr.clone()
        return GraphBatch(x, edge_index, batch, self.num_graphs, edge_attr)

    def select(self, graphs: Tensor) -> "GraphBatch":
        """The graphs at which the mask `graphs` [G] is true."""
        nodes = graphs[self.batch]
        arcs = nodes[self.edge_index[1]]
        return GraphBatch(
            self.x[nodes],
            (nodes.cumsum(0) - 1)[self.edge_index[:, arcs]],
            (graphs.cumsum(0) - 1)[self.batch[nodes]],
            int(graphs.sum()),
            None if self.edge_attr is None else self.edge_attr[arcs],
        )

    def each_graph(self) -> Iterator["GraphBatch"]:
        sizes = torch.bincount(self.batch, minlength=self.num_graphs)
        arc_graph = self.batch[self.edge_index[1]]
        local = self.edge_index - (sizes.cumsum(0) - sizes)[arc_graph]
        arc_counts = torch.bincount(arc_graph, minlength=self.num_graphs)
        own_arcs = arc_graph.argsort(stable=True).split(arc_counts.tolist())
        for x, arcs in zip(self.x.split(sizes.tolist()), own_arcs, strict=True):
            edge_attr = None if self.edge_attr is None else self.edge_attr[arcs]
            yield GraphBatch.from_tensors(x, local[:, arcs], edge_attr=edge_attr)
