"""Molecules: tables with a column of SMILES, `.smi` lists and SD files."""

import hashlib
import re
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wl import chemistry
from wl.datasets.sources import MOLECULES, OTHER_COLUMNS, TARGETS
from wl.errors import InputError, note
from wl.formats import tables
from wl.formats.edge_columns import named_ends
from wl.formats.files import File, Row
from wl.formats.options import Options
from wl.formats.tables import TITLE_ROWS, Column, Table, heading_key
from wl.formats.targets import only_target, target_fields
from wl.graphs import Graphs, altered

_SMILES_HEADING = re.compile(r"smi|(ro)?mol|molecule|structure")
_ATOM = r"\[\d*[A-Za-z*#][a-z]?[-+:@\dA-Z]*]|Br|Cl|[BCNOPSFI]"
# Aromatic atoms come with a ring, and a ring's number twice: `son` and `C1` are other words.
_LIKE_SMILES = re.compile(
    rf"(?=[^cnos]*$|.*\d|.*\[)(?=[^\d]*$|.*\[|.*(\d).*[^\d].*\1)"
    rf"({_ATOM}|[cnos*])({_ATOM}|[-cnops*=#$:/\\().%\d<>])*+"
)
_LISTED = re.compile(r"(\S+)(?:\s+(\|[^|]*\|)(?!\S))?\s*(.*)")  # with CXSMILES extensions
_ID_HEADINGS = (
    re.compile(r"(.*[\W_]|c|mol|molecule|compound|zinc|.*chembl)?id", re.IGNORECASE),
    re.compile(r"(.*[\W_])?name|iupac|title|compound|molecule", re.IGNORECASE),
)
_SD_PROPERTY = re.compile(r"^>[^<\n]*<(.+)>.*\n((?:.*\S.*\n)*)", re.MULTILINE)


def recognises(file: File) -> bool:
    """An edge table may have a column of SMILES too, if they name its graphs."""
    options = file.options
    of_edges = (options.graph_column, options.node_table, options.target_table)
    is_edges = file.beside or any(option is not None for option in of_edges)
    return options.smiles_column is not None or not (is_edges or _smiles_column(file) is None)


def _smiles_column(file: File) -> str | None:
    """The heading or the position of the molecules, if there are any."""
    top = tables.sample(file)
    holds = [place for place, words in enumerate(top.cells.T) if _are_smiles(words)]
    if holds == [0] and top.delimiter == " " and heading_key(top.shown(0)).endswith("smiles"):
        return " ".join(top.cells[0])  # one column, with a space in its heading
    for number, cells in enumerate(top.cells[:TITLE_ROWS]):
        keys = list(map(heading_key, cells))
        like = [
            place
            for place, key in enumerate(keys)
            if (key, number) == ("smiles", 0)  # further down, it may be a node that is called so
            or ("smiles" in key and any(map(_is_like_smiles, top.cells[number + 1 :, place])))
        ]
        like = [place for place in like if keys[place] == "smiles"][:1] or like
        if not (like or named_ends(cells)):
            like = [place for place in holds if _SMILES_HEADING.fullmatch(keys[place])]
        if len(like) == 1 or named_ends(cells):
            return str(cells[like[0]]) if len(like) == 1 else None
    if not holds or top.cells.shape[1] == 1:
        return "1" if holds else None
    name = top.cells[0, holds[0]] if _is_headed(top, holds[0]) else ""
    name = name if name and not name.isdecimal() else holds[0] + 1
    raise InputError(
        f"{file.where}: column {name!r} holds SMILES; for molecules name it with "
        f"--smiles-column {name}, and for edges give --format edgelist"
    )


def _is_like_smiles(word: str) -> bool:
    """By its form alone, so that an edge list is read without RDKit."""
    return _LIKE_SMILES.fullmatch(word[:300].partition(" |")[0]) is not None


def _are_smiles(words: NDArray[Any]) -> bool:
    """Most are, and some have several atoms: `C`, `N` and `O` may be the names of nodes."""
    like = [word for word in set(words) if _is_like_smiles(word)]
    return 2 * len(like) >= len(set(words) - {""}) and any(len(word) > 2 for word in like)


def _is_headed(table: Table, place: int) -> bool:
    return table.is_headed or not _is_like_smiles(table.cells[0, place])


def read_table(file: File) -> Graphs:
    options = file.options
    if (heading := options.smiles_column or _smiles_column(file)) is None:
        raise InputError(f"{file.where} has no column 'smiles'; name it with --smiles-column")
    if heading.isdecimal():
        table = tables.read_table(file, "graphs", comments=False)
        if not 0 <= (place := int(heading) - 1) < table.cells.shape[1]:
            raise InputError(f"{file.where} has no column {heading}; they count from 1")
        is_headed = _is_headed(table, place) if options.header is None else options.header
        numbers = [str(own + 1) for own in range(table.cells.shape[1])]
        table = table.below(0) if is_headed else table.under(numbers)
        heading = table.header[place]
    else:
        table = tables.read_headed(file, [heading], "graphs", comments=False)
    checksum = hashlib.sha256(file.binary()).hexdigest()
    name = next((source.name for source in MOLECULES if source.sha256 == checksum), "")
    return _molecules(table, table.require(heading), options, name)


def read_list(file: File) -> Graphs:
    """A SMILES a line, then its name; or any table with a header."""
    rows: list[Row] = []
    for number, line in enumerate(file.text().splitlines(), 1):
        if (parts := _LISTED.match(line.strip())) and not parts[1].startswith("#"):
            rows.append((number, [f"{parts[1]} {parts[2] or ''}", parts[3]]))
    first = "".join(rows[0][1]) if rows else ""
    if not re.fullmatch(r"(?i)smiles \w*", first):  # whose second column may hold spaces
        if file.options.smiles_column or re.search(r"(?i)smiles\b", first):
            return read_table(file)
        rows.insert(0, (0, ["smiles", "name" * any(name for _, (_, name) in rows)]))
    table = tables.of_rows(rows, file.where).below(0)
    return _molecules(table, table.left.pop(0), file.options)


def read_sdf(file: File) -> Graphs:
    """Each record becomes a row: its structure as SMILES, its title, and its data fields."""
    records, line = {}, 1
    blocks = re.split(r"^\$\$\$\$.*\n", f"{file.text()}\n", flags=re.MULTILINE)
    file.options.limits.check("graphs", len(blocks) - 1, file.where)
    for block in blocks:
        if block.strip():
            molecule = chemistry.from_mol_block(block)
            smiles = "" if molecule is None else chemistry.canonical_smiles(molecule)
            fields = {key: value.strip() for key, value in _SD_PROPERTY.findall(block)}
            records[line] = smiles, block.partition("\n")[0].strip(), fields
        line += block.count("\n") + 1
    keys = list(dict.fromkeys(key for *_, fields in records.values() for key in fields))
    cells = np.empty((len(records), 2 + len(keys)), object)
    for row, (smiles, title, fields) in zip(cells, records.values(), strict=True):
        row[:] = smiles, title, *(fields.get(key, "") for key in keys)
    table = Table(file.where, ",", cells, np.array([*records])).under(["smiles", "title", *keys])
    return _molecules(table, table.left.pop(0), file.options)


def _molecules(table: Table, smiles: Column, options: Options, name: str = "") -> Graphs:
    """`name` is that of the named set that the table is, if it is one."""
    options.limits.check("graphs", len(table), table.where)
    if reserved := {"row", "line"}.intersection(options.set_aside) & {*table.header}:
        cause = f"{min(reserved)!r} stands for a molecule's place in the file"
        raise InputError(f"{table.where}: {cause}; give that column another heading")
    columns: dict[str, NDArray[Any]] = {c.heading: c.words for c in [smiles, *table.left]}
    aside = {heading: table.require(heading).words for heading in options.set_aside}
    chosen = None if options.target is None else list(map(table.require, options.target))
    columns |= _take_id(table, smiles) | aside
    columns |= {"smiles": smiles.words, "row": np.arange(len(table)), "line": table.lines}
    check = partial(options.limits.check, where=table.where)
    graphs = chemistry.to_graphs(smiles.words, options.atom_features, options.no_bonds, check)
    parses = graphs.sizes > 0
    if not len(table):
        return graphs
    if not parses.any():
        table.refuse(0, f"no row holds a molecule that RDKit accepts; this has {table.shown(0)}")
    if count := len(lines := table.lines[~parses].tolist()):
        first, s = ", ".join(map(str, lines[:5])) + ", ..." * (count > 5), "s" * (count > 1)
        lack = f"no molecule that RDKit accepts ({table.unit}{s} {first})"
        note(f"{table.where}: skipped {count:,} row{s} with {lack}")
    # A row of units or totals is no molecule, and its other cells do not matter.
    targeted = [
        replace(column, words=np.where(parses, column.words, ""))
        for column in (_usual_targets(table, name) if chosen is None else chosen)
    ]
    try:
        targets = target_fields(table, targeted)
    except InputError as error:
        if chosen is not None:
            raise
        note(f"{error}; so no target is read")
        targets = {}
    source = tuple(map(tuple, [table.header, *table.cells]))
    return altered(graphs, graph_columns=columns, source_table=source, name=name, **targets)[parses]


def _take_id(table: Table, smiles: Column) -> dict[str, NDArray[Any]]:
    """One that many molecules share, as they do a `class_id`, could still be the target."""
    for pattern in _ID_HEADINGS:
        for column in table.left:
            if pattern.fullmatch(column.heading) and (named := column.words != "").any():
                if 2 * len(set(column.words[named])) > len(set(smiles.words[named])):
                    table.left.remove(column)
                return {"id": column.words}
    return {}


def _usual_targets(table: Table, name: str) -> list[Column]:
    """Those of a named set, if the table is one or has its very columns; or the only one left."""
    present = {column.heading for column in table.left}
    for known, targets in TARGETS.items():
        if known == name or present == {*targets, *OTHER_COLUMNS.get(known, ())}:
            return list(map(table.require, targets))
    return only_target(table)
