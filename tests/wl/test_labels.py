import enum
import itertools
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

import wl
from wl.labels import canonical, encode, encode_rows

Atom = enum.Enum("Atom", "C O")
CLASSES = [
    [1, 1.0, True, np.int8(1), np.float32(1), Fraction(1), Decimal("1.0"), 1 + 0j, np.array(1)],
    [0, 0.0, -0.0],
    [0.5, Fraction(1, 2), np.float16(0.5)],
    [(1, 2), [1.0, 2], np.array([1, 2])],
    [{1, "a"}, frozenset(["a", 1.0])],
    ["é", np.str_("é")],
    [float("inf"), Decimal("inf")],
    *([label] for label in (-1, -2, "1", b"1", "", (), (1,), ((1,),), (12,), ("1", "2"), 1j)),
    *([label] for label in (2**53 + 1, float(2**53), 10**5000, -float("inf"), Atom.C, Atom.O)),
]


def test_ids_and_bytes_are_equal_exactly_for_equal_labels():
    labels = [label for group in CLASSES for label in group]
    groups = [number for number, group in enumerate(CLASSES) for _ in group]
    ids, _ = encode(labels, str)
    for i, j in itertools.combinations(range(len(labels)), 2):
        assert (ids[i] == ids[j]) == (groups[i] == groups[j])
        assert (canonical(labels[i]) == canonical(labels[j])) == (groups[i] == groups[j])


def test_the_bytes_never_change():
    assert canonical((-0.5, "é", 255, None)) == b"t22:n4:-1/2s2:\xc3\xa9n4:ff/1z0:"


@pytest.mark.parametrize("label", [None, float("nan"), (1, np.nan), [np.nan], {"a": 1}])
def test_a_bad_label_is_named_by_its_position(label):
    with pytest.raises(wl.InputError, match=r"^node 1: "):
        encode([0, label], "node {}".format)


def test_rows_are_compared_by_value():
    ids, vocabulary = encode_rows(np.array([[0.0, 1], [-0.0, 1], [1, 0]]), str)
    assert [vocabulary[i] for i in ids] == [(0, 1), (0, 1), (1, 0)]
    assert len(vocabulary) == 2


def test_an_object_without_stable_bytes_is_refused():
    with pytest.raises(wl.InputError, match="no stable digest"):
        canonical(object())
