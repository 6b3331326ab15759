"""Link prediction."""

from dataclasses import dataclass, field

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from sklearn.metrics import roc_auc_score

from gnn.data.splits import Split, held_out
from gnn.learners.examples import Links
from gnn.models.factories import Factory
from gnn.models.heads import shared_neighbours
from gnn.nodes_and_links.fitting import Fitted, Recipe, fit
from gnn.objectives.classes import Accuracy
from wl.arrays import offsets
from wl.conversion import GraphsLike, as_graphs
from wl.display import html_table
from wl.errors import InputError, require_choice
from wl.graphs import Graphs
from wl.inputs import Ints
from wl.links import without_edges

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
        seen: The graph without its held-out links, over which messages passed.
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
        return _scores(self._fitted, self.seen, _checked_pairs(pairs, self.seen.num_nodes))

    def _repr_html_(self) -> str:
        row = [self.model, f"{self.auc:.3f}", f"{self.train_auc:.3f}"]
        return html_table("Link prediction", ["model", "test AUC", "training AUC"], [row])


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
        graph: The graph. Held-out links leave it before any feature or message is computed.
        model: A network's name, `file.py:factory` or a factory.
        decoder: `endpoints` reads the two ends' vectors. `common-neighbours` also reads those of
            their common neighbours, and so can tell apart links whose ends look alike.
        links: Rows of two nodes' positions; by default the graph's edges.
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
    recipe = Recipe(
        model=model,
        features=features,
        hidden=hidden,
        rounds=rounds,
        epochs=epochs,
        learning_rate=learning_rate,
        seed=seed,
    )
    graphs = as_graphs(graph, node_attr=node_attr)
    if len(graphs) != 1 or graphs.directed:
        got = "a directed one" if len(graphs) == 1 else f"{len(graphs):,}"
        raise InputError(f"link prediction takes one undirected graph; got {got}")
    rng = np.random.default_rng(seed)
    pairs, linked = _examples(graphs, links, non_links, rng)
    test = held_out(linked.astype(np.int64), test_share, rng)
    seen = without_edges(graphs, pairs[test & linked])
    nodes, yes = graphs.num_nodes, pairs[~test & linked]
    # Training may not know the hidden links, not even as pairs to stay clear of.
    known = np.union1d(_edge_keys(seen), _keys(yes, nodes))

    def redraw(examples: Ints, ends: Ints, random: np.random.Generator) -> Ints:
        unlinked = np.flatnonzero(~linked[examples])
        drawn = _ends(_other_pairs(known, len(unlinked), nodes, random), nodes)
        ends[unlinked[: len(drawn)]] = drawn
        return ends

    fresh = redraw if non_links is None else None
    examples = Links(
        pairs, torch.float64, hidden=hidden, common_neighbours=decoder != "endpoints", redraw=fresh
    )
    split = Split(np.flatnonzero(~test), np.flatnonzero(test))
    fitted = fit(seen, recipe, examples, Accuracy(), linked.astype(np.int64), split)
    scores = _scores(fitted, seen, pairs)
    return LinkPrediction(
        model=fitted.model,
        auc=float(roc_auc_score(linked[test], scores[test])),
        train_auc=float(roc_auc_score(linked[~test], scores[~test])),
        spread=fitted.spread,
        pairs=pairs,
        linked=linked,
        test=test,
        seen=seen,
        losses=fitted.losses,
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


def _checked_pairs(pairs: ArrayLike, nodes: int) -> Ints:
    try:
        rows = np.asarray(pairs)
    except ValueError:
        raise InputError("pairs must be rows of two nodes' positions; these are ragged") from None
    if not rows.size:
        return np.empty((0, 2), np.int64)
    if rows.ndim != 2 or rows.shape[1] != 2 or rows.dtype.kind not in "iu":
        raise InputError(
            f"pairs must be rows of two nodes' positions; got {rows.dtype} of shape {rows.shape}"
        )
    if len(outside := rows[(rows < 0) | (rows >= nodes)]):
        raise InputError(f"there is no node at position {outside[0]}; the graph has {nodes:,}")
    return rows.astype(np.int64)


def _keys(pairs: Ints, nodes: int) -> Ints:
    """One number for each pair, whichever end comes first."""
    return np.asarray(pairs.min(axis=1) * nodes + pairs.max(axis=1))


def _ends(keys: Ints, nodes: int) -> Ints:
    return np.stack(np.divmod(keys, nodes), axis=1)


def _edge_keys(graph: Graphs) -> Ints:
    arcs = graph.edge_index.T
    return np.unique(_keys(arcs[arcs[:, 0] != arcs[:, 1]], graph.num_nodes))


def _examples(
    graph: Graphs, links: ArrayLike | None, non_links: ArrayLike | None, rng: np.random.Generator
) -> tuple[Ints, NDArray[np.bool_]]:
    """Each pair once, so that none is both trained and tested on."""
    nodes, edges = graph.num_nodes, _edge_keys(graph)
    yes = edges if links is None else np.unique(_keys(_checked_pairs(links, nodes), nodes))
    if non_links is None:
        no = _other_pairs(np.union1d(edges, yes), len(yes), nodes, rng)
    else:
        no = np.unique(_keys(_checked_pairs(non_links, nodes), nodes))
    if len(both := np.intersect1d(yes, no)):
        raise InputError(f"the pair {divmod(int(both[0]), nodes)} is both a link and a non-link")
    if min(len(yes), len(no)) < 2:
        raise InputError(
            f"link prediction needs two links and two non-links; there are {len(yes)} and {len(no)}"
        )
    pairs = _ends(np.concatenate([yes, no]), nodes)
    return pairs, np.arange(len(pairs)) < len(yes)


def _other_pairs(taken: Ints, count: int, nodes: int, rng: np.random.Generator) -> Ints:
    """Up to `count` keys of two different nodes, drawn evenly from those not `taken`."""
    row_starts = offsets(np.arange(nodes - 1, -1, -1))
    total = int(row_starts[-1])
    # However many of these are taken, `count` remain if the graph has that many to give.
    drawn = rng.choice(total, min(total, count + len(taken)), replace=False)
    low = np.searchsorted(row_starts, drawn, side="right") - 1
    keys: Ints = low * nodes + low + 1 + drawn - row_starts[low]
    return keys[~np.isin(keys, taken)][:count]
