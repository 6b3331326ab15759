"""Yes-or-no targets, one or several: the logistic loss, and the area under the ROC curve."""

from functools import partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from gnn.objectives.classes import number_classes
from gnn.objectives.columns import as_columns, mean_over_cells, mean_over_targets
from gnn.objectives.objective import Codes, Objective, Reals
from wl.errors import InputError
from wl.inputs import Ints

if TYPE_CHECKING:
    from torch import Tensor

_LACK = "no target with both classes, so ROC-AUC is undefined; use another split or fewer folds"


class RocAuc(Objective):
    """The later of the two classes is the positive. A target with one class left is not counted."""

    metric, heading, loss_name = "roc-auc", "ROC-AUC", "logistic"

    @classmethod
    def fit(cls, targets: NDArray[Any], unit: str = "graph") -> tuple[Self, Codes]:
        if targets.ndim == 1:
            values, positions = number_classes(targets, unit)
            classes, codes = values.tolist(), positions[:, None].astype(np.float64)
        else:
            columns = as_columns(targets, unit)
            classes = np.unique(columns[~np.isnan(columns)]).tolist()
            classes = [int(value) if value.is_integer() else value for value in classes]
            codes = np.where(np.isnan(columns), np.nan, columns == classes[-1])
        if len(classes) != 2:
            raise InputError(f"ROC-AUC needs targets with two values; these have {len(classes):,}")
        return cls(codes.shape[1], tuple(classes)), codes

    def loss(self, scores: "Tensor", codes: "Tensor") -> "Tensor":
        from torch.nn.functional import binary_cross_entropy_with_logits as logistic

        return mean_over_cells(partial(logistic, reduction="none"), scores, codes)

    def score(self, scores: Reals, codes: Codes) -> float:
        return mean_over_targets(_area, scores, codes, _LACK)

    def bound(self, groups: Ints, codes: Codes) -> float:
        """No order of the groups does better than that by their shares of positives."""

        def best_area(tied: Ints, positive: Reals) -> float | None:
            _, group, sizes = np.unique(tied, return_inverse=True, return_counts=True)
            return _area((np.bincount(group, positive) / sizes)[group], positive)

        return mean_over_targets(best_area, groups, codes, _LACK)

    def estimates(self, scores: Reals) -> Reals:
        return np.asarray(expit(scores))

    def predictions(self, estimates: Reals) -> NDArray[Any]:
        likelier: NDArray[Any] = np.array(self.classes)[(estimates > 0.5).astype(int)]
        return likelier[:, 0] if self.outputs == 1 else likelier

    def probabilities(self, estimates: Reals) -> Reals:
        """Of both classes; or, with several targets, of the positive class of each."""
        return np.hstack([1 - estimates, estimates]) if self.outputs == 1 else estimates

    def strata(self, codes: Codes) -> Ints:
        return codes[:, 0].astype(np.int64) if self.outputs == 1 else super().strata(codes)


def _area(scores: Reals, positive: Reals) -> float | None:
    from sklearn.metrics import roc_auc_score  # a second to import

    return float(roc_auc_score(positive, scores)) if np.ptp(positive) else None
