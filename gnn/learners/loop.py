"""The paper's training loop: Adam on fresh minibatches, its rate halved every 50 epochs."""

import math
import time
from contextlib import nullcontext
from typing import Any

import numpy as np
import torch
from torch import nn

from gnn.engines import Engine
from gnn.engines.statistics import add_statistics, batch_norms
from gnn.learners.isolation import seed_generators
from gnn.learners.learner import Task
from gnn.learners.minibatches import draw_epoch
from gnn.learners.record import Record
from gnn.learners.settings import Schedule
from gnn.learners.weights import SCALING, Scaling, as_arrays, as_tensors, load_weights
from gnn.learners.workspace import VALIDATION_LOSS, Workspace
from gnn.models.factories import blaming
from gnn.models.heads import HeadedNetwork
from gnn.objectives.objective import Codes, Reals
from wl.errors import InputError
from wl.inputs import Ints

_MEASURED_GRAPHS = 128  # on which BatchNorm's statistics are measured, unless a batch has more
_CLEARLY_LOWER = 0.01  # of a loss, in nats or standardised targets
_TARGET_STEP = 2.0**-12  # in deviations; coarse enough to hide the rounding of a change of unit


def _key(task: Task, workspace: Workspace, epoch: int) -> list[int]:
    """All that the randomness of an epoch depends on. Epoch 0 is the initialisation."""
    return [workspace.seed, task.fold, task.repeat, epoch, 1]


def first_seed(task: Task, workspace: Workspace) -> int:
    return int(np.random.SeedSequence(_key(task, workspace, 0)).generate_state(1)[0])


def _norms_to_measure(network: nn.Module, workspace: Workspace) -> list[Any]:
    """None where the paper's moving averages are asked for, and the network keeps them."""
    norms = list(batch_norms(network).values())
    keeps = workspace.examples.unit == "graph" and all(norm.track_running_stats for norm in norms)
    return [] if workspace.early_format or (workspace.running_statistics and keeps) else norms


class Loop:
    """Trains a freshly built `network` on the task's split, from where `record` stopped."""

    def __init__(
        self,
        task: Task,
        workspace: Workspace,
        network: nn.Module,
        twins: Ints | None,
        record: Record | None,
    ) -> None:
        self.task, self.workspace, self.network, self.twins = task, workspace, network, twins
        self.settings: Schedule = task.grid[0]
        self.scaling = workspace.objective.scaling(workspace.codes[task.split.training])
        self.epoch, self.kept = (record.done, record.kept) if record else (0, {})
        names = ["loss", "scored", "training"] + ([] if task.split.test is None else ["test"])
        names += [] if workspace.running_statistics or task.repeat else [VALIDATION_LOSS]
        self.curves = {
            name: record.curves[name].copy() if record else np.full(self.settings.epochs, np.nan)
            for name in names
        }
        self.norms = _norms_to_measure(network, workspace)
        for norm in self.norms:
            add_statistics(norm, next(network.parameters()).dtype)
        # A long epoch affords more: as many graphs as a 32nd of those that it draws.
        batch_size = self.settings.batch_size
        size = max(_MEASURED_GRAPHS, batch_size, batch_size * self.settings.steps_per_epoch // 32)
        random = np.random.default_rng(_key(task, workspace, 0))
        self.sample = np.sort(random.permutation(task.split.training)[:size])
        if record:
            load_weights(network, record.weights)
        # A fold goes on under the engine that began it, whichever `auto` would choose today.
        kind = record.engine.replace("per-colour", "torch") if record else workspace.engine
        self.engine = workspace.make_engine(network, kind)
        self.scorer = Scorer(self.engine, network, workspace, twins)
        if record:
            self.engine.load_optimiser_state(as_tensors(record.optimiser))

    def run(self, deadline: float) -> Record:
        while self.epoch < self.settings.epochs:
            self.epoch += 1
            self.curves["loss"][self.epoch - 1] = self._train()
            self._measure()
            if time.monotonic() >= deadline:
                break
        finished = self.epoch == self.settings.epochs
        if finished:
            self._finish()
        training, scaling = self.task.split.training, zip(SCALING, self.scaling or (), strict=False)
        return Record(
            done=self.epoch,
            total=self.settings.epochs,
            engine=self.engine.name,
            ceiling=None if self.twins is None else self.workspace.bound(self.twins, training),
            curves=self.curves,
            weights=as_arrays(self.network.state_dict()) | dict(scaling),
            optimiser={} if finished else as_arrays(self.engine.optimiser_state()),
            kept={} if finished else self.kept,
        )

    def _train(self) -> float:
        settings, workspace = self.settings, self.workspace
        batches, seed = draw_epoch(
            self.task.split.training,
            settings.steps_per_epoch,
            settings.batch_size,
            _key(self.task, workspace, self.epoch),
        )
        halvings = (self.epoch - 1) // workspace.examples.halving_epochs if settings.halves else 0
        seed_generators(seed)  # a user's model may be random in evaluation too
        with nullcontext() if isinstance(self.task.learner.model, str) else blaming("the model"):
            loss = self.engine.train_epoch(
                batches, self._codes(batches), settings.learning_rate * 0.5**halvings, seed
            )
        if not math.isfinite(loss):
            raise self._diverged(f"the loss became {'NaN' if math.isnan(loss) else loss}")
        return loss

    def _codes(self, examples: Ints) -> Codes:
        codes = self.workspace.codes[examples]
        if not self.scaling:
            return codes
        codes = (codes - self.scaling[0]) / self.scaling[1]
        if self.workspace.running_statistics:  # as the authors' procedure has always run
            return codes
        return np.round(codes / _TARGET_STEP) * _TARGET_STEP

    def _settle_statistics(self) -> None:
        """Replace BatchNorm's moving averages by the statistics of the weights as they now are.

        Those averages lag behind the weights, and their variance is not the one that training
        divides by. They stay only if they clearly fit the training examples better, as they may
        where a few graphs dominate the variance, or where one layer is called several times.
        """
        if self.workspace.examples.unit != "graph":  # each step saw the whole graph
            self.engine.measure_statistics(self.sample)
            return
        buffers = [each for norm in self.norms for each in (norm.running_mean, norm.running_var)]
        moving, moving_loss = [each.clone() for each in buffers], self._sample_loss()
        self.engine.measure_statistics(self.sample)
        if moving_loss + _CLEARLY_LOWER < self._sample_loss():
            for buffer, values in zip(buffers, moving, strict=True):
                buffer.copy_(values)

    def _sample_loss(self) -> float:
        return self._loss(self.engine.scores(self.sample), self._codes(self.sample))

    def _loss(self, scores: Reals, codes: Codes) -> float:
        return float(self.workspace.objective.loss(torch.tensor(scores), torch.tensor(codes)))

    def _measure(self) -> None:
        split, place = self.task.split, self.epoch - 1
        last = self.epoch == self.settings.epochs
        on_scored = last or not self.task.repeat
        # The training fold is nine times the work of the other, so it is scored less often.
        every = 10 if self.workspace.graphs.num_nodes <= 200_000 else 25
        on_training = last or self.epoch % every == 0
        if self.norms and (on_scored or on_training):
            self._settle_statistics()
        if on_scored:
            scores = self._scores(split.scored)
            codes = self.workspace.codes[split.scored]
            self.curves["scored"][place] = self.workspace.objective.score(scores, codes)
            if VALIDATION_LOSS in self.curves:
                self.curves[VALIDATION_LOSS][place] = self._loss(scores, codes)
        if on_training:
            self.curves["training"][place] = self._score(split.training)
        if split.test is not None and self.workspace.best_candidate(self.curves) == place:
            self.kept = as_arrays(self.network.state_dict())

    def _finish(self) -> None:
        split = self.task.split
        if split.test is not None:
            load_weights(self.network, self.kept)
            best = self.workspace.best_candidate(self.curves)
            self.curves["training"][best] = self._score(split.training)
            self.curves["test"][best] = self._score(split.test)

    def _score(self, examples: Ints) -> float:
        codes = self.workspace.codes[examples]
        return self.workspace.objective.score(self._scores(examples), codes)

    def _scores(self, examples: Ints) -> Reals:
        scores = self.scorer(examples, self.scaling)
        if not np.isfinite(scores).all():
            raise self._diverged("the scores became NaN or infinite")
        return scores

    def _diverged(self, symptom: str) -> InputError:
        return InputError(
            f"training diverged: {symptom} in epoch {self.epoch} of {self.task.name}; try a lower "
            "learning rate or smaller features. A run folder keeps the folds that finished"
        )


class Scorer:
    """The one way from a network's engine to its answers, in training and in prediction."""

    def __init__(
        self, engine: Engine, network: nn.Module, workspace: Workspace, twins: Ints | None
    ) -> None:
        self.engine, self.twins = engine, twins
        self.may_mix_graphs = isinstance(network, HeadedNetwork) and not workspace.early_format
        self.sizes = workspace.graphs.sizes if workspace.examples.unit == "graph" else None

    def __call__(self, examples: Ints, scaling: Scaling | None) -> Reals:
        """[examples, outputs], in the targets' units."""
        # Tied examples are scored once, or rounding could tell them apart.
        position: Ints | slice = slice(None)
        if self.twins is not None:
            examples, position = np.unique(self.twins[examples], return_inverse=True)
        scores = self.engine.scores(examples)
        # A user's model that looks across its batch is given one graph at a time.
        if self.may_mix_graphs and self._mixes(examples, scores):
            scores = np.concatenate([self.engine.scores(one) for one in examples[:, None]])
        return scores[position] * scaling[1] + scaling[0] if scaling else scores[position]

    def _mixes(self, examples: Ints, scores: Reals) -> bool:
        """Padding to the batch's largest graph shows most in the smallest."""
        places = {0} if self.sizes is None else {0, int(self.sizes[examples].argmin())}
        return not all(
            np.allclose(self.engine.scores(examples[[at]]), scores[at], rtol=1e-4, atol=1e-5)
            for at in places
        )
