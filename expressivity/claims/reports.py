"""What `verify` found."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import networkx as nx

from wl.display import html_table

COLUMNS = ("claim", "result", "cases", "statement")


@dataclass(frozen=True, kw_only=True)
class CheckResult:
    """One check of a claim. It `holds` unless it failed, or had too few cases.

    Attributes:
        text: What was checked.
        cases, needed: How many different cases met the premise and passed, and how many must.
        failure, counterexample: What went wrong, if anything, and the smallest such case found.
    """

    text: str
    cases: int
    needed: int
    failure: str | None = None
    counterexample: Any = None

    @property
    def holds(self) -> bool:
        return self.failure is None


@dataclass(frozen=True, kw_only=True)
class ClaimResult:
    """One claim: its `id`, its `statement` and its `checks`. It `holds` if they all do."""

    id: str
    statement: str
    checks: tuple[CheckResult, ...]

    @property
    def holds(self) -> bool:
        return all(check.holds for check in self.checks)

    @property
    def cases(self) -> int:
        return sum(check.cases for check in self.checks)


@dataclass(frozen=True, kw_only=True)
class Verification:
    """What `verify` found.

    Attributes:
        claims: The result of each claim.
        examples, seed: As they were given.
    """

    claims: tuple[ClaimResult, ...]
    examples: int
    seed: int

    @property
    def holds(self) -> bool:
        """Whether every claim holds."""
        return all(claim.holds for claim in self.claims)

    def _repr_html_(self) -> str:
        holding = sum(claim.holds for claim in self.claims)
        return html_table(f"{holding} of {len(self.claims)} claims hold", COLUMNS, rows(self))


def rows(result: Verification, *, each_check: bool = False) -> Iterator[list[object]]:
    """What stands under `COLUMNS`."""
    verdicts = {True: "holds", False: "FAILS"}
    for claim in result.claims:
        yield [claim.id, verdicts[claim.holds], claim.cases, claim.statement]
        for check in claim.checks if each_check else ():
            yield ["", verdicts[check.holds], check.cases, f"- {check.text}"]


def as_plain_data(case: Any) -> Any:
    """A case as JSON has it. A graph has `labels`, `edges` or `arcs`, and any `edge_labels`."""
    if isinstance(case, nx.Graph):
        edges = sorted(list(edge) if case.is_directed() else sorted(edge) for edge in case.edges)
        labels = [label for _, label in case.nodes(data="label")]
        plain = {"labels": labels, "arcs" if case.is_directed() else "edges": edges}
        if nx.get_edge_attributes(case, "label"):
            plain["edge_labels"] = [case.edges[edge]["label"] for edge in edges]
        return plain
    if isinstance(case, tuple | list):
        return [as_plain_data(part) for part in case]
    return str(case) if isinstance(case, Fraction) else case
