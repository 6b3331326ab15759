"""One build of a model as we call it: on one-hot labels, and with its transform at rest."""

import copy
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_map

from expressivity.probing.domain import Domain
from expressivity.probing.isolation import default_dtype, seeded, uncompiled
from expressivity.probing.loading.copying import tensors_of
from expressivity.probing.precision import Precision
from gnn.data.alphabet import Alphabet
from gnn.data.batch import GraphBatch
from gnn.models.calling import GraphOutput
from gnn.models.transforms import Collator, Transform, contents
from wl.errors import InputError

_MOST_REMEMBERED = 3 * 10**7  # numbers


class SeededCollator(Collator):
    """Its transform draws the same random numbers on each call, so every batch is remembered."""

    def __init__(self, transform: Transform | None, seed: int, precision: Precision) -> None:
        super().__init__(transform)
        self.seed, self.precision = seed, precision
        self._calls: dict[tuple[Any, ...], Any] = {}
        self._room_for_calls = _MOST_REMEMBERED

    def __call__(self, batch: GraphBatch) -> Any:
        if not self.uses_pyg:
            return super().__call__(batch)
        return self._remembered(super().__call__, batch).clone()

    def collated(self, make: Callable[[GraphBatch], Any], batch: GraphBatch) -> Any:
        """What the user's own collation makes of a batch, as a copy that a model may change."""
        if (key := contents(batch)) not in self._calls:
            made = make(batch)
            if self._room_for_calls < 0:
                return made
            self._calls[key] = made
            self._room_for_calls -= sum(each.numel() for each in tensors_of(made))
        return tree_map(
            lambda x: x.clone() if hasattr(x, "clone") else copy.deepcopy(x), self._calls[key]
        )

    def _transformed(self, graph: GraphBatch) -> Any:
        with seeded(self.seed), self.precision.widened():
            return super()._transformed(graph)


class Harness(nn.Module):
    def __init__(
        self, network: GraphOutput, alphabet: Alphabet, domain: Domain, collator: SeededCollator
    ) -> None:
        super().__init__()
        self.network, self.alphabet, self.domain = network, alphabet, domain
        self.precision = network.around_call = collator.precision
        # A trained model has one more caller further in, which holds its transform.
        *outer, inner = (each for each in network.modules() if isinstance(each, GraphOutput))
        if inner.collator.transform is not None:
            collator.transform = inner.collator.transform
        self.collator = inner.collator = collator
        inner.remembering = collator.collated
        self._inner = (inner,)
        for each in outer:
            each.collator = SeededCollator(None, collator.seed, self.precision)
        self.eval()

    @property
    def caller(self) -> GraphOutput:
        """What calls the user's own module."""
        return self._inner[0]

    def forward(self, batch: GraphBatch, at: Tensor | None = None) -> Tensor:
        dtype = self.precision.dtype
        if dtype != torch.float64:
            edge_attr = None if batch.edge_attr is None else batch.edge_attr.to(dtype)
            batch = replace(batch, x=batch.x.to(dtype), edge_attr=edge_attr)
        with default_dtype(torch.promote_types(dtype, torch.float32)), uncompiled():
            output = self.domain.rows(self.network, self.alphabet.spell(batch), at)
        self.precision.rounded_outside |= output.dtype == torch.float32
        if output.is_complex():
            output = torch.cat([output.real, output.imag], dim=1)
        return output.to(torch.float64, copy=True)

    def transformed(self, graph: GraphBatch) -> Any:
        """The `Data` that the transform makes of one graph."""
        return self.collator.one(self.caller.spelt(self.alphabet.spell(graph)))

    def tensors(self) -> dict[str, Tensor]:
        """Its parameters and buffers, but for those of lazy layers that have not run."""
        named = (*self.named_parameters(), *self.named_buffers())
        return {name: each for name, each in named if not nn.parameter.is_lazy(each)}

    def values(self) -> dict[str, Tensor]:
        return {name: each.detach().clone() for name, each in self.tensors().items()}

    def write(self, values: Mapping[str, Tensor]) -> None:
        """In place, as an optimiser does."""
        with torch.no_grad():
            for name, own in self.tensors().items():
                if name in values and values[name].shape == own.shape and not own.is_sparse:
                    own.copy_(values[name])

    def refresh(self, batch: GraphBatch | None = None, at: Tensor | None = None) -> None:
        """Pass through training mode, where a model drops what it kept of its former weights.

        Some do so only when called in that mode, so give those a `batch`. Buffers stay as they are.
        """
        self.train()
        if batch is not None:
            buffers = {name: each.clone() for name, each in self.named_buffers()}
            with suppress(InputError), torch.no_grad():
                self(batch.clone(), at)
            self.write(buffers)
        self.eval()
