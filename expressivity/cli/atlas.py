"""`expressivity atlas`"""

from pathlib import Path
from typing import Annotated

import typer

from expressivity.cli.output import JsonOption, print_json, print_table, progress_bar, say
from wl.files import require_writable, write_file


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
    """Audit PyG's convolutions and aggregations, some models of our own, and link decoders."""
    from expressivity.auditing.atlas import COLUMNS, ENTRIES, LEFT_OUT, audit_entries, markdown

    if out is not None:
        require_writable(out)
    names = layer or list(ENTRIES)
    left_out = {} if layer else LEFT_OUT
    rows = []
    with progress_bar("Auditing") as progress:
        for row in audit_entries(names, seed):
            rows.append(row)
            progress(len(rows), len(names))
    if out is not None:
        write_file(out, markdown(rows, left_out))
    if as_json:
        refused = [{"model": x.name, "class": x.kind, "reason": x.reason} for x in rows if x.reason]
        skipped = [
            {"model": None, "class": kind, "reason": reason}
            for reason, kinds in left_out.items()
            for kind in kinds
        ]
        reports = [
            {
                **row.report.to_dict(),
                "class": row.kind,
                **{f"on_{k}": x.report and x.report.to_dict() for k, x in row.others.items()},
            }
            for row in rows
            if row.report
        ]
        print_json({"layers": reports, "without_verdict": refused + skipped})
        return 0
    print_table(COLUMNS, (row.cells for row in rows))
    for reason, kinds in left_out.items():
        say(f"No verdict for {', '.join(kinds)}: {reason}.")
    return 0
