"""Molecules in a chemist's terms: what the labels of `wl.chemistry` mean, and where atoms lie."""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wl import chemistry
from wl.errors import InputError
from wl.graphs import Graphs, altered
from wl.labels import encode

EDITED = "(edited)"  # in place of the SMILES of a molecule that the explorer has changed

# By RDKit's numbers, and for stereo marks by those of `wl.chemistry`.
BONDS = {1: "single", 2: "double", 3: "triple", 12: "aromatic", 17: "dative"}
_ELEMENTS = range(119)  # 0 is the wildcard
_ORBITALS = {1: "s", 2: "sp", 3: "sp²", 4: "sp³", 5: "sp²d", 6: "sp³d", 7: "sp³d²"}
_CENTRES = {0: "", 1: "R", 2: "S", 3: "r", 4: "s"}
_SIDES = {0: "", 2: "Z", 3: "E", 4: "z", 5: "e", 6: "M", 7: "P"}

_BOND_LENGTH = 1.5  # in RDKit's layouts
_LOW = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_HIGH = str.maketrans("0123456789+-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻")


@dataclass(frozen=True, repr=False)
class Named:
    """A label that is written as `words`."""

    words: str

    def __repr__(self) -> str:
        return self.words


@dataclass(frozen=True, repr=False)
class Atom(Named):
    element: str
    symbol: str  # as in a skeletal formula: with its charge and, but for carbon, its hydrogens
    stereo: str = ""


@dataclass(frozen=True, repr=False)
class Bond(Named):
    order: str
    stereo: str = ""


def with_atoms(graphs: Graphs) -> Graphs:
    """Molecules with an `Atom` or a `Bond` for each label. Other graphs are left as they are."""
    if not is_molecules(graphs):
        return graphs
    return altered(
        graphs,
        node_vocabulary=tuple(map(_atom, graphs.node_vocabulary)),
        edge_vocabulary=tuple(map(_bond, graphs.edge_vocabulary)),
    )


def is_molecules(graphs: Graphs) -> bool:
    """Whether the graphs are the molecules of their SMILES, or edits of molecules."""
    return has_atoms(graphs) and all(map(is_as_written, graphs))


def has_atoms(graphs: Graphs) -> bool:
    """Whether they came from SMILES, and have only labels that `wl.chemistry` could have made."""
    if "smiles" not in graphs.graph_columns or graphs.node_labels is None:
        return False
    atoms, bonds = map(_numbers, graphs.node_vocabulary), map(_numbers, graphs.edge_vocabulary)
    are_atoms = all(len(each) in (1, 9) and each[0] in _ELEMENTS for each in atoms)
    return are_atoms and all(len(each) in (1, 3) for each in bonds)


def is_as_written(graph: Graphs) -> bool:
    """Whether a graph that `has_atoms` has the elements and bonds of its SMILES, if it has one."""
    (smiles,) = graph.graph_columns["smiles"]
    if smiles == EDITED:
        return True
    written = chemistry.to_graphs([smiles], "elements", not graph.use_edge_labels)
    return _formula(graph) == _formula(written)


def _formula(graph: Graphs) -> tuple[list[int], list[tuple[int, ...]]]:
    assert graph.node_labels is not None
    arcs = graph.edge_index.tolist()
    if graph.use_edge_labels and graph.edge_labels is not None:
        arcs.append([kind_of(graph.edge_vocabulary[label]) for label in graph.edge_labels])
    elements = [kind_of(graph.node_vocabulary[label]) for label in graph.node_labels]
    return elements, sorted(zip(*arcs, strict=True))


def skeletal(graphs: Graphs) -> Graphs:
    """With only the features that an edit cannot make untrue. Verdicts then say so."""
    fields: dict[str, Any] = {}
    for part in ("node", "edge"):
        if (labels := getattr(graphs, f"{part}_labels")) is not None:
            ids, kinds = encode([*map(kind_of, getattr(graphs, f"{part}_vocabulary"))], str)
            fields |= {f"{part}_labels": ids[labels], f"{part}_vocabulary": kinds}
    has_orders = graphs.use_edge_labels or not graphs.num_edges
    fields["unread"] = ("features beyond elements" + " and bond orders" * has_orders,)
    return altered(graphs, **fields)


def _numbers(label: Hashable) -> list[int]:
    """Empty for a user's own text. The end of a marked link is labelled `(6, 0, ...)_end`."""
    text, _, end = str(label).partition("_")
    if isinstance(label, str) != bool(end) or not re.fullmatch(r"[-0-9(), ]+", text):
        return []
    return [int(number) for number in re.findall(r"-?[0-9]+", text)]


def kind_of(label: Hashable) -> int:
    """An atom's atomic number, or a bond's type."""
    return _numbers(label)[0]


def typed_kind(text: str, part: str) -> int:
    """`kind_of` the node or edge label that a user types as "Cl", "double" or "="."""
    if part == "node":
        kinds = {_element(number).lower(): number for number in _ELEMENTS}
    else:
        kinds = {name: number for number, name in BONDS.items()} | {"-": 1, "=": 2, "#": 3}
    if (kind := kinds.get(text.strip().lower())) is None:
        raise InputError(
            "An atom takes an element, such as N; a bond is single, double, triple or aromatic."
        )
    return kind


def _element(number: int) -> str:
    return str(chemistry.rdkit().Chem.GetPeriodicTable().GetElementSymbol(number))


def _atom(label: Hashable) -> Atom:
    number, *features = _numbers(label)
    element, end = _element(number), str(label).partition("_")[2]
    symbol, formula, stereo, facts = element, element, "", []
    if features:
        chirality, degree, charge, hydrogens, radicals, orbital, is_aromatic, in_ring = features
        sign = f"{abs(charge) if abs(charge) > 1 else ''}{'+-'[charge < 0]}" if charge else ""
        attached = {0: "", 1: "H"}.get(hydrogens, f"H{hydrogens}".translate(_LOW))
        formula = element + attached + sign.translate(_HIGH)
        symbol = element + sign.translate(_HIGH) if element == "C" else formula
        stereo, neighbours = _CENTRES.get(chirality, f"shape {chirality}"), degree - hydrogens
        facts = [
            stereo,
            "aromatic" if is_aromatic else "in a ring" * in_ring,
            _ORBITALS.get(orbital, ""),
            f"{neighbours} neighbour{'s' * (neighbours != 1)}",
            f"{radicals} unpaired electron{'s' * (radicals > 1)}" * bool(radicals),
        ]
    details = ", ".join(filter(None, [*facts, end and f"the link's {end}"]))
    return Atom(f"{formula} ({details})" if details else formula, element, symbol, stereo)


def _bond(label: Hashable) -> Bond:
    kind, side, is_conjugated = [*_numbers(label), 0, 0, 0][:3]
    order, stereo = BONDS.get(kind, f"type {kind}"), _SIDES.get(side, "")
    words = ["conjugated" * (is_conjugated and order != "aromatic"), stereo, order]
    return Bond(" ".join(filter(None, words)), order, stereo)


def atoms_of(graphs: Graphs) -> list[Atom]:
    """[N] for molecules that went through `with_atoms`, and empty for other graphs."""
    ids = () if graphs.node_labels is None else graphs.node_labels
    return [atom for label in ids if isinstance(atom := graphs.node_vocabulary[label], Atom)]


def formula_layout(graph: Graphs) -> NDArray[np.float64]:
    """[atoms, 2]: RDKit's, in bond lengths. Only a SMILES tells it cis from trans."""
    from rdkit.Chem import rdDepictor

    molecule: Any = chemistry.as_read(graph.graph_columns["smiles"][0])
    if molecule is None:
        chem = chemistry.rdkit().Chem
        molecule = chem.RWMol()
        for _ in range(graph.num_nodes):
            molecule.AddAtom(chem.Atom(0))
        for u, v in sorted({(u, v) for u, v in graph.edge_index.T.tolist() if u < v}):
            molecule.AddBond(u, v, chem.BondType.SINGLE)
    rdDepictor.Compute2DCoords(molecule)
    rdDepictor.StraightenDepiction(molecule)
    return np.asarray(molecule.GetConformer().GetPositions()[:, :2] / _BOND_LENGTH)
