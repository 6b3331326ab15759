"""`expressivity suite`: score a test or a model on pairs of graphs."""

from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

from expressivity.cli import brec
from expressivity.cli.inputs import Reader, with_reader_of_graphs
from expressivity.cli.models import (
    CollateOption,
    EdgeFeaturesOption,
    ExampleOption,
    TransformOption,
)
from expressivity.cli.output import JsonOption, print_json, print_table, progress_bar, say
from wl.display import leaving_out
from wl.errors import InputError, require_choice
from wl.files import require_writable

if TYPE_CHECKING:
    from expressivity.suites import PartScore

_DRAWS = 4


@with_reader_of_graphs
def command(
    suite: Annotated[
        str,
        typer.Argument(
            metavar="SUITE",
            help="BREC, EXP, CSL, graph8c, strongly-regular, sr25, a file, or a folder of files.",
        ),
    ],
    reader: Reader,
    test: Annotated[str | None, typer.Option(metavar="T", help="Any test of compare.")] = None,
    model: Annotated[
        str | None,
        typer.Option("--model", metavar="MODEL", help="A built-in name, or file.py:factory."),
    ] = None,
    rounds: Annotated[
        int | None, typer.Option(metavar="R", help="The depth of the test or built-in model.")
    ] = None,
    readout: Annotated[str, typer.Option(metavar="P", help="A test's: sum, mean or max.")] = "sum",
    all_pairs: Annotated[
        bool | None,
        typer.Option(
            "--all-pairs/--consecutive",
            help="Pair every two graphs of a file, or graphs 0 and 1, 2 and 3, and so on.",
            show_default=False,
        ),
    ] = None,
    draws: Annotated[int, typer.Option(metavar="N", help="Weight draws for a model.")] = _DRAWS,
    given_weights: Annotated[
        bool, typer.Option("--given-weights", help="Keep the model's weights; draw none.")
    ] = False,
    in_features: Annotated[
        int | None, typer.Option(metavar="N", help="The input width to build the model with.")
    ] = None,
    example: ExampleOption = None,
    transform: TransformOption = None,
    collate: CollateOption = None,
    edge_features: EdgeFeaturesOption = None,
    seed: Annotated[int, typer.Option(metavar="S", help="Seeds the weights.")] = 0,
    protocol: Annotated[
        str, typer.Option(metavar="P", help="untrained, or brec: train a model on each pair.")
    ] = "untrained",
    epochs: brec.EpochsOption = None,
    batch_size: brec.BatchSizeOption = None,
    learning_rate: brec.LearningRateOption = None,
    device: brec.DeviceOption = None,
    jobs: brec.JobsOption = None,
    out: brec.OutOption = None,
    table: brec.TableOption = None,
    json: JsonOption = False,
) -> None:
    """Score a test or a model on a suite of graph pairs."""
    require_choice("protocol", protocol, ("untrained", "brec"))
    shared: dict[str, Any] = {
        "rounds": rounds,
        "all_pairs": all_pairs,
        "in_features": in_features,
        "example": example,
        "transform": transform,
        "collate": collate,
        "edge_features": edge_features,
        "seed": seed,
        "data_dir": reader.data_dir,
        "load": partial(reader.load, refining=True),
    }
    training = _given(
        epochs=epochs,
        batch_size=batch_size,
        learning_rate=learning_rate,
        device=device,
        jobs=jobs,
        out=out,
        table=table,
    )
    if protocol == "brec":
        if model is None or (test, readout, draws, given_weights) != (None, "sum", _DRAWS, False):
            raise InputError(
                "--protocol brec trains a fresh --model on each pair, "
                "and takes no --test, --readout, --draws or --given-weights"
            )
        if table is not None and table.exists():
            require_writable(table, reader.files(suite, example))
        brec.run(suite, model, as_json=json, **shared, **training)
        return
    for name in training:
        raise InputError(f"--{name.replace('_', '-')} goes with --protocol brec")

    from expressivity.suites import score_suite

    with progress_bar("scoring") as progress:
        score = score_suite(
            suite,
            test=test,
            model=model,
            readout=readout,
            draws=draws,
            given_weights=given_weights,
            progress=progress,
            **shared,
        )
    if json:
        print_json({"suite": suite, "test": test, "model": model, **asdict(score)})
        return
    counts = f"{score.distinguished:,} of {score.pairs:,} pairs{leaving_out(score.left_out)}"
    say(f"{test or model} distinguishes {counts}\n")
    print_table(
        ["part", "graphs", "paired", "pairs", "distinguished", "share"],
        map(_row, score.parts),
    )
    if model is not None and not given_weights:
        say("\nThe model is untrained. A split is shown by a weight draw; a tie is only evidence.")


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _row(part: "PartScore") -> list[str]:
    # Rounded down, so that 100% means every pair.
    share = 1000 * part.distinguished // part.pairs / 1000
    paired = "every two" if part.all_pairs else "consecutive"
    counts = f"{part.pairs:,}", f"{part.distinguished:,}"
    return [part.name, f"{part.graphs:,}", paired, *counts, f"{share:.1%}"]
