"""A model's embeddings of a data set, under its own weights."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from expressivity.probing.batches import NODES_PER_CALL
from expressivity.probing.checks.fidelity import check_fidelity
from expressivity.probing.domain import Domain
from expressivity.probing.examples import Examples, arc_ids, node_ids
from expressivity.probing.isolation import isolated
from expressivity.probing.loading.models import Options
from expressivity.probing.noise import Measurement, measure
from expressivity.probing.subject import Subject
from expressivity.similarity.pairs import Reals
from gnn.data.alphabet import alphabets_of
from gnn.data.batch import GraphBatch
from gnn.models.calling import GraphOutput
from gnn.models.factories import blaming
from gnn.models.heads import HeadedNetwork
from gnn.models.network import GraphNetwork
from gnn.training.folders.predictors import load_predictor
from gnn.training.prediction import Predictor
from wl.errors import InputError
from wl.features import Encoding
from wl.graphs import Graphs
from wl.higher_order.progress import pieces
from wl.inputs import EncodedGraphs, Inputs


class _Embeddings(Domain):
    """A row is what our head would read: a built-in model's readout, or the user's output."""

    def rows(self, network: GraphOutput, batch: GraphBatch, at: Tensor | None) -> Tensor:
        module = network.module
        if isinstance(module, GraphNetwork) and network.collator.transform is None:
            with blaming("embedding the graphs"):
                return module.embed(**vars(batch))
        return super().rows(
            module.body if isinstance(module, HeadedNetwork) else network, batch, at
        )


class Embedder:
    """A built-in name, `file.py:factory` or a run folder, with the audit's options for it."""

    def __init__(self, model: str, **options: Any) -> None:
        self.name, self._options = model, Options(given_weights=True, **options)
        self.run: Predictor | None = None
        if Path(model, "manifest.json").is_file():
            code = {name: options.get(name) for name in ("factory", "transform", "collate")}
            self.run = load_predictor(model, self._options.trained, **code)
            if self.run.unit != "graph":
                raise InputError(f"{model} was trained on {self.run.unit}s, so it embeds no graphs")

    def __call__(self, graphs: Graphs, features: str) -> Measurement:
        """Each graph's row, and the rounding noise. The model is fed as training would feed it."""
        encoding = self.run.encoding if self.run else Encoding.fit(graphs, features, edges=True)
        (nodes, edges), encoded, errors = encoding.widths, encoding.encode(graphs), []
        for alphabet in alphabets_of(encoding):
            options = replace(
                self._options, in_features=nodes, edge_features=edges, alphabet=alphabet
            )
            try:
                # An audit also refuses a model that embeds all graphs alike. Here that is a result.
                with isolated(options.seed):
                    check_fidelity(subject := Subject.of(self.name, _Embeddings(), options))
                    return _measured(subject, encoded)
            except InputError as error:
                errors.append(error)
        raise errors[0]


def _measured(subject: Subject[Domain], encoded: EncodedGraphs) -> Measurement:
    """The examples are shuffled with their labels, so the vectors are looked up by label."""
    arcs = encoded.arcs if subject.widths[1] else None

    def rows(examples: Examples) -> Reals:
        graphs = examples.graphs
        edges = arcs and _looked_up(arcs, arc_ids(graphs))
        given = EncodedGraphs(graphs, _looked_up(encoded.nodes, node_ids(graphs)), edges)
        calls = pieces(np.arange(len(graphs)), graphs.sizes, NODES_PER_CALL)
        with torch.no_grad():
            return torch.cat([subject.network(GraphBatch.of(given, x)) for x in calls]).numpy()

    return measure(rows, Examples(encoded.labelled(edges=arcs is not None)), shuffles=1)


def _looked_up(inputs: Inputs, labels: NDArray[np.int32]) -> Inputs:
    known, first = np.unique(inputs.labels[0], return_index=True)
    return replace(inputs, codes=inputs.codes[first[np.searchsorted(known, labels)]])
