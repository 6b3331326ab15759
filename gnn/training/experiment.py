"""`cross_validate`: from graphs and options to a report."""

import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

import joblib
import numpy as np
from numpy.typing import ArrayLike, NDArray

from gnn.engines.choice import ENGINES, usable_device
from gnn.features import Encoding, default_features
from gnn.models import MODELS
from gnn.runs.folder import RunFolder
from gnn.runs.manifest import checksum, start_or_resume
from gnn.training import protocols, svm
from gnn.training.folds import assign_folds, checked_folds
from gnn.training.networks import Model
from gnn.training.results import CrossValidation
from gnn.training.runner import Progress, Runner
from gnn.training.searches import KernelSearch, NetworkSearch, Search
from gnn.training.settings import (
    MAX_SEED,
    PAPER_DEFAULTS,
    Settings,
    grid_axes,
    kernel_grid,
    network_grid,
    whole_number,
)
from gnn.training.targets import number_classes
from gnn.training.workers import ProcessPool, ThisProcess, Workers
from gnn.training.workspace import Workspace
from wl.conversion import GraphsLike, as_graphs
from wl.errors import InputError, note, require_choice


def cross_validate(
    graphs: GraphsLike,
    model: Model | Sequence[Model] = "gin-0",
    *,
    targets: ArrayLike | None = None,
    node_attr: str | None = None,
    features: str | None = None,
    protocol: str = "paper",
    folds: int | ArrayLike = 10,
    seed: int = 0,
    epochs: int = Settings.epochs,
    steps_per_epoch: int = Settings.steps_per_epoch,
    hidden: int | Sequence[int] | None = None,
    rounds: int | Sequence[int] | None = None,
    readout: str | Sequence[str] | None = None,
    batch_size: int | Sequence[int] = Settings.batch_size,
    dropout: float | Sequence[float] = Settings.dropout,
    learning_rate: float | Sequence[float] = Settings.learning_rate,
    engine: str = "auto",
    device: str = "cpu",
    jobs: int = 1,
    scheduler: str | None = None,
    out: str | os.PathLike[str] | None = None,
    checkpoint_seconds: float = 5.0,
    progress: Progress | None = None,
) -> CrossValidation:
    """Train and score one model or several on the same stratified folds.

    `protocol` is `paper` (optimistic: it chooses on the folds that it reports), `held-out`, or
    `whole-set` (no folds: it trains and scores on everything). Options given as lists form a
    search grid. Those left at None take the paper's values for its nine sets, by `graphs.name`.
    `folds` is a count, or each graph's fold. With `out`, the same call resumes; the numbers do not
    depend on that, nor on `jobs` or `scheduler`. `progress(done, total)` counts tasks.

    >>> import networkx as nx
    >>> graphs = [make(n) for make in (nx.cycle_graph, nx.star_graph) for n in range(4, 10)]
    >>> report = cross_validate(graphs, "wl-kernel", targets=[0] * 6 + [1] * 6, folds=3)
    >>> report["wl-kernel"].mean
    1.0
    """
    require_choice("protocol", protocol, protocols.PROTOCOLS)
    require_choice("engine", engine, ENGINES)
    seed = whole_number("seed", seed, 0, MAX_SEED)
    data = as_graphs(graphs, node_attr=node_attr)
    answers = data.targets if targets is None else np.asarray(targets)
    values, classes = number_classes(answers)
    if len(classes) != len(data):
        raise InputError(f"there are {len(data)} graphs but {len(classes)} targets")
    defaults = PAPER_DEFAULTS.get(data.name, {})
    encoding = Encoding.fit(data, features or defaults.get("features") or default_features(data))
    if data.edge_labels is not None:
        note("training leaves the edge labels unused")
    axes = grid_axes(
        {
            "hidden": defaults.get("hidden") if hidden is None else hidden,
            "rounds": rounds,
            "readout": defaults.get("readout") if readout is None else readout,
            "batch_size": batch_size,
            "dropout": dropout,
            "learning_rate": learning_rate,
            "epochs": [epochs],
            "steps_per_epoch": [steps_per_epoch],
        }
    )
    workspace = Workspace(data, encoding, classes, seed, engine, device)
    searches = _searches(model, axes, protocol, workspace)
    design = protocols.Design(_assignment(protocol, folds, values, classes, seed), classes, seed)
    folder = None if out is None else RunFolder(Path(out))
    planned = sum(protocols.tasks_per_fold(protocol, search) for search in searches)
    planned *= int(design.assignment.max()) + 1

    with ExitStack() as stack:
        workers = stack.enter_context(closing(_workers(workspace, jobs, scheduler, planned)))
        if folder:
            stack.enter_context(folder.locked())
            run = _description(workspace, values, protocol, design, searches)
            start_or_resume(folder, run, data.name)
            folder.write_json("folds.json", {"fold_of_graph": design.assignment.tolist()})
        runner = Runner(workers, folder, checkpoint_seconds, planned, progress)
        outcomes = [protocols.PROTOCOLS[protocol](search, design, runner) for search in searches]
        report = CrossValidation(
            data=data.name,
            protocol=protocol,
            features=encoding.kind,
            seed=seed,
            classes=tuple(values.tolist()),
            assignment=design.assignment,
            results=tuple(
                protocols.summarise(protocol, search, outcome, seed)
                for search, outcome in zip(searches, outcomes, strict=True)
            ),
        )
    return report


def _searches(
    given: Model | Sequence[Model],
    axes: Mapping[str, tuple[Any, ...]],
    protocol: str,
    workspace: Workspace,
) -> list[Search]:
    models = [given] if isinstance(given, str) or not isinstance(given, Sequence) else given
    searches: list[Search] = []
    for position, model in enumerate(dict.fromkeys(models)):
        require_choice("model", model, [*MODELS, svm.KERNEL])
        if model == svm.KERNEL:
            _check_kernel_applies(workspace)
            searches.append(KernelSearch(position, kernel_grid(axes)))
            continue
        grid = network_grid(axes)
        if protocol == "whole-set" and len(grid) > 1:
            raise InputError("whole-set has no validation graphs to search a grid on")
        searches.append(NetworkSearch(model, position, model, grid))
    if not searches:
        raise InputError("the list of models is empty")
    return searches


def _check_kernel_applies(workspace: Workspace) -> None:
    if workspace.encoding.kind == "attributes":
        raise InputError(f"{svm.KERNEL} counts discrete labels, so it cannot use attributes")
    if len(workspace.graphs) > svm.MAX_GRAPHS:
        raise InputError(
            f"{svm.KERNEL} takes at most {svm.MAX_GRAPHS:,} graphs, not {len(workspace.graphs):,}"
        )


def _assignment(
    protocol: str,
    folds: int | ArrayLike,
    values: NDArray[Any],
    classes: NDArray[np.int64],
    seed: int,
) -> NDArray[np.int64]:
    if protocol == "whole-set":
        return np.zeros_like(classes)
    if isinstance(folds, int | np.integer):
        return assign_folds(values[classes], int(folds), seed)
    return checked_folds(folds, classes)


def _workers(workspace: Workspace, jobs: int, scheduler: str | None, tasks: int) -> Workers:
    jobs = joblib.cpu_count() if jobs == -1 else whole_number("jobs", jobs, 1, 1024)
    if scheduler is None:
        usable_device(workspace.device)
        processes = min(jobs, tasks)
        return ThisProcess(workspace) if processes == 1 else ProcessPool(workspace, processes)
    if jobs > 1:
        raise InputError("give either jobs or a scheduler; a cluster has its own workers")
    try:
        from gnn.training.cluster import Cluster
    except ModuleNotFoundError as error:
        raise InputError("a scheduler needs Dask: pip install 'expressivity[cluster]'") from error
    return Cluster(workspace, scheduler)


def _description(
    workspace: Workspace,
    values: NDArray[Any],
    protocol: str,
    design: protocols.Design,
    searches: Sequence[Search],
) -> dict[str, Any]:
    """All that the numbers depend on, in the order in which a difference is best reported."""
    graphs, encoded = workspace.graphs, workspace.encoded
    structure = (graphs.node_offsets, graphs.indptr, graphs.indices)
    return {
        "protocol": protocol,
        "seed": workspace.seed,
        "folds": int(design.assignment.max()) + 1,
        "features": workspace.encoding.kind,
        "data_checksum": checksum(*structure, encoded.columns, encoded.attributes, design.classes),
        "fold_checksum": checksum(design.assignment),
        "classes": values.tolist(),
        "encoding": asdict(workspace.encoding),
        "engine": workspace.engine,
        "device": workspace.device,
        "models": [search.name for search in searches],
        "grids": {search.name: _axes(search) for search in searches},
    }


def _axes(search: Search) -> dict[str, list[Any]]:
    points = [asdict(point) for point in search.grid]
    return {name: list(dict.fromkeys(point[name] for point in points)) for name in points[0]}
