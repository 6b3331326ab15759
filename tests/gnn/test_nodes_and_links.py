"""Node classification and link prediction."""

import itertools
import tracemalloc

import networkx as nx
import numpy as np
import pytest
import torch

import gnn
import wl
from gnn.learners.network import NODE_MODELS
from gnn.models.heads import shared_neighbours

COMB = nx.corona_product(nx.cycle_graph(10), nx.empty_graph(1))
ROLES = ["ring" if degree == 3 else "leaf" for _, degree in COMB.degree]
CAVES = nx.planted_partition_graph(6, 12, 0.9, 0.01, seed=0)
nx.set_node_attributes(CAVES, {node: node // 12 for node in CAVES}, "cave")
EDGES = np.array(nx.convert_node_labels_to_integers(CAVES).edges)  # by position


def unordered(pairs):
    return {frozenset(pair) for pair in np.asarray(pairs).tolist()}


@pytest.mark.parametrize("model", NODE_MODELS)
def test_only_models_that_count_learn_roles_from_a_constant(model):
    result = gnn.classify_nodes(COMB, ROLES, model, features="constant", epochs=40, hidden=16)
    counts = model in ("gin-0", "gin-eps", "gine", "sum-1-layer", "lstm")
    assert result.accuracy == (1 if counts else 0.5)
    assert result.ceiling == (None if model == "lstm" else result.accuracy)
    assert set(result.predictions) <= {"leaf", "ring"} == set(result.classes)


class Counting(torch.nn.Module):
    """A user's own model: each node's features beside the sum of its neighbours'."""

    def __init__(self, in_features):
        super().__init__()
        self.linear = torch.nn.Linear(2 * in_features, 8)

    def forward(self, x, edge_index):
        heard = torch.zeros_like(x).index_add(0, edge_index[1], x[edge_index[0]])
        return self.linear(torch.cat([x, heard], dim=1)).tanh()


def test_a_users_own_model_learns_nodes_and_links():
    nodes = gnn.classify_nodes(COMB, ROLES, Counting, features="constant", epochs=60)
    assert (nodes.model, nodes.accuracy, nodes.ceiling) == ("Counting", 1, None)
    assert gnn.predict_links(CAVES, Counting, node_attr="cave", epochs=40).auc > 0.85


def test_rounding_gives_a_deep_mean_no_degrees():
    graph = nx.barabasi_albert_graph(60, 2, seed=0)
    hubs = [degree > 2 for _, degree in graph.degree]
    result = gnn.classify_nodes(graph, hubs, "mean-mlp", features="constant", rounds=6, epochs=20)
    assert len(np.unique(result.probabilities, axis=0)) == 1


def test_the_split_is_stratified_and_test_classes_do_not_reach_training():
    first = gnn.classify_nodes(COMB, ROLES, epochs=5, test_share=0.3)
    assert sorted(np.array(ROLES)[first.test]) == ["leaf"] * 3 + ["ring"] * 3
    assert sorted([*first.train, *first.test]) == list(range(20))
    swapped = np.array(ROLES)
    swapped[first.test] = np.where(swapped[first.test] == "leaf", "ring", "leaf")
    second = gnn.classify_nodes(COMB, swapped, epochs=5, train=first.train)
    assert second.losses == first.losses
    assert second.accuracy == pytest.approx(1 - first.accuracy)


def test_both_names_train_the_same_model():
    split = [range(0, 20, 3), range(1, 20, 3), range(2, 20, 3)]
    parts = dict(zip(("train", "validation", "test"), split, strict=True))
    predictor = gnn.cross_validate(COMB, node_target=ROLES, split=split).best.predictor
    found = gnn.classify_nodes(COMB, ROLES, **parts).probabilities
    assert (found == predictor.probabilities(COMB)).all()


def test_nodes_outside_the_split_need_no_class():
    targets = [7, None, -1, float("nan"), 7]
    result = gnn.classify_nodes(nx.path_graph(5), targets, train=[0, 2], test=[4], epochs=30)
    assert (result.classes, result.accuracy, result.predictions[4]) == ((-1, 7), 1, 7)


def test_a_seed_decides_everything_and_global_state_is_left_alone():
    state = torch.get_rng_state()
    runs = [gnn.predict_links(CAVES, epochs=3, seed=seed).losses for seed in (1, 1, 2)]
    assert runs[0] == runs[1] != runs[2]
    assert torch.equal(state, torch.get_rng_state())


def test_links_are_learnt_where_features_tell_them():
    assert gnn.predict_links(CAVES, node_attr="cave", epochs=40).auc > 0.85
    assert gnn.predict_links(CAVES, "mean-mlp", features="constant", epochs=5).auc == 0.5


def test_held_out_links_are_hidden_and_non_links_are_no_edges():
    graph = nx.MultiGraph([*CAVES.edges, *CAVES.edges, (0, 0)])
    graph = nx.convert_node_labels_to_integers(graph)
    result = gnn.predict_links(graph, epochs=0)
    edges = unordered(list(graph.edges()))
    hidden = unordered(result.pairs[result.test & result.linked])
    assert len(hidden) == round(0.2 * CAVES.number_of_edges())
    assert unordered(result.seen.edge_index.T) == edges - hidden
    assert unordered(result.pairs[result.linked]) == edges - {frozenset([0])}
    others = unordered(result.pairs[~result.linked])
    assert len(others) == len(edges) - 1
    assert not others & edges
    assert {len(pair) for pair in others} == {2}


@pytest.mark.parametrize("decoder", ["endpoints", "common-neighbours"])
def test_training_and_scores_do_not_depend_on_what_the_held_out_links_are(decoder):
    """The same split falls on other edges, if those take the hidden ones' places in order."""
    edges = np.array([(v, v + 20 + step) for v in range(20) for step in (0, 2)] + [(20, 22)])

    def run(edges):
        graph = nx.empty_graph(43)
        graph.add_edges_from(edges.tolist())
        return gnn.predict_links(graph, decoder=decoder, epochs=3)

    first = run(edges)
    second = run(edges + np.outer(first.test[first.linked], [0, 1]))
    assert unordered(first.pairs[first.linked]) != unordered(second.pairs[second.linked])
    assert first.losses == second.losses
    assert (first.scores(first.pairs) == second.scores(first.pairs)).all()


def test_held_out_non_links_that_are_edges_are_hidden_too():
    result = gnn.predict_links(CAVES, links=EDGES[::2], non_links=EDGES[1::2], epochs=0)
    assert unordered(result.seen.edge_index.T) == unordered(result.pairs[~result.test])


def test_loops_and_repeats_among_the_given_links_change_nothing():
    untidy = [*EDGES, *EDGES[:, ::-1], *zip(CAVES, CAVES, strict=True)]
    given, plain = (gnn.predict_links(CAVES, links=links, epochs=2) for links in (untidy, None))
    assert (given.auc, given.losses) == (plain.auc, plain.losses)


def test_pairs_that_could_be_the_nodes_own_numbers_get_a_note(caplog):
    gnn.predict_links(nx.cycle_graph(6), links=[(0, 1), (2, 3)], epochs=0)
    assert "positions" not in caplog.text
    gnn.predict_links(nx.cycle_graph([3, 0, 4, 1, 5, 2]), links=[(3, 0), (4, 1)], epochs=0)
    assert "positions" in caplog.text


def test_common_neighbours_are_those_of_networkx():
    graph = nx.barabasi_albert_graph(20, 3, seed=0)
    pairs = list(itertools.permutations(graph, 2))
    arcs = torch.tensor([*graph.to_directed().edges] * 2 + [(0, 0), (5, 5)]).T
    expected = [[w in nx.common_neighbors(graph, *pair) for w in graph] for pair in pairs]
    assert (shared_neighbours(torch.tensor(pairs), arcs, 20).toarray() == expected).all()


def test_the_links_of_a_hub_take_linear_memory():
    arcs = torch.from_numpy(wl.as_graphs(nx.star_graph(3000)).edge_index)
    tracemalloc.start()
    shared = shared_neighbours(arcs.T, arcs, 3001)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert shared.nnz == 0 and peak < 10**7


def test_a_dense_graph_gives_every_non_link_it_has():
    graph = nx.complement(nx.cycle_graph(8))
    result = gnn.predict_links(graph, epochs=1)
    assert unordered(result.pairs[~result.linked]) == unordered(list(nx.cycle_graph(8).edges))


def test_the_decoder_of_common_neighbours_splits_only_links_that_differ_in_them():
    ring = nx.cycle_graph(9, nx.MultiGraph)
    ring.add_edges_from([*ring.edges(), *zip(ring, ring, strict=True)])
    near, far = ([(v, (v + step) % 9) for v in range(9)] for step in (2, 3))
    result = gnn.predict_links(ring, decoder="common-neighbours", links=near, non_links=far)
    scores = result.scores([*near, *far, (0, 4), (1, 0)])
    assert result.auc == 1 and len({*scores[:9]}) == len({*scores[9:]}) == 1
    assert result.scores([]).shape == (0,)


def test_pairs_of_the_same_colours_get_one_score():
    path = nx.path_graph(7)
    result = gnn.predict_links(path, links=[(0, 2), (1, 3)], non_links=[(0, 4), (1, 5)], epochs=5)
    pairs = list(itertools.product(path, repeat=2))
    scores = dict(zip(pairs, result.scores(pairs), strict=True))
    assert all(scores[u, v] == scores[v, u] == scores[6 - u, v] for u, v in pairs)
    assert scores[0, 2] != scores[0, 1]
    assert result.spread < 1e-9


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"targets": [0, 1]}, "20 nodes"),
        ({"targets": [0] * 20}, "one class"),
        ({"targets": [0, 1.5] * 10}, r"continuous \(node 1"),
        ({"targets": [0, "0"] * 10}, "mix numbers and words"),
        ({"model": "ppgn"}, "unknown model"),
        ({"train": [0, 15], "test": [15]}, "node 15 is in two parts"),
        ({"train": [20]}, "does not select"),
        ({"train": []}, "no training nodes"),
        ({"train": range(20)}, "no test nodes"),
        ({"test_share": 1}, "between 0 and 1"),
        ({"epochs": -1}, "epochs"),
        ({"learning_rate": 0}, "learning rate"),
        ({"learning_rate": 1e30, "epochs": 5}, "diverged"),
    ],
)
def test_bad_node_tasks_are_refused(options, message):
    with pytest.raises(wl.InputError, match=message):
        gnn.classify_nodes(COMB, **{"targets": ROLES, **options})


@pytest.mark.parametrize(
    ("graph", "options", "message"),
    [
        (nx.DiGraph(COMB), {}, "directed"),
        ([COMB, COMB], {}, "got 2"),
        (nx.complete_graph(5), {}, "there are 10 and 0"),
        (nx.empty_graph(0), {}, "there are 0 and 0"),
        (CAVES, {"links": CAVES.edges}, "edges by the nodes' names"),
        (COMB, {"decoder": "dot"}, "decoder"),
        (COMB, {"test_share": "20%"}, "between 0 and 1"),
        (COMB, {"links": [(0, 20)]}, "position 20"),
        (COMB, {"links": [(0, -1)]}, "position -1"),
        (COMB, {"links": [("a", "b")]}, "positions"),
        (COMB, {"links": [(0, 1), (2,)]}, "ragged"),
        (COMB, {"non_links": [(1, 0)]}, "both a link and a non-link"),
    ],
)
def test_bad_link_tasks_are_refused(graph, options, message):
    with pytest.raises(wl.InputError, match=message):
        gnn.predict_links(graph, **options)
