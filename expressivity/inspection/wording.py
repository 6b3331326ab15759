"""An inspection as tables and sentences, for the terminal and for Jupyter."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from expressivity.inspection import link_wording
from expressivity.inspection.bounds import Ceiling, Floor
from expressivity.inspection.conflicts import Conflict, Tied
from expressivity.inspection.hierarchy import BASE
from expressivity.inspection.record import Findings, Target
from expressivity.inspection.targets import Best, reaches
from expressivity.tables import share
from wl.display import leaving_out

SHOWN = 5  # conflicts, graphs in each, and classes; the report has them all


class Table(NamedTuple):
    caption: str
    columns: list[str]
    rows: list[list[str]]


def listed(items: list[str]) -> str:
    more = len(items) - SHOWN
    return ", ".join(items[:SHOWN]) + (f", and {more:,} more" if more > 0 else "")


def error(value: float | None, target: Target) -> str:
    """To five digits of the target's spread. Only a true zero is shown as 0."""
    decimals = 4 - math.floor(math.log10(target.constant.rmse or 1))
    if not value or not 0 <= decimals <= 8 or round(value, decimals) == 0:
        return f"{value:.3g}"
    return f"{value:.{decimals}f}"


def _figure(best: Best | Ceiling | Floor, target: Target, metric: str) -> str:
    value = getattr(best, metric)
    return share(value, target.examples) if metric == "correct" else error(value, target)


def _in_full(best: Best, target: Target) -> str:
    if best.correct is None:
        return f"RMSE {error(best.rmse, target)}, MAE {error(best.mae, target)}"
    return f"{best.correct:,} of {target.examples:,} ({share(best.correct, target.examples)})"


def size_table(report: Findings) -> Table:
    spread = f"{report.fewest_nodes:,} to {report.most_nodes:,} a graph"
    spread = f" ({spread}, mean {report.nodes / report.graphs:,.1f})" * (report.graphs > 1)
    classes = report.targets[0].class_sizes if len(report.targets) == 1 else ()
    rows = {
        "graphs": f"{report.graphs:,}",
        "nodes": f"{report.nodes:,}{spread}",
        "arcs" if report.directed else "edges": f"{report.edges:,}",
        "isolated nodes": f"{report.isolated_nodes:,}",
        "self-loops": f"{report.self_loops:,}",
        "node labels": f"{report.node_labels:,}",
        "edge labels": f"{report.edge_labels:,}",
        "targets" if len(report.targets) > 1 else "target": listed(
            [t.name for t in report.targets]
        ),
        "classes": listed([f"{value!r} ({size:,})" for value, size in classes]),
        "links": link_wording.examples(report, report.links) if report.links else "",
        "features": report.features,
    }
    return Table("", ["data set", report.name], [[*row] for row in rows.items() if row[1]])


def bound_tables(report: Findings) -> Iterator[Table]:
    """By depth: every rule and readout for one target, or 1-WL with sum readout for several."""
    if report.links:
        columns = ["test", "rounds", "classes of positives", "tied with a negative", "ROC-AUC"]
        caption = "Link ceilings: the best ranking by any model that the test bounds"
        yield Table(caption, columns, link_wording.ceiling_rows(report, report.links))
    bounds: tuple[Ceiling | Floor, ...] = report.ceilings + report.floors
    by_name = {target.name: target for target in report.targets}
    depths = list(map(str, range(report.rounds + 1)))
    captions = {"correct": "Accuracy ceilings {}: the most that any network can get right"}
    if report.floors:
        captions = {
            m: f"{m.upper()} floors {{}}: the least error of any network" for m in ("rmse", "mae")
        }
    for metric, caption in captions.items() if bounds else ():
        if len(by_name) == 1:
            (target,) = report.targets
            rows = [
                [*names, *(_figure(each, target, metric) for each in by_depth)]
                for names, by_depth in itertools.groupby(bounds, lambda b: (b.test, b.readout))
            ]
            yield Table(
                caption.format("by rule, readout and rounds"), ["rule", "readout", *depths], rows
            )
            continue
        shown = [each for each in bounds if (each.test, each.readout) == (BASE, "sum")]
        rows = [
            [name, f"{target.examples:,}"]
            + [_figure(each, target, metric) for each in shown if each.target == name]
            for name, target in by_name.items()
        ]
        yield Table(caption.format("of 1-WL by rounds"), ["target", "values", *depths], rows)


def bound_sentences(report: Findings) -> str:
    if len(report.targets) > 1:
        return "These are for sum readout. One --target at a time shows every rule and readout."
    (target,) = report.targets
    stable = _in_full(target.stable, target)
    if target.constant.correct is None:
        start = f"A constant prediction has at best {_in_full(target.constant, target)}."
        end = "can fit every target exactly" if target.stable.rmse == 0 else ""
        limit = f"gets below {stable}"
    else:
        start = f"The majority class scores {share(target.constant.correct, target.examples)}."
        end = f"can get every {report.unit} right" * (target.stable.correct == target.examples)
        limit = f"passes {stable}"
    start += f"\nOn these features{leaving_out(report.left_out)},"
    if end:
        return f"{start} a deep enough message-passing network {end}."
    return f"{start} no message-passing network of any depth {limit}."


def price(group: Tied, among: Sequence[Tied], report: Findings, whose: str = "the") -> str:
    """What one group costs, of those that make up a bound."""
    prefix = f"{group.target}: " * (len(report.targets) > 1)
    if not report.floors:
        return f"{prefix}{group.cost:,.0f} must be wrong"
    total = sum(each.cost for each in among if each.target == group.target)
    return f"{prefix}{group.cost / total:.1%} of {whose} floor's squared error"


def cost(conflict: Conflict, report: Findings) -> str:
    """What a conflict among molecules costs, and whether any test could split it."""
    are_merged = conflict.relation != "duplicates" and conflict.kind == "duplicates"
    text = price(conflict, report.conflicts, report)
    return text + "; these features make them one graph" * are_merged


def member(group: Tied, place: int) -> str:
    """What the data calls an example, and where a molecule is in its file."""
    if group.rows is None or group.lines is None:
        return str(group.ids[place]) if group.ids else f"graph {group.graphs[place]}"
    where = f"row {group.rows[place]}, line {group.lines[place]}"
    return f"{group.ids[place]} ({where})" if group.ids else f"({where})"


def member_lines(group: Tied, places: Sequence[int], indent: str) -> Iterator[str]:
    for place in places[:SHOWN]:
        smiles = f"{group.smiles[place]}  " if group.smiles else ""
        yield f"{indent}{group.targets[place]!s:>10}  {smiles}{member(group, place)}"
    if len(places) > SHOWN:
        yield f"{indent}and {len(places) - SHOWN:,} more"


def hierarchy_table(report: Findings) -> Table:
    """A column for each target that a stronger test changes, or else for the first."""
    by_name = {target.name: target for target in report.targets}
    changed = {e.target for e in report.hierarchy if not reaches(by_name[e.target].stable, e)}
    names = [name for name in by_name if name in changed] or [report.targets[0].name]
    rows = [
        [
            test,
            *(
                _in_full(e, by_name[e.target]) + " *" * (not e.complete)
                for e in levels
                if e.target in names
            ),
        ]
        for test, levels in itertools.groupby(report.hierarchy, lambda level: level.test)
    ]
    bound = "floor" if report.floors else "ceiling"
    columns = names if len(by_name) > 1 else [bound]
    return Table(f"The {bound} under each test, at any depth", ["test", *columns], rows)


def answer(report: Findings) -> str:
    """Whether more power than 1-WL would help, on these graphs and features."""
    text = link_wording.answer(report, report.links) if report.links else _of_hierarchy(report)
    if text and report.left_out:
        return f"Leaving out the {' and '.join(report.left_out)}, {text[0].lower()}{text[1:]}"
    return text


def _of_hierarchy(report: Findings) -> str:
    if not report.hierarchy:
        return ""
    tests, is_one = report.weakest_tests, len(report.targets) == 1
    top = [level for level in report.hierarchy if level.test == tests[0]]
    first, bound = report.targets[0], "floor" if report.floors else "ceiling"
    best = f"{bound}, {_in_full(top[0], first)}" if is_one else f"{bound} of every target"
    short = [
        target
        for target, level in zip(report.targets, top, strict=True)
        if target.any_model is None or not reaches(level, target.any_model)
    ]
    if tests != (BASE,):
        subject = "tests that reach" if len(tests) > 1 else "test that reaches"
        text = f"More power than 1-WL would help. The weakest {subject} the best {best}: "
        text += f"{' and '.join(tests)}."
    elif short:
        text = f"No test here improves on 1-WL's {best}."
    else:
        text = f"More power than 1-WL would not help: it reaches the best {best}."
        if report.conflicts and all(each.kind == "duplicates" for each in report.conflicts):
            if {each.relation for each in report.conflicts} <= {None, "duplicates"}:
                text += " On these features, its conflicts are all duplicates."
            else:
                text += " These features make the molecules of each conflict one graph."
    if short and (limit := short[0].any_model):
        text += f" Telling all non-isomorphic graphs apart would give {_in_full(limit, short[0])}"
        text += "." if is_one else f" on {short[0].name}."
    if left := [*dict.fromkeys(level.test for level in report.hierarchy if not level.complete)]:
        text += (
            f" But {', '.join(left)} (*) may do better: some graphs were too large for them, "
            "or --time-limit ran out."
        )
    return text
