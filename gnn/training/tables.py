"""Predictions as columns: those of `predict`, and a run's own on its test examples."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gnn.objectives.objective import Reals
from gnn.training.prediction import Predictor
from gnn.training.preparation import Labelled
from gnn.training.results import ModelResult
from wl.formats.table_writing import distinct
from wl.graphs import Graphs, names_of

Columns = list[tuple[str, NDArray[Any]]]

_IDENTIFYING = ("id", "row", "smiles")


def naming(graphs: Graphs, unit: str) -> Columns:
    """What names each graph or node."""
    names = graphs.graph_columns.get("id", np.arange(len(graphs)))
    if unit == "graph":
        return [("graph", names)]
    return [("graph", names[graphs.node_graph])] * (len(graphs) > 1) + [("node", names_of(graphs))]


def by_target(predictor: Predictor, heading: str, values: NDArray[Any]) -> Columns:
    """A column for each target, whose name stands for the `{}` in `heading`."""
    columns = values.T if values.ndim > 1 else [values]
    unnamed = [f"target {place}" for place in range(len(columns))]
    unnamed = unnamed if len(columns) > 1 else ["class" if predictor.classes else "value"]
    names = predictor.target_names or unnamed
    return [(heading.format(name), cells) for name, cells in zip(names, columns, strict=True)]


def predicted(predictor: Predictor, estimates: Reals) -> Columns:
    objective = predictor.objective
    predictions = objective.predictions(estimates)
    columns = by_target(predictor, "predicted {}", predictions)
    if objective.is_error:
        return columns
    classes = predictor.classes[-1:] if predictions.ndim > 1 else predictor.classes
    names = [name for name, _ in by_target(predictor, "{}", predictions)]
    headings = [f"P({name} = {value})" for name in names for value in classes]
    return columns + list(zip(headings, objective.probabilities(estimates).T, strict=True))


def tested(results: Sequence[ModelResult], labelled: Labelled, folded: bool) -> Columns:
    """A row for each trained model and each example on which it was scored."""
    rows: list[tuple[str, int, int]] = []
    earlier: Counter[tuple[str, int]] = Counter()
    for result in results:
        for each in result.tested:
            fold = each.slot * folded
            rows += [(result.model, fold, earlier[result.model, fold])] * len(each.examples)
            earlier[result.model, fold] += 1
    fits = [each for result in results for each in result.tested]
    examples = np.concatenate([each.examples for each in fits])
    graphs, predictor, at = labelled.graphs, results[0].predictor, labelled.positions[examples]
    if predictor.unit == "graph":
        columns = graphs.graph_columns
        own = {"graph": at} | {x: columns[x][examples] for x in _IDENTIFYING if x in columns}
    else:
        own = {heading: cells[at] for heading, cells in naming(graphs, "node")}
    assert labelled.targets is not None
    table = [
        *zip(("model", "fold", "repeat"), np.array(rows, object).T, strict=True),
        *own.items(),
        *by_target(predictor, "{}", labelled.targets[examples]),
        *predicted(predictor, np.concatenate([each.estimates for each in fits])),
    ]
    return distinct(table)
