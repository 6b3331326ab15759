"""Nearest neighbours, cliffs, and how far a split's test examples lie from training."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from expressivity.similarity.distortion import Distortion, distortion
from expressivity.similarity.pairs import Distances, Pair, Reals
from gnn.data.scaffolds import scaffold_split
from gnn.data.splits import SCAFFOLD, Split, fixed_parts, fixed_split
from gnn.objectives.objective import Codes, Objective
from gnn.objectives.registry import objective_for
from wl.distance.metric import Weights, chosen_features, converted, encoded, round_weights, tiling
from wl.errors import InputError, note, require_choice
from wl.features import is_molecules
from wl.graphs import Graphs
from wl.graphs.validation import owned
from wl.inputs import Ints
from wl.isomorphism import copy_classes

if TYPE_CHECKING:
    from expressivity.probing.feeding import Feeder

_ISOMORPHISM_SECONDS = 10


@dataclass(frozen=True)
class TargetFindings:
    """Two different classes count as a difference of 1."""

    name: str
    metric: str
    score: float | None  # when each graph gets the target of its nearest neighbours, copies aside
    constant_score: float | None  # when all get the mean target, or the commonest class
    cliffs: list[Pair]  # the steepest first
    tied_pairs: int  # at distance 0, with different targets
    lipschitz: float | None  # the least that fits every target; None if tied pairs rule all out


@dataclass(frozen=True)
class Gap:
    """How far the graphs of one part lie from the nearest other training graph."""

    graphs: int
    tied: int  # at distance 0
    quartiles: list[float]  # the first to the fourth, so the median is second


@dataclass(frozen=True, eq=False)
class Survey:
    sides: list[Graphs]  # the graphs of the rows; then those of the columns, if they are others
    weights: list[float]
    features: str
    distances: Distances
    objective: Objective | None
    codes: list[Codes]  # for each side, [graphs, targets], with NaN where unknown
    targets: list[TargetFindings]
    split: Split | None
    model: Distortion | None

    @cached_property
    def names(self) -> list[list[str]]:
        """For each side, what its graphs are called."""
        return [_graph_names(side) for side in self.sides]

    def from_training(self) -> dict[str, Reals]:
        """For each part of the split, its graphs' distances to the nearest other in training."""
        if (split := self.split) is None:
            return {}
        parts = {"training": split.training, "validation": split.scored, "test": split.test}
        return {
            name: self.distances.least(part, split.training)
            for name, part in parts.items()
            if part is not None and len(part)
        }

    def gaps(self) -> dict[str, Gap]:
        return {
            name: Gap(len(x), int(np.sum(x == 0)), np.quantile(x, [0.25, 0.5, 0.75, 1]).tolist())
            for name, x in self.from_training().items()
        }


def survey(
    sides: list[Graphs],
    rounds: int = 3,
    weights: Weights = "pascal",
    features: str | None = None,
    *,
    split: str | None = None,
    metric: str | None = None,
    pairs: int = 10,
    model: "Feeder | None" = None,
) -> Survey:
    """Measure one collection within itself, or the first of two against the second.

    Args:
        sides: One collection or two.
        rounds, weights, features: As in `wl.distances`.
        split: "scaffold", or a column that says train, valid or test.
        metric: As in training. By default the targets decide.
        pairs: How many to keep of each target's cliffs, and of those that the model distorts most.
        model: Its embeddings are set against the distance.

    Returns:
        The matrix, and what it says of the targets, the split and the model.
    """
    is_within = len(sides) == 1
    if min(map(len, sides)) < 1 + is_within:
        raise InputError(
            "distances need at least two graphs: in one data set, or one in each of two"
        )
    if split is not None and not is_within:
        raise InputError("a split divides one data set; give either --split or OTHER")
    sides = [converted(side, features) for side in sides]
    weights, features = round_weights(weights, rounds), chosen_features(sides, features)
    work = tiling(sides, weights, features)
    parts = None if split is None else _split(sides[0], split)
    objective, codes = _encoded_targets(sides, metric)
    if model is not None:  # before the long part, so that a fault in it costs no time
        rows = model.rows(Graphs.concatenate(sides), features)
        embedded = str(model.model), rows.vectors, rows.classes()
    distances = Distances(work.matrix(), is_within)
    targets = []
    if objective is not None:
        width = codes[0].shape[1]
        names = sides[0].target_names or [
            f"target {n}" if width > 1 else "target" for n in range(width)
        ]
        groups = np.arange(sum(map(len, sides)))
        if is_within and parts is None:  # as in training's folds, no graph is scored by its copy
            groups = copy_classes(encoded(sides, features).labelled(), _ISOMORPHISM_SECONDS)
        targets = [
            _findings(name, objective, ours, theirs, distances, parts, groups, pairs)
            for name, ours, theirs in zip(names, codes[0].T, codes[-1].T, strict=True)
        ]
    distorted = None if model is None else distortion(*embedded, distances, pairs)
    return Survey(sides, weights, features, distances, objective, codes, targets, parts, distorted)


def _split(graphs: Graphs, name: str) -> Split:
    if name == SCAFFOLD:
        split = Split(*scaffold_split(graphs))
    else:
        require_choice("split column", name, graphs.graph_columns)
        words = [*graphs.graph_columns[name], "valid"]  # a validation part is not needed here
        split = fixed_split(fixed_parts(words, len(words), "graph")[:-1])
    if len(split.training) < 2 or split.test is None or not len(split.test):
        raise InputError("the split needs at least two training graphs and one test graph")
    return split


def _encoded_targets(
    sides: list[Graphs], metric: str | None
) -> tuple[Objective | None, list[Codes]]:
    if metric is None and any(side.targets is None for side in sides):
        return None, []
    graphs = Graphs.concatenate(sides)
    try:
        if len({side.target_names for side in sides}) > 1:
            raise InputError("the two data sets name different targets; choose with --target")
        known = graphs.targets
        if known is not None and (unknown := np.count_nonzero(~graphs.has_target)):
            note(f"graphs with no target are in no cliff or score: {unknown:,} of {len(graphs):,}")
            known = owned("targets", known[graphs.has_target].tolist())
        objective, given = objective_for(known, metric, molecules=is_molecules(graphs))
    except InputError as error:
        if metric is not None:
            raise
        note(f"cliffs and scores are skipped: {error}")
        return None, []
    codes = np.full((len(graphs), given[0].size), np.nan)
    rows: Any = graphs.has_target if len(given) < len(graphs) else slice(None)
    codes[rows] = given.reshape(len(given), -1)
    return objective, np.split(codes, [len(side) for side in sides[:-1]])


def _findings(
    name: str,
    objective: Objective,
    ours: Reals,
    theirs: Reals,
    distances: Distances,
    split: Split | None,
    groups: Ints,
    count: int,
) -> TargetFindings:
    rows, columns = np.flatnonzero(~np.isnan(ours)), np.flatnonzero(~np.isnan(theirs))

    def differences(part: Ints) -> Reals:
        apart: Reals = np.abs(ours[part, None] - theirs[columns])
        return apart if objective.is_error else np.sign(apart)

    cliffs, _, tied, _ = distances.slopes(rows, columns, differences, count)
    slope = cliffs[0].slope if cliffs else 0.0
    if split is not None and split.test is not None:
        rows, columns = np.intersect1d(rows, split.test), np.intersect1d(columns, split.training)
    values, due = theirs[columns, None], ours[rows, None]
    if objective.metric == "accuracy":  # the neighbours vote
        values, due = (values == np.arange(objective.outputs)) * 1.0, ours[rows]
    score = constant = None
    if len(rows) and len(np.setdiff1d(groups[-len(theirs) :][columns], groups[rows[0]])):
        with suppress(InputError):  # ROC-AUC needs both classes
            score = objective.score(distances.nearest_mean(rows, columns, values, groups), due)
            constant = objective.score(np.tile(values.mean(axis=0), (len(rows), 1)), due)
    return TargetFindings(
        name, objective.metric, score, constant, cliffs, tied, None if tied else slope
    )


def _graph_names(graphs: Graphs) -> list[str]:
    """Each graph's id, or else its SMILES, or else its number from 0. No two are alike."""
    columns = graphs.graph_columns
    given = columns.get("id", columns.get("smiles", [""] * len(graphs)))
    names = [str(number if name == "" else name) for number, name in enumerate(given)]
    # "graph" heads the column of names in a table.
    while max((uses := Counter([*names, "graph"])).values()) > 1:
        names = [f"{x} ({number})" if uses[x] > 1 else x for number, x in enumerate(names)]
    return names
