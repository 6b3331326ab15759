"""Table 1 as it is shown: which run leads each cell, and how it is written."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from expressivity.reproduction.plan import DATASETS, FOLDS, TABLE, VARIANTS, Cell, is_planned

Record = Mapping[str, Any]
Summary = Mapping[str, Any]
Cells = Mapping[tuple[str, str], Record]

NOT_RUN = "not run"
SHORTENED = f"Some of these runs do not have the paper's epochs and {FOLDS} folds."


def by_model_and_set(cells: Iterable[Record]) -> Cells:
    return {(cell["model"], cell["dataset"]): cell for cell in cells}


def published(table: Summary) -> Cells:
    """The paper's figures, under our names for its models."""
    return {(cell["model"].lower(), cell["dataset"]): cell for cell in table["quoted"]["cells"]}


def searched_sets(table: Summary) -> list[str]:
    """Those on which all seven variants have been searched, on one grid and the same folds."""
    runs = by_model_and_set(table["searched"])

    def design(cell: Record) -> tuple[Any, ...]:
        return cell.get("grid_size"), cell["seed"], len(cell["folds"]), cell["settings"]["epochs"]

    return [
        dataset
        for dataset in DATASETS
        if all((model, dataset) in runs for model in VARIANTS)
        and all(design(runs[m, dataset]) == design(runs["gin-0", dataset]) for m in VARIANTS)
    ]


def leading(table: Summary) -> Cells:
    """A search raises a model's figure, so its cell leads only where the rivals have one too."""
    sets = searched_sets(table)
    searched = [cell | {"searched": True} for cell in table["searched"] if cell["dataset"] in sets]
    return by_model_and_set([*table["cells"], *searched])


def own_models(table: Summary) -> list[str]:
    """The user's."""
    return list(dict.fromkeys(model for model, _ in leading(table) if model not in TABLE.models))


def is_whole(cell: Record) -> bool:
    """Whether it is no quick trial. A cell that was cut short has a mark of its own."""
    epochs = Cell(TABLE, cell["dataset"], cell["model"]).epochs()
    folds = len(cell["folds"]) == FOLDS or cell["protocol"] == "whole-set"
    return folds and bool(cell.get("cut_short") or cell["settings"].get("epochs", epochs) == epochs)


def accuracy(cell: Record | None, missing: str = NOT_RUN) -> str:
    """
    >>> accuracy({"mean": 0.509, "std": 0.038})
    '50.9 ± 3.8'
    """
    if cell is None:
        return missing
    return " ± ".join(
        f"{100 * cell[name]:.1f}"
        for name in ("mean", "std")
        if cell[name] is not None and (name == "mean" or cell.get("protocol") != "whole-set")
    )


def points(difference: float) -> str:
    return f"{round(100 * difference, 1) + 0.0:+.1f}"


def our_rows(table: Summary) -> dict[str, list[str]]:
    """An entry for each of `DATASETS`, by model. The user's come first."""
    cells = leading(table)
    return {
        model: [
            entry(cells[model, dataset])
            if (model, dataset) in cells
            else (NOT_RUN if is_planned(model, dataset) else "-")
            for dataset in DATASETS
        ]
        for model in (*own_models(table), *TABLE.models)
    }


def entry(cell: Record) -> str:
    """Its accuracy, with its setting if that was searched."""
    remarks = []
    if cell.get("searched"):
        names = ("hidden",) * (cell.get("grid_size") == 8) + ("batch_size", "dropout")
        remarks = [f"{n[0]}{cell['settings'][n]:g}" for n in names if n in cell["settings"]]
    if cell.get("cut_short"):
        remarks.append("cut short")
    return accuracy(cell) + (f" ({', '.join(remarks)})" if remarks else "")


def caption(table: Summary) -> str:
    """How to read the table, for each format in which it is written."""
    return " ".join(_caption(table))


def _caption(table: Summary) -> Iterator[str]:
    cells, sets = leading(table).values(), searched_sets(table)
    yield (
        "Accuracy in per cent: the mean ± the standard deviation over the folds. The paper's "
        "protocol picks the epoch and the settings on the folds that it reports, so every figure "
        "is optimistic."
    )
    if sets:
        yield (
            f"On {', '.join(sets)} each of the seven variants has the best of a grid, with its "
            "batch size (b), dropout (d) and, if searched, hidden units (h)."
        )
    yield f"{'Every other' if sets else 'Each'} network has one fixed setting."
    if any(cell.get("cut_short") for cell in cells):
        yield "A cell that was cut short has fewer epochs, so as to take 20 core-minutes at most."
    if own_models(table):
        yield "The built-in rows are this project's committed runs, unless they were run again."
    if not all(map(is_whole, cells)):
        yield SHORTENED
    if len({cell["seed"] for cell in cells}) > 1:
        yield "These runs have different seeds, so their folds differ."
