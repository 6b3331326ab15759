"""Which runs an experiment consists of. Every setting here was fixed before any run."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from wl.errors import require_choice

KERNEL = "wl-kernel"
VARIANTS = (
    "gin-0",
    "gin-eps",
    "sum-1-layer",
    "mean-mlp",
    "mean-1-layer",
    "max-mlp",
    "max-1-layer",
)
SOCIAL = ("IMDB-BINARY", "IMDB-MULTI", "REDDIT-BINARY", "REDDIT-MULTI-5K", "COLLAB")
DATASETS = (*SOCIAL, "MUTAG", "PROTEINS", "PTC", "NCI1")
EPOCHS, FOLDS = 350, 10

# Rough milliseconds for a step of GIN-0. They order the cells and weight the progress bar.
_STEP_COST = dict(zip(DATASETS, (0.25, 0.15, 3.5, 5.5, 1.5, 0.1, 0.4, 0.15, 0.25), strict=True))


@dataclass(frozen=True)
class Section:
    """Runs that share a protocol. `key` names its folder, and its list in the JSON."""

    key: str
    datasets: tuple[str, ...]  # by default
    models: tuple[str, ...]  # by default
    options: Mapping[str, Any]  # for `gnn.cross_validate`


TABLE = Section("cells", DATASETS, (KERNEL, *VARIANTS), {})
SEARCHED = Section("searched", DATASETS, VARIANTS, {"batch_size": (32, 128), "dropout": (0.0, 0.5)})
HELD_OUT = Section(
    "held_out",
    ("IMDB-BINARY", "IMDB-MULTI", "PROTEINS", "NCI1"),
    ("gin-0", KERNEL, "no-edges"),
    {"protocol": "held-out", "dropout": (0.0, 0.5)},
)
DEGREES = Section(
    "degree_features", ("REDDIT-BINARY", "REDDIT-MULTI-5K"), ("mean-mlp",), {"features": "degree"}
)
FIGURE = Section(
    "figure",
    ("MUTAG", "PTC", "NCI1", "PROTEINS", "IMDB-BINARY"),
    (KERNEL, *VARIANTS),
    {"protocol": "whole-set", "hidden": 64, "batch_size": 128, "rounds": 4},
)
TABLE_SECTIONS = (TABLE, SEARCHED, HELD_OUT, DEGREES)


@dataclass(frozen=True)
class Cell:
    section: Section
    dataset: str
    model: str

    @property
    def options(self) -> dict[str, Any]:
        """What differs from the paper's defaults for the set."""
        if self.section is SEARCHED and self.dataset not in SOCIAL:
            return {**self.section.options, "hidden": (16, 32)}
        return dict(self.section.options)

    @property
    def cost(self) -> float:
        grid = math.prod(len(axis) for axis in self.options.values() if isinstance(axis, tuple))
        # Under mean and max, a constant feature leaves one colour, so one row a layer.
        collapses = (
            self.dataset.startswith("REDDIT")
            and self.model.startswith(("mean", "max"))
            and self.section is not DEGREES
        )
        if collapses or self.model == "no-edges":
            return min(_STEP_COST.values()) * grid
        if self.model == KERNEL:
            return _STEP_COST[self.dataset] / 4
        return _STEP_COST[self.dataset] * grid * (0.7 if self.model.endswith("layer") else 1)


def plan_cells(
    section: Section, datasets: Sequence[str] = (), models: Sequence[str] = ()
) -> list[Cell]:
    """The cells of a section, cheapest first.

    >>> [cell.dataset for cell in plan_cells(TABLE, ["COLLAB", "MUTAG"], ["gin-0"])]
    ['MUTAG', 'COLLAB']
    """
    for dataset in datasets:
        require_choice("data set", dataset, DATASETS)
    for model in models:
        require_choice("model", model, dict.fromkeys((*section.models, KERNEL, *VARIANTS)))
    cells = [
        Cell(section, dataset, model)
        for dataset in dict.fromkeys(datasets or section.datasets)
        for model in dict.fromkeys(models or section.models)
    ]
    return sorted(cells, key=lambda cell: cell.cost)
