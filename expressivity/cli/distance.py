"""`expressivity distance`: which graphs are near each other, and what follows from that."""

import sys
from contextlib import redirect_stdout
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from expressivity.cli.inputs import DataArgument, Reader, with_reader
from expressivity.cli.models import CollateOption, FactoryOption, TransformOption
from expressivity.cli.output import JsonOption, print_json
from expressivity.cli.plotting import PlotOption, check_plot_file, write_plot
from wl.errors import InputError
from wl.files import require_writable, whole_file

if TYPE_CHECKING:
    from expressivity.similarity.report import Survey
    from wl.distance.metric import Weights

_MOST_TABLE_CELLS = 25_000_000


def _option(metavar: str, text: str, **checks: Any) -> Any:
    return typer.Option(metavar=metavar, help=text, **checks)


@with_reader
def command(
    data: DataArgument,
    reader: Reader,
    other: Annotated[
        str | None,
        typer.Argument(metavar="[OTHER]", help="Look for the neighbours here, not within DATA."),
    ] = None,
    rounds: Annotated[int, _option("R", "The depth of the trees.")] = 3,
    weights: Annotated[
        str, _option("W", "pascal, one number, or one for each round from the leaves up: 1,2,4.")
    ] = "pascal",
    features: Annotated[str | None, _option("F", "label, degree, constant or attributes.")] = None,
    split: Annotated[
        str | None, _option("scaffold|COLUMN", "Say how far its test graphs lie from training.")
    ] = None,
    metric: Annotated[
        str | None, _option("M", "accuracy, roc-auc, rmse or mae (default: by the targets).")
    ] = None,
    model: Annotated[
        str | None,
        _option(
            "MODEL", "Set its embeddings against the distance: a run, a name or file.py:factory."
        ),
    ] = None,
    trained: Annotated[str | None, _option("M", "Which model of a run that has several.")] = None,
    fold: Annotated[int | None, _option("N", "Which fold of a run; 0 if unset.", min=0)] = None,
    factory: FactoryOption = None,
    transform: TransformOption = None,
    collate: CollateOption = None,
    seed: Annotated[int, _option("S", "Seeds the weights of an untrained model.", min=0)] = 0,
    neighbours: Annotated[int, _option("K", "The nearest to name for each graph.", min=1)] = 3,
    show: Annotated[int, _option("N", "The rows to print in each table.", min=1)] = 10,
    out: Annotated[
        Path | None, _option("FILE", "Write the matrix: .npy, .csv, .tsv, .xlsx or .parquet.")
    ] = None,
    plot_file: PlotOption = None,
    json: JsonOption = False,
) -> None:
    """Measure how far graphs are apart: neighbours, cliffs, and the gap across a split."""
    from expressivity.cli.distance_text import print_survey
    from expressivity.similarity.report import survey
    from gnn.data.splits import SCAFFOLD
    from wl.formats import require_table_suffix

    calling: dict[str, Any] = {"trained": trained, "fold": fold, "factory": factory}
    calling |= {"transform": transform, "collate": collate}
    if model is None and (given := [name for name, value in calling.items() if value is not None]):
        raise InputError(f"--{given[0]} needs --model")
    inputs = reader.files(data, other)
    check_plot_file(plot_file, inputs=inputs)
    is_table = out is not None and out.suffix.lower() != ".npy" and require_table_suffix(out)
    if out:
        require_writable(out, inputs)
    aside, feeder = [split] if split and split != SCAFFOLD else [], None
    with redirect_stdout(sys.stderr):  # whatever the user's code prints is no part of the result
        if model is not None:
            from expressivity.cli.predict import as_in_run
            from expressivity.probing.feeding import Feeder  # brings in torch

            feeder = Feeder(model, rounds=rounds, seed=seed, **calling)
            if run := feeder.run:
                reader, features = as_in_run(reader, run.read_with), features or run.encoding.kind
        sides = [reader.load(each, set_aside=aside) for each in (data, other) if each is not None]
        if is_table and len(sides[0]) * len(sides[-1]) > _MOST_TABLE_CELLS:
            raise InputError(f"a table holds at most {_MOST_TABLE_CELLS:,} distances; write a .npy")
        asked: dict[str, Any] = {"split": split, "metric": metric, "pairs": show, "model": feeder}
        found = survey(sides, rounds, _weights(weights), features, **asked)
    if json:
        print_json(_as_json(found, neighbours))
    else:
        print_survey(found, neighbours, show)
    if out:
        (_write_table if is_table else _write_array)(found, out)
    if plot_file:
        from expressivity.plot.distances import distance_overview

        write_plot(distance_overview(found), plot_file)


def _weights(text: str) -> "Weights":
    try:
        numbers = [float(word) for word in text.split(",")]
    except ValueError:
        return text
    return numbers if len(numbers) > 1 else numbers[0]


def _write_array(found: "Survey", path: Path) -> None:
    import numpy as np

    with whole_file(path) as draft, draft.open("wb") as file:
        np.save(file, found.distances.matrix)


def _write_table(found: "Survey", path: Path) -> None:
    from expressivity.similarity.report import graph_names
    from wl.formats import write_table

    rows, columns = graph_names(found.sides[0]), graph_names(found.sides[-1])
    write_table(path, [("graph", rows), *zip(columns, found.distances.matrix.T, strict=True)])


def _as_json(found: "Survey", neighbours: int) -> dict[str, Any]:
    from expressivity.similarity.report import graph_names

    names, matrix = [graph_names(side) for side in found.sides], found.distances.matrix
    return {
        "graphs": len(names[0]),
        "others": len(names[1]) if len(names) > 1 else None,
        "rounds": len(found.weights),
        "weights": found.weights,
        "features": found.features,
        "neighbours": [
            {
                "graph": graph,
                "name": names[0][graph],
                "nearest": [
                    {"graph": near, "name": names[-1][near], "distance": matrix[graph, near]}
                    for near in nearest
                ],
            }
            for graph, nearest in enumerate(found.distances.nearest(neighbours).tolist())
        ],
        "targets": [asdict(target) for target in found.targets],
        "split": {part: asdict(gap) for part, gap in found.gaps().items()} or None,
        "model": found.model and {k: v for k, v in asdict(found.model).items() if k != "sample"},
    }
