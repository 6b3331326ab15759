"""The exercises of notebooks 1 to 3. An answer is checked by running the tests on it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import networkx as nx

from wl.comparison import Comparison, compare, in_words
from wl.conversion import as_graphs
from wl.errors import InputError, require_choice
from wl.refinement import refine

__all__ = ["Feedback", "check"]

NONE = "none"  # the answer that no such pair exists
_TWO_QUESTIONS = (
    "The board compares two nodes, and the exercise whole graphs: these are two questions"
)

Faults = Iterator[str]
Demand = Callable[[nx.Graph, nx.Graph], Faults]


@dataclass(frozen=True, repr=False)
class Feedback:
    """What `check` says of an answer.

    Attributes:
        correct: Whether it solves the exercise.
        reason: What is wrong with it, or else what the exercise teaches.
    """

    correct: bool
    reason: str

    def __repr__(self) -> str:
        return f"{'Correct' if self.correct else 'Not yet'}: {self.reason}."


def _with_labels(graph: nx.Graph, node_attr: str | None, edge_attr: str | None) -> nx.Graph:
    """A copy with its labels under "label". One of `view.graphs` says itself where they are."""
    node_attr = node_attr or graph.graph.get("node_attr") or _attribute(graph.nodes.data())
    edge_attr = edge_attr or graph.graph.get("edge_attr") or _attribute(graph.edges.data())
    return as_graphs(graph, node_attr=node_attr, edge_attr=edge_attr).to_networkx()[0]


def _attribute(items: Any) -> str | None:
    return "label" if any("label" in data for *_, data in items) else None


def _compared(g: nx.Graph, h: nx.Graph, test: str) -> Comparison:
    node_attr = _attribute([*g.nodes.data(), *h.nodes.data()])
    edge_attr = _attribute([*g.edges.data(), *h.edges.data()])
    return compare(g, h, test, node_attr=node_attr, edge_attr=edge_attr)


def _is_pair(answer: Any) -> bool:
    return (
        isinstance(answer, tuple | list) and [isinstance(g, nx.Graph) for g in answer] == [True] * 2
    )


def _ties(test: str) -> Demand:
    def faults(g: nx.Graph, h: nx.Graph) -> Faults:
        if (result := _compared(g, h, test)).distinguished:
            yield in_words(result)
        elif result.isomorphic is not False:
            yield "the graphs are isomorphic" if result.isomorphic else "try smaller graphs"

    return faults


def _splits(test: str, round: int | None = None) -> Demand:
    def faults(g: nx.Graph, h: nx.Graph) -> Faults:
        result = _compared(g, h, test)
        if not result.distinguished or round not in (None, result.round):
            yield in_words(result)

    return faults


def _both(quality: str, holds: Callable[[nx.Graph], bool]) -> Demand:
    def faults(g: nx.Graph, h: nx.Graph) -> Faults:
        for position, graph in (("first", g), ("second", h)):
            if not (len(graph) and holds(graph)):
                yield f"the {position} graph must {quality}"

    return faults


_TREES = _both("be a tree", nx.is_tree)
_SMALL = _both("have 1 to 5 nodes", lambda graph: len(graph) <= 5)
_LABELLED = _both("bear two labels", lambda g: len({x for _, x in g.nodes(data="label")}) > 1)
_SEVEN = _both("have 7 nodes", lambda graph: len(graph) == 7)
_IRREGULAR = _both("have nodes of different degrees", lambda graph: not nx.is_regular(graph))


@dataclass(frozen=True)
class _PairExercise:
    demands: tuple[Demand, ...]
    moral: str
    exists: bool = True

    def __call__(self, answer: Any) -> Feedback:
        if isinstance(answer, str) and answer.lower() == NONE:
            return Feedback(not self.exists, "there is such a pair" if self.exists else self.moral)
        if not _is_pair(answer):
            raise InputError(f'the answer is two networkx graphs, as in view.graphs, or "{NONE}"')
        fault = next((fault for demand in self.demands for fault in demand(*answer)), None)
        return Feedback(fault is None, fault or self.moral)


def _path_colours(answer: Any) -> Feedback:
    if answer == refine(nx.path_graph(11)).num_colors():
        return Feedback(True, "a colour tells the distance to the nearer end, and no more")
    return Feedback(False, "think which nodes of the path have the same unfolding trees")


_EXERCISES: dict[str, Callable[[Any], Feedback]] = {
    "path-colours": _path_colours,
    "second-round": _PairExercise(
        (_SMALL, _splits("1-wl", 2)), "round 1 sees degrees, and round 2 the neighbours' degrees"
    ),
    "late-trees": _PairExercise(
        (_TREES, _splits("1-wl", 3)), "no network of two layers tells these trees apart"
    ),
    "tied-trees": _PairExercise(
        (_TREES, _ties("1-wl")),
        "a tree can be rebuilt from a deep enough unfolding tree, by dropping each step back",
        exists=False,
    ),
    "sum-not-mean": _PairExercise(
        (_ties("mean"), _splits("1-wl")), "a mean keeps proportions, and loses counts"
    ),
    "mean-not-max": _PairExercise(
        (_ties("max"), _splits("mean")), "a maximum keeps the set, and loses proportions"
    ),
    "max-not-mean": _PairExercise(
        (_ties("mean"), _splits("max")),
        "proportions tell which colours occur, so in every round mean's colours decide max's",
        exists=False,
    ),
    "labelled-tie": _PairExercise(
        (_LABELLED, _ties("1-wl")), "labels do not help if each has the same surroundings in both"
    ),
    "irregular-tie": _PairExercise(
        (_SEVEN, _IRREGULAR, _ties("1-wl")), "the colours split, but in step"
    ),
    "distances-fail": _PairExercise(
        (_ties("spd-wl"), _splits("2-fwl")), "distances alone do not reach 2-fwl"
    ),
}


def check(
    exercise: str, answer: Any, node_attr: str | None = None, edge_attr: str | None = None
) -> Feedback:
    """Check an answer to a notebook's exercise, by running the tests on it.

    Args:
        exercise: The name that the notebook gives.
        answer: Two networkx graphs, a number, or "none" where no such pair exists.
        node_attr, edge_attr: The attributes that label nodes and edges. By default those that an
            explorer used, or else "label".

    Returns:
        Whether it is correct, and why.

    >>> check("second-round", (nx.path_graph(4), nx.star_graph(3)))
    Not yet: 1-wl splits A and B in round 1.
    """
    require_choice("exercise", exercise, _EXERCISES)
    if not _is_pair(answer):
        return _EXERCISES[exercise](answer)
    feedback = _EXERCISES[exercise]([_with_labels(g, node_attr, edge_attr) for g in answer])
    if all("centre" in graph.graph for graph in answer):
        return replace(feedback, reason=f"{feedback.reason}. {_TWO_QUESTIONS}")
    return feedback
