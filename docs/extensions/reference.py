"""Writes docs/reference/: a page for each command and each module of the stable interface."""

import inspect
import re
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

import typer
from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx

from docs.extensions.interface import PACKAGES, exports, is_property, members, modules, records
from docs.extensions.navigation import toctree
from expressivity.cli.app import COMMANDS, _build_app

_PYTHON_NAME = re.compile(rf"({'|'.join(PACKAGES)})(\.\w+)+")
_COMMAND = re.compile(rf"expressivity ({'|'.join(COMMANDS)})")


def command_page(command: Any) -> Iterator[str]:
    context = typer.Context(command, info_name=f"expressivity {command.name}")
    yield f"# expressivity {command.name}"
    yield _escaped(inspect.cleandoc(command.help))
    yield f"```text\n{' '.join([context.info_name, *command.collect_usage_pieces(context)])}\n```"
    for kind in ("argument", "option"):
        parameters = [each for each in command.params if each.param_type_name == kind]
        records = [record for each in parameters if (record := each.get_help_record(context))]
        if records:
            yield f"## {kind.capitalize()}s"
            yield from (f"`{usage}`\n: {_escaped(text)}" for usage, text in records)


def _escaped(text: str) -> str:
    """Help is plain text, but for code between backticks."""
    return re.sub(r"(`.*?`)|([\\*_<\[])", lambda found: found[1] or f"\\{found[2]}", text)


def module_page(module: ModuleType, homes: Mapping[int, str]) -> Iterator[str]:
    """`homes` says by `id` where an object is shown: under an exported name, or in a module."""
    name = module.__name__
    yield f"{name}\n{'=' * len(name)}"
    yield f".. automodule:: {name}"
    for key, thing in exports(module).items():
        if inspect.ismodule(thing):
            continue
        if homes[id(thing)] != f"{name}.{key}":
            yield f".. py:data:: {key}\n\n   The same as `{homes[id(thing)]}`."
        elif inspect.isclass(thing):
            yield from _class(key, thing)
        elif inspect.isroutine(thing):
            yield f".. autofunction:: {key}"
        else:
            listed = [thing] if isinstance(thing, str) else thing
            kind = "A mapping with the keys" if isinstance(thing, Mapping) else "Holds"
            yield f".. py:data:: {key}\n\n   {kind} {', '.join(f'`{each}`' for each in listed)}."
    others = [kind for kind in records(module) if homes[id(kind)] == name]
    if others:
        yield "Returned records\n----------------"
    for kind in others:
        yield f".. currentmodule:: {kind.__module__}"
        yield from _class(kind.__name__, kind)


def _class(name: str, kind: type) -> Iterator[str]:
    yield f".. autoclass:: {name}"
    for key, member in members(kind).items():
        yield f"   .. auto{'property' if is_property(member) else 'method'}:: {key}"


def write_pages(app: Sphinx) -> None:
    folder = Path(app.confdir, "reference")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    commands = typer.main.get_command(_build_app(COMMANDS)).commands
    homes: dict[int, str] = {}
    for module in modules():
        for key, thing in exports(module).items():
            homes.setdefault(id(thing), f"{module.__name__}.{key}")
    for module in modules():
        for kind in records(module):
            homes.setdefault(id(kind), module.__name__)
    pages = {f"{name}.md": command_page(commands[name]) for name in COMMANDS}
    pages |= {f"{module.__name__}.rst": module_page(module, homes) for module in modules()}
    for name, blocks in pages.items():
        (folder / name).write_text("\n\n".join(blocks) + "\n", encoding="utf-8")


def list_pages(app: Sphinx, page: str, source: list[str]) -> None:
    if page == "docs/commands":
        source[0] += toctree(f"{name} <reference/{name}>" for name in COMMANDS)
    if page == "docs/python":
        source[0] += toctree(f"reference/{module.__name__}" for module in modules())


def link_names(app: Sphinx, tree: nodes.document) -> None:
    """`wl.compare` and `expressivity audit` lead to their entries, on whichever page they stand."""
    for code in list(tree.findall(nodes.literal)):
        if not isinstance(code.parent, nodes.paragraph):  # it is in a link or a heading
            continue
        if command := _COMMAND.fullmatch(code.astext()):
            domain, kind, target = "std", "doc", f"/docs/reference/{command[1]}"
        elif _PYTHON_NAME.fullmatch(code.astext()):
            domain, kind, target = "py", "obj", code.astext()
        else:
            continue
        to = {"refdomain": domain, "reftype": kind, "reftarget": target, "refexplicit": True}
        inner = nodes.inline("", "", code.deepcopy())
        code.replace_self(addnodes.pending_xref("", inner, refdoc=app.env.docname, **to))


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", write_pages)
    app.connect("source-read", list_pages)
    app.connect("doctree-read", link_names)
