"""The wall time from typing `expressivity train MUTAG` to the end of its first epoch.

    python benchmarks/start.py DATA_FOLDER

It starts with numba's cache empty, and then with it full. The peer is importing PyG.
"""

import os
import subprocess
import sys
import tempfile
import time

# The engine is imported only once the command has done so itself.
FIRST_EPOCH = """
import os, sys
from expressivity.cli import app, train

def stopping(*arguments, progress_bar=train.progress_bar):
    from gnn.engines.compiled.engine import CompiledEngine

    def once(*arguments, train_epoch=CompiledEngine.train_epoch):
        train_epoch(*arguments)
        os._exit(0)

    CompiledEngine.train_epoch = once
    return progress_bar(*arguments)

train.progress_bar = stopping
sys.exit(app.main(["train", "MUTAG"]))
"""


def seconds(program, **places):
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", program], env=os.environ | places, check=True)
    return time.perf_counter() - start


def main(folder):
    with tempfile.TemporaryDirectory() as cache:
        places = {"EXPRESSIVITY_DATA": folder, "NUMBA_CACHE_DIR": cache}
        cold, warm = (seconds(FIRST_EPOCH, **places) for _ in range(2))
    print("| Empty cache | Full cache | Importing PyG |\n|---|---|---|")
    print(f"| {cold:.1f} s | {warm:.1f} s | {seconds('import torch_geometric.nn'):.1f} s |")


if __name__ == "__main__":
    main(*sys.argv[1:])
