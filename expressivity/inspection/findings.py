"""The fields of an inspection: sizes and colours, and what the targets of graphs or nodes allow."""

from dataclasses import replace
from typing import Any

import numpy as np

from expressivity.inspection.bounds import bounds_by_depth, useful_depth
from expressivity.inspection.conflicts import (
    UNDECIDED,
    find_conflicts,
    find_originals,
    twins_by_fold,
)
from expressivity.inspection.hierarchy import levels_of, weakest_at_the_top
from expressivity.inspection.record import Target
from expressivity.inspection.targets import Groups, TargetColumn, columns_of, joined
from expressivity.inspection.task import Task
from gnn.objectives.folds import assign_folds
from gnn.objectives.registry import objective_for
from wl.errors import InputError, note
from wl.features import is_molecules
from wl.formats.targets import node_targets
from wl.refinement import RULES, Refinement


def sizes_and_colours(stable: Refinement, features: str, rounds: int) -> dict[str, Any]:
    graphs, depths = stable.graphs, range(rounds + 1)
    heads = np.repeat(np.arange(graphs.num_nodes, dtype=np.int32), graphs.degrees)
    has_arc = graphs.degrees > 0
    if graphs.directed:
        has_arc[graphs.indices] = True
    arcs, loops = len(graphs.indices), int(np.count_nonzero(graphs.indices == heads))
    return {
        "name": graphs.name,
        "left_out": tuple(name for name in graphs.left_out if name != f"node {features}"),
        "graphs": len(graphs),
        "nodes": graphs.num_nodes,
        "edges": arcs if graphs.directed else (arcs + loops) // 2,
        "directed": graphs.directed,
        "fewest_nodes": int(graphs.sizes.min()),
        "most_nodes": int(graphs.sizes.max()),
        "isolated_nodes": int(np.count_nonzero(~has_arc)),
        "self_loops": loops,
        "node_labels": 0 if graphs.node_labels is None else len(np.unique(graphs.node_labels)),
        "edge_labels": 0 if graphs.edge_labels is None else len(np.unique(graphs.edge_labels)),
        "features": features,
        "rounds": rounds,
        "colors": tuple(map(stable.num_colors, depths)),
        "graph_classes": tuple(int(stable.classes(depth).max()) + 1 for depth in depths),
        "stable_graph_classes": int(stable.classes().max()) + 1,
        "stable_round": stable.rounds,
        "useful_depth": useful_depth(stable),
    }


def with_targets(
    task: Task,
    node_target: str | None,
    metric: str | None,
    rounds: int,
    folds: int,
    seed: int,
    time_limit: float,
) -> tuple[Task, dict[str, Any]]:
    """The task of predicting the graphs' targets, or a column of the nodes; and its fields."""
    graphs, values = task.stable.graphs, task.stable.graphs.targets
    if node_target is not None:
        values, known = node_targets(graphs, node_target)
        values, nodes = values[known], np.flatnonzero(known)[:, None]
    try:
        if values is None:
            raise InputError("the data has no classes or other targets")
        unit = "graph" if node_target is None else "node"
        objective, codes = objective_for(values, metric, unit, is_molecules(graphs))
    except InputError as error:
        if values is not None and (metric is not None or node_target is not None):
            raise
        note(f"ceilings, conflicts and twins are skipped: {error}")
        return task, {}
    names = graphs.target_names if node_target is None else (node_target,)
    columns = columns_of(values, names, objective.is_error)
    fields: dict[str, Any] = {}
    if node_target is not None:
        task = task.within(nodes, columns[0])
        fields["targets"] = (_summary(columns[0], task.tied),)
    else:
        task = replace(task, columns=columns)
        try:
            fields["twins"] = twins_by_fold(task.tied, assign_folds(objective, codes, folds, seed))
        except InputError as error:
            note(f"twins across folds are skipped: {error}")
        fields |= _conflicts(task, time_limit)
    bounds = (each for rule in RULES for each in bounds_by_depth(task, rule, rounds))
    return task, fields | {"floors" if objective.is_error else "ceilings": tuple(bounds)}


def _conflicts(task: Task, time_limit: float) -> dict[str, Any]:
    originals = find_originals(task, time_limit)
    copies, conflicts, targets = joined(task.tied, originals - UNDECIDED), [], []
    for column in task.columns:
        conflicts += (own := list(find_conflicts(task, column, originals)))
        is_decided = all(conflict.copy_of for conflict in own)
        targets.append(_summary(column, task.tied, copies if is_decided else None))
    levels = tuple(levels_of(task, originals, time_limit))
    return {
        "targets": tuple(targets),
        "conflicts": tuple(conflicts),
        "hierarchy": levels,
        "weakest_tests": weakest_at_the_top(levels),
    }


def _summary(column: TargetColumn, tied: Groups, copies: Groups | None = None) -> Target:
    sizes = [] if column.is_continuous else np.bincount(column.codes[column.known]).tolist()
    return Target(
        name=column.name,
        examples=int(column.known.sum()),
        class_sizes=tuple(zip(column.classes, sizes, strict=True)),
        constant=column.best(np.zeros_like(tied)),
        stable=column.best(tied),
        any_model=None if copies is None else column.best(copies),
    )
