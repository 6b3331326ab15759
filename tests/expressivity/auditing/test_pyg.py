"""PyG's models, and the atlas's witnesses checked with PyG alone."""

import re
from pathlib import Path

import networkx as nx
import pytest
import torch
from torch import nn

from expressivity import audit
from expressivity.auditing.atlas import ENTRIES
from wl import InputError

pyg = pytest.importorskip("torch_geometric.nn")

ATLAS_PAGE = Path(__file__).parents[3] / "docs" / "atlas.md"


def one_layer(conv, inputs="x, edge_index"):
    return pyg.Sequential(inputs, [(conv, "x, edge_index -> x"), nn.ReLU()])


def test_two_sequential_models_do_not_come_to_share_a_forward():
    def pooled(width):
        steps = [(pyg.SAGEConv(width, 16), "x, edge_index -> x"), nn.ReLU(), nn.Identity()]
        return pyg.Sequential("x, edge_index", [*steps, nn.Linear(16, 4)])

    assert audit(pooled).rule == "mean"
    assert audit(lambda width: one_layer(pyg.GraphConv(width, 16))).rule == "1-wl"


def test_a_module_with_lazy_layers_is_audited_and_stays_lazy():
    module = pyg.GraphSAGE(-1, 16, 2)
    assert audit(module).verdict == "weaker"
    assert nn.parameter.is_lazy(module.convs[0].lin_l.weight)


def test_cached_normalisation_gets_its_own_message():
    with pytest.raises(InputError, match="GCNConv has cached=True"):
        audit(lambda width: pyg.GCNConv(width, 8, cached=True))


def test_lstm_aggregation_is_not_invariant_although_it_refuses_unsorted_edges():
    report = audit(lambda width: pyg.SAGEConv(width, 8, aggr="lstm"))
    assert report.not_invariant.kind == "edge order"


def test_a_model_that_takes_one_batch_gets_a_real_one():
    class Rebatches(nn.Module):
        def forward(self, data):
            return torch.stack([each.x[0] for each in data.to_data_list()])

    assert audit(lambda width: Rebatches()).not_invariant.kind == "node order"


def output(model, graph, labels=None):
    x = torch.eye(3).double()[labels or [0] * len(graph)]
    edge_index = torch.tensor(list(graph.to_directed().edges)).long().reshape(-1, 2).T
    return model(x, edge_index).sum(dim=0)


SQUARE, TWO_EDGES = nx.cycle_graph(4), nx.Graph([(0, 1), (2, 3)])
TWO_NODES_AND_EDGE = [(nx.empty_graph(2),), (nx.path_graph(2),)]
PATH_AND_TRIANGLE = [(nx.path_graph(3),), (nx.cycle_graph(3),)]
WITNESSES = {
    "gin-0": [(SQUARE, [0, 0, 1, 1]), (SQUARE, [0, 1, 0, 1])],
    **dict.fromkeys(["gcn", "gat", "gat-v2", "sg"], TWO_NODES_AND_EDGE),
    **dict.fromkeys(["sage-mean", "sage-max", "transformer"], PATH_AND_TRIANGLE),
    **dict.fromkeys(["cheb", "tag"], [(TWO_EDGES,), (SQUARE,)]),  # noqa: RUF024
    "edge-conv": [(nx.empty_graph(1), [0]), (nx.empty_graph(1), [1])],
}


@pytest.mark.parametrize("layer", WITNESSES)
def test_an_atlas_witness_ties_under_pygs_own_weights_and_graph_conv_splits_it(layer):
    def gap(name):
        model = ENTRIES[name](3).double()
        first, second = (output(model, *graph) for graph in WITNESSES[layer])
        return (first - second).abs().max()

    assert max(gap(layer) for _ in range(3)) < 1e-12
    assert gap("graph-conv") > 1e-6


def test_the_atlas_command(cli, tmp_path):
    outcome = cli("atlas", "--layer", "sage-max", "--out", tmp_path / "atlas.md", "--json")
    (layer,) = outcome.json["layers"]
    assert (layer["model"], layer["verdict"], layer["rule"]) == ("sage-max", "weaker", "max")
    assert "| sage-max | weaker | 3 | max | path of 3 vs triangle |" in (
        (tmp_path / "atlas.md").read_text()
    )
    exec(layer["missed"]["code"], {})
    assert cli("atlas", "--layer", "sage").status == 2
    assert cli("atlas", "--out", tmp_path).status == 2


@pytest.mark.slow
def test_the_atlas_page_holds_what_the_command_writes(cli, tmp_path):
    assert cli("atlas", "--out", tmp_path / "atlas.md").status == 0
    table = (tmp_path / "atlas.md").read_text()
    assert table in ATLAS_PAGE.read_text()
    assert set(re.findall(r"^\| (\S+) \| weaker", table, re.MULTILINE)) == set(WITNESSES)
