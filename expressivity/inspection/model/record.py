"""What `inspect` finds about a model."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

from expressivity.inspection.conflicts import Tied
from expressivity.inspection.targets import Best
from wl.graphs import Graphs


@dataclass(frozen=True, kw_only=True)
class Bound(Best):
    """The best that any function of some classes can do on one target.

    Attributes:
        target, examples: Its name, and how many examples that the model ran on have a value.
        correct, rmse, mae, roc_auc: The best of those that apply. ROC-AUC is for links.
    """

    target: str
    examples: int
    roc_auc: float | None = None


@dataclass(frozen=True, kw_only=True)
class Stage:
    """The classes under a test, under the architecture, or under one set of weights in a type.

    Attributes:
        name, classes, bounds: Which it is, how many it has (None if not counted), and their bounds.
        lost: How many more classes there would be, if it also split all that 1-WL does.
        overflows: How many rows are not finite in this type. They count as one class.
        error: Why the model does not run in this type, if it does not.
    """

    name: str
    classes: int | None
    bounds: tuple[Bound, ...] = ()
    lost: int = 0
    overflows: int = 0
    error: str | None = None


@dataclass(frozen=True, kw_only=True)
class Collision(Tied):
    """Examples that a model ties though their targets differ. The first two show the cause.

    Attributes:
        graphs, target, targets, cost, rows, lines, ids, smiles: As in a `Conflict`. For nodes and
            links, `graphs` has the graph of each, and `ids` its name.
        cause: `duplicates`, `1-wl`, `architecture`, `weights` or `precision`.
        avoidable: The part of `cost` that splitting them as 1-WL does would save.
        proved, proof: Whether all weights tie the first two, and why. None if that was not tried.
        drawn: The graph and the nodes of each of the first two, for a figure.
    """

    cause: str
    avoidable: float
    proved: bool | None = None
    proof: str | None = None
    drawn: tuple[tuple[int, tuple[int, ...]], ...] = field(repr=False)

    @property
    def is_shared(self) -> bool:
        """Whether 1-WL ties them too, and no weights were seen to split them."""
        return self.cause in ("1-wl", "duplicates")


@dataclass(frozen=True, kw_only=True)
class ClosePair:
    """Two examples whose float64 rows differ little, at the entry where they differ most.

    Attributes:
        ids, gap: Their names, and the difference in that entry.
        noise: The rounding noise there in each type; None if it does not run, or overflows.
    """

    ids: tuple[str, str]
    gap: float
    noise: dict[str, float | None]


@dataclass(frozen=True, kw_only=True)
class Failure:
    """An example on which the model raised or gave no finite row: `graph`, `id` and `reason`."""

    graph: int
    id: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class ModelFindings:
    """What a model loses on a data set.

    Attributes:
        name, dtype: The model's name, and the type that it runs in.
        weights: `given` if its own weights are judged, as in a run folder; or else `initial`.
        examples, failures: On how many it ran, and those on which it raised or gave NaN.
        classes, draws: How many classes some weights told apart, and how many draws were tried.
        bounds, collisions: The ceiling or floor for each target, and the groups that set it,
            costliest first. They are those of the given weights, or else of the architecture.
        precision: The classes that its own weights leave in each type; None if it cannot run.
        best_test, reference, architecture, by_type: The `classes` and `bounds` under the best test,
            1-WL, the architecture, and its own weights in float64 and each narrower type.
        closest: The closest pairs of rows found, with their `gap` and each type's `noise`.
        advice: What to change in the architecture.
        data: The graphs, from which collisions are drawn.
    """

    name: str
    weights: str
    dtype: str
    examples: int
    classes: int
    draws: int
    bounds: tuple[Bound, ...]
    collisions: tuple[Collision, ...]
    precision: dict[str, int | None]
    best_test: Stage | None
    reference: Stage
    architecture: Stage
    by_type: tuple[Stage, ...]
    closest: tuple[ClosePair, ...]
    failures: tuple[Failure, ...]
    advice: tuple[str, ...]
    data: Graphs = field(repr=False, compare=False)

    def to_dict(self) -> dict[str, Any]:
        """The fields as `--json` prints them."""
        fields = asdict(replace(self, collisions=(), data=self.data[:0]))
        collisions = [{k: v for k, v in vars(x).items() if k != "drawn"} for x in self.collisions]
        return {k: v for k, v in fields.items() if k != "data"} | {"collisions": collisions}

    @property
    def running(self) -> Stage:
        """The stage under its own weights, in its own type."""
        own = (each for each in self.by_type if each.name == self.dtype and each.classes)
        return next(own, self.by_type[0])

    @property
    def judged(self) -> Stage:
        """The stage that `bounds` and `collisions` are about."""
        return self.running if self.weights == "given" else self.architecture
