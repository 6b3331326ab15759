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

    Attributes:
        kind: `missed`, `beyond`, `early`, `uncounted`, or what the model is not invariant to.
        examples: The two in the audit's own form. `graphs` and `at` give them as plain objects.
        edge_labelled: Whether the model gets edge features.
        round: The first round in which the reference test splits them, if it ever does.
        gap: The largest difference between their outputs.
        noise: The noise floor that `gap` was held against.
        draws: How many sets of weights were tried on them.
        code: Python that measures the difference again.
        proof: For a tie, how the attempt to prove it ended.
        orders: How many node orders the outputs were averaged over, if the model is not invariant.
            Then `noise` is their standard deviation.
    """

    kind: str
    examples: Examples = field(compare=False, repr=False)
    edge_labelled: bool = False
    round: int | None
    gap: float
    noise: float
    draws: int
    code: str
    proof: Proof | None = None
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
        """The witness as `expressivity audit --json` prints it."""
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
    """One thing that `forward` was given, in a call on a few small graphs.

    Attributes:
        name, shape, meaning: Its name, its dtype and shape, and what it holds, all as text.
        assumed: Whether it is one of several usual forms, and the user did not say which.
    """

    name: str
    shape: str
    meaning: str
    assumed: bool = False


@dataclass(frozen=True)
class Violation:
    """How far a model is from invariant, in the units of its outputs.

    Attributes:
        change: The most that writing a small example down in another way moved its output.
        usual_gap: The median difference between the outputs for two examples.
    """

    change: float
    usual_gap: float


@dataclass(frozen=True)
class Level:
    """Whether the model was shown to split a pair that a test ties.

    Attributes:
        test: The test's name, such as `spd-wl`.
        exceeded: Whether such a pair was found.
        witness: The smallest that was, if any.
        refines: The names of the tests that are weaker than this one.
    """

    test: str
    exceeded: bool
    witness: Witness | None
    refines: tuple[str, ...] = ()


@dataclass(frozen=True)
class Count:
    """Whether the model was seen to tie a pair with different numbers of a subgraph.

    Attributes:
        pattern: What is counted, such as `cycle-5` or `common-neighbours`.
        cannot: Whether such a pair was found.
        witness: That pair, if any.
        numbers: The count in each of its two examples. None is the distance where there is no path.
    """

    pattern: str
    cannot: bool
    witness: Witness | None
    numbers: tuple[float | None, float | None] | None

    @property
    def proved(self) -> bool:
        """Whether that tie was proved to hold for all weights."""
        return self.witness is not None and self.witness.proved


@dataclass(frozen=True)
class Behaviour:
    """An exact test that ties no probes that the model splits.

    Attributes:
        test: Its name, such as `mean`.
        rounds: How many rounds it runs; None if until it is stable.
        readout: How it pools a graph's nodes; empty for nodes and links.
        all_rounds: Whether it reads every round or only the last; None if that changes nothing.
        exact: Whether the model also splits all the probes that the test splits.
        arcs: Which arcs a node hears: `both`, `in`, `out`, or all with their directions `ignored`.
    """

    test: str
    rounds: int | None
    readout: str
    all_rounds: bool | None
    exact: bool = False
    arcs: str = "both"


@dataclass(frozen=True, kw_only=True)
class Coverage:
    """What stands behind a verdict.

    Attributes:
        graphs, labels, edge_labels: How many of each were tried.
        split_pairs: The pairs tried that the reference test splits within the model's depth.
        tied_pairs: The pairs tried that it never splits, though they are not isomorphic.
        draws, tied_pair_draws: The sets of weights that nearly all of those two kinds were given.
        noise_floor: As a share of the outputs' size, in the noisiest draw.
        margin: The narrowest split, in noise floors.
        precisions: The types below float64 in which that split still shows.
        exhausted: The small graphs of which all were tried, in words.
        pairs: Which examples were compared, in words.
        largest_size, largest_degree: Among the graphs tried.
        rejected: How many graphs the transform would not take.
        complete: Whether every pair that was asked about came out as a tie or as a split.
    """

    graphs: int
    labels: int
    split_pairs: int
    tied_pairs: int
    draws: int
    tied_pair_draws: int
    noise_floor: float
    margin: float | None
    precisions: tuple[str, ...]
    edge_labels: int
    exhausted: str
    pairs: str
    largest_size: int
    largest_degree: int
    rejected: int
    complete: bool


@dataclass(frozen=True, kw_only=True, repr=False)
class Findings:
    """All that an audit found. `AuditReport` describes the fields."""

    model: str
    verdict: Verdict
    unit: str = "graph"
    directed: bool = False
    reference: str = "1-WL"
    missed: Witness | None = None
    beyond: Witness | None = None
    not_invariant: Witness | None = None
    violation: Violation | None = None
    early: Witness | None = None
    levels: tuple[Level, ...] = ()
    counts: tuple[Count, ...] = ()
    rounds: int | None = None
    rounds_passed: int | None = None
    measured_depth: int | None = None
    behaviour: Behaviour | None = None
    coverage: Coverage | None = None
    call: tuple[Argument, ...] = ()
    left_out: tuple[str, ...] = ()
    given_weights: bool
    seed: int
    advice: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def witnesses(self) -> tuple[Witness, ...]:
        """Those of `not_invariant`, `missed` and `beyond` that were found."""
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
