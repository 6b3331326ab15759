"""The engines that train through torch, on any device."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from weakref import WeakKeyDictionary

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.sparse import csr_array
from torch import Tensor, nn

from gnn.data.batch import GraphBatch
from gnn.engines.colours import colour_tables
from gnn.engines.statistics import measuring
from gnn.models import GraphNetwork
from gnn.models.prepared import PreparedNetwork
from gnn.models.wiring import Membership, Rows, Wiring
from gnn.objectives.objective import Codes, Objective, Reals
from wl.arrays import runs
from wl.errors import InputError
from wl.inputs import EncodedGraphs, Ints

_GRAPHS_PER_EVALUATION, _GRAPHS_PER_PREPARATION = 128, 64

# Every fold, and every stretch of it, has a new engine. They share the latest prepared rows.
_prepared: WeakKeyDictionary[EncodedGraphs, tuple[object, Tensor]] = WeakKeyDictionary()


class NodeEngine:
    """Trains a module in place with Adam, on a row for every node. It takes any module."""

    name = "per-node"

    def __init__(
        self, module: nn.Module, encoded: EncodedGraphs, objective: Objective, device: torch.device
    ) -> None:
        self.dtype = next(module.parameters()).dtype
        if device.type == "mps" and self.dtype == torch.float64:
            raise InputError("the device 'mps' has no float64; use a float32 model, or the CPU")
        self.module = module.to(device)
        self.encoded = encoded
        self.objective = objective
        self.device = device
        self.optimiser = torch.optim.Adam(module.parameters())

    def train_epoch(self, batches: Ints, codes: Codes, rate: float, seed: int) -> float:
        """Take a step for each row of graph numbers in `batches`; return the mean loss.

        `codes` are their encoded targets. `seed` alone decides the dropout, so that a resumed run
        needs no random state.
        """
        self.module.train()
        self.optimiser.param_groups[0]["lr"] = rate
        factors: list[Tensor | None] = [None] * len(batches)
        if isinstance(self.module, GraphNetwork):
            factors = list(self._reals(dropout_factors(self.module, batches, seed)))
        losses = []
        with _seeded(seed, self.device):  # for any randomness inside a user's model
            for graphs, wanted, kept in zip(batches, codes, factors, strict=True):
                tensor = self._reals if wanted.dtype.kind == "f" else self._whole
                loss = self.objective.loss(self._scores(graphs, kept), tensor(wanted))
                self.optimiser.zero_grad()
                loss.backward()
                self.optimiser.step()
                losses.append(loss.detach())
        return float(torch.stack(losses).cpu().double().mean())  # some devices have no float64

    @torch.no_grad()
    def scores(self, graphs: Ints) -> Reals:
        """[len(graphs), outputs], in evaluation mode."""
        self.module.eval()
        parts = [self._scores(part, None) for part in _in_parts(graphs, _GRAPHS_PER_EVALUATION)]
        return torch.cat(parts).cpu().double().numpy()

    @torch.no_grad()
    def measure_statistics(self, graphs: Ints) -> None:
        """Give each BatchNorm the statistics of these graphs, taken as one batch."""
        with measuring(self.module):
            self._scores(graphs, None)

    def optimiser_state(self) -> dict[str, Tensor]:
        """With the module's `state_dict`, all that a checkpoint needs."""
        return {
            f"{parameter}.{key}": value.detach().cpu().clone()
            for parameter, entries in self.optimiser.state_dict()["state"].items()
            for key, value in entries.items()
        }

    def load_optimiser_state(self, state: dict[str, Tensor]) -> None:
        nested: dict[int, dict[str, Tensor]] = {}
        for name, value in state.items():
            parameter, key = name.split(".")
            nested.setdefault(int(parameter), {})[key] = value.clone()
        self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": nested})

    def _scores(self, graphs: Ints, kept: Tensor | None) -> Tensor:
        if not isinstance(self.module, GraphNetwork):
            scores: Tensor = self.module(**vars(self._collated(graphs)))
            return scores
        by_layer = self.module._layer_scores(self._batch(self.module, graphs))
        return (by_layer if kept is None else by_layer * kept).sum(dim=0)

    def _batch(self, model: GraphNetwork, graphs: Ints) -> Rows:
        return Rows.of_nodes(self._collated(graphs), model.rounds)

    def _collated(self, graphs: Ints) -> GraphBatch:
        return GraphBatch.of(self.encoded, graphs, self.dtype, self.device)

    def _reals(self, values: NDArray[np.generic]) -> Tensor:
        return torch.tensor(values, dtype=self.dtype, device=self.device)

    def _whole(self, values: NDArray[np.generic]) -> Tensor:
        return torch.tensor(values, dtype=torch.int64, device=self.device)


class ColourEngine(NodeEngine):
    """A row for every distinct colour in the batch, which Lemma 2 makes equivalent."""

    name = "per-colour"

    def _batch(self, model: GraphNetwork, graphs: Ints) -> Rows:
        tables = colour_tables(self.encoded, model)
        present, memberships, wirings = [], [], []
        for depth, histograms in enumerate(tables.histograms):
            places, members, counts = _entries(histograms, graphs)
            colours, rows = np.unique(members, return_inverse=True)
            present.append(colours)
            pairs = self._whole(np.stack([rows, places]))
            memberships.append(Membership(pairs, self._reals(counts)))
            if depth == 0:
                continue
            centres, heard, senders, labels = tables.rounds[depth - 1]
            listeners, messages, times = _entries(heard, colours)
            before, edge_attr = present[depth - 1], None
            if model.edge_features and self.encoded.arcs:
                edge_attr = self._reals(self.encoded.arcs.rows(tables.input_arcs[labels[messages]]))
            wirings.append(
                Wiring(
                    self._whole(np.stack([before.searchsorted(senders[messages]), listeners])),
                    self._reals(times),
                    self._whole(before.searchsorted(centres[colours])),
                    self._reals(np.bincount(rows, counts)),
                    edge_attr,
                )
            )
        x = self._reals(self.encoded.nodes.rows(tables.input_nodes[present[0]]))
        return Rows(x, wirings, memberships, len(graphs))


class PreparedEngine(NodeEngine):
    """For a network that prepares each graph once."""

    module: PreparedNetwork

    def __init__(
        self,
        module: PreparedNetwork,
        encoded: EncodedGraphs,
        objective: Objective,
        device: torch.device,
    ) -> None:
        super().__init__(module, encoded, objective, device)
        # These networks are small, so a loop over their parameters would be much of a step.
        self.optimiser = torch.optim.Adam(module.parameters(), fused=True)
        key = type(module), module.settings, self.dtype, device
        if encoded not in _prepared or _prepared[encoded][0] != key:
            parts = _in_parts(np.arange(len(encoded.graphs)), _GRAPHS_PER_PREPARATION)
            _prepared[encoded] = key, torch.cat([module.prepare(self._collated(p)) for p in parts])
        self.prepared = _prepared[encoded][1]

    def _scores(self, graphs: Ints, kept: Tensor | None) -> Tensor:
        rows = self.prepared.index_select(0, self._whole(graphs))
        return self.module.scores(rows, lambda: self._collated(graphs))


class WholeGraphEngine(NodeEngine):
    """For nodes and links: every step calls `module(batch, nodes)` on the whole graph.

    `nodes_of` finds the examples' nodes, at random only in training.
    """

    def __init__(
        self,
        module: nn.Module,
        encoded: EncodedGraphs,
        objective: Objective,
        device: torch.device,
        nodes_of: Callable[[Ints, np.random.Generator | None], Ints],
    ) -> None:
        super().__init__(module, encoded, objective, device)
        self.nodes_of = nodes_of
        self.everything = GraphBatch.of(encoded, None, self.dtype, device)

    def train_epoch(self, batches: Ints, codes: Codes, rate: float, seed: int) -> float:
        self.random = np.random.default_rng(seed)
        return super().train_epoch(batches, codes, rate, seed)

    @torch.no_grad()
    def scores(self, examples: Ints) -> Reals:
        self.module.eval()
        return self._scores(examples, None).cpu().double().numpy()

    def _scores(self, examples: Ints, kept: Tensor | None) -> Tensor:
        nodes = self.nodes_of(examples, self.random if self.module.training else None)
        scores: Tensor = self.module(self.everything, self._whole(nodes))
        return scores


def dropout_factors(model: GraphNetwork, batches: Ints, seed: int) -> Reals:
    """[steps, rounds + 1, graphs, classes]: 0 for a dropped score, 1 / (1 - p) for a kept one.

    Every engine draws its dropout here, so that they can be compared step by step.
    """
    steps, graphs = batches.shape
    shape = (steps, model.rounds + 1, graphs, model.num_classes)
    kept = np.random.default_rng(seed).random(shape) >= model.dropout
    return kept.astype(np.float64) / (1 - model.dropout)


def _in_parts(graphs: Ints, size: int) -> list[Ints]:
    return np.split(graphs, range(size, len(graphs), size))


@contextmanager
def _seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Seed the CPU and `device` for a while. `torch.manual_seed` would reach every GPU for good."""
    others = [] if device.type == "cpu" else [device]
    with torch.random.fork_rng(others, device_type=device.type):
        torch.default_generator.manual_seed(seed)
        for other in others:
            state = torch.Generator(other).manual_seed(seed).get_state()
            torch.get_device_module(other).set_rng_state(state, other)
        yield


def _entries(matrix: csr_array, rows: Ints) -> tuple[Ints, Ints, Ints]:
    """The rows, columns and values of `matrix[rows]`. SciPy's indexing is slow on so few."""
    starts = matrix.indptr[rows]
    lengths = matrix.indptr[rows + 1] - starts
    entries = runs(starts, lengths)
    return np.arange(len(rows)).repeat(lengths), matrix.indices[entries], matrix.data[entries]
