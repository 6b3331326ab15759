"""The per-node engine for a network that prepares each graph once."""

from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor

from gnn.engines.autograd import NodeEngine
from gnn.models.prepared import PreparedNetwork
from gnn.objectives.objective import Objective
from wl.inputs import EncodedGraphs, Ints

_GRAPHS_AT_ONCE = 64

# Every fold, and every stretch of it, has a new engine. They share the latest rows.
_latest: WeakKeyDictionary[EncodedGraphs, tuple[object, Tensor]] = WeakKeyDictionary()


class PreparedEngine(NodeEngine):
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
        if encoded not in _latest or _latest[encoded][0] != key:
            count = len(encoded.graphs)
            parts = np.split(np.arange(count), range(_GRAPHS_AT_ONCE, count, _GRAPHS_AT_ONCE))
            _latest[encoded] = key, torch.cat([module.prepare(self._collated(p)) for p in parts])
        self.prepared = _latest[encoded][1]

    def _scores(self, graphs: Ints, kept: Tensor | None) -> Tensor:
        rows = self.prepared.index_select(0, self._whole(graphs))
        return self.module.scores(rows, lambda: self._collated(graphs))
