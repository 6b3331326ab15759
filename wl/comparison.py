"""Tell two graphs, nodes or links apart, say why, and go on past a tie."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Real
from typing import Any, TypeGuard

import numpy as np

from wl.conversion import GraphsLike, as_graphs
from wl.differences import Contrast, Ends, Witness
from wl.display import html_table, leaving_out
from wl.errors import InputError
from wl.exact_tests import EXACT_TESTS, ExactTest, checked_test, exact_test
from wl.graphs import Graphs, names_of
from wl.isomorphism import are_isomorphic, individualised
from wl.links import LINK_TESTS, link_test, marked
from wl.refinement import Refinement
from wl.refinement.rounds import label_colours

__all__ = ["Comparison", "FollowUp", "compare"]

# Each splits all that the ones before it do.
_LADDER = ("max", "mean", "1-wl", "2-fwl", "3-fwl")

# A round of k-FWL takes n^(k + 1) steps. This many for each second of the time limit leave time
# for several rounds.
_STEPS_A_SECOND = 2e7

Link = tuple[Hashable, Hashable]


@dataclass(frozen=True)
class FollowUp:
    """What other tests make of a pair, each run until stable and with sum readout.

    Attributes:
        isomorphic: Whether they are, or None if the time limit did not settle it.
        weakest_tests: Those that split the pair, while no test that they refine does.
        first_rounds: The round in which each of those splits it.
        untried: The tests that would not end within the time limit.
    """

    isomorphic: bool | None
    weakest_tests: tuple[str, ...] = ()
    first_rounds: tuple[int, ...] = ()
    untried: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Comparison:
    """The outcome of `compare`. `isomorphic` and `weakest_tests` are worked out when first read.

    Attributes:
        distinguished: Whether the test tells the two apart.
        round: The first round in which they differ, or None.
        test, rounds, readout, nodes, links, time_limit: As given to `compare`.
        witnesses: A colour that shows the difference; one for each of two nodes or links.
        graphs: The two graphs as one collection. Under `marked`, the links' ends are marked.
        refinement: The nodes' colours in every round, or None for a test above 1-WL.
        ends: The positions in `graphs` of the nodes whose colours are compared, if any are.
    """

    distinguished: bool
    round: int | None
    test: str
    rounds: int | None
    readout: str
    nodes: tuple[Hashable, Hashable] | None
    links: tuple[Link, Link] | None
    witnesses: tuple[Witness, ...] = field(repr=False)
    graphs: Graphs = field(repr=False)
    refinement: Refinement | None = field(repr=False)
    time_limit: float = field(repr=False)
    ends: Ends | None = field(repr=False)
    _contrast: Contrast = field(repr=False)

    @property
    def colouring(self) -> ExactTest:
        """The test that colours `graphs`."""
        return link_test(self.test).colouring if self.links else exact_test(self.test)

    @property
    def incoming_only(self) -> bool:
        """Whether only the arcs into a node counted."""
        return self._contrast.incoming_only

    @property
    def isomorphic(self) -> bool | None:
        """Whether the graphs are isomorphic, or None if the time limit did not settle it.

        With `nodes` or `links`, the isomorphism must take the one to the other.
        """
        return False if self.distinguished else self.follow_up.isomorphic

    @property
    def weakest_tests(self) -> tuple[str, ...]:
        """The names of the weakest tests that tell the two apart, each run until stable."""
        return self.follow_up.weakest_tests

    @cached_property
    def follow_up(self) -> FollowUp:
        """What other tests make of the two, with the round in which each tells them apart."""
        if self.links:
            return _follow_up_of_links(self._contrast, self.time_limit)
        is_final_tie = not self.distinguished and self.rounds is None and self.readout == "sum"
        tied_by = exact_test(self.test) if is_final_tie else None
        return _follow_up(replace(self._contrast, readout="sum"), tied_by, self.time_limit)

    def _repr_html_(self) -> str:
        rows: list[list[object]] = [
            ["nodes", *self.graphs.sizes],
            ["edges", *(graph.num_edges for graph in self.graphs)],
        ]
        for witness in self.witnesses:
            kind = "tuples" if witness.tree is None else "nodes"
            tree = "" if witness.tree is None else f", the tree {witness.tree!s:.200}"
            rows.append([f"{kind} of colour {witness.color}{tree}", *witness.counts])
        return html_table(in_words(self), ["", *side_names(self.graphs)], rows)


def side_names(pair: Graphs) -> tuple[str, str]:
    """What to call the two graphs: A and B, unless a label reads the same."""
    labels = {*pair.node_vocabulary, *(pair.edge_vocabulary if pair.use_edge_labels else ())}
    return next(filter(labels.isdisjoint, [("A", "B"), ("G", "H"), ("P", "Q")]), ("G1", "G2"))


def in_words(result: Comparison) -> str:
    """The outcome in one line."""
    (a, b), test = side_names(result.graphs), result.test
    what = f"{a} and {b}"
    if result.nodes:
        what = f"node {result.nodes[0]!r} of {a} and node {result.nodes[1]!r} of {b}"
    elif result.links:
        join = "->" if result.graphs.directed else "-"
        one, other = (f"{u!r}{join}{v!r}" for u, v in result.links)
        what = f"link {one} of {a} and link {other} of {b}"
    elif result.readout != "sum":
        test += f" with {result.readout} readout"
    rest = leaving_out(result.graphs.left_out)
    if result.distinguished:
        return f"{test} splits {what} in round {result.round}{rest}"
    depth = "in every round" if result.rounds is None else f"up to round {result.rounds}"
    return f"{test} ties {what} {depth}{rest}"


def compare(
    g: GraphsLike,
    h: GraphsLike,
    test: str = "1-wl",
    rounds: int | None = None,
    readout: str = "sum",
    node_attr: str | None = None,
    edge_attr: str | None = None,
    *,
    nodes: tuple[Hashable, Hashable] | None = None,
    links: tuple[Link, Link] | None = None,
    incoming_only: bool = False,
    time_limit: float = 10.0,
) -> Comparison:
    """Whether `test` tells `g` from `h` within `rounds` rounds, or by the time that it is stable.

    Args:
        g, h: One graph each, in any form that `as_graphs` takes.
        test: One of `EXACT_TESTS`; with `links`, one of `LINK_TESTS`, by default `endpoints`.
        rounds: How many rounds to run; by default, until stable.
        readout: Compare histograms (`sum`), distributions (`mean`) or sets (`max`) of colours.
        node_attr, edge_attr: The attributes that label nodes and edges.
        nodes: Compare a node of `g` with a node of `h` instead, with no readout.
        links: Compare a pair of nodes of `g` with a pair of nodes of `h` instead.
        incoming_only: In a directed graph, let a node hear only along the arcs into it.
        time_limit: In seconds. It bounds only the follow-up to a tie.

    Returns:
        The outcome, with a colour that shows any difference.

    >>> import networkx as nx
    >>> result = compare(nx.path_graph(4), nx.star_graph(3))
    >>> witness = result.witnesses[0]
    >>> result.round, str(witness.tree), witness.counts
    (1, 'o(2*o)', (2, 0))
    >>> tie = compare(nx.complete_bipartite_graph(3, 3), nx.circular_ladder_graph(3))
    >>> tie.distinguished, tie.isomorphic, tie.weakest_tests
    (False, False, ('subgraph-wl',))
    >>> ring = nx.cycle_graph(6)
    >>> compare(ring, ring, links=((0, 2), (0, 3))).weakest_tests
    ('marked', '2-fwl')
    """
    if links is None:
        if test in LINK_TESTS and test not in EXACT_TESTS:
            raise InputError(f"{test} is a test on links, so it needs two links to compare")
        chosen = checked_test(test, rounds, readout, incoming_only)
    elif nodes is not None or readout != "sum":
        raise InputError("links are compared by themselves, with neither nodes nor a readout")
    else:
        test = link_test(test, rounds, incoming_only).name
        chosen = LINK_TESTS[test].colouring
    if not (isinstance(time_limit, Real) and time_limit >= 0):
        raise InputError(f"the time limit must be 0 seconds or more; got {time_limit!r}")
    sides = [as_graphs(side, node_attr=node_attr, edge_attr=edge_attr) for side in (g, h)]
    for position, side in zip(("first", "second"), sides, strict=True):
        if len(side) != 1:
            raise InputError(
                f"compare takes one graph on each side, but {side.name or f'the {position}'} "
                f"holds {len(side)}"
            )
    contrast = Contrast(
        Graphs.concatenate(sides), readout, _ends(sides, nodes, links), incoming_only
    )
    seen = _as_seen_by(test, contrast) if links else contrast
    round, witnesses, refinement = seen.first_difference(chosen, rounds)
    return Comparison(
        distinguished=round is not None,
        round=round,
        test=test,
        rounds=rounds,
        readout=readout,
        nodes=nodes,
        links=links,
        witnesses=witnesses,
        graphs=seen.pair,
        refinement=refinement,
        time_limit=time_limit,
        ends=seen.ends,
        _contrast=contrast,
    )


def _ends(sides: list[Graphs], nodes: object, links: object) -> Ends | None:
    """The places of the two nodes or the two links, numbered across both graphs."""
    if links is not None:
        if not (_is_pair(links) and all(map(_is_pair, links))):
            raise InputError(f"links must name two nodes of each graph; got {links!r}")
    elif nodes is None:
        return None
    elif _is_pair(nodes):
        links = [[node] for node in nodes]
    else:
        raise InputError(f"nodes must name one node of each graph; got {nodes!r}")
    places = []
    for side, position in enumerate(("first", "second")):
        names = names_of(sides[side]).tolist()
        if unknown := [node for node in links[side] if node not in names]:
            raise InputError(f"the {position} graph has no node {unknown[0]!r}")
        places.append(tuple(side * sides[0].num_nodes + names.index(v) for v in links[side]))
        if len(set(places[-1])) < len(places[-1]):
            raise InputError(f"the {position} link joins a node to itself")
    return places[0], places[1]


def _is_pair(value: object) -> TypeGuard[Sequence[Any]]:
    return isinstance(value, tuple | list) and len(value) == 2


def _as_seen_by(test: str, links: Contrast) -> Contrast:
    """To `marked`, two links are two graphs."""
    if not LINK_TESTS[test].marks:
        return links
    return replace(links, pair=marked(links.pair, np.array(links.ends)), ends=None)


def _is_too_slow(test: ExactTest, pair: Graphs, time_limit: float) -> bool:
    steps = 0 if test.rule else int(pair.sizes.max()) ** (test.arity + 1)
    return not test.fits(pair) or steps > _STEPS_A_SECOND * time_limit


def _follow_up_of_links(links: Contrast, time_limit: float) -> FollowUp:
    found: dict[str, int] = {}
    untried = []
    for name, test in LINK_TESTS.items():
        if test.refines & found.keys():
            continue
        if _is_too_slow(test.colouring, links.pair, time_limit):
            untried.append(name)
            continue
        round, _, _ = _as_seen_by(name, links).first_difference(test.colouring, None)
        if round is not None:
            found[name] = round
    if found:
        return FollowUp(False, tuple(found), tuple(found.values()), tuple(untried))
    pair = _as_seen_by("marked", links).pair
    isomorphic = are_isomorphic(pair, label_colours(pair), time_limit)
    return FollowUp(isomorphic, untried=() if isomorphic else tuple(untried))


def _follow_up(contrast: Contrast, tied_by: ExactTest | None, time_limit: float) -> FollowUp:
    pair, one_wl = contrast.pair, EXACT_TESTS["1-wl"]
    isomorphic = None
    ladder = [EXACT_TESTS[name] for name in _LADDER]
    # On a tie under 1-WL the weaker rules need no run, and the others none on isomorphic graphs.
    if contrast.first_difference(one_wl, None)[0] is None:
        colours = label_colours(pair)
        if contrast.ends is not None:
            colours = individualised(colours, contrast.ends[0][0], contrast.ends[1][0])
        isomorphic = are_isomorphic(pair, colours, time_limit)
        tied = _and_weaker(["1-wl", (tied_by or one_wl).name])
        ladder = [] if isomorphic else [test for test in ladder if test.name not in tied]
    for step, test in enumerate(ladder):
        if _is_too_slow(test, pair, time_limit):
            return FollowUp(isomorphic, untried=tuple(each.name for each in ladder[step:]))
        if (round := contrast.first_difference(test, None)[0]) is not None:
            found = _weakest_below(test, contrast) or {test.name: round}
            return FollowUp(False, tuple(found), tuple(found.values()))
    return FollowUp(isomorphic)


def _weakest_below(top: ExactTest, contrast: Contrast) -> dict[str, int]:
    """Each with its round, given that `top` is the first of the ladder to split the pair."""
    between = top.refines - _and_weaker(_LADDER[: _LADDER.index(top.name)])
    found: dict[str, int] = {}
    for test in (test for name, test in EXACT_TESTS.items() if name in between):
        if test.until_stable and test.refines.isdisjoint(found) and contrast.is_split_by(test):
            found[test.name] = contrast.first_difference(test, None)[0] or 0
    return found


def _and_weaker(names: Sequence[str]) -> set[str]:
    return set(names).union(*(EXACT_TESTS[name].refines for name in names))
