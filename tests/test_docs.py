"""The manual's examples run and print what it shows. `make docs` checks its links."""

import doctest
import inspect
import io
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from docs.extensions import interface

ROOT = Path(__file__).parent.parent
README, TUTORIAL = ROOT / "README.md", ROOT / "docs" / "tutorial.md"
PAGES = [README, *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def scripts(page):
    return [block for block in blocks(page, "python") if not block.startswith(">>>")]


def pages_with(examples, pages=PAGES):
    return pytest.mark.parametrize("page", list(filter(examples, pages)), ids=lambda p: p.name)


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pages_with(lambda page: "\n>>> " in page.read_text(encoding="utf-8"))
def test_sessions_give_what_they_show(page):
    assert doctest.testfile(str(page), module_relative=False, encoding="utf-8").failed == 0


@pytest.mark.slow
@pages_with(scripts, [page for page in PAGES if page not in (README, TUTORIAL)])
def test_scripts_run(page, data_dir, monkeypatch):
    monkeypatch.setenv("EXPRESSIVITY_DATA", str(data_dir))
    names = {}
    for script in scripts(page):
        exec(script, names)


def follow(page, cli):
    """Save the page's files and type its commands. Yields each with its shown and real output."""
    for script in scripts(page):
        with Path(re.match(r"# (\S+\.py)", script)[1]).open("a") as file:
            file.write(script)
    for session in re.split(r"^\$ ", "".join(blocks(page, "console")), flags=re.M)[1:]:
        command, _, shown = session.replace("\\\n", "").partition("\n")
        program, *arguments = shlex.split(command)
        if program == "python":
            run = subprocess.run(
                [sys.executable, *arguments], capture_output=True, text=True, timeout=300
            )
            assert run.returncode == 0, run.stderr
            yield command, shown, run.stdout
        else:
            outcome = cli(*arguments)
            assert outcome.status == 0, outcome.err
            yield command, shown, outcome.out


def assert_shows(shown, printed):
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    assert doctest.OutputChecker().check_output(shown, printed, flags), printed


def test_the_readme_shows_real_output(cli, request, monkeypatch):
    commands = follow(README, cli)
    assert_shows(*next(commands)[1:])
    monkeypatch.setenv("EXPRESSIVITY_DATA", str(request.getfixturevalue("data_dir")))
    assert_shows(*next(commands)[1:])


@pytest.mark.slow
@pytest.mark.parametrize("name", ["auditing", "losses", "ceilings", "refinement"])
def test_a_guide_opens_with_real_output(name, cli, data_dir, monkeypatch):
    monkeypatch.setenv("EXPRESSIVITY_DATA", str(data_dir))
    (session,) = blocks(ROOT / "docs" / f"{name}.md", "console")
    command, _, shown = session.partition("\n")
    assert_shows(shown, cli(*shlex.split(command)[2:]).out)


@pytest.mark.slow
def test_the_tutorial_shows_real_output(cli):
    *exact, (command, shown, printed) = follow(TUTORIAL, cli)
    for _, *outputs in exact:
        assert_shows(*outputs)
    # Training rounds differently on each kind of processor, so its figures are only near.
    assert command.startswith("expressivity train")
    assert_shows(*(re.sub(r"[\d.]*\d|─+", "0", text) for text in (shown, printed)))
    said, got = (list(map(float, re.findall(r"([\d.]+) ±", text))) for text in (shown, printed))
    assert len(got) == 2
    assert got == pytest.approx(said, abs=5)


@pytest.mark.slow
def test_the_readme_commands_run_and_print_what_they_promise(cli, data_dir, nauty, monkeypatch):
    monkeypatch.setenv("EXPRESSIVITY_DATA", str(data_dir))
    for line in blocks(README, "sh")[-1].splitlines():
        command, _, remark = line.partition("#")
        source, _, command = command.rpartition("|")
        if source:
            program, *arguments = source.split()
            call = [nauty(program.removeprefix("nauty-")), *arguments]
            piped = subprocess.run(call, capture_output=True, check=True, timeout=300).stdout
            monkeypatch.setattr(
                sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(piped)))
            )
        outcome = cli(*command.split()[1:], *["--epochs", 2] * ("train" in command))
        assert outcome.status == 0, outcome.err
        assert all(figure in outcome.out for figure in re.findall(r"\d+[.,]\d+", remark))


def test_the_python_page_lists_every_export():
    text = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    packages = [module for module in interface.modules() if module.__name__ in interface.PACKAGES]
    exports = [f"{package.__name__}.{name}" for package in packages for name in package.__all__]
    assert [name for name in exports if f"`{name}`" not in text] == []


def gaps(thing):
    """What its docstring leaves out. One without parameters says what it returns in a sentence."""
    if not (text := inspect.getdoc(thing)):
        return ["a docstring"]
    is_class = inspect.isclass(thing)
    if interface.is_property(thing) or (is_class and not interface.is_ours(thing.__init__)):
        return []
    signature = inspect.signature(thing)
    fields = getattr(thing, "__dataclass_fields__", {}).values()
    internal = {"self", *(field.name for field in fields if not field.repr)}
    parameters = [name for name in signature.parameters if name not in internal and name[0] != "_"]
    sections = re.findall(r"^(?:Args|Attributes):\n((?:    .*\n?)+)", text, re.M)
    listed = re.findall(r"\w+", " ".join(re.findall(r"^    (\S.*?):", "".join(sections), re.M)))
    missing = [name for name in parameters if name not in listed]
    returns = not is_class and signature.return_annotation not in (None, "None")
    if parameters and returns and not re.search(r"^(Returns|Yields):", text, re.M):
        missing.append("Returns")
    return missing


def test_each_documented_function_lists_its_parameters_and_what_it_returns():
    documented = {
        f"{module.__name__}.{name}": thing
        for module in interface.modules()
        for name, thing in interface.exports(module).items()
        if inspect.isclass(thing) or inspect.isroutine(thing)
    }
    for name, kind in list(documented.items()):
        if inspect.isclass(kind):
            documented |= {f"{name}.{key}": each for key, each in interface.members(kind).items()}
    assert {name: gaps(thing) for name, thing in documented.items() if gaps(thing)} == {}
