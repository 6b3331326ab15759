"""`expressivity train`: cross-validate models on a data set."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from expressivity.cli.inputs import DataArgument, Reader, with_reader
from expressivity.cli.models import CollateOption, TransformOption
from expressivity.cli.output import JsonOption, print_json, print_table, progress_bar, say
from expressivity.cli.plotting import PlotOption, check_plot_file, write_plot
from expressivity.cli.predict import as_in_run
from wl.errors import InputError, note

if TYPE_CHECKING:
    from gnn.training.results import CrossValidation, ModelResult
    from wl import Graphs

Value = TypeVar("Value")

_INTERRUPTED = 130


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text)


@with_reader
def command(
    data: DataArgument,
    reader: Reader,
    model: Annotated[
        list[str] | None,
        _option(
            "M",
            "A name or file.py:factory; repeatable (default gin-0; for molecules gine).",
        ),
    ] = None,
    out: Annotated[
        Path | None, _option("DIR", "Keep the run here, or resume it with its own options.")
    ] = None,
    protocol: Annotated[str | None, _option("P", "held-out (default), paper or whole-set.")] = None,
    features: Annotated[str | None, _option("F", "label, degree, constant or attributes.")] = None,
    transform: TransformOption = None,
    collate: CollateOption = None,
    folds: Annotated[int | None, _option("N", "Stratified folds (default 10).")] = None,
    group: Annotated[
        str | None,
        _option("G", "What shares a fold: duplicates (default), scaffold, a column, or none."),
    ] = None,
    split: Annotated[
        str | None,
        _option("scaffold|COLUMN", "One split into train, valid and test, in place of folds."),
    ] = None,
    repeats: Annotated[int | None, _option("N", "Train from N seeds.")] = None,
    metric: Annotated[
        str | None, _option("M", "accuracy, roc-auc, rmse or mae (default: by the targets).")
    ] = None,
    node_target: Annotated[
        str | None, _option("COLUMN", "Predict this column of the node table, for each node.")
    ] = None,
    seed: Annotated[int | None, _option("S", "Decides folds and weights (default 0).")] = None,
    epochs: Annotated[int | None, _option("N", "The rate halves every 50 (default 350).")] = None,
    steps_per_epoch: Annotated[
        int | None, _option("N", "Minibatches in an epoch (default 50).")
    ] = None,
    hidden: Annotated[str | None, _option("N,...", "Units in a layer (default 32).")] = None,
    rounds: Annotated[
        str | None, _option("N,...", "Rounds (default 4, the paper's five layers; kernel 1 to 6).")
    ] = None,
    readout: Annotated[str | None, _option("P,...", "sum, mean or max (default sum).")] = None,
    batch_size: Annotated[
        str | None, _option("N,...", "Graphs in a minibatch (default 32).")
    ] = None,
    dropout: Annotated[
        str | None, _option("X,...", "On each layer's scores (default 0.5).")
    ] = None,
    learning_rate: Annotated[
        str | None, _option("X,...", "Adam's first rate (default 0.01).")
    ] = None,
    engine: Annotated[
        str | None, _option("E", "auto (default), compiled, torch or per-node.")
    ] = None,
    device: Annotated[str | None, _option("D", "A torch device (default cpu).")] = None,
    jobs: Annotated[int, _option("N", "Worker processes; -1 is one a core.")] = 1,
    scheduler: Annotated[str | None, _option("ADDRESS", "Run on this Dask cluster.")] = None,
    checkpoint_seconds: Annotated[float, _option("X", "The time between checkpoints.")] = 5.0,
    plot_file: PlotOption = None,
    as_json: JsonOption = False,
) -> None:
    """Cross-validate models on a data set.

    Lists, such as --hidden 16,32, form a search grid. Molecules, node targets and the paper's
    nine sets bring defaults of their own. HUBS is a generated set that needs no download.
    """
    check_plot_file(plot_file, made=out, inputs=reader.files(data))
    grid: dict[str, Any] = {
        "hidden": _listed("--hidden", hidden, int),
        "rounds": _listed("--rounds", rounds, int),
        "readout": _listed("--readout", readout, str),
        "batch_size": _listed("--batch-size", batch_size, int),
        "dropout": _listed("--dropout", dropout, float),
        "learning_rate": _listed("--learning-rate", learning_rate, float),
    }
    try:
        graphs = _read(reader, data, out, node_target=node_target, split=split, group=group)
        from gnn.training.experiment import cross_validate

        with progress_bar("training") as progress:
            report = cross_validate(
                graphs,
                [name for given in model for name in _model_names(given)] if model else None,
                node_target=node_target,
                metric=metric,
                features=features,
                transform=transform,
                collate=collate,
                protocol=protocol,
                folds=folds,
                group=group,
                split=split,
                repeats=repeats,
                seed=seed,
                epochs=epochs,
                steps_per_epoch=steps_per_epoch,
                engine=engine,
                device=device,
                jobs=jobs,
                scheduler=scheduler,
                out=out,
                checkpoint_seconds=checkpoint_seconds,
                progress=progress,
                **grid,
            )
    except KeyboardInterrupt:
        note(f"stopped; the same command resumes {out}" if out else "stopped; --out keeps a run")
        raise typer.Exit(_INTERRUPTED) from None
    if as_json:
        print_json(report.as_dict())
    else:
        _print_report(report)
    if plot_file:
        from expressivity import plot

        write_plot(plot.curves(report), plot_file)


def _read(reader: Reader, data: str, out: Path | None, **columns: str | None) -> "Graphs":
    """A run that resumes reads its data as it did before."""
    from gnn.training.folders.manifest import StoredRun, named_columns

    options = {option: name for option, name in columns.items() if name}
    if stored := StoredRun.begun_in(out):
        reader, options = as_in_run(reader, stored.read_with), stored.options | options
        if reader.target is None and stored.target_names and stored.run["unit"] == "graph":
            reader = replace(reader, target=list(stored.target_names))
    return reader.load(data, set_aside=named_columns(options))


def _model_names(given: str) -> list[str]:
    """A comma in `file.py:factory` belongs to the path."""
    return [given] if ":" in given else [name.strip() for name in given.split(",")]


def _listed(flag: str, text: str | None, parse: Callable[[str], Value]) -> list[Value] | None:
    if text is None:
        return None
    try:
        return [parse(item.strip()) for item in text.split(",")]
    except ValueError:
        kind = "whole numbers" if parse is int else "numbers"
        raise InputError(f"{flag} takes {kind} parted by commas, not {text!r}") from None


def _print_report(report: "CrossValidation") -> None:
    from gnn.training.results import table

    objective = report.results[0].predictor.objective
    say(f"{report.data}: {', '.join(_facts(report))}")
    say("\n".join(report.remarks()) + "\n")
    print_table(*table(report.results))
    bound = "floor is the least" if objective.is_error else "ceiling is the most"
    say(f"\nTraining scores the models that predict. The {bound} that their rule allows there.")
    for result in report.results:
        say(f"{result.model}: {_settings(result)}")
    if report.differences:
        caption, columns, rows = report.difference_table()
        say(f"\n{caption}:\n")
        print_table(columns, rows)


def _facts(report: "CrossValidation") -> Iterator[str]:
    first = report.results[0]
    predictor, scores = first.predictor, max(len(each.folds) for each in report.results)
    yield f"{len(report.assignment):,} {predictor.unit}s"
    if 0 < len(names := report.target_names) <= 3:
        yield f"target {' and '.join(map(repr, names))}"
    elif (targets := predictor.objective.outputs) > 1 and first.metric != "accuracy":
        yield f"{targets} targets" + (f" from {names[0]!r} to {names[-1]!r}" if names else "")
    if report.classes and len(names) <= 1:
        yield f"{len(report.classes)} classes"
    yield f"{report.features} features"
    if sizes := report.part_sizes():
        yield "split {:,} / {:,} / {:,}".format(*sizes.values())
    if scores > 1:
        yield f"{scores} {'folds' if report.procedure.folded else 'repeats'}"
    yield f"seed {report.seed}"


def _settings(result: "ModelResult") -> str:
    from gnn.data.defaults import ALL_NODES

    shown = asdict(result.settings)
    if result.predictor.unit != "graph":
        shown.pop("readout", None)
        if shown.get("batch_size") == ALL_NODES:
            shown["batch_size"] = "all"
    text = ", ".join(f"{name.replace('_', ' ')} {value}" for name, value in shown.items())
    if len(result.grid) > 1:
        agreeing = sum(choice.settings == result.settings for choice in result.choices)
        share = f" by {agreeing} of the folds" if agreeing < len(result.choices) else ""
        text += f" (chosen{share} from {len(result.grid)} settings)"
    if result.capped_fits:
        text += f"; libsvm's iteration cap stopped {result.capped_fits} of the search's fits"
    return text
