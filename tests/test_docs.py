"""The manual's examples run, and its links lead somewhere."""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import expressivity
import gnn
import wl

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *ROOT.glob("results/*.md")]
by_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", title).lower().replace(" ", "-") for title in titles}


@by_page
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```", "", page.read_text(encoding="utf-8"))  # a SMILES has `](`
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


@by_page
def test_sessions_give_what_they_show(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert doctest.testfile(str(page), module_relative=False, encoding="utf-8").failed == 0


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


@pytest.mark.slow
@by_page
def test_scripts_run(page, data_dir, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("EXPRESSIVITY_DATA", str(data_dir))
    names = {}
    for script in blocks(page, "python"):
        if not script.startswith(">>>"):
            exec(script, names)


@pytest.mark.parametrize("number", [0, pytest.param(1, marks=pytest.mark.slow)])
def test_the_readme_shows_real_output(number, cli, tmp_path, monkeypatch, request):
    if number:
        monkeypatch.setenv("EXPRESSIVITY_DATA", str(request.getfixturevalue("data_dir")))
    monkeypatch.chdir(tmp_path)
    Path("my_layer.py").write_text(blocks(PAGES[0], "python")[0])
    command, _, shown = blocks(PAGES[0], "console")[number].partition("\n")
    printed = cli(*command.split()[2:]).out
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    assert doctest.OutputChecker().check_output(shown, printed, flags), printed


@pytest.mark.slow
def test_the_readme_commands_run_and_print_what_they_promise(data_dir, nauty, tmp_path):
    nauty("geng")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "EXPRESSIVITY_DATA": str(data_dir)}
    for line in blocks(PAGES[0], "sh")[1].splitlines():
        command, _, remark = line.partition("#")
        command += " --epochs 2" * ("train" in command)
        run = subprocess.run(
            command, shell=True, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert run.returncode == 0, run.stderr
        assert all(figure in run.stdout for figure in re.findall(r"\d+[.,]\d+", remark))


def test_the_python_page_lists_every_export():
    text = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    exports = [f"{p.__name__}.{name}" for p in (wl, gnn, expressivity) for name in p.__all__]
    assert [name for name in exports if f"`{name}`" not in text] == []
