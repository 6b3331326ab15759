"""All that the view draws, as plain data: the picture, and each test's rounds."""

import re
from collections.abc import Callable, Collection, Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np
from matplotlib.colors import to_hex

from expressivity.explorer.drafts import Draft, key_of, keys_of
from expressivity.explorer.wording import NOUNS, verdict_of
from expressivity.plot.atoms import Bond, atoms_of
from expressivity.plot.canvas import shortened, shortened_apart
from expressivity.plot.drawing import MAX_EDGES, MAX_NODES
from expressivity.plot.histograms import SEEN, Histogram
from expressivity.plot.labels import edges_of, legend_of, readable
from expressivity.plot.palette import CLASS_COLOURS, class_colour, ink_on
from expressivity.plot.signatures import Signature, signer
from expressivity.plot.stages import Stage, stages_of
from wl.comparison import side_names
from wl.exact_tests import EXACT_TESTS, ExactTest, exact_test
from wl.graphs import Graphs, names_of
from wl.isomorphism import are_isomorphic, individualised
from wl.refinement import refine
from wl.refinement.rounds import label_colours

Data = dict[str, Any]

MAX_ROUNDS = 30
MAX_TREE_DEPTH = 5
MAX_TERMS = 24  # of a signature
# A round of a test on k-tuples takes up to n^(k + 1) steps. Past this many, the test is not run
# unless it was asked for by name.
MAX_STEPS = 4e6

_ABOUT_NODES = "Two nodes are compared here, not the whole graphs."
_SIGNS = {"<-": "←", "->": "→", "d=inf": "d=∞"}
_SIGN_OR_LABEL = re.compile(r'<-|->|d=inf|"(\\.|[^"])*"')
_PALETTE = [(to_hex(each), ink_on(each)) for each in map(class_colour, range(CLASS_COLOURS))]


def scene_of(
    draft: Draft,
    test: str,
    *,
    also: Collection[str] = (),
    heading: str | None = None,
    notes: Sequence[str] = (),
) -> Data:
    """With the rounds of `test`, and of those in `also` that are cheap enough."""
    pair, test = readable(draft.pair), exact_test(test).name
    labels, key = legend_of(pair)
    if draft.edited and atoms_of(pair):
        key = "After an edit, features such as charges, hydrogens and stereochemistry do not count."
    names = side_names(pair)
    titles = [shortened(caption, 56) for caption in draft.captions]
    centres = _centres(draft)

    @cache
    def isomorphic() -> bool | None:
        colours = individualised(label_colours(pair), *centres) if centres else label_colours(pair)
        return are_isomorphic(pair, colours, draft.time_limit)

    tests = []
    for each in EXACT_TESTS.values():
        refusal = None if each.name == test else refusal_of(each, draft)
        is_run = each.name == test or (each.name in also and not refusal)
        tests.append(
            {
                "name": each.name,
                "caption": "1-wl (sum)" if each.name == "1-wl" else each.name,
                "arity": each.arity,
                "rule": each.description,
                "refusal": refusal,
                "run": _run(pair, draft, each.name, isomorphic) if is_run else None,
            }
        )
    named = [shortened(title, 48) or name for title, name in zip(draft.titles, names, strict=True)]
    return {
        "heading": heading or " against ".join(named),
        "notes": [*notes, *[_ABOUT_NODES] * bool(centres)],
        "sides": [
            {"name": name, "title": title, "size": _size(graph)}
            for name, title, graph in zip(names, titles, pair, strict=True)
        ],
        "picture": None if draft.places is None else _picture(pair, draft),
        "tooLarge": f"Not drawn, as a graph has over {MAX_NODES} nodes or {MAX_EDGES} edges.",
        "labels": labels,
        "key": key,
        "palette": _PALETTE,
        "centres": draft.nodes and list(map(key_of, (0, 1), draft.nodes)),
        "test": test,
        "tests": tests,
    }


def _size(graph: Graphs) -> str:
    counts = {"node": graph.num_nodes, "edge": graph.num_edges}
    return ", ".join(f"{count:,} {noun}{'s' * (count != 1)}" for noun, count in counts.items())


def _centres(draft: Draft) -> list[int] | None:
    return draft.nodes and [
        int(draft.pair.node_offsets[side]) + names_of(draft.pair[side]).tolist().index(name)
        for side, name in enumerate(draft.nodes)
    ]


def refusal_of(test: ExactTest, draft: Draft) -> str | None:
    """Why the view does not offer the test."""
    if test.rule:
        return None
    if draft.incoming_only and draft.pair.directed:
        return f"{test.name} cannot keep to incoming arcs."
    if int(draft.pair.sizes.max()) ** (test.arity + 1) > MAX_STEPS:
        return f"{test.name} is slow on graphs this large, and runs only if you start with it."
    return None


def _picture(pair: Graphs, draft: Draft) -> Data:
    assert draft.places is not None
    keys, atoms = keys_of(pair), atoms_of(pair)
    names = shortened_apart([str(name) for name in names_of(pair)], 12)
    nodes = [
        {"key": key, "side": side, "name": name, "label": "", "x": x, "y": y}
        for key, side, name in zip(keys, pair.node_graph.tolist(), names, strict=True)
        for x, y in [draft.places[key]]
    ]
    for node, label in zip(
        nodes, () if pair.node_labels is None else pair.node_labels, strict=False
    ):
        node["label"] = shortened(str(pair.node_vocabulary[label]), 90 if atoms else 40)
    for node, atom in zip(nodes, atoms, strict=False):
        node |= {"symbol": atom.symbol, "stereo": atom.stereo}
    return {
        "extent": draft.extent,
        "directed": pair.directed,
        "isMolecules": bool(atoms),
        "nodes": nodes,
        "edges": [edge._asdict() | {"key": draft.edge_key(edge.arc)} for edge in edges_of(pair)],
        "trees": _trees(pair, draft.incoming_only),
    }


def _trees(pair: Graphs, incoming_only: bool) -> Data:
    """A tree of depth d is a 1-WL colour of round d: a label over trees of depth d - 1."""
    refinement = refine(pair, MAX_TREE_DEPTH, incoming_only=incoming_only)
    sign = signer(EXACT_TESTS["1-wl"], pair, incoming_only)
    roots = [refinement.colors(depth).astype(np.int64) for depth in range(MAX_TREE_DEPTH + 1)]

    bonds = {f"[{b}]": (b.stereo, b.order) for b in pair.edge_vocabulary if isinstance(b, Bond)}

    def shape(depth: int, node: int) -> tuple[int, list[Any]]:
        terms = sign(roots[depth - 1], node).terms if depth else ()
        branches = [(n, *bonds.get(mark, (_mark(mark, 14), "")), below) for mark, below, n in terms]
        return int(roots[0][node]), branches

    shapes = [[shape(d, node) for node in _holders(each)] for d, each in enumerate(roots)]
    return {"roots": [each.tolist() for each in roots], "shapes": shapes}


def _holders(colours: Any) -> list[int]:
    """[colours]: the first node of each."""
    return [int(node) for node in np.unique(colours, return_index=True)[1]]


@lru_cache(maxsize=1024)
def _mark(mark: str, limit: int = 28) -> str:
    return shortened(_SIGN_OR_LABEL.sub(lambda found: _SIGNS.get(found[0], found[0]), mark), limit)


def _run(pair: Graphs, draft: Draft, name: str, isomorphic: Callable[[], bool | None]) -> Data:
    test, result, is_drawn = exact_test(name), draft.compared(name), draft.places is not None
    stages = stages_of(result, MAX_ROUNDS, onward=is_drawn, rows=is_drawn)
    sign = signer(test, pair, result.incoming_only) if test.arity == 1 else None
    rounds = []
    for stage in stages:
        histogram = Histogram.of(stage, result.readout)
        outcome, verdict = verdict_of(result, stage, stage is stages[-1], isomorphic)
        signatures = {}
        if sign and stage.before is not None:
            holders = _holders(stage.colours)
            for colour in range(len(holders)) if is_drawn else histogram.colours.tolist():
                signatures[colour] = _signature(sign(stage.before, holders[colour]), test)
        is_telling = stage.round == result.round and not result.nodes
        rounds.append(
            {
                "round": stage.round,
                "outcome": outcome,
                "verdict": verdict,
                "colours": stage.colours.tolist() if is_drawn else [],
                "rows": stage.rows,
                "bars": [] if result.nodes else _bars(stage, histogram),
                "remark": f"{histogram.left_out:,} more not shown" * bool(histogram.left_out),
                "telling": _plainest_first(stage, histogram) if is_telling else [],
                "signatures": signatures,
            }
        )
    noun, labels = NOUNS[stages[0].arity], refine(pair, 0).colors()
    return {
        "arity": stages[0].arity,
        "noun": noun,
        "startsFromLabels": test.arity == 1 and np.array_equal(stages[0].colours, labels),
        "counting": f"{SEEN[result.readout].capitalize()}, over {noun}s",
        "followsEdges": test.rule is not None,
        "stages": rounds,
    }


def _plainest_first(stage: Stage, histogram: Histogram) -> list[int]:
    """The colours that differ: one that the second graph lacks, one that the first does, others."""
    differing = histogram.differing.tolist()
    lacking = [[c for c in differing if not stage.counts[side, c]][:1] for side in (1, 0)]
    return list(dict.fromkeys([*lacking[0], *lacking[1], *differing]))


def _bars(stage: Stage, histogram: Histogram) -> list[Data]:
    heights = (histogram.values / (histogram.values.max(initial=0) or 1)).round(3)
    return [
        {
            "colour": colour,
            "counts": stage.counts[:, colour].tolist(),
            "heights": heights[:, bar].tolist(),
            "texts": [histogram.text(value) for value in histogram.values[:, bar]],
            "differs": bool(histogram.values[0, bar] != histogram.values[1, bar]),
        }
        for bar, colour in enumerate(histogram.colours.tolist())
    ]


def _signature(signature: Signature, test: ExactTest) -> Data:
    """Its terms come in groups, one for each mark, with a caption."""
    pooling = test.rule.pooling if test.rule else "sum"
    whom = "neighbours" if signature.own is not None else "itself and neighbours"
    heard: dict[str, list[tuple[str, int]]] = {}
    for mark, colour, amount in signature.terms[:MAX_TERMS]:
        heard.setdefault(mark, []).append((_amount_text(amount, pooling), colour))
    return {
        "own": signature.own,
        "heard": [(_mark(mark) or whom, terms) for mark, terms in heard.items()],
        "more": max(0, len(signature.terms) - MAX_TERMS),
    }


def _amount_text(amount: Any, pooling: str) -> str:
    if pooling == "mean":
        return "all" if amount == 1 else str(amount)
    return f"{amount}\N{MULTIPLICATION SIGN}" * (pooling == "sum")
