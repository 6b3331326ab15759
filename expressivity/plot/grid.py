"""Which tests and models split which catalogue pairs."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from matplotlib.axes import Axes

from expressivity.plot.canvas import Canvas, shortened, text_width
from expressivity.plot.palette import BLUE, FAINT, MUTED
from expressivity.plot.stages import catalogued
from wl.catalogue import PAIRS, Pair
from wl.errors import InputError, require_choice

if TYPE_CHECKING:
    from expressivity.probing.loading.models import Model

TESTS = ("max-merged", "mean-merged", "sum-merged", "max", "mean", "1-wl", "2-fwl", "3-fwl")
MODELS = ("max-mlp", "mean-mlp", "gcn", "gin-0", "graphsage", "attention", "gin-eps", "ppgn")

_CELL = (0.5, 0.4)

# A name, and a text for each pair: empty for a tie, and None where there is no answer.
Column = tuple[str, list[str | None]]


def catalogue(
    *,
    pairs: Sequence[str] = tuple(PAIRS),
    tests: Sequence[str] = TESTS,
    models: "Sequence[Model]" = MODELS,
    rounds: int = 4,
    ax: Axes | None = None,
) -> Axes:
    """Run tests and models on the catalogue's pairs, and draw which of them split each pair.

    Args:
        pairs: Names from `wl.catalogue.PAIRS`. Those of Figure 3 compare two nodes after one
            round, which can be read from built-in models only.
        tests: Names from `wl.EXACT_TESTS`.
        models: Anything that `expressivity.audit` takes, or `awl`. They get random weights.
        rounds: The depth of the tests and the built-in models, and the length of `awl`'s walks.
        ax: Where to draw; by default, on a new figure.

    Returns:
        The axes.

    >>> ax = catalogue(pairs=["decalin"], tests=["1-wl", "2-fwl"], models=[])
    """
    if any(isinstance(names, str) for names in (pairs, tests, models)):
        raise InputError("pairs, tests and models are each a list")
    if not pairs or not (tests or models):
        raise InputError("the grid needs a pair, and a test or a model")
    for name in pairs:
        require_choice("pair", name, PAIRS)
    rows = [PAIRS[name] for name in pairs]
    columns: dict[str, list[Column]] = {
        "Tests": [(test, [_round(row, test, rounds) for row in rows]) for test in tests]
    }
    if models:
        from expressivity.suites.catalogued import model_splits  # imports torch
        from expressivity.suites.scoring import model_name

        marks = {True: "✓", False: "", None: None}
        columns["Models"] = [
            (shortened(model_name(m), 24), [marks[s] for s in model_splits(m, rows, rounds)])
            for m in models
        ]
    return _draw(rows, {title: group for title, group in columns.items() if group}, rounds, ax)


def _round(pair: Pair, test: str, rounds: int) -> str:
    first = catalogued(pair.name, test, rounds).round
    return "" if first is None else str(first)


def _draw(rows: list[Pair], groups: dict[str, list[Column]], rounds: int, ax: Axes | None) -> Axes:
    titles = [" vs ".join(row.titles) for row in rows]
    names = [name for group in groups.values() for name, _ in group]
    left = max(text_width(title, 9.5) for title in titles) + 0.3
    slant = 0.71 * max(text_width(name, 9.5) for name in names)
    top = 0.65 + slant
    bottom = top + len(rows) * _CELL[1]
    key = f"Filled: split (a number is the first round that differs). =: tied for {rounds} rounds."
    if any(row.centres for row in rows):
        key += " Rows in braces compare two nodes with those neighbours, after one round."
    right = left + len(names) * _CELL[0] + 0.25 * len(groups)
    canvas = Canvas(right + slant - 0.2, bottom + 0.15, ax, note=key)
    for row, title in enumerate(titles):
        canvas.text((left - 0.12, top + (row + 0.5) * _CELL[1]), title, 9.5, "right")
    for heading, group in groups.items():
        span = len(group) * _CELL[0]
        canvas.text((left + span / 2, 0.24), heading, 11, weight="bold")
        canvas.lines([[(left, 0.42), (left + span, 0.42)]], 0.8, FAINT)
        for name, cells in group:
            x = left + _CELL[0] / 2
            canvas.text(
                (x - 0.04, top - 0.1), name, 9.5, "left", rotation=45, rotation_mode="anchor"
            )
            for row, cell in enumerate(cells):
                y = top + row * _CELL[1]
                corner, size = (left + 0.025, y + 0.025), (_CELL[0] - 0.05, _CELL[1] - 0.05)
                if cell:
                    canvas.card(corner, *size, edge=BLUE, face=BLUE)
                    canvas.text((x, y + _CELL[1] / 2), cell, color="white", weight="bold")
                elif cell is not None:
                    canvas.card(corner, *size)
                    canvas.text((x, y + _CELL[1] / 2), "=", color=MUTED)
            left += _CELL[0]
        left += 0.25
    return canvas.ax
