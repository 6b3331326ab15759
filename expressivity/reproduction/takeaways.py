"""The few sentences under the table. Each is worked out from the cells."""

from collections.abc import Container, Iterable, Iterator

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
    yield from _on_the_statements(cells, _shortfalls(cells, paper))
    yield from _sum_and_mean(cells, paper, searched_sets(table))
    yield from _what_the_search_changed(
        by_model_and_set(table["cells"]), cells, searched_sets(table)
    )
    yield from against_the_rest(cells, "gin-0", TABLE.models)


def _shortfalls(cells: Cells, paper: Cells) -> dict[tuple[str, str], float]:
    gaps = {at: cells[at]["mean"] - paper[at]["mean"] for at in paper if at in cells}
    return {at: gap for at, gap in gaps.items() if round(100 * gap, 1) < -_ALLOWED[at[1]]}


def _against_the_paper(cells: Cells, paper: Cells) -> Iterator[str]:
    run, short = len(cells.keys() & paper.keys()), _shortfalls(cells, paper)
    text = f"{run} of the paper's {len(paper)} figures have a run."
    if run:
        text += (
            f" Of these, {run - len(short)} are above the paper or at most 2.5 points below "
            "(5 on MUTAG and PTC)."
        )
    if short:
        rest = (f"{model} on {dataset} ({points(gap)})" for (model, dataset), gap in short.items())
        text += f" The rest: {', '.join(rest)}."
    yield text
    if missing := [at for at in paper if at not in cells]:
        sets = {model: [d for d in DATASETS if (model, d) in missing] for model, _ in missing}
        yield f"No run yet: {'; '.join(f'{m} on {_listed(sets[m])}' for m in sets)}."


def _verdicts(cells: Cells) -> dict[str, str]:
    margins: dict[str, list[Difference]] = {}
    for statement in STATEMENTS:
        if statement.measure == "validation" and (found := statement.margins(cells)):
            margins.setdefault(statement.words, []).extend(found.values())
    return {words: f'"{words}" is {verdict(m).partition(":")[0]}' for words, m in margins.items()}


def _on_the_statements(cells: Cells, short: Container[tuple[str, str]]) -> Iterator[str]:
    if not (verdicts := _verdicts(cells)):
        return
    text = f"By the significant differences in this table, {'; '.join(verdicts.values())}."
    # A lead over a cell that we failed to reproduce is weak evidence for the paper's statement.
    sound = _verdicts({at: cell for at, cell in cells.items() if at not in short})
    if changed := [said for words, said in sound.items() if said != verdicts[words]]:
        text += f" Leaving out what falls short of the paper, {'; '.join(changed)}."
    yield text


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
