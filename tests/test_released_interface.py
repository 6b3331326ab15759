"""What the released manual names stays: functions, fields, flags and JSON keys.

`released_interface.json` is the record. Defaults and additions are free. Take a name out of the
record only together with its upgrade step in CHANGELOG.md.
"""

import contextlib
import dataclasses
import importlib
import inspect
import io
import json
from pathlib import Path

import networkx as nx
import pytest
import typer

import gnn
import wl
from expressivity.claims.registry import CLAIMS
from expressivity.cli import app

RECORD = Path(__file__).with_name("released_interface.json")
STORED = Path(__file__).parent / "gnn" / "training" / "version_1"
PACKAGES = ("wl", "gnn", "expressivity")
# The modules that the packages export are found through them.
MODULES = (*PACKAGES, "expressivity.auditing")
DUNDERS = ("__len__", "__getitem__", "__iter__")
TESTS = ("1-wl", "mean", "max", "sum-merged", "mean-merged", "max-merged", "2-fwl", "3-fwl")

QUICK = "--epochs 1 --folds 2"
RUNS = {
    "compare": ["compare c6-triangles", "compare g6:Ch g6:Cs"],
    "census": ["census {stored}/graphs.txt --rounds 0"],
    "suite": ["suite CSL --test 1-wl"],
    "inspect": ["inspect {stored}/graphs.txt --features constant --folds 2 --rounds 1"],
    "audit": ["audit gcn --rounds 1", "audit lstm --rounds 1", "audit ppgn --rounds 1"],
    "predict": ["predict {stored}/run {stored}/graphs.txt --model gin-eps"],
    "datasets": ["datasets"],
    "verify": ["verify --claim lemma-5 --examples 1"],
    "train": [
        f"train {{stored}}/graphs.txt --model gin-0,wl-kernel {QUICK} --steps-per-epoch 1 "
        "--engine per-node"
    ],
    "atlas": ["atlas --layer gcn"],
    "reproduce": [
        f"reproduce {experiment} --out {{scratch}} --data-dir {{data}} --dataset MUTAG "
        f"--model gin-0 {QUICK}"
        for experiment in ("table-1", "figure-4")
    ],
}
SLOW = ("audit", "atlas", "reproduce")


def is_ours(thing):
    return str(getattr(thing, "__module__", "")).partition(".")[0] in PACKAGES


def signature(function):
    """`0:a` is a position, `b=` an optional keyword, and `!a` says that a is required."""
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        name, kind, default = parameter.name, parameter.kind, parameter.default
        if kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            yield "*" if kind == parameter.VAR_POSITIONAL else "**"
            continue
        if kind != parameter.KEYWORD_ONLY:
            yield f"{position}:{name}"
        yield f"!{name}" if default is parameter.empty else f"{name}="
        if kind == parameter.POSITIONAL_ONLY:
            yield f"?{name}"


def members(thing):
    """The public attributes that our own classes give to a class or an instance."""
    kind = thing if inspect.isclass(thing) else type(thing)
    names = {name for base in filter(is_ours, kind.__mro__) for name in vars(base)}
    if dataclasses.is_dataclass(kind):
        names |= {field.name for field in dataclasses.fields(kind)}
    elif thing is not kind:
        names |= set(vars(thing))
    return sorted(name for name in names if not name.startswith("_") or name in DUNDERS)


def described(path, thing):
    if inspect.ismodule(thing):
        yield path, sorted(thing.__all__)
        for name in thing.__all__:
            yield from described(f"{path}.{name}", getattr(thing, name))
    elif inspect.isclass(thing):
        yield path, members(thing)
        if inspect.isfunction(thing.__init__):
            yield f"{path}()", list(signature(thing))
        for name in members(thing):
            method = getattr(thing, name, None)
            if inspect.isroutine(method) and callable(method) and name not in DUNDERS:
                yield f"{path}.{name}()", list(signature(method))
    elif callable(thing):
        yield f"{path}()", list(signature(thing))
        returned = inspect.signature(thing).return_annotation
        if inspect.isclass(returned) and is_ours(returned) and not is_exported(returned):
            yield f"{path}() returns", members(returned)


def is_exported(kind):
    return any(kind.__name__ in importlib.import_module(name).__all__ for name in MODULES)


def python_interface():
    entries = {}
    for name in MODULES:
        entries |= described(name, importlib.import_module(name))
    path = nx.path_graph(3)
    return entries | {
        "a Graphs": members(wl.as_graphs(path)),
        "a Refinement": members(wl.refine(path)),
        "a Comparison": members(wl.compare(path, path)),
        "a model's entry": members(gnn.MODELS["gin-0"]),
        "models": list(gnn.MODELS),
        "rules of models": [f"{name}:{x.rule}" for name, x in gnn.MODELS.items() if x.rule],
        "claims": list(CLAIMS),
        "catalogue": list(wl.catalogue.PAIRS),
    }


def usage(command):
    """Like a signature: the arguments by position, and each spelling of each flag."""
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    for each in command.params:
        names = [*each.opts, *each.secondary_opts]
        for name in [f"#{arguments.index(each)}"] if each in arguments else names:
            yield f"!{name}" if each.required else f"{name}="
            if each.multiple or each.nargs != 1:
                yield f"{name}:{'repeats' if each.multiple else each.nargs}"


def command_line():
    root = typer.main.get_command(app._build_app(app.COMMANDS))
    commands = {f"$ {name}": list(usage(each)) for name, each in root.commands.items()}
    return {"$": list(usage(root))} | commands


def key_paths(value, above=""):
    if isinstance(value, dict):
        for key, inner in value.items():
            yield f"{above}{key}"
            yield from key_paths(inner, f"{above}{key}.")
    elif isinstance(value, list):
        for inner in value:
            yield from key_paths(inner, above)


def json_keys(command, scratch, data=None):
    keys = set()
    for line in RUNS[command]:
        words = [x.format(stored=STORED, scratch=scratch, data=data) for x in line.split()]
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            assert app.main([*words, "--json"]) == 0
        keys |= set(key_paths(json.loads(printed.getvalue())))
    return {f"json of {command}": sorted(keys)}


def breaks(released, now):
    """What a program that was written against `released` would trip over."""
    found = [f"{entry} is gone" for entry in released if entry not in now]
    for entry in released.keys() & now.keys():
        old, new = set(released[entry]), set(now[entry])
        optional = {f"!{fact.partition('=')[0]}" for fact in new if "=" in fact}
        optional |= {fact for fact in old if fact.endswith("=") and "**" in new}
        lost = [x for x in old - new - optional if x[0] != "?"]
        demanded = [fact for fact in new - old if fact.startswith(("!", "?"))]
        found += [f"{entry} lost {fact}" for fact in lost]
        found += [f"{entry} now demands {fact}" for fact in demanded]
    return sorted(found)


def recorded(wanted=lambda entry: True):
    record = json.loads(RECORD.read_bytes())
    return {entry: facts for entry, facts in record.items() if wanted(entry)}


def test_python_names_and_signatures_stay():
    released = recorded(lambda entry: not entry.startswith(("$", "json of")))
    assert "wl.read()" in released
    assert breaks(released, python_interface()) == []


@pytest.mark.parametrize("test", TESTS)
def test_the_names_of_tests_stay(test):
    assert wl.classes([nx.path_graph(3), nx.path_graph(2)], test=test, rounds=1).tolist() == [0, 1]


def test_arguments_and_flags_stay():
    released = recorded(lambda entry: entry.startswith("$"))
    assert "$ audit" in released
    assert breaks(released, command_line()) == []


@pytest.mark.parametrize(
    "command", [pytest.param(name, marks=[pytest.mark.slow] * (name in SLOW)) for name in RUNS]
)
def test_json_keys_stay(command, tmp_path, request):
    data = request.getfixturevalue("data_dir") if command == "reproduce" else None
    entry = f"json of {command}"
    assert breaks({entry: recorded()[entry]}, json_keys(command, tmp_path, data)) == []


@pytest.mark.parametrize(
    ("later", "compatible"),
    [
        (lambda a, b=1, *, c=2: 0, True),
        (lambda a=0, b=1, c=2, d=3, **more: 0, True),
        (lambda z, b=1, *, c=2: 0, False),
        (lambda a, c=2, b=1: 0, False),
        (lambda a, *, b=1, c=2: 0, False),
        (lambda a, /, b=1, *, c=2: 0, False),
        (lambda a, b=5, *, c=2: 0, True),
        (lambda a, b, *, c=2: 0, False),
        (lambda a, b=1: 0, False),
        (lambda a, b=1, *, c=2, d: 0, False),
    ],
)
def test_the_guard_tells_a_changed_signature_from_a_grown_one(later, compatible):
    released = dict(described("f", lambda a, b=1, *, c=2: 0))
    assert (breaks(released, dict(described("f", later))) == []) == compatible


def test_the_guard_notices_a_lost_name_method_command_or_key(monkeypatch):
    monkeypatch.setattr(wl.families, "__all__", ["lift"])
    monkeypatch.delattr(wl.Refinement, "classes")
    monkeypatch.setattr(app, "COMMANDS", ("audit", "compare"))
    keys = {"json of compare": list(key_paths({"witnesses": [{"renamed": 1}]}))}
    assert set(breaks(recorded(), python_interface() | command_line() | keys)) >= {
        "wl.families lost cfi_pair",
        "wl.Refinement lost classes",
        "$ train is gone",
        "json of compare lost witnesses.tree",
    }
