"""An inspection of links as tables and sentences."""

import math

from expressivity.inspection.links import BASE, LinkCeiling, LinkConflict, NamedLink
from expressivity.inspection.record import Findings

_MODELS = "a message-passing model that scores a link from its two nodes' rows"


def auc(ceiling: LinkCeiling) -> str:
    """Only a ceiling of exactly 1 is shown as 1."""
    if not ceiling.confused:
        return "1"
    nines = -math.floor(math.log10(max(1 - ceiling.roc_auc, 1e-15)))
    return f"{ceiling.roc_auc:.{max(6, nines + 1)}f}"


def examples(report: Findings) -> str:
    assert report.links is not None
    positives, negatives = report.links.positives, report.links.negatives
    if report.links.all_pairs:
        ordered = "ordered " * report.directed
        return f"all {positives + negatives:,} {ordered}pairs, of which {positives:,} are edges"
    return f"{positives:,} positive and {negatives:,} negative"


def ceiling_rows(report: Findings) -> list[list[str]]:
    """Over all pairs the stronger tests reach 1 by construction, which `answer` explains."""
    assert report.links is not None
    return [
        [
            each.test,
            "stable" if each.rounds is None else str(each.rounds),
            f"{each.link_classes:,}" if each.test == BASE else "",
            f"{each.confused:,}",
            auc(each) + " *" * (not each.complete),
        ]
        for each in report.link_ceilings
        if each.test == BASE or not report.links.all_pairs
    ]


def conflict_line(conflict: LinkConflict, report: Findings) -> str:
    assert report.links is not None
    kinds = ("edge", "non-edge") if report.links.all_pairs else ("positive", "negative")

    def side(count: int, kind: str, link: NamedLink) -> str:
        name = f"{link.source}{' -> ' if report.directed else ' - '}{link.target}"
        name += f" in graph {link.graph}" * (report.graphs > 1)
        return f"{count:,} {kind}{'s like' if count > 1 else ','} {name} [{link.common_neighbours}]"

    first = side(conflict.positives, kinds[0], conflict.positive_links[0])
    return f"{first} with {side(conflict.negatives, kinds[1], conflict.negative_links[0])}"


def answer(report: Findings) -> str:
    """What `endpoints` allows, and whether marking a link's ends would help."""
    assert report.links is not None
    stable = {each.test: each for each in report.link_ceilings if each.rounds is None}
    base, marked = stable[BASE], stable["marked"]
    models = _MODELS + " and hears incoming arcs only" * report.directed
    if not base.confused:
        return (
            f"On these features, {models} can rank every positive above every negative, if it is "
            "deep enough. Marking the ends would not raise that ceiling."
        )
    text = (
        f"On these features, {models} must tie {base.confused:,} of the "
        f"{report.links.positives:,} positives with a negative. Its ROC-AUC is at most "
        f"{auc(base)}, at any depth. "
    )
    by_construction = "taking a link's own edge out changes the degree of its ends"
    if report.links.all_pairs:
        return text + (
            "A model that marks a link's ends and takes its own edge out can reach 1, but it could "
            f"on any graph, since {by_construction}. To learn whether marking helps on links that "
            "the graph lacks, give those with --links."
        )
    if _is_better(marked, base):
        text += f"Marking a link's ends would help: it raises the ceiling to {auc(marked)}."
        if report.links.positive_edges:
            text += f" That may be only because some positives are edges, and {by_construction}."
    elif marked.complete:
        text += "Marking a link's ends would not raise that ceiling."
    if _is_better(pairs := stable["2-fwl"], marked):
        text += f" A network on pairs (2-fwl) could reach {auc(pairs)}."
    if left := [name for name, each in stable.items() if not each.complete]:
        text += (
            f" {' and '.join(left)} (*) may do better than the table shows: some graphs or groups "
            "of links were too large, or --time-limit ran out."
        )
    return " ".join(text.split())


def _is_better(one: LinkCeiling, other: LinkCeiling) -> bool:
    return one.roc_auc > other.roc_auc and not math.isclose(
        one.roc_auc, other.roc_auc, rel_tol=1e-14
    )
