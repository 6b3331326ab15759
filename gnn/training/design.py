"""The data of a run and its division, from what the caller gave and what the run had before."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from gnn.data.splits import fixed_split
from gnn.engines.choice import ENGINES
from gnn.learners.settings import MAX_SEED, whole_number
from gnn.learners.workspace import Workspace
from gnn.objectives.folds import assign_folds, require_trainable
from gnn.training.folders.manifest import StoredRun, checksum
from gnn.training.preparation import DUPLICATES, UNGROUPED, Labelled
from gnn.training.protocols import PROTOCOLS, Design, Protocol
from gnn.training.search import Search
from wl.errors import InputError, require_choice
from wl.features import Encoding
from wl.inputs import Ints

Options = Mapping[str, Any]  # keywords of `cross_validate`, none of them None


def protocol_for(given: Options, stored: StoredRun | None) -> Protocol:
    """The protocol, if it has a use for each way of dividing the examples that is `given`."""
    had = stored.run["protocol"] if stored else "held-out"
    fixed = "split" in given or (had == "split" and not given.keys() & {"folds", "group"})
    name = given.get("protocol", "split" if fixed else had)
    if isinstance(name, Protocol):
        protocol = name
    else:
        require_choice("protocol", name, PROTOCOLS)
        as_published = bool(stored and stored.run["as_published"])
        if fixed and (name == "held-out" or (name == "paper" and as_published)):
            name = "split"
        protocol = replace(PROTOCOLS[name], as_published=as_published)
    for option in ("split",) if protocol.as_published else ("split", "folds", "group"):
        if option in given and option not in protocol.options:
            other = "--split" if "split" in protocol.options else f"the {protocol.name} protocol"
            raise InputError(f"{other} takes no --{option}; leave one of them out")
    return protocol


def design_for(
    labelled: Labelled,
    encoding: Encoding,
    protocol: Protocol,
    given: Options,
    stored: StoredRun | None,
) -> Design:
    options: dict[str, Any] = {"seed": 0, "engine": "auto", "device": "cpu"}
    options |= {**(stored.options if stored else {}), **given}
    require_choice("engine", options["engine"], ENGINES)
    repeats, unit = options.get("repeats"), labelled.examples.unit
    assignment = groups = None
    if stored and stored.run["protocol"] == protocol.name:
        assignment, groups = stored.division(labelled.examples.positions, len(labelled.positions))
    if given.keys() & {"folds", "split", "group"}:
        assignment = None

    if (fixed := "split" in protocol.options) and assignment is None:
        if "split" not in options:
            raise InputError("the split protocol needs a split: scaffold, or a column's name")
        assignment = labelled.parts(options["split"], protocol.validation is not None)
    early = bool(stored and stored.is_early)
    used = np.flatnonzero(assignment >= 0) if fixed and assignment is not None else None
    workspace = replace(
        labelled.workspace(encoding, options.get("metric"), None if early else used),
        seed=whole_number("seed", options["seed"], 0, MAX_SEED),
        engine=options["engine"],
        device=options["device"],
        running_statistics=protocol.plain,
        early_format=early,
    )
    objective, codes = workspace.objective, workspace.codes

    usual = "group" in protocol.options and unit == "graph" and not protocol.plain
    group = options.get("group", DUPLICATES if usual else UNGROUPED)
    if groups is None or "group" in given:
        groups = labelled.groups(group, workspace)
    if protocol.folded and assignment is None:
        folds = labelled.per_example(options.get("folds"))
        assignment = assign_folds(objective, codes, folds, workspace.seed, unit, groups)
        if "group" in given and groups is not None and _are_parted(groups, assignment):
            raise InputError("the folds that are given part a group; give the folds or the groups")
    if assignment is None:
        assignment = np.zeros(len(codes), np.int64)
    if fixed:
        require_trainable(objective, codes, fixed_split(assignment), "the split")
    for part in np.unique(assignment[assignment >= 0]):  # one that cannot be scored is refused now
        scored = codes[assignment == part]
        objective.score(np.zeros((len(scored), objective.outputs)), scored)
    weighted = protocol.folded and (groups is not None or not protocol.plain)
    return Design(
        workspace=workspace,
        assignment=assignment,
        folded=protocol.folded,
        group=group if isinstance(group, str) else "given",
        groups=groups,
        weights=np.bincount(assignment) if weighted else None,
        repeats=None if repeats is None else whole_number("repeats", repeats, 1, 1000),
    )


def _are_parted(groups: Ints, assignment: Ints) -> bool:
    return len(np.unique(np.c_[groups, assignment], axis=0)) > len(np.unique(groups))


def copies_of(labelled: Labelled, protocol: Protocol, design: Design) -> Ints | None:
    """Numbers that are equal for copies of a graph, where a model is tested on unseen graphs."""
    if labelled.examples.unit != "graph" or not protocol.tests_its_predictors:
        return None
    known = design.group == DUPLICATES
    return design.groups if known else labelled.groups(DUPLICATES, design.workspace)


def description(searches: Sequence[Search], protocol: Protocol, design: Design) -> dict[str, Any]:
    """All that the numbers depend on, in the order in which a difference is best reported."""
    workspace = design.workspace
    graphs, objective = workspace.graphs, workspace.objective
    structure = (graphs.node_offsets, graphs.indptr, graphs.indices)
    inputs = [each for each in (workspace.encoded.nodes, workspace.encoded.arcs) if each]
    vectors = [array for each in inputs for array in (each.codes, each.table)]
    return {
        "protocol": protocol.name,
        "as_published": protocol.as_published,
        "metric": objective.metric,
        "unit": workspace.examples.unit,
        "seed": workspace.seed,
        "group": design.group,
        "folds": int(design.assignment.max()) + 1 if protocol.folded else 1,
        "repeats": design.repeats,
        "features": workspace.encoding.kind,
        "data_checksum": checksum(*structure, *vectors, workspace.codes),
        "fold_checksum": checksum(design.assignment, workspace.examples.positions, design.groups),
        "classes": objective.classes,
        "outputs": objective.outputs,
        "encoding": workspace.encoding.as_dict(),
        "engine": workspace.engine,
        "device": workspace.device,
        "models": [search.name for search in searches],
        "grids": {search.name: _grid_description(search, workspace) for search in searches},
    }


def _grid_description(search: Search, workspace: Workspace) -> dict[str, Any]:
    points = [asdict(point) for point in search.grid]
    axes = {name: list(dict.fromkeys(point[name] for point in points)) for name in points[0]}
    return {**axes, **search.learner.fingerprint(workspace)}
