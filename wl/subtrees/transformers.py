"""Count each graph's colours in rounds 0 to h (Shervashidze et al., 2011).

The fitted state is the fitted graphs. New graphs are refined together with them and after them.
Colours are numbered by first appearance, so the fitted ones keep their numbers, and any higher
number is a colour that was not seen.
"""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Generic, Self, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, csr_matrix, hstack
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from wl.conversion import GraphsLike, as_graphs
from wl.errors import InputError
from wl.graphs import Graphs, altered
from wl.refinement import Refinement, refine
from wl.refinement.rules import fixed_rounds
from wl.subtrees.gram import products
from wl.unfolding import Unfolder

_MAX_NAME_LENGTH = 200

_Matrix = TypeVar("_Matrix")


@dataclass(eq=False, repr=False)
class _SubtreeCounter(TransformerMixin, BaseEstimator, Generic[_Matrix]):  # type: ignore[misc]
    rounds: int | None = 4
    normalize: bool = False
    _: KW_ONLY
    node_attr: str | None = None
    edge_attr: str | None = None
    incoming_only: bool = False

    def fit(self, X: GraphsLike, y: object = None) -> Self:
        """Learn the colours of some graphs.

        Args:
            X: The graphs, in any form that `wl.as_graphs` takes.
            y: Ignored.

        Returns:
            This transformer.
        """
        graphs = as_graphs(X, node_attr=self.node_attr, edge_attr=self.edge_attr)
        if not len(graphs):
            raise InputError("there are no graphs to fit")
        refinement = self._refine(graphs, self.rounds)
        self.rounds_ = fixed_rounds(refinement.rounds, type(self).__name__)
        self.graphs_ = graphs
        self.num_colors_ = tuple(map(refinement.num_colors, range(self.rounds_ + 1)))
        self.counts_ = hstack(_histograms(refinement), format="csr")
        return self

    def fit_transform(self, X: GraphsLike, y: object = None) -> _Matrix:
        """`fit` and `transform` in one pass.

        Args:
            X, y: As in `fit`.

        Returns:
            What `transform` gives for the fitted graphs.
        """
        counts = self.fit(X).counts_
        return self._matrix(counts, _squares(counts))

    def transform(self, X: GraphsLike) -> _Matrix:
        """Describe graphs by the colours that were fitted.

        Args:
            X: The graphs, in any form that `wl.as_graphs` takes.

        Returns:
            A row for each graph. The features have a column for each fitted colour, and the kernel
            one for each fitted graph.
        """
        check_is_fitted(self)
        fitted = self.graphs_
        graphs = as_graphs(X, node_attr=self.node_attr, edge_attr=self.edge_attr)
        if fitted.use_edge_labels:
            graphs = as_graphs(graphs, edge_attr="as fitted")
        else:
            graphs = altered(graphs, use_edge_labels=False)
        if graphs.num_nodes and (graphs.node_labels is None) != (fitted.node_labels is None):
            having = "the fitted" if graphs.node_labels is None else "the new"
            raise InputError(f"only {having} graphs have node labels")
        together = self._refine(Graphs.concatenate([fitted, graphs]), self.rounds_)
        new = [counts[len(fitted) :] for counts in _histograms(together)]
        seen = [counts[:, :known] for counts, known in zip(new, self.num_colors_, strict=True)]
        return self._matrix(hstack(seen, format="csr"), _squares(hstack(new, format="csr")))

    def _refine(self, graphs: Graphs, rounds: int | None) -> Refinement:
        return refine(graphs, rounds, incoming_only=self.incoming_only)

    def _matrix(self, counts: csr_array, squares: NDArray[np.float64]) -> _Matrix:
        """From the counts of fitted colours, and squared norms that include the unseen ones."""
        raise NotImplementedError

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        return replace(tags, input_tags=replace(tags.input_tags, two_d_array=False))


def _histograms(refinement: Refinement) -> list[csr_array]:
    return [refinement.histograms(round) for round in range(refinement.rounds + 1)]


def _squares(counts: csr_array) -> NDArray[np.float64]:
    """[G]: squared norms. A graph with no nodes gets 1, so that its zeros stay zeros."""
    squares: NDArray[np.float64] = np.maximum(counts.power(2).sum(axis=1), 1.0)
    return squares


class SubtreeFeatures(_SubtreeCounter[csr_matrix]):
    """Sparse counts of 1-WL colours: a column for each fitted colour of rounds 0 to `rounds`.

    Args:
        rounds: How many rounds to run. None goes on until the fitted graphs are stable.
        normalize: Divide a row by the norm of all that graph's counts, unseen colours included.
        node_attr, edge_attr: The attributes that label nodes and edges.
        incoming_only: In a directed graph, let a node hear only along the arcs into it.

    >>> import networkx as nx
    >>> features = SubtreeFeatures(rounds=1).fit([nx.path_graph(3)])
    >>> features.get_feature_names_out().tolist()
    ['0: o', '1: o(o)', '1: o(2*o)']
    >>> features.transform([nx.star_graph(3)]).toarray()
    array([[4., 3., 0.]])
    """

    def _matrix(self, counts: csr_array, squares: NDArray[np.float64]) -> csr_matrix:
        values = counts.data.astype(np.float64)
        if self.normalize:
            values /= np.repeat(np.sqrt(squares), np.diff(counts.indptr))
        # This constructor narrows the indices to 32 bits, as scikit-learn's SVMs require.
        return csr_matrix((values, counts.indices, counts.indptr), counts.shape, copy=True)

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """Name the columns.

        Args:
            input_features: Ignored.

        Returns:
            Each one's round and unfolding tree. A shortened tree ends in its column number.
        """
        check_is_fitted(self)
        refinement = self._refine(self.graphs_, self.rounds_)
        unfolder = Unfolder(self.graphs_, incoming_only=self.incoming_only)
        names: list[str] = []
        for round in range(self.rounds_ + 1):
            for node in np.unique(refinement.colors(round), return_index=True)[1].tolist():
                text = str(unfolder.tree(node, round, max_branches=_MAX_NAME_LENGTH))
                if len(text) > _MAX_NAME_LENGTH:
                    text = text[:_MAX_NAME_LENGTH] + "..."
                names.append(f"{round}: {text}" + (f" #{len(names)}" if "..." in text else ""))
        return np.array(names, dtype=object)


class SubtreeKernel(ClassNamePrefixFeaturesOutMixin, _SubtreeCounter[NDArray[np.float64]]):  # type: ignore[misc]
    """The subtree kernel, for `SVC(kernel="precomputed")`: dot products of colour histograms.

    Args:
        rounds, node_attr, edge_attr, incoming_only: As in `SubtreeFeatures`.
        normalize: Give k(g, h) / sqrt(k(g, g) k(h, h)), in which unseen colours count too.

    >>> import networkx as nx
    >>> SubtreeKernel(rounds=1).fit_transform([nx.path_graph(3), nx.complete_graph(3)])
    array([[14., 12.],
           [12., 18.]])
    """

    @property
    def _n_features_out(self) -> int:
        return len(self.graphs_)

    def _matrix(self, counts: csr_array, squares: NDArray[np.float64]) -> NDArray[np.float64]:
        gram = products(counts, self.counts_)
        if self.normalize:
            fitted_squares = _squares(self.counts_)
            for row, square in zip(gram, squares, strict=True):
                row /= np.sqrt(square * fitted_squares)  # exactly symmetric, and 1 on the diagonal
        return gram
