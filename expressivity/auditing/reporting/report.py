"""An audit's findings, as something that shows itself."""

from dataclasses import dataclass

from expressivity.auditing.reporting.records import Findings
from expressivity.auditing.reporting.text import render


@dataclass(frozen=True, kw_only=True, repr=False)
class AuditReport(Findings):
    """The result of `audit`. Print it to read it.

    A model that is not invariant has no `missed` or `beyond`. Its `levels` and `counts` rest on
    its outputs over many node orders.

    Attributes:
        model: The model's name.
        verdict: `matches`, `weaker`, `stronger`, `incomparable` or `not-invariant`.
        unit, directed, given_weights, seed: The options of `audit`, as they were used.
        reference: The test that the model was held against: `1-WL`, or `endpoints` for links.
        missed: The smallest pair found that the reference splits and the model ties.
        beyond: The smallest pair found that the model splits and the reference never does.
        not_invariant: One example, given in two ways, whose two outputs differ.
        violation: For such a model, how far reordering moves its outputs.
        early: For a model that matches, a pair that it splits in fewer rounds than the reference.
        levels: For the reference and each test above it, whether the model exceeds it.
        counts: For each pattern, whether the model was seen not to count it.
        rounds: How many rounds of the reference the model was held to.
        rounds_passed: The most rounds, up to those, within which it missed nothing.
        measured_depth: How many hops a label travels in the model.
        behaviour: The weakest exact test that splits all that the model split.
        coverage: How many graphs, pairs and draws the verdict rests on.
        call: Each argument that `forward` was given.
        left_out: In words, what the model or the example has and the audit did not use.
        advice: Sentences on what to change in the model.
        notes: Sentences on what else a reader should know.
    """

    def __str__(self) -> str:
        return render(self)

    def _repr_png_(self) -> bytes:
        from expressivity.plot.audits import witnesses
        from expressivity.plot.canvas import as_png

        return as_png(witnesses(self))

    def __repr__(self) -> str:
        return f"AuditReport(model={self.model!r}, verdict={self.verdict!r}, rule={self.rule!r})"
