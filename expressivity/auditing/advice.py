"""What to change in a model, given what the audit found."""

from collections.abc import Iterator

from expressivity.auditing.listings import collect
from expressivity.auditing.report import AuditReport, Witness
from expressivity.auditing.wording import counted
from wl.refinement import RULES, refine

_NOT_INVARIANT = {
    "edge order": (
        "Aggregate neighbours with a symmetric function such as a sum. An LSTM, a concatenation, "
        "or code that assumes sorted edges reads their order."
    ),
    "node order": (
        "Remove whatever reads a node's index: position encodings, row 0 as a readout, or a "
        "top-k or sort that must choose between equal scores."
    ),
    "batch": (
        "Compute statistics per graph, by `batch`. Look for a mean or softmax over all rows, "
        "unmasked padding, a node's index, or BatchNorm with track_running_stats=False."
    ),
}
_POOLING = {
    "mean": "Sum the neighbours instead of averaging them, or give each node its degree: a mean "
    "or softmax keeps their proportions and loses their number.",
    "max": "Sum the neighbours instead of taking their maximum, which keeps their set and loses "
    "how often each occurs.",
}
_MERGED = (
    "Keep a node's own state apart from its neighbours': learn GIN's eps, or give the node a "
    "weight matrix of its own. Pooled together, the two cannot be told apart."
)
_READOUT = {
    "mean": "The readout is a mean, so a graph and two copies of it look alike. Sum the nodes if "
    "size matters.",
    "max": "Sum the nodes in the readout: a maximum loses how many nodes have each state.",
}


def advise(report: AuditReport) -> tuple[str, ...]:
    if report.not_invariant:
        return (_NOT_INVARIANT[report.not_invariant.kind],)
    advice = list(_for_a_missed_pair(report, report.missed)) if report.missed else []
    if report.behaviour and report.behaviour.readout in _READOUT:
        advice.append(_READOUT[report.behaviour.readout])
    return tuple(advice)


def _for_a_missed_pair(report: AuditReport, missed: Witness) -> Iterator[str]:
    depth = report.measured_depth or 0
    assert missed.round is not None
    if missed.round > depth:
        yield (
            f"Add layers: this pair takes {counted(missed.round, 'round')}, and a label travels "
            f"{counted(depth, 'hop')} in the model."
            if depth
            else "Use the edges: no node's label reaches its neighbours."
        )
    elif report.behaviour and report.behaviour.test in RULES and report.behaviour.test != "1-wl":
        yield from _for_a_rule(report.behaviour.test)
    elif report.behaviour and report.behaviour.readout == "max":
        return
    elif missed.round == 0:
        yield "Let the node features through: these graphs differ in their labels alone."
    else:
        yield _by_likeness(report, missed, depth)


def _for_a_rule(name: str) -> Iterator[str]:
    if RULES[name].pooling in _POOLING:
        yield _POOLING[RULES[name].pooling]
    if RULES[name].merged:
        yield _MERGED


def _by_likeness(report: AuditReport, missed: Witness, depth: int) -> str:
    """No weaker rule bounds the model, so go by the rules that tie this one pair."""
    pair = collect(missed.listings)
    for name in ("sum-merged", "mean", "mean-merged"):
        if not refine(pair, depth, name).classes(all_rounds=False).any():
            return f"`{name}` ties this pair too. " + " ".join(_for_a_rule(name))
    if report.given_weights:
        return "Audit the architecture as well, to see whether other weights would split this pair."
    if missed.round == depth:
        return (
            "The pair first differs in the last round. If the last layer is linear, put a "
            "nonlinearity between it and the readout: a sum of linear maps mixes the nodes up."
        )
    return (
        "Follow each aggregation by a nonlinear map with a bias, best an MLP, and keep each "
        "node's own state: linear steps and degree normalisation let different multisets coincide."
    )
