"""`--plot FILE`: refuse a bad name before the work starts, and write the figure after it."""

import re
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from expressivity.cli.output import check_output
from wl.errors import InputError, note
from wl.files import WriteError, whole_file

if TYPE_CHECKING:
    from matplotlib.animation import Animation
    from matplotlib.axes import Axes
    from matplotlib.figure import FigureBase

_STILL = (".png", ".svg", ".pdf")
_DOTS_PER_INCH = 150
# Type 3 fonts, the default, are refused by many publishers. The rest keeps files reproducible.
_FILE_STYLE: Any = {"pdf.fonttype": 42, "svg.hashsalt": "expressivity"}
_MISSING_GLYPH = r"Glyph \d+ .*missing from"
_UNDATED = {".svg": {"Date": None}, ".pdf": {"CreationDate": None}}


def check_plot_file(
    path: Path | None, *also: str, made: Path | None = None, inputs: Iterable[Path] = ()
) -> None:
    """`also` are further suffixes, and `made` is a folder that the command is about to make."""
    if path is None:
        return
    if path.suffix.lower() not in (suffixes := (*_STILL, *also)):
        raise InputError(f"--plot needs a name that ends in {', '.join(suffixes)}; got '{path}'")
    try:
        check_output(path, inputs, made)
    except WriteError as error:
        raise InputError(f"--plot {error}") from None


def write_plot(drawn: "Axes | FigureBase | Animation", path: Path) -> None:
    with warnings.catch_warnings(record=True) as caught, whole_file(path) as draft:
        warnings.filterwarnings("always", _MISSING_GLYPH)
        _save(drawn, draft)
    for message in dict.fromkeys(_in_brief(str(warning.message)) for warning in caught):
        note(f"{path}: {message}")
    note(f"wrote {path}")


def _in_brief(warning: str) -> str:
    if re.match(_MISSING_GLYPH, warning):
        return "the font lacks some characters; set font.family in matplotlibrc"
    return warning


def _save(drawn: "Axes | FigureBase | Animation", path: Path) -> None:
    import matplotlib
    from matplotlib.animation import Animation

    if isinstance(drawn, Animation):
        drawn.save(path, writer="pillow", dpi=_DOTS_PER_INCH)
        return
    with matplotlib.rc_context(_FILE_STYLE):
        metadata = _UNDATED.get(path.suffix.lower())
        drawn.figure.figure.savefig(path, dpi=_DOTS_PER_INCH, metadata=metadata)
