"""What a user's model gives on a few fixed graphs, which shows an edit to any file that it uses."""

from dataclasses import replace

import numpy as np

from gnn.learners.examples import Nodes, WholeGraphs
from gnn.learners.isolation import isolated
from gnn.learners.learner import Learner, Member
from gnn.learners.network import UserLearner
from gnn.learners.record import Arrays, flattened, within
from gnn.learners.weights import SCALING, as_arrays
from gnn.learners.workspace import Workspace
from gnn.objectives.objective import Reals
from gnn.training.folders.folder import START, RunFolder, holds_work
from gnn.training.search import Search
from wl.conversion import as_graphs
from wl.errors import InputError
from wl.features import Encoding
from wl.inputs import EncodedGraphs, Inputs, Ints

_SIZES = (11, 18, 29, 47)
_TOLERANCE = 1e-4  # of the outputs' range; other processors round differently


def recorded(learner: Learner, member: Member, workspace: Workspace) -> Arrays:
    """Empty for a built-in model, and for one that fails on the graphs or never repeats itself."""
    if not isinstance(learner, UserLearner):
        return {}
    directed = workspace.graphs.directed
    try:
        first, second = (_behaviour(learner, member, workspace, True, directed) for _ in range(2))
    except InputError:
        return {}
    return {name: first[name] for name in first if _agree(first[name], second[name])}


def require_unchanged(
    stored: Arrays, learner: Learner, member: Member, workspace: Workspace, remedy: str
) -> None:
    asked = "loss" in stored, "directed" in stored
    now = _behaviour(learner, member, workspace, *asked) if stored else {}
    if not all(_agree(stored[name], now[name]) for name in stored):
        raise InputError(
            f"{learner.model} no longer computes what it did in this run, so a file that it uses "
            f"was changed; {remedy}"
        )


def require_same_start(folder: RunFolder, search: Search, workspace: Workspace) -> None:
    """Note how a user's model behaves as its run begins, and refuse to go on with another."""
    learner, name, settings = search.learner, f"{search.folder}/{START}", search.grid[0]
    if not isinstance(learner, UserLearner):
        return
    if holds_work(folder.path, search.folder) and (stored := folder.sound_arrays(name)):
        member = Member(settings, within("weights", stored))
        remedy = "restore it to resume, or choose another folder"
        require_unchanged(within("behaviour", stored), learner, member, workspace, remedy)
        return
    weights = as_arrays(learner.network(settings, workspace.sample()).state_dict())
    behaviour = recorded(learner, Member(settings, weights), workspace)
    folder.write_arrays(name, flattened({"weights": weights, "behaviour": behaviour}, {}))


def _behaviour(
    learner: Learner, member: Member, like: Workspace, trains: bool, directed: bool
) -> Arrays:
    """The scores, and the loss of a training step, in which dropout shows."""
    examples = WholeGraphs() if like.examples.unit == "graph" else Nodes()
    encoded = _probes(like.encoding, directed)
    workspace = replace(like, graphs=encoded.graphs, examples=examples, device="cpu")
    workspace.encoded, everything = encoded, np.arange(workspace.units)
    standardised = {name: array for name, array in member.weights.items() if name not in SCALING}
    with isolated():
        network = learner.restore(Member(member.settings, standardised), workspace)
        engine = workspace.make_engine(network, "torch")
        found = {"directed" if directed else "scores": engine.scores(everything)}
        if trains and len(like.codes):
            codes = np.zeros((1, len(everything), *like.codes.shape[1:]), like.codes.dtype)
            found["loss"] = np.array(engine.train_epoch(everything[None], codes, 0.0, 0))
    return found


def _probes(encoding: Encoding, directed: bool) -> EncodedGraphs:
    """Connected, irregular graphs with a hub. Stored runs depend on this very arithmetic."""
    matrices = []
    for size in _SIZES:
        source, _ = ends = np.indices((size, size))
        low, high = np.sort(ends, axis=0)
        joined = (high == low + 1) | ((low * low + 3 * high * low + high) % 11 == 0)
        joined = (joined | ((low == 0) & (high % 3 > 0))) & (low < high)
        one_way = directed & (source == high) & (high % 4 > 0)
        matrices.append((joined & ~one_way).astype(int))
    graphs = as_graphs(matrices)
    nodes = _inputs(encoding, np.arange(graphs.num_nodes))
    arcs = _inputs(encoding.edges, graphs.edge_index.sum(axis=0)) if encoding.edges else None
    return EncodedGraphs(graphs, nodes, arcs)


def _inputs(encoding: Encoding, numbers: Ints) -> Inputs:
    width = len(encoding.vocabulary)
    if encoding.kind == "attributes":
        return Inputs(width, 2 * np.sin(np.outer(numbers + 1, np.arange(1, width + 1))))
    return Inputs(width, ((numbers + numbers // 3) % width).astype(np.int32))


def _agree(stored: Reals, now: Reals) -> bool:
    finite = stored[np.isfinite(stored)]
    scale = np.ptp(finite) if len(finite) else 0.0
    return stored.shape == now.shape and np.allclose(
        now, stored, rtol=1e-5, atol=_TOLERANCE * scale, equal_nan=True
    )
