"""Ceilings and floors: a network gives one prediction to all the graphs that its rule ties."""

import bisect
import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from expressivity.inspection.targets import Groups, joined
from expressivity.inspection.task import Task
from gnn.objectives.classes import most_correct, number_classes
from wl.errors import InputError
from wl.graphs import Graphs
from wl.inputs import Ints
from wl.refinement import READOUTS, Refinement, refine
from wl.refinement.rounds import refine_from


@dataclass(frozen=True, kw_only=True)
class Ceiling:
    """The best accuracy of any network that a test bounds, at one depth and readout.

    Attributes:
        test, rounds, readout, target: What bounds the network, and what it predicts.
        correct: The most examples that it can get right.
        graph_classes: How many classes of tied examples there are.
    """

    test: str
    rounds: int
    readout: str
    correct: int
    graph_classes: int
    target: str = ""


@dataclass(frozen=True, kw_only=True)
class Floor:
    """The least errors of any network that a test bounds, at one depth and readout.

    Attributes:
        test, rounds, readout, target: What bounds the network, and what it predicts.
        rmse, mae: The errors of predicting the mean of each class, and its median.
        graph_classes: How many classes of tied examples there are.
    """

    test: str
    rounds: int
    readout: str
    rmse: float
    mae: float
    graph_classes: int
    target: str = ""


def ceiling(
    refinement: Refinement,
    rounds: int | None = None,
    readout: str = "sum",
    *,
    subset: ArrayLike | None = None,
) -> int:
    """The most graphs that a network can classify correctly, read from a refinement.

    Args:
        refinement: Gives the rule and the targets. Nothing is refined again.
        rounds, readout: The network may read rounds 0 to `rounds` (by default all) in this way.
        subset: Selects graphs by index or by mask, such as a training fold.

    Returns:
        A number of graphs.

    >>> import networkx as nx, wl
    >>> graphs = wl.as_graphs([nx.complete_graph(3), nx.complete_graph(3), nx.path_graph(3)])
    >>> refinement = wl.refine(graphs.with_targets([0, 1, 0]))
    >>> ceiling(refinement), ceiling(refinement, subset=[0, 1]), ceiling(refinement, 0, "max")
    (2, 1, 2)
    """
    known = refinement.graphs.has_target
    targets = np.zeros(len(known), np.int64)
    _, targets[known] = number_classes(refinement.graphs.without_missing_targets().targets)
    chosen = np.arange(len(targets))
    if subset is not None:
        if not np.size(subset):
            return 0
        try:
            chosen = np.ravel(chosen[np.asarray(subset)])
        except IndexError as error:
            raise InputError(
                f"subset does not select from {len(targets)} graphs: {error}"
            ) from None
    tied, chosen = refinement.classes(rounds, readout), chosen[known[chosen]]
    return most_correct(tied[chosen], targets[chosen]) if len(chosen) else 0


def bounds_by_depth(task: Task, rule: str, rounds: int) -> Iterator[Ceiling | Floor]:
    """The bounds of one rule, for every readout, each depth up to `rounds`, and each target."""
    graphs, at = task.stable.graphs, task.at
    ties = _graph_ties(graphs, rule, rounds) if at is None else _node_ties(graphs, at, rule, rounds)
    for readout, by_depth in ties.items():
        for (depth, tied), column in itertools.product(enumerate(by_depth), task.columns):
            figures = {k: v for k, v in vars(column.best(tied)).items() if v is not None}
            yield (Floor if column.is_continuous else Ceiling)(
                test=rule,
                rounds=depth,
                readout=readout,
                graph_classes=int(np.count_nonzero(np.bincount(tied[column.known]))),
                target=column.name,
                **figures,
            )


def _node_ties(graphs: Graphs, at: Ints, rule: str, rounds: int) -> dict[str, list[Groups]]:
    refinement = refine(graphs, rounds, rule, incoming_only=True)
    colours = (refinement.colors(depth)[at[:, 0]].astype(np.int64) for depth in range(rounds + 1))
    return {"sum": list(itertools.accumulate(colours, joined))}


def _graph_ties(graphs: Graphs, rule: str, rounds: int) -> dict[str, list[Groups]]:
    """A graph that the weakest readout ties with no other needs no more rounds, and drops out."""
    ties = {readout: [np.zeros(len(graphs), np.int64)] for readout in READOUTS}
    live, latest = np.arange(len(graphs)), refine(graphs, 0, rule)
    for depth in range(rounds + 1):
        tied = ties["max"][-1]
        is_tied = np.bincount(tied)[tied[live]] > 1
        if depth and not latest.stable and is_tied.any():
            colours = latest.colors()[np.repeat(is_tied, latest.graphs.sizes)]
            left = latest.graphs if is_tied.all() else latest.graphs[is_tied]
            live, latest = live[is_tied], refine_from(colours, left, 1, rule, incoming_only=True)
        for readout, by_depth in ties.items():
            classes = np.zeros(len(graphs), np.int64)
            classes[live] = latest.classes(None, readout, all_rounds=False)
            by_depth.append(joined(by_depth[-1], classes))
    return {readout: by_depth[1:] for readout, by_depth in ties.items()}


def useful_depth(stable: Refinement) -> int:
    """The first round that already separates all the graphs that any round does."""
    final = stable.classes().max()
    return bisect.bisect_left(
        range(stable.rounds), final, key=lambda depth: stable.classes(depth).max()
    )
