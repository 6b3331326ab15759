import inspect
import signal
import zipfile

import pytest

import gnn
from expressivity.cli import train
from expressivity.cli.options import for_typer

QUICK = ["--epochs=2", "--steps-per-epoch=2", "--folds=2", "--rounds=1", "--engine=torch"]


def write_pairs(path, graphs):
    """Each graph is one edge, given as (label, label, class)."""
    lines = [f"2 {target}\n{first} 1 1\n{second} 1 0\n" for first, second, target in graphs]
    path.write_text(f"{len(graphs)}\n{''.join(lines)}")
    return path


def test_several_models_give_one_table_with_protocol_ceiling_and_settings(cli):
    outcome = cli(
        "train",
        "HUBS",
        "--model=mean-mlp,wl-kernel",
        "--hidden=4,8",
        "--protocol=paper",
        *QUICK,
    )
    assert outcome.status == 0
    row = next(line for line in outcome.out.splitlines() if line.startswith("mean-mlp "))
    assert row.split() == ["mean-mlp", "50.0", "±", "0.0", "1", "50.0", "50.0", "per-colour"]
    for expected in ("optimistic", "constant features", "hidden 4", "from 2 settings", "libsvm"):
        assert expected in outcome.out


def test_the_default_is_held_out_and_says_so(cli):
    outcome = cli("train", "HUBS", "--model=wl-kernel", *QUICK)
    assert "Protocol held-out" in outcome.out and "optimistic" not in outcome.out
    assert "ceiling is the best training score" in outcome.out


def test_json_has_the_promised_keys(cli):
    (result,) = cli("train", "HUBS", "--json", *QUICK).json["results"]
    assert (result["model"], len(result["folds"])) == ("gin-0", 2)
    assert result["mean"] == pytest.approx(sum(result["folds"]) / 2)
    assert result["epoch"] in (1, 2) and 0 <= result["std"] <= 0.5
    assert result["train_bound"] == 1


def test_the_commands_defaults_are_the_librarys():
    library = inspect.signature(gnn.cross_validate).parameters
    for name, option in inspect.signature(for_typer(train.command)).parameters.items():
        if name in library and name != "model":
            assert str(option.default) == str(library[name].default), name


def test_predict_reuses_the_runs_vocabulary_and_classes(cli, tmp_path):
    data = write_pairs(tmp_path / "old.txt", [(1, 1, -1), (1000, 1000, 1)] * 4)
    new = write_pairs(tmp_path / "new.txt", [(1000, 1000, 0), (1, 1, 0), (2, 3, 0)])
    run = tmp_path / "run"
    models = ["--model=gin-0", "--model=wl-kernel"]
    assert (
        cli(
            "train", data, "--out", run, *models, *QUICK, "--steps-per-epoch=15", "--group=none"
        ).status
        == 0
    )
    for model in models:
        assert cli("predict", run, new, model, "--json").json["predictions"][:2] == [1, -1]
    assert cli("predict", run, new, models[1]).out.splitlines()[3].split() == [
        "1",
        "-1",
        "1.000",
        "0.000",
        "False",
    ]
    assert "choose one of gin-0, wl-kernel" in cli("predict", run, new).err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["train", "HUBS", "--hidden", "16;32"], "--hidden takes whole numbers"),
        (["train", "HUBS", "--dropout", "0.5,"], "--dropout takes numbers"),
        (["train", "HUBS", "--folds", "101"], "fewer than the 101 folds"),
        (["train", "HUBS", "--features", "label"], "have none"),
        (["train", "HUBS", "--model", "missing.py:make"], "no such file"),
        (["train", "g6:Bw"], "no classes"),
        (["predict", "nowhere", "HUBS"], "not a run folder"),
    ],
)
def test_bad_input_gets_one_line(cli, arguments, message):
    outcome = cli(*arguments)
    assert (outcome.status, outcome.out, len(outcome.err.splitlines())) == (2, "", 1)
    assert message in outcome.err


@pytest.mark.slow
def test_gin_learns_mutag(cli, data_dir):
    report = cli("train", "MUTAG", "--data-dir", data_dir / "paper", "--epochs=20", "--json").json
    (result,) = report["results"]
    assert (report["features"], result["engine"]) == ("label", "compiled")
    assert result["mean"] > 0.8  # the larger class is 0.665 of the graphs


def test_ctrl_c_while_a_checkpoint_is_written_is_a_plain_stop(cli, caplog, tmp_path, monkeypatch):
    """The zip file then refuses to close, and its ValueError takes the place of the interrupt."""
    opened = zipfile.ZipFile.open

    def interrupted(*arguments, **options):
        opened(*arguments, **options)
        raise KeyboardInterrupt

    monkeypatch.setattr(zipfile.ZipFile, "open", interrupted)
    monkeypatch.setattr(zipfile.ZipFile, "__del__", lambda self: None)
    monkeypatch.setattr(zipfile._ZipWriteFile, "close", lambda self: None)
    assert cli("train", "HUBS", "--epochs", 1, "--out", tmp_path / "run").status == 130
    assert "same command resumes" in caplog.text


def test_ctrl_c_waits_until_an_archive_is_closed(cli, tmp_path, monkeypatch):
    opened, finished = zipfile.ZipFile.open, []

    def interrupted(*arguments, **options):
        member = opened(*arguments, **options)
        signal.raise_signal(signal.SIGINT)
        finished.append(member)
        return member

    monkeypatch.setattr(zipfile.ZipFile, "open", interrupted)
    assert cli("train", "HUBS", "--epochs", 1, "--out", tmp_path / "run").status == 130
    assert finished and all(member.closed for member in finished)
