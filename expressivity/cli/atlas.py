"""`expressivity atlas`"""

from pathlib import Path

from expressivity.cli.options import Natural
from expressivity.cli.output import JsonOption, print_json, print_table, progress_bar, say
from wl.files import require_writable, write_file


def command(
    *,
    layer: list[str] | None = None,
    out: Path | None = None,
    seed: Natural = 0,
    json: JsonOption = False,
) -> int:
    """Audit PyG's convolutions and aggregations, some models of our own, and link decoders.

    Args:
        layer (NAME): Audit only this entry, such as gat. The option may be repeated.
        out (FILE): Also write the table as Markdown.
        seed (S): This decides the weights and the larger graphs.
    """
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
    if json:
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
