"""An audit's witnesses as a stand-alone page."""

from expressivity.auditing.reporting.records import Findings, Witness
from expressivity.auditing.reporting.text import measured, summary
from expressivity.explorer.drafts import Draft
from expressivity.explorer.page import page_of
from expressivity.explorer.scene import scene_of
from expressivity.plot.audits import captions, lettered, title_of
from wl.comparison import Comparison, compare
from wl.exact_tests import EXACT_TESTS


def audit_page(report: Findings) -> str:
    """Each witness opens under 1-WL. With none, the page holds the verdict alone."""
    heading, lead = f"{report.model}: {report.verdict}", summary(report).replace("`", "")
    scenes = []
    for witness in report.witnesses:
        draft = Draft.of(_compared(witness), captions(witness))
        notes = [lead, f"{title_of(witness, report)}. {measured(witness, report)}"]
        notes += ["A link's ends are marked, so 1-wl here is the test marked."] * (
            report.unit == "link"
        )
        scene = scene_of(draft, "1-wl", also=EXACT_TESTS, heading=heading, notes=notes)
        scenes.append(scene | {"name": witness.kind, "namesNodes": witness.kind.endswith("order")})
    return page_of(heading, scenes, instead=lead)


def _compared(witness: Witness) -> Comparison:
    first, second = lettered(witness)
    match witness.at:
        case [[u], [v]]:
            return compare(first, second, nodes=(u, v), time_limit=1)
        case [[u, v], [x, y]]:
            return compare(first, second, "marked", links=((u, v), (x, y)), time_limit=1)
    return compare(first, second, time_limit=1)
