"""From an audit's options to its question and its subject."""

from contextlib import AbstractContextManager
from typing import Any

from expressivity.auditing.questions.question import Question
from expressivity.auditing.questions.registry import question_for
from expressivity.probing.isolation import random_state_kept
from expressivity.probing.loading.alphabets import open_example
from expressivity.probing.loading.models import Model, Options
from expressivity.probing.subject import Subject
from expressivity.search.trials import checked


def opened(
    model: Model,
    *,
    unit: str = "graph",
    directed: bool | None = None,
    example: Any = None,
    **options: Any,
) -> AbstractContextManager[Subject[Question]]:
    """The checked model, for a `with` block. The options are those of `audit`, and `alphabet`."""
    with random_state_kept():
        given = Options(example=None if example is None else open_example(example), **options)
        question = question_for(unit, directed, given.example)
    return checked(model, question, given)
