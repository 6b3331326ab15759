"""Whether one model's scores differ from another's by more than chance explains."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import optimize, stats

from gnn.objectives.objective import Reals
from wl.inputs import Ints

LEVEL = 0.95
_LOG_OF_LEAST_P = math.log(1e-30)


@dataclass(frozen=True)
class Difference:
    """One model's mean score less another's, its 95% interval, and the two-sided p-value."""

    mean: float
    low: float
    high: float
    p: float

    @property
    def significant(self) -> bool:
        return self.p < 1 - LEVEL


def paired_difference(
    scores: Sequence[float],
    others: Sequence[float],
    weights: Ints | None = None,
    sampling: float = 0.0,
    models: int = 2,
) -> Difference:
    """From the scores on the same folds. The variance is at least that of `sampling`.

    Folds share most of their training data, so a plain paired t-test finds too many differences.
    Nadeau and Bengio, "Inference for the Generalization Error" (2003), widen the variance of the
    mean of k differences from s^2 / k to s^2 (1 / k + tested / trained).

    >>> found = paired_difference([0.80, 0.82, 0.87], [0.79, 0.80, 0.84])
    >>> print(f"{found.mean:.3f} ({found.low:.3f} to {found.high:.3f}), p = {found.p:.2f}")
    0.020 (-0.019 to 0.059), p = 0.16
    """
    gaps = np.subtract(scores, others)
    shares = np.full(len(gaps), 1 / len(gaps)) if weights is None else weights / weights.sum()
    spread = float(np.cov(gaps, aweights=shares))
    variance = max(spread * (shares @ shares + 1 / (len(gaps) - 1)), sampling)
    return _tested(float(np.average(gaps, weights=weights)), [(variance, len(gaps) - 1)], models)


def from_deviation(mean: float, std: float, folds: int) -> Difference:
    """The same from the mean of the folds' differences and their deviation, dividing by `folds`."""
    return _tested(mean, [(std**2 * (1 + folds / (folds - 1)) / (folds - 1), folds - 1)], 2)


def seeded_difference(
    scores: Sequence[float], others: Sequence[float], sampling: float, blocks: int, models: int
) -> Difference:
    """From each seed's score on one test set, or the one score of a model that has no seed.

    The variance is that of the seeds plus that of `sampling`, which comes from `blocks` parts of
    the test set.
    """
    seeded = [each for each in (scores, others) if len(each) > 1]
    seeds = sum(float(np.var(each, ddof=1)) / len(each) for each in seeded)
    parts = [(seeds, sum(len(each) - 1 for each in seeded)), (sampling, blocks - 1)]
    return _tested(float(np.mean(scores) - np.mean(others)), parts, models)


def jackknife_variance(left_out: Reals) -> float:
    """Of a figure, from its values with each block of the examples left out in turn."""
    return float(np.var(left_out) * (len(left_out) - 1)) if len(left_out) else 0.0


def _tested(mean: float, parts: list[tuple[float, int]], models: int) -> Difference:
    """`parts` are variances, each with its degrees of freedom, that add up to that of `mean`.

    The critical value is Cochran and Cox's mean of the parts' own; Satterthwaite's is too small
    with two seeds. Any model might have come out best, so Bonferroni's correction counts all pairs.
    """
    if not (variance := sum(part for part, _ in parts)):
        return Difference(mean, mean, mean, float(mean == 0))
    variances, freedoms = np.array([each for each in parts if each[0]]).T
    pairs = math.comb(models, 2)

    def reach(log_p: float) -> float:
        critical = stats.t.isf(math.exp(log_p) / 2 / pairs, freedoms)
        return float(critical @ variances / math.sqrt(variance))

    log_p = 0.0 if abs(mean) <= reach(0) else _LOG_OF_LEAST_P
    if reach(0) < abs(mean) < reach(_LOG_OF_LEAST_P):
        log_p = optimize.brentq(lambda at: reach(at) - abs(mean), _LOG_OF_LEAST_P, 0)
    half = reach(math.log(1 - LEVEL))
    return Difference(mean, mean - half, mean + half, math.exp(log_p))
