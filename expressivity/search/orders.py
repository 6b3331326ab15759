"""Splits by a model that is not invariant: its rows on two examples, over many orders of each."""

from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from expressivity.probing.domain import Domain
from expressivity.probing.examples import Examples
from expressivity.probing.subject import Subject
from expressivity.search.evidence import Finding
from wl.errors import InputError

ORDERS = 32
_DRAWS = 3
# By chance, two samples of 16 from one distribution lie so far apart about once in 10^8 times.
_STANDARD_ERRORS = 8
_ROUNDING = 1e-7  # of the outputs' size


def over_orders(subject: Subject[Domain], examples: Examples, orders: int) -> NDArray[np.float64]:
    """[R, orders, D]. The copies of all the examples are mixed in their batches."""
    if (key := ("orders", subject.seed, orders)) not in examples.memo:
        copies = Examples.join([Examples.join(examples)] * orders)
        examples.memo[key] = subject.domain.shuffled(copies, np.random.default_rng(subject.seed))
    mixed, places = examples.memo[key]
    rows: NDArray[np.float64] = subject.rows(mixed)[places]
    return rows.reshape(orders, len(examples), -1).swapaxes(0, 1)


def compare_over_orders(subject: Subject[Domain], pair: Examples) -> tuple[bool, Finding] | None:
    """Whether some draw splits the pair, and that draw or else the last. None if the model fails.

    The finding's gap is between the two mean rows, and its noise is their standard deviation.
    """
    result, draws = None, subject.draws(_DRAWS)
    for number in draws:
        subject.draw_numbered(number)
        with suppress(InputError):
            first, second = rows = over_orders(subject, pair, ORDERS)
            if np.isfinite(rows).all():
                gap = float(np.abs(first.mean(axis=0) - second.mean(axis=0)).max())
                finding = Finding(pair, gap, float(rows.std(axis=1).max()), len(draws), number)
                if (result := (are_apart(first, second), finding))[0]:
                    break
    return result


def are_apart(first: NDArray[np.float64], second: NDArray[np.float64]) -> bool:
    """Whether two samples of rows [K, D] differ by more than reordering explains.

    As in BREC's statistic, the difference is weighed against the covariance. Half of the rows
    choose the direction, and the other half are tested along it, so any width will do.

    >>> rows = np.random.default_rng(0).normal(size=(2, 32, 100))
    >>> are_apart(rows[0], rows[1]), are_apart(rows[0], rows[1] + 1)
    (False, True)
    """
    floor = _ROUNDING * max(np.abs(first).max(), np.abs(second).max())
    if not floor:
        return False
    (a, a_test), (b, b_test) = np.split(first / floor, 2), np.split(second / floor, 2)
    difference = a.mean(axis=0) - b.mean(axis=0)
    centred = np.vstack([a - a.mean(axis=0), b - b.mean(axis=0)]) / np.sqrt(2 * len(a))
    _, deviations, axes = np.linalg.svd(centred, full_matrices=False)
    ridge = 1 + np.square(deviations).sum() / 1000
    direction = difference - axes.T @ (axes @ difference * deviations**2 / (deviations**2 + ridge))
    x, y = a_test @ direction, b_test @ direction
    error = np.sqrt((x.var(ddof=1) + y.var(ddof=1)) / len(x))
    return bool(x.mean() - y.mean() > max(_STANDARD_ERRORS * error, np.abs(direction).sum()))
