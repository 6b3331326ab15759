"""`expressivity suite --protocol brec`: its own options, and what it prints."""

from pathlib import Path
from typing import Annotated, Any

import typer

from expressivity.cli.output import print_json, progress_bar, say
from expressivity.typesetting import typesetter
from wl.errors import note
from wl.files import require_writable, write_file


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=f"For brec: {text}")


EpochsOption = Annotated[int | None, _option("N", "the most epochs on a pair [default: 20].")]
BatchSizeOption = Annotated[int | None, _option("N", "graphs in a batch [default: 16].")]
LearningRateOption = Annotated[float | None, _option("X", "Adam's first rate [default: 0.0001].")]
DeviceOption = Annotated[str | None, _option("D", "a torch device, such as cuda [default: cpu].")]
JobsOption = Annotated[int | None, _option("N", "worker processes; -1 is one a core.")]
OutOption = Annotated[Path | None, _option("DIR", "keep the run here, so that it resumes.")]
TableOption = Annotated[Path | None, _option("FILE", "also write the table: .md or .tex.")]


def run(
    suite: str, model: str, *, as_json: bool, table: Path | None = None, **options: Any
) -> None:
    """`options` go to `score_brec`."""
    out = options.get("out")
    if table is not None:
        typesetter(table)
        if out is None or out.exists() or table.parent.resolve() != out.resolve():
            require_writable(table)
    try:
        from expressivity.suites.brec import score_brec

        with progress_bar("training") as progress:
            score = score_brec(suite, model, progress=progress, **options)
    except KeyboardInterrupt:
        note(f"stopped; the same command resumes {out}" if out else "stopped; --out keeps a run")
        raise
    if as_json:
        asked = {"suite": suite, "test": None, "model": model, "protocol": "brec"}
        print_json(asked | score.as_dict())
    else:
        say(str(score))
    if table is not None:
        write_file(table, typesetter(table)(*score.table()))
