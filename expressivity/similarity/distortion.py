"""How a model's embeddings keep, squeeze and stretch the tree mover's distance."""

from dataclasses import dataclass, field

import numpy as np
from scipy.spatial.distance import cdist

from expressivity.similarity.pairs import Distances, Pair, Reals
from wl.inputs import Ints

_MOST_SAMPLED = 20_000


@dataclass(frozen=True, eq=False)
class Distortion:
    """A pair's difference is the Euclidean distance of its two embeddings."""

    name: str
    squeezed: list[Pair]
    stretched: list[Pair]
    tied_by_model: int  # pairs at a distance, whose embeddings are equal
    split_by_model: int  # pairs at distance 0, whose embeddings differ
    correlation: float | None  # Spearman's, over `sample`
    sample: Reals = field(repr=False)  # [2, pairs]: the distances, and the differences


def distortion(
    name: str, vectors: Reals, classes: Ints, distances: Distances, count: int
) -> Distortion:
    """`vectors` are the rows' graphs', then any others'. Within a class they count as equal."""
    from scipy.stats import spearmanr  # slow to import

    height, width = distances.matrix.shape
    vectors = vectors[np.unique(classes, return_index=True)[1]][classes]
    ours, theirs = vectors[:height], vectors[-width:]
    slopes = distances.slopes(
        np.arange(height), np.arange(width), lambda part: cdist(ours[part], theirs), count
    )
    chosen = np.random.default_rng(0).choice(
        height * width, min(height * width, _MOST_SAMPLED * (1 + distances.is_within)), False
    )
    i, j = np.divmod(chosen, width)
    i, j = (i[i < j], j[i < j]) if distances.is_within else (i, j)
    sample = np.array([distances.matrix[i, j], np.linalg.norm(ours[i] - theirs[j], axis=1)])
    correlation = float(spearmanr(*sample).statistic) if np.ptp(sample, axis=1).all() else None
    found = slopes.flattest, slopes.steepest, slopes.only_distant, slopes.only_differ
    return Distortion(name, *found, correlation, sample)
