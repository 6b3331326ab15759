"""Gather everything that `inspect` tells about a data set."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

import wl
from expressivity.inspection import wording
from expressivity.inspection.bounds import Ceiling, Floor, bounds_by_depth, useful_depth
from expressivity.inspection.conflicts import (
    UNDECIDED,
    find_conflicts,
    find_originals,
    twins_by_fold,
)
from expressivity.inspection.hierarchy import climb, weakest_at_the_top
from expressivity.inspection.links import link_findings
from expressivity.inspection.model import wording as model_wording
from expressivity.inspection.model.task import Task, all_pairs
from expressivity.inspection.record import Findings, Target
from expressivity.inspection.targets import Groups, TargetColumn, joined
from expressivity.inspection.text import render
from gnn.data.defaults import defaults_for
from gnn.learners.settings import MAX_SEED, whole_number
from gnn.objectives.folds import assign_folds
from gnn.objectives.registry import objective_for
from wl.conversion import GraphsLike
from wl.display import html_table
from wl.errors import InputError, note, require_choice
from wl.features import Encoding, is_molecules
from wl.formats.links import LinksLike, read_links
from wl.formats.targets import node_targets
from wl.graphs import Graphs
from wl.refinement import RULES, Refinement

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

    def __str__(self) -> str:
        return render(self)

    def _repr_html_(self) -> str:
        if not self.model:
            return wording.as_html(self)
        notes = [[note] for note in model_wording.notes(self)]
        first = [(self.model_answer, [], []), *model_wording.tables(self), ("", [], notes)]
        return "".join(html_table(*table) for table in first) + wording.as_html(self)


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
    model: "Model | Feeder | None" = None,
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
        model: Anything that `audit` takes. The report then adds what that model loses here.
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
    feeder = _feeder(model, calling, rounds, seed)
    if run := feeder.run if feeder else None:
        if features not in (None, run.encoding.kind):
            raise InputError(f"the run was trained on {run.encoding.kind} features, not {features}")
        features = run.encoding.kind
        if run.unit == "node" and unit != "link" and links is None:
            node_target = node_target or next(iter(run.target_names), None)
    unit = _unit(unit, node_target, links)
    if isinstance(data, str | PathLike):
        given = {"node_attr": node_attr, "edge_attr": edge_attr}
        reading: dict[str, Any] = {
            name: value for name, value in given.items() if value is not None
        }
        graphs = read_for(feeder, lambda **usual: wl.read(data, **usual | reading), node_target)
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
    report = replace(_describe(graphs, stable, features, rounds), unit=unit)
    if unit == "link":
        listed = None if links is None else read_links(links, graphs)
        report = replace(report, **link_findings(stable, listed, rounds, time_limit))
    else:
        aim = node_target, metric, folds, seed
        report, columns = _with_targets(report, stable, positions, *aim, time_limit)
    if feeder is None:
        return report
    from expressivity.inspection.model.judging import judge

    if unit == "link":
        ends, is_link = listed or all_pairs(graphs)
        columns = [TargetColumn("link", is_link.astype(int), np.ones(len(ends), bool), False)]
        task = Task.of(stable, positions, ends, columns)
    elif unit == "node":
        task = Task.of(stable, positions, np.arange(graphs.num_nodes)[:, None], columns)
        task = task[np.flatnonzero(columns[0].known)]
    else:
        task = Task.of(stable, positions, None, columns)
    with feeder.fed(encoding, encoded, task.at) as subject:
        return replace(report, model=judge(subject, task, report, time_limit, progress))


def read_for(
    feeder: "Feeder | None", read: Callable[..., Graphs], node_target: str | None
) -> Graphs:
    """`read` the data with its `node_target` set aside; for a run, as it was read in training."""
    aside = [] if node_target is None else [node_target]
    if feeder is None or (run := feeder.run) is None:
        return read(set_aside=aside)
    options = {**run.read_with, "set_aside": [*dict.fromkeys(aside + feeder.set_aside)]}
    if run.unit == "graph" and run.target_names:
        with suppress(InputError):  # other data may have other targets, or none
            return read(**options, target=list(run.target_names))
    return read(**options)


def _feeder(
    model: "Model | Feeder | None", calling: dict[str, Any], rounds: int, seed: int
) -> "Feeder | None":
    for option in calling.keys() - set(CALLING):
        raise TypeError(f"inspect() got an unexpected keyword argument {option!r}")
    if model is None:
        for option in (
            x for x, value in calling.items() if value is not None and value is not False
        ):
            raise InputError(f"--{option.replace('_', '-')} needs --model")
        return None
    from expressivity.probing.feeding import Feeder  # brings in torch

    return (
        model if isinstance(model, Feeder) else Feeder(model, rounds=rounds, seed=seed, **calling)
    )


def _with_targets(
    report: Inspection,
    stable: Refinement,
    positions: NDArray[np.int64],
    node_target: str | None,
    metric: str | None,
    folds: int,
    seed: int,
    time_limit: float,
) -> tuple[Inspection, list[TargetColumn]]:
    """With the bounds, twins and conflicts of graphs or nodes. Also returns their targets."""
    graphs, unit = stable.graphs, report.unit
    if node_target is None:
        values, names, known = graphs.targets, graphs.target_names, np.ones(len(graphs), bool)
    else:
        (values, known), names = node_targets(graphs, node_target), (node_target,)
    if values is None:
        note("ceilings, conflicts and twins are skipped: the data has no classes or other targets")
        return report, []
    try:
        objective, codes = objective_for(values[known], metric, unit, is_molecules(graphs))
    except InputError as error:
        if metric is not None or node_target is not None:
            raise
        note(f"ceilings, conflicts and twins are skipped: {error}")
        return report, []
    columns = _columns(values, names, known, objective.is_error)
    report = _with_bounds(report, stable, columns)
    if node_target is not None:
        return report, columns
    try:
        twins = twins_by_fold(stable.classes(), assign_folds(objective, codes, folds, seed))
        report = replace(report, twins=twins)
    except InputError as error:
        note(f"twins across folds are skipped: {error}")
    report = _with_conflicts(report, stable, columns, time_limit)
    among_all = (
        replace(c, graphs=tuple(positions[[*c.graphs]].tolist())) for c in report.conflicts
    )
    return replace(report, conflicts=tuple(among_all)), columns


def _unit(unit: str | None, node_target: str | None, links: LinksLike | None) -> str:
    """The one named, which the other options must agree with."""
    unit = unit or ("link" if links is not None else "graph" if node_target is None else "node")
    require_choice("unit", unit, ("graph", "node", "link"))
    if (unit == "node") != (node_target is not None):
        raise InputError("--unit node needs --node-target, which goes with no other unit")
    if links is not None and unit != "link":
        raise InputError("--links goes only with --unit link")
    return unit


def _describe(graphs: Graphs, stable: Refinement, features: str, rounds: int) -> Inspection:
    heads = np.repeat(np.arange(graphs.num_nodes, dtype=np.int32), graphs.degrees)
    has_arc = graphs.degrees > 0
    if graphs.directed:
        has_arc[graphs.indices] = True
    arcs, loops = len(graphs.indices), int(np.count_nonzero(graphs.indices == heads))
    return Inspection(
        name=graphs.name,
        left_out=tuple(name for name in graphs.left_out if name != f"node {features}"),
        graphs=len(graphs),
        nodes=graphs.num_nodes,
        edges=arcs if graphs.directed else (arcs + loops) // 2,
        directed=graphs.directed,
        fewest_nodes=int(graphs.sizes.min()),
        most_nodes=int(graphs.sizes.max()),
        isolated_nodes=int(np.count_nonzero(~has_arc)),
        self_loops=loops,
        node_labels=0 if graphs.node_labels is None else len(np.unique(graphs.node_labels)),
        edge_labels=0 if graphs.edge_labels is None else len(np.unique(graphs.edge_labels)),
        features=features,
        rounds=rounds,
        colors=tuple(stable.num_colors(depth) for depth in range(rounds + 1)),
        graph_classes=tuple(int(stable.classes(depth).max()) + 1 for depth in range(rounds + 1)),
        stable_graph_classes=int(stable.classes().max()) + 1,
        stable_round=stable.rounds,
        useful_depth=useful_depth(stable),
    )


def _columns(
    values: NDArray[Any], names: tuple[str, ...], known: NDArray[np.bool_], is_continuous: bool
) -> list[TargetColumn]:
    if values.ndim == 1:
        return [TargetColumn(names[0] if names else "", values, known, is_continuous)]
    names = names or tuple(f"target {column}" for column in range(values.shape[1]))
    return [
        TargetColumn(name, column, ~np.isnan(column), is_continuous)
        for name, column in zip(names, values.T, strict=True)
    ]


def _with_bounds(report: Inspection, stable: Refinement, columns: list[TargetColumn]) -> Inspection:
    of_nodes, bounds = report.unit == "node", list[Ceiling | Floor]()
    for rule in RULES:
        bounds += bounds_by_depth(stable.graphs, rule, report.rounds, columns, of_nodes)
    tied = stable.colors().astype(np.int64) if of_nodes else stable.classes()
    return replace(
        report,
        targets=tuple(_summary(column, tied) for column in columns),
        ceilings=tuple(each for each in bounds if isinstance(each, Ceiling)),
        floors=tuple(each for each in bounds if isinstance(each, Floor)),
    )


def _summary(column: TargetColumn, tied: Groups) -> Target:
    sizes = [] if column.is_continuous else np.bincount(column.codes[column.known]).tolist()
    return Target(
        name=column.name,
        examples=int(column.known.sum()),
        class_sizes=tuple(zip(column.classes, sizes, strict=True)),
        constant=column.best(np.zeros_like(tied)),
        stable=column.best(tied),
    )


def _with_conflicts(
    report: Inspection, stable: Refinement, columns: list[TargetColumn], time_limit: float
) -> Inspection:
    graphs, tied = stable.graphs, stable.classes()
    originals = find_originals(graphs, tied, columns, time_limit)
    copies = joined(tied, originals - UNDECIDED)
    conflicts, targets = [], []
    for target, column in zip(report.targets, columns, strict=True):
        conflicts += (own := find_conflicts(graphs, tied, column, originals))
        is_decided = all(conflict.copy_of for conflict in own)
        targets.append(replace(target, any_model=column.best(copies)) if is_decided else target)
    levels = tuple(climb(graphs, tied, columns, originals, time_limit))
    return replace(
        report,
        targets=tuple(targets),
        conflicts=tuple(conflicts),
        hierarchy=levels,
        weakest_tests=weakest_at_the_top(levels),
    )
