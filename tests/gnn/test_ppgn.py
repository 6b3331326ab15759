import itertools

import pytest
import torch

import gnn
from wl import InputError


def plain_scores(model, x, edges):
    """One graph, pair by pair."""
    nodes = range(len(x))
    pairs = list(itertools.product(nodes, repeat=2))
    structure = [x.new_tensor([edges.count((u, v)), u == v]) for u, v in pairs]
    states = [torch.stack([torch.cat([x[u], x[v], structure[u * len(x) + v]]) for u, v in pairs])]
    for layer in model.layers:
        left, right = (
            dict(zip(pairs, part(states[-1]), strict=True)) for part in (layer.left, layer.right)
        )
        walks = torch.stack([sum(left[u, w] * right[w, v] for w in nodes) for u, v in pairs])
        states.append(layer.update(torch.cat([states[-1], walks], dim=1)))
    diagonal = torch.tensor([u == v for u, v in pairs])
    return sum(
        head(torch.cat([rows[diagonal].sum(dim=0), rows[~diagonal].sum(dim=0)]))
        for head, rows in zip(model.heads, states, strict=True)
    )


def test_a_batch_of_mixed_sizes_gives_each_graph_its_plain_scores():
    model = gnn.build("ppgn", 2, 3, hidden=5, rounds=2).double().eval()
    graphs = [(3, [(0, 1), (1, 2), (1, 2)]), (1, []), (4, [(3, 0), (2, 2)]), (3, [(2, 0)])]
    sizes = torch.tensor([size for size, _ in graphs])
    x = torch.randn(int(sizes.sum()), 2).double()
    starts = (sizes.cumsum(0) - sizes).tolist()
    arcs = [
        (at + u, at + v) for at, (_, edges) in zip(starts, graphs, strict=True) for u, v in edges
    ]
    scores = model(x, torch.tensor(arcs).T, torch.arange(4).repeat_interleave(sizes))
    expected = [
        plain_scores(model, rows, edges)
        for rows, (_, edges) in zip(x.split(sizes.tolist()), graphs, strict=True)
    ]
    torch.testing.assert_close(scores, torch.stack(expected))


def test_a_graph_with_too_many_pairs_is_refused_before_they_are_built():
    with pytest.raises(InputError, match="10,000,000,000 pairs"):
        gnn.build("ppgn", 1, 2)(torch.ones(100_000, 1), torch.zeros(2, 0).long())
