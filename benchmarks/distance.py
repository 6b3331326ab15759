"""Time whole matrices of the tree mover's distance beside a plain version on POT.

    python benchmarks/distance.py DATA_FOLDER [SET ...]

The plain version calls `emd2` for each pair of nodes in each round, as the authors' code does. It
is timed on a sample of the pairs, half before our run and half after, and must agree with us on
them. Times are processor time on one thread, at 3 rounds under Pascal's weights.
"""

import os

os.environ["NUMBA_NUM_THREADS"] = "1"
os.environ["POT_BACKEND_DISABLE_PYTORCH"] = "1"  # its import would count towards the peak

import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import ot
from scipy.spatial.distance import cdist

import wl
from wl.features import Encoding

WEIGHTS = [1 / 3, 1, 3]
SAMPLE = 40
FEATURES = {
    "MUTAG": "label",
    "PTC": "label",
    "NCI1": "label",
    "PROTEINS": "label",
    "ENZYMES": "attributes",
    "IMDB-BINARY": "degree",
}


def matching(costs, ours, theirs):
    """The last row and column of `costs` are the blank's."""
    size = max(len(ours), len(theirs))
    if not (ours and theirs):
        return costs[ours, -1].sum() + costs[-1, theirs].sum()
    ours, theirs = (side + [-1] * (size - len(side)) for side in (ours, theirs))
    return ot.emd2(np.ones(size), np.ones(size), costs[np.ix_(ours, theirs)])


def plain_distance(first, second):
    """Each graph is its nodes' vectors and their lists of neighbours, with the blank last."""
    (x, ours), (y, theirs) = first, second
    costs = own = cdist(x, y)
    for weight in WEIGHTS:
        costs = own + weight * np.array([[matching(costs, u, v) for v in theirs] for u in ours])
    return matching(costs, list(range(len(x) - 1)), list(range(len(y) - 1)))


def as_lists(graph, encoding):
    vectors = encoding.encode(graph).nodes.rows(np.arange(graph.num_nodes))
    neighbours = [row.tolist() for row in np.split(graph.indices, graph.indptr[1:])]
    return np.pad(vectors.astype(float), ((0, 1), (0, 0))), neighbours


def timed(work):
    start = time.process_time()
    return work(), time.process_time() - start


def measure(name, data_dir):
    graphs, features = wl.read(name, data_dir=data_dir), FEATURES[name]
    encoding, random = Encoding.fit(graphs, features), np.random.default_rng(0)
    pairs = np.array([random.choice(len(graphs), 2, replace=False) for _ in range(SAMPLE)])
    lists = [[as_lists(graphs[graph], encoding) for graph in pair] for pair in pairs]
    wl.distances(graphs[:3], features=features)  # loads the compiled loops
    early, before = timed(lambda: [plain_distance(*pair) for pair in lists[::2]])
    matrix, ours = timed(lambda: wl.distances(graphs, features=features))
    late, after = timed(lambda: [plain_distance(*pair) for pair in lists[1::2]])
    np.testing.assert_allclose(matrix[*pairs[::2].T], early, rtol=1e-9)
    np.testing.assert_allclose(matrix[*pairs[1::2].T], late, rtol=1e-9)
    count, peer = len(graphs) * (len(graphs) - 1) // 2, (before + after) / SAMPLE
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return (
        f"| {name} | {features} | {count:,} | {ours:.3g} | {ours / count * 1e6:.3g} "
        f"| {peer:.2g} | {peer * count / ours:,.0f}x | {peak:.1f} |"
    )


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    print("| Set | Features | Pairs | Ours, s | A pair, µs | POT, s a pair | Ratio | Peak GB |")
    print("|---" * 8 + "|")
    for name in sys.argv[2:] or FEATURES:
        with ProcessPoolExecutor(1) as fresh:  # so that the peak is this set's
            print(fresh.submit(measure, name, sys.argv[1]).result(), flush=True)
