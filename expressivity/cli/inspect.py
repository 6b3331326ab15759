"""`expressivity inspect`: what a data set holds, and what accuracy or error it allows."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from expressivity.cli.inputs import DataArgument, Reader, with_reader
from expressivity.cli.output import JsonOption, print_json, say
from expressivity.cli.plotting import PlotOption, check_plot_file, write_plot

if TYPE_CHECKING:
    from expressivity.inspection import Inspection


@with_reader
def command(
    data: DataArgument,
    reader: Reader,
    features: Annotated[
        str | None,
        typer.Option(metavar="F", help="label, degree, constant or attributes [default: train's]."),
    ] = None,
    rounds: Annotated[int, typer.Option(metavar="R", help="The greatest depth to tabulate.")] = 4,
    folds: Annotated[
        int, typer.Option(metavar="K", help="Folds, as in train --protocol paper.")
    ] = 10,
    seed: Annotated[int, typer.Option(metavar="S", help="Seeds the folds, as in train.")] = 0,
    metric: Annotated[
        str | None,
        typer.Option(metavar="M", help="As in train: rmse or mae takes whole numbers as amounts."),
    ] = None,
    node_target: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Bound the nodes on this column of the node table."),
    ] = None,
    unit: Annotated[
        str | None,
        typer.Option(metavar="U", help="graph (default), node, or link: all pairs, to find edges."),
    ] = None,
    links: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Bound these pairs: source, target and class, 1 or 0."),
    ] = None,
    time_limit: Annotated[
        float,
        typer.Option(metavar="SECONDS", help="For isomorphism checks; again for stronger tests."),
    ] = 30.0,
    plot_file: PlotOption = None,
    json: JsonOption = False,
) -> None:
    """Describe a data set, its accuracy ceilings or error floors, and what power it needs."""
    check_plot_file(plot_file, inputs=reader.files(data, links))
    from expressivity.inspection import inspect

    report = inspect(
        reader.load(data, set_aside=[] if node_target is None else [node_target]),
        features=features,
        rounds=rounds,
        folds=folds,
        seed=seed,
        time_limit=time_limit,
        metric=metric,
        node_target=node_target,
        unit=unit,
        links=links,
    )
    if json:
        print_json(_as_json(report))
    else:
        say(str(report))
    if plot_file:
        from expressivity.plot.molecules import overview

        write_plot(overview(report), plot_file)


def _as_json(report: "Inspection") -> dict[str, Any]:
    examples = {target.name: target.examples for target in report.targets}
    return asdict(report) | {
        "ceilings": [
            vars(each) | {"accuracy": each.correct / examples[each.target]}
            for each in report.ceilings
        ],
        "conflicts": [vars(each) | {"kind": each.kind} for each in report.conflicts],
        "answer": report.answer,
    }
