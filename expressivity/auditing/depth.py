"""How many rounds of 1-WL a model can be held to: the hops that a label travels inside it."""

import itertools
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from expressivity.probing.domain import Domain
from expressivity.probing.examples import Examples, from_lists
from expressivity.probing.noise import EPSILON, SPLIT_MARGIN, MeasurementError
from expressivity.probing.subject import Subject
from expressivity.probing.watching import Watch
from expressivity.probing.weights import hookable
from expressivity.search.trials import divide, is_split
from gnn.data.batch import GraphBatch
from wl.errors import InputError

_Replace = Callable[[Any, str], Any]  # a result, and the name of what gave it
_Watch = Callable[[nn.Module, _Replace], AbstractContextManager[Any]]
_Run = Callable[[_Replace], Tensor]
_Step = tuple[NDArray[np.float64], str]

MAX_DEPTH = 16
_DRAWS = 6
_ACTIVATIONS = {"relu", "leaky_relu", "prelu", "elu", "selu", "celu", "gelu", "silu", "mish"}
_ACTIVATIONS |= {"tanh", "hardtanh", "sigmoid", "softplus"}
# The far side of this cycle lies beyond any depth that we measure.
CYCLE_NODES = 2 * MAX_DEPTH + 5
_FAR = CYCLE_NODES // 2


@dataclass(frozen=True)
class Depth:
    hops: int
    activations: int = 0  # at how many of those distances an activation function was seen
    is_global: bool = False  # a node also hears from the far side of its graph


def measure_depth(
    subject: Subject[Domain], late_pair: Callable[[int, int], Examples], *, higher_order: bool
) -> Depth:
    """From the node states where the model computes any; or else from its outputs alone.

    Degrees would mislead: a layer that normalises by them sees one hop further than its labels.
    """
    with suppress(InputError):  # the cycle is larger than the probes, and may be too large
        # Pooling a network on pairs also gives a row a node, but not one that shows its depth.
        passes_messages = not higher_order or _farthest_reach(subject, _layer_outputs).hops
        if passes_messages and (depth := _farthest_reach(subject, _every_operation)).hops:
            return depth
    # A network on pairs of nodes doubles its reach with each layer, so count the doublings.
    rounds = (2**layer if higher_order else layer for layer in range(1, MAX_DEPTH + 1))

    def splits(round: int) -> bool:
        labels = subject.domain.labels
        return round <= MAX_DEPTH and splits_late_pair(subject, late_pair(round, labels))

    layers = len(list(itertools.takewhile(splits, rounds)))
    return Depth(layers or int(higher_order and splits(1)) or _reach_from_an_end(subject))


def _line(subject: Subject[Domain], mark: int | None, *, closed: bool) -> Examples:
    """A long path or cycle, with label 1 at one node."""
    labels = [int(node == mark and subject.domain.labels > 1) for node in range(CYCLE_NODES)]
    edges = [(node, node + 1, 0) for node in range(CYCLE_NODES - 1)]
    edges += [(0, CYCLE_NODES - 1, 0)] * closed
    return subject.domain.on(Examples(from_lists([(labels, edges)])))


def _reach_from_an_end(subject: Subject[Domain]) -> int:
    """How far from the end of a path a mark still changes the output, as in a diffusion."""
    paths = Examples.join(_line(subject, x, closed=False) for x in (_FAR, *range(MAX_DEPTH + 1)))
    if paths.at is None and subject.domain.labels > 1 and subject.takes(paths).all():
        with suppress(InputError):
            classes = divide(subject, paths, np.zeros(len(paths), np.int64), 2)
            return int(np.flatnonzero(classes[1:] != classes[0]).max(initial=0))
    return 0


def _farthest_reach(subject: Subject[Domain], watch: _Watch) -> Depth:
    """How far from the one marked node of a cycle a state differs, in a step that matters."""
    marked = _line(subject, 0, closed=True)
    trial, (batch, at) = marked + subject.background, subject.inputs(marked)
    plain, _ = subject.inputs(_line(subject, None, closed=True))
    if subject.domain.labels == 1:
        batch.x[0] *= 2
    run, run_plain = (_watched(subject, each, at, watch) for each in (batch, plain))
    hops, activated, is_global = 0, set(), False
    for number in range(1 if subject.given_weights else _DRAWS):
        subject.draw(trial, number)
        steps = _states(run)
        reaches = [_reach(rows) for rows, _ in steps]
        further = sorted((-reach, i) for i, reach in enumerate(reaches) if reach > hops)
        hops = next((reaches[i] for _, i in further if _matters(run, i)), hops)
        named = zip(reaches, steps, strict=True)
        activated |= {reach for reach, (_, name) in named if name.rstrip("_") in _ACTIVATIONS}
        if number == 0 and len(unmarked := _states(run_plain)) == len(steps):
            far = enumerate(map(_differ_far_away, steps, unmarked))
            is_global = any(differs and _matters(run, i) for i, differs in far)
    activations = len(activated.intersection(range(1, hops + 1)))
    return Depth(hops, activations, is_global and hops < MAX_DEPTH)


@contextmanager
def _layer_outputs(network: nn.Module, replace: _Replace) -> Iterator[None]:
    with ExitStack() as hooks:
        for layer in hookable(network):
            hooks.enter_context(layer.register_forward_hook(lambda _, __, out: replace(out, "")))
        yield


def _every_operation(network: nn.Module, replace: _Replace) -> Watch:
    """Also sees the states that no layer returns, as in `pool(relu(scatter(...)))`."""
    return Watch(after=replace)


def _watched(subject: Subject[Domain], batch: GraphBatch, at: Tensor | None, watch: _Watch) -> _Run:
    """Runs the model, passing each watched result that has a row a node through a function."""
    nodes = CYCLE_NODES
    # A transform may add a virtual node, or padding.
    if subject.network.collator.transform is not None and subject.domain.transforms_whole_graphs:
        nodes = subject.network.transformed(batch).num_nodes
    with torch.no_grad():  # after this the batch is remembered, and every run has the same steps
        subject.network(batch.clone(), at)

    def run(on_states: _Replace) -> Tensor:
        def replace(output: Any, name: str) -> Any:
            if not isinstance(output, Tensor) or output.layout is not torch.strided:
                return output
            is_dense = output.shape[:-1] == (1, nodes) and output.shape[-1] != nodes
            is_states = (is_dense or output.shape[:1] == (nodes,)) and output.is_floating_point()
            return on_states(output, name) if is_states and nodes >= CYCLE_NODES else output

        with torch.no_grad(), watch(subject.network, replace):
            rows: Tensor = subject.network(batch.clone(), at)
        return rows

    return run


def _states(run: _Run) -> list[_Step]:
    steps = []

    def keep(states: Tensor, name: str) -> Tensor:
        rows = (states[0] if len(states) == 1 else states)[:CYCLE_NODES]
        steps.append((rows.reshape(CYCLE_NODES, -1).numpy(force=True).copy(), name))
        return states

    run(keep)
    return steps


def _reach(rows: NDArray[np.float64]) -> int:
    """Against the far side of the same cycle, so that whatever reaches every node cancels."""
    if rows.size == 0 or not np.isfinite(rows).all():
        return 0
    asymmetry = np.abs(rows[1:] - rows[:0:-1]).max()
    noise = max(asymmetry, np.finfo(np.float64).eps * np.abs(rows).max())
    differs = np.abs(rows[:_FAR] - rows[_FAR]).max(axis=1) / SPLIT_MARGIN > noise
    return min(int(np.flatnonzero(differs).max(initial=0)), MAX_DEPTH)


def _differ_far_away(marked: _Step, plain: _Step) -> bool:
    first, second = marked[0][_FAR], plain[0][_FAR]
    return first.shape == second.shape and not np.allclose(first, second, 1e-9, 1e-12, True)


def _matters(run: _Run, position: int) -> bool:
    """Whether the states that were seen at `position` reach the output: poison them and look."""
    positions = iter(range(position, -(2**31), -1))
    try:
        output = run(lambda states, _: states * torch.nan if next(positions) == 0 else states)
    except InputError:
        return True
    return bool(output.isnan().any())


def changed_rows(
    subject: Subject[Domain],
    one: Examples,
    other: Examples,
    lengths: Collection[int],
    *,
    doubled: bool = False,
) -> Iterator[NDArray[np.bool_]]:
    """Which rows differ between the calls on two examples, in each result of one of the `lengths`.

    With `doubled`, the second call's first input row is twice as large.
    """

    def results(examples: Examples, scale: int) -> list[Tensor]:
        batch, at = subject.inputs(examples)
        batch.x[0] *= scale
        kept = []

        def keep(result: Any, _: str) -> Any:
            is_rows = isinstance(result, Tensor) and result.layout is torch.strided and result.ndim
            if is_rows and result.is_floating_point() and len(result) in lengths:
                kept.append(result.reshape(len(result), -1).clone())
            return result

        with torch.no_grad():
            subject.network(batch.clone(), at)  # after this its transform is remembered
            with Watch(after=keep):
                subject.network(batch, at)
        return kept

    for number in range(1 if subject.given_weights else _DRAWS // 2):
        subject.draw(subject.background, number)
        with suppress(InputError):  # the graph is larger than the probes, and may be too large
            before, after = results(one, 1), results(other, 1 + doubled)
            if len(before) != len(after):
                continue
            for first, second in zip(before, after, strict=True):
                if first.shape == second.shape and first.numel():
                    noise = SPLIT_MARGIN * EPSILON * first.abs().max()
                    yield ((first - second).abs() > noise).any(dim=1).numpy()


def late_rounds(depth: int) -> range:
    """Those whose late pairs are among the probes for a model of this depth."""
    return range(2, min(depth + 1, MAX_DEPTH) + 1)


def splits_late_pair(subject: Subject[Domain], pair: Examples) -> bool:
    """Whether some draw splits a pair that the reference splits only in a late round."""
    with suppress(MeasurementError):
        return bool(subject.takes(pair).all()) and is_split(subject, pair, _DRAWS)
    return False
