"""The networks behind scikit-learn's interface."""

from dataclasses import dataclass, field
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted, check_random_state

from gnn.baselines.awl import AWL
from gnn.learners.kernel import KERNEL
from gnn.models.factories import Factory
from gnn.objectives.registry import OBJECTIVES
from gnn.training.experiment import cross_validate
from wl.conversion import EdgeAttr, GraphsLike, as_graphs
from wl.errors import InputError, require_choice


@dataclass(eq=False, repr=False, kw_only=True)
class _GraphEstimator(BaseEstimator):  # type: ignore[misc]
    model: str | Factory | None = field(default=None, kw_only=False)
    features: str | None = None
    node_attr: str | None = None
    edge_attr: EdgeAttr = None
    epochs: int | None = None
    steps_per_epoch: int | None = None
    hidden: int | None = None
    rounds: int | None = None
    readout: str | None = None
    batch_size: int | None = None
    dropout: float | None = None
    learning_rate: float | None = None
    engine: str = "auto"
    device: str = "cpu"
    random_state: int | np.random.RandomState | None = 0

    def _fit(self, X: GraphsLike, y: ArrayLike | None, **fixed: Any) -> Self:
        if self.model == KERNEL:
            raise InputError(
                f"for {KERNEL}, put wl.SubtreeKernel before an SVC or SVR in a Pipeline"
            )
        if self.model == AWL:
            raise InputError(f"{AWL} needs folds to choose its settings on; use cross_validate")
        options = self.get_params(deep=False) | fixed
        seed = options.pop("random_state")
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31 - 1)
        report = cross_validate(X, targets=y, protocol="whole-set", seed=seed, **options)
        self.result_ = report.results[0]
        return self

    def predict(self, X: GraphsLike) -> NDArray[Any]:
        """Predict the targets of new graphs.

        Args:
            X: The graphs.

        Returns:
            A row for each graph, in the form of the training targets.
        """
        check_is_fitted(self)
        return self.result_.predictor.predict(X, **self._reading())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.target_tags.multi_output = False, True
        return tags

    def _reading(self) -> dict[str, Any]:
        return {"node_attr": self.node_attr, "edge_attr": self.edge_attr, "device": self.device}


class GraphClassifier(ClassifierMixin, _GraphEstimator):  # type: ignore[misc]
    """A scikit-learn classifier that trains one network on all the graphs given to `fit`.

    Args:
        model: A network's name, `file.py:factory` or a factory; by default `gin-0` or `gine`.
        features, node_attr, edge_attr: What the network reads, as in `cross_validate`.
        epochs, steps_per_epoch, batch_size, learning_rate: The schedule, likewise.
        hidden, rounds, readout, dropout: The shape of a built-in network, likewise.
        engine, device: How and where it trains, likewise.
        random_state: Decides the first weights and the minibatches.

    Attributes:
        classes_: The classes, or with several targets a row of them for each.
        result_: The `ModelResult` of the fit, with its curves and its predictor.

    >>> import networkx as nx
    >>> graphs = [make(n) for make in (nx.cycle_graph, nx.star_graph) for n in range(4, 8)]
    >>> classifier = GraphClassifier("gin-0", epochs=1, engine="torch")
    >>> classifier.fit(graphs, ["ring"] * 4 + ["star"] * 4).predict([nx.star_graph(6)]).tolist()
    ['star']
    """

    def fit(self, X: GraphsLike, y: ArrayLike | None = None) -> Self:
        """Train the network.

        Args:
            X, y: The graphs, and their classes; by default the graphs' own targets.

        Returns:
            This classifier.
        """
        targets = as_graphs(X).targets if y is None else y
        several = np.shape(np.asarray(targets))[1:] > (1,)
        predictor = self._fit(X, y, metric="roc-auc" if several else "accuracy").result_.predictor
        classes = np.array(predictor.classes)
        self.classes_ = np.tile(classes, (predictor.objective.outputs, 1)) if several else classes
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def predict_proba(self, X: GraphsLike) -> NDArray[np.float64]:
        """Estimate the probability of each class.

        Args:
            X: The graphs.

        Returns:
            A row for each graph, in the order of `classes_`. With several targets, a column holds
            the probability that its target is 1.
        """
        check_is_fitted(self)
        return self.result_.predictor.probabilities(X, **self._reading())


@dataclass(eq=False, repr=False, kw_only=True)
class GraphRegressor(RegressorMixin, _GraphEstimator):  # type: ignore[misc]
    """A scikit-learn regressor, for one number a graph or several.

    Args:
        model, features, node_attr, edge_attr, hidden, rounds, readout, dropout: The network.
        epochs, steps_per_epoch, batch_size, learning_rate, engine, device, random_state: Its
            training. All of these are as in `GraphClassifier`.
        metric: `rmse` trains on the squared error, and `mae` on the absolute error.

    >>> import networkx as nx
    >>> paths, lengths = [nx.path_graph(n) for n in range(2, 12)], range(2, 12)
    >>> GraphRegressor(epochs=2, engine="torch").fit(paths, lengths).score(paths, lengths) > 0.9
    True
    """

    metric: str = "rmse"

    def fit(self, X: GraphsLike, y: ArrayLike | None = None) -> Self:
        """Train the network.

        Args:
            X, y: The graphs, and their numbers; by default the graphs' own targets.

        Returns:
            This regressor.
        """
        require_choice("metric", self.metric, [m for m in OBJECTIVES if OBJECTIVES[m].is_error])
        return self._fit(X, y)
