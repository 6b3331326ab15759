"""Whether the output depends on how a graph is written down, and the smallest case if so."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from numpy.typing import NDArray

from expressivity.auditing import probes
from expressivity.auditing.listings import Listing, as_batch, collect
from expressivity.auditing.soundness import require_finite
from expressivity.auditing.subject import Subject
from expressivity.auditing.wording import describe
from expressivity.measuring import SPLIT_MARGIN, Measurement, MeasurementError, measure
from wl.errors import InputError
from wl.graphs import Graphs

Cause = Literal["edge order", "node order", "batch"]

_EPSILON = float(np.finfo(np.float64).eps)
_SUSPECTS = 24
_REORDERINGS = 4
_REPLAYABLE_DRAWS = 16
_NUDGES = 5
_NUDGE = 1e-6  # enough to change every rounding error, and too little to change anything else


@dataclass(frozen=True)
class Call:
    """A way to hand the model one graph: last in a batch, with its arcs sorted or as listed."""

    listings: tuple[Listing, ...]
    sort_edges: bool = True


@dataclass
class NotInvariant(Exception):
    """Two calls on one graph gave different outputs. This ends an audit."""

    cause: Cause
    calls: tuple[Call, Call]
    gap: float
    noise: float
    numbered_draw: int


def check_invariance(subject: Subject) -> None:
    """Raise NotInvariant if node order, edge order or the rest of the batch matters."""
    subject.draw_numbered(0)
    size = observe(subject, probes.first_sample(subject.labels), shuffles=_REORDERINGS).size
    # Shuffling keeps arcs sorted and graphs in company, so try without either.
    _investigate(subject, [], size)


def observe(
    subject: Subject, listings: Sequence[Listing], graphs: Graphs | None = None, shuffles: int = 1
) -> Measurement:
    """Measure under the present weights, and look into any change too large for plain rounding."""
    graphs = collect(listings) if graphs is None else graphs
    try:
        measured = measure(
            subject.forward, graphs, subject.in_features, shuffles=shuffles, seed=subject.seed
        )
    except MeasurementError:
        require_finite(subject, listings)
        raise
    excused = max(SPLIT_MARGIN * _EPSILON, 10 * subject.rounding) * measured.size
    changed = np.flatnonzero(measured.changes > excused).tolist()
    if changed:
        suspects = sorted((listings[index] for index in changed), key=lambda each: each.bulk)
        _investigate(subject, suspects[:_SUSPECTS] + suspects[_SUSPECTS:][-4:], measured.size)
        subject.rounding = measured.noise / measured.size
    if not measured.invariant:
        worst = describe(listings[int(measured.changes.argmax())])
        raise InputError(
            f"the model is numerically unstable: rounding moves outputs of size "
            f"{measured.size:.2g} by {measured.noise:.2g} on this graph: {worst}. Look for a "
            "division by almost zero, as when equal states are normalised over a graph, or a hard "
            "choice between equal scores"
        )
    return measured


def _investigate(subject: Subject, suspects: Sequence[Listing], size: float) -> None:
    """A dependence on order is reported before one on the batch, which often comes with it."""
    noise = _EPSILON * size
    rng = np.random.default_rng(subject.seed)
    listings = [*suspects, *probes.background(subject.labels)]
    expected = {listing: _output_if_any(subject, Call((listing,))) for listing in listings}
    trials = itertools.chain(
        ((each, *rewritten) for each in listings for rewritten in _reorderings(each, rng)),
        ((each, *joined) for each in listings for joined in _company(each, subject.labels)),
    )
    for listing, cause, call in trials:
        before, after = expected[listing], _output_if_any(subject, call)
        if before is None or after is None:
            continue
        plain, gap = Call((listing,)), float(np.abs(after - before).max())
        if gap > SPLIT_MARGIN * noise and _persists(subject, plain, call, after - before):
            raise NotInvariant(cause, (plain, call), gap, noise, _showing(subject, plain, call))


def _showing(subject: Subject, first: Call, second: Call) -> int:
    """A numbered draw under which the two calls differ, since only those can be replayed."""
    if subject.numbered_draw is not None:
        return subject.numbered_draw

    def gap(number: int) -> float:
        subject.draw_numbered(number)
        return float(np.abs(_output(subject, first) - _output(subject, second)).max())

    return max(subject.draws(_REPLAYABLE_DRAWS), key=gap)


def _reorderings(listing: Listing, rng: np.random.Generator) -> Iterator[tuple[Cause, Call]]:
    """Edge order comes first, since renumbering the nodes reorders the edges too."""
    nodes, edges = len(listing.labels), len(listing.edges)

    def orders(count: int) -> list[list[int]]:
        drawn = (rng.permutation(count).tolist() for _ in range(_REORDERINGS))
        return [list(range(count))[::-1], *drawn] if count > 1 else []

    for order in orders(edges):
        yield "edge order", Call((listing._replace(edges=tuple(listing.edges[i] for i in order)),))
    for order in orders(nodes):
        yield "node order", Call((listing.renumbered(order),))
    yield "edge order", Call((listing,), sort_edges=False)


def _company(listing: Listing, labels: int) -> Iterator[tuple[Cause, Call]]:
    largest = max(probes.calibration(labels), key=lambda each: each.bulk)
    for other in (*probes.background(labels), largest):
        yield "batch", Call((other, listing))


def _output(subject: Subject, call: Call, scale: float = 1) -> NDArray[np.float64]:
    batch = as_batch(call.listings, subject.in_features, sort_edges=call.sort_edges)
    batch.x.mul_(scale)
    with torch.no_grad():
        return subject.forward(batch)[-1].double().numpy(force=True)


def _output_if_any(subject: Subject, call: Call) -> NDArray[np.float64] | None:
    """A model may refuse unsorted arcs, or a batch with no edge. That is no dependence on order."""
    try:
        return _output(subject, call)
    except InputError:
        return None


def _persists(subject: Subject, first: Call, second: Call, change: NDArray[np.float64]) -> bool:
    """A real dependence survives a nudge of the weights. Rounding, however amplified, does not."""
    rng = np.random.default_rng(subject.seed)
    weights = [each for each in subject.network.parameters() if each.is_floating_point()]
    originals = [each.data for each in weights]
    try:
        for _ in range(_NUDGES):
            for weight, original in zip(weights, originals, strict=True):
                weight.data = original * torch.as_tensor(1 + _NUDGE * rng.random(original.shape))
            scale = 1 if weights else 1 + _NUDGE * rng.random()
            again = _output(subject, second, scale) - _output(subject, first, scale)
            if not np.abs(again - change).max() <= np.abs(change).max() / 100:
                return False
    finally:
        for weight, original in zip(weights, originals, strict=True):
            weight.data = original
    return True
