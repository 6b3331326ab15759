"""Place any model against 1-WL, and find the smallest pair of graphs that shows where it stands."""

from expressivity.auditing.procedure import audit
from expressivity.auditing.replaying import replay
from expressivity.auditing.reporting.records import (
    VERDICTS,
    Behaviour,
    Count,
    Coverage,
    Level,
    Witness,
)
from expressivity.auditing.reporting.report import AuditReport
from expressivity.proving import Proof

__all__ = [
    "VERDICTS",
    "AuditReport",
    "Behaviour",
    "Count",
    "Coverage",
    "Level",
    "Proof",
    "Witness",
    "audit",
    "replay",
]
