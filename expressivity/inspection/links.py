"""What a link predictor can reach: it gives one score to all the links that its test ties."""

import itertools
import time
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from expressivity.inspection.all_pairs import AllPairs
from expressivity.inspection.hierarchy import is_quick
from expressivity.inspection.link_tallies import Ends, Tally
from expressivity.inspection.targets import Groups, columns_of, in_mixed_group, joined, members_of
from expressivity.inspection.task import Task, names_of_nodes
from wl.errors import InputError
from wl.graphs import Graphs
from wl.higher_order.progress import pieces
from wl.inputs import Ints
from wl.links import LINK_TESTS, LinkTest, are_edges, graph_of

BASE = "endpoints"
LISTED_CONFLICTS, LISTED_LINKS = 100, 5
# In the units of `LinkTest.costs`. A run cannot be stopped, so the clock is read between runs.
_COST_A_RUN, _MOST_COST = 2**21, 2**25


@dataclass(frozen=True, kw_only=True)
class LinkCeiling:
    """The best that any link predictor can do, if a test bounds it.

    Attributes:
        test, rounds: What bounds the predictor. `rounds` is None for any depth.
        link_classes: How many classes hold a positive; above `endpoints`, at least so many.
        confused: How many positives are tied with a negative.
        roc_auc: The best ROC-AUC.
        complete: If False, graphs were too large or time ran out, and the truth may be better.
    """

    test: str
    rounds: int | None
    link_classes: int
    confused: int
    roc_auc: float
    complete: bool = True


@dataclass(frozen=True, kw_only=True)
class NamedLink:
    """A pair of nodes, as the data calls them.

    Attributes:
        graph, source, target: The graph, and the two ends.
        common_neighbours: How many nodes are adjacent to both; if directed, have an arc to both.
    """

    graph: int | str
    source: int | str
    target: int | str
    common_neighbours: int


@dataclass(frozen=True, kw_only=True)
class LinkConflict:
    """A class that holds both positives and negatives under `endpoints`, at any depth.

    Attributes:
        positives, negatives: How many of each it holds.
        positive_links, negative_links: Up to five of each.
    """

    positives: int
    negatives: int
    positive_links: tuple[NamedLink, ...]
    negative_links: tuple[NamedLink, ...]


@dataclass(frozen=True, kw_only=True)
class LinkCounts:
    """The examples of a link task.

    Attributes:
        all_pairs: Whether they are all pairs of nodes, and not a list that was given.
        positives, negatives: How many are links, and how many are not.
        positive_edges, negative_edges: How many of each are edges of the graph.
        conflicts: How many classes of `endpoints` hold both kinds, at any depth.
    """

    all_pairs: bool
    positives: int
    negatives: int
    positive_edges: int
    negative_edges: int
    conflicts: int


def listed_links(task: Task, ends: Ints, is_link: NDArray[np.bool_]) -> Task:
    return task.within(ends, *columns_of(is_link.astype(int), ["link"], False))


def link_findings(task: Task, rounds: int, time_limit: float) -> dict[str, Any]:
    """The fields of an inspection, for the task's links. If it lists none, for all pairs."""
    stable, graphs, ends = task.stable, task.stable.graphs, task.at
    depths = {*range(min(rounds, stable.rounds) + 1), stable.rounds}
    above = [test for test in LINK_TESTS.values() if test.name != BASE]
    if ends is None:
        pairs = AllPairs(graphs)
        tallies = {depth: pairs.tally(stable.colors(depth)) for depth in depths}
        last = _with_both_kinds(tallies[stable.rounds], "edges", "pairs that are not edges")
        # An end of a hidden edge loses a neighbour, which tells it from every tied non-edge.
        stronger = [
            _ceiling(test.name, None, replace(last, mixed=last.mixed[:0])) for test in above
        ]
        edges = [0, last.positives]
    else:
        is_positive, is_edge = task.columns[0].values > 0, are_edges(graphs, ends)
        tallies = {x: Tally.of_listed(ends, is_positive, task.classes(stable, x)) for x in depths}
        last = _with_both_kinds(tallies[stable.rounds], "links of class 1", "links of class 0")
        groups, deadline = joined(task.tied, is_edge.astype(int)), time.monotonic() + time_limit
        stronger = [_on_confused(x, graphs, ends, is_positive, groups, deadline) for x in above]
        edges = np.bincount(is_positive[is_edge], minlength=2).tolist()
    by_depth = [_ceiling(BASE, r, tallies[min(r, stable.rounds)]) for r in range(rounds + 1)]
    return {
        "links": LinkCounts(
            all_pairs=ends is None,
            positives=last.positives,
            negatives=last.negatives,
            positive_edges=edges[1],
            negative_edges=edges[0],
            conflicts=len(last.mixed),
        ),
        "link_ceilings": (*by_depth, _ceiling(BASE, None, last), *stronger),
        "link_conflicts": _costliest(graphs, last),
    }


def _with_both_kinds(tally: Tally, positives: str, negatives: str) -> Tally:
    if not (tally.positives and tally.negatives):
        lacking = negatives if tally.positives else positives
        raise InputError(f"there are no {lacking}, so there is nothing to tell apart")
    return tally


def _ceiling(test: str, rounds: int | None, tally: Tally, complete: bool = True) -> LinkCeiling:
    return LinkCeiling(
        test=test,
        rounds=rounds,
        link_classes=tally.link_classes,
        confused=tally.confused,
        roc_auc=tally.roc_auc,
        complete=complete,
    )


def _on_confused(
    test: LinkTest,
    graphs: Graphs,
    ends: Ints,
    is_positive: NDArray[np.bool_],
    groups: Groups,
    deadline: float,
) -> LinkCeiling:
    """Split the groups that hold both kinds, cheapest first, with each link's own edge hidden."""
    is_left = in_mixed_group(groups, is_positive)
    costs = test.costs(graphs, ends, are_edges(graphs, ends)) * is_left
    by_group = np.bincount(groups, costs).astype(np.int64)
    is_slow = ~is_quick(test.colouring, graphs.sizes)[graph_of(graphs, ends)]
    by_group[groups[is_slow]] = _MOST_COST
    wanted = members_of(groups, is_left & (by_group[groups] < _MOST_COST))
    group_costs = np.array([by_group[groups[members[0]]] for members in wanted], np.int64)
    parts, order = np.zeros(len(ends), np.int64), np.argsort(group_costs)
    for run in pieces(order, group_costs[order], _COST_A_RUN) if wanted else ():
        if time.monotonic() < deadline:
            at = np.concatenate([wanted[each] for each in run])
            parts[at] = test.split(graphs, ends[at], groups[at], hide=True, incoming_only=True)
            is_left[at] = False
    tally = Tally.of_listed(ends, is_positive, joined(groups, parts))
    return _ceiling(test.name, None, tally, complete=not is_left.any())


def _costliest(graphs: Graphs, tally: Tally) -> tuple[LinkConflict, ...]:
    """The classes that tie the most positives with negatives."""
    costs = -tally.mixed[:, 0].astype(np.float64) * tally.mixed[:, 1]
    top = np.sort(np.argpartition(costs, min(LISTED_CONFLICTS, len(costs) - 1))[:LISTED_CONFLICTS])

    def listed(which: int, positive: bool) -> tuple[NamedLink, ...]:
        first = itertools.islice(tally.members(which, positive), LISTED_LINKS)
        return tuple(_named(graphs, ends) for ends in first)

    return tuple(
        LinkConflict(
            positives=int(tally.mixed[which, 0]),
            negatives=int(tally.mixed[which, 1]),
            positive_links=listed(which, True),
            negative_links=listed(which, False),
        )
        for which in top[np.argsort(costs[top], kind="stable")]
    )


def _named(graphs: Graphs, ends: Ends) -> NamedLink:
    graph, source, target = names_of_nodes(graphs, ends)
    first, second = (graphs.indices[graphs.indptr[v] : graphs.indptr[v + 1]].tolist() for v in ends)
    common = len({*first}.intersection(second).difference(ends))
    return NamedLink(graph=graph, source=source, target=target, common_neighbours=common)
