"""The operations that are carried out in the field. All others are composed of these."""

import functools
import itertools
import operator
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from expressivity.proving.degrees import Degree
from expressivity.proving.field import MAX_TERMS, Elements, Floats
from expressivity.proving.ledger import Entries, Ledger, Mask, Obstacle, Operand

Operation = Callable[..., Any]

GUARD = 1e-12  # a constant below this, added to a divisor, counts as zero
_POSITIVE = ("exp", "sigmoid", "softplus")


def unsupported(name: str) -> Obstacle:
    return Obstacle(f"the operation `{name}` is not supported on values that depend on the weights")


def _plain(entries: Entries) -> Tensor:
    return torch.from_numpy(entries.floats)


def _tensor(array: Any) -> Tensor:
    return torch.from_numpy(np.asarray(array))


def swallowed(a: Floats, b: Floats) -> Mask:
    """Where a + b would lose most of one term to rounding. Such a sum is taken in the field."""
    small, large = np.minimum(abs(a), abs(b)), np.maximum(abs(a), abs(b))
    return np.asarray((small > 0) & (small < GUARD * large) & (large < np.inf))


def add(ledger: Ledger, left: Operand, right: Operand, sign: int) -> Tensor:
    a, b = ledger.read(left), ledger.read(right)
    elements = np.asarray((a.elements + sign * b.elements) % ledger.field.prime)
    for term, guard in ((a, b), (b, a)) if sign > 0 else ():
        # Where the rest of a divisor is zero, the guard is all of it: s / (s + guard) is a step.
        if guard.floats.ndim == 0 and 0 < guard.floats < GUARD and not term.degree.vanishes:
            ledger.count_compared(elements)
            for total, alone in zip(elements.flat, term.elements.flat, strict=True):
                if alone:
                    ledger.unguarded[int(total)] = int(alone), float(guard.floats)
    plain = _tensor(a.floats + sign * b.floats)
    weighted = (a.weighted | b.weighted | swallowed(a.floats, b.floats)) & plain.isfinite().numpy()
    return ledger.write(elements, weighted, plain, a.degree | b.degree)


def multiply(ledger: Ledger, left: Operand, right: Operand) -> Tensor:
    a, b = ledger.read(left), ledger.read(right)
    elements = ledger.field.multiply(a.elements, b.elements)
    plain = _plain(a) * _plain(b)
    ledger.finite &= bool(plain.isfinite().all())
    return ledger.write(elements, a.weighted | b.weighted, plain, a.degree * b.degree)


def divide(ledger: Ledger, left: Operand, right: Operand) -> Tensor:
    a, b = ledger.read(left), ledger.read(right)
    if (a.weighted & (b.elements == 0)).any():
        raise Obstacle("the model divides by zero")
    ledger.finite &= not b.weighted.any()
    divisors = b.elements.copy()
    distinct = ledger.count_compared(divisors)
    for guarded in ledger.unguarded.keys() & set(divisors[b.weighted].tolist()):
        divisors[b.elements == guarded], guard = ledger.unguarded[guarded]
        ledger.guard = max(ledger.guard, guard)
    elements = ledger.field.multiply(a.elements, ledger.field.power(divisors, -1))
    degree = a.degree * b.degree.inverted(distinct)
    return ledger.write(elements, a.weighted | b.weighted, _plain(a) / _plain(b), degree)


def power(ledger: Ledger, base: Tensor, exponent: int) -> Tensor:
    a = ledger.read(base)
    elements = ledger.field.power(a.elements, exponent)
    return ledger.write(elements, a.weighted, _plain(a) ** exponent, a.degree**exponent)


def linear(ledger: Ledger, operation: Operation, *args: Any, **kwargs: Any) -> Tensor:
    """For an operation that only adds up entries of its floating-point arguments."""
    places = [i for i, x in enumerate(args) if isinstance(x, Tensor) and x.is_floating_point()]
    terms = [ledger.read(args[place]) for place in places]

    def apply(*arrays: Floats) -> Floats:
        replaced = dict(zip(places, map(_tensor, arrays), strict=True))
        result = operation(*(replaced.get(i, x) for i, x in enumerate(args)), **kwargs)
        return np.asarray(result.numpy())

    elements = ledger.field.linear(apply, *(term.elements for term in terms))
    degree = functools.reduce(operator.or_, (term.degree for term in terms))
    plain = operation(*args, **kwargs)
    return ledger.write(elements, plain.isnan().numpy(), plain, degree)


def bilinear(ledger: Ledger, operation: Operation, left: Tensor, right: Tensor) -> Tensor:
    """For an operation that adds up products of one entry of each argument."""
    a, b = ledger.read(left), ledger.read(right)

    def apply(x: Any, y: Any) -> Floats:
        return np.asarray(operation(_tensor(x).double(), _tensor(y).double()).numpy())

    if min(left.numel(), right.numel()) > MAX_TERMS:
        raise Obstacle("the model is too large")
    elements = ledger.field.bilinear(apply, a.elements, b.elements)
    weighted = apply(a.weighted, b.elements != 0) + apply(a.elements != 0, b.weighted) > 0
    plain = _tensor(apply(a.floats * ~a.weighted, b.floats * ~b.weighted))
    return ledger.write(elements, weighted, plain, a.degree * b.degree)


def hashed(ledger: Ledger, operation: Operation, *args: Any, **kwargs: Any) -> Tensor:
    """For any function that works entry by entry: a random one of all its arguments."""
    operands = [ledger.read(x) for x in args if isinstance(x, Tensor)]

    def on(floats: Iterable[Floats]) -> Tensor:
        stand_ins = map(_tensor, floats)
        given = (next(stand_ins).to(x.dtype) if isinstance(x, Tensor) else x for x in args)
        result: Tensor = operation(*given, **kwargs)
        return result

    plain = on(each.floats for each in operands)
    # The field takes 0 / 0 for 1, so nothing that could tell it from NaN may follow such a step.
    if not ledger.finite:
        real = [x.is_floating_point() for x in args if isinstance(x, Tensor)]
        for tried in (x for x in itertools.compress(operands, real) if x.weighted.any()):
            # The others stand at 2, since 1 to any power is 1.
            given = (x.floats * np.nan if x is tried else x.floats + x.weighted for x in operands)
            if not on(given).isnan().all():
                raise unsupported(operation.__name__)
    name = repr([operation, [x.dtype if isinstance(x, Tensor) else x for x in args], kwargs])
    elements = ledger.field.hash(name, *(operand.elements for operand in operands))
    ledger.count_compared(elements)
    weighted = functools.reduce(operator.or_, (operand.weighted for operand in operands))
    degree = Degree(vanishes=operation.__name__ not in _POSITIVE)
    return ledger.write(elements, weighted, plain, degree)


def grouped(ledger: Ledger, kind: str, values: Tensor, groups: Tensor, empty: Tensor) -> Tensor:
    """The "amax", "amin" or "prod" of the `values` in each group: a flat place of the result.

    A place that has no values keeps what `empty` holds there.
    """
    a, rest = ledger.read(values), ledger.read(empty)
    plain = _plain(rest).flatten().scatter_reduce(0, groups, _plain(a), kind, include_self=False)
    places, elements = groups.numpy(), rest.elements.flatten()
    weighted = rest.weighted.flatten()
    weighted[places] = False
    weighted[places[a.weighted]] = True
    combine = _product if kind == "prod" else _extreme
    degree = combine(ledger, kind, a, places, elements)
    return ledger.write(elements, weighted, plain, degree | rest.degree).view(empty.shape)


def _extreme(ledger: Ledger, kind: str, a: Entries, places: Elements, out: Elements) -> Degree:
    """A function of the set of its arguments. Of a single one, it is that one."""
    counts = a.floats != (-np.inf if kind == "amax" else np.inf)
    places, members = np.unique(np.stack([places, a.elements])[:, counts], axis=1)
    field = ledger.field
    sums = field.linear(lambda x: np.bincount(places, x, len(out)), field.hash("member", members))
    alone = np.bincount(places)[places] == 1
    out[places] = np.where(alone, members, field.hash(kind, sums[places]))
    ledger.count_compared(np.concatenate([members, sums]))
    return a.degree | Degree()


def _product(ledger: Ledger, _: str, a: Entries, places: Elements, out: Elements) -> Degree:
    out[places] = 1
    factors, rounds = a.elements, 0
    while len(places):
        distinct, firsts = np.unique(places, return_index=True)
        out[distinct] = ledger.field.multiply(out[distinct], factors[firsts])
        places, factors, rounds = np.delete(places, firsts), np.delete(factors, firsts), rounds + 1
    return a.degree**rounds


def sort(ledger: Ledger, x: Tensor, dim: int) -> tuple[Tensor, Tensor]:
    """Only where there is nothing to decide, since each line holds one value."""
    a = ledger.read(x)
    if (a.elements != a.elements.take([0], dim)).any():
        raise unsupported("sort")
    order = torch.zeros(x.shape).sort(dim=dim, stable=True).indices
    return ledger.write(a.elements, a.weighted, _plain(a), a.degree), order
