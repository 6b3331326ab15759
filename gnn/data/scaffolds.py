"""The scaffold split, which keeps molecules that share a ring system on one side."""

from collections import defaultdict
from itertools import compress

import numpy as np

from wl import chemistry
from wl.conversion import GraphsLike, as_graphs
from wl.graphs import Graphs, altered
from wl.inputs import Ints

_EARLY = "\0early run"  # a column that marks the molecules; no file can have this heading


def scaffold_split(graphs: GraphsLike) -> tuple[Ints, Ints, Ints]:
    """Divide molecules into training, validation and test parts of about 80, 10 and 10%.

    Molecules are grouped by their Murcko scaffold, whatever its stereochemistry. The groups are
    placed from the largest down, and among equals the later first, each in the first part that has
    room. So the rarest scaffolds are held out, as in MoleculeNet.

    Args:
        graphs: Molecules, as `wl.read` gives them.

    Returns:
        The sorted positions of the molecules in each of the three parts.
    """
    graphs, groups = as_graphs(graphs), defaultdict(list)
    scaffold = _as_spelt if _EARLY in graphs.graph_columns else chemistry.scaffold
    for position, molecule in enumerate(chemistry.molecules_of(graphs)):
        groups[scaffold(molecule)].append(position)
    training, validation, test = parts = list[int](), list[int](), list[int]()
    for group in sorted(groups.values(), key=lambda group: (len(group), group[0]), reverse=True):
        if 10 * (len(training) + len(group)) <= 8 * len(graphs):
            training += group
        elif 10 * (len(training) + len(validation) + len(group)) <= 9 * len(graphs):
            validation += group
        else:
            test += group
    first, second, third = (np.array(sorted(part), np.int64) for part in parts)
    return first, second, third


def as_in_early_runs(graphs: Graphs) -> Graphs:
    """The graphs as they were read for run folders up to version 2, which resume on them.

    Labels and scaffolds depended on how a SMILES was spelt, and a column with a gap was dropped.
    """
    graphs = without_gaps(graphs)
    if "smiles" not in graphs.graph_columns:
        return graphs
    features, no_bonds = graphs.read_with.get("atom_features"), graphs.edge_labels is None
    spelt = chemistry.to_graphs(graphs.graph_columns["smiles"], features, no_bonds, as_spelt=True)
    kept = ["node_offsets", "indptr", "indices", "edge_labels", "edge_vocabulary"]
    kept += ["node_labels", "node_vocabulary"] * (graphs.node_labels is not None)
    columns = {**graphs.graph_columns, _EARLY: np.ones(len(graphs), bool)}
    return altered(graphs, graph_columns=columns, **{key: getattr(spelt, key) for key in kept})


def without_gaps(graphs: Graphs) -> Graphs:
    """Less a table's attribute columns that have an empty cell, which early runs never saw."""
    for field in ("node_attribute", "edge_attribute"):
        names, rows = getattr(graphs, f"{field}_names"), getattr(graphs, f"{field}s")
        if names and rows is not None and not (whole := ~np.isnan(rows).any(axis=0)).all():
            names, rows = (*compress(names, whole),), rows[:, whole] if whole.any() else None
            graphs = altered(graphs, **{f"{field}_names": names, f"{field}s": rows})
    return graphs


def _as_spelt(molecule: chemistry.Molecule) -> str:
    from rdkit.Chem.Scaffolds.MurckoScaffold import MurckoScaffoldSmiles

    return str(MurckoScaffoldSmiles(mol=molecule, includeChirality=True))
