"""The few sentences under the table. Each is worked out from the cells."""

from collections.abc import Iterable, Iterator

from expressivity.reproduction.findings import STATEMENTS, Statement, margin, sign, verdict
from expressivity.reproduction.plan import DATASETS, REDDIT, SMALL, TABLE
from expressivity.reproduction.table import (
    Cells,
    Summary,
    by_model_and_set,
    leading,
    points,
    published,
    searched_sets,
)
from gnn.training.significance import Difference

# How far below the paper other folds may put a cell, in points. The smallest sets vary most.
_ALLOWED = dict.fromkeys(DATASETS, 2.5) | {"MUTAG": 5.0, "PTC": 5.0}
_SUM_AND_MEAN = Statement("", "validation", "gin-0", ("mean-mlp",))


def takeaways(table: Summary) -> Iterator[str]:
    cells, paper = leading(table), published(table)
    yield from _against_the_paper(cells, paper)
    if unsearched := [dataset for dataset in SMALL if dataset not in searched_sets(table)]:
        yield f"The search of batch size and dropout is still to be run on {_listed(unsearched)}."
    yield from _verdicts(cells)
    yield from _sum_and_mean(cells, paper, searched_sets(table))
    yield from _what_the_search_changed(
        by_model_and_set(table["cells"]), cells, searched_sets(table)
    )
    yield from against_the_rest(cells, "gin-0", TABLE.models)


def _against_the_paper(cells: Cells, paper: Cells) -> Iterator[str]:
    gaps = {at: cells[at]["mean"] - paper[at]["mean"] for at in paper if at in cells}
    short = [at for at, gap in gaps.items() if round(100 * gap, 1) < -_ALLOWED[at[1]]]
    text = f"{len(gaps)} of the paper's {len(paper)} figures have a run."
    if gaps:
        text += (
            f" Of these, {len(gaps) - len(short)} are above the paper or at most 2.5 points below "
            "(5 on MUTAG and PTC)."
        )
    if short:
        text += f" The rest: {', '.join(f'{m} on {d} ({points(gaps[m, d])})' for m, d in short)}."
    yield text
    if missing := [at for at in paper if at not in cells]:
        sets = {model: [d for d in DATASETS if (model, d) in missing] for model, _ in missing}
        yield f"No run yet: {'; '.join(f'{m} on {_listed(sets[m])}' for m in sets)}."


def _verdicts(cells: Cells) -> Iterator[str]:
    margins: dict[str, list[Difference]] = {}
    for statement in STATEMENTS:
        if statement.measure == "validation" and (found := statement.margins(cells)):
            margins.setdefault(statement.words, []).extend(found.values())
    if margins:
        each = (f'"{words}" is {verdict(m).partition(":")[0]}' for words, m in margins.items())
        yield f"By the significant differences in this table, {'; '.join(each)}."


def _sum_and_mean(cells: Cells, paper: Cells, searched: list[str]) -> Iterator[str]:
    if not (margins := _SUM_AND_MEAN.margins(cells)):
        return
    ahead = [dataset for dataset, lead in margins.items() if lead.significant and sign(lead) > 0]
    text = f"Sum (gin-0) is significantly ahead of mean (mean-mlp) on {_listed(ahead) or 'no set'}."
    if set(ahead) & set(REDDIT):
        text += " REDDIT's nodes have one constant feature, so a mean sees nothing there."
    for dataset in ahead:
        if dataset not in (*searched, *REDDIT):
            theirs = paper["gin-0", dataset]["mean"] - paper["mean-mlp", dataset]["mean"]
            text += (
                f" On {dataset} only one setting was tried, so the lead of "
                f"{points(margins[dataset].mean)} may be that setting's; after the paper's search "
                f"it is {points(theirs)}."
            )
    yield text


def _what_the_search_changed(fixed: Cells, leads: Cells, searched: list[str]) -> Iterator[str]:
    before, after = _SUM_AND_MEAN.margins(fixed), _SUM_AND_MEAN.margins(leads)
    for dataset in searched:
        if dataset in before and before[dataset].significant != after[dataset].significant:
            one, best = (
                f"{points(lead.mean)} ({'' if lead.significant else 'not '}significant)"
                for lead in (before[dataset], after[dataset])
            )
            yield (
                f"On {dataset} the setting decides: sum less mean is {one} at the fixed one, and "
                f"{best} when each has its best."
            )


def against_the_rest(cells: Cells, model: str, rivals: Iterable[str]) -> Iterator[str]:
    """Which of `rivals` are significantly ahead of `model`, and where."""
    margins = {
        (rival, dataset): margin(cells[rival, dataset], cells[model, dataset])
        for rival in rivals
        for dataset in DATASETS
        if rival != model and (rival, dataset) in cells and (model, dataset) in cells
    }
    ahead = [
        f"{rival} on {dataset} ({points(lead.mean)})"
        for (rival, dataset), lead in margins.items()
        if lead.significant and sign(lead) > 0
    ]
    if margins:
        yield f"Significantly ahead of {model}, among the runs above: {_listed(ahead) or 'none'}."


def _listed(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
