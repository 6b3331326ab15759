"""Section 4: a network maps similar subtrees to nearby vectors, where colours only differ."""

import networkx as nx
import numpy as np
from numpy.typing import NDArray

from expressivity.experiments.results import Experiment, Trial, over_seeds
from gnn.nodes_and_links.nodes import classify_nodes
from wl.conversion import as_graphs
from wl.graphs import Graphs
from wl.refinement import refine

_TREES = 40
_BRANCHING = 4
_LEAVES = _BRANCHING**2
_LABELS = 4
_EDITS = (1, 2, 4, 8)
_HIDDEN = 16


def similar_subtrees(*, seeds: int = 5, epochs: int = 40) -> Experiment:
    """Relabel some of a tree's 16 leaves, and measure how far the root's last vector moves.

    Distances are means over 40 trees, as a share of the distance between trees whose leaves are
    unrelated. A colour's vector is one-hot. The trained GIN learns, on the unchanged trees, whether
    most leaves have one of the first two of four labels.

    Args:
        seeds: How many times to repeat it, each with new data and weights.
        epochs: How long each network trains.

    Returns:
        How far each kind of vector moves, for each number of changed leaves.

    >>> similar_subtrees(seeds=1, epochs=1)["8 of 16 leaves changed", "1-WL colour"].tolist()
    [1.0]
    """

    def trial(seed: int) -> Trial:
        rng = np.random.default_rng(seed)
        leaves = rng.integers(_LABELS, size=(_TREES, _LEAVES))
        versions = np.concatenate([leaves, *(_edited(leaves, count, rng) for count in _EDITS)])
        forest = _forest(versions)
        roots = forest.node_offsets[:-1]
        answers = np.repeat((versions < _LABELS // 2).mean(axis=1) > 0.5, forest.sizes)

        def last_states(epochs: int, rate: float) -> NDArray[np.float64]:
            result = classify_nodes(
                forest,
                answers,
                train=roots[:_TREES],
                test=roots[_TREES:],
                hidden=_HIDDEN,
                rounds=2,
                dropout=0,
                epochs=epochs,
                learning_rate=rate,
                seed=seed,
            )
            return result.states[roots, -_HIDDEN:]

        colours = refine(forest, 2).colors(2)[roots]
        vectors = {
            "1-WL colour": (colours[:, None] == np.unique(colours)).astype(np.float64),
            "untrained gin-0": last_states(1, 1e-30),  # a step too small to move a weight
            "trained gin-0": last_states(epochs, 0.01),
        }
        return {
            (f"{count} of {_LEAVES} leaves changed", model): share
            for model, rows in vectors.items()
            for count, share in zip(_EDITS, _relative_distances(rows), strict=True)
        }

    measure = "distance moved (unrelated trees = 1)"
    return over_seeds(trial, seeds, title="Similar subtrees", measure=measure, chance=None)


def _edited(leaves: NDArray[np.int64], count: int, rng: np.random.Generator) -> NDArray[np.int64]:
    changed = rng.permuted(np.tile(np.arange(_LEAVES) < count, (len(leaves), 1)), axis=1)
    return np.where(changed, leaves + rng.integers(1, _LABELS, leaves.shape), leaves) % _LABELS


def _forest(leaves: NDArray[np.int64]) -> Graphs:
    """A tree of depth 2 for each row of leaves' labels. Inner nodes have a label of their own."""
    trees = as_graphs([nx.balanced_tree(_BRANCHING, 2)] * len(leaves))
    labels = np.pad(leaves, ((0, 0), (1 + _BRANCHING, 0)), constant_values=_LABELS)
    return trees.with_node_labels(labels.ravel(), range(_LABELS + 1))


def _relative_distances(vectors: NDArray[np.float64]) -> list[float]:
    originals, *edited = vectors.reshape(1 + len(_EDITS), _TREES, -1)
    unrelated = np.linalg.norm(originals - np.roll(originals, 1, axis=0), axis=1).mean()
    return [float(np.linalg.norm(rows - originals, axis=1).mean() / unrelated) for rows in edited]
