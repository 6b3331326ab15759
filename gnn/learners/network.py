"""Networks as learners: a built-in model by its name, or the user's own."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from torch import nn

from gnn.data.alphabet import alphabets_of
from gnn.learners.examples import node_colours
from gnn.learners.isolation import seeded
from gnn.learners.learner import Grid, Learner, Member, Task
from gnn.learners.loop import Loop, Scorer, first_seed
from gnn.learners.record import Record
from gnn.learners.settings import Axes, Schedule, Settings, network_grid
from gnn.learners.weights import answer_in_target_units, load_weights, scaling_of
from gnn.learners.workspace import Workspace
from gnn.models import MODELS, build
from gnn.models.heads import StateReader
from gnn.models.user_model import UserModel
from gnn.objectives.objective import Reals
from wl.errors import InputError, require_choice
from wl.graphs import Graphs
from wl.inputs import Ints, by_first_occurrence
from wl.refinement import RULES


class NetworkLearner(Learner):
    iterative = True

    @abstractmethod
    def assemble(self, settings: Any, workspace: Workspace) -> nn.Module:
        """A fresh module that gives each example its scores."""

    def ties(self, settings: Any, workspace: Workspace) -> Ints | None:
        """Equal where the test that bounds the model ties examples. None without such a test."""
        return None

    def node_colours(self, settings: Any, workspace: Workspace) -> list[Ints] | None:
        """For the input and each layer, numbers that are equal where nodes must have one state."""
        return None

    def grid(self, axes: Axes, workspace: Workspace) -> Grid:
        return network_grid(axes, self.settings_type)

    def check(self, grid: Grid, workspace: Workspace) -> None:
        if workspace.engine == "compiled":
            sample = workspace.sample()
            for settings in grid:
                sample.make_engine(self.network(settings, sample), "compiled")

    def network(self, settings: Schedule, workspace: Workspace, seed: int = 0) -> nn.Module:
        """Initialised from `seed`, leaving the caller's random state as it was."""
        with seeded(seed):
            return self.assemble(settings, workspace)

    def advance(
        self, task: Task, workspace: Workspace, record: Record | None, deadline: float
    ) -> Record:
        (settings,) = task.grid
        network = self.network(settings, workspace, first_seed(task, workspace))
        twins = self._twins(settings, workspace)
        return Loop(task, workspace, network, twins, record).run(deadline)

    def estimates(
        self, members: Sequence[Member], remembered: Graphs | None, workspace: Workspace
    ) -> list[Reals]:
        unit, everything = workspace.examples.unit, np.arange(workspace.units)
        by_member = []
        for member in members:
            network = self._loaded(member, workspace)
            engine = workspace.make_engine(network, workspace.engine)
            scorer = Scorer(engine, network, workspace, self._twins(member.settings, workspace))
            scores = scorer(everything, scaling_of(member.weights))
            if len(unusable := np.flatnonzero(~np.isfinite(scores).all(axis=1))):
                raise InputError(f"the model's scores for {unit} {unusable[0]} are NaN or infinite")
            by_member.append(workspace.objective.estimates(scores))
        return by_member

    def restore(self, member: Member, workspace: Workspace) -> nn.Module:
        network = self._loaded(member, workspace)
        if scaling := scaling_of(member.weights):
            answer_in_target_units(network, *scaling)
        return network

    def _loaded(self, member: Member, workspace: Workspace) -> nn.Module:
        network = self.network(member.settings, workspace)
        try:
            load_weights(network, member.weights)
        except RuntimeError as error:
            raise InputError(
                f"the run's weights do not fit the model: {' '.join(str(error).split()):.200}"
            ) from error
        return network.eval()

    def _twins(self, settings: Schedule, workspace: Workspace) -> Ints | None:
        """For each example, the first that is tied with it."""

        def derive() -> Ints | None:
            ties = self.ties(settings, workspace)
            return None if ties is None else leaders_of(ties)

        return workspace.derived((self.model, settings), derive)


class BuiltInLearner(NetworkLearner):
    def assemble(self, settings: Settings, workspace: Workspace) -> nn.Module:
        encoded, shape = workspace.encoded, _shape(settings)
        shape["edge_features"] = encoded.edge_features * _reads_edge_labels(self.model, workspace)
        body = build(self.model, encoded.in_features, workspace.objective.outputs, **shape)
        network = workspace.with_head(body)
        if isinstance(network, StateReader):
            network.uses_graph_at_hand = workspace.early_format
        return network

    def ties(self, settings: Settings, workspace: Workspace) -> Ints | None:
        bound = self._bound(settings, workspace)
        return workspace.examples.ties(*bound, settings.readout) if bound else None

    def node_colours(self, settings: Settings, workspace: Workspace) -> list[Ints] | None:
        if not (bound := self._bound(settings, workspace)):
            return None
        colours = node_colours(*bound)
        return colours + colours[-1:] * (settings.rounds + 1 - len(colours))

    def _bound(self, settings: Settings, workspace: Workspace) -> tuple[Graphs, str, int] | None:
        """The graphs as the model sees them, the test that bounds it, and that test's rounds."""
        spec = MODELS[self.model]
        if spec.reads_edges and spec.rule is None:
            return None
        graphs = workspace.encoded.labelled(edges=_reads_edge_labels(self.model, workspace))
        return graphs, spec.rule or "1-wl", settings.rounds if spec.reads_edges else 0

    def reads_edge_features(self, in_features: int) -> bool:
        return MODELS[self.model].edge_features

    def check(self, grid: Grid, workspace: Workspace) -> None:
        if workspace.examples.unit != "graph":
            require_choice("model for nodes", self.model, NODE_MODELS)
        super().check(grid, workspace)


class UserLearner(NetworkLearner):
    model: UserModel

    def assemble(self, settings: Schedule, workspace: Workspace) -> nn.Module:
        return workspace.with_head(self.model.body(alphabets_of(workspace.encoding)))

    def reads_edge_features(self, in_features: int) -> bool:
        return self.model.reads_edge_features(in_features)

    def check(self, grid: Grid, workspace: Workspace) -> None:
        sample = workspace.sample()
        sample.make_engine(self.network(grid[0], sample), workspace.engine)

    def fingerprint(self, workspace: Workspace) -> Mapping[str, Any]:
        return {
            "source_checksum": self.model.source_checksum,
            "code_checksum": self.model.code_checksum(
                alphabets_of(workspace.encoding), **self._built_with(workspace)
            ),
        }

    def _built_with(self, workspace: Workspace) -> dict[str, Any]:
        name, built_in = self.model.name, self.model.built_in
        return {"reads_edge_labels": _reads_edge_labels(name, workspace)} if built_in else {}


class TransformedLearner(UserLearner):
    """A built-in model behind a user's transform."""

    def assemble(self, settings: Any, workspace: Workspace) -> nn.Module:
        if per_node := workspace.examples.unit != "graph":
            require_choice("model for nodes", self.model.name, NODE_MODELS)
        shape = _shape(settings) | self._built_with(workspace)
        body = self.model.body(alphabets_of(workspace.encoding), per_node=per_node, **shape)
        return workspace.with_head(body)


def leaders_of(rows: Ints) -> Ints:
    """For each row, the first that equals it."""
    ids, first = by_first_occurrence(rows)
    return first[ids]


def _shape(settings: Settings) -> dict[str, Any]:
    return {name: getattr(settings, name) for name in ("hidden", "rounds", "readout", "dropout")}


def _reads_edge_labels(model: str, workspace: Workspace) -> bool:
    """In run folders of versions 1 and 2, only `gine` does."""
    return model == "gine" if workspace.early_format else MODELS[model].edge_features


# The others keep their states on pairs of nodes, or look past a node's neighbours.
NODE_MODELS = tuple(name for name, spec in MODELS.items() if spec.rule in (None, *RULES))
