"""An audit's witnesses as a stand-alone page."""

from expressivity.auditing.reporting.records import Findings, Witness
from expressivity.auditing.reporting.text import measured, summary
from expressivity.explorer.drafts import Draft
from expressivity.explorer.page import page_of
from expressivity.explorer.scene import scene_of
from expressivity.plot.audits import captions, lettered, title_of
from wl.comparison import Comparison, compare
from wl.exact_tests import EXACT_TESTS

_MOST_NAMED = 10  # nodes in a graph; more would crowd it


def audit_page(report: Findings) -> str:
    """Each witness opens under 1-WL. With none, the page holds the verdict alone."""
    heading, lead = f"{report.model}: {report.verdict}", summary(report).replace("`", "")
    scenes = []
    for witness in report.witnesses:
        draft = Draft.of(_compared(witness), captions(witness))
        notes = [lead, f"{title_of(witness, report)}. {measured(witness, report)}"]
        if report.unit == "link":
            notes.append("A link's ends are marked, so 1-wl here is the test marked.")
        if report.rule and report.behaviour and report.behaviour.readout not in ("", "sum"):
            notes.append("The bars count nodes, as a sum readout would, unlike the model's.")
        scene = scene_of(draft, "1-wl", also=EXACT_TESTS, heading=heading, notes=notes)
        for test in scene["tests"]:
            test["caption"] += ", as the model's layers" * (test["name"] == report.rule)
        # The report lists edges by the numbers of their nodes.
        are_named = witness.kind.endswith("order") or draft.pair.sizes.max() <= _MOST_NAMED
        scenes.append(scene | {"name": witness.kind, "namesNodes": bool(are_named)})
    return page_of(heading, scenes, instead=lead)


def _compared(witness: Witness) -> Comparison:
    first, second = lettered(witness)
    match witness.at:
        case [[u], [v]]:
            return compare(first, second, nodes=(u, v), time_limit=1)
        case [[u, v], [x, y]]:
            return compare(first, second, "marked", links=((u, v), (x, y)), time_limit=1)
    return compare(first, second, time_limit=1)
