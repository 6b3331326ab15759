"""`expressivity predict`: apply a finished run to new graphs."""

import sys
from collections.abc import Mapping
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from expressivity.cli.inputs import DataArgument, Reader
from expressivity.cli.models import FactoryOption
from expressivity.cli.output import JsonOption, print_json, print_table, say
from wl.errors import InputError, note
from wl.files import require_writable

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from gnn import Predictor
    from gnn.training.prediction import Assessment
    from wl import Graphs

Columns = list[tuple[str, list[Any]]]  # headings and cells; None is an empty cell


def command(
    run: Path,
    data: DataArgument,
    *,
    model: str | None = None,
    factory: FactoryOption = None,
    transform: str | None = None,
    collate: str | None = None,
    device: str = "cpu",
    out: Path | None = None,
    json: JsonOption = False,
    reader: Reader,
) -> None:
    """Apply a finished run to new graphs, averaging its models.

    DATA is read as the training data was. For a file of molecules it prints CSV: every row of
    the file, with its predictions.

    Args:
        run (RUN): This is the folder that `train --out` wrote.
        model (M): Choose this model of a run that has several.
        transform (FILE.py:NAME): Name the transform that the run was trained with, if any.
        collate (FILE.py:NAME): Name the collate function that the run was trained with, if any.
        device (D): Run the networks on this torch device, such as cuda.
        out (FILE): Write the predictions as .csv, .tsv, .xlsx or .parquet.
    """
    from wl.formats.table_writing import as_csv, distinct, require_table_suffix, write_table

    if out:
        require_writable(out, reader.files(data))
        require_table_suffix(out)
    from gnn.training.folders.manifest import StoredRun, named_columns
    from gnn.training.folders.predictors import load_predictor

    with redirect_stdout(sys.stderr):  # whatever a user's model prints is no part of the result
        predictor = load_predictor(
            run, model, factory=factory, transform=transform, collate=collate
        )
        # A graph's columns are no features, and new data need not have its split or group.
        aside = named_columns(StoredRun.read(run).options) if predictor.unit == "node" else []
        graphs = _read(reader, data, predictor.read_with, aside)
        if predictor.early_format and not (graphs.read_with or predictor.encoding.fields):
            note("this older run did not record options such as --directed; give any that it had")
        if predictor.encoding.fields and "smiles" not in graphs.graph_columns:
            raise InputError(
                f"the run was trained on molecules, but {data} has no column 'smiles'; "
                "name it with --smiles-column"
            )
        found = predictor.assess(graphs, device=device)
    given = _given(graphs, predictor.unit)
    columns = given + distinct(given + _added(found, predictor, graphs))[len(given) :]
    if out:
        write_table(out, columns)
    if json:
        print_json(_as_json(found, predictor, graphs) | {"input": dict(given)})
    elif out:
        say(f"Wrote {len(columns[0][1]):,} rows to {out}.")
    elif graphs.source_table:
        (say if sys.stdout.isatty() else print)(as_csv(columns).removesuffix("\n"))
    else:
        _show(columns, found, predictor)


def _read(reader: Reader, data: str, read_with: Mapping[str, Any], aside: list[str]) -> "Graphs":
    try:
        return reader.as_in_run(read_with).load(data, set_aside=aside)
    except InputError:
        # The new file may give its molecules or graphs the usual heading.
        rest = {name: value for name, value in read_with.items() if not name.endswith("_column")}
        if rest != read_with:
            with suppress(InputError):
                return reader.as_in_run(rest).load(data, set_aside=aside)
        raise


def _by_row(values: "NDArray[Any]", graphs: "Graphs") -> list[Any]:
    """An entry for each row of the input, which is None where the row was skipped."""
    cells = values.astype(object)
    cells[values != values] = None
    if not graphs.source_table:
        return list(cells.tolist())
    found = dict(zip(graphs.graph_columns["row"].tolist(), cells.tolist(), strict=True))
    return [found.get(row) for row in range(len(graphs.source_table) - 1)]


def _as_json(found: "Assessment", predictor: "Predictor", graphs: "Graphs") -> dict[str, Any]:
    objective = predictor.objective
    rows = {"predictions": objective.predictions(found.estimates)}
    result: dict[str, Any] = {"target_names": list(predictor.target_names)}
    if not objective.is_error:
        result["classes"] = list(predictor.classes)
        rows["probabilities"] = objective.probabilities(found.estimates)
    rows |= {"spread": found.spread, "unseen": found.unseen}
    return {key: _by_row(values, graphs) for key, values in rows.items()} | result


def _given(graphs: "Graphs", unit: str) -> Columns:
    """The input's own columns; or else what names each graph or node."""
    from gnn.training.tables import naming

    if graphs.source_table:
        return [(heading, cells) for heading, *cells in zip(*graphs.source_table, strict=True)]
    return [(heading, cells.tolist()) for heading, cells in naming(graphs, unit)]


def _added(found: "Assessment", predictor: "Predictor", graphs: "Graphs") -> Columns:
    from gnn.training.tables import by_target, predicted

    spread = by_target(predictor, "spread {}" if found.spread.ndim > 1 else "spread", found.spread)
    columns = [*predicted(predictor, found.estimates), *spread, ("unseen", found.unseen)]
    return [(heading, _by_row(values, graphs)) for heading, values in columns]


def _show(columns: Columns, found: "Assessment", predictor: "Predictor") -> None:
    import numpy as np

    if predictor.classes and found.spread.ndim == 1:  # of the classes, only the likeliest
        likeliest = predictor.objective.probabilities(found.estimates).max(axis=1).tolist()
        columns[-2 - len(predictor.classes) : -2] = [("probability", likeliest)]

    # Five significant digits of what varies, however large the part that all the values share.
    varying = np.maximum(np.ptp(found.estimates, axis=0), np.nan_to_num(found.spread).max(axis=0))
    ratio = np.abs(found.estimates).max(axis=0) / varying if varying.all() else np.array(1e7)
    digits = 5 + int(np.log10(ratio.max().clip(1, 1e7)))

    def shown(heading: str, cell: Any) -> Any:
        if not isinstance(cell, float):
            return "-" if cell is None else cell
        if predictor.classes:
            return f"{cell:.3f}"
        return f"{cell:.3g}" if heading.startswith("spread") else f"{cell:.{digits}g}"

    cells = ([shown(heading, cell) for cell in column] for heading, column in columns)
    print_table([heading for heading, _ in columns], zip(*cells, strict=True))
