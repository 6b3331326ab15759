"""HIV beside RDKit's parsing alone: python benchmarks/molecules.py DATA_DIR [OTHER_CHECKOUT]

Each side is a process of its own, start-up included, with the compiled loops already cached.
With another checkout of this project, it compares the two at reading HIV and ten copies of it.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import wl

PEER = """
import csv, sys
from rdkit import Chem, RDLogger

RDLogger.DisableLog("rdApp.*")
for row in csv.DictReader(open(sys.argv[1])):
    if (molecule := Chem.MolFromSmiles(row["smiles"])) is not None:
        [
            (a.GetAtomicNum(), a.GetChiralTag(), a.GetTotalDegree(), a.GetFormalCharge(),
             a.GetTotalNumHs(), a.GetNumRadicalElectrons(), a.GetHybridization(),
             a.GetIsAromatic(), a.IsInRing())
            for a in molecule.GetAtoms()
        ]
"""
READ = "import sys; sys.path.insert(0, sys.argv[2]); import wl; wl.read(sys.argv[1])"


def cost(*arguments: str) -> tuple[float, float]:
    """The processor seconds and peak gigabytes of a Python process."""
    process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e6


def beside_rdkit(small: str, large: str) -> None:
    cost("-m", "expressivity", "inspect", small)
    ours, peak = cost("-m", "expressivity", "inspect", large)
    peer, _ = cost("-c", PEER, large)
    print(f"inspect {ours:.1f} s and {peak:.2f} GB; RDKit {peer:.1f} s; ratio {ours / peer:.2f}")


def beside_checkout(small: str, large: str, other: str) -> None:
    checkouts = str(Path(__file__).parent.parent), other
    header, rows = Path(large).read_text().split("\n", 1)
    for checkout in checkouts:
        cost("-c", READ, small, checkout)
    with tempfile.TemporaryDirectory() as scratch:
        for copies, repeats in ((1, 3), (10, 1)):
            (path := Path(scratch, "table.csv")).write_text(f"{header}\n{rows * copies}")
            runs = [
                [cost("-c", READ, str(path), each) for each in checkouts] for _ in range(repeats)
            ]
            (ours, peak), (peer, peer_peak) = map(min, zip(*runs, strict=True))
            print(
                f"HIV x {copies}: {ours:.1f} s and {peak:.2f} GB; the other {peer:.1f} s and "
                f"{peer_peak:.2f} GB; ratio {ours / peer:.2f}",
                flush=True,
            )


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    tables = (str(wl.datasets.locate(name, sys.argv[1])) for name in ("BBBP", "HIV"))
    (beside_checkout if sys.argv[2:] else beside_rdkit)(*tables, *sys.argv[2:])
