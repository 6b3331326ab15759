"""Models made of parts whose power is known, so that the right verdict follows from the recipe.

`Recipe.ties` works out the model's output as a nested expression, with dictionaries and
fractions. It shares no code with the audit or the prover.
"""

import functools
from collections import Counter
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations

import networkx as nx
import numpy as np
import torch
from hypothesis import strategies as st
from torch import nn

from expressivity.auditing.procedure import audit_verdict
from tests.expressivity.auditing.holdings import GATES, HOLDERS
from tests.expressivity.auditing.reading import prove

ACTIVATIONS = {"relu": nn.ReLU, "gelu": nn.GELU, "elu": nn.ELU}
CLIQUES = {"triangles": 3, "4-cliques": 4, "5-cliques": 5}
EDGE_LABELS = 2


@dataclass(frozen=True)
class Recipe:
    layers: int = 1
    width: int = 8
    activation: str = "relu"
    aggregator: str = "sum"  # or "mean", "max", "mean times degree"
    centre: str = "apart"  # or "merged": the node is one more of its own neighbours
    readout: str = "sum"  # or "mean", which loses nothing at one size; or "max"
    edges: str | None = None  # a label is "joined" to the sender's state, "added", or "ignored"
    counts: str | None = None  # one of CLIQUES or "squares": how many each node is in
    cap: int | None = None  # on the degree in "mean times degree"
    leak: tuple[str, int] | None = None
    # A gate is on each node's own state and on its counts. Cut off from its weight, it is shut.
    holder: str = "Plain"  # how that weight is held: one of HOLDERS
    gate: str = "zero"  # how the gate follows from it, and where it starts: one of GATES
    zeros: bool = False  # whether all the other weights start at zero
    built: bool = False  # whether the audit gets a module, and no factory

    @property
    def verdict(self):
        if self.leak:
            return "not-invariant"
        loses = (
            self.aggregator in ("mean", "max")
            or self.cap is not None
            or self.centre == "merged"
            or self.readout == "max"
            or self.edges in ("added", "ignored")
        )
        if self.counts:
            return "incomparable" if loses else "stronger"
        return "weaker" if loses else "matches"

    def __call__(self, in_features):
        return (WithEdges if self.edges else WithoutEdges)(self, in_features)

    def ties(self, first, second):
        """Whether the outputs for two graphs are equal for all weights and activations."""
        names = {}
        return self._output(first, names) == self._output(second, names)

    def _output(self, graph, names):
        labels = [label for _, label in graph.nodes(data="label", default=0)]
        states = list(zip(labels, self._counted(graph), strict=True))
        for _ in range(self.layers):
            heard = [[(states[u], e.get("label", 0)) for u, e in graph[v].items()] for v in graph]
            if self.centre == "merged":
                heard = [[*others, (own, 0)] for own, others in zip(states, heard, strict=True)]
                states = [None] * len(graph)
            states = [
                names.setdefault((own, self._aggregate(messages)), len(names))
                for own, messages in zip(states, heard, strict=True)
            ]
        return _pool(self.readout, [[state] for state in states])

    def _aggregate(self, messages):
        terms = {
            "joined": lambda state, label: [(state, label)],
            "added": lambda state, label: [("state", state), ("edge", label)],
        }.get(self.edges, lambda state, label: [state])
        return _pool(self.aggregator, [terms(*message) for message in messages], self.cap)

    def _counted(self, graph):
        if self.counts == "squares":
            return [
                sum(len(set(graph[a]) & set(graph[b])) - 1 for a, b in combinations(graph[v], 2))
                for v in graph
            ]
        size = CLIQUES.get(self.counts)
        cliques = (each for each in nx.enumerate_all_cliques(graph) if len(each) == size)
        counts = Counter(node for clique in cliques for node in clique) if size else Counter()
        return [counts[v] for v in graph]


def _pool(kind, vectors, cap=None):
    """Each vector is a list of the independent terms whose sum it is."""
    if kind == "max":
        return frozenset(map(tuple, vectors))
    total = {"mean": 1}.get(kind, min(len(vectors), cap or len(vectors)))
    counts = Counter(term for vector in vectors for term in vector)
    return frozenset((term, Fraction(n * total, len(vectors))) for term, n in counts.items())


def _reduce(kind, rows, groups, size, cap=None):
    zeros = rows.new_zeros(size, rows.shape[1])
    if kind == "max":
        index = groups[:, None].expand_as(rows)
        return zeros.scatter_reduce(0, index, rows, "amax", include_self=False)
    total = zeros.index_add(0, groups, rows)
    if kind == "sum":
        return total
    degree = groups.bincount(minlength=size).clamp(min=1)[:, None]
    return total / degree * (1 if kind == "mean" else degree.clamp(1, cap))


@functools.lru_cache(maxsize=512)
def _count(kind, arcs, size):
    sources, destinations = np.frombuffer(arcs, np.int64).reshape(2, -1)
    adjacent = np.zeros((size, size), bool)
    if kind == "squares":
        adjacent[sources, destinations] = True
        firsts, ends = np.divmod(np.flatnonzero(adjacent[destinations]), size)
        walks = (sources[firsts] * size + ends)[sources[firsts] != ends]
        pairs, ways = np.unique(walks, return_counts=True)
        return np.bincount(pairs // size, ways * (ways - 1) // 2, size)
    members = np.stack([sources, destinations])[:, sources < destinations]
    adjacent[members[0], members[1]] = True  # upwards only, so that each clique is found once
    common = adjacent[members[0]] & adjacent[members[1]]
    while len(members) < CLIQUES[kind]:
        cliques, added = np.divmod(np.flatnonzero(common), size)
        members, common = np.vstack([members[:, cliques], added]), common[cliques] & adjacent[added]
    return np.bincount(members.ravel(), minlength=size)


def _places(groups):
    """Each entry's place among those of its group, in the order given."""
    order = groups.argsort(stable=True)
    places = torch.arange(len(groups)) - torch.searchsorted(groups[order], groups[order])
    return places[order.argsort()]


class Network(nn.Module):
    def __init__(self, recipe, in_features):
        super().__init__()
        self.recipe = recipe
        width, activation = recipe.width, ACTIVATIONS[recipe.activation]

        def perceptron(inputs):
            return nn.Sequential(nn.Linear(inputs, width), activation())

        joined = EDGE_LABELS * (recipe.edges == "joined")
        inputs = [in_features + 1] + [width] * (recipe.layers - 1)
        self.messages = nn.ModuleList(perceptron(each + joined) for each in inputs)
        self.updates = nn.ModuleList(
            perceptron(width + each * (recipe.centre == "apart")) for each in inputs
        )
        if recipe.edges == "added":
            self.edge_map = nn.Linear(EDGE_LABELS, width, bias=False)
        for weight in self.parameters() if recipe.zeros else ():
            nn.init.zeros_(weight)
        self.holder = HOLDERS[recipe.holder](GATES[recipe.gate][0])

    def run(self, x, edge_index, batch, edge_attr):
        recipe, size = self.recipe, len(x)
        leak, limit = recipe.leak or (None, 0)
        extra = x.new_zeros(size)
        if recipe.counts:
            extra = x.new_tensor(_count(recipe.counts, edge_index.numpy().tobytes(), size))
        gate = GATES[recipe.gate][1](self.holder(x))
        extra = extra * gate
        if leak == "node number":
            extra = extra + (_places(batch) == limit)
        if leak == "first neighbours":
            kept = _places(edge_index[1]) < limit
            edge_index, edge_attr = edge_index[:, kept], edge_attr[kept]
        if recipe.centre == "merged":
            edge_index = torch.cat([edge_index, torch.arange(size).expand(2, -1)], dim=1)
            edge_attr = torch.cat([edge_attr, torch.eye(EDGE_LABELS)[[0]].expand(size, -1)])
        h, (sources, destinations) = torch.cat([x, extra[:, None]], dim=1), edge_index
        for message, update in zip(self.messages, self.updates, strict=True):
            if recipe.edges == "joined":
                sent = message(torch.cat([h.index_select(0, sources), edge_attr], dim=1))
            else:
                sent = message(h).index_select(0, sources)
            if recipe.edges == "added":
                sent = sent + self.edge_map(edge_attr)
            heard = _reduce(recipe.aggregator, sent, destinations, size, recipe.cap)
            h = update(torch.cat([gate * h, heard], dim=1) if recipe.centre == "apart" else heard)
        graphs = int(batch.max()) + 1
        if leak == "batch mean":
            h = h + h.mean(dim=0)
        if leak == "first nodes":
            kept = _places(batch) < limit
            h, batch = h[kept], batch[kept]
        return _reduce(recipe.readout, h, batch, graphs)


class WithEdges(Network):
    def forward(self, x, edge_index, batch, edge_attr):
        return self.run(x, edge_index, batch, edge_attr)


class WithoutEdges(Network):
    def forward(self, x, edge_index, batch):
        return self.run(x, edge_index, batch, x.new_zeros(edge_index.shape[1], EDGE_LABELS))


_FLAWS = {
    "aggregator": st.sampled_from([{"aggregator": "mean"}, {"aggregator": "max"}]),
    "centre": st.just({"centre": "merged"}),
    "readout": st.just({"readout": "max"}),
    "edges": st.sampled_from([{"edges": "added"}, {"edges": "ignored"}]),
    "cap": st.integers(1, 60).map(lambda cap: {"aggregator": "mean times degree", "cap": cap}),
}
_LEAKS = st.one_of(
    st.tuples(st.just("node number"), st.integers(0, 100)),
    st.tuples(st.just("first neighbours"), st.integers(1, 60)),
    st.tuples(st.just("first nodes"), st.integers(1, 100)),
    st.just(("batch mean", 0)),
)


@st.composite
def recipes(draw, verdict):
    """A model with this verdict. It has few flaws, since one easy flaw would hide the others."""
    parts = {
        "layers": draw(st.integers(1, 3)),
        "width": draw(st.integers(4, 8)),
        "activation": draw(st.sampled_from(list(ACTIVATIONS))),
        "aggregator": draw(st.sampled_from(["sum", "mean times degree"])),
        "readout": draw(st.sampled_from(["sum", "mean"])),
        "edges": draw(st.sampled_from([None, None, "joined"])),
        "holder": draw(st.sampled_from(list(HOLDERS))),
        "gate": draw(st.sampled_from(list(GATES))),
        "zeros": draw(st.sampled_from([False, False, True])),
        "built": draw(st.sampled_from([False, False, True])),
    }
    leaks = verdict == "not-invariant"
    if verdict in ("stronger", "incomparable") or (leaks and draw(st.booleans())):
        parts["counts"] = draw(st.sampled_from([*CLIQUES, "squares"]))
    if verdict in ("weaker", "incomparable") or (leaks and draw(st.booleans())):
        flaws = draw(st.lists(st.sampled_from(list(_FLAWS)), min_size=1, max_size=2))
        for flaw in sorted(flaws, key=lambda flaw: flaw != "cap"):
            parts |= draw(_FLAWS[flaw])
        if parts["aggregator"] != "mean times degree":
            parts.pop("cap", None)
    return Recipe(**parts, leak=draw(_LEAKS) if leaks else None)


def _labelled(shape, labels="", edge_labels=""):
    graph = nx.Graph(shape)
    nx.set_node_attributes(graph, dict(enumerate(map(int, labels))), "label")
    edges = zip(sorted(graph.edges), map(int, edge_labels), strict=False)
    nx.set_edge_attributes(graph, dict(edges), "label")
    return graph


def _stars(*leaves):
    return _labelled(nx.disjoint_union_all(map(nx.star_graph, leaves)))


_SQUARE = nx.cycle_graph(4)
# Each is tied by one part and split by the others, so a careless prover has a chance to err.
NEAR_TIES = [
    (_labelled(nx.path_graph(3)), _labelled(nx.cycle_graph(3))),
    (_labelled(_SQUARE, "0011"), _labelled(_SQUARE, "0101")),
    (_labelled(_SQUARE, "0011", "0110"), _labelled(_SQUARE, "0011", "1001")),
    (_labelled(nx.empty_graph(3), "001"), _labelled(nx.empty_graph(3), "011")),
    (_labelled(nx.cycle_graph(6)), _labelled(nx.circulant_graph(6, [2]))),
    (_labelled(nx.cycle_graph(8)), _labelled(nx.circulant_graph(8, [2]))),
    (_stars(6, 8), _stars(7, 7)),
]


def proves(recipe, pair):
    return prove(recipe, pair, in_features=2).proved


def faults(recipe, pair, seed=0):
    """Audit the model. Returns the report, and all that is wrong with it or with the prover.

    The prover is also offered `pair`, one of the near ties.
    """
    if recipe.built:
        torch.manual_seed(seed)
        widths = {"in_features": 3, "edge_features": EDGE_LABELS * bool(recipe.edges)}
        report = audit_verdict(recipe(3), seed=seed, **widths)
    else:
        report = audit_verdict(recipe, seed=seed)
    found = [] if report.verdict == recipe.verdict else ["wrong verdict"]
    if recipe.leak:
        return report, found
    if report.missed and not recipe.ties(*report.missed.graphs):
        found.append("false proof" if report.missed.proved else "wrong missed pair")
    if report.beyond and recipe.ties(*report.beyond.graphs):
        found.append("wrong beyond pair")
    if not recipe.ties(*pair) and proves(recipe, pair):
        found.append("false proof")
    return report, found
