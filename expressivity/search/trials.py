"""Draw weights until examples split. Every search for a split goes through `trials`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from expressivity.probing.checks.diagnosis import explaining
from expressivity.probing.checks.fidelity import check_fidelity
from expressivity.probing.checks.soundness import check_soundness
from expressivity.probing.domain import Domain
from expressivity.probing.examples import Examples, Ints
from expressivity.probing.isolation import isolated
from expressivity.probing.loading.models import Model, Options
from expressivity.probing.noise import Measurement, MeasurementError, common_refinement
from expressivity.probing.subject import Subject
from expressivity.search.invariance import observe
from gnn.models.factories import blaming

_Domain = TypeVar("_Domain", bound=Domain)

# Groups are measured a block at a time, so that large graphs' noise drowns no small ones.
_BLOCK_NODES = 1024


@contextmanager
def checked(
    model: Model,
    domain: _Domain,
    options: Options,
    require: Callable[[Subject[_Domain]], None] = lambda subject: None,
) -> Iterator[Subject[_Domain]]:
    """The model as a sound and faithful `Subject`, to be used within this block.

    `require` may refuse it before it is checked. If the model raises, the `InputError` says on
    which smallest graph. All global state is put back afterwards.
    """
    # The calls are so small that more threads only wait for each other.
    with isolated(int(options.seed)), threadpool_limits(1):
        with blaming("preparing the model"):
            subject = Subject.of(model, domain, options)
        require(subject)
        with explaining(subject):
            with blaming("checking the model"):
                check_soundness(subject)
                check_fidelity(subject)
            yield subject


def trials(
    subject: Subject[Domain], examples: Examples, draws: range, *seed: int, shuffles: int = 1
) -> Iterator[Measurement]:
    """The examples' rows, and then the background's, under draws that are standardised on them.

    Each draw's weights stay in place until the next is asked for. One that overflows or magnifies
    rounding is dropped; if all are, that is raised. Raises `NotInvariant` where order matters.
    """
    trial = sample = examples + subject.background
    if trial.graphs.num_nodes > 2 * _BLOCK_NODES and len(examples.graphs) > 2:
        chosen = np.random.default_rng([subject.seed, *seed]).permutation(len(examples.graphs))
        chosen = chosen[: 1 + np.searchsorted(examples.graphs.sizes[chosen].cumsum(), _BLOCK_NODES)]
        sample = examples[np.isin(examples.owners, chosen)] + subject.background
    failures = []
    for number in (draws := draws[:1] if subject.given_weights else draws):
        subject.draw(sample, number, *seed)
        try:
            measured = observe(subject, trial, shuffles)
        except MeasurementError as failure:
            failures.append(failure)
        else:
            yield measured
    if failures and len(failures) == len(draws):
        raise failures[0]


def is_split(subject: Subject[Domain], pair: Examples, draws: int) -> bool:
    """Whether one of so many draws splits the pair."""
    return any(measured.splits(0, 1) for measured in trials(subject, pair, range(draws)))


def divide(
    subject: Subject[Domain], examples: Examples, groups: Ints, draws: int, first: int = 0
) -> Ints:
    """[R]: each group of examples, divided by what so many draws from the `first` on split.

    A draw looks only at the examples that the earlier ones left tied. No step compares all pairs.
    """
    dropped, failure = np.zeros(len(groups), np.int64), None
    for draw in range(draws := 1 if subject.given_weights else draws):
        finer = np.zeros_like(groups)
        for number, block in enumerate(_blocks(groups, examples)):
            try:
                one = range(first + draw, first + draw + 1)
                (measured,) = trials(subject, examples[block], one, number, shuffles=2)
                finer[block] = measured.classes()[: len(block)]
            except MeasurementError as error:
                dropped[block], failure = dropped[block] + 1, error
        groups = common_refinement(groups, finer)
    if failure and dropped.max() == draws:
        raise failure
    return groups


def _blocks(groups: Ints, examples: Examples) -> list[Ints]:
    """The examples that are still tied, in runs of whole groups."""
    counts = np.bincount(groups)
    shares = examples.sizes / np.bincount(examples.owners)[examples.owners]
    nodes = np.bincount(groups, shares) * (counts > 1)
    # Each block runs all the graphs that it touches, so it is no smaller than the largest.
    room = max(_BLOCK_NODES, 0 if examples.at is None else int(examples.sizes.max()) + 1)
    block_of_group = (np.cumsum(nodes) - nodes) // room
    tied = np.flatnonzero(counts[groups] > 1)
    blocks = block_of_group[groups[tied]]
    order = np.argsort(blocks, kind="stable")
    return np.split(tied[order], np.flatnonzero(np.diff(blocks[order])) + 1) if len(tied) else []
