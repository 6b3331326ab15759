"""A table as a terminal shows it, for the commands and for `print` of their results alike."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table

from wl.display import printable


def terminal_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for column in columns:
        table.add_column(printable(column), overflow="fold")
    for row in rows:
        table.add_row(*map(printable, row))
    return table


def text_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    # Markup is off so that a label such as [red] stays text.
    console = Console(markup=False, emoji=False, color_system=None, force_jupyter=False)
    with console.capture() as captured:
        console.print(terminal_table(columns, rows))
    return captured.get().rstrip("\n")


def share(count: int, total: int) -> str:
    """A percentage, rounded down so that 100.0% means all."""
    return f"{1000 * count // total / 1000:.1%}"
