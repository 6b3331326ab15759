"""`expressivity inspect`: what a data set holds, and what accuracy or error it allows."""

from contextlib import nullcontext
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from expressivity.cli.inputs import DataArgument, Reader, with_reader
from expressivity.cli.models import CollateOption, FactoryOption, TransformOption
from expressivity.cli.output import JsonOption, print_json, progress_bar, say
from expressivity.cli.plotting import PlotOption, check_plot_file, write_plot
from expressivity.cli.predict import as_in_run

if TYPE_CHECKING:
    from expressivity.inspection import Inspection
    from wl.graphs import Graphs


@with_reader
def command(
    data: DataArgument,
    reader: Reader,
    features: Annotated[
        str | None,
        typer.Option(metavar="F", help="label, degree, constant or attributes [default: train's]."),
    ] = None,
    rounds: Annotated[
        int, typer.Option(metavar="R", help="The greatest depth to tabulate; a built-in --model's.")
    ] = 4,
    folds: Annotated[
        int, typer.Option(metavar="K", help="Folds, as in train --protocol paper.")
    ] = 10,
    seed: Annotated[
        int, typer.Option(metavar="S", help="Seeds the folds, as in train, and a --model.")
    ] = 0,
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
    model: Annotated[
        str | None,
        typer.Option(
            "--model",
            metavar="MODEL",
            help="Say what it loses here: a built-in name, file.py:factory or a run folder.",
        ),
    ] = None,
    trained: Annotated[
        str | None, typer.Option(metavar="M", help="Which model of a run that has several.")
    ] = None,
    fold: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Which fold of a run; 0 if unset.")
    ] = None,
    given_weights: Annotated[
        bool, typer.Option("--given-weights", help="Judge the weights that the factory gives it.")
    ] = False,
    edge_features: Annotated[
        int | None, typer.Option(metavar="0", help="Give the model none of the data's.")
    ] = None,
    factory: FactoryOption = None,
    transform: TransformOption = None,
    collate: CollateOption = None,
    plot_file: PlotOption = None,
    json: JsonOption = False,
) -> None:
    """Describe a data set, its accuracy ceilings or error floors, and what power it needs."""
    check_plot_file(plot_file, inputs=reader.files(data, links))
    from expressivity.inspection.report import inspect, read_for
    from wl.formats.files import single_file
    from wl.formats.options import Options

    reading = Options(encoding=reader.encoding, limits=reader.limits)
    calling: dict[str, Any] = {"trained": trained, "fold": fold, "factory": factory}
    calling |= {"transform": transform, "collate": collate, "given_weights": given_weights}
    calling |= {"edge_features": edge_features}
    feeder = None

    def read(set_aside: list[str], **usual: Any) -> "Graphs":
        return as_in_run(reader, usual).load(data, set_aside=set_aside)

    with nullcontext() if model is None else progress_bar(f"Running {model}") as progress:
        if model is not None:
            from expressivity.probing.feeding import Feeder  # brings in torch

            feeder, calling = Feeder(model, rounds=rounds, seed=seed, **calling), {}
        report = inspect(
            read_for(feeder, read, node_target),
            model=feeder,
            features=features,
            rounds=rounds,
            folds=folds,
            seed=seed,
            time_limit=time_limit,
            metric=metric,
            node_target=node_target,
            unit=unit,
            links=links and single_file(links, reading),
            progress=progress,
            **calling,
        )
    if json:
        print_json(_as_json(report))
    else:
        say(str(report))
    if plot_file:
        from expressivity.plot.losing import losses
        from expressivity.plot.molecules import overview

        write_plot((losses if report.model else overview)(report), plot_file)


def _as_json(report: "Inspection") -> dict[str, Any]:
    examples = {target.name: target.examples for target in report.targets}
    return asdict(replace(report, model=None)) | {
        "ceilings": [
            vars(each) | {"accuracy": each.correct / examples[each.target]}
            for each in report.ceilings
        ],
        "conflicts": [vars(each) | {"kind": each.kind} for each in report.conflicts],
        "answer": report.answer,
        "model": report.model and report.model.to_dict() | {"answer": report.model_answer},
    }
