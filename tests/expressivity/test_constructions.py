import itertools
import math
from fractions import Fraction

import numpy as np
import pytest

from expressivity import constructions as exact
from expressivity.constructions import Surd
from wl import InputError

BOUND = 5
MULTISETS = [
    multiset
    for size in range(BOUND)
    for multiset in itertools.combinations_with_replacement(range(4), size)
]


def test_natural_codes_leave_no_gap():
    codes = [exact.natural_code(multiset, bound=BOUND) for multiset in MULTISETS]
    assert sorted(codes) == list(range(len(MULTISETS)))
    assert [exact.decode_natural(code, bound=BOUND) for code in codes] == MULTISETS


def test_natural_codes_pass_machine_integers():
    multiset = (3, 2**70, 2**70 + 1)
    assert exact.decode_natural(exact.natural_code(multiset, bound=6), bound=6) == multiset


def test_every_small_multiset_decodes():
    for multiset in MULTISETS:
        assert exact.decode_sum(exact.sum_code(multiset, bound=BOUND), bound=BOUND) == multiset
        assert exact.decode_max(exact.max_code(multiset)) == tuple(sorted(set(multiset)))
        unit = exact.decode_mean(exact.mean_code(multiset, bound=BOUND), bound=BOUND)
        divisor = math.gcd(*map(multiset.count, multiset))
        assert tuple(sorted(unit * divisor)) == multiset


@pytest.mark.parametrize("eps", [Surd(Fraction(-1), Fraction(1)), Surd(Fraction(2, 3), -7)])
def test_every_centre_decodes_under_an_irrational_eps(eps):
    for pair in itertools.product(range(4), MULTISETS):
        code = exact.centred_code(*pair, bound=BOUND, eps=eps)
        assert exact.decode_centred(code, bound=BOUND, eps=eps) == pair


def test_the_centred_code_is_the_papers_formula():
    code = exact.centred_code(1, [0, 2], bound=10)
    assert float(code) == pytest.approx(math.sqrt(2) * 0.1 + 1 + 0.01)


def test_relu_sum_clips_each_element():
    assert exact.relu_sum([1, 2, 5], Fraction(1), bias=-2) == 3
    assert exact.relu_sum([1, 2, 5], Fraction(-1)) == 0


def test_numpy_elements_do_not_overflow():
    assert exact.sum_code(np.array([40]), bound=10) == Fraction(1, 10**40)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: exact.sum_code([0] * 3, bound=3), "needs a bound above 3"),
        (lambda: exact.sum_code([-1], bound=3), "natural number"),
        (lambda: exact.max_code(["a"]), "natural number"),
        (lambda: exact.natural_code([], bound=1), "2 or more"),
        (lambda: exact.decode_natural(-1, bound=3), "natural number"),
        (lambda: exact.decode_sum(0.1, bound=10), "Fraction"),
        (lambda: exact.decode_sum(Fraction(1, 3), bound=10), "not the sum code"),
        (lambda: exact.decode_sum(Fraction(10**30), bound=10), "not the sum code"),
        (lambda: exact.decode_sum(Fraction(-1), bound=10), "not the sum code"),
        (lambda: exact.decode_mean(Fraction(2), bound=10), "not the mean code"),
        (lambda: exact.decode_max([0, 2]), "only 0 and 1"),
        (lambda: exact.decode_centred(Surd(0, 2), bound=10), "2 centres"),
        (lambda: exact.decode_centred(Surd(1), bound=10, eps=Surd(0)), "irrational"),
    ],
)
def test_bad_input_is_refused(call, cause):
    with pytest.raises(InputError, match=cause):
        call()
