"""The five sentences under the table. Each is worked out from the cells."""

from collections.abc import Iterable, Iterator, Mapping

from expressivity.reproduction.findings import Statement, margin, sign
from expressivity.reproduction.plan import DATASETS, TABLE, sees_no_structure
from expressivity.reproduction.table import (
    Cells,
    Summary,
    leading,
    points,
    published,
    searched_sets,
)

# How far below the paper other folds may put a cell, in points. The smallest sets vary most.
_ALLOWED = dict.fromkeys(DATASETS, 2.5) | {"MUTAG": 5.0, "PTC": 5.0}
_AGAINST_GIN = {
    "mean-mlp": "Summing the neighbours (gin-0) is significantly better than averaging them",
    "max-mlp": "Summing them is significantly better than taking their maximum",
    "sum-1-layer": "An MLP after the sum is significantly better than a single layer",
}


def takeaways(table: Summary) -> Iterator[str]:
    """One sentence on the paper's figures, three on what GIN-0 beats, and one on what beats it."""
    cells, paper = leading(table), published(table)
    gaps = {at: cells[at]["mean"] - paper[at]["mean"] for at in paper if at in cells}
    short = {at: gap for at, gap in gaps.items() if round(100 * gap, 1) < -_ALLOWED[at[1]]}
    yield (
        f"{len(gaps)} of the paper's {len(paper)} figures have a run, and {len(gaps) - len(short)} "
        "of these runs are above the paper or at most 2.5 points below it (5 on MUTAG and PTC)"
        + (f"; further below: {_by_cell(short)}." if short else ".")
    )
    for rival in _AGAINST_GIN:
        yield from _against_gin(cells, rival, short, searched_sets(table))
    yield from against_the_rest(cells, "gin-0", TABLE.models)


def _against_gin(
    cells: Cells, rival: str, short: Mapping[tuple[str, str], float], searched: list[str]
) -> Iterator[str]:
    def doubt(dataset: str) -> str:
        if (rival, dataset) in short:
            return ", over a run that is below the paper's"
        settled = dataset in searched or sees_no_structure(rival, dataset)
        return "" if settled else ", at the one setting tried"

    if not (margins := Statement("", "validation", "gin-0", (rival,)).margins(cells)):
        return
    clear = {dataset: lead for dataset, lead in margins.items() if lead.significant}
    ahead = [f"{d} ({points(lead.mean)}{doubt(d)})" for d, lead in clear.items() if sign(lead) > 0]
    behind = [f"{d} ({points(lead.mean)})" for d, lead in clear.items() if sign(lead) < 0]
    yield (
        f"{_AGAINST_GIN[rival]} ({rival}) on {_listed(ahead) or 'no set'}, "
        f"and significantly worse on {_listed(behind) or 'no set'}."
    )


def against_the_rest(cells: Cells, model: str, rivals: Iterable[str]) -> Iterator[str]:
    """A sentence on which of `rivals` are significantly ahead of `model`, if any met it."""
    margins = {
        (rival, dataset): margin(cells[rival, dataset], cells[model, dataset])
        for rival in rivals
        for dataset in DATASETS
        if rival != model and (rival, dataset) in cells and (model, dataset) in cells
    }
    ahead = {at: lead.mean for at, lead in margins.items() if lead.significant and sign(lead) > 0}
    if margins:
        winners = f"only {_by_cell(ahead)}" if ahead else "no model"
        yield f"Among the runs above, {model} is significantly behind {winners}."


def _by_cell(gaps: Mapping[tuple[str, str], float]) -> str:
    return _listed([f"{model} on {name} ({points(gap)})" for (model, name), gap in gaps.items()])


def _listed(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
