"""`expressivity audit`"""

import atexit
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from expressivity.cli.models import (
    CollateOption,
    EdgeFeaturesOption,
    ExampleOption,
    FactoryOption,
    TransformOption,
)
from expressivity.cli.options import Natural
from expressivity.cli.output import JsonOption, print_json, say
from expressivity.cli.plotting import check_plot_file, write_plot
from wl.errors import note, require_choice
from wl.files import write_file

_OBJECTS_BETWEEN_COLLECTIONS = 200_000


@contextmanager
def _collecting_rarely() -> Iterator[None]:
    """Imports make a million objects that all stay, and Python would walk them again and again."""
    usual = gc.get_threshold()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # and once more on its way out
    try:
        yield
    finally:
        gc.set_threshold(*usual)


@dataclass(frozen=True, kw_only=True)
class _Options:
    """Those that go to `expressivity.audit`.

    Args:
        unit (graph|node|link): Say what the model gives a row for.
        directed: Try directed or undirected graphs. By default they are as the example is.
        rounds (R): Hold the model to R rounds of 1-WL, and build a built-in model that deep. The
            default is the model's measured depth.
        given_weights: Keep the model's weights instead of drawing others.
        in_features (N): Call the factory with this input width. The default is 3.
        trained (M): Choose this model of a run folder that has several.
        fold (N): Choose this fold of a run folder. The default is 0.
        seed (S): This decides the weights and the larger graphs.
    """

    example: ExampleOption = None
    transform: TransformOption = None
    collate: CollateOption = None
    edge_features: EdgeFeaturesOption = None
    unit: str = "graph"
    directed: Annotated[bool | None, typer.Option("--directed/--undirected")] = None
    rounds: Annotated[int | None, typer.Option(min=0)] = None
    given_weights: bool = False
    in_features: Annotated[int | None, typer.Option(min=1)] = None
    trained: Annotated[str | None, typer.Option("--model")] = None
    fold: Annotated[int | None, typer.Option(min=0)] = None
    factory: FactoryOption = None
    seed: Natural = 0


@_collecting_rarely()
def command(
    model: str,
    *,
    options: _Options,
    expect: str | None = None,
    plot_file: Annotated[Path | None, typer.Option("--plot")] = None,
    json: JsonOption = False,
) -> int:
    """Place a model against 1-WL, and show the smallest pair on which they disagree.

    Args:
        model (MODEL): A built-in name, file.py:factory, package.module:factory, or a run folder.
        expect (VERDICT): Exit with status 1 unless the verdict is this: matches, weaker, stronger,
            incomparable or not-invariant.
        plot_file (FILE): Also draw the pairs, as .png, .svg, .pdf or an interactive .html.
    """
    check_plot_file(plot_file, ".html", inputs=[Path(options.example)] if options.example else [])
    from expressivity.auditing import VERDICTS, audit

    if expect is not None:
        require_choice("verdict", expect, VERDICTS)
    with redirect_stdout(sys.stderr):  # whatever the user's code prints is no part of the result
        report = audit(model, **vars(options))
    if json:
        print_json(report.to_dict())
    else:
        say(str(report))
    if plot_file and plot_file.suffix.lower() == ".html":
        from expressivity.explorer.audits import audit_page

        write_file(plot_file, audit_page(report))
        note(f"wrote {plot_file}")
    elif plot_file:
        from expressivity import plot

        write_plot(plot.witnesses(report), plot_file)
    if expect in (None, report.verdict):
        return 0
    print(f"expected {expect}, got {report.verdict}", file=sys.stderr)
    return 1
