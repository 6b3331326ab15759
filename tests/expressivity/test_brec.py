"""BREC's own protocol."""

import json
import shutil
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
import torch
from scipy.spatial.distance import mahalanobis
from torch import nn

import wl
from expressivity import score_brec
from expressivity.suites.brec.statistic import Outcome, t_square

HEXAGON_AND_TRIANGLES = list(wl.catalogue.PAIRS["c6-triangles"].graphs)
# 2-FWL splits the first two pairs and ties the third. 1-WL ties all.
PAIRS = [
    graph
    for name in ("c6-triangles", "decalin", "rook-shrikhande")
    for graph in wl.catalogue.PAIRS[name].graphs
]
QUICK = {"rounds": 2, "epochs": 2}


class Triangles(nn.Module):
    """Counts closed walks of three steps, exactly. `noise` makes it random."""

    def __init__(self, in_features, weight=1.0, noise=0.0):
        super().__init__()
        self.weight, self.noise = weight, noise

    def forward(self, x, edge_index):
        adjacency = x.new_zeros(len(x), len(x)).index_put(tuple(edge_index), x.new_ones(1))
        walks = adjacency.matrix_power(3).diagonal()[:, None]
        return self.weight * walks + self.noise * torch.randn(len(x), 16, device=x.device)


@pytest.fixture
def file(tmp_path):
    wl.as_graphs(PAIRS).write_graph6(path := tmp_path / "my_pairs.g6")
    return path


def test_the_statistic_is_the_squared_mahalanobis_distance_from_zero():
    rows = np.random.default_rng(0).normal(1, 2, (32, 16))
    centred = rows - rows.mean(axis=0)
    inverse = np.linalg.inv(centred.T @ centred / 31)
    assert t_square(rows) == pytest.approx(mahalanobis(rows.mean(axis=0), [0] * 16, inverse) ** 2)


@pytest.mark.parametrize(("gap", "statistic"), [(0, 0), (0.001, 160), (np.nan, None)])
def test_the_statistic_without_noise(gap, statistic):
    assert t_square(np.full((32, 16), gap)) == pytest.approx(statistic)


@pytest.mark.parametrize(
    ("statistic", "control", "split", "reliable"),
    [
        (72.35, 72.33, True, True),
        (72.34, 1.0, False, True),
        (99.0, 72.34, True, False),
        (99.0, 99.0, False, False),
        (None, None, False, False),
    ],
)
def test_the_verdict_on_a_pair(statistic, control, split, reliable):
    outcome = Outcome(statistic=statistic, control=control, noiseless=False, epochs=1)
    assert (outcome.split, outcome.reliable) == (split, reliable)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
@pytest.mark.parametrize(("model", "splits"), [("gin-eps", [0, 0, 0]), ("ppgn", [1, 1, 0])])
def test_a_network_splits_what_its_test_does(model, splits, device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("no CUDA device")
    before = torch.get_rng_state()
    score = score_brec(PAIRS, model, rounds=3, epochs=2, device=device)
    assert [outcome.split for outcome in score.outcomes] == splits
    assert score.reliability_failures == 0
    assert torch.equal(before, torch.get_rng_state())


def test_the_model_is_fresh_and_sees_alternating_relabellings():
    built = []

    class Witness(nn.Module):
        def __init__(self, in_features):
            super().__init__()
            self.scale = nn.Parameter(torch.ones(16))
            built.append([])

        def forward(self, x, edge_index, batch):
            built[-1].append((self.training, self.scale[0].item(), edge_index, batch))
            return x * self.scale

    def graphs(calls):
        for *_, edge_index, batch in calls:
            assert batch.tolist() == np.arange(16).repeat(6).tolist()
            yield from (nx.Graph((arcs % 6).T.tolist()) for arcs in edge_index.chunk(16, dim=1))

    both_ways = [*HEXAGON_AND_TRIANGLES, *HEXAGON_AND_TRIANGLES[::-1]]
    score_brec(both_ways, Witness, epochs=3, in_features=1)
    for calls, first_is_hexagon in zip(built[-2:], (True, False), strict=True):
        training, test, control = calls[-20:-8], calls[-8:-4], calls[-4:]
        assert [call[0] for call in calls] == [False] * (len(calls) - 20) + [True] * 12 + [
            False
        ] * 8
        # Equal outputs give no gradient, so the weight decay alone takes Adam's full first step.
        assert (training[0][1], training[1][1]) == (1, pytest.approx(1 - 1e-4, abs=1e-6))
        copies = list(graphs(test))
        assert list(map(nx.is_connected, copies)) == [first_is_hexagon, not first_is_hexagon] * 32
        assert len({frozenset(map(frozenset, copy.edges)) for copy in copies}) > 20
        assert len(set(map(nx.is_connected, graphs(control)))) == 1


def test_training_stops_once_the_loss_is_low():
    slow, fast = (
        score_brec(HEXAGON_AND_TRIANGLES, "ppgn", rounds=2, epochs=4, learning_rate=rate)
        for rate in (1e-9, 1e-2)
    )
    assert fast.outcomes[0].epochs < slow.outcomes[0].epochs == 4


def test_an_exactly_invariant_model_scores_and_is_told_how():
    score = score_brec(PAIRS, Triangles)
    assert [outcome.split for outcome in score.outcomes] == [True, False, False]
    assert score.noiseless_splits == 1
    assert "For 1 of the splits the outputs had no noise (S = 0)" in score.method()


@pytest.mark.parametrize(("weight", "splits"), [(0, 0), (10, 1)])
def test_a_random_model_scores_for_its_signal_alone(weight, splits):
    first, again = (score_brec(PAIRS, lambda width: Triangles(width, weight, 1)) for _ in "12")
    assert (first.distinguished, first.reliability_failures) == (splits, 0)
    assert first.outcomes == again.outcomes


@pytest.mark.slow
@pytest.mark.parametrize("value", ["batch[:, None] % 2 + x", "x / 0"])
def test_a_model_that_is_not_reliable_is_reported(cli, file, value):
    file.with_name("mine.py").write_text(
        "import torch\nclass Net(torch.nn.Module):\n"
        "    def __init__(self, width): super().__init__()\n"
        f"    def forward(self, x, edge_index, batch): return ({value}).repeat(1, 16)\n"
    )
    outcome = cli("suite", file, "--protocol", "brec", "--model", f"{file.parent}/mine.py:Net")
    assert "distinguishes 0 of 3" in outcome.out
    assert "check failed on 3 of the pairs" in outcome.out


def test_an_interrupted_run_resumes_to_the_same_numbers(tmp_path):
    def stop(done, total):
        if done == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        score_brec(PAIRS, "gin-0", out=tmp_path, progress=stop, **QUICK)
    seen = []
    resumed = score_brec(
        PAIRS, "gin-0", out=tmp_path, progress=lambda *at: seen.append(at), **QUICK
    )
    assert seen == [(0, 1), (1, 1)]
    assert resumed == score_brec(PAIRS, "gin-0", **QUICK)
    assert resumed.outcomes[1:2] == score_brec(PAIRS[2:4], "gin-0", **QUICK).outcomes


def test_a_deep_network_on_pairs_does_not_overflow():
    """With BatchNorm's moving averages, its outputs on these regular graphs are not finite."""
    score = score_brec(PAIRS[4:], "ppgn", rounds=8, batch_size=2, epochs=1)
    assert (score.distinguished, score.reliability_failures) == (0, 0)


def test_a_folder_of_format_1_resumes_as_it_ran(tmp_path):
    """Commit 5b6d9e8 wrote it, for the first pair."""
    shutil.copy(Path(__file__).with_name("brec_format_1.json"), tmp_path / "brec.json")
    for _ in range(2):
        score = score_brec(PAIRS[:4], "ppgn", out=tmp_path, **QUICK)
        assert score.outcomes[0].statistic == 1954395363883.7393
        assert score.distinguished == 2
    assert json.loads((tmp_path / "brec.json").read_text())["run"]["moving_averages"]


def test_a_folder_of_another_run_or_with_damage_is_refused_and_kept(tmp_path):
    score_brec(HEXAGON_AND_TRIANGLES, Triangles, out=tmp_path)
    stored = (tmp_path / "brec.json").read_text()
    with pytest.raises(wl.InputError, match="seed: 0 there, 1 here"):
        score_brec(HEXAGON_AND_TRIANGLES, Triangles, out=tmp_path, seed=1)
    with pytest.raises(wl.InputError, match="model's code"):
        score_brec(HEXAGON_AND_TRIANGLES, lambda width: Triangles(width, 2), out=tmp_path)
    for text, message in [
        (stored[:-20], "damaged"),
        (stored.replace('"control": 0.0', '"control": 99.0'), "damaged"),
        ("[]", "damaged"),
        (json.dumps({"format": 3}), "upgrade"),
    ]:
        (tmp_path / "brec.json").write_text(text)
        with pytest.raises(wl.InputError, match=message):
            score_brec(HEXAGON_AND_TRIANGLES, Triangles, out=tmp_path)
        assert (tmp_path / "brec.json").read_text() == text


@pytest.mark.parametrize(
    ("name", "row"), [("t.md", "| ppgn | 2 | 2 | 0 |"), ("t.tex", r"ppgn & 2 & 2 & 0 \\")]
)
def test_the_command_prints_json_and_writes_the_table(cli, file, name, row):
    out = file.with_name("run")
    options = ["--rounds", 3, "--epochs", 1, "--out", out, "--table", out / name, "--json"]
    result = cli("suite", file, "--protocol", "brec", "--model", "ppgn", *options).json
    assert (result["pairs"], result["distinguished"], result["reliability_failures"]) == (3, 2, 0)
    assert [each["split"] for each in result["parts"][0]["outcomes"]] == [True, True, False]
    assert row in (out / name).read_text().splitlines()
    assert r"my\_pairs (3)" in (out / name).read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--protocol brec --test 2-fwl", "trains a fresh --model"),
        ("--protocol brec --model ppgn --given-weights", "trains a fresh --model"),
        ("--protocol bric --model ppgn", "did you mean 'brec'"),
        ("--model ppgn --jobs 2", "--jobs goes with --protocol brec"),
        ("--protocol brec --model ppgn --batch-size 7", "must be even"),
        ("--protocol brec --model ppgn --learning-rate nan", "positive number"),
        ("--protocol brec --model ppgn --device abacus", "cannot use device"),
        ("--protocol brec --model ppgn --table t.pdf", "ends in .md or .tex"),
        ("--protocol brec --model ppgn --table missing/t.md", "cannot write missing/t.md"),
    ],
)
def test_bad_options_are_refused(cli, file, options, message):
    outcome = cli("suite", file, *options.split())
    assert (outcome.status, outcome.out, message in outcome.err) == (2, "", True)


def test_too_many_pairs_are_refused():
    with pytest.raises(wl.InputError, match="has 5,050; the limit is 5,000"):
        score_brec([nx.path_graph(2)] * 101, "gin-0", all_pairs=True)


@pytest.mark.slow
def test_jobs_change_no_number():
    for model, options in [("ppgn", QUICK), (lambda width: Triangles(width, 10, 1), {})]:
        assert score_brec(PAIRS, model, jobs=2, **options) == score_brec(PAIRS, model, **options)


@pytest.mark.slow
def test_brec_is_tabled_in_its_published_categories(data_dir):
    score = score_brec(data_dir / "pairs" / "brec", "no-edges", rounds=0, epochs=0, batch_size=64)
    assert score.table()[1][0][1:-1] == [
        *("Basic (60)", "Regular (140)", "Extension (100)", "CFI (100)", "Total (400)")
    ]
    assert (score.distinguished, score.reliability_failures) == (0, 0)
