"""Run every timing of docs/benchmarks.md, and print each script's figures.

    python -m benchmarks DATA_FOLDER

The scripts that time whole commands run alone. The others measure processor time on one thread, and
run two at a time. The status is 1 if any of them failed.
"""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ALONE = ["audit", "census DATA", "start DATA", "explorer"]
IN_PAIRS = [
    "distance DATA",
    "training DATA",
    "reading DATA",
    "epochs DATA",
    "losses HIV gine",
    "refinement DATA",
    "protocols DATA",
    "molecules DATA",
    "hierarchy DATA",
    "engines DATA",
    "links",
    "losses NCI1 gin-eps gcn",
    "training DATA ESOL",
]


def failed(line, data):
    script, *arguments = (data if word == "DATA" else word for word in line.split())
    root = Path(__file__).parent.parent
    done = subprocess.run(
        [sys.executable, root / "benchmarks" / f"{script}.py", *arguments],
        env=os.environ | {"EXPRESSIVITY_DATA": data, "PYTHONPATH": str(root)},
        capture_output=True,
        text=True,
    )
    print(f"## {line}\n\n{done.stdout}{done.stderr if done.returncode else ''}", flush=True)
    return done.returncode != 0


def main(data):
    failures = [failed(line, data) for line in ALONE]
    with ThreadPoolExecutor(2) as pool:
        failures += pool.map(failed, IN_PAIRS, [data] * len(IN_PAIRS))
    return any(failures)


if __name__ == "__main__":
    sys.exit(main(str(Path(sys.argv[1]).resolve())) if len(sys.argv) == 2 else __doc__)
