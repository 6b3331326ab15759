"""Which two columns of an edge list hold the ends of the edges."""

from collections.abc import Iterable

from wl.errors import InputError, note
from wl.formats.columns import Column, Columns, heading_key

_ENDINGS = ("", "node", "id", "nodeid", "name")
_STEMS = [
    *(("source", target) for target in ("target", "dest", "destination")),
    *(("src", target) for target in ("dst", "dest")),
    ("from", "to"),
]
# Pairs of one family name the same ends, as `source,target,source_name,target_name` does.
_FAMILIES = [
    *([(source + end, target + end) for end in _ENDINGS] for source, target in _STEMS),
    *([(stem + "1", stem + "2")] for stem in ("node", "id", "vertex")),
    [("nodea", "nodeb")],
    [("startid", "endid")],
]
_SOURCES = {source for family in _FAMILIES for source, _ in family}
_TARGETS = {target for family in _FAMILIES for _, target in family}


def names_both_ends(headings: Iterable[str]) -> bool:
    keys = set(map(heading_key, headings))
    return not keys.isdisjoint(_SOURCES) and not keys.isdisjoint(_TARGETS)


def take_ends(edges: Columns) -> tuple[Column, Column]:
    """The columns whose headings make a pair such as `from` and `to`, or else the first two."""
    where, keys = edges.table.where, [heading_key(column.heading) for column in edges.left]
    # Without a header, any other headings are the keys of networkx's dictionaries.
    pairs = [] if keys[:2] == ["1", "2"] else _named_pairs(keys)
    if len(pairs) > 1:
        ways = " or ".join(f"from {source!r} to {target!r}" for source, target in pairs[:2])
        raise InputError(f"{where}: edges could run {ways}; rename the columns that are not ends")
    if pairs:
        first, second = (edges.require([key], repr(key)) for key in pairs[0])
        return first, second
    if len(keys) < 2:
        raise InputError(f"{where} needs two columns of nodes")
    if len(keys) > 2 and keys[1] in _SOURCES:
        raise InputError(f"{where} has no column for the edges' other ends, such as 'target'")
    first, second, *edges.left = edges.left
    if edges.left and not first.heading.isdigit():
        note(f"{where}: edges run from {first.heading!r} to {second.heading!r}")
    return first, second


def _named_pairs(keys: list[str]) -> list[tuple[str, str]]:
    """The first pair of each family, or failing that, every source with every target."""
    present = [[pair for pair in family if set(pair) <= set(keys)] for family in _FAMILIES]
    return [pairs[0] for pairs in present if pairs] or [
        (source, target)
        for source in dict.fromkeys(keys)
        for target in dict.fromkeys(keys)
        if source in _SOURCES and target in _TARGETS
    ]
