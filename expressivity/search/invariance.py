"""Whether a row depends on how its example is written down, and the smallest case if so."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray

from expressivity.probing.checks.soundness import require_finite
from expressivity.probing.domain import Domain, renumbered
from expressivity.probing.examples import Examples, from_lists, node_ids
from expressivity.probing.noise import EPSILON, SPLIT_MARGIN, Measurement, MeasurementError
from expressivity.probing.shrinking import minimise
from expressivity.probing.subject import Subject
from expressivity.probing.wording import describe
from wl.errors import InputError

_SUSPECTS = 24
_FIRST_SHUFFLES = 4
_SEARCHED_NODES = 5
_SEARCH_SHUFFLES = 8
_REPLAYABLE_DRAWS = 16
_BYSTANDERS = (*range(2, 257), 384, 512, 768, 1152)  # nodes, up to the most that a call holds
_NUDGES = 5
_NUDGE = 1e-6  # enough to change every rounding error, and too little to change anything else


@dataclass(frozen=True)
class Call:
    """A way to hand the model one example: last in a batch, with its arcs sorted or as listed."""

    examples: Examples
    sort_edges: bool = True


_Calls = Callable[[Subject[Domain], Examples], Iterator[tuple[str, Call]]]


@dataclass
class NotInvariant(Exception):
    """Two calls on one example gave different rows."""

    cause: str  # "batch", or what `Domain.rewritings` changed
    calls: tuple[Call, Call]
    gap: float
    noise: float
    numbered_draw: int


def check_invariance(subject: Subject[Domain]) -> None:
    """Raise NotInvariant if the way an example is written, or the rest of the batch, matters."""
    subject.draw_numbered(subject.usual)
    size = observe(subject, subject.first_sample, _FIRST_SHUFFLES).size
    # Shuffling keeps arcs sorted and graphs in company, so try without either.
    _investigate(subject, [], size)


def check_reversal(subject: Subject[Domain], examples: Examples) -> None:
    """Raise NotInvariant if numbering the nodes backwards matters.

    A model that truncates then loses the other end. A shuffle seldom moves a rare label so far.
    """
    subject.draw_numbered(subject.usual)
    backwards = Examples.join(renumbered(x, np.arange(x.sizes[0])[::-1]) for x in examples)
    before, after = subject.rows(examples), subject.rows(backwards)
    if np.abs(after - before).max() > _excused(subject) * (size := np.abs(before).max()):
        _investigate(subject, examples, size)


def _excused(subject: Subject[Domain]) -> float:
    """The share of the outputs' size by which rounding may move them."""
    return max(SPLIT_MARGIN * EPSILON, 10 * subject.rounding)


def observe(subject: Subject[Domain], examples: Examples, shuffles: int = 1) -> Measurement:
    """Measure under the present weights, and look into any change too large for plain rounding.

    Raises MeasurementError if these weights overflow, or magnify rounding beyond use.
    """
    try:
        measured = subject.measure(examples, shuffles)
    except MeasurementError:
        require_finite(subject, examples)
        raise
    if (
        changed := measured.changes > _excused(subject) * measured.size
    ).any() or not measured.invariant:
        suspects = examples[changed].smallest_first()
        chosen = [*suspects[:_SUSPECTS], *suspects[_SUSPECTS:][-4:]]
        _investigate(subject, chosen, measured.size)
        again = partial(_changes, subject, examples, shuffles)
        is_real = _persists(subject, measured.changes, again)
        # The model may read one place in the call, far from its start. That search is long.
        if is_real and not subject.memo.get(_bystanders):
            subject.memo[_bystanders] = True
            if fault := _first_fault(subject, subject.background[0], _bystanders, measured.size):
                raise fault
        if not measured.invariant:
            raise MeasurementError(_unusable(measured, examples, is_real))
        subject.rounding = measured.noise / measured.size
    return measured


def _changes(
    subject: Subject[Domain], examples: Examples, shuffles: int, scale: float
) -> NDArray[np.float64]:
    with subject.network.register_forward_pre_hook(
        lambda _, given: (replace(given[0], x=given[0].x * scale), *given[1:])
    ):
        return subject.measure(examples, shuffles).changes


def _unusable(measured: Measurement, examples: Examples, is_real: bool) -> str:
    worst = describe(examples[int(measured.changes.argmax())])
    moves = (
        f"moves outputs of size {measured.size:.2g} by {measured.noise:.2g} on this graph: {worst}"
    )
    if is_real:
        return (
            f"reordering the nodes and graphs of a large call {moves}. No small call shows it, so "
            "look for code that reads a place in the batch, or that works in blocks of a fixed size"
        )
    return (
        f"the model is numerically unstable: rounding {moves}. Look for a division by almost zero, "
        "as when equal states are normalised over a graph, or a hard choice between equal scores"
    )


def _investigate(subject: Subject[Domain], suspects: Iterable[Examples], size: float) -> None:
    """A dependence on order is reported before one on the batch, which often comes with it."""
    background = subject.background
    singles = [*suspects, *background[np.unique(background.owners, return_index=True)[1]]]
    for calls in (_rewritings, _company):
        if fault := _first_fault(subject, singles, calls, size):
            raise fault


def smallest_fault(subject: Subject[Domain], fault: NotInvariant) -> NotInvariant:
    """The same kind of fault on as small an example as can be found, under a numbered draw."""
    calls = _company if fault.cause == "batch" else _rewritings
    number = subject.numbered_draw
    subject.draw_numbered(_showing(subject, *fault.calls) if number is None else number)

    def shown(examples: Examples) -> NotInvariant | None:
        size = np.abs(subject.rows(subject.background)).max()
        return _first_fault(subject, subject.admitted(examples), calls, size)

    (graph,) = fault.calls[0].examples.to_networkx()
    graph = minimise(graph, lambda each: shown(Examples.of([each])), subject.domain.bites)
    found = shown(Examples.of([graph])) or replace(fault, numbered_draw=subject.numbered_draw or 0)
    # Cutting may stop short of a smaller graph of another shape.
    limit, small = (
        min(found.calls[0].examples.cost(), (_SEARCHED_NODES + 1,)),
        subject.domain.small(),
    )
    smaller = subject.admitted(small[np.array([tuple(x) < limit for x in small.costs.tolist()])])
    for number in subject.draws(2) if len(smaller) else ():
        subject.draw_numbered(number)
        with suppress(InputError):
            measured = subject.measure(smaller + subject.background, _SEARCH_SHUFFLES)
            changed = measured.changes[: len(smaller)] > SPLIT_MARGIN * EPSILON * measured.size
            # A row may also have changed through its batch, so the first suspects may be sound.
            if tiny := shown(smaller[changed][: 8 * _SUSPECTS]):
                return tiny
    return found


def _first_fault(
    subject: Subject[Domain], singles: Iterable[Examples], calls: _Calls, size: float
) -> NotInvariant | None:
    for one in singles:
        plain = Call(one)
        if (before := _output_if_any(subject, plain)) is None:
            continue
        noise = EPSILON * max(size, float(np.abs(before).max()))
        seen = {(*one.keys, True)}
        for cause, call in calls(subject, one):
            if (key := (*call.examples.keys, call.sort_edges)) in seen:
                continue
            seen.add(key)
            if (after := _output_if_any(subject, call)) is None:
                continue
            gap = float(np.abs(after - before).max())
            again = partial(_change, subject, plain, call)
            if gap > SPLIT_MARGIN * noise and _persists(subject, after - before, again):
                return NotInvariant(cause, (plain, call), gap, noise, subject.numbered_draw or 0)
    return None


def _showing(subject: Subject[Domain], first: Call, second: Call) -> int:
    """A numbered draw under which the two calls differ, since only those can be replayed."""

    def gap(number: int) -> float:
        subject.draw_numbered(number)
        change = _change(subject, first, second)
        return float(np.abs(np.nan_to_num(change, posinf=0, neginf=0)).max())

    return max(subject.draws(_REPLAYABLE_DRAWS), key=gap)


def _rewritings(subject: Subject[Domain], one: Examples) -> Iterator[tuple[str, Call]]:
    for cause, other in subject.domain.rewritings(one, np.random.default_rng(subject.seed)):
        yield cause, Call(other)
    yield "edge order", Call(one, sort_edges=False)


def _company(subject: Subject[Domain], one: Examples) -> Iterator[tuple[str, Call]]:
    background, sample = subject.background, subject.first_sample
    others = background[np.unique(background.owners, return_index=True)[1]]
    for other in (*others, sample[int(sample.sizes.argmax())]):
        yield "batch", Call(other + one)


def _bystanders(subject: Subject[Domain], one: Examples) -> Iterator[tuple[str, Call]]:
    """After ever more isolated nodes, so that it moves through the call a place at a time."""
    (place,) = one.places
    ends = node_ids(one.graphs)[list(place or [0])].tolist()
    at = np.arange(len(place))[None] if place else None
    for nodes in (x for x in _BYSTANDERS if x <= max(2 * subject.nodes_per_call, 256)):
        labels = ends + ends[:1] * (nodes - len(ends))
        yield "batch", Call(Examples(from_lists([(labels, [])], one.graphs.directed), at) + one)


def _output(subject: Subject[Domain], call: Call, scale: float = 1) -> NDArray[np.float64]:
    batch, at = subject.inputs(call.examples, sort_edges=call.sort_edges)
    batch.x.mul_(scale)
    with torch.no_grad():
        row: NDArray[np.float64] = subject.network(batch, at)[-1].numpy(force=True)
    return row


def _change(
    subject: Subject[Domain], first: Call, second: Call, scale: float = 1
) -> NDArray[np.float64]:
    return _output(subject, second, scale) - _output(subject, first, scale)


def _output_if_any(subject: Subject[Domain], call: Call) -> NDArray[np.float64] | None:
    """A model may refuse unsorted arcs, or a batch with no edge. That is no dependence on order."""
    try:
        return _output(subject, call)
    except InputError:
        return None


def _persists(
    subject: Subject[Domain],
    change: NDArray[np.float64],
    again: Callable[[float], NDArray[np.float64]],
) -> bool:
    """A real dependence survives a nudge of the weights. Rounding, however amplified, does not.

    `again` measures the change anew, on inputs that it scales by its argument.
    """
    rng = np.random.default_rng(subject.seed)
    named = subject.network.named_parameters()
    weights = {name: each.detach().clone() for name, each in named if each.is_floating_point()}
    try:
        for _ in range(_NUDGES):
            factors = {k: torch.as_tensor(rng.random(v.shape)) for k, v in weights.items()}
            subject.take({k: v * (1 + _NUDGE * factors[k]) for k, v in weights.items()})
            scale = 1 if weights else 1 + _NUDGE * rng.random()
            if not np.abs(again(scale) - change).max() <= np.abs(change).max() / 100:
                return False
    finally:
        subject.take(weights)
    return True
