"""Run the protocol on each pair of a suite."""

import itertools
import os
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import joblib
import numpy as np

import wl
from expressivity.auditing.questions.graphs import GraphQuestion
from expressivity.probing.checks.diagnosis import explaining
from expressivity.probing.isolation import isolated
from expressivity.probing.subject import Subject
from expressivity.suites.brec.folder import FILE, resumed, store_outcomes
from expressivity.suites.brec.report import BrecScore, Count, Settings
from expressivity.suites.brec.statistic import Outcome
from expressivity.suites.brec.trial import RELABELLINGS, Trial
from expressivity.suites.models import labels_needed, options_for, require_room
from expressivity.suites.parts import Part, load_parts
from gnn.engines.choice import usable_device
from gnn.learners.settings import grid_axes, whole_number
from gnn.models import MODELS
from gnn.models.factories import Factory, is_user_model
from gnn.models.transforms import Transform
from gnn.models.user_model import UserModel
from gnn.training.folders.folder import locked
from gnn.training.folders.manifest import checksum
from gnn.training.pool import Pool
from wl.conversion import GraphsLike
from wl.errors import InputError, require_choice
from wl.graphs import Graphs, altered

MAX_PAIRS = 5_000


def score_brec(
    suite: GraphsLike | str | os.PathLike[str],
    model: str | Factory,
    *,
    rounds: int | None = None,
    epochs: int = 20,
    batch_size: int = 16,
    learning_rate: float = 1e-4,
    in_features: int | None = None,
    example: Any = None,
    transform: Transform | str | None = None,
    collate: Callable[[list[Any]], Any] | str | None = None,
    edge_features: int | None = None,
    all_pairs: bool | None = None,
    seed: int = 0,
    device: str = "cpu",
    jobs: int = 1,
    out: str | os.PathLike[str] | None = None,
    data_dir: str | os.PathLike[str] | None = None,
    load: Callable[[Path], Graphs] = wl.read,
    progress: Callable[[float, float], None] = lambda done, total: None,
) -> BrecScore:
    """Count the pairs of a suite that a model learns to tell apart, under BREC's own protocol.

    Args:
        suite, all_pairs, data_dir, load: As in `score_suite`.
        model: A built-in name or a factory, since each pair gets a fresh one. It may be random.
        rounds: The depth of a built-in model; by default 4.
        epochs, batch_size, learning_rate: How each pair is trained. The defaults are BREC's.
        in_features, example, transform, collate, edge_features: As in `audit`.
        seed: With the pair itself, decides its weights and relabellings.
        device: A torch device, such as `cuda`.
        jobs: How many worker processes to use; -1 is one for each core.
        out: A folder that keeps each pair's outcome. Pairs that it holds are not run again.
        progress: Called as `progress(done, total)`, in pairs.

    Returns:
        A result with the counts `pairs`, `distinguished` and `reliability_failures`, and the same
        for each file in `parts`. It prints as the command does.

    >>> score = score_brec(wl.catalogue.PAIRS["c6-triangles"].graphs, "ppgn", rounds=2, epochs=2)
    >>> score.distinguished, score.reliability_failures
    (1, 0)
    """
    built_in = _is_built_in(model, rounds)
    jobs = joblib.cpu_count() if jobs == -1 else whole_number("jobs", jobs, 1, 1024)
    place = usable_device(device)
    if whole_number("batch size", batch_size, 2, 2 * RELABELLINGS) % 2:
        raise InputError(f"a batch holds whole pairs, so its size must be even, not {batch_size}")
    schedule: dict[str, Any] = {
        "epochs": whole_number("epochs", epochs, 0, 10_000),
        "batch_size": int(batch_size),
        "learning_rate": grid_axes({"learning_rate": learning_rate})["learning_rate"][0],
        "seed": whole_number("seed", seed, 0, 2**32 - 1),
        "rounds": whole_number("rounds", 4 if rounds is None else rounds, 0, 64)
        if built_in
        else None,
    }
    if isinstance(suite, str | os.PathLike):
        parts = load_parts(suite, all_pairs, data_dir, load)
    else:
        graphs = wl.as_graphs(suite)
        parts = [Part(graphs.name or "the suite", graphs, bool(all_pairs))]
    pairs = _pairs(parts)
    labels, edge_labels = labels_needed([part.graphs for part in parts])
    if in_features is not None:
        in_features = whole_number("in_features", in_features, 1, 2**20)
    elif built_in and example is None:
        in_features = labels
    inputs = {"example": example, "in_features": in_features, "edge_features": edge_features}
    with isolated(0):
        inputs |= {"transform": transform, "collate": collate}
        subject = Subject.of(
            model, GraphQuestion(), options_for(model, labels, edge_labels, inputs)
        )
        require_room(subject, labels, edge_labels)
        if place.type == "cpu":
            with explaining(subject):
                subject.rows(subject.background)
    alphabet = subject.network.alphabet
    if transform is None:  # a data set brings its own
        transform = subject.network.collator.transform
    is_plain = built_in and transform is None and collate is None
    network = model if is_plain else UserModel.of(model, transform, collate)
    assert isinstance(network, str | UserModel)
    settings = Settings(in_features=alphabet.labels, edge_features=alphabet.edge_labels, **schedule)
    trial = Trial(network, alphabet, settings, place, moving_averages=not built_in)

    every_pair = {key: pair for listed in pairs for key, pair in listed}
    outcomes = _finish(trial, every_pair, jobs, None if out is None else Path(out), progress)
    counts = tuple(
        Count(part.name, tuple(outcomes[key] for key, _ in listed))
        for part, listed in zip(parts, pairs, strict=True)
    )
    return BrecScore(
        str(network), sum((count.outcomes for count in counts), ()), counts, trial.settings
    )


def _is_built_in(model: str | Factory, rounds: int | None) -> bool:
    if isinstance(model, str) and not is_user_model(model):
        require_choice("model", model, MODELS)
        return True
    if rounds is not None:
        raise InputError("--rounds is the depth of a built-in model; yours has its own")
    UserModel.of(model)  # refuses a module, which could not be made afresh
    return False


def _pairs(parts: list[Part]) -> list[list[tuple[str, Graphs]]]:
    """The pairs of each part, with their checksums."""
    sizes = np.concatenate([np.bincount(part.groups) for part in parts])
    if (count := int((sizes * (sizes - 1) // 2).sum())) > MAX_PAIRS:
        raise InputError(
            f"BREC's protocol trains a model on each pair, and the suite has {count:,}; "
            f"the limit is {MAX_PAIRS:,}"
        )

    def of(part: Part) -> Iterator[tuple[str, Graphs]]:
        places = range(len(part.graphs))
        consecutive = zip(places[::2], places[1::2], strict=True)
        for both in itertools.combinations(places, 2) if part.all_pairs else consecutive:
            pair = part.graphs[np.array(both)]
            if not pair.use_edge_labels:
                pair = altered(pair, edge_labels=None, edge_vocabulary=())
            labels = pair.node_labels, pair.edge_labels
            yield checksum(pair.sizes, pair.edge_index, *labels)[:32], pair

    return [list(of(part)) for part in parts]


def _finish(
    trial: Trial,
    pairs: Mapping[str, Graphs],
    jobs: int,
    out: Path | None,
    progress: Callable[[float, float], None],
) -> dict[str, Outcome]:
    with ExitStack() as stack:
        outcomes: dict[str, Outcome] = {}
        if out is not None:
            stack.enter_context(locked(out, FILE))
            trial, outcomes = resumed(out, trial)
            run = trial.identity()
        waiting = {key: pair for key, pair in pairs.items() if key not in outcomes}
        progress(0, len(waiting))
        finished = stack.enter_context(closing(_run(trial, waiting, min(jobs, len(waiting)))))
        for done, (key, outcome) in enumerate(finished, 1):
            outcomes[key] = outcome
            if out is not None:
                store_outcomes(out, run, outcomes)
            progress(done, len(waiting))
    return outcomes


def _run(
    trial: Trial, pairs: Mapping[str, Graphs], jobs: int
) -> Generator[tuple[str, Outcome], None, None]:
    if jobs <= 1:
        yield from ((key, trial(pair, key)) for key, pair in pairs.items())
        return
    with closing(Pool[str, Outcome](jobs)) as pool:
        for key, pair in pairs.items():
            if not pool.has_room():
                yield pool.collect()
            pool.submit(key, trial, pair, key)
        for _ in range(jobs):
            yield pool.collect()
