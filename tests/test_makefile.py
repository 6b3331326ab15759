"""`make demo` refuses a Python that it cannot install into, before it makes anything."""

import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize(
    ("version", "system", "machine", "found"),
    [
        ((3, 10), "linux", "x86_64", "is CPython 3.10,"),
        ((3, 11), "linux", "aarch64", None),
        ((3, 14), "darwin", "arm64", None),
        ((3, 15), "win32", "AMD64", "is CPython 3.15,"),
        ((3, 12), "darwin", "x86_64", "is CPython 3.12 for Intel Macs,"),
    ],
)
def test_which_pythons_are_served(version, system, machine, found, monkeypatch, capsys):
    with monkeypatch.context() as patch:
        patch.setattr("sys.version_info", version)
        patch.setattr("sys.platform", system)
        patch.setattr("platform.machine", lambda: machine)
        runpy.run_path(str(ROOT / ".ci" / "check_python.py"))
    said = capsys.readouterr().out
    assert said.startswith(found) if found else not said


@pytest.mark.skipif(sys.platform == "win32", reason="needs make and a shell")
def test_make_demo_says_so_in_one_line(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.version_info = (3, 15, 0)")
    done = subprocess.run(
        ["make", "demo", f"PYTHON={sys.executable}", f"VENV={tmp_path / 'venv'}"],
        cwd=ROOT,
        env={"PATH": os.environ["PATH"], "PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert "is CPython 3.15, but" in done.stderr and "3.11 to 3.14" in done.stderr
    assert not (tmp_path / "venv").exists()
