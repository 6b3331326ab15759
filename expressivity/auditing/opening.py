"""From an audit's options to its question and its subject."""

from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any

from expressivity.auditing.questions.directed import DirectedQuestion
from expressivity.auditing.questions.graphs import GraphQuestion
from expressivity.auditing.questions.links import LinkQuestion
from expressivity.auditing.questions.nodes import NodeQuestion
from expressivity.auditing.questions.question import Question
from expressivity.auditing.questions.typed import TypedQuestion
from expressivity.auditing.questions.typed_parts import TypedLinkQuestion, TypedNodeQuestion
from expressivity.probing.isolation import isolated, random_state_kept
from expressivity.probing.loading.alphabets import ExampleData, open_example, read_example
from expressivity.probing.loading.models import Model, Options, built_in_names
from expressivity.probing.loading.types import Types, read_types
from expressivity.probing.subject import Subject
from expressivity.search.trials import checked
from gnn.models.factories import blaming
from wl.errors import InputError, require_choice

UNITS = ("graph", "node", "link")


def opened(
    model: Model, *, unit: str = "graph", directed: bool | None = None, **options: Any
) -> AbstractContextManager[Subject[Question]]:
    """The checked model, for a `with` block. The options are those of `audit`."""
    require_choice("unit", unit, UNITS)
    given, data = Options(**options), ExampleData()
    if given.example is not None:
        with random_state_kept():
            example = open_example(given.example)
        with isolated(given.seed), blaming("reading the example"):
            data = read_types(example) or read_example(example)
        given = replace(given, example=data)
    if not isinstance(data, Types):
        question = question_for(unit, data.directed if directed is None else directed)
        return checked(model, question, given)
    if isinstance(model, str) and model in built_in_names():
        raise InputError("the built-in models take no heterogeneous graphs")
    if directed is False or given.transform is not None or given.collate is not None:
        raise InputError(
            "a heterogeneous audit takes no --undirected, --transform or --collate; give an "
            "example that is already transformed"
        )
    return checked(model, typed_question_for(unit, data), given)


def question_for(unit: str, directed: bool) -> Question:
    whole = DirectedQuestion() if directed else GraphQuestion()
    if unit == "graph":
        return whole
    return NodeQuestion(whole=whole) if unit == "node" else LinkQuestion(whole=whole)


def typed_question_for(unit: str, types: Types) -> Question:
    whole = TypedQuestion(schema=types.schema, types=types)
    if unit == "graph":
        return whole
    if unit == "node":  # until a call shows which types the model gives rows to
        return TypedNodeQuestion(whole=replace(whole, answered=(*range(len(types.node_types)),)))
    ends = types.schema.relations[relation := types.relation_to_score()][:2]
    return TypedLinkQuestion(whole=replace(whole, answered=ends), relation=relation)
