"""Dispatch, and the exit status: 0 done, 1 a claim or expectation failed, 2 any refusal."""

import errno
import gc
import importlib.metadata
import re
import sys
import traceback
from collections.abc import Sequence
from typing import Annotated, Any, cast

import typer

from expressivity.cli.options import for_typer
from expressivity.cli.streams import forgiving
from wl.display import printable
from wl.errors import InputError

# Each is a module here with a function `command`, which imports its heavy libraries when called.
COMMANDS = (
    "audit",
    "inspect",
    "compare",
    "train",
    "predict",
    "distance",
    "census",
    "suite",
    "atlas",
    "verify",
    "reproduce",
    "datasets",
)

# torch and the loader of shared libraries have no error type for it, only words. A worker's error
# comes back with the text of its traceback as the cause.
_LACK_OF_MEMORY = re.compile(
    "MemoryError|DefaultCPUAllocator|out of memory|bad_alloc|_ALLOC_FAILED|failed to map segment"
)
_COSTLY_OPTIONS = ("--hidden", "--rounds", "--batch-size", "--jobs", "--threads")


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
        app.command(name, short_help=command.__doc__.partition("\n")[0])(for_typer(command))
    return app


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    gc.set_threshold(10_000)  # by default, a tenth of the time to import torch goes on collecting
    arguments = list(sys.argv[1:] if arguments is None else arguments) or ["--help"]
    app = _build_app(arguments[:1] if arguments[0] in COMMANDS else COMMANDS)
    with forgiving("stderr"):
        try:
            with forgiving("stdout"):
                return int(app(arguments, prog_name="expressivity", standalone_mode=False) or 0)
        except Exception as error:
            if _is_lack_of_memory(error):
                traceback.clear_frames(error.__traceback__)  # they hold what filled it
                message = f"out of memory; {_what_to_lower(app, arguments[0])}"
            elif isinstance(error, InputError | OSError):
                message = str(error)
            # typer's usage errors have no public base class that is the same in all its versions.
            elif hasattr(error, "format_message"):
                message = error.format_message()
            else:
                raise
        print(f"error: {printable(' '.join(message.splitlines()))}", file=sys.stderr)
        return 2


def _is_lack_of_memory(error: BaseException | None) -> bool:
    """Also where it is the cause of another error, as when a user's model is blamed."""
    if error is None:
        return False
    if isinstance(error, InputError):  # its words may be the user's
        return _is_lack_of_memory(error.__cause__)
    if isinstance(error, OSError) and error.errno:
        return error.errno == errno.ENOMEM
    return isinstance(error, MemoryError) or bool(_LACK_OF_MEMORY.search(str(error)))


def _what_to_lower(app: typer.Typer, name: str) -> str:
    command = cast(Any, typer.main.get_command(app)).commands.get(name)
    flags = {flag for parameter in getattr(command, "params", ()) for flag in parameter.opts}
    lower = ", ".join(flag for flag in _COSTLY_OPTIONS if flag in flags)
    advice = f"lower {lower} or the size of the input" if lower else "give a smaller input"
    return advice + (". A run with --out keeps what it finished" if "--jobs" in flags else "")
