"""One model's way through a protocol, summed up as a row of the table, and set beside others."""

import itertools
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from gnn.data.splits import grouped_folds
from gnn.learners.isolation import isolated
from gnn.learners.learner import Member
from gnn.objectives.objective import Reals
from gnn.training.familiarity import Seen
from gnn.training.prediction import Predictor, by_model, workspace_for
from gnn.training.protocols import Design, Fit, Outcome, Protocol
from gnn.training.results import Curves, ModelResult, Tested
from gnn.training.runner import Runner
from gnn.training.search import Search
from gnn.training.significance import (
    Difference,
    jackknife_variance,
    paired_difference,
    seeded_difference,
)
from wl.inputs import Ints

_BLOCKS = 20  # into which the jackknife cuts the test examples


def evaluate(search: Search, protocol: Protocol, design: Design, runner: Runner) -> ModelResult:
    workspace, learner = design.workspace, search.learner
    outcome = protocol.run(search, design, runner)
    fits = outcome.fits
    searched = [record for fold in outcome.searched for record in fold]
    spent = dict.fromkeys(searched + [fit.record for fit in fits])
    epochs = [choice.epoch for choice in outcome.choices if choice.epoch is not None]
    bounds = [fit.record.ceiling for fit in fits if fit.record.ceiling is not None]
    scores = _by_slot([fit.slot for fit in fits], [fit.score for fit in fits])
    mean, std = statistics.fmean(scores), statistics.pstdev(scores)
    if design.weights is not None and np.ptp(design.weights):
        mean = statistics.fmean(scores, design.weights.tolist())
        std = float(np.sqrt(np.cov(scores, aweights=design.weights, ddof=0)))
    predictor = Predictor(
        model=learner.model,
        encoding=workspace.encoding,
        classes=workspace.objective.classes,
        objective=workspace.objective,
        unit=workspace.examples.unit,
        target_names=workspace.graphs.target_names,
        members=tuple(Member(fit.choice.settings, fit.record.weights) for fit in fits),
        training_graphs=learner.remembered(workspace),
        read_with=workspace.graphs.read_with,
        seen=Seen.of(workspace, np.concatenate([fit.split.training for fit in fits])),
        early_format=workspace.early_format,
    )
    return ModelResult(
        model=search.name,
        metric=workspace.objective.metric,
        mean=mean,
        std=std,
        folds=tuple(scores),
        validation=outcome.validation,
        epoch=statistics.median_low(epochs) if epochs else None,
        settings=statistics.mode(choice.settings for choice in outcome.choices),
        choices=tuple(outcome.choices[: len(scores)]),
        grid=search.grid,
        seed=workspace.seed,
        train_score=statistics.fmean(fit.training_score for fit in fits),
        train_bound=statistics.fmean(bounds) if bounds else None,
        engine=", ".join(sorted({record.engine for record in spent})),
        core_seconds=sum(record.seconds for record in spent),
        capped_fits=int(sum(np.sum(record.curves.get("capped", 0)) for record in searched)),
        curves=_curves(protocol, search, outcome) if learner.iterative else None,
        predictor=predictor,
        tested=tuple(_tested(predictor, fits, design)) if protocol.tests_its_predictors else (),
    )


def differences(
    results: Sequence[ModelResult], best: ModelResult, design: Design, copies: Ints | None
) -> dict[str, Difference]:
    """Each other model less the `best`, where chance can be measured."""
    if len(results) < 2:
        return {}
    blocks, found = _blocks(best, design, copies), {}
    left_out = _left_out(best, blocks, design)
    for result in (each for each in results if each is not best):
        sampling = jackknife_variance(_left_out(result, blocks, design) - left_out)
        if design.folded:
            found[result.model] = paired_difference(
                result.folds, best.folds, design.weights, sampling, len(results)
            )
        # One seed does not show how much seeds differ. A kernel has no seed.
        elif all(len(x.folds) > 1 or (not x.curves and len(left_out) > 1) for x in (result, best)):
            found[result.model] = seeded_difference(
                result.folds, best.folds, sampling, len(left_out), len(results)
            )
    return found


def _blocks(result: ModelResult, design: Design, copies: Ints | None) -> Ints:
    """A block for each tested example, and -1 for the others. A group lies in one block."""
    blocks = np.full(len(design.assignment), -1)
    if result.tested:
        tested = np.unique(np.concatenate([each.examples for each in result.tested]))
        groups = copies if design.groups is None else design.groups
        together = tested if groups is None else groups[tested]
        blocks[tested] = grouped_folds(0 * tested, together, _BLOCKS, design.workspace.seed)
    return blocks


def _left_out(result: ModelResult, blocks: Ints, design: Design) -> Reals:
    """The reported mean without each block. A fit whose score needs the block keeps its score."""
    objective, codes, means = design.workspace.objective, design.workspace.codes, []
    slots = [each.slot for each in result.tested]
    for block in range(blocks.max() + 1):
        scores = []
        for each in result.tested:
            kept, due = blocks[each.examples] != block, codes[each.examples]
            score = objective.score_or_none(each.estimates[kept], due[kept])
            scores.append(objective.score(each.estimates, due) if score is None else score)
        means.append(np.average(_by_slot(slots, scores), weights=design.weights))
    return np.array(means)


def _by_slot(slots: Sequence[int], scores: Sequence[float]) -> list[float]:
    return [
        statistics.fmean(itertools.compress(scores, (own == slot for own in slots)))
        for slot in range(max(slots) + 1)
    ]


def _tested(predictor: Predictor, fits: Sequence[Fit], design: Design) -> Iterator[Tested]:
    """What the stored models say of the examples on which they were scored."""
    graphs, nodes = design.workspace.graphs, design.workspace.examples.positions
    pairs, by_node = zip(fits, predictor.members, strict=True), nodes is not None
    for _, group in itertools.groupby(pairs, lambda pair: pair[0].split):
        own, members = zip(*group, strict=True)
        examples, models = own[0].split.tested, replace(predictor, members=members)
        with isolated():
            found = by_model(models, workspace_for(models, graphs if by_node else graphs[examples]))
        rows = slice(None) if nodes is None else nodes[examples]
        for fit, estimates in zip(own, found, strict=True):
            yield Tested(fit.slot, examples, estimates[rows])


def _curves(protocol: Protocol, search: Search, outcome: Outcome) -> Curves:
    records = search.records_at(outcome.choices, outcome.searched)
    scored, training, loss = (
        np.stack([record.curves[name] for record in records])
        for name in ("scored", "training", "loss")
    )
    return Curves(scored, training if protocol.options else scored, loss)
