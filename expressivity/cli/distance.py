"""`expressivity distance`: which graphs are near each other, and what follows from that."""

import sys
from contextlib import redirect_stdout
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from expressivity.cli.inputs import DataArgument, TargetReader
from expressivity.cli.models import Calling
from expressivity.cli.options import Natural, Positive
from expressivity.cli.output import JsonOption, print_json
from expressivity.cli.plotting import check_plot_file, write_plot
from wl.errors import InputError
from wl.files import require_writable, whole_file

if TYPE_CHECKING:
    from expressivity.similarity.report import Survey
    from wl.distance.metric import Weights

_MOST_TABLE_CELLS = 25_000_000


def command(
    data: DataArgument,
    other: str | None = None,
    *,
    rounds: int = 3,
    weights: str = "pascal",
    features: str | None = None,
    split: str | None = None,
    metric: str | None = None,
    model: str | None = None,
    calling: Calling,
    seed: Natural = 0,
    neighbours: Positive = 3,
    show: Positive = 10,
    out: Path | None = None,
    plot: Path | None = None,
    json: JsonOption = False,
    reader: TargetReader,
) -> None:
    """Measure how far graphs are apart: neighbours, cliffs, and the gap across a split.

    Args:
        other (OTHER): Look for each graph's neighbours in this data set, and not within DATA.
        rounds (R): Compare the nodes' unfolding trees to this depth. A built-in --model is as deep.
        weights (W): Weigh the trees' levels by Pascal's triangle (pascal), by one number, or by a
            number for each round from the leaves up, such as 1,2,4.
        features (F): Start each node from its label, degree, a constant or its attributes. By
            default the data decides.
        split (scaffold|COLUMN): Say how far the test graphs lie from the training graphs, under the
            scaffold split or the one in this column.
        metric (M): Score the nearest neighbours by accuracy, roc-auc, rmse or mae. By default the
            targets decide.
        model (MODEL): Compare this model's embeddings with the distance. It is a built-in name,
            file.py:factory or a run folder.
        seed (S): This seed decides the weights of an untrained model.
        neighbours (K): Name the K nearest neighbours of each graph.
        show (N): Print N graphs or pairs in each table.
        out (FILE): Write the matrix of distances as .npy, .csv, .tsv, .xlsx or .parquet.
        plot (FILE): Also draw a map of the graphs, as .png, .svg or .pdf.
    """
    from expressivity.cli.distance_text import print_survey
    from expressivity.similarity.report import survey
    from gnn.data.splits import SCAFFOLD
    from wl.formats import require_table_suffix

    if model is None and (given := [name for name, x in vars(calling).items() if x is not None]):
        raise InputError(f"--{given[0]} needs --model")
    inputs = reader.files(data, other)
    check_plot_file(plot, inputs=inputs)
    is_table = out is not None and out.suffix.lower() != ".npy" and require_table_suffix(out)
    if out:
        require_writable(out, inputs)
    aside, feeder = [split] if split and split != SCAFFOLD else [], None
    with redirect_stdout(sys.stderr):  # whatever the user's code prints is no part of the result
        if model is not None:
            from expressivity.probing.feeding import Feeder  # brings in torch

            feeder = Feeder(model, rounds=rounds, seed=seed, **vars(calling))
            if run := feeder.run:
                reader, features = reader.as_in_run(run.read_with), features or run.encoding.kind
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
    if plot:
        from expressivity.plot.distances import distance_overview

        write_plot(distance_overview(found), plot)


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
    from wl.formats import write_table

    rows, columns = found.names[0], found.names[-1]
    write_table(path, [("graph", rows), *zip(columns, found.distances.matrix.T, strict=True)])


def _as_json(found: "Survey", neighbours: int) -> dict[str, Any]:
    names, matrix = found.names, found.distances.matrix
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
