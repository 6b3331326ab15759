import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import wl
from gnn.aggregators import LSTM, Attention, Max, Mean, Sum

WIDTH = 3


def plain_attention(aggregator, centre, rows):
    scores = aggregator.score(torch.cat([centre.expand_as(rows), rows], dim=1))
    return (scores.softmax(dim=0) * rows).sum(dim=0)


ONE_NEIGHBOURHOOD = {
    "sum": (Sum, lambda _, centre, rows: rows.sum(dim=0)),
    "mean": (Mean, lambda _, centre, rows: rows.mean(dim=0)),
    "max": (Max, lambda _, centre, rows: rows.amax(dim=0)),
    "attention": (lambda: Attention(WIDTH), plain_attention),
    "lstm": (lambda: LSTM(WIDTH), lambda aggregator, centre, rows: aggregator.lstm(rows)[0][-1]),
}
ARCS = st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4), st.integers(1, 3)), max_size=12)


@pytest.mark.parametrize("name", ONE_NEIGHBOURHOOD)
@given(arcs=ARCS)
def test_each_node_gets_the_formula_on_its_own_neighbours(name, arcs):
    torch.manual_seed(0)
    make, formula = ONE_NEIGHBOURHOOD[name]
    aggregator, x = make().double(), torch.randn(5, WIDTH, dtype=torch.float64)
    expected = torch.zeros_like(x)
    for node in {destination for _, destination, _ in arcs}:
        heard = [source for source, to, times in arcs if to == node for _ in range(times)]
        expected[node] = formula(aggregator, x[node], x[heard])

    table = torch.tensor(arcs, dtype=torch.int64).reshape(-1, 3).T
    edge_index, times = table[:2], table[2]
    torch.testing.assert_close(aggregator(x, edge_index.repeat_interleave(times, dim=1)), expected)
    torch.testing.assert_close(aggregator(x, edge_index, multiplicity=times.double()), expected)


@pytest.mark.parametrize("aggregator", [Sum(), Mean(), Max()])
def test_negative_features_are_not_clipped_and_no_neighbours_give_zero(aggregator):
    x = torch.tensor([[-1.0], [-2.0], [-3.0]])
    assert aggregator(x, torch.tensor([[0, 1], [1, 0]])).flatten().tolist() == [-2, -1, 0]


def test_a_maximum_of_zero_keeps_its_whole_gradient():
    x = torch.tensor([[0.0], [-1.0]], requires_grad=True)
    Max()(x, torch.tensor([[0, 1], [1, 1]])).sum().backward()
    assert x.grad.flatten().tolist() == [1, 0]


def test_wrong_shapes_are_quoted():
    with pytest.raises(wl.InputError, match=r"\[3, 2\]; expected \[2, edges\]"):
        Sum()(torch.ones(3, 1), torch.zeros(3, 2, dtype=torch.int64))
    with pytest.raises(wl.InputError, match=r"\[3\]; expected \[nodes, features\]"):
        Sum()(torch.ones(3), torch.zeros(2, 2, dtype=torch.int64))
