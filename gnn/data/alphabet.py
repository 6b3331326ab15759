"""What a user's model is given for each label: our own one-hot row, or a row of their data."""

import ast
import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from gnn.data.batch import GraphBatch
from wl.chemistry import embedding_index
from wl.features import Encoding


@dataclass(frozen=True, eq=False)
class Alphabet:
    """Label i is a 1 in column i. Where there is a table, the model gets its row i instead."""

    labels: int
    edge_labels: int = 0  # 0: the model gets no edge features
    node_table: Tensor | None = None
    edge_table: Tensor | None = None

    @property
    def widths(self) -> tuple[int, int]:
        """What a factory is told. Of edge types, that is how many there are."""
        nodes, edges = self.node_table, self.edge_table
        in_features = self.labels if nodes is None else nodes.shape[-1] if nodes.ndim > 1 else 1
        if edges is None:
            return in_features, self.edge_labels
        if edges.ndim > 1:
            return in_features, edges.shape[-1]
        return in_features, 1 if edges.is_floating_point() else int(edges.max()) + 1

    def spell(self, batch: GraphBatch) -> GraphBatch:
        x, edge_attr = batch.x, batch.edge_attr
        if self.node_table is not None:
            x = _look_up(x, self.node_table)
        if self.edge_table is not None and edge_attr is not None:
            edge_attr = _look_up(edge_attr, self.edge_table)
        return replace(batch, x=x, edge_attr=edge_attr)

    def with_one_hot_edges(self, width: int) -> "Alphabet":
        return replace(self, edge_labels=width, edge_table=None)


def _look_up(hot: Tensor, table: Tensor) -> Tensor:
    """The sum of the rows of `table` that each row of `hot` marks."""
    if table.is_floating_point():  # a product, so that a scaled input stays scaled
        product: Tensor = torch.tensordot(hot, table.to(hot), dims=1)
        return product
    rows, columns = hot.nonzero().T
    table = table.to(hot.device)
    return table.new_zeros(len(hot), *table.shape[1:]).index_add(0, rows, table[columns])


def alphabets_of(encoding: Encoding) -> Iterator[Alphabet]:
    """As encoded; then, for a model with embeddings, labels that are whole numbers as they are."""
    tables = _whole_numbers(encoding), _whole_numbers(encoding.edges)
    for nodes, edges in itertools.product(*([None, *each] for each in tables)):
        yield Alphabet(*encoding.widths, nodes, edges)


def _whole_numbers(encoding: Encoding | None) -> list[Tensor]:
    """What each column stands for: [columns, F], and [columns] as well if F is 1."""
    if encoding is None or encoding.kind != "label":
        return []
    try:
        if width := encoding.fields:
            entries = (map(int, key.split(":")) for key in encoding.vocabulary)
            indices = ((own, embedding_index(x, own, width)) for own, x in entries)
            rows = [[index * (at == own) for at in range(width)] for own, index in indices]
        else:
            rows = list(map(ast.literal_eval, encoding.vocabulary))
        table = torch.tensor(rows).reshape(len(rows), -1)
    except (ValueError, TypeError, SyntaxError, RuntimeError):  # words, or of mixed lengths
        return []
    if table.dtype != torch.int64:
        return []
    return [table[:, 0], table] if table.shape[1] == 1 else [table]
