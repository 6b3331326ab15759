"""PyG's models, as they are."""

import pytest
import torch
from torch import nn

from expressivity import audit
from expressivity.auditing.procedure import audit_verdict
from wl import InputError

pyg = pytest.importorskip("torch_geometric.nn")


def one_layer(conv, inputs="x, edge_index"):
    return pyg.Sequential(inputs, [(conv, "x, edge_index -> x"), nn.ReLU()])


def test_two_sequential_models_do_not_come_to_share_a_forward():
    def pooled(width):
        steps = [(pyg.SAGEConv(width, 16), "x, edge_index -> x"), nn.ReLU(), nn.Identity()]
        return pyg.Sequential("x, edge_index", [*steps, nn.Linear(16, 4)])

    assert audit_verdict(pooled).verdict == "weaker"
    assert audit_verdict(lambda width: one_layer(pyg.GraphConv(width, 16))).verdict == "matches"


def test_a_module_with_lazy_layers_is_audited_and_stays_lazy():
    module = pyg.GraphSAGE(-1, 16, 2)
    assert audit_verdict(module).verdict == "weaker"
    assert nn.parameter.is_lazy(module.convs[0].lin_l.weight)


def test_cached_normalisation_gets_its_own_message():
    with pytest.raises(InputError, match="GCNConv has cached=True"):
        audit(lambda width: pyg.GCNConv(width, 8, cached=True))


def test_lstm_aggregation_is_not_invariant_although_it_refuses_unsorted_edges():
    report = audit_verdict(lambda width: pyg.SAGEConv(width, 8, aggr="lstm"))
    assert report.not_invariant.kind == "edge order"


def test_a_model_that_takes_one_batch_gets_a_real_one():
    class Rebatches(nn.Module):
        def forward(self, data):
            return torch.stack([each.x[0] for each in data.to_data_list()])

    assert audit_verdict(lambda width: Rebatches()).not_invariant.kind == "node order"
