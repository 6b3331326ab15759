"""Assertions for your own test suite. A failure's message is the report, with its witness.

Each takes what `expressivity.audit` takes. A model that cannot be judged, such as one that
returns NaN, raises `wl.InputError`.

>>> assert_verdict("gcn", "weaker", rounds=2).rule
'mean-merged'
"""

from typing import Any

from expressivity.auditing import VERDICTS, AuditReport, audit
from expressivity.auditing.procedure import audit_invariance
from expressivity.auditing.subject import Model
from wl.errors import require_choice

__all__ = [
    "assert_at_least_wl",
    "assert_exceeds_wl",
    "assert_matches_wl",
    "assert_permutation_invariant",
    "assert_verdict",
]


def assert_verdict(model: Model, verdict: str, **options: Any) -> AuditReport:
    """The audit ends in `verdict`."""
    __tracebackhide__ = True
    require_choice("verdict", verdict, VERDICTS)
    return _expect(audit(model, **options), verdict)


def assert_matches_wl(model: Model, **options: Any) -> AuditReport:
    """The model splits what 1-WL splits within its depth, and nothing that 1-WL ties."""
    __tracebackhide__ = True
    return _expect(audit(model, **options), "matches")


def assert_at_least_wl(model: Model, **options: Any) -> AuditReport:
    """The model splits what 1-WL splits within its depth, and perhaps more."""
    __tracebackhide__ = True
    return _expect(audit(model, **options), "matches", "stronger")


def assert_exceeds_wl(model: Model, **options: Any) -> AuditReport:
    """The model splits what 1-WL splits within its depth, and a pair that 1-WL ties."""
    __tracebackhide__ = True
    return _expect(audit(model, **options), "stronger")


def assert_permutation_invariant(model: Model, **options: Any) -> None:
    """The output depends on neither node order, edge order nor the other graphs in the batch."""
    __tracebackhide__ = True
    if report := audit_invariance(model, **options):
        raise AssertionError(f"expected an invariant model\n\n{report}")


def _expect(report: AuditReport, *verdicts: str) -> AuditReport:
    __tracebackhide__ = True
    if report.verdict not in verdicts:
        raise AssertionError(f"expected {' or '.join(verdicts)}, got {report.verdict}\n\n{report}")
    return report
