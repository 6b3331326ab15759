"""The paper's minibatches: each is drawn afresh, without replacement, from the training fold."""

from collections.abc import Sequence

import numpy as np

from wl.compiling import kernel
from wl.inputs import Ints


def draw_epoch(training: Ints, steps: int, batch_size: int, key: Sequence[int]) -> tuple[Ints, int]:
    """[steps, batch_size] graph numbers and a seed for dropout, both decided by `key` alone."""
    generator = np.random.default_rng(key)
    uniform = generator.random((steps, min(batch_size, len(training))))
    batches = (uniform * (len(training) - np.arange(uniform.shape[1]))).astype(np.int64)
    _partial_shuffles(training.copy(), batches)
    return batches, int(generator.integers(2**31))


@kernel
def _partial_shuffles(pool: Ints, draws: Ints) -> None:
    """Replace each row of `draws` by the start of a Fisher-Yates shuffle with those offsets."""
    for row in range(len(draws)):
        for slot in range(draws.shape[1]):
            other = slot + draws[row, slot]
            pool[slot], pool[other] = pool[other], pool[slot]
            draws[row, slot] = pool[slot]
