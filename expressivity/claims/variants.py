"""Section 5's remarks on weaker networks, and the two aggregators that it leaves open."""

import networkx as nx
import numpy as np
from hypothesis import strategies as st

import gnn
from expressivity import strategies
from expressivity.claims.cases import star
from expressivity.claims.conditions import premise, require
from expressivity.claims.definition import Claim, for_all
from expressivity.claims.laboratory import (
    FEATURES,
    ROUNDS,
    Laboratory,
    encoded,
    measure_nodes,
    models_of,
    same_partition,
)
from expressivity.claims.rules import own_rule_checks, require_own_rules
from expressivity.strategies.graphs import GraphPair, relabelled
from wl.refinement import RULES


@for_all(
    strategies.labelled_graphs(min_nodes=3, labels=1),
    "mean and max models give nodes of different degrees one state, isolated nodes apart",
)
def _all_nodes_alike(lab: Laboratory, graph: nx.Graph) -> None:
    degrees = np.array([degree for _, degree in graph.degree])
    premise(len(set(degrees) - {0}) > 1)
    alike = np.zeros_like(degrees)
    for name, rule in RULES.items():
        if rule.pooling != "sum":
            layer = alike if rule.merged else np.sign(degrees)
            for model in models_of(name):
                lab.require_matches(model, [graph], [alike, *[layer] * ROUNDS, alike[:1]])


UNLABELLED_COLLAPSE = Claim(
    "unlabelled-collapse",
    "With one constant feature, mean and max networks give all nodes one state.",
    [_all_nodes_alike],
)


def _with_degrees(graph: nx.Graph) -> nx.Graph:
    return relabelled(graph, (degree for _, degree in graph.degree))


def _from_edges(edges: str) -> nx.Graph:
    return _with_degrees(nx.from_edgelist(edges.split()))


_UNLABELLED = strategies.labelled_graphs(min_nodes=5, max_nodes=FEATURES, labels=1)


@for_all(
    strategies.near_misses(_UNLABELLED.map(_with_degrees), edit="edge-swap"),
    "given degrees, mean with the centre apart ties just what 1-WL ties, and so does attention",
)
def _mean_recovers(lab: Laboratory, pair: GraphPair) -> None:
    premise(lab.first_split(pair) not in (None, 0))
    colours = lab.colours(pair)
    require(all(map(same_partition, lab.colours(pair, "mean"), colours)), "mean is not 1-WL")
    for model in models_of("mean"):
        lab.require_matches(model, pair, colours)


@for_all(
    [(_from_edges("03 04 06 14 15 16 25 26 35"), _from_edges("03 05 06 14 15 24 25 36 46"))],
    "given degrees, max still ties a pair that 1-WL splits",
)
def _max_does_not(lab: Laboratory, pair: GraphPair) -> None:
    require(lab.first_split(pair) is not None, "1-WL ties them")
    require(lab.first_split(pair, "max") is None, "max splits them")
    require_own_rules(lab, pair, "max")


@for_all(
    [_from_edges("01 02 03 14 15")],
    "given degrees, mean with the centre pooled in ties a double star's hubs with its leaves",
)
def _merged_mean_does_not(lab: Laboratory, graph: nx.Graph) -> None:
    require(np.ptp(lab.colours([graph])[1]), "1-WL ties them")
    require(not np.ptp(lab.colours([graph], "mean-merged")[1]), "mean-merged splits them")
    require_own_rules(lab, [graph], "mean-merged")


DEGREE_RECOVERS_SUM = Claim(
    "degree-recovers-sum",
    "Given degrees as features, mean with the centre apart recovers the sum; max does not.",
    [_mean_recovers, _max_does_not, _merged_mean_does_not],
)


ATTENTION = Claim(
    "attention",
    "Softmax attention sees the centre and the distribution of its neighbours, and no more.",
    own_rule_checks("mean"),
)


@for_all(
    st.lists(st.integers(0, 3), min_size=2, max_size=6),
    "sorting a node's neighbours changes its state under lstm, and not under attention",
)
def _order_matters(lab: Laboratory, neighbours: list[int]) -> None:
    premise(neighbours != sorted(neighbours))
    stars = encoded([star(neighbours), star(sorted(neighbours))])

    def splits_centres(network: gnn.GraphNetwork) -> bool:
        # No shuffles: they would count the very effect in question as noise.
        states = measure_nodes(
            lambda batch: network.node_states(batch.x, batch.edge_index)[1],
            stars,
            FEATURES,
            shuffles=0,
        )
        return bool(states.splits(0, stars.node_offsets[1]))

    require(not splits_centres(lab.network("attention")), "rounding alone looks like a split")
    require(splits_centres(lab.network("lstm")), "lstm ties the two orders")


LSTM = Claim("lstm", "An LSTM aggregator is not permutation invariant.", [_order_matters])
