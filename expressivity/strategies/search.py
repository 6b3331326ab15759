"""Hypothesis as a library: look for a failing case, shrink it, and leave no files behind."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Generic, TypeVar

import hypothesis
from hypothesis import HealthCheck, Phase, Verbosity, configuration
from hypothesis.errors import Flaky, Unsatisfiable
from hypothesis.strategies import SearchStrategy

Case = TypeVar("Case")


@dataclass(frozen=True)
class Failure(Generic[Case]):
    case: Case
    message: str


def find_failure(
    cases: SearchStrategy[Case], check: Callable[[Case], object], *, examples: int, seed: int
) -> Failure[Case] | None:
    """The smallest case found on which `check` raises an AssertionError, or None.

    Cases that `check` rejects with `hypothesis.assume` do not count towards `examples`.
    """
    failures: list[Failure[Case]] = []

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=examples,
        deadline=None,
        database=None,
        derandomize=False,
        phases=[Phase.generate, Phase.shrink],
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
    )
    @hypothesis.given(cases)
    def search(case: Case) -> None:
        try:
            check(case)
        except AssertionError as error:
            failures.append(Failure(case, str(error)))
            raise _FoundError from None

    # A failure that does not repeat is still a failure.
    with _scratch_storage(), suppress(_FoundError, Flaky, Unsatisfiable):
        search()
    # Hypothesis ends by running the smallest case again.
    return failures[-1] if failures else None


class _FoundError(Exception):
    """Keeps a failed check apart from an assertion that fails inside a strategy."""


@contextmanager
def _scratch_storage() -> Iterator[None]:
    """Even with no database, Hypothesis keeps a cache, by default in the working folder."""
    with tempfile.TemporaryDirectory() as folder:
        configuration.set_hypothesis_home_dir(folder)
        try:
            yield
        finally:
            configuration.set_hypothesis_home_dir(None)
