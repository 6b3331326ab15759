"""Cut a long pass into blocks that fit the cache, and share them among threads."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numba

BLOCK_STEPS = 2**16

# One a core, unless the variable of this name says otherwise. joblib sets it in its workers.
MAX_THREADS = numba.config.NUMBA_NUM_THREADS

# With fewer blocks than this for each, threads cost about what they save.
_BLOCKS_A_THREAD = 16


def in_blocks(work: Callable[[int, int], None], length: int, steps: int) -> None:
    """Call `work(start, stop)` on slices of `range(length)`, which takes `steps` in all."""
    blocks = steps // BLOCK_STEPS
    if blocks < 2:
        work(0, length)
        return
    bounds = [length * block // blocks for block in range(blocks + 1)]
    threads = min(MAX_THREADS, blocks // _BLOCKS_A_THREAD)

    def share(first: int) -> None:
        for block in range(first, blocks, max(threads, 1)):
            work(bounds[block], bounds[block + 1])

    if threads < 2:
        share(0)
    else:
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(share, range(threads)))
