"""Each baseline against its definition, written out again with dense arrays or by hand."""

from collections import Counter
from fractions import Fraction
from itertools import permutations

import networkx as nx
import numpy as np
import pytest
import torch
from sklearn.svm import SVC

import gnn
import wl
from expressivity.suites.catalogued import model_splits
from gnn.baselines.fields import receptive_fields
from gnn.baselines.neighbour_sums import NeighbourSums
from gnn.baselines.registry import BASELINES
from gnn.baselines.walks import anonymous_walks, distributions
from gnn.data.batch import GraphBatch
from wl.catalogue import PAIRS
from wl.inputs import EncodedGraphs

NAMES = [*BASELINES, "awl"]
PAW = nx.Graph([(0, 1), (1, 2), (2, 0), (2, 3)])
RINGS_AND_STARS = [make(n) for make in (nx.cycle_graph, nx.star_graph) for n in range(4, 10)]
KINDS = ["ring"] * 6 + ["star"] * 6


def network(name, **settings):
    """In float64, with weights that leave no bias at zero."""
    torch.manual_seed(0)
    kind = BASELINES[name]
    model = kind(3, 2, kind.settings_type(**settings)).double().eval().requires_grad_(False)
    for weight in model.parameters():
        weight.normal_(std=0.3)
    return model


def called(model, graph, x):
    arcs = torch.tensor([*graph.to_directed().edges], dtype=torch.long).reshape(-1, 2).T
    return model(torch.tensor(x), arcs)[0].numpy()


def unlabelled_fields(graph, edges=True):
    return receptive_fields([list(graph[v]) for v in sorted(graph)], [0] * len(graph), edges)


def relu(values):
    return np.maximum(values, 0)


def linear(layer, values):
    return values @ layer.weight.numpy().T + layer.bias.numpy()


def read_out(model, *branches):
    """The second convolution over each branch [places, channels], the dense layer and the head."""
    (convolution,) = (m for m in model.reader if isinstance(m, torch.nn.Conv1d))
    (dense,) = (m for m in model.reader if isinstance(m, torch.nn.Linear))
    width, weights = convolution.kernel_size[0], convolution.weight.numpy()
    read = [rows for rows in branches for _ in range(len(weights) // len(branches))]
    channels = [
        (weight.T * rows[at : at + width]).sum() + bias
        for weight, bias, rows in zip(weights, convolution.bias.numpy(), read, strict=True)
        for at in range(len(rows) - width + 1)
    ]
    return linear(model.head, relu(linear(dense, relu(channels))))


def test_dcnn_is_the_mean_of_each_power_of_the_walk():
    model, x = network("dcnn", rounds=3), np.eye(3)[[0, 1, 1, 2]]
    adjacency = nx.to_numpy_array(PAW)
    walk = adjacency / adjacency.sum(axis=1, keepdims=True)
    means = np.stack([(np.linalg.matrix_power(walk, h) @ x).mean(axis=0) for h in range(4)])
    assert means[1] == pytest.approx([5 / 24, 17 / 24, 2 / 24])  # by hand
    expected = linear(model.head, np.tanh(model.weights.numpy() * means).ravel())
    assert called(model, PAW, x) == pytest.approx(expected)


@pytest.mark.parametrize("size", [7, 15], ids=["padded", "cut"])
def test_dgcnn_reads_its_nodes_in_the_order_of_the_last_channel(size):
    model, graph = network("dgcnn", kept_nodes=13), nx.gnp_random_graph(size, 0.3, seed=1)
    states = [np.random.default_rng(0).normal(size=(size, 3))]
    closed = nx.to_numpy_array(graph) + np.eye(size)
    for layer in model.layers:
        states.append(np.tanh(linear(layer, closed @ states[-1]) / closed.sum(axis=1)[:, None]))
    rows = sorted(np.hstack(states[1:]).tolist(), key=lambda r: -r[-1] - np.mean(r[:-1]) / 1000)
    first = relu(linear(model.per_node, np.array([*rows, *[[0] * 97] * 13][:13])))
    pooled = np.maximum(first[0:12:2], first[1:12:2])
    assert called(model, graph, states[0]) == pytest.approx(read_out(model, pooled))


def test_dgcnn_breaks_a_tie_in_the_last_channel_by_the_earlier_ones():
    # On the cycle AAAB three nodes end in one state, though one of them began in another.
    model, ring = network("dgcnn"), nx.cycle_graph(4)
    first, *others = (called(model, ring, np.eye(3)[np.roll([0, 0, 0, 1], by)]) for by in range(4))
    assert np.array(others) == pytest.approx(np.array([first] * 3))


@pytest.mark.parametrize("degrees", [False, True])
def test_patchy_san_on_fields_worked_out_by_hand(degrees):
    # A triangle 0 1 2 with the tail 2 3 4. Of the nodes of degree 2, the triangle's come first if
    # labels do not count, since their other neighbour has the higher degree; else label 2 does.
    graph, labels = nx.Graph([*PAW.edges, (3, 4)]), [0, 1, 0, 2, 0]
    fields = ["23104", "32410", "12034", "02134", "43210"]
    features = np.eye(3)[labels]
    if degrees:
        fields = ["20134", "02134", "12034", "32401", "43201"]
        features = np.log1p([[2], [2], [3], [2], [1]])
    fields = [list(map(int, field)) for field in fields]
    rows, edges = np.zeros((11, 10, features.shape[1])), np.zeros((11, 10, 10))
    rows[:5, :5] = features[fields]
    edges[:5, :5, :5] = [nx.to_numpy_array(graph, field) for field in fields]
    model = network("patchy-san", fields=11, degrees=degrees)
    branches = [relu(linear(model.per_field, rows.reshape(11, -1)))]
    if not degrees:
        branches.append(relu(linear(model.per_edges, edges.reshape(11, -1))))
    assert called(model, graph, np.eye(3)[labels]) == pytest.approx(read_out(model, *branches))


@pytest.mark.parametrize(
    "graph",
    [nx.barabasi_albert_graph(60, 2, seed=0), nx.frucht_graph(), nx.wheel_graph(25)],
    ids=["hubs", "regular", "wheel"],
)
@pytest.mark.parametrize("edges", [False, True])
def test_a_field_is_the_ten_nearest_nodes_by_distance_and_then_falling_degree(graph, edges):
    fields = [field.nodes for field in unlabelled_fields(graph, edges)]
    assert sorted(field[0] for field in fields) == sorted(graph)
    for field in fields:
        distance = nx.shortest_path_length(graph, field[0])
        keys = {v: (distance[v], -graph.degree[v]) for v in graph}
        assert [keys[v] for v in field] == sorted(keys.values())[:10]


def test_the_edges_of_a_field_are_the_mean_over_the_orders_of_its_tied_nodes():
    ring = nx.cycle_graph(6)  # one colour, so that only the distance ranks
    orders = [[0, *near, *far, 3] for near in permutations([1, 5]) for far in permutations([2, 4])]
    expected = np.mean([nx.to_numpy_array(ring, order) for order in orders], axis=0)
    assert np.array([field.edges for field in unlabelled_fields(ring)]) == pytest.approx(
        np.array([expected] * 6)
    )
    # The hub's field has room for 9 of the 24 nodes of the rim, each of which hears 2 of the 23.
    hub = np.array(unlabelled_fields(nx.wheel_graph(25))[0].edges)
    assert hub[1:, 1:] == pytest.approx(2 / 23 * (1 - np.eye(9)))
    assert hub[0].tolist() == hub[:, 0].tolist() == [0] + [1] * 9


@pytest.mark.parametrize(
    "graph", [nx.path_graph(5), nx.frucht_graph(), nx.random_regular_graph(4, 40, seed=0)]
)
def test_patchy_san_ignores_the_numbering_of_the_nodes(graph):
    model, x = network("patchy-san"), np.eye(3)[[0] * len(graph)]
    shuffled = nx.relabel_nodes(
        graph, dict(enumerate(np.random.default_rng(0).permutation(len(x))))
    )
    assert called(model, shuffled, x) == pytest.approx(called(model, graph, x))


def test_dgcnns_sums_have_the_gradient_of_a_dense_product_on_arcs_in_any_order():
    generator = torch.Generator().manual_seed(0)
    arcs = torch.randint(300, (2, 900), generator=generator)  # directed, with loops and repeats
    x, flow = torch.randn(2, 301, 4, dtype=torch.float64, generator=generator)
    dense = x.new_zeros(301, 301).index_put_((arcs[1], arcs[0]), x.new_ones(900), accumulate=True)
    sums = NeighbourSums(arcs, 301)(x.requires_grad_())
    torch.testing.assert_close(sums, dense @ x)
    torch.testing.assert_close(torch.autograd.grad(sums, x, flow)[0], dense.T @ flow)


def test_patchy_san_orders_nodes_of_one_colour_by_their_fields():
    model, x = network("patchy-san"), np.eye(3)[[0] * 7]
    triangle, square = nx.cycle_graph(3), nx.cycle_graph(4)
    one = called(model, nx.disjoint_union(triangle, square), x)
    assert one == pytest.approx(called(model, nx.disjoint_union(square, triangle), x))
    assert one != pytest.approx(called(model, nx.cycle_graph(7), x))  # which 1-WL ties with it


@pytest.mark.parametrize("node_layer", [False, True])
def test_edge_blind_has_a_hidden_layer_after_the_sum(node_layer):
    model, x = network("edge-blind", node_layer=node_layer), np.eye(3)[[0, 1, 1, 2]]
    total = (relu(linear(model.per_node, x)) if node_layer else x).sum(axis=0)
    expected = linear(model.head, relu(linear(model.dense, total)))
    assert called(model, PAW, x) == pytest.approx(expected)


@pytest.mark.parametrize("name", BASELINES)
def test_a_graph_scores_the_same_alone_and_in_a_batch(name):
    model = network(name)
    graphs = wl.as_graphs([PAW, nx.empty_graph(1), nx.lollipop_graph(4, 30), nx.Graph()])
    graphs = graphs.with_node_labels(np.arange(graphs.num_nodes) % 3, "abc")
    batch = GraphBatch.of(EncodedGraphs.one_hot(graphs, 3))
    alone = torch.cat([model(each.x, each.edge_index) for each in batch.each_graph()])
    torch.testing.assert_close(model(batch.x, batch.edge_index, batch.batch, 4), alone)


def chances_by_listing(graph, steps):
    starts, chances = [v for v in graph if graph[v]], Counter()
    walks = [([v], Fraction(1, len(starts))) for v in starts]
    for _ in range(steps):
        walks = [([*w, u], p / len(graph[w[-1]])) for w, p in walks for u in graph[w[-1]]]
    for walk, chance in walks:
        chances[tuple(map(list(dict.fromkeys(walk)).index, walk))] += chance
    return [float(chances[walk]) for walk in anonymous_walks(steps)]


def test_the_anonymous_walks_are_counted_by_the_bell_numbers():
    assert [len(anonymous_walks(steps)) for steps in range(1, 8)] == [1, 2, 5, 15, 52, 203, 877]


@pytest.mark.parametrize("steps", [1, 3, 6])
def test_the_exact_chances_are_those_of_listing_every_walk(steps):
    graphs = [PAW, nx.complete_graph(4), nx.disjoint_union(nx.path_graph(7), nx.empty_graph(2))]
    found = distributions(wl.as_graphs([*graphs, nx.empty_graph(2)]), steps)
    assert found[:3] == pytest.approx(np.array([chances_by_listing(g, steps) for g in graphs]))
    assert not found[3].any()
    looped = wl.as_graphs([nx.Graph([*PAW.edges, (3, 3)])])
    assert distributions(looped, steps).tolist() == found[:1].tolist()


def test_sampled_chances_are_near_the_exact_ones_and_ignore_the_other_graphs():
    graphs = wl.as_graphs([nx.complete_graph(12), nx.barabasi_albert_graph(60, 4, seed=0)])
    exact, sampled = distributions(graphs, 4, 10**7), distributions(graphs, 4, 50_000)
    assert np.abs(sampled - exact).max(axis=1).min() > 0
    assert np.abs(sampled - exact).max() < 5 * 0.5 / 50_000**0.5  # five deviations, at most
    assert distributions(graphs[1], 4, 50_000).tolist() == sampled[1:].tolist()


def test_awl_is_neither_above_nor_below_1_wl_in_the_catalogue():
    def split(name, steps):
        return model_splits("awl", [PAIRS[name]], steps)[0]

    # A walk must go round a ring to see it, and it reads no labels.
    assert [split("c6-triangles", steps) for steps in (2, 3)] == [False, True]
    assert [split("decalin", steps) for steps in (4, 5)] == [False, True]
    assert [split("rook-shrikhande", steps) for steps in (6, 7)] == [False, True]  # by a 4-clique
    assert split("gin-0-gap", 7) is False
    assert split("figure-3a", 3) is None


def test_awl_is_scikit_learns_machine_on_the_chances():
    graphs = [nx.gnp_random_graph(7, 0.3 + 0.1 * (n % 3), seed=n) for n in range(36)]
    rows, classes = np.array([chances_by_listing(g, 3) for g in graphs]), np.arange(36) % 3
    report = gnn.cross_validate(graphs, "awl", targets=classes, folds=2, rounds=3, protocol="paper")
    result, votes = report["awl"], []
    for fold, score in enumerate(result.folds):
        scored = report.assignment == fold
        machine = SVC(C=result.settings.C, gamma=1 / result.settings.sigma)
        votes.append(machine.fit(rows[~scored], classes[~scored]).predict(rows))
        assert score == pytest.approx((votes[-1] == classes)[scored].mean())
    assert result.predictor.probabilities(graphs) == pytest.approx(np.eye(3)[votes].mean(axis=0))


@pytest.mark.parametrize("name", NAMES)
def test_a_baseline_learns_and_predicts_from_its_run_folder(name, tmp_path):
    options = {"epochs": 3, "steps_per_epoch": 10, "learning_rate": 0.01, "folds": 2, "repeats": 1}
    options |= {"rounds": 3} if name in ("dcnn", "awl") else {}
    result = gnn.cross_validate(RINGS_AND_STARS, name, targets=KINDS, out=tmp_path, **options)[name]
    new, stored = [nx.cycle_graph(7), nx.star_graph(6)], gnn.load_predictor(tmp_path)
    assert stored.predict(new).tolist() == ["ring", "star"]
    assert stored.probabilities(new).tolist() == result.predictor.probabilities(new).tolist()


@pytest.mark.parametrize("name", NAMES)
def test_a_baseline_regresses_in_the_targets_units(name):
    values = [100.5] * 6 + [102.5] * 6
    options = {"epochs": 3, "steps_per_epoch": 10, "learning_rate": 0.01, "folds": 2, "repeats": 1}
    options |= {"rounds": 3} if name in ("dcnn", "awl") else {}
    result = gnn.cross_validate(RINGS_AND_STARS, name, targets=values, **options)[name]
    ring, star = result.predictor.predict([nx.cycle_graph(7), nx.star_graph(6)])
    assert 99 < ring < star < 104


def test_checkpoints_change_no_number():
    def losses(**options):
        options |= {"targets": KINDS, "protocol": "whole-set", "epochs": 3}
        report = gnn.cross_validate(RINGS_AND_STARS, list(BASELINES), **options)
        return [result.curves.loss.tolist() for result in report.results]

    assert losses(checkpoint_seconds=0) == losses()


def test_the_rate_of_a_baseline_does_not_halve(monkeypatch):
    rates = []
    monkeypatch.setattr(
        "gnn.engines.autograd.PreparedEngine.train_epoch",
        lambda engine, batches, codes, rate, seed: rates.append(rate) or 0.0,
    )
    gnn.cross_validate(RINGS_AND_STARS, "dcnn", targets=KINDS, protocol="whole-set", epochs=51)
    assert rates == [0.01] * 51


@pytest.mark.parametrize(("features", "kept"), [("constant", 22), ("degree", 28)])
def test_sizes_follow_from_the_graphs(features, kept):
    paths = [nx.path_graph(n) for n in range(11, 31)]
    options = {"targets": [0, 1] * 10, "protocol": "whole-set", "epochs": 1, "batch_size": 4}
    report = gnn.cross_validate(paths, ["dgcnn", "patchy-san"], features=features, **options)
    sort, fields = (result.settings for result in report.results)
    assert (sort.kept_nodes, sort.steps_per_epoch, fields.fields) == (kept, 4, 20)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        *((name, {"node_target": [0, 1] * 42}, "whole graphs") for name in ("dcnn", "awl")),
        *(("awl", {"rounds": steps}, "walks of 1 to 8 steps") for steps in (0, 9)),
        ("dgcnn", {"engine": "compiled"}, "the compiled engine trains only"),
    ],
)
def test_what_a_baseline_cannot_do_is_named(name, options, message):
    with pytest.raises(wl.InputError, match=message):
        gnn.cross_validate(RINGS_AND_STARS, name, targets=KINDS, folds=2, **options)
