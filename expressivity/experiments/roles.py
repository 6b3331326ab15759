"""Section 5.3: when is the mean as good as the sum?"""

import numpy as np

from expressivity.experiments.networks import CLASSES, communities, roles, with_attributes
from expressivity.experiments.results import Experiment, Trial, over_seeds
from gnn.nodes_and_links.nodes import classify_nodes

MODELS = ("gin-0", "mean-mlp", "max-mlp", "no-edges")


def mean_against_sum(*, seeds: int = 5, epochs: int = 60) -> Experiment:
    """Classify nodes by community, from diverse features, and by their structural role.

    Half of each class trains. A role is the size of the star that a leaf hangs on; it comes once
    with a constant feature, and once with features that are pure noise.

    Args:
        seeds: How many times to repeat it, each with new data and weights.
        epochs: How long each network trains.

    Returns:
        The test accuracy of each model under each condition.

    >>> result = mean_against_sum(seeds=1, epochs=1)
    >>> result["roles, one constant feature", "mean-mlp"].round(2).tolist()
    [0.33]
    """

    def trial(seed: int) -> Trial:
        blocks, block = communities(seed, 60)
        stars, role = roles(seed, 6)
        tasks = {
            "communities, diverse features": (with_attributes(blocks, block, 1.0, seed), block),
            "roles, one constant feature": (stars, role),
            "roles, noise as features": (with_attributes(stars, role, 0.0, seed), role),
        }
        scores = {}
        for condition, (graph, classes) in tasks.items():
            # The later half of each class: whole stars, so that no leaf has a trained sibling.
            halves = [np.array_split(np.flatnonzero(classes == c), 2) for c in range(CLASSES)]
            train, test = map(np.concatenate, zip(*halves, strict=True))
            features = "constant" if graph.node_attributes is None else "attributes"
            for model in MODELS:
                scores[condition, model] = classify_nodes(
                    graph,
                    classes,
                    model,
                    train=train,
                    test=test,
                    features=features,
                    hidden=16,
                    dropout=0,
                    epochs=epochs,
                    seed=seed,
                ).accuracy
        return scores

    return over_seeds(
        trial, seeds, title="Node classification", measure="test accuracy", chance=1 / CLASSES
    )
