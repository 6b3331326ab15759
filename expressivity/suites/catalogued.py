"""Which pairs of the catalogue a model splits."""

from collections.abc import Sequence

import numpy as np
from torch import Tensor

from expressivity.probing.domain import Domain
from expressivity.probing.examples import Examples
from expressivity.probing.isolation import isolated
from expressivity.probing.loading.models import Model, Options
from expressivity.probing.subject import Subject
from expressivity.search.invariance import NotInvariant
from expressivity.search.trials import is_split
from expressivity.suites.models import as_examples, model_splitter
from expressivity.suites.scoring import DRAWS
from gnn.baselines.walks import count_walks, distributions
from gnn.data.batch import GraphBatch
from gnn.models import MODELS
from gnn.models.calling import GraphOutput
from gnn.models.network import GraphNetwork
from wl.catalogue import Pair
from wl.conversion import as_graphs
from wl.graphs import Graphs

_MOST_WALKS = 10**7


def model_splits(model: Model, pairs: Sequence[Pair], rounds: int) -> list[bool | None]:
    """None for a pair of nodes, unless the model is built in and so shows its node states."""
    if model == "awl":
        return [_walks_split(pair, rounds) for pair in pairs]
    whole = [pair for pair in pairs if not pair.centres]
    splits: dict[str, bool | None] = {}
    if whole:
        graphs = Graphs.concatenate(map(_numbered, whole))
        labels = len(graphs.node_vocabulary)
        with model_splitter(model, labels, rounds=rounds, draws=DRAWS, seed=0) as split:
            classes = split(graphs, np.arange(len(graphs)) // 2).reshape(-1, 2)
        splits = {pair.name: bool(a != b) for pair, (a, b) in zip(whole, classes, strict=True)}
    if isinstance(model, str) and model in MODELS:
        splits |= {pair.name: _splits_centres(model, pair) for pair in pairs if pair.centres}
    return [splits.get(pair.name) for pair in pairs]


def _walks_split(pair: Pair, steps: int) -> bool | None:
    """By the exact chances of the anonymous walks. None where there are too many walks to list."""
    graphs = _numbered(pair)
    if pair.centres or max(count_walks(graph, steps) for graph in graphs) > _MOST_WALKS:
        return None
    first, second = distributions(graphs, steps, _MOST_WALKS)
    return not np.allclose(first, second, rtol=1e-8, atol=0)  # a sum of positive terms rounds less


def _numbered(pair: Pair) -> Graphs:
    """The two graphs with labels 0, 1, ..., so that all pairs share their input columns."""
    return as_examples(as_graphs(pair.graphs, node_attr=pair.node_attr)).graphs


class _LastStates(Domain):
    """The nodes of a built-in network, each as its state in the last layer."""

    def on(self, graphs: Examples) -> Examples:
        return graphs.each_node()

    def rows(self, network: GraphOutput, batch: GraphBatch, at: Tensor | None) -> Tensor:
        assert isinstance(network.module, GraphNetwork) and at is not None
        states = network.module.node_states(batch.x, batch.edge_index, edge_attr=batch.edge_attr)
        return states[-1][at[:, 0]]


def _splits_centres(name: str, pair: Pair) -> bool | None:
    assert pair.centres is not None
    graphs = _numbered(pair)
    centres = Examples(graphs, (graphs.node_offsets[:2] + pair.centres)[:, None])
    with isolated(0):
        try:
            return is_split(Subject.of(name, _LastStates(), Options(rounds=1)), centres, DRAWS)
        except NotInvariant:
            return None
