"""The options that say how to read graphs, and the one loader that every command uses."""

import functools
import inspect
import itertools
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from wl.errors import InputError, note
from wl.formats.registry import FORMAT_OF_SUFFIX, FORMATS

if TYPE_CHECKING:
    from wl.formats import Limits
    from wl.graphs import Graphs

_TYPED_NODE = r"[\w.']+(=[^-=:]+)?"
_TYPED_ITEM = re.compile(rf"{_TYPED_NODE}((-{_TYPED_NODE})+(:[^:]+)?)?")


def _option(flags: str, metavar: str | None, text: str) -> Any:
    return typer.Option(flags, metavar=metavar, help=text, show_default=False)


DataArgument = Annotated[
    str, typer.Argument(metavar="DATA", help="A file, a folder, a zip, or a data set's name.")
]
DataDirOption = Annotated[
    Path | None,
    _option("--data-dir", "DIR", "Where to look for names first [default: $EXPRESSIVITY_DATA]."),
]


@dataclass(frozen=True, kw_only=True)
class Reader:
    """Each field is an option of every command that reads graphs."""

    format: Annotated[
        str | None, _option("--format", "F", f"Read as one of {', '.join(FORMATS)}.")
    ] = None
    data_dir: DataDirOption = None
    node_attr: Annotated[
        str | None, _option("--node-attr", "NAME", "The attribute or column that labels nodes.")
    ] = None
    edge_attr: Annotated[
        str | None,
        _option("--edge-attr", "NAME", "The same for edges; `label` turns a TU set's on."),
    ] = None
    node_labels: Annotated[
        bool, _option(" /--no-node-labels", None, "Leave out the labels that count by default.")
    ] = True
    directed: Annotated[bool, _option("--directed", None, "Keep the direction of edges.")] = False
    multigraph: Annotated[bool, _option("--multigraph", None, "Keep repeated edges.")] = False
    header: Annotated[
        bool | None,
        _option("--header/--no-header", None, "Whether a table's first line names columns."),
    ] = None
    delimiter: Annotated[
        str | None, _option("--delimiter", "CHAR", "What parts the columns; or `tab`, `space`.")
    ] = None
    encoding: Annotated[
        str | None, _option("--encoding", "NAME", "The encoding of text that is not UTF-8.")
    ] = None
    sheet: Annotated[
        str | None, _option("--sheet", "NAME", "The sheet to read, if a workbook has several.")
    ] = None
    graph_column: Annotated[
        str | None, _option("--graph-column", "NAME", "The column that says which graph.")
    ] = None
    node_table: Annotated[
        Path | None, _option("--node-table", "FILE", "The nodes that go with an edge list.")
    ] = None
    target_table: Annotated[
        Path | None, _option("--target-table", "FILE", "A class or target for each graph.")
    ] = None
    smiles_column: Annotated[
        str | None, _option("--smiles-column", "NAME", "The molecules' heading or position.")
    ] = None
    target: Annotated[
        list[str] | None, _option("--target", "NAME", "A column to predict; repeat it for several.")
    ] = None
    atom_features: Annotated[
        str | None, _option("--atom-features", "F", "What labels atoms: ogb (default) or elements.")
    ] = None
    no_bonds: Annotated[bool, _option("--no-bonds", None, "Leave bond labels out.")] = False
    max_nodes: Annotated[int | None, _option("--max-nodes", "N", "The limit on nodes.")] = None
    max_edges: Annotated[int | None, _option("--max-edges", "N", "The limit on edges.")] = None
    max_bytes: Annotated[int | None, _option("--max-bytes", "N", "The limit on unpacked size.")] = (
        None
    )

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

        paths = [table for table in (self.node_table, self.target_table) if table]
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


def is_typed(source: str) -> bool:
    """Whether an argument spells a graph out, and so is neither a path nor a name."""
    return source.startswith(("g6:", "edges:", "smiles:"))


def with_reader(command: Callable[..., Any], without: Sequence[str] = ()) -> Callable[..., Any]:
    """Show typer the fields of `Reader` in place of a command's `reader` parameter.

    Those in `without` cannot matter to the command. Without `target`, none is read.
    """
    shared = {k: v for k, v in inspect.signature(Reader).parameters.items() if k not in without}
    own = inspect.signature(command, eval_str=True).parameters
    parameters = [
        parameter.replace(kind=parameter.KEYWORD_ONLY)
        for parameter in (*own.values(), *shared.values())
        if parameter.name != "reader"
    ]

    @functools.wraps(command)
    def run(**arguments: Any) -> Any:
        given: dict[str, Any] = {"target": []} | {name: arguments.pop(name) for name in shared}
        return command(reader=Reader(**given), **arguments)

    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


with_reader_of_graphs = functools.partial(with_reader, without=("target", "target_table"))
