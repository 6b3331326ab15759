"""Name the exact test that sorts the probes as the model does."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

from expressivity.auditing.evidence import Classes, Evidence
from expressivity.auditing.report import Behaviour
from wl.folklore import folklore_classes
from wl.graphs import Graphs
from wl.refinement import READOUTS, RULES, refine


def identify(evidence: Evidence, depth: int, *, higher_order: bool) -> Behaviour | None:
    """The weakest test that ties nothing that the model splits, and whether the two are equal."""
    tests = dict(_higher_order(evidence.graphs) if higher_order else _rules(evidence.graphs, depth))
    while bounds := [test for test, classes in tests.items() if evidence.is_bounded_by(classes)]:
        weakest = min(bounds, key=lambda test: tests[test].max())
        tie = evidence.smallest_tie(tests[weakest], same_size=False)
        # Looking for that tie takes more draws, and one of them may pass the bound.
        if evidence.is_bounded_by(tests[weakest]):
            return replace(weakest, exact=tie is None and not evidence.undecided)
    return None


def _rules(graphs: Graphs, depth: int) -> Iterator[tuple[Behaviour, Classes]]:
    for rule in RULES:
        refinement = refine(graphs, depth, rule)
        for readout, all_rounds in itertools.product(READOUTS, (True, False)):
            classes = refinement.classes(readout=readout, all_rounds=all_rounds)
            yield Behaviour(rule, depth, readout, all_rounds), classes


def _higher_order(graphs: Graphs) -> Iterator[tuple[Behaviour, Classes]]:
    yield Behaviour("2-fwl", None, "sum", all_rounds=True), folklore_classes(graphs, 2)
