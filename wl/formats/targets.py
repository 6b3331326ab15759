"""Columns of text as targets, some of whose cells may be empty."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wl.errors import InputError, note
from wl.formats.numbers import number_or_word
from wl.formats.tables import MISSING, MISSING_NUMBER, Column, Table, heading_key
from wl.graphs import Graphs, names_of

_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2}(,[0-9]{3})+")
_TRUTH = {"false": 0, "true": 1}
_NUMBER_OR_TRUTH = re.compile(r"(?i)\W?[0-9][-+0-9.,e]*|true|false")
_SHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]")
_AMOUNT = re.compile(r"(?i)[-+]?[0-9]*[.,\s][0-9][-+0-9.,e\s]*")  # with a decimal or thousands mark
_NO_CLASS = re.compile(rf"{MISSING_NUMBER.pattern}|[#<>].*|[-+]?inf", re.IGNORECASE)
_ROW_NUMBER = re.compile(r"unnamed\d*|index|idx|level0|row|s?no|nr|")
_PART_OF_SPLIT = re.compile(r"(?i)train(ing)?|val(id(ation)?)?|dev|test(ing)?")


def known_targets(
    cells: list[str], at: Callable[[int], str], decimal_comma: bool = False
) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    """The cells as all numbers or all words, and whether each holds a target at all.

    `at` names a cell's place for an error. A comma is a decimal mark where the column shows it
    to be one, or `decimal_comma` says so.

    >>> known_targets(["1,5", "", "NA", "-2"], at=str)
    (array([ 1.5,  0. ,  0. , -2. ]), array([ True, False, False,  True]))
    """
    words = [word for word in dict.fromkeys(cells) if not MISSING.fullmatch(word)]
    value_of = {word: _value(word) for word in words}
    numbers = [word for word in words if not isinstance(value_of[word], str)]
    others = [word for word in words if isinstance(value_of[word], str)]
    if not numbers and (error := next(filter(_SHEET_ERROR.fullmatch, words), None)):
        raise InputError(
            f"{at(cells.index(error))}: {error} is no class; correct or empty the cell"
        )
    if numbers:
        others = [word for word in others if not MISSING_NUMBER.fullmatch(word)]
        value_of = {word: value_of[word] for word in numbers}
        commas = [word for word in numbers if "," in word]
        could_be_thousands = not decimal_comma and all(map(_THOUSANDS.fullmatch, commas))
        if commas and (could_be_thousands or any("." in word for word in numbers)):
            place = at(cells.index(commas[0]))
            raise InputError(f"{place}: {commas[0]!r} is ambiguous; write it without a comma")
        if others := others or [word for word in numbers if not np.isfinite(float(value_of[word]))]:
            raise InputError(
                f"{at(cells.index(others[0]))}: {others[0]!r:.60} is not a number, unlike other "
                "targets; correct it, or empty the cell to leave it out"
            )
    is_known = np.array([cell in value_of for cell in cells], bool)
    known = np.array([value_of[cell] for cell in cells if cell in value_of])
    values = np.zeros(len(cells), known.dtype)
    values[is_known] = known
    return values, is_known


def node_targets(graphs: Graphs, heading: str) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    """`known_targets` of a column that `wl.read` set aside."""
    if heading not in graphs.node_columns:
        raise InputError(
            f"{graphs.name or 'the data'} has no node column {heading!r}; it must be in the node "
            "table, and in Python among wl.read's set_aside"
        )
    cells, names = graphs.node_columns[heading].astype(str).tolist(), names_of(graphs)
    return known_targets(cells, lambda node: f"column {heading!r}, node {names[node]!r}")


def _value(word: str) -> int | float | str:
    value = number_or_word(word.replace("\N{MINUS SIGN}", "-").replace(",", "."))
    if isinstance(value, str):
        return _TRUTH.get(word.lower(), word)
    return value if abs(value) < 2**63 else float(value)


def only_target(table: Table) -> list[Column]:
    """The one column left that could be a target. Of several, the user must name one."""
    filled = [column for column in table.left if any(column.words)]
    possible = [column for column in filled if not _is_no_target(column)]
    if len(possible) == 1:
        words = [word for word in possible[0].words if word]  # those that most rows lack are notes
        if 2 * len(words) >= len(table) or any(map(_NUMBER_OR_TRUTH.fullmatch, words)):
            return possible
    if listed := ", ".join(column.heading for column in possible or filled):
        note(f"{table.where}: no target is read; --target says which to predict, of {listed:.200}")
    return []


def _is_no_target(column: Column) -> bool:
    """Row numbers, the parts of a split, or words that never repeat, as names do."""
    words = [word for word in column.words if word]
    if (key := heading_key(column.heading)) in ("target", "class", "y", "label"):
        return False
    is_unique = len(set(words)) == len(words)
    if _ROW_NUMBER.fullmatch(key) and all(map(str.isdigit, words)):
        return is_unique or key.startswith("unnamed")
    is_names = is_unique and not any(map(_NUMBER_OR_TRUTH.fullmatch, words))
    return is_names or all(map(_PART_OF_SPLIT.fullmatch, words))


def are_classes_as_typed(column: Column) -> bool:
    """Whether a column is full and holds words, and no amounts. Then `NA` and `007` are classes."""
    cells, where = set(column.words), column.table.where
    words = {value for value in column.values() if isinstance(value, str)}
    if "" in cells or any(map(_AMOUNT.fullmatch, cells)) or all(map(_NO_CLASS.fullmatch, words)):
        return False
    if gap := min(filter(MISSING.fullmatch, words), default=None):
        note(f"{where}: {gap!r} is read as a class; with --target it is no value")
    if words != cells:
        note(f"{where}: {min(words)!r:.60} is not a number, so targets are words")
    return True


def target_fields(table: Table, columns: list[Column]) -> dict[str, Any]:
    """The fields of `Graphs` for these columns. Classes stay as they are, with None in a gap."""
    found = []
    for column in columns:
        at = partial(_cell, column)
        values, is_known = known_targets([*column.words], at, table.delimiter == ";")
        if not is_known.any():
            raise InputError(f"{table.where}: the target {column.heading!r} has no values")
        if len(columns) > 1 and values.dtype.kind == "U":
            raise InputError(f"{at(int(is_known.argmax()))}: several targets must all be numbers")
        gap: Any = np.nan if len(columns) > 1 or values.dtype.kind == "f" else None
        found.append(values if is_known.all() and gap is None else np.where(is_known, values, gap))
    if not found:
        return {}
    targets = found[0] if len(found) == 1 else np.stack(found, axis=1)
    return {"targets": targets, "target_names": tuple(column.heading for column in columns)}


def _cell(column: Column, row: int) -> str:
    return f"{column.table.at(row)}, column {column.heading!r}"
