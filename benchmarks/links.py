"""Time `inspect --unit link` on graphs of a million edges, beside their refinement.

    python benchmarks/links.py

Times are processor time, the best of a few warm runs that take turns. The inspection's time
includes its own refinement.
"""

import networkx as nx
import numpy as np
from refinement import best, duration, row, undirected

import expressivity
import wl


def graphs():
    rng = np.random.default_rng(0)
    yield "Random, 200,000 nodes", undirected(200_000, *rng.integers(200_000, size=(2, 10**6)))
    nodes = np.arange(1, 10**6 + 1)
    yield "A random tree", undirected(len(nodes) + 1, nodes, rng.integers(nodes))
    attached = np.array(nx.barabasi_albert_graph(333_336, 3, seed=0).edges)
    yield "Preferential attachment", undirected(333_336, *attached.T)
    grid = np.arange(708**2).reshape(708, 708)
    tails, heads = (np.append(grid[part], grid[:, part]) for part in (np.s_[:-1], np.s_[1:]))
    yield "The 708 by 708 grid", undirected(grid.size, tails, heads)


if __name__ == "__main__":
    for name, graph in graphs():
        works = (
            lambda graph=graph: wl.refine(graph),
            lambda graph=graph: expressivity.inspect(graph, unit="link", features="constant"),
        )
        times = np.min([[best(work, 1)[0] for work in works] for _ in range(4)], axis=0)
        row(name, *map(duration, times), f"{times[1] / times[0]:.1f}x")
