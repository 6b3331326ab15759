"""What to change in a model of graphs, given what the audit found."""

from collections.abc import Iterator

from expressivity.auditing.reporting.records import Findings, Witness
from expressivity.probing.examples import arc_ids
from expressivity.probing.wording import counted
from wl.graphs import altered
from wl.refinement import RULES, refine

_TINY_NODES = 4
ALSO_TIES = "(The exact test with that weakness, `{}`, ties this pair too.)"
_POOLING = {
    "mean": "Sum the neighbours instead of averaging them, or give each node its degree: a mean, "
    "a softmax or a division by degree keeps their proportions and loses their number.",
    "max": "Sum the neighbours instead of taking their maximum, which keeps their set and loses "
    "how often each occurs.",
}
_MERGED = (
    "Keep a node's own state apart from its neighbours': learn GIN's eps, or give the node a "
    "weight matrix of its own. Pooled together, the two cannot be told apart."
)
_EDGE_LABELS = {
    False: "Let the edge features through: 1-WL needs their labels to split this pair. To audit "
    "the model without them, give --edge-features 0.",
    True: "Join each edge's features to its neighbour's state before the sum, with a "
    "nonlinearity as in GINE's relu(h + e). A sum of h + W e loses which went with which.",
}
_READOUT = {
    "mean": "A graph and two copies of it look alike, as when the readout is a mean. Sum the nodes "
    "if size matters.",
    "max": "Sum the nodes in the readout: a maximum loses how many nodes have each state.",
}


def advise(report: Findings, activations: int) -> Iterator[str]:
    """`activations` is that of the model's `Depth`."""
    if report.missed:
        yield from _for_a_missed_pair(report, report.missed, activations)
    if report.behaviour and report.behaviour.readout in _READOUT:
        yield _READOUT[report.behaviour.readout]


def _for_a_missed_pair(report: Findings, missed: Witness, activations: int) -> Iterator[str]:
    depth, bound = report.measured_depth or 0, report.behaviour
    assert missed.round is not None
    if missed.round > depth:
        yield for_depth(missed.round, depth)
    elif _only_edge_labels_differ(missed, depth):
        yield _EDGE_LABELS[_edge_labels_sum_alike(missed)]
    elif bound and bound.test in RULES and _ties(bound.test, missed, depth):
        yield from for_a_rule(bound.test)
    elif bound and bound.readout == "max":
        return
    elif missed.round == 0:
        yield "Let each node's own features through: these graphs differ in which labels they have."
    elif 0 < activations < depth - 1 and missed.round > activations:
        yield (
            f"A label travels {depth} hops in the model, but an activation was seen at only "
            f"{activations} of those distances. A layer that reads several hops at once is not as "
            "many rounds of 1-WL. Hold the model to its layers with --rounds, or put an activation "
            "after each hop."
        )
    elif report.given_weights and not missed.proved:
        yield "Audit the architecture as well, to see whether other weights would split this pair."
    else:
        yield _by_likeness(missed, depth)


def _ties(rule: str, missed: Witness, depth: int) -> bool:
    return not refine(missed.examples.graphs, depth, rule).classes().any()


def _only_edge_labels_differ(missed: Witness, depth: int) -> bool:
    bare = altered(missed.examples.graphs, use_edge_labels=False)
    return not refine(bare, depth).classes().any() and not _ties("mean", missed, depth)


def _edge_labels_sum_alike(missed: Witness) -> bool:
    first, second = (sorted(arc_ids(each)) for each in missed.examples.graphs)
    return first == second


def for_depth(round: int, depth: int) -> str:
    """For a pair that the reference splits only in a `round` past the model's `depth`."""
    if not depth:
        return "Use the edges to pass labels on: none was seen to reach a neighbour."
    takes = counted(round, "round")
    return f"Add layers: this pair takes {takes}, and the model's measured depth is {depth}."


def for_a_rule(name: str) -> Iterator[str]:
    if name not in RULES:
        return
    if RULES[name].pooling in _POOLING:
        yield _POOLING[RULES[name].pooling]
    if RULES[name].merged:
        yield _MERGED


def _by_likeness(missed: Witness, depth: int) -> str:
    """No rule that bounds the model explains the pair, so go by the pair alone."""
    # A weaker rule fails on the very smallest graphs; on larger ones its tie is a coincidence.
    if missed.examples.sizes[0] <= _TINY_NODES:
        for name in ("sum-merged", "mean-merged", "mean"):
            if _ties(name, missed, depth):
                return f"{next(for_a_rule(name))} {ALSO_TIES.format(name)}"
    if missed.round == depth:
        return (
            "The pair first differs in the last round. If the last layer is linear, put a "
            "nonlinearity between it and the readout: a sum of linear maps mixes the nodes up."
        )
    return (
        "Look for a step that merges what differs here: clipping, normalising, or an aggregation "
        "with no nonlinearity and bias after it."
    )
