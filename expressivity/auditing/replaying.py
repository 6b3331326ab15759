"""Run a model as the audit ran it."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from expressivity.auditing.opening import opened
from expressivity.probing.examples import Examples, from_lists
from expressivity.probing.isolation import isolated
from expressivity.probing.loading.models import Model
from expressivity.search import attack
from expressivity.search.orders import over_orders

Written = Sequence[Sequence[Any]]


def replay(
    model: Model,
    *,
    draw: int = 0,
    trained_on: Sequence[Written] = (),
    seed: int = 0,
    **options: Any,
) -> Callable[..., Tensor]:
    """The model under one of the audit's weight draws, as a function of a small graph.

    Args:
        model, seed, **options: As for `audit`.
        draw: The number of the draw; -1 for the model's own weights.
        trained_on: Instead, the weights that training finds to split these graphs, two by two.

    Returns:
        A function that gives a graph's float64 output. A graph is `(labels, edges)` or `(labels,
        edges, edge_labels)`; a fourth part is the node or the link to give the row of. The
        function also takes `after`, a graph to put before it in the batch; `sort_edges=False`,
        which passes the arcs as listed instead of sorted by destination; and `orders`, to average
        over so many random orders.

    >>> output = replay("gin-0")
    >>> square = [(0, 1), (1, 2), (2, 3), (3, 0)]
    >>> torch.allclose(output(([0, 0, 1, 1], square)), output(([0, 1, 0, 1], square)))
    True
    """

    def read(graph: Written) -> Examples:
        labels, edges, kinds, at = [*graph, (), ()][:4]
        listed = [
            (u, v, kind) for (u, v), kind in zip(edges, kinds or [0] * len(edges), strict=True)
        ]
        graphs = from_lists([(labels, listed)], subject.domain.directed)
        return Examples(graphs, np.array([at]) if at else None)

    with opened(model, seed=seed, **options) as subject:
        if trained_on:
            pairs = Examples.join(map(read, trained_on))
            draw = subject.keep(attack.trained(subject, pairs).values())
        subject.draw_numbered(draw)

    def output(
        graph: Written, *, after: Written | None = None, sort_edges: bool = True, orders: int = 0
    ) -> Tensor:
        examples = Examples.join(map(read, [graph] if after is None else [after, graph]))
        with isolated(seed):
            if orders:
                return torch.from_numpy(over_orders(subject, examples, orders)[-1].mean(axis=0))
            return subject.call(examples, sort_edges=sort_edges)[-1]

    return output
