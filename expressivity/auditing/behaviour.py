"""Name the exact test that sorts the probes as the model does."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from expressivity.auditing.depth import splits_late_pair
from expressivity.auditing.questions.question import Question
from expressivity.auditing.reporting.records import Behaviour
from expressivity.probing.examples import Ints as Classes
from expressivity.search.evidence import Evidence

# A test's classes over each of several bodies of evidence.
_Candidates = dict[Behaviour, list[Classes]]


def identify_rule(question: Question, sources: Sequence[Evidence], depth: int) -> Behaviour | None:
    """The weakest rule that ties nothing that the model splits, and whether the two are equal."""
    if splits_late_pair(sources[0].subject, question.late_pair(depth + 1, 1)):
        return None  # it reads degrees, and so sees further than any rule of its depth
    found = _weakest(sources, dict(question.rules([each.examples for each in sources], depth)))
    reference = [(next(iter(question.levels)), readout, "both") for readout in ("sum", "")]
    says_little = found and (found.test, found.readout, found.arcs) in reference and not found.exact
    return None if says_little else found


def identify_test(
    question: Question, sources: Sequence[Evidence], tests: Iterable[str]
) -> Behaviour | None:
    """The same among some tests above the reference, each run until stable."""
    readout, candidates = "sum" * (question.unit == "graph"), _Candidates()
    for name in tests:
        classes = [question.level_classes(name, each.examples) for each in sources]
        candidates[Behaviour(name, None, readout, None)] = classes
    return _weakest(sources, candidates)


def _weakest(sources: Sequence[Evidence], tests: _Candidates) -> Behaviour | None:
    def bounds(test: Behaviour) -> bool:
        return all(map(Evidence.is_bounded_by, sources, tests[test]))

    while bounding := list(filter(bounds, tests)):
        weakest = min(bounding, key=lambda test: _count(tests[test]))
        exact = all(map(Evidence.splits_all, sources, tests[weakest]))
        if bounds(weakest):  # that took more draws, and one of them may pass the bound
            return replace(weakest, exact=exact)
    return None


def _count(classes: list[Classes]) -> int:
    return sum(int(each.max()) for each in classes)
