"""Formats whose nodes and edges have named attributes: GraphML, GEXF, GML, JSON and Pajek.

networkx parses GML. Its readers of the others convert every attribute and so fail on unused ones,
refuse or lose edges where directions are mixed, and merge Pajek's vertices that share a label.
"""

import json
import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, fromstring

import networkx as nx

from wl.conversion import as_graphs
from wl.errors import InputError, note
from wl.formats.files import File, blaming
from wl.formats.numbers import number_or_word
from wl.graphs import Graphs, altered
from wl.labels import plain

_Data = dict[str, Any]

_TRUTH = {"true": True, "1": True, "false": False, "0": False}
_XML_TYPES: dict[str | None, Callable[[str], Any]] = {
    **dict.fromkeys(("int", "integer", "long"), int),
    **dict.fromkeys(("float", "double"), float),
    "boolean": lambda text: _TRUTH[text.strip().lower()],
}
_IS_ARC = _TRUTH | {"directed": True, "undirected": False, "mutual": False}
_GML_ENTRY = re.compile(r'#.*|([^\s\[\]"#]+)(\s+)(?:("[^"]*"|\[)|([^\s\[\]"]+))')
_GML_OPENING = re.compile(r"^\s*graph\s*\[", re.MULTILINE)
_PAJEK_WORD = re.compile(r'"([^"]*)"|([^\s"]+)')
_PAJEK_RELATION = re.compile(r"\s*\*\w+\s*:\s*(\d+)")


class _Edge(NamedTuple):
    source: Any
    target: Any
    data: _Data
    is_arc: bool
    key: Any = None  # edges with the same ends and key are one


def _read(file: File, kind: str, parse: Callable[[File], list[nx.Graph]]) -> Graphs:
    options = file.options
    with blaming(file.where, f"is not valid {kind}"):
        graphs, unread = parse(file), []
        for item, chosen in (("node", options.node_attr), ("edge", options.edge_attr)):
            data = [own for graph in graphs for own in getattr(graph, f"{item}s").values()]
            options.limits.check(f"{item}s", len(data), file.where)
            if chosen is None and (unused := ", ".join(sorted(set().union(*data)))):
                advice = f"--{item}-attr names one as the label"
                note(f"{file.where}: {item} attributes are unused ({unused:.200}); {advice}")
                unread.append(f"{item} attributes")
        read = as_graphs(graphs, node_attr=options.node_attr, edge_attr=options.edge_attr)
        return altered(read, unread=tuple(unread))


def _graph(file: File, nodes: list[tuple[Any, _Data]], edges: list[_Edge], directed: bool) -> Any:
    """The graph as listed. `directed` counts only if there are no edges to say."""
    arcs = sum(edge.is_arc for edge in edges)
    graph = nx.MultiDiGraph() if arcs or (directed and not edges) else nx.MultiGraph()
    graph.add_nodes_from(nodes)
    if len(graph) < len(nodes):
        raise ValueError("two nodes have the same id")
    if strangers := [end for edge in edges for end in edge[:2] if end not in graph]:
        raise ValueError(f"an edge names {strangers[0]!r}, which is not the id of a node")
    if 0 < arcs < len(edges):
        note(f"{file.where}: only some edges are directed ({arcs:,}); the others run both ways")
        two_way = [edge for edge in edges if not edge.is_arc and edge.source != edge.target]
        edges = edges + [edge._replace(source=edge.target, target=edge.source) for edge in two_way]
    graph.add_edges_from(
        (source, target, (number,) if key is None else key, data)
        for number, (source, target, data, _, key) in enumerate(edges)
    )
    if merged := len(edges) - graph.number_of_edges():
        note(f"{file.where}: edges that the file lists more than once ({merged:,}) are merged")
    return graph


def _named_by_labels(file: File, graph: nx.Graph) -> nx.Graph:
    """In GML and Pajek, labels that all differ are the nodes' names."""
    names = nx.get_node_attributes(graph, "label")
    if len({name for name in names.values() if isinstance(name, str | int)}) < len(graph):
        return graph
    if file.options.node_attr is None:
        nx.remove_node_attributes(graph, "label")
    return nx.relabel_nodes(graph, names)


def _xml(file: File) -> list[nx.Graph]:
    """The two differ in little but the names of their elements."""
    file.screen("nodes", b"<node ")
    file.screen("edges", b"<edge ")
    root = fromstring(file.text() if file.options.encoding else file.binary().lstrip())
    if root.find(".//{*}hyperedge") is not None:
        raise InputError("it has a hyperedge, which is not read")
    for node in root.iterfind(".//{*}node"):
        if node.find(".//{*}node") is not None and node.get("yfiles.foldertype") is None:
            raise InputError("it has a graph within a node, which is not read")
    node_data = _xml_attributes(root, "node", file.options.node_attr)
    edge_data = _xml_attributes(root, "edge", file.options.edge_attr)
    graphs = []
    for graph in root.iterfind("{*}graph"):
        default = graph.get("edgedefault") or graph.get("defaultedgetype") or "undirected"
        nodes = [(node.attrib["id"], node_data(node)) for node in graph.iterfind(".//{*}node")]
        edges = []
        for edge in graph.iterfind(".//{*}edge"):
            is_arc = _IS_ARC[(edge.get("directed") or edge.get("type") or default).lower()]
            source, target = edge.attrib["source"], edge.attrib["target"]
            edges.append(_Edge(source, target, edge_data(edge), is_arc, edge.get("id") or None))
        graphs.append(_graph(file, nodes, edges, default == "directed"))
    return graphs


def _xml_attributes(root: Element, kind: str, chosen: str | None) -> Callable[[Element], _Data]:
    """A function for the attributes of one node or edge. All but the `chosen` one stay text."""
    keys = [key for key in root.iterfind("{*}key") if key.get("for", "all") in (kind, "all")]
    keys += root.iterfind(f".//{{*}}attributes[@class='{kind}']/*")
    name = {key.get("id"): key.get("attr.name", key.get("title", key.get("id"))) for key in keys}
    defaults = {key.get("id"): own.text or "" for key in keys for own in key.iterfind("{*}default")}
    type_of = {key.get("id"): key.get("attr.type") or key.get("type") for key in keys}

    is_weighted = kind == "edge" and root.tag.endswith("gexf") and chosen == "weight"

    def attributes(element: Element) -> _Data:
        texts = defaults | {own.get("key"): own.text or "" for own in element.iterfind("{*}data")}
        texts |= {own.get("for"): own.attrib["value"] for own in element.iterfind("*/*[@value]")}
        data: _Data = {key: element.get(key) for key in ("label", "kind") if element.get(key)}
        if element.get("weight") or is_weighted:  # Gephi leaves out a weight of 1
            data["weight"] = number_or_word(element.get("weight") or "1")
        if (drawn := element.find(f"{{*}}data//{{*}}{kind.title()}Label")) is not None:
            data["label"] = drawn.text  # as yEd draws it
        for key, text in texts.items():
            convert = _XML_TYPES.get(type_of.get(key), str) if name.get(key) == chosen else str
            data[str(name.get(key, key))] = convert(text) if text else text
        return data

    return attributes


def _gml(file: File) -> list[nx.Graph]:
    file.screen("nodes", b"node [")
    file.screen("edges", b"edge [")
    text = _GML_ENTRY.sub(_strict_gml, file.text())
    # Only networkx asks a file to announce its parallel edges.
    text = _GML_OPENING.sub(r"\g<0> multigraph 1 ", text, count=1)
    return [_named_by_labels(file, nx.parse_gml(text, label=None))]


def _strict_gml(entry: re.Match[str]) -> str:
    """A key and its value as networkx needs them: it would read `1e-05` as 1 and a stray key."""
    key, space, value, word = entry.groups()
    if key is None:
        return ""
    if word is not None and isinstance(number := number_or_word(word), str):
        value = "NAN" if word.lower() == "nan" and key != "label" else f'"{word}"'
    elif word is not None:
        value = word if isinstance(number, int) else f"{number:.17e}".upper()
    key = re.sub(r"\A(?![A-Za-z])", "x", re.sub(r"(?a)\W", "_", key))
    return key + space + " ".join(value.split("\n"))


def _json(file: File) -> list[nx.Graph]:
    file.screen("nodes", b'"id":', unless=b'"source":')
    file.screen("edges", b'"source":')
    document = json.loads(file.text())
    documents = document if isinstance(document, list) else [document]
    return [_node_link(file, document) for document in documents]


def _node_link(file: File, document: Any) -> nx.Graph:
    if not isinstance(document, dict):
        raise ValueError("expected an object with 'nodes', and 'edges' or 'links'")
    nodes, links = document["nodes"], document["links" if "links" in document else "edges"]
    ends: list[Any] = [plain(link.pop(end)) for link in links for end in ("source", "target")]
    are_positions = all(type(end) is int and 0 <= end < len(nodes) for end in ends)
    ids = [
        plain(node.pop("id", number if are_positions else node.get("name", number)))
        for number, node in enumerate(nodes)
    ]
    if are_positions and set(ids).isdisjoint(ends):
        ends = [ids[end] for end in ends]
    directed, is_multigraph = bool(document.get("directed")), document.get("multigraph", True)
    edges = [
        _Edge(source, target, link, directed, link.pop("key", None) if is_multigraph else 0)
        for source, target, link in zip(ends[::2], ends[1::2], links, strict=True)
    ]
    return _graph(file, list(zip(ids, nodes, strict=True)), edges, directed)


def _pajek(file: File) -> list[nx.Graph]:
    nodes: dict[int, _Data] = {}
    edges: list[_Edge] = []
    section, row = "", 0
    usual: _Data = {}
    # Each section ends at the next star, so the last needs one too.
    for number, line in enumerate([*file.text().splitlines(), "*"], 1):
        words = [quoted or bare for quoted, bare in _PAJEK_WORD.findall(line)]
        try:
            if not words or words[0].startswith("%"):
                continue
            if words[0].startswith("*"):
                if section == "*matrix" and row != len(nodes):
                    raise ValueError(f"the *Matrix above has {row} rows for {len(nodes)} vertices")
                section, row = words[0].lower(), 0
                usual = {"weight": 1} if file.options.edge_attr == "weight" else {}
                if relation := _PAJEK_RELATION.match(line):
                    usual["relation"] = int(relation[1])
                if section == "*vertices" and (nodes or int(words[1]) < 0):
                    raise ValueError("expected one list of vertices, and their number")
                if section == "*vertices":
                    file.options.limits.check("nodes", int(words[1]), file.where)
                    nodes = {node + 1: {} for node in range(int(words[1]))}
            elif section == "*vertices":
                nodes[int(words[0])].update(zip(["label"], words[1:], strict=False))
            else:
                own = {"relation": int(words.pop(0)[:-1])} if words[0].endswith(":") else {}
                listed = _pajek_edges(section, words, row := row + 1, len(nodes))
                edges += [edge._replace(data=usual | own | edge.data) for edge in listed]
        except (ValueError, LookupError) as error:
            shown = "" if line == "*" else f"line {number}, {line.strip()!r:.60}: "
            raise ValueError(f"{shown}{error}") from error
    if not re.search(r"(?im)^\s*\*vertices", file.text()):
        raise ValueError("it has no line *Vertices")
    return [_named_by_labels(file, _graph(file, list(nodes.items()), edges, directed=False))]


def _pajek_edges(section: str, words: list[str], row: int, nodes: int) -> Iterable[_Edge]:
    is_arc = not section.startswith("*edges")
    if section in ("*arcs", "*edges"):
        is_weighted = words[2:] and not (words[2].isalpha() and words[3:])  # unlike `c Red`
        data = {"weight": number_or_word(words[2])} if is_weighted else {}
        return [_Edge(int(words[0]), int(words[1]), data, is_arc)]
    if section in ("*arcslist", "*edgeslist"):
        return [_Edge(int(words[0]), int(word), {}, is_arc) for word in words[1:]]
    if section != "*matrix" or len(words) != nodes:
        raise ValueError("expected *Vertices, then *Edges, *Arcs, their lists or a square *Matrix")
    entries = enumerate(map(float, words), 1)
    return [_Edge(row, column, {"weight": weight}, is_arc) for column, weight in entries if weight]


read_xml = partial(_read, kind="GraphML or GEXF", parse=_xml)
read_gml = partial(_read, kind="GML", parse=_gml)
read_node_link = partial(_read, kind="node-link JSON", parse=_json)
read_pajek = partial(_read, kind="Pajek", parse=_pajek)
