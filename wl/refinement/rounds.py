"""Refine a collection round by round, and read graph classes out of any round."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from wl.conversion import GraphsLike, as_graphs
from wl.display import MAX_ROWS, html_table
from wl.errors import InputError, require_choice
from wl.graphs import Graphs
from wl.refinement.multisets import Ids, gather, group, renumber
from wl.refinement.neighbourhoods import Neighbourhoods, neighbourhoods
from wl.refinement.rules import READOUTS, RULES, Rule, checked_rounds, fixed_rounds
from wl.refinement.splitting import SplitHistory, split_until_stable

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# Early rounds change most nodes, and recolouring all of them is then the cheaper way.
FULL_ROUNDS = 12


@dataclass(frozen=True, eq=False, repr=False)
class Refinement:
    """The colours of every node of `graphs` in rounds 0 to `rounds`.

    Colours are numbered from 0 in order of first appearance, afresh in each round. They are
    comparable across the graphs of one refinement, and mean nothing outside it.

    Attributes:
        graphs, test: What was refined, and under which rule.
        rounds: The number asked for, or else the last round that split a colour.
        stable: Whether a round changed nothing, so that any later round can be asked for.
    """

    graphs: Graphs
    test: str
    rounds: int
    stable: bool
    _early: list[Ids]
    _counts: list[int]
    _late: SplitHistory | None

    def __repr__(self) -> str:
        return (
            f"Refinement(test={self.test!r}, graphs={len(self.graphs)}, rounds={self.rounds}, "
            f"colors={self.num_colors()})"
        )

    def _repr_html_(self) -> str:
        shown = [*range(min(self.rounds, MAX_ROWS - 1)), self.rounds]
        rows = ([r, self.num_colors(r), self.classes(r).max(initial=-1) + 1] for r in shown)
        caption = f"{self.test} on {len(self.graphs):,} graph{'s' * (len(self.graphs) != 1)}"
        return html_table(caption, ["round", "colours", "distinguishable graphs"], rows)

    @property
    def last_change(self) -> int:
        """The last computed round whose colours differ from those of the round before."""
        return len(self._counts) - 1

    def colors(self, round: int | None = None) -> NDArray[np.int32]:
        """Look up the colours after a round.

        Args:
            round: Which round; by default, the last. Round 0 is the labels.

        Returns:
            A colour for each node.
        """
        index = self._index(round)
        if self._late is None or index < len(self._early):
            return self._early[index].copy()
        return self._late.colours_after(index - len(self._early))

    def num_colors(self, round: int | None = None) -> int:
        """Count the colours after a round.

        Args:
            round: Which round; by default, the last. Round 0 is the labels.

        Returns:
            How many distinct ones there are, over all the graphs.
        """
        return self._counts[self._index(round)]

    def histograms(self, round: int | None = None) -> "csr_array":
        """Count each graph's nodes of each colour.

        Args:
            round: Which round; by default, the last. Round 0 is the labels.

        Returns:
            A sparse matrix, with a row for each graph and a column for each colour.
        """
        from scipy.sparse import csr_array  # slow to import, and `compare` does without it

        colours = self.colors(round)
        counts = csr_array(
            (np.ones(len(colours), np.int64), colours, self.graphs.node_offsets.copy()),
            shape=(len(self.graphs), self.num_colors(round)),
        )
        counts.sum_duplicates()
        return counts

    def classes(
        self, rounds: int | None = None, readout: str = "sum", *, all_rounds: bool = True
    ) -> NDArray[np.int64]:
        """Sort the graphs into classes whose readouts agree.

        Args:
            rounds: Read rounds 0 to this one; by default, all.
            readout: Compare histograms (`sum`), distributions (`mean`) or sets (`max`) of colours.
            all_rounds: False reads only the last of those rounds. That matters under the merged
                rules alone: under the others a colour determines the ones before it.

        Returns:
            A class number for each graph.
        """
        require_choice("readout", readout, READOUTS)
        last = self._index(rounds)
        first = 0 if all_rounds and RULES[self.test].merged else last
        offsets = self.graphs.node_offsets.copy()
        ids = np.zeros(len(self.graphs), np.int32)
        for index in range(first, last + 1):
            ids, _ = group(offsets, self.colors(index), ids, self._counts[index], readout)
        return ids.astype(np.int64)

    def _index(self, round: int | None) -> int:
        round = self.rounds if round is None else checked_rounds(round)
        if round > self.rounds and not self.stable:
            raise InputError(f"round {round} was not computed; the last is round {self.rounds}")
        return min(round, self.last_change)


def refine(
    graphs: GraphsLike,
    rounds: int | None = None,
    test: str = "1-wl",
    *,
    node_attr: str | None = None,
    edge_attr: str | None = None,
    incoming_only: bool = False,
) -> Refinement:
    """Colour the nodes of all the graphs together.

    Under `1-wl`, two nodes share a colour in round k + 1 exactly when they share one in round k
    and their neighbours' colours form the same multiset. In a directed graph a node hears along its
    arcs in and out, and tells the two apart.

    Args:
        graphs: Anything that `as_graphs` takes.
        rounds: How many rounds to run; by default, until stable.
        test: `1-wl`, `mean`, `max`, `sum-merged`, `mean-merged` or `max-merged`.
        node_attr, edge_attr: The attributes that label nodes and edges.
        incoming_only: Let a node hear only along the arcs into it, as networks do.

    Returns:
        The colours in every round.

    >>> import networkx as nx
    >>> refinement = refine(nx.path_graph(5))
    >>> refinement.rounds
    2
    >>> refinement.colors(1).tolist(), refinement.colors(2).tolist()
    ([0, 1, 1, 1, 0], [0, 1, 2, 1, 0])
    """
    require_choice("rule", test, RULES)
    if RULES[test].merged:
        rounds = fixed_rounds(rounds, f"the test {test!r}")
    elif rounds is not None:
        rounds = checked_rounds(rounds)
    graphs = as_graphs(graphs, node_attr=node_attr, edge_attr=edge_attr)
    return refine_from(label_colours(graphs), graphs, rounds, test, incoming_only=incoming_only)


def label_colours(graphs: Graphs) -> Ids:
    """[N]: a number for each node's label."""
    if graphs.node_labels is None:
        return np.zeros(graphs.num_nodes, np.int32)
    return graphs.node_labels.astype(np.int32)


def refine_from(
    start: Ids,
    graphs: Graphs,
    rounds: int | None = None,
    test: str = "1-wl",
    *,
    incoming_only: bool = False,
) -> Refinement:
    """`refine` on checked arguments, with the colours `start` in place of the labels."""
    rule = RULES[test]
    heard = neighbourhoods(graphs, merged=rule.merged, incoming_only=incoming_only)
    limit = graphs.num_nodes + 1 if rounds is None else rounds

    full_rounds = limit if rule.merged else min(limit, FULL_ROUNDS)
    early, counts = _full_rounds(start, heard, rule, full_rounds)
    late = None
    if len(early) - 1 == full_rounds < limit:
        # Unless arcs are one-way, whoever a node hears from also hears from it.
        listeners = heard.reversed() if graphs.directed and incoming_only else heard
        late = split_until_stable(early[-1], heard, listeners, rule.pooling, limit - full_rounds)
        counts += late.counts.tolist()
    changed = len(counts) - 1
    return Refinement(
        graphs, test, changed if rounds is None else rounds, changed < limit, early, counts, late
    )


def _full_rounds(
    start: Ids, heard: Neighbourhoods, rule: Rule, rounds: int
) -> tuple[list[Ids], list[int]]:
    """The colours and their number from round 0 on, stopping at a round that changes nothing."""
    colours, count = renumber(start, int(start.max(initial=-1)) + 1)
    history, counts = [colours], [count]
    for _ in range(rounds):
        colours, count = _recolour(history[-1], counts[-1], heard, rule)
        if count == counts[-1] and (not rule.merged or np.array_equal(colours, history[-1])):
            break
        history.append(colours)
        counts.append(count)
    return history, counts


def _recolour(colours: Ids, count: int, heard: Neighbourhoods, rule: Rule) -> tuple[Ids, int]:
    messages = gather(colours, heard.sources)
    if len(heard.kinds):
        one_arc_a_row = np.arange(len(messages) + 1)
        messages, count = group(one_arc_a_row, messages, heard.kinds, count, "sum")
    own = np.zeros(len(colours), np.int32) if rule.merged else colours
    return group(heard.indptr, messages, own, count, rule.pooling)
