"""Multisets, as sorted tuples of the labels 0..labels-1."""

import math
from collections import Counter

from hypothesis import strategies as st

from expressivity.strategies.options import require_at_least
from wl.errors import require_choice

Multiset = tuple[int, ...]
MultisetPair = tuple[Multiset, Multiset]


def multisets(
    *, min_size: int = 0, max_size: int = 9, labels: int = 4
) -> st.SearchStrategy[Multiset]:
    """Multisets of labels.

    Args:
        min_size, max_size: The fewest and the most elements.
        labels: How many different labels there may be.

    Returns:
        A strategy for sorted tuples of the labels 0, 1, ...

    >>> from hypothesis import find
    >>> find(multisets(), lambda multiset: len(set(multiset)) == 2)
    (0, 1)
    """
    require_at_least(0, min_size=min_size)
    require_at_least(min_size, max_size=max_size)
    require_at_least(1, labels=labels)
    elements = st.lists(st.integers(0, labels - 1), min_size=min_size, max_size=max_size)
    return elements.map(lambda drawn: tuple(sorted(drawn)))


def multiset_pairs(
    relation: str = "any", *, max_size: int = 9, labels: int = 4
) -> st.SearchStrategy[MultisetPair]:
    """Two different multisets.

    Args:
        relation: `any`, `same-set`, or `same-proportions` as in (0, 0) and (0, 0, 0).
        max_size: The most elements in each.
        labels: How many different labels there may be.

    Returns:
        A strategy for pairs of sorted tuples.

    >>> from hypothesis import find
    >>> find(multiset_pairs("same-proportions"), lambda pair: True)
    ((0,), (0, 0))
    """
    makers = {"any": _any, "same-proportions": _same_proportions, "same-set": _same_set}
    require_choice("relation", relation, makers)
    require_at_least(2, max_size=max_size)
    require_at_least(1, labels=labels)
    return makers[relation](max_size, labels).filter(lambda pair: pair[0] != pair[1])


def _any(max_size: int, labels: int) -> st.SearchStrategy[MultisetPair]:
    one = multisets(max_size=max_size, labels=labels)
    return st.tuples(one, one)


@st.composite
def _same_proportions(draw: st.DrawFn, max_size: int, labels: int) -> MultisetPair:
    counts = Counter(draw(multisets(min_size=1, max_size=max_size // 2, labels=labels)))
    divisor = math.gcd(*counts.values())
    unit = [x for x, count in counts.items() for _ in range(count // divisor)]
    factors = st.integers(1, max_size // len(unit))
    first, second = draw(st.lists(factors, min_size=2, max_size=2, unique=True))
    return tuple(sorted(unit * first)), tuple(sorted(unit * second))


@st.composite
def _same_set(draw: st.DrawFn, max_size: int, labels: int) -> MultisetPair:
    support = sorted(set(draw(multisets(min_size=1, max_size=max_size - 1, labels=labels))))
    repeats = st.lists(st.sampled_from(support), max_size=max_size - len(support))
    return tuple(sorted(support + draw(repeats))), tuple(sorted(support + draw(repeats)))
