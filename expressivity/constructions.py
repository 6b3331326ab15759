"""The paper's injective multiset functions in exact arithmetic, each with its decoder.

A multiset is any iterable of naturals, so the paper's injection Z is the identity.

Floats would not do. N^-Z(x) runs out of float64 digits at about 16 labels for N = 10, and
Corollary 6 needs an irrational number.

>>> float(sum_code([0, 17], bound=10)) == float(sum_code([0, 18], bound=10))
True
>>> decode_sum(sum_code([0, 17], bound=10), bound=10)
(0, 17)
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from numbers import Integral, Rational

from wl.errors import InputError

__all__ = [
    "Surd",
    "centred_code",
    "decode_centred",
    "decode_max",
    "decode_mean",
    "decode_natural",
    "decode_sum",
    "max_code",
    "mean_code",
    "natural_code",
    "relu_sum",
    "sum_code",
]

Multiset = tuple[int, ...]


def natural_code(multiset: Iterable[int], *, bound: int) -> int:
    """Lemma 4: number the multisets of size below `bound` 0, 1, 2, ..., leaving no gap.

    The multiset is padded to N - 1 places and made strictly increasing, and that set's rank in
    the combinatorial number system is the code.

    Args:
        multiset: Natural numbers, in any order.
        bound: The paper's N: every multiset has fewer elements.

    Returns:
        The multiset's number.

    >>> [natural_code(multiset, bound=3) for multiset in ([], [0], [0, 0], [1], [0, 1])]
    [0, 1, 2, 3, 4]
    """
    elements = _bounded(multiset, bound)
    first_place = bound - len(elements)
    return sum(math.comb(x + place, place) for place, x in enumerate(elements, first_place))


def decode_natural(code: int, *, bound: int) -> Multiset:
    """Invert `natural_code`.

    Args:
        code, bound: What `natural_code` returned, and the bound that it was given.

    Returns:
        The multiset, sorted.

    >>> decode_natural(2019, bound=4)
    (16, 20, 20)
    """
    _require_bound(bound)
    (rest,) = _naturals([code])
    elements = []
    for place in range(bound - 1, 0, -1):
        if rest:
            elements.append(_largest_element(rest, place))
            rest -= math.comb(elements[-1] + place, place)
    return tuple(reversed(elements))


def sum_code(multiset: Iterable[int], *, bound: int) -> Fraction:
    """Lemma 5: the sum of f(x) = N^-x. In base N, digit x is the multiplicity of x.

    Args:
        multiset: Natural numbers, in any order.
        bound: The paper's N: every multiset has fewer elements.

    Returns:
        The sum, as an exact fraction.

    >>> float(sum_code([1, 1, 3], bound=10))
    0.201
    """
    return _power_sum(_bounded(multiset, bound), bound)


def decode_sum(code: Fraction, *, bound: int) -> Multiset:
    """Invert `sum_code`, by reading its digits.

    Args:
        code, bound: What `sum_code` returned, and the bound that it was given.

    Returns:
        The multiset, sorted.

    >>> decode_sum(Fraction("0.201"), bound=10)
    (1, 1, 3)
    """
    _require_bound(bound)
    multiset = _read_digits(_exact(code), base=bound, most=bound - 1)
    if multiset is None:
        raise InputError(f"{code} is not the sum code of a multiset of size below {bound}")
    return multiset


@dataclass(frozen=True)
class Surd:
    """The number `rational + root_two * sqrt(2)`. Two are equal only if both parts are.

    Attributes:
        rational, root_two: The two parts, as exact fractions.

    >>> print(Surd(Fraction(1, 2), Fraction(3)))
    1/2 + 3 sqrt(2)
    """

    rational: Fraction
    root_two: Fraction = Fraction(0)

    def __float__(self) -> float:
        return self.rational + self.root_two * math.sqrt(2)

    def __str__(self) -> str:
        sign = "-" if self.root_two < 0 else "+"
        return f"{self.rational} {sign} {abs(self.root_two)} sqrt(2)"


ROOT_TWO_LESS_ONE = Surd(Fraction(-1), Fraction(1))


def centred_code(
    centre: int, multiset: Iterable[int], *, bound: int, eps: Surd = ROOT_TWO_LESS_ONE
) -> Surd:
    """Corollary 6: (1 + eps) f(c) + the sum of f(x), with Lemma 5's f.

    Args:
        centre, multiset: The labels of a node and of its neighbours, as natural numbers.
        bound: The paper's N: every multiset has fewer elements.
        eps: By default sqrt(2) - 1. With a rational eps, different pairs can collide.

    Returns:
        The sum, as an exact number.

    >>> print(centred_code(1, [2, 2], bound=10))
    1/50 + 1/10 sqrt(2)
    >>> zero = Surd(Fraction(0))
    >>> centred_code(1, [2], bound=10, eps=zero) == centred_code(2, [1], bound=10, eps=zero)
    True
    """
    own = sum_code([centre], bound=bound)
    return Surd(
        (1 + _exact(eps.rational)) * own + sum_code(multiset, bound=bound),
        _exact(eps.root_two) * own,
    )


def decode_centred(
    code: Surd, *, bound: int, eps: Surd = ROOT_TWO_LESS_ONE
) -> tuple[int, Multiset]:
    """Invert `centred_code`: the irrational part names the centre, and the rest is Lemma 5.

    Args:
        code, bound, eps: What `centred_code` returned, and the options that it was given.

    Returns:
        The centre, and the sorted multiset.

    >>> decode_centred(centred_code(1, [2, 2], bound=10), bound=10)
    (1, (2, 2))
    """
    if not eps.root_two:
        raise InputError(f"decoding needs an irrational eps, and {eps.rational} is rational")
    own = _exact(code.root_two) / _exact(eps.root_two)
    centre = decode_sum(own, bound=bound)
    if len(centre) != 1:
        raise InputError(f"{code} holds {len(centre)} centres; a centred code holds one")
    return centre[0], decode_sum(code.rational - (1 + eps.rational) * own, bound=bound)


def relu_sum(multiset: Iterable[int], weight: Fraction, *, bias: Fraction | int = 0) -> Fraction:
    """Lemma 7: the sum of ReLU(w x + b), which is one unit of a one-layer perceptron.

    With no bias it sees only the total, so it has no decoder.

    Args:
        multiset: Natural numbers, in any order.
        weight, bias: The unit's w and b, as integers or fractions.

    Returns:
        The sum, as an exact fraction.

    >>> relu_sum([1, 1, 1, 1, 1], Fraction(3)) == relu_sum([2, 3], Fraction(3))
    True
    """
    units = (_exact(weight) * x + _exact(bias) for x in _naturals(multiset))
    return sum((unit for unit in units if unit > 0), Fraction(0))


def mean_code(multiset: Iterable[int], *, bound: int) -> Fraction:
    """Corollary 8: the mean of f(x) = N^-2x. The mean of nothing is 0.

    Args:
        multiset: Natural numbers, in any order.
        bound: The paper's N: every multiset has fewer elements.

    Returns:
        The mean, as an exact fraction.

    >>> mean_code([0, 1], bound=10) == mean_code([0, 0, 1, 1], bound=10) == Fraction("0.505")
    True
    """
    elements = _bounded(multiset, bound)
    return _power_sum(elements, bound**2) / max(len(elements), 1)


def decode_mean(code: Fraction, *, bound: int) -> Multiset:
    """The smallest multiset with the proportions behind a `mean_code`.

    Args:
        code, bound: What `mean_code` returned, and the bound that it was given.

    Returns:
        The multiset, sorted.

    >>> decode_mean(mean_code([0, 0, 1, 1, 1, 1], bound=10), bound=10)
    (0, 1, 1)
    """
    _require_bound(bound)
    if _exact(code) == 0:
        return ()
    for size in range(1, bound):
        multiset = _read_digits(_exact(code) * size, base=bound**2, most=size)
        if multiset is not None and len(multiset) == size:
            return multiset
    raise InputError(f"{code} is not the mean code of a multiset of size below {bound}")


def max_code(multiset: Iterable[int]) -> tuple[int, ...]:
    """Corollary 9: the elementwise maximum of one-hot f(x), up to its last 1.

    Args:
        multiset: Natural numbers, in any order.

    Returns:
        A 1 at each number that occurs, and a 0 at the others.

    >>> max_code([0, 2, 2])
    (1, 0, 1)
    """
    elements = _naturals(multiset)
    places = range(max(elements, default=-1) + 1)
    return tuple(max(int(x == place) for x in elements) for place in places)


def decode_max(code: Iterable[int]) -> Multiset:
    """The underlying set behind a `max_code`.

    Args:
        code: What `max_code` returned.

    Returns:
        The numbers that occur, sorted.

    >>> decode_max((1, 0, 1))
    (0, 2)
    """
    bits = tuple(code)
    if any(bit not in (0, 1) for bit in bits):
        raise InputError(f"a max code holds only 0 and 1; got {bits}")
    return tuple(x for x, bit in enumerate(bits) if bit)


def _naturals(multiset: Iterable[int]) -> list[int]:
    elements = list(multiset)
    for x in elements:
        if not isinstance(x, Integral) or x < 0:
            raise InputError(f"expected a natural number (0, 1, 2, ...); got {x!r}")
    return sorted(map(int, elements))


def _require_bound(bound: int) -> None:
    # A numpy integer would overflow in the powers.
    if not isinstance(bound, int) or bound < 2:
        raise InputError(f"bound must be a Python int of 2 or more; got {bound!r}")


def _bounded(multiset: Iterable[int], bound: int) -> list[int]:
    _require_bound(bound)
    elements = _naturals(multiset)
    if len(elements) >= bound:
        raise InputError(f"a multiset of {len(elements)} elements needs a bound above {bound}")
    return elements


def _exact(number: Fraction | int) -> Fraction:
    if not isinstance(number, Rational):
        raise InputError(f"exact arithmetic needs an int or a Fraction; got {number!r}")
    return Fraction(int(number.numerator), int(number.denominator))


def _power_sum(elements: Iterable[int], base: int) -> Fraction:
    return sum((Fraction(1, base**x) for x in elements), Fraction(0))


def _read_digits(number: Fraction, *, base: int, most: int) -> Multiset | None:
    """Each place of `number` as often as its digit says; None unless they total at most `most`."""
    if number < 0:
        return None
    elements: list[int] = []
    place = 0
    # An endless expansion has endlessly many digits above 0, so it passes `most`.
    while number:
        digit, remainder = divmod(number, 1)
        if len(elements) + digit > most:
            return None
        elements += [place] * digit
        number, place = remainder * base, place + 1
    return tuple(elements)


def _largest_element(code: int, place: int) -> int:
    """The largest x with C(x + place, place) <= code; `bisect` stops at machine integers."""
    low, high = 0, code
    while high - low > 1:
        middle = (low + high) // 2
        if math.comb(middle + place, place) <= code:
            low = middle
        else:
            high = middle
    return low
