"""PATCHY-SAN's receptive fields: each node's k nearest, by distance and then by colour."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

FIELD = 10  # k

Neighbours = Sequence[list[int]]  # whom each node hears


class Field(NamedTuple):
    nodes: list[int]  # its own node first
    edges: list[list[float]]  # between its places; empty unless asked for


def receptive_fields(neighbours: Neighbours, labels: Sequence[Any], edges: bool) -> list[Field]:
    """Every node's field, in WL order.

    >>> [field.nodes for field in receptive_fields([[1], [0, 2], [1]], "baa", edges=False)]
    [[1, 2, 0], [2, 1, 0], [0, 1, 2]]
    """
    colours = _ordered_colours(neighbours, labels)
    colour = colours.__getitem__
    # Without edges, a field never needs more of a hub's neighbours than its own size.
    nearest = [sorted(set(around), key=colour)[: None if edges else FIELD] for around in neighbours]
    fields = []
    for root in range(len(neighbours)):
        ranks, ring, distance = {root: (0, colours[root])}, [root], 0
        while ring and len(ranks) < FIELD:
            distance += 1
            ring = sorted({u for v in ring for u in nearest[v]}.difference(ranks), key=colour)
            ranks |= {u: (distance, colours[u]) for u in ring}
        nodes = list(ranks)[:FIELD]
        fields.append(Field(nodes, _edge_chances(nodes, ranks, nearest) if edges else []))
    return sorted(fields, key=lambda field: (list(map(colour, field.nodes)), field.edges))


def _edge_chances(
    nodes: list[int], ranks: dict[int, tuple[int, int]], neighbours: Neighbours
) -> list[list[float]]:
    """The chance that one place hears another, if nodes of equal rank are shuffled."""
    places = [ranks[v] for v in nodes]
    tied = {v: rank for v, rank in ranks.items() if rank <= places[-1]}
    sizes = Counter(tied.values())
    arcs = Counter((tied[v], tied[u]) for v in tied for u in neighbours[v] if u != v and u in tied)
    shares = {(a, b): n / (sizes[a] * (sizes[b] - (a == b))) for (a, b), n in arcs.items()}
    return [
        [shares.get((a, b), 0.0) if i != j else 0.0 for j, b in enumerate(places)]
        for i, a in enumerate(places)
    ]


def _ordered_colours(neighbours: Neighbours, labels: Sequence[Any]) -> list[int]:
    """Stable 1-WL colours, numbered by falling degree, label, and then the neighbours' colours.

    `wl.refine` numbers colours as they occur, which would let the order of the nodes in.
    """
    signatures: list[Any] = [(-len(a), label) for a, label in zip(neighbours, labels, strict=True)]
    colours: list[int] = []
    while (refined := _ranks(signatures)) != colours:
        colours = refined
        signatures = [(colours[v], sorted(colours[u] for u in a)) for v, a in enumerate(neighbours)]
    return colours


def _ranks(values: Sequence[Any]) -> list[int]:
    ranks, rank, last = [0] * len(values), -1, None
    for place in sorted(range(len(values)), key=values.__getitem__):
        rank, last = rank + (values[place] != last), values[place]
        ranks[place] = rank
    return ranks
