"""How the three packages show results, in Jupyter and in a terminal. Users' text stays text."""

import re
from collections.abc import Iterable, Sequence
from html import escape

MAX_ROWS = 60

# Jupyter typesets what lies between dollar signs, unless these classes tell it not to.
_NO_MATHEMATICS = "tex2jax_ignore mathjax_ignore"
# Controls but tab and newline, marks that reorder a line, and the bytes of a name that is no text.
_OBEYED = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(value: object) -> str:
    r"""`value` as text, with whatever a terminal would obey written out.

    >>> print(printable("\x1b[2Jcafé"))
    \x1b[2Jcafé
    """
    return _OBEYED.sub(lambda found: ascii(found[0])[1:-1], str(value))


def html_table(caption: str, columns: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    """Every cell is text, whatever it holds. Rows past the 60th are counted, not shown.

    >>> "&lt;b&gt;" in html_table("Labels", ["label"], [["<b>"]])
    True
    """
    rows = list(rows)
    if len(rows) > MAX_ROWS:
        rows[MAX_ROWS:] = [[f"and {len(rows) - MAX_ROWS:,} more"]]
    head = f"<thead>{_row('th', columns)}</thead>" if columns else ""
    body = "\n".join(_row("td", row) for row in rows)
    return (
        f'<div class="{_NO_MATHEMATICS}"><p><strong>{_text(caption)}</strong></p>\n'
        f"<table>{head}<tbody>\n{body}\n</tbody></table></div>"
    )


def percent(fraction: float | None) -> str:
    return "-" if fraction is None else f"{100 * fraction:.1f}"


def _row(tag: str, cells: Sequence[object]) -> str:
    inner = "".join(f'<{tag} style="text-align:left">{_text(cell)}</{tag}>' for cell in cells)
    return f"<tr>{inner}</tr>"


def _text(value: object) -> str:
    # For viewers that ignore the classes: no formula spans the boundary of an element.
    return escape(str(value)).replace("$", "<span>$</span>")


def leaving_out(names: Sequence[str]) -> str:
    """The end of a sentence that gives an answer, for `Graphs.left_out`.

    >>> "They are isomorphic" + leaving_out(["edge labels"])
    'They are isomorphic, leaving out the edge labels'
    """
    return f", leaving out the {' and '.join(names)}" if names else ""
