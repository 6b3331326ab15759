"""`expressivity reproduce`."""

from collections.abc import Sequence
from itertools import compress
from pathlib import Path
from typing import Any

from expressivity.cli.inputs import DataDirOption
from expressivity.cli.models import listed_names
from expressivity.cli.output import JsonOption, print_json, print_table, progress_bar, say
from expressivity.reproduction import plan
from wl.errors import InputError, note, require_choice


def command(
    experiment: str,
    *,
    out: Path,
    dataset: list[str] | None = None,
    model: list[str] | None = None,
    missing: bool = False,
    search: bool = False,
    grid: bool = False,
    held_out: bool = False,
    degree_features: bool = False,
    epochs: int = plan.EPOCHS,
    folds: int = plan.FOLDS,
    seed: int = 0,
    jobs: int = 1,
    scheduler: str | None = None,
    device: str = "cpu",
    data_dir: DataDirOption = None,
    json: JsonOption = False,
) -> None:
    """Rerun the paper's Table 1 or Figure 4. The same command resumes.

    Args:
        experiment (EXPERIMENT): Rerun table-1 or figure-4.
        out (DIR): Keep the runs and their summaries in this folder.
        dataset (NAME): Run only this data set. For several, repeat the option or use commas.
        model (M): Run only this model, which may be your own file.py:factory. For several, repeat
            the option or use commas.
        missing: Take the project's own results as they are, and run only the cells that they lack.
        search: Search the batch size and dropout of the seven variants, on the six small sets.
        grid: Search the paper's whole grid, on all nine sets.
        held_out: Score gin-0 and three baselines under the held-out protocol of Errica et al.
        degree_features: Give mean-mlp the nodes' degrees on the REDDIT sets, and not a constant.
        epochs (N): Train for N epochs. Fewer make a quick trial.
        folds (N): Cross-validate on N folds. Fewer make a quick trial.
        seed (S): This seed decides the folds, the weights and the batches.
        jobs (N): Use N worker processes; -1 is one for each core.
        scheduler (ADDRESS): Run on the Dask cluster whose scheduler has this address.
        device (D): Train on this torch device, such as cuda.
    """
    require_choice("experiment", experiment, ("table-1", "figure-4"))
    asked = search, grid, held_out, degree_features
    extras = [*compress((plan.SEARCHED, plan.WHOLE_GRID, plan.HELD_OUT, plan.DEGREES), asked)]
    if len(extras) > (experiment == "table-1"):
        raise InputError(
            "--search, --grid, --held-out, --degree-features go one at a time, with table-1"
        )
    section = plan.FIGURE if experiment == "figure-4" else next(iter(extras), plan.TABLE)
    datasets, models = listed_names(dataset), listed_names(model)
    if missing:
        sections = plan.TABLE_SECTIONS if section is plan.TABLE else [section]
        cells = _not_committed(sections, datasets, models)
    else:
        cells = plan.plan_cells(section, datasets, models)

    from expressivity.reproduction.running import run_cells
    from expressivity.reproduction.summaries import write_summaries
    from expressivity.reproduction.table import accuracy

    options = {"folds": folds, "seed": seed, "jobs": jobs, "scheduler": scheduler, "device": device}
    rows = []
    with progress_bar(experiment) as progress:
        records = run_cells(cells, out, data_dir, progress, epochs, **options)
        for cell, record in zip(cells, records, strict=True):
            table, figure = write_summaries(out, missing)
            remarks = [] if cell.section is section else [cell.section.key.replace("_", " ")]
            remarks += ["cut short"] * record["cut_short"]
            rows.append([cell.dataset, cell.model, ", ".join([accuracy(record), *remarks])])
            note(f"cell {len(rows)} of {len(cells)}: {' '.join(rows[-1])}")
    if not cells:
        note("the project's own results have all of these cells")
        out.mkdir(parents=True, exist_ok=True)
        table, figure = write_summaries(out, missing)
    if json:
        print_json(figure if section is plan.FIGURE else table)
        return
    if section is plan.TABLE and any(map(plan.is_own, models)):
        _print_among_ours(table, {cell.dataset for cell in cells})
    elif rows:
        measure = "Training accuracy" if section is plan.FIGURE else "Accuracy"
        print_table(["Data set", "Model", f"{measure}, %"], sorted(rows))
    say(f"\n{out / 'results.md'} sets these beside the published figures.")


def _not_committed(
    sections: Sequence[plan.Section], datasets: list[str], models: list[str]
) -> list[plan.Cell]:
    from expressivity.reproduction.cells import committed_cells
    from expressivity.reproduction.table import by_model_and_set

    have = {section.key: by_model_and_set(committed_cells(section)) for section in sections}
    planned = [cell for section in sections for cell in plan.plan_cells(section)]
    wanted = plan.narrowed(planned, datasets, models)
    return [cell for cell in wanted if (cell.model, cell.dataset) not in have[cell.section.key]]


def _print_among_ours(table: dict[str, Any], datasets: set[str]) -> None:
    from expressivity.reproduction.table import caption, leading, our_rows, own_models
    from expressivity.reproduction.takeaways import against_the_rest

    rows = [["Model", *plan.DATASETS], *([name, *row] for name, row in our_rows(table).items())]
    kept = [0, *(place for place, name in enumerate(plan.DATASETS, 1) if name in datasets)]
    heading, *body = ([row[place] for place in kept] for row in rows)
    print_table(heading, body)
    say(f"\n{caption(table)}")
    for model in own_models(table):
        for sentence in against_the_rest(leading(table), model, plan.TABLE.models):
            say(sentence)
