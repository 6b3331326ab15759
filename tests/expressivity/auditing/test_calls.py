"""Models get what they are trained on, and the report says what that was."""

import networkx as nx
import pytest
import torch
from torch import nn
from torch_geometric.data import Batch, Data
from torch_geometric.nn import GIN, global_add_pool
from torch_geometric.utils import to_dense_adj, to_dense_batch

from expressivity import audit
from expressivity.auditing.procedure import audit_verdict
from expressivity.suites import score_suite
from gnn.models.calling import GraphOutput, sample_batch
from tests.expressivity.auditing import pyg_zoo, zoo
from tests.expressivity.auditing.reading import cycles, is_pair, replayed, text
from wl import InputError


class Normalised(nn.Module):
    """It hears even a node's own label only through `adj`."""

    def __init__(self, width):
        super().__init__()
        self.first = nn.Linear(width, 8)

    def forward(self, x, adj):
        return (adj @ self.first(x)).relu()


def normalised(graphs):
    batch = Batch.from_data_list(graphs)
    x, mask = to_dense_batch(batch.x, batch.batch)
    adj = to_dense_adj(batch.edge_index, batch.batch) + torch.diag_embed(mask.float())
    return x, adj / adj.sum(dim=2, keepdim=True).clamp(min=1)


class Variadic(pyg_zoo.NNConv):
    def forward(self, *args):
        return super().forward(*args)


def as_a_tuple(graphs):
    batch = Batch.from_data_list(graphs)
    return batch.x, batch.edge_index, batch.edge_attr


def with_edges():
    return Data(torch.eye(2), torch.tensor([[0, 1], [1, 0]]), torch.eye(2))


def test_a_matrix_that_is_a_guess_gives_no_verdict_and_the_users_own_does():
    with pytest.raises(InputError, match=r"given `adj` as the adjacency matrix of 0.*--collate"):
        audit_verdict(Normalised)
    report = audit_verdict(Normalised, collate=normalised)
    assert (report.verdict, report.missed.proved) == ("weaker", True)
    assert is_pair(report.missed, nx.empty_graph(2), nx.path_graph(2))
    assert [each["name"] for each in report.to_dict()["call"]] == ["x", "adj"]
    assert replayed(report.missed, Normalised=Normalised, collate=normalised)[0] < 1e-12


def test_a_matrix_of_another_name_is_not_guessed():
    class Spectral(Normalised):
        def forward(self, x, laplacian):
            return super().forward(x, laplacian)

    with pytest.raises(InputError, match=r"`laplacian`.*--collate"):
        audit(Spectral)


@pytest.mark.slow
def test_a_verdict_on_a_plain_adjacency_matrix_opens_with_what_it_was():
    class Dense(zoo.Sound):
        def aggregate(self, x, adj):
            return adj @ x

        def forward(self, x, adj):
            return super().forward(x, adj)

    assert "matches Given `adj` as the adjacency matrix of 0 and 1" in text(audit_verdict(Dense))


def test_edge_features_for_star_args_take_a_collation():
    with pytest.raises(InputError, match="--collate"):
        audit(Variadic, example=with_edges())
    report = audit_verdict(Variadic, example=with_edges(), collate=as_a_tuple)
    assert (report.verdict, report.coverage.edge_labels) == ("matches", 2)


class Follows(nn.Module):
    def forward(self, data):
        return global_add_pool(data.x, data.x_batch)


class Pools(nn.Module):
    def forward(self, *, features, owner):
        return global_add_pool(features, owner)


class TakesADict(nn.Module):
    def forward(self, inputs):
        return inputs["features"]


def as_a_dict(graphs):
    batch = Batch.from_data_list(graphs)
    return {"features": batch.x, "owner": batch.batch}


@pytest.mark.parametrize(
    ("module", "collate"),
    [
        (Follows(), lambda graphs: Batch.from_data_list(graphs, follow_batch=["x"])),
        (Pools(), as_a_dict),
        (TakesADict(), as_a_dict),
    ],
)
def test_a_collation_may_return_one_value_or_a_dict(module, collate):
    assert GraphOutput(module, collate=collate)(sample_batch(1)).tolist() == [[21], [22], [23]]


def test_padding_is_no_node():
    class Constant(nn.Module):
        def forward(self, x, adj):
            return torch.ones_like(x)

    rows = GraphOutput(Constant(), collate=normalised)(sample_batch(1))
    assert rows.tolist() == [[21], [22], [23]]


def test_a_suite_takes_the_collation():
    pairs = [nx.path_graph(2), nx.empty_graph(2)]
    assert score_suite(pairs, model=Normalised, collate=normalised).distinguished == 0


@pytest.mark.parametrize(
    ("collate", "message"),
    [
        (7, "--collate takes a function"),
        (lambda graphs: 1 / 0, "the --collate function raised ZeroDivisionError"),
        (lambda graphs: graphs[0].x, "what the --collate function returned"),
    ],
)
def test_a_bad_collation_is_one_line(collate, message):
    with pytest.raises(InputError, match=message):
        audit(Normalised, collate=collate)


def test_the_report_names_what_it_left_out():
    example = Data(torch.eye(3), torch.tensor([[0, 1], [1, 1]]), pos=torch.rand(3, 3))
    module = zoo.Sound(3, rounds=1).bfloat16()
    report = audit_verdict(module, example=example, directed=False)
    assert report.verdict == "matches"
    for part in ("`pos`", "directions of its arcs", "its self-loops", "rounding of bfloat16"):
        assert part in text(report)
    assert "x float64 [15, 3]: rows of the example" in text(report)


@pytest.mark.slow
def test_a_compiled_module_gets_the_plain_modules_verdict():
    report = audit_verdict(lambda width: torch.compile(GIN(width, 8, 1), backend="eager"))
    assert (report.verdict, report.missed.proved) == ("weaker", True)


class DistanceTransformer(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.embed, self.bias = nn.Linear(width, 16), nn.Embedding(6, 2)
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(16, 2, 16, 0, batch_first=True) for _ in range(2)
        )

    def forward(self, x, adj, mask):
        reached = torch.eye(adj.shape[1]).expand_as(adj).to(adj)
        distance = torch.zeros_like(adj, dtype=torch.long)
        for _ in range(5):
            distance = distance + (reached == 0)
            reached = (reached + reached @ adj).clamp(max=1)
        bias = self.bias(distance).masked_fill(~mask[:, None, :, None], -torch.inf)
        x = self.embed(x)
        for layer in self.layers:
            x = layer(x, bias.movedim(3, 1).flatten(0, 1))
        return x


@pytest.mark.slow
def test_a_transformer_with_a_distance_bias_gets_one_verdict_on_every_seed():
    reports = [audit_verdict(DistanceTransformer, seed=seed) for seed in range(3)]
    assert len({(each.verdict, each.measured_depth) for each in reports}) == 1
    # Attention averages equal states to that state, so the smallest pair has labels.
    shapes = sorted(reports[0].beyond.graphs, key=nx.is_connected)
    assert all(map(nx.is_isomorphic, shapes, [cycles(3, 3), cycles(6)]))
