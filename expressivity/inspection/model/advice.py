"""What to change in an architecture, from the exact tests that bound it on this data."""

from collections.abc import Iterator

import numpy as np

from expressivity.inspection.targets import Groups, joined
from expressivity.inspection.task import Task
from expressivity.probing.examples import node_ids
from expressivity.probing.wording import counted
from wl.graphs import Graphs, altered
from wl.refinement import refine
from wl.refinement.rules import MAX_FIXED_ROUNDS

_SPARE_ROUNDS = 4  # beyond those that 1-WL needs
# A maximum ties all that a mean does, and the data may not show which of them a model takes.
_RULES = {
    "sum-merged": (
        "when a node is pooled with its neighbours",
        "Keep its own state apart from theirs: learn GIN's eps, or give it a weight matrix of its "
        "own.",
    ),
    "mean": (
        "when neighbours are averaged",
        "Sum them, or give each node its degree: a mean, a softmax or a maximum loses their "
        "number.",
    ),
}
Weakening = tuple[Groups, str, str]  # its classes, when 1-WL has them, and the remedy


def for_architecture(task: Task, classes: Groups, given: Graphs) -> tuple[str, ...]:
    """Of the weakenings of 1-WL all of whose ties the model has, those that no other explains.

    `given` has the labels that the model was fed.
    """
    fitting = [
        each
        for each in _weakenings(task, classes, given)
        if each[0].max() < task.tied.max() and _ties_all(classes, each[0])
    ]
    kept: list[tuple[Groups, str]] = []
    for weaker, when, remedy in sorted(fitting, key=lambda each: each[0].max()):
        if not any(_ties_all(other, weaker) for other, _ in kept):
            text = f"Whatever 1-WL would tie here {when}, it ties too. {remedy}"
            same = (x for x in fitting if x[0].max() == weaker.max() and _ties_all(x[0], weaker))
            if others := " or ".join(x[1] for x in same if x[1] != when):
                text += f" On this data 1-WL has the same ties {others}, which may be the cause."
            kept.append((weaker, text))
    return tuple(text for _, text in kept) or (
        "No single weakening of 1-WL explains its ties here. Look for narrow layers, or run "
        "`expressivity audit`, which seeks the smallest pair that it ties.",
    )


def _ties_all(coarse: Groups, fine: Groups) -> bool:
    return bool(joined(fine, coarse).max() == fine.max())


def _weakenings(task: Task, classes: Groups, given: Graphs) -> Iterator[Weakening]:
    stable = task.stable
    graphs, shallow = stable.graphs, None
    for rounds in range(stable.rounds + 1):
        if (early := task.classes(stable, rounds)).max() == task.tied.max():
            break
        if shallow is None and _ties_all(classes, early):
            shallow = early, f"after {counted(rounds, 'round')}"
    fed, own = node_ids(given), node_ids(graphs)
    if np.ptp(own):
        blind = refine(graphs.with_node_labels(0 * own, (0,)), incoming_only=True)
        yield task.classes(blind), "without node features", "Check that `x` reaches its layers."
    if len(np.unique(fed)) < len(np.unique(own)):
        merged = refine(graphs.with_node_labels(fed, given.node_vocabulary), incoming_only=True)
        remedy = "Train it on data that has the others too."
        yield task.classes(merged), "with only the node features met in training", remedy
    if graphs.use_edge_labels:
        bare = refine(altered(graphs, use_edge_labels=False), incoming_only=True)
        yield task.classes(bare), "without edge labels", "Let it read them, as `gine` does."
    if task.at is None:
        remedy = "Sum the nodes: a mean or a maximum loses their number."
        yield task.classes(stable, None, "mean"), "with a mean readout", remedy
    depth = min(rounds + _SPARE_ROUNDS, MAX_FIXED_ROUNDS)
    for rule, (when, remedy) in _RULES.items():
        weaker = refine(graphs, depth, rule, incoming_only=True)
        yield task.classes(weaker), when, remedy  # what these rounds tie includes what more would
    if shallow:  # last, since more layers do not help where another weakening ties as much
        remedy = f"It takes {counted(rounds, 'round')} to split the rest; give it as many layers."
        yield *shallow, remedy
