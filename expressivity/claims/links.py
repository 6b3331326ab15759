"""Links and directed graphs: the blind spots of the usual decoders and layers."""

import itertools
from collections import Counter

import networkx as nx
import numpy as np
import torch
from hypothesis import strategies as st
from numpy.typing import NDArray
from torch import Tensor

from expressivity import strategies
from expressivity.claims.conditions import premise, require
from expressivity.claims.definition import Claim, for_all
from expressivity.claims.laboratory import (
    FEATURES,
    ROUNDS,
    Laboratory,
    encoded,
    same_partition,
    split_rows,
    together,
)
from expressivity.probing.batches import evaluate
from expressivity.probing.examples import Examples, Ints
from expressivity.probing.isolation import isolated
from expressivity.probing.noise import measure
from expressivity.strategies.graphs import GraphPair, relabelled
from gnn.data.batch import GraphBatch

Relation = NDArray[np.bool_]  # [L, L]

_ENCODERS = ("gin-eps", "gine", "gcn")
_HIDDEN = 16


def _twice(graph: nx.Graph) -> nx.Graph:
    return nx.disjoint_union(graph, graph)


# In either kind, 1-WL gives one colour to nodes that lie differently.
_SYMMETRIC = st.one_of(
    strategies.connected_graphs(min_nodes=3, max_nodes=4, labels=2).map(_twice),
    strategies.lifts(
        strategies.connected_graphs(max_nodes=4, labels=2, min_cycles=1), max_degree=2
    ).map(nx.disjoint_union_all),
)


def _links(graph: nx.Graph) -> Ints:
    """[L, 2]: every two nodes in both orders, whether or not an edge joins them."""
    return np.array([*itertools.permutations(graph, 2)])


def _common(graph: nx.Graph) -> Ints:
    return np.array([len({*graph[u]} & {*graph[v]}) for u, v in _links(graph)])


def _tied_by(lab: Laboratory, test: str, graph: nx.Graph, rounds: int = ROUNDS) -> Relation:
    return together(lab.link_tests[test].classes(encoded([graph]), _links(graph), rounds))


def _miscounted(lab: Laboratory, graph: nx.Graph) -> Ints:
    """[2, 2]: two links that endpoints ties, and whose counts differ. Each case must have them."""
    found = np.argwhere(_tied_by(lab, "endpoints", graph) & ~together(_common(graph)))
    premise(len(found))
    return np.asarray(_links(graph)[found[0]])


def _marked(graph: nx.Graph, link: Ints) -> nx.Graph:
    return relabelled(graph, [x + FEATURES // 2 * (v in link) for v, x in graph.nodes("label")])


def _split_by_a_decoder(lab: Laboratory, model: str, graph: nx.Graph) -> Relation:
    """Whether the scores of two links are further apart than rounding can put them."""
    network = lab.network(model)
    with isolated(lab.seed):
        decoder = lab.decoder(FEATURES + ROUNDS * network.hidden, _HIDDEN, _HIDDEN).double()

    def scores(batch: GraphBatch, at: Tensor | None) -> Tensor:
        states = torch.cat(network.node_states(**vars(batch)), dim=1)
        rows: Tensor = decoder(states, at, batch.edge_index)
        return rows

    links, widths = Examples(encoded([graph]), _links(graph)), (FEATURES, network.edge_features)
    measured = measure(lambda each: evaluate(scores, each, *widths), links, 1)
    return split_rows(f"a decoder on {model}", measured, measured.vectors)


def _require_none(wrong: Relation, graph: nx.Graph, message: str) -> None:
    for (u, v), (x, y) in _links(graph)[np.argwhere(wrong)[:1]]:
        raise AssertionError(f"{message} the links {u}-{v} and {x}-{y}")


@for_all(
    _SYMMETRIC,
    f"{', '.join(_ENCODERS)}: the decoder of predict_links gives one score to links that endpoints "
    "ties, even with different common neighbours",
)
def _decoders_are_bounded(lab: Laboratory, graph: nx.Graph) -> None:
    _miscounted(lab, graph)
    tied = _tied_by(lab, "endpoints", graph)
    for model in _ENCODERS:
        split = _split_by_a_decoder(lab, model, graph)
        _require_none(split & tied, graph, f"a decoder on {model} splits")


LINK_DECODERS = Claim(
    "link-decoders",
    "Not in the paper: a symmetric decoder of two nodes' rows is bounded by the test endpoints.",
    [_decoders_are_bounded],
)


def _after_one_round(graph: nx.Graph) -> frozenset[object]:
    """The histogram of 1-WL, with no use of `wl`."""
    labels = graph.nodes("label")
    signatures = ((labels[v], *sorted(labels[u] for u in graph[v])) for v in graph)
    return frozenset(Counter(signatures).items())


@for_all(_SYMMETRIC, "links that one round of marked ties have equally many common neighbours")
def _marked_counts(lab: Laboratory, graph: nx.Graph) -> None:
    _miscounted(lab, graph)
    tied = _tied_by(lab, "marked", graph, 1)
    _require_none(tied & ~together(_common(graph)), graph, "marked ties")
    # A test that tied nothing would pass so far.
    by_hand = np.array([_after_one_round(_marked(graph, link)) for link in _links(graph)], object)
    _require_none(together(by_hand) & ~tied, graph, "marked splits")


@for_all(
    _SYMMETRIC,
    "gin-eps, with both ends marked, splits links that endpoints ties and whose counts differ",
)
def _marked_networks_count(lab: Laboratory, graph: nx.Graph) -> None:
    pair = [_marked(graph, link) for link in _miscounted(lab, graph)]
    colours = lab.colours(pair)
    require(np.ptp(colours[-1]), "1-wl ties the two marked graphs")
    lab.require_matches("gin-eps", pair, colours)


MARKING = Claim(
    "marking",
    "Not in the paper: marking both ends of a link lets 1-WL count their common neighbours.",
    [_marked_counts, _marked_networks_count],
)


def _oriented(graph: nx.Graph, ways: list[int]) -> nx.DiGraph:
    """Each edge keeps its arc one way, the other way, or both."""
    digraph = nx.DiGraph(graph)
    dropped = zip(graph.edges, itertools.cycle(ways))
    digraph.remove_edges_from(edge[::way] for edge, way in dropped if way)
    return digraph


_DIGRAPHS = st.builds(
    _oriented,
    strategies.connected_graphs(min_nodes=3, labels=2),
    st.lists(st.sampled_from([1, -1, 0]), min_size=1, max_size=8),
)
_CYCLE_AND_TAIL = tuple(
    relabelled(nx.DiGraph(arcs), [0] * 3)
    for arcs in ([(0, 1), (1, 2), (2, 0)], [(0, 1), (1, 0), (0, 2)])
)


@for_all(
    _DIGRAPHS,
    "hearing both ways splits all that hearing arcs in does, and more; gin-eps hears only arcs in",
)
def _layers_hear_arcs_in(lab: Laboratory, graph: nx.DiGraph) -> None:
    inward, both = lab.colours([graph], incoming_only=True), lab.colours([graph])
    for coarse, fine in zip(inward, both, strict=True):
        refines = same_partition(fine, zip(fine, coarse, strict=True))
        require(refines, "hearing both ways ties what hearing arcs in splits")
    premise(not all(map(same_partition, inward, both)))
    lab.require_matches("gin-eps", [graph], inward)


@for_all([_CYCLE_AND_TAIL], "only hearing both ways splits the 3-cycle from a 2-cycle with a tail")
def _strictly(lab: Laboratory, pair: GraphPair) -> None:
    inward = lab.colours(pair, incoming_only=True)
    require(not np.ptp(inward[-1]), "hearing arcs in splits them")
    require(lab.first_split(pair) == 1, "hearing both ways does not split them in round 1")
    lab.require_bounded("gin-eps", pair, inward)


ARCS_IN = Claim(
    "arcs-in",
    "Not in the paper: hearing only a node's arcs in is strictly weaker than hearing both ways.",
    [_strictly, _layers_hear_arcs_in],
)
