"""An inspection of links as tables and sentences."""

import math
from collections.abc import Iterator

from expressivity.inspection.links import BASE, LinkCeiling, LinkCounts, NamedLink
from expressivity.inspection.record import Findings
from expressivity.inspection.task import written


def auc(ceiling: LinkCeiling) -> str:
    """Only a ceiling of exactly 1 is shown as 1."""
    if not ceiling.confused:
        return "1"
    nines = -math.floor(math.log10(max(1 - ceiling.roc_auc, 1e-15)))
    return f"{ceiling.roc_auc:.{max(6, nines + 1)}f}"


def examples(report: Findings, links: LinkCounts) -> str:
    positives, negatives = links.positives, links.negatives
    if links.all_pairs:
        ordered = "ordered " * report.directed
        return f"all {positives + negatives:,} {ordered}pairs, of which {positives:,} are edges"
    return f"{positives:,} positive and {negatives:,} negative"


def ceiling_rows(report: Findings, links: LinkCounts) -> list[list[str]]:
    """Over all pairs the stronger tests reach 1 by construction, which `answer` explains."""
    return [
        [
            each.test,
            "stable" if each.rounds is None else str(each.rounds),
            f"{each.link_classes:,}" if each.test == BASE else "",
            f"{each.confused:,}",
            auc(each) + " *" * (not each.complete),
        ]
        for each in report.link_ceilings
        if each.test == BASE or not links.all_pairs
    ]


def conflict_lines(report: Findings, links: LinkCounts, most: int) -> Iterator[str]:
    positive, negative = ("edge", "non-edge") if links.all_pairs else ("positive", "negative")

    def side(count: int, kind: str, link: NamedLink) -> str:
        graph = link.graph if report.graphs > 1 else None
        name = written([link.source, link.target], graph, report.directed)
        return f"{count:,} {kind}{'s like' if count > 1 else ','} {name} [{link.common_neighbours}]"

    yield f"\nClasses that tie positives with negatives at any depth: {links.conflicts:,}"
    neighbours = "in-neighbours" if report.directed else "neighbours"
    yield f"  The costliest first, with each link's common {neighbours} in brackets:"
    for each in report.link_conflicts[:most]:
        first = side(each.positives, positive, each.positive_links[0])
        yield f"    {first} with {side(each.negatives, negative, each.negative_links[0])}"
    if links.conflicts > most:
        yield "    ..."


def answer(report: Findings, links: LinkCounts) -> str:
    """What `endpoints` allows, and whether marking a link's ends would help."""
    stable = {each.test: each for each in report.link_ceilings if each.rounds is None}
    base, marked = stable[BASE], stable["marked"]
    models = "a message-passing model that scores a link from its two nodes' rows"
    # One that tells a link's first end from its second can pass the ceiling of unordered pairs.
    models += " and hears incoming arcs only" if report.directed else ", alike in either order,"
    if not base.confused:
        return (
            f"On these features, {models} can rank every positive above every negative, if it is "
            "deep enough. Marking the ends would not raise that ceiling."
        )
    text = (
        f"On these features, {models} must tie {base.confused:,} of the "
        f"{links.positives:,} positives with a negative. Its ROC-AUC is at most "
        f"{auc(base)}, at any depth. "
    )
    by_construction = "taking a link's own edge out changes the degree of its ends"
    if links.all_pairs:
        return text + (
            "A model that also reads the graph with a link's ends marked and its own edge taken "
            f"out can reach 1, but it could on any graph, since {by_construction}. To learn "
            "whether marking helps on links that the graph lacks, give those with --links."
        )
    if _is_better(marked, base):
        text += f"Marking a link's ends would help: it raises the ceiling to {auc(marked)}."
        if links.positive_edges or links.negative_edges:
            kind = "positives" if links.positive_edges else "negatives"
            text += f" That may be only because some {kind} are edges, and {by_construction}."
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
    return one.roc_auc > other.roc_auc * (1 + 1e-14)  # one sum, taken in another order
