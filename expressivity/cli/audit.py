"""`expressivity audit`"""

import atexit
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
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
from expressivity.cli.output import JsonOption, print_json, say
from expressivity.cli.plotting import check_plot_file, write_plot
from wl.errors import require_choice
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


@_collecting_rarely()
def command(
    model: Annotated[
        str,
        typer.Argument(
            metavar="MODEL",
            help="A built-in name, file.py:factory, package.module:factory, or a run folder.",
        ),
    ],
    example: ExampleOption = None,
    transform: TransformOption = None,
    collate: CollateOption = None,
    edge_features: EdgeFeaturesOption = None,
    unit: Annotated[
        str, typer.Option(metavar="graph|node|link", help="What the model gives a row for.")
    ] = "graph",
    directed: Annotated[
        bool | None,
        typer.Option(
            "--directed/--undirected",
            help="The kind of probes; by default, as the example is.",
            show_default=False,
        ),
    ] = None,
    rounds: Annotated[
        int | None,
        typer.Option(
            min=0,
            help="Rounds of 1-WL to hold the model to; by default its measured depth. "
            "A built-in model is built this deep.",
        ),
    ] = None,
    expect: Annotated[
        str | None,
        typer.Option(
            metavar="VERDICT",
            help="Exit with status 1 unless the verdict is this: matches, weaker, stronger, "
            "incomparable or not-invariant.",
        ),
    ] = None,
    given_weights: Annotated[
        bool,
        typer.Option("--given-weights", help="Keep the model's weights instead of drawing others."),
    ] = False,
    in_features: Annotated[
        int | None,
        typer.Option(min=1, help="The input width to call the factory with; 3 if unset."),
    ] = None,
    trained: Annotated[
        str | None, typer.Option("--model", help="Which model of a run folder, if it has several.")
    ] = None,
    fold: Annotated[
        int | None, typer.Option(min=0, help="Which fold of a run folder; 0 if unset.")
    ] = None,
    factory: FactoryOption = None,
    seed: Annotated[
        int, typer.Option(min=0, help="Decides the weights and the larger graphs.")
    ] = 0,
    plot_file: Annotated[
        Path | None,
        typer.Option(
            "--plot", metavar="FILE", help="Also draw it: .png, .svg, .pdf or an interactive .html."
        ),
    ] = None,
    as_json: JsonOption = False,
) -> int:
    """Place a model against 1-WL, and show the smallest pair on which they disagree."""
    check_plot_file(plot_file, ".html", inputs=[Path(example)] if example else [])
    from expressivity.auditing import VERDICTS, audit

    if expect is not None:
        require_choice("verdict", expect, VERDICTS)
    with redirect_stdout(sys.stderr):  # whatever the user's code prints is no part of the result
        report = audit(
            model,
            example=example,
            transform=transform,
            edge_features=edge_features,
            collate=collate,
            unit=unit,
            directed=directed,
            factory=factory,
            rounds=rounds,
            given_weights=given_weights,
            in_features=in_features,
            trained=trained,
            fold=fold,
            seed=seed,
        )
    if as_json:
        print_json(report.to_dict())
    else:
        say(str(report))
    if plot_file and plot_file.suffix.lower() == ".html":
        from expressivity.explorer.audits import audit_page

        write_file(plot_file, audit_page(report))
    elif plot_file:
        from expressivity import plot

        write_plot(plot.witnesses(report), plot_file)
    if expect in (None, report.verdict):
        return 0
    print(f"expected {expect}, got {report.verdict}", file=sys.stderr)
    return 1
