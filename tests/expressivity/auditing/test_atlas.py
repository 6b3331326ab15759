"""The atlas's page: each row against PyG alone, and some against a new audit."""

import inspect
from itertools import permutations
from pathlib import Path

import networkx as nx
import pytest
import torch

from expressivity.auditing.atlas import COLUMNS, ENTRIES, LEFT_OUT, Row, markdown
from expressivity.auditing.procedure import audit_verdict
from tests.expressivity.auditing.reading import marked, prove

pyg = pytest.importorskip("torch_geometric.nn")

PAGE = (Path(__file__).parents[3] / "docs" / "atlas.md").read_text(encoding="utf-8")
ROWS = {
    cells[0]: dict(zip(COLUMNS, cells, strict=True))
    for line in PAGE.splitlines()
    if len(cells := line[2:-2].split(" | ")) == len(COLUMNS) and cells[0] in ENTRIES
}


def layers(verdict):
    return [name for name, row in ROWS.items() if row["verdict"] == verdict and row["class"] != "-"]


def graph(shape, labels=""):
    return tuple(map(int, labels or "0" * len(shape))), tuple(shape.edges)


SQUARE, PATH, NODE = nx.cycle_graph(4), nx.path_graph(3), nx.empty_graph(1)
PAIRS = {
    "node A vs node B": (graph(NODE, "0"), graph(NODE, "1")),
    "2 x node vs edge": (graph(nx.empty_graph(2)), graph(nx.path_graph(2))),
    "path of 3 vs triangle": (graph(PATH), graph(nx.cycle_graph(3))),
    "path A-B-A vs path B-A-B": (graph(PATH, "010"), graph(PATH, "101")),
    "2 x edge vs cycle of 4": (graph(nx.Graph([(0, 1), (2, 3)])), graph(SQUARE)),
    "cycle A-A-B-B vs cycle A-B-A-B": (graph(SQUARE, "0011"), graph(SQUARE, "0101")),
    "4-regular graph of 6 nodes and 12 edges vs graph of 6 nodes and 13 edges": (
        graph(nx.complete_multipartite_graph(2, 2, 2)),
        graph(nx.complete_multipartite_graph(2, 2, 1, 1)),
    ),
}


def models(layer):
    """PyG's own initial weights, moved a little, since some of them start at zero."""
    for seed in range(3):
        torch.manual_seed(seed)
        model = ENTRIES[layer](3).double().eval().requires_grad_(False)
        for weight in model.parameters():
            weight += 0.1 * torch.rand_like(weight)
        yield model


def output(model, labels, edges):
    return node_rows(model, labels, [*edges, *(edge[::-1] for edge in edges)]).sum(dim=0)


def node_rows(model, labels, arcs):
    """Called by hand, with none of the audit's code."""
    x, size = torch.eye(3).double()[list(labels)], len(labels)
    arcs = torch.tensor(arcs).long().reshape(-1, 2).T
    adj = x.new_zeros(size, size).index_put(tuple(arcs), x.new_ones(()))
    offered = {
        "edge_index": arcs,
        "batch": torch.zeros(size).long(),
        "edge_attr": torch.eye(2).double()[[0] * arcs.shape[1]],
        "adj": adj[None],
        "mask": torch.ones(1, size).bool(),
    }
    _, *names = inspect.signature(model.forward).parameters
    return model(x[None] if "adj" in names else x, *map(offered.get, names)).reshape(size, -1)


def gap(model, first, second):
    return (output(model, *first) - output(model, *second)).abs().max()


def test_no_convolution_or_aggregation_of_pyg_is_left_unmentioned():
    classes = {
        kind.__name__
        for _, kind in inspect.getmembers(pyg, inspect.isclass)
        if {"conv", "aggr"} & set(kind.__module__.split(".")) or kind.__name__.endswith("Conv")
    }
    audited = {Row(name).kind for name in ENTRIES} - {None}
    left_out = {kind for kinds in LEFT_OUT.values() for kind in kinds}
    assert not audited & left_out
    assert audited | left_out == classes - {"MessagePassing", "Aggregation"}
    assert list(ROWS) == list(ENTRIES)
    assert markdown([], LEFT_OUT).partition("\n\n")[2] in PAGE


@pytest.mark.slow
def test_each_weaker_layer_ties_its_witness():
    for layer in layers("weaker"):
        pair = PAIRS[ROWS[layer]["smallest witness"]]
        assert max(gap(model, *pair) for model in models(layer)) < 1e-11, layer


@pytest.mark.slow
def test_each_matching_layer_splits_the_witnesses_of_all_the_others():
    for layer in layers("matches"):
        drawn = list(models(layer))
        for name, pair in PAIRS.items():
            assert max(gap(model, *pair) for model in drawn) > 1e-7, (layer, name)


@pytest.mark.slow
def test_each_layer_that_is_weaker_only_on_digraphs_hears_its_arcs_one_way():
    inward = [(0, 1), (1, 2), (2, 0)], [(0, 1), (1, 0), (0, 2)]
    outward = [[arc[::-1] for arc in arcs] for arcs in inward]

    def splits(model, pair):
        first, second = (node_rows(model, (0, 0, 0), arcs).sum(dim=0) for arcs in pair)
        return (first - second).abs().max() > 1e-9

    for layer in layers("matches"):
        both = any(splits(model, inward) and splits(model, outward) for model in models(layer))
        assert both == (ROWS[layer]["directed"] == "matches"), layer


def test_each_layer_that_is_not_invariant_shows_it_on_a_star():
    labels, edges = graph(nx.star_graph(3), "0012")
    for layer in layers("not-invariant"):
        model = next(models(layer))
        if "in a batch with" in ROWS[layer]["smallest witness"]:
            twice = labels * 2, edges + tuple((u + 4, v + 4) for u, v in edges)
            change = output(model, *twice) - 2 * output(model, labels, edges)
            assert change.abs().max() > 1e-7, layer
            continue
        orders = ((labels, order) for order in permutations(edges))
        assert max(gap(model, (labels, edges), order) for order in orders) > 1e-7, layer


@pytest.mark.slow
def test_the_ties_that_the_page_calls_proved_are_proved():
    for layer in layers("weaker"):
        pair = []
        for labels, edges in PAIRS[ROWS[layer]["smallest witness"]]:
            shape = nx.compose(nx.empty_graph(len(labels)), nx.Graph(list(edges)))
            pair.append(marked(shape, *(node for node in shape if labels[node])))
        proof = prove(ENTRIES[layer], pair)
        assert proof.proved == (ROWS[layer]["proved"] == "yes"), (layer, proof)


@pytest.mark.slow
def test_the_atlas_command(cli, tmp_path):
    outcome = cli("atlas", "--layer", "sage-max", "--out", tmp_path / "atlas.md", "--json")
    (layer,) = outcome.json["layers"]
    assert (layer["model"], layer["verdict"], layer["rule"]) == ("sage-max", "weaker", "max")
    assert (layer["class"], layer["missed"]["proved"]) == ("SAGEConv", True)
    assert all(line in PAGE for line in (tmp_path / "atlas.md").read_text().splitlines())
    exec(layer["missed"]["code"], {})
    assert cli("atlas", "--layer", "sage").status == 2
    assert cli("atlas", "--out", tmp_path).status == 2


@pytest.mark.slow
@pytest.mark.parametrize("layer", ["dense-gcn", "link-difference"])
def test_the_page_holds_what_the_command_writes(cli, tmp_path, layer):
    """Only a few, since the whole atlas takes minutes."""
    assert cli("atlas", "--layer", layer, "--out", tmp_path / "atlas.md").status == 0
    assert all(line in PAGE for line in (tmp_path / "atlas.md").read_text().splitlines())


@pytest.mark.slow
@pytest.mark.parametrize("layer", ["aggr-equilibrium", "aggr-lcm"])
def test_the_page_has_the_smallest_case_of_a_layer_that_is_not_invariant(layer):
    cells = dict(zip(COLUMNS, Row(layer, audit_verdict(ENTRIES[layer])).cells, strict=True))
    assert cells["smallest witness"] == ROWS[layer]["smallest witness"]
