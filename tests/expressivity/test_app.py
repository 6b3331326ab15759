import errno
import importlib.metadata
import os
import subprocess
import sys
from contextlib import redirect_stdout
from pathlib import Path

import pytest
import typer

from expressivity.cli.app import COMMANDS, _build_app, main
from expressivity.cli.output import print_table, say
from tests.wl.formats.samples import put, zipped
from wl.errors import note


def test_the_version_is_the_installed_one(cli):
    outcome = cli("--version")
    assert (outcome.status, outcome.out.strip()) == (0, importlib.metadata.version("expressivity"))


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_takes_json_and_explains_each_option(cli, command):
    assert "--json" in (text := cli(command, "--help").out) and "Args:" not in text
    for option in typer.main.get_command(_build_app([command])).commands[command].params:
        assert option.help[0].isupper() and option.help.endswith("."), option.name


@pytest.mark.parametrize("arguments", [["nonsense"], ["compare"], ["verify", "--seed", "many"]])
def test_bad_usage_is_one_line_and_status_2(cli, arguments):
    outcome = cli(*arguments)
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)


def run(*arguments, stdout, stderr=subprocess.PIPE, **environment):
    command = [sys.executable, "-m", "expressivity", *map(str, arguments)]
    return subprocess.run(
        command, stdout=stdout, stderr=stderr, text=True, env=os.environ | environment, timeout=600
    )


@pytest.fixture
def closed_pipe():
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "w") as stream:
        yield stream


def test_a_closed_pipe_costs_neither_the_figure_nor_the_status(closed_pipe, tmp_path):
    done = run("compare", "g6:Bw", "g6:Bg", "--plot", tmp_path / "z.svg", stdout=closed_pipe)
    assert (done.returncode, "Error" in done.stderr) == (0, False)
    assert (tmp_path / "z.svg").read_text().endswith("</svg>\n")


@pytest.mark.parametrize(("arguments", "status"), [(["--help"], 0), (["nonsense"], 2)])
def test_both_streams_may_be_closed(closed_pipe, arguments, status):
    assert run(*arguments, stdout=closed_pipe, stderr=closed_pipe).returncode == status


def test_a_failed_expectation_is_status_1_with_a_closed_pipe_too(closed_pipe):
    with redirect_stdout(closed_pipe):
        assert main(["audit", "no-edges", "--rounds", "1", "--expect", "matches"]) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize("arguments", [["datasets"], ["datasets", "--json"]])
def test_standard_output_on_a_full_disk_is_one_line_and_status_2(arguments):
    with Path("/dev/full").open("w") as full:
        done = run(*arguments, stdout=full)
    line = "error: cannot write standard output: No space left on device\n"
    assert (done.returncode, done.stderr) == (2, line)


def test_what_the_terminal_cannot_encode_is_written_out(tmp_path):
    cache = {"EXPRESSIVITY_CACHE": str(tmp_path / "数据"), "PYTHONIOENCODING": "cp1252"}
    done = run("datasets", stdout=subprocess.PIPE, **cache)
    assert (done.returncode, r"\u6570\u636e" in done.stdout) == (0, True)


GREEDY = """
import numpy, torch
def tensor(in_features): return torch.empty(2**60, dtype=torch.uint8)
def array(in_features): return numpy.empty(2**60, dtype=numpy.uint8)
"""


@pytest.mark.parametrize("factory", ["tensor", "array"])
def test_a_model_that_runs_out_of_memory_is_told_what_to_lower(cli, factory, tmp_path):
    (tmp_path / "greedy.py").write_text(GREEDY)
    outcome = cli("train", "HUBS", "--model", f"{tmp_path}/greedy.py:{factory}")
    assert (outcome.status, outcome.err.count("\n")) == (2, 1)
    assert "out of memory; lower --hidden, --rounds, --batch-size, --jobs" in outcome.err


def test_the_advice_names_only_the_commands_own_options(cli, monkeypatch):
    monkeypatch.setattr("wl.compare", lambda *_, **__: bytearray(2**60))
    outcome = cli("compare", "g6:Bw", "g6:Bg")
    assert outcome.status == 2
    assert outcome.err == "error: out of memory; lower --rounds or the size of the input\n"


def test_a_name_is_not_taken_for_a_lack_of_memory(cli, tmp_path):
    assert "error: out of memory" not in cli("census", tmp_path / "out of memory.g6").err


ESCAPES = "\x1b[2J\x1b]0;title\x07\x9b1m\u202e"
AS_TEXT = r"\x1b[2J\x1b]0;title\x07\x9b1m\u202e"


def test_escape_sequences_are_shown_as_text(capsys, caplog):
    say(ESCAPES)
    print_table([ESCAPES], [[ESCAPES]])
    note(ESCAPES)
    assert (capsys.readouterr().out.count(AS_TEXT), caplog.text.count(AS_TEXT)) == (3, 1)


def test_so_is_a_file_name_in_a_result_and_in_an_error(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path(f"{ESCAPES}.g6").write_text("Bw\n")
    assert AS_TEXT in cli("compare", f"{ESCAPES}.g6", "g6:Bg").out
    assert AS_TEXT in cli("compare", f"{ESCAPES}2.g6", "g6:Bg").err


def test_so_is_a_class(cli, tmp_path):
    rows = [(f"g{graph}", f"{ESCAPES}{graph % 2}") for graph in range(4)]
    edges, targets = "graph,source,target\n", "graph,class\n"
    edges += "".join(f"{graph},a,b\n" for graph, _ in rows)
    targets += "".join(f"{graph},{name}\n" for graph, name in rows)
    data = put(tmp_path, "set.zip", zipped({"edges.csv": edges, "targets.csv": targets}))
    cli(
        "train",
        data,
        "--model=wl-kernel",
        "--rounds=1",
        "--protocol=whole-set",
        "--out",
        tmp_path / "run",
    )
    for outcome in (cli("inspect", data), cli("predict", tmp_path / "run", data)):
        assert (r"\x1b[2J" in outcome.out, "\x1b" in outcome.out + outcome.err) == (True, False)


def test_a_full_disk_leaves_the_old_figure_whole(cli, tmp_path, monkeypatch):
    def sync(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    figure = put(tmp_path, "pair.svg", "the old figure")
    monkeypatch.setattr(os, "fsync", sync)
    outcome = cli("compare", "g6:Bw", "g6:Bg", "--plot", figure)
    assert (outcome.status, figure.read_text()) == (2, "the old figure")
    assert f"cannot write {figure}: No space left on device" in outcome.err
