"""`expressivity atlas`"""

from pathlib import Path
from typing import Annotated

import typer

from expressivity.cli.output import JsonOption, print_json, print_table, progress_bar
from wl.errors import InputError


def command(
    layer: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Audit only this entry, such as gat; may repeat."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write the table as Markdown.")
    ] = None,
    seed: Annotated[
        int, typer.Option(min=0, help="Decides the weights and the larger graphs.")
    ] = 0,
    as_json: JsonOption = False,
) -> int:
    """Audit PyG's layers, and two models that pass 1-WL."""
    from expressivity.auditing.atlas import COLUMNS, ENTRIES, audit_entries, markdown, row

    if out is not None and (out.is_dir() or not out.parent.is_dir()):
        raise InputError(f"cannot write {out}: expected a file in an existing folder")
    names = layer or list(ENTRIES)
    reports = []
    with progress_bar("Auditing") as progress:
        for report in audit_entries(names, seed):
            reports.append(report)
            progress(len(reports), len(names))
    if as_json:
        print_json({"layers": [report.to_dict() for report in reports]})
    else:
        print_table(COLUMNS, map(row, reports))
    if out is not None:
        out.write_text(markdown(reports), encoding="utf-8")
    return 0
