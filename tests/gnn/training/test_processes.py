"""Real worker processes, signals and a Dask cluster on loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager, suppress

import distributed
import psutil
import pytest
from joblib.externals import loky

import gnn
import wl
from gnn.models.factories import load_factory
from gnn.training.pool import Pool
from tests.gnn.training.samples import OWN_MODEL, QUICK, SCHEDULE, checkpoint, noisy_graphs, numbers

pytestmark = pytest.mark.slow

GRAPHS = noisy_graphs()
LONG = {"epochs": 100, "steps_per_epoch": 5, "folds": 4, "hidden": 8, "rounds": 2}
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def wait_for(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return found


@contextmanager
def python(*arguments, **options):
    """A child in a process group of its own, which does not outlive the test."""
    command = [sys.executable, "-m", *map(str, arguments)]
    # A shell's background job ignores Ctrl-C, and would hand that on.
    options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, start_new_session=True, text=True, **options) as child:
        try:
            yield child
        finally:
            with suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)


def train_command(out):
    options = [f"--{name.replace('_', '-')}={value}" for name, value in LONG.items()]
    arguments = ["HUBS", *options, "--jobs=2", "--checkpoint-seconds=0", "--out", out]
    return python("expressivity", "train", *arguments, stderr=subprocess.PIPE)


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def is_importing(process):
    with suppress(psutil.NoSuchProcess):
        return "LokyProcess" in " ".join(process.cmdline()) and process.cpu_times().user > 0.1
    return False


@pytest.fixture(scope="module")
def unbroken():
    return numbers(gnn.cross_validate(gnn.generated.hubs(), **LONG))


def test_jobs_change_no_number(tmp_path):
    (tmp_path / "mine.py").write_text(OWN_MODEL)
    factory = load_factory(f"{tmp_path}/mine.py:Net")
    models = ["gin-eps", "wl-kernel", f"{tmp_path}/mine.py:Net", lambda width: factory(width)]
    options = QUICK | {"protocol": "held-out", "engine": "auto"}
    assert numbers(
        gnn.cross_validate(GRAPHS, models, jobs=2, checkpoint_seconds=0, **options)
    ) == numbers(gnn.cross_validate(GRAPHS, models, **options))


def test_a_killed_run_leaves_no_worker_and_resumes_to_the_same_numbers(unbroken, tmp_path):
    with train_command(tmp_path) as child:
        wait_for((tmp_path / "0-gin-0" / "setting-0-fold-0.npz").exists)
        with pytest.raises(wl.InputError, match="another process"):
            gnn.cross_validate(gnn.generated.hubs(), out=tmp_path, **LONG)
        workers = psutil.Process(child.pid).children(recursive=True)
        child.kill()
        wait_for(lambda: not any(map(alive, workers)), seconds=60)
    assert len(workers) >= 2 and not (tmp_path / "results.json").exists()
    assert checkpoint(tmp_path, "0-gin-0/setting-0-fold-0").done > 0
    assert numbers(gnn.cross_validate(gnn.generated.hubs(), out=tmp_path, **LONG)) == unbroken


@pytest.mark.parametrize("moment", ["while workers start", "in training"])
def test_ctrl_c_stops_everything_without_a_traceback(moment, unbroken, tmp_path):
    with train_command(tmp_path) as child:
        children = psutil.Process(child.pid).children
        if moment == "in training":
            wait_for((tmp_path / "0-gin-0" / "setting-0-fold-1.npz").exists)
        else:
            wait_for(lambda: any(map(is_importing, children())))
        workers = children(recursive=True)
        os.killpg(child.pid, signal.SIGINT)  # as a terminal does
        errors = child.communicate(timeout=120)[1]
        wait_for(lambda: not any(map(alive, workers)), seconds=60)
    assert child.returncode == 130, errors
    assert "same command resumes" in errors and "Traceback" not in errors
    if moment == "in training":
        assert numbers(gnn.cross_validate(gnn.generated.hubs(), out=tmp_path, **LONG)) == unbroken


def test_a_pool_that_is_closed_as_a_call_arrives_raises_nothing_in_its_thread(monkeypatch):
    manager, raised = loky.process_executor._ExecutorManagerThread, []
    wait = manager.wait_result_broken_or_wakeup
    monkeypatch.setattr(
        manager, "wait_result_broken_or_wakeup", lambda x: (wait(x), time.sleep(0.3))[0]
    )
    monkeypatch.setattr(threading, "excepthook", raised.append)
    pool = Pool(2)
    for key in range(2):
        pool.submit(key, time.sleep, 60)
        time.sleep(0.1)
    pool.close()
    assert not raised


def test_a_worker_that_dies_gets_a_message():
    parent = os.getpid()

    def factory(in_features):
        if os.getpid() != parent:
            os._exit(1)
        return gnn.build("gcn", in_features, 2)

    with pytest.raises(wl.InputError, match="a worker process was killed"):
        gnn.cross_validate(GRAPHS, factory, jobs=2, **SCHEDULE)


def test_a_cluster_that_loses_a_worker_gives_the_same_numbers(tmp_path):
    elsewhere, contact, file = tmp_path / "cluster", tmp_path / "contact.json", tmp_path / "mine.py"
    elsewhere.mkdir()
    file.write_text(OWN_MODEL)
    models = ["gin-0", "wl-kernel", f"{file}:Net"]
    options = QUICK | {"epochs": 6, "folds": 6, "engine": "auto"}
    expected = numbers(gnn.cross_validate(GRAPHS, models, **options))
    with ExitStack() as stack:

        def dask(*arguments):
            return stack.enter_context(python("dask", *arguments, *LOOPBACK, cwd=elsewhere))

        scheduler = dask("scheduler", "--port", 0, "--scheduler-file", contact)
        text = wait_for(lambda: contact.exists() and contact.read_text())
        address = json.loads(text)["address"]
        workers = [dask("worker", address, "--no-nanny", "--nthreads", 2) for _ in range(2)]
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=240)

        def sabotage(done, total):
            file.unlink(missing_ok=True)  # so the workers cannot be reading it from this disk
            if done > 2:
                workers[0].kill()

        options |= {"scheduler": address, "checkpoint_seconds": 0}
        report = gnn.cross_validate(
            GRAPHS, models, out=tmp_path / "run", progress=sabotage, **options
        )
        assert workers[0].poll() == -signal.SIGKILL
        assert numbers(report) == expected

        with pytest.raises(wl.InputError, match="lower learning rate"):
            gnn.cross_validate(GRAPHS, "gcn", learning_rate=1e30, **options)
        with pytest.raises(wl.InputError, match="lost its scheduler"):
            gnn.cross_validate(
                GRAPHS, progress=lambda done, _: done and scheduler.kill(), **options
            )


def test_an_address_with_no_scheduler_gets_a_message():
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        with pytest.raises(wl.InputError, match="cannot reach a Dask scheduler"):
            gnn.cross_validate(GRAPHS, scheduler=f"127.0.0.1:{ours.getsockname()[1]}", **QUICK)
