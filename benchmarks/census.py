"""Time the census beside nauty-geng, and the suite and inspect commands.

    python benchmarks/census.py DATA_FOLDER [NODES]

Each command runs as a process of its own, start-up included, once its loops are compiled. NODES
is 10 unless given.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Run:
    wall: float
    processor: float
    peak_gb: float
    output: bytes

    @property
    def result(self):
        return json.loads(self.output)


def run(*command):
    start = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {command}")
    wall = time.perf_counter() - start
    return Run(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9, output)


def ours(*arguments):
    return run(sys.executable, "-m", "expressivity", *arguments, "--json")


def row(work, result, measured, peer="", ratio=""):
    times = f"{measured.wall:.1f} s ({measured.processor:.1f} s of processor)"
    cells = work, result, times, f"{measured.peak_gb:.2f} GB", peer, ratio
    print(f"| {' | '.join(cells)} |", flush=True)


def census(nodes):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "graphs.g6")
        run("nauty-geng", "-q", 6, path)
        ours("census", path)
        geng = run("nauty-geng", "-q", nodes, path)
        counted = ours("census", path, "--threads", 2)
    row(
        f"Census of all graphs on {nodes} nodes, two threads",
        "{graphs:,} graphs, {classes:,} classes, {tied_pairs:,} tied pairs".format(
            **counted.result
        ),
        counted,
        f"`nauty-geng` writes them: {geng.wall:.1f} s ({geng.processor:.1f} s of processor)",
        f"{counted.wall / geng.wall:.1f}x the time",
    )


def brec(data):
    ours("suite", "sr25", "--test", "2-fwl", "--data-dir", data)
    scored = ours("suite", "BREC", "--test", "2-fwl", "--data-dir", data)
    result = "{distinguished} of {pairs}".format(**scored.result)
    row("BREC under `2-fwl`", result, scored)


def reddit(data):
    for name in ("PTC", "IMDB-BINARY"):
        ours("inspect", name, "--data-dir", data)
    inspected = ours("inspect", "REDDIT-MULTI-5K", "--data-dir", data)
    result = "ceiling {targets[0][stable][correct]:,} of {graphs:,}".format(**inspected.result)
    row("`inspect REDDIT-MULTI-5K`", result, inspected)


def main(data, nodes=10):
    print("| Work | Result | Ours | Peak memory | Peer | Ratio |")
    print("|---|---|---|---|---|---|")
    census(nodes)
    brec(data)
    reddit(data)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
