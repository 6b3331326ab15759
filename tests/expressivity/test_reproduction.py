import csv
import itertools
import json
import math
import re
from pathlib import Path
from statistics import fmean, pstdev

import pytest

from expressivity.reproduction import budget, plan
from expressivity.reproduction.cells import cell_folder, stored_cell
from expressivity.reproduction.findings import Statement, verdict
from expressivity.reproduction.page import results_page
from expressivity.reproduction.quoted import quoted_figures
from expressivity.reproduction.table import by_model_and_set, leading, our_rows
from gnn.training.significance import from_deviation

ROOT = Path(__file__).parents[2]


@pytest.fixture
def reproduce(cli, data_dir, tmp_path):
    def run(experiment, *options):
        quick = ["--dataset", "MUTAG", "--epochs", 2, "--folds", 3, "--data-dir", data_dir]
        return cli("reproduce", experiment, "--out", tmp_path, *quick, "--json", *options)

    return run


@pytest.mark.slow
def test_a_cell_is_what_train_gives(reproduce, cli, data_dir):
    (cell,) = reproduce("table-1", "--model", "gin-0").json["cells"]
    options = ["--epochs", 2, "--folds", 3, "--data-dir", data_dir, "--json"]
    (trained,) = cli("train", "MUTAG", "--protocol=paper", *options).json["results"]
    assert (cell["model"], cell["dataset"], cell["seed"]) == ("gin-0", "MUTAG", 0)
    assert (cell["folds"], cell["epoch"]) == (trained["folds"], trained["epoch"])
    assert [cell["settings"][key] for key in ("hidden", "batch_size", "dropout")] == [32, 32, 0.5]
    assert cell["core_seconds"] > 0
    assert cell["commit"]


def test_cells_add_up_in_a_folder_and_the_rest_is_shown_as_not_run(reproduce, tmp_path):
    first = reproduce("table-1", "--model", "gin-0").json
    second = reproduce("table-1", "--model", "gin-0,max-mlp").json
    assert second["cells"][0] == first["cells"][0]  # core-seconds too: nothing was run again
    assert (len(second["cells"]), len(second["not_run"])) == (2, 99)
    assert json.loads((tmp_path / "table1.json").read_bytes()) == second
    with (tmp_path / "table1.csv").open(newline="") as file:
        sources = [row["source"] for row in csv.DictReader(file)]
    assert (sources.count("run"), sources.count("not run")) == (2, 99)
    page = (tmp_path / "results.md").read_text(encoding="utf-8")
    assert "| **gin-eps** |" + " not run |" * 9 in page
    assert "| *paper* | *49.1* | *33.5* | *none* |" in page
    assert "2 of the paper's 95 figures have a run" in page
    assert "do not have the paper's epochs" in page


@pytest.mark.parametrize(
    ("option", "key", "field", "value"),
    [
        ("--search", "searched", "grid_size", 4),
        ("--grid", "searched", "grid_size", 8),
        ("--held-out", "held_out", "protocol", "held-out"),
        ("--degree-features", "degree_features", "features", "degree"),
    ],
)
def test_other_runs_stay_out_of_the_cells(reproduce, option, key, field, value):
    summary = reproduce("table-1", "--model", "mean-mlp", option).json
    assert summary["cells"] == []
    assert [cell[field] for cell in summary[key]] == [value]


def test_figure_4_has_a_curve_and_its_ceiling(reproduce, tmp_path):
    network, kernel = reproduce("figure-4", "--model", "gin-0,wl-kernel").json["cells"]
    assert len(network["curve"]) == 2
    assert network["train_ceiling"] == kernel["train_ceiling"] == 1
    assert (network["settings"]["batch_size"], kernel["settings"]["rounds"]) == (128, 4)
    assert (tmp_path / "figure4.png").read_bytes().startswith(b"\x89PNG")


def test_a_damaged_cell_is_rebuilt_and_other_settings_are_refused(reproduce, tmp_path):
    before = reproduce("table-1", "--model", "gin-0").json
    cell = tmp_path / "cells" / "MUTAG" / "gin-0" / "cell.json"
    cell.write_text(json.dumps(before["cells"][0] | {"mean": None}))
    others = reproduce("table-1", "--model", "max-mlp").json["cells"]
    assert [each["model"] for each in others] == ["max-mlp"]
    cell.write_text("{")
    assert reproduce("table-1", "--model", "gin-0").json["cells"] == before["cells"] + others
    refused = reproduce("table-1", "--model", "gin-0", "--seed", 1)
    assert refused.status == 2
    assert "seed" in refused.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["table1"], "did you mean 'table-1'"),
        (["table-1", "--dataset", "MUTAGG"], "did you mean 'MUTAG'"),
        (["table-1", "--model", "DCNN"], "unknown model"),
        (["table-1", "--grid", "--held-out"], "one at a time"),
        (["figure-4", "--grid"], "with table-1"),
        (["figure-4", "--model", "mine.py:make"], "unknown model"),
        (["table-1", "--missing", "--model", "dgcn"], "did you mean 'dgcnn'"),
    ],
)
def test_bad_usage_is_named(cli, tmp_path, arguments, message):
    outcome = cli("reproduce", *arguments, "--out", tmp_path)
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err


def test_the_cheapest_cells_come_first():
    cells = plan.plan_cells(plan.TABLE)
    assert (len(cells), cells[0].dataset, cells[-1].dataset) == (101, "MUTAG", "REDDIT-MULTI-5K")


def test_the_plan_has_every_figure_of_the_paper_and_its_settings():
    paper = {(cell["model"].lower(), cell["dataset"]) for cell in quoted_figures()["cells"]}
    cells = {(cell.model, cell.dataset): cell for cell in plan.plan_cells(plan.TABLE)}
    assert (len(paper), paper - set(cells)) == (95, set())
    assert {model for model, _ in set(cells) - paper} == {"max-mlp", "max-1-layer"}
    passes = [cells["dgcnn", name].epochs() for name in (*plan.SMALL, "COLLAB")]
    assert passes == [300, 500, 300, 100, 200, 200, 300]
    assert cells["dgcnn", "PROTEINS"].options == {"learning_rate": 1e-5}
    assert len(plan.plan_cells(plan.SEARCHED)) == 7 * 6
    assert len(plan.plan_cells(plan.TABLE, ["PTC"], ["awl"])) == 1  # since it was asked for


def test_the_quoted_figures_are_the_published_ones(data_dir):
    with (data_dir / "table1.csv").open(newline="") as file:
        published = by_model_and_set(csv.DictReader(file))
    quoted = by_model_and_set(quoted_figures()["cells"])
    assert quoted.keys() == published.keys()
    for key, row in published.items():
        for name in ("mean", "std"):
            assert quoted[key][name] == (
                pytest.approx(float(row[name]) / 100) if row[name] else None
            )
        assert quoted[key]["unconfirmed"] == []


def test_a_statement_is_weighed_against_the_best_rival_fold_by_fold():
    scores = {"a": [0.6, 0.8, 0.91], "b": [0.2, 0.4, 0.5], "c": [0.5, 0.71, 0.8]}
    cells = by_model_and_set(
        {"model": m, "dataset": "PTC", "seed": 0, "folds": f, "mean": fmean(f), "std": pstdev(f)}
        for m, f in scores.items()
    )
    statement = Statement("", "validation", "a", ("b", "c"))
    (paired,) = statement.margins(cells).values()
    assert (paired.mean, paired.significant) == (pytest.approx(0.1), True)
    cells["c", "PTC"]["seed"] = 1  # other folds, so no pairs
    (unpaired,) = statement.margins(cells).values()
    assert (unpaired.mean, unpaired.significant) == (pytest.approx(0.1), False)
    assert Statement("", "validation", "a", ("b", "missing")).margins(cells) == {}


@pytest.mark.parametrize(
    ("leads", "word"),
    [
        ([], "not run"),
        ([0.01, 0.0], "not shown"),
        ([0.03, -0.01], "supported"),
        ([-0.03, 0.01], "contradicted"),
        ([-0.03, 0.03], "mixed"),
    ],
)
def test_verdicts(leads, word):
    assert verdict(from_deviation(lead, 0.02, 10) for lead in leads).partition(":")[0] == word


def test_the_page_warns_of_cells_on_different_folds(reproduce, tmp_path):
    reproduce("table-1", "--model", "gin-0")
    assert "different seeds" not in (tmp_path / "results.md").read_text(encoding="utf-8")
    reproduce("table-1", "--model", "gin-eps", "--seed", 3)
    assert "different seeds" in (tmp_path / "results.md").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def published():
    names = ("table1.json", "figure4.json")
    return [json.loads((ROOT / "results" / name).read_bytes()) for name in names]


def test_the_published_page_is_generated_from_the_published_json(published):
    assert (ROOT / "results" / "results.md").read_text(encoding="utf-8") == results_page(*published)


def test_the_published_cells_are_whole_runs(published):
    table, _ = published
    assert len(table["cells"]) + len(table["not_run"]) == 101
    for cell in (cell for section in plan.TABLE_SECTIONS for cell in table[section.key]):
        epochs = plan.Cell(plan.TABLE, cell["dataset"], cell["model"]).epochs()
        assert (cell["settings"].get("epochs", epochs) < epochs) == cell.get("cut_short", False)
        assert (len(cell["folds"]), cell["seed"]) == (10, 0)
        assert cell["mean"] == pytest.approx(sum(cell["folds"]) / 10)


def test_every_figure_of_the_paper_has_a_run_and_the_docs_explain_those_below_it(published):
    cells, short = leading(published[0]), []
    for figure in quoted_figures()["cells"]:
        model, dataset = at = figure["model"].lower(), figure["dataset"]
        if cells[at]["mean"] < figure["mean"] - (0.05 if dataset in ("MUTAG", "PTC") else 0.025):
            short.append(f"{model}` on {dataset}")
        assert model not in plan.BASELINES or cells[at]["core_seconds"] <= 20 * 60
    docs = (ROOT / "docs" / "reproducing.md").read_text(encoding="utf-8")
    assert short == re.findall(r"^### `(.*)", docs, re.MULTILINE)


def test_a_lead_over_a_cell_below_the_paper_says_so(published):
    table, figure = published
    doubt = "REDDIT-BINARY (+9.5, over a run that is below the paper's)"
    assert doubt in results_page(table, figure)
    lower = [cell | {"mean": 0.8} for cell in table["quoted"]["cells"]]
    page = results_page(table | {"quoted": table["quoted"] | {"cells": lower}}, figure)
    assert "REDDIT-BINARY (+9.5, at the one setting tried)" in page


def test_the_page_opens_with_the_table_and_five_sentences(published):
    _, table, sentences, *_ = results_page(*published).split("\n\n")
    assert table.startswith("| Model | IMDB-BINARY |")
    assert len(re.findall(r"\.(?:\s|$)", sentences)) == len(sentences.splitlines()) == 5


def test_a_set_on_which_the_rival_wins_is_named(published):
    swapped = {"gin-0": "max-mlp", "max-mlp": "gin-0"}
    alone = [cell for cell in published[0]["cells"] if cell["dataset"] == "COLLAB"]
    cells = [cell | {"model": swapped.get(cell["model"], cell["model"])} for cell in alone]
    page = results_page(published[0] | {"cells": cells, "searched": []}, published[1])
    assert "(max-mlp) on no set, and significantly worse on COLLAB (-3.0)." in page


def test_searched_cells_lead_only_where_all_seven_were_searched_alike(published):
    table = published[0] | {"searched": []}
    fixed = by_model_and_set(table["cells"])
    for model in plan.VARIANTS:
        assert leading(table) == fixed
        cell = fixed[model, "NCI1"]
        settings = cell["settings"] | {"batch_size": 128, "dropout": 0.0}
        found = {"settings": settings, "grid_size": 4, "mean": 0.9, "std": 0, "folds": [0.9] * 10}
        table["searched"].append(cell | found)
    assert our_rows(table)["mean-mlp"][-2:] == ["62.8 ± 8.7", "90.0 ± 0.0 (b128, d0)"]
    page = results_page(table, published[1])
    assert "On NCI1 each of the seven variants has the best of a grid" in page
    assert "NCI1 (+4.8" not in page
    assert "## Searched settings" not in page
    table["searched"][-1]["grid_size"] = 8
    assert leading(table) == fixed
    page = results_page(table, published[1])
    assert "NCI1 (+4.8, over a run that is below the paper's)" in page
    assert "| mean-mlp | NCI1 | 90.0 ± 0.0 (b128, d0) | 80.9 ± 1.8 | 76.8 ± 1.5 |" in page


MINE = """
import torch

class Counts(torch.nn.Linear):
    def forward(self, x, edge_index):
        return super().forward(x)

def my_net(in_features):
    return Counts(in_features, 4)
"""


@pytest.mark.slow
def test_a_users_row_stands_among_the_committed_ones(
    cli, data_dir, published, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    Path("a_b,&|.py").write_text(MINE)
    name = "a_b,&|.py:my_net"
    options = ["--model", name, "--epochs", 1, "--data-dir", data_dir]
    printed = cli("reproduce", "table-1", "--out", "out", "--dataset", "MUTAG", *options).out
    (trained,) = cli("train", "MUTAG", "--protocol=paper", *options, "--json").json["results"]
    cells = by_model_and_set(json.loads(Path("out/table1.json").read_bytes())["cells"])
    assert cells.pop((name, "MUTAG"))["folds"] == trained["folds"]
    assert cells == by_model_and_set(published[0]["cells"])
    assert len(list(Path("out").glob("*/*/*/run"))) == 1
    mine = f"{100 * trained['mean']:.1f} ± {100 * trained['std']:.1f}"
    assert f"{name} {mine} wl-kernel 87.7 ± 6.0" in " ".join(printed.split())
    assert "do not have the paper's epochs" in printed
    row = r"| **a\_b,\&\|.py:my\_net** |" + " not run |" * 5 + f" {mine} |"
    assert row in Path("out/results.md").read_text(encoding="utf-8")
    latex = Path("out/table1.tex").read_text(encoding="utf-8")
    assert r"a\_b,\&\textbar{}.py:my\_net" + " & not run" * 5 in latex
    assert r"wl-kernel & 74.4 $\pm$ 3.1" in latex
    assert "do not have the paper's epochs" in latex
    with Path("out/table1.csv").open(newline="") as file:
        assert {name, "gin-0"} < {row["model"] for row in csv.DictReader(file)}


def test_missing_runs_what_the_committed_results_lack(reproduce, published, tmp_path, monkeypatch):
    def all_but_one(section):
        cells = published[1]["cells"] if section is plan.FIGURE else published[0][section.key]
        return [cell for cell in cells if (cell["model"], cell["dataset"]) != ("gin-0", "MUTAG")]

    for module in ("summaries", "cells"):
        monkeypatch.setattr(f"expressivity.reproduction.{module}.committed_cells", all_but_one)
    summary = reproduce("table-1", "--missing", "--model", "gin-0,wl-kernel").json
    runs = [path.parts[-4:-1] for path in sorted(tmp_path.glob("*/*/*/run"))]
    assert runs == [("cells", "MUTAG", "gin-0"), ("searched", "MUTAG", "gin-0")]
    assert len(summary["cells"]) == len(published[0]["cells"])


def test_missing_with_nothing_to_run_writes_the_published_files(reproduce, tmp_path):
    assert reproduce("table-1", "--missing", "--model", "wl-kernel").status == 0
    for name in ("table1.json", "table1.csv", "table1.tex", "figure4.json", "results.md"):
        assert (tmp_path / name).read_bytes() == (ROOT / "results" / name).read_bytes(), name


@pytest.mark.parametrize(
    ("seconds_an_epoch", "allowed"), [(0.001, 100), (1, 100), (2, 50), (900, 1)]
)
def test_the_epochs_that_fit_in_20_minutes(monkeypatch, seconds_an_epoch, allowed):
    def train(progress):
        """Ten folds of 100 epochs, after 30 seconds of preparing."""
        for epoch in range(1001):
            seconds = epoch and 30 + epoch * seconds_an_epoch
            monkeypatch.setattr(budget.time, "process_time", lambda now=seconds: now)
            progress(epoch / 100, 10)

    assert budget.affordable_epochs(train, 100) == allowed


def test_a_cell_that_was_cut_short_is_marked_and_resumes_so(reproduce, tmp_path, monkeypatch):
    options = ["table-1", "--model", "dcnn", "--epochs", 7]
    monkeypatch.setattr(budget, "CORE_SECONDS", 0)
    monkeypatch.setattr(budget, "_TIMED_SECONDS", 0)
    (cell,) = reproduce(*options).json["cells"]
    assert (cell["cut_short"], cell["settings"]["epochs"]) == (True, 1)
    assert "(cut short)" in (tmp_path / "results.md").read_text(encoding="utf-8")
    monkeypatch.undo()
    assert reproduce(*options).json["cells"] == [cell]
    (whole,) = reproduce(*options, "--out", tmp_path / "other").json["cells"]
    assert (whole["cut_short"], whole["settings"]["epochs"]) == (False, 2)


def laid_out(out, section, record):
    cell = plan.Cell(section, record["dataset"], record["model"])
    cell_folder(out, cell).mkdir(parents=True, exist_ok=True)
    (cell_folder(out, cell) / "cell.json").write_text(json.dumps(record))
    return cell


def test_every_published_cell_is_read_as_sound(published, tmp_path):
    table, figure = published
    for section in (*plan.TABLE_SECTIONS, plan.FIGURE):
        for record in figure["cells"] if section is plan.FIGURE else table[section.key]:
            assert stored_cell(tmp_path, laid_out(tmp_path, section, record)) == record


@pytest.mark.parametrize("section", [plan.TABLE, plan.FIGURE], ids=lambda section: section.key)
@pytest.mark.parametrize("model", ["gin-0", "wl-kernel"])
def test_a_cell_with_any_key_damaged_gets_a_note_or_is_harmless(
    published, section, model, tmp_path, caplog
):
    summary = published[section is plan.FIGURE]
    good = by_model_and_set(summary["cells"])[model, "MUTAG"]
    cell = laid_out(tmp_path, section, good)
    refused = set()
    for key, value in itertools.product(good, [None, "x", [], {}, [None], math.nan, -1, ...]):
        damaged = {k: v for k, v in (good | {key: value}).items() if v is not ...}
        (cell_folder(tmp_path, cell) / "cell.json").write_text(json.dumps(damaged))
        caplog.clear()
        if (record := stored_cell(tmp_path, cell)) is None:
            assert "cell.json is damaged" in caplog.text
            refused |= {key} if value is None else set()
            continue
        shown = [
            each | {"cells": [record] if each is summary else [], "searched": []}
            for each in published
        ]
        assert f"{100 * good['mean']:.1f}" in results_page(*shown)
    assert refused >= {"mean", "std", "folds", "model", "settings", "commit", "format_version"}
