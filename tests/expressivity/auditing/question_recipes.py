"""Models of nodes, links, digraphs and typed graphs, made of parts whose power is known.

`Recipe.output` works out a row as a nested expression. It shares no code with the audit or the
prover. With the sound parts alone, it is the question's reference test.
"""

import itertools
import random
from collections import Counter
from dataclasses import dataclass, replace
from fractions import Fraction

import networkx as nx
import numpy as np
import torch
from scipy.sparse import csr_array
from torch import nn

from expressivity.auditing import audit
from expressivity.auditing.opening import opened
from expressivity.auditing.procedure import audit_verdict
from expressivity.proving import Prover

QUESTIONS = ("node", "link", "directed", "typed")
ACTIVATIONS = {"relu": nn.ReLU, "gelu": nn.GELU, "elu": nn.ELU}
# A capital letter is a type. Each relation is its source, its target, and whether it is mirrored.
SCHEMAS = {
    "papers": (("P", "P", True), ("A", "P", True)),
    "one way": (("P", "P", False), ("A", "P", False)),
    "shop": (("U", "P", True), ("U", "P", True)),
    "chain": (("A", "P", True), ("P", "V", True)),
}


@dataclass(frozen=True)
class Recipe:
    unit: str = "node"
    directed: bool = False
    schema: str | None = None
    layers: int = 1
    width: int = 8
    activation: str = "relu"
    aggregator: str = "sum"  # or "mean", "max"; or "capped": the mean times a capped degree
    cap: int = 0
    centre: str = "apart"  # or "merged": the node is one more of its own neighbours
    hears: str = "both"  # or "in", "out"; or "ignored": opposite arcs become one edge
    relations: str = "apart"  # or "merged"
    counts: str | None = None  # "triangles", "squares" or "returns", which are 2-cycles
    decoder: str = "product"  # or "sum", "rows", "difference", "side by side" or "marked"
    common: bool = False  # the decoder also sums the common neighbours' rows
    form: str = "forward"  # or "decode"; for typed models, "one type"
    leak: tuple[str, int] | None = None

    @property
    def verdict(self):
        is_link = self.unit == "link"
        # The batch's mean is added to both rows, so it cancels in their difference.
        cancels = is_link and self.decoder == "difference" and self.leak == ("batch mean", 0)
        is_ordered = is_link and self.decoder == "side by side" and not self.directed
        if (self.leak and not cancels) or is_ordered:
            return "not-invariant"
        is_mirrored = self.schema and all(each[2] for each in SCHEMAS[self.schema])
        loses = (
            self.aggregator != "sum"
            or "merged" in (self.centre, self.relations)
            or (self.hears != "both" and not is_mirrored)
            or (is_link and self.decoder == "difference")
            or (is_link and self.directed and self.decoder in ("product", "sum"))
        )
        if self.counts or self.common or self.decoder == "marked" or self.hears == "ignored":
            return "incomparable" if loses else "stronger"
        return "weaker" if loses else "matches"

    @property
    def options(self):
        if self.schema:
            return {"unit": self.unit, "example": example(self.schema)}
        return {"unit": self.unit, "directed": self.directed}

    def reference(self, rounds):
        return Recipe(self.unit, self.directed, layers=rounds, decoder="rows")

    def __call__(self, in_features):
        if self.schema:
            return Typed(self)
        if self.unit != "link" or self.decoder == "rows":
            return Encoder(self, in_features)
        if self.decoder == "marked":
            return Marking(self, in_features)
        return (Autoencoder if self.form == "decode" else Decoding)(self, in_features)

    def ties(self, graphs, at):
        """Whether the two rows are equal for all weights and activations."""
        names = {}
        places = at or [(), ()]
        return len({self.output(g, own, names) for g, own in zip(graphs, places, strict=True)}) == 1

    def output(self, graph, place, names):
        plain = nx.Graph(graph.edges)
        plain.add_nodes_from(graph)
        marks = self._marks(place)
        states = {
            v: (label, self._counted(graph, plain, v), marks.get(v))
            for v, label in graph.nodes(data="label", default=0)
        }
        for _ in range(self.layers):
            signatures = {v: self._signature(graph, plain, states, v) for v in graph}
            states = {v: names.setdefault(signatures[v], len(names)) for v in graph}
        if not place or self.decoder == "marked":
            return _bag(states.values())
        ends = tuple(states[v] for v in place)
        if len(ends) == 1:
            return ends
        shared = _bag(states[w] for w in nx.common_neighbors(plain, *place)) if self.common else 0
        if self.decoder == "side by side" or (self.decoder == "rows" and self.directed):
            return ends, shared
        return None if self.decoder == "difference" and len({*ends}) == 1 else _bag(ends), shared

    def _marks(self, place):
        kinds = (1, 1 + self.directed)
        return dict(zip(place, kinds, strict=True)) if self.decoder == "marked" else {}

    def _signature(self, graph, plain, states, v):
        views = {"": plain.adj}
        if self.directed and self.hears != "ignored":
            views = {"in": graph.pred, "out": graph.succ}
        heard = {}
        for way, view in views.items():
            if self.hears in ("both", "ignored", way):
                heard[way, 0] = [states[v]] * (self.centre == "merged")
                for u, arc in view[v].items():
                    relation = arc.get("label", 0) * (self.relations == "apart")
                    heard.setdefault((way, relation), []).append(states[u])
        pooled = frozenset((slot, self._pooled(own)) for slot, own in heard.items() if own)
        return states[v] if self.centre == "apart" else None, pooled

    def _pooled(self, states):
        if self.aggregator == "max":
            return frozenset(states)
        total = {"mean": 1, "sum": len(states)}.get(self.aggregator, min(len(states), self.cap))
        return frozenset((x, Fraction(n * total, len(states))) for x, n in Counter(states).items())

    def _counted(self, graph, plain, v):
        if self.counts == "returns":
            return len(graph.pred[v].keys() & graph.succ[v].keys())
        pairs = itertools.combinations(plain[v], 2) if self.counts else ()
        if self.counts == "triangles":
            return sum(plain.has_edge(*pair) for pair in pairs)
        return sum(len(nx.common_neighbors(plain, *pair)) - 1 for pair in pairs)


def _bag(items):
    return frozenset(Counter(items).items())


def example(schema):
    from torch_geometric.data import HeteroData

    data = HeteroData()
    for kind in sorted({kind for each in SCHEMAS[schema] for kind in each[:2]}):
        data[kind].x = torch.eye(2)
    for number, (source, target, is_mirrored) in enumerate(SCHEMAS[schema]):
        arcs = torch.tensor([[0], [1 - number % 2]])
        if is_mirrored and source == target:
            arcs = torch.cat([arcs, arcs.flip(0)], dim=1)
        elif is_mirrored:
            data[target, f"from{number}", source].edge_index = arcs.flip(0)
        data[source, f"to{number}", target].edge_index = arcs
    data[source, f"to{number}", target].edge_label_index = arcs  # the links that are scored
    return data


def _adjacency(edge_index, size):
    return csr_array((np.ones(edge_index.shape[1]), edge_index.numpy()), (size, size))


def _count(kind, edge_index, size):
    arcs = _adjacency(edge_index, size)
    if kind == "returns":
        return (arcs * arcs.T).sum(axis=1)
    edges = (arcs + arcs.T).sign()
    walks, degrees = edges @ edges, edges.sum(axis=1)
    if kind == "triangles":
        return (walks * edges).sum(axis=1) / 2
    return ((walks * walks - walks).sum(axis=1) - degrees * (degrees - 1)) / 2


def _places(groups):
    """Each entry's place among those of its group, in the order given."""
    order = groups.argsort(stable=True)
    places = torch.arange(len(groups)) - torch.searchsorted(groups[order], groups[order])
    return places[order.argsort()]


class Layers(nn.Module):
    def __init__(self, recipe, in_features, relations=1):
        super().__init__()
        self.recipe, self.relations = recipe, relations
        ways = 2 if recipe.directed and recipe.hears == "both" else 1
        inputs = [in_features + 1] + [recipe.width] * (recipe.layers - 1)
        heard = ways * relations * recipe.width
        self.messages = nn.ModuleList(map(self.perceptron, inputs))
        self.updates = nn.ModuleList(
            self.perceptron(heard + each * (recipe.centre == "apart")) for each in inputs
        )

    def perceptron(self, inputs):
        recipe = self.recipe
        return nn.Sequential(nn.Linear(inputs, recipe.width), ACTIVATIONS[recipe.activation]())

    def states(self, x, edge_index, kinds=None):
        recipe, size = self.recipe, len(x)
        leak, limit = recipe.leak or (None, 0)
        extra = x.new_zeros(size)
        if recipe.counts:
            extra = x.new_tensor(_count(recipe.counts, edge_index, size))
        if leak == "node number":
            extra = extra + (torch.arange(size) == limit)
        if recipe.hears == "ignored":
            edge_index = torch.cat([edge_index, edge_index.flip(0)], dim=1).unique(dim=1)
        if kinds is None or recipe.relations == "merged":
            kinds = torch.zeros_like(edge_index[0])
        arcs = torch.cat([edge_index, kinds[None]])
        if leak == "first neighbours":
            arcs = arcs[:, _places(arcs[1]) < limit]
        if recipe.centre == "merged":
            arcs = torch.cat([arcs, torch.arange(size) * torch.tensor([[1], [1], [0]])], dim=1)
        ways = {"in": [arcs], "out": [arcs[[1, 0, 2]]], "ignored": [arcs]}
        ways["both"] = ways["in"] + ways["out"] * recipe.directed
        h = torch.cat([x, extra[:, None]], dim=1)
        for message, update in zip(self.messages, self.updates, strict=True):
            sent = message(h)
            heard = [self._heard(sent, *way) for way in ways[recipe.hears]]
            h = update(torch.cat([h] * (recipe.centre == "apart") + heard, dim=1))
        return h + h.mean(dim=0) if leak == "batch mean" else h

    def _heard(self, sent, sources, destinations, kinds):
        recipe, rows, slots = self.recipe, sent[sources], destinations * self.relations + kinds
        zeros = sent.new_zeros(len(sent) * self.relations, recipe.width)
        if recipe.aggregator == "max":
            index = slots[:, None].expand_as(rows)
            total = zeros.scatter_reduce(0, index, rows, "amax", include_self=False)
        else:
            total = zeros.index_add(0, slots, rows)
        if recipe.aggregator in ("mean", "capped"):
            degree = slots.bincount(minlength=len(zeros)).clamp(min=1)[:, None]
            total = total / degree * degree.clamp(1, recipe.cap or 1)
        return total.reshape(len(sent), -1)


class Encoder(Layers):
    def forward(self, x, edge_index):
        return self.states(x, edge_index)


class Scoring(Layers):
    def __init__(self, recipe, in_features):
        super().__init__(recipe, in_features)
        parts = 1 + (recipe.decoder == "side by side") + recipe.common
        self.score = self.perceptron(parts * recipe.width)

    def scores(self, states, links, edge_index=None):
        u, v = states[links]
        joins = {"product": [u * v], "sum": [u + v], "difference": [(u - v).abs()]}
        parts = joins.get(self.recipe.decoder, [u, v])
        if self.recipe.common:
            arcs = _adjacency(edge_index, len(states))
            edges = (arcs + arcs.T).sign()
            link, node = map(
                torch.tensor, (edges[links[0].numpy()] * edges[links[1].numpy()]).nonzero()
            )
            parts.append(torch.zeros_like(u).index_add(0, link.long(), states[node.long()]))
        return self.score(torch.cat(parts, dim=1))


class Decoding(Scoring):
    def forward(self, x, edge_index, edge_label_index):
        return self.scores(self.states(x, edge_index), edge_label_index, edge_index)


class Autoencoder(Scoring):
    def encode(self, x, edge_index):
        return self.states(x, edge_index)

    def decode(self, z, edge_label_index):
        return self.scores(z, edge_label_index)


class Marking(Layers):
    def __init__(self, recipe, in_features):
        super().__init__(recipe, in_features + 2)

    def forward(self, x, edge_index, edge_label_index, batch):
        marks = x.new_zeros(len(x), 2)
        marks[edge_label_index[0], 0] = marks[edge_label_index[1], int(self.recipe.directed)] = 1
        states = self.states(torch.cat([x, marks], dim=1), edge_index)
        return states.new_zeros(int(batch.max()) + 1, states.shape[1]).index_add(0, batch, states)


class Typed(Layers):
    def __init__(self, recipe):
        data = example(recipe.schema)
        super().__init__(recipe, 2 * len(data.node_types), len(data.edge_types))

    def forward(self, x_dict, edge_index_dict):
        sizes = [len(x) for x in x_dict.values()]
        firsts = dict(zip(x_dict, itertools.accumulate([0, *sizes]), strict=False))
        arcs = [
            own + torch.tensor([[firsts[source]], [firsts[target]]])
            for (source, _, target), own in edge_index_dict.items()
        ]
        kinds = torch.repeat_interleave(torch.tensor([own.shape[1] for own in arcs]))
        x = torch.cat(
            [
                nn.functional.pad(own, (2 * kind, 2 * (len(sizes) - kind - 1)))
                for kind, own in enumerate(x_dict.values())
            ]
        )
        rows = dict(
            zip(x_dict, self.states(x, torch.cat(arcs, 1), kinds).split(sizes), strict=True)
        )
        return rows["P"] if self.recipe.form == "one type" else rows


def generate(question, verdict, number):
    """A model with this verdict. It has one flaw at most, since an easy one would hide another."""
    rng = random.Random(f"{question} {verdict} {number}")
    while (recipe := _any_recipe(question, rng)).verdict != verdict:
        pass
    return recipe


def _any_recipe(question, rng):
    units = {"directed": ["graph", "graph", "node", "link"], "typed": ["graph", "node"]}
    recipe = Recipe(
        unit=rng.choice(units.get(question, [question])),
        directed=question in units,
        schema=rng.choice(list(SCHEMAS)) if question == "typed" else None,
        layers=rng.randint(1, 3),
        width=rng.randint(4, 8),
        activation=rng.choice(list(ACTIVATIONS)),
    )
    flaws = [{"aggregator": "mean"}, {"aggregator": "max"}]
    flaws.append({"aggregator": "capped", "cap": rng.randint(1, 60)})
    gains = [{"counts": "squares"}]
    leaks = [("node number", rng.randint(0, 20)), ("first neighbours", rng.randint(1, 8))]
    leaks = [{"leak": leak} for leak in (*leaks, ("batch mean", 0))]
    forms = [{}]
    if recipe.schema:
        flaws += [{"hears": "in"}] * 2 + [{"relations": "merged"}] * (recipe.schema == "shop")
        forms += [{"form": "one type"}] * (recipe.unit == "node")
    else:
        flaws += [{"centre": "merged"}] + [{"hears": "in"}, {"hears": "out"}] * recipe.directed
        gains += [{"counts": "triangles"}] + [{"counts": "returns"}] * recipe.directed
    if recipe.unit == "link":
        decoders = ["product", "sum", "rows", "difference", "side by side"]
        forms = [{"decoder": x, "form": form} for x in decoders for form in ("forward", "decode")]
        joined = "side by side" if recipe.directed else rng.choice(["product", "sum"])
        gains += [{"common": True, "decoder": joined, "form": "forward"}] * 2
        gains += [{"decoder": "marked"}] * (not recipe.directed)
    parts = dict(rng.choice(forms))
    for choices, chance in ((flaws, 0.5), (gains, 0.5), (leaks, 0.2)):
        parts |= rng.choice(choices) if rng.random() < chance else {}
    if question == "directed" and recipe.unit != "link" and rng.random() < 0.05:
        parts = {"hears": "ignored"}
    if parts.get("decoder") == "marked":  # its marks give much of a merged centre back
        parts.pop("centre", None)
    return replace(recipe, **parts)


def _near_tie(recipe, subject, rng):
    """A small pair that the model splits, and that it would tie with one more flaw."""
    flaws = [{"aggregator": "mean"}, {"centre": "merged"}, {"layers": recipe.layers - 1}]
    flaws += [{"hears": "in"}] * recipe.directed
    weaker, small = replace(recipe, **rng.choice(flaws)), subject.domain.small()
    graphs = np.unique(small.owners[(small.sizes >= 3) & (small.sizes <= 5)]).tolist()
    sample = small[np.isin(small.owners, rng.sample(graphs, min(len(graphs), 40)))]
    listed, names, seen = sample.to_networkx(), {}, {}
    for index, group in enumerate(subject.domain.comparable(sample)):
        one = listed[sample.owners[index]], sample.places[index], names
        first, row = seen.setdefault((group, weaker.output(*one)), (index, recipe.output(*one)))
        if row != recipe.output(*one):
            return sample[[first, index]]
    return None


def faults(recipe, seed=0, in_full=False):
    """Audit the model. Returns the report, and all that is wrong with it or with the prover."""
    report = (audit if in_full else audit_verdict)(recipe, seed=seed, **recipe.options)
    found = [] if report.verdict == recipe.verdict else ["wrong verdict"]
    if "not-invariant" in (recipe.verdict, report.verdict):
        return report, found
    for tie in filter(None, [report.missed, *(count.witness for count in report.counts)]):
        if not recipe.ties(tie.graphs, tie.at):
            found.append("false proof" if tie.proved else "wrong missed pair")
    if (pair := report.missed) and recipe.reference(report.rounds).ties(pair.graphs, pair.at):
        found.append("wrong missed pair")
    if pair := report.beyond:
        stable = recipe.reference(len(pair.graphs[0]))
        if recipe.ties(pair.graphs, pair.at) or not stable.ties(pair.graphs, pair.at):
            found.append("wrong beyond pair")
    with opened(recipe, seed=seed, **recipe.options) as subject:
        near = _near_tie(recipe, subject, random.Random(repr(recipe)))
        if near is not None and Prover(subject).prove(near).proved:
            found.append("false proof")
    return report, found
