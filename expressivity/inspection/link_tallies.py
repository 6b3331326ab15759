"""How many positive and negative links each class holds, and the best ROC-AUC that this allows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from wl.inputs import Ints

Ends = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Tally:
    """Some links in classes. Only the C classes that hold both kinds are listed."""

    positives: int
    negatives: int
    link_classes: int  # that hold a positive
    mixed: Ints  # [C, 2]: the positives and the negatives in each
    members: Callable[[int, bool], Iterator[Ends]]  # of one of those, and of one kind

    @classmethod
    def of_listed(cls, links: Ints, is_positive: NDArray[np.bool_], classes: Ints) -> "Tally":
        counts = np.stack(
            [
                np.bincount(classes[kind], minlength=len(links))
                for kind in (is_positive, ~is_positive)
            ],
            axis=1,
        )
        mixed = np.flatnonzero(counts.all(axis=1))

        def members(which: int, positive: bool) -> Iterator[Ends]:
            return map(tuple, links[(classes == mixed[which]) & (is_positive == positive)])

        positives, negatives = counts.sum(axis=0).tolist()
        return cls(
            positives, negatives, int(np.count_nonzero(counts[:, 0])), counts[mixed], members
        )

    @cached_property
    def confused(self) -> int:
        """The positives that are tied with a negative."""
        return int(self.mixed[:, 0].sum())

    @cached_property
    def roc_auc(self) -> float:
        """Of ranking the classes by their share of positives, which no ranking beats."""
        # Most classes are small, and those with the same two counts can be ranked as one.
        is_large = (self.mixed[:, 0] | self.mixed[:, 1]) >= 256
        keys = self.mixed[:, 0] << 8 | self.mixed[:, 1]
        keys[is_large] = 0
        copies = np.bincount(keys)
        small = np.flatnonzero(copies[1:]) + 1
        merged = np.stack(np.divmod(small, 256)) * copies[small]
        positives, negatives = np.hstack([merged, self.mixed[is_large].T]).astype(np.float64)
        order = np.argsort(negatives / positives)
        above = np.cumsum(negatives[order]) - negatives[order] / 2  # a tie counts half
        return float(1 - positives[order] @ above / self.positives / self.negatives)
