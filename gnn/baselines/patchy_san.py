"""Niepert, Ahmed and Kutzkov, "Learning Convolutional Neural Networks for Graphs" (2016).

The first w nodes in WL order each get a field: their k nearest nodes, by distance and then by that
order. One convolution reads each field's nodes, and a second runs along the fields. On labelled
graphs two more do the same for each field's edges, as in the runs that Table 1 quotes.

Departures: colours are those of the whole graph, not found again inside each field. The paper
breaks ties with nauty; here a field's edges are averaged over the orders of its tied nodes, and
fields of one colour are ordered by what they hold. Edges have no labels. A graph without labels has
log(1 + degree) as its one feature, for their normalised degree. Adam stands in for RMSprop, and w
is at least 10.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gnn.baselines.fields import FIELD, receptive_fields
from gnn.baselines.network import Baseline, Passes
from gnn.data.batch import GraphBatch
from gnn.learners.workspace import Workspace
from gnn.models.prepared import Collate

_WINDOW = 10


@dataclass(frozen=True, kw_only=True)
class FieldSettings(Passes):
    learning_rate: float = 0.001
    epochs: int = 50
    dropout: float = 0.5
    fields: int = 30  # w
    degrees: bool = False  # whether they replace the features and the edges


class PatchySan(Baseline):
    settings_type = FieldSettings

    def __init__(self, in_features: int, outputs: int, settings: FieldSettings) -> None:
        super().__init__(in_features, outputs, settings)
        self.per_field = nn.Linear(FIELD * (1 if settings.degrees else in_features), 16)
        self.per_edges = None if settings.degrees else nn.Linear(FIELD * FIELD, 16)
        branches = 1 if settings.degrees else 2
        along = nn.Conv1d(16 * branches, 8 * branches, _WINDOW, groups=branches)
        dense = nn.Linear(8 * branches * (settings.fields - _WINDOW + 1), 128)
        self.reader = nn.Sequential(
            *(nn.ReLU(), along, nn.ReLU(), nn.Flatten()),
            *(dense, nn.ReLU(), nn.Dropout(settings.dropout)),
        )
        self.head = nn.Linear(128, outputs)

    @staticmethod
    def sized_for(workspace: Workspace) -> Mapping[str, Any]:
        return {
            "fields": max(round(float(workspace.graphs.sizes.mean())), _WINDOW),
            "degrees": workspace.encoding.kind in ("degree", "constant"),
        }

    def prepare(self, batch: GraphBatch) -> Tensor:
        """[G, w, k, 1]: degrees. Or [G, w, k, 1 + k]: a node's number from 1, then its edges."""
        degrees = self.settings.degrees
        shape = batch.num_graphs, self.settings.fields, FIELD, 1 if degrees else 1 + FIELD
        prepared = np.zeros(shape)
        for rows, (neighbours, own) in zip(prepared, _adjacency_lists(batch), strict=True):
            labels = [0] * len(own) if degrees else batch.x[own].tolist()
            fields = receptive_fields(neighbours, labels, edges=not degrees)
            for row, (nodes, edges) in zip(rows, fields, strict=False):
                row[: len(nodes), 0] = [len(neighbours[v]) if degrees else v + 1 for v in nodes]
                row[: len(edges), 1 : 1 + len(edges)] = edges
        return torch.from_numpy(prepared).to(batch.x)

    def scores(self, prepared: Tensor, collate: Collate) -> Tensor:
        if self.per_edges is None:
            fields = self.per_field(prepared[..., 0].log1p())
        else:
            batch, numbers = collate(), prepared[..., 0].long()
            sizes = torch.bincount(batch.batch, minlength=batch.num_graphs)[:, None, None]
            places = torch.where(numbers > 0, sizes.cumsum(0) - sizes + numbers, 0)
            x = nn.functional.pad(batch.x[batch.batch.argsort(stable=True)], (0, 0, 1, 0))
            nodes = self.per_field(nn.functional.embedding(places, x).flatten(2))
            fields = torch.cat([nodes, self.per_edges(prepared[..., 1:].flatten(2))], dim=2)
        scores: Tensor = self.head(self.reader(fields.transpose(1, 2)))
        return scores


def _adjacency_lists(batch: GraphBatch) -> list[tuple[list[list[int]], list[int]]]:
    """For each graph: whom each node hears, by their numbers in it, and its nodes in the batch."""
    members: list[list[int]] = [[] for _ in range(batch.num_graphs)]
    numbers = []
    for node, graph in enumerate(batch.batch.tolist()):
        numbers.append(len(members[graph]))
        members[graph].append(node)
    heard: list[list[int]] = [[] for _ in numbers]
    for source, destination in zip(*batch.edge_index.tolist(), strict=True):
        heard[destination].append(numbers[source])
    return [([heard[node] for node in own], own) for own in members]
