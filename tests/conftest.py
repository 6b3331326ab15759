"""Settings and fixtures for the whole suite."""

import hashlib
import json
import os
import shutil
import signal
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

ROOT = Path(__file__).parent.parent


def _kernel_fingerprint():
    """numba misses a change to a kernel called from another file, and the bounds-check flag."""
    digest = hashlib.sha256(os.environ.get("NUMBA_BOUNDSCHECK", "").encode())
    for package in ("wl", "gnn", "expressivity"):
        for path in sorted((ROOT / package).rglob("*.py")):
            source = path.read_bytes()
            if b"numba" in source or b"compiling" in source or b"kernel" in source:
                digest.update(source)
    return digest.hexdigest()[:16]


os.environ.setdefault("NUMBA_CACHE_DIR", str(ROOT / ".cache" / "numba" / _kernel_fingerprint()))
os.environ.setdefault("MPLBACKEND", "agg")
# No test reads the user's data or cache, and any download goes to a closed port on this machine.
os.environ.pop("EXPRESSIVITY_DATA", None)
os.environ["EXPRESSIVITY_CACHE"] = str(ROOT / ".cache" / "no-downloads")
os.environ["EXPRESSIVITY_MIRROR"] = "http://127.0.0.1:9"
os.environ["NO_PROXY"] = os.environ["no_proxy"] = "127.0.0.1"
# The suite runs one process a core.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# A job started in the background ignores Ctrl-C, and a test of stopping would then never end.
signal.signal(signal.SIGINT, signal.default_int_handler)

_COMMON = {"deadline": None, "database": None, "suppress_health_check": [HealthCheck.too_slow]}
settings.register_profile("seeded", max_examples=50, derandomize=True, **_COMMON)
settings.register_profile("thorough", max_examples=1000, derandomize=False, **_COMMON)
settings.load_profile("seeded")


def _missing(reason):
    if os.environ.get("CI"):
        pytest.fail(f"{reason}, and CI may not skip")
    pytest.skip(reason)


@pytest.fixture(scope="session")
def data_dir():
    """The folder of real data, with `paper/`, `tu/` and `pairs/` in it."""
    folder = Path(os.environ.get("EXPRESSIVITY_TEST_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        _missing(f"no real data in {folder}; set EXPRESSIVITY_TEST_DATA")
    return folder.resolve()


@pytest.fixture(scope="session")
def nauty():
    """`nauty("geng")` is the path of that program."""
    return lambda name: shutil.which(f"nauty-{name}") or _missing("nauty is not installed")


@pytest.fixture(scope="session")
def chromium():
    """The path of the browser."""
    names = ("chromium", "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None) or _missing("chromium is missing")


@pytest.fixture(scope="session")
def firefox():
    """The path of the browser."""
    return shutil.which("firefox-esr") or shutil.which("firefox") or _missing("firefox is missing")


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """`cli("compare", "decalin", "--json")` runs a command in this process."""
    from expressivity.cli.app import main

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return Outcome(status, *capsys.readouterr())

    return run
