"""Assertions for your own test suite. A failure's message is the report, with its witness.

Each takes what `expressivity.audit` takes, such as `example` and `transform`. A model that cannot
be judged, such as one that returns NaN, raises `wl.InputError`.

>>> assert_verdict("gcn", "weaker", rounds=2).rule
'mean-merged'
"""

from typing import Any

from expressivity.auditing import VERDICTS, AuditReport, audit
from expressivity.auditing.opening import UNITS, question_for
from expressivity.auditing.procedure import audit_invariance
from expressivity.probing.loading.models import Model
from wl.errors import require_choice

__all__ = [
    "assert_at_least_wl",
    "assert_counts",
    "assert_exceeds",
    "assert_exceeds_wl",
    "assert_matches_wl",
    "assert_permutation_invariant",
    "assert_verdict",
    "assert_within",
]

_QUESTIONS = [question_for(unit, directed) for unit in UNITS for directed in (False, True)]
_LEVELS = tuple(dict.fromkeys(level for question in _QUESTIONS for level in question.levels))
_PATTERNS = tuple(dict.fromkeys(name for question in _QUESTIONS for name in question.patterns))


def assert_verdict(model: Model, verdict: str, **options: Any) -> AuditReport:
    """The audit ends in `verdict`.

    Args:
        model, **options: As for `expressivity.audit`.
        verdict: `matches`, `weaker`, `stronger`, `incomparable` or `not-invariant`.

    Returns:
        The audit's report.
    """
    __tracebackhide__ = True
    require_choice("verdict", verdict, VERDICTS)
    return _expect(audit(model, **options), verdict)


def assert_matches_wl(model: Model, **options: Any) -> AuditReport:
    """The model splits what 1-WL splits within its depth, and nothing that 1-WL ties.

    Args:
        model, **options: As for `expressivity.audit`.

    Returns:
        The audit's report.
    """
    __tracebackhide__ = True
    return _expect(audit(model, **options), "matches")


def assert_at_least_wl(model: Model, **options: Any) -> AuditReport:
    """The model splits what 1-WL splits within its depth, and perhaps more.

    Args:
        model, **options: As for `expressivity.audit`.

    Returns:
        The audit's report.
    """
    __tracebackhide__ = True
    return _expect(audit(model, **options), "matches", "stronger")


def assert_exceeds_wl(model: Model, **options: Any) -> AuditReport:
    """The model splits what 1-WL splits within its depth, and a pair that 1-WL ties.

    Args:
        model, **options: As for `expressivity.audit`.

    Returns:
        The audit's report.
    """
    __tracebackhide__ = True
    return _expect(audit(model, **options), "stronger")


def assert_exceeds(model: Model, test: str, **options: Any) -> AuditReport:
    """The model splits a pair that `test` ties.

    Args:
        model, **options: As for `expressivity.audit`.
        test: `1-wl`, `2-fwl` or a test between them; for links, `endpoints`, `marked` or `2-fwl`.

    Returns:
        The audit's report.
    """
    __tracebackhide__ = True
    require_choice("test", test, _LEVELS)
    report = audit(model, **options)
    require_choice("test", test, [level.test for level in report.levels] or [test])
    exceeds = any(level.exceeded for level in report.levels if level.test == test)
    return _require(exceeds, f"a model that exceeds {test}", report)


def assert_within(model: Model, test: str, **options: Any) -> AuditReport:
    """The model is invariant, and is not seen to split a pair that `test` ties.

    Args:
        model, **options: As for `expressivity.audit`.
        test: As for `assert_exceeds`.

    Returns:
        The audit's report.
    """
    __tracebackhide__ = True
    require_choice("test", test, _LEVELS)
    report = audit(model, **options)
    require_choice("test", test, [level.test for level in report.levels] or [test])
    within = any(not level.exceeded for level in report.levels if level.test == test)
    return _require(within and not report.not_invariant, f"a model within {test}", report)


def assert_counts(model: Model, pattern: str, *more: str, **options: Any) -> AuditReport:
    """The model is invariant, and ties no pair tried that differs in these counts.

    Args:
        model, **options: As for `expressivity.audit`.
        pattern, *more: What it must count, such as `cycle-5`, `clique-4` or `common-neighbours`.

    Returns:
        The audit's report.
    """
    __tracebackhide__ = True
    for each in (pattern, *more):
        require_choice("pattern", each, _PATTERNS)
    report = audit(model, **options)
    counted = {x.pattern for x in report.counts if not x.cannot and not report.not_invariant}
    lacking = [each for each in (pattern, *more) if each not in counted]
    return _require(not lacking, f"a model that counts {', '.join(lacking)}", report)


def assert_permutation_invariant(model: Model, **options: Any) -> None:
    """The output depends on neither node order, edge order nor the other graphs in the batch.

    Args:
        model, **options: As for `expressivity.audit`.
    """
    __tracebackhide__ = True
    if report := audit_invariance(model, **options):
        raise AssertionError(f"expected an invariant model\n\n{report}")


def _expect(report: AuditReport, *verdicts: str) -> AuditReport:
    __tracebackhide__ = True
    expected = f"{' or '.join(verdicts)}, got {report.verdict}"
    return _require(report.verdict in verdicts, expected, report)


def _require(holds: bool, expected: str, report: AuditReport) -> AuditReport:
    __tracebackhide__ = True
    if not holds:
        raise AssertionError(f"expected {expected}\n\n{report}")
    return report
