"""Small graphs and counts in words."""

from collections import Counter
from string import ascii_uppercase

import networkx as nx

from expressivity.probing.examples import Examples, arc_ids, as_lists, node_ids
from wl.graphs import Graphs

BONDS = "-=~"  # how edge labels 0, 1 and 2 are written
_LONGEST_WORD = 40


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def describe(one: Examples, *, labelled: bool = False) -> str:
    """One example: its graph by components, with label 0 as A, 1 as B and so on.

    >>> from expressivity.probing.examples import from_lists
    >>> describe(Examples(from_lists([([0, 1, 0, 1], [(0, 1, 0), (1, 2, 0)])])))
    'path A-B-A + node B'
    >>> describe(Examples(from_lists([([0, 0, 1], [(0, 1, 0), (0, 2, 1), (1, 2, 1)])])))
    'triangle A-A=B='
    >>> describe(Examples.of([nx.circulant_graph(6, [2])]).each_node()[4])
    'node 4 of 2 x triangle'
    """
    (graph,) = one.to_networkx()
    labelled = labelled or has_labels(one.graphs)
    if one.graphs.directed:
        nodes = " ".join(letters(one.graphs)) if labelled else len(graph)
        text = f"digraph of {nodes}{' nodes' * (not labelled)}, arcs {written_edges(one.graphs)}"
    else:
        if labelled:
            nx.set_node_attributes(graph, dict(enumerate(letters(one.graphs))), "letter")
        components = sorted(nx.connected_components(graph), key=len, reverse=True)
        names = Counter(_component(graph.subgraph(nodes)) for nodes in components)
        text = " + ".join(name if n == 1 else f"{n} x {name}" for name, n in names.items())
    if not (place := one.places[0]):
        return text
    return f"{'node' if len(place) == 1 else 'link'} {'-'.join(map(str, place))} of {text}"


def describe_pair(pair: Examples) -> tuple[str, str]:
    """With labels on both graphs, if either has more than label 0."""
    labelled = has_labels(pair.graphs)
    return describe(pair[0], labelled=labelled), describe(pair[1], labelled=labelled)


def has_labels(graphs: Graphs) -> bool:
    return bool(node_ids(graphs).any() or arc_ids(graphs).any())


def letters(graph: Graphs) -> list[str]:
    return [ascii_uppercase[label] if label < 26 else str(label) for label in node_ids(graph)]


def written_edges(graph: Graphs) -> str:
    head = ">" * graph.directed
    return " ".join(f"{u}{bond(kind)}{head}{v}" for u, v, kind in as_lists(graph)[1]) or "none"


def bond(label: int) -> str:
    return BONDS[label] if label < len(BONDS) else f"-({label})-"


def _component(graph: nx.Graph) -> str:
    nodes, edges = len(graph), graph.number_of_edges()
    degrees = [degree for _, degree in graph.degree]
    if max(degrees) > 2:
        if edges == nodes * (nodes - 1) // 2:
            return f"clique of {nodes}"
        if edges == nodes - 1 == max(degrees):
            return f"star with {edges} leaves"
        kind = f"{degrees[0]}-regular graph" if len(set(degrees)) == 1 else "graph"
        return f"{'tree' if edges < nodes else kind} of {nodes} nodes and {edges} edges"
    is_path = edges < nodes
    short = {1: "node", 2: "edge"}.get(nodes) if is_path else {3: "triangle"}.get(nodes)
    kind = "path" if is_path else "cycle"
    walk = list(nx.dfs_preorder_nodes(graph, min(graph, key=graph.degree)))
    if "letter" not in graph.nodes[walk[0]] or nodes > _LONGEST_WORD:
        return short or f"{kind} of {nodes}"
    steps = (graph.get_edge_data(u, v, {}) for u, v in zip(walk, walk[1:] + walk[:1], strict=True))
    bonds = [bond(step.get("label", 0)) for step in steps]
    word = "".join(
        graph.nodes[node]["letter"] + mark for node, mark in zip(walk, bonds, strict=True)
    )
    # A cycle's last edge, back to its start, is written where edges differ.
    return f"{short or kind} {word[:-1] if is_path or set(bonds) == {BONDS[0]} else word}"
