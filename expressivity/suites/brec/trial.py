"""The protocol on one pair: a fresh model learns to push its outputs on the two graphs apart."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from expressivity.probing.examples import Examples
from expressivity.probing.isolation import isolated
from expressivity.suites.brec.report import Settings
from expressivity.suites.brec.statistic import Outcome, is_noiseless, t_square
from gnn.data.alphabet import Alphabet
from gnn.data.batch import GraphBatch
from gnn.engines.statistics import measuring
from gnn.learners.isolation import one_thread
from gnn.models.calling import refuse_caches
from gnn.models.factories import blaming
from gnn.models.user_model import UserModel
from gnn.training.folders.manifest import checksum
from wl.graphs import Graphs
from wl.inputs import EncodedGraphs

RELABELLINGS = 32
OUTPUTS = 16
_WEIGHT_DECAY = 1e-4
_ENOUGH_LOSS = 0.2


@dataclass(frozen=True)
class Trial:
    model: str | UserModel
    alphabet: Alphabet
    settings: Settings
    device: torch.device
    moving_averages: bool  # whether BatchNorm evaluates with them, or with measured statistics

    def __call__(self, pair: Graphs, key: str) -> Outcome:
        """Its random draws follow the pair's checksum `key`, not its place in a suite."""
        rng = np.random.default_rng([self.settings.seed, int(key, 16)])
        with self._seeded(int(rng.integers(2**63))):
            both = self._relabelled(pair, [0, 1], rng)
            one = self._relabelled(pair, [int(rng.integers(2))] * 2, rng)
            network = self._fresh_network(both[0])
            epochs = self._train(network, both)
            if not self.moving_averages:  # their lag can overflow a network that multiplies
                with torch.no_grad(), measuring(network):
                    network(both[0].clone())
            network.eval()
            differences, control = _differences(network, both), _differences(network, one)
        return Outcome(
            statistic=t_square(differences),
            control=t_square(control),
            noiseless=is_noiseless(differences),
            epochs=epochs,
        )

    def identity(self) -> dict[str, Any]:
        """What a stored outcome depends on, but for the pair and for rounding."""
        run = asdict(self.settings) | {"moving_averages": self.moving_averages}
        tables = self.alphabet.node_table, self.alphabet.edge_table
        if any(table is not None for table in tables):
            run["example"] = checksum(*(None if x is None else x.numpy() for x in tables))
        if isinstance(self.model, str):
            return {"model": self.model, "model's code": None, **run}
        code = [self.model.source_checksum, self.model.code_checksum([self.alphabet])]
        name = self.model.name if self.model.built_in else "your own"
        return {"model": name, "model's code": code, **run}

    @contextmanager
    def _seeded(self, seed: int) -> Iterator[None]:
        gpus = [self.device] if self.device.type == "cuda" else []
        with isolated(seed), one_thread(), torch.random.fork_rng(gpus), torch.enable_grad():
            torch.set_default_dtype(torch.float32)
            for gpu in gpus:
                torch.cuda.default_generators[gpu.index].manual_seed(seed)
            yield

    def _relabelled(
        self, pair: Graphs, sides: list[int], rng: np.random.Generator
    ) -> list[GraphBatch]:
        """Batches in which copies of the two `sides` alternate, each in an order of its own."""
        copies, places = Examples(pair[np.tile(sides, RELABELLINGS)]).shuffled(rng)
        settings, size = self.settings, self.settings.batch_size
        encoded = EncodedGraphs.one_hot(copies.graphs, settings.in_features, settings.edge_features)
        return [
            GraphBatch.of(encoded, places[start : start + size], torch.float32, self.device)
            for start in range(0, len(places), size)
        ]

    def _fresh_network(self, sample: GraphBatch) -> nn.Module:
        """A user's model that has another number of outputs gets a linear map to 16."""
        model = UserModel.of(self.model) if isinstance(self.model, str) else self.model
        body = model.body([self.alphabet], num_classes=OUTPUTS, rounds=self.settings.rounds)
        refuse_caches(body)
        body.to(self.device, torch.float32)
        with torch.no_grad():  # this also gives lazy layers their weights
            width = body.eval()(sample.clone()).shape[1]
        if width == OUTPUTS:
            return body
        return nn.Sequential(body, nn.Linear(width, OUTPUTS).to(self.device))

    def _train(self, network: nn.Module, batches: list[GraphBatch]) -> int:
        """Returns the epochs that it took."""
        weights = [weight for weight in network.parameters() if weight.requires_grad]
        if not weights:
            return 0
        adam = torch.optim.Adam(weights, self.settings.learning_rate, weight_decay=_WEIGHT_DECAY)
        plateau = torch.optim.lr_scheduler.ReduceLROnPlateau(adam)
        network.train()
        for epoch in range(1, self.settings.epochs + 1):
            total = 0.0
            for batch in batches:
                rows = network(batch.clone())
                first, second = rows[0::2], rows[1::2]
                loss = nn.functional.cosine_embedding_loss(first, second, -rows.new_ones(1))
                adam.zero_grad()
                with blaming("the model's backward pass"):
                    loss.backward()
                adam.step()
                total += len(first) * loss.item()
            if total / RELABELLINGS < _ENOUGH_LOSS:
                return epoch
            plateau.step(total / RELABELLINGS)
        return self.settings.epochs


@torch.no_grad()
def _differences(network: nn.Module, batches: list[GraphBatch]) -> NDArray[np.float64]:
    """[32, 16]."""
    rows = torch.cat([network(batch.clone()) for batch in batches])
    return (rows[0::2] - rows[1::2]).cpu().double().numpy()
