"""Each rule of the field against what torch computes with floats."""

from fractions import Fraction

import numpy as np
import pytest
import torch
from torch.nn import functional as F

from expressivity.proving import compositions
from expressivity.proving.accounts import Accounts
from expressivity.proving.degrees import Degree
from expressivity.proving.evaluation import in_field
from expressivity.proving.field import PRIMES, Field
from expressivity.proving.ledger import Ledger

INDEX = torch.tensor([2, 0, 2, 2])
SPREAD = INDEX[:, None].expand(4, 4)
MASK = torch.tensor([True, False, False, True])


def accounts(*inputs):
    book = Accounts()
    book.admit(inputs)
    return book


def written_through_a_view(x):
    out = x.new_zeros(4, 4)
    out[1:3].t()[INDEX[:2]] += x[:2, :2]
    return out.mul_(x).sub_(x, alpha=3)


RATIONAL = [
    lambda x: (x - 2) * x.t() / 3 + (1 - x) / x,
    lambda x: x**3 - x**-2 + x**0 - x.reciprocal(),
    lambda x: torch.addmm(x[0], x, x.t(), beta=2, alpha=0.5) @ x[1],
    lambda x: torch.baddbmm(x, x[None], x[None]) + torch.einsum("ij,kj->ik", x, x),
    lambda x: torch.sparse.mm(torch.eye(4).double().flip(0).to_sparse(), x),
    lambda x: x.addcmul(x, x, value=2).addcdiv(x, x.t()).lerp(x, 0.25),
    lambda x: x.sum(0) + x.mean(1) + x.cumsum(0) + x.trace() + x[:2].prod(0) + x[0, :3].prod(),
    lambda x: x.var(0) + x.var(1, correction=0) + x.var() + torch.var_mean(x, 0)[1],
    lambda x: x.index_add(0, INDEX, x) + x.scatter_add(0, SPREAD, x),
    lambda x: x.index_put((INDEX,), x, accumulate=True) + x.index_put((MASK,), x[0]),
    lambda x: x.scatter_reduce(0, SPREAD, x, "mean") + x.scatter_reduce(1, SPREAD, x, "sum"),
    lambda x: x.scatter_reduce(0, SPREAD[:, :2], x, "mean", include_self=False),
    lambda x: x.scatter_reduce(0, SPREAD, x, "prod", include_self=False),
    lambda x: torch.cat([x, x.new_full((4, 2), 0.5)], 1).t().reshape(4, 6) @ x.repeat(2, 1)[:6],
    lambda x: torch.where(MASK, x, 7.0) * F.pad(x[:, :3], (1, 0), value=2.0).masked_fill(MASK, 3),
    lambda x: F.conv1d(x[None], x[:2, :, None].expand(2, 4, 2), x[0, :2]),
    written_through_a_view,
]  # fmt: skip


@pytest.mark.parametrize("function", RATIONAL)
def test_a_rational_function_of_whole_numbers_has_its_true_value(function):
    whole = np.random.default_rng(0).integers(1, 5, (4, 4))
    prime = PRIMES[0]
    ledger = Ledger(Field(prime, np.random.default_rng(0)))
    floats = torch.from_numpy(whole).double()
    weights = ledger.write(whole, whole > 0, floats, Degree())
    with in_field(ledger, accounts(weights, INDEX, MASK)):
        result = function(weights)
    fractions = (Fraction(x).limit_denominator(10**5) for x in function(floats).flatten().tolist())
    assert ledger.is_weighted(result)
    assert ledger.read(result).elements.flatten().tolist() == [
        each.numerator * pow(each.denominator, -1, prime) % prime for each in fractions
    ]


X = torch.randn(3, 4, 6, dtype=torch.float64, generator=torch.Generator().manual_seed(0))
FOUR, SIX = X[0, :, 0].exp(), X[0, 0]
FUSED = [
    ("std", (X, [1]), {"correction": 1}),
    *(("linalg_vector_norm", (X, order, [1], True), {}) for order in (0, 1, 2, 3, np.inf, -np.inf)),
    ("_softmax", (X, 1, False), {}),
    ("_safe_softmax", (X, -1), {}),
    ("_log_softmax", (X, 1, False), {}),
    ("logsumexp", (X, [0]), {}),
    ("log_sigmoid_forward", (X,), {}),
    ("glu", (X, 1), {}),
    ("maximum", (X, SIX), {}),
    ("minimum", (X, SIX), {}),
    ("native_layer_norm", (X, [6], SIX, -SIX, 0.1), {}),
    ("native_group_norm", (X, FOUR, -FOUR, 3, 4, 6, 2, 0.1), {}),
    ("native_batch_norm", (X, FOUR, -FOUR, FOUR / 2, FOUR, False, 0.1, 0.1), {}),
    ("native_batch_norm", (X, None, None, None, None, True, 0.1, 0.1), {}),
]


@pytest.mark.parametrize(("name", "args", "kwargs"), FUSED, ids=[name for name, *_ in FUSED])
def test_a_composition_computes_what_torch_does(name, args, kwargs):
    ours = compositions.COMPOSITIONS[name](*args, **kwargs)
    theirs = getattr(torch.ops.aten, name)(*args, **kwargs)
    if isinstance(theirs, tuple):
        ours, theirs = ours[0], theirs[0]
    torch.testing.assert_close(ours, theirs)


def test_a_sum_of_fractions_has_at_least_its_true_degree():
    ledger = Ledger(Field(PRIMES[0], np.random.default_rng(0)))
    x = torch.zeros(5, dtype=torch.float64)
    ledger.randomise(x, np.random.default_rng(0))
    with in_field(ledger, accounts(x)):
        total = (1 / (x * x + 1)).sum() * x[0] ** 3
    # Over the five denominators of degree 2, the numerator has degree 8 + 3.
    assert 11 <= ledger.degree(total).total <= 22
