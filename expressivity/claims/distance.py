"""The tree mover's distance (Chuang and Jegelka, 2022) against 1-WL, and against GIN."""

import copy
from collections.abc import Sequence

import networkx as nx
import numpy as np
import torch
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from torch import Tensor, nn

import gnn
import wl
from expressivity import strategies
from expressivity.claims.cases import close_pairs, tied_pairs
from expressivity.claims.conditions import premise, require
from expressivity.claims.definition import Claim, for_all
from expressivity.claims.laboratory import FEATURES, ROUNDS, Laboratory, encoded
from expressivity.claims.rules import is_real_tie
from expressivity.strategies.graphs import GraphPair, relabelled
from wl.distance.metric import round_weights
from wl.graphs import altered

Reals = NDArray[np.float64]

_ONE_HOT = np.eye(FEATURES)
_ROUNDING = 1e-9


def _distance(pair: GraphPair, rounds: int, vectors: Reals = _ONE_HOT) -> float:
    """With `vectors[label]` on each node, and worked out node by node.

    `wl.distances` shares work between nodes of one colour, so it assumes a half of what is checked.
    """
    graphs = encoded(pair)
    x, weights = vectors[graphs.node_labels], round_weights("pascal", rounds)
    neighbours = np.split(graphs.indices, graphs.indptr[1:])  # the last is the blank's: none
    costs = own = cdist(*[np.pad(x, ((0, 1), (0, 0)))] * 2)
    ours, theirs = np.split(np.arange(graphs.num_nodes), graphs.sizes[:1])
    for weight in weights:
        below, costs = costs, own.copy()
        for u in (*ours, -1):
            for v in (*theirs, -1):
                costs[u, v] += weight * _matched(below, neighbours[u], neighbours[v])
    distance = _matched(costs, ours, theirs)
    fast = wl.distances(altered(graphs, node_attributes=x), None, rounds, features="attributes")
    require(np.isclose(fast[0, 1], distance, _ROUNDING, 0), "wl.distances gives another number")
    return distance


def _matched(costs: Reals, ours: NDArray[np.integer], theirs: NDArray[np.integer]) -> float:
    rows, columns = np.full((2, max(len(ours), len(theirs))), -1)
    rows[: len(ours)], columns[: len(theirs)] = ours, theirs
    square = costs[rows[:, None], columns]
    return float(square[linear_sum_assignment(square)].sum())


def _unlabelled(*graphs: nx.Graph) -> GraphPair:
    first, second = (relabelled(graph, [0] * len(graph)) for graph in graphs)
    return first, second


_ONE_NODE_AND_TWO = _unlabelled(nx.empty_graph(1), nx.empty_graph(2))


@for_all(tied_pairs("1-wl"), "non-isomorphic graphs that 1-WL ties are at distance 0")
def _ties_are_at_zero(lab: Laboratory, pair: GraphPair) -> None:
    premise(is_real_tie(lab, pair, "1-wl"))
    require(_distance(pair, 2) == 0, "they are apart")


@for_all(
    close_pairs() | strategies.near_misses(strategies.connected_graphs(min_nodes=4)),
    "on real-valued features it leaves 0 in the very round where 1-WL splits a pair",
)
def _splits_are_apart(lab: Laboratory, pair: GraphPair) -> None:
    premise((split := lab.first_split(pair)) != 0 and not nx.utils.graphs_equal(*pair))
    vectors = np.random.default_rng(lab.seed).normal(size=(FEATURES, 2))
    tied = split - 1 if split else ROUNDS
    require(_distance(pair, tied, vectors) == 0, f"they are apart in round {tied}, where 1-WL ties")
    require(not split or _distance(pair, split, vectors) > 0, f"they are at 0 in round {split}")


@for_all(
    [_ONE_NODE_AND_TWO], "zero vectors break it: with them, one node and two are at distance 0"
)
def _zero_is_blank(lab: Laboratory, pair: GraphPair) -> None:
    require(lab.first_split(pair) == 0, "1-WL ties them")
    require(_distance(pair, ROUNDS, 0 * _ONE_HOT) == 0, "they are apart")


DISTANCE_ZERO = Claim(
    "distance-zero",
    "Not in the paper: on non-zero features, the tree mover's distance is 0 just where 1-WL ties.",
    [_ties_are_at_zero, _splits_are_apart, _zero_is_blank],
)


def _gaps(network: gnn.GraphNetwork, pair: GraphPair) -> list[float]:
    """For each layer, how far apart the two graphs' sums of states are."""
    graphs, size = encoded(pair), len(pair[0])
    x, arcs = torch.tensor(_ONE_HOT[graphs.node_labels]), torch.tensor(graphs.edge_index)
    with torch.no_grad():
        states = network.node_states(x, arcs)
    return [float((rows[:size].sum(0) - rows[size:].sum(0)).norm()) for rows in states]


def _without_biases(lab: Laboratory) -> tuple[gnn.GraphNetwork, list[float]]:
    """GIN-0 with random weights, and an upper bound on each layer's Lipschitz constant."""
    network, constants = copy.deepcopy(lab.network("gin-0")).requires_grad_(False), []
    for layer in network.layers:
        parts: Sequence[nn.Module] = list(layer.get_submodule("mlp").children())
        constants.append(1.0)
        for linear, norm in zip(parts[::3], parts[1::3], strict=True):  # each before a ReLU
            assert isinstance(linear, nn.Linear) and isinstance(norm, nn.BatchNorm1d)
            assert norm.running_mean is not None and norm.running_var is not None
            for shift in (linear.bias, norm.bias, norm.running_mean):
                shift.zero_()
            gains: Tensor = norm.weight / (norm.running_var + norm.eps).sqrt()
            constants[-1] *= float(torch.linalg.matrix_norm(gains[:, None] * linear.weight, 2))
    return network, constants


def _adding(lab: Laboratory, bias: float) -> gnn.GraphNetwork:
    """GIN-0 whose layers only add `bias` to the first feature. Their Lipschitz constant is 1."""
    network = copy.deepcopy(lab.network("gin-0"))
    for layer in network.layers:
        del layer.mlp
        layer.mlp = lambda sums, _: sums + bias * torch.tensor(_ONE_HOT[0])  # type: ignore[assignment]
    return network


@for_all(
    strategies.near_misses() | tied_pairs("1-wl"),
    "it bounds gin-0 at each depth, with identity layers and with random ones that have no biases",
)
def _it_bounds_gin(lab: Laboratory, pair: GraphPair) -> None:
    premise(all(pair))
    distances = np.array(
        [wl.distances(encoded(pair), rounds=rounds)[0, 1] for rounds in range(ROUNDS + 1)]
    )
    for network, constants in (_adding(lab, 0), [1.0] * ROUNDS), _without_biases(lab):
        bounds = np.cumprod([1, *constants]) * (distances + _ROUNDING) * (1 + _ROUNDING)
        for depth, (gap, bound) in enumerate(zip(_gaps(network, pair), bounds, strict=True)):
            require(gap <= bound, f"layer {depth} puts them {gap:.4g} apart, past {bound:.4g}")


@for_all(
    [_unlabelled(nx.path_graph(2), nx.empty_graph(2)), _unlabelled(*map(nx.cycle_graph, (3, 4)))],
    "identity layers reach the bound",
)
def _it_is_reached(lab: Laboratory, pair: GraphPair) -> None:
    require(np.isclose(_gaps(_adding(lab, 0), pair)[-1], _distance(pair, ROUNDS)), "they do not")


@for_all(
    [_ONE_NODE_AND_TWO],
    f"a bias breaks it: one node and two are 1 apart, but layers h + 1 put them {ROUNDS + 1} apart",
)
def _a_bias_breaks_it(lab: Laboratory, pair: GraphPair) -> None:
    found = _distance(pair, ROUNDS), _gaps(_adding(lab, 1), pair)[-1]
    require(found == (1, ROUNDS + 1), f"the two numbers are {found}")


DISTANCE_BOUND = Claim(
    "distance-bound",
    "Not in the paper: if a GIN's layers map 0 to 0, the tree mover's distance times their "
    "Lipschitz constants bounds its embeddings' distance.",
    [_it_bounds_gin, _it_is_reached, _a_bias_breaks_it],
)
