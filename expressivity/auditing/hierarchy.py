"""How far above its reference a model stands, and what it cannot count."""

from collections.abc import Iterator, Sequence

import numpy as np

from expressivity.auditing.questions.question import Question
from expressivity.auditing.reporting.records import Violation
from expressivity.probing.checks.costs import TOO_COSTLY, cost
from expressivity.probing.examples import Examples, Ints
from expressivity.probing.noise import common_refinement, has_company
from expressivity.probing.subject import HARD_DRAWS, Subject
from expressivity.search.evidence import FEW_DRAWS, Evidence, Finding, smallest_pairs
from expressivity.search.invariance import NotInvariant
from expressivity.search.orders import compare_over_orders, over_orders
from wl.errors import InputError

Found = dict[str, Finding | None]

_PAIRS_A_LEVEL = 4  # for a model that is not invariant, where each pair takes many calls
_VIOLATION_ORDERS = 4


def _affordable(subject: Subject[Question]) -> list[Examples]:
    """The hard probes, up to the first that the model cannot take."""
    subject.draw_numbered(subject.usual)
    taken: list[Examples] = []
    for group in subject.domain.hard_probes():
        try:
            if subject.takes(group).all():
                if cost(subject, group[0]) > 1:
                    raise InputError(TOO_COSTLY)
                taken.append(group)
        except InputError as error:
            subject.skip(group, error)
            break
    return taken


def hard_evidence(subject: Subject[Question]) -> list[Evidence]:
    """On the pairs that stronger tests tie, if the model can afford any."""
    taken = _affordable(subject)
    draws = subject.draws(1) + ([] if subject.given_weights else [*HARD_DRAWS])
    try:
        return [Evidence(subject, Examples.join(taken), draws)] if taken else []
    except InputError as error:
        subject.skip(taken[0], error)
        return []


def levels(question: Question, beyond: Finding | None, sources: Sequence[Evidence]) -> Found:
    """For each test, the smallest pair found that it ties and the model splits."""
    found: Found = {}
    for name, weaker in question.levels.items():
        if not found:
            found[name] = beyond
            continue
        splits = (
            evidence.smallest_split(question.level_classes(name, evidence.examples))
            for evidence in (sources if all(map(found.get, weaker)) else ())
        )
        found[name] = min(filter(None, splits), key=lambda each: each.cost, default=None)
    return found


def uncounted(question: Question, sources: Sequence[Evidence], *, draw_more: bool) -> Found:
    """For each pattern, a small pair that the model ties and that holds different numbers of it."""

    def ties(pattern: str) -> Iterator[Finding | None]:
        for evidence in sources:
            counts = _counts(question, pattern, evidence.examples, evidence.classes)
            if draw_more:
                yield evidence.smallest_tie(counts, FEW_DRAWS)
            else:
                yield evidence.smallest_tie_so_far(counts)

    return {pattern: next(filter(None, ties(pattern)), None) for pattern in question.patterns}


def _counts(question: Question, pattern: str, examples: Examples, classes: Ints) -> Ints:
    """Counting is dear in dense graphs, and needless in those that tie with none."""
    tied = has_company(classes)
    counts = np.zeros(len(tied), np.int64)
    if tied.any():
        counts[tied] = np.unique(question.count(pattern, examples[tied]), return_inverse=True)[1]
    return counts


def over_many_orders(subject: Subject[Question]) -> tuple[Found, Found]:
    """`levels` and `uncounted` of a model that is not invariant, from a few pairs for each."""
    question = subject.domain
    tried: dict[object, tuple[bool, Finding] | None] = {}

    def outcomes(examples: Examples, tied: Ints, apart: Ints, most: int) -> Iterator[Finding]:
        """Tries the smallest pairs, and yields those that split."""
        together = common_refinement(question.comparable(examples), tied)
        for indices in smallest_pairs(examples, together, apart)[:most]:
            pair = examples[list(indices)]
            if (key := tuple(pair.keys)) not in tried:
                tried[key] = compare_over_orders(subject, pair)
            if (outcome := tried[key]) and outcome[0]:
                yield outcome[1]

    probes = subject.admitted(question.tied_probes(subject.seed))
    if not len(probes):
        return {}, {}
    tied = question.classes(probes)
    splits: list[Finding] = []
    for pattern in question.patterns:
        splits += outcomes(probes, tied, _counts(question, pattern, probes, tied), 1)

    def tie_for(pattern: str) -> Finding | None:
        ties = sorted((x[1] for x in tried.values() if x and not x[0]), key=lambda x: x.cost)
        return next((x for x in ties if np.ptp(question.count(pattern, x.pair))), None)

    if splits:  # perhaps through another count, so try pairs that agree in those that it may have
        probes = Examples.join([probes, *_affordable(subject)]).distinct()
        tied = alike = question.classes(probes)
        for pattern in (each for each in question.patterns if not tie_for(each)):
            counts = _counts(question, pattern, probes, tied)
            splits += outcomes(probes, alike, counts, _PAIRS_A_LEVEL)
            alike = alike if tie_for(pattern) else common_refinement(alike, counts)
    found: Found = {}
    for name, weaker in question.levels.items():
        found[name] = None
        if all(map(found.get, weaker)):
            tied = question.level_classes(name, probes)
            more = outcomes(probes, tied, np.arange(len(probes)), _PAIRS_A_LEVEL)
            known = (x for x in splits if not np.ptp(question.level_classes(name, x.pair)))
            candidates = filter(None, [next(more, None), *known])
            found[name] = min(candidates, key=lambda each: each.cost, default=None)
    if not any(tried.values()):
        return {}, {}
    return found, {pattern: tie_for(pattern) for pattern in question.patterns}


def violation(subject: Subject[Question], fault: NotInvariant) -> Violation | None:
    """Under the witness's weights: how far reordering moves a row, beside how far two rows lie."""
    subject.draw_numbered(fault.numbered_draw)
    sample = subject.first_sample
    try:
        rows = over_orders(subject, sample, _VIOLATION_ORDERS)
    except InputError:
        return None
    groups = subject.domain.comparable(sample)
    order = np.lexsort([np.random.default_rng(subject.seed).random(len(groups)), groups])
    gaps = np.abs(np.diff(rows[order, 0], axis=0)).max(axis=1)[np.diff(groups[order]) == 0]
    if not np.isfinite(rows).all() or not len(gaps):
        return None
    changes = np.ptp(rows, axis=1).max(axis=1)
    return Violation(max(float(changes.max()), fault.gap), float(np.median(gaps)))
