"""What evaluation and bookkeeping add to the training steps of an epoch, in processor time.

    python benchmarks/epochs.py DATA_FOLDER [NAME ...]

It follows GIN-0 through the second fold of a real run with a run folder, from the first step of
that fold to the first step of the next.
"""

import sys
import tempfile
import time
from contextlib import suppress
from unittest.mock import patch

import gnn
import wl
from expressivity.reproduction.plan import DATASETS
from gnn.engines.compiled.engine import CompiledEngine


class EnoughError(Exception):
    pass


def measure(graphs):
    """The seconds of one whole epoch, and of its steps alone."""
    epochs = 25 if graphs.num_nodes > 200_000 else 100
    train_epoch, starts, lengths = CompiledEngine.train_epoch, [], []

    def timed(*arguments):
        starts.append(time.process_time())
        if len(starts) > 2 * epochs:
            raise EnoughError
        loss = train_epoch(*arguments)
        lengths.append(time.process_time() - starts[-1])
        return loss

    with (
        tempfile.TemporaryDirectory() as out,
        patch.object(CompiledEngine, "train_epoch", timed),
        suppress(EnoughError),
    ):
        gnn.cross_validate(graphs, "gin-0", protocol="paper", epochs=epochs, out=out)
    return (starts[-1] - starts[epochs]) / epochs, sum(lengths[epochs:]) / epochs


def main(folder, *names):
    print("| Set | Epoch, ms | Added to its steps |\n|---|---|---|")
    for name in names or DATASETS:
        whole, steps = measure(wl.read(name, data_dir=folder))
        print(f"| {name} | {1e3 * whole:.3g} | {whole / steps - 1:.0%} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
