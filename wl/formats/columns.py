"""The columns of a table by name, and their cells as names, labels or numbers."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wl.errors import InputError, note
from wl.formats.numbers import number_or_word
from wl.formats.tables import Table
from wl.labels import Encoded, encode

GRAPH_HEADINGS = ("graph", "graphid", "graphname", "graphindex", "graphidx", "gid")
TITLE_ROWS = 10  # how far down a header is looked for
_ZERO_PADDED = re.compile(r"[+-]?0[0-9]+")
_MISSING = re.compile(r"n/?a|nan|null|none|-?inf(inity)?|[-?]|#.*", re.IGNORECASE)


def heading_key(heading: str) -> str:
    """`Source Node`, `source_node` and `SourceNode` are one heading."""
    return re.sub(r"[\W_]", "", heading).lower()


def is_numeric(word: str) -> bool:
    return not isinstance(number_or_word(word.replace(",", ".")), str)


@dataclass(frozen=True)
class Column:
    heading: str
    table: Table
    cells: NDArray[np.int32]  # [R], indices into `words`
    words: list[str]

    def word(self, row: Any) -> str:
        return self.words[int(self.cells[row])]

    def distinct(self) -> tuple[list[str], NDArray[np.int32]]:
        """The different words in the column, and each row's index among them."""
        is_used = np.zeros(len(self.words), bool)
        is_used[self.cells] = True
        used = [self.words[cell] for cell in np.flatnonzero(is_used).tolist()]
        return used, (np.cumsum(is_used, dtype=np.int32) - 1)[self.cells]

    def filled(self) -> tuple[list[str], NDArray[np.int32]]:
        """`distinct`, for a column in which every row needs a value."""
        words, ids = self.distinct()
        for index, word in enumerate(words):
            if not word or "\n" in word:
                fault = "runs over several lines; is a quote left open?" if word else "is empty"
                self.table.refuse((ids == index).argmax(), f"column {self.heading!r} {fault}")
        return words, ids

    def _value(self, word: str) -> int | float | str:
        """A number where the word is one. `007` is a code, and stays as typed."""
        if _ZERO_PADDED.fullmatch(word):
            return word
        has_decimal_comma = self.table.delimiter == ";"
        value = number_or_word(word.replace(",", ".") if has_decimal_comma else word)
        return word if isinstance(value, str) else value

    def labels(self) -> Encoded:
        words, ids = self.filled()
        merged, vocabulary = encode([self._value(word) for word in words], str)
        return merged[ids], vocabulary

    def targets(self) -> list[Any]:
        """Numbers if all are, else the words. A gap among numbers is not taken for a class."""
        words, ids = self.filled()
        values: list[Any] = [self._value(word) for word in words]
        is_word = np.array([isinstance(value, str) for value in values], bool)
        if is_word.any():
            values = words
        if is_word.any() and not is_word.all():
            row = int(is_word[ids].argmax())
            if _MISSING.fullmatch(self.word(row)):
                self.table.refuse(row, f"the target is missing ({self.word(row)!r})")
            note(f"{self.table.at(row)}: {self.word(row)!r} is not a number, so targets are words")
        return [values[index] for index in ids.tolist()]

    def reals(self) -> NDArray[np.float64] | None:
        """The column as numbers, if every cell is one."""
        words, ids = self.distinct()
        values = [self._value(word) for word in words]
        is_word = np.array([isinstance(value, str) for value in values], bool)[ids]
        if len(ids) and not is_word.any():
            return np.array(values, np.float64)[ids]
        if is_word.any() and not is_word.all():
            row = int(is_word.argmax())
            note(
                f"{self.table.at(row)}: {self.word(row)!r} is not a plain number, "
                f"so column {self.heading!r} is not an attribute"
            )
        return None


class Columns:
    """A table's columns, which their readers take one by one."""

    def __init__(self, table: Table, columns: Iterable[Column]) -> None:
        self.table = table
        self.left = [column for column in columns if column.heading]
        self._headings = ", ".join(column.heading for column in self.left)

    @classmethod
    def under(cls, headings: list[str], body: Table) -> "Columns":
        return cls(
            body, (Column(h, body, body.cells[:, i], body.words) for i, h in enumerate(headings))
        )

    def take(self, keys: Collection[str]) -> Column | None:
        """The column with the first of these heading keys that any has."""
        for key in keys:
            matches = [
                i for i, column in enumerate(self.left) if heading_key(column.heading) == key
            ]
            if len(matches) > 1:
                heading = self.left[matches[0]].heading
                raise InputError(f"{self.table.where} has two columns called {heading!r}")
            if matches:
                return self.left.pop(matches[0])
        return None

    def require(self, keys: Collection[str], what: str) -> Column:
        if (column := self.take(keys)) is None:
            raise InputError(
                f"{self.table.where} has no column {what}; its columns are {self._headings:.200}"
            )
        return column

    def take_chosen(self, chosen: str | None, usual: Collection[str]) -> Column | None:
        """The column that the user named, or else one with a usual heading."""
        return (
            self.take(usual)
            if chosen is None
            else self.require([heading_key(chosen)], repr(chosen))
        )

    def take_reals(self) -> NDArray[np.float64] | None:
        """[R, d]: all the columns of numbers that are left."""
        reals = [column.reals() for column in self.left]
        self.left = [column for column, own in zip(self.left, reals, strict=True) if own is None]
        numeric = [own for own in reals if own is not None]
        return np.stack(numeric, axis=1) if numeric else None


def below_header(table: Table, row: int) -> Columns:
    """The columns that `row` names. No later row may be wider, or repeat it."""
    headings, body = table.row(row), table.from_row(row + 1)
    if (wide := body.cells[:, table.widths[row] :].any(axis=1)).any():
        body.refuse(
            wide.argmax(), f"the line has more fields than the header's {table.widths[row]}"
        )
    if (repeated := (body.cells == table.cells[row]).all(axis=1)).any():
        body.refuse(repeated.argmax(), "the header is repeated")
    return Columns.under(headings, body)
