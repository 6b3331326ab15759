"""Molecules as labelled graphs, through RDKit: atoms are nodes, and hydrogens stay implicit."""

import functools
import itertools
import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from wl.arrays import objects, offsets
from wl.errors import InputError, note, require_choice
from wl.graphs import Graphs, altered
from wl.labels import Encoded, encode

Molecule = Any  # an `rdkit.Chem.Mol`
_LONGEST_SMILES = 20_000  # RDKit takes quadratic time to list a molecule's bonds
# Without these marks a SMILES has no stereochemistry, hydrogen atom or extension.
_MARKS = re.compile(r"[@/\\ ]|\[[0-9]*[H#]")
_ATOM_MAP = re.compile(r":[0-9]+(?=])")
# RDKit's own tags depend on the order of the atoms in a SMILES. CIP descriptors do not, and take
# the numbers of those tags, so that embeddings made for them still fit.
_CIP_TAGS = {"R": 1, "S": 2, "r": 3, "s": 4} | {"Z": 2, "E": 3, "z": 4, "e": 5, "M": 6, "P": 7}
_STEREO = ("GetChiralTag", "GetStereo")
_CIP_STEPS = 1_250_000  # about a second; the rules take exponential time on some cages

# The methods of RDKit's atoms and of its bonds whose values make up a label.
# `ogb` has the columns of the Open Graph Benchmark (Hu et al., 2020), in its order.
ATOM_FEATURES = {
    "ogb": (
        "GetAtomicNum GetChiralTag GetTotalDegree GetFormalCharge GetTotalNumHs "
        "GetNumRadicalElectrons GetHybridization GetIsAromatic IsInRing",
        "GetBondType GetStereo GetIsConjugated",
    ),
    "elements": ("GetAtomicNum", "GetBondType"),
}
# For each of those nine columns and those three, RDKit's values in the order that OGB numbers them.
_OGB_VALUES: dict[int, list[Sequence[int]]] = {
    9: [
        *(range(1, 119), range(4), range(11), range(-5, 6), range(9), range(5)),
        *((2, 3, 4, 6, 7), range(2), range(2)),
    ],
    3: [(1, 2, 3, 12), (0, 2, 3, 4, 5), range(2)],
}


def embedding_index(value: int, column: int, columns: int) -> int:
    """The row that OGB's embeddings keep for a value in a label; any rarer one takes the last.

    >>> [embedding_index(x, column, 9) for column, x in enumerate((8, 0, 1, -1, 0, 0, 3, 0, 0))]
    [7, 0, 1, 4, 0, 0, 1, 0, 0]
    """
    if columns not in _OGB_VALUES:
        return value
    values = _OGB_VALUES[columns][column]
    return values.index(value) if value in values else len(values)


@functools.cache
def rdkit() -> Any:
    """The package, with `Chem` loaded."""
    try:
        import rdkit.Chem
    except ImportError:
        raise InputError("molecules need RDKit: pip install rdkit") from None
    return rdkit


def from_smiles(smiles: str, hydrogens: bool = False) -> Molecule | None:
    """None unless all of the text is one SMILES with at least an atom.

    `hydrogens` keeps those that are written as atoms: dropping them in a ring can turn E into Z.
    """
    if len(smiles) > _LONGEST_SMILES:
        raise InputError(f"the SMILES {smiles[:40]!r}... is past {_LONGEST_SMILES:,} characters")
    # Left alone, RDKit stops at a space or a foreign character, and returns the part before it.
    if not (smiles.isascii() and smiles.isprintable()):
        return None
    if not _MARKS.search(smiles):
        return _quietly(_unmarked, smiles)
    whole = rdkit().Chem.SmilesParserParams()
    whole.parseName, whole.removeHs = False, not hydrogens
    return _quietly(rdkit().Chem.MolFromSmiles, smiles, whole)


def _unmarked(smiles: str) -> Molecule | None:
    """As `MolFromSmiles`, which spends half its time on stereocentres and hydrogen atoms."""
    molecule = rdkit().Chem.MolFromSmiles(smiles, sanitize=False)
    if molecule is None or rdkit().Chem.SanitizeMol(molecule, catchErrors=True):
        return None
    return molecule


def parsed(smiles: str, hydrogens: bool = False) -> Molecule:
    if (molecule := from_smiles(smiles, hydrogens)) is None:
        raise InputError(f"{smiles!r:.80} is not a SMILES that RDKit accepts")
    return molecule


def is_molecule(value: object) -> bool:
    return hasattr(type(value), "GetAtomWithIdx")


def from_mol_block(block: str) -> Molecule | None:
    return _quietly(rdkit().Chem.MolFromMolBlock, block)


def _quietly(parse: Any, *arguments: Any) -> Molecule | None:
    with rdkit().rdBase.BlockLogs():
        molecule = parse(*arguments)
    return molecule if molecule is not None and molecule.GetNumAtoms() else None


def canonical_smiles(molecule: Molecule, *, stereo: bool = True) -> str:
    """Equal for equal molecules; without `stereo`, for stereoisomers too."""
    if not stereo:
        molecule = rdkit().Chem.Mol(molecule)
        rdkit().Chem.RemoveStereochemistry(molecule)
    return str(rdkit().Chem.MolToSmiles(molecule))


def relation(smiles: Iterable[str]) -> str:
    """`duplicates`, `stereoisomers` or `different structures`: the most by which any two differ.

    >>> relation(["OCC", "CCO"]), relation(["C/C=C/C", "CC=CC"]), relation(["CCO", "CC[O-]"])
    ('duplicates', 'stereoisomers', 'different structures')
    """
    molecules = [rdkit().Chem.AddHs(parsed(_ATOM_MAP.sub("", each), True)) for each in smiles]
    if len({canonical_smiles(molecule) for molecule in molecules}) == 1:
        return "duplicates"
    flat = {canonical_smiles(molecule, stereo=False) for molecule in molecules}
    return "stereoisomers" if len(flat) == 1 else "different structures"


def scaffold(molecule: Molecule) -> str:
    """The rings and the chains between them (Bemis and Murcko, 1996); empty without a ring.

    Atom maps, isotopes and stereo marks make no new scaffold.

    >>> scaffold(parsed("[2H]c1cc[13cH][cH:7]c1[C@H](N)O"))
    'c1ccccc1'
    """
    from rdkit.Chem.Scaffolds.MurckoScaffold import MurckoScaffoldSmiles

    # An atom that was written in brackets would become a radical where a side chain is cut off.
    for _ in range(2):  # the maps go in the first pass, and their brackets in the second
        flat = rdkit().Chem.MolToSmiles(molecule, isomericSmiles=False)
        molecule = from_smiles(_ATOM_MAP.sub("", flat)) or molecule
        if not _ATOM_MAP.search(flat):
            break
    return str(MurckoScaffoldSmiles(mol=molecule))


def as_read(smiles: str) -> Molecule | None:
    """The molecule whose atoms are the nodes that `to_graphs` makes, in their order."""
    return _with_cip_tags(smiles) if _MARKS.search(smiles) else from_smiles(smiles)


def _with_cip_tags(smiles: str) -> Molecule | None:
    """With what `_cip_tag` reads, and with every hydrogen implicit."""
    from rdkit.Chem.rdCIPLabeler import AssignCIPLabels

    chem = rdkit().Chem
    if (molecule := from_smiles(_ATOM_MAP.sub("", smiles), True)) is None:  # maps sway the centres
        return None
    if molecule.GetStereoGroups():  # a racemate can be spelt as either of its forms
        molecule = parsed(chem.MolToCXSmiles(molecule), True)
    try:
        AssignCIPLabels(molecule, maxRecursiveIterations=_CIP_STEPS)
    except RuntimeError:
        note(f"the stereochemistry of {smiles!r:.60} is too involved to name, and is left out")
        chem.RemoveStereochemistry(molecule)
    for part in itertools.chain(*_parts(molecule)):
        if part.HasProp("_CIPCode"):
            part.SetIntProp("tag", _CIP_TAGS.get(part.GetProp("_CIPCode"), 0))
    if molecule.GetNumHeavyAtoms() < molecule.GetNumAtoms():
        every = chem.RemoveHsParameters()
        every.removeIsotopes = every.removeDefiningBondStereo = True
        molecule = _quietly(chem.RemoveHs, molecule, every)
    return molecule


def _cip_tag(part: Any) -> int:
    if part.HasProp("tag"):
        return int(part.GetIntProp("tag"))
    shape = int(part.GetChiralTag()) if hasattr(part, "GetChiralTag") else 0
    return shape if shape > 2 else 0  # square planar and the like, in any spelling


def _parts(molecule: Molecule | None) -> tuple[list[Any], list[Any]]:
    """The atoms and the bonds. This is much faster than GetAtoms and GetBonds."""
    if molecule is None:
        return [], []
    atoms = map(molecule.GetAtomWithIdx, range(molecule.GetNumAtoms()))
    return list(atoms), list(map(molecule.GetBondWithIdx, range(molecule.GetNumBonds())))


def drawing(smiles: str, width: int, height: int) -> bytes:
    """The skeletal formula as a PNG image, with stereocentres named."""
    from rdkit.Chem.Draw import rdMolDraw2D

    canvas = rdMolDraw2D.MolDraw2DCairo(width, height)
    options: Any = canvas.drawOptions()
    options.addStereoAnnotation, options.bondLineWidth = True, 4
    options.fixedBondLength, options.maxFontSize = width / 7, -1
    rdMolDraw2D.PrepareAndDrawMolecule(canvas, parsed(smiles, hydrogens=True))
    canvas.FinishDrawing()
    return bytes(canvas.GetDrawingText())


def molecules_of(graphs: Graphs) -> Iterator[Molecule]:
    """The molecules that `graphs` were read from."""
    if "smiles" not in graphs.graph_columns:
        raise InputError(f"{graphs.name or 'the data'} has no SMILES, so it is not molecules")
    return map(parsed, graphs.graph_columns["smiles"])


def of_molecules(items: Sequence[Any], atom_features: str | None, no_bonds: bool) -> Graphs:
    """A graph for each SMILES or RDKit molecule. None is skipped, as that would shift the rest."""
    smiles = [own if isinstance(own, str) else canonical_smiles(own) for own in items]
    smiles = [own.removeprefix("smiles:").strip() for own in smiles]
    graphs = to_graphs(smiles, atom_features, no_bonds)
    if not graphs.sizes.all():
        place = int(graphs.sizes.argmin())
        which = f"item {place}: " * (len(smiles) > 1)
        raise InputError(f"{which}{smiles[place]!r:.80} is not a SMILES that RDKit accepts")
    name = smiles[0] if len(smiles) == 1 else ""
    return altered(graphs, graph_columns={"smiles": objects(smiles)}, name=name)


def to_graphs(
    molecules: Iterable[str],
    atom_features: str | None,
    no_bonds: bool,
    check: Callable[[str, int], None] = lambda kind, amount: None,
    as_spelt: bool = False,
) -> Graphs:
    """A graph for each SMILES, empty if it does not parse. No molecule is kept: they are large.

    `check` is told how many nodes and edges there are so far. `as_spelt` keeps RDKit's own tags
    and hydrogens, on which run folders up to version 2 were trained.
    """
    atom_features = "ogb" if atom_features is None else atom_features
    require_choice("atom features", atom_features, ATOM_FEATURES)
    chem = rdkit().Chem
    of_atoms, of_bonds = ATOM_FEATURES[atom_features]
    atom_labels = _Labels(chem.Atom, of_atoms, as_spelt)
    bond_labels = _Labels(chem.Bond, of_bonds, as_spelt)
    sizes, bond_counts, begins, ends = [], [], array("i"), array("i")
    for smiles in molecules:
        is_marked = _MARKS.search(smiles) is not None
        molecule = from_smiles(smiles) if as_spelt else as_read(smiles)
        atoms, own_bonds = _parts(molecule)
        sizes.append(len(atoms))
        bond_counts.append(len(own_bonds))
        begins.extend(map(chem.Bond.GetBeginAtomIdx, own_bonds))
        ends.extend(map(chem.Bond.GetEndAtomIdx, own_bonds))
        zero = () if is_marked else _STEREO + ("GetNumRadicalElectrons",) * ("[" not in smiles)
        atom_labels.add(atoms, zero)
        bond_labels.add([] if no_bonds else own_bonds, zero)
        check("nodes", len(atom_labels.ids))
        check("edges", len(begins))
    pairs = np.array([begins, ends]) + np.repeat(offsets(sizes)[:-1], bond_counts)  # [2, B]
    fields: dict[str, Any] = {"unread": ["bond labels"] * no_bonds}
    fields["node_labels"], fields["node_vocabulary"] = atom_labels.encoded()
    if not no_bonds:
        ids, fields["edge_vocabulary"] = bond_labels.encoded()
        fields |= {"edge_labels": np.tile(ids, 2), "use_edge_labels": True}
    return Graphs.from_arcs(sizes, pairs.ravel(), pairs[::-1].ravel(), **fields)


class _Labels:
    """The labels of atoms or of bonds: a tuple of whole numbers each, or one number alone."""

    def __init__(self, kind: type, methods: str, as_spelt: bool) -> None:
        self._methods = {
            name: _cip_tag if name in _STEREO and not as_spelt else getattr(kind, name)
            for name in methods.split()
        }
        self._id_of: dict[tuple[Any, ...], int] = defaultdict(itertools.count().__next__)
        self.ids = array("i")

    def add(self, parts: list[Any], zero: Collection[str]) -> None:
        """The methods in `zero` are known to give 0, and are not called."""
        columns = (
            [0] * len(parts) if name in zero else map(method, parts)
            for name, method in self._methods.items()
        )
        self.ids.extend(map(self._id_of.__getitem__, zip(*columns, strict=True)))

    def encoded(self) -> Encoded:
        labels: list[Hashable] = [
            tuple(map(int, row)) if len(row) > 1 else int(row[0]) for row in self._id_of
        ]
        sorted_ids, vocabulary = encode(labels, str)
        return sorted_ids[np.asarray(self.ids)], vocabulary
