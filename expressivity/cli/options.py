"""Commands are plain functions, and their docstrings are their help.

A parameter before the `*` is an argument, and one after it an option. Each has a line under
`Args:`, such as `rounds (R): The depth.`, unless its annotation brings its own help. One whose type
is a dataclass stands for that class's fields, so that options can be shared, or passed on together.
"""

import copy
import dataclasses
import inspect
import re
from collections.abc import Callable, Iterator
from typing import Annotated, Any, get_args, get_origin

import typer

Natural = Annotated[int, typer.Option(min=0)]
Positive = Annotated[int, typer.Option(min=1)]

# The name, any metavar, and the text, whose later lines are indented further.
_DESCRIBED = re.compile(r"^    (\w+)(?: \((.+?)\))?: (.+(?:\n {8}.+)*)", re.MULTILINE)


def for_typer(command: Callable[..., Any]) -> Callable[..., Any]:
    """`command` with the signature and the docstring that typer reads."""

    def run(**given: Any) -> Any:
        for name, group in _groups(command).items():
            fields = {field.name: given.pop(field.name) for field in dataclasses.fields(group)}
            given[name] = group(**fields)
        return command(**given)

    parameters = list(_parameters(command))
    run.__doc__ = inspect.cleandoc(command.__doc__ or "").partition("\n\nArgs:")[0]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _groups(function: Callable[..., Any]) -> dict[str, Any]:
    types = inspect.get_annotations(function)
    return {name: kind for name, kind in types.items() if dataclasses.is_dataclass(kind)}


def _parameters(function: Any) -> Iterator[inspect.Parameter]:
    owners = getattr(function, "__mro__", [function])
    lines = "\n".join(inspect.cleandoc(owner.__doc__ or "") for owner in owners)
    described = {name: rest for name, *rest in _DESCRIBED.findall(lines)}
    for name, parameter in inspect.signature(function).parameters.items():
        if dataclasses.is_dataclass(kind := parameter.annotation):
            yield from _parameters(kind)
            continue
        if get_origin(kind) is Annotated:
            kind, info = get_args(kind)
        elif parameter.kind is parameter.KEYWORD_ONLY:
            info = typer.Option(f"--{name.replace('_', '-')}")
        else:
            info = typer.Argument()
        if (info := copy.copy(info)).help is None:
            metavar, text = described[name]
            info.metavar, info.help = metavar or None, " ".join(text.split())
        yield parameter.replace(kind=parameter.KEYWORD_ONLY, annotation=Annotated[kind, info])
