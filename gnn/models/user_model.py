"""A user's factory or transform as something that can be trained, here or on another machine."""

import functools
import hashlib
import inspect
import re
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

import torch
from torch import Tensor, nn

from gnn.data.alphabet import Alphabet
from gnn.models.calling import GraphOutput
from gnn.models.factories import (
    Factory,
    is_user_model,
    load_collate,
    load_factory,
    load_transform,
    takes_edge_features,
)
from gnn.models.network import GraphNetwork
from gnn.models.registry import MODELS, build
from wl.errors import InputError

_BUILT_IN_WIDTH = 32  # of the scores that the head is put on


@dataclass(frozen=True)
class Code:
    origin: Any  # `/absolute/file.py:name`, `package.module:name`, or the thing itself
    source: bytes | None = field(default=None, repr=False)  # the file, for workers that lack it

    @classmethod
    def of(cls, given: Any) -> "Code":
        location, _, attribute = given.rpartition(":") if isinstance(given, str) else ("", "", "")
        if not location.endswith(".py"):
            return cls(given)
        path = Path(location).resolve()
        return cls(f"{path}:{attribute}", path.read_bytes())

    @property
    def name(self) -> str | None:
        """By which another process can find it."""
        return self.origin if isinstance(self.origin, str) else None

    def at_hand(self) -> Any:
        """The origin, or where a copy of its file lies if that is gone or changed."""
        if self.source is None:
            return self.origin
        location, _, attribute = self.origin.rpartition(":")
        path = Path(location)
        if not (path.is_file() and path.read_bytes() == self.source):
            path = Path(_folder_holding(path.name, self.source).name, path.name)
        return f"{path}:{attribute}"


@dataclass(frozen=True)
class UserModel:
    """A built-in model behind a user's transform is one too: no test is known to bound it."""

    name: str  # as the table shows it
    code: Code
    transform: Code | None = None
    collate: Code | None = None

    @classmethod
    def of(cls, given: str | Factory, transform: Any = None, collate: Any = None) -> "UserModel":
        if isinstance(given, nn.Module) or not (isinstance(given, str) or callable(given)):
            raise InputError(
                f"a model is a name or a factory, not a {type(given).__name__}: each fold "
                "calls factory(in_features) for a fresh module"
            )
        # A mistake shows here, before any worker starts.
        if isinstance(given, str) and given not in MODELS:
            load_factory(given)
        if transform is not None:
            load_transform(transform)
        if collate is not None:
            load_collate(collate)
        name = given if isinstance(given, str) else getattr(given, "__name__", type(given).__name__)
        helpers = (None if each is None else Code.of(each) for each in (transform, collate))
        return cls(name, Code.of(given), *helpers)

    def __str__(self) -> str:
        return self.name

    @property
    def built_in(self) -> bool:
        return self.code.name is not None and not is_user_model(self.code.name)

    @property
    def helpers(self) -> dict[str, Code]:
        """The user's code beside the factory, by its option."""
        both = {"transform": self.transform, "collate": self.collate}
        return {option: code for option, code in both.items() if code}

    def factory(self, **settings: Any) -> Factory:
        """`settings` are those of `_built_in`."""
        if self.built_in:
            return functools.partial(_built_in, self.name, **settings)
        found = self.code.at_hand()
        return load_factory(found) if isinstance(found, str) else cast(Factory, found)

    def body(self, alphabets: Iterable[Alphabet], **settings: Any) -> GraphOutput:
        helpers = {name: code.at_hand() for name, code in self.helpers.items()}
        return GraphOutput.of(self.factory(**settings), alphabets, **helpers)

    def reads_edge_features(self, in_features: int) -> bool:
        if self.helpers or takes_edge_features(self.factory()):
            return True
        with torch.random.fork_rng(devices=[]):
            return self.body([Alphabet(in_features)]).takes_edge_features

    @property
    def source_checksum(self) -> str | None:
        sources = [each.source for each in (self.code, *self.helpers.values()) if each.source]
        return hashlib.sha256(b"".join(sources)).hexdigest() if sources else None

    def code_checksum(self, alphabets: Iterable[Alphabet], **settings: Any) -> str:
        """Changes when the model is edited, so that an old run is not taken for the new model's."""
        with torch.random.fork_rng(devices=[]):
            module = self.body(alphabets, **settings).module
        own_layers = (
            type(layer)
            for layer in module.modules()
            if type(layer).__module__.partition(".")[0] not in ("torch", "torch_geometric")
        )
        methods = (method for kind in dict.fromkeys(own_layers) for method in vars(kind).values())
        functions = () if self.built_in else (self.factory(), *filter(inspect.isfunction, methods))
        code = [_source_of(each) for each in functions]
        if self.transform:
            code.append(_described(load_transform(self.transform.at_hand())))
        if self.collate:
            code.append(_described(load_collate(self.collate.at_hand())))
        return hashlib.sha256(repr((_without_addresses(repr(module)), code)).encode()).hexdigest()


def _built_in(
    name: str, in_features: int, edge_features: int = 0, *, per_node: bool = False, **settings: Any
) -> nn.Module:
    settings.setdefault("num_classes", _BUILT_IN_WIDTH)
    edge_features *= settings.pop("reads_edge_labels", True)
    network = build(name, in_features, edge_features=edge_features, **settings)
    return _NodeStates(network) if per_node else network


class _NodeStates(nn.Module):
    def __init__(self, network: GraphNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, x: Tensor, edge_index: Tensor, edge_attr: Tensor | None = None) -> Tensor:
        states = torch.cat(self.network.node_states(x, edge_index, edge_attr=edge_attr), dim=1)
        return nn.functional.dropout(states, self.network.dropout, self.training)


def _described(transform: Any) -> str:
    """PyG's transforms leave most of their settings out of their repr."""
    if inspect.isfunction(transform):
        return _source_of(transform)
    inner = map(_described, getattr(transform, "transforms", ()))
    call = _source_of(type(transform).__call__)
    return _without_addresses(repr((transform, getattr(transform, "__dict__", 0), call, *inner)))


def _without_addresses(text: str) -> str:
    return re.sub(r" at 0x\w+", "", text)


def _source_of(function: Any) -> str:
    try:
        return inspect.getsource(function)
    except (OSError, TypeError):  # typed at a prompt, or not a function
        return ""


@functools.cache  # which also keeps the folder for as long as the process lives
def _folder_holding(name: str, source: bytes) -> tempfile.TemporaryDirectory[str]:
    folder = tempfile.TemporaryDirectory()
    Path(folder.name, name).write_bytes(source)
    return folder
