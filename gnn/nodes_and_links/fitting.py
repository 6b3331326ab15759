"""One task of the usual training loop, and the node states that it ends with."""

import math
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn

from gnn.data.batch import GraphBatch
from gnn.data.defaults import defaults_for
from gnn.data.splits import Split
from gnn.learners.examples import Nodes
from gnn.learners.learner import Member, Task
from gnn.learners.network import BuiltInLearner, NetworkLearner, UserLearner
from gnn.learners.registry import learner_for
from gnn.learners.settings import MAX_SEED, Settings, grid_axes, whole_number
from gnn.learners.workspace import Workspace
from gnn.models.factories import Factory
from gnn.models.heads import StateReader
from gnn.objectives.objective import Codes, Objective
from gnn.training.preparation import encoding_for
from gnn.training.stretches import run_stretch
from wl.errors import InputError
from wl.graphs import Graphs
from wl.inputs import Ints, by_first_occurrence


@dataclass(frozen=True, kw_only=True)
class Recipe:
    model: str | Factory
    features: str | None
    hidden: int
    rounds: int
    epochs: int
    learning_rate: float
    seed: int

    def __post_init__(self) -> None:
        whole_number("epochs", self.epochs, 0, 1_000_000)
        whole_number("seed", self.seed, 0, MAX_SEED)
        grid_axes({name: [getattr(self, name)] for name in ("hidden", "rounds", "learning_rate")})


@dataclass(frozen=True, eq=False)
class Fitted:
    model: str
    head: nn.Module
    states: Tensor  # [N, width]: the input and each layer's states, or the user's rows
    leaders: Ints | None  # [N]: the first node that the model's rule ties with each
    spread: float  # how far apart the states of tied nodes were, before they were made equal
    losses: tuple[float, ...]


def fit(
    graphs: Graphs, recipe: Recipe, examples: Nodes, goal: Objective, codes: Codes, split: Split
) -> Fitted:
    """Each epoch is one step on all the training examples."""
    learner = network_learner(recipe.model)
    encoding = encoding_for(graphs, recipe.features or defaults_for(graphs)["features"], [learner])
    workspace = Workspace(graphs, encoding, examples, goal, codes, int(recipe.seed))
    settings = Settings(
        hidden=recipe.hidden,
        rounds=recipe.rounds,
        epochs=recipe.epochs,
        learning_rate=recipe.learning_rate,
        steps_per_epoch=1,
        batch_size=len(split.training),
        dropout=0.0,
    )
    learner.check((settings,), workspace)
    task = Task(str(learner.model), learner, (settings,), split, repeat=1)
    record = run_stretch(workspace, task, None, math.inf)
    fitted = fitted_states(learner, Member(settings, record.weights), workspace)
    return replace(fitted, losses=tuple(record.curves["loss"].tolist()))


def network_learner(model: str | Factory) -> BuiltInLearner | UserLearner:
    if not isinstance(learner := learner_for(model), BuiltInLearner | UserLearner):
        raise InputError(f"{learner.model} has no node states; choose a network")
    return learner


def fitted_states(learner: NetworkLearner, member: Member, workspace: Workspace) -> Fitted:
    network = learner.restore(member, workspace).requires_grad_(False)
    assert isinstance(network, StateReader)
    layers = network.states(
        GraphBatch.of(workspace.encoded, None, next(network.parameters()).dtype)
    )
    raw = states = torch.cat(layers, dim=1)
    leaders = None
    # BatchNorm magnifies rounding, through which a mean could tell degrees apart.
    if colours := learner.node_colours(member.settings, workspace):
        by_layer = zip(layers, colours, strict=True)
        states = torch.cat([rows[_leaders(tied)] for rows, tied in by_layer], dim=1)
        leaders = _leaders(np.stack(colours, axis=1))
    spread = float((states - raw).abs().max())
    return Fitted(str(learner.model), network.head, states, leaders, spread, ())


def _leaders(colours: Ints) -> Ints:
    ids, first = by_first_occurrence(colours)
    return first[ids]
