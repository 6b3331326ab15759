"""Run cells. Each has a folder `SECTION/DATASET/MODEL`, with its run and its `cell.json`."""

import functools
import importlib.metadata
import subprocess
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import gnn
import wl
from expressivity.reproduction.budget import affordable_epochs
from expressivity.reproduction.cells import (
    FORMAT_VERSION,
    Record,
    cell_folder,
    store_cell,
    stored_cell,
)
from expressivity.reproduction.plan import FIGURE, HELD_OUT, TABLE, Cell
from gnn.training.protocols import published
from gnn.training.runner import Progress

_CUT_RUN = "run-cut-to-"


def run_cells(
    cells: Sequence[Cell],
    out: Path,
    data_dir: Path | None,
    progress: Progress,
    epochs: int,
    **options: Any,
) -> Iterator[Record]:
    """Finish each cell in turn, and yield its record. `options` go to `gnn.cross_validate`."""
    commit = _commit()  # now, since the checkout may move on during the run
    read = functools.cache(lambda name: wl.read(name, data_dir=data_dir))
    finished = {id(cell): stored_cell(out, cell) for cell in cells}
    total, done = sum(cell.cost for cell in cells if not finished[id(cell)]), 0.0
    for cell in cells:
        folder, before = cell_folder(out, cell), finished[id(cell)]
        cost = 0.0 if before else cell.cost

        def advance(tasks: float, of: float, done: float = done, cost: float = cost) -> None:
            progress(done + cost * tasks / of, total)

        # A finished cell is opened too, which costs little and refuses changed settings or data.
        own = cell.options
        own["protocol"] = published(own.get("protocol", "paper"))
        train = functools.partial(
            gnn.cross_validate, read(cell.dataset), cell.model, **own, **options
        )
        planned = cell.epochs(epochs)
        allowed = _allowed_epochs(train, folder, planned) if cell.capped else planned
        run = folder / ("run" if allowed == planned else f"{_CUT_RUN}{allowed}")
        report = train(epochs=allowed, out=run, progress=advance)
        record = _record(cell, report, before["commit"] if before else commit)
        record["cut_short"] = allowed < planned
        store_cell(out, cell, record)
        done += cost
        yield record


def _allowed_epochs(train: Callable[..., object], folder: Path, planned: int) -> int:
    """A run that was cut short resumes as it was cut, whatever the pace is now."""
    for run in sorted(folder.glob(f"{_CUT_RUN}*")):
        if (epochs := run.name.removeprefix(_CUT_RUN)).isdecimal() and int(epochs) < planned:
            return int(epochs)
    here = functools.partial(train, epochs=planned, out=folder / "run", jobs=1, scheduler=None)
    return affordable_epochs(lambda progress: here(progress=progress), planned)


def _record(cell: Cell, report: gnn.CrossValidation, commit: str) -> Record:
    (result,) = report.results
    record = {
        "format_version": FORMAT_VERSION,
        "dataset": cell.dataset,
        "protocol": report.protocol,
        "features": report.features,
        **result.as_dict(),
        "train_accuracy": result.train_score,
        "train_ceiling": result.train_bound,
        "commit": commit,
    }
    if cell.section is not HELD_OUT:
        del record["choices"]  # every fold has the same
    if result.curves and cell.section is FIGURE:
        record["curve"] = result.curves.training[0].tolist()
    if result.curves and cell.section is TABLE:
        record["last_epoch_mean"] = float(result.curves.validation[:, -1].mean())
        record["train_std"] = float(result.curves.training[:, -1].std())
    return record


def _commit() -> str:
    """The checkout's commit, or the version where the package is installed without one."""
    root = Path(__file__).parents[2]
    if not (root / ".git").exists():
        return f"v{importlib.metadata.version('expressivity')}"
    describe = ["git", "-C", str(root), "describe", "--always", "--dirty", "--exclude=*"]
    return subprocess.run(describe, capture_output=True, text=True).stdout.strip() or "unknown"
