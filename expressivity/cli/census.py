"""`expressivity census`: the classes and tied pairs of a file of graphs."""

import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from expressivity.cli.inputs import Reader, is_typed, with_reader_of_graphs
from expressivity.cli.output import JsonOption, print_json, print_table, progress_bar, say
from wl.errors import InputError

if TYPE_CHECKING:
    from expressivity.censuses import Census


@with_reader_of_graphs
def command(
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="A path or a name; - reads graph6 from a pipe.")
    ],
    reader: Reader,
    test: Annotated[str, typer.Option(metavar="T", help="Any test of compare.")] = "1-wl",
    rounds: Annotated[int | None, typer.Option(metavar="R", help="[default: until stable]")] = None,
    readout: Annotated[str, typer.Option(metavar="P", help="sum, mean or max.")] = "sum",
    groups: Annotated[int, typer.Option(metavar="N", help="How many tied groups to list.")] = 5,
    threads: Annotated[int | None, typer.Option(metavar="N", help="[default: up to 4]")] = None,
    json: JsonOption = False,
) -> None:
    """Count the classes and tied pairs in a file of graphs."""
    from expressivity.censuses import census

    with progress_bar("counting") as progress:
        report = census(
            _source(file, reader),
            test,
            rounds,
            readout,
            groups=groups,
            node_attr=reader.node_attr,
            edge_attr=reader.edge_attr,
            format=reader.format,
            limits=reader.limits,
            threads=threads,
            progress=progress,
        )
    if json:
        print_json(asdict(report))
    else:
        _show(report)


def _source(file: str, reader: Reader) -> Any:
    from expressivity.censuses.counting import STREAMED, is_streamed
    from expressivity.suites.parts import generated
    from wl.datasets import locate

    if file == "-":
        if reader.format not in (None, *STREAMED):
            raise InputError(f"standard input is read as graph6 or sparse6, not {reader.format}")
        return sys.stdin
    if is_typed(file):
        return reader.load(file)
    if graphs := generated(file):
        return graphs
    path = locate(file, reader.data_dir)
    if reader.encoding is None and is_streamed(path, reader.format):
        return path
    return reader.load(path, refining=True)


def _show(report: "Census") -> None:
    from expressivity.censuses.counting import as_table

    caption, columns, rows = as_table(report)
    say(f"{caption}\n")
    print_table(columns, rows)
    if report.first_groups:
        naming = (
            "by their graphs' ids" if report.first_groups[0].ids else "with graphs numbered from 0"
        )
        say(f"\nThe first tied groups, {naming}:")
    for group in report.first_groups:
        lines = group.graph6 or ("",) * len(group.members)
        members = [
            f"{member} {line if len(line) <= 40 else ''}".strip()
            for member, line in zip(group.ids or group.members, lines, strict=True)
        ]
        more = group.size - len(members)
        say("  " + ", ".join(members) + (f", and {more:,} more" if more else ""))
