"""HIV beside RDKit's parsing alone: python benchmarks/molecules.py DATA_DIR

Each side is a process of its own, start-up included, with the compiled loops already cached.
"""

import os
import subprocess
import sys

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


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    beside_rdkit(*(str(wl.datasets.locate(name, sys.argv[1])) for name in ("BBBP", "HIV")))
