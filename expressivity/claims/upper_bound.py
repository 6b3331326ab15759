"""Section 4: no message-passing network passes 1-WL, and an injective one reaches it."""

import networkx as nx
import numpy as np
import torch
from scipy.linalg import block_diag

import wl
from expressivity import strategies
from expressivity.claims.cases import close_pairs, gap_pairs, tied_pairs
from expressivity.claims.conditions import premise, require
from expressivity.claims.definition import Claim, for_all
from expressivity.claims.laboratory import (
    FEATURES,
    ROUNDS,
    Laboratory,
    encoded,
    models_of,
    same_partition,
)
from expressivity.claims.rules import is_real_tie, own_rule_checks, require_own_rules
from expressivity.probing.batches import one_hot_batch
from expressivity.probing.noise import Measurement
from expressivity.strategies.graphs import GraphPair, differ_in_shape, named_pair
from wl.refinement import RULES

_LATE_PAIRS = strategies.late_pairs(min_round=3, max_round=ROUNDS, labels=2)


def _require_all_bounded(lab: Laboratory, pair: GraphPair) -> None:
    colours = lab.colours(pair)
    for model in models_of(*RULES):
        lab.require_bounded(model, pair, colours)


@for_all(strategies.isomorphic_copies(), "every model ties a graph with a renumbered copy")
def _copies_are_tied(lab: Laboratory, pair: GraphPair) -> None:
    premise(not nx.utils.graphs_equal(*pair))
    _require_all_bounded(lab, pair)


@for_all(tied_pairs("1-wl"), "every model ties non-isomorphic graphs that 1-WL ties")
def _ties_stay_tied(lab: Laboratory, pair: GraphPair) -> None:
    premise(is_real_tie(lab, pair, "1-wl"))
    _require_all_bounded(lab, pair)


@for_all(_LATE_PAIRS, "no model splits two nodes in an earlier layer than 1-WL does")
def _no_earlier(lab: Laboratory, pair: GraphPair) -> None:
    premise(lab.first_split(pair) not in (None, 0, 1, 2))
    _require_all_bounded(lab, pair)


LEMMA_2 = Claim(
    "lemma-2",
    "Whatever graphs a message-passing network separates, 1-WL separates.",
    [_copies_are_tied, _ties_stay_tied, _no_earlier],
)


@for_all(_LATE_PAIRS, "gin-eps splits a pair that differs late in the very layer that 1-WL does")
def _no_later(lab: Laboratory, pair: GraphPair) -> None:
    premise(lab.first_split(pair) not in (None, 0, 1, 2))
    require_own_rules(lab, pair, "1-wl")


@for_all(gap_pairs(), "gin-eps, at eps = sqrt 2 - 1, splits labelled pairs that eps = 0 ties")
def _eps_matters(lab: Laboratory, pair: GraphPair) -> None:
    premise(lab.first_split(pair, "sum-merged") is None and lab.first_split(pair) is not None)
    require_own_rules(lab, pair, "1-wl")


THEOREM_3 = Claim(
    "theorem-3",
    "With injective aggregation and readout, a network separates all that 1-WL does.",
    [*own_rule_checks("1-wl"), _no_later, _eps_matters],
)


def _require_regular_tie(lab: Laboratory, pair: GraphPair) -> None:
    degrees = {degree for graph in pair for _, degree in graph.degree}
    premise(len(degrees) == 1 and len(pair[0]) == len(pair[1]) and differ_in_shape(pair))
    require(lab.refine(encoded(pair)).num_colors() == 1, "1-WL ends with more than one colour")
    _require_all_bounded(lab, pair)


REGULAR_GRAPHS = Claim(
    "regular-graphs",
    "Unlabelled regular graphs of one size and degree defeat 1-WL and every such network.",
    [
        for_all(
            [named_pair("c6-triangles"), named_pair("k33-prism")],
            "C6 is tied with two triangles, and K3,3 with the prism",
        )(_require_regular_tie),
        for_all(strategies.regular_pairs(), "non-isomorphic regular graphs are tied")(
            _require_regular_tie
        ),
    ],
)


@for_all(
    close_pairs(),
    "one-hot colours pool to the kernel's counts, and GIN's readout is linear in them",
)
def _readout_is_the_kernel(lab: Laboratory, pair: GraphPair) -> None:
    premise(lab.first_split(pair) not in (None, 0))
    network, batch = lab.network("gin-eps"), one_hot_batch(encoded(pair), FEATURES)
    colours = lab.colours(pair)[: ROUNDS + 1]
    one_hot = np.hstack([np.eye(layer.max() + 1)[layer] for layer in colours])
    membership = torch.stack([torch.arange(len(one_hot)), batch.batch])
    features = network.pool(torch.from_numpy(one_hot), membership, torch.empty(2, 0)).numpy()
    kernel = wl.SubtreeKernel(rounds=ROUNDS).fit_transform(encoded(pair))
    require(np.array_equal(features @ features.T, kernel), "the Gram matrices differ")

    with torch.no_grad():
        states = network.node_states(batch.x, batch.edge_index)
        readout = network.embed(batch.x, batch.edge_index, batch.batch).numpy()
    state_of_colour = block_diag(
        *(
            rows.numpy()[np.unique(layer, return_index=True)[1]]
            for rows, layer in zip(states, colours, strict=True)
        )
    )
    both = Measurement(np.vstack([readout, features @ state_of_colour]), np.zeros(4))
    require(not both.splits([0, 1], [2, 3]).any(), "the readout is not counts times states")


READOUT_KERNEL = Claim(
    "readout-kernel",
    "Summing the states of every layer generalises the WL subtree kernel.",
    [_readout_is_the_kernel],
)


def _require_gap(lab: Laboratory, pair: GraphPair) -> None:
    require(lab.first_split(pair) == 1, "1-WL does not first split them in round 1")
    require(lab.first_split(pair, "sum-merged") is None, "sum-merged splits them")
    require_own_rules(lab, pair, "sum-merged", "1-wl")


@for_all([named_pair("gin-0-gap")], "gin-0 ties the squares AABB and ABAB at every depth")
def _the_squares(lab: Laboratory, pair: GraphPair) -> None:
    _require_gap(lab, pair)
    colours = lab.colours(pair, "sum-merged")
    # A round depends only on the one before, so from here the tied rounds repeat for ever.
    require(same_partition(colours[0], colours[2]), "round 2 does not repeat round 0")


GIN_0_GAP = Claim(
    "gin-0-gap",
    "Not in the paper: on labelled graphs, eps = 0 is strictly weaker than 1-WL.",
    [
        _the_squares,
        for_all(gap_pairs(), "gin-0 ties graphs built on those squares")(_require_gap),
    ],
)
