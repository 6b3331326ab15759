"""Ways to read a report, and the graphs that it is compared with."""

import io
from contextlib import redirect_stdout

import networkx as nx
from networkx.algorithms.isomorphism import categorical_node_match

from expressivity.auditing.opening import opened
from expressivity.probing.examples import Examples
from expressivity.proving import Prover
from tests.expressivity.auditing import pyg_zoo, zoo

SAME_LABEL = categorical_node_match("label", 0)


def text(report):
    return " ".join(str(report).split())


def is_pair(witness, first, second):
    a, b = witness.graphs
    return any(
        nx.is_isomorphic(a, one, SAME_LABEL, SAME_LABEL)
        and nx.is_isomorphic(b, other, SAME_LABEL, SAME_LABEL)
        for one, other in ((first, second), (second, first))
    )


def replayed(witness, **names):
    """What the witness's code prints, and the names that it leaves."""
    names = vars(zoo) | vars(pyg_zoo) | names
    with redirect_stdout(io.StringIO()) as printed:
        exec(witness.code, names)
    return float(printed.getvalue()), names


def prove(model, pair, **options):
    """What the prover makes of two networkx graphs."""
    with opened(model, **options) as subject:
        return Prover(subject).prove(Examples.of(pair))


def labels(graph):
    return [label for _, label in graph.nodes(data="label")]


def union(*graphs):
    return nx.disjoint_union_all(graphs)


def cycles(*lengths):
    return union(*map(nx.cycle_graph, lengths))


def marked(graph, *nodes):
    graph = graph.copy()
    graph.add_nodes_from(nodes, label=1)
    return graph
