"""What to change in an architecture, from the exact tests that bound it on this data."""

from collections.abc import Iterator

from expressivity.inspection.model.task import Task
from expressivity.inspection.targets import Groups, joined
from expressivity.probing.wording import counted
from wl.graphs import altered
from wl.refinement import refine
from wl.refinement.rules import MAX_FIXED_ROUNDS

_SPARE_ROUNDS = 4  # beyond those that 1-WL needs
# A maximum ties all that a mean does, and the data may not show which of them a model takes.
_RULES = {
    "sum-merged": "when a node is pooled with its neighbours. Keep its own state apart from "
    "theirs: learn GIN's eps, or give it a weight matrix of its own.",
    "mean": "when neighbours are averaged. Sum them, or give each node its degree: a mean, a "
    "softmax or a maximum loses their number.",
}


def for_architecture(task: Task, classes: Groups) -> list[str]:
    """Of the weakenings of 1-WL all of whose ties the model has, those that no other explains."""
    fitting: list[tuple[Groups, str]] = []
    for weaker, advice in _weakenings(task, classes):
        if weaker.max() < task.tied.max() and _ties_all(classes, weaker):
            fitting.append((weaker, advice))
    kept: list[tuple[Groups, str]] = []
    for weaker, advice in sorted(fitting, key=lambda each: each[0].max()):
        if not any(_ties_all(other, weaker) for other, _ in kept):
            kept.append((weaker, advice))
    return [advice for _, advice in kept] or [
        "No single weakening of 1-WL explains its ties here. `expressivity audit` finds the "
        "smallest pair that it ties, and says what to change."
    ]


def _ties_all(coarse: Groups, fine: Groups) -> bool:
    return bool(joined(fine, coarse).max() == fine.max())


def _weakenings(task: Task, classes: Groups) -> Iterator[tuple[Groups, str]]:
    stable, start = task.stable, "It ties all that 1-WL ties here"
    graphs, shallow = stable.graphs, None
    for rounds in range(stable.rounds + 1):
        if (early := task.classes(stable, rounds)).max() == task.tied.max():
            break
        if shallow is None and _ties_all(classes, early):
            shallow = early, counted(rounds, "round")
    if graphs.use_edge_labels:
        bare = refine(altered(graphs, use_edge_labels=False), incoming_only=True)
        yield task.classes(bare), f"{start} without edge labels. Let it read them, as `gine` does."
    if task.at is None:
        advice = "with a mean readout. Sum the nodes: a mean or a maximum loses their number."
        yield task.classes(stable, None, "mean"), f"{start} {advice}"
    depth = min(rounds + _SPARE_ROUNDS, MAX_FIXED_ROUNDS)
    for rule, advice in _RULES.items():
        weaker = refine(graphs, depth, rule, incoming_only=True)
        yield task.classes(weaker), f"{start} in {depth} rounds {advice}"
    if shallow:  # last, since more layers do not help where another weakening ties as much
        needs = f"It takes {counted(rounds, 'round')} to split the rest; give it as many layers."
        yield shallow[0], f"{start} after {shallow[1]}. {needs}"
