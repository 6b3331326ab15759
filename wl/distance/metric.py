"""What is measured: the nodes' vectors, the rounds' weights, and the limits."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from wl.conversion import GraphsLike, as_graphs
from wl.distance.levels import levels_of
from wl.distance.tiles import Tiling
from wl.distance.transport import Reals
from wl.errors import InputError
from wl.features import Encoding
from wl.graphs import Graphs, altered
from wl.inputs import EncodedGraphs
from wl.refinement.rules import fixed_rounds

Weights: TypeAlias = str | float | Sequence[float]

MOST_ENTRIES = 250_000_000  # 2 GB
MOST_DEGREE = 5_000


def distances(
    graphs: GraphsLike,
    others: GraphsLike | None = None,
    rounds: int = 3,
    weights: Weights = "pascal",
    features: str | None = None,
    *,
    node_attr: str | None = None,
    edge_attr: str | None = None,
    incoming_only: bool = False,
) -> Reals:
    """The tree mover's distance between every two graphs (Chuang and Jegelka, 2022).

    Nodes with the vectors x and x' are `d_0 = |x - x'|` apart, and after round k they are
    d_k = d_0 + w_k * M(their neighbours; d_(k-1)) apart. M is the cost of the cheapest one-to-one
    matching, once the smaller side is padded with blank trees. Two graphs are M(their nodes; d_R)
    apart. Unless a vector is zero, that is 0 exactly when R rounds of 1-WL tie them.

    Args:
        graphs: Anything that `as_graphs` takes.
        others: The graphs of the columns, by default `graphs` again.
        rounds: R, the depth of the trees.
        weights: w_1 to w_R, from the leaves up; one number for all; or "pascal", under which the
            distance bounds a GIN.
        features: "label" (one-hot), "attributes", "degree" (one-hot) or "constant". The default is
            the first that the graphs have of labels, attributes and the constant. A PyG `x` of
            integers gives labels, and one of floats attributes.
        node_attr: The attribute that labels nodes, or under "attributes" holds their numbers.
        edge_attr: The attribute that labels edges.
        incoming_only: In directed graphs, match the arcs in alone, as networks hear them.

    Returns:
        A float64 matrix, [graphs, others].

    >>> import networkx as nx
    >>> distances([nx.path_graph(3), nx.path_graph(4)], nx.star_graph(3), rounds=1)
    array([[3.],
           [2.]])
    """
    sides = [graphs] if others is None else [graphs, others]
    sides = [converted(side, features, node_attr, edge_attr) for side in sides]
    return tiling(sides, round_weights(weights, rounds), features, incoming_only).matrix()


def round_weights(weights: Weights, rounds: int) -> list[float]:
    """w_1 to w_R. Pascal's are C(R, k - 1) / C(R, k).

    >>> round_weights("pascal", 2), round_weights(1, 2)
    ([0.5, 2.0], [1.0, 1.0])
    """
    rounds = fixed_rounds(rounds, "the distance")
    if isinstance(weights, str) and weights == "pascal":
        return [k / (rounds - k + 1) for k in range(1, rounds + 1)]
    try:
        values = np.asarray(weights, np.float64)
    except (TypeError, ValueError):
        raise InputError(f"weights must be 'pascal' or numbers; got {weights!r:.60}") from None
    if values.shape not in ((), (rounds,)):
        raise InputError(f"weights must be one number, or {rounds}: one for each round")
    if not (np.isfinite(values) & (values >= 0)).all():
        raise InputError(f"weights must be finite, and 0 or more; got {weights!r:.60}")
    return [float(weight) for weight in np.broadcast_to(values, rounds)]


def chosen_features(sides: list[Graphs], features: str | None) -> str:
    """`features`, or else the default.

    Unlike that of training, it follows from the kind of data and not from counts in the sample, or
    a pair's distance would depend on the other graphs. Degrees would add a round to what 1-WL sees.
    """
    if features is not None:
        return features
    measured = [side for side in sides if side.node_attributes is not None and side.num_nodes]
    if not measured:
        return "constant" if all(side.node_labels is None for side in sides) else "label"
    if any("node attributes" in side.left_out for side in measured):  # labels apart from them
        labels = {label for side in measured for label in side.node_vocabulary}
        return "label" if len(labels) > 1 else "attributes"
    # PyG nodes are labelled by their rows of `x`. One-hot, 0.1 would be as far from 0.2 as 9.
    kinds = {np.asarray(side.node_vocabulary[0]).dtype.kind for side in measured}
    return "attributes" if "f" in kinds else "label"


def tiling(
    sides: list[Graphs], weights: list[float], features: str | None, incoming_only: bool = False
) -> Tiling:
    """The work of the matrix within one collection, or between two. All refusals come from here."""
    rows, columns = len(sides[0]), len(sides[-1])
    if rows * columns > MOST_ENTRIES:
        raise InputError(
            f"{rows:,} by {columns:,} distances are past the limit of {MOST_ENTRIES:,}; take a "
            "sample, or measure a part of the graphs at a time against the rest"
        )
    for side in sides if weights else ():
        degrees = np.maximum(side.degrees, np.bincount(side.indices, minlength=side.num_nodes))
        if degrees.max(initial=0) > MOST_DEGREE:
            raise InputError(
                f"graph {side.node_graph[degrees.argmax()]} has a node of degree "
                f"{degrees.max():,}; the distance takes degrees up to {MOST_DEGREE:,}"
            )
    levels, items = levels_of(encoded(sides, features), weights, incoming_only)
    return Tiling(levels, items[:rows], items[rows:] if len(sides) > 1 else None)


def encoded(sides: list[Graphs], features: str | None) -> EncodedGraphs:
    """The sides as one collection, so that the vectors of both have the same columns."""
    graphs, features = Graphs.concatenate(sides), chosen_features(sides, features)
    _require_on_both(sides, graphs, "node_attributes", features == "attributes")
    on_edges = not graphs.use_edge_labels or any(x.edge_labels_are_attributes for x in sides)
    _require_on_both(sides, graphs, "edge_attributes", on_edges)
    if not graphs.num_nodes:
        return Encoding("constant", ("1",)).encode(graphs)
    return Encoding.fit(graphs, features, edges=True).encode(graphs)


def _require_on_both(sides: list[Graphs], joined: Graphs, field: str, is_used: bool) -> None:
    """Joining drops attributes that the sides do not share."""
    is_given = any(
        np.size(getattr(side, field)) for side in sides if getattr(side, field) is not None
    )
    if is_used and is_given and getattr(joined, field) is None:
        raise InputError(f"the two sides do not have the same {field.replace('_', ' ')}")


def converted(
    source: GraphsLike,
    features: str | None,
    node_attr: str | None = None,
    edge_attr: str | None = None,
) -> Graphs:
    """`as_graphs`. Under attribute features, `node_attr`, or that of a reader, names numbers."""
    graphs = as_graphs(source, node_attr=node_attr, edge_attr=edge_attr)
    node_attr = node_attr or graphs.read_with.get("node_attr")
    is_kept = isinstance(source, Graphs) and graphs.node_attributes is not None
    if features != "attributes" or node_attr is None or is_kept or not graphs.num_nodes:
        return graphs
    try:
        table = np.array(graphs.node_vocabulary, np.float64)
    except (TypeError, ValueError):
        raise InputError(f"{node_attr!r} must hold equally many numbers for each node") from None
    return altered(graphs, node_attributes=table.reshape(len(table), -1)[graphs.node_labels])
