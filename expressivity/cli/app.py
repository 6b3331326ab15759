"""Dispatch, and the exit status: 0 done, 1 a claim or expectation failed, 2 bad input."""

import importlib.metadata
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from wl.errors import InputError

# Each is a module here with a function `command`, which imports its heavy libraries when called.
COMMANDS = (
    "verify",
    "compare",
    "census",
    "suite",
    "inspect",
    "audit",
    "atlas",
    "train",
    "predict",
    "reproduce",
    "datasets",
)


def _overview(
    version: Annotated[bool, typer.Option("--version", help="Show the version and exit.")] = False,
) -> None:
    """Tell what a graph neural network can and cannot distinguish."""
    if version:
        print(importlib.metadata.version("expressivity"))
        raise typer.Exit


def _build_app(names: Sequence[str]) -> typer.Typer:
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback(invoke_without_command=True)(_overview)
    for name in names:
        command = importlib.import_module(f"expressivity.cli.{name}").command
        app.command(name, short_help=command.__doc__.partition("\n")[0])(command)
    return app


def _refuse(message: str) -> int:
    print(f"error: {' '.join(message.splitlines())}", file=sys.stderr)
    return 2


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    arguments = list(sys.argv[1:] if arguments is None else arguments) or ["--help"]
    app = _build_app(arguments[:1] if arguments[0] in COMMANDS else COMMANDS)
    try:
        return int(app(arguments, prog_name="expressivity", standalone_mode=False) or 0)
    except (InputError, OSError) as error:
        return _refuse(str(error))
    except Exception as error:
        # typer's usage errors have no public base class that is the same in all its versions.
        if not hasattr(error, "format_message"):
            raise
        return _refuse(error.format_message())
