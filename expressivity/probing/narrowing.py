"""What a model still tells apart in a narrower type than float64."""

from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.overrides import TorchFunctionMode

from expressivity.probing.domain import Domain
from expressivity.probing.examples import Examples, Ints
from expressivity.probing.noise import EPSILON, SPLIT_MARGIN, Measurement, parted
from expressivity.probing.subject import Subject
from gnn.models.factories import blaming
from wl.compiling import kernel
from wl.errors import InputError

PRECISIONS = ("float32", "bfloat16", "float16")
_SORTED_COLUMNS = 8
_PRODUCTS = ("linear", "matmul", "__matmul__", "mm", "bmm", "addmm")

Reals = NDArray[np.float64]


class _WideProducts(TorchFunctionMode):
    """Sums a 16-bit matrix product in float32, as a GPU does. CPUs are slow at it otherwise."""

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if getattr(func, "__name__", "") in _PRODUCTS and not kwargs:
            dtype, *others = {each.dtype for each in args if isinstance(each, Tensor)}
            if dtype in (torch.bfloat16, torch.float16) and not others:
                return func(*(x.float() if isinstance(x, Tensor) else x for x in args)).to(dtype)
        return func(*args, **(kwargs or {}))


@dataclass(frozen=True, eq=False)
class NoisyRows:
    """Each entry has its own noise, so that large graphs' rounding drowns no small graphs."""

    vectors: Reals  # [R, D]
    noise: Reals  # [R, D]

    @classmethod
    def wide(cls, measured: Measurement) -> "NoisyRows":
        """In float64 there is room for the audit's margin."""
        sizes = np.abs(measured.vectors).max(axis=1)
        noise = np.maximum(measured.changes, EPSILON * np.maximum(sizes, np.median(sizes)))
        shape = measured.vectors.shape
        return cls(measured.vectors, np.broadcast_to(SPLIT_MARGIN * noise[:, None], shape))

    @classmethod
    def narrow(cls, subject: Subject[Domain], examples: Examples, precision: str) -> "NoisyRows":
        """Under the present weights, as after `module.to(dtype)`. A row that overflows is NaN.

        An entry's noise is the most that reordering moved its row or, if that is less, its column;
        and at least one rounding error. Raises InputError if the model does not run in that type.
        """
        dtype, values = getattr(torch, precision), subject.network.values()
        network = subject.builder.untouched(dtype)
        network.precision.narrow = ()  # its own casts stand, even in float64
        with blaming("converting the model"):
            network.write(values)
            if subject.builder.dtype != dtype:
                network.to(dtype)
        cast = replace(subject, network=network)
        if network.tensors().keys() != values.keys():
            subject.fill(network, values)
        network.refresh(*subject.inputs(subject.background) if subject.refreshes != "modes" else ())
        if (key := (cls, subject.seed)) not in examples.memo:
            examples.memo[key] = examples.shuffled(np.random.default_rng(subject.seed))
        copy, places = examples.memo[key]
        with _WideProducts() if dtype.itemsize == 2 else nullcontext():
            vectors, noise = cast.rows(examples), cast.rows(copy)[places]
        with np.errstate(invalid="ignore"):
            noise = np.abs(np.subtract(noise, vectors, out=noise), out=noise)
        overflows = ~np.isfinite(noise).all(axis=1)
        vectors[overflows], noise[overflows] = np.nan, 0
        np.minimum(noise.max(axis=1, keepdims=True), noise.max(axis=0), out=noise)
        return cls(vectors, np.fmax(noise, torch.finfo(dtype).eps * np.abs(vectors), out=noise))

    @property
    def overflows(self) -> NDArray[np.bool_]:
        return np.isnan(self.vectors[:, 0])

    def classes(self) -> Ints:
        """[R]: dense class ids. A row lies within its noise of its class's first row.

        No first row lies within its noise of an earlier one, so a chain of near rows does not
        collapse into one class. The rows that overflow are one class.
        """
        leaders = np.full(len(self.vectors), -1)
        if len(finite := np.flatnonzero(~self.overflows)):
            chosen = slice(None) if len(finite) == len(leaders) else finite
            vectors, reach = self.vectors[chosen], self.noise.max(axis=0) + np.finfo(float).tiny
            # The columns that spread furthest beyond their noise leave few rows to compare.
            telling = np.argsort(-vectors.std(axis=0) / reach)[:_SORTED_COLUMNS]
            groups = parted(vectors[:, telling] / reach[telling], 1)
            order = finite[np.lexsort([vectors[:, telling[0]], groups])]
            _follow(self.vectors, self.noise, order, np.sort(groups), telling, leaders)
        return np.unique(leaders, return_inverse=True)[1]


def surviving(subject: Subject[Domain], pair: Examples) -> tuple[str, ...]:
    """The types in which the model runs, and the present weights split `pair` beyond its noise."""
    found, trial = [], pair + subject.background
    for precision in PRECISIONS:
        with suppress(InputError):
            rows = NoisyRows.narrow(subject, trial, precision)
            if (np.abs(rows.vectors[0] - rows.vectors[1]) > rows.noise[:2].max(axis=0)).any():
                found.append(precision)
    return tuple(found)


@kernel
def _follow(
    vectors: Reals, noise: Reals, order: Ints, groups: Ints, telling: Ints, leaders: Ints
) -> None:
    """`order` sorts the rows by group, then by the first `telling` column; `groups` is so too."""
    kept, count, width = np.empty(len(order), np.int64), 0, len(telling)
    # The leaders' telling entries lie side by side, and settle almost every comparison.
    heads, reach = np.empty((len(order), width)), np.empty(width)
    for place in range(len(order)):
        row = order[place]
        if place and groups[place] != groups[place - 1]:
            count = 0
        for k in range(width):
            heads[count, k], reach[k] = vectors[row, telling[k]], noise[row, telling[k]]
        for back in range(count - 1, -1, -1):
            if heads[count, 0] - heads[back, 0] > reach[0]:
                break
            is_near = True
            for k in range(width):
                is_near &= abs(heads[count, k] - heads[back, k]) <= reach[k]
            column = vectors.shape[1] - 1
            while is_near and column >= 0:
                gap = abs(vectors[row, column] - vectors[kept[back], column])
                is_near, column = gap <= noise[row, column], column - 1
            if is_near:
                leaders[row] = kept[back]
                break
        if leaders[row] < 0:
            leaders[row] = kept[count] = row
            count += 1
