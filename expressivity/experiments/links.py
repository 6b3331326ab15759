"""Section 4.2: node states serve link prediction, as far as colours go."""

from typing import Any

import networkx as nx
import numpy as np

from expressivity.experiments.networks import communities, with_attributes
from expressivity.experiments.results import Experiment, Trial, over_seeds
from gnn.nodes_and_links.links import predict_links
from wl.conversion import as_graphs

MODELS = ("gin-0", "mean-mlp", "no-edges")

_RING = 60


def links_from_node_states(*, seeds: int = 5, epochs: int = 60) -> Experiment:
    """Score pairs of nodes from their two states.

    On a ring of 60, pairs at distance 2 are to be told from pairs at distance 3: first with all
    nodes alike, then with a label of its own on each. In a graph of three communities, hidden
    edges are to be told from random pairs. Three tenths of the pairs are held out, and
    a score is on those unless its condition says otherwise.

    Args:
        seeds: How many times to repeat it, each with new data and weights.
        epochs: How long each network trains.

    Returns:
        The ROC-AUC of each model under each condition.

    >>> links_from_node_states(seeds=1, epochs=1)["ring, nodes alike", "gin-0"].tolist()
    [0.5]
    """
    ring = as_graphs(nx.cycle_graph(_RING))
    named = ring.with_node_labels(np.arange(_RING), range(_RING))
    near, far = ([(v, (v + step) % _RING) for v in range(_RING)] for step in (2, 3))
    distances = {"links": near, "non_links": far}

    def trial(seed: int) -> Trial:
        blocks, block = communities(seed, 40)
        tasks: dict[str, dict[str, Any]] = {
            "ring, nodes alike": {"graph": ring, "features": "constant", **distances},
            "ring, nodes named": {"graph": named, "features": "label", **distances},
            "communities, nodes alike": {"graph": blocks, "features": "constant"},
            "communities, diverse features": {"graph": with_attributes(blocks, block, 2.0, seed)},
        }
        scores = {}
        for condition, task in tasks.items():
            for model in MODELS:
                result = predict_links(
                    model=model, test_share=0.3, hidden=16, epochs=epochs, seed=seed, **task
                )
                if "links" in task:
                    scores[f"{condition}: training pairs", model] = result.train_auc
                scores[condition, model] = result.auc
        return scores

    return over_seeds(trial, seeds, title="Link prediction", measure="AUC", chance=0.5)
