"""How many rounds of 1-WL a model can be held to: the hops that a label travels inside it."""

import itertools
from collections.abc import Callable
from typing import Any

import networkx as nx
import numpy as np
import torch
from torch import Tensor, nn

from expressivity.auditing import probes
from expressivity.auditing.invariance import observe
from expressivity.auditing.listings import Listing, as_batch, collect
from expressivity.auditing.subject import Subject
from expressivity.measuring import SPLIT_MARGIN
from wl.errors import InputError

_DRAWS = 6
# The far side of this cycle lies beyond any depth that we measure.
_CYCLE_NODES = 2 * probes.MAX_DEPTH + 5
_CYCLE = Listing.from_networkx(nx.cycle_graph(_CYCLE_NODES))


def measure_depth(subject: Subject, *, higher_order: bool) -> int:
    """From the node states where the model's layers show any; or else from its outputs alone.

    Degrees would mislead: a layer that normalises by them sees one hop further than its labels.
    """
    marked = _CYCLE._replace(labels=(min(1, subject.labels - 1), *_CYCLE.labels[1:]))
    graphs = collect([marked, *probes.background(subject.labels)])
    depth = 0
    for number in subject.draws(_DRAWS):
        subject.draw(graphs, [subject.seed, number])
        depth = max(depth, _reach_of_a_mark(subject, marked, beyond=depth))
    if depth:
        return depth
    # A network on pairs of nodes doubles its reach with each layer, so count the doublings.
    rounds = (2**layer if higher_order else layer for layer in range(1, probes.MAX_DEPTH + 1))
    split = itertools.takewhile(
        lambda round: (
            round <= probes.MAX_DEPTH and splits_late_pair(subject, round, subject.labels)
        ),
        rounds,
    )
    return len(list(split)) or int(higher_order and splits_late_pair(subject, 1, subject.labels))


def _reach_of_a_mark(subject: Subject, marked: Listing, beyond: int) -> int:
    """How far from the one marked node of a cycle a state differs, in a layer that matters."""
    reaches: list[int] = []
    _run_watched(subject, marked, lambda states: reaches.append(_reach(states)))
    for position in sorted(range(len(reaches)), key=reaches.__getitem__, reverse=True):
        if reaches[position] > beyond and _matters(subject, marked, position):
            return reaches[position]
    return 0


def _run_watched(
    subject: Subject, marked: Listing, on_states: Callable[[Tensor], Tensor | None]
) -> Tensor:
    """Run the model, passing each layer's output that has a row a node through `on_states`."""

    def hook(_layer: nn.Module, _inputs: Any, output: Any) -> Tensor | None:
        is_states = isinstance(output, Tensor) and output.shape[:1] == (_CYCLE_NODES,)
        if is_states and output.is_floating_point() and output.layout is torch.strided:
            return on_states(output)
        return None

    batch = as_batch([marked], subject.in_features)
    if subject.labels == 1:
        batch.x[0] *= 2
    layers = [x for x in subject.network.modules() if not isinstance(x, torch.jit.ScriptModule)]
    hooks = [layer.register_forward_hook(hook) for layer in layers]
    try:
        with torch.no_grad():
            return subject.forward(batch)
    finally:
        for handle in hooks:
            handle.remove()


def _reach(states: Tensor) -> int:
    """Against the far side of the same cycle, so that whatever reaches every node cancels."""
    rows = states.reshape(_CYCLE_NODES, -1).numpy(force=True)
    if rows.size == 0 or not np.isfinite(rows).all():
        return 0
    asymmetry = np.abs(rows[1:] - rows[:0:-1]).max()
    noise = max(asymmetry, np.finfo(np.float64).eps * np.abs(rows).max())
    far = _CYCLE_NODES // 2
    differs = np.abs(rows[:far] - rows[far]).max(axis=1) > SPLIT_MARGIN * noise
    return min(int(np.flatnonzero(differs).max(initial=0)), probes.MAX_DEPTH)


def _matters(subject: Subject, marked: Listing, position: int) -> bool:
    """Whether the states that were seen at `position` reach the output: poison them and look."""
    positions = iter(range(position, -(2**31), -1))
    try:
        output = _run_watched(
            subject, marked, lambda states: states * torch.nan if next(positions) == 0 else None
        )
    except InputError:
        return True
    return bool(output.isnan().any())


def splits_late_pair(subject: Subject, round: int, labels: int) -> bool:
    """Whether some draw splits a pair that 1-WL first splits in `round`."""
    listings = [*probes.late_pair(round, labels), *probes.background(subject.labels)]
    graphs = collect(listings)
    for number in subject.draws(_DRAWS):
        subject.draw(graphs, [subject.seed, number])
        if observe(subject, listings, graphs).splits(0, 1):
            return True
    return False
