"""An audit's findings, as something that shows itself."""

from dataclasses import dataclass

from expressivity.auditing.reporting.records import Findings
from expressivity.auditing.reporting.text import render


@dataclass(frozen=True, kw_only=True, repr=False)
class AuditReport(Findings):
    """The result of `audit`. Print it to read it."""

    def __str__(self) -> str:
        return render(self)

    def _repr_png_(self) -> bytes:
        from expressivity.plot.audits import witnesses
        from expressivity.plot.canvas import as_png

        return as_png(witnesses(self))

    def __repr__(self) -> str:
        return f"AuditReport(model={self.model!r}, verdict={self.verdict!r}, rule={self.rule!r})"
