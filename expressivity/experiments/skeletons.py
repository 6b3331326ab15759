"""Section 5.4: max keeps the skeleton of a point cloud."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from expressivity.experiments.results import Experiment, Trial, over_seeds
from gnn.estimators import GraphClassifier
from gnn.models import GraphNetwork
from wl.graphs import Graphs
from wl.refinement import READOUTS

Cloud = NDArray[np.float64]  # [points, 2]

_CORNERS = (3, 4, 64)  # a triangle, a square and all but a circle
_POINTS = 48
_CLOUDS = 150


def max_keeps_a_skeleton(*, seeds: int = 5, epochs: int = 3) -> Experiment:
    """Tell triangles, squares and circles of 48 points apart, with each readout of a pointwise MLP.

    The networks train on clean clouds, and are tested on fresh ones: as they are, cut down to
    the points that attain some maximum in the max network, with one point repeated 48 times,
    with 48 weak points near the middle, and with three far outliers. An epoch is 50 steps.

    Args:
        seeds: How many times to repeat it, each with new data and weights.
        epochs: How long each network trains.

    Returns:
        The test accuracy of each readout under each condition.

    >>> result = max_keeps_a_skeleton(seeds=1, epochs=1)
    >>> bool(result["clean", "max"] == result["one point repeated", "max"])
    True
    """
    shapes = np.arange(_CLOUDS) % len(_CORNERS)

    def trial(seed: int) -> Trial:
        rng = np.random.default_rng(seed)
        train, test = ([_outline(_CORNERS[shape], rng) for shape in shapes] for _ in range(2))
        classifiers = {
            readout: GraphClassifier(
                "no-edges",
                features="attributes",
                readout=readout,
                hidden=16,
                rounds=1,
                dropout=0.0,
                epochs=epochs,
                engine="per-node",
                random_state=seed,
            ).fit(_as_graphs(train), shapes)
            for readout in READOUTS
        }
        (network,) = classifiers["max"].result_.predictor.networks()
        conditions = {
            "clean": test,
            "skeleton only": [_skeleton(cloud, network) for cloud in test],
            "one point repeated": [np.vstack([cloud, *[cloud[0]] * _POINTS]) for cloud in test],
            "weak extra points": [np.vstack([c, rng.normal(0, 0.1, (_POINTS, 2))]) for c in test],
            "three outliers": [
                np.vstack([c, 2 * _unit(rng.uniform(-np.pi, np.pi, 3))]) for c in test
            ],
        }
        return {
            (condition, readout): float((model.predict(_as_graphs(clouds)) == shapes).mean())
            for condition, clouds in conditions.items()
            for readout, model in classifiers.items()
        }

    return over_seeds(
        trial, seeds, title="Point clouds", measure="test accuracy", chance=1 / len(_CORNERS)
    )


def _unit(angles: NDArray[np.float64]) -> Cloud:
    return np.stack([np.cos(angles), np.sin(angles)], axis=1)


def _outline(corners: int, rng: np.random.Generator) -> Cloud:
    """Jittered points on a regular polygon, which is a little turned and resized."""
    polygon = _unit(2 * np.pi * np.arange(corners + 1) / corners + rng.normal(scale=0.15))
    side, along = rng.integers(corners, size=_POINTS), rng.random((_POINTS, 1))
    points = polygon[side] * (1 - along) + polygon[side + 1] * along
    return np.asarray(rng.uniform(0.85, 1.15) * points + rng.normal(scale=0.02, size=points.shape))


def _skeleton(cloud: Cloud, network: nn.Module) -> Cloud:
    """The points at which some unit of some layer is largest."""
    assert isinstance(network, GraphNetwork)
    with torch.no_grad():
        states = network.node_states(torch.from_numpy(cloud).float(), torch.empty(2, 0).long())
    return np.asarray(cloud[np.unique(np.hstack(states).argmax(axis=0))])


def _as_graphs(clouds: list[Cloud]) -> Graphs:
    sizes = [len(cloud) for cloud in clouds]
    return Graphs.from_arcs(sizes, [], [], node_attributes=np.vstack(clouds))
