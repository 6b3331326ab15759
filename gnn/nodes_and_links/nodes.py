"""Node classification: `cross_validate` on one split of the nodes, with the states it ends with."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gnn.data.splits import PARTS, held_out, selection
from gnn.models.factories import Factory
from gnn.nodes_and_links.states import fitted_states, network_learner
from gnn.objectives.classes import number_classes
from gnn.training.experiment import cross_validate
from gnn.training.prediction import workspace_for
from gnn.training.preparation import Labelled
from gnn.training.protocols import LastEpoch
from wl.conversion import GraphsLike, as_graphs
from wl.display import html_table, percent
from wl.errors import InputError
from wl.inputs import Ints


@dataclass(frozen=True, eq=False, kw_only=True)
class NodeClassification:
    """What `classify_nodes` found.

    Attributes:
        model: The model's name.
        accuracy, train_accuracy: The fractions of the test and training nodes that are right.
        ceiling: The best test accuracy that the model's rule allows, if it has a rule.
        classes: The classes, in the order of the probabilities.
        predictions, probabilities: The predicted class, and each class's chance, for every node.
        states: A row for every node: its input, then its state in each layer.
        train, test: The positions of the training and test nodes.
        losses: The training loss of each epoch.
    """

    model: str
    accuracy: float
    train_accuracy: float
    ceiling: float | None
    classes: tuple[Any, ...]
    predictions: NDArray[Any] = field(repr=False)
    probabilities: NDArray[np.float64] = field(repr=False)
    states: NDArray[np.float64] = field(repr=False)
    train: Ints = field(repr=False)
    test: Ints = field(repr=False)
    losses: tuple[float, ...] = field(repr=False)

    def _repr_html_(self) -> str:
        row = [self.model, *map(percent, (self.accuracy, self.ceiling, self.train_accuracy))]
        columns = ["model", "test %", "test ceiling %", "training %"]
        return html_table("Node classification", columns, [row])


def classify_nodes(
    graph: GraphsLike,
    targets: ArrayLike,
    model: str | Factory = "gin-0",
    *,
    train: ArrayLike | None = None,
    validation: ArrayLike | None = None,
    test: ArrayLike | None = None,
    test_share: float = 0.5,
    node_attr: str | None = None,
    seed: int = 0,
    **options: Any,
) -> NodeClassification:
    """Train a model on some nodes of `graph`, and test it on others.

    Args:
        graph: A graph or a collection.
        targets: A class for each node, in order, or None. Only those in the split are read.
        model: A name, `file.py:factory` or a factory.
        train: Nodes, by position or by mask. By default, those in no other part.
        validation: With these nodes the best epoch is kept, and without them the last.
        test: The nodes to score. By default those in no other part, if `train` is given.
        test_share: The share of each class that is tested, without `train` and `test`.
        node_attr: The attribute that labels nodes.
        seed: Decides the split and the weights.
        **options: The settings of `cross_validate`, such as `features`, `hidden` and `epochs`.

    Returns:
        The accuracies, and each node's prediction and states.

    >>> import networkx as nx
    >>> comb = nx.corona_product(nx.cycle_graph(8), nx.empty_graph(1))
    >>> roles = ["ring" if degree == 3 else "leaf" for _, degree in comb.degree]
    >>> [classify_nodes(comb, roles, model, features="constant", epochs=30).accuracy
    ...  for model in ("gin-0", "mean-mlp")]
    [1.0, 0.5]
    """
    learner, graphs = network_learner(model), as_graphs(graph, node_attr=node_attr)
    labelled = Labelled.of(graphs, targets)
    parts = _parts(labelled, [train, validation, test], test_share, seed)
    (result,) = cross_validate(
        graphs,
        model,
        node_target=targets,
        metric="accuracy",
        split=parts,
        protocol=LastEpoch() if validation is None else None,
        seed=seed,
        **options,
    ).results
    predictor, tested = result.predictor, parts[-1]
    if len(predictor.members) > 1:
        raise InputError("classify_nodes trains one model; cross_validate takes repeats")
    fitted = fitted_states(learner, predictor.members[0], workspace_for(predictor, graphs))
    probabilities, ceiling = predictor.probabilities(graphs), None
    if fitted.leaders is not None:
        classes = np.unique(np.asarray(targets, object)[tested], return_inverse=True)[1]
        ceiling = predictor.objective.bound(fitted.leaders[tested], classes)
    assert result.curves is not None
    return NodeClassification(
        model=result.model,
        accuracy=result.mean,
        train_accuracy=result.train_score,
        ceiling=ceiling,
        classes=predictor.classes,
        predictions=predictor.objective.predictions(probabilities),
        probabilities=probabilities,
        states=fitted.states.double().numpy(),
        train=parts[0],
        test=tested,
        losses=tuple(result.curves.loss[0].tolist()),
    )


def _parts(
    labelled: Labelled, given: list[ArrayLike | None], share: float, seed: int
) -> list[Ints]:
    """The nodes that train, validate and test."""
    train, validation, test = (
        selection(name, [] if chosen is None else chosen, labelled.offered, "node")
        for name, chosen in zip(PARTS, given, strict=True)
    )
    rest = np.setdiff1d(labelled.positions, np.concatenate([train, validation, test]))
    if given[0] is None and given[2] is None:
        classes = number_classes(labelled.targets, "node")[1][np.isin(labelled.positions, rest)]
        test = rest[held_out(classes, share, np.random.default_rng(seed))]
    elif given[2] is None:
        test = rest
    train = np.setdiff1d(rest, test) if given[0] is None else train
    return [np.intersect1d(part, labelled.positions) for part in (train, validation, test)]
