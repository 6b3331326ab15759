import csv
import json
from pathlib import Path

import pytest

from expressivity.reproduction import plan
from expressivity.reproduction.findings import Margin, Statement, by_model_and_set, verdict
from expressivity.reproduction.page import results_page
from expressivity.reproduction.quoted import quoted_figures

ROOT = Path(__file__).parents[2]


@pytest.fixture
def reproduce(cli, data_dir, tmp_path):
    def run(experiment, *options):
        quick = ["--dataset", "MUTAG", "--epochs", 2, "--folds", 3, "--data-dir", data_dir]
        return cli("reproduce", experiment, "--out", tmp_path, *quick, "--json", *options)

    return run


def test_a_cell_is_what_train_gives(reproduce, cli, data_dir):
    (cell,) = reproduce("table-1", "--model", "gin-0").json["cells"]
    options = ["--epochs", 2, "--folds", 3, "--data-dir", data_dir, "--json"]
    (trained,) = cli("train", "MUTAG", *options).json["results"]
    assert (cell["model"], cell["dataset"], cell["seed"]) == ("gin-0", "MUTAG", 0)
    assert (cell["folds"], cell["epoch"]) == (trained["folds"], trained["epoch"])
    assert [cell["settings"][key] for key in ("hidden", "batch_size", "dropout")] == [32, 32, 0.5]
    assert cell["core_seconds"] > 0
    assert cell["commit"]


def test_cells_add_up_in_a_folder_and_the_rest_is_shown_as_not_run(reproduce, tmp_path):
    first = reproduce("table-1", "--model", "gin-0").json
    second = reproduce("table-1", "--model", "gin-0,max-mlp").json
    assert second["cells"][0] == first["cells"][0]  # core-seconds too: nothing was run again
    assert (len(second["cells"]), len(second["not_run"])) == (2, 70)
    assert json.loads((tmp_path / "table1.json").read_bytes()) == second
    with (tmp_path / "table1.csv").open(newline="") as file:
        sources = [row["source"] for row in csv.DictReader(file)]
    assert (sources.count("run"), sources.count("not run")) == (2, 70)
    page = (tmp_path / "results.md").read_text(encoding="utf-8")
    assert "| **gin-eps** |" + " not run |" * 9 in page
    assert "*DCNN, quoted*" in page
    assert "do not have the paper's 350 epochs" in page


@pytest.mark.parametrize(
    ("option", "key", "field", "value"),
    [
        ("--grid", "searched", "grid_size", 8),
        ("--held-out", "held_out", "protocol", "held-out"),
        ("--degree-features", "degree_features", "features", "degree"),
    ],
)
def test_other_runs_stay_out_of_the_cells(reproduce, option, key, field, value):
    summary = reproduce("table-1", "--model", "mean-mlp", option).json
    assert summary["cells"] == []
    assert [cell[field] for cell in summary[key]] == [value]


def test_figure_4_has_a_curve_under_its_ceiling(reproduce, tmp_path):
    network, kernel = reproduce("figure-4", "--model", "gin-0,wl-kernel").json["cells"]
    assert len(network["curve"]) == 2
    assert max(network["curve"]) <= network["train_ceiling"] == kernel["train_ceiling"] == 1
    assert (network["settings"]["batch_size"], kernel["settings"]["rounds"]) == (128, 4)
    assert (tmp_path / "figure4.png").read_bytes().startswith(b"\x89PNG")


def test_a_damaged_cell_is_rebuilt_and_other_settings_are_refused(reproduce, tmp_path):
    before = reproduce("table-1", "--model", "gin-0").json
    (tmp_path / "cells" / "MUTAG" / "gin-0" / "cell.json").write_text("{")
    assert reproduce("table-1", "--model", "gin-0").json["cells"] == before["cells"]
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
    ],
)
def test_bad_usage_is_named(cli, tmp_path, arguments, message):
    outcome = cli("reproduce", *arguments, "--out", tmp_path)
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err


def test_the_cheapest_cells_come_first():
    cells = plan.plan_cells(plan.TABLE)
    assert (len(cells), cells[0].dataset, cells[-1].dataset) == (72, "MUTAG", "REDDIT-MULTI-5K")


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
        assert quoted[key]["unconfirmed"] == row["unconfirmed"].split()


def test_a_statement_is_weighed_against_the_best_rival_and_the_larger_spread():
    cells = by_model_and_set(
        {"model": model, "dataset": "PTC", "mean": mean, "std": std}
        for model, mean, std in [("a", 0.75, 0.01), ("b", 0.5, 0.5), ("c", 0.625, 0.25)]
    )
    assert Statement("", "validation", "a", ("b", "c")).margins(cells) == {
        "PTC": Margin(0.125, 0.25)
    }
    assert Statement("", "validation", "a", ("b", "missing")).margins(cells) == {}


@pytest.mark.parametrize(
    ("leads", "word"),
    [
        ([], "not run"),
        ([0.01, 0.0], "within the spread"),
        ([0.03, -0.01], "supported"),
        ([-0.03, 0.01], "contradicted"),
        ([-0.03, 0.03], "mixed"),
    ],
)
def test_verdicts(leads, word):
    assert verdict(Margin(lead, 0.02) for lead in leads).partition(":")[0] == word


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


def test_the_published_cells_are_whole_runs_under_their_ceilings(published):
    table, figure = published
    assert len(table["cells"]) + len(table["not_run"]) == 72
    for cell in table["cells"]:
        assert (len(cell["folds"]), cell["settings"].get("epochs", 350)) == (10, 350)
        assert cell["mean"] == pytest.approx(sum(cell["folds"]) / 10)
    for cell in table["cells"] + figure["cells"]:
        assert max(cell.get("curve", [cell["train_accuracy"]])) <= cell["train_ceiling"]
