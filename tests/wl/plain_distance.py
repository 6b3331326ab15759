"""The tree mover's distance as its definition reads, on networkx graphs and SciPy's assignment.

Nodes have the vector "x", and edges may have "e". It shares no code with `wl.distance`.
"""

import functools
import math

import numpy as np
from scipy.optimize import linear_sum_assignment


def plain_distance(first, second, weights, incoming_only=False):
    @functools.cache
    def between(u, v, depth):
        own = norm(vector(first, u) - vector(second, v))
        if not depth:
            return own
        ways = ["in"] if incoming_only or not first.is_directed() else ["in", "out"]
        return own + weights[depth - 1] * sum(
            matched(children(first, u, way), children(second, v, way), depth - 1) for way in ways
        )

    def matched(ours, theirs, depth):
        size = max(len(ours), len(theirs))
        ours, theirs = (side + [(None, 0.0)] * (size - len(side)) for side in (ours, theirs))
        costs = np.zeros((size, size))
        for i, j in np.ndindex(size, size):
            (u, e), (v, f) = ours[i], theirs[j]
            costs[i, j] = between(u, v, depth) + norm(e - f)
        return costs[linear_sum_assignment(costs)].sum()

    return matched([(u, 0.0) for u in first], [(v, 0.0) for v in second], len(weights))


def norm(vector):
    return math.sqrt(np.dot(vector, vector))


def vector(graph, node):
    return 0.0 if node is None else np.asarray(graph.nodes[node]["x"], float)


@functools.lru_cache(256)
def children(graph, node, way):
    if node is None:
        return []
    if way == "in" and graph.is_directed():
        graph = graph.reverse(copy=False)
    return [(v, np.asarray(e, float)) for _, v, e in graph.edges(node, "e", default=0.0)]
