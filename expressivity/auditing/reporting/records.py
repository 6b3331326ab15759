"""What an audit finds."""

from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any, Literal, get_args

import networkx as nx

from expressivity.probing.examples import Examples, as_lists
from expressivity.proving import Proof
from wl.graphs import Graphs

Verdict = Literal["matches", "weaker", "stronger", "incomparable", "not-invariant"]
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)


@dataclass(frozen=True, kw_only=True)
class Witness:
    """Two examples on which the model and a test, or a count, disagree.

    For `node order` and `edge order` they are one graph written down twice. For `batch` they are
    a graph, and another whose company changes its output.
    """

    kind: str  # "missed", "beyond", "early", "uncounted", or what the model is not invariant to
    examples: Examples = field(compare=False, repr=False)  # `code` spells them out
    edge_labelled: bool = False  # whether the model gets edge features
    round: int | None  # the first in which the reference splits them
    gap: float  # the largest difference between their outputs
    noise: float  # the noise floor that `gap` was held against
    draws: int  # weight draws tried on them
    code: str  # Python that measures the difference again
    proof: Proof | None = None  # of a tie: how the attempt to prove it ended
    # Where outputs were averaged over so many orders, `noise` is their standard deviation.
    orders: int | None = None

    @property
    def proved(self) -> bool:
        """Whether the tie was proved to hold for all weights."""
        return self.proof is not None and self.proof.proved

    @property
    def graphs(self) -> tuple[nx.Graph, nx.Graph]:
        """As networkx graphs, with the attribute "label" on nodes, and on labelled edges."""
        first, second = (Examples(one.graphs).to_networkx()[0] for one in self.examples)
        return first, second

    @property
    def at(self) -> list[list[int]] | None:
        """The two nodes or links, each as a list of nodes; None for whole graphs."""
        return None if self.examples.at is None else list(map(list, self.examples.places))

    def to_dict(self) -> dict[str, Any]:
        graphs = [written(one.graphs, self.edge_labelled) for one in self.examples]
        for graph in graphs:
            graph["edges"] = list(map(list, graph["edges"]))
        rest = _as_dict(self, "examples", "edge_labelled")
        return {"graphs": graphs, "at": self.at, **rest, "proved": self.proved}


def written(graph: Graphs, edge_labelled: bool) -> dict[str, list[Any]]:
    labels, edges = as_lists(graph)
    parts: dict[str, list[Any]] = {"labels": labels, "edges": [edge[:2] for edge in edges]}
    return parts | {"edge_labels": [edge[2] for edge in edges]} if edge_labelled else parts


@dataclass(frozen=True)
class Argument:
    """One thing that `forward` was given, in a call on a few small graphs."""

    name: str
    shape: str  # with its dtype
    meaning: str
    assumed: bool = False  # it is one of several usual forms, and the user did not say which


@dataclass(frozen=True)
class Violation:
    """How far a model is from invariant, in the units of its outputs."""

    change: float  # the most that writing a small example down in another way moved its output
    usual_gap: float  # the median difference between the outputs for two examples


@dataclass(frozen=True)
class Level:
    """Whether the model was shown to split a pair that a test ties."""

    test: str
    exceeded: bool
    witness: Witness | None
    refines: tuple[str, ...] = ()  # the weaker levels


@dataclass(frozen=True)
class Count:
    """Whether the model was seen to tie a pair with different numbers of a subgraph."""

    pattern: str
    cannot: bool
    witness: Witness | None
    numbers: tuple[float | None, float | None] | None  # of the pattern in the witness's two graphs

    @property
    def proved(self) -> bool:
        """Whether that tie was proved to hold for all weights."""
        return self.witness is not None and self.witness.proved


@dataclass(frozen=True)
class Behaviour:
    """An exact test that ties no probes that the model splits."""

    test: str
    rounds: int | None  # None: until stable
    readout: str  # empty for nodes and links
    all_rounds: bool | None  # every round is read, not the last alone; None if both sort alike
    exact: bool = False  # the model also splits all the probes that the test does
    arcs: str = "both"  # or it hears them only "in" or "out", or with their directions "ignored"


@dataclass(frozen=True, kw_only=True)
class Coverage:
    """What stands behind a verdict."""

    graphs: int
    labels: int
    split_pairs: int  # of equal size, that 1-WL splits within the depth
    tied_pairs: int  # not isomorphic, that stable 1-WL ties
    draws: int  # on all but the few large graphs
    tied_pair_draws: int  # on the tied pairs, but for those that only a stronger model gets
    noise_floor: float  # as a share of the outputs' size, in the noisiest draw
    margin: float | None  # the narrowest split of two graphs of equal size, in noise floors
    precisions: tuple[str, ...] = ()  # the types below float64 in which that split still shows
    edge_labels: int = 1
    exhausted: str = ""  # the small graphs of which all were tried, in words
    pairs: str = "pair"  # those that were compared, in words
    largest_size: int = 0
    largest_degree: int = 0
    rejected: int = 0  # graphs that the transform would not take
    complete: bool = True  # every pair that was asked about came out as a tie or as a split


@dataclass(frozen=True, kw_only=True, repr=False)
class Findings:
    """All that an audit found.

    A model that is not invariant has no `missed` or `beyond`. Its `levels` and `counts` rest on
    its outputs over many orders.
    """

    model: str
    verdict: Verdict
    unit: str = "graph"
    directed: bool = False
    reference: str = "1-WL"
    missed: Witness | None = None
    beyond: Witness | None = None
    not_invariant: Witness | None = None
    violation: Violation | None = None
    early: Witness | None = None  # of a match: a pair that it splits in fewer rounds than 1-WL
    levels: tuple[Level, ...] = ()
    counts: tuple[Count, ...] = ()
    rounds: int | None = None  # of 1-WL, that the model was held to
    rounds_passed: int | None = None  # the most, up to those, within which it missed nothing
    measured_depth: int | None = None
    behaviour: Behaviour | None = None
    coverage: Coverage | None = None
    call: tuple[Argument, ...] = ()
    left_out: tuple[str, ...] = ()  # what the user's model or example has, and the audit had not
    given_weights: bool
    seed: int
    advice: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def witnesses(self) -> tuple[Witness, ...]:
        return tuple(each for each in (self.not_invariant, self.missed, self.beyond) if each)

    @property
    def rule(self) -> str | None:
        """The exact test that the model behaves as, if there is one."""
        found = self.behaviour
        return found.test if found and found.exact and found.arcs == "both" else None

    def to_dict(self) -> dict[str, Any]:
        """What `expressivity audit --json` prints."""
        return {**_as_dict(self), "rule": self.rule}


def _as_dict(record: Any, *left_out: str) -> dict[str, Any]:
    def plain(value: Any) -> Any:
        if isinstance(value, Witness):
            return value.to_dict()
        if isinstance(value, Count):
            return {**_as_dict(value), "proved": value.proved}
        if isinstance(value, tuple):
            return list(map(plain, value))
        return _as_dict(value) if is_dataclass(value) else value

    names = (each.name for each in fields(record) if each.name not in left_out)
    return {name: plain(getattr(record, name)) for name in names}
