"""The learner behind each name."""

from collections.abc import Mapping
from typing import Any

from gnn.baselines.awl import AWL, WalkLearner, WalkSettings
from gnn.baselines.network import BaselineLearner
from gnn.baselines.registry import BASELINES
from gnn.learners.kernel import KERNEL, KernelLearner
from gnn.learners.learner import Learner, Model
from gnn.learners.network import BuiltInLearner, TransformedLearner, UserLearner
from gnn.learners.settings import KernelSettings, Schedule, Settings
from gnn.models import MODELS
from gnn.models.factories import Factory, is_user_model
from gnn.models.user_model import UserModel
from wl.errors import require_choice

LEARNERS: Mapping[str, Learner] = {
    **{name: BuiltInLearner(name, Settings) for name in MODELS},
    KERNEL: KernelLearner(KERNEL, KernelSettings),
    **{name: BaselineLearner(name, kind.settings_type, kind) for name, kind in BASELINES.items()},
    AWL: WalkLearner(AWL, WalkSettings),
}


def learner_for(model: Model | Factory, transform: Any = None, collate: Any = None) -> Learner:
    """`transform` is a part of any model, and `collate` of a user's own alone."""
    if isinstance(model, str) and not is_user_model(model):
        require_choice("model", model, [*LEARNERS, "file.py:factory"])
        if transform is None:
            return LEARNERS[model]
        require_choice("model for a transform", model, [*MODELS, "file.py:factory"])
        collate = None
    own = model if isinstance(model, UserModel) else UserModel.of(model, transform, collate)
    return TransformedLearner(own, Settings) if own.built_in else UserLearner(own, Schedule)
