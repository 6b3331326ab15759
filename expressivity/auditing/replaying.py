"""Run a model as the audit ran it, and write the code that does so for a witness."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor

from expressivity.auditing.invariance import Call
from expressivity.auditing.listings import Listing, as_batch
from expressivity.auditing.subject import Model, Subject
from expressivity.measuring import isolated

Written = tuple[Sequence[int], Sequence[tuple[int, int]]]


def replay(model: Model, *, draw: int = 0, seed: int = 0, **options: Any) -> Callable[..., Tensor]:
    """The model under one of the audit's weight draws, as a function of a small graph.

    `options` are those of `audit`. The function takes a graph as `(labels, edges)` and returns its
    float64 output. It also takes `after`, a graph to put before it in the batch, and
    `sort_edges=False`, which passes the arcs as listed instead of sorted by destination.

    >>> output = replay("gin-0")
    >>> square = [(0, 1), (1, 2), (2, 3), (3, 0)]
    >>> torch.allclose(output(([0, 0, 1, 1], square)), output(([0, 1, 0, 1], square)))
    True
    """
    with isolated(seed):
        subject = Subject.of(model, seed=seed, **options)
        subject.draw_numbered(draw)

    def output(graph: Written, *, after: Written | None = None, sort_edges: bool = True) -> Tensor:
        given = [graph] if after is None else [after, graph]
        listings = [Listing(tuple(labels), tuple(edges)) for labels, edges in given]
        with isolated(seed), torch.no_grad():
            batch = as_batch(listings, subject.in_features, sort_edges=sort_edges)
            return subject.forward(batch)[-1]

    return output


def witness_code(source: str, options: Mapping[str, Any], calls: tuple[Call, Call]) -> str:
    """Python that prints how far apart the two calls' outputs are."""
    plain, other = calls
    arguments = "".join(f", {name}={value!r}" for name, value in options.items())
    if len(other.listings) > 1:
        second = "a, after=b"
    else:
        second = "b" if other.sort_edges else "b, sort_edges=False"
    a, b = ((list(labels), list(edges)) for labels, edges in (plain.listings[0], other.listings[0]))
    return "\n".join(
        [
            "from expressivity.auditing import replay",
            f"output = replay({source}{arguments})",
            f"a = {a}",
            f"b = {b}",
            f"print((output(a) - output({second})).abs().max().item())",
        ]
    )
