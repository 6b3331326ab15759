"""The processor time of a default `train` beside that of `--protocol paper`.

    python benchmarks/protocols.py DATA_FOLDER [NAME ...]

The default name is MUTAG.
"""

import sys
import time

import gnn
import wl


def seconds(graphs, **options):
    start = time.process_time()
    gnn.cross_validate(graphs, **options)
    return time.process_time() - start


def main(folder, *names):
    print("| Set | Default, s | `--protocol paper`, s | Ratio |\n|---|---|---|---|")
    for name in names or ["MUTAG"]:
        graphs = wl.read(name, data_dir=folder)
        seconds(graphs, epochs=1)  # loads the compiled loops
        default, paper = seconds(graphs), seconds(graphs, protocol="paper")
        print(f"| {name} | {default:.3g} | {paper:.3g} | {default / paper:.2f} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
