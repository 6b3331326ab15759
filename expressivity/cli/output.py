"""What every command prints with. Results go to standard output, progress to standard error."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.progress import Progress, TextColumn

from expressivity.tables import terminal_table
from wl.display import printable
from wl.errors import note
from wl.files import require_writable

JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]

_INTERRUPTED = 130


def _console(*, stderr: bool = False) -> Console:
    # Markup is off so that a label such as [red] stays text.
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def say(text: str = "") -> None:
    _console().print(printable(text), soft_wrap=True)


def print_json(result: Mapping[str, Any]) -> None:
    print(json.dumps(result, allow_nan=False))


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    _console().print(terminal_table(columns, rows))


def check_output(path: Path, inputs: Iterable[Path], made: Path | None = None) -> None:
    """Refuse a file that cannot be written, unless it is in a folder that is about to be `made`."""
    if not made or made.exists() or path.parent.resolve() != made.resolve():
        require_writable(path, inputs)


@contextmanager
def resumable(out: Path | None) -> Iterator[None]:
    """On Ctrl-C, say how to go on."""
    try:
        yield
    except (KeyboardInterrupt, Exception) as error:
        if not _began_as_interrupt(error):
            raise
        note(f"stopped; the same command resumes {out}" if out else "stopped; --out keeps a run")
        raise typer.Exit(_INTERRUPTED) from None


def _began_as_interrupt(error: BaseException | None) -> bool:
    """Code that is cut short can raise an error of its own as it cleans up, as zipfile does."""
    while error is not None and not isinstance(error, KeyboardInterrupt):
        error = error.__context__
    return error is not None


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[float, float], None]]:
    """Yield `report(done, total)`, which draws a bar with the time left on a terminal.

    Meanwhile, whatever a user's model prints goes to standard error.
    """
    console = _console(stderr=True)
    console.quiet = not console.is_terminal  # older versions of rich end a hidden bar with a line
    with (
        redirect_stdout(sys.stderr),
        Progress(
            TextColumn("{task.description}", markup=False),
            *Progress.get_default_columns()[1:],
            console=console,
            transient=True,
            disable=not console.is_terminal,
            speed_estimate_period=600,
        ) as bar,
    ):
        task = bar.add_task(printable(description), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
