"""The options that say how to read graphs, and the one loader that every command uses."""

import itertools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self

import typer

from wl.errors import InputError, note
from wl.formats.registry import FORMAT_OF_SUFFIX, FORMATS

if TYPE_CHECKING:
    from wl.formats import Limits
    from wl.graphs import Graphs

_TYPED_NODE = r"[\w.']+(=[^-=:]+)?"
_TYPED_ITEM = re.compile(rf"{_TYPED_NODE}((-{_TYPED_NODE})+(:[^:]+)?)?")

_FORMAT_HELP = f"Read the file as this format, whatever its suffix: {', '.join(FORMATS)}."

DataArgument = Annotated[
    str,
    typer.Argument(
        metavar="DATA", help="The graphs are in this file, folder or zip, or named data set."
    ),
]
DataDirOption = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR",
        help="Look for named data sets in this folder first. The default is $EXPRESSIVITY_DATA.",
    ),
]


@dataclass(frozen=True, kw_only=True)
class Reader:
    """The options of every command that reads graphs.

    Args:
        node_attr (NAME): Label the nodes by this attribute or column.
        edge_attr (NAME): Label the edges by this attribute or column. Without it, a file's edge
            labels do not count, except for bonds. For those of a TU data set, give `label`.
        node_labels: Keep or leave out the node labels that a file has by default.
        directed: Keep the direction of each edge.
        multigraph: Keep repeated edges, and do not merge them.
        header: Say whether a table's first line names its columns.
        delimiter (CHAR): A table's columns are separated by this character, or `tab` or `space`.
        encoding (NAME): Read text in this encoding, such as cp1252. The default is UTF-8.
        sheet (NAME): Read this sheet of a workbook that has several.
        graph_column (NAME): This column says which graph each edge or node is in.
        node_table (FILE): This table lists the nodes of an edge list, with their attributes.
        smiles_column (NAME): The molecules are in this column: its heading, or its position from 1.
        atom_features (F): Label atoms by OGB's features (ogb, the default), or by their elements
            alone (elements).
        no_bonds: Leave out the labels of bonds.
        max_nodes (N): Refuse data with more nodes or graphs than this. The default is 50 million.
        max_edges (N): Refuse data with more edges than this. The default is 250 million.
        max_bytes (N): Refuse data that unpacks to more bytes than this. The default is 2 GiB.
    """

    format: Annotated[str | None, typer.Option(metavar="F", help=_FORMAT_HELP)] = None
    data_dir: DataDirOption = None
    node_attr: str | None = None
    edge_attr: str | None = None
    node_labels: Annotated[bool, typer.Option("--node-labels/--no-node-labels")] = True
    directed: bool = False
    multigraph: bool = False
    header: Annotated[bool | None, typer.Option("--header/--no-header")] = None
    delimiter: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    graph_column: str | None = None
    node_table: Path | None = None
    smiles_column: str | None = None
    atom_features: str | None = None
    no_bonds: bool = False
    max_nodes: int | None = None
    max_edges: int | None = None
    max_bytes: int | None = None

    def as_in_run(self, read_with: Mapping[str, Any]) -> Self:
        """The options that were not given are those that a run read its data with."""
        unset = {name for name, value in vars(self).items() if value == getattr(type(self), name)}
        return replace(self, **{name: read_with[name] for name in unset & read_with.keys()})

    @property
    def limits(self) -> "Limits":
        from wl.formats import Limits

        given = {"nodes": self.max_nodes, "edges": self.max_edges, "bytes": self.max_bytes}
        return Limits(**{kind: limit for kind, limit in given.items() if limit is not None})

    def files(self, *sources: str | Path | None) -> list[Path]:
        """All that loading `sources` may read, for `require_writable` to protect."""
        from wl.datasets import find
        from wl.formats.files import folder_files
        from wl.formats.options import Options

        paths = [path for name, path in vars(self).items() if name.endswith("_table") and path]
        for source in (str(each) for each in sources if each and not is_typed(str(each))):
            path = find(source, self.data_dir)
            if path and path.is_dir():
                within = folder_files(path, Options())
                paths += [
                    Path(f.where) for f in within if self.format or f.suffix in FORMAT_OF_SUFFIX
                ]
            elif path:
                paths.append(path)
        return paths

    def load(
        self, source: str | Path, *, refining: bool = False, set_aside: Sequence[str] = ()
    ) -> "Graphs":
        """Read a path, a name or a typed graph, and say what in it goes unused."""
        from wl.conversion import as_graphs
        from wl.formats import graph6, read

        if str(source).upper() == "HUBS" and not Path(source).exists():
            from gnn.generated import hubs

            return hubs()
        if str(source).startswith("smiles:"):
            from wl.chemistry import of_molecules

            return of_molecules([str(source)], self.atom_features, self.no_bonds)
        if str(source).startswith("edges:"):
            return self._typed_edges(str(source).removeprefix("edges:"))
        if str(source).startswith("g6:"):
            text = str(source).removeprefix("g6:").encode(errors="replace")
            if not text.strip():
                raise InputError("g6: must be followed by a graph6 string")
            if self.node_attr is not None:
                raise InputError(f"--node-attr was given, but {source!s:.40} has no labels")
            graphs = graph6.decode(text, where=f"{source!s:.40}", limits=self.limits)
            return as_graphs(graphs, edge_attr=self.edge_attr)
        options = {key: value for key, value in vars(self).items() if not key.startswith("max_")}
        options.setdefault("target", [])  # a command that predicts nothing reads no target
        graphs = read(source, limits=self.limits, set_aside=set_aside, **options)
        if graphs.edge_labels is not None and not graphs.use_edge_labels:
            advice = "; --edge-attr label uses them" if refining else ""
            note(f"{graphs.name} has edge labels that are unused{advice}")
        if refining and (graphs.node_attributes is not None or graphs.edge_attributes is not None):
            note(f"{graphs.name} has real-valued attributes, which refinement leaves unused")
        return graphs

    def _typed_edges(self, text: str) -> "Graphs":
        """`0-1,1-2`. An item may be a walk or one node; `0=A` labels a node, `0-1:x` an edge."""
        import networkx as nx

        from wl.conversion import as_graphs
        from wl.formats.numbers import number_or_word

        kinds = (nx.MultiGraph, nx.MultiDiGraph) if self.multigraph else (nx.Graph, nx.DiGraph)
        graph = kinds[self.directed]()

        def label(data: dict[str, Any], word: str, what: str) -> None:
            if word and data.setdefault("label", value := number_or_word(word)) != value:
                raise InputError(f"edges: {what} is given two labels")

        for item in text.replace(" ", "").split(","):
            if not _TYPED_ITEM.fullmatch(item):
                raise InputError(f"edges: {item!r:.40} is not like 0-1, 0=A-1=B, 0-1:double or 2")
            walk, _, edge_label = item.partition(":")
            nodes = [node.partition("=") for node in walk.split("-")]
            for name, _, node_label in nodes:
                graph.add_node(name)
                label(graph.nodes[name], node_label, f"the node {name}")
            for ends in itertools.pairwise(name for name, *_ in nodes):
                key = graph.add_edge(*ends)
                data = graph.edges[ends if key is None else (*ends, key)]
                label(data, edge_label, f"the edge {'-'.join(ends)}")
        node_attr = self.node_attr or ("label" if "=" in text and self.node_labels else None)
        edge_attr = self.edge_attr or ("label" if ":" in text else None)
        return as_graphs(graph, node_attr=node_attr, edge_attr=edge_attr)


@dataclass(frozen=True, kw_only=True)
class TargetReader(Reader):
    """Those of a command that also reads what is to be predicted.

    Args:
        target (NAME): Predict this column. Repeat the option for several targets.
        target_table (FILE): This table gives each graph's class or target.
    """

    target: list[str] | None = None
    target_table: Path | None = None


def is_typed(source: str) -> bool:
    """Whether an argument spells a graph out, and so is neither a path nor a name."""
    return source.startswith(("g6:", "edges:", "smiles:"))
