"""Link prediction."""

import math
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from sklearn.metrics import roc_auc_score

from gnn.data.defaults import defaults_for
from gnn.data.splits import Split, held_out
from gnn.learners.examples import Nodes
from gnn.learners.learner import Member, Task
from gnn.learners.settings import MAX_SEED, Settings, grid_axes, whole_number
from gnn.learners.workspace import Workspace
from gnn.models.factories import Factory
from gnn.models.heads import PairScorer, shared_neighbours
from gnn.nodes_and_links.states import Fitted, fitted_states, network_learner
from gnn.objectives.classes import Accuracy
from gnn.training.preparation import encoding_for
from wl.arrays import offsets
from wl.conversion import GraphsLike, as_graphs
from wl.display import html_table
from wl.errors import InputError, note, require_choice
from wl.graphs import Graphs, names_of
from wl.inputs import Ints
from wl.links import are_edges, checked_links, pair_keys, without_edges

DECODERS = ("endpoints", "common-neighbours")


@dataclass(frozen=True, eq=False, kw_only=True)
class LinkPrediction:
    """What `predict_links` found.

    Attributes:
        model: The model's name.
        auc, train_auc: The ROC-AUC on the test pairs and on the training pairs; 0.5 is chance.
        spread: The largest gap between the states of two tied nodes, which is only rounding.
        pairs: The examples, as rows of two nodes' positions.
        linked, test: Whether each example is a link, and whether it was held out.
        seen: The graph without its held-out pairs, over which messages passed.
        losses: The training loss of each epoch.
    """

    model: str
    auc: float
    train_auc: float
    spread: float = field(repr=False)
    pairs: Ints = field(repr=False)
    linked: NDArray[np.bool_] = field(repr=False)
    test: NDArray[np.bool_] = field(repr=False)
    seen: Graphs = field(repr=False)
    losses: tuple[float, ...] = field(repr=False)
    _fitted: Fitted = field(repr=False)

    def scores(self, pairs: ArrayLike) -> NDArray[np.float64]:
        """Score any pairs of nodes of the graph.

        Args:
            pairs: Rows of two nodes' positions.

        Returns:
            The log-odds of a link, for each row.
        """
        return _scores(self._fitted, self.seen, _checked_pairs(pairs, self.seen))

    def _repr_html_(self) -> str:
        row = [self.model, f"{self.auc:.3f}", f"{self.train_auc:.3f}"]
        return html_table("Link prediction", ["model", "test AUC", "training AUC"], [row])


@dataclass(frozen=True, eq=False, kw_only=True)
class _Links(Nodes):
    """`positions` [examples, 2] holds the two ends."""

    unit: ClassVar[str] = "link"

    hidden: int
    common_neighbours: bool
    redrawn: NDArray[np.bool_]  # the examples for which each step draws a new pair
    known: Ints  # the pairs that it never draws
    nodes: int

    def ties(self, graphs: Graphs, test: str, rounds: int, readout: str) -> None:
        """Ties depend on the decoder too, so `_scores` finds them."""

    def _head(self, width: int, outputs: int) -> PairScorer:
        return PairScorer(width, self.hidden, outputs, common_neighbours=self.common_neighbours)

    def _nodes(self, examples: Ints, random: np.random.Generator | None) -> Ints:
        ends, places = super()._nodes(examples, random), np.flatnonzero(self.redrawn[examples])
        if random and len(places):
            ends[places] = _other_pairs(self.known, len(places), self.nodes, random)
        return ends


def predict_links(
    graph: GraphsLike,
    model: str | Factory = "gin-0",
    *,
    decoder: str = "endpoints",
    links: ArrayLike | None = None,
    non_links: ArrayLike | None = None,
    test_share: float = 0.2,
    node_attr: str | None = None,
    features: str | None = None,
    hidden: int = 32,
    rounds: int = 2,
    epochs: int = 100,
    learning_rate: float = 0.01,
    seed: int = 0,
) -> LinkPrediction:
    """Train a model to score pairs of nodes of one undirected graph, and test it.

    Args:
        graph: The graph. Held-out pairs leave it before any feature or message is computed.
        model: A network's name, `file.py:factory` or a factory.
        decoder: `endpoints` reads the two ends' vectors. `common-neighbours` also reads those of
            their common neighbours, and so can tell apart links whose ends look alike.
        links: Rows of two nodes' positions; by default the graph's edges. Loops are left out.
        non_links: Likewise; by default as many pairs that are no edges, drawn afresh each epoch.
        test_share: The share of the links, and of the non-links, that is held out.
        node_attr, features: The attribute that labels nodes, and the kind of input.
        hidden, rounds: The width of a layer, and the rounds of message passing.
        epochs, learning_rate: An epoch is one step of Adam on all the training pairs.
        seed: Decides the split, the non-links and the weights.

    Returns:
        The ROC-AUC after the last epoch, and a way to score other pairs.

    >>> import networkx as nx
    >>> ring = nx.cycle_graph(6)
    >>> near, far = ([(v, (v + step) % 6) for v in range(3)] for step in (2, 3))
    >>> result = predict_links(ring, links=near, non_links=far, epochs=5)
    >>> result.auc, len(set(result.scores(near + far)))
    (0.5, 1)
    >>> predict_links(ring, decoder="common-neighbours", links=near, non_links=far).auc
    1.0
    """
    require_choice("decoder", decoder, DECODERS)
    whole_number("epochs", epochs, 0, 1_000_000)
    seed = whole_number("seed", seed, 0, MAX_SEED)
    grid_axes({"hidden": [hidden], "rounds": [rounds], "learning_rate": [learning_rate]})
    learner = network_learner(model)
    graphs = as_graphs(graph, node_attr=node_attr)
    if len(graphs) != 1 or graphs.directed:
        got = "a directed one" if len(graphs) == 1 else f"{len(graphs):,}"
        raise InputError(f"link prediction takes one undirected graph; got {got}")
    rng = np.random.default_rng(seed)
    pairs, linked = _examples(graphs, links, non_links, rng)
    test = held_out(linked.astype(np.int64), test_share, rng)
    # A non-link may be an edge too, as in a signed graph. Left in, it would give its class away.
    seen = without_edges(graphs, pairs[test])
    examples = _Links(
        pairs,
        torch.float64,
        hidden=hidden,
        common_neighbours=decoder != "endpoints",
        redrawn=~linked & (non_links is None),
        # Training may not know the hidden links, not even as pairs to stay clear of.
        known=_distinct(seen.edge_index.T, pairs[~test & linked]),
        nodes=seen.num_nodes,
    )
    encoding = encoding_for(seen, features or defaults_for(seen)["features"], [learner])
    workspace = Workspace(seen, encoding, examples, Accuracy(), linked.astype(np.int64), seed)
    split = Split(np.flatnonzero(~test), np.flatnonzero(test))
    settings = Settings(
        hidden=hidden,
        rounds=rounds,
        epochs=epochs,
        learning_rate=learning_rate,
        steps_per_epoch=1,
        batch_size=len(split.training),
        dropout=0.0,
    )
    learner.check((settings,), workspace)
    task = Task(str(learner.model), learner, (settings,), split, repeat=1)
    record = task.run(workspace, None, math.inf)
    fitted = fitted_states(learner, Member(settings, record.weights), workspace)
    scores = _scores(fitted, seen, pairs)
    return LinkPrediction(
        model=task.name,
        auc=float(roc_auc_score(linked[test], scores[test])),
        train_auc=float(roc_auc_score(linked[~test], scores[~test])),
        spread=fitted.spread,
        pairs=pairs,
        linked=linked,
        test=test,
        seen=seen,
        losses=tuple(record.curves["loss"].tolist()),
        _fitted=fitted,
    )


def _scores(fitted: Fitted, graph: Graphs, pairs: Ints) -> NDArray[np.float64]:
    """Once for each class of tied links: an AUC would count even a difference in the last bit."""
    leaders = np.arange(graph.num_nodes) if fitted.leaders is None else fitted.leaders
    links, arcs = torch.from_numpy(pairs), torch.from_numpy(graph.edge_index)
    keys = np.sort(leaders[pairs], axis=1)
    if fitted.head.common_neighbours and len(pairs):
        shared, ids = shared_neighbours(links, arcs, graph.num_nodes), dict[bytes, int]()
        bags = np.split(leaders[shared.indices], shared.indptr[1:-1])
        keys = np.c_[keys, [ids.setdefault(np.sort(bag).tobytes(), len(ids)) for bag in bags]]
    _, firsts, places = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    scores: NDArray[np.float64] = fitted.head(fitted.states, links[firsts], arcs).numpy()
    return (scores[:, 1] - scores[:, 0])[places.ravel()]


def _checked_pairs(pairs: ArrayLike, graph: Graphs) -> Ints:
    """Positions are easily confused with the numbers that a graph gives its own nodes."""
    rows = checked_links(pairs, graph, loops=True)
    position_of = {name: position for position, name in enumerate(names_of(graph))}
    by_name = np.array([position_of.get(v, -1) for v in rows.flat], np.int64).reshape(-1, 2)
    if (by_name >= 0).all() and (by_name != rows).any():
        advice = "networkx's convert_node_labels_to_integers makes the two agree"
        if len(rows) > 2 and are_edges(graph, by_name).all() and not are_edges(graph, rows).all():
            raise InputError(f"the pairs are edges by the nodes' names, not positions; {advice}")
        note(f"pairs are read as the nodes' positions, not as their names; {advice}")
    return rows


def _distinct(*pairs: Ints) -> Ints:
    """Each pair of two different nodes once, whichever end came first."""
    ends = np.sort(np.concatenate(pairs), axis=1)
    ends = ends[ends[:, 0] != ends[:, 1]]
    return np.asarray(ends[np.unique(pair_keys(ends), return_index=True)[1]])


def _examples(
    graph: Graphs, links: ArrayLike | None, non_links: ArrayLike | None, rng: np.random.Generator
) -> tuple[Ints, NDArray[np.bool_]]:
    """No pair comes twice, to be both trained and tested on. No loop comes: it is too easy."""
    edges = graph.edge_index.T
    yes = _distinct(edges if links is None else _checked_pairs(links, graph))
    if non_links is None:
        no = _other_pairs(_distinct(edges, yes), len(yes), graph.num_nodes, rng)
    else:
        no = _distinct(_checked_pairs(non_links, graph))
    if both := yes[np.isin(pair_keys(yes), pair_keys(no))].tolist():
        raise InputError(f"the pair {tuple(both[0])} is both a link and a non-link")
    if min(len(yes), len(no)) < 2:
        raise InputError(
            f"link prediction needs two links and two non-links; there are {len(yes)} and {len(no)}"
        )
    return np.concatenate([yes, no]), np.repeat([True, False], [len(yes), len(no)])


def _other_pairs(taken: Ints, count: int, nodes: int, rng: np.random.Generator) -> Ints:
    """Up to `count` pairs of two different nodes, drawn evenly from those not `taken`."""
    row_starts = offsets(np.arange(nodes - 1, -1, -1))
    total = int(row_starts[-1])
    # However many of these are taken, `count` remain if the graph has that many to give.
    drawn = rng.choice(total, min(total, count + len(taken)), replace=False)
    low = np.searchsorted(row_starts, drawn, side="right") - 1
    pairs: Ints = np.stack([low, low + 1 + drawn - row_starts[low]], axis=1)
    return pairs[~np.isin(pair_keys(pairs), pair_keys(taken))][:count]
