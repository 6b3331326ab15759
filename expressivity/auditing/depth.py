"""How many rounds of 1-WL a model can be held to: the hops that a label travels inside it."""

import itertools
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from typing import Any

import networkx as nx
import numpy as np
import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from expressivity.auditing import probes
from expressivity.auditing.invariance import observe
from expressivity.auditing.listings import Listing, as_batch, collect
from expressivity.auditing.subject import Subject
from expressivity.measuring import SPLIT_MARGIN
from wl.errors import InputError

_Replace = Callable[[Any], Any]
_Watch = Callable[[nn.Module, _Replace], AbstractContextManager[Any]]

_DRAWS = 6
# The far side of this cycle lies beyond any depth that we measure.
_CYCLE_NODES = 2 * probes.MAX_DEPTH + 5
_CYCLE = Listing.from_networkx(nx.cycle_graph(_CYCLE_NODES))


def measure_depth(subject: Subject, *, higher_order: bool) -> int:
    """From the node states where the model computes any; or else from its outputs alone.

    Degrees would mislead: a layer that normalises by them sees one hop further than its labels.
    """
    # Pooling a network on pairs also gives a row a node, but not one that shows its depth.
    passes_messages = not higher_order or _farthest_reach(subject, _layer_outputs)
    if passes_messages and (depth := _farthest_reach(subject, _EveryOperation)):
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


def _farthest_reach(subject: Subject, watch: _Watch) -> int:
    """How far from the one marked node of a cycle a state differs, in a step that matters."""
    marked = _CYCLE._replace(labels=(min(1, subject.labels - 1), *_CYCLE.labels[1:]))
    graphs = collect([marked, *probes.background(subject.labels)])
    run = partial(_run_watched, subject, marked, watch)
    depth = 0
    for number in subject.draws(_DRAWS):
        subject.draw(graphs, [subject.seed, number])
        reaches: list[int] = []
        run(partial(_note_reach, reaches))
        further = sorted((-reach, at) for at, reach in enumerate(reaches) if reach > depth)
        depth = next((reaches[at] for _, at in further if _matters(run, at)), depth)
    return depth


def _note_reach(reaches: list[int], states: Tensor) -> Tensor:
    reaches.append(_reach(states))
    return states


@contextmanager
def _layer_outputs(network: nn.Module, replace: _Replace) -> Iterator[None]:
    layers = [x for x in network.modules() if not isinstance(x, torch.jit.ScriptModule)]
    with ExitStack() as hooks:
        for layer in layers:
            hooks.enter_context(layer.register_forward_hook(lambda _, __, out: replace(out)))
        yield


class _EveryOperation(TorchFunctionMode):
    """Also sees the states that no layer returns, as in `pool(relu(scatter(...)))`."""

    def __init__(self, _network: nn.Module, replace: _Replace) -> None:
        super().__init__()
        self.replace = replace

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        return self.replace(func(*args, **(kwargs or {})))


def _run_watched(subject: Subject, marked: Listing, watch: _Watch, on_states: _Replace) -> Tensor:
    """Run the model, passing each watched result that has a row a node through `on_states`."""

    def replace(output: Any) -> Any:
        is_states = isinstance(output, Tensor) and output.shape[:1] == (_CYCLE_NODES,)
        if is_states and output.is_floating_point() and output.layout is torch.strided:
            return on_states(output)
        return output

    batch = as_batch([marked], subject.in_features)
    if subject.labels == 1:
        batch.x[0] *= 2
    with torch.no_grad(), watch(subject.network, replace):
        return subject.forward(batch)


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


def _matters(run: Callable[[_Replace], Tensor], position: int) -> bool:
    """Whether the states that were seen at `position` reach the output: poison them and look."""
    positions = iter(range(position, -(2**31), -1))
    try:
        output = run(lambda states: states * torch.nan if next(positions) == 0 else states)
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
