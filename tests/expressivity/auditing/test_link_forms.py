"""Matrices of scores, and heterogeneous models of links, as users write them."""

import networkx as nx
import pytest
import torch
from torch import nn

from expressivity import audit
from expressivity.auditing.opening import opened
from expressivity.auditing.procedure import audit_verdict
from expressivity.probing.examples import Examples
from expressivity.probing.loading.types import read_types
from wl import InputError

pytest.importorskip("torch_geometric")
from torch_geometric.transforms import ToDense
from torch_geometric.utils import to_dense_batch

from tests.expressivity.auditing import question_zoo as zoo


def degrees(x, edge_index):
    return torch.bincount(edge_index[1], minlength=len(x)).to(x)


def products(values):
    return values[..., None] * values[..., None, :]


class TwoScores(nn.Module):
    def forward(self, x, edge_index):
        scores = products(degrees(x, edge_index))
        return torch.stack([scores, -scores], dim=2)


class PadsItself(nn.Module):
    def forward(self, x, edge_index, batch):
        return products(to_dense_batch(degrees(x, edge_index), batch)[0])


class Dense(nn.Module):
    def forward(self, x, adj, mask):
        return products(adj.sum(dim=2))


class SquareRows(nn.Module):
    def forward(self, x, adj, mask):
        return adj.sum(dim=2, keepdim=True) * torch.arange(30)


@pytest.mark.parametrize(
    ("model", "transform"),
    [(TwoScores, None), (PadsItself, None), (Dense, None), (Dense, ToDense(30))],
)
def test_a_link_gets_its_own_entry_of_a_matrix(model, transform):
    graphs = [nx.path_graph(4), nx.lollipop_graph(4, 2), nx.path_graph(20)]
    for graph, link in zip(graphs, [(0, 2), (0, 4), (0, 19)], strict=True):
        graph.graph["at"] = [link]
    with opened(model, unit="link", transform=transform) as subject:
        assert subject.call(Examples.of(graphs))[:, 0].tolist() == [1 * 2, 3 * 2, 1 * 1]


def test_node_rows_as_wide_as_the_padding_are_no_matrix():
    with opened(SquareRows, unit="link", transform=ToDense(30)) as subject:
        assert subject.domain.form == "nodes"


def test_a_model_of_links_may_be_padded_to_less_than_the_largest_probes():
    assert audit_verdict(Dense, unit="link", transform=ToDense(30)).verdict == "weaker"


def test_a_heterogeneous_encoder_is_judged_by_its_node_rows():
    with opened(lambda: zoo.typed(), unit="link", example=zoo.to_predict("writes")) as subject:
        assert subject.domain.form == "nodes"


def test_typed_probes_do_not_get_a_weight_of_zero():
    example = zoo.library(mirrored=False)
    example["writes"].edge_weight = torch.tensor([0.0, 0.5, 1.0])
    assert read_types(example).edge_rows == {"edge_weight": {("author", "writes", "paper"): 0.5}}


class ReadsIds(zoo.Recommender):
    def forward(self, data):
        return data["author"].node_id


class WholeTable(zoo.Recommender):
    def forward(self, x_dict, edge_index_dict, edge_label_index):
        x_dict = x_dict | {"author": torch.eye(8)}
        return super().forward(x_dict, edge_index_dict, edge_label_index)


class Autoencoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.encoder = zoo.typed()

    def encode(self, x_dict, edge_index_dict):
        return self.encoder(x_dict, edge_index_dict)

    def decode(self, states, edge_label_index):
        return states["writer"]


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (ReadsIds, "^the model raised.*node_id.*put the ids in the example's `x`"),
        (WholeTable, "whole embedding table.*look those up$"),
        (Autoencoder, r"^the model raised KeyError: 'writer' \(test_link_forms.py, line"),
    ],
)
def test_a_heterogeneous_model_that_fails_is_told_why(model, message):
    with pytest.raises(InputError, match=message):
        audit(lambda: model(), zoo.to_predict("writes"), unit="link")


def test_a_heterogeneous_autoencoder_asks_for_its_example():
    with pytest.raises(InputError, match="give a `HeteroData` as --example"):
        audit(Autoencoder, unit="link")


def test_rounding_in_a_model_without_weights_is_not_taken_for_a_leak():
    class Chaotic(nn.Module):
        def forward(self, x, edge_index):
            x = (x * torch.tensor([0.1, 0.7, 1.3])).sum(dim=1, keepdim=True)
            for _ in range(3):
                x = x.index_add(0, edge_index[1], x[edge_index[0]]).sqrt()
            return (x * 1e13).sin()

    with pytest.raises(InputError, match="numerically unstable"):
        audit(Chaotic)
