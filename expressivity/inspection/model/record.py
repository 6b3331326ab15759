"""What `inspect` finds about a model."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

from expressivity.inspection.conflicts import Tied
from expressivity.inspection.targets import Best
from wl.graphs import Graphs


@dataclass(frozen=True, kw_only=True)
class Bound(Best):
    """The best that any function of some classes can do on one target."""

    target: str
    examples: int  # those that have a value, and on which the model ran
    roc_auc: float | None = None  # of links


@dataclass(frozen=True, kw_only=True)
class Stage:
    """The classes under a test, under the architecture, or under one set of weights in one type."""

    name: str
    classes: int | None  # None where they were not counted
    bounds: tuple[Bound, ...] = ()
    lost: int = 0  # how many more classes there would be, if it also split all that 1-WL does
    overflows: int = 0  # rows that are not finite in this type, and count as one class
    error: str | None = None  # why the model does not run in this type


@dataclass(frozen=True, kw_only=True)
class Collision(Tied):
    """Examples that the model ties though their targets differ. The first two show the cause.

    For nodes and links, `graphs` has the graph of each, and `ids` its name.
    """

    cause: str  # "duplicates", "1-wl", "architecture", "weights" or "precision"
    avoidable: float  # the part of `cost` that splitting it as 1-WL does would save
    proved: bool | None = None  # whether all weights tie the first two; None if that was not tried
    proof: str | None = None  # in words
    drawn: tuple[tuple[int, tuple[int, ...]], ...] = field(repr=False)  # the two: graph and nodes

    @property
    def is_shared(self) -> bool:
        """Whether 1-WL ties them too, and no weights were seen to split them."""
        return self.cause in ("1-wl", "duplicates")


@dataclass(frozen=True, kw_only=True)
class ClosePair:
    """Two examples whose float64 rows differ little, at the entry where they differ most."""

    ids: tuple[str, str]
    gap: float
    noise: dict[str, float | None]  # by type; None if it does not run, or overflows


@dataclass(frozen=True, kw_only=True)
class Failure:
    """An example on which the model raised, or gave no finite row."""

    graph: int
    id: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class ModelFindings:
    """`bounds` and `collisions` are those of the architecture, unless `weights` is "given"."""

    name: str
    weights: str  # "given", as in a run folder, or "initial"
    dtype: str  # the one that it runs in
    examples: int  # on which it ran
    classes: int  # that some weights tell apart
    draws: int  # of weights, beside its own, that had their chance to split a tie
    bounds: tuple[Bound, ...]
    collisions: tuple[Collision, ...]  # costliest first
    precision: dict[str, int | None]  # the classes left; None where it does not run
    best_test: Stage | None
    reference: Stage  # 1-WL at any depth
    architecture: Stage
    by_type: tuple[Stage, ...]  # under its own weights: float64, then the narrower types
    closest: tuple[ClosePair, ...]
    failures: tuple[Failure, ...]
    advice: tuple[str, ...]
    data: Graphs = field(repr=False, compare=False)  # from which collisions are drawn

    def to_dict(self) -> dict[str, Any]:
        """As `--json` prints it."""
        fields = asdict(replace(self, collisions=(), data=self.data[:0]))
        collisions = [{k: v for k, v in vars(x).items() if k != "drawn"} for x in self.collisions]
        return {k: v for k, v in fields.items() if k != "data"} | {"collisions": collisions}

    @property
    def running(self) -> Stage:
        """Under its own weights, in its own type."""
        own = (each for each in self.by_type if each.name == self.dtype and each.classes)
        return next(own, self.by_type[0])

    @property
    def judged(self) -> Stage:
        """The stage that `bounds` and `collisions` are about."""
        return self.running if self.weights == "given" else self.architecture
