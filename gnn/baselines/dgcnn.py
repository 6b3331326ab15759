"""Zhang et al., "An End-to-End Deep Learning Architecture for Graph Classification" (2018).

Four rounds of h_v <- tanh((W (the sum over v and its neighbours) + b) / (degree + 1)). SortPooling
keeps the k nodes that are highest in the last channel, and 1-D convolutions read them in order.

The bias is in the authors' PyTorch code, not in their paper. That code leaves ties in the last
channel to the order of the nodes, and the paper breaks them by the earlier channels.

Departures: a thousandth of those channels' mean breaks the ties, since rounding hides exact ones.
Minibatches are drawn afresh, not dealt from a shuffle. k is at least 10, to fit the convolutions.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gnn.baselines.neighbour_sums import NeighbourSums
from gnn.baselines.network import Baseline, Passes
from gnn.data.batch import GraphBatch
from gnn.learners.workspace import Workspace
from gnn.models.prepared import Collate

_WIDTHS = (32, 32, 32, 1)
_WINDOW = 5
_TIE_BREAK = 1e-3


@dataclass(frozen=True, kw_only=True)
class SortSettings(Passes):
    batch_size: int = 50
    learning_rate: float = 1e-4
    epochs: int = 300
    dropout: float = 0.5
    kept_nodes: int = 30  # k


class DGCNN(Baseline):
    settings_type = SortSettings

    def __init__(self, in_features: int, outputs: int, settings: SortSettings) -> None:
        super().__init__(in_features, outputs, settings)
        self.layers = nn.ModuleList(nn.Linear(*ends) for ends in pairwise((in_features, *_WIDTHS)))
        self.per_node = nn.Linear(sum(_WIDTHS), 16)  # the first convolution has a node's width
        dense = nn.Linear(32 * (settings.kept_nodes // 2 - _WINDOW + 1), 128)
        self.reader = nn.Sequential(
            *(nn.ReLU(), nn.MaxPool1d(2), nn.Conv1d(16, 32, _WINDOW), nn.ReLU(), nn.Flatten()),
            *(dense, nn.ReLU(), nn.Dropout(settings.dropout)),
        )
        self.head = nn.Linear(128, outputs)
        for linear in self.modules():
            if isinstance(linear, nn.Linear) and linear is not self.per_node:
                nn.init.xavier_uniform_(linear.weight)
                nn.init.zeros_(linear.bias)

    @staticmethod
    def sized_for(workspace: Workspace) -> Mapping[str, Any]:
        """60% of the graphs have at most k nodes; 90% on the social sets, which use degrees."""
        share = 0.9 if workspace.encoding.kind == "degree" else 0.6
        size = np.quantile(workspace.graphs.sizes, share, method="inverted_cdf")
        return {"kept_nodes": max(int(size), 2 * _WINDOW)}

    def scores(self, prepared: Tensor, collate: Collate) -> Tensor:
        batch = collate()
        states = self.states(batch)
        places = _sorted_nodes(states.detach(), batch, self.settings.kept_nodes)
        # The rows are mapped before they are picked, since they are then a sixth as wide.
        rows = torch.cat([self.per_node(states), self.per_node.bias[None]])
        nodes = rows.index_select(0, places.flatten()).unflatten(0, places.shape)
        scores: Tensor = self.head(self.reader(nodes.transpose(1, 2)))
        return scores

    def states(self, batch: GraphBatch) -> Tensor:
        """[N, 97]: those of the four rounds, side by side."""
        sums = NeighbourSums(batch.edge_index, len(batch.x))
        sizes = 1 + sums(batch.x.new_ones(len(batch.x), 1))
        states = [batch.x]
        for layer in self.layers:
            assert isinstance(layer, nn.Linear)
            mapped = nn.functional.linear(states[-1], layer.weight)
            states.append(((sums(mapped) + mapped + layer.bias) / sizes).tanh())
        return torch.cat(states[1:], dim=1)


def _sorted_nodes(states: Tensor, batch: GraphBatch, kept: int) -> Tensor:
    """[G, kept]: each graph's nodes by falling last channel, and then N, for a state of zeros."""
    keys = states[:, -1] + _TIE_BREAK * states[:, :-1].mean(dim=1)
    order = keys.argsort(descending=True, stable=True)
    order = order[batch.batch[order].argsort(stable=True)]
    sizes = torch.bincount(batch.batch, minlength=batch.num_graphs)[:, None]
    places = torch.arange(kept, device=states.device)
    rows = torch.where(places < sizes, sizes.cumsum(0) - sizes + places, len(states))
    return nn.functional.pad(order, (0, 1), value=len(states))[rows]
