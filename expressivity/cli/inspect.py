"""`expressivity inspect`: what a data set holds, and what accuracy or error it allows."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from expressivity.cli.inputs import DataArgument, Reader, with_reader
from expressivity.cli.output import JsonOption, print_json, print_table, say
from expressivity.cli.plotting import PlotOption, check_plot_file, write_plot

if TYPE_CHECKING:
    from expressivity.inspection import Conflict, Inspection
    from expressivity.inspection.wording import Table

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


@with_reader
def command(
    data: DataArgument,
    reader: Reader,
    features: Annotated[
        str | None,
        typer.Option(metavar="F", help="label, degree, constant or attributes [default: train's]."),
    ] = None,
    rounds: Annotated[int, typer.Option(metavar="R", help="The greatest depth to tabulate.")] = 4,
    folds: Annotated[
        int, typer.Option(metavar="K", help="Folds, as in train --protocol paper.")
    ] = 10,
    seed: Annotated[int, typer.Option(metavar="S", help="Seeds the folds, as in train.")] = 0,
    metric: Annotated[
        str | None,
        typer.Option(metavar="M", help="As in train: rmse or mae takes whole numbers as amounts."),
    ] = None,
    node_target: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Bound the nodes on this column of the node table."),
    ] = None,
    unit: Annotated[
        str | None,
        typer.Option(metavar="U", help="graph (default), node, or link: all pairs, to find edges."),
    ] = None,
    links: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Bound these pairs: source, target and class, 1 or 0."),
    ] = None,
    time_limit: Annotated[
        float,
        typer.Option(metavar="SECONDS", help="For isomorphism checks; again for stronger tests."),
    ] = 30.0,
    plot_file: PlotOption = None,
    json: JsonOption = False,
) -> None:
    """Describe a data set, its accuracy ceilings or error floors, and what power it needs."""
    check_plot_file(plot_file, inputs=reader.files(data, links))
    from expressivity.inspection import inspect

    report = inspect(
        reader.load(data, set_aside=[] if node_target is None else [node_target]),
        features=features,
        rounds=rounds,
        folds=folds,
        seed=seed,
        time_limit=time_limit,
        metric=metric,
        node_target=node_target,
        unit=unit,
        links=links,
    )
    if json:
        print_json(_as_json(report))
    else:
        _show(report)
    if plot_file:
        from expressivity.plot.molecules import overview

        write_plot(overview(report), plot_file)


def _as_json(report: "Inspection") -> dict[str, Any]:
    examples = {target.name: target.examples for target in report.targets}
    return asdict(report) | {
        "ceilings": [
            vars(each) | {"accuracy": each.correct / examples[each.target]}
            for each in report.ceilings
        ],
        "conflicts": [vars(each) | {"kind": each.kind} for each in report.conflicts],
        "answer": report.answer,
    }


def _show(report: "Inspection") -> None:
    from expressivity.inspection import wording

    print_table(*wording.size_table(report)[1:])
    _show_colours(report)
    for table in wording.bound_tables(report):
        _show_table(table, names=2)
    if report.targets:
        say(f"\n{wording.bound_sentences(report)}")
    if report.hierarchy:
        _show_conflicts(report)
        _show_table(wording.hierarchy_table(report), names=1)
    if report.link_conflicts:
        _show_link_conflicts(report)
    if report.answer:
        say(f"\n{report.answer}")


def _show_table(table: "Table", names: int) -> None:
    """In pieces that fit a terminal, each of which repeats the first `names` columns."""
    say(f"\n{table.caption}")
    for first in range(names, len(table.columns), _FIGURES_PER_ROW):
        columns, *rows = (
            row[:names] + row[first : first + _FIGURES_PER_ROW]
            for row in (table.columns, *table.rows)
        )
        say()
        print_table(columns, rows)


def _show_colours(report: "Inspection") -> None:
    width = 3 if report.unit == "graph" else 2
    rows = zip(range(report.rounds + 1), report.colors, report.graph_classes, strict=True)
    say()
    print_table(
        ["round", "1-WL colours", "distinguishable graphs"][:width],
        ([f"{figure:,}" for figure in row[:width]] for row in rows),
    )
    say()
    if report.unit == "graph":
        say(
            f"Layers past round {report.useful_depth} separate no more graphs: there are "
            f"{report.stable_graph_classes:,} at any depth."
        )
    say(f"Node colours last split in round {report.stable_round}.")


def _show_conflicts(report: "Inspection") -> None:
    from expressivity.inspection.wording import SHOWN, share

    conflicts, differing = report.costliest(), "targets" if report.floors else "classes"
    each_target = ", counted for each target" * (len(report.targets) > 1)
    count = f"{len(conflicts):,}"
    say(f"\nGroups that 1-WL ties although their {differing} differ{each_target}: {count}")
    are_molecules = any(conflict.relation for conflict in conflicts)
    for kind, heading in (_MOLECULE_HEADINGS if are_molecules else _HEADINGS).items():
        if not (found := [each for each in conflicts if (each.relation or each.kind) == kind]):
            continue
        name = "id" if found[0].ids else "number from 0"
        key = "" if are_molecules else f"; graph {name} ({'target' if report.floors else 'class'})"
        say(f"  {len(found):,} {heading}{key}{', costliest first' * (len(found) > 1)}:")
        for conflict in found[:SHOWN]:
            (_show_molecules if are_molecules else _show_graphs)(conflict, report)
        if len(found) > SHOWN:
            say("    ...")
    if report.twins is not None:
        twins = sum(report.twins)
        say(
            f"\nOver {len(report.twins)} ungrouped folds, {twins:,} of {report.graphs:,} "
            f"validation graphs ({share(twins, report.graphs)}) have a twin in their training "
            "fold."
        )


def _show_link_conflicts(report: "Inspection") -> None:
    from expressivity.inspection.link_wording import conflict_line
    from expressivity.inspection.wording import SHOWN

    assert report.links is not None
    say(f"\nClasses that tie positives with negatives at any depth: {report.links.conflicts:,}")
    say("  The costliest first, with each link's common neighbours in brackets:")
    for conflict in report.link_conflicts[:SHOWN]:
        say(f"    {conflict_line(conflict, report)}")
    if report.links.conflicts > SHOWN:
        say("    ...")


def _show_graphs(conflict: "Conflict", report: "Inspection") -> None:
    from expressivity.inspection.wording import listed

    names, prefix = conflict.ids or conflict.graphs, f"{conflict.target}: "
    members = [f"{names[i]} ({conflict.targets[i]!r})" for i in conflict.telling_order()]
    say(f"    {prefix * (len(report.targets) > 1)}{listed(members)}")


def _show_molecules(conflict: "Conflict", report: "Inspection") -> None:
    from expressivity.inspection.wording import SHOWN, cost, member

    assert conflict.smiles is not None
    say(f"    {cost(conflict, report)}")
    for i in conflict.telling_order()[:SHOWN]:
        say(f"      {conflict.targets[i]!s:>8}  {conflict.smiles[i]}  {member(conflict, i)}")
    if (more := len(conflict.graphs) - SHOWN) > 0:
        say(f"      and {more:,} more")
