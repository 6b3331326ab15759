"""The compiled step, behind the methods of `NodeEngine`."""

import numpy as np
import torch
from torch import Tensor

from gnn.engines.autograd import dropout_factors
from gnn.engines.compiled import memory
from gnn.engines.compiled.losses import CROSS_ENTROPY, LOSSES
from gnn.engines.compiled.packing import pack
from gnn.engines.compiled.records import Design
from gnn.engines.compiled.step import run_batches
from gnn.models import MODELS, GraphNetwork
from gnn.models.gine import GineNetwork
from gnn.models.perceptron import BatchNorm
from gnn.objectives.objective import Codes, Reals
from wl.errors import InputError
from wl.inputs import EncodedGraphs, Ints

# Evaluation goes about this many rows at a time: graphs share colours, but the cache is finite.
_ROWS_PER_EVALUATION = 4096


class CompiledEngine:
    """Re-points the module's parameters, gradients and statistics at the kernels' buffers.

    The module stays the model: it can be called, saved or loaded into at any time.
    """

    name = "compiled"

    def __init__(self, model: GraphNetwork, encoded: EncodedGraphs, loss: str) -> None:
        edges_fit = model.edge_features in (0, encoded.edge_features)
        if model.in_features != encoded.in_features or not edges_fit:
            raise InputError(f"{model.name} was built for inputs of other widths")
        self.model = model
        dtype = next(model.parameters()).detach().numpy().dtype
        self.packed = pack(encoded, model, dtype)
        self.parameters = memory.empty_parameters(model, dtype)
        self.gradient = memory.empty_parameters(model, dtype)
        self.moments = memory.zeros(dtype, 2, self.parameters.flat.shape[1])
        rounds, stages, width, _ = self.parameters.weights.shape
        self.running = memory.zeros(dtype, rounds, stages, 2, width)
        self.steps = 0
        for tensor, place in (
            *memory.parameter_views(model, self.parameters),
            *memory.statistic_views(model, self.running),
        ):
            tensor.data = place.copy_(tensor.detach())
        for parameter, place in memory.parameter_views(model, self.gradient):
            parameter.grad = place
        self.norms: list[BatchNorm] = memory.parts_of(model, BatchNorm)
        rule = MODELS[model.name].rule
        self.design = Design(
            takes_max=rule == "max-merged",
            sends_messages=isinstance(model, GineNetwork),
            learns_eps=rule == "1-wl",
            keeps_between=rule in ("max-merged", "1-wl"),
            normalised=bool(self.norms),
            mean_readout=model.readout == "mean",
            loss=LOSSES.index(loss),
            outputs=model.num_classes,
            norm_eps=float(self.norms[0].eps) if self.norms else 0.0,
            norm_momentum=float(self.norms[0].momentum) if self.norms else 0.0,
        )
        self._allocate(np.zeros(3, dtype=np.int64))

    def train_epoch(self, batches: Ints, codes: Codes, rate: float, seed: int) -> float:
        self._check_graphs(batches)
        outputs = self.design.outputs
        if self.design.loss == CROSS_ENTROPY:
            if codes.shape != batches.shape or not _within(codes, outputs):
                raise InputError(f"expected a class below {outputs} for every graph")
        elif codes.shape != (*batches.shape, outputs):
            raise InputError(f"expected a row of {outputs} targets for every graph")
        dropout = dropout_factors(self.model, batches, seed)
        loss = self._run(self.design, batches, np.atleast_3d(codes), dropout, rate)
        self.steps += len(batches)
        tracked = int((self.packed.tables.sizes[batches].sum(axis=1) > 1).sum())
        for norm in self.norms:
            norm.num_batches_tracked.add_(tracked)
        return loss / len(batches)

    def scores(self, graphs: Ints) -> Reals:
        self._check_graphs(graphs)
        scores = np.empty((len(graphs), self.model.num_classes))
        group = (self.packed.most_rows[graphs] + 1).cumsum() // _ROWS_PER_EVALUATION
        for part in np.split(np.arange(len(graphs)), np.flatnonzero(np.diff(group)) + 1):
            self._evaluate(graphs[part], self.design)
            scores[part] = self.work.totals[: len(part), : self.model.num_classes]
        return scores

    def measure_statistics(self, graphs: Ints) -> None:
        self._check_graphs(graphs)
        self._evaluate(graphs, self.design._replace(measures=True))

    def optimiser_state(self) -> dict[str, Tensor]:
        return {"steps": torch.tensor(self.steps)} | {
            name: place.clone(memory_format=torch.contiguous_format)
            for name, place in self._moment_views().items()
        }

    def load_optimiser_state(self, state: dict[str, Tensor]) -> None:
        self.steps = int(state["steps"])
        for name, place in self._moment_views().items():
            place.copy_(state[name])

    def _moment_views(self) -> dict[str, Tensor]:
        """Adam's moments without the padding, which depends on the processor."""
        names = {id(parameter): name for name, parameter in self.model.named_parameters()}
        return {
            f"{names[id(parameter)]}.moment{order + 1}": place
            for order in range(2)
            for parameter, place in memory.parameter_views(
                self.model, memory.laid_over(self.moments[order : order + 1], self.parameters)
            )
        }

    def _check_graphs(self, graphs: Ints) -> None:
        if not _within(graphs, len(self.packed.most_rows)):
            raise InputError(f"expected graph numbers below {len(self.packed.most_rows)}")

    def _evaluate(self, graphs: Ints, design: Design) -> None:
        keep_all = np.ones((1, self.model.rounds + 1, len(graphs), self.model.num_classes))
        self._run(design, graphs[None], np.empty((0, 0, 0)), keep_all, 0.0)

    def _run(
        self, design: Design, batches: Ints, targets: Codes, dropout: Reals, rate: float
    ) -> float:
        rows, arcs = self.packed.most_rows[batches], self.packed.most_arcs[batches]
        needed = np.array([batches.shape[1], rows.sum(axis=1).max(), arcs.sum(axis=1).max()])
        if (needed > self.room).any():
            self._allocate(np.maximum(self.room, needed + needed // 4))
        return run_batches(
            design,
            self.packed.tables,
            self.parameters,
            self.gradient,
            self.moments,
            self.rows,
            self.work,
            # Copies, so that read-only or strided input needs no second compilation.
            np.array(batches, dtype=np.int64, order="C"),
            np.array(targets, dtype=np.float64, order="C"),
            dropout,
            float(rate),
            self.steps,
        )

    def _allocate(self, room: Ints) -> None:
        self.room = room
        graphs, rows, arcs = map(int, room)
        self.rows = memory.empty_rows(self.parameters, self.packed.tables, graphs, rows, arcs)
        self.work = memory.empty_work(self.parameters, self.packed.tables, self.rows, self.running)


def _within(values: Ints, limit: int) -> bool:
    return bool(((values >= 0) & (values < limit)).all())
