"""The node states of a trained network, made exactly equal where its rule ties nodes."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from gnn.data.batch import GraphBatch
from gnn.learners.learner import Member
from gnn.learners.network import BuiltInLearner, NetworkLearner, UserLearner, leaders_of
from gnn.learners.registry import learner_for
from gnn.learners.workspace import Workspace
from gnn.models.factories import Factory
from gnn.models.heads import StateReader
from wl.errors import InputError
from wl.inputs import Ints


@dataclass(frozen=True, eq=False)
class Fitted:
    head: nn.Module
    states: Tensor  # [N, width]: the input and each layer's states, or the user's rows
    leaders: Ints | None  # [N]: the first node that the model's rule ties with each
    spread: float  # how far apart the states of tied nodes were, before they were made equal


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
        states = torch.cat([rows[leaders_of(tied)] for rows, tied in by_layer], dim=1)
        leaders = leaders_of(np.stack(colours, axis=1))
    spread = float((states - raw).abs().max())
    return Fitted(network.head, states, leaders, spread)
