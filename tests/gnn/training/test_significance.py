from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

import gnn
from gnn.objectives.classes import Accuracy
from gnn.training import results
from gnn.training.evaluation import differences
from gnn.training.protocols import Design
from gnn.training.significance import Difference, paired_difference, seeded_difference

SHORT = ["--epochs=1", "--steps-per-epoch=1", "--rounds=1", "--engine=per-node"]
RNG = np.random.default_rng(0)
OURS, THEIRS = RNG.normal(0.8, 0.03, 10), RNG.normal(0.77, 0.03, 10)


def simulated_run(random, folds, seeds, tested, luck, lead=0.0):
    """Seven models, of which the first is `lead` ahead. Each has its own easy and hard examples.

    `luck` is the deviation of the accuracy from one fit to the next.
    """
    assignment = np.arange(tested) % folds if folds else np.full(tested, 2)
    workspace = SimpleNamespace(objective=Accuracy(), codes=np.zeros(tested, int), seed=0)
    design = Design(workspace, assignment, bool(folds), "none", None, None, None)
    shared, rows = random.random(tested), []
    for model in range(7):
        hardness = np.where(random.random(tested) < 0.5, shared, random.random(tested))
        fits, scores = [], []
        for slot in range(folds or seeds):
            own = np.flatnonzero(assignment == slot) if folds else np.arange(tested)
            wrong = hardness[own] > 0.7 + lead * (model == 0) + random.normal(0, luck)
            fits.append(results.Tested(slot, own, np.eye(2)[wrong.astype(int)]))
            scores.append(1 - wrong.mean())
        rows.append(SimpleNamespace(model=model, folds=scores, tested=fits, curves=True))
    best = max(rows, key=lambda row: np.mean(row.folds))
    return [gap.significant for gap in differences(rows, best, design, None).values()]


FOLDS = [(10, 1, 200, 0.02), (3, 1, 30, 0.02)]
SPLITS = [(0, 5, 60, 0.01), (0, 2, 400, 0.05)]


@pytest.mark.parametrize("designs", [FOLDS, SPLITS], ids=["folds", "split"])
@pytest.mark.slow
def test_equal_models_seldom_differ(designs):
    random = np.random.default_rng(0)
    alarms = [any(simulated_run(random, *design)) for design in designs for _ in range(300)]
    assert np.mean(alarms) <= 0.05


@pytest.mark.parametrize(("folds", "seeds"), [(10, 1), (0, 5)])
def test_a_real_lead_is_found(folds, seeds):
    assert all(simulated_run(np.random.default_rng(0), folds, seeds, 1000, 0.01, lead=0.2))


def test_where_only_seeds_vary_the_test_is_students():
    found = seeded_difference(OURS, THEIRS, sampling=0, blocks=0, models=2)
    assert found.p == pytest.approx(stats.ttest_ind(OURS, THEIRS).pvalue)
    assert seeded_difference(OURS, THEIRS, 0, 0, models=3).p == pytest.approx(3 * found.p)


def test_ten_folds_widen_the_variance_from_a_tenth_to_a_tenth_and_a_ninth():
    plain, widening = stats.ttest_rel(OURS, THEIRS), np.sqrt(19 / 9)
    found = paired_difference(OURS, THEIRS)
    assert found.p == pytest.approx(2 * stats.t.sf(plain.statistic / widening, 9))
    assert found.high - found.low == pytest.approx(np.ptp(plain.confidence_interval()) * widening)


def test_differences_that_never_vary():
    assert paired_difference([1, 1], [1, 1]) == Difference(0, 0, 0, p=1)
    assert paired_difference([0.5, 0.5], [1, 1]) == Difference(-0.5, -0.5, -0.5, p=0)


def test_train_sets_each_model_against_the_best(cli):
    command = ["train", "HUBS", "--model=mean-mlp,wl-kernel", "--folds=3", "--repeats=1", *SHORT]
    report = cli(*command, "--json").json
    behind, best = report["results"]
    assert (report["best"], best["difference"]) == ("wl-kernel", None)
    assert behind["difference"]["mean"] == pytest.approx(behind["mean"] - best["mean"])
    shown = cli(*command).out.partition("Against the best, wl-kernel, by a t-test")[2]
    assert shown.splitlines()[-1].split()[:2] == [
        "mean-mlp",
        f"{100 * behind['difference']['mean']:.1f}",
    ]


def test_the_lowest_error_is_best_and_a_split_allows_for_its_test_set():
    graphs = gnn.generated.hubs()[:30]
    options = {"epochs": 1, "steps_per_epoch": 1, "rounds": 1, "engine": "per-node", "repeats": 2}
    targets, split = np.linspace(0, 1, 30), ["train", "valid", "test"] * 10
    report = gnn.cross_validate(graphs, ["gcn", "gin-0"], targets=targets, split=split, **options)
    best, behind = sorted(report.results, key=lambda result: result.mean)
    assert list(report.differences) == [behind.model]
    gap, seeds_alone = report.differences[behind.model], np.var([best.folds, behind.folds], 1).sum()
    assert gap.mean == pytest.approx(behind.mean - best.mean)
    assert gap.high - gap.mean > 2 * np.sqrt(seeds_alone)
    assert "over the seeds" in report._repr_html_()


def test_a_single_score_has_no_test(cli):
    report = cli("train", "HUBS", "--model=gcn,gin-0", "--protocol=whole-set", "--json", *SHORT)
    assert [result["difference"] for result in report.json["results"]] == [None, None]
