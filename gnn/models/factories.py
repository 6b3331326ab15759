"""A user's own model: find its factory, and build it."""

import inspect
import sysconfig
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

from torch import nn

from gnn.models.importing import import_module, run_file
from wl.errors import InputError

Factory = Callable[..., nn.Module]

_OUR_FOLDERS = (Path(__file__).parents[2] / name for name in ("wl", "gnn", "expressivity"))
_LIBRARIES: list[Path | str] = [
    *_OUR_FOLDERS,
    *map(sysconfig.get_path, ("stdlib", "purelib", "platlib")),
]


def is_user_model(name: str) -> bool:
    """Whether `name` has the form `file.py:factory` or `package.module:factory`."""
    return ":" in name


@contextmanager
def blaming(who: str) -> Iterator[None]:
    """Turn whatever the user's code raises into an InputError, which keeps it as its cause."""
    try:
        yield
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        reason = " ".join(str(error).split())
        raise InputError(f"{who} raised {type(error).__name__}: {reason}{_place(error)}") from error


def _place(error: BaseException) -> str:
    """The innermost line of the user's own code that the error passed through, if any."""
    for frame, line in reversed([*traceback.walk_tb(error.__traceback__)]):
        path, module = Path(frame.f_code.co_filename), str(frame.f_globals.get("__name__"))
        is_generated = module.startswith("torch") or not path.is_file()
        if not (is_generated or any(map(path.is_relative_to, _LIBRARIES))):
            return f" ({path.name}, line {line}, in {frame.f_code.co_name})"
    return ""


def load(name: str, what: str) -> Any:
    """Import what `file.py:name` or `package.module:name` names."""
    source, _, attribute = name.rpartition(":")
    if not source or not attribute:
        raise InputError(f"expected file.py:{what} or package.module:{what}, got {name!r}")
    with blaming(f"importing {source}"):
        module = run_file(Path(source)) if source.endswith(".py") else import_module(source)
    if not hasattr(module, attribute):
        own = [
            key
            for key, value in vars(module).items()
            if callable(value) and getattr(value, "__module__", None) == module.__name__
        ]
        raise InputError(f"{source} has no {attribute!r}; it defines {', '.join(own) or 'nothing'}")
    return getattr(module, attribute)


def load_factory(name: str) -> Factory:
    factory: Factory = load(name, "factory")
    if isinstance(factory, nn.Module) or not callable(factory):
        raise InputError(
            f"{name} is a {type(factory).__name__}; expected a function or class that takes "
            "in_features and returns a torch module"
        )
    return factory


def load_transform(given: Any) -> Callable[[Any], Any]:
    """The transform, or the one of that name. A class, or a function of nothing, makes one."""
    transform = load(given, "transform") if isinstance(given, str) else given
    if inspect.isclass(transform) or (callable(transform) and not takes_arguments(transform)):
        with blaming("making the transform"):
            transform = transform()
    if not callable(transform):
        raise InputError(
            f"a transform is a callable from a PyG Data to a Data, not a {type(transform).__name__}"
        )
    return cast(Callable[[Any], Any], transform)


def load_collate(given: Any) -> Callable[[list[Any]], Any]:
    """The user's function from a list of PyG `Data` to a call, or the one of that name."""
    collate = load(given, "collate") if isinstance(given, str) else given
    if not callable(collate) or not takes_arguments(collate):
        raise InputError(
            "--collate takes a function from a list of PyG Data to what `forward` takes, not "
            + ("one of no arguments" if callable(collate) else f"a {type(collate).__name__}")
        )
    return cast(Callable[[list[Any]], Any], collate)


def _parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    try:
        return list(inspect.signature(function).parameters.values())
    except ValueError:  # it hides its signature
        return [inspect.Parameter("arguments", inspect.Parameter.VAR_POSITIONAL)]


def takes_arguments(function: Callable[..., Any]) -> bool:
    if getattr(function, "__init__", None) is nn.Module.__init__:  # it lists some, and takes none
        return False
    return any(each.kind <= each.VAR_POSITIONAL for each in _parameters(function))


def _edge_parameter(factory: Factory) -> inspect.Parameter | None:
    """The one that is called `edge_features`, or else the second if it is required."""
    further = _parameters(factory)[1:]
    named = [each for each in further if each.name == "edge_features"]
    required = [x for x in further[:1] if x.default is x.empty and x.kind < x.VAR_POSITIONAL]
    return next(iter(named or required), None)


def takes_edge_features(factory: Factory) -> bool:
    return _edge_parameter(factory) is not None


def needs_edge_features(factory: Factory) -> bool:
    parameter = _edge_parameter(factory)
    return parameter is not None and parameter.default is parameter.empty


def instantiate(factory: Factory, in_features: int, edge_features: int = 0) -> nn.Module:
    """Call the factory with the widths that it takes, and check that it gave a module."""
    first = [in_features] if takes_arguments(factory) else []
    edges = _edge_parameter(factory)
    named = {}
    if edges and (edge_features or needs_edge_features(factory)):
        named = {edges.name: edge_features}
    given = [f"{key}={value}" for key, value in ({"in_features": in_features} | named).items()]
    try:
        with blaming(f"the factory, called with {' and '.join(given) if first else 'nothing'},"):
            module = factory(*first, **named)
    except InputError as error:
        if not (edges and named) or "edge" in edges.name:
            raise
        raise InputError(
            f"the factory also needs `{edges.name}`; write a function of in_features that supplies "
            f"it. It was taken for the width of the edge features, and {error}"
        ) from error.__cause__
    if not isinstance(module, nn.Module):
        raise InputError(f"the factory returned a {type(module).__name__}, not a torch module")
    return module
