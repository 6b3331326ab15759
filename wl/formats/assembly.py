"""From the edges that a file lists to a `Graphs`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wl.arrays import is_symmetric, offsets
from wl.compiling import kernel
from wl.errors import InputError, note
from wl.formats.options import Options
from wl.graphs import Graphs, trusted
from wl.labels import Encoded


@dataclass(frozen=True, kw_only=True)
class Listing:
    """L listed arcs, already known to stay within their graphs."""

    sizes: NDArray[Any]  # [G]
    tails: NDArray[np.int32]  # [L]
    heads: NDArray[np.int32]  # [L]
    labels: Encoded | None = None
    attributes: NDArray[np.float64] | None = None  # [L, d]
    both_ways: bool = False  # whether the format lists an undirected edge in each direction
    where: str
    at: Callable[[int], str]  # the file and line of a listed arc


@kernel
def fill_rows(
    tails: NDArray[np.int32],
    heads: NDArray[np.int32],
    mirror: bool | np.bool_,
    indptr: NDArray[np.int64],
    indices: NDArray[np.int32],
    origins: NDArray[np.int64],
) -> None:
    """Counting sort by head, into the zeroed `indptr` [N + 2]. An empty `origins` is left out."""
    for edge in range(len(tails)):
        indptr[heads[edge] + 2] += 1
        if mirror and tails[edge] != heads[edge]:
            indptr[tails[edge] + 2] += 1
    for node in range(2, len(indptr)):
        indptr[node] += indptr[node - 1]
    # indptr[v + 1] is the start of row v, and moves to its end as the row fills.
    for edge in range(len(tails)):
        tail, head = tails[edge], heads[edge]
        for reverse in range(1 + (mirror and tail != head)):
            slot = indptr[head + 1]
            indptr[head + 1] = slot + 1
            indices[slot] = tail
            if len(origins):
                origins[slot] = 2 * edge + reverse
            tail, head = head, tail


def assemble(listing: Listing, options: Options, **fields: Any) -> Graphs:
    """The simple undirected graphs, unless `options` keep direction or repeats."""
    tails, heads = listing.tails, listing.heads
    labels, attributes = listing.labels, listing.attributes
    traced = labels is not None or attributes is not None
    mirror = not options.directed
    if options.multigraph:
        if mirror and listing.both_ways:
            mirror = not is_symmetric(tails, heads, labels[0] if labels else None)
        lines = np.repeat(np.arange(len(tails) if traced else 0), 2)
    else:
        tails, heads, lines, clash = _distinct_edges(listing, options.directed, traced)
        if clash is not None:
            cause = f"{listing.at(clash)}: this edge is also listed with another label"
            remedy = "--directed keeps the two directions apart, and --multigraph keeps repeats"
            if options.edge_attr is not None:
                raise InputError(f"{cause}; {remedy}")
            note(f"{cause}, so edge labels are left out; {remedy}")
            labels, fields["unread"] = None, (*fields.get("unread", ()), "edge labels")
    node_offsets = offsets(listing.sizes)
    arcs = len(tails) + (np.count_nonzero(tails != heads) if mirror else 0)
    indptr, indices = np.zeros(node_offsets[-1] + 2, np.int64), np.empty(arcs, np.int32)
    origins = np.empty(arcs if traced else 0, np.int64)  # 2e for edge e, 2e + 1 for its reverse
    tails, heads = np.ascontiguousarray(tails), np.ascontiguousarray(heads)
    fill_rows(tails, heads, mirror, indptr, indices, origins)
    return trusted(
        node_offsets=node_offsets,
        indptr=indptr[:-1],
        indices=indices,
        directed=options.directed,
        edge_labels=labels[0][lines[origins]] if labels else None,
        edge_vocabulary=labels[1] if labels else (),
        edge_attributes=None if attributes is None else attributes[lines[origins]],
        **fields,
    )


def _distinct_edges(
    listing: Listing, directed: bool, traced: bool
) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.int64], int | None]:
    """The ends of each edge once, in order; the listed arc that speaks for each of its two
    directions; and a listed arc, if any, that gives an edge a second label."""
    keys = _sort_keys(listing.tails, listing.heads, directed)
    order = np.argsort(keys, kind="stable") if traced else np.empty(0, np.int64)
    keys.sort()
    new_arc = _differs_from_previous(keys)
    keys >>= 1
    new_edge = _differs_from_previous(keys)
    lines, clash = order, None
    if traced:
        edge_of = np.cumsum(new_edge) - 1
        lines = np.repeat(order[new_edge], 2)
        reverse = new_arc & ~new_edge
        lines[2 * edge_of[reverse] + 1] = order[reverse]
        if listing.labels is not None:
            ids = listing.labels[0]
            differs = ids[order] != ids[lines[2 * edge_of]]
            clash = int(order[differs.argmax()]) if differs.any() else None
    keys = keys[new_edge]
    heads = keys.astype(np.int32) & (2**31 - 1)
    keys >>= 31
    tails = keys.astype(np.int32)
    _note_merges(listing, directed, int(np.count_nonzero(new_arc)), tails, heads)
    return tails, heads, lines, clash


def _sort_keys(tails: NDArray[Any], heads: NDArray[Any], directed: bool) -> NDArray[np.int64]:
    """31 bits for each end, the lower end first, then one bit for whether they were swapped."""
    keys: NDArray[np.int64] = (tails if directed else np.minimum(tails, heads)).astype(np.int64)
    keys <<= 31
    keys |= heads if directed else np.maximum(tails, heads)
    keys <<= 1
    if not directed:
        keys |= tails > heads
    return keys


def _differs_from_previous(keys: NDArray[np.int64]) -> NDArray[np.bool_]:
    differs = np.ones(len(keys), bool)
    np.not_equal(keys[1:], keys[:-1], out=differs[1:])
    return differs


def _note_merges(
    listing: Listing, directed: bool, arcs: int, tails: NDArray[Any], heads: NDArray[Any]
) -> None:
    if repeats := len(listing.tails) - arcs:
        note(f"{listing.where}: dropped repeated arcs ({repeats:,}); --multigraph keeps them")
    if directed:
        return
    two_way = arcs - len(tails)
    one_way = np.count_nonzero(tails != heads) - two_way
    if listing.both_ways and one_way:
        note(
            f"{listing.where}: edges listed in one direction only ({one_way:,}) are read as "
            "undirected; --directed keeps direction"
        )
    elif two_way and not listing.both_ways:
        note(
            f"{listing.where}: edges listed in both directions ({two_way:,}) count once; "
            "--directed keeps direction"
        )
