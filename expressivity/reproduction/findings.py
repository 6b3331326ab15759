"""The paper's empirical statements, each weighed against the runs."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from expressivity.reproduction.plan import DATASETS, VARIANTS

Cells = Mapping[tuple[str, str], Mapping[str, Any]]

_MEASURES = {"validation": ("mean", "std"), "training": ("train_accuracy", "train_std")}
_TIE = 0.0005  # what rounds to 0.0 points


def by_model_and_set(cells: Iterable[Mapping[str, Any]]) -> Cells:
    return {(cell["model"], cell["dataset"]): cell for cell in cells}


@dataclass(frozen=True)
class Margin:
    """How far a model is ahead on one set; `spread` is the larger of the two fold deviations."""

    lead: float
    spread: float

    @property
    def sign(self) -> int:
        return (self.lead >= _TIE) - (self.lead <= -_TIE)

    @property
    def clear(self) -> bool:
        return self.sign != 0 and abs(self.lead) > self.spread


@dataclass(frozen=True)
class Statement:
    """`model` is said to beat the best of `rivals`."""

    words: str
    measure: str
    model: str
    rivals: tuple[str, ...]

    def margins(self, cells: Cells) -> dict[str, Margin]:
        value, spread = _MEASURES[self.measure]
        margins = {}
        for dataset in DATASETS:
            if all((model, dataset) in cells for model in (self.model, *self.rivals)):
                ours = cells[self.model, dataset]
                best = max((cells[rival, dataset] for rival in self.rivals), key=lambda c: c[value])
                margins[dataset] = Margin(
                    ours[value] - best[value], max(ours[spread], best[spread])
                )
        return margins


STATEMENTS = (
    Statement("GINs fit best", "training", "gin-0", VARIANTS[2:]),
    Statement("GINs fit best", "training", "gin-eps", VARIANTS[2:]),
    *(
        Statement(words, measure, model, (rival,))
        for words, model, rival in (
            ("Sum beats mean", "gin-0", "mean-mlp"),
            ("Sum beats max", "gin-0", "max-mlp"),
            ("MLP beats one layer", "gin-0", "sum-1-layer"),
            ("MLP beats one layer", "mean-mlp", "mean-1-layer"),
            ("MLP beats one layer", "max-mlp", "max-1-layer"),
        )
        for measure in ("training", "validation")
    ),
    Statement("GIN-0 generalises better than GIN-eps", "validation", "gin-0", ("gin-eps",)),
)


def verdict(margins: Iterable[Margin]) -> str:
    """Only a difference beyond the spread counts for or against.

    >>> verdict([Margin(0.03, 0.01), Margin(-0.01, 0.02)])
    'supported: ahead on 1 (1 beyond the spread), behind on 1 (0)'
    """
    margins = list(margins)
    if not margins:
        return "not run"
    ahead, behind = ([margin.clear for margin in margins if margin.sign == s] for s in (1, -1))
    word = {
        (True, False): "supported",
        (False, True): "contradicted",
        (True, True): "mixed",
        (False, False): "within the spread",
    }[any(ahead), any(behind)]
    return (
        f"{word}: ahead on {len(ahead)} ({sum(ahead)} beyond the spread), "
        f"behind on {len(behind)} ({sum(behind)})"
    )
