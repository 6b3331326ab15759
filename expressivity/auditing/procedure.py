"""The audit, step by step."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from expressivity.auditing import hierarchy
from expressivity.auditing.comparison import Comparison
from expressivity.auditing.large import LargeProbes
from expressivity.auditing.opening import opened
from expressivity.auditing.questions.question import Question
from expressivity.auditing.reporting import calls, notes
from expressivity.auditing.reporting.advice import CAPPED, for_a_fault
from expressivity.auditing.reporting.records import Verdict
from expressivity.auditing.reporting.report import AuditReport
from expressivity.auditing.reporting.witnesses import WitnessWriter
from expressivity.probing.checks.diagnosis import functions_called
from expressivity.probing.checks.soundness import require_above_float32
from expressivity.probing.loading.models import Model
from expressivity.probing.subject import Subject
from expressivity.search.attack import attack
from expressivity.search.evidence import Evidence
from expressivity.search.invariance import NotInvariant, check_invariance, smallest_fault
from wl.errors import InputError
from wl.refinement.rules import fixed_rounds

_Result = TypeVar("_Result")

_MOST_ATTACKS = 6
# By whether a missed pair and a pair beyond the reference were found.
_VERDICTS: dict[tuple[bool, bool], Verdict] = {
    (False, False): "matches",
    (True, False): "weaker",
    (False, True): "stronger",
    (True, True): "incomparable",
}


def audit(
    model: Model,
    example: Any = None,
    transform: Callable[[Any], Any] | str | None = None,
    edge_features: int | None = None,
    *,
    collate: Callable[[list[Any]], Any] | str | None = None,
    unit: str = "graph",
    directed: bool | None = None,
    rounds: int | None = None,
    given_weights: bool = False,
    in_features: int | None = None,
    trained: str | None = None,
    fold: int | None = None,
    factory: Any = None,
    seed: int = 0,
) -> AuditReport:
    """Place a model against 1-WL, with the smallest pairs of graphs on which the two disagree.

    The model and all random state stay as they were.

    Args:
        model: A built-in name, `"file.py:factory"`, `"package.module:factory"`, a factory that
            returns a torch module, a module, or a run folder.
        example: Some of the data that the model is fed: PyG data, or whatever `wl.read` takes.
            The probes take their labels from its rows. Without it they are one-hot.
        transform: From a PyG `Data` to a `Data`; applied to each probe as a part of the model.
        edge_features: The width of one-hot edge labels; 0 for none.
        collate: From a list of PyG `Data` to what `forward` takes: one value, a tuple or a dict.
        unit: What the model gives a row for: `graph`, `node` or `link`.
        directed: Whether the probes are directed; by default, as the example is.
        rounds: The depth of 1-WL to hold the model to; by default that is measured.
        given_weights: Audit the model's own weights instead of its architecture.
        in_features: The width of one-hot labels, where it cannot be read off the module.
        trained: Which model of a run folder. It is audited with its weights.
        fold: Which of that model's folds; by default the first.
        factory: The code of a run folder's model, if that is the user's own.
        seed: Decides the weights and the generated graphs.

    Returns:
        The report. Print it to read it.

    Raises:
        wl.InputError: For a model that cannot be judged, such as one that raises or is random.

    >>> report = audit("gin-0", rounds=2)
    >>> report.verdict, report.rule, report.missed.proved
    ('weaker', 'sum-merged', True)
    >>> [len(graph) for graph in report.missed.graphs]
    [4, 4]
    """
    options = {name: value for name, value in locals().items() if name != "model"}
    return _examine(model, options, partial(_compared, in_full=True), in_full=True)


def audit_verdict(model: Model, **options: Any) -> AuditReport:
    """`audit` as far as its verdict and witnesses, with no behaviour, levels or counts."""
    return _examine(model, options, partial(_compared, in_full=False))


def audit_invariance(model: Model, **options: Any) -> AuditReport | None:
    """The first part of `audit` alone: its report if the model is not invariant, or else None."""

    def sweep(subject: Subject[Question], _: WitnessWriter) -> None:
        probes = subject.admitted(subject.domain.probes(1, subject.seed))
        Evidence(subject, probes, subject.draws(4))
        LargeProbes(subject)

    return _examine(model, options, sweep)


def _examine(
    model: Model,
    options: dict[str, Any],
    then: Callable[[Subject[Question], WitnessWriter], _Result],
    *,
    in_full: bool = False,
) -> AuditReport | _Result:
    """Check the model, and go on with `then` for as long as it proves invariant."""
    if options.get("rounds") is not None:
        fixed_rounds(options["rounds"], "an audit")
    with opened(model, **options) as subject:
        calls.refuse_a_blind_guess(subject)
        writer = WitnessWriter(subject, model, options)
        try:
            check_invariance(subject)
            subject.domain.require_fit(subject)
            return then(subject, writer)
        except NotInvariant as fault:
            return _not_invariant(subject, writer, smallest_fault(subject, fault), in_full)


def _report(subject: Subject[Question], verdict: Verdict, **findings: Any) -> AuditReport:
    question = subject.domain
    return AuditReport(
        model=subject.name,
        verdict=verdict,
        unit=question.unit,
        directed=question.directed,
        reference=question.reference,
        call=calls.arguments(subject),
        left_out=calls.left_out(subject),
        given_weights=subject.given_weights,
        seed=subject.seed,
        **findings,
    )


def _not_invariant(
    subject: Subject[Question], writer: WitnessWriter, fault: NotInvariant, in_full: bool
) -> AuditReport:
    require_above_float32(subject, fault.gap, fault.noise)
    subject.network.collator.forget()  # so that the transform runs
    called = functions_called(subject, fault.calls[0].examples)
    details: dict[str, Any] = {}
    if in_full:
        details["violation"] = hierarchy.violation(subject, fault)
        levels, ties = hierarchy.over_many_orders(subject)
        details["levels"] = writer.levels(levels, averaged=True)
        details["counts"] = writer.counts(ties, averaged=True)
    return _report(
        subject,
        "not-invariant",
        not_invariant=writer.of_fault(fault),
        advice=tuple(for_a_fault(fault.cause, called)),
        notes=(*notes.on_inputs(subject), *notes.on_gaps(subject)),
        **details,
    )


def _compared(subject: Subject[Question], writer: WitnessWriter, *, in_full: bool) -> AuditReport:
    """Whenever training breaks a tie, its weights join the draws and the search starts again."""
    for _ in range(_MOST_ATTACKS):
        found = Comparison(subject, writer.options.get("rounds"), in_full=in_full)
        if not attack(subject, found.ties):
            break
    else:
        raise InputError(
            "training splits one pair after another that no draw of the weights splits, so ties "
            "cannot be trusted; to audit trained weights, give --given-weights"
        )
    if found.missed:
        calls.refuse_a_wrong_guess(subject, found.missed.pair)
    details: dict[str, Any] = {}
    if in_full:
        details = {
            "rounds_passed": found.rounds_passed(),
            "behaviour": found.behaviour,
            "early": writer.of_finding("early", found.early()),
            "levels": writer.levels(found.levels),
            "counts": writer.counts(found.uncounted),
        }
    report = _report(
        subject,
        _VERDICTS[found.missed is not None, found.beyond is not None],
        missed=writer.of_finding("missed", found.missed),
        beyond=writer.of_finding("beyond", found.beyond),
        rounds=found.rounds,
        measured_depth=found.depth.hops,
        coverage=found.coverage(),
        notes=(
            *notes.on_depth(found.depth, found.rounds),
            *notes.on_inputs(subject),
            *notes.on_weights(subject, found.missed is not None),
            *notes.on_gaps(subject, [found.tied, *found.sources]),
        ),
        **details,
    )
    question = subject.domain
    if found.capped:
        advice = (CAPPED, *question.advice(replace(report, missed=None), found.depth))
    else:
        advice = tuple(question.advice(report, found.depth))
    return replace(report, advice=advice)
