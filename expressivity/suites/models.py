"""Which graphs a model is shown to split, under random weights and clear of rounding noise."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from torch import nn

from expressivity.auditing.questions.graphs import GraphQuestion
from expressivity.probing.domain import MAX_LABELS, Domain
from expressivity.probing.examples import Examples, arc_ids, from_arcs
from expressivity.probing.examples import Ints as Classes
from expressivity.probing.loading.models import Model, Options
from expressivity.probing.subject import Subject
from expressivity.search.invariance import NotInvariant, check_invariance
from expressivity.search.trials import checked, divide
from wl.errors import InputError, note
from wl.graphs import Graphs
from wl.refinement.rounds import label_colours


@contextmanager
def model_splitter(
    model: Model, labels: int, edge_labels: int = 0, *, draws: int, **options: Any
) -> Iterator[Callable[[Graphs, Classes], Classes]]:
    """Check `model`, and yield a function that divides groups of graphs by what it splits.

    The graphs will have so many labels and edge labels. The options are those of `audit`.
    """
    given = options_for(model, labels, edge_labels, options)
    has_room = partial(require_room, labels=labels, edge_labels=edge_labels)
    with checked(model, GraphQuestion(), given, has_room) as subject:
        try:
            check_invariance(subject)
            yield lambda graphs, groups: divide(subject, as_examples(graphs), groups, draws)
        except NotInvariant as fault:
            raise InputError(
                f"the model is not invariant: its output depends on the {fault.cause}, so it "
                "would split a graph from itself; an audit shows the smallest case"
            ) from None


def as_examples(graphs: Graphs) -> Examples:
    """With the labels that are in use as the model's first input columns."""
    parts = graphs.sizes, graphs.edge_index, label_colours(graphs), arc_ids(graphs)
    return Examples(from_arcs(*parts, graphs.directed))


def labels_needed(collections: Sequence[Graphs]) -> tuple[int, int]:
    """How many labels and edge labels there are; the second is 0 if none are in use."""
    nodes = (label_colours(graphs) for graphs in collections)
    edges = (arc_ids(graphs) for graphs in collections if graphs.use_edge_labels)
    first, second = (max((int(x.max(initial=0)) + 1 for x in y), default=0) for y in (nodes, edges))
    return first, second


def options_for(model: Model, labels: int, edge_labels: int, options: dict[str, Any]) -> Options:
    """An audit's options, with room for so many labels."""
    if options.get("example") is None:
        if labels > MAX_LABELS and not isinstance(model, nn.Module):
            options["in_features"] = options.get("in_features") or labels
        if edge_labels and options.get("edge_features") is None:
            options["edge_features"] = edge_labels
    return Options(**options)


def require_room(subject: Subject[Domain], labels: int, edge_labels: int) -> None:
    width, edge_width = subject.widths
    if edge_labels and not (edge_width and subject.reads_edges):
        note("the model is given no edge labels")
    for kind, needed, room in (("node", labels, width), ("edge", edge_labels, edge_width)):
        if needed > room > 0:
            has = "the model takes only {} input features"
            if subject.network.alphabet.node_table is not None:
                has = "the example has only {} distinct rows"
            raise InputError(
                f"the suite has {needed} {kind} labels, and {has.format(room)} for them"
            )
