"""Run a model over a data set: under its own weights in each type, and then under others."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree
from threadpoolctl import threadpool_limits

from expressivity.inspection.conflicts import UNDECIDED
from expressivity.inspection.hierarchy import levels_of, weakest_at_the_top
from expressivity.inspection.link_tallies import Tally
from expressivity.inspection.model import advice, record
from expressivity.inspection.model.collisions import Collisions
from expressivity.inspection.model.record import Bound, ClosePair, Collision, Failure, Stage
from expressivity.inspection.record import Findings
from expressivity.inspection.targets import Groups, joined
from expressivity.inspection.task import Task
from expressivity.inspection.wording import SHOWN
from expressivity.probing.examples import Examples, Ints
from expressivity.probing.feeding import Fed
from expressivity.probing.narrowing import PRECISIONS, NoisyRows, Reals
from expressivity.probing.noise import Measurement, MeasurementError, measure
from expressivity.proving.proof import Prover
from expressivity.search.attack import attack
from expressivity.search.invariance import NotInvariant
from expressivity.search.trials import divide
from wl.errors import InputError

Progress = Callable[[float, float], None]

_FIXED_PASSES = 2 + 2 * len(PRECISIONS)  # in each type, as given and reordered
# Draws go on until so many in a row have split nothing, or they have used up their passes over the
# data. Small data gets so many nodes instead.
_PATIENCE, _LEAST_DRAWS, _DRAWN_PASSES, _DRAWN_NODES = 12, 2, 2, 250_000
_ATTACKS = 3
_PROVED_NODES = 500
_CLOSEST, _PROJECTED = 3, 6
_WITH_CASTS = "float64 with its casts"  # which the plain float64 run widens
_SEE_AUDIT = "so it has no classes; `expressivity audit` shows the smallest case"


def judge(
    subject: Fed, task: Task, report: Findings, time_limit: float, progress: Progress | None
) -> record.ModelFindings:
    """What `subject` loses on `task`, of which `report` is the inspection."""
    nodes, examples = task.stable.graphs.num_nodes, subject.examples
    budget = max(_DRAWN_PASSES * nodes, _DRAWN_NODES)
    if progress:
        total = _FIXED_PASSES * nodes + budget
        subject.progress = lambda: progress(min(subject.nodes_run[0], total), total)
    vectors, failed = subject.surviving_rows(examples)
    failures = tuple(
        Failure(graph=int(task.numbers[task.owners[x]]), id=task.name(x), reason=reason)
        for x, reason in failed.items()
    )
    if len(failures) == len(examples):
        raise InputError(f"the model ran on no {report.unit}: {failures[0].reason}")
    if failures:
        rest = np.delete(np.arange(len(examples)), [*failed])
        task, examples = task[rest], examples[rest]

    dtype = str(subject.builder.dtype).removeprefix("torch.")
    dtype = _WITH_CASTS if dtype == "float64" and subject.network.precision.met_float32 else dtype
    measured = measure(lambda x: vectors if x is examples else subject.rows(x), examples, 1)
    by_type, stages, closest = _under_own_weights(subject, examples, measured, task, dtype)
    weights, running = by_type["float64"], by_type.get(dtype, by_type["float64"])
    collisions = Collisions(task, time_limit)
    try:
        with threadpool_limits(1):  # the calls are so small that more threads only wait
            classes, draws = _under_draws(subject, examples, weights, budget)
            for attacks_left in range(_ATTACKS, -1, -1):
                found = collisions.under(
                    *((running, weights) if subject.is_trained else (classes, classes)), classes
                )
                unproved = _prove(subject, examples, found)
                if not (attacks_left and unproved and attack(subject, Examples.join(unproved))):
                    break
                classes, draws = joined(classes, _attacked(subject, examples, classes)), draws + 1
    except NotInvariant as fault:
        raise InputError(
            f"under some weights the model's output depends on the {fault.cause}, {_SEE_AUDIT}"
        ) from None

    architecture, given = _stage(task, "architecture", classes), subject.examples.graphs
    findings = record.ModelFindings(
        name=subject.name,
        weights="given" if subject.is_trained else "initial",
        dtype=dtype,
        examples=len(examples),
        classes=int(classes.max()) + 1,
        draws=draws,
        bounds=(),
        collisions=tuple(collision for collision, _ in found),
        precision={each.name: each.classes for each in stages if each.name in PRECISIONS},
        best_test=_best_test(task, report, bool(failures), time_limit),
        reference=_stage(task, "1-wl", task.tied),
        architecture=architecture,
        by_type=stages,
        closest=closest,
        failures=failures,
        advice=advice.for_architecture(task, classes, given) if architecture.lost else (),
        data=task.stable.graphs,
    )
    return replace(findings, bounds=findings.judged.bounds)


def _stage(task: Task, name: str, groups: Groups) -> Stage:
    bounds, count = [], int(groups.max()) + 1
    for x in task.columns:
        bound = Bound(**vars(x.best(groups)), target=x.name, examples=int(x.known.sum()))
        if task.at is not None and task.at.shape[1] == len(x.classes) == 2:
            bound = replace(bound, roc_auc=Tally.of_listed(task.at, x.codes > 0, groups).roc_auc)
        bounds.append(bound)
    lost = int(joined(groups, task.tied).max()) + 1 - count
    return Stage(name=name, classes=count, bounds=tuple(bounds), lost=lost)


def _under_own_weights(
    subject: Fed, examples: Examples, measured: Measurement, task: Task, dtype: str
) -> tuple[dict[str, Groups], tuple[Stage, ...], tuple[ClosePair, ...]]:
    """The classes in each type that it runs in, a stage for every type, and the closest pairs."""
    if not measured.invariant:
        raise InputError(
            f"the model's output for {task.name(int(measured.changes.argmax()))} moves by "
            f"{measured.noise:.2g} when nodes, edges and graphs are reordered, {_SEE_AUDIT}"
        )
    by_type = {"float64": (wide := NoisyRows.wide(measured).classes())}
    stages = [_stage(task, "float64", wide)]
    # One example stands for its class, so that rounding cannot pass for a split.
    firsts = np.unique(wide, return_index=True)[1]
    pairs, columns, gaps = _closest(measured.vectors[firsts])
    distinct, noises = examples[firsts], [dict.fromkeys(PRECISIONS) for _ in pairs]
    for name in [_WITH_CASTS] * (dtype == _WITH_CASTS) + [*PRECISIONS]:
        try:
            rows = NoisyRows.narrow(subject, distinct, name.split()[0])
        except InputError as error:
            stages.append(
                Stage(name=name, classes=None, error=getattr(error, "reason", f"{error}"))
            )
            continue
        by_type[name] = rows.classes()[wide]
        overflows = int(rows.overflows[wide].sum())
        stages.append(replace(_stage(task, name, by_type[name]), overflows=overflows))
        for noise, pair, column in zip(noises, pairs, columns, strict=True):
            if name in noise and not rows.overflows[pair].any():
                noise[name] = float(rows.noise[pair, column].max())
        del rows
    closest = (
        ClosePair(ids=(task.name(a), task.name(b)), gap=float(gap), noise=noise)
        for (a, b), gap, noise in zip(np.sort(firsts[pairs]), gaps, noises, strict=True)
    )
    return by_type, tuple(stages), tuple(closest)


def _closest(vectors: Reals) -> tuple[Ints, Ints, Reals]:
    """A few pairs [P, 2] with the least gaps found, for their size; those entries; the gaps.

    Each row is compared only with its nearest in a projection to a few dimensions.
    """
    points = vectors @ np.random.default_rng(0).normal(size=(vectors.shape[1], _PROJECTED))
    distances, near = KDTree(points).query(points, k=2)
    sizes = np.abs(vectors).max(axis=1) + np.finfo(float).tiny
    likely = np.argsort(distances[:, 1] / sizes)[: 1000 * (len(vectors) > 1)]
    pairs = np.unique(np.sort(near[likely]), axis=0).reshape(-1, 2)
    gaps = np.abs(vectors[pairs[:, 0]] - vectors[pairs[:, 1]])
    least = np.argsort(gaps.max(axis=1) / sizes[pairs].max(axis=1))[:_CLOSEST]
    return pairs[least], gaps[least].argmax(axis=1), gaps[least].max(axis=1)


def _under_draws(
    subject: Fed, examples: Examples, classes: Groups, budget: int
) -> tuple[Groups, int]:
    """The `classes`, divided by other weights; and how many draws of those counted."""
    end, draws, fruitless = subject.nodes_run[0] + budget, 0, 0
    for number in range(0 if subject.given_weights else 8 * _PATIENCE):
        is_spent = subject.nodes_run[0] >= end and draws >= _LEAST_DRAWS
        if is_spent or fruitless == _PATIENCE or classes.max() + 1 == len(classes):
            break
        before = classes.max()
        with suppress(MeasurementError):  # these weights overflow, or magnify rounding
            classes, draws = divide(subject, examples, classes, 1, number), draws + 1
        fruitless = 0 if classes.max() > before else fruitless + 1
    return classes, draws


def _prove(subject: Fed, examples: Examples, found: list[tuple[Collision, Ints]]) -> list[Examples]:
    """Put proofs into the costliest collisions of the architecture. Returns the unproved pairs."""
    places = [place for place, (each, _) in enumerate(found) if each.cause == "architecture"]
    unproved = []
    for place in places[:SHOWN]:
        collision, members = found[place]
        if (pair := examples[members[:2]]).sizes.max() <= _PROVED_NODES:
            proof = Prover.of(subject).prove(pair)
            found[place] = replace(collision, proved=proof.proved, proof=str(proof)), members
            if proof.proved:
                continue
        unproved.append(pair)
    return unproved


def _attacked(subject: Fed, examples: Examples, classes: Groups) -> Groups:
    """[R]: what the weights that an attack has just found split among the tied examples."""
    parts, tied = np.zeros_like(classes), np.bincount(classes)[classes] > 1
    with suppress(MeasurementError):
        parts[tied] = subject.measure(examples[tied], 2).classes()
    return parts


def _best_test(task: Task, report: Findings, is_part: bool, time_limit: float) -> Stage | None:
    """The weakest of the tests that do best, on the examples that the model ran on."""
    if (links := report.links) and not (is_part or links.positive_edges or links.negative_edges):
        best = max(report.link_ceilings[report.rounds + 1 :], key=lambda each: each.roc_auc)
        bound = Bound(target=task.columns[0].name, examples=len(task.owners), roc_auc=best.roc_auc)
        return Stage(name=best.test, classes=None, bounds=(bound,))
    if not (report.hierarchy and task.columns):
        return None
    levels = report.hierarchy
    if is_part:
        levels = tuple(levels_of(task, np.full(len(task.owners), UNDECIDED), time_limit))
    name, sizes = weakest_at_the_top(levels)[0], {x.name: int(x.known.sum()) for x in task.columns}
    bounds = (
        Bound(correct=x.correct, rmse=x.rmse, mae=x.mae, target=x.target, examples=sizes[x.target])
        for x in levels
        if x.test == name
    )
    return Stage(name=name, classes=None, bounds=tuple(bounds))
