"""Time `inspect --model` beside one forward pass of the model over the same data set.

    python benchmarks/losses.py NCI1 gin-eps gcn

A pass is in float32, 128 graphs at a time, with their collation. Times are processor time on one
thread, and the inspection's includes all that it finds about the data itself. Memory is the peak
of the process so far, with the data read.
"""

import resource
import sys
import time

import numpy as np
import torch

import expressivity
import gnn
import wl
from gnn.data.batch import GraphBatch
from gnn.data.defaults import defaults_for
from wl.features import Encoding


def seconds(work, *arguments, **options):
    start = time.process_time()
    work(*arguments, **options)
    return time.process_time() - start


def one_pass(graphs, name):
    features = defaults_for(graphs)["features"]
    encoded = Encoding.fit(graphs, features, gnn.models.MODELS[name].edge_features).encode(graphs)
    model = gnn.build(name, encoded.in_features, 2, edge_features=encoded.edge_features).eval()

    def forward():
        with torch.no_grad():
            for chosen in np.array_split(np.arange(len(graphs)), -(-len(graphs) // 128)):
                model(**vars(GraphBatch.of(encoded, chosen, torch.float32)))

    return min(seconds(forward) for _ in range(2))


if __name__ == "__main__":
    torch.set_num_threads(1)
    graphs = wl.read(sys.argv[1])
    expressivity.inspect(graphs[:: len(graphs) // 100], model="gcn", rounds=1)  # loads the code
    for name in sys.argv[2:]:
        forward, whole = one_pass(graphs, name), seconds(expressivity.inspect, graphs, model=name)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        times = f"{forward:.2f} s | {whole:.1f} s | {whole / forward:.0f} passes"
        print(f"| {graphs.name} | {name} | {times} | {peak:.1f} GB |")
