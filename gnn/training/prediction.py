"""The models that a run trained, applied to new graphs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch import nn

from gnn.data.scaffolds import without_gaps
from gnn.learners.examples import Nodes, WholeGraphs
from gnn.learners.learner import Member, Model
from gnn.learners.registry import learner_for
from gnn.learners.workspace import Workspace
from gnn.objectives.objective import Objective, Reals
from gnn.training.familiarity import Seen
from wl.conversion import EdgeAttr, GraphsLike, as_graphs
from wl.conversion.tables import is_matrix_frame
from wl.errors import InputError
from wl.features import Encoding
from wl.formats import read
from wl.formats.options import is_frame
from wl.graphs import Graphs
from wl.inputs import EncodedGraphs

# A file that is read without these gives other graphs, and no later step can tell.
_SHAPING = ("directed", "multigraph", "node_attr", "node_labels")


@dataclass(frozen=True, eq=False)
class Assessment:
    """Each array has a row for each graph or node."""

    estimates: Reals  # [rows, outputs]: the models' mean probabilities or numbers
    spread: Reals  # their standard deviation; NaN if the run has one model
    unseen: NDArray[np.bool_]  # whether the row holds a label or degree that training never saw


@dataclass(frozen=True, eq=False, kw_only=True)
class Predictor:
    """Averages the models of a run. `result.predictor` and `gnn.load_predictor` give one.

    Attributes:
        model, members: The model's name or code, and each trained one's settings and weights.
        encoding: What the input columns stand for.
        classes: The classes, in the order of the probabilities.
        unit, target_names: Whether it gives a row for each `graph` or `node`, and of what.
        read_with: How its data was read. Read a file with `wl.read(path, **predictor.read_with)`.

    >>> import gnn, networkx as nx
    >>> graphs = [make(n) for make in (nx.cycle_graph, nx.star_graph) for n in range(4, 8)]
    >>> report = gnn.cross_validate(graphs, "wl-kernel", targets=list("oooo****"), folds=4)
    >>> report["wl-kernel"].predictor.predict([nx.cycle_graph(9)]).tolist()
    ['o']
    """

    model: Model
    encoding: Encoding = field(repr=False)
    classes: tuple[Any, ...]
    members: tuple[Member, ...] = field(repr=False)
    # The kernel compares new graphs with these, which are labelled by their features.
    training_graphs: Graphs | None = field(repr=False)
    objective: Objective = field(repr=False)
    unit: str = field(repr=False)
    target_names: tuple[str, ...] = field(repr=False)
    read_with: Mapping[str, Any] = field(repr=False)
    seen: Seen = field(repr=False)
    early_format: bool = field(repr=False)

    def predict(self, graphs: GraphsLike, **options: Any) -> NDArray[Any]:
        """Predict the targets of new graphs.

        Args:
            graphs, **options: As in `assess`.

        Returns:
            The likeliest class, in the values of the training targets, or the predicted number.
        """
        return self.objective.predictions(self.assess(graphs, **options).estimates)

    def probabilities(self, graphs: GraphsLike, **options: Any) -> Reals:
        """Estimate the probability of each class.

        Args:
            graphs, **options: As in `assess`.

        Returns:
            The mean over the models, [rows, classes]. For a kernel, each class's share of them.
        """
        return self.objective.probabilities(self.assess(graphs, **options).estimates)

    def assess(
        self,
        graphs: GraphsLike,
        *,
        node_attr: str | None = None,
        edge_attr: EdgeAttr = None,
        device: str = "cpu",
    ) -> Assessment:
        """Predict, and say how far each row can be trusted.

        Args:
            graphs: The new graphs.
            node_attr, edge_attr: The attributes that label them; by default those of training.
            device: A torch device.

        Returns:
            For each row its `estimates`, their `spread` among the models, and whether it is
            `unseen`: whether it has a label or degree that training never met.
        """
        data = self.as_in_training(graphs, node_attr, edge_attr)
        found, unseen = np.empty((1, 0, self.objective.outputs)), np.empty(0, bool)
        if len(data):
            workspace = workspace_for(self, data, device)
            self.seen.check(workspace.encoded)
            found = by_model(self, workspace)
            unseen = self.seen.unseen_nodes(workspace.encoded, self.encoding)
        if self.unit == "graph":
            unseen = np.isin(np.arange(len(data)), data.node_graph[unseen])
        spread = self.objective.spread(found) * (1 if len(found) > 1 else np.nan)
        return Assessment(found.mean(axis=0), spread, unseen)

    def networks(self) -> list[nn.Module]:
        """Each trained module, in evaluation mode."""
        import networkx as nx  # slow, and training has no other use for it

        # A user's module shows the width of its output only when it is called.
        workspace = workspace_for(self, as_graphs(nx.circulant_graph(12, [1, 2])))
        workspace.encoded = EncodedGraphs.one_hot(workspace.graphs, *self.encoding.widths)
        learner = learner_for(self.model)
        return [learner.restore(member, workspace) for member in self.members]

    def as_in_training(
        self, graphs: GraphsLike, node_attr: str | None, edge_attr: EdgeAttr
    ) -> Graphs:
        """Convert graphs as the training data was converted.

        Args:
            graphs, node_attr, edge_attr: As in `assess`.

        Returns:
            The graphs as the models would read them.
        """
        if is_frame(graphs) and not is_matrix_frame(graphs):
            given = {"node_attr": node_attr, "edge_attr": edge_attr}
            how = {**self.read_with, **{k: v for k, v in given.items() if v is not None}}
            if how.get("smiles_column") not in list(graphs.columns):
                how.pop("smiles_column", None)
            graphs = read(graphs, target=[], **how)
        elif not isinstance(graphs, Graphs):
            node_attr = node_attr or self.read_with.get("node_attr")
            edge_attr = self.read_with.get("edge_attr") if edge_attr is None else edge_attr
        elif graphs.name:  # which `wl.read` gives
            had = {"directed": graphs.directed or None, "node_attr": "label"}
            for option in self.read_with.keys() & _SHAPING - graphs.read_with.keys():
                if (value := self.read_with[option]) != had.get(option):
                    raise InputError(
                        f"the run's data was read with {option}={value!r}, and {graphs.name} was "
                        "not; use wl.read(path, **predictor.read_with)"
                    )
        data = as_graphs(graphs, node_attr=node_attr, edge_attr=edge_attr)
        return without_gaps(data) if self.early_format else data


def workspace_for(predictor: Predictor, graphs: Graphs, device: str = "cpu") -> Workspace:
    examples = WholeGraphs() if predictor.unit == "graph" else Nodes()
    how: dict[str, Any] = {"device": device, "early_format": predictor.early_format}
    return Workspace(
        graphs, predictor.encoding, examples, predictor.objective, engine="torch", **how
    )


def by_model(predictor: Predictor, workspace: Workspace) -> Reals:
    """Each model's estimates, [models, rows, outputs]."""
    learner = learner_for(predictor.model)
    return np.array(learner.estimates(predictor.members, predictor.training_graphs, workspace))
