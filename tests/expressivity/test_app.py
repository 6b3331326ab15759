import importlib.metadata

import pytest

from expressivity.cli.app import COMMANDS


def test_the_version_is_the_installed_one(cli):
    outcome = cli("--version")
    assert (outcome.status, outcome.out.strip()) == (0, importlib.metadata.version("expressivity"))


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_takes_json(cli, command):
    assert "--json" in cli(command, "--help").out


@pytest.mark.parametrize("arguments", [["nonsense"], ["compare"], ["verify", "--seed", "many"]])
def test_bad_usage_is_one_line_and_status_2(cli, arguments):
    outcome = cli(*arguments)
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
