"""The results page, as Markdown, from the two JSON summaries alone."""

from collections.abc import Iterable, Iterator, Sequence

from expressivity.reproduction import plan
from expressivity.reproduction import table as shown
from expressivity.reproduction.findings import STATEMENTS, sign, verdict
from expressivity.reproduction.plan import DATASETS, KERNEL
from expressivity.reproduction.table import Cells, Summary, accuracy, by_model_and_set, points
from expressivity.reproduction.takeaways import against_the_rest, takeaways
from expressivity.typesetting import as_markdown
from gnn.training.significance import Difference

_PARTS = ("Table 1", "the searches", "the held-out scores", "degrees as features", "Figure 4")
_OTHER_RUNS = {
    plan.SEARCHED.key: (
        "## Searched settings\n\nThese runs searched a grid. They enter the first table once all "
        "seven variants of their set have been searched alike."
    ),
    plan.DEGREES.key: "## Degrees as features\n\nHere a node's feature is its degree.",
    plan.HELD_OUT.key: (
        "## Held-out scores\n\nHere a validation set inside each training fold chooses the epoch "
        "and the dropout, or the kernel's setting, so the score is not optimistic. The published "
        "figures are those of Errica et al. (2020), who search larger grids. `edge-blind` is their "
        "baseline without edges, and `no-edges` is GIN without its aggregation."
    ),
}


def results_page(table: Summary, figure: Summary) -> str:
    """The text of `results.md`, given the contents of `table1.json` and `figure4.json`."""
    runs = [*(table[section.key] for section in plan.TABLE_SECTIONS), figure["cells"]]
    is_whole = all(shown.is_whole(cell) for cells in runs for cell in cells)
    hours = [sum(cell["core_seconds"] for cell in cells) / 3600 for cells in runs]
    cost = [f"{spent:.2f} for {part}" for part, spent in zip(_PARTS, hours, strict=True) if spent]
    blocks = [
        "# Results",
        *([] if is_whole else [f"**{shown.SHORTENED}**"]),
        *_table_1(table),
        *_statements(table),
        *_other_runs(table),
        *_figure_4(by_model_and_set(figure["cells"])),
        "## Cost",
        f"In core-hours: {', '.join(cost)}.",
        "`expressivity reproduce` wrote this page from `table1.json` and `figure4.json`.",
    ]
    return "\n\n".join(blocks) + "\n"


def _markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _table_1(table: Summary) -> Iterator[str]:
    paper, rows = shown.published(table), []
    for model, entries in shown.our_rows(table).items():
        rows.append([f"**{as_markdown(model)}**", *entries])
        if model in plan.TABLE.models:
            theirs = (accuracy(paper.get((model, dataset)), "none") for dataset in DATASETS)
            rows.append([f"*{text}*" for text in ("paper", *theirs)])
    sentences = [*takeaways(table)]
    for model in shown.own_models(table):
        sentences += against_the_rest(shown.leading(table), model, plan.TABLE.models)
    yield _markdown(["Model", *DATASETS], rows)
    yield "\n".join(f"- {as_markdown(sentence)}" for sentence in sentences)
    yield "## Reading the table"
    yield (
        "This is the paper's Table 1. Each bold row was run here, and the paper's row follows it. "
        f"The paper's variants had the best of a grid. {shown.caption(table)} REDDIT's nodes all "
        "have the same feature, so a mean or a maximum sees no structure there."
    )


def _statements(table: Summary) -> Iterator[str]:
    def entry(margin: Difference | None) -> str:
        if margin is None:
            return ""
        text = f"{points(margin.mean)} ± {100 * (margin.high - margin.mean):.1f}"
        return f"**{text}**" if sign(margin) and margin.significant else text

    cells = {"training": by_model_and_set(table["cells"]), "validation": shown.leading(table)}
    rows = []
    for statement in STATEMENTS:
        margins = statement.margins(cells[statement.measure])
        rival = statement.rivals[0] if len(statement.rivals) == 1 else "the best ablation"
        compared = f"{statement.model} less {rival}, {statement.measure}"
        entries = [entry(margins.get(dataset)) for dataset in DATASETS]
        rows.append([statement.words, compared, verdict(margins.values()), *entries])
    yield "## The paper's statements"
    yield (
        "Each entry is a difference in points, with its 95% interval from a t-test over the folds "
        "(with Nadeau and Bengio's correction). Only the bold ones are significant and count "
        "towards a verdict. No allowance is made for the number of tests, and where only one "
        "setting was tried, another may close the gap. Training accuracy is that of the last epoch "
        "at the fixed setting. Its folds are not kept, so it gets the widest possible interval."
    )
    yield _markdown(["Statement", "Compared", "Verdict", *DATASETS], rows)


def _other_runs(table: Summary) -> Iterator[str]:
    fixed, in_table_1 = by_model_and_set(table["cells"]), shown.searched_sets(table)
    for key, opening in _OTHER_RUNS.items():
        searched = key == plan.SEARCHED.key
        quoted = by_model_and_set(table["quoted"]["cells" if searched else key])
        rows = [
            [
                *map(as_markdown, at),
                shown.entry({**run, "searched": searched}),
                accuracy(quoted.get(at), "none"),
                accuracy(fixed.get(at)),
            ]
            for at, run in sorted(by_model_and_set(table[key]).items())
            if not (searched and run["dataset"] in in_table_1)
        ]
        if rows:
            yield opening
            yield _markdown(["Model", "Set", "Ours", "Published", "Table 1, fixed setting"], rows)


def _figure_4(cells: Cells) -> Iterator[str]:
    def final(model: str, dataset: str) -> str:
        if (cell := cells.get((model, dataset))) is None:
            return shown.NOT_RUN
        return f"{100 * cell['train_accuracy']:.1f} ({100 * cell['train_ceiling']:.1f})"

    if not cells:
        return
    datasets = plan.figure_order({dataset for _, dataset in cells})
    yield "## Figure 4"
    yield "![Training accuracy by epoch](figure4.png)"
    yield (
        "Each curve is one run on the whole set, at 64 units, batch size 128 and dropout 0.5. The "
        "kernel has 4 rounds and the best fit of its grid. The table gives the last accuracy and, "
        "in brackets, the model's exact ceiling, which no curve can pass."
    )
    rows = ([model, *(final(model, d) for d in datasets)] for model in plan.FIGURE.models)
    yield _markdown(["Model", *datasets], rows)
    leads = {
        (model, dataset): max(cell["curve"]) - cells[KERNEL, dataset]["train_accuracy"]
        for (model, dataset), cell in cells.items()
        if model != KERNEL and (KERNEL, dataset) in cells
    }
    above = [f"{m} on {d} ({points(lead)})" for (m, d), lead in leads.items() if lead > 0]
    if leads:
        outcome = f"contradicted by {', '.join(above)}" if above else "supported"
        yield f"In these runs, the statement that no network out-fits the kernel is {outcome}."
