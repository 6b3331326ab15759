"""Every question, and which of them the user asked."""

from contextlib import suppress
from typing import Any

from expressivity.auditing.questions.directed import DirectedQuestion
from expressivity.auditing.questions.graphs import GraphQuestion
from expressivity.auditing.questions.links import DirectedLinkQuestion, LinkQuestion
from expressivity.auditing.questions.nodes import (
    DirectedNodeQuestion,
    NodeQuestion,
    TypedNodeQuestion,
)
from expressivity.auditing.questions.question import Question
from expressivity.auditing.questions.typed import TypedQuestion
from expressivity.probing.callers.typed import typed_items
from expressivity.probing.loading.alphabets import read_example
from wl.errors import InputError, require_choice

# The first that applies is asked, so a special case goes before the general one.
QUESTIONS: tuple[type[Question], ...] = (
    TypedQuestion,
    TypedNodeQuestion,
    GraphQuestion,
    DirectedQuestion,
    NodeQuestion,
    DirectedNodeQuestion,
    LinkQuestion,
    DirectedLinkQuestion,
)


def question_for(
    unit: str = "graph", directed: bool | None = None, example: Any = None
) -> Question:
    """By default the probes are directed as the opened `example` is, where a question allows it."""
    require_choice("unit", unit, tuple(dict.fromkeys(kind.unit for kind in QUESTIONS)))
    if typed_items(example) and (unit == "link" or directed is False):
        raise InputError("a heterogeneous example is audited as directed, by --unit graph or node")
    choices = [bool(directed)]
    if directed is None and example is not None:
        with suppress(InputError):  # a question may read it in a way of its own
            choices.insert(0, read_example(example).directed)
    for choice in choices:
        for kind in QUESTIONS:
            if kind.applies(unit, choice, example):
                return kind.of(example)
    raise InputError(f"there is no {'directed ' * bool(directed)}audit of a model of {unit}s")
