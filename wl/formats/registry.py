"""The file formats. Their readers are slow to import, so they are named here and loaded on use."""

from typing import NamedTuple


class Format(NamedTuple):
    """`reader` and `recogniser` are `module:function` within `wl.formats`, and take a `File`."""

    reader: str
    suffixes: str
    options: str = ""  # the keywords of `wl.read` that it heeds, beside those that all formats do
    recogniser: str = ""  # asked only where a later format has the same suffix
    header: str = ""  # a pattern for its start, which tells it from an edge list under any name


_LISTED = "directed multigraph"
_TABLE = f"{_LISTED} header delimiter sheet graph_column node_table target_table target"
_ATOMS = "target atom_features no_bonds"
_SMILES = f"{_ATOMS} header delimiter sheet smiles_column"
_TABLES = ".csv .tsv .txt .xlsx .parquet"
_DIMACS = r"(c\b.*+\s++)*+p[ \t]+(edges?|col|tw|sp)[ \t]+\d+[ \t]+\d"
_KONECT = r"%\s*(bip\b|a?sym([ \t]+\w+)?[ \t,;]*\n)"

FORMATS = {
    "tu": Format("tu:read", ".txt", _LISTED, "tu:recognises"),
    "adjacency": Format("adjacency:read", ".txt", _LISTED, "adjacency:recognises"),
    "graph6": Format("graph6:read", ".g6 .graph6 .txt", "", "graph6:recognises"),
    "sparse6": Format("graph6:read", ".s6 .sparse6 .d6"),
    "npy": Format("matrices:read_npy", ".npy"),
    "graphml": Format("interchange:read_xml", ".graphml"),
    "gml": Format("interchange:read_gml", ".gml"),
    "json": Format("interchange:read_node_link", ".json"),
    "smiles": Format("molecules:read_table", _TABLES, _SMILES, "molecules:recognises"),
    "smi": Format("molecules:read_list", ".smi .smiles", _SMILES),
    "sdf": Format("molecules:read_sdf", ".sdf .mol", _ATOMS),
    "edgelist": Format("edge_tables:read", f"{_TABLES} .edges .edgelist", _TABLE),
    "gexf": Format("interchange:read_xml", ".gexf"),
    "pajek": Format("interchange:read_pajek", ".net", header=r"(%.*+\s++)*+\*(network|vertices)\b"),
    "mtx": Format("matrices:read_market", ".mtx", header=r"%+ ?MatrixMarket"),
    "dimacs": Format("numbered:read_dimacs", ".col .clq .dimacs .gr", _LISTED, header=_DIMACS),
    "konect": Format("numbered:read_konect", ".konect", _LISTED, header=_KONECT),
}

# The last format with a suffix takes the files that the others do not recognise.
FORMAT_OF_SUFFIX = {suffix: name for name in FORMATS for suffix in FORMATS[name].suffixes.split()}
