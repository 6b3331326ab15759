"""Gather a folder's finished cells into JSON, CSV, LaTeX, the results page and the figure."""

import csv
import io
from pathlib import Path
from typing import Any

import filelock

from expressivity.reproduction import plan
from expressivity.reproduction.cells import FORMAT_VERSION, Record, committed_cells, stored_cells
from expressivity.reproduction.figure import draw_figure_4
from expressivity.reproduction.page import results_page
from expressivity.reproduction.plan import DATASETS, FIGURE, TABLE, TABLE_SECTIONS
from expressivity.reproduction.quoted import quoted_figures
from expressivity.reproduction.table import by_model_and_set, caption, our_rows
from expressivity.typesetting import latex_table
from gnn.training.folders.folder import write_json
from wl.files import write_file

Summary = dict[str, Any]

_CSV_COLUMNS = (
    *("source", "section", "model", "dataset", "mean", "std", "epoch"),
    *("train_accuracy", "train_ceiling", "seed", "core_seconds", "commit"),
    *("batch_size", "dropout", "cut_short"),
)


def write_summaries(out: Path, with_committed: bool = False) -> tuple[Summary, Summary]:
    """Rewrite the folder's summaries, and return those of Table 1 and Figure 4.

    The project's committed cells fill the gaps if asked to, or if a user's model is among the rest.
    """
    # Commands with different filters may share a folder.
    with filelock.FileLock(out / ".summaries.lock"):
        cells = {section.key: stored_cells(out, section) for section in (*TABLE_SECTIONS, FIGURE)}
        own = any(plan.is_own(cell["model"]) for listed in cells.values() for cell in listed)
        for section in (*TABLE_SECTIONS, FIGURE) if with_committed or own else ():
            both = by_model_and_set([*committed_cells(section), *cells[section.key]])
            cells[section.key] = [dict(both[at]) for at in sorted(both, key=lambda at: at[::-1])]
        table = _summary(cells[TABLE.key], TABLE)
        table |= {section.key: cells[section.key] for section in TABLE_SECTIONS[1:]}
        table["quoted"] = quoted_figures()
        figure = _summary(cells[FIGURE.key], FIGURE)
        if any(table[section.key] for section in TABLE_SECTIONS):
            write_json(out / "table1.json", table)
            write_file(out / "table1.csv", _table_csv(table))
            write_file(out / "table1.tex", _table_latex(table).encode())
        if figure["cells"]:
            write_json(out / "figure4.json", figure)
            write_file(out / "figure4.csv", _curves_csv(figure["cells"]))
            picture = io.BytesIO()
            draw_figure_4(figure["cells"]).savefig(picture, format="png", dpi=130)
            write_file(out / "figure4.png", picture.getvalue())
        write_file(out / "results.md", results_page(table, figure).encode())
    return table, figure


def _summary(cells: list[Record], section: plan.Section) -> Summary:
    finished = {(cell["model"], cell["dataset"]) for cell in cells}
    not_run = [
        {"model": cell.model, "dataset": cell.dataset}
        for cell in plan.plan_cells(section)
        if (cell.model, cell.dataset) not in finished
    ]
    return {"format_version": FORMAT_VERSION, "cells": cells, "not_run": not_run}


def _table_latex(table: Summary) -> str:
    rows = ([model, *entries] for model, entries in our_rows(table).items())
    return latex_table(caption(table), [["Model", *DATASETS], *rows], wide=True)


def _table_csv(table: Summary) -> bytes:
    rows = [
        {"source": "run", "section": section.key, **cell["settings"], **cell}
        for section in TABLE_SECTIONS
        for cell in table[section.key]
    ]
    rows += [{"source": "not run", "section": TABLE.key, **cell} for cell in table["not_run"]]
    rows += [
        {"source": "quoted", "section": key, **cell}
        for key, cells in table["quoted"].items()
        for cell in cells
    ]
    return _csv(_CSV_COLUMNS, rows)


def _curves_csv(cells: list[Record]) -> bytes:
    """The kernel has no epochs, so it has one row."""
    rows = [
        {**cell, "epoch": epoch, "train_accuracy": round(accuracy, 6)}
        for cell in cells
        for epoch, accuracy in (
            enumerate(cell["curve"], 1) if "curve" in cell else [(None, cell["train_accuracy"])]
        )
    ]
    return _csv(("dataset", "model", "epoch", "train_accuracy"), rows)


def _csv(columns: tuple[str, ...], rows: list[dict[str, Any]]) -> bytes:
    text = io.StringIO()
    writer = csv.DictWriter(text, columns, extrasaction="ignore", lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode(errors="backslashreplace")
