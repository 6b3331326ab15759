import random

import networkx as nx
import numpy as np
import pytest
import torch
from torch import nn

import wl
from expressivity.auditing.opening import opened
from expressivity.claims.laboratory import measure_nodes
from expressivity.probing.batches import evaluate, one_hot_batch
from expressivity.probing.examples import Examples, as_lists, from_lists
from expressivity.probing.isolation import isolated
from expressivity.probing.loading.copying import copied, widen
from expressivity.probing.noise import SPLIT_MARGIN, Measurement, MeasurementError
from expressivity.probing.weights import move_weights, standardise
from expressivity.search.evidence import Evidence
from tests.expressivity.auditing import zoo


@pytest.fixture(scope="module")
def graphs():
    return wl.as_graphs(wl.families.all_graphs(5, labels=2), node_attr="label")


def float64_copy(module):
    widen(copy := copied(module))
    return copy


def draw_weights(module, run, seed):
    move_weights(module, {}, (), 0, rng := np.random.default_rng(seed))
    standardise(module, run, rng)


def draw(module, graphs, seed):
    draw_weights(module, lambda: node_rows(module)(one_hot_batch(graphs, 2)), seed)


def node_rows(module):
    return lambda batch: module(batch.x, batch.edge_index)


def test_a_shuffled_collection_holds_the_same_graphs_in_the_stated_places(graphs):
    nodes, _ = Examples(graphs).each_node().shuffled(np.random.default_rng(0))
    whole, graph_places = Examples(graphs).shuffled(np.random.default_rng(0))
    copy, node_places = whole.graphs, nodes.at[:, 0]
    assert not np.array_equal(copy.indices, graphs.indices)
    assert np.array_equal(copy.node_graph[node_places], graph_places[graphs.node_graph])
    assert np.array_equal(copy.node_labels[node_places], graphs.node_labels)
    assert sorted(node_places[graphs.edge_index].T.tolist()) == sorted(copy.edge_index.T.tolist())


@pytest.mark.parametrize("directed", [False, True])
def test_a_list_of_edges_keeps_the_order_in_which_each_node_hears_them(directed):
    edges = [(u, v, (u + v) % 2) for u, v in nx.complete_graph(5).edges]
    np.random.default_rng(0).shuffle(edges)
    graph = from_lists([([0, 1, 0, 0, 1], edges)], directed)
    assert Examples(from_lists([as_lists(graph)], directed)).keys == Examples(graph).keys


def test_links_keep_their_ends_when_selected_and_joined():
    path, star = nx.path_graph(4), nx.star_graph(4)
    path.graph["at"], star.graph["at"] = [(0, 2), (0, 3)], [(1, 4)]
    links = Examples.of([path, star])
    chosen = links[2] + links[[1, 0]]
    assert (chosen.places, chosen.sizes.tolist()) == ([(1, 4), (0, 3), (0, 2)], [5, 4, 4])
    assert Examples.of(chosen.to_networkx()).keys == chosen.keys


def test_evaluating_in_parts_gives_the_rows_of_one_call(graphs):
    module = float64_copy(zoo.Sound(2))
    whole = node_rows(module)(one_hot_batch(graphs, 2)).detach().numpy()
    nodes, rows = Examples(graphs).each_node()[::-1], node_rows(module)
    parts = evaluate(lambda batch, at: rows(batch)[at[:, 0]], nodes, 2)
    assert np.allclose(parts[::-1], whole, rtol=1e-12, atol=1e-12)


def test_two_draws_find_exactly_the_node_colours(graphs):
    module = float64_copy(zoo.Sound(2, hidden=32))
    found = []
    for seed in range(2):
        draw(module, graphs, seed)
        found.append(measure_nodes(node_rows(module), graphs, 2).classes())
    colours = wl.refine(graphs, 2).colors()
    assert len(set(zip(*found, strict=True))) == len(set(colours))
    assert len(set(zip(*found, colours, strict=True))) == len(set(colours))


def test_a_draw_leaves_each_unit_with_unit_variance_and_values_of_both_signs(graphs):
    module = float64_copy(zoo.Sound(2))
    draw(module, graphs, seed=0)
    seen = []
    module.layers[-1].register_forward_hook(lambda _, __, output: seen.append(output))
    node_rows(module)(one_hot_batch(graphs, 2))
    assert torch.allclose(seen[0].std(dim=0, correction=0), torch.ones(16).double())
    assert (seen[0].amin(dim=0) < 0).all() and (seen[0].amax(dim=0) > 0).all()


def test_a_unit_that_only_rounding_varies_is_not_rescaled():
    layer = nn.Linear(1, 8).double()
    counts = torch.arange(1, 51).double()[:, None]
    almost_ones = counts * (1 / counts)
    assert len(almost_ones.unique()) > 1
    draw_weights(layer, lambda: layer(almost_ones), seed=0)
    assert layer.weight.abs().max() < 10


def test_a_draw_changes_a_learnable_eps_and_keeps_buffers_and_frozen_parameters(graphs):
    module = float64_copy(zoo.Sound(2))
    module.eps = nn.Parameter(torch.zeros(()))
    module.frozen = nn.Parameter(torch.zeros(()), requires_grad=False)
    module.register_buffer("kept", torch.zeros(()))
    draw(module, graphs, seed=0)
    assert (module.eps.item() > 0, module.frozen.item(), module.kept.item()) == (True, 0, 0)


def test_the_noise_floor_is_never_below_one_rounding_error():
    assert Measurement(np.array([[4.0], [2.0]]), np.zeros(2)).noise == 4 * np.finfo(float).eps


def test_only_a_gap_far_above_the_noise_is_a_split():
    noise = 1e-14
    gaps = [0, noise, noise * SPLIT_MARGIN / 2, noise * SPLIT_MARGIN * 2]
    measured = Measurement(np.array([[1.0, 1 + gap] for gap in gaps]), np.full(4, noise))
    assert measured.splits(0, [1, 2, 3]).tolist() == [False, False, True]
    assert measured.classes().tolist() == [0, 0, 0, 1]


def test_a_model_that_is_not_invariant_cannot_hide_behind_its_noise(graphs):
    module = float64_copy(zoo.LeaksNodeIndex(2))
    measured = measure_nodes(lambda b: module(b.x, b.edge_index, b.batch), graphs, 2)
    assert not measured.invariant
    with pytest.raises(MeasurementError, match="not invariant"):
        measured.classes()


def test_nan_is_a_failure_and_never_a_tie(graphs):
    with pytest.raises(MeasurementError, match="NaN"):
        measure_nodes(lambda batch: batch.x * torch.nan, graphs, 2)


def test_a_module_that_kept_a_tensor_from_training_can_be_copied():
    module = nn.Linear(2, 2)
    module.last_output = module(torch.ones(1, 2))
    copy = float64_copy(module)
    assert copy.last_output.dtype == copy.weight.dtype == torch.float64
    assert module.last_output.dtype == module.weight.dtype == torch.float32


def test_isolation_restores_all_global_state_after_an_error():
    def states():
        numbers = np.random.get_state()[1].tolist()  # noqa: NPY002
        return random.getstate(), numbers, torch.get_rng_state().tolist(), torch.get_default_dtype()

    before = states()
    with pytest.raises(ZeroDivisionError), isolated(1):
        _ = random.random() * torch.rand(()).item() / 0
    assert states() == before


def test_a_model_that_seeds_torch_does_not_seed_the_gpus(monkeypatch):
    seeds = []
    monkeypatch.setattr(torch.cuda, "manual_seed_all", seeds.append)
    with isolated(1):
        torch.manual_seed(2)
    torch.manual_seed(3)
    assert seeds == [3]


def test_later_draws_may_find_nothing_left_tied():
    trees = Examples.of(nx.nonisomorphic_trees(11))
    with opened(lambda width: zoo.Sound(width, rounds=6)) as subject:
        evidence = Evidence(subject, trees, subject.draws(4))
    assert len(evidence.full_measurements) < len(evidence.measurements)
    assert len(set(evidence.classes)) == len(trees) == 235
