"""The tree mover's distance as a scikit-learn transformer. The fitted state is the graphs."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from wl.conversion import GraphsLike
from wl.distance.metric import Weights, chosen_features, converted, round_weights, tiling
from wl.errors import InputError
from wl.graphs import Graphs, altered


@dataclass(eq=False, repr=False)
class TreeDistance(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Each graph's distance to every fitted graph, for estimators with `metric="precomputed"`.

    Args:
        rounds, weights, features, node_attr, edge_attr, incoming_only: As in `wl.distances`. The
            fitted graphs settle the default features, and whether edge labels count.

    >>> import networkx as nx
    >>> TreeDistance(rounds=1).fit([nx.path_graph(3), nx.path_graph(4)]).transform(nx.star_graph(3))
    array([[3., 2.]])
    """

    rounds: int = 3
    weights: Weights = "pascal"
    features: str | None = None
    _: KW_ONLY
    node_attr: str | None = None
    edge_attr: str | None = None
    incoming_only: bool = False

    def fit(self, X: GraphsLike, y: object = None) -> Self:
        """Keep the graphs to measure against.

        Args:
            X: The graphs, in any form that `wl.as_graphs` takes.
            y: Ignored.

        Returns:
            This transformer.
        """
        graphs = converted(X, self.features, self.node_attr, self.edge_attr)
        if not len(graphs):
            raise InputError("there are no graphs to fit")
        self.weights_ = round_weights(self.weights, self.rounds)
        self.features_ = chosen_features([graphs], self.features)
        self.graphs_ = graphs
        return self

    def transform(self, X: GraphsLike) -> NDArray[np.float64]:
        """Measure graphs against the fitted ones.

        Args:
            X: The graphs, in any form that `wl.as_graphs` takes.

        Returns:
            The distances, with a row for each graph and a column for each fitted graph.
        """
        check_is_fitted(self)
        graphs = converted(X, self.features, self.node_attr, self.edge_attr)
        # Either would change what is measured, and with it the scale that was fitted.
        if graphs.directed and not self.graphs_.directed and not self.incoming_only:
            raise InputError("only the new graphs are directed")
        if not self.graphs_.use_edge_labels:
            graphs = altered(graphs, use_edge_labels=False)
        return self._measured(graphs, self.graphs_)

    def fit_transform(self, X: GraphsLike, y: object = None) -> NDArray[np.float64]:
        """`fit` and `transform` in half the time.

        Args:
            X: The graphs, in any form that `wl.as_graphs` takes.
            y: Ignored.

        Returns:
            The square matrix of distances among the graphs.
        """
        return self._measured(self.fit(X).graphs_)

    @property
    def _n_features_out(self) -> int:
        return len(self.graphs_)

    def _measured(self, *sides: Graphs) -> NDArray[np.float64]:
        return tiling([*sides], self.weights_, self.features_, self.incoming_only).matrix()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        return replace(tags, input_tags=replace(tags.input_tags, two_d_array=False))
