"""Get a module from whatever names a model, and find the inputs on which it runs."""

import functools
import os
import random
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import torch
from torch import nn

from expressivity.probing.batches import at_of, one_hot_batch
from expressivity.probing.callers.typed import NOT_TYPED
from expressivity.probing.domain import MAX_LABELS, Domain
from expressivity.probing.examples import Examples
from expressivity.probing.harness import Harness, SeededCollator
from expressivity.probing.isolation import default_dtype, seeded, users_dtype
from expressivity.probing.loading.alphabets import ExampleData, open_example, read_example
from expressivity.probing.loading.copying import copied, memory, tensors_of, widen
from expressivity.probing.precision import Precision
from gnn.data.alphabet import Alphabet
from gnn.models import MODELS, build
from gnn.models.calling import GraphOutput, widths_for
from gnn.models.factories import (
    Factory,
    blaming,
    instantiate,
    is_user_model,
    load_collate,
    load_factory,
    load_transform,
    needs_edge_features,
    takes_arguments,
    takes_edge_features,
)
from wl.errors import InputError, require_choice

Model = str | os.PathLike[str] | nn.Module | Factory

EDGE_FEATURES = 2  # for a model that needs some, and says no more
# Class scores of a built-in model; each is one more view of its graph vector.
_BUILT_IN_OUTPUTS = 8
_MOST_BUILT_IN_ROUNDS = 32
_SAMPLE_CYCLES = (21, 22, 23)  # large enough for any usual transform


@dataclass(frozen=True, kw_only=True)
class Options:
    """Those of `audit`. Here `rounds` only sets a built-in model's depth."""

    example: Any = None  # or its `ExampleData`, if it has been read
    transform: Any = None
    collate: Any = None
    edge_features: int | None = None
    rounds: int | None = None
    given_weights: bool = False
    in_features: int | None = None
    trained: str | None = None
    fold: int | None = None
    factory: Any = None
    seed: int = 0
    alphabet: Alphabet | None = None  # the rows to give for each label, if they are known

    def __post_init__(self) -> None:
        for name, least in (("in_features", 1), ("edge_features", 0)):
            value = getattr(self, name)
            if value is not None and not (hasattr(value, "__index__") and value >= least):
                raise InputError(f"{name} must be a whole number, at least {least}, not {value!r}")
        if not isinstance(self.seed, int | np.integer) or self.seed < 0:
            raise InputError(f"seed must be a whole number, 0 or more; got {self.seed!r}")
        if self.example is not None and self.in_features is not None:
            raise InputError("give an example or in_features, not both: the example has a width")


class Source:
    """Gives the user's module anew, in their own dtype, and alike each time."""

    def __init__(self, model: nn.Module | Factory, widths: tuple[int, int], seed: int) -> None:
        self._factory, self._widths, self._seed = model, widths, seed
        self._pythons_seed = random.random()  # see `fresh_python_random`
        self.first = model if isinstance(model, nn.Module) else self._built()  # never to be run
        self.is_copied = isinstance(model, nn.Module)
        self.is_told_widths = not self.is_copied and takes_arguments(model)
        self.memory = set(map(memory, tensors_of(self.first))) - {None}

    def _built(self) -> nn.Module:
        with seeded(self._seed), default_dtype(users_dtype()):
            random.seed(self._pythons_seed)
            return instantiate(self._factory, *self._widths)

    def __call__(self) -> nn.Module:
        if not self.is_copied:
            module = self._built()
            # A factory may hand out a module, or a part of one, that is not ours to change.
            shared = not self.memory.isdisjoint(map(memory, tensors_of(module)))
            self.is_copied = shared or not set(module.modules()).isdisjoint(self.first.modules())
            if not self.is_copied:
                return module
        with blaming("copying the model"):
            return copied(self.first)


@dataclass(frozen=True, eq=False)
class Builder:
    """All that it takes to build the model again, and to call it."""

    name: str
    source: Source
    alphabet: Alphabet
    domain: Domain
    collator: SeededCollator
    caller: Callable[[nn.Module], GraphOutput]
    data: ExampleData
    given_weights: bool
    settled: GraphOutput | None = None  # a build that has found out how the module is called

    @property
    def dtype(self) -> torch.dtype:
        """That of the user's own module."""
        real = (x.dtype for x in self.source.first.parameters() if x.is_floating_point())
        return next(real, users_dtype())

    def build(self, collator: SeededCollator | None = None) -> Harness:
        """In float64."""
        widen(module := self.source())
        return self._harnessed(module, collator or self.collator)

    def untouched(self, dtype: torch.dtype | None = None) -> Harness:
        """As the user would run it, or else with all its arithmetic in `dtype`."""
        precision = Precision(dtype or self.dtype)
        collator = SeededCollator(self.collator.transform, self.collator.seed, precision)
        return self._harnessed(self.source().cpu(), collator)

    def _harnessed(self, module: nn.Module, collator: SeededCollator) -> Harness:
        network = self.caller(module)
        if self.settled is not None:
            network.call_as(self.settled)
        return Harness(network, self.alphabet, self.domain, collator)


def load_model(model: Model, domain: Domain, options: Options) -> Builder:
    """Find the first of the likely ways to build and feed `model` on which it runs."""
    if (run := run_folder(model)) is not None:
        name, (model, options) = os.fspath(run), _trained_network(run, options)
    elif (options.trained, options.fold, options.factory) != (None, None, None):
        raise InputError("only a run folder has trained models, folds and a --factory to choose")
    elif isinstance(model, nn.Module):
        name = type(getattr(model, "_orig_mod", model)).__name__
    else:
        name, model = _factory(model, options.rounds)
    candidates = _Candidates(name, model, domain, options).builders()
    first = next(candidates)
    return _settled(first) or next(filter(None, map(_settled, candidates)), first)


def run_folder(model: Model) -> Path | None:
    if isinstance(model, str | os.PathLike) and model and Path(model).is_dir():
        return None if model in built_in_names() else Path(model)
    return None


def built_in_names() -> tuple[str, ...]:
    from gnn.baselines.registry import BASELINES  # brings in all of training

    return *MODELS, *BASELINES


def _trained_network(run: Path, options: Options) -> tuple[nn.Module, Options]:
    from gnn.training.folders.manifest import StoredRun
    from gnn.training.folders.predictors import load_predictor  # brings in scikit-learn

    code = {name: getattr(options, name) for name in ("factory", "transform", "collate")}
    with default_dtype(users_dtype()):  # as in training and prediction
        predictor, fold = load_predictor(run, options.trained, **code), options.fold or 0
        networks, encoding = predictor.networks(), predictor.encoding
    # A fold may have been fitted with several seeds, of which the first stands for it.
    if 1 < (folds := StoredRun.read(run).run.get("folds") or 1) < len(networks):
        networks = networks[:: len(networks) // folds]
    if not 0 <= fold < len(networks):
        raise InputError(f"the run has folds 0 to {len(networks) - 1}, not {fold}")
    options = replace(options, given_weights=True, transform=None, collate=None)
    if options.example is None:
        edges = len(encoding.edges.vocabulary) if encoding.edges else 0
        edges = edges if getattr(networks[fold], "edge_features", edges) else 0
        options = replace(options, in_features=len(encoding.vocabulary), edge_features=edges)
    return networks[fold], options


def _factory(model: Any, rounds: int | None) -> tuple[str, Factory]:
    if isinstance(model, str | os.PathLike):
        name = os.fspath(model)
        if is_user_model(name):
            return name, load_factory(name)
        if name.endswith(".py"):
            code = Path(name).read_text(errors="replace") if Path(name).is_file() else ""
            own = re.findall(r"^(?:def|class) ([^\W_]\w*)", code, re.MULTILINE)
            listed = f"; the file defines {', '.join(own)}" * bool(own)
            raise InputError(f"name the factory too, as in {Path(name)}:factory{listed}")
        if os.sep in name:
            raise InputError(f"no such run folder: {name}")
        return name, _built_in(name, rounds)
    if not callable(model):
        raise InputError(
            "expected a model's name, a torch module, or a factory that takes in_features and "
            f"returns one; got {type(model).__name__}"
        )
    name = getattr(model, "__name__", "")
    return name if name.isidentifier() else "factory", model


def _built_in(name: str, rounds: int | None) -> Factory:
    require_choice("model", name, built_in_names())
    if rounds is not None and rounds > _MOST_BUILT_IN_ROUNDS:
        raise InputError(
            f"a built-in model is audited with at most {_MOST_BUILT_IN_ROUNDS} rounds, not {rounds}"
        )
    if name not in MODELS:
        from gnn.baselines.registry import build_baseline

        return lambda width: build_baseline(name, width, _BUILT_IN_OUTPUTS, rounds)
    depth: dict[str, Any] = {} if rounds is None else {"rounds": rounds}
    make: Factory = functools.partial(build, name, num_classes=_BUILT_IN_OUTPUTS, **depth)
    if MODELS[name].edge_features and MODELS[name].rule != "1-wl":  # only if they are asked for
        return lambda width, edge_features=0: make(width, edge_features=edge_features)
    if MODELS[name].edge_features:
        return lambda width, edge_features: make(width, edge_features=edge_features)
    return lambda width: make(width)


class _Candidates:
    """Modules and inputs to try, the likeliest first."""

    def __init__(
        self, name: str, model: nn.Module | Factory, domain: Domain, options: Options
    ) -> None:
        self.name, self.model, self.domain, self.options = name, model, domain, options
        data = ExampleData() if options.example is None else options.example
        self.data = data if isinstance(data, ExampleData) else read_example(open_example(data))
        transform = self.data.transform if options.transform is None else options.transform
        transform = None if transform is None else load_transform(transform)
        collate = None if options.collate is None else load_collate(options.collate)
        self.caller = functools.partial(domain.network, transform=transform, collate=collate)
        self.collator = SeededCollator(transform, options.seed, Precision())
        self.source: Callable[[int, int], Source] = functools.cache(self._source)

    def builders(self) -> Iterator[Builder]:
        options, shared = self.options, (self.domain, self.collator, self.caller, self.data)
        plain = Alphabet(options.in_features or MAX_LABELS)
        bases = [x for x in self.data.alphabets if self.collator.transform or x.widths[0]] or [
            plain
        ]
        for base in [options.alphabet] if options.alphabet else bases:
            for alphabet in self._with_edges(base):
                for widths in widths_for(alphabet, self.collator):
                    source = self.source(*widths)
                    for each in self._adapted(alphabet, self.caller(source.first)):
                        yield Builder(self.name, source, each, *shared, options.given_weights)

    def _with_edges(self, base: Alphabet) -> Iterator[Alphabet]:
        asked = self.options.edge_features
        if base.edge_labels and asked != 0:
            yield base
        elif asked is not None:
            yield base.with_one_hot_edges(asked)
        else:
            needed = not isinstance(self.model, nn.Module) and needs_edge_features(self.model)
            widths = self._after_transform(base)
            network = None if needed else self.caller(self.source(*widths).first)
            if network and not network.signature.needs_edge_features:
                yield base
            if network is None or network.takes_edge_features:
                yield base.with_one_hot_edges(EDGE_FEATURES)

    def _adapted(self, alphabet: Alphabet, network: GraphOutput) -> Iterator[Alphabet]:
        """What was not stated may be read off the module, which may have ignored our widths."""
        widths, edge_widths = [alphabet.labels], [alphabet.edge_labels]
        if alphabet.node_table is None and self.options.in_features is None:
            likely = _likely_widths(network, self._after_transform(alphabet)[0] - alphabet.labels)
            widths = likely + widths if isinstance(self.model, nn.Module) else widths + likely
        if alphabet.edge_labels and alphabet.edge_table is None:
            if network.signature.edge_names == ("edge_weight",):
                weights = torch.arange(1.0, alphabet.edge_labels + 1)
                alphabet = replace(alphabet, edge_table=weights)
            elif self.options.edge_features is None:
                edge_widths += _stated(network, "edge_dim", "edge_features")
                edge_widths += [*widths[:1], *_stated(network, "in_features", "in_channels")[:8]]
        for edge_width in dict.fromkeys(edge_widths):
            for width in dict.fromkeys(widths):
                yield replace(alphabet, labels=width, edge_labels=edge_width)

    def _after_transform(self, alphabet: Alphabet) -> tuple[int, int]:
        return next(widths_for(alphabet, self.collator))

    def _source(self, in_features: int, edge_features: int) -> Source:
        model = self.model
        if edge_features and (isinstance(model, nn.Module) or not takes_edge_features(model)):
            return self.source(in_features, 0)
        try:
            return Source(model, (in_features or 1, edge_features), self.options.seed)
        except InputError as error:
            if in_features >= 0:
                raise
            lazy = "Its types differ in width, so a factory is told -1, as for lazy layers"
            raise InputError(f"{NOT_TYPED}. {lazy}, and {error}") from error.__cause__


def _stated(module: nn.Module, *attributes: str) -> list[int]:
    values = (getattr(layer, name, None) for layer in module.modules() for name in attributes)
    # A lazy layer states -1 or 0, and takes any width.
    widths = (x if x > 0 else MAX_LABELS for x in values if isinstance(x, int))
    return list(dict.fromkeys(widths))


def _likely_widths(module: nn.Module, added: int) -> list[int]:
    """Input widths for a module that was built before we saw it. A transform `added` columns."""
    matrices = (x for x in module.parameters() if not nn.parameter.is_lazy(x) and x.ndim == 2)
    stated = _stated(module, "in_features", "in_channels", "num_embeddings")
    widths = list(dict.fromkeys([*stated, *(matrix.shape[0] for matrix in matrices)]))[:4]
    # A first layer may read a node beside its neighbour, or beside a computed feature.
    widths += [guess for width in widths[:1] for guess in (width // 2, width - 1)]
    return [each for width in widths for each in (width - added, width) if each > 0]


def _settled(builder: Builder) -> Builder | None:
    """The builder, if what it builds runs."""
    domain, alphabet = builder.domain.fitted(builder.alphabet), builder.alphabet
    sample = domain.on(Examples.of(map(nx.cycle_graph, _SAMPLE_CYCLES)))
    harness = builder.build()
    with suppress(InputError), torch.no_grad():
        harness(one_hot_batch(sample.graphs, alphabet.labels, alphabet.edge_labels), at_of(sample))
        given = builder.given_weights or next(harness.parameters(), None) is None
        return replace(builder, settled=harness.network, given_weights=given)
    return None
