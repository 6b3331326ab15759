"""Which graphs a model is shown to split, under random weights and clear of rounding noise."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray
from torch import nn

from expressivity.auditing import probes
from expressivity.auditing.invariance import NotInvariant, check_invariance
from expressivity.auditing.listings import collect
from expressivity.auditing.soundness import check_soundness
from expressivity.auditing.subject import Model, Subject
from expressivity.measuring import common_refinement, isolated, measure
from wl.errors import InputError
from wl.graphs import Graphs
from wl.refinement.rounds import label_colours

Classes = NDArray[np.int64]

# Groups are measured a block at a time, so that large graphs' noise drowns no small ones.
_BLOCK_NODES = 1024


@contextmanager
def model_splitter(
    model: Model,
    labels: int,
    *,
    rounds: int | None,
    draws: int,
    given_weights: bool,
    in_features: int | None,
    seed: int,
) -> Iterator[Callable[[Graphs, Classes], Classes]]:
    """Check `model`, and yield a function that divides groups of graphs by what it splits."""
    if in_features is None and labels > probes.MAX_LABELS and not isinstance(model, nn.Module):
        in_features = labels
    with isolated(seed):
        subject = Subject.of(
            model, rounds=rounds, given_weights=given_weights, in_features=in_features, seed=seed
        )
        if labels > subject.in_features:
            raise InputError(
                f"the suite has {labels} node labels, and the model takes only "
                f"{subject.in_features} input features"
            )
        check_soundness(subject)
        try:
            check_invariance(subject)
        except NotInvariant as fault:
            raise InputError(
                f"the model is not invariant: its output depends on the {fault.cause}, so it would "
                "split a graph from itself; an audit shows the smallest case"
            ) from None
        yield lambda graphs, groups: _divide(subject, graphs, groups, draws)


def _divide(subject: Subject, graphs: Graphs, groups: Classes, draws: int) -> Classes:
    """Each draw looks only at the graphs that the earlier ones left tied."""
    for draw in subject.draws(draws):
        finer = np.zeros_like(groups)
        for number, block in enumerate(_blocks(groups, graphs.sizes)):
            seed = [subject.seed, draw, number]
            sample = np.random.default_rng(seed).permutation(block)
            sample = sample[: 1 + np.searchsorted(np.cumsum(graphs.sizes[sample]), _BLOCK_NODES)]
            subject.draw(with_background(graphs[sample], subject.labels), seed)
            trial = with_background(graphs[block], subject.labels)
            measured = measure(subject.forward, trial, subject.in_features, seed=seed)
            finer[block] = measured.classes()[: len(block)]
        groups = common_refinement(groups, finer)
    return groups


def _blocks(groups: Classes, sizes: NDArray[np.int64]) -> list[NDArray[np.int64]]:
    """The graphs that are still tied, in runs of whole groups."""
    counts = np.bincount(groups)
    nodes = np.bincount(groups, sizes) * (counts > 1)
    block_of_group = (np.cumsum(nodes) - nodes) // _BLOCK_NODES
    tied = np.flatnonzero(counts[groups] > 1)
    blocks = block_of_group[groups[tied]]
    return [tied[blocks == block] for block in np.unique(blocks)]


def with_background(graphs: Graphs, labels: int) -> Graphs:
    """On regular graphs alone a model's output may be nothing but rounding, and set no scale."""
    varied = collect(probes.background(labels))
    ids = np.concatenate([label_colours(graphs), label_colours(varied)])
    return Graphs.from_arcs(
        np.concatenate([graphs.sizes, varied.sizes]),
        *np.hstack([graphs.edge_index, varied.edge_index + graphs.num_nodes]),
        directed=graphs.directed,
        node_labels=ids,
        node_vocabulary=tuple(range(ids.max() + 1)),
    )
