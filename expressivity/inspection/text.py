"""An inspection as the command prints it, and as Jupyter shows it."""

from collections.abc import Iterator

from expressivity.inspection import link_wording, wording
from expressivity.inspection.conflicts import Conflict
from expressivity.inspection.model import wording as model_wording
from expressivity.inspection.record import Findings
from expressivity.inspection.wording import SHOWN, Table, listed
from expressivity.tables import share, text_table
from wl.display import html_table, printable

_FIGURES_PER_ROW = 7
_HEADINGS = {
    "duplicates": "true duplicates, which no model can tell apart",
    "non-isomorphic": "with non-isomorphic graphs, which a stronger model could",
    "undecided": "not settled within --time-limit",
}
_MOLECULE_HEADINGS = {
    "duplicates": "of duplicates, whose SMILES spell one structure",
    "stereoisomers": "of stereoisomers",
    "different structures": "of different structures",
}


def render(report: Findings) -> str:
    return printable("\n".join(_model(report) if report.model else _lines(report)))


def as_html(report: Findings) -> str:
    tables = []
    if report.model:
        notes = Table("", [], [[note] for note in model_wording.notes(report)])
        tables += [
            Table(model_wording.answer(report), [], []),
            *model_wording.tables(report),
            notes,
        ]
    tables.append(
        wording.size_table(report)._replace(caption=report.name or "The data", columns=[])
    )
    tables += wording.bound_tables(report)
    if report.hierarchy:
        tables.append(wording.hierarchy_table(report))
    if answer := wording.answer(report):
        tables.append(Table(answer, [], []))
    return "".join(html_table(*table) for table in tables)


def _lines(report: Findings) -> Iterator[str]:
    yield text_table(*wording.size_table(report)[1:])
    yield from _colours(report)
    for table in wording.bound_tables(report):
        yield from _table(table, names=2)
    if report.targets:
        yield f"\n{wording.bound_sentences(report)}"
    if report.hierarchy:
        yield from _conflicts(report)
        yield from _table(wording.hierarchy_table(report), names=1)
    if report.links and report.link_conflicts:
        yield from link_wording.conflict_lines(report, report.links, SHOWN)
    if answer := wording.answer(report):
        yield f"\n{answer}"


def _model(report: Findings) -> Iterator[str]:
    left, *closest = model_wording.tables(report)
    yield model_wording.answer(report)
    yield from _table(left, names=1)
    yield ""
    yield from model_wording.notes(report)
    yield from model_wording.collision_lines(report)
    for table in closest:
        yield from _table(table, names=1)
    yield "\nWithout --model, inspect lists the data's own sizes, bounds and conflicts."
    if answer := wording.answer(report):
        yield f"Its answer on the data, for any model: {answer}"
    yield f"\nIn short: {model_wording.in_short(report)}"


def _table(table: Table, names: int) -> Iterator[str]:
    """In pieces that fit a terminal, each of which repeats the first `names` columns."""
    yield f"\n{table.caption}"
    for first in range(names, len(table.columns), _FIGURES_PER_ROW):
        columns, *rows = (
            row[:names] + row[first : first + _FIGURES_PER_ROW]
            for row in (table.columns, *table.rows)
        )
        yield ""
        yield text_table(columns, rows)


def _colours(report: Findings) -> Iterator[str]:
    width = 3 if report.unit == "graph" else 2
    rows = zip(range(report.rounds + 1), report.colors, report.graph_classes, strict=True)
    yield ""
    yield text_table(
        ["round", "1-WL colours", "distinguishable graphs"][:width],
        ([f"{figure:,}" for figure in row[:width]] for row in rows),
    )
    yield ""
    if report.unit == "graph" and report.graphs > 1:
        depth, count = report.useful_depth, report.stable_graph_classes
        left = f"there are {count:,}" if count > 1 else "all are tied"
        yield f"Layers past round {depth} separate no more graphs: {left} at any depth."
    yield f"Node colours last split in round {report.stable_round}."


def _conflicts(report: Findings) -> Iterator[str]:
    conflicts, differing = report.costliest(), "targets" if report.floors else "classes"
    each_target = ", counted for each target" * (len(report.targets) > 1)
    count = f"{len(conflicts):,}"
    yield f"\nGroups that 1-WL ties although their {differing} differ{each_target}: {count}"
    are_molecules = any(conflict.relation for conflict in conflicts)
    for kind, heading in (_MOLECULE_HEADINGS if are_molecules else _HEADINGS).items():
        if not (found := [each for each in conflicts if (each.relation or each.kind) == kind]):
            continue
        name = "id" if found[0].ids else "number from 0"
        key = "" if are_molecules else f"; graph {name} ({'target' if report.floors else 'class'})"
        yield f"  {len(found):,} {heading}{key}{', costliest first' * (len(found) > 1)}:"
        for conflict in found[:SHOWN]:
            yield from _group(conflict, report)
        if len(found) > SHOWN:
            yield "    ..."
    if report.twins is not None:
        twins = sum(report.twins)
        yield (
            f"\nIf the graphs were dealt into {len(report.twins)} random folds, {twins:,} of the "
            f"{report.graphs:,} ({share(twins, report.graphs)}) would be tested after training on "
            "a twin: a graph that 1-WL ties with them."
        )


def _group(conflict: Conflict, report: Findings) -> Iterator[str]:
    order = conflict.telling_order()
    if conflict.relation:
        yield f"    {wording.cost(conflict, report)}"
        yield from wording.member_lines(conflict, order, " " * 4)
    else:
        names, prefix = conflict.ids or conflict.graphs, f"{conflict.target}: "
        members = [f"{names[place]} ({conflict.targets[place]!r})" for place in order]
        yield f"    {prefix * (len(report.targets) > 1)}{listed(members)}"
