"""How examples are divided, how settings and an epoch are chosen, and which models are scored."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from gnn.data.splits import Split, fixed_split, outer_splits
from gnn.learners.record import Record
from gnn.learners.workspace import Workspace
from gnn.objectives.folds import inner_split
from gnn.training.runner import ByFold, Runner
from gnn.training.search import Choice, Search, end_to_end
from wl.inputs import Ints


@dataclass(frozen=True, eq=False)
class Design:
    """What every model of a run shares."""

    workspace: Workspace
    assignment: Ints  # the fold that scores each example, or its part of a fixed split
    folded: bool  # whether it is the fold
    group: str
    groups: Ints | None  # examples with one number stay on one side of every split
    weights: Ints | None  # of the folds' scores, unless they count alike
    repeats: int | None

    @property
    def outer(self) -> list[Split]:
        return outer_splits(self.assignment) if self.folded else [fixed_split(self.assignment)]


@dataclass(frozen=True, eq=False)
class Fit:
    """A model that is scored, and then predicts."""

    choice: Choice
    record: Record
    split: Split
    slot: int  # the reported score that it adds to: its fold, or without folds its seed
    score: float

    @property
    def training_score(self) -> float:
        kept = 0 if self.split.test is None else self.choice.epoch or 0  # 0 is the last epoch
        return float(self.record.curves["training"][kept - 1])


@dataclass(frozen=True, eq=False)
class Outcome:
    fits: list[Fit]
    choices: list[Choice]  # one for each entry of `searched`
    searched: ByFold
    validation: float | None = None  # of a fixed split


@dataclass(frozen=True)
class Protocol(ABC):
    name: ClassVar[str]
    remark: ClassVar[str]  # what a reader should know of the {score}
    options: ClassVar[tuple[str, ...]] = ("folds", "group")  # by which it divides the examples
    validation: ClassVar[str | None] = "validation"  # the examples on which it chooses, if any
    optimistic: ClassVar[bool] = False  # whether it reports the scores by which it chose
    usual_repeats: ClassVar[int] = 1

    # As `reproduce` runs it, and as run folders of versions 1 and 2 did.
    as_published: bool = False

    @property
    def folded(self) -> bool:
        """Whether it reports a score for each fold, and not for each seed."""
        return "folds" in self.options

    @property
    def plain(self) -> bool:
        """Whether it has the authors' ungrouped folds and BatchNorm's running statistics."""
        return self.as_published

    @property
    def tests_its_predictors(self) -> bool:
        """Whether the models that predict gave the reported scores, on unseen examples."""
        return True

    @abstractmethod
    def splits(self, design: Design) -> list[Split]:
        """Those on which it searches."""

    @abstractmethod
    def run(self, search: Search, design: Design, runner: Runner) -> Outcome: ...

    def seeds(self, search: Search, design: Design) -> int:
        """How many times each reported fit is made."""
        return (design.repeats or self.usual_repeats) if search.learner.iterative else 1

    def tasks_per_split(self, search: Search, design: Design) -> int:
        return search.tasks_per_fold * self.seeds(search, design) + (not search.learner.iterative)


class HeldOut(Protocol):
    """Errica et al. (2020): choose inside each training fold, retrain, and score the test fold."""

    name, validation, usual_repeats = "held-out", "inner validation", 3
    remark = "the epoch and settings are chosen inside each training fold; test folds only score"

    def splits(self, design: Design) -> list[Split]:
        space = design.workspace
        groups = np.arange(len(space.codes)) if design.groups is None else design.groups
        return [
            inner_split(space.objective, space.codes, outer, groups, space.seed, fold)
            for fold, outer in enumerate(design.outer)
        ]

    def run(self, search: Search, design: Design, runner: Runner) -> Outcome:
        searched, _ = search.score(self.splits(design), runner)
        choices = [search.choice(design.workspace.best_candidate(end_to_end(x))) for x in searched]
        outer, repeats = design.outer, range(1, self.seeds(search, design) + 1)
        fits = [
            Fit(choices[fold], record, outer[fold], fold, record.curves["scored"][-1])
            for fold, records in enumerate(search.refit(choices, outer, repeats, runner))
            for record in records
        ]
        return Outcome(fits, choices, searched)

    def tasks_per_split(self, search: Search, design: Design) -> int:
        return search.tasks_per_fold + self.seeds(search, design)


class Paper(Protocol):
    """Xu et al. (2019): average the folds' curves, and report their first peak."""

    name, optimistic = "paper", True
    remark = (
        "the epoch and settings are chosen on the folds that are reported, "
        "so the {score} is optimistic"
    )

    @property
    def plain(self) -> bool:
        return True

    @property
    def tests_its_predictors(self) -> bool:
        return not self.as_published  # which keeps the last epoch

    def splits(self, design: Design) -> list[Split]:
        return design.outer

    def run(self, search: Search, design: Design, runner: Runner) -> Outcome:
        folds, seeds = self.splits(design), self.seeds(search, design)
        splits = folds * seeds
        searched, scores = search.score(splits, runner)
        weights = None if design.weights is None else np.tile(design.weights, seeds)
        candidate = design.workspace.best(np.average(scores, 0, weights))
        choices = [search.choice(candidate)] * len(splits)
        if search.learner.iterative and not self.as_published:
            # The peak is known only now. Repeat 0 takes the very same steps again, up to it.
            records = [fold[0] for fold in search.refit(choices, splits, [0], runner)]
        else:
            records = search.chosen(choices, splits, searched, runner)
        fits = [
            Fit(choices[0], record, splits[place], place % len(folds), scores[place, candidate])
            for place, record in enumerate(records)
        ]
        return Outcome(fits, choices, searched)

    def tasks_per_split(self, search: Search, design: Design) -> int:
        again = search.learner.iterative and not self.as_published
        return super().tasks_per_split(search, design) + again * self.seeds(search, design)


class WholeSet(Protocol):
    """Train and score on all the examples: the last epoch, or without epochs the best fit."""

    name = "whole-set"
    options: ClassVar[tuple[str, ...]] = ()
    validation = None
    remark = "everything trains, so the {score} is that of the training data"

    @property
    def tests_its_predictors(self) -> bool:
        return False

    def splits(self, design: Design) -> list[Split]:
        everything = np.arange(len(design.assignment))
        return [Split(everything, everything)]

    def run(self, search: Search, design: Design, runner: Runner) -> Outcome:
        splits = self.splits(design) * self.seeds(search, design)
        searched, scores = search.score(splits, runner)
        best = design.workspace.best(scores[0])
        choices = [search.choice(scores.shape[1] - 1 if search.learner.iterative else best)]
        choices *= len(splits)
        fits = [
            Fit(choices[0], record, splits[0], seed, record.curves["scored"][-1])
            for seed, record in enumerate(search.chosen(choices, splits, searched, runner))
        ]
        return Outcome(fits, choices, searched)


class LastEpoch(WholeSet):
    """A fixed split with no validation part, so nothing is chosen."""

    name, options = "last-epoch", ("split",)
    remark = "nothing is chosen; test scores the last epoch"

    def splits(self, design: Design) -> list[Split]:
        return [Split(parts.training, parts.tested) for parts in design.outer]


class FixedSplit(Protocol):
    """Each seed keeps its best epoch on validation, and test scores that. They share settings."""

    name, options = "split", ("split",)
    remark = "the epoch and settings are chosen on validation; test only scores"

    def splits(self, design: Design) -> list[Split]:
        return design.outer

    def run(self, search: Search, design: Design, runner: Runner) -> Outcome:
        splits = self.splits(design) * self.seeds(search, design)
        searched, scores = search.score(splits, runner)
        workspace, length = design.workspace, len(searched[0][0].curves["scored"])
        # [seeds, tasks]. A network has a task for each setting, and the kernel one for all.
        places = np.array([[workspace.best_candidate(x.curves) for x in own] for own in searched])
        places += length * np.arange(places.shape[1])
        peaks = np.take_along_axis(scores, places, 1).mean(axis=0)
        point = workspace.best(peaks)
        choices = [search.choice(int(at)) for at in places[:, point]]
        records = search.chosen(choices, splits, searched, runner)
        fits = [
            Fit(choice, record, splits[0], seed, record.curves["test"][(choice.epoch or 1) - 1])
            for seed, (choice, record) in enumerate(zip(choices, records, strict=True))
        ]
        return Outcome(fits, choices, searched, float(peaks[point]))


PROTOCOLS: Mapping[str, Protocol] = {
    each.name: each for each in (HeldOut(), Paper(), WholeSet(), FixedSplit())
}


def published(name: str) -> Protocol:
    return replace(PROTOCOLS[name], as_published=True)
