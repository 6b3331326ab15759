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
from expressivity.inspection.targets import Groups, in_mixed_group, joined, members_of
from wl.errors import InputError
from wl.graphs import Graphs
from wl.higher_order.progress import pieces
from wl.inputs import Ints
from wl.links import LINK_TESTS, LinkTest, are_edges, graph_of, pair_keys
from wl.refinement import Refinement

BASE = "endpoints"
LISTED_CONFLICTS, LISTED_LINKS = 100, 5
# In the units of `LinkTest.costs`. A run cannot be stopped, so the clock is read between runs.
_COST_A_RUN, _MOST_COST = 2**21, 2**25


@dataclass(frozen=True, kw_only=True)
class LinkCeiling:
    """The best that any link predictor bounded by `test` can do, after so many rounds."""

    test: str
    rounds: int | None  # None: until stable
    link_classes: int  # among the positives; above `endpoints`, at least so many
    confused: int  # positives that are tied with a negative
    roc_auc: float
    complete: bool = True  # if not, graphs were too large or time ran out; the truth may be better


@dataclass(frozen=True, kw_only=True)
class NamedLink:
    """A pair of nodes, as the data calls them."""

    graph: int | str
    source: int | str
    target: int | str
    common_neighbours: int


@dataclass(frozen=True, kw_only=True)
class LinkConflict:
    """A class that holds both positives and negatives under `endpoints`, at any depth."""

    positives: int
    negatives: int
    positive_links: tuple[NamedLink, ...]  # the first few
    negative_links: tuple[NamedLink, ...]


@dataclass(frozen=True, kw_only=True)
class LinkCounts:
    """The examples of a link task."""

    all_pairs: bool  # or else the user's own
    positives: int
    negatives: int
    positive_edges: int  # positives that are edges of the graph
    conflicts: int  # classes that hold both kinds, at any depth


def link_findings(
    stable: Refinement, links: tuple[Ints, NDArray[np.bool_]] | None, rounds: int, time_limit: float
) -> dict[str, Any]:
    """The fields of an inspection for what `read_links` gave, or else for all pairs."""
    graphs = stable.graphs
    depths = {*(min(depth, stable.rounds) for depth in range(rounds + 1)), stable.rounds}
    if links is None:
        pairs = AllPairs(graphs)
        tallies = {depth: pairs.tally(stable.colors(depth)) for depth in depths}
        last = _with_both_kinds(tallies[stable.rounds], "edges", "pairs that are not edges")
        # An end of a hidden edge loses a neighbour, which tells it from every tied non-edge.
        apart, edges = replace(last, mixed=last.mixed[:0]), last.positives
        stronger = [_ceiling(name, None, apart) for name in LINK_TESTS if name != BASE]
    else:
        ends, is_positive = links
        tied = {depth: _endpoints(stable, ends, depth) for depth in depths}
        tallies = {depth: Tally.of_listed(ends, is_positive, tied[depth]) for depth in depths}
        last = _with_both_kinds(tallies[stable.rounds], "links of class 1", "links of class 0")
        is_edge, deadline = are_edges(graphs, ends), time.monotonic() + time_limit
        groups, edges = joined(tied[stable.rounds], is_edge.astype(int)), is_edge[is_positive].sum()
        stronger = [
            _on_confused(test, graphs, ends, is_positive, groups, deadline)
            for test in LINK_TESTS.values()
            if test.name != BASE
        ]
    by_depth = [_ceiling(BASE, r, tallies[min(r, stable.rounds)]) for r in range(rounds + 1)]
    return {
        "links": LinkCounts(
            all_pairs=links is None,
            positives=last.positives,
            negatives=last.negatives,
            positive_edges=int(edges),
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


def _endpoints(stable: Refinement, ends: Ints, depth: int) -> Groups:
    keys = pair_keys(stable.colors(depth)[ends], ordered=stable.graphs.directed)
    return np.unique(keys, return_inverse=True)[1]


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
        return tuple(named(graphs, ends) for ends in first)

    return tuple(
        LinkConflict(
            positives=int(tally.mixed[which, 0]),
            negatives=int(tally.mixed[which, 1]),
            positive_links=listed(which, True),
            negative_links=listed(which, False),
        )
        for which in top[np.argsort(costs[top], kind="stable")]
    )


def named(graphs: Graphs, ends: Ends) -> NamedLink:
    graph = int(graphs.node_offsets.searchsorted(ends[0], "right")) - 1
    names, ids = graphs.node_names, graphs.graph_columns.get("id")
    source, target = (v - graphs.node_offsets[graph] if names is None else names[v] for v in ends)
    first, second = (graphs.indices[graphs.indptr[v] : graphs.indptr[v + 1]].tolist() for v in ends)
    return NamedLink(
        graph=graph if ids is None else _for_json(ids[graph]),
        source=_for_json(source),
        target=_for_json(target),
        common_neighbours=len({*first}.intersection(second).difference(ends)),
    )


def _for_json(name: object) -> int | str:
    return int(name) if isinstance(name, int | np.integer) else str(name)
