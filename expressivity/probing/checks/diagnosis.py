"""Why a model failed: on which smallest graph, and what in its code may be the cause."""

import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from types import FrameType
from typing import Any

from expressivity.probing.callers.typed import TypedOutput, explain_typed
from expressivity.probing.domain import Domain
from expressivity.probing.examples import Examples
from expressivity.probing.shrinking import minimise
from expressivity.probing.subject import Subject
from expressivity.probing.wording import describe
from gnn.models.calling import CallError
from wl.errors import InputError


@contextmanager
def explaining(subject: Subject[Domain]) -> Iterator[None]:
    """If the model raises, say on which smallest graph, and which option would help."""
    try:
        yield
    except CallError as error:
        raise InputError(_explained(subject, error)) from error.__cause__


def _explained(subject: Subject[Domain], error: CallError) -> str:
    def failure(one: Examples) -> CallError | None:
        try:
            if subject.takes(one).all():
                subject.call(one)
        except CallError as own:
            return own if type(own.__cause__) is type(error.__cause__) else None
        except InputError:
            pass
        return None

    caller = subject.network.caller
    last = subject.last_examples or subject.background
    tried = (subject.first_sample + last).distinct().smallest_first()
    if (first := next(filter(failure, tried), None)) is None:
        text = f"{error}. No single graph was found on which it does"
        is_typed = isinstance(caller, TypedOutput)
        return explain_typed(caller.module, text, error.__cause__, runs=True) if is_typed else text
    (graph,) = first.to_networkx()
    graph = minimise(graph, lambda each: failure(Examples.of([each])), subject.domain.bites)
    smallest = Examples.of([graph])
    shown = failure(smallest) or error
    reason = shown.reason.rstrip(".")
    works = next((each for each in subject.background if not failure(each)), None)
    if works is None:
        text = f"{reason}. It ran on no graph tried, and on the smallest was given {shown.given}"
        if isinstance(caller, TypedOutput):
            return explain_typed(caller.module, text, error.__cause__, runs=False)
        return f"{text}. {_remedy(subject, error)}"
    text = (
        f"{reason}. The smallest graph found on which it does: {describe(smallest)}. "
        f"It was given {shown.given}. It runs on this graph: {describe(works)}"
    )
    if isinstance(caller, TypedOutput):  # which takes no transform
        return explain_typed(caller.module, text, error.__cause__, runs=True)
    return (
        f"{text}. Mend the model, or give a --transform that changes such graphs or raises on "
        "them, which skips them"
    )


def _remedy(subject: Subject[Domain], error: CallError) -> str:
    cause, alphabet, caller = error.__cause__, subject.network.alphabet, subject.network.caller
    if caller.collate is not None:
        return "That is what the --collate function returned; it must be what `forward` takes"
    if caller.signature.is_variadic or caller.signature.may_be_dense:
        return (
            "If `forward` takes something else, give your own function from a list of PyG Data to "
            "its arguments as --collate, and some of your data as --example"
        )
    if isinstance(cause, AttributeError | KeyError) or "NoneType" in error.reason:
        return (
            "If it reads something else from the data, give --transform to compute that; for edge "
            "features, give --example or --edge-features; for a batch of your own, --collate"
        )
    if alphabet.node_table is not None:
        return (
            "These rows are the example's. If the training loop changes them before the model "
            "sees them, give that step as --transform"
        )
    if any(word in str(cause).lower() for word in ("indices", "index", "long")):
        return "If it looks its features up in an embedding, give some of your data as --example"
    if subject.builder.source.is_told_widths and not alphabet.edge_labels:
        return "The factory was told this width, so look for a fault in the model itself"
    return (
        "Give some of your data as --example, or the widths that it takes as --in-features and "
        "--edge-features"
    )


def functions_called(subject: Subject[Domain], one: Examples) -> set[str]:
    """The names of all that one call runs, in torch, NumPy or anywhere else.

    Each is there twice: bare, and after its module or class.
    """
    names: set[str] = set()

    def note(frame: FrameType, event: str, callee: Any) -> None:
        if event == "c_call":
            names.update((callee.__name__, callee.__qualname__))
        elif event == "call":
            name = frame.f_code.co_name
            names.update((name, f"{frame.f_globals.get('__name__')}.{name}"))

    def run() -> None:
        sys.setprofile(note)
        try:
            with suppress(InputError):
                subject.call(one)
        finally:
            sys.setprofile(None)

    with ThreadPoolExecutor(1) as thread:  # of its own, which leaves the user's profiler be
        thread.submit(run).result()
    return names
