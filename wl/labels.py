"""Labels: when two are equal, their ids, and their bytes.

Labels are equal when Python says so (1, 1.0 and True are one label; 1 and "1" are two). Lists and
array rows count as tuples, and NumPy or torch scalars as Python numbers.
"""

import contextlib
import enum
import math
from collections.abc import Callable, Hashable, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wl.errors import InputError

Encoded = tuple[NDArray[np.int32], tuple[Hashable, ...]]  # ids, and the label of each id
Describe = Callable[[int], str]  # names the node or edge at a position, for an error


def plain(label: Any) -> Hashable:
    """`label` as a hashable Python value. NaN is refused, since it does not equal itself.

    >>> plain([np.int64(1), np.array([0.5, 2.0])])
    (1, (0.5, 2.0))
    """
    if type(label) in (int, str):
        return label  # type: ignore[no-any-return]
    if hasattr(label, "tolist"):
        label = label.tolist()
    if isinstance(label, list | tuple):
        return tuple(map(plain, label))
    if isinstance(label, set | frozenset):
        return frozenset(map(plain, label))
    try:
        hash(label)
        is_comparable = bool(label == label)
    except TypeError:
        raise InputError(f"a {type(label).__name__} cannot be a label") from None
    if not is_comparable:
        raise InputError("NaN cannot be a label")
    return label  # type: ignore[no-any-return]


def encode(labels: Sequence[Any], describe: Describe) -> Encoded:
    """Ids and their vocabulary, which is sorted where the labels can be. None is a missing label.

    >>> encode(["O", "C", "O"], describe=str)
    (array([1, 0, 1], dtype=int32), ('C', 'O'))
    """
    try:
        plain_form = {label: _present(label) for label in dict.fromkeys(labels)}
    except (TypeError, InputError):  # a list or a bad label: only now look at each in turn
        labels = [_present_at(label, position, describe) for position, label in enumerate(labels)]
        plain_form = {label: label for label in labels}
    vocabulary: list[Any] = list(dict.fromkeys(plain_form.values()))
    with contextlib.suppress(TypeError):
        vocabulary = sorted(vocabulary)
    plain_id = {label: number for number, label in enumerate(vocabulary)}
    id_of = {label: plain_id[form] for label, form in plain_form.items()}
    return np.fromiter(map(id_of.__getitem__, labels), np.int32, len(labels)), tuple(vocabulary)


def _present(label: Any) -> Hashable:
    if label is None:
        raise InputError("the label is missing")
    return plain(label)


def _present_at(label: Any, position: int, describe: Describe) -> Hashable:
    try:
        return _present(label)
    except InputError as error:
        raise InputError(f"{describe(position)}: {error}") from None


def encode_rows(rows: NDArray[Any], describe: Describe) -> Encoded:
    """`encode` for an array in which each row is one label. A row of one number is that number."""
    rows = rows.reshape(len(rows), math.prod(rows.shape[1:]))
    if rows.dtype.kind not in "biuf" or rows.size == 0:
        return encode((rows[:, 0] if rows.shape[1] == 1 else rows).tolist(), describe)
    if rows.dtype.kind == "f":
        if (has_nan := np.isnan(rows).any(axis=1)).any():
            raise InputError(f"{describe(int(has_nan.argmax()))}: NaN cannot be a label")
        rows = rows + 0.0  # turns -0.0 into 0.0, so that equal rows have equal bytes
    if rows.shape[1] == 1:
        values, ids = np.unique(rows[:, 0], return_inverse=True)
        return ids.astype(np.int32), tuple(values.tolist())
    as_bytes = np.ascontiguousarray(rows).view(f"V{rows[0].nbytes}")[:, 0]
    _, first, ids = np.unique(as_bytes, return_index=True, return_inverse=True)
    return ids.astype(np.int32), tuple(map(tuple, rows[first].tolist()))


def canonical(label: Any) -> bytes:
    """Bytes that are equal exactly when the labels are. Digests rest on these: never change them.

    No label's bytes begin with another's, so they can be joined without a separator.

    >>> canonical(1) == canonical(1.0) != canonical("1")
    True
    """
    kind, content = _kind_and_content(plain(label))
    return b"%b%d:%b" % (kind, len(content), content)


def _kind_and_content(label: Hashable) -> tuple[bytes, bytes]:
    match label:
        case None:
            return b"z", b""
        case str():
            return b"s", label.encode("utf-8", "surrogatepass")
        case bytes():
            return b"b", label
        case complex() if label.imag:
            return b"c", canonical(label.real) + canonical(label.imag)
        case complex():
            return _kind_and_content(label.real)
        case float() | Decimal() if label in (math.inf, -math.inf):
            return b"n", b"inf" if label > 0 else b"-inf"
        case int() | float() | Fraction() | Decimal():
            return b"n", b"%x/%x" % label.as_integer_ratio()
        case tuple():
            return b"t", b"".join(map(canonical, label))
        case frozenset():
            return b"f", b"".join(sorted(map(canonical, label)))
        case enum.Enum():
            return b"e", canonical((type(label).__qualname__, label.name))
    raise InputError(
        f"a label of type {type(label).__name__} has no stable digest; "
        "use numbers, strings, bytes, or tuples of them"
    )
