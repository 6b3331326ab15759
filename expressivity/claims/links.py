"""Links and directed graphs: the blind spots of the usual decoders and layers."""

import itertools

import networkx as nx
import numpy as np
import torch
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from torch import Tensor

from expressivity import strategies
from expressivity.claims.conditions import premise, require
from expressivity.claims.definition import Claim, for_all
from expressivity.claims.laboratory import (
    FEATURES,
    ROUNDS,
    Laboratory,
    Partitions,
    encoded,
    same_partition,
)
from expressivity.probing.batches import evaluate
from expressivity.probing.examples import Examples, Ints
from expressivity.probing.isolation import isolated
from expressivity.probing.noise import SPLIT_MARGIN, measure
from expressivity.strategies.graphs import GraphPair, relabelled
from gnn.data.batch import GraphBatch
from wl.links import are_edges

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


def _non_edges(graph: nx.Graph) -> Ints:
    """[L, 2], each in both orders."""
    links = np.array([*itertools.permutations(range(len(graph)), 2)]).reshape(-1, 2)
    return links[~are_edges(encoded([graph]), links)]


def _common(graph: nx.Graph, links: Ints) -> Ints:
    adjacency = nx.to_numpy_array(graph, dtype=np.int64)
    return np.asarray((adjacency @ adjacency)[links[:, 0], links[:, 1]])


def _split_by_a_decoder(lab: Laboratory, model: str, links: Examples) -> Ints:
    """[L, L]: whether the scores of two links are further apart than rounding can put them."""
    network = lab.network(model)
    with isolated(lab.seed):
        decoder = lab.decoder(FEATURES + ROUNDS * network.hidden, _HIDDEN, _HIDDEN).double()

    def scores(batch: GraphBatch, at: Tensor | None) -> Tensor:
        states = torch.cat(network.node_states(**vars(batch)), dim=1)
        rows: Tensor = decoder(states, at, batch.edge_index)
        return rows

    widths = FEATURES, network.edge_features
    measured = measure(lambda each: evaluate(scores, each, *widths), links, 1)
    gaps = cdist(measured.vectors, measured.vectors, "chebyshev")
    return np.asarray(gaps > SPLIT_MARGIN * measured.noise)


def _require_none(wrong: Ints, links: Ints, message: str) -> None:
    for first, second in np.argwhere(wrong)[:1]:
        one, other = ("-".join(map(str, links[each])) for each in (first, second))
        raise AssertionError(f"{message} the links {one} and {other}")


@for_all(
    _SYMMETRIC,
    f"{', '.join(_ENCODERS)}: the decoder of predict_links gives one score to links that endpoints "
    "ties, even with different common neighbours",
)
def _decoders_are_bounded(lab: Laboratory, graph: nx.Graph) -> None:
    graphs, links = encoded([graph]), _non_edges(graph)
    classes = lab.link_tests["endpoints"].classes(graphs, links, ROUNDS)
    premise(not same_partition(classes, zip(classes, _common(graph, links), strict=True)))
    for model in _ENCODERS:
        split = _split_by_a_decoder(lab, model, Examples(graphs, links))
        _require_none(split & (classes[:, None] == classes), links, f"a decoder on {model} splits")


LINK_DECODERS = Claim(
    "link-decoders",
    "Not in the paper: a symmetric decoder of two nodes' rows is bounded by the test endpoints.",
    [_decoders_are_bounded],
)


@for_all(_SYMMETRIC, "links that one round of marked ties have equally many common neighbours")
def _marked_counts(lab: Laboratory, graph: nx.Graph) -> None:
    graphs, links = encoded([graph]), _non_edges(graph)
    counts, tied = _common(graph, links), lab.link_tests["endpoints"].classes(graphs, links)
    premise(not same_partition(tied, zip(tied, counts, strict=True)))
    classes = lab.link_tests["marked"].classes(graphs, links, 1)
    _require_none((classes[:, None] == classes) & (counts[:, None] != counts), links, "marked ties")


@for_all(
    _SYMMETRIC,
    "gin-eps, with both ends marked, splits links that endpoints ties and whose counts differ",
)
def _marked_networks_count(lab: Laboratory, graph: nx.Graph) -> None:
    links = _non_edges(graph)
    counts, tied = (
        _common(graph, links),
        lab.link_tests["endpoints"].classes(encoded([graph]), links),
    )
    differing = np.argwhere((tied[:, None] == tied) & (counts[:, None] != counts))
    premise(len(differing))
    pair = [
        relabelled(
            graph, [label + FEATURES // 2 * (v in link) for v, label in graph.nodes("label")]
        )
        for link in links[differing[0]].tolist()
    ]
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


def _heard_in(lab: Laboratory, graphs: list[nx.DiGraph]) -> Partitions:
    refinement = lab.refine(encoded(graphs), ROUNDS, "1-wl", incoming_only=True)
    return [*map(refinement.colors, range(ROUNDS + 1)), refinement.classes(ROUNDS)]


@for_all(
    _DIGRAPHS,
    "hearing both ways splits all that hearing arcs in does, and more; gin-eps hears only arcs in",
)
def _layers_hear_arcs_in(lab: Laboratory, graph: nx.DiGraph) -> None:
    inward, both = _heard_in(lab, [graph]), lab.colours([graph])
    for coarse, fine in zip(inward, both, strict=True):
        refines = same_partition(fine, zip(fine, coarse, strict=True))
        require(refines, "hearing both ways ties what hearing arcs in splits")
    premise(not all(map(same_partition, inward, both)))
    lab.require_matches("gin-eps", [graph], inward)


@for_all([_CYCLE_AND_TAIL], "only hearing both ways splits the 3-cycle from a 2-cycle with a tail")
def _strictly(lab: Laboratory, pair: GraphPair) -> None:
    inward = _heard_in(lab, list(pair))
    require(not np.ptp(inward[-1]), "hearing arcs in splits them")
    require(lab.first_split(pair) == 1, "hearing both ways does not split them in round 1")
    lab.require_bounded("gin-eps", pair, inward)


ARCS_IN = Claim(
    "arcs-in",
    "Not in the paper: hearing only a node's arcs in is strictly weaker than hearing both ways.",
    [_strictly, _layers_hear_arcs_in],
)
