"""A network's input, with a row for each node or for each colour."""

from dataclasses import dataclass

import torch
from torch import Tensor

from wl.errors import InputError


@dataclass(frozen=True)
class Wiring:
    """How a layer's R rows depend on the rows before. Each None means one row a node."""

    edge_index: Tensor  # [2, E]: a row of the layer before, a row of this layer
    multiplicity: Tensor | None = None  # [E]
    centres: Tensor | None = None  # [R]: each row's own row in the layer before
    counts: Tensor | None = None  # [R]: the nodes that each row stands for

    def own_states(self, states: Tensor) -> Tensor:
        return states if self.centres is None else states.index_select(0, self.centres)

    def with_centres(self, own: Tensor) -> tuple[Tensor, Tensor | None]:
        """The arcs and their multiplicities, with one more arc from each row's own state."""
        rows = torch.arange(len(own), device=own.device)
        loops = torch.stack([rows if self.centres is None else self.centres, rows])
        edge_index = torch.cat([self.edge_index, loops], dim=1)
        if self.multiplicity is None:
            return edge_index, None
        return edge_index, torch.cat([self.multiplicity, own.new_ones(len(own))])


@dataclass(frozen=True)
class Membership:
    """Which graphs a layer's rows occur in, and how often."""

    row_and_graph: Tensor  # [2, P]
    counts: Tensor | None = None  # [P]


@dataclass(frozen=True)
class Batch:
    x: Tensor
    wirings: list[Wiring]  # one a round
    memberships: list[Membership]  # the input's, then one a round
    num_graphs: int

    @classmethod
    def of_nodes(
        cls,
        x: Tensor,
        edge_index: Tensor,
        batch: Tensor | None,
        num_graphs: int | None,
        rounds: int,
    ) -> "Batch":
        nodes = torch.arange(len(x), device=x.device)
        if batch is None:
            batch, num_graphs = torch.zeros_like(nodes), 1
        if batch.shape != nodes.shape:
            raise InputError(
                f"batch has shape {list(batch.shape)}; expected [{len(x)}], one a node"
            )
        if num_graphs is None:
            num_graphs = int(batch.max()) + 1 if len(batch) else 0
        membership = Membership(torch.stack([nodes, batch]))
        return cls(x, [Wiring(edge_index)] * rounds, [membership] * (rounds + 1), num_graphs)
