"""What the protocol was run with, and what it found."""

from collections import Counter
from dataclasses import asdict, dataclass, field
from typing import Any

from expressivity.suites.brec.statistic import RIDGE, Outcome
from expressivity.tables import text_table
from wl.display import html_table, printable

# Each file of BREC: its pairs, and the column under which the published tables count them.
_BREC = {
    "basic": (60, "Basic"),
    "regular": (50, "Regular"),
    "strongly-regular": (50, "Regular"),
    "4-vertex-condition": (20, "Regular"),
    "distance-regular": (20, "Regular"),
    "extension": (100, "Extension"),
    "cfi": (100, "CFI"),
}
_PUBLISHED = "PPGN 233, I2-GNN 281, N2-GNN 287"
COLUMNS = ("part", "pairs", "distinguished", "reliability failures")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """What the protocol was run with: the arguments of `score_brec`, with the defaults filled in.

    Attributes:
        rounds: The depth of a built-in model, or None for your own.
        epochs, batch_size, learning_rate: How each pair was trained.
        in_features, edge_features: The widths that the model was built with.
        seed: With each pair, it decides the weights and the relabellings.
    """

    rounds: int | None
    epochs: int
    batch_size: int
    learning_rate: float
    in_features: int
    edge_features: int
    seed: int


@dataclass(frozen=True)
class Count:
    """Some pairs: a file's, a category's or all.

    Attributes:
        name: That of the file or category.
        outcomes: What each pair gave, in the suite's order.
    """

    name: str
    outcomes: tuple[Outcome, ...] = field(repr=False)

    @property
    def pairs(self) -> int:
        return len(self.outcomes)

    @property
    def distinguished(self) -> int:
        return sum(outcome.split for outcome in self.outcomes)

    @property
    def reliability_failures(self) -> int:
        return sum(not outcome.reliable for outcome in self.outcomes)

    @property
    def noiseless_splits(self) -> int:
        """Those with S = 0, which BREC's code misses unless its ridge is turned on."""
        return sum(outcome.split and outcome.noiseless for outcome in self.outcomes)

    def as_dict(self) -> dict[str, Any]:
        figures = ("name", "pairs", "distinguished", "reliability_failures", "noiseless_splits")
        return {name: getattr(self, name) for name in figures}

    def row(self) -> list[str]:
        """What stands under `COLUMNS`."""
        counts = self.pairs, self.distinguished, self.reliability_failures
        return [self.name, *(f"{count:,}" for count in counts)]


@dataclass(frozen=True)
class BrecScore(Count):
    """A model's score under BREC's protocol. `name` is the model's.

    Attributes:
        parts: The counts for each file of the suite.
        settings: What the protocol was run with.
    """

    parts: tuple[Count, ...]
    settings: Settings

    @property
    def is_all_of_brec(self) -> bool:
        sizes = Counter((part.name, part.pairs) for part in self.parts)
        return sizes == Counter((name, pairs) for name, (pairs, _) in _BREC.items())

    @property
    def categories(self) -> tuple[Count, ...]:
        """The four of the published tables; for any other suite, its parts."""
        if not self.is_all_of_brec:
            return self.parts
        outcomes = {part.name: part.outcomes for part in self.parts}
        merged: dict[str, tuple[Outcome, ...]] = {}
        for name, (_, category) in _BREC.items():
            merged[category] = merged.get(category, ()) + outcomes[name]
        return tuple(Count(*category) for category in merged.items())

    def as_dict(self) -> dict[str, Any]:
        def listed(part: Count) -> list[dict[str, Any]]:
            return [asdict(o) | {"split": o.split, "reliable": o.reliable} for o in part.outcomes]

        return super().as_dict() | {
            "settings": asdict(self.settings),
            "categories": [category.as_dict() for category in self.categories],
            "parts": [part.as_dict() | {"outcomes": listed(part)} for part in self.parts],
        }

    def method(self) -> str:
        """How the score was come by, in a sentence or two."""
        used = self.settings
        depth = "" if used.rounds is None else f"{used.rounds} rounds, "
        text = (
            f"By BREC's protocol, which trains a fresh model on each pair: {depth}at most "
            f"{used.epochs} epochs, batches of {used.batch_size}, learning rate "
            f"{used.learning_rate:g}, seed {used.seed}."
        )
        if self.noiseless_splits:
            text += (
                f" For {self.noiseless_splits:,} of the splits the outputs had no noise (S = 0), "
                f"so a ridge of {RIDGE:g} was used; without it they count as ties."
            )
        return text

    def table(self) -> tuple[str, list[list[object]]]:
        """A caption and rows, laid out as the published tables are."""
        counts = [*self.categories, Count("Total", self.outcomes)]
        heading = ["Model", *(f"{count.name} ({count.pairs})" for count in counts)]
        row = [self.name, *(count.distinguished for count in counts), self.reliability_failures]
        return f"Pairs distinguished. {self.method()}", [[*heading, "Reliability failures"], row]

    def _remarks(self) -> list[str]:
        """What goes under the table of its parts."""
        lines = [self.method()]
        if self.reliability_failures:
            lines.append(
                f"The reliability check failed on {self.reliability_failures:,} of the pairs: the "
                "model split a graph from itself, or its outputs were not finite. BREC accepts "
                "only a score with no failure."
            )
        if self.is_all_of_brec:
            lines.append(f"Published, with constants tuned for each model: {_PUBLISHED}.")
        return lines

    def __str__(self) -> str:
        table = text_table(COLUMNS, (part.row() for part in self.parts))
        headline = f"{self.name} distinguishes {self.distinguished:,} of {self.pairs:,} pairs"
        return "\n\n".join([printable(headline), table, "\n".join(self._remarks())])

    def _repr_html_(self) -> str:
        caption = f"{self.name}: {self.distinguished:,} of {self.pairs:,} pairs, by BREC's protocol"
        return html_table(caption, COLUMNS, (part.row() for part in self.parts))
