"""The objectives by the name of their metric, and which one a data set gets."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gnn.objectives.binary import RocAuc
from gnn.objectives.classes import Accuracy
from gnn.objectives.columns import as_columns
from gnn.objectives.objective import Codes, Objective
from gnn.objectives.regression import Mae, Rmse
from wl.errors import InputError, require_choice

_MOST_MOLECULE_CLASSES = 20

OBJECTIVES: Mapping[str, type[Objective]] = {
    kind.metric: kind for kind in (Accuracy, RocAuc, Rmse, Mae)
}


def objective_for(
    targets: NDArray[Any] | None,
    metric: str | None = None,
    unit: str = "graph",
    molecules: bool = False,
) -> tuple[Objective, Codes]:
    """The objective and the encoded targets. Without a `metric`, the targets decide.

    >>> [objective_for(np.array(y))[0].metric for y in ([1, 2], [1, 2.5], [[0, 1], [1, np.nan]])]
    ['accuracy', 'rmse', 'roc-auc']
    """
    if targets is None:
        raise InputError(
            "the data has no classes or other targets to train on; --target names a column"
        )
    metric = metric or _usual(targets, unit, molecules).metric
    require_choice("metric", metric, OBJECTIVES)
    return OBJECTIVES[metric].fit(targets, unit)


def _usual(targets: NDArray[Any], unit: str, molecules: bool) -> type[Objective]:
    if targets.ndim > 1:
        columns = as_columns(targets, unit)
        return RocAuc if set(columns[~np.isnan(columns)]) in ({0, 1}, {-1, 1}) else Rmse
    values = targets.tolist()
    if any(isinstance(value, float) and value % 1 > 0 for value in values):
        return Rmse
    if not molecules:
        return Accuracy
    distinct = len(set(values))
    if distinct > _MOST_MOLECULE_CLASSES and not isinstance(values[0], str):
        return Rmse  # such as melting points in whole degrees
    # Assays are mostly negative, so that accuracy says little, and their field reports ROC-AUC.
    return RocAuc if distinct == 2 else Accuracy
