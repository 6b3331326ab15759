"""Which runs an experiment consists of. Every setting here was fixed before any run."""

import math
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace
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
BASELINES = ("dcnn", "patchy-san", "dgcnn", "awl")
SOCIAL = ("IMDB-BINARY", "IMDB-MULTI", "REDDIT-BINARY", "REDDIT-MULTI-5K", "COLLAB")
DATASETS = (*SOCIAL, "MUTAG", "PROTEINS", "PTC", "NCI1")
SMALL = ("IMDB-BINARY", "IMDB-MULTI", "MUTAG", "PROTEINS", "PTC", "NCI1")
REDDIT = ("REDDIT-BINARY", "REDDIT-MULTI-5K")
EPOCHS, FOLDS = 350, 10

# The paper has no figure for these, so they run only when both are named.
_UNPUBLISHED = {"dcnn": REDDIT, "dgcnn": REDDIT, "awl": ("PROTEINS", "PTC", "NCI1")}
# DGCNN's are its authors'. The others have one setting for all sets.
_OWN_EPOCHS = {"dcnn": 100, "patchy-san": 50, "dgcnn": 300, "edge-blind": 200}
_DGCNN_EPOCHS = {"PROTEINS": 100, "PTC": 200, "NCI1": 200, "IMDB-MULTI": 500}

# Rough milliseconds for a step of GIN-0. They order the cells and weight the progress bar.
_STEP_COST = dict(zip(DATASETS, (0.25, 0.15, 3.5, 5.5, 1.5, 0.1, 0.4, 0.15, 0.25), strict=True))
# Beside that of GIN-0.
_MODEL_COST = {KERNEL: 0.25, "dcnn": 1.0, "patchy-san": 2.0, "dgcnn": 5.0, "awl": 0.5}


@dataclass(frozen=True)
class Section:
    """Runs that share a protocol. `key` names its folder, and its list in the JSON."""

    key: str
    datasets: tuple[str, ...]  # by default
    models: tuple[str, ...]  # by default
    options: Mapping[str, Any]  # for `gnn.cross_validate`


TABLE = Section("cells", DATASETS, (KERNEL, *BASELINES, *VARIANTS), {})
SEARCHED = Section("searched", SMALL, VARIANTS, {"batch_size": (32, 128), "dropout": (0.0, 0.5)})
WHOLE_GRID = replace(SEARCHED, datasets=DATASETS)  # which also has two widths where the paper has
HELD_OUT = Section(
    "held_out",
    ("IMDB-BINARY", "IMDB-MULTI", "PROTEINS", "NCI1"),
    ("gin-0", KERNEL, "no-edges", "edge-blind"),
    {"protocol": "held-out", "dropout": (0.0, 0.5)},
)
DEGREES = Section("degree_features", REDDIT, ("mean-mlp",), {"features": "degree"})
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
        options = dict(self.section.options)
        if self.section is WHOLE_GRID and self.dataset not in SOCIAL:
            options["hidden"] = (16, 32)
        if (self.model, self.dataset) == ("dgcnn", "PROTEINS"):
            options["learning_rate"] = 1e-5
        if self.model == "edge-blind":
            options["hidden"] = 128  # the social sets' 64 is not on Errica et al.'s grid
        return options

    def epochs(self, of_variants: int = EPOCHS) -> int:
        """A baseline has its own, which a trial shortens in proportion."""
        own = _OWN_EPOCHS.get(self.model, EPOCHS)
        own = _DGCNN_EPOCHS.get(self.dataset, own) if self.model == "dgcnn" else own
        return math.ceil(own * of_variants / EPOCHS) if of_variants > 0 else of_variants

    @property
    def capped(self) -> bool:
        """Whether it may be cut short. `awl` has no epochs; its grid is small instead."""
        return self.section is TABLE and self.model in BASELINES and self.model != "awl"

    @property
    def cost(self) -> float:
        grid = math.prod(len(axis) for axis in self.options.values() if isinstance(axis, tuple))
        collapses = sees_no_structure(self.model, self.dataset) and self.section is not DEGREES
        if collapses or self.model in ("no-edges", "edge-blind"):
            return min(_STEP_COST.values()) * grid
        if self.model in _MODEL_COST:
            return _STEP_COST[self.dataset] * _MODEL_COST[self.model]
        return _STEP_COST[self.dataset] * grid * (0.7 if self.model.endswith("layer") else 1)


def is_planned(model: str, dataset: str) -> bool:
    return dataset not in _UNPUBLISHED.get(model, ())


def sees_no_structure(model: str, dataset: str) -> bool:
    """Under mean and max, REDDIT's constant feature leaves one colour, so one row a layer."""
    return dataset in REDDIT and model.startswith(("mean", "max"))


def figure_order(datasets: Container[str]) -> list[str]:
    """Those of Figure 4 come first, in its order."""
    return [name for name in dict.fromkeys((*FIGURE.datasets, *DATASETS)) if name in datasets]


def is_own(model: str) -> bool:
    """Whether it is the user's `file.py:factory`."""
    return ":" in model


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
        if section is FIGURE or not is_own(model):
            require_choice("model", model, dict.fromkeys((*section.models, KERNEL, *VARIANTS)))
    cells = [
        Cell(section, dataset, model)
        for dataset in dict.fromkeys(datasets or section.datasets)
        for model in dict.fromkeys(models or section.models)
        if (datasets and models) or is_planned(model, dataset)
    ]
    return sorted(cells, key=lambda cell: cell.cost)


def narrowed(cells: Sequence[Cell], datasets: Sequence[str], models: Sequence[str]) -> list[Cell]:
    """Those of `datasets` and `models`. An empty list stands for all."""
    for dataset in datasets:
        require_choice("data set", dataset, DATASETS)
    for model in models:
        require_choice("model", model, dict.fromkeys(cell.model for cell in cells))
    return [
        cell
        for cell in cells
        if (not datasets or cell.dataset in datasets) and (not models or cell.model in models)
    ]
