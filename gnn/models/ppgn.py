"""A network on pairs of nodes, after Maron et al., "Provably Powerful Graph Networks" (2019)."""

import torch
from torch import Tensor, nn

from gnn.models.network import POOLS
from gnn.models.perceptron import Perceptron
from wl.errors import InputError

# A layer holds a few arrays of this many rows, and training keeps them all for the gradient.
MAX_PAIRS = 4_000_000


class PPGN(nn.Module):
    """A graph classifier that is bounded by `2-fwl`, not by `1-wl`.

    It keeps a state for each ordered pair of nodes of a graph, so a graph of n nodes costs n^2
    memory and n^3 time. Each layer's states, the input's too, are pooled on and off the diagonal
    and mapped to class scores of their own, which are added.

    >>> model = PPGN(in_features=3, num_classes=2, rounds=2).eval()
    >>> model(torch.eye(3), torch.tensor([[0, 1], [1, 0]])).shape
    torch.Size([1, 2])
    """

    def __init__(
        self,
        in_features: int,
        num_classes: int,
        *,
        hidden: int = 32,
        rounds: int = 4,
        readout: str = "sum",
        dropout: float = 0.0,
    ) -> None:
        super().__init__()
        self.name, self.readout, self.dropout = "ppgn", readout, dropout
        self.in_features, self.num_classes = in_features, num_classes
        self.hidden, self.rounds = hidden, rounds
        widths = [2 * in_features + 2] + [hidden] * rounds
        self.layers = nn.ModuleList(_PairLayer(width, hidden) for width in widths[:-1])
        self.pool = POOLS[readout]()
        self.heads = nn.ModuleList(nn.Linear(2 * width, num_classes) for width in widths)

    def forward(
        self,
        x: Tensor,
        edge_index: Tensor,
        batch: Tensor | None = None,
        num_graphs: int | None = None,
    ) -> Tensor:
        """Class scores [G, classes] from `x` [N, features], `edge_index` [2, E] and `batch` [N]."""
        if x.shape[1:] != (self.in_features,):
            raise InputError(f"x has shape {list(x.shape)}; expected [nodes, {self.in_features}]")
        if batch is None:
            batch, num_graphs = edge_index.new_zeros(len(x)), 1
        if num_graphs is None:
            num_graphs = int(batch.max()) + 1 if len(batch) else 0
        pairs = _Pairs(batch, num_graphs)
        states = [pairs.initial_states(x, edge_index)]
        for layer in self.layers:
            states.append(layer(states[-1], pairs))

        # Two groups a graph: its diagonal, and the rest.
        group = 2 * batch[pairs.first] + (pairs.first != pairs.second)
        membership = torch.stack([torch.arange(len(group), device=x.device), group])
        groups = x.new_empty(2 * num_graphs, 0)
        scores = [
            head(self.pool(rows, membership, groups, None).reshape(num_graphs, 2 * rows.shape[1]))
            for head, rows in zip(self.heads, states, strict=True)
        ]
        return nn.functional.dropout(torch.stack(scores), self.dropout, self.training).sum(dim=0)


class _Pairs:
    """The P ordered pairs of nodes within graphs, as rows. Graphs of one size lie together."""

    def __init__(self, batch: Tensor, num_graphs: int) -> None:
        sizes = torch.bincount(batch, minlength=num_graphs)
        if (count := int(sizes.square().sum())) > MAX_PAIRS:
            raise InputError(
                f"ppgn keeps a state for each pair of nodes, and this batch has {count:,} pairs; "
                f"the limit is {MAX_PAIRS:,}. Use smaller graphs or a smaller batch"
            )
        by_graph = batch.argsort(stable=True)
        nodes = by_graph[sizes[batch[by_graph]].argsort(stable=True)]
        distinct, graphs = sizes[sizes > 0].unique(return_counts=True)
        self.blocks = list(zip(graphs.tolist(), distinct.tolist(), strict=True))

        self._row_start, self._column = torch.empty_like(batch), torch.empty_like(batch)
        lengths = sizes[batch[nodes]]
        self._row_start[nodes] = lengths.cumsum(0) - lengths
        places = torch.arange(len(batch), device=batch.device)
        self._column[by_graph] = places - (sizes.cumsum(0) - sizes)[batch[by_graph]]

        self.first = nodes.repeat_interleave(lengths)
        columns = torch.arange(count, device=batch.device) - self._row_start[self.first]
        self.second = nodes[(places - self._column[nodes]).repeat_interleave(lengths) + columns]

    def initial_states(self, x: Tensor, edge_index: Tensor) -> Tensor:
        """[P, 2 features + 2]: both nodes' features, the arcs between them, and whether u = v."""
        rows = self._row_start[edge_index[0]] + self._column[edge_index[1]]
        arcs = torch.bincount(rows, minlength=len(self.first))
        structure = torch.stack([arcs, self.first == self.second], dim=1).to(x.dtype)
        return torch.cat([x[self.first], x[self.second], structure], dim=1)

    def product(self, left: Tensor, right: Tensor) -> Tensor:
        """[P, C]: for each channel and pair (u, v), the sum over w of left[u, w] right[w, v]."""
        if not self.blocks:
            return left
        rows = [graphs * size**2 for graphs, size in self.blocks]
        products = [
            torch.einsum(
                "guwc,gwvc->guvc",
                a.reshape(graphs, size, size, -1),
                b.reshape(graphs, size, size, -1),
            ).flatten(0, 2)
            for (graphs, size), a, b in zip(
                self.blocks, left.split(rows), right.split(rows), strict=True
            )
        ]
        return torch.cat(products)


class _PairLayer(nn.Module):
    """h_uv <- MLP([h_uv, sum over w of f(h_uw) g(h_wv)]): one round of `2-fwl`."""

    def __init__(self, in_features: int, hidden: int) -> None:
        super().__init__()
        self.left = Perceptron(in_features, hidden, 1)
        self.right = Perceptron(in_features, hidden, 1)
        self.update = Perceptron(in_features + hidden, hidden, 1)

    def forward(self, states: Tensor, pairs: _Pairs) -> Tensor:
        walks = pairs.product(self.left(states), self.right(states))
        result: Tensor = self.update(torch.cat([states, walks], dim=1))
        return result
