"""The README's audit as a whole command, beside the import that its model needs anyway.

python benchmarks/audit.py
"""

import compileall
import os
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

REPEATS = 3
COMMANDS = {
    "import torch_geometric.nn": ["-c", "import torch_geometric.nn"],
    "audit my_layer.py:factory": ["-m", "expressivity", "audit", "my_layer.py:factory"],
}


def seconds(arguments, folder):
    """Of the processor, which other work on the machine disturbs less than the clock."""
    start = sum(os.times()[2:4])
    subprocess.run([sys.executable, *arguments], cwd=folder, check=True, capture_output=True)
    return sum(os.times()[2:4]) - start


def main():
    root = Path(__file__).parents[1]
    for package in ("wl", "gnn", "expressivity"):  # as an install does, and did for the peer
        compileall.compile_dir(root / package, quiet=1)
    readme = (root / "README.md").read_text(encoding="utf-8")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "my_layer.py").write_text(re.search(r"# my_layer.py[^`]*", readme)[0])
        # In turn, since the machine's speed drifts. The median leaves out a run that compiles.
        runs = [[seconds(each, folder) for each in COMMANDS.values()] for _ in range(REPEATS)]
    medians = list(map(statistics.median, zip(*runs, strict=True)))
    for name, taken in zip(COMMANDS, medians, strict=True):
        print(f"{name}: {taken:.1f} s")
    print(f"{medians[1] / medians[0]:.2f}x the time")


if __name__ == "__main__":
    main()
