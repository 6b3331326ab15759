"""`expressivity train`: cross-validate models on a data set."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from expressivity.cli.inputs import DataArgument, TargetReader
from expressivity.cli.models import CollateOption, TransformOption, listed_names
from expressivity.cli.output import (
    JsonOption,
    print_json,
    print_table,
    progress_bar,
    resumable,
    say,
)
from expressivity.cli.plotting import check_plot_file, write_plot
from wl.errors import InputError

if TYPE_CHECKING:
    from gnn.training.results import CrossValidation, ModelResult
    from wl import Graphs

_COLUMNS = {
    "epoch": "the one whose weights were scored; the median, where each fold chooses its own",
    "training": "the score on the examples that the model was trained on",
    "ceiling": "the best training score that the model's ties allow",
    "floor": "the least training error that the model's ties allow",
    "engine": "the code that trained it, which affects only speed and rounding",
}


@dataclass(frozen=True, kw_only=True)
class Training:
    """The options that go to `cross_validate` as they are.

    Args:
        out (DIR): Keep the run in this folder. If it holds a run, resume that with its own options.
        protocol (P): With held-out (the default), settings and epoch are chosen on a part of each
            training fold. With paper they are chosen on the reported folds, which is optimistic.
            With whole-set, one model is trained on all the data.
        features (F): Give each node its label, degree, a constant or its attributes as input. By
            default the data decides.
        folds (N): Cross-validate on N folds, stratified by class. The default is 10.
        group (G): Keep these examples in one fold: duplicates (the default), molecules with one
            scaffold, those with one value in a named column, or none (the default under paper).
        split (scaffold|COLUMN): In place of folds, use the scaffold split, or a column that says
            train, valid or test.
        repeats (N): Train from N seeds, and average the scores. The default is 3 on held-out folds,
            and otherwise 1.
        metric (M): Score by accuracy, roc-auc, rmse or mae. By default the targets decide.
        node_target (COLUMN): Predict this column of the node table, for each node.
        seed (S): This seed decides the folds and the weights. The default is 0.
        epochs (N): Train for N epochs. The default is 350, and the learning rate halves every 50.
        steps_per_epoch (N): Train on N minibatches in each epoch. The default is 50.
        engine (E): Train by the compiled CPU step (compiled), through autograd (torch), or with a
            row for each node (per-node). The default, auto, takes the quickest that applies.
        device (D): Train on this torch device, such as cuda. The default is cpu.
        jobs (N): Use N worker processes; -1 is one for each core.
        scheduler (ADDRESS): Run on the Dask cluster whose scheduler has this address.
        checkpoint_seconds (X): With --out, save unfinished folds this often.
    """

    out: Path | None = None
    protocol: str | None = None
    features: str | None = None
    transform: TransformOption = None
    collate: CollateOption = None
    folds: int | None = None
    group: str | None = None
    split: str | None = None
    repeats: int | None = None
    metric: str | None = None
    node_target: str | None = None
    seed: int | None = None
    epochs: int | None = None
    steps_per_epoch: int | None = None
    engine: str | None = None
    device: str | None = None
    jobs: int = 1
    scheduler: str | None = None
    checkpoint_seconds: float = 5.0


@dataclass(frozen=True, kw_only=True)
class Grid:
    """The settings that may be lists, with commas.

    Args:
        hidden (N,...): Give each layer N units. The default is 32.
        rounds (N,...): Pass messages for N rounds. The default is 4, which makes the paper's five
            layers; wl-kernel tries 1 to 6.
        readout (P,...): Pool a graph's nodes by sum (the default), mean or max.
        batch_size (N,...): Put N graphs in each minibatch. The default is 32.
        dropout (X,...): Drop this share of each layer's scores in training. The default is 0.5.
        learning_rate (X,...): Start Adam at this rate. The default is 0.01.
    """

    hidden: str | None = None
    rounds: str | None = None
    readout: str | None = None
    batch_size: str | None = None
    dropout: str | None = None
    learning_rate: str | None = None

    def lists(self) -> Iterator[tuple[str, list[Any]]]:
        for name, text in vars(self).items():
            parse = {"readout": str, "dropout": float, "learning_rate": float}.get(name, int)
            try:
                if text is not None:
                    yield name, [parse(item.strip()) for item in text.split(",")]
            except ValueError:
                flag, kind = name.replace("_", "-"), "whole numbers" if parse is int else "numbers"
                raise InputError(f"--{flag} takes {kind} parted by commas, not {text!r}") from None


def command(
    data: DataArgument,
    *,
    model: list[str] | None = None,
    training: Training,
    grid: Grid,
    plot: Path | None = None,
    json: JsonOption = False,
    reader: TargetReader,
) -> None:
    """Cross-validate models on a data set.

    Lists, such as --hidden 16,32, form a search grid. Molecules, continuous targets, node targets
    and the paper's nine sets bring defaults of their own. HUBS is a generated set that needs no
    download.

    Args:
        model (M): Train this model: a built-in name, or your own file.py:factory. For several,
            repeat the option or use commas. The default is gin-0, or gine for molecules.
        plot (FILE): Also draw the learning curves, as .png, .svg or .pdf.
    """
    check_plot_file(plot, made=training.out, inputs=reader.files(data))
    options: dict[str, Any] = vars(training) | dict(grid.lists())
    with resumable(training.out):
        graphs = _read(reader, data, training)
        from gnn.training.experiment import cross_validate

        with progress_bar("training") as progress:
            models = listed_names(model) or None
            report = cross_validate(graphs, models, progress=progress, **options)
    if json:
        print_json(report.as_dict())
    else:
        _print_report(report)
    if plot:
        from expressivity.plot import curves

        write_plot(curves(report), plot)


def _read(reader: TargetReader, data: str, training: Training) -> "Graphs":
    """A run that resumes reads its data as it did before."""
    from gnn.training.folders.manifest import StoredRun, named_columns

    options = {option: value for option, value in vars(training).items() if value}
    if stored := StoredRun.begun_in(training.out):
        reader, options = reader.as_in_run(stored.read_with), stored.options | options
        if reader.target is None and stored.target_names and stored.run["unit"] == "graph":
            reader = replace(reader, target=list(stored.target_names))
    return reader.load(data, set_aside=named_columns(options))


def _print_report(report: "CrossValidation") -> None:
    from gnn.training.results import table

    say(f"{report.data}: {', '.join(_facts(report))}")
    say("\n".join(report.remarks()) + "\n")
    columns, rows = table(report.results)
    if all(result.train_bound is None for result in report.results):  # they name no test
        empty = next(i for i, name in enumerate(columns) if name.startswith(("ceiling", "floor")))
        del columns[empty]
        rows = [row[:empty] + row[empty + 1 :] for row in rows]
    print_table(columns, rows)
    say()
    if any(len(result.folds) > 1 for result in report.results):
        over = "folds" if report.procedure.folded else "seeds"
        say(f"± is the standard deviation over the {over}.")
    for name in (column.split()[0] for column in columns):
        if name in _COLUMNS:
            say(f"{name} is {_COLUMNS[name]}.")
    say()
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
