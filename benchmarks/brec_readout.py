"""`ppgn` under BREC's protocol with a maximum for its readout, as the published network has.

    python benchmarks/brec_readout.py CFI_FILE OUT

It runs the pairs of BREC's cfi.g6 that `2-fwl` splits, with the settings and the first weights of
docs/brec.md. The folder OUT keeps the outcomes, so it resumes; use it for nothing else.
"""

import sys
from unittest.mock import patch

import numpy as np

import expressivity
import wl
from gnn.models.network import POOLS


def main(path, out):
    graphs = wl.read(path)
    classes = wl.classes(graphs, "2-fwl")
    split = graphs[np.flatnonzero(np.repeat(classes[::2] != classes[1::2], 2))]
    with patch.dict(POOLS, sum=POOLS["max"]):
        print(expressivity.score_brec(split, "ppgn", rounds=5, batch_size=2, epochs=2, out=out))


if __name__ == "__main__":
    main(*sys.argv[1:])
