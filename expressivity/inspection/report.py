"""Gather everything that `inspect` tells about a data set."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

import wl
from expressivity.inspection import text, wording
from expressivity.inspection.all_pairs import AllPairs
from expressivity.inspection.findings import sizes_and_colours, with_targets
from expressivity.inspection.links import link_findings, listed_links
from expressivity.inspection.model import wording as model_wording
from expressivity.inspection.record import Findings
from expressivity.inspection.task import Task
from gnn.data.defaults import defaults_for
from gnn.learners.settings import MAX_SEED, whole_number
from wl.conversion import GraphsLike
from wl.errors import InputError, note, require_choice
from wl.features import Encoding
from wl.formats.links import LinksLike, read_links
from wl.formats.targets import node_targets
from wl.graphs import Graphs
from wl.links import are_edges

if TYPE_CHECKING:
    from expressivity.probing.feeding import Feeder
    from expressivity.probing.loading.models import Model

MAX_ROUNDS = 64
CALLING = ("transform", "collate", "edge_features", "given_weights", "trained", "fold", "factory")


@dataclass(frozen=True, kw_only=True)
class Inspection(Findings):
    """What `inspect` found. The fields are the keys of `--json`; one that does not apply is empty.

    Attributes:
        name, directed: The data set's name, and whether its graphs are directed.
        graphs, nodes, edges, isolated_nodes, self_loops: Counts; an undirected edge counts once.
        fewest_nodes, most_nodes: The sizes of the smallest and the largest graph.
        node_labels, edge_labels: How many different labels are in use.
        features, left_out: What the colours start from, and what else the graphs carry.
        unit: What has a target: `graph`, `node` or `link`.
        rounds: The greatest depth that was bounded.
        colors, graph_classes: For rounds 0 to `rounds`, the 1-WL colours and classes of graphs.
        stable_graph_classes: How many classes of graphs there are at any depth.
        stable_round, useful_depth: The last round that splits a colour, and a class of graphs.
        targets: For each target, the best of a constant prediction, of 1-WL, and of any model.
        ceilings, floors: The best accuracy or error for each test, readout, depth and target.
        conflicts: The groups of graphs that 1-WL ties although their targets differ.
        twins: For each fold, how many of its graphs are tied with one of its training graphs.
        hierarchy, weakest_tests: The bound under each test, and the weakest that reach the best.
        links, link_ceilings, link_conflicts: The examples, bounds and conflicts of a link task.
        model: What the model loses: its `classes`, `bounds`, `collisions` and `precision`.
    """

    @property
    def answer(self) -> str:
        """In plain words, whether more power than 1-WL would help."""
        return wording.answer(self)

    @property
    def model_answer(self) -> str:
        """In plain words, what the model loses here and what to change. Empty without a model."""
        return model_wording.answer(self) if self.model else ""

    def as_dict(self) -> dict[str, Any]:
        """The fields and answers as `--json` prints them."""
        sizes = {target.name: target.examples for target in self.targets}
        return asdict(replace(self, model=None)) | {
            "ceilings": [
                vars(x) | {"accuracy": x.correct / sizes[x.target]} for x in self.ceilings
            ],
            "conflicts": [vars(each) | {"kind": each.kind} for each in self.conflicts],
            "answer": self.answer,
            "model": self.model and self.model.to_dict() | {"answer": self.model_answer},
        }

    def __str__(self) -> str:
        return text.render(self)

    def _repr_html_(self) -> str:
        return text.as_html(self)


def inspect(
    data: GraphsLike | str | PathLike[str],
    *,
    targets: ArrayLike | None = None,
    features: str | None = None,
    rounds: int = 4,
    folds: int = 10,
    seed: int = 0,
    node_attr: str | None = None,
    edge_attr: str | None = None,
    time_limit: float = 30.0,
    metric: str | None = None,
    node_target: str | None = None,
    unit: str | None = None,
    links: LinksLike | None = None,
    model: "Model | None" = None,
    load: Callable[..., Graphs] = wl.read,
    progress: Callable[[float, float], None] | None = None,
    **calling: Any,
) -> Inspection:
    """Describe a data set, and bound the score that any network can reach on it.

    Args:
        data: Graphs, a path, or a data set's name.
        targets: A target for each graph, or an array with a column for each and NaN for gaps.
        features, metric: As in `gnn.cross_validate`, and with the same defaults.
        rounds: The greatest depth to bound, and the depth of a built-in `model`.
        folds, seed: The folds across which ties are counted. The seed also decides a model's draws.
        node_attr, edge_attr: The attributes that label nodes and edges.
        time_limit: Seconds for the isomorphism checks, and again for the tests above 1-WL.
        node_target: A column of the node table to predict. The nodes are then the examples.
        unit: `graph`, `node` or `link`. With `link`, the examples are all pairs of nodes within a
            graph, and an edge is a positive.
        links: Other pairs to bound: a file, or rows of two nodes' names and a class, 1 or 0.
        model: Anything that `audit` takes. The report then prints what that model loses here.
        load: A function that reads a path or a name in place of `wl.read`.
        progress: Called as `progress(done, total)` while the model runs.
        **calling: `transform`, `collate`, `edge_features`, `given_weights`, `trained`, `fold` and
            `factory`, as in `audit`.

    Returns:
        The findings, which print as the command does.

    >>> import networkx as nx
    >>> triangle, path = nx.complete_graph(3), nx.path_graph(3)
    >>> report = inspect([triangle, triangle, path], targets=[0, 1, 0])
    >>> report.targets[0].stable.correct, report.conflicts[0].graphs, report.conflicts[0].kind
    (2, (0, 1), 'duplicates')
    """
    rounds = whole_number("rounds", rounds, 0, MAX_ROUNDS)
    folds = whole_number("folds", folds, 2, 2**31 - 1)
    seed = whole_number("the seed", seed, 0, MAX_SEED)
    if not time_limit >= 0:
        raise InputError(f"the time limit must be 0 seconds or more, not {time_limit}")
    feeder = _feeder(model, calling, rounds=rounds, seed=seed)
    if run := feeder.run if feeder else None:
        if features not in (None, run.encoding.kind):
            raise InputError(f"the run was trained on {run.encoding.kind} features, not {features}")
        features = run.encoding.kind
        if run.unit == "node" and unit != "link" and links is None:
            node_target = node_target or next(iter(run.target_names), None)
    unit = _unit(unit, node_target, links)
    if isinstance(data, str | PathLike):
        graphs = _read(load, data, feeder, node_target, node_attr=node_attr, edge_attr=edge_attr)
    elif run:
        graphs = run.as_in_training(data, node_attr, edge_attr)
    else:
        graphs = wl.as_graphs(data, node_attr=node_attr, edge_attr=edge_attr)
    if targets is not None:
        graphs = graphs.with_targets(targets)
    positions = np.flatnonzero(graphs.has_target)
    if unit == "graph" and len(positions):
        graphs = graphs.without_missing_targets()
    else:
        positions = np.arange(len(graphs))
    if not graphs.num_nodes:
        raise InputError(f"{graphs.name or 'the data'} has no nodes to inspect")
    if node_target is not None:  # if it is mistyped, the real one would be blamed as a feature
        node_targets(graphs, node_target)
    features = features or defaults_for(graphs, "graph" if unit == "graph" else "node")["features"]
    if graphs.directed:
        note("the graphs are directed; colours follow incoming arcs only, as networks do")
    encoding = feeder.encoding(graphs, features) if feeder else Encoding.fit(graphs, features)
    encoded = encoding.encode(graphs)
    # A run merges the labels and degrees that it never met. That is its loss, not the data's.
    own = encoded
    if run and features != "attributes":
        own = Encoding.fit(graphs, features).encode(graphs)
    stable = wl.refine(graphs.with_node_labels(*own.nodes.labels), incoming_only=True)
    report = Inspection(unit=unit, **sizes_and_colours(stable, features, rounds))
    task = Task(stable, positions, np.arange(len(graphs)), [])
    if unit == "link":
        task = task if links is None else listed_links(task, *read_links(links, graphs))
        findings = link_findings(task, rounds, time_limit)
    else:
        task, findings = with_targets(task, node_target, metric, rounds, folds, seed, time_limit)
    report = replace(report, **findings)
    if feeder is None:
        return report
    from expressivity.inspection.model.judging import judge

    if unit == "link" and links is None:
        task = listed_links(task, ends := AllPairs(graphs).listed(), are_edges(graphs, ends))
    with feeder.fed(encoding, encoded, task.at) as subject:
        return replace(report, model=judge(subject, task, report, time_limit, progress))


def _read(
    load: Callable[..., Graphs],
    source: str | PathLike[str],
    feeder: "Feeder | None",
    node_target: str | None,
    **attributes: str | None,
) -> Graphs:
    """With the `node_target` set aside; and for a run, as it was read in training."""
    aside = [] if node_target is None else [node_target]
    given = {name: value for name, value in attributes.items() if value is not None}
    if feeder is None or (run := feeder.run) is None:
        return load(source, set_aside=aside, **given)
    options = {**run.read_with, **given, "set_aside": [*dict.fromkeys(aside + feeder.set_aside)]}
    if run.unit == "graph" and run.target_names:
        with suppress(InputError):  # other data may have other targets, or none
            return load(source, **options, target=list(run.target_names))
    return load(source, **options)


def _feeder(model: "Model | None", calling: dict[str, Any], **options: int) -> "Feeder | None":
    for option, value in calling.items():
        if option not in CALLING:
            raise TypeError(f"inspect() got an unexpected keyword argument {option!r}")
        if model is None and value is not None and value is not False:
            raise InputError(f"--{option.replace('_', '-')} needs --model")
    if model is None:
        return None
    from expressivity.probing.feeding import Feeder  # brings in torch

    return Feeder(model, **options, **calling)


def _unit(unit: str | None, node_target: str | None, links: LinksLike | None) -> str:
    """The one named, which the other options must agree with."""
    unit = unit or ("link" if links is not None else "graph" if node_target is None else "node")
    require_choice("unit", unit, ("graph", "node", "link"))
    if (unit == "node") != (node_target is not None):
        raise InputError("--unit node needs --node-target, which goes with no other unit")
    if links is not None and unit != "link":
        raise InputError("--links goes only with --unit link")
    return unit
