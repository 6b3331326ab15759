"""What a model loses, as tables and sentences."""

from collections import Counter
from collections.abc import Iterator

from expressivity.inspection.model.record import Bound, Collision, ModelFindings, Stage
from expressivity.inspection.record import Findings
from expressivity.inspection.targets import reaches
from expressivity.inspection.wording import SHOWN, Table, error, listed, member_lines, price
from expressivity.tables import share
from wl.display import leaving_out

_USUALLY_KEPT = 0.9
CAUSES = {
    "precision": "rounding (the same weights split them in float64)",
    "weights": "these weights (other weights split them)",
    "architecture": "the architecture (1-WL splits them, but no weights tried did)",
    "1-wl": "the limit of 1-WL (it ties them too)",
    "duplicates": "duplicates (on these features they are isomorphic)",
}


def _model(report: Findings) -> ModelFindings:
    assert report.model is not None
    return report.model


def _counted(count: int | None, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def answer(report: Findings) -> str:
    """What the model loses beside 1-WL, what that costs, and what to change."""
    model = _model(report)
    judged, running, advice = model.judged, model.running, list(_advice(model))
    counts, ties = _counts(report), f"{report.unit}s here that 1-WL splits."
    if judged.lost and judged.bounds and not _worse(report, judged):
        text = f"This model's ties cost nothing on these targets: {_as_good(report)}. "
        text += f"It does tie some {ties} {counts}"
        text += " The advice below matters only for other targets." * bool(advice)
    elif judged.lost:
        text = f"This model ties {ties} {counts} {_what_it_costs(report, judged)}"
    elif running.lost:
        lost = model.by_type[0].lost
        needs = ["the right weights"] * bool(lost) + ["enough precision"] * (running.lost > lost)
        text = f"This model loses nothing that 1-WL sees here, given {' and '.join(needs)}."
        if _starts_badly(model):
            text = f"As it stands, this model ties {ties} It needs {' and '.join(needs)}."
        text += f" {counts} Its initial weights keep {running.classes:,} in {running.name}. "
        text += _what_it_costs(report, running)
    elif running.overflows:
        text = f"This model splits all that 1-WL does here, but it overflows. {counts}"
    else:
        text = f"This model loses nothing that 1-WL sees here. {counts}"
    if running.overflows:
        count = _counted(running.overflows, report.unit)
        text = f"{text.strip()} In {running.name} its output is not finite for {count}."
    if model.failures:
        text += f" It failed on {_counted(len(model.failures), report.unit)}, listed below."
    return "\n".join([text.strip(), *(f"  - {each}" for each in advice)])


def in_short(report: Findings) -> str:
    """The answer's first sentence, and what the ties cost."""
    text, judged = answer(report).partition(". ")[0] + ".", _model(report).judged
    return f"{text} {_what_it_costs(report, judged)}" if _worse(report, judged) else text


def _counts(report: Findings) -> str:
    model = _model(report)
    examples = _counted(model.examples, report.unit) + " that it ran on" * bool(model.failures)
    if model.weights == "given":
        subject = f"With its given weights, in {model.running.name}, it sorts"
    elif model.judged.lost:  # a split is shown, and a tie is only evidence
        subject = "Under the weights tried, its architecture sorts"
    else:
        subject = "Its architecture can sort"
    return (
        f"{subject} the {examples} into {_counted(model.judged.classes, 'group')}, "
        f"and 1-WL into {model.reference.classes:,}{leaving_out(report.left_out)}."
    )


def _starts_badly(model: ModelFindings) -> bool:
    """Any untrained network is nearly linear, and so ties a few more than it must."""
    return (model.running.classes or 0) < _USUALLY_KEPT * model.classes


def _worse(report: Findings, stage: Stage) -> list[tuple[Bound, Bound]]:
    """The stage's bounds that fall short of 1-WL's, each beside that one."""
    return [
        (own, theirs)
        for own, theirs in zip(stage.bounds, _model(report).reference.bounds, strict=True)
        if not reaches(own, theirs) or (own.roc_auc or 0) < (theirs.roc_auc or 0) - 1e-14
    ]


def _as_good(report: Findings) -> str:
    return f"its {'floor' if report.floors else 'ceiling'} is as good as 1-WL's"


def _what_it_costs(report: Findings, stage: Stage) -> str:
    targets = len(stage.bounds)
    if not (worse := _worse(report, stage)):
        return f"That costs nothing on these targets: {_as_good(report)}." if targets else ""
    own, theirs = worse[0]
    name = f" on {own.target}" * (targets > 1)
    own_best, their_best = figure(own, report), figure(theirs, report)
    text = f"With those ties it has at best {own_best}{name}, against 1-WL's {their_best}."
    return text + f" {len(worse):,} of the {targets:,} targets lose by it." * (targets > 1)


def _advice(model: ModelFindings) -> Iterator[str]:
    yield from model.advice
    wide, running = model.by_type[0], model.running
    if model.weights != "given" and not _starts_badly(model):
        return
    if wide.lost > model.architecture.lost:
        yield (
            f"Even in float64 its {model.weights} weights keep only {wide.classes:,} of the "
            f"architecture's {model.classes:,} groups. Look for narrow layers and dead ReLUs"
            + ("." if model.weights == "given" else ". Once it is trained, add --given-weights.")
        )
    if running.lost > wide.lost:
        yield (
            f"Run in {running.name}, rounding leaves {running.classes:,} of the {wide.classes:,} "
            "groups that these weights have in float64. Use a wider type, also in any cast or "
            "autocast, or more columns."
        )


def figure(bound: Bound, report: Findings) -> str:
    if bound.roc_auc is not None:
        return f"ROC-AUC {min(bound.roc_auc, 1 if bound.roc_auc == 1 else 0.999999):.6g}"
    if bound.correct is not None:
        return f"{bound.correct:,} right ({share(bound.correct, bound.examples)})"
    target = next(each for each in report.targets if each.name == bound.target)
    return f"RMSE {error(bound.rmse, target)}"


def stages(model: ModelFindings) -> Iterator[tuple[str, Stage]]:
    """From the best test down to the narrowest type, each with a heading."""
    if model.best_test:
        yield f"best test ({model.best_test.name})", model.best_test
    yield "1-WL, any depth", model.reference
    yield "its architecture", model.architecture
    yield from ((f"{model.weights} weights, {each.name}", each) for each in model.by_type)


def tables(report: Findings) -> Iterator[Table]:
    model, bound = _model(report), "floor" if report.floors else "ceiling"
    names = [each.target for each in model.reference.bounds]
    rows = [
        [
            heading,
            "does not run" if each.error else f"{each.classes:,}" if each.classes else "",
            *([figure(x, report) for x in each.bounds] or [""] * len(names)),
        ]
        for heading, each in stages(model)
    ]
    columns = ["", "groups", *(names if len(names) > 1 else [bound] * len(names))]
    yield Table(
        f"The groups of {report.unit}s that each stage tells apart, for {model.name}", columns, rows
    )
    if model.closest:
        rows = [
            [
                " and ".join(x.ids),
                *("" if y is None else f"{y:.1e}" for y in (x.gap, *x.noise.values())),
            ]
            for x in model.closest
        ]
        caption = (
            f"The pairs with the closest outputs found, under its {model.weights} weights. "
            "A type loses a gap that is below its noise."
        )
        noises = (f"{name} noise" for name in model.precision)
        yield Table(caption, [f"{report.unit}s", "gap in float64", *noises], rows)


def notes(report: Findings) -> Iterator[str]:
    model = _model(report)
    if model.draws:
        yield (
            "The architecture ties what its own weights and "
            f"{_counted(model.draws, 'draw')} of others all tied in float64."
        )
    if model.weights != "given":
        yield "Its initial weights are untrained. What bounds a trained model is its architecture."
    yield "Under one set of weights, outputs within a type's rounding noise are one group."
    for each in model.by_type:
        if each.error:
            yield f"In {each.name}, {each.error.rstrip('.')}."
        elif each.overflows:
            count = _counted(each.overflows, report.unit)
            yield f"In {each.name} the output is not finite for {count}, counted as one group."
    by_reason: dict[str, list[str]] = {}
    for failure in model.failures:
        by_reason.setdefault(failure.reason, []).append(failure.id)
    for reason, names in list(by_reason.items())[:SHOWN]:
        yield f"Left out, since {reason.rstrip('.')}: {listed(names)}."
    if more := sum(map(len, list(by_reason.values())[SHOWN:])):
        yield f"Left out for other reasons: {more:,}; --json names them all."


def heading(collision: Collision, report: Findings) -> str:
    """A collision's cost and its cause."""
    cost = price(collision, _model(report).collisions, report, "its")
    if not collision.is_shared and (part := collision.avoidable / collision.cost) < 0.995:
        cost += f", of which 1-WL would save {part:.0%}"
    return f"{cost}; caused by {CAUSES[collision.cause]}"


def collision_lines(report: Findings) -> Iterator[str]:
    model = _model(report)
    if not model.bounds:
        return
    who = (
        f"it ties in {model.running.name}" if model.weights == "given" else "its architecture ties"
    )
    each_target = ", counted for each target" * (len(report.targets) > 1)
    count = len(model.collisions)
    yield f"\nGroups that {who} although their targets differ{each_target}: {count:,}"
    causes = Counter(each.cause for each in model.collisions)
    yield from (f"  {causes[x]:,} caused by {words}" for x, words in CAUSES.items() if causes[x])
    # Those that 1-WL ties too are among the data's own conflicts.
    own = [each for each in model.collisions if not each.is_shared]
    if own:
        yield "The costliest of those that are due to the model, and not to 1-WL or the data:"
    for collision in own[:SHOWN]:
        yield f"  A group of {len(collision.targets):,}: {heading(collision, report)}"
        yield f"    {'target':>10}  {report.unit}"
        yield from member_lines(collision, range(len(collision.targets)), " " * 4)
        if collision.proof:
            first_two = "The tie of the first two" if len(collision.targets) > 2 else "The tie"
            yield f"    {collision.proof.replace('The tie', first_two, 1)}"
