"""What `expressivity distance` prints."""

from pathlib import Path
from typing import Any

from expressivity.cli.output import print_table, say
from expressivity.similarity.distortion import Distortion
from expressivity.similarity.pairs import Pair
from expressivity.similarity.report import Survey, TargetFindings
from gnn.objectives.objective import Objective
from wl.display import leaving_out
from wl.features import has_edge_features


def print_survey(found: Survey, neighbours: int, show: int) -> None:
    sizes = " against ".join(f"{side.name or 'graphs'} ({len(side):,})" for side in found.sides)
    edges = " and those of the edges" * any(map(has_edge_features, found.sides))
    weights = ", ".join(f"{weight:.3g}" for weight in found.weights) or "none"
    used = {
        "edge attributes": bool(edges) and not any(side.use_edge_labels for side in found.sides),
        "node attributes": found.features == "attributes",
    }
    unused = {name: None for side in found.sides for name in side.left_out if not used.get(name)}
    source = f"from {found.features} features{edges}{leaving_out(list(unused))}"
    say(f"Tree mover's distance of {sizes}, {source}.")
    say(f"Rounds: {len(found.weights)}. Weights from the leaves up: {weights}.")
    _print_neighbours(found, neighbours, show)
    if found.split is not None:
        say("\nDistance to the nearest other training graph\n")
        print_table(
            ["part", "graphs", "at 0", "lower quartile", "median", "upper quartile", "greatest"],
            (
                [part, f"{gap.graphs:,}", f"{gap.tied:,}", *map(_number, gap.quartiles)]
                for part, gap in found.gaps().items()
            ),
        )
    if found.objective is not None:
        _print_cliffs(found, show)
        _print_scores(found, found.objective)
    if found.model is not None:
        _print_distortion(found, found.model)


def _number(value: float) -> str:
    return f"{value:,.0f}" if 1e3 <= value < 1e9 else f"{value:.4g}"


def _print_neighbours(found: Survey, neighbours: int, show: int) -> None:
    ours, theirs = found.names[0], found.names[-1]
    matrix, nearest = found.distances.matrix, found.distances.nearest(neighbours)
    say("\nNearest neighbours\n")
    print_table(
        ["graph", "neighbour", "distance"],
        (
            ["" if place else ours[graph], theirs[near], _number(matrix[graph, near])]
            for graph in range(min(show, len(ours)))
            for place, near in enumerate(nearest[graph])
        ),
    )
    if len(ours) > show:
        say(f"... and {len(ours) - show:,} more graphs; --show lists more, and --json all.")
    if tied := sum(matrix[graph, near[0]] == 0 for graph, near in enumerate(nearest)):
        say(f"Graphs with a neighbour at distance 0: {tied:,} of {len(ours):,}.")


def _print_cliffs(found: Survey, show: int) -> None:
    def described(pair: Pair, end: int, column: int) -> list[Any]:
        graph, targets = pair.graphs[end], found.sides[-end].targets
        assert targets is not None
        value = targets.reshape(len(targets), -1)[graph, column]
        return [found.names[-end][graph], f"{value:g}" if isinstance(value, float) else value]

    for column, target in enumerate(found.targets):
        name = f" of {target.name}" * (len(found.targets) > 1)
        if cliffs := target.cliffs[: max(1, show // len(found.targets))]:
            say(f"\nCliffs{name}: the pairs whose targets differ most for their distance\n")
            print_table(
                ["graph", "target", "graph", "target", "distance"],
                (
                    [*described(c, 0, column), *described(c, 1, column), _number(c.distance)]
                    for c in cliffs
                ),
            )
        say(f"\n{_lipschitz(target)}")


def _lipschitz(target: TargetFindings) -> str:
    steepest = target.cliffs[0].slope if target.cliffs else 0
    unit = "" if target.metric in ("rmse", "mae") else ", where a change of class counts as 1"
    need = f"a Lipschitz constant of at least {_number(steepest)} in this distance{unit}."
    if not target.tied_pairs:
        return f"To fit these targets exactly, a model needs {need}"
    return (
        f"Pairs at distance 0 with different targets: {target.tied_pairs:,}. No finite Lipschitz "
        f"constant fits those. The other pairs need {need}"
    )


def _print_scores(found: Survey, objective: Objective) -> None:
    source = "each graph gets the target of its nearest other graph, copies aside"
    if found.split is not None:
        source = "each test graph gets the target of its nearest training graph"
    elif len(found.sides) > 1:
        source = "each graph gets the target of its nearest in the other data set"
    say(f"\nNearest-neighbour {objective.heading}{'' if objective.is_error else ', %'}: {source}\n")
    constant = "the commonest class" if objective.metric == "accuracy" else "the mean"
    print_table(
        ["target", "nearest neighbour", f"always {constant}"],
        (
            [target.name, *map(objective.shown, (target.score, target.constant_score))]
            for target in found.targets
        ),
    )


def _print_distortion(found: Survey, model: Distortion) -> None:
    weights = "as trained" if Path(model.name).is_dir() else "as built, with no training here"
    say(f"\nEmbeddings of {model.name}, under its weights {weights}.")
    if model.correlation is not None:
        say(
            f"Over {model.sample.shape[1]:,} pairs, their distance has a rank correlation of "
            f"{model.correlation:.2f} with the tree mover's."
        )
    say(f"Pairs at a distance that it embeds alike: {model.tied_by_model:,}.")
    say(f"Pairs at distance 0 that it embeds apart: {model.split_by_model:,}.")
    for verb, pairs in ("squeezes", model.squeezed), ("stretches", model.stretched):
        if pairs:
            say(f"\nThe pairs that it {verb} most\n")
            print_table(
                ["graph", "graph", "distance", "embedded", "ratio"],
                (
                    [found.names[0][x.graphs[0]], found.names[-1][x.graphs[1]]]
                    + [_number(value) for value in (x.distance, x.difference, x.slope)]
                    for x in pairs
                ),
            )
