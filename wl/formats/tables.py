"""The one table reader: text, workbooks, Parquet files and DataFrames become a `Table` of words."""

import csv
import io
import re
import sys
from array import array
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from wl.arrays import objects
from wl.errors import InputError, note
from wl.formats.cells import with_rows
from wl.formats.files import File, Row
from wl.formats.numbers import number_or_word
from wl.labels import Encoded, encode

SPACE = " "  # as a delimiter, any run of white space
TITLE_ROWS = 10  # how far down a header is looked for
SAMPLE_ROWS = 200  # how many rows show a table's form
MISSING = re.compile(r"|n/?a|nan|null|#n/a", re.IGNORECASE)
MISSING_NUMBER = re.compile(rf"{MISSING.pattern}|none|n\.?d\.?|[-?.]", re.IGNORECASE)
_NAMED_DELIMITERS = {"tab": "\t", "\\t": "\t", "space": SPACE}
_DECLARED_DELIMITER = re.compile(r'(?i)"?sep=([\t -~])"?(?=\n)')  # Excel's first line
_QUOTED = r'(?<![^\s,;|])"(?:[^"]|"")*+"'
# A quoted cell, which stays; a line of comment; a comment after two cells; networkx's attributes.
_REMARKS = re.compile(
    rf"""({_QUOTED})|^[ \t]*([#%].*)|(?<=[^\s,;])((?: +#(?![0-9])|\t+# ).*)"""
    r"""|(?<=[ \t,;])(\{(?:['"][^{\n]*)?\})(?= *$)""",
    re.MULTILINE,
)
# One cell, though it holds a space and perhaps commas: `CCO |^1:2|`.
_EXTENDED_SMILES = re.compile(rf'({_QUOTED})|(?<![^\s,;])[^\s,;"|]+ \|[^\s"|]+\|(?![^\s,;])')
_DECIMAL_COMMA = re.compile(r"[^\s,]+\s+[^\s,]+\s+-?[0-9]+,[0-9]+")
_COMMA_NUMBER = re.compile(r"[+-]?[0-9]*,[0-9]*([eE][+-]?[0-9]+)?")
_SWAPPED_MARKS = str.maketrans(",.", ".,")  # beside 12,5 the cell 1.600 is not 1.6
_ZERO_PADDED = re.compile(r"[+-]?0[0-9]+")


def heading_key(heading: str) -> str:
    """`Source Node`, `source_node` and `SourceNode` are one heading."""
    return re.sub(r"[\W_]", "", heading).lower()


@dataclass(frozen=True, eq=False)
class Column:
    heading: str
    table: "Table"
    words: NDArray[Any]  # [R]

    def filled(self, advice: str = "") -> NDArray[Any]:
        """The words of a column in which every row needs one."""
        if faulty := [word for word in set(self.words) if not word or "\n" in word]:
            row = np.isin(self.words, faulty).argmax()
            fault = "spans lines; is a quote left open?" if self.words[row] else "is empty"
            self.table.refuse(row, f"column {self.heading!r} {fault}{advice}")
        return self.words

    def values(self) -> list[Any]:
        """A number where the word is one. `007` is a code, and stays as typed."""
        numbers, words = {}, set(self.words)
        has_commas = self.table.delimiter == ";" and any(map(_COMMA_NUMBER.fullmatch, words))
        for word in words:
            value = number_or_word(word.translate(_SWAPPED_MARKS) if has_commas else word)
            if not isinstance(value, str) and not _ZERO_PADDED.fullmatch(word):
                numbers[word] = value
        return list(map(numbers.get, self.words, self.words))

    def labels(self, advice: str = "") -> Encoded:
        self.filled(advice)
        return encode(self.values(), str)

    def reals(self) -> NDArray[np.float64] | None:
        """The column as numbers, NaN where one is missing; None if it holds anything else."""
        values = self.values()
        words = [value for value in dict.fromkeys(values) if isinstance(value, str)]
        if len(words) == len(set(values)):
            return None
        if (odd := next((w for w in words if not MISSING_NUMBER.fullmatch(w)), None)) is not None:
            cause = f"{odd!r:.60} is not a plain number, so column {self.heading!r} is no attribute"
            note(f"{self.table.at(values.index(odd))}: {cause}")
            return None
        return np.array([np.nan if isinstance(value, str) else value for value in values], float)


@dataclass(eq=False)
class Table:
    """R rows of W words. Once its columns have headings, their readers take them one by one."""

    where: str
    delimiter: str
    cells: NDArray[Any]  # [R, W], short rows padded with ""
    lines: NDArray[np.int64]  # [R]
    unit: str = "line"  # or "row", where there is no text
    comments: Sequence[tuple[int, str]] = ()  # whole-line comments and their line numbers
    left: list[Column] = field(default_factory=list)  # the columns that nobody has taken
    header: Sequence[str] = ()  # [W], with the empty headings too

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def is_headed(self) -> bool:
        """Whether its first row is sure to be a header, as a DataFrame's is."""
        return bool(self.lines[:1].sum() < 0)

    def at(self, row: Any) -> str:
        return f"{self.where}, {self.unit} {self.lines[row]}"

    def refuse(self, row: Any, cause: str) -> NoReturn:
        raise InputError(f"{self.at(row)}: {cause}")

    def shown(self, row: Any) -> str:
        return f"{self.delimiter.join(self.cells[row]).rstrip(self.delimiter)!r:.60}"

    def under(self, headings: Sequence[str], first_row: int = 0) -> "Table":
        rows = slice(first_row, None)
        body = replace(self, cells=self.cells[rows], lines=self.lines[rows], header=headings)
        body.left = [Column(h, body, body.cells[:, i]) for i, h in enumerate(headings) if h]
        return body

    def below(self, header: int) -> "Table":
        """The columns that the row `header` names. No later row may be wider, or repeat it."""
        headings = self.cells[header]
        body, width = self.under(list(headings), header + 1), np.flatnonzero(headings)[-1] + 1
        if (wide := (body.cells[:, width:] != "").any(axis=1)).any():
            body.refuse(wide.argmax(), f"the line has more fields than the header's {width}")
        if (repeated := (body.cells == headings).all(axis=1)).any():
            body.refuse(repeated.argmax(), "the header is repeated")
        if header:
            note(f"{self.at(header)}: this is the header, and the lines above it are skipped")
        return body

    def take(self, *headings: str) -> Column | None:
        """The column with the first of these headings that any has."""
        for heading in headings:
            key = heading_key(heading)
            matches = [column for column in self.left if heading_key(column.heading) == key]
            # Signs may be all that tells two headings apart, as in `ER+` and `ER-`.
            matches = [own for own in matches if own.heading.lower() == heading.lower()] or matches
            if len(matches) > 1:
                raise InputError(f"{self.where} has two columns called {matches[0].heading!r}")
            if matches:
                self.left.remove(matches[0])
                return matches[0]
        return None

    def require(self, *headings: str) -> Column:
        if (column := self.take(*headings)) is None:
            present = f"its columns are {', '.join(filter(None, self.header)):.200}"
            raise InputError(f"{self.where} has no column {headings[0]!r}; {present}")
        return column


def read_headed(file: File, headings: Collection[str], limit: str, comments: bool = True) -> Table:
    """The table below the first row that has one of `headings`."""
    keys = set(map(heading_key, headings))
    table = read_table(file, limit, comments)
    if table.delimiter == SPACE and len(table) and heading_key(table.shown(0)) in keys:
        table = read_table(file, limit, comments, "tab")  # one column, with spaces in its cells
    for row, words in enumerate(table.cells[:TITLE_ROWS]):
        is_title = len(words) > 1 and not any(words[1:]) and row + 1 < len(table)
        if not is_title and keys.intersection(map(heading_key, words)):
            return table.below(row)
    present = f"; it begins {table.shown(0)}" if len(table) else ""
    raise InputError(f"{file.where} needs a header with a column {next(iter(headings))!r}{present}")


def read_table(file: File, limit: str, comments: bool = True, delimiter: str = "") -> Table:
    """All the cells of a file. `limit` names the limit that bounds its rows."""
    if (rows := with_rows(file).rows) is not None:
        return of_rows(rows, file.where, unit="row")
    file.screen("nodes" if limit == "graphs" else limit, spare=SAMPLE_ROWS)
    return _of_text(file.text(), file, comments, delimiter)


def sample(file: File) -> Table:
    """The first rows, which show what kind of table this is. Damage is left for `read_table`."""
    if (rows := with_rows(file).rows) is not None:
        return of_rows(rows[:SAMPLE_ROWS], file.where, unit="row")
    lines = file.opening().splitlines()[:SAMPLE_ROWS]
    return _of_text("\n".join(lines), file, comments=False, delimiter="", strict=False)


def _of_text(text: str, file: File, comments: bool, delimiter: str, strict: bool = True) -> Table:
    if declared := _DECLARED_DELIMITER.match(text):
        text, delimiter = text[declared.end() :], declared[1]
    if not comments and " |" in text:
        text = _EXTENDED_SMILES.sub(lambda found: found[1] or f'"{found[0]}"', text)
    start = _without_remarks(text[: 2**17], file)[0] if comments else text[: 2**17]
    delimiter = file.options.delimiter or delimiter or _delimiter(start, file.where)
    delimiter = _NAMED_DELIMITERS.get(delimiter, delimiter)
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise InputError(f"a delimiter is one character, `tab` or `space`, not {delimiter!r}")
    text, remarks = _without_remarks(text, file, delimiter) if comments else (text, [])
    if '"' in text:  # csv takes no space after a closing quote
        text = re.sub(r'(?m)"[ \t]+$', '"', text)
    lines = _lines(text.replace("\t", SPACE) if delimiter == SPACE else text)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)

    def rows() -> Iterator[Row]:
        line = 1
        try:
            for cells in reader:
                yield line, cells
                line = reader.line_num + 1
        except csv.Error as error:
            cause = "a quote is out of place" + ", or a cell is too long" * ("limit" in str(error))
            raise InputError(f"{file.where}, line {line}: {cause}") from error

    return replace(of_rows(rows(), file.where, delimiter), comments=remarks)


def _lines(text: str) -> Iterator[str]:
    """`StringIO` would take four bytes for each character."""
    return io.TextIOWrapper(io.BytesIO(text.encode(errors="replace")), "utf-8")


def _without_remarks(text: str, file: File, mark: str = "") -> tuple[str, list[tuple[int, str]]]:
    """Less the comments, which it lists, and with each dictionary of networkx quoted as a cell."""
    remarks, trimmed, line, counted = [], [], 1, 0

    def kept(found: re.Match[str]) -> str:
        nonlocal line, counted
        quoted, remark, trailing, dictionary = found.groups()
        line, counted = line + text.count("\n", counted, found.start()), found.start()
        if remark:
            remarks.append((line, remark.strip()))
        elif trailing and mark:
            before = text[text.rfind("\n", 0, counted) + 1 : counted]
            if len(before.split(mark.strip(SPACE) or None)) < 2:
                return trailing
            trimmed.append(line)
        return '"' + dictionary.replace('"', '""') + '"' if dictionary else quoted or ""

    end = text.find("\n", max(map(text.rfind, '#%{"')) + 1) + 1 or len(text)  # often near the top
    bare = _REMARKS.sub(kept, text[:end]) + text[end:]
    if trimmed and mark != SPACE:
        note(f"{file.where}, line {trimmed[0]}: ' #' starts a comment; quote a name that holds it")
    return bare, remarks


def _delimiter(text: str, where: str) -> str:
    """The mark that splits the most lines, if that is half of them; else white space."""
    lines = (line.strip() for line in _lines(re.sub(_QUOTED, "x", text)))
    bare = list(islice((line for line in lines if line.strip(",;")), SAMPLE_ROWS))
    count, _, mark = max((sum(m in line for line in bare), -i, m) for i, m in enumerate("\t;,|"))
    if 2 * count < len(bare):
        return SPACE
    if mark == "," and all(_DECIMAL_COMMA.fullmatch(line) for line in bare if "," in line):
        raise InputError(f"{where}: spaces or commas could part the columns; give --delimiter")
    # Typed by hand, tabs and spaces are mixed and repeated, but every line has as many words.
    words, tabs = {len(line.split()) for line in bare}, {line.count("\t") for line in bare}
    return SPACE if mark == "\t" and len(words) == 1 < len(tabs) else mark


def of_rows(rows: Iterable[Row], where: str, delimiter: str = ",", unit: str = "line") -> Table:
    """A grid of trimmed cells, less the rows and columns that are wholly empty."""
    words: list[str] = []
    counts, numbers = array("q"), array("q")
    for number, cells in rows:
        words += map(sys.intern, map(str.strip, cells))
        counts.append(len(cells))
        numbers.append(number)
    widths, lines = np.asarray(counts), np.asarray(numbers)
    if (width := int(widths.max(initial=0))) * np.count_nonzero(widths) > 8 * len(words) + 10**6:
        cause = f"it has {width:,} fields, unlike the others"
        raise InputError(f"{where}, {unit} {lines[widths.argmax()]}: {cause}")
    widths, lines = widths[widths > 0], lines[widths > 0]
    grid = np.full((len(widths), width), "", object)
    grid[np.arange(width) < widths[:, None]] = objects(words)
    is_filled = grid != ""
    kept = is_filled.any(axis=1)
    return Table(where, delimiter, grid[np.ix_(kept, is_filled.any(axis=0))], lines[kept], unit)
