"""The networks between 1-WL and 2-FWL, against loops over one graph at a time."""

import itertools

import networkx as nx
import pytest
import torch

import gnn
import wl
from gnn.data.batch import GraphBatch
from wl import InputError
from wl.inputs import EncodedGraphs

NAMES = ["spd-gnn", "subgraph-gnn", "local-2-gnn", "local-2-fgnn"]
# Sizes and arcs: a parallel arc, a loop, isolated nodes, and one size twice but not in a row.
GRAPHS = [(3, [(0, 1), (1, 2), (1, 2)]), (1, []), (5, [(3, 0), (2, 2), (3, 1)]), (3, [(2, 0)])]


def by_pairs(function, nodes):
    return torch.stack([function(u, v) for u, v in itertools.product(nodes, repeat=2)])


def plain_states(model, x, arcs):
    """The last layer's node states."""
    nodes, n = range(len(x)), len(x)

    def into(v, term):
        return sum((term(w) for w, head in arcs if head == v), 0 * term(0))

    def start(u, v):
        if model.name == "subgraph-gnn":
            return torch.cat([x[v], x.new_tensor([u == v])])
        return torch.cat([x[u], x[v], x.new_tensor([arcs.count((u, v)), u == v])])

    def step(layer, rows):
        h = rows.reshape(n, n, -1)
        if model.name == "local-2-fgnn":
            f, g = (part(rows).reshape(n, n, -1) for part in (layer.left, layer.right))

        def heard(u, v):
            if model.name == "local-2-fgnn":
                return [into(end, lambda w: f[u, w] * g[w, v]) for end in (u, v)]
            both = [into(u, lambda w: h[w, v]), into(v, lambda w: h[u, w])]
            return both[model.name == "subgraph-gnn" :]

        return layer.update(by_pairs(lambda u, v: torch.cat([h[u, v], *heard(u, v)]), nodes))

    rows = by_pairs(start, nodes)
    for layer in model.layers:
        rows = step(layer, rows)
    summed = rows.reshape(n, n, -1).sum(dim=1)
    return layer.of_copy(summed) if model.name == "subgraph-gnn" else summed


def plain_distance_states(model, x, arcs):
    graph = nx.empty_graph(len(x))
    graph.add_edges_from(arcs)
    far = dict(nx.shortest_path_length(graph))

    def code(u, v):
        angles = far[u].get(v, 0) * 0.19 * torch.arange(1, 17).double()
        waves = torch.cat([angles.cos(), angles.sin()]) * (v in far[u])
        return torch.cat([waves, x.new_tensor([v not in far[u], arcs.count((u, v))])])

    for layer in model.layers:
        sent = layer.of_node(x)
        heard = [sum(layer.of_distance(code(u, v)) * sent[u] for u in graph) for v in graph]
        x = layer.update(torch.cat([x, torch.stack(heard)], dim=1))
    return x


@pytest.mark.parametrize("name", NAMES)
def test_a_batch_of_mixed_sizes_gives_each_node_its_plain_state(name):
    torch.manual_seed(0)
    model = gnn.build(name, 2, 3, rounds=2).double().eval()
    sizes = torch.tensor([size for size, _ in GRAPHS])
    x = torch.randn(int(sizes.sum()), 2).double()
    starts = (sizes.cumsum(0) - sizes).tolist()
    arcs = [(at + u, at + v) for at, (_, own) in zip(starts, GRAPHS, strict=True) for u, v in own]
    states = model.node_states(x, torch.tensor(arcs).T, torch.arange(4).repeat_interleave(sizes))
    plain = plain_distance_states if name == "spd-gnn" else plain_states
    parts = zip(x.split(sizes.tolist()), GRAPHS, strict=True)
    expected = torch.cat([plain(model, rows, own) for rows, (_, own) in parts])
    assert len(expected.unique(dim=0)) == len(x)
    torch.testing.assert_close(states[-1], expected)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("rounds", [0, 2])
def test_graphs_without_nodes_or_arcs_get_scores(name, rounds):
    model, no_arcs = gnn.build(name, 1, 2, rounds=rounds).eval(), torch.zeros(2, 0).long()
    for batch in ([], [1, 1]):
        scores = model(torch.ones(len(batch), 1), no_arcs, torch.tensor(batch).long(), 3)
        assert scores.shape == (3, 2)
        assert scores.isfinite().all()


@pytest.mark.parametrize("name", NAMES)
def test_too_many_messages_are_refused_before_they_are_built(name):
    arcs = torch.cartesian_prod(*[torch.arange(300)] * 2).T
    with pytest.raises(InputError, match="this batch has 27,000,000"):
        gnn.build(name, 1, 2)(torch.ones(300, 1), arcs)


@pytest.mark.parametrize("name", NAMES)
def test_it_learns_a_pair_that_1_wl_ties(name):
    pair = [nx.cycle_graph(6), nx.disjoint_union(nx.cycle_graph(3), nx.cycle_graph(3))]
    fitted = gnn.GraphClassifier(model=name, epochs=1).fit(pair * 4, [0, 1] * 4)
    assert fitted.predict(pair).tolist() == [0, 1]


@pytest.mark.parametrize("name", [*NAMES, "ppgn"])
def test_it_learns_what_edge_labels_decide(name):
    """Each ring has three edges of each kind: in turns, or side by side."""
    rings = [nx.cycle_graph(6), nx.cycle_graph(6)]
    for ring, kinds in zip(rings, ("ababab", "aaabbb"), strict=True):
        nx.set_edge_attributes(ring, {(v, (v + 1) % 6): kinds[v] for v in ring}, "kind")
    fitted = gnn.GraphClassifier(name, edge_attr="kind", epochs=1, rounds=1, dropout=0.0)
    assert fitted.fit(rings, [0, 1]).predict(rings).tolist() == [0, 1]
    assert fitted.result_.train_bound == 1


@pytest.mark.parametrize("name", [*NAMES, "ppgn"])
@pytest.mark.parametrize("rounds", [1, 2])
def test_with_edge_labels_it_ties_what_its_test_ties(name, rounds):
    graphs = []
    for shape in (nx.cycle_graph(6), nx.disjoint_union(nx.cycle_graph(3), nx.cycle_graph(3))):
        for kinds in itertools.product("ab", repeat=6):
            graphs.append(shape.copy())
            nx.set_edge_attributes(graphs[-1], dict(zip(shape.edges, kinds, strict=True)), "kind")
    graphs = wl.as_graphs(graphs, edge_attr="kind")
    torch.manual_seed(0)
    model = gnn.build(name, 1, 2, rounds=rounds, edge_features=2).double()
    vectors = model.embed(**vars(GraphBatch.of(EncodedGraphs.one_hot(graphs, 1, 2)))).detach()
    classes = torch.tensor(wl.EXACT_TESTS[gnn.MODELS[name].rule].classes(graphs, rounds, "sum"))
    tied = (vectors[:, None] - vectors).abs().amax(dim=2) < 1e-8
    assert torch.equal(tied, classes[:, None] == classes)


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@pytest.mark.parametrize("name", [*NAMES, "ppgn"])
def test_a_gpu_gives_the_scores_and_gradients_of_a_cpu(name):
    torch.manual_seed(0)
    model, x = gnn.build(name, 2, 3, rounds=2).double(), torch.randn(8, 2).double()
    arcs, batch = torch.tensor([[0, 1, 3, 4, 5, 7], [1, 2, 4, 5, 3, 6]]), torch.arange(8).ge(3)

    def on(device):
        scores = model.to(device)(x.to(device), arcs.to(device), batch.long().to(device))
        gradients = torch.autograd.grad(scores.square().sum(), list(model.parameters()))
        return [each.cpu() for each in (scores, *gradients)]

    torch.testing.assert_close(on("cuda"), on("cpu"))
