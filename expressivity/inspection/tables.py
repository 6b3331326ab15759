"""The rows of an inspection's tables, for the terminal and for Jupyter."""

import itertools
from typing import TYPE_CHECKING

from wl.display import html_table

if TYPE_CHECKING:
    from expressivity.inspection.report import Inspection

SHOWN = 5  # conflicts, graphs in each, and classes; the report has them all


def listed(items: list[str]) -> str:
    more = len(items) - SHOWN
    return ", ".join(items[:SHOWN]) + (f", and {more:,} more" if more > 0 else "")


def share(count: int, total: int) -> str:
    # Rounded down, so that 100.0% means every graph.
    return f"{1000 * count // total / 1000:.1%}"


def size_rows(report: "Inspection") -> list[tuple[str, str]]:
    mean = report.nodes / report.graphs
    rows = {
        "graphs": f"{report.graphs:,}",
        "nodes": f"{report.nodes:,} ({report.fewest_nodes:,} to {report.most_nodes:,} a graph, "
        f"mean {mean:,.1f})",
        "arcs" if report.directed else "edges": f"{report.edges:,}",
        "isolated nodes": f"{report.isolated_nodes:,}",
        "self-loops": f"{report.self_loops:,}",
        "node labels": f"{report.node_labels:,}",
        "edge labels": f"{report.edge_labels:,}",
        "classes": listed([f"{value!r} ({size:,})" for value, size in report.class_sizes]) or "-",
        "features": report.features,
    }
    return list(rows.items())


def ceiling_rows(report: "Inspection") -> list[tuple[tuple[str, str], list[str]]]:
    """Each rule and readout, with its ceilings by depth."""
    return [
        (names, [share(each.correct, report.graphs) for each in by_depth])
        for names, by_depth in itertools.groupby(report.ceilings, lambda c: (c.test, c.readout))
    ]


def as_html(report: "Inspection") -> str:
    html = html_table(report.name or "The data", [], size_rows(report))
    if report.ceilings:
        columns = ["rule", "readout", *range(report.rounds + 1)]
        rows = ([*names, *shares] for names, shares in ceiling_rows(report))
        html += html_table("Accuracy ceilings by rounds", columns, rows)
    return html
