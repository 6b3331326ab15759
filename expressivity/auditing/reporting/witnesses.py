"""Turn what was found into witnesses, each with its proof and the code that measures it again."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from torch import nn

from expressivity.auditing.questions.question import Question
from expressivity.auditing.reporting.records import Count, Level, Witness, written
from expressivity.probing.examples import Examples
from expressivity.probing.loading.models import Model
from expressivity.probing.subject import Subject
from expressivity.proving import Prover
from expressivity.search.evidence import Finding
from expressivity.search.invariance import Call, NotInvariant
from expressivity.search.orders import ORDERS

_OBJECTS = ("example", "transform", "collate", "factory")
_ANY_VALUE = (*_OBJECTS, "edge_features", "rounds", "directed")  # even 0 is no default


@dataclass(frozen=True)
class WitnessWriter:
    subject: Subject[Question]
    model: Model
    options: dict[str, Any]

    def of_finding(
        self, kind: str, found: Finding | None, *, averaged: bool = False
    ) -> Witness | None:
        """A tie goes to the prover, unless it is one of rows `averaged` over many orders."""
        if found is None:
            return None
        pair, is_tie = found.pair, kind in ("missed", "uncounted")
        witness = self._witness(kind, Call(pair[0]), Call(pair[1]), found, ORDERS * averaged)
        return replace(
            witness,
            round=self.subject.domain.first_split(pair),
            draws=found.draws,
            proof=Prover.of(self.subject).prove(pair) if is_tie and not averaged else None,
        )

    def of_fault(self, fault: NotInvariant) -> Witness:
        return self._witness(fault.cause, *fault.calls, fault)

    def levels(
        self, found: Mapping[str, Finding | None], *, averaged: bool = False
    ) -> tuple[Level, ...]:
        witnesses = {k: self.of_finding("beyond", v, averaged=averaged) for k, v in found.items()}
        below = self.subject.domain.levels
        return tuple(Level(k, v is not None, v, tuple(below[k])) for k, v in witnesses.items())

    def counts(
        self, found: Mapping[str, Finding | None], *, averaged: bool = False
    ) -> tuple[Count, ...]:
        return tuple(
            Count(
                pattern,
                tie is not None,
                self.of_finding("uncounted", tie, averaged=averaged),
                None if tie is None else self.subject.domain.numbers(pattern, tie.pair),
            )
            for pattern, tie in found.items()
        )

    def _witness(
        self, kind: str, one: Call, other: Call, found: Finding | NotInvariant, orders: int = 0
    ) -> Witness:
        pair = one.examples[0] + other.examples[0]
        second = "a, after=b" if len(other.examples) > 1 else "b"
        second += ", sort_edges=False" * (not other.sort_edges)
        mean = f", orders={orders}" * bool(orders)
        a, b = map(self._written, pair)
        lines = [
            "from expressivity.auditing import replay",
            f"output = replay({self._source()}{self._arguments(found.numbered_draw)})",
            f"a = {a}",
            f"b = {b}",
            f"print((output(a{mean}) - output({second}{mean})).abs().max().item())",
        ]
        return Witness(
            kind=kind,
            examples=Examples(pair.graphs, pair.at),
            edge_labelled=self.subject.widths[1] > 0,
            round=None,
            gap=found.gap,
            noise=found.noise,
            draws=1,
            orders=orders or None,
            code="\n".join(lines),
        )

    def _written(self, one: Examples) -> tuple[Any, ...]:
        """As `replay` takes it."""
        place = list(one.places[0])
        parts = written(one.graphs, edge_labelled=bool(place or self.subject.widths[1]))
        return *parts.values(), *[place] * bool(place)

    def _arguments(self, draw: int) -> str:
        options = self.options | {"seed": self.subject.seed, "draw": draw}
        if draw in self.subject.trained:
            options |= {
                "draw": 0,
                "trained_on": list(map(self._written, self.subject.trained[draw])),
            }
        return "".join(
            f", {name}={_as_code(name, value)}"
            for name, value in options.items()
            if value is not None and (name in _ANY_VALUE or value not in (0, "graph"))
        )

    def _source(self) -> str:
        """How the user's code would name the model."""
        if isinstance(self.model, str | os.PathLike):
            return repr(self.subject.name)
        return "model" if isinstance(self.model, nn.Module) else self.subject.name


def _as_code(name: str, value: Any) -> str:
    """An object is written as a variable with the option's name."""
    if isinstance(value, str | os.PathLike):
        return repr(os.fspath(value))
    return name if name in _OBJECTS else str(value)
