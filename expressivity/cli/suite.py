"""`expressivity suite`: score a test or a model on pairs of graphs."""

from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from expressivity.cli.inputs import Reader, with_reader
from expressivity.cli.output import JsonOption, print_json, print_table, progress_bar, say

if TYPE_CHECKING:
    from expressivity.suites import PartScore


@with_reader
def command(
    suite: Annotated[
        str,
        typer.Argument(
            metavar="SUITE",
            help="BREC, EXP, CSL, graph8c, strongly-regular, sr25, a file, or a folder of files.",
        ),
    ],
    reader: Reader,
    test: Annotated[str | None, typer.Option(metavar="T", help="A rule, 2-fwl or 3-fwl.")] = None,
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
    draws: Annotated[int, typer.Option(metavar="N", help="Weight draws for a model.")] = 4,
    given_weights: Annotated[
        bool, typer.Option("--given-weights", help="Keep the model's weights; draw none.")
    ] = False,
    in_features: Annotated[
        int | None, typer.Option(metavar="N", help="The input width to build the model with.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="S", help="Seeds the weight draws.")] = 0,
    json: JsonOption = False,
) -> None:
    """Score a test or a model on a suite of graph pairs."""
    from expressivity.suites import score_suite

    with progress_bar("scoring") as progress:
        score = score_suite(
            suite,
            test=test,
            model=model,
            rounds=rounds,
            readout=readout,
            all_pairs=all_pairs,
            draws=draws,
            given_weights=given_weights,
            in_features=in_features,
            seed=seed,
            data_dir=reader.data_dir,
            load=partial(reader.load, refining=True),
            progress=progress,
        )
    if json:
        print_json({"suite": suite, "test": test, "model": model, **asdict(score)})
        return
    say(f"{test or model} distinguishes {score.distinguished:,} of {score.pairs:,} pairs\n")
    print_table(
        ["part", "graphs", "paired", "pairs", "distinguished", "share"],
        map(_row, score.parts),
    )
    if model is not None and not given_weights:
        say("\nThe model is untrained. A split is shown by a weight draw; a tie is only evidence.")


def _row(part: "PartScore") -> list[str]:
    # Rounded down, so that 100% means every pair.
    share = 1000 * part.distinguished // part.pairs / 1000
    paired = "every two" if part.all_pairs else "consecutive"
    counts = f"{part.pairs:,}", f"{part.distinguished:,}"
    return [part.name, f"{part.graphs:,}", paired, *counts, f"{share:.1%}"]
