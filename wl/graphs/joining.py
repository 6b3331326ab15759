"""Several collections as one."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wl.arrays import MOST_NODES, offsets
from wl.errors import InputError
from wl.graphs.record import Columns, GraphArrays, names_of
from wl.labels import encode


def joined_fields(parts: Sequence[GraphArrays]) -> dict[str, Any]:
    node_counts = [part.num_nodes for part in parts]
    arc_counts = [len(part.indices) for part in parts]
    first_node = offsets(node_counts)
    if first_node[-1] > MOST_NODES:
        raise InputError(f"together the graphs have more than the {MOST_NODES:,} nodes that fit")
    indices = np.concatenate([np.empty(0, np.int32), *(part.indices for part in parts)])
    indices += np.repeat(first_node[:-1].astype(np.int32), arc_counts)
    fields: dict[str, Any] = {"use_edge_labels": any(part.use_edge_labels for part in parts)}
    if any(part.node_labels is not None for part in parts):
        fields |= _merge_labels("node", parts, node_counts)
    if fields["use_edge_labels"] or _common(parts, "edge_labels", arc_counts) is not None:
        fields |= _merge_labels("edge", parts, arc_counts)
    if any(part.node_names is not None for part in parts):
        fields["node_names"] = np.concatenate([names_of(part) for part in parts])
    return fields | dict(
        node_offsets=_join_offsets([part.node_offsets for part in parts]),
        indptr=_join_offsets([part.indptr for part in parts]),
        indices=indices,
        directed=any(part.directed for part in parts),
        node_attributes=_common(parts, "node_attributes", node_counts),
        edge_attributes=_common(parts, "edge_attributes", arc_counts),
        targets=_common(parts, "targets", [len(part) for part in parts]),
        unread=tuple(dict.fromkeys(name for part in parts for name in part.unread)),
        graph_columns=_common_columns([part.graph_columns for part in parts]),
        node_columns=_common_columns([part.node_columns for part in parts]),
        **_agreed(parts, "name", "target_names", "source_table", "drawn_from", "read_with"),
        **_agreed(parts, "node_attribute_names", "edge_attribute_names"),
    )


def _agreed(parts: Sequence[GraphArrays], *fields: str) -> dict[str, Any]:
    return {
        field: value
        for field in (fields if parts else ())
        for value in [getattr(parts[0], field)]
        if all((own := getattr(part, field)) is value or own == value for part in parts)
    }


def _common_columns(parts: list[Columns]) -> Columns:
    return {
        heading: np.concatenate([part[heading] for part in parts])
        for heading in (parts[0] if parts else ())
        if all(heading in part for part in parts)
    }


def _join_offsets(pieces: list[NDArray[np.int64]]) -> NDArray[np.int64]:
    joined = np.concatenate([np.zeros(1, np.int64), *(piece[1:] for piece in pieces)])
    shifts = offsets([piece[-1] for piece in pieces])[:-1]
    joined[1:] += np.repeat(shifts, [len(piece) - 1 for piece in pieces])
    return joined


def _merge_labels(kind: str, parts: Sequence[GraphArrays], counts: list[int]) -> dict[str, Any]:
    """Unlabelled means all alike, so it goes with labels only if those are all alike too."""
    vocabularies = [getattr(part, f"{kind}_vocabulary") for part in parts]
    given = [getattr(part, f"{kind}_labels") for part in parts]
    vocabulary = vocabularies[0]
    if any(other is not vocabulary and other != vocabulary for other in vocabularies):
        merged, vocabulary = encode([label for own in vocabularies for label in own], str)
        starts = offsets([len(own) for own in vocabularies])
        given = [
            ids if ids is None else merged[s:][ids] for ids, s in zip(given, starts, strict=False)
        ]
    ids = np.concatenate([own for own in given if own is not None])
    if len(ids) < sum(counts):
        if len(np.unique(ids)) > 1:
            bare = next(i for i, own in enumerate(given) if own is None and counts[i])
            graph = sum(map(len, parts[:bare]))
            way = "; edge_attr=False leaves them out" * (kind == "edge")
            raise InputError(f"graph {graph} has no {kind} labels, but other graphs have them{way}")
        if not len(ids):
            vocabulary = vocabulary or (0,)
        ids = np.full(sum(counts), ids[0] if len(ids) else 0, np.int32)
    return {f"{kind}_labels": ids, f"{kind}_vocabulary": vocabulary}


def _common(parts: Sequence[GraphArrays], field: str, counts: list[int]) -> NDArray[Any] | None:
    """The joined field, if every part that has rows has it in the same width."""
    pieces = [getattr(part, field) for part, count in zip(parts, counts, strict=True) if count]
    if any(piece is None for piece in pieces) or len({piece.shape[1:] for piece in pieces}) != 1:
        return None
    if field.endswith("attributes"):
        headings = {getattr(part, f"{field[:-1]}_names") for part in parts} - {()}
        if len(headings) > 1:
            raise InputError(f"the {field} have different columns: {sorted(headings)!s:.200}")
    kinds = {piece.dtype.kind for piece in pieces}
    # NumPy would turn numbers into words to join the two.
    return np.concatenate(pieces, dtype=object if len(kinds) > 1 and kinds - set("iuf") else None)
