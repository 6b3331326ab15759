"""`compare --steps`: the table that one writes on a board."""

import itertools
from collections.abc import Callable
from typing import Any

from expressivity.cli.output import print_table, say
from expressivity.plot.signatures import Signature, signer
from expressivity.plot.stages import Stage, stages_of
from wl.comparison import Comparison, side_names
from wl.graphs import names_of
from wl.refinement.rules import MAX_FIXED_ROUNDS
from wl.unfolding import UnfoldingTree

_COUNTED = {1: "nodes", 2: "pairs", 3: "triples"}


def steps_of(result: Comparison) -> list[dict[str, Any]]:
    """For each round: every node's signature and colour, and how often each graph has a colour.

    In round 0 the signature is the label. Under a test on tuples it is the node's row.
    """
    return [_step(result, stage) for stage in _stages(result)]


def print_steps(result: Comparison) -> None:
    test, sides = result.colouring, side_names(result.graphs)
    say(f"{test.description}\n")
    for stage in _stages(result):
        say(f"Round {stage.round}{': nothing changes' * stage.repeats}")
        heading = "signature" if stage.round else "label"
        if test.arity > 1:
            heading = f"colours of ({', '.join(['node', *'v' * (test.arity - 1)])}), v by v"
        rows = [
            (sides[each["graph"]], each["node"], each["signature"], each["color"])
            for each in _step(result, stage)["nodes"]
        ]
        print_table(["", "node", heading, "colour"], rows)
        say()
        if not result.ends:
            for side, counts in zip(sides, stage.counts.tolist(), strict=True):
                tally = ", ".join(f"{n}*{colour}" for colour, n in enumerate(counts) if n)
                say(f"The {_COUNTED[stage.arity]} of {side}: {{{tally}}}")
            say()


def _stages(result: Comparison) -> list[Stage]:
    return stages_of(result, MAX_FIXED_ROUNDS + 1, rows=True)


def _step(result: Comparison, stage: Stage) -> dict[str, Any]:
    pair, describe = result.graphs, _describer(result, stage)
    nodes = [
        {
            "graph": graph,
            "node": name if isinstance(name, int) else str(name),
            "signature": describe(node),
            "color": int(stage.colours[node]),
        }
        for node, graph, name in zip(itertools.count(), pair.node_graph.tolist(), names_of(pair))
    ]
    return {"round": stage.round, "nodes": nodes, "counts": stage.counts.tolist()}


def _describer(result: Comparison, stage: Stage) -> Callable[[int], str]:
    pair, test = result.graphs, result.colouring
    if (rows := stage.rows) is not None:
        width = len(str(max(itertools.chain(*rows), default=0)))
        return lambda node: " ".join(f"{colour:{width}}" for colour in rows[node])
    if (before := stage.before) is not None:
        sign = signer(test, pair, result.incoming_only)
        return lambda node: _written(sign(before, node))
    if (labels := pair.node_labels) is not None:
        return lambda node: str(UnfoldingTree(pair.node_vocabulary[labels[node]]))
    return lambda node: "none"


def _written(signature: Signature) -> str:
    """As in the text of a tree, `2*` is two alike; under mean it is a share."""
    terms = ", ".join(
        f"{amount}*" * (amount != 1) + mark + ":" * mark.startswith("d=") + str(colour)
        for mark, colour, amount in signature.terms
    )
    return f"{{{terms}}}" if signature.own is None else f"{signature.own}, {{{terms}}}"
