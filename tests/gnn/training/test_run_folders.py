import errno
import io
import json
import os
import shutil
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

import gnn
import wl
from gnn.engines.autograd import NodeEngine
from gnn.learners.learner import Task
from gnn.training.folders.folder import RunFolder, locked
from tests.gnn.training.samples import QUICK, checkpoint, noisy_graphs, numbers
from tests.wl.formats.samples import with_one_bit_flipped

GRAPHS = noisy_graphs()
VERSION_2 = Path(__file__).parent / "version_2"
MODELS = ["gin-eps", "wl-kernel"]
VERSION_1 = Path(__file__).parent / "version_1"


def train(out=None, graphs=GRAPHS, model=MODELS, **options):
    return gnn.cross_validate(graphs, model, out=out, **QUICK | options)


def contents(folder):
    return {
        path: (path.read_bytes(), path.stat().st_mtime_ns)
        for path in folder.rglob("[!.]*")
        if path.is_file()
    }


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    return folder, train(folder)


@pytest.fixture(scope="module")
def other(tmp_path_factory):
    train(folder := tmp_path_factory.mktemp("other"), model="gin-eps", seed=1)
    return folder


@pytest.fixture
def run(finished, tmp_path):
    return shutil.copytree(finished[0], tmp_path / "run")


@pytest.fixture
def stretches(monkeypatch):
    """The name of the task of each stretch that is trained from now on."""
    names, original = [], Task.run

    def counted(task, *rest):
        names.append(task.name)
        return original(task, *rest)

    monkeypatch.setattr(Task, "run", counted)
    return names


def test_a_finished_run_repeats_nothing_and_keeps_its_core_seconds(finished, run, stretches):
    before = contents(run)
    again = train(run)
    assert (
        again.as_dict() == finished[1].as_dict() == json.loads((run / "results.json").read_text())
    )
    assert numbers(again) == numbers(finished[1])
    assert not stretches and contents(run) == before


@pytest.mark.parametrize(
    "options",
    [
        {"folds": 2},
        {"folds": 2, "model": "gin-eps", "engine": "auto", "protocol": "paper"},
        {"folds": 2, "model": "lstm"},
        {
            "split": ["train", "valid", "test"] * 10,
            "folds": None,
            "repeats": 2,
            "learning_rate": 0.1,
        },
    ],
)
def test_a_run_stopped_after_every_step_equals_an_unbroken_one(options, tmp_path, stretches):
    def stop(done, total):
        if len(stretches) > started:
            raise KeyboardInterrupt

    unbroken = train(checkpoint_seconds=0, **options)
    steps = len(stretches)
    for started in range(steps, 2 * steps):  # noqa: B007
        with pytest.raises(KeyboardInterrupt):
            train(tmp_path, checkpoint_seconds=0, progress=stop, **options)
    assert numbers(train(tmp_path, **options)) == numbers(unbroken) == numbers(train(**options))
    assert stretches[steps : 2 * steps] == stretches[:steps]


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"epochs": 4}, "epochs: 3 there, 4 here"),
        ({"hidden": [4, 8]}, "hidden: 4 there, 4,8 here"),
        ({"seed": 1}, "seed"),
        ({"folds": 2}, "folds"),
        ({"features": "degree"}, "features"),
        ({"protocol": "paper"}, "protocol"),
        ({"group": "none"}, "group"),
        ({"engine": "per-node"}, "engine"),
        ({"model": "gin-eps"}, "models"),
        ({"graphs": noisy_graphs(seed=1)}, "data_checksum"),
        ({"targets": GRAPHS.targets * 2}, "classes"),
    ],
)
def test_other_settings_are_refused_and_change_nothing(options, named, run):
    before = contents(run)
    with pytest.raises(wl.InputError, match=f"other settings \\({named}"):
        train(run, **options)
    assert contents(run) == before


def test_a_folder_of_other_files_is_left_alone(tmp_path):
    (tmp_path / "results.json").write_text("mine")
    with pytest.raises(wl.InputError, match="holds files but no manifest"):
        train(tmp_path)
    with pytest.raises(wl.InputError, match="is a file"):
        train(tmp_path / "results.json")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_folder_has_one_writer(run):
    with locked(run), pytest.raises(wl.InputError, match="another process"):
        train(run)


@pytest.mark.parametrize("writes", [0, 1, 5])
def test_a_full_disk_loses_no_finished_work(writes, finished, tmp_path, monkeypatch):
    room = iter(range(writes))

    def sync(descriptor):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", sync)
        with pytest.raises(wl.InputError, match="No space left on device"):
            train(tmp_path)
    kept = contents(tmp_path)
    assert len(kept) == writes
    assert numbers(train(tmp_path)) == numbers(finished[1])
    assert kept.items() <= contents(tmp_path).items()


def packed(arrays):
    np.savez_compressed(buffer := io.BytesIO(), **arrays)
    return buffer.getvalue()


def cut_short(data):
    return data[: len(data) // 2]


def flip_bits(data):
    start = len(data) // 3
    return data[:start] + bytes(byte ^ 1 for byte in data[start:][:200]) + data[start + 200 :]


@pytest.mark.parametrize("damage", [cut_short, flip_bits, lambda data: b""])
def test_a_damaged_fold_alone_is_trained_again(damage, finished, run, stretches, caplog):
    file = run / "0-gin-eps" / "setting-0-fold-1.npz"
    file.write_bytes(damage(file.read_bytes()))
    assert numbers(train(run)) == numbers(finished[1])
    assert set(stretches) == {"0-gin-eps/setting-0-fold-1"}
    assert "setting-0-fold-1.npz is damaged" in caplog.text


@pytest.mark.slow
@pytest.mark.parametrize(
    ("data", "end"),
    [
        ((VERSION_1 / "run/1-wl-kernel/final-1-fold-0.npz").read_bytes(), None),
        # Damage to a large array's header can make numpy stop reading before the checksum.
        (packed({"large": np.random.default_rng(0).random((90, 90)), "scalars": "{}"}), 250),
    ],
    ids=["checkpoint", "large array"],
)
def test_no_flipped_bit_of_an_archive_changes_what_is_read(data, end, tmp_path):
    folder, file = RunFolder(tmp_path, "", version=1), tmp_path / "task.npz"
    file.write_bytes(data)
    sound = folder.arrays(file.name)
    for damaged in with_one_bit_flipped(data, end):
        file.unlink()  # ext4 waits for the disk when a file is overwritten
        file.write_bytes(damaged)
        with suppress(wl.InputError):
            np.testing.assert_equal(folder.arrays(file.name), sound)


@pytest.mark.parametrize(
    ("source", "target", "message"),
    [
        ("run/0-gin-eps/setting-0-fold-0", "0-gin-eps/setting-0-fold-1", "is a copy of 0-gin-eps/"),
        ("run/1-wl-kernel/predictor", "0-gin-eps/predictor", "is a copy of 1-wl-kernel/"),
        ("other/0-gin-eps/setting-0-fold-1", "0-gin-eps/setting-0-fold-1", "to another run"),
        ("other/0-gin-eps/predictor", "0-gin-eps/predictor", "to another run"),
        (VERSION_1 / "run/0-gin-eps/predictor", "0-gin-eps/predictor", "to another run"),
    ],
)
def test_a_file_from_elsewhere_is_noticed_and_remade(
    source, target, message, finished, other, run, caplog
):
    shutil.copytree(other, run.parent / "other")
    shutil.copy(f"{run.parent / source}.npz", run / f"{target}.npz")
    if "predictor" in target:
        with pytest.raises(wl.InputError, match=message):
            gnn.load_predictor(run, "gin-eps")
    assert numbers(train(run)) == numbers(finished[1])
    assert message in caplog.text
    expected = finished[1]["gin-eps"].predictor.probabilities(GRAPHS)
    assert (gnn.load_predictor(run, "gin-eps").probabilities(GRAPHS) == expected).all()


def test_a_damaged_predictor_is_refused_and_then_remade(finished, run, stretches):
    file = run / "0-gin-eps" / "predictor.npz"
    file.write_bytes(cut_short(file.read_bytes()))
    with pytest.raises(wl.InputError, match="is damaged; repeat the command"):
        gnn.load_predictor(run, "gin-eps")
    train(run)
    expected = finished[1]["gin-eps"].predictor.probabilities(GRAPHS)
    assert (gnn.load_predictor(run, "gin-eps").probabilities(GRAPHS) == expected).all()
    assert not stretches


def test_pickled_weights_are_never_loaded(run, tmp_path):
    class Marker:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    np.savez(run / "0-gin-eps" / "predictor.npz", scalars=np.array([Marker()]))
    with pytest.raises(wl.InputError, match="damaged"):
        gnn.load_predictor(run, "gin-eps")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (cut_short, "is damaged"),
        (lambda text: "[]", "is damaged"),
        (lambda text: text.replace('"seed": 0', '"seed": 1'), "is damaged"),
        (lambda text: text.replace('"format": 3', '"format": 4'), "format 4.*upgrade"),
    ],
)
def test_an_unreadable_manifest_is_named_and_nothing_changes(edit, message, run):
    (run / "manifest.json").write_text(edit((run / "manifest.json").read_text()))
    before = contents(run)
    for use in (train, gnn.load_predictor):
        with pytest.raises(wl.InputError, match=message):
            use(run)
    assert contents(run) == before


def test_a_nan_loss_stops_the_run_and_keeps_the_finished_folds(finished, tmp_path, monkeypatch):
    original, epochs = NodeEngine.train_epoch, iter(range(4))

    def failing(*arguments):
        return np.nan if next(epochs, None) is None else original(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(NodeEngine, "train_epoch", failing)
        with pytest.raises(wl.InputError, match=r"loss became NaN in epoch 2 of .*fold-1"):
            train(tmp_path)
    assert checkpoint(tmp_path, "0-gin-eps/setting-0-fold-0").finished
    with pytest.raises(wl.InputError, match="has not finished"):
        gnn.load_predictor(tmp_path, "gin-eps")
    assert numbers(train(tmp_path)) == numbers(finished[1])


@pytest.mark.parametrize("engine", ["auto", "torch"])
def test_divergence_is_caught_and_the_corrected_run_may_use_the_folder(engine, tmp_path):
    with pytest.raises(wl.InputError, match="lower learning rate"):
        train(tmp_path, model="gcn", learning_rate=1e30, engine=engine)
    assert np.isfinite(train(tmp_path, model="gcn", engine=engine)["gcn"].curves.loss).all()


@pytest.mark.parametrize("model", MODELS)
def test_a_version_1_folder_still_predicts(model):
    expected = json.loads((VERSION_1 / "probabilities.json").read_text())[model]
    graphs = wl.read(VERSION_1 / "graphs.txt")
    probabilities = gnn.load_predictor(VERSION_1 / "run", model).probabilities(graphs)
    np.testing.assert_allclose(probabilities, expected, atol=1e-5)


def test_a_version_1_folder_still_resumes(tmp_path, stretches):
    run = shutil.copytree(VERSION_1 / "run", tmp_path / "run")
    stored = json.loads((run / "results.json").read_text())["results"]
    report = train(run, wl.read(VERSION_1 / "graphs.txt"), folds=2, rounds=1, repeats=None)
    for result, old in zip(report.results, stored, strict=True):
        old["train_score"], old["train_bound"] = old.pop("train_accuracy"), old.pop("train_ceiling")
        assert old.items() <= result.as_dict().items()
    assert not stretches


def test_a_version_1_folder_remakes_a_lost_file_and_opens_again(tmp_path, stretches):
    run = shutil.copytree(VERSION_1 / "run", tmp_path / "run")
    (run / "0-gin-eps" / "setting-0-fold-1.npz").unlink()
    for _ in range(2):
        train(run, wl.read(VERSION_1 / "graphs.txt"), folds=2, rounds=1, repeats=None)
    assert stretches == ["0-gin-eps/setting-0-fold-1"]


@pytest.mark.parametrize("name", ["paper", "held-out", "scaffold", "node"])
def test_a_version_2_folder_predicts_and_resumes_to_its_numbers(
    name, cli, tmp_path, monkeypatch, stretches
):
    monkeypatch.chdir(shutil.copytree(VERSION_2, tmp_path / "copy"))
    known, run = json.loads(Path("runs.json").read_text())[name], Path(f"run-{name}")
    predicted = cli("predict", run, known["train"][0], "--json").json
    # Each spelling of a chiral molecule once had a prediction of its own.
    rows = [
        row for row, s in enumerate(predicted["input"].get("smiles", [""] * 16)) if "@" not in s
    ]
    got = np.array(predicted.get("probabilities", predicted["predictions"]))
    np.testing.assert_allclose(got[rows], np.array(known["estimates"])[rows], atol=1e-5)

    (stored,) = json.loads((run / "results.json").read_text())["results"]
    del stored["train_accuracy"], stored["train_ceiling"]
    for arguments in (known["train"], known["train"][:1]):
        (result,) = cli("train", *arguments, "--out", run, "--json").json["results"]
        assert stored.items() <= result.items() and not stretches

    for file in run.glob("*/*-fold-0.npz"):
        file.unlink()
    (result,) = cli("train", *known["train"], "--out", run, "--json").json["results"]
    assert stretches and result["choices"] == stored["choices"]
    assert result["folds"] == pytest.approx(stored["folds"], rel=0.02)


@pytest.mark.parametrize(
    "options",
    [
        {"protocol": "paper", "seed": 3, "features": "degree", "dropout": [0, 0.1], "repeats": 2},
        {"folds": np.arange(30) // 10, "group": np.arange(30) // 2, "metric": "roc-auc"},
        {"folds": None, "split": ["train", "valid", "test"] * 10},
    ],
)
def test_options_that_are_not_given_are_the_runs_own(options, tmp_path, stretches):
    first = train(tmp_path, **options)
    stretches.clear()
    assert numbers(gnn.cross_validate(GRAPHS, out=tmp_path)) == numbers(first)
    assert not stretches
