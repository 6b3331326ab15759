"""`cross_validate`: from graphs and options to a report."""

import os
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gnn.data.defaults import defaults_for
from gnn.learners.learner import Learner
from gnn.learners.registry import LEARNERS, learner_for
from gnn.models.calling import UsersCollate
from gnn.models.factories import Factory
from gnn.models.transforms import Transform
from gnn.training import tables
from gnn.training.design import Options, copies_of, description, design_for, protocol_for
from gnn.training.evaluation import differences, evaluate
from gnn.training.folders.behaviour import require_same_start
from gnn.training.folders.folder import RunFolder, locked, write_if_changed, write_json
from gnn.training.folders.manifest import StoredRun, run_id, start_or_resume
from gnn.training.folders.predictors import save_predictor
from gnn.training.preparation import Labelled, encoding_for
from gnn.training.protocols import Design, Protocol
from gnn.training.results import CrossValidation, best_of
from gnn.training.runner import Progress, Runner
from gnn.training.search import Search, plan_searches, refuse_unused
from gnn.training.workers import workers_for
from wl.conversion import EdgeAttr, GraphsLike, as_graphs
from wl.errors import InputError
from wl.features import Encoding
from wl.formats import as_csv
from wl.inputs import Ints

Models = str | Factory | Sequence[str | Factory]


def cross_validate(
    graphs: GraphsLike,
    model: Models | None = None,
    *,
    targets: ArrayLike | None = None,
    node_target: str | ArrayLike | None = None,
    metric: str | None = None,
    node_attr: str | None = None,
    edge_attr: EdgeAttr = None,
    features: str | None = None,
    transform: Transform | str | None = None,
    collate: UsersCollate | str | None = None,
    protocol: str | Protocol | None = None,
    folds: int | ArrayLike | None = None,
    group: str | ArrayLike | None = None,
    split: str | Sequence[Any] | None = None,
    repeats: int | None = None,
    seed: int | None = None,
    epochs: int | None = None,
    steps_per_epoch: int | None = None,
    hidden: int | Sequence[int] | None = None,
    rounds: int | Sequence[int] | None = None,
    readout: str | Sequence[str] | None = None,
    batch_size: int | Sequence[int] | None = None,
    dropout: float | Sequence[float] | None = None,
    learning_rate: float | Sequence[float] | None = None,
    engine: str | None = None,
    device: str | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    out: str | os.PathLike[str] | None = None,
    checkpoint_seconds: float = 5.0,
    progress: Progress | None = None,
) -> CrossValidation:
    """Train and score one model or several on the same folds, or on one fixed split.

    An option left at None is that of the run in `out`, if there is one, and otherwise follows the
    data. Settings given as lists form a search grid.

    Args:
        graphs: The data. Graphs with no target are skipped.
        model: A name, `file.py:factory`, a factory, or a list of these.
        targets: A target for each graph, in place of the graphs' own.
        node_target: A column's name, or a value for each node. The nodes are then the examples.
        metric: `accuracy`, `roc-auc`, `rmse` or `mae`; by default the targets decide.
        node_attr, edge_attr: The attributes that label nodes and edges.
        features: A node's input: `label`, `degree`, `constant` or `attributes`.
        transform: A PyG transform or `file.py:name`, applied to each graph as part of every model.
        collate: Your function from a list of PyG `Data` to what your model's `forward` takes.
        protocol: `held-out` (the default), `paper` or `whole-set`.
        folds: A count, or each example's fold.
        group: `duplicates`, `scaffold`, `none`, a column's name, or a value for each graph.
        split: `scaffold`, a column's name, a word for each example, or three lists of positions.
        repeats: From how many seeds each fold, or the split, is trained.
        seed: Decides the folds, the weights and the minibatches.
        epochs, steps_per_epoch, batch_size, learning_rate: The schedule of Adam.
        hidden, rounds, readout, dropout: The shape of a built-in network, as in `build`.
        engine: `auto`, `compiled`, `torch` or `per-node`.
        device: A torch device.
        jobs, scheduler: The local worker processes (-1 for one a core), or a Dask address.
        out: A folder that keeps the run. The numbers do not depend on it, nor on `jobs`.
        checkpoint_seconds: The time between checkpoints.
        progress: Called as `progress(done, total)`, in tasks.

    Returns:
        A result for each model, with its predictor.

    >>> import networkx as nx
    >>> graphs = [make(n) for make in (nx.cycle_graph, nx.star_graph) for n in range(4, 10)]
    >>> report = cross_validate(graphs, "wl-kernel", targets=[0] * 6 + [1] * 6, folds=3)
    >>> report["wl-kernel"].mean
    1.0
    """
    given = {name: value for name, value in locals().items() if value is not None}
    if not checkpoint_seconds >= 0:
        raise InputError(f"checkpoint seconds must be 0 or more, not {checkpoint_seconds}")
    stored = StoredRun.begun_in(out)
    procedure = protocol_for(given, stored)
    try:
        labelled, design, searches = _prepared(given, procedure, stored)
    except InputError as error:
        if stored is None:
            raise
        raise InputError(
            f"{error} (the options not given are those of the run in {out})"
        ) from error
    data, workspace = labelled.graphs, design.workspace
    if not procedure.as_published:
        refuse_unused(given, searches, labelled.examples.unit)
    if procedure.validation is None and any(search.tasks_per_fold > 1 for search in searches):
        raise InputError(f"{procedure.name} has no validation graphs to search a grid on")
    splits, described = procedure.splits(design), description(searches, procedure, design)
    tasks = len(splits) * sum(procedure.tasks_per_split(search, design) for search in searches)

    with ExitStack() as stack:
        workers = stack.enter_context(closing(workers_for(workspace, jobs, scheduler, tasks)))
        folder = None
        if out is not None:
            stack.enter_context(locked(Path(out)))
            folder = _folder(Path(out), described, given, labelled, design)
            for search in searches:
                require_same_start(folder, search, workspace)
        runner = Runner(workers, folder, checkpoint_seconds, tasks, progress)
        results = []
        for position, search in enumerate(searches):
            results.append(evaluate(search, procedure, design, runner))
            if folder:
                save_predictor(folder, position, search.name, results[-1].predictor, workspace)
        copies, tests = copies_of(labelled, procedure, design), procedure.tests_its_predictors
        report = CrossValidation(
            data=data.name,
            run=folder.run if folder else run_id(described),
            procedure=procedure,
            group=design.group,
            features=workspace.encoding.kind,
            seed=workspace.seed,
            classes=workspace.objective.classes,
            assignment=design.assignment,
            test_copies=None if copies is None else _test_copies(copies, design),
            results=tuple(results),
            differences=differences(results, best_of(results), design, copies),
            test_predictions=tables.tested(results, labelled, design.folded) if tests else [],
        )
        if folder:
            if tests:
                content = as_csv(report.test_predictions).encode(errors="replace")
                write_if_changed(folder.path / "test-predictions.csv", content)
            write_json(folder.path / "results.json", report.as_dict())
    return report


def _prepared(
    given: Options, protocol: Protocol, stored: StoredRun | None
) -> tuple[Labelled, Design, list[Search]]:
    labelled = _labelled(given, stored)
    defaults = defaults_for(labelled.graphs, labelled.examples.unit)
    learners = _learners(given, stored, defaults.get("model", "gin-0"))
    features = given.get("features", stored.run["features"] if stored else defaults["features"])
    if stored and features == stored.run["features"]:
        encoding = Encoding.from_dict(stored.run["encoding"])
    else:
        encoding = encoding_for(labelled.graphs, features, learners)
    design = design_for(labelled, encoding, protocol, given, stored)
    return labelled, design, plan_searches(learners, given, stored, defaults, design.workspace)


def _labelled(given: Options, stored: StoredRun | None) -> Labelled:
    options = {**(stored.options if stored else {}), **given}
    named = {name: options[name] for name in ("node_attr", "edge_attr") if name in options}
    data = as_graphs(given["graphs"], **named)
    data = data.with_targets(given["targets"]) if "targets" in given else data
    return Labelled.of(data, options.get("node_target"), bool(stored and stored.is_early))


def _learners(given: Options, stored: StoredRun | None, usual: str) -> list[Learner]:
    models = given.get("model", stored.run["models"] if stored else usual)
    listed = [models] if isinstance(models, str) or not isinstance(models, Sequence) else models
    if not listed:
        raise InputError("the list of models is empty")
    if "model" not in given and not set(listed) <= set(LEARNERS):
        named = " ".join(f"--model {name}" for name in listed)
        raise InputError(f"the run's own code runs only when you name it; add {named}")
    if "collate" in given and all(isinstance(each, str) and each in LEARNERS for each in listed):
        raise InputError("--collate serves your own model, and the run has none")
    helpers = given.get("transform"), given.get("collate")
    return list(dict.fromkeys(learner_for(each, *helpers) for each in listed))


def _folder(
    path: Path, run: dict[str, Any], given: Options, labelled: Labelled, design: Design
) -> RunFolder:
    data = labelled.graphs
    names = {x: given[x] for x in ("node_target", "split") if isinstance(given.get(x), str)}
    read_with = {x: value for x, value in data.read_with.items() if isinstance(value, str | int)}
    about = {"data": data.name, "target_names": data.target_names, "read_with": read_with}
    folder = start_or_resume(path, run, about | {"columns": names})
    division = {"run": folder.run, "fold_of_graph": design.assignment.tolist()}
    if design.groups is not None:
        division["group_of_graph"] = design.groups.tolist()
    write_json(path / "folds.json", division)
    return folder


def _test_copies(copies: Ints, design: Design) -> int:
    """How many test examples have a copy among those that their model trained on."""
    return sum(
        int(np.isin(copies[split.tested], copies[split.training]).sum()) for split in design.outer
    )
