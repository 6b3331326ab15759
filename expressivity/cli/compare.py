"""`expressivity compare`"""

import itertools
from collections.abc import Hashable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from expressivity.cli.inputs import Reader, is_typed
from expressivity.cli.output import JsonOption, print_json, print_table, say
from expressivity.cli.plotting import check_plot_file, write_plot
from wl.display import leaving_out
from wl.errors import InputError, note, require_choice
from wl.files import write_file

if TYPE_CHECKING:
    from wl import Comparison, Graphs
    from wl.catalogue import Pair

_MAX_TREE_LINES = 40
_MAX_STEP_NODES = 100
_DISTANCE_ROUNDS = 3
_QUICK_SIZE, _QUICK_STEPS = 200_000, 500_000_000  # about half a second
_TINY_SIZE, _TINY_STEPS = 500, 300_000  # as quick without the compiler


def command(
    first: str,
    second: str | None = None,
    *,
    test: str = "1-wl",
    rounds: int | None = None,
    readout: str = "sum",
    nodes: tuple[str, str] | None = None,
    links: tuple[str, str, str, str] | None = None,
    incoming_only: bool = False,
    time_limit: float = 10,
    steps: bool = False,
    plot: Path | None = None,
    json: JsonOption = False,
    reader: Reader,
) -> None:
    """Tell two graphs, nodes or links apart, and say why.

    Args:
        first (A): The first graph is a file, or is typed as edges:0-1,1-2 or g6:STRING or
            smiles:CCO. Without B, A is a file of two graphs, a named pair such as decalin, or the
            one graph of --nodes or --links.
        second (B): The second graph is given in the same way.
        test (T): Run one of these exact tests: 1-wl, mean, max, sum-merged, mean-merged,
            max-merged, spd-wl, subgraph-wl, local-2-wl, local-2-fwl, 2-fwl (3-wl) or 3-fwl.
        rounds (R): Stop after R rounds. By default the test runs until its colours are stable,
            which the merged tests cannot do.
        readout (P): Compare the graphs' colours as counts (sum), shares (mean) or sets (max).
        nodes (U V): Compare node U of A with node V of B, and not the whole graphs.
        links (U V X Y): Compare the link U-V of A with the link X-Y of B. The test is then
            endpoints (the default), marked or 2-fwl.
        incoming_only: In directed graphs, pass messages along incoming arcs only, as most networks
            do. The tests above 1-wl cannot.
        time_limit (SECONDS): After a tie, search this long for an isomorphism.
        steps: Also list each node's signature and colour in every round.
        plot (FILE): Also draw the rounds: as .png, .svg or .pdf, an animated .gif, or an
            interactive .html page, which cannot show links.
    """
    import wl

    check_plot_file(plot, ".gif", *[".html"] * (not links), inputs=reader.files(first, second))
    sides, titles, named = _load(reader, first, second, rooted=bool(nodes or links))
    if steps and max(side.num_nodes for side in sides) > _MAX_STEP_NODES:
        raise InputError(f"--steps lists graphs of at most {_MAX_STEP_NODES} nodes")
    centres: tuple[Hashable, Hashable] | None = None
    if nodes:
        centres = _node(sides[0], nodes[0]), _node(sides[1], nodes[1])
    elif named and named.centres and not links:
        centres, rounds = named.centres, 1 if rounds is None else rounds
    ends = [_node(sides[place // 2], typed) for place, typed in enumerate(links or ())]
    result = wl.compare(
        sides[0],
        sides[1],
        test,
        rounds,
        readout,
        nodes=centres,
        links=((ends[0], ends[1]), (ends[2], ends[3])) if ends else None,
        incoming_only=incoming_only,
        time_limit=time_limit,
    )
    depth = _DISTANCE_ROUNDS if rounds is None else rounds
    distance = None if centres or links else _quick_distance(result, depth)
    if json:
        report = _as_json(result) | {"distance": distance, "distance_rounds": depth}
        if steps:
            from expressivity.cli.steps import steps_of

            report["steps"] = steps_of(result)
        print_json(report)
    else:
        if named:
            say(f"{named.description}.\n")
        _print(_in_atoms(result), titles, steps)
        if distance is not None:
            after = f"{depth} round{'s' * (depth != 1)}"
            unseen = leaving_out(result.graphs.left_out)
            say(f"\nTheir tree mover's distance after {after} is {distance:.6g}{unseen}.")
    if plot:
        _draw(result, [x if named or is_typed(x) else Path(x).name for x in titles], plot)


def _quick_distance(result: "Comparison", rounds: int) -> float | None:
    """From the labels that the test saw. None where it would be slow, or is past a limit."""
    from wl.distance.metric import round_weights, tiling
    from wl.graphs import altered

    pair = altered(result.graphs, node_attributes=None, edge_attributes=None)
    size = pair.num_nodes + len(pair.indices)
    if (size + 1000) * (rounds + 1) > _QUICK_SIZE:
        return None
    try:
        work = tiling(list(pair), round_weights("pascal", rounds), None, result.incoming_only)
    except InputError:
        return None
    is_tiny = size <= _TINY_SIZE and work.steps <= _TINY_STEPS
    return float(work.matrix(compiled=not is_tiny).item()) if work.steps <= _QUICK_STEPS else None


def _draw(result: "Comparison", titles: list[str], path: Path) -> None:
    from expressivity import plot

    if path.suffix.lower() == ".html":
        from expressivity.explorer.drafts import Draft
        from expressivity.explorer.page import pair_page

        write_file(path, pair_page(Draft.of(result, titles), result.test))
        note(f"wrote {path}")
    else:
        draw = plot.animation if path.suffix.lower() == ".gif" else plot.pair
        write_plot(draw(result, titles=titles), path)


def _load(
    reader: Reader, first: str, second: str | None, *, rooted: bool
) -> tuple[list["Graphs"], list[str], "Pair | None"]:
    """The two graphs, their titles, and the catalogue's entry if they are one."""
    from wl import as_graphs
    from wl.catalogue import PAIRS

    if second is not None:
        for side in (first, second):
            if side in PAIRS and not Path(side).exists():
                raise InputError(f"{side} names a pair of graphs, so give it alone")
        return [reader.load(side, refining=True) for side in (first, second)], [first, second], None
    is_file = is_typed(first) or Path(first).suffix or Path(first).exists()
    if first not in PAIRS and is_file:
        graphs = reader.load(first, refining=True)
        if rooted and len(graphs) == 1:
            return [graphs, graphs], [first, first], None
        if len(graphs) != 2:
            raise InputError(f"{first} holds {len(graphs)}, not 2 graphs; give two files of one")
        return list(graphs), [f"{first}, graph {number}" for number in (0, 1)], None
    require_choice("pair", first, PAIRS)
    named = PAIRS[first]
    node_attr = reader.node_attr or named.node_attr
    pair = as_graphs(named.graphs, node_attr=node_attr, edge_attr=reader.edge_attr)
    return list(pair), list(named.titles), named


def _node(graph: "Graphs", typed: str) -> Hashable:
    """The node whose name is written `typed`; names in a file may be numbers."""
    from wl.graphs import names_of

    return next((name for name in names_of(graph) if str(name) == typed), typed)


def _as_json(result: "Comparison") -> dict[str, Any]:
    from wl.comparison import FollowUp

    follow_up = FollowUp(isomorphic=False) if result.distinguished else result.follow_up
    witnesses = [
        vars(witness)
        | {
            "nodes": [node if isinstance(node, int) else str(node) for node in witness.nodes],
            "tree": None if witness.tree is None else str(witness.tree),
        }
        for witness in result.witnesses
    ]
    return {
        "distinguished": result.distinguished,
        "round": result.round,
        "test": result.test,
        "rounds": result.rounds,
        "readout": result.readout,
        "left_out": result.graphs.left_out,
        "witnesses": witnesses,
        "isomorphic": follow_up.isomorphic,
        "weakest_tests": follow_up.weakest_tests,
        "first_rounds": follow_up.first_rounds,
        "untried": follow_up.untried,
    }


def _in_atoms(result: "Comparison") -> "Comparison":
    """To print: molecules with words for their labels. Other graphs are left as they are."""
    from expressivity.plot.atoms import with_atoms
    from wl.graphs import names_of
    from wl.unfolding import Unfolder

    if (pair := with_atoms(result.graphs)) is result.graphs:
        return result
    witnesses = list(result.witnesses)
    for place, witness in enumerate(witnesses):
        if witness.tree is not None:
            graph = pair[witness.graph]
            node = names_of(graph).tolist().index(witness.nodes[0])
            unfolder = Unfolder(graph, incoming_only=result.incoming_only)
            witnesses[place] = replace(witness, tree=unfolder.tree(node, result.round or 0))
    return replace(result, graphs=pair, witnesses=tuple(witnesses))


def _print(result: "Comparison", titles: list[str], steps: bool) -> None:
    from wl.comparison import in_words, side_names

    names = side_names(result.graphs)
    rows = [
        (side, title, graph.num_nodes, graph.num_edges)
        for side, title, graph in zip(names, titles, result.graphs, strict=True)
    ]
    print_table(["", "graph", "nodes", "edges"], rows)
    say()
    if steps:
        from expressivity.cli.steps import print_steps

        print_steps(result)
    say(f"Test {in_words(result)}.")
    if result.distinguished:
        _print_witnesses(result, names)
    else:
        _print_follow_up(result)


def _print_witnesses(result: "Comparison", names: tuple[str, str]) -> None:
    for witness in result.witnesses:
        side, (in_a, in_b) = names[witness.graph], witness.counts
        kind, holder = (
            ("tuple", witness.nodes) if len(witness.nodes) > 1 else ("node", *witness.nodes)
        )
        say(
            f"\nThe colour of {kind} {holder!r} of {side} is on {in_a} {kind}{'s' * (in_a != 1)} "
            f"of {names[0]} and {in_b} of {names[1]}."
        )
        if witness.tree is not None:
            say("Its unfolding tree:")
            for line in itertools.islice(witness.tree.outline(), _MAX_TREE_LINES):
                say(f"  {line}")
            if (rest := witness.tree.size + 1 - _MAX_TREE_LINES) > 0:
                say(f"  ... and {rest} more; --json has them")


def _print_follow_up(result: "Comparison") -> None:
    follow_up, rooted = result.follow_up, bool(result.nodes or result.links)
    if follow_up.isomorphic:
        fact = "An isomorphism takes one to the other" if rooted else "They are isomorphic"
        say(f"{fact}{leaving_out(result.graphs.left_out)}, so no test splits them.")
        return
    if follow_up.isomorphic is None:
        say("The search for an isomorphism ran out of time; --time-limit gives it more.")
    else:
        say("No isomorphism takes one to the other." if rooted else "They are not isomorphic.")
    found = zip(follow_up.weakest_tests, follow_up.first_rounds, strict=True)
    if weakest := [f"{test}, in round {round}" for test, round in found]:
        subject = "tests that split them are" if len(weakest) > 1 else "test that splits them is"
        say(f"The weakest {subject} {', and '.join(weakest)}.")
    if follow_up.untried:
        others = "" if weakest else " The tests that were tried tie them."
        say(f"Not tried, as too slow here: {', '.join(follow_up.untried)}.{others}")
    elif not weakest:
        say(f"Every test {'on links' if result.links else 'up to 3-fwl'} ties them.")
