"""Count the pairs of a suite that a test or a model tells apart."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

import wl
from expressivity.suites.parts import Part, load_parts
from expressivity.tables import share, text_table
from wl.conversion import GraphsLike
from wl.display import html_table, leaving_out, printable
from wl.errors import InputError
from wl.exact_tests import exact_test
from wl.graphs import Graphs

if TYPE_CHECKING:
    from expressivity.probing.loading.models import Model

Classes = NDArray[np.int64]
# Takes graphs and the groups within which they are paired; returns each group divided.
Splitter = Callable[[Graphs, Classes], Classes]

DRAWS = 4
TIES_SHOWN = 10


@dataclass(frozen=True, kw_only=True)
class PartScore:
    """The score on one file of a suite.

    Attributes:
        name, graphs: The file's name, and how many graphs it holds.
        all_pairs: Whether every two of them are a pair, and not only consecutive ones.
        pairs, distinguished: How many pairs there are, and how many were split.
        first_ties: Up to ten pairs that stay tied, as positions from 0.
    """

    name: str
    graphs: int
    all_pairs: bool
    pairs: int
    distinguished: int
    first_ties: tuple[tuple[int, int], ...]

    def _row(self) -> list[str]:
        paired = "every two" if self.all_pairs else "consecutive"
        counts = f"{self.pairs:,}", f"{self.distinguished:,}", share(self.distinguished, self.pairs)
        return [self.name, f"{self.graphs:,}", paired, *counts]


@dataclass(frozen=True, kw_only=True)
class SuiteScore:
    """The score on a whole suite, and on each of its files.

    Attributes:
        name: The test or the model.
        pairs, distinguished: How many pairs there are, and how many it splits.
        parts: The same for each file.
        left_out: What the files carry, and the score does not rest on.
    """

    name: str = field(compare=False)
    pairs: int
    distinguished: int
    parts: tuple[PartScore, ...]
    left_out: tuple[str, ...] = ()

    def _table(self) -> tuple[str, list[str], list[list[str]]]:
        counts = f"{self.distinguished:,} of {self.pairs:,} pairs{leaving_out(self.left_out)}"
        columns = ["part", "graphs", "paired", "pairs", "distinguished", "share"]
        return f"{self.name} distinguishes {counts}", columns, [x._row() for x in self.parts]

    def __str__(self) -> str:
        caption, columns, rows = self._table()
        return f"{printable(caption)}\n\n{text_table(columns, rows)}"

    def _repr_html_(self) -> str:
        return html_table(*self._table())


def score_suite(
    suite: GraphsLike | str | os.PathLike[str],
    *,
    test: str | None = None,
    model: "Model | None" = None,
    rounds: int | None = None,
    readout: str = "sum",
    all_pairs: bool | None = None,
    draws: int = DRAWS,
    given_weights: bool = False,
    in_features: int | None = None,
    example: Any = None,
    transform: Callable[[Any], Any] | str | None = None,
    collate: Callable[[list[Any]], Any] | str | None = None,
    edge_features: int | None = None,
    seed: int = 0,
    node_attr: str | None = None,
    edge_attr: str | None = None,
    data_dir: str | os.PathLike[str] | None = None,
    load: Callable[[Path], Graphs] | None = None,
    progress: Callable[[float, float], None] = lambda done, total: None,
) -> SuiteScore:
    """Count the pairs of a suite that a test, or an untrained model, tells apart.

    A model splits a pair when some draw of weights puts its two outputs far further apart than
    rounding can.

    Args:
        suite: Graphs, a file, a folder, or BREC, EXP, CSL, graph8c, strongly-regular or sr25.
        test, readout: The test to score and its readout, as in `wl.compare`.
        model: The model to score in place of a test: anything that `audit` takes.
        rounds: The depth of the test or of a built-in model; by default until stable, or 4.
        all_pairs: Pair every two graphs of a file, and not graphs 0 and 1, 2 and 3, and so on.
            That is the default for CSL, graph8c and the strongly regular families.
        draws, seed: How many sets of random weights to try, and what decides them.
        given_weights, in_features, example, transform, collate, edge_features: As in `audit`.
        node_attr, edge_attr: The attributes that label nodes and edges.
        data_dir: The folder in which a name is looked for first.
        load: A function that reads a file in place of `wl.read`.
        progress: Called as `progress(done, total)`, in files.

    Returns:
        The score, which prints as the command does.

    >>> [score_suite("CSL", test=test).distinguished for test in ("1-wl", "2-fwl")]
    [0, 45]
    """
    if (test is None) == (model is None):
        raise InputError("give a test (--test) or a model (--model) to score, and not both")
    if test is not None:
        wl.classes([], test, rounds, readout)  # refuses bad options before any download
        if any(option is not None for option in (example, transform, collate, edge_features)):
            raise InputError(
                "an example, a transform, a collation and edge features are for a model, not a test"
            )
    elif readout != "sum":
        raise InputError("a readout is for a test; a model has its own")
    if draws < 1 or seed < 0:
        raise InputError(f"draws must be 1 or more and the seed 0 or more; got {draws} and {seed}")
    if isinstance(suite, str | os.PathLike):
        load = load or partial(wl.read, node_attr=node_attr, edge_attr=edge_attr)
        parts = load_parts(suite, all_pairs, data_dir, load)
    else:
        graphs = wl.as_graphs(suite, node_attr=node_attr, edge_attr=edge_attr)
        parts = [Part(graphs.name or "the suite", graphs, bool(all_pairs))]

    if model is None:
        assert test is not None
        for part in parts:
            exact_test(test).require_fit(part.graphs)
        scorer: AbstractContextManager[Splitter] = nullcontext(
            lambda graphs, groups: groups * len(graphs) + wl.classes(graphs, test, rounds, readout)
        )
    else:
        from expressivity.suites.models import labels_needed, model_splitter  # imports torch

        scorer = model_splitter(
            model,
            *labels_needed([part.graphs for part in parts]),
            example=example,
            transform=transform,
            collate=collate,
            edge_features=edge_features,
            rounds=rounds,
            draws=draws,
            given_weights=given_weights,
            in_features=in_features,
            seed=seed,
        )
    scores: list[PartScore] = []
    with scorer as split:
        for part in parts:
            progress(len(scores), len(parts))
            scores.append(_score(part, split(part.graphs, part.groups)))
    return SuiteScore(
        name=test or model_name(model),
        pairs=sum(score.pairs for score in scores),
        distinguished=sum(score.distinguished for score in scores),
        parts=tuple(scores),
        left_out=tuple(dict.fromkeys(name for part in parts for name in part.graphs.left_out)),
    )


def model_name(model: object) -> str:
    if isinstance(model, str | os.PathLike):
        return str(model)
    return getattr(model, "__name__", type(model).__name__)


def _score(part: Part, classes: Classes) -> PartScore:
    _, first, of_graph = np.unique(classes, return_index=True, return_inverse=True)
    later = np.flatnonzero(first[of_graph] != np.arange(len(classes)))[:TIES_SHOWN]
    pairs = _pairs_within(part.groups)
    return PartScore(
        name=part.name,
        graphs=len(part.graphs),
        all_pairs=part.all_pairs,
        pairs=pairs,
        distinguished=pairs - _pairs_within(of_graph),
        first_ties=tuple(zip(first[of_graph[later]].tolist(), later.tolist(), strict=True)),
    )


def _pairs_within(groups: Classes) -> int:
    sizes = np.bincount(groups)
    return int((sizes * (sizes - 1) // 2).sum())
