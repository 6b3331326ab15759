"""Time GIN-0's training step beside PyG's, on one thread, in processor time.

    python benchmarks/training.py DATA_FOLDER [NAME ...]

With the one name ESOL, it times `gine` beside PyG's `GINEConv`.

PyG gets its batches ready collated, and the faster of edge lists and CSR. Our time includes
cutting each batch out of the data set. Each set runs in a process of its own, for its peak memory.
"""

import multiprocessing
import os
import resource
import statistics
import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import torch
from torch import nn

import gnn
import wl
from expressivity.reproduction.plan import DATASETS
from gnn.data.batch import GraphBatch
from gnn.data.defaults import defaults_for
from gnn.engines import make_engine
from gnn.objectives.registry import objective_for
from wl.features import Encoding

STEPS = 50


def seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def load(folder, name):
    graphs = wl.read(name, data_dir=folder)
    encoded = Encoding.fit(graphs, defaults_for(graphs)["features"]).encode(graphs)
    return encoded, np.unique(graphs.targets, return_inverse=True)[1]


def shape(encoded):
    defaults = defaults_for(encoded.graphs)
    return {"hidden": defaults.get("hidden", 32), "readout": defaults.get("readout", "sum")}


def draw(graphs, steps, size):
    random = np.random.default_rng(0)
    return np.stack([random.choice(graphs, size, replace=False) for _ in range(steps)])


def our_step(encoded, classes, size):
    options = shape(encoded)
    model = gnn.build("gin-0", encoded.in_features, classes.max() + 1, dropout=0.5, **options)
    engine = make_engine(model, encoded, "compiled")
    batches = draw(len(classes), STEPS, size)
    epochs = [
        seconds(lambda: engine.train_epoch(batches, classes[batches], 0.01, 0)) for _ in range(4)
    ]
    return statistics.median(epochs[1:]) / STEPS


def perceptron(width, hidden):
    return nn.Sequential(
        *(nn.Linear(width, hidden), nn.BatchNorm1d(hidden), nn.ReLU()),
        *(nn.Linear(hidden, hidden), nn.BatchNorm1d(hidden), nn.ReLU()),
    )


class PygGin(nn.Module):
    def __init__(self, in_features, classes, hidden, readout):
        from torch_geometric import nn as pyg

        super().__init__()
        widths = [in_features] + [hidden] * 4
        self.layers = nn.ModuleList(pyg.GINConv(perceptron(width, hidden)) for width in widths[:-1])
        self.heads = nn.ModuleList(nn.Linear(width, classes) for width in widths)
        self.pool = pyg.global_add_pool if readout == "sum" else pyg.global_mean_pool

    def forward(self, x, adjacency, batch, graphs):
        states = [x]
        for layer in self.layers:
            states.append(layer(states[-1], adjacency))
        return sum(
            nn.functional.dropout(head(self.pool(state, batch, graphs)), 0.5, self.training)
            for head, state in zip(self.heads, states, strict=True)
        )


def pyg_inputs(encoded, members, csr):
    part, offsets = encoded.graphs[members], encoded.graphs.node_offsets
    nodes = np.concatenate([np.arange(offsets[g], offsets[g + 1]) for g in members])
    adjacency = torch.tensor(part.edge_index)
    if csr:
        ones, shape = torch.ones(adjacency.shape[1]), (len(nodes), len(nodes))
        adjacency = torch.sparse_csr_tensor(torch.tensor(part.indptr), adjacency[0], ones, shape)
    x = torch.tensor(encoded.nodes.rows(nodes), dtype=torch.float32)
    return x, adjacency, torch.tensor(part.node_graph), len(members)


def pyg_step(encoded, classes, size, csr):
    defaults = shape(encoded)
    model = PygGin(encoded.in_features, classes.max() + 1, defaults["hidden"], defaults["readout"])
    optimiser = torch.optim.Adam(model.parameters(), 0.01)

    def step(inputs, wanted):
        optimiser.zero_grad()
        nn.functional.cross_entropy(model(*inputs), wanted).backward()
        optimiser.step()

    times = []
    for members in draw(len(classes), STEPS, size):
        arguments = pyg_inputs(encoded, members, csr), torch.tensor(classes[members])
        times.append(seconds(lambda arguments=arguments: step(*arguments)))
        if len(times) > 3 and sum(times) > 2.5:
            break
    return statistics.mean(times[1:])


def measure(folder, name):
    warnings.filterwarnings("ignore", message="Sparse")
    torch.set_num_threads(1)
    encoded, classes = load(folder, name)
    row = {f"ours {size}": our_step(encoded, classes, size) for size in (32, 128)}
    row["memory"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    for size in (32, 128):
        timings = {csr: pyg_step(encoded, classes, size, csr) for csr in (False, True)}
        row[f"pyg {size}"], row[f"csr {size}"] = (
            min(timings.values()),
            timings[True] < timings[False],
        )
    return row


class PygGine(nn.Module):
    def __init__(self, in_features, edge_features, hidden, readout):
        from torch_geometric import nn as pyg

        super().__init__()
        self.embedding = nn.Linear(in_features, hidden, bias=False)
        self.layers = nn.ModuleList(
            pyg.GINEConv(perceptron(hidden, hidden), train_eps=True, edge_dim=edge_features)
            for _ in range(4)
        )
        self.heads = nn.ModuleList(nn.Linear(width, 1) for width in [in_features] + [hidden] * 4)
        self.pool = pyg.global_add_pool if readout == "sum" else pyg.global_mean_pool

    def forward(self, x, edge_index, batch, num_graphs, edge_attr):
        state = self.embedding(x)
        scores = self.heads[0](self.pool(x, batch, num_graphs))
        for layer, head in zip(self.layers, self.heads[1:], strict=True):
            state = layer(state, edge_index, edge_attr)
            scores = scores + head(self.pool(state, batch, num_graphs))
        return scores


def gine_steps(encoded, **options):
    """Ours and PyG's, in turns, so that both meet the same load."""
    objective, targets = objective_for(encoded.graphs.targets, "rmse")
    batches = draw(len(targets), STEPS, 32)
    widths = {"in_features": encoded.in_features, "edge_features": encoded.edge_features}
    model = gnn.build("gine", num_classes=1, **options, **widths)
    engine = make_engine(model, encoded, "compiled", objective=objective)
    peer = PygGine(**options, **widths)
    optimiser = torch.optim.Adam(peer.parameters())
    collated = [vars(GraphBatch.of(encoded, members, torch.float32)) for members in batches]

    def peer_epoch():
        for inputs, wanted in zip(collated, torch.tensor(targets[batches]).float(), strict=True):
            optimiser.zero_grad()
            nn.functional.mse_loss(peer(**inputs), wanted).backward()
            optimiser.step()

    epochs = partial(engine.train_epoch, batches, targets[batches], 0.001, 0), peer_epoch
    turns = [[seconds(epoch) / STEPS for epoch in epochs] for _ in range(6)]
    return np.median(turns[1:], axis=0)


def molecules(folder):
    torch.set_num_threads(1)
    graphs = wl.read("ESOL", data_dir=folder)
    encoded = Encoding.fit(graphs, "label", edges=True).encode(graphs)
    print("| Units | Ours, ms | PyG, ms | Ratio |\n" + "|---" * 4 + "|")
    for hidden in (32, 64):
        ours, theirs = gine_steps(encoded, hidden=hidden, readout="mean")
        print(f"| {hidden} | {1e3 * ours:.3g} | {1e3 * theirs:.3g} | {theirs / ours:.0f}x |")


def in_a_new_process(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main(folder, *names):
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    print("| Set | Ours, ms | PyG, ms | Ratio | Ours at 128 | PyG at 128 | Ratio ", end="")
    print("| Peak GB |\n" + "|---" * 8 + "|")
    ratios = []
    for name in names or DATASETS:
        row, cells = in_a_new_process(measure, folder, name), [name]
        for size in (32, 128):
            ours, theirs = row[f"ours {size}"], row[f"pyg {size}"]
            layout = " (CSR)" if row[f"csr {size}"] else ""
            cells += [f"{1e3 * ours:.3g}", f"{1e3 * theirs:.3g}{layout}", f"{theirs / ours:.0f}x"]
        cells.append(f"{row['memory']:.1f}")
        ratios.append(row["pyg 32"] / row["ours 32"])
        print("| " + " | ".join(cells) + " |", flush=True)
    print(f"\nGeometric mean at batch 32: {statistics.geometric_mean(ratios):.0f}x")


if __name__ == "__main__":
    molecules(sys.argv[1]) if sys.argv[2:] == ["ESOL"] else main(*sys.argv[1:])
