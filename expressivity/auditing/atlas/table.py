"""Audit the atlas's entries, and lay the reports out as a table."""

import importlib.util
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from expressivity.auditing.atlas.decoders import DECODERS
from expressivity.auditing.atlas.entries import ENTRIES
from expressivity.auditing.atlas.networks import Convolution
from expressivity.auditing.procedure import audit, audit_verdict
from expressivity.auditing.reporting.records import Witness
from expressivity.auditing.reporting.report import AuditReport
from expressivity.probing.wording import describe_pair
from wl.errors import InputError, require_choice

COLUMNS = (
    "layer",
    "verdict",
    "depth",
    "behaves as",
    "smallest witness",
    "proved",
    "nodes",
    "directed",
    "class",
)
_OTHER_QUESTIONS: dict[str, dict[str, Any]] = {
    "nodes": {"unit": "node"},
    "directed": {"directed": True},
}


@dataclass(frozen=True)
class Row:
    """An entry with its report, or with the reason that the audit gave it no verdict."""

    name: str
    report: AuditReport | None = None
    reason: str | None = None
    # Of PyG's layers: the same as far as a verdict, for "nodes" and for "directed" graphs.
    others: Mapping[str, "Row"] = field(default_factory=dict)

    @property
    def kind(self) -> str | None:
        """The class in `torch_geometric.nn`."""
        entry = ENTRIES[self.name]
        return entry.kind if isinstance(entry, Convolution) else None

    @property
    def verdict(self) -> str:
        return self.report.verdict if self.report else "none"

    @property
    def cells(self) -> tuple[str, ...]:
        """Under `COLUMNS`."""
        found: tuple[Any, ...] = ("none", None, None, self.reason, None)
        if report := self.report:
            witnesses = "; ".join(map(_in_words, report.witnesses))
            proved = report.missed and ("yes" if report.missed.proved else "no")
            found = (report.verdict, report.measured_depth, report.rule, witnesses, proved)
        others = (self.others[name].verdict if self.others else None for name in _OTHER_QUESTIONS)
        return tuple(str(cell or "-") for cell in (self.name, *found, *others, self.kind))


def audit_entries(names: Sequence[str], seed: int = 0) -> Iterator[Row]:
    for name in names:
        require_choice("layer", name, ENTRIES)
    needs_pyg = any(Row(name).kind or name in DECODERS for name in names)
    if needs_pyg and importlib.util.find_spec("torch_geometric") is None:
        raise InputError("the atlas needs PyG; install it with: pip install torch-geometric")
    for name in names:
        unit = "link" if name in DECODERS else "graph"
        row = _row(name, audit, unit=unit, seed=seed)
        asked = _OTHER_QUESTIONS.items() if row.kind else ()
        yield replace(row, others={k: _row(name, audit_verdict, **v, seed=seed) for k, v in asked})


def _row(name: str, run: Callable[..., AuditReport], **options: Any) -> Row:
    try:
        return Row(name, _named(run(ENTRIES[name], **options), name))
    except InputError as error:
        return Row(name, reason=str(error))


def _named(report: AuditReport, name: str) -> AuditReport:
    """With witness code that finds the entry by itself."""
    preamble = f"from {__package__} import ENTRIES\nfactory = ENTRIES[{name!r}]\n"
    witnesses: dict[str, Any] = {
        kind: replace(witness, code=preamble + witness.code)
        for kind in ("missed", "beyond", "not_invariant")
        if (witness := getattr(report, kind))
    }
    return replace(report, model=name, **witnesses)


def _in_words(witness: Witness) -> str:
    first, second = describe_pair(witness.examples)
    if witness.kind.endswith("order"):
        return f"{witness.kind} in {first}"
    return f"{first} {'in a batch with' if witness.kind == 'batch' else 'vs'} {second}"


def markdown(rows: Sequence[Row], left_out: Mapping[str, Sequence[str]]) -> str:
    text = _table(COLUMNS, [row.cells for row in rows])
    reasons = [(", ".join(kinds), reason) for reason, kinds in left_out.items()]
    return f"{text}\n{_table(('no verdict', 'because'), reasons)}" if reasons else text


def _table(columns: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [[column.capitalize() for column in columns], ["---"] * len(columns)]
    lines += ([cell.replace("|", r"\|") for cell in row] for row in rows)
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)
